"""An `#if` that declares something. The rest of its block would be evaluated once for each arm.

A kernel starts with many of these, so what the arms declare is merged instead, where those are plain values.
"""

import sys
from functools import partial

from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.attempts import Attempt
from hazard_audit.source.evaluate.entities import declared_value, local_named, undeclared
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.kernels import handles
from hazard_audit.source.evaluate.values import (
    Argument,
    Cell,
    Choice,
    Place,
    Record,
    Value,
    choose,
    is_self_contained,
    next_serial,
)
from hazard_audit.source.evaluate.variables import is_constant
from hazard_audit.source.syntax import nodes

_Declared = list[tuple[Condition, dict[str, Argument]]]


def run_once(frame: Frame, group: nodes.Declaring) -> bool:
    """False if the rest has to be evaluated for each arm. Nothing has then been done."""
    if not group.rest:
        return False
    attempt = Attempt(frame)
    if not _merge(frame, group):
        attempt.undo()
        return False
    frame.evaluate(nodes.Compound(tuple(group.rest), scoped=False))
    return True


def _merge(frame: Frame, group: nodes.Declaring) -> bool:
    """Evaluates the arms, and gives the current scope what they declare."""
    cleanups, first_local = len(frame.cleanups), next_serial()
    declared: _Declared = []
    are_plain: list[bool] = []

    def run(when: Condition, statements: list[nodes.Node]) -> Value:
        with frame.nested():
            are_plain.append(_in_this_scope(frame, statements) and len(frame.cleanups) == cleanups)
            declared.extend([(when, frame.locals.names)] * frame.is_alive)
        return 0

    arms, left = [], TRUE
    for condition, statements in (*group.arms, (TRUE, [])):
        arms.append((left & condition, partial(run, left & condition, statements)))
        left &= ~condition
    frame.branch(arms, sys.maxsize)  # their variables live on
    merged = _merged(frame, declared, first_local) if all(are_plain) else None
    frame.locals.names.update(merged or {})
    return merged is not None


def _in_this_scope(frame: Frame, statements: list[nodes.Node]) -> bool:
    inner = nodes.declaring_end(statements)
    frame.evaluate(nodes.Compound(tuple(statements[:-1] if inner else statements), scoped=False))
    return inner is None or (_merge(frame, inner) and _in_this_scope(frame, inner.rest))


def _merged(frame: Frame, declared: _Declared, first_local: int) -> dict[str, Argument] | None:
    if len(declared) == 1:
        return declared[0][1]
    places = [each for _, names in declared for each in names.values() if type(each) is Place]
    if len(places) < sum(len(names) for _, names in declared):
        return None
    for place in places:
        value = frame.load(place)
        is_new = place.cell.serial >= first_local and not place.cell.reach and places.count(place) == 1
        if not (_is_handle(value) or _is_fixed(place, value) or (is_new and not place.path and _is_number(value))):
            return None
    merged: dict[str, Argument] = {}
    for name in dict.fromkeys(name for _, names in declared for name in names):
        if (either := _either(frame, name, declared)) is None:
            return None
        merged[name] = either
    return merged


def _either(frame: Frame, name: str, declared: _Declared) -> Place | None:
    places = [(when, each) for when, names in declared if type(each := names.get(name)) is Place]
    others = [when for when, names in declared if name not in names]
    written = nodes.Name((name,))
    outer = (local_named(frame, written) or declared_value(frame, written)) if others else None
    if outer is not None:
        if type(outer) is not Place or not (_is_handle(value := frame.load(outer)) or _is_fixed(outer, value)):
            return None
        places += [(when, outer) for when in others]
    of_type, options = frame.type_at(places[0][1]), [(when, frame.load(each)) for when, each in places]
    if all(_is_handle(each) for _, each in options):
        return Place(Cell(name, of_type, frame.chosen(options)))
    if any(frame.type_at(each) != of_type for _, each in places):
        return None
    if all(_is_number(each) for _, each in options):
        options += [(when, frame.value_of(undeclared(frame, written))) for when in others if outer is None]
        either = choose(options)
        return None if either is None else Place(Cell(name, of_type, either))
    return places[0][1] if len({each for _, each in options}) == 1 else None


def _is_handle(value: Value) -> bool:
    return type(value) is Record and handles.is_buffer(value.layout.type)


def _is_number(value: Value) -> bool:
    return all(_is_number(each) for _, each in value.options) if type(value) is Choice else type(value) in (int, Term)


def _is_fixed(place: Place, value: Value) -> bool:
    return is_constant(place.cell) and (_is_number(value) or (type(value) is Record and is_self_contained(value)))
