"""Picks the definition that a call runs: among overloads, overrides, specialisations and weak functions."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.source.evaluate.builtin_types import decayed, plain
from hazard_audit.source.evaluate.candidates import Candidate, candidates_of, has_same_signature, parameter_types
from hazard_audit.source.evaluate.classes import (
    as_class,
    enclosing_objects,
    lineage,
    methods,
)
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import (
    Signature,
    enter_signature,
)
from hazard_audit.source.evaluate.invocation import invoke, invoke_unseen, types_of
from hazard_audit.source.evaluate.overloads import Chosen, select
from hazard_audit.source.evaluate.places import as_place, one_place, view
from hazard_audit.source.evaluate.scopes import bases_of, is_in_build
from hazard_audit.source.evaluate.templates import Matcher, are_defaults, is_same_type, takes_values_of_any_type
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    GIVEN,
    VIEW,
    Argument,
    Arguments,
    Callee,
    Choice,
    Place,
    TypeName,
    Value,
    next_serial,
)
from hazard_audit.source.preprocess import layout
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Parameter

_Arms = list[tuple[Condition, Callable[[], Argument]]]


def either(frame: Frame, arms: _Arms) -> Argument:
    arms = [each for each in arms if each[0] is not FALSE]
    return arms[0][1]() if len(arms) == 1 else one_place(frame, frame.branch(arms, next_serial()))


def invoke_overloads(
    frame: Frame, callee: Callee | Choice, arguments: Arguments, this: Place | None, is_qualified: bool = False
) -> Argument:
    if type(callee) is Choice:
        return either(
            frame,
            [
                (when, partial(invoke_overloads, frame, each, arguments, this, is_qualified))
                for when, each in callee.options
                if type(each) is Callee
            ],
        )
    assert type(callee) is Callee
    options = select(frame, candidates_of(frame, callee), callee.template_arguments, arguments, this)
    if not options:
        return invoke_unseen(frame, callee.name, arguments, this)
    return invoke_chosen(frame, options, arguments, this, is_qualified)


def invoke_chosen(
    frame: Frame,
    options: list[tuple[Condition, Chosen]],
    arguments: Arguments,
    this: Place | None,
    is_qualified: bool = False,
) -> Argument:
    if len(options) == 1:
        return _dispatch(frame, options[0][1], arguments, this, is_qualified)
    arguments = replace(arguments, may_defer=False)
    return either(
        frame, [(when, partial(_dispatch, frame, each, arguments, this, is_qualified)) for when, each in options]
    )


def _dispatch(frame: Frame, chosen: Chosen, arguments: Arguments, this: Place | None, is_qualified: bool) -> Argument:
    """To the definition that runs in its place, if another may: an override, a specialisation or a strong one."""
    candidate, name = chosen.candidate, chosen.candidate.function.name
    if of := candidate.function.friend_of:
        related = (each for given in types_of(frame, arguments) for each in lineage(frame, plain(given)))
        candidate, this = (
            replace(candidate, owner=next((each for each in related if each.entity is of), TypeName(of.name, of))),
            None,
        )
    elif candidate.owner is None or b"static" in candidate.specifiers:
        this = None
    elif this:
        if not is_qualified and _is_virtual(frame, candidate):
            overrider = _overrider(frame, candidate, this)
            if overrider is None:
                return invoke_unseen(frame, name, arguments, this, "is virtual", candidate)
            candidate = overrider
        owner = candidate.owner or ANY_TYPE
        this = as_class(frame, this, owner) or as_place(
            view(unknown_of(frame, owner, "this", frame.vague), owner, this)
        )
        this = replace(this, const=b"const" in candidate.specifiers)
    run = partial(invoke, frame, candidate, chosen.templates, arguments, this)
    path = candidate.function.file.path
    if not layout.is_header(path) and not frame.program.names.is_in_every_unit_of(path, frame.entity.file.path):
        run = partial(_in_another_unit, frame, run)
    if not candidate.specialisations and not candidate.is_weak:
        return run()
    arms: _Arms = []
    general = TRUE
    for holds, other in _replacements(frame, candidate, chosen.templates):
        arms.append((general & holds, partial(invoke, frame, other, (), arguments, this)))
        general &= ~holds
    if candidate.is_weak and not arms:
        return invoke_unseen(frame, name, arguments, this, "is weak", candidate)
    return either(frame, [*arms, (general, run)])


def _in_another_unit(frame: Frame, run: Callable[[], Argument]) -> Argument:
    """That has its own copy of each `static` variable of a header."""
    frame.memory_may_change()
    result = run()
    frame.memory_may_change()
    return result


def _replacements(frame: Frame, general: Candidate, templates: tuple[Value, ...]) -> list[tuple[Condition, Candidate]]:
    function, found = general.function, []
    if general.is_weak:
        others = (
            each for each in frame.program.additions.anywhere(function.name) if each.is_defined and not each.is_weak
        )
        rivals = [
            replace(general, function=each, parameters=_with_defaults(each, general))
            for each in others
            if each.scope == function.scope and each is not function and len(each.parameters) == len(general.parameters)
        ]
        return [(frame.perhaps(), each) for each in rivals if has_same_signature(frame, each, general)]
    with frame.inside(function, general.owner):
        templates = enter_signature(frame, general, templates)
    wanted = parameter_types(frame, general, templates)
    for special in sorted(general.specialisations, key=lambda each: not each.is_defined):
        holds = is_in_build(frame, special, function)
        other = replace(general, function=special, templates=(), parameters=_with_defaults(special, general))
        with frame.inside(special, general.owner):
            holds &= Matcher(frame, ()).match_all(special.specialised_for or (), templates)
        with frame.inside(function, general.owner):
            enter_signature(frame, general, templates)
            holds &= are_defaults(
                frame, general.templates, templates, len(special.specialised_for or ()), general.deducible
            )
        if special in general.contested or takes_values_of_any_type(general.templates, special.specialised_for or ()):
            holds &= frame.perhaps()
        if (general.deducible or general.has_namesakes) and holds is not FALSE:
            for pair in zip(wanted, parameter_types(frame, other), strict=False):
                holds &= is_same_type(frame, *(each if each.reference else decayed(each) for each in pair))
        found.append((holds, other))
    return found


def _with_defaults(function: Function, general: Signature) -> tuple[Parameter, ...]:
    defaults = [each.default for each in general.parameters] + [None] * len(function.parameters)
    return tuple(replace(each, default=default) for each, default in zip(function.parameters, defaults, strict=False))


def _is_virtual(frame: Frame, candidate: Candidate) -> bool:
    if not candidate.specifiers.isdisjoint((b"virtual", b"override")):
        return b"final" not in candidate.specifiers
    for base in bases_of(frame, candidate.owner) if candidate.owner else ():
        callee = methods(frame, base, candidate.function.name)
        if type(callee) is Callee and any(_is_virtual(frame, each) for each in candidates_of(frame, callee)):
            return True
    return False


def _overrider(frame: Frame, candidate: Candidate, this: Place) -> Candidate | None:
    """None unless the whole object is in sight, and is neither being built nor being destroyed."""
    objects = list(enclosing_objects(frame, this))
    running = {each.name.lstrip("~") for each in frame.program.active if isinstance(each, Function)}
    if not objects or any(record.layout.type.name in running for _, record in objects):
        return None
    if not objects[-1][0].path and (this.cell.reach >= GIVEN or this.cell.reach == VIEW):
        return None
    for _, record in reversed(objects):
        callee = methods(frame, record.layout.type, candidate.function.name)
        if type(callee) is not Callee:
            return None
        if same_ := [each for each in candidates_of(frame, callee) if has_same_signature(frame, each, candidate)]:
            return replace(same_[0], parameters=_with_defaults(same_[0].function, candidate))
    return None
