"""Ends objects: at the end of their scope, or of the expression that made them."""

from functools import partial

from hazard_audit.source.evaluate.classes import has_destructor, has_method_when, may_run_code, methods
from hazard_audit.source.evaluate.conversions import runs_unseen
from hazard_audit.source.evaluate.dispatch import either, invoke_overloads
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.places import as_place
from hazard_audit.source.evaluate.values import (
    ANYWHERE,
    Argument,
    Arguments,
    Array,
    Place,
    Record,
    Temporary,
    TypeName,
    Value,
)


def needs_destroying(frame: Frame, of_type: TypeName) -> bool:
    return not of_type.reference and may_run_code(frame, of_type, has_destructor)


def destroy(frame: Frame, place: Place, of_type: TypeName, line: int) -> None:
    value = frame.load(place)
    if type(value) is Record and (of := value.layout.type.of):
        layout = value.layout
        if has_destructor(of) and (destructor := methods(frame, layout.type, f"~{of.name}")):
            run = partial(invoke_overloads, frame, destructor, Arguments([], line), Place(place.cell, place.path), True)
            present = has_method_when(frame, layout.type, f"~{of.name}")
            either(frame, [(present, run), (~present, lambda: 0)])
        if not layout.is_followed and may_run_code(
            frame, layout.type, lambda each: each is not of and has_destructor(each)
        ):
            runs_unseen(frame, "the destructor of a base or a member", line)
        parts = list(layout.types)
    elif type(value) is Array and of_type.target:
        parts = [of_type.target] * len(value.items)
    else:
        runs_unseen(frame, f"the destructor of {of_type.name}", line)
        return
    for index, part in reversed(list(enumerate(parts))):
        if needs_destroying(frame, part):
            destroy(frame, place.part(index), part, line)


def expire(frame: Frame, made: Argument, of_type: TypeName, line: int) -> Argument:
    """A new object ends with the current expression, unless something takes it over."""
    if not needs_destroying(frame, of_type):
        return made
    place, condition = as_place(made, of_type), frame.condition

    def end() -> None:
        if place.cell.is_temporary and frame.condition is condition:
            destroy(frame, place, of_type, line)
        elif place.cell.is_temporary:
            runs_unseen(frame, "the destructor of a temporary", line)

    frame.temporaries.append(end)
    return place


def may_live_on(frame: Frame, place: Place, line: int) -> None:
    """For what may be a temporary that a member refers to. It ends with the expression or with the scope."""
    if type(place.cell) is Temporary and place.cell.is_temporary and needs_destroying(frame, place.cell.type):
        place.cell.is_temporary = False
        for ends in (frame.temporaries, frame.cleanups):
            ends.append(partial(runs_unseen, frame, "the destructor of a temporary", line))


def taken_over(frame: Frame, made: Argument, by: Place | None = None) -> Value:
    """The value of a new object that lives on somewhere else."""
    if type(made) is not Place:
        return made
    cell = made.cell
    if type(cell) is Temporary and not made.path:
        cell.is_temporary = False
        if cell.reach:
            # Its constructor has handed out an address, which no longer leads to it.
            cell.reach = ANYWHERE
            frame.expose(*filter(None, [by]))
            return frame.load(made) if by else frame.scrambled(frame.load(made), cell.type, make=frame.vague)
    return frame.load(made)
