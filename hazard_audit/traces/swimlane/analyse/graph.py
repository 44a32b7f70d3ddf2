"""The dependency graph, checked against the timing.

Untimed tasks stay in it as nodes that take no time. Replacing them by edges would turn a barrier between N producers
and M consumers into N * M edges.
"""

from dataclasses import dataclass

import numpy as np

from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, Tasks
from hazard_audit.traces.swimlane.model import Dependencies, Integers, Mask

NO_TASK = -1


@dataclass(frozen=True, eq=False)
class Edges:
    producer: Integers
    consumer: Integers

    def __len__(self) -> int:
        return len(self.producer)

    def only(self, chosen: Mask) -> "Edges":
        return Edges(self.producer[chosen], self.consumer[chosen])

    def reversed(self) -> "Edges":
        return Edges(self.consumer, self.producer)

    def producers_by_task(self, count: int) -> list[list[int]]:
        """For each task, in file order."""
        flat = self.producer[np.argsort(self.consumer, kind="stable")].tolist()
        ends = np.cumsum(np.bincount(self.consumer, minlength=count)).tolist()
        return [flat[first:last] for first, last in zip([0, *ends], ends, strict=False)]


@dataclass(frozen=True)
class Contradiction:
    """The consumer started before the producer ended. `through` is the untimed task that it waited on, if any."""

    producer: int
    consumer: int
    through: int | None
    overlap: int


@dataclass(frozen=True, eq=False)
class Graph:
    declared: Edges
    """Every distinct edge that the analysis treats as an ordering."""
    kept: Edges
    """Those that the timing bears out. They form no cycle."""
    order: list[int]
    """A topological order of `kept`."""
    producers: list[list[int]]
    consumers: list[list[int]]
    gate: Integers
    """For each task, the timed task that it waited for last, or `NO_TASK`."""
    ready: Ticks
    """When its gate ended, or `NEVER`."""


@dataclass(frozen=True, eq=False)
class Faults:
    contradictions: list[Contradiction]
    checked_edges: int
    cycles: list[list[int]]


def distinct_edges(tasks: Tasks, deps: Dependencies, ordering_only: bool) -> Edges:
    edges = Edges(tasks.index_of(deps.producer), tasks.index_of(deps.consumer))
    edges = edges.only(deps.orders) if ordering_only else edges
    is_first = np.zeros(len(edges), bool)
    is_first[np.unique(edges.producer * len(tasks) + edges.consumer, return_index=True)[1]] = True
    return edges.only(is_first)


def upstream_graph(tasks: Tasks, deps: Dependencies, tolerance: int) -> Graph:
    """Only edges between two timed tasks count, so a path breaks at a dummy or a skipped task."""
    declared = distinct_edges(tasks, deps, ordering_only=False)
    edges = declared.only((declared.producer < tasks.timed) & (declared.consumer < tasks.timed))
    start = tasks.start[edges.consumer]
    in_order = (tasks.end[edges.producer] <= start + tolerance) & (tasks.start[edges.producer] < start)
    return _link(tasks, declared, edges.only(in_order))


def mended_graph(tasks: Tasks, deps: Dependencies, tolerance: int) -> tuple[Graph, Faults]:
    declared = distinct_edges(tasks, deps, ordering_only=True)
    graph = _link(tasks, declared, declared)
    cycles: list[list[int]] = []
    if len(graph.order) < len(tasks):
        cycles, graph = _break_cycles(tasks, graph)
    # An untimed producer stands for the timed task that it waited for last.
    producer = np.where(declared.producer < tasks.timed, declared.producer, graph.gate[declared.producer])
    checked = np.flatnonzero(
        (producer != NO_TASK) & (declared.consumer < tasks.timed) & (producer != declared.consumer)
    )
    producer, direct, consumer = producer[checked], declared.producer[checked], declared.consumer[checked]
    overlap = tasks.end[producer] - tasks.start[consumer]
    contradictions: dict[tuple[int, int], Contradiction] = {}
    for edge in np.flatnonzero(overlap > tolerance).tolist():
        pair = int(producer[edge]), int(consumer[edge])
        through = None if direct[edge] == producer[edge] else int(direct[edge])
        contradictions.setdefault(pair, Contradiction(*pair, through, int(overlap[edge])))
    dropped = (overlap > tolerance) | (tasks.start[producer] > tasks.start[consumer])
    if dropped.any():
        keys = graph.kept.producer * len(tasks) + graph.kept.consumer
        graph = _link(tasks, declared, graph.kept.only(~np.isin(keys, (direct * len(tasks) + consumer)[dropped])))
    return graph, Faults(sorted(contradictions.values(), key=lambda found: -found.overlap), len(checked), cycles)


def _link(tasks: Tasks, declared: Edges, kept: Edges) -> Graph:
    """Tasks in a cycle, or behind one, are missing from the order."""
    count, timed = len(tasks), tasks.timed
    producers, consumers = kept.producers_by_task(count), kept.reversed().producers_by_task(count)
    waiting = [len(each) for each in producers]
    order = [task for task in range(count) if not waiting[task]]
    gate, ready, end = [NO_TASK] * count, [NEVER] * count, tasks.end.tolist()
    for task in order:
        source, done = (task, end[task]) if task < timed else (gate[task], ready[task])
        for consumer in consumers[task]:
            if done > ready[consumer]:
                gate[consumer], ready[consumer] = source, done
            waiting[consumer] -= 1
            if not waiting[consumer]:
                order.append(consumer)
    return Graph(declared, kept, order, producers, consumers, np.array(gate), np.array(ready))


def _break_cycles(tasks: Tasks, graph: Graph) -> tuple[list[list[int]], Graph]:
    """One cycle from each tangle, and the graph without the edges inside a tangle that the timing does not support."""
    import networkx

    edges = graph.declared
    unordered = np.ones(len(tasks), bool)
    unordered[graph.order] = False
    stuck = edges.only(unordered[edges.producer])
    network = networkx.DiGraph(zip(stuck.producer.tolist(), stuck.consumer.tolist(), strict=True))
    tangle = np.full(len(tasks), -1)
    cycles: list[list[int]] = []
    for members in sorted(networkx.strongly_connected_components(network), key=min):
        task = min(members)
        if len(members) > 1 or network.has_edge(task, task):
            tangle[list(members)] = len(cycles)
            walked: dict[int, int] = {}
            while task not in walked:
                walked[task] = len(walked)
                task = next(consumer for consumer in graph.consumers[task] if consumer in members)
            cycles.append(list(walked)[walked[task] :])
    start = np.append(tasks.start, np.full(len(tasks) - tasks.timed, NEVER))
    inside = (tangle[edges.producer] >= 0) & (tangle[edges.producer] == tangle[edges.consumer])
    forward = (edges.producer < tasks.timed) & (start[edges.producer] < start[edges.consumer])
    return cycles, _link(tasks, edges, edges.only(~inside | forward))
