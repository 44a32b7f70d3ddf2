"""The static critical path with each task's slack, and the observed path that tiles the makespan."""

from dataclasses import dataclass

import numpy as np

from hazard_audit.traces.intervals import Ticks, as_ticks
from hazard_audit.traces.swimlane.analyse.graph import NO_TASK, Graph
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, Tasks
from hazard_audit.traces.swimlane.model import Rows

DATA_WAIT, CORE_WAIT, FRONT_GAP = "data-wait", "core-wait", "front-gap"


@dataclass(frozen=True, eq=False)
class StaticPath:
    """The longest chain of dependent kernels: how long the run would take with no waiting and no lack of cores."""

    ticks: int
    tasks: list[int]
    slack: Ticks
    """For each timed task, how much longer it could run before it would lengthen that chain."""


@dataclass(frozen=True, eq=False)
class ObservedPath:
    """What held up the last task, and what held up that one. For each step, a stall and then compute."""

    tasks: list[int]
    kinds: list[str]
    stall: Ticks
    compute: Ticks

    def stalled(self, kind: str) -> int:
        return int(self.stall[np.array(self.kinds) == kind].sum())


def static_path(tasks: Tasks, graph: Graph) -> StaticPath:
    duration = (tasks.end - tasks.start).tolist() + [0] * (len(tasks) - tasks.timed)
    ending_at = _longest_chains(duration, graph.order, graph.producers)
    starting_at = _longest_chains(duration, graph.order[::-1], graph.consumers)
    chain = [max((task for task in graph.order if task < tasks.timed), key=ending_at.__getitem__)]
    length = ending_at[chain[0]]
    while producers := graph.producers[chain[-1]]:
        chain.append(max(producers, key=ending_at.__getitem__))
    slack = length - (as_ticks(ending_at) + as_ticks(starting_at) - as_ticks(duration))
    return StaticPath(length, [task for task in reversed(chain) if task < tasks.timed], slack[: tasks.timed])


def _longest_chains(duration: list[int], order: list[int], earlier: list[list[int]]) -> list[int]:
    longest = duration.copy()
    length_of = longest.__getitem__
    for task in order:
        if earlier[task]:
            longest[task] += max(map(length_of, earlier[task]))
    return longest


def observed_path(rows: Rows, tasks: Tasks, graph: Graph, tolerance: int) -> ObservedPath:
    """Ties go to the greater id as text, and then to data-wait, as in the upstream tools."""
    id_text = [str(task_id) for task_id in tasks.ids[: tasks.timed].tolist()]
    start, end, gate = tasks.start.tolist(), tasks.end.tolist(), graph.gate.tolist()
    on_core = _core_predecessors(rows, tasks, id_text, tolerance)
    task = int(np.argmax(tasks.end))
    path, kinds = [], []
    while task != NO_TASK:
        path.append(task)
        producers = (each if each < tasks.timed else gate[each] for each in graph.producers[task])
        candidates = [(end[each], id_text[each], DATA_WAIT, each) for each in producers if each != NO_TASK]
        freed, holder = on_core.get(task, (NEVER, NO_TASK))
        if holder != NO_TASK and start[holder] < start[task]:
            candidates.append((freed, id_text[holder], CORE_WAIT, holder))
        _, _, kind, task = max(candidates, default=(NEVER, "", FRONT_GAP, NO_TASK))
        kinds.append(kind)
    path.reverse()
    starts, ends = tasks.start[path], tasks.end[path]
    frontier = np.append(0, np.maximum.accumulate(ends)[:-1])
    compute = np.maximum(ends - np.maximum(starts, frontier), 0)
    return ObservedPath(path, kinds[::-1], np.maximum(starts - frontier, 0), compute)


def _core_predecessors(rows: Rows, tasks: Tasks, id_text: list[str], tolerance: int) -> dict[int, tuple[int, int]]:
    """For each task that began on a core which another had used: when that core came free, and from which task."""
    order = np.lexsort((np.array(id_text)[tasks.of_row], rows.end, rows.start, rows.core))
    opens_task = rows.start == tasks.start[tasks.of_row]
    columns = (column[order].tolist() for column in (rows.core, tasks.of_row, rows.start, rows.end, opens_task))
    found: dict[int, tuple[int, int]] = {}
    current, freed, holder = None, NEVER, NO_TASK
    for core, task, start, end, opens in zip(*columns, strict=True):
        if core != current:
            current, freed, holder = core, NEVER, NO_TASK
        if opens and holder != task and found.get(task, (NEVER,))[0] < freed <= start + tolerance:
            found[task] = freed, holder
        if end > freed:
            freed, holder = end, task
    return found
