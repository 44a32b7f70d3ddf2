"""A model of the run that can be played again with other durations, delays or cores.

Rows are placed in the order in which they really started. Each waits for its task's submit and producers, and takes
any core of its type. Which core it really had is forgotten, so the replay can differ from the run.
"""

from bisect import bisect_right, insort
from dataclasses import dataclass

import numpy as np

from hazard_audit.traces.intervals import Ticks, as_ticks, covered
from hazard_audit.traces.swimlane.analyse.graph import Graph
from hazard_audit.traces.swimlane.analyse.overhead import all_taken, previous_ends
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, Tasks
from hazard_audit.traces.swimlane.model import Capture, Integers, Mask


@dataclass(frozen=True, eq=False)
class Conditions:
    """What a lever can change. The first three are for each row."""

    duration: Ticks
    ready_delay: Ticks
    """The least time from its task being ready to its start."""
    core_delay: Ticks
    """The least time from its core coming free to its start."""
    submitted: Ticks
    """For each task; 0 for one that was submitted before the first kernel, or at an unknown time."""
    cores: dict[str, int]


class Schedule:
    """`measured` are the conditions of the run, and `queued` the rows that had to wait for a core in it."""

    def __init__(self, capture: Capture, tasks: Tasks, graph: Graph) -> None:
        types = capture.row_types
        self.measured, self.queued = _measure(capture, tasks, graph)
        # A step is a row, or after the rows an untimed task.
        task_of_step = np.append(tasks.of_row, np.arange(tasks.timed, len(tasks)))
        self._order = _step_order(capture, tasks, graph, task_of_step)
        self._untimed = np.zeros(len(tasks) - tasks.timed, np.int64)
        self._tasks: list[int] = task_of_step[self._order].tolist()
        self._types: list[str | None] = np.append(types, np.full(len(self._untimed), None))[self._order].tolist()
        self._producers: list[list[int] | None] = [None] * len(self._tasks)
        for task, first_step in enumerate(np.unique(self._tasks, return_index=True)[1].tolist()):
            self._producers[first_step] = graph.producers[task]

    def makespan(self, conditions: Conditions) -> int:
        ready: list[int] = conditions.submitted.tolist()
        end = [0] * len(ready)
        pools = {kind: [NEVER] * count for kind, count in conditions.cores.items()}
        columns = (conditions.duration, conditions.ready_delay, conditions.core_delay)
        timings = (np.append(column, self._untimed)[self._order].tolist() for column in columns)
        for task, producers, kind, duration, ready_delay, core_delay in zip(
            self._tasks, self._producers, self._types, *timings, strict=True
        ):
            tick = ready[task]
            if producers:
                for producer in producers:
                    if end[producer] > tick:
                        tick = end[producer]
                ready[task] = tick
            if kind is not None:
                free_at = pools[kind]
                tick += ready_delay
                # Of the cores that are free in time, the last: the others may suit a row that is ready sooner.
                if in_time := bisect_right(free_at, tick - core_delay):
                    del free_at[in_time - 1]
                else:
                    tick = free_at.pop(0) + core_delay
                tick += duration
                insort(free_at, tick)
            if tick > end[task]:
                end[task] = tick
        return max(end)


def _measure(capture: Capture, tasks: Tasks, graph: Graph) -> tuple[Conditions, Mask]:
    """A row keeps the delay that really held it up. Its other delay is the run's median, where that fits."""
    rows, types = capture.rows, capture.row_types
    submitted = np.zeros(len(tasks), np.int64)
    submitted[: tasks.timed] = np.clip(tasks.last_record(capture.submits)[: tasks.timed], 0, tasks.start)
    ready, freed = np.maximum(graph.ready, submitted)[tasks.of_row], previous_ends(rows)
    cores, chip_was_full = {}, np.zeros(len(rows), bool)
    for kind in sorted(set(types)):
        own = types == kind
        cores[kind] = len(np.unique(rows.core[own]))
        chip_was_full[own] = covered(all_taken(rows, own), ready[own], freed[own]) > 0
    queued = (freed > ready) & (chip_was_full | (rows.dispatch < freed))
    after_ready, after_free = np.maximum(rows.start - ready, 0), np.maximum(rows.start - freed, 0)
    has_producer = graph.ready[tasks.of_row] > NEVER
    conditions = Conditions(
        duration=rows.end - rows.start,
        ready_delay=np.where(
            queued, np.minimum(after_ready, _median(after_ready[~queued & has_producer])), after_ready
        ),
        core_delay=np.where(queued, after_free, np.minimum(after_free, _median(after_free[queued]))),
        submitted=submitted,
        cores=cores,
    )
    return conditions, queued


def _median(ticks: Ticks) -> int:
    return int(np.median(ticks)) if len(ticks) else 0


def _step_order(capture: Capture, tasks: Tasks, graph: Graph, task_of_step: Integers) -> Integers:
    """By start, except that nothing comes before a step of its producers, which the tolerance would allow."""
    untimed = np.full(len(tasks) - tasks.timed, NEVER)
    last_start = np.append(tasks.latest(capture.rows.start), untimed).tolist()
    not_before = [NEVER] * len(tasks)
    for task in graph.order:
        if producers := graph.producers[task]:
            not_before[task] = tick = max(map(last_start.__getitem__, producers))
            if tick > last_start[task]:
                last_start[task] = tick
    start = np.maximum(np.append(capture.rows.start, untimed), as_ticks(not_before)[task_of_step])
    return np.lexsort((np.argsort(graph.order)[task_of_step], start))
