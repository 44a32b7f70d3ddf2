"""Overload resolution. A candidate is ruled out only if it cannot be called, or another is certain to beat it."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, same
from hazard_audit.analysis.terms import Atom
from hazard_audit.source.evaluate.builtin_types import plain
from hazard_audit.source.evaluate.candidates import Candidate, parameter_types
from hazard_audit.source.evaluate.classes import base_path, lineage
from hazard_audit.source.evaluate.deduction import deduce
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import enter_signature
from hazard_audit.source.evaluate.parameters import has_auto
from hazard_audit.source.evaluate.ranks import (
    AS_ELLIPSIS,
    BY_THE_USER,
    EXACT,
    NEVER,
    Rank,
    binding_of,
    is_lvalue,
    rank_of,
)
from hazard_audit.source.evaluate.scopes import is_in_build, look_up
from hazard_audit.source.evaluate.static_types import argument_type
from hazard_audit.source.evaluate.templates import (
    is_more_specific,
    specificity,
)
from hazard_audit.source.evaluate.values import (
    ANY_LENGTH,
    UNRESOLVED,
    Arguments,
    Place,
    TypeName,
    Value,
    symbols_in,
)
from hazard_audit.source.names.order import end_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Entity, Function, TypeAlias
from hazard_audit.source.syntax.nodes import Parameter

_MOST_UNDECIDED = 8


class Chosen(Struct, eq=False):
    candidate: Candidate
    templates: tuple[Value, ...]
    ranks: Sequence[Rank] = ()
    bindings: Sequence[int | None] = ()  # for a reference: higher if it fits less closely
    holds: Condition = TRUE  # its constraints


def select(
    frame: Frame,
    candidates: list[Candidate],
    given: tuple[Value, ...],
    arguments: Arguments,
    this: Place | None,
    must_fit: bool = False,
) -> list[tuple[Condition, Chosen]]:
    """When which is called. Without `must_fit`, the only one that takes so many arguments is not looked into."""
    possible = [each for each in candidates if _takes(each, given, len(arguments.values))]
    if len(possible) == 1 and not (must_fit or possible[0].is_added or arguments.through_pointer):
        templates = deduce(frame, possible[0].templates, possible[0].parameters, possible[0], given, arguments)
        return [(TRUE, Chosen(possible[0], given if templates is None else templates))]
    possible = [each for each in possible if _has_templates(each, given)] or possible
    if arguments.through_pointer:
        return _any_of(frame, [Chosen(each, _as_the_pointer_has_them(each, given)) for each in possible])
    types = [argument_type(frame, arguments, index) for index in range(len(arguments.values))]
    known = (each.function for each in candidates if not each.is_added)
    general = next((each for each in known if layout.is_header(each.file.path)), frame.entity)
    viable = []
    for candidate in possible:
        templates = deduce(frame, candidate.templates, candidate.parameters, candidate, given, arguments)
        chosen = None if templates is None else _ranked(frame, candidate, templates, arguments, types, this)
        if chosen and candidate.is_added:
            chosen.holds &= _is_in_sight(frame, candidate.function, general, types)
        if chosen and chosen.holds is not FALSE:
            viable.append(chosen)
    return _best(frame, viable)


def _is_in_sight(frame: Frame, added: Function, general: Entity, types: Sequence[TypeName]) -> Condition:
    """For a function that the look-up of its name did not give."""
    user, names, related = frame.entity, frame.program.names, associated_types(frame, types)
    present = is_in_build(frame, added, general, *related)
    is_generic = user.is_template or user.has_type_parameters or (frame.owner and frame.owner.is_generic)
    is_late = not (is_generic or added.friend_of) and frame.program.meanings.precedes(added, end_of(user)) is FALSE
    is_beside = user.scope[: len(added.scope)] == added.scope or any(each.namespace == added.scope for each in related)
    # Where two headers include each other, either may be read first.
    is_open = added.file is not user.file and user.file.path in names.in_reach(added.file.path) and not is_generic
    return present & frame.perhaps() if is_late or is_open or not is_beside else present


def _as_the_pointer_has_them(candidate: Candidate, given: tuple[Value, ...]) -> tuple[Value, ...]:
    """Its type, which is not followed, has decided the template arguments that a call's own would."""
    rest = takewhile(lambda each: each.is_type and each.name in candidate.deducible, candidate.templates[len(given) :])
    return *given, *(ANY_LENGTH if each.is_pack else UNRESOLVED for each in rest)


