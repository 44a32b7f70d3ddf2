"""Template arguments: their defaults, and whether they fit the pattern of a specialisation or a parameter."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, same
from hazard_audit.analysis.terms import derive
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.builtin_types import AUTO, built_in, constant, is_out_of_sight
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.values import (
    ANY_LENGTH,
    ANY_TYPE,
    ANYWHERE,
    UNRESOLVED,
    Cell,
    Outside,
    Pack,
    Place,
    TypeName,
    Value,
    hides_a_type,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.nodes import Parameter

_LIKE_LONG = ("int32_t", "uint32_t")


def bind_templates(
    frame: Frame, parameters: Sequence[Parameter], given: Sequence[Value], has_defaults: bool = False
) -> tuple[Value, ...]:
    """Gives the arguments with their defaults. One that has neither is unknown, or has a default out of sight."""
    values, names = list(given), frame.locals.names
    for index, parameter in enumerate(parameters):
        name = parameter.name
        if parameter.is_pack and index < len(values) and values[index] is ANY_LENGTH:
            names[name] = ANY_LENGTH if parameter.is_type else frame.unknown(name)
            continue
        if parameter.is_pack and not (index < len(values) and type(values[index]) is Pack):
            names[name] = Pack(tuple(values[index:]))
            break
        if index == len(values):
            if parameter.default:
                values.append(frame.evaluate(parameter.default))
            elif parameter.is_type:
                values.append(TypeName(name, is_known=False))
            else:
                values.append(frame.vague(name) if has_defaults else frame.unknown(name))
        value = values[index]
        if parameter.is_type and type(value) not in (TypeName, Pack):
            # The grammar cannot tell a type that is out of sight from a constant.
            value = TypeName(str(value), is_known=False)
        if parameter.is_type or parameter.is_pack:
            names[name] = value
            continue
        written = parameter.type
        of_type = (
            built_in(written.name.parts[-1]) if written.name and not (written.pointer or written.reference) else None
        )
        if of_type is None:
            found = frame.evaluate(nodes.TypeId(written))
            of_type = found if type(found) is TypeName and found.name != AUTO.name else ANY_TYPE
        if of_type.reference and not of_type.const:
            names[name] = Place(Outside(name, replace(of_type, reference=0), frame.vague(name), ANYWHERE, None))
            continue
        if of_type.span == (0, 1) and value not in (0, 1) and (holds := arithmetic.truth(value)):
            value = arithmetic.as_boolean(holds)
        names[name] = Place(Cell(name, constant(of_type), value))
    return tuple(values)


def bind_class(frame: Frame, owner: TypeName) -> None:
    """The parameters of the class template, and of those around it."""
    if owner.outer:
        bind_class(frame, owner.outer)
    if owner.entity and owner.entity.template_parameters:
        bind_templates(frame, owner.entity.template_parameters, owner.arguments if owner.bound is None else owner.bound)


def is_same(frame: Frame, one: Value, other: Value) -> Condition:
    """For two template arguments."""
    if type(one) is TypeName and type(other) is TypeName:
        return is_same_type(frame, one, other)
    if one == other or any(
        type(a) is TypeName and not a.is_known and a.name == str(b) for a, b in ((one, other), (other, one))
    ):
        return TRUE
    equal = arithmetic.binary("==", one, other)
    return frame.perhaps() if equal is None else frame.truth(equal)


def is_same_type(frame: Frame, one: TypeName, other: TypeName) -> Condition:
    if not one.name or not other.name or UNRESOLVED.name in (one.name, other.name):
        return frame.perhaps()
    if one == other:
        return frame.perhaps() if hides_a_type(one) else TRUE
    if not one.is_known or not other.is_known:
        if one.arguments or other.arguments or one.target or other.target:
            return frame.perhaps()
        names = sorted(f"{'const ' * each.const}{each.name}{'&' * each.reference}" for each in (one, other))
        return same(derive(f"std::is_same_v<{names[0]}, {names[1]}>", [], 0, 1), 1)
    if (one.const, one.volatile, one.reference) != (other.const, other.volatile, other.reference):
        return FALSE
    if one.name != other.name:
        if (
            one.span == other.span
            and not (one.entity or other.entity)
            and (one.name in _LIKE_LONG or other.name in _LIKE_LONG)
        ):
            return frame.perhaps()
        return frame.perhaps() if is_out_of_sight(one) or is_out_of_sight(other) else FALSE
    if one.name in ("()", "enum"):
        return frame.perhaps()
    if one.entity and other.entity and not _is_same_declaration(one, other):
        return FALSE
    holds = TRUE if len(one.arguments) == len(other.arguments) and not hides_a_type(one) else frame.perhaps()
    pairs = [*zip(one.arguments, other.arguments, strict=False), (one.target, other.target), (one.outer, other.outer)]
    for left, right in pairs:
        holds &= TRUE if left is None or right is None else is_same(frame, left, right)
    return holds


def _is_same_declaration(one: TypeName, other: TypeName) -> bool:
    """Two kernels may each have a type of the same name."""
    assert one.entity and other.entity
    if one.entity.scope != other.entity.scope:
        return False
    return one.entity.is_template or one.entity.file.path == other.entity.file.path


def mentions(node: object, names: Collection[str]) -> bool:
    return any(type(each) is nodes.Name and each.parts[0] in names for each in nodes.walk(node))


def takes_values_of_any_type(
    parameters: Sequence[Parameter], patterns: Sequence[nodes.Node], open_names: Collection[str] = ()
) -> bool:
    """Whether a pattern fixes an `auto` parameter. It fits only a value of its own type, which values do not carry."""
    pairs = zip(parameters, patterns, strict=False)
    return any(each.is_auto and not mentions(it, open_names) for each, it in pairs)


def are_defaults(
    frame: Frame, parameters: Sequence[Parameter], given: Sequence[Value], count: int, deduced: Collection[str] = ()
) -> Condition:
    """Whether the arguments after the first `count` are what a specialisation that leaves them out stands for."""
    holds = TRUE
    for index, parameter in list(enumerate(parameters[: len(given)]))[count:]:
        if parameter.default and parameter.name not in deduced:
            holds &= is_same(frame, bind_templates(frame, parameters[: index + 1], given[:index])[-1], given[index])
        elif not (parameter.is_pack or parameter.name in deduced):
            holds &= frame.perhaps()
    return holds


class Matcher:
    """Works out what the parameters stand for in a pattern. The frame is inside the declaration that has it."""

    def __init__(self, frame: Frame, parameters: Sequence[Parameter]) -> None:
        self._frame, self._parameters = frame, parameters
        self.names = {each.name for each in parameters}
        self._later: list[tuple[nodes.Node, Value]] = []
        self.found: dict[str, Value] = {}

    def bound(self) -> tuple[Value, ...]:
        return tuple(
            self.found.get(each.name, ANY_TYPE if each.is_type else None) or self._number(each.name)
            for each in self._parameters
        )

    def _number(self, name: str) -> Value:
        return self.found[name] if name in self.found else self._frame.unknown(name)

    def match_all(self, patterns: Sequence[nodes.Node], values: Sequence[Value]) -> Condition:
        holds = self._listed(patterns, values)
        if self._later and holds is not FALSE:
            bind_templates(self._frame, self._parameters, self.bound())
            for pattern, value in self._later:
                holds &= is_same(self._frame, self._frame.evaluate(pattern), value)
        return holds

    def _listed(self, patterns: Sequence[nodes.Node], values: Sequence[Value]) -> Condition:
        holds = TRUE
        for index, pattern in enumerate(patterns):
            if type(pattern) is nodes.Spread:
                if type(pattern.pattern) is not nodes.Name or pattern.pattern.parts[0] not in self.names:
                    return holds & self._frame.perhaps()
                self.found[pattern.pattern.parts[0]] = Pack(tuple(values[index:]))
                return holds
            holds &= self.match(pattern, values[index]) if index < len(values) else FALSE
        return holds

    def match(self, pattern: nodes.Node, value: Value) -> Condition:
        frame = self._frame
        if not mentions(pattern, self.names):
            return is_same(frame, frame.evaluate(pattern), value)
        if type(pattern) is nodes.Name and len(pattern.parts) == 1 and pattern.template_arguments is None:
            earlier = self.found.setdefault(pattern.parts[0], value)
            return TRUE if earlier is value else is_same(frame, earlier, value)
        if type(value) is TypeName and not value.is_known:
            return frame.perhaps()
        if type(pattern) is nodes.TypeId and type(value) is TypeName and pattern.type.name:
            return self.match_type(pattern.type, value)
        if (
            type(pattern) is nodes.Name
            and type(value) is TypeName
            and pattern.template_arguments
            and not pattern.prefix
        ):
            template = (
                frame.evaluate(replace(pattern, template_arguments=None))
                if pattern.parts[0] not in self.names
                else None
            )
            if (
                type(template) is TypeName
                and template.name == pattern.parts[-1]
                and (template.of or value.name == template.name)
            ):
                is_it = template.name == value.name and not (value.const or value.reference)
                return self._listed(pattern.template_arguments, value.arguments) if is_it else FALSE
        self._later.append((pattern, value))
        return TRUE

    def match_type(self, pattern: nodes.Type, value: TypeName) -> Condition:
        if pattern.is_function or pattern.name is None or len(pattern.extents) > 1:
            return self._frame.perhaps()
        if pattern.reference != value.reference:
            return FALSE
        value, holds = replace(value, reference=0), TRUE
        for kind in ["[]"] * len(pattern.extents) + ["*"] * pattern.pointer:
            if value.name != kind or value.target is None:
                return FALSE if value.is_known else self._frame.perhaps()
            if kind == "[]" and pattern.extents[0] and value.arguments:
                holds = self.match(pattern.extents[0], value.arguments[0])
            value = value.target
        if pattern.const > value.const or pattern.volatile > value.volatile:
            return FALSE
        left = replace(value, const=value.const > pattern.const, volatile=value.volatile > pattern.volatile)
        return holds & self.match(pattern.name, left)


def specificity(patterns: Sequence[nodes.Node], parameters: Sequence[Parameter]) -> list[int]:
    """For each pattern: 0 for a pack, 1 for a bare parameter, more with structure, and most with no parameter in it."""
    names, seen, ranks = {each.name for each in parameters}, set(), []
    for pattern in patterns:
        if type(pattern) is nodes.Spread:
            ranks.append(0)
        elif type(pattern) is nodes.Name and pattern.parts[0] in names and pattern.template_arguments is None:
            ranks.append(1 + (pattern.parts in seen))
            seen.add(pattern.parts)
        else:
            ranks.append(2 if mentions(pattern, names) else 3)
    return ranks


def is_more_specific(one: Sequence[int], other: Sequence[int]) -> bool:
    pairs = list(zip(one, other, strict=False))
    has_more = any(mine > theirs for mine, theirs in pairs) or (len(other) > len(one) and other[-1] == 0)
    return has_more and all(mine >= theirs for mine, theirs in pairs)
