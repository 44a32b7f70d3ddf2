"""Which declarations a name means where it is written: through classes, their bases and their specialisations."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.builtin_types import (
    AUTO,
    INT,
    STANDARD_TYPES,
    UNSIGNED,
    built_in,
    constant,
    decayed,
    named,
    plain,
    pointer_to,
    span_of,
)
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.templates import (
    Matcher,
    are_defaults,
    bind_class,
    bind_templates,
    is_more_specific,
    mentions,
    specificity,
    takes_values_of_any_type,
)
from hazard_audit.source.evaluate.values import UNRESOLVED, Choice, Pack, TypeName, Value, hides_a_type
from hazard_audit.source.names.additions import WHOLE_PROGRAM
from hazard_audit.source.names.meanings import InType
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import (
    TYPE_KINDS,
    Class,
    Entity,
    Enumeration,
    Function,
    TypeAlias,
    Variable,
)

# Declarations, each with the class that it was found in; and such sets, each under the condition that selects it.
Found = tuple[tuple[Entity, TypeName | None], ...]
Options = list[tuple[Condition, Found]]
_Entity = TypeVar("_Entity", bound=Entity)
_SFPI_TYPE = re.compile(r"s(2v)?Float\w*|__\w+")
_LIBRARIES = ("std", "sfpi", "lltt", "ckernel")
_DEEPEST_TYPE = 24
_WITHOUT_QUALIFIERS = ("remove_cv_t", "remove_const_t", "remove_reference_t", "remove_cvref_t", "decay_t")


class TypeOf(nodes.Node):
    """Evaluates to the type of an expression, without evaluating that."""

    operand: nodes.Node


class IsUnsigned(nodes.Node):
    """Evaluates to whether an enum has no base, and a member that is too large for an `int`."""

    enumeration: Enumeration
    owner: TypeName | None


def look_up(frame: Frame, name: nodes.Name) -> Options | int:
    """For a name that is no local variable. A number is the value of a built-in constant."""
    if len(name.parts) == 1:
        return _outwards(frame, name, None if name.is_global or name.stands_in is not None else frame.owner)
    if name.prefix or frame.locals.find(name.parts[0]) is not None or _starts_in_class(frame, name):
        return _qualified(frame, name)
    return _in_namespaces(frame, name)


def _outwards(frame: Frame, name: nodes.Name, owner: TypeName | None) -> Options | int:
    if owner is None:
        return _in_namespaces(frame, name)
    options = members(frame, owner, name.parts[0], unqualified=True)
    if not options:
        return _outwards(frame, name, _around(frame, owner))
    missing = lacking(options) & frame.entity.condition
    outer = [] if missing is FALSE else _outwards(frame, name, _around(frame, owner))
    return _or_else(options, missing, [(TRUE, ())] if isinstance(outer, int) else outer)


def _around(frame: Frame, nested: TypeName) -> TypeName | None:
    """The class that it is a member of, even if it is defined outside that."""
    of = nested.of
    if nested.outer or of is None or not of.is_qualified:
        return nested.outer
    outer = frame.program.names.find_type(of.file.path, of.scope[:-1], of.scope[-1:])
    return plain_class(outer) if isinstance(outer, Class) else None


def lacking(options: Options) -> Condition:
    """The builds whose class has none of these members."""
    return any_of(
        when & ~any_of(each.condition for each, _ in found) & (found[0][0].owner or found[0][0]).condition
        for when, found in options
        if found
    )


def _or_else(options: Options, missing: Condition, others: Options) -> Options:
    """A build that has neither does not compile."""
    if not others:
        return options
    both = (*((when & ~missing, found) for when, found in options), *((when & missing, it) for when, it in others))
    return [each for each in both if each[0] is not FALSE]


def _in_namespaces(frame: Frame, name: nodes.Name) -> Options | int:
    entity, parts = frame.entity, name.parts
    scope = () if name.is_global else entity.scope if name.stands_in is None else name.stands_in
    meant = frame.program.meanings.of(entity, scope, name)
    if isinstance(meant, int):
        return meant
    options = [(when & also, found) for when, own in meant for also, found in _options_for(frame, name, own)]
    if any(type(own) is InType for _, own in meant):
        return options if any(found for _, found in options) else []
    found = [each for _, own in options for each, _ in own]
    if (
        len(parts) > 1
        and parts[-2] not in _LIBRARIES
        and (not found or any(each.owner or each.class_pattern is not None for each in found))
    ):
        owner = plain_class(found[0].owner) if found and found[0].owner else None
        is_own = owner and all(each.owner is owner.entity and each.condition is TRUE for each in found)
        if owner is None or owner.name != parts[-2] or not is_own or (owner.of and parts[-1] in owner.of.inherited):
            return _qualified(frame, name) or options
    return options


def _options_for(frame: Frame, name: nodes.Name, meant: tuple[Entity, ...] | InType) -> Options:
    if isinstance(meant, tuple):
        return [(TRUE, _with_owners(meant))]
    owner = type_declared_by(frame, _with_owners(meant.declarations), None) if meant.is_last else None
    return _in_type(frame, owner or resolve_name(frame, name.qualifier), name.parts[-1]) or [(TRUE, ())]


def _with_owners(entities: tuple[Entity, ...]) -> Found:
    return tuple((each, plain_class(each.owner) if each.owner else None) for each in entities)


def plain_class(of: Class) -> TypeName | None:
    """Its type, unless it is a template or lies in one."""
    outer = plain_class(of.owner) if of.owner else None
    return None if of.is_template or (of.owner and not outer) else TypeName(of.name, of, outer=outer)


def _starts_in_class(frame: Frame, name: nodes.Name) -> bool:
    owner, first = frame.owner if name.stands_in is None else None, name.parts[0]
    return owner is not None and bool(first == owner.name or members(frame, owner, first, True))


def _qualified(frame: Frame, name: nodes.Name) -> Options:
    return _in_type(frame, resolve_name(frame, name.qualifier), name.parts[-1])


def _in_type(frame: Frame, owner: TypeName, name: str) -> Options:
    if isinstance(of := owner.entity, Enumeration):
        inside = (*of.scope, of.name)
        found = tuple((each, owner.outer) for each in of.file.entities.get(name, ()) if each.scope == inside)
        return _by_build(frame, of, [(TRUE, found)]) if found else []
    return members(frame, plain(owner), name)


def is_in_build(frame: Frame, entity: Entity, *beside: Entity) -> Condition:
    """For a declaration that adds to another from a file of its own."""
    path, names = entity.file.path, frame.program.names
    if reaching := [each.file.path for each in (frame.entity, *beside) if path in names.in_reach(each.file.path)]:
        return entity.condition & any_of(names.included_when(each, path) for each in reaching)
    if path in frame.build:
        return entity.condition & (TRUE if frame.program.additions.is_always_included(path) else frame.perhaps())
    return (
        FALSE
        if WHOLE_PROGRAM in frame.build and frame.program.additions.adds_to_others(path)
        else entity.condition & frame.perhaps()
    )


def specialisations(
    frame: Frame, general: _Entity, given: tuple[Value, ...], outer: TypeName | None
) -> list[tuple[Condition, _Entity, tuple[Value, ...], tuple[Value, ...]]]:
    """For a class or variable template: when which declaration applies, all the arguments, and its own of them."""
    with frame.inside(general, outer):
        if outer:
            bind_class(frame, outer)
        given = bind_templates(frame, general.template_parameters, given, has_defaults=True)
    fitting = []
    for special in frame.program.additions.specialisations_of(general):
        patterns, present = special.specialised_for or (), is_in_build(frame, special, general)
        with frame.inside(special, outer):
            matcher = Matcher(frame, special.template_parameters)
            holds = present & matcher.match_all(patterns, given) if present is not FALSE else FALSE
            if len(given) > len(patterns) and not any(type(each) is nodes.Spread for each in patterns):
                holds &= FALSE if any(each.is_pack for each in general.template_parameters) else TRUE
            if special.has_constraints or takes_values_of_any_type(
                general.template_parameters, patterns, matcher.names
            ):
                holds &= frame.perhaps()
            bound = matcher.bound()
        if holds is not FALSE and not any(type(each) is nodes.Spread for each in patterns):
            with frame.inside(general, outer):
                if outer:
                    bind_class(frame, outer)
                holds &= are_defaults(frame, general.template_parameters, given, len(patterns))
        if holds is not FALSE:
            fitting.append((holds, special, bound, specificity(patterns, special.template_parameters)))
    options, left = [], TRUE
    fitting.sort(key=lambda each: -sum(each[3]))
    for index, (holds, special, bound, rank) in enumerate(fitting):
        rivals = any_of(each[0] for each in fitting[index + 1 :] if not is_more_specific(rank, each[3]))
        holds &= TRUE if holds & rivals is FALSE else ~rivals | frame.perhaps()
        options.append((left & holds, special, given, bound))
        left &= ~holds
    return [each for each in (*options, (left, general, given, given)) if each[0] is not FALSE]


def versions(frame: Frame, of_type: TypeName) -> list[tuple[Condition, TypeName]]:
    """The class, or the specialisations of it that its arguments may select."""
    of = of_type.of
    if of is None or of_type.bound is not None or not of.is_template:
        return [(TRUE, of_type)]
    return frame.program.memo.get(
        ("versions", of_type, frame.build),
        lambda: [
            (when, replace(of_type, entity=chosen, arguments=given, bound=bound))
            for when, chosen, given, bound in specialisations(frame, of, of_type.arguments, of_type.outer)
        ],
        lambda _: not hides_a_type(of_type),
    )


def bases_of(frame: Frame, version: TypeName) -> list[TypeName]:
    of = version.of
    if of is None or not of.bases:
        return []

    def resolve_all() -> list[TypeName]:
        with frame.inside(of, version.outer):
            bind_class(frame, version)
            return [resolve_name(frame, each) if type(each) is nodes.Name else UNRESOLVED for each in of.bases]

    return frame.program.memo.get(("bases", version, frame.build), resolve_all)


def members(frame: Frame, owner: TypeName, name: str, unqualified: bool = False) -> Options:
    """A name on its own is not looked for in a base that depends on a template parameter."""
    of, program = owner.of, frame.program
    if of is None or (not of.is_template and not of.bases and name not in of.members):
        return []
    if program.active.count(of) > _DEEPEST_TYPE:
        return []
    program.active.append(of)
    try:
        key = ("members", owner, name, unqualified, frame.build if owner.is_generic else None)
        return program.memo.get(
            key, partial(_members, frame, owner, name, unqualified), lambda _: not hides_a_type(owner)
        )
    finally:
        program.active.pop()


def _members(frame: Frame, owner: TypeName, name: str, unqualified: bool) -> Options:
    options: Options = []
    for when, version in versions(frame, owner):
        of = version.of
        assert of is not None
        own = _by_build(frame, of, _own_members(frame, version, of, name))
        # The builds in which the bases are searched too.
        is_open = (lacking(own) if own[0][1] else TRUE) | of.inherits_when.get(name, FALSE)
        is_open = TRUE if of.condition & ~is_open is FALSE else is_open
        if is_open is not FALSE and of.bases:
            alone, missing = own, lacking(own)
            own = _or_else(own, missing, [(TRUE, ())])
            parameters = of.enclosing_parameters.union(each.name for each in of.template_parameters)
            for written, base in zip(of.bases, bases_of(frame, version), strict=True):
                is_hidden = unqualified and name not in of.inherited and mentions(written, parameters)
                is_hidden |= any(
                    base.name not in named and _names_a_base(of, named) for named in [of.inherited.get(name)] if named
                )
                if not is_hidden and (inherited := members(frame, plain(base), name, unqualified)):
                    own = [(mine & theirs, found + more) for mine, found in own for theirs, more in inherited]
            has_more = any(found for when, found in own if when.meets(missing))
            own = _or_else(alone, is_open if has_more else is_open & ~missing, own)
        options += [(when & also, found) for also, found in own]
    return options if any(found for _, found in options) else []


def _names_a_base(of: Class, names: set[str]) -> bool:
    return names <= {each.parts[-1] for each in of.bases if type(each) is nodes.Name}


def _by_build(frame: Frame, home: Entity, options: Options) -> Options:
    split: Options = []
    for when, found in options:
        builds = frame.program.names.by_build(home.file.path, tuple(each for each, _ in found))
        split += [(when & also, tuple(each for each in found if each[0] in own)) for also, own in builds]
    return split


def _own_members(frame: Frame, version: TypeName, of: Class, name: str) -> Options:
    declared = of.members.get(name, [])
    found: Found = tuple((each, version) for each in declared)
    is_complete = all(
        each.is_defined
        if isinstance(each, Function)
        else not isinstance(each, Variable) or not each.declaration.is_static or each.declaration.value
        for each in declared
    )
    if not declared or (is_complete and not of.is_template and not any(each.is_template for each in declared)):
        return [(TRUE, found)]
    options, left = [], TRUE
    for outside in frame.program.additions.defined_outside(of, name):
        patterns = outside.class_pattern
        if patterns is None:
            found += ((outside, version),)
        elif outside.class_parameters:
            own = of.specialised_for
            ranks = specificity(patterns, outside.class_parameters)
            is_its_own = ranks == specificity(own, of.template_parameters) if own else max(ranks, default=0) <= 1
            found += ((outside, version),) * is_its_own
        else:
            with frame.inside(outside):
                holds = Matcher(frame, ()).match_all(patterns, version.arguments)
            holds &= left & is_in_build(frame, outside, of)
            if of.takes_values_of_any_type and holds is not FALSE:
                holds &= frame.perhaps()
            others = tuple((each, version) for each in declared if _is_another_overload(each, outside))
            options.append((holds, ((outside, version), *others)))
            left &= ~holds
    return [each for each in (*options, (left, found)) if each[0] is not FALSE]


def _is_another_overload(declared: Entity, special: Entity) -> bool:
    if not isinstance(declared, Function) or not isinstance(special, Function):
        return False
    return not declared.is_defined or len(declared.parameters) != len(special.parameters)


def resolve(frame: Frame, written: nodes.Type) -> TypeName:
    is_plain = not (written.pointer or written.reference or written.volatile or written.extents or written.bits)
    if is_plain and written.name and (number := built_in_here(frame, written.name)):
        return constant(number) if written.const else number
    if written.name:
        of_type = resolve_name(frame, written.name)
    elif written.of:
        found = frame.evaluate(TypeOf(written.of))
        of_type = found if type(found) is TypeName and found.name else UNRESOLVED
    else:
        of_type = AUTO
    if written.const and not of_type.reference:
        of_type = (
            constant(of_type) if of_type.entity is None and not of_type.arguments else replace(of_type, const=True)
        )
    if written.volatile:
        of_type = replace(of_type, volatile=True)
    if written.pointer:
        of_type = TypeName("()") if written.is_function else of_type
        for _ in range(written.pointer):
            of_type = pointer_to(of_type)
        of_type = replace(of_type, const=written.is_fixed)
    for extent in reversed(written.extents):
        length = (frame.evaluate(extent),) if extent else ()
        of_type = TypeName("[]", arguments=length, target=of_type, const=of_type.const, volatile=of_type.volatile)
    if written.bits and of_type.span != (0, 1):
        bits, is_signed = frame.evaluate(written.bits), bool(of_type.span and of_type.span[0])
        of_type = (
            replace(of_type, span=span_of(bits, is_signed)) if type(bits) is int and 0 < bits <= 64 else UNRESOLVED
        )
    return replace(of_type, reference=of_type.reference or written.reference) if written.reference else of_type


@evaluates(nodes.TypeId)
def _type_id(frame: Frame, node: nodes.TypeId) -> Value:
    return resolve(frame, node.type)


def built_in_here(frame: Frame, name: nodes.Name) -> TypeName | None:
    """Unless the program gives the name, such as `uint` or `size_t`, a meaning of its own."""
    last = name.parts[-1]
    usual = built_in(last)
    if usual is None or name.parts[0] == "std" or not (last in frame.program.tree.retyped or frame.locals.find(last)):
        return usual
    declared = _own_type(frame, name)
    return usual if declared.span == usual.span or (declared.name == last and not frame.locals.find(last)) else None


def resolve_name(frame: Frame, name: nodes.Name) -> TypeName:
    """Through template parameters and aliases."""
    return built_in_here(frame, name) or _own_type(frame, name)


def _own_type(frame: Frame, name: nodes.Name) -> TypeName:
    parts = name.parts
    if len(parts) == 1 and (local := frame.locals.find(parts[0])) is not None:
        if type(local) is not TypeName:
            return TypeName(parts[0], is_known=False)
        given = name.template_arguments
        return local if given is None else replace(local, arguments=frame.evaluate_all(given), bound=None)
    if len(parts) == 1 and name.template_arguments is None and frame.owner and frame.owner.name == parts[0]:
        return frame.owner
    if parts[0] == "std":
        return _standard_type(frame, name)
    if depends_on_arguments(frame, name):
        return _declared_type(frame, name)
    return frame.program.memo.get(("type", frame.entity, parts, name.opened), partial(_declared_type, frame, name))


def depends_on_arguments(frame: Frame, name: nodes.Name) -> bool:
    """For a name that is not local: whether it may mean something else at another use in the same declaration."""
    return (
        name.template_arguments is not None
        or name.prefix is not None
        or name.is_global
        or name.stands_in is not None
        or (frame.owner is not None and frame.owner.is_generic)
        or (len(name.parts) > 1 and frame.locals.find(name.parts[0]) is not None)
    )


def _declared_type(frame: Frame, name: nodes.Name) -> TypeName:
    options, last = look_up(frame, name), name.parts[-1]
    if isinstance(options, int) or not options:
        is_dependent = len(name.parts) > 1 and (name.prefix or frame.locals.find(name.parts[0]) is not None)
        return UNRESOLVED if is_dependent else _standard_type(frame, name)
    types = {type_declared_by(frame, found, name.template_arguments) for _, found in options}
    of_type = types.pop() if len(types) == 1 else UNRESOLVED
    return TypeName(last) if of_type is None else of_type


def type_declared_by(frame: Frame, found: Found, written: Sequence[nodes.Node] | None) -> TypeName | None:
    types = [each for each in found if isinstance(each[0], TYPE_KINDS)]
    if not types:
        # Inside a class, its name and those of its bases lead to the constructors.
        built = next((owner for each, owner in found if owner and each.name == owner.name), None)
        return built if built is None or written is None else _instantiated(frame, built, written)
    entity, outer = next((each for each in types if each[0].specialised_for is None), types[0])
    arguments, program = frame.evaluate_all(written), frame.program
    if any(_is_another_definition(entity, other) for other, _ in types):
        return UNRESOLVED
    if isinstance(entity, Class):
        is_read = not (entity.include_line or entity.is_garbled)
        return TypeName(entity.name, entity, True, arguments, outer=outer) if is_read else UNRESOLVED
    if program.active.count(entity) > _DEEPEST_TYPE * bool(arguments or (outer and outer.is_generic)):
        return UNRESOLVED
    is_wide = isinstance(entity, Enumeration) and frame.evaluate(IsUnsigned(entity, outer))
    program.active.append(entity)
    try:
        with frame.inside(entity, outer):
            if outer:
                bind_class(frame, outer)
            if isinstance(entity, Enumeration):
                of_type = enumeration_type(frame, entity.declaration, entity, outer)
                return replace(of_type, target=UNSIGNED, span=UNSIGNED.span) if is_wide else of_type
            assert isinstance(entity, TypeAlias)
            bind_templates(frame, entity.template_parameters, arguments)
            of_type = resolve(frame, entity.target)
            return UNRESOLVED if of_type is AUTO else of_type
    finally:
        program.active.pop()


def _is_another_definition(one: Entity, other: Entity) -> bool:
    """Each unit has one of the two."""
    if (one.file is other.file and one.scope == other.scope) or other.specialised_for is not None:
        return False
    return (one.tree.text or b"").split() != (other.tree.text or b"").split()


def _instantiated(frame: Frame, like: TypeName, written: Sequence[nodes.Node]) -> TypeName:
    assert like.entity
    declared = like.entity.file.entities[like.name]
    general = next((each for each in declared if type(each) is Class and each.specialised_for is None), None)
    return TypeName(like.name, general, True, frame.evaluate_all(written), outer=like.outer) if general else UNRESOLVED


def enumeration_type(
    frame: Frame, declared: nodes.Enumerate, entity: Entity | None = None, outer: TypeName | None = None
) -> TypeName:
    base = resolve_name(frame, declared.base) if declared.base else INT if declared.is_scoped else None
    return TypeName(
        entity.name if entity else "enum", entity, target=base, span=base.span if base else None, outer=outer
    )


def _standard_type(frame: Frame, name: nodes.Name) -> TypeName:
    """Or any other that is out of sight."""
    last = name.parts[-1]
    if last == "type" and name.prefix:
        last, name = f"{name.parts[-2]}_t", name.prefix
    arguments = frame.evaluate_all(name.template_arguments)
    first, *others = arguments or (None,)
    if last in ("conditional_t", "enable_if_t"):
        choices = [*others, named("void")] if last == "enable_if_t" and first else others
        if frame.program.kernels and isinstance(first, (Term, Choice)) and last == "conditional_t" and len(others) == 2:
            return frame.program.kernels.either_type(first, *others)
        chosen = choices[not first] if type(first) is int and len(choices) > (not first) else None
        return chosen if type(chosen) is TypeName else UNRESOLVED
    if last == "underlying_type_t":
        # tt-llk's own repository lacks the header that has DataFormat.
        if type(first) is TypeName and first.entity and not first.target:
            return UNRESOLVED if any(sign in (first.entity.tree.text or b"") for sign in b"-~") else UNSIGNED
        return (first.target if type(first) is TypeName else None) or UNSIGNED
    if type(first) is TypeName:
        if last in _WITHOUT_QUALIFIERS[3:]:
            return decayed(first) if last == "decay_t" else plain(first)
        if last in _WITHOUT_QUALIFIERS:
            return replace(first, reference=0) if "reference" in last else replace(first, const=False)
        if last == "type_identity_t":
            return first
        if last == "array":
            return TypeName(last, arguments=tuple(others), target=first)
    is_trait = last.endswith("_t") and arguments and name.parts[0] == "std"
    if is_trait or any(type(each) is Pack for each in arguments):
        return UNRESOLVED
    library = name.parts[0] if name.parts[0] in ("std", "sfpi") else "sfpi" if _SFPI_TYPE.fullmatch(last) else None
    return TypeName(
        f"{library}::{last}" if library and last not in STANDARD_TYPES else last,
        arguments=arguments,
        volatile=last.startswith("atomic"),
    )
