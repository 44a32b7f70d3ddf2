"""Ends and copies objects. Only the destructor of a variable's own class is followed; other such code is a doubt."""

from hazard_audit.source.evaluate.classes import (
    any_object,
    any_part,
    destructors_of,
    has_copy_constructor,
    has_initialising_code,
)
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.invocation import invoke_overloads
from hazard_audit.source.evaluate.typing_rules import class_of
from hazard_audit.source.evaluate.values import Callee, Place, Record, TypeName, Value, parts_of
from hazard_audit.source.syntax import nodes


def runs_unseen(frame: Frame, what: str, line: int) -> None:
    frame.lose_sight("unresolved-call", f"{what} follows, which is not looked into", line, what)
    frame.memory_may_change()


def needs_destroying(frame: Frame, value: Value) -> bool:
    return any_object(frame.program, value, destructors_of)


def destroy(frame: Frame, place: Place, line: int) -> None:
    value = frame.load(place)
    of = value.of if isinstance(value, Record) else None
    if of and (destructors := destructors_of(of)):
        invoke_overloads(frame, Callee(nodes.Name((f"~{of.name}",)), destructors), [], place, line)
    if of is None or any_part(frame.program, of, destructors_of):
        runs_unseen(frame, "the destructor of a base, a member or an element", line)


def note_construction(frame: Frame, of_type: Value, line: int) -> None:
    """For objects that are not built one by one: elements, statics, and members of a template argument's type."""
    for of in (class_of(each) for each in parts_of(of_type) if isinstance(each, TypeName)):
        if of and (has_initialising_code(of) or any_part(frame.program, of, has_initialising_code)):
            runs_unseen(frame, f"the constructor of {of.name}", line)


def note_copy(frame: Frame, value: Value, line: int) -> None:
    if any_object(frame.program, value, has_copy_constructor):
        runs_unseen(frame, "a copy constructor", line)


def end_temporary(frame: Frame, value: Value, line: int) -> None:
    if needs_destroying(frame, value):
        runs_unseen(frame, "the destructor of a temporary", line)