def _takes(candidate: Candidate, given: tuple[Value, ...], count: int) -> bool:
    templates, parameters = candidate.templates, candidate.parameters
    if len(given) > len(templates) and not any(each.is_pack for each in templates):
        return False
    if count > len(parameters):
        return any(each.is_pack for each in parameters) or candidate.function.takes_any_more
    return count == len(parameters) or all(each.default is not None or each.is_pack for each in parameters[count:])


def _has_templates(candidate: Candidate, given: tuple[Value, ...]) -> bool:
    for parameter, value in zip(candidate.templates, given, strict=False):
        if type(value) is (int if parameter.is_type else TypeName) and not parameter.is_pack:
            return False
    rest = candidate.templates[len(given) :]
    return all(each.default or each.is_pack or each.name in candidate.deducible for each in rest)


def associated_types(frame: Frame, types: Sequence[TypeName]) -> list[Entity]:
    """The classes and enums whose namespaces are searched for a function that takes these."""
    found = [each for each in types if each.entity or each.target]
    for each in found:
        if len(found) < BY_THE_USER:
            related = (each.target, each.outer, *each.arguments, *lineage(frame, each)[1:])
            found += [part for part in related if type(part) is TypeName and part not in found]
    return [each.entity for each in found if each.entity]


def _ranked(
    frame: Frame,
    candidate: Candidate,
    templates: tuple[Value, ...],
    arguments: Arguments,
    types: list[TypeName],
    this: Place | None,
) -> Chosen | None:
    function, wanted = candidate.function, parameter_types(frame, candidate, templates)
    ranks: list[Rank] = []
    bindings: list[int | None] = []
    for index, actual in enumerate(types):
        at = min(index, len(wanted) - 1)
        if at < 0 or (at < index and not candidate.parameters[at].is_pack):
            fit: tuple[Rank, int | None] = (AS_ELLIPSIS, AS_ELLIPSIS), None
        else:
            fit = _fit(frame, candidate, candidate.parameters[at].type, wanted[at], actual, arguments, index)
        ranks.append(fit[0])
        bindings.append(fit[1])
    binding = None
    if this and candidate.owner and b"static" not in candidate.specifiers and function.name != candidate.owner.name:
        reference = 2 if b"&&" in candidate.specifiers else 1 if b"&" in candidate.specifiers else 0
        to = TypeName("", const=b"const" in candidate.specifiers, reference=reference)
        whole = this.cell.type.of if this.path else None
        may_be_mutable = whole and whole.may_change_when_const
        binding = None if may_be_mutable else binding_of(to, frame.type_at(this), not this.cell.is_temporary)
    ranks.append((EXACT, EXACT))
    bindings.append(binding)
    if any(best == NEVER for best, _ in ranks) or NEVER in bindings:
        return None
    return Chosen(candidate, templates, ranks, bindings, _constraints(frame, candidate, templates))


def _fit(
    frame: Frame,
    candidate: Candidate,
    written: nodes.Type,
    to: TypeName,
    actual: TypeName,
    arguments: Arguments,
    index: int,
) -> tuple[Rank, int | None]:
    first = written.name.parts[0] if written.name else None
    is_deduced = has_auto(to) or (
        first in candidate.deducible and to.name in ("", actual.name, first) and not written.pointer
    )
    best, worst = (EXACT, EXACT) if is_deduced else rank_of(frame, frame.value_of(arguments.values[index]), actual, to)
    if not to.reference or (is_deduced and written.reference == 2):
        return (best, worst), 0 if to.reference else None
    # A conversion makes a temporary, but a cast to a base does not.
    is_converted = best != EXACT and base_path(frame, actual, to) is None
    is_named = False if is_converted else is_lvalue(frame, arguments, index) if worst == EXACT or actual.of else None
    binding = binding_of(to, plain(actual) if is_converted else actual, is_named)
    return (best, NEVER if is_named is None and not (to.const and to.reference == 1) else worst), binding


