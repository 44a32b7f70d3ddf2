"""Binds a function's parameters to the arguments of a call, or makes up unknown ones."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hazard_audit.source.evaluate.builtin_types import INT_SPAN, decayed, pointer_to
from hazard_audit.source.evaluate.conversions import bind_reference, convert
from hazard_audit.source.evaluate.entities import enumerator_values
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.scopes import resolve
from hazard_audit.source.evaluate.unknowns import given_place, unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_LENGTH,
    ANY_TYPE,
    Argument,
    Cell,
    Pack,
    Place,
    TypeName,
    Value,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Enumeration, Function
from hazard_audit.source.syntax.nodes import Parameter


def with_deduced(declared: TypeName, actual: TypeName) -> TypeName:
    """For a type that is written with `auto`."""
    if declared.name == "*" or not declared.reference:
        actual = decayed(actual)
    if declared.target and actual.target and declared.target.const:
        actual = pointer_to(replace(actual.target, const=True))
    if declared.const or declared.reference or actual.reference:
        return replace(actual, const=declared.const or actual.const, reference=declared.reference)
    return actual


def has_auto(of_type: TypeName) -> bool:
    return of_type.name == "auto" or (of_type.name == "*" and of_type.target is not None and has_auto(of_type.target))


def bind(frame: Frame, parameters: Sequence[Parameter], values: Sequence[Argument], types: Sequence[TypeName]) -> None:
    """`types` are those of the arguments, if a parameter needs them."""
    names = frame.locals.names
    for index, parameter in enumerate(parameters):
        if parameter.is_pack:
            rest = values[index:]
            if rest and rest[0] is ANY_LENGTH:
                names[parameter.name] = unknown_of(frame, ANY_LENGTH, parameter.name)
                continue
            written = parameter.type
            is_generic = written.name is None or type(frame.locals.find(written.name.parts[-1])) is Pack
            declared = resolve(frame, replace(written, name=None) if is_generic else written)
            typed = zip(rest, [*types[index:], *[ANY_TYPE] * len(rest)], strict=False)
            names[parameter.name] = Pack(tuple(_parameter(frame, parameter.name, declared, *each) for each in typed))
            continue
        declared = resolve(frame, parameter.type)
        if index < len(values):
            given = values[index]
        else:
            given = (
                frame.locate(parameter.default) if parameter.default else unknown_of(frame, declared, parameter.name)
            )
        actual = types[index] if index < len(types) else ANY_TYPE
        frame.bind(parameter.name, _parameter(frame, parameter.name, declared, given, actual), declared)


def _parameter(frame: Frame, name: str, declared: TypeName, given: Argument, actual: TypeName) -> Place:
    line = frame.entity.lines[0]
    if declared.span and not declared.reference:
        return Place(Cell(name, declared, convert(frame, given, declared, line)))
    if has_auto(declared):
        declared = with_deduced(declared, actual)
    if declared.reference:
        return bind_reference(frame, given, declared, line)
    declared = decayed(declared) if declared.name == "[]" else declared
    place = frame.locate(Initialised(name, declared, given, line))
    assert type(place) is Place
    return place


class Initialised(nodes.Node):
    """Evaluates to a new variable, which ends with the current scope."""

    name: str
    type: TypeName
    given: Argument
    line: int


def unknown_argument(frame: Frame, parameter: Parameter, owner: object = None, is_template: bool = False) -> Argument:
    """Equal names with equal types and owners give the same unknown."""
    if parameter.is_pack:
        return ANY_LENGTH
    if parameter.is_type:
        return TypeName(parameter.name or "a type", is_known=False)
    of_type = resolve(frame, parameter.type)
    if of_type.name == "auto" and not is_template:
        of_type = replace(of_type, name=f"the type of {parameter.name}", is_known=False)
    value = unknown_value(frame, of_type, parameter.name, owner)
    return given_place(parameter.name, replace(of_type, reference=0), value) if of_type.reference else value


def unknown_value(frame: Frame, of_type: TypeName, name: str, owner: object) -> Value:
    return unknown_of(
        frame, of_type, name, partial(frame.program.symbol, owner=owner), partial(_enumerated, frame, owner)
    )


def _enumerated(frame: Frame, owner: object, of_type: TypeName, name: str) -> Value | None:
    """One of the enumerators. If it may be handed another value, as flags are, then only usually."""
    enumeration, program = of_type.entity, frame.program
    if not isinstance(enumeration, Enumeration):
        return None
    members = enumerator_values(frame, enumeration, of_type.outer)
    numbers = tuple(sorted({each for each in members if isinstance(each, int)}))
    if not numbers or not all(isinstance(each, int) for each in members):
        return None
    listed = program.symbol(name, 0, 0, numbers, owner) if len(numbers) > 1 else numbers[0]
    if (
        isinstance(owner, Function)
        or (of_type.span == (0, 1) and len(numbers) == 2)
        or not program.additions.may_get_other_values(frame.entity, enumeration)
    ):
        return listed
    return program.enumerated(name, of_type.span or (min(numbers[0], 0), max(numbers[-1], INT_SPAN[1])), numbers, owner)
