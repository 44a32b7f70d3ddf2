"""Unknown values of a given type: what is in memory, and the arguments of an entry point."""

from collections.abc import Callable
from functools import partial

from hazard_audit.analysis.terms import HIGHEST, LOWEST, Term, derive
from hazard_audit.source.evaluate.builtin_types import FLOATING, vector_named
from hazard_audit.source.evaluate.classes import is_foreign_class, layout_of
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    ANYWHERE,
    GIVEN,
    GLOBAL,
    Layout,
    Outside,
    Place,
    Record,
    Spelled,
    TypeName,
    Value,
    hides_a_type,
)
from hazard_audit.source.syntax.declarations import Entity

DEEPEST_MEMBER, _MOST_FIELDS = 4, 24


def unknown_of(
    frame: Frame,
    of_type: TypeName,
    name: str,
    make: Callable[[str, int, int], Term] | None = None,
    enumeration: Callable[[TypeName, str], Value | None] | None = None,
    depth: int = 0,
) -> Value:
    make = make or frame.unknown
    if enumeration and of_type.entity and (value := enumeration(of_type, name)) is not None:
        return value
    if of_type.span:
        return make(name, *of_type.span)
    if of_type.of:
        layout = layout_of(frame, of_type)
        if depth > DEEPEST_MEMBER or len(layout.names) > _MOST_FIELDS:
            layout = Layout(layout.type, ("",), (ANY_TYPE,), is_followed=False)
        parts = (
            make(f"{name}.{field}", LOWEST, HIGHEST)
            if each.reference
            else unknown_of(frame, each, f"{name}.{field}".lstrip("."), make, enumeration, depth + 1)
            for field, each in zip(layout.names, layout.types, strict=True)
        )
        return Record(layout, tuple(parts))
    if vector := vector_named(of_type.name):
        return vector
    value = make(name, LOWEST, HIGHEST)
    if of_type.name in FLOATING:
        return Spelled("{}", (value,))
    if (of_type.name and not of_type.is_known) or is_foreign_class(of_type):
        value = derive("{}", [value, derive(of_type.name, [])])  # so that no number is the same unknown
        frame.program.objects[value] = of_type
    return value


def static_place(frame: Frame, home: Entity, key: object, name: str, of_type: TypeName) -> Place:
    """`home` is the variable, or the function that it is declared in."""
    if home.takes_values_of_any_type or hides_a_type(key):  # the key may be another instance's too
        return Place(Outside(name, of_type, unknown_of(frame, of_type, name, frame.vague), ANYWHERE, None))
    return global_place(frame, key, name, of_type)


def global_place(frame: Frame, key: object, name: str, of_type: TypeName) -> Place:
    cell = frame.global_cell(key)
    if cell is None:
        cell = Outside(
            name,
            of_type,
            frame.read_memory(key, partial(unknown_of, frame, of_type, name, depth=DEEPEST_MEMBER - 1)),
            GLOBAL,
            key,
        )
    return Place(cell)


def given_place(name: str, of_type: TypeName, value: Value) -> Place:
    return Place(Outside(name, of_type, value, GIVEN, None))
