"""The holes in a subcore's main pipe, each with exactly one cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.analyse.timing.waits import find_waits
from hazard_audit.traces.ascend.model import UNKNOWN, Events, Mask, Subcore, select
from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, DRAINING, MASK_SETUP, Pipe, Role, Scope
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.intervals import EMPTY, Intervals, Ticks, covered, difference, gaps, merge, union

TIERS = "ABCD"
TIER_A, TIER_B, TIER_C, TIER_D = range(4)

_COVERED_BY = {
    Pipe.SCALARLDST: Subtype.SC_LDST_BLOCK,
    Pipe.SCALAR: Subtype.SC_COMPUTE_BLOCK,
    Pipe.FIXP: Subtype.CV_HANDOFF,
    Pipe.MTE1: Subtype.D_MTE2_IMPLICIT,
    Pipe.MTE2: Subtype.D_MTE2_IMPLICIT,
    Pipe.MTE3: Subtype.D_MTE3_IMPLICIT,
    Pipe.CUBE: Subtype.CV_CUBE_WAIT,
    Pipe.VECTOR: Subtype.CV_VECTOR_WAIT,
}
# Of pipes that cover a bubble equally, the first wins.
_TIE_ORDER = {
    TIER_C: list(_COVERED_BY),
    TIER_D: [Pipe.MTE1, Pipe.MTE2, Pipe.MTE3, Pipe.FIXP, Pipe.SCALARLDST, Pipe.SCALAR, Pipe.CUBE, Pipe.VECTOR],
}
_SUBTYPE_OF_COVER = np.array([_COVERED_BY.get(pipe, Subtype.UNATTRIBUTED) for pipe in Pipe], np.int8)


class Evidence(IntEnum):
    INFERRED = 0
    EXPLICIT = 1


@dataclass(frozen=True, eq=False)
class Bubbles:
    """Columns, in time order."""

    start: Ticks
    end: Ticks
    tier: NDArray[np.intp]
    subtype: NDArray[np.int8]
    evidence: NDArray[np.int8]
    producer: NDArray[np.int8]
    """The pipe that was waited for, or that covers the bubble; else `Pipe.OTHER`."""
    coverage: NDArray[np.float64]
    """The share of the bubble in which the subcore's own `producer` pipe was busy."""
    address: Ticks
    """Of the wait, or else of the instruction that ends the bubble. So is `source`."""
    source: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.start)

    @property
    def length(self) -> Ticks:
        return self.end - self.start

    def of(self, *kinds: Category | Subtype) -> Mask:
        wanted = np.array([subtype in kinds or subtype.category in kinds for subtype in Subtype])
        return wanted[self.subtype]

    def intervals(self, chosen: Mask) -> Intervals:
        return Intervals(self.start[chosen], self.end[chosen])

    def ticks_by_subtype(self) -> dict[Subtype, int]:
        totals = np.bincount(self.subtype, weights=self.length)
        return {Subtype(number): int(total) for number, total in enumerate(totals) if total}


def real_compute(subcore: Subcore) -> Events:
    """The main pipe's work, without masks and without what takes no time."""
    work = subcore.work[subcore.main_pipe or Pipe.VECTOR]
    is_real = ~subcore.named(work, MASK_SETUP) & (work["end"] > work["start"])
    return work if is_real.all() else select(work, is_real)


def find_bubbles(subcore: Subcore, partners: Sequence[Subcore], limits: Thresholds) -> Bubbles:
    """`partners` are the other subcores of the same core. Busy time plus these bubbles is the subcore's span."""
    main = subcore.main_pipe
    compute = real_compute(subcore)
    idle = gaps(subcore.busy[main] if main else EMPTY, subcore.start, subcore.end)
    count = len(idle)
    bubbles = Bubbles(
        start=idle.starts,
        end=idle.ends,
        tier=np.searchsorted([limits.tier_a_ticks, limits.tier_b_ticks, limits.tier_c_ticks], idle.ends - idle.starts),
        subtype=np.full(count, Subtype.N_ISSUE_GAP if len(compute) else Subtype.NO_COMPUTE, np.int8),
        evidence=np.full(count, Evidence.INFERRED, np.int8),
        producer=np.full(count, Pipe.OTHER, np.int8),
        coverage=np.zeros(count),
        address=np.full(count, UNKNOWN, np.int64),
        source=np.full(count, UNKNOWN, np.int32),
    )
    if main is None or not len(compute) or not count:
        return bubbles

    # Each step overwrites the weaker evidence of those before it.
    following = np.minimum(np.searchsorted(compute["start"], bubbles.end), len(compute) - 1)
    _locate(bubbles, np.arange(count), select(compute, following))
    _explain_short(bubbles, subcore, main)
    is_cold, is_tail = bubbles.end <= compute["start"][0], bubbles.start >= compute["end"].max()
    examined = np.flatnonzero((bubbles.tier >= TIER_C) | is_cold | is_tail)
    windows = Intervals(bubbles.start[examined], bubbles.end[examined])
    lengths = windows.ends - windows.starts
    coverage = np.stack([covered(subcore.busy[pipe], windows.starts, windows.ends) / lengths for pipe in Pipe])
    _explain_by_coverage(bubbles, examined, coverage, subcore, limits)

    held = find_waits(subcore, main, windows, partners, limits)
    rows = examined[held.bubbles]
    bubbles.subtype[rows], bubbles.producer[rows] = held.subtype, held.producer
    bubbles.evidence[rows] = Evidence.EXPLICIT
    _locate(bubbles, rows, held.waits)
    _explain_by_partner(bubbles, examined, subcore, partners, limits)
    producer = bubbles.producer[examined]
    bubbles.coverage[examined] = np.where(producer != Pipe.OTHER, coverage[producer, np.arange(len(examined))], 0)

    bubbles.subtype[is_cold] = Subtype.S_COLD_START
    bubbles.subtype[is_tail] = Subtype.S_TAIL_DRAIN
    return bubbles


