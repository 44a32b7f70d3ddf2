"""When ready work went undispatched while a core stood idle, and what each hand-over to a core cost."""

from dataclasses import dataclass
from functools import reduce

import msgspec
import numpy as np

from hazard_audit.traces import intervals
from hazard_audit.traces.intervals import Intervals, Ticks
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, Tasks
from hazard_audit.traces.swimlane.model import Capture, Integers, Mask, Rows

PERCENTILES = (10, 25, 50, 75, 90, 95, 99)


@dataclass(frozen=True, eq=False)
class Engine:
    """The cores of one type that ran anything."""

    rows: Mask
    cores: list[int]
    waiting: Intervals
    """Some task for it is ready and not dispatched."""
    full: Intervals
    """None of its cores is idle."""

    @property
    def overhead(self) -> Intervals:
        return intervals.difference(self.waiting, self.full)


class Pickup(msgspec.Struct):
    """The gaps between two kernels on a core when the second was dispatched before the first ended."""

    events: int
    total_us: float
    mean_gap_us: float | None
    min_core_us: float
    mean_core_us: float
    max_core_us: float
    during_overhead_us: float | None
    independent_us: float | None


def previous_rows(rows: Rows) -> Integers:
    """For each row, the one before it on its core, or -1."""
    order = np.lexsort((rows.dispatch, rows.end, rows.start, rows.core))
    previous = np.full(len(rows), -1)
    same_core = rows.core[order[1:]] == rows.core[order[:-1]]
    previous[order[1:][same_core]] = order[:-1][same_core]
    return previous


def previous_ends(rows: Rows) -> Ticks:
    """For each row, the end of the one before it on its core, or `NEVER`."""
    return np.append(rows.end, NEVER)[previous_rows(rows)]


def first_dispatches(rows: Rows, tasks: Tasks) -> Ticks:
    return -tasks.latest(-rows.dispatch)


def find_engines(capture: Capture, tasks: Tasks, ready: Ticks, upstream: bool) -> dict[str, Engine]:
    """`ready` is `NEVER` for a task that is not known to have waited."""
    rows, types = capture.rows, capture.row_types
    waited = (ready > NEVER) & (tasks.latest(rows.joined.astype(np.int64)) > 0)
    window = int(rows.start.min()), int(rows.end.max())
    since, until = (np.clip(ticks, *window) for ticks in (ready, first_dispatches(rows, tasks)))
    engines = {}
    for kind in sorted(set(types)):
        of_kind = types == kind
        cores = np.unique(rows.core[of_kind]).tolist()
        full = _at_least(len(cores), rows.start[of_kind], rows.end[of_kind]) if upstream else all_taken(rows, of_kind)
        waiters = tasks.of_row[of_kind & waited[tasks.of_row]]
        waiting = intervals.union(since[waiters], until[waiters])
        engines[kind] = Engine(of_kind, cores, waiting, full)
    return engines


def all_taken(rows: Rows, chosen: Mask) -> Intervals:
    """When none of the chosen rows' cores is idle. A core is taken from the moment that it is given a task."""
    order = np.flatnonzero(chosen)[np.argsort(rows.core[chosen], kind="stable")]
    by_core = np.split(order, np.flatnonzero(np.diff(rows.core[order])) + 1)
    taken = [intervals.union(np.minimum(rows.dispatch[own], rows.start[own]), rows.end[own]) for own in by_core]
    starts, ends = np.concatenate([each.starts for each in taken]), np.concatenate([each.ends for each in taken])
    return _at_least(len(taken), starts, ends) if len(starts) >= len(taken) else intervals.EMPTY


def _at_least(count: int, starts: Ticks, ends: Ticks) -> Intervals:
    """The ticks that `count` or more of the intervals cover: the one `count - 1` after a start opens before it ends."""
    return intervals.union(np.sort(starts)[count - 1 :], np.sort(ends)[: len(ends) - count + 1])


def every_engine_overhead(engines: dict[str, Engine]) -> Intervals:
    return reduce(intervals.intersection, (engine.overhead for engine in engines.values()))


def system_overhead(engines: dict[str, Engine]) -> Intervals:
    """Some work is waiting, and none of it for lack of a core."""
    short_of_cores = (intervals.intersection(engine.waiting, engine.full) for engine in engines.values())
    waiting = intervals.merge(*(engine.waiting for engine in engines.values()))
    return intervals.difference(waiting, intervals.merge(*short_of_cores))


def pickup(capture: Capture, engine: Engine, previous_end: Ticks, could_start: Ticks) -> Pickup:
    rows = capture.rows
    counts = engine.rows & rows.joined & (rows.dispatch < previous_end) & (rows.start > could_start)
    since, until = could_start[counts], rows.start[counts]
    per_core = np.bincount(np.searchsorted(engine.cores, rows.core[counts]), until - since, len(engine.cores))
    total, while_waiting = int((until - since).sum()), int(intervals.covered(engine.waiting, since, until).sum())
    us = capture.microseconds
    return Pickup(
        events=len(since),
        total_us=us(total),
        mean_gap_us=us(total / len(since)) if len(since) else None,
        min_core_us=us(per_core.min()),
        mean_core_us=us(per_core.mean()),
        max_core_us=us(per_core.max()),
        during_overhead_us=us(while_waiting),
        independent_us=us(total - while_waiting),
    )


def distribution(capture: Capture, ticks: Ticks) -> dict[str, float]:
    """In microseconds. A percentile is one of the values, never an interpolation."""
    ordered, count = np.sort(np.maximum(ticks, 0)), len(ticks)
    figures = {f"p{rank}": ordered[count * rank // 100] for rank in PERCENTILES}
    figures |= {"max": ordered[-1], "mean": ordered.mean(), "total": ordered.sum()}
    return {"n": count} | {name: capture.microseconds(value) for name, value in figures.items()}