def _constraints(frame: Frame, candidate: Candidate, templates: tuple[Value, ...]) -> Condition:
    function, holds = candidate.function, TRUE
    if not (function.is_template or function.has_constraints):
        return holds
    with frame.inside(function, candidate.owner):
        templates = enter_signature(frame, candidate, templates)
        for constraint in function.constraints:
            holds &= frame.truth(frame.evaluate(constraint))
        may_fail = function.may_fail_to_substitute or any(_is_an_alias(frame, each) for each in function.names_in_head)
    given = symbols_in((*templates, *filter(None, [candidate.owner])))
    is_told = holds.symbols <= given and all(atom.symbols for atom in _atoms(holds))
    return holds if is_told and not may_fail else frame.perhaps() & (holds if is_told else TRUE)


def _is_an_alias(frame: Frame, name: nodes.Name) -> bool:
    """With template arguments, which it may refuse."""
    options = look_up(frame, name) if name.template_arguments and name.parts[0] != "std" else []
    return isinstance(options, list) and any(type(each) is TypeAlias for _, found in options for each, _ in found)


def _atoms(condition: Condition) -> list[Atom]:
    return [condition.atom, *(atom for child in condition.children for atom in _atoms(child))] if condition.size else []


def _best(frame: Frame, viable: list[Chosen]) -> list[tuple[Condition, Chosen]]:
    undecided = next((each for each in viable if each.holds is not TRUE), None)
    if undecided and len(viable) <= _MOST_UNDECIDED:
        others, when = [each for each in viable if each is not undecided], undecided.holds
        options = [(when & also, each) for also, each in _best(frame, [replace(undecided, holds=TRUE), *others])]
        return options + [(~when & also, each) for also, each in _best(frame, others)]
    left = [each for each in viable if not any(_beats(other, each) for other in viable if other is not each)] or viable
    return _any_of(frame, left)


def _any_of(frame: Frame, left: list[Chosen]) -> list[tuple[Condition, Chosen]]:
    if len(left) <= 1:
        return [(TRUE, each) for each in left]
    which = frame.one_of(tuple(range(len(left))))
    return [(same(which, index), each) for index, each in enumerate(left)]


def _beats(one: Chosen, other: Chosen) -> bool:
    """In a valid program the other is not called: it is worse, or else the call would be ambiguous."""
    if one.holds is not TRUE or any(
        mine[1] > theirs[0] or mine[1] == NEVER for mine, theirs in zip(one.ranks, other.ranks, strict=True)
    ):
        return False
    is_better = is_open = False
    for mine, theirs, binding, rival in zip(one.ranks, other.ranks, one.bindings, other.bindings, strict=True):
        if mine[1] < theirs[0]:
            is_better = True
        elif binding is not None and rival is not None and binding != rival:
            if binding > rival:
                return False
            is_better = True
        is_open |= mine[0] < theirs[1]
    first, second = one.candidate, other.candidate
    if is_better or (second.templates and not first.templates and not first.needs_types):
        return True
    if not (first.templates or first.needs_types):
        return is_open or second.needs_types
    if not (second.templates or second.needs_types):
        return False
    mine_, theirs_ = _specificity(first), _specificity(second)
    if mine_ == theirs_ and first.function.has_constraints and not second.function.has_constraints:
        return True
    return is_more_specific(mine_, theirs_)


def _specificity(candidate: Candidate) -> list[int]:
    patterns = []
    for parameter in candidate.parameters:
        written = parameter.type
        is_bare = not (written.pointer or written.extents)
        name = written.name or nodes.Name(("auto",))
        pattern = name if is_bare else nodes.TypeId(replace(written, name=name))
        patterns.append(nodes.Spread(pattern) if parameter.is_pack else pattern)
    return specificity(patterns, (*candidate.templates, Parameter("auto", nodes.Type())))
