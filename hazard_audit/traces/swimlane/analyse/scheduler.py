"""The scheduler's share of a run: overhead, hand-over costs, the loop budget and path attribution. Needs level 2."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from hazard_audit.traces.intervals import Ticks, as_ticks, difference
from hazard_audit.traces.swimlane.analyse import overhead
from hazard_audit.traces.swimlane.analyse.attribution import Attribution, attribute, attribute_as_upstream
from hazard_audit.traces.swimlane.analyse.graph import Edges, Graph, distinct_edges
from hazard_audit.traces.swimlane.analyse.loop_budget import ThreadBudget, loop_budgets
from hazard_audit.traces.swimlane.analyse.overhead import Engine, Pickup
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, Tasks, fold, greatest_by
from hazard_audit.traces.swimlane.model import Capture, Rows

SCHEDULER_BOUND = "scheduler-bound"
_BOUND_SHARE, _PARTLY_LIMITED_SHARE = 0.25, 0.08


class SchedulerFigures(msgspec.Struct, kw_only=True):
    """The keys are those of the upstream tools. What needs dependencies or level 3 is None without them."""

    rows: int
    window_us: float
    cores_used: dict[str, int]
    verdict: str | None = None
    overhead_us: dict[str, float] | None = None
    all_overhead_us: float | None = None
    has_overhead_us: float | None = None
    unsubmitted_us: float | None = None
    """The part of `has_overhead_us` that is the orchestrator's, and so does not count towards `verdict`."""
    switch: dict[str, Pickup]
    switch_bound_us: tuple[float, float]
    head_us: dict[str, float]
    tail_us: dict[str, float]
    threads: dict[int, ThreadBudget] | None
    path: Attribution | None = None


@dataclass(frozen=True, eq=False)
class Scheduling:
    figures: SchedulerFigures
    engines: dict[str, Engine]


def mended_scheduling(capture: Capture, tasks: Tasks, graph: Graph | None) -> Scheduling:
    produced = ready = np.full(tasks.timed, NEVER)
    submits = tasks.last_record(capture.submits)[: tasks.timed]
    if graph is not None:
        produced = graph.ready[: tasks.timed]
        ready = np.where(produced > NEVER, produced, submits)
    engines = overhead.find_engines(capture, tasks, ready, upstream=False)
    previous_end = overhead.previous_ends(capture.rows)
    # A task that was dispatched early sits on its core until its producers end, which is no hand-over cost.
    could_start = np.maximum(previous_end, produced[tasks.of_row])
    edges = None if graph is None else graph.declared
    figures = _figures(capture, tasks, edges, engines, previous_end, could_start, upstream=False)
    if graph is not None:
        figures.path = attribute(capture, tasks, graph, engines, previous_end)
    if graph is not None and len(capture.submits):
        # The scheduler cannot be late with a task that the orchestrator has yet to submit.
        submitted = np.maximum(ready, submits)
        system = overhead.system_overhead(engines)
        once_submitted = overhead.system_overhead(overhead.find_engines(capture, tasks, submitted, upstream=False))
        unsubmitted = difference(system, once_submitted).length
        figures.unsubmitted_us = capture.microseconds(unsubmitted)
        figures.verdict = _verdict(system.length - unsubmitted, int(tasks.end.max()))
    return Scheduling(figures, engines)


def upstream_scheduling(capture: Capture) -> Scheduling:
    """Over joined rows only. The figures follow the host's clock where there is one; the engines stay in ticks."""
    capture = replace(capture, rows=Rows(**capture.rows.columns(capture.rows.joined)))
    on_device = _as_upstream(capture)
    if capture.host_clock is None:
        return on_device
    return Scheduling(_as_upstream(_on_host_clock(capture)).figures, on_device.engines)


def _as_upstream(capture: Capture) -> Scheduling:
    tasks, deps = fold(capture), capture.dependencies
    edges = None if deps is None else distinct_edges(tasks, deps, ordering_only=False)
    timed = None if edges is None else edges.only((edges.producer < tasks.timed) & (edges.consumer < tasks.timed))
    ready = np.full(tasks.timed, NEVER)
    if timed is not None:
        ready = greatest_by(timed.consumer, tasks.end[timed.producer], tasks.timed)
    engines = overhead.find_engines(capture, tasks, ready, upstream=True)
    previous_end = overhead.previous_ends(capture.rows)
    figures = _figures(capture, tasks, edges, engines, previous_end, previous_end, upstream=True)
    if timed is not None:
        figures.path = attribute_as_upstream(capture, tasks, timed)
    return Scheduling(figures, engines)


def _on_host_clock(capture: Capture) -> Capture:
    clock, rows, phases = capture.host_clock, capture.rows, capture.phases
    assert clock is not None
    origin = clock.to_ns(capture.origin)

    def ns(ticks: Ticks) -> Ticks:
        return as_ticks([clock.to_ns(capture.origin + tick) - origin for tick in ticks.tolist()])

    return replace(
        capture,
        clock_hz=10**9,
        rows=replace(rows, start=ns(rows.start), end=ns(rows.end), dispatch=ns(rows.dispatch), finish=ns(rows.finish)),
        phases=replace(phases, start=ns(phases.start), end=ns(phases.end)),
    )


def _figures(
    capture: Capture,
    tasks: Tasks,
    edges: Edges | None,
    engines: dict[str, Engine],
    previous_end: Ticks,
    could_start: Ticks,
    upstream: bool,
) -> SchedulerFigures:
    rows, us = capture.rows, capture.microseconds
    window = int(rows.end.max() - rows.start.min())
    pickups = {kind: overhead.pickup(capture, engine, previous_end, could_start) for kind, engine in engines.items()}
    least_per_core = [each.min_core_us for each in pickups.values()]
    figures = SchedulerFigures(
        rows=int(rows.joined.sum()),
        window_us=us(window),
        cores_used={kind: len(engine.cores) for kind, engine in engines.items()},
        switch=pickups,
        switch_bound_us=(min(least_per_core), round(sum(least_per_core), 6)),
        head_us=overhead.distribution(capture, (rows.start - np.maximum(rows.dispatch, could_start))[rows.joined]),
        tail_us=overhead.distribution(capture, (rows.finish - rows.end)[rows.joined]),
        threads=loop_budgets(capture, tasks, edges, upstream) if len(capture.phases) else None,
    )
    if edges is None:
        for each in pickups.values():
            each.during_overhead_us = each.independent_us = None
        return figures
    system = overhead.system_overhead(engines).length
    figures.verdict = _verdict(system, window)
    figures.overhead_us = {kind: us(engine.overhead.length) for kind, engine in engines.items()}
    figures.all_overhead_us = us(overhead.every_engine_overhead(engines).length)
    figures.has_overhead_us = us(system)
    return figures


def _verdict(overhead_ticks: int, window: int) -> str:
    share = overhead_ticks / max(window, 1)
    if share >= _BOUND_SHARE:
        return SCHEDULER_BOUND
    return "partly scheduler-limited" if share >= _PARTLY_LIMITED_SHARE else "not scheduler-limited"
