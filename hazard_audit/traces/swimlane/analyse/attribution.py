"""Who held up the chain of dependencies behind the task that finished last."""

import msgspec
import numpy as np

from hazard_audit.traces import intervals
from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.analyse.graph import NO_TASK, Edges, Graph
from hazard_audit.traces.swimlane.analyse.overhead import Engine, first_dispatches
from hazard_audit.traces.swimlane.analyse.tasks import Tasks
from hazard_audit.traces.swimlane.model import Capture


class Attribution(msgspec.Struct):
    """The four parts add up to the span. Upstream has only two, and they need not."""

    hops: int
    span_us: float
    exec_us: float
    sched_us: float
    core_queue_us: float | None = None
    orchestrator_us: float | None = None


def attribute(
    capture: Capture, tasks: Tasks, graph: Graph, engines: dict[str, Engine], previous_end: Ticks
) -> Attribution:
    """From the root's dispatch to the last finish.

    Before each kernel, the task is first waiting to be submitted, then to be dispatched, then for its core. Waiting
    for dispatch while every core is taken, or behind another kernel on its core, is not the scheduler's doing.
    """
    rows, gate, finish = capture.rows, graph.gate.tolist(), tasks.latest(capture.rows.finish)
    path = [int(np.argmax(finish))]
    while gate[path[-1]] != NO_TASK:
        path.append(gate[path[-1]])
    path.reverse()
    row, start, end = tasks.first_row[path], tasks.start[path], tasks.end[path]
    begin = min(int(rows.dispatch[row[0]]), int(start[0]))
    frontier = np.append(begin, np.maximum.accumulate(end)[:-1])
    start = np.maximum(start, frontier)
    dispatched = np.clip(rows.dispatch[row], frontier, start)
    submitted = np.clip(tasks.last_record(capture.submits)[path], frontier, dispatched)
    queued = int((np.clip(previous_end[row], dispatched, start) - dispatched).sum())
    for engine in engines.values():
        queued += int(intervals.covered(engine.full, submitted, dispatched)[engine.rows[row]].sum())
    span = max(int(finish[path[-1]]), int(end.max())) - begin
    compute, unsubmitted = int(np.maximum(end - start, 0).sum()), int((submitted - frontier).sum())
    us = capture.microseconds
    return Attribution(
        hops=len(path) - 1,
        span_us=us(span),
        exec_us=us(compute),
        sched_us=us(span - compute - queued - unsubmitted),
        core_queue_us=us(queued),
        orchestrator_us=us(unsubmitted) if len(capture.submits) else None,
    )


def attribute_as_upstream(capture: Capture, tasks: Tasks, edges: Edges) -> Attribution:
    """Every gap on the path is the scheduler's. The upstream walk never ends on a cycle; this one stops there."""
    producers, ids, ends = edges.producers_by_task(tasks.timed), tasks.ids.tolist(), tasks.end.tolist()
    finish = tasks.latest(capture.rows.finish)
    task, walked = int(np.argmax(finish)), dict[int, None]()
    while task not in walked:
        walked[task] = None
        task = max(producers[task], key=lambda producer: (ends[producer], ids[producer]), default=task)
    path = list(reversed(walked))
    start, end = tasks.start[path], tasks.end[path]
    root_head = max(start[0] - first_dispatches(capture.rows, tasks)[path[0]], 0)
    return Attribution(
        hops=len(path) - 1,
        span_us=capture.microseconds(finish[path[-1]] - start.min()),
        exec_us=capture.microseconds((end - start).sum()),
        sched_us=capture.microseconds(root_head + np.maximum(start[1:] - end[:-1], 0).sum()),
    )
