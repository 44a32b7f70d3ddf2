"""The template arguments that follow from a call's own."""

from collections.abc import Sequence

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE
from hazard_audit.source.evaluate.builtin_types import (
    decayed,
    is_out_of_sight,
    plain,
)
from hazard_audit.source.evaluate.candidates import Candidate
from hazard_audit.source.evaluate.classes import lineage
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import enter_signature
from hazard_audit.source.evaluate.ranks import is_lvalue
from hazard_audit.source.evaluate.static_types import argument_type
from hazard_audit.source.evaluate.templates import (
    Matcher,
    bind_templates,
    mentions,
)
from hazard_audit.source.evaluate.values import (
    ANY_LENGTH,
    ANY_TYPE,
    Arguments,
    Array,
    Pack,
    TypeName,
    Value,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.nodes import Parameter


def deduce(
    frame: Frame,
    templates: tuple[Parameter, ...],
    parameters: Sequence[Parameter],
    candidate: Candidate | None,
    given: tuple[Value, ...],
    arguments: Arguments,
) -> tuple[Value, ...] | None:
    """Adds the template arguments that follow from the call's. None if they cannot. A lambda has no candidate."""
    rest = templates[len(given) :]
    if not rest or (candidate and candidate.deducible.isdisjoint(each.name for each in rest)):
        return given
    names, count = {each.name for each in rest}, len(arguments.values)
    wanted = [index for index, each in enumerate(parameters[:count]) if mentions(each.type, names)]
    has_pack = bool(wanted) and parameters[wanted[-1]].is_pack
    types = {
        at: argument_type(frame, arguments, at) for at in range(count) if at in wanted or (has_pack and at > wanted[-1])
    }
    with frame.inside(candidate.function, candidate.owner) if candidate else frame.nested():
        if candidate:
            enter_signature(frame, replace(candidate, templates=templates[: len(given)]), given)
        matcher = Matcher(frame, rest)
        for index in wanted:
            parameter = parameters[index]
            if parameter.is_pack and parameter.type.name:
                matcher.found[parameter.type.name.parts[-1]] = Pack(
                    tuple(decayed(types[at]) for at in range(index, count))
                )
            elif not _deduce_from(
                frame,
                matcher,
                parameter.type,
                arguments.values[index],
                types[index],
                is_lvalue(frame, arguments, index),
            ):
                return None
        values = list(given)
        for template in rest:
            if template.name in matcher.found:
                values.append(matcher.found[template.name])
            elif any(mentions(parameters[index].type, [template.name]) for index in wanted) and not template.default:
                values.append(ANY_TYPE if template.is_type and not template.is_pack else frame.unknown(template.name))
                values[-1] = ANY_LENGTH if template.is_pack else values[-1]
            elif template.is_pack:
                values.append(Pack(()))
            else:
                values = list(bind_templates(frame, templates[: len(values) + 1], values))
    return tuple(values)


def _deduce_from(
    frame: Frame, matcher: Matcher, pattern: nodes.Type, given: Value, actual: TypeName, is_named: bool | None
) -> bool:
    value, name = frame.value_of(given), pattern.name
    kind, listed = (name.parts[-1], name.template_arguments or ()) if name else ("", ())
    last = pattern.extents[0] if pattern.extents else listed[-1] if listed else None
    last = last.pattern if type(last) is nodes.Spread else last
    if type(last) is nodes.Name and last.template_arguments is None:
        if type(value) is Array and ((pattern.extents and pattern.reference) or kind == "array"):
            matcher.found[last.parts[-1]] = len(value.items)
            pattern, actual = (
                nodes.Type(listed[0] if listed and type(listed[0]) is nodes.Name else name),
                actual.target or ANY_TYPE,
            )
        elif type(value) is Array and kind.endswith("_sequence"):
            matcher.found[last.parts[-1]] = Pack(value.items)
            return True
        elif kind.endswith("_constant") and not actual.of:
            matcher.found[last.parts[-1]] = value
            return True
    if not actual.name or pattern.is_function or pattern.name is None:
        return True
    if pattern.extents:
        pattern = replace(pattern, extents=pattern.extents[1:], pointer=pattern.pointer + 1)

    if pattern.reference and not pattern.pointer:
        actual = replace(actual, reference=int(bool(is_named) and pattern.reference == 2 and not listed))
    else:
        actual = decayed(actual)
    for _ in range(pattern.pointer):
        if actual.name != "*" or actual.target is None:
            return not actual.is_known or is_out_of_sight(actual)
        actual = actual.target
    actual = replace(actual, const=actual.const > pattern.const, volatile=actual.volatile > pattern.volatile)
    assert pattern.name
    if pattern.name.template_arguments is None:
        return (
            len(pattern.name.parts) > 1
            or not mentions(pattern.name, matcher.names)
            or matcher.match(pattern.name, actual) is not FALSE
        )
    return any(matcher.match(pattern.name, each) is not FALSE for each in lineage(frame, plain(actual)))
