"""Joining events that belong together: B with E, a set with its wait, and a flow with the wait that it points at."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.model import UNKNOWN, Events, select
from hazard_audit.traces.ascend.pipes import Pipe, Role, Scope

Rows = NDArray[np.intp]

LAST_TICK = 2**40
"""Ten minutes of a chip's time. A time below it can share an integer with a lane's number."""


def pair_events(events: Events, core_of_subcore: NDArray[np.int64], faults: Counter[str]) -> None:
    """Complete `events` in place; what is no longer needed gets the role `IGNORED`.

    Each subcore's flags and flows must be in time order, and so must the work of each pipe.
    """
    _close_slices(events, faults)
    _pair_flags(events, faults)
    _follow_flows(events, core_of_subcore, faults)


def _pair(first: Rows, second: Rows, keys: Sequence[NDArray[Any]]) -> tuple[Rows, Rows]:
    """Among rows with equal keys, pair the nth of `first` with the nth of `second`."""
    rows = np.concatenate([first, second])
    if not len(first) or not len(second):
        return first[:0], second[:0]
    columns = [key[rows] for key in keys]
    order = np.lexsort(columns)  # stable, so within a group all of `first` come before `second`
    is_new = np.append(True, np.logical_or.reduce([np.diff(column[order]) != 0 for column in columns]))
    group = np.cumsum(is_new) - 1
    is_first = order < len(first)
    firsts = np.bincount(group, weights=is_first).astype(np.intp)[group]
    rank = np.arange(len(rows)) - np.flatnonzero(is_new)[group]
    paired = np.flatnonzero(~is_first & (rank < 2 * firsts))
    return rows[order[paired - firsts[paired]]], rows[order[paired]]


def _close_slices(events: Events, faults: Counter[str]) -> None:
    opening, closing = np.flatnonzero(events["opens"]), np.flatnonzero(events["role"] == Role.CLOSE)
    begins, ends = _pair(opening, closing, [events[key] for key in ("subcore", "lane", "link", "mnemonic")])
    events["end"][begins] = events["start"][ends]
    backwards = begins[events["end"][begins] < events["start"][begins]]
    faults["B or E event(s) without the other half: skipped"] += len(opening) + len(closing) - 2 * len(begins)
    faults["event(s) with a negative duration: skipped"] += len(backwards)
    for rows in (closing, backwards, np.setdiff1d(opening, begins, assume_unique=True)):
        events["role"][rows] = Role.IGNORED


def _pair_flags(events: Events, faults: Counter[str]) -> None:
    has_operands = (events["flag"] != UNKNOWN) & (events["scope"] == Scope.SUBCORE)
    all_sets, all_waits = (np.flatnonzero(has_operands & (events["role"] == role)) for role in (Role.SET, Role.WAIT))
    sets, waits = _pair(all_sets, all_waits, [events[key] for key in ("subcore", "producer", "waiter", "flag")])
    _release(events, sets, waits)
    faults["unpaired flag(s): set, but never awaited"] += len(all_sets) - len(sets)
    faults["unpaired flag(s): awaited, but never set"] += len(all_waits) - len(waits)


def _release(events: Events, sets: Rows, waits: Rows) -> None:
    events["released"][waits] = events["end"][sets]
    events["set_origin"][waits] = events["origin"][sets]


def _follow_flows(events: Events, core_of_subcore: NDArray[np.int64], faults: Counter[str]) -> None:
    """Give each wait the producer that its flow names. A flow that points at no wait becomes one."""
    starts, ends = (np.flatnonzero(events["role"] == role) for role in (Role.FLOW_START, Role.FLOW_END))
    points = np.concatenate([starts, ends])
    if not len(points):
        return
    reach = np.choose(events["scope"], [events["subcore"], core_of_subcore[events["subcore"]], 0])
    setter, waiter = _pair(starts, ends, [reach, events["scope"], events["link"]])
    faults["flow event(s) without the other end: skipped"] += len(points) - 2 * len(setter)
    wait_at, set_at = (_instruction_at(events, points, role) for role in (Role.WAIT, Role.SET))

    # A flow starts on whichever of the two instructions started first, which is often the wait.
    pipe, named = events["pipe"], events["waiter"][waiter]
    is_named = (named != Pipe.OTHER) & (events["scope"][waiter] == Scope.SUBCORE)
    by_instruction = (wait_at[setter] != UNKNOWN) & (wait_at[waiter] == UNKNOWN)
    starts_on_wait = np.where(
        is_named, (pipe[waiter] != named) & ((pipe[setter] == named) | by_instruction), by_instruction
    )
    setter, waiter = np.where(starts_on_wait, waiter, setter), np.where(starts_on_wait, setter, waiter)
    producer = np.where(events["producer"][waiter] != Pipe.OTHER, events["producer"][waiter], pipe[setter])

    waits = np.where(wait_at[waiter] != UNKNOWN, wait_at[waiter], _wait_around(events, waiter))
    waits = np.where(waits != UNKNOWN, waits, waiter)
    is_news = (events["producer"][waits] == Pipe.OTHER) | (waits == waiter)
    is_news |= (events["producer"][waits] == producer) & (events["released"][waits] == UNKNOWN)
    sets = np.where(set_at[setter] != UNKNOWN, set_at[setter], setter)
    _release(events, sets[is_news], waits[is_news])
    events["producer"][waits[is_news]] = producer[is_news]
    events["role"][points] = Role.IGNORED
    events["role"][waits] = Role.WAIT
    events["waiter"][waits[is_news]] = np.where(is_named, named, pipe[waiter])[is_news]


def _instruction_at(events: Events, points: Rows, role: Role) -> Rows:
    """Indexed by a point's row: the row of the instruction that starts there, on the same lane."""
    found = np.full(len(events), UNKNOWN, np.intp)
    candidates = np.flatnonzero(events["role"] == role)
    instructions, matched = _pair(candidates, points, [events[key] for key in ("subcore", "lane", "start")])
    found[matched] = instructions
    return found


def _wait_around(events: Events, points: Rows) -> Rows:
    """For each point, the wait of its pipe that is under way then."""

    def position(rows: Rows) -> NDArray[np.int64]:
        pipe = events["subcore"][rows].astype(np.int64) * len(Pipe) + events["pipe"][rows]
        return np.asarray(pipe * 2 * LAST_TICK + events["start"][rows])

    waits = np.flatnonzero(events["role"] == Role.WAIT)
    if not len(waits):
        return np.full_like(points, UNKNOWN)
    waits = waits[np.argsort(position(waits), kind="stable")]
    latest = waits[np.searchsorted(position(waits), position(points), side="right") - 1]
    elapsed = position(points) - position(latest)
    wait = select(events, latest)
    return np.where((elapsed >= 0) & (elapsed <= wait["end"] - wait["start"]), latest, UNKNOWN)
