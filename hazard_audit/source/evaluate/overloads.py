"""Picks the overloads that a call can mean, by the number and the kind of its arguments."""

from collections.abc import Sequence

from msgspec.structs import replace

from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.static_types import named_type, type_of
from hazard_audit.source.evaluate.typing_rules import BUILT_IN_TYPES, INTEGER_RANGES, vector_named
from hazard_audit.source.evaluate.values import Callee, Closure, Record, Spelled, TypeName, Value, Vector
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Node, Parameter, Spread


def with_defaults(function: Function, callee: Callee) -> tuple[tuple[Parameter, ...], tuple[Parameter, ...]]:
    """Its template parameters and parameters, with the defaults that only a declaration gives."""
    templates, parameters = function.template_parameters, function.parameters
    for other in callee.overloads:
        if not other.is_defined and (len(other.template_parameters), len(other.parameters)) == (
            len(templates),
            len(parameters),
        ):
            templates, parameters = _merged(templates, other.template_parameters), _merged(parameters, other.parameters)
    return templates, parameters


def _merged(own: tuple[Parameter, ...], declared: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(mine.name, mine.type, mine.default or theirs.default, mine.is_pack, mine.is_type)
        for mine, theirs in zip(own, declared, strict=True)
    )


def by_argument_types(frame: Frame, callee: Callee, arguments: Sequence[Node]) -> Callee:
    """Keeps the overloads that take exactly the arguments' types, where those can be seen and set some apart."""
    overloads = list(callee.overloads)
    for index, argument in enumerate(arguments):
        takers = [each for each in overloads if len(each.parameters) >= len(arguments)]
        if len(takers) < 2 or isinstance(argument, Spread):
            break
        wanted = [_canonical(named_type(frame, each.parameters[index].type)) for each in takers]
        if len(set(wanted)) > 1 and (given := _canonical(type_of(frame, argument))):
            exact = [each for each, name in zip(takers, wanted, strict=True) if name == given]
            if best_overloads(replace(callee, overloads=tuple(exact)), [frame.unknown()] * len(arguments)):
                overloads = exact
    return replace(callee, overloads=tuple(overloads))


def _canonical(name: str | None) -> object:
    return INTEGER_RANGES.get(name or "", name)


def best_overloads(callee: Callee, arguments: Sequence[Value]) -> list[Function]:
    """Definitions only, and without explicit specialisations."""
    if len(callee.overloads) == 1 and (only := callee.overloads[0]).is_defined and only.specialised_for is None:
        return [only] if _is_viable(only.template_parameters, only.parameters, callee, arguments) else []
    scored = [
        (score, function)
        for function in callee.overloads
        if function.is_defined and function.specialised_for is None
        if (score := _score(function, callee, arguments)) is not None
    ]
    best = max((score for score, _ in scored), default=0)
    return [function for score, function in scored if score == best]


def _is_viable(
    templates: Sequence[Parameter], parameters: Sequence[Parameter], callee: Callee, arguments: Sequence[Value]
) -> bool:
    for listed, values in ((templates, callee.template_arguments), (parameters, arguments)):
        if len(values) > len(listed) and not any(each.is_pack for each in listed):
            return False
    missing = parameters[len(arguments) :]
    return not missing or all(each.default is not None or each.is_pack for each in missing)


def _score(function: Function, callee: Callee, arguments: Sequence[Value]) -> int | None:
    templates, parameters = with_defaults(function, callee)
    given = callee.template_arguments
    if not _is_viable(templates, parameters, callee, arguments):
        return None
    score = -2 * sum(each.default is None and not (each.is_type or each.is_pack) for each in templates[len(given) :])
    score -= sum(each.is_type != isinstance(value, TypeName) for each, value in zip(templates, given, strict=False))
    score -= any(each.is_pack for each in parameters)
    return 4 * score + sum(_fit(each, value) for each, value in zip(parameters, arguments, strict=False))


def _fit(parameter: Parameter, value: Value) -> int:
    name = parameter.type.name.parts[-1] if parameter.type.name else "auto"
    vector = vector_named(name)
    if isinstance(value, Vector):
        return 2 + (vector.is_float == value.is_float) if vector else -2 * (name in BUILT_IN_TYPES and name != "auto")
    if isinstance(value, Record):
        return 2 if value.of and value.of.name == name else -2 * (name in BUILT_IN_TYPES and name != "auto")
    if isinstance(value, (Closure, Callee)):
        return -2 * (name in BUILT_IN_TYPES and name != "auto" and not parameter.type.pointer)
    if name in ("true_type", "false_type") and isinstance(value, int):
        return 2 if value == (name == "true_type") else -2
    return -2 if vector else int(isinstance(value, Spelled) == (name in ("float", "double")))
