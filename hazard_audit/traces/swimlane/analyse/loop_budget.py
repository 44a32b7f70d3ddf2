"""How each scheduler thread spent its time."""

from collections import Counter

import msgspec
import numpy as np

from hazard_audit.traces.swimlane.analyse.graph import Edges
from hazard_audit.traces.swimlane.analyse.tasks import Tasks, first_by
from hazard_audit.traces.swimlane.model import Capture, Integers, Mask

_UPSTREAM_KINDS = {"complete", "dispatch", "async_poll"}
_NESTED_KINDS = {"resolve", "drain_prepare", "drain_publish"}
MARKER_KINDS = {"dummy_task", "predicated_skip"}
KNOWN_KINDS = {
    *_UPSTREAM_KINDS,
    *_NESTED_KINDS,
    *MARKER_KINDS,
    *("release", "dummy", "early_dispatch", "drain", "graph_prepare", "wire", "scan", "idle"),
    *("resolve_standalone", "state_probe", "worksteal", "refill", "bootstrap"),
}
KNOWN_PREFIX = "scalar_"


class ThreadBudget(msgspec.Struct):
    """`phases_us` and `idle_us` add up to `total_us`. What the file does not record is None."""

    loops: int
    total_us: float
    per_loop_us: float | None
    complete_us: float
    dispatch_us: float
    async_poll_us: float
    idle_us: float
    phases_us: dict[str, float]
    finishes: int
    pop_hit: int | None
    pop_miss: int | None
    logical_tasks: int | None
    fanin_edges: int | None
    fanout_edges: int | None


def of_kinds(capture: Capture, kinds: set[str]) -> Mask:
    return np.array([kind in kinds for kind in capture.phases.kind], dtype=bool)


def loop_budgets(capture: Capture, tasks: Tasks, edges: Edges | None, upstream: bool) -> dict[int, ThreadBudget]:
    phases, rows, us = capture.phases, capture.rows, capture.microseconds
    counted = of_kinds(capture, _UPSTREAM_KINDS) if upstream else ~of_kinds(capture, MARKER_KINDS)
    # An enclosing record sorts before those inside it, which then add no time of their own.
    order = np.lexsort((of_kinds(capture, _NESTED_KINDS), -phases.end, phases.start))
    row_thread = np.array([capture.core_to_thread.get(core, -1) for core in rows.core.tolist()], dtype=object)
    finishing_thread = row_thread[first_by(tasks.of_row, -rows.finish)]
    first_thread = row_thread[np.unique(tasks.of_row, return_index=True)[1]]

    def credited(thread: int, ends: Integers) -> int:
        return int((first_thread[ends[ends < tasks.timed]] == thread).sum())

    budgets = {}
    for thread in np.unique(phases.thread[counted]).tolist():
        own = order[(counted & (phases.thread == thread))[order]]
        kind, start, end = phases.kind[own], phases.start[own], phases.end[own]
        frontier = np.append(start[0], np.maximum.accumulate(end)[:-1])
        lengths = end - start if upstream else np.maximum(end - np.maximum(start, frontier), 0)
        ticks: Counter[str] = Counter()
        for name, length in zip(kind, lengths.tolist(), strict=True):
            ticks[name] += length
        idle = ticks.pop("idle", 0) + int(np.maximum(start - frontier, 0).sum())
        total, loops, dispatches = ticks.total() + idle, int(phases.loop[own].max()), own[kind == "dispatch"]
        mapped = bool(capture.core_to_thread)
        budgets[thread] = ThreadBudget(
            loops=loops,
            total_us=us(total),
            per_loop_us=us(total / loops) if loops > 0 else None,
            complete_us=us(ticks["complete"]),
            dispatch_us=us(ticks["dispatch"]),
            async_poll_us=us(ticks["async_poll"]),
            idle_us=us(idle),
            phases_us={name: us(length) for name, length in ticks.most_common() if length},
            finishes=int(phases.processed[own[kind == "complete"]].sum()),
            pop_hit=_total(phases.pop_hit, dispatches),
            pop_miss=_total(phases.pop_miss, dispatches),
            logical_tasks=int((finishing_thread == thread).sum()) if mapped else None,
            fanin_edges=credited(thread, edges.consumer) if mapped and edges is not None else None,
            fanout_edges=credited(thread, edges.producer) if mapped and edges is not None else None,
        )
    return budgets


def _total(counts: Integers, chosen: Integers) -> int | None:
    return int(np.maximum(counts[chosen], 0).sum()) if (counts >= 0).any() else None
