"""Template arguments: their defaults, their deduction, and the specialisation that they select."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, same
from hazard_audit.analysis.terms import derive
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.program import Instance
from hazard_audit.source.evaluate.values import Array, Pack, Place, Record, TypeName, Value, symbols_in
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Entity, Function
from hazard_audit.source.syntax.nodes import Parameter

_Entity = TypeVar("_Entity", bound=Entity)
_ANY_TYPE = TypeName("", is_known=False)


def bind_templates(frame: Frame, parameters: Sequence[Parameter], given: Sequence[Value]) -> tuple[Value, ...]:
    """As far as arguments and defaults go. Gives the arguments with those defaults."""
    values = list(given)
    for index, parameter in enumerate(parameters):
        if parameter.is_pack:
            frame.locals.names[parameter.name] = Pack(tuple(values[index:]))
            break
        if index == len(values):
            if parameter.default is None:
                break
            values.append(frame.evaluate(parameter.default))
        frame.locals.names[parameter.name] = values[index]
    return tuple(values)


def is_same_type(frame: Frame, one: TypeName, other: TypeName) -> Condition:
    if one.is_known and other.is_known:
        return TRUE if (one.name, one.arguments) == (other.name, other.arguments) else FALSE
    if not one.name or not other.name:
        return frame.truth(frame.unknown("the types are the same", 0, 1))
    names = sorted((one.name, other.name))
    return TRUE if one == other else same(derive(f"std::is_same_v<{names[0]}, {names[1]}>", [], 0, 1), 1)


def match_specialisation(frame: Frame, special: Entity, given: Sequence[Value]) -> tuple[Condition, tuple[Value, ...]]:
    """When the arguments select it, and the values that its own parameters then take."""
    scratch, matches = Frame(frame.program, special, Instance(None)), TRUE
    own = {parameter.name: parameter for parameter in special.template_parameters}
    for pattern, value in zip(special.specialised_for or (), given, strict=False):
        if isinstance(pattern, nodes.Name) and pattern.parts[0] in own.keys() - scratch.locals.names.keys():
            scratch.locals.names[pattern.parts[0]] = value
        elif isinstance(wanted := scratch.evaluate(pattern), TypeName) and isinstance(value, TypeName):
            matches &= is_same_type(frame, wanted, value)
        else:
            matches &= frame.truth(frame.or_unknown(arithmetic.binary("==", wanted, value)))
    bound = [scratch.locals.names.get(name) for name in own]
    values = tuple(frame.unknown() if each is None or isinstance(each, Place) else each for each in bound)
    return matches if given else frame.truth(frame.unknown("the argument's type", 0, 1)), values


def specialisations(
    frame: Frame, declared: Sequence[_Entity], given: tuple[Value, ...]
) -> Iterator[tuple[Condition, list[_Entity], tuple[Value, ...]]]:
    """For a class or variable template: when which declarations apply, and with which arguments."""
    general = [each for each in declared if each.specialised_for is None]
    special = [each for each in dict.fromkeys(declared) if each.specialised_for is not None]
    if not given or not special or (not general and len(special) == 1 and declared[0] is frame.entity.owner):
        yield TRUE, list(declared), given
        return
    if general:
        scratch = Frame(frame.program, general[0], Instance(None))
        given = bind_templates(scratch, general[0].template_parameters, given)
    left = TRUE
    for each in sorted(special, key=lambda each: len(each.template_parameters)):
        matches, values = match_specialisation(frame, each, given)
        if left & matches is not FALSE:
            yield left & matches, [each], values
        left &= ~matches
    if general and left is not FALSE:
        yield left, general, given


def is_enabled(frame: Frame, function: Function, given: Sequence[Value]) -> Condition | None:
    """When its constraints hold. None if they depend on more than the given template arguments."""
    scratch, holds = Frame(frame.program, function, Instance(None)), TRUE
    bind_templates(scratch, function.template_parameters[: len(given)], given)
    for constraint in function.constraints:
        holds &= scratch.truth(scratch.evaluate(constraint))
    return holds if holds.symbols <= symbols_in(given) else None


def deduce(
    templates: tuple[Parameter, ...], given: tuple[Value, ...], parameters: Sequence[Parameter], values: Sequence[Value]
) -> tuple[tuple[Parameter, ...], tuple[Value, ...]]:
    """Adds the template arguments that follow from the call's. A pack that does not follow becomes an unknown."""
    if len(given) >= len(templates) or all(each.default for each in templates[len(given) :]):
        return templates, given
    found: dict[str, tuple[Value, ...]] = {}
    for index, parameter in enumerate(parameters):
        if parameter.is_pack and parameter.type.name:
            found[parameter.type.name.parts[-1]] = (_ANY_TYPE,) * len(values[index:])
        elif index < len(values):
            found |= _deduced_from(parameter.type, values[index])
    for template in templates[len(given) :]:
        if template.name in found:
            given += found[template.name]
        elif template.is_type and not template.is_pack and not template.default:
            given += (TypeName(template.name, is_known=False),)
        else:
            is_deducible = any(each.type.name and each.type.name.template_arguments for each in parameters)
            return tuple(replace(each, is_pack=False) for each in templates) if is_deducible else templates, given
    return templates, given


def _deduced_from(declared: nodes.Type, value: Value) -> dict[str, tuple[Value, ...]]:
    kind = declared.name.parts[-1] if declared.name else ""
    arguments = declared.extents[:1] or (declared.name and declared.name.template_arguments) or (None,)
    last = arguments[-1].pattern if isinstance(arguments[-1], nodes.Spread) else arguments[-1]
    if not isinstance(last, nodes.Name):
        return {kind: (TypeName(value.of.name, value.of),)} if isinstance(value, Record) and value.of else {}
    if isinstance(value, Array) and (declared.array or kind == "array"):
        return {last.parts[-1]: (len(value.items),)}
    if isinstance(value, Array) and kind.endswith("_sequence"):
        return {last.parts[-1]: value.items}
    return {last.parts[-1]: (value,)} if kind.endswith("_constant") else {}
