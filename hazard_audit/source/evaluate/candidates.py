"""The functions that a call may mean: a name's overloads, with their declarations and specialisations attached."""

from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.source.evaluate.builtin_types import built_in, decayed
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.instances import Signature, enter_signature
from hazard_audit.source.evaluate.scopes import resolve
from hazard_audit.source.evaluate.templates import mentions
from hazard_audit.source.evaluate.values import Argument, Callee, TypeName, Value
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Parameter


class Candidate(Signature):
    specifiers: frozenset[bytes] = frozenset()
    deducible: frozenset[str] = frozenset()  # the template parameters that its parameters' types name
    needs_types: bool = False  # it has a pack or an `auto` parameter
    is_weak: bool = False
    is_added: bool = False  # from a file that the build may or may not have
    specialisations: list[Function] = field(default_factory=list)
    has_namesakes: bool = False  # other templates, so only the parameters' types say whose a specialisation is
    contested: list[Function] = field(default_factory=list)  # those that even the types leave in doubt


class _Overload(Struct):
    function: Function
    owner: TypeName | None


class _AsDeclared(nodes.Node):
    """A default argument, whose names mean what they do in the declaration that gives it."""

    value: nodes.Node
    declaration: Function


@evaluates(_AsDeclared)
def _as_declared(frame: Frame, node: _AsDeclared) -> Argument:
    with frame.inside(node.declaration):
        return frame.locate(node.value)


def candidates_of(frame: Frame, callee: Callee) -> list[Candidate]:
    key = ("candidates", callee.overloads, callee.owners, callee.added)
    return frame.program.memo.get(key, partial(_candidates, frame, callee))


def _candidates(frame: Frame, callee: Callee) -> list[Candidate]:
    owners = callee.owners or (None,) * len(callee.overloads)
    listed = [_Overload(*each) for each in zip(callee.overloads, owners, strict=True)]
    if listed and not callee.owners:
        added = (*callee.added, *frame.program.additions.additions_to(callee.overloads))
        new_ones = (each for each in dict.fromkeys(added) if each not in callee.overloads)
        listed += [_Overload(each, None) for each in new_ones if isinstance(each, Function)]
    elif not listed:
        listed = [_Overload(each, None) for each in callee.added]
    candidates: list[Candidate] = []
    announced: set[Candidate] = set()
    for each in sorted(listed, key=lambda each: not each.function.is_defined):
        function = each.function
        if _is_specialisation(function):
            continue
        new = _candidate(function, each.owner, function in callee.added or function not in callee.overloads)
        same = [] if function.is_defined else [old for old in candidates if has_same_signature(frame, old, new)]
        for old in same:
            old.templates, old.parameters = (
                _merged(old.templates, new.templates, new),
                _merged(old.parameters, new.parameters, new),
            )
            old.specifiers, old.is_weak = old.specifiers | new.specifiers, old.is_weak or new.is_weak
            old.is_added &= new.is_added
        candidates += [new] * (not same)
        announced.update(same)
    for candidate in candidates if announced else ():
        # Another translation unit can call only those of a source file's overloads that it has declared.
        candidate.is_added |= candidate not in announced and not layout.is_header(candidate.function.file.path)
    for function in (each.function for each in listed if _is_specialisation(each.function)):
        count = len(function.parameters)
        generals = [
            each for each in candidates if each.templates and (len(each.parameters) == count or each.needs_types)
        ]
        deducing = [each for each in generals if each.deducible]
        for general in generals:
            general.specialisations.append(function)
            general.contested += [function] * (len(deducing) > 1)
            general.has_namesakes |= len(generals) > 1
    return candidates


def _is_specialisation(function: Function) -> bool:
    if function.is_template and not function.template_parameters:
        return function.class_pattern is None or function.specialised_for is not None
    return False


def _candidate(function: Function, owner: TypeName | None, is_added: bool) -> Candidate:
    templates, parameters = function.template_parameters, function.parameters
    types = tuple(
        each.type
        for each in parameters
        if not (each.type.name and built_in(each.type.name.parts[-1])) or each.type.extents
    )
    named = {each.parts[0] for each in nodes.walk(types) if type(each) is nodes.Name} if templates else set()
    return Candidate(
        function,
        owner,
        templates,
        parameters,
        function.specifiers if owner else frozenset(),
        frozenset(each.name for each in templates if each.name in named),
        any(each.is_pack or (each.type.name is None and each.type.of is None) for each in parameters),
        function.is_weak,
        is_added,
    )


def _merged(own: tuple[Parameter, ...], declared: tuple[Parameter, ...], by: Candidate) -> tuple[Parameter, ...]:
    pairs = list(zip(own, declared, strict=True))
    renamed = {each.name for mine, theirs in pairs if mine.name != theirs.name for each in (mine, theirs)}
    merged, bound = [], {each.name for each in by.templates}
    for mine, theirs in pairs:
        # Two defaults belong to two translation units.
        is_open = theirs.default and (mine.default or (renamed and mentions(theirs.default, renamed)))
        default = nodes.Unknown() if is_open else mine.default or theirs.default
        if default and default is theirs.default and not (by.owner or theirs.is_type or mentions(default, bound)):
            default = default if type(default) is nodes.Number else _AsDeclared(default, by.function)
        merged.append(replace(mine, default=default))
    return tuple(merged)


def parameter_types(frame: Frame, signature: Signature, templates: tuple[Value, ...] = ()) -> list[TypeName]:
    with frame.inside(signature.function, signature.owner):
        enter_signature(frame, signature, templates)
        return [resolve(frame, each.type) for each in signature.parameters]


def has_same_signature(frame: Frame, one: Candidate, other: Candidate) -> bool:
    kinds = [[each.is_type for each in candidate.templates] for candidate in (one, other)]
    if len(one.parameters) != len(other.parameters) or kinds[0] != kinds[1]:
        return False
    if any((each in one.specifiers) != (each in other.specifiers) for each in (b"const", b"&", b"&&")):
        return False
    # Only one of the two has the defaults, and a parameter's type must not be taken for them.
    bare = (replace(each, templates=tuple(replace(it, default=None) for it in each.templates)) for each in (one, other))
    pairs = zip(*(parameter_types(frame, each) for each in bare), strict=True)
    return all(_is_same_parameter(*(each if each.reference else decayed(each) for each in pair)) for pair in pairs)


def _is_same_parameter(one: TypeName, other: TypeName) -> bool:
    if (one.reference, one.const, one.is_known) != (other.reference, other.const, other.is_known):
        return False
    if one.target and other.target and not one.entity:
        return _is_same_parameter(one.target, other.target)
    is_word = one.span == other.span and "int32_t" in one.name + other.name and not (one.entity or other.entity)
    return one.name == other.name or is_word or not one.is_known