def _locate(bubbles: Bubbles, rows: NDArray[np.intp], instructions: Events) -> None:
    for column, values in ((bubbles.address, instructions["address"]), (bubbles.source, instructions["source"])):
        column[rows] = np.where(values != UNKNOWN, values, column[rows])


def _any_between(ticks: Ticks, first: Ticks, last: Ticks) -> Mask:
    ticks = np.sort(ticks)
    return np.searchsorted(ticks, last, side="right") > np.searchsorted(ticks, first)


def _explain_short(bubbles: Bubbles, subcore: Subcore, main: Pipe) -> None:
    """Tier B looks only at the instruction before."""
    is_short = bubbles.tier == TIER_B
    work = subcore.work[main]
    drains = work["end"][subcore.named(work, DRAINING)]
    bubbles.subtype[is_short & _any_between(drains, bubbles.start, bubbles.start)] = Subtype.S_DRAIN
    barriers = subcore.with_role(Role.BARRIER)
    ends = barriers["end"][np.isin(barriers["pipe"], [main, Pipe.ALL])]
    after_barrier = is_short & _any_between(ends, bubbles.start, bubbles.end + subcore.slack)
    bubbles.subtype[after_barrier] = Subtype.S_BARRIER
    bubbles.evidence[after_barrier] = Evidence.EXPLICIT


def _explain_by_coverage(
    bubbles: Bubbles, examined: NDArray[np.intp], coverage: NDArray[np.float64], subcore: Subcore, limits: Thresholds
) -> None:
    """`coverage` has a row for each pipe and a column for each of the `examined` bubbles."""
    is_long = bubbles.tier[examined] == TIER_D
    tier_c, tier_d = (np.array(order)[coverage[order].argmax(axis=0)] for order in _TIE_ORDER.values())
    best = np.where(is_long, tier_d, tier_c)
    needed = np.where(is_long, limits.tier_d_coverage, limits.tier_c_coverage)
    is_covered = coverage[best, np.arange(len(examined))] > needed

    misses = subcore.with_role(Role.MISS)
    missing = union(misses["start"], np.maximum(misses["end"], misses["start"] + 1))
    has_miss = covered(missing, bubbles.start[examined], bubbles.end[examined]) > 0
    is_quiet = coverage.max(axis=0) <= limits.idle_coverage
    bubbles.subtype[examined] = np.select(
        [is_covered, has_miss, ~is_long & (coverage[Pipe.FLOWCTRL] > 0), is_quiet],
        [_SUBTYPE_OF_COVER[best], Subtype.S_ICACHE_MISS, Subtype.S_FLOWCTRL, Subtype.S_DRAIN],
        np.int8(Subtype.UNATTRIBUTED),
    )
    bubbles.producer[examined] = np.where(is_covered, best, Pipe.OTHER)


def _explain_by_partner(
    bubbles: Bubbles, examined: NDArray[np.intp], subcore: Subcore, partners: Sequence[Subcore], limits: Thresholds
) -> None:
    """Without flags between subcores: a subcore that does nothing while the other side works is waiting for it.

    That outranks a wait for its own load, since the load had not begun.
    """
    other = Pipe.VECTOR if subcore.main_pipe is Pipe.CUBE else Pipe.CUBE
    partners = [partner for partner in partners if partner.main_pipe is other and len(real_compute(partner))]
    if not partners or (subcore.signals["scope"] != Scope.SUBCORE).any():
        return
    working = merge(*(partner.busy[pipe] for partner in partners for pipe in (*COMPUTE, *DMA)))
    alone = difference(working, merge(*subcore.busy.values()))
    starts, ends = bubbles.start[examined], bubbles.end[examined]
    rows = examined[covered(alone, starts, ends) > limits.partner_coverage * (ends - starts)]
    bubbles.subtype[rows], bubbles.producer[rows], bubbles.evidence[rows] = _COVERED_BY[other], other, Evidence.INFERRED
