"""Explicit causes: the flag or flow that held the main pipe during each bubble."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.model import UNKNOWN, Events, Mask, Subcore, select
from hazard_audit.traces.ascend.pipes import Pipe, Role, Scope
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.intervals import Intervals, covered, merge

_WAIT_ON = {
    Pipe.MTE2: Subtype.D_MTE2_WAIT,
    Pipe.MTE1: Subtype.D_MTE2_WAIT,
    Pipe.MTE3: Subtype.D_MTE3_WAIT,
    Pipe.FIXP: Subtype.CV_HANDOFF,
    Pipe.SCALAR: Subtype.SC_COMPUTE_BLOCK,
    Pipe.SCALARLDST: Subtype.SC_LDST_BLOCK,
    Pipe.CUBE: Subtype.CV_CUBE_WAIT,
    Pipe.VECTOR: Subtype.CV_VECTOR_WAIT,
}
_SUBTYPE_OF_PRODUCER = np.array([_WAIT_ON.get(pipe, Subtype.X_SYNC_BARRIER) for pipe in Pipe], np.int8)
# These issue to every other pipe, so a wait on one of them holds the whole subcore.
_ISSUING = [Pipe.SCALAR, Pipe.FLOWCTRL, Pipe.ALL]


@dataclass(frozen=True, eq=False)
class Held:
    """The bubbles that a wait explains, and for each of them the wait and what it means."""

    bubbles: NDArray[np.intp]
    waits: Events
    producer: NDArray[np.int8]

    @property
    def subtype(self) -> NDArray[np.int8]:
        return _SUBTYPE_OF_PRODUCER[self.producer]


def find_waits(subcore: Subcore, main: Pipe, idle: Intervals, partners: Sequence[Subcore], limits: Thresholds) -> Held:
    waits = _blocking_waits(subcore, limits)
    is_local = waits["scope"] == Scope.SUBCORE
    is_known = np.isin(waits["producer"], [pipe for pipe in _WAIT_ON if pipe is not main])
    by_main = (waits["waiter"] == main) & (is_known | ~is_local)
    chosen = _last_to_end(waits, by_main, idle, limits.wait_share, subcore.slack)

    # A wait for another subcore rarely sits on the main pipe. It is the cause if it held the pipe
    # that the main pipe then waited for, and took up most of the bubble.
    remote = _last_to_end(waits, ~is_local & ~by_main, idle, limits.partner_coverage, subcore.slack)
    if len(waits):
        holds = waits["waiter"][remote]
        is_upstream = (chosen == UNKNOWN) | np.isin(holds, _ISSUING) | (holds == waits["producer"][chosen])
        chosen = np.where((remote != UNKNOWN) & is_upstream, remote, chosen)

    bubbles = np.flatnonzero(chosen != UNKNOWN)
    waits = select(waits, chosen[bubbles])
    starts, ends = idle.starts[bubbles], idle.ends[bubbles]

    def mostly(pipe: Pipe, subcores: Sequence[Subcore]) -> Mask:
        busy = merge(*(each.busy[pipe] for each in subcores))
        return covered(busy, starts, ends) > limits.partner_coverage * (ends - starts)

    # No flag names SCALARLDST: it is part of the scalar pipe, shown apart.
    is_load_store = (waits["producer"] == Pipe.SCALAR) & mostly(Pipe.SCALARLDST, [subcore])
    producer = np.where(is_load_store, Pipe.SCALARLDST, waits["producer"])
    if (waits["scope"] != Scope.SUBCORE).any():
        other = Pipe.VECTOR if main is Pipe.CUBE else Pipe.CUBE
        remote_producer = np.select(
            [mostly(other, partners), mostly(Pipe.FIXP, partners), waits["scope"] == Scope.CORE],
            [other, Pipe.FIXP, other],
            Pipe.OTHER,
        )
        producer = np.where(waits["scope"] == Scope.SUBCORE, producer, remote_producer)
    return Held(bubbles, waits, producer.astype(np.int8))


def _blocking_waits(subcore: Subcore, limits: Thresholds) -> Events:
    """In order of their ends. A wait that passed at once, on a flag set well before, held nothing up."""
    waits = subcore.with_role(Role.WAIT)
    is_instant = waits["end"] - waits["start"] <= limits.tier_a_ticks + subcore.slack
    was_ready = (waits["released"] != UNKNOWN) & (waits["start"] - waits["released"] > limits.tier_b_ticks)
    blocking = np.flatnonzero(~(is_instant & was_ready))
    # Of waits that end together, the one whose flag came last was the last to hold the pipe.
    return select(waits, blocking[np.lexsort([waits["released"][blocking], waits["end"][blocking]])])


def _last_to_end(waits: Events, among: Mask, idle: Intervals, share: float, slack: int) -> NDArray[np.intp]:
    """For each bubble, the index of the last wait that ends in it, past `share` of its length."""
    candidates = np.flatnonzero(among)
    if not len(candidates):
        return np.full(len(idle), UNKNOWN, np.intp)
    ends = waits["end"][candidates]
    # Work can start in the wait's own last tick.
    last = np.searchsorted(ends, idle.ends + max(1, slack), side="right") - 1
    is_inside = (last >= 0) & (ends[last] - idle.starts > share * (idle.ends - idle.starts))
    return np.where(is_inside, candidates[last], UNKNOWN)
