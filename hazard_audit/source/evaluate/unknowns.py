"""Unknown arguments, for a function that is taken as an entry point."""

from hazard_audit.analysis.terms import HIGHEST, LOWEST
from hazard_audit.source.evaluate.entities import enumerator_values
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.typing_rules import (
    INTEGER_RANGES,
    class_of,
    enumeration_of,
    resolve_type,
    vector_named,
)
from hazard_audit.source.evaluate.values import Record, Spelled, TypeName, Value
from hazard_audit.source.syntax.declarations import Class
from hazard_audit.source.syntax.nodes import Parameter, Type


def unknown_argument(frame: Frame, parameter: Parameter, owner: object = None) -> Value:
    """Equal names with equal types and owners give the same unknown."""
    if parameter.is_type:
        return TypeName(parameter.name, is_known=False)
    return _unknown_of(frame, parameter.name, parameter.type, owner)


def _unknown_of(frame: Frame, name: str, declared: Type, owner: object) -> Value:
    program = frame.program
    of_type = resolve_type(frame, declared.name)
    if vector := vector_named(of_type.name):
        return vector
    if declared.pointer or declared.array:
        return program.symbol(name, LOWEST, HIGHEST, owner=owner)
    if of_type.name in ("float", "double") and owner is None:
        return Spelled(name)
    if enumeration := enumeration_of(of_type):
        members = enumerator_values(program, enumeration)
        numbers = tuple(sorted({each for each in members if isinstance(each, int)}))
        if numbers and all(isinstance(each, int) for each in members):
            return program.symbol(name, 0, 0, numbers, owner) if len(numbers) > 1 else numbers[0]
    if (of := class_of(of_type)) and name.count(".") < 3:
        return unknown_object(frame, of, f"{name}.", owner)
    return program.symbol(name, *INTEGER_RANGES.get(of_type.name, (LOWEST, HIGHEST)), owner=owner)


def unknown_object(frame: Frame, of: Class, prefix: str, owner: object) -> Record:
    if not of.is_plain:
        return Record(of, ("",), (frame.program.symbol(prefix, LOWEST, HIGHEST, owner=owner),))
    items = tuple(_unknown_of(frame, prefix + field.name, field.type, owner) for field in of.fields)
    return Record(of, tuple(field.name for field in of.fields), items)
