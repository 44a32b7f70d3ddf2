"""The dependency critical path of an op graph. The profiler's dominant path only shares out the wall."""

import heapq
from collections import Counter
from dataclasses import dataclass

import networkx as nx

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.model import OpGraph

_LONGEST_NAMED_CYCLE = 20


@dataclass(frozen=True)
class Step:
    id: str
    name: str
    unit: str | None
    cycles_used: int
    finish: int


@dataclass(frozen=True)
class UnitFloor:
    unit: str
    threads: int
    cycles_used: int
    floor: float


@dataclass(frozen=True)
class CriticalPath:
    graph: OpGraph
    length: int
    steps: list[Step]
    unit_floors: list[UnitFloor]
    """Largest first."""
    ignored_inputs: list[str]
    starts: dict[str, int]
    """When each op ran or, if it was not measured, when a greedy schedule starts it. Views have no entry."""

    @property
    def resource_floor(self) -> float | None:
        return self.unit_floors[0].floor if self.unit_floors else None

    @property
    def greedy_schedule(self) -> int | None:
        if self.graph.graph_wall is not None or not self.unit_floors:
            return None
        return max(start + self.graph.ops[key].cycles_used for key, start in self.starts.items())


def critical_path(graph: OpGraph) -> CriticalPath:
    ops = graph.ops
    edges: nx.DiGraph[str] = nx.DiGraph()
    edges.add_nodes_from(ops)
    edges.add_edges_from((source, key) for key, op in ops.items() for source in op.inputs if source in ops)
    try:
        order = list(nx.topological_sort(edges))
    except nx.NetworkXUnfeasible:
        raise _cycle_error(edges, graph) from None
    finish: dict[str, int] = {}
    for key in order:
        finish[key] = ops[key].cycles_used + max((finish[source] for source in edges.pred[key]), default=0)
    chain = [max(ops, key=finish.__getitem__)]
    # A view with nothing executed behind it is a constant.
    while sources := [key for key in edges.pred[chain[-1]] if finish[key] or not ops[key].is_view]:
        chain.append(max(sources, key=finish.__getitem__))
    measured = {key: op.start for key, op in ops.items() if op.start is not None}
    return CriticalPath(
        graph,
        length=finish[chain[0]],
        steps=[Step(key, ops[key].name, ops[key].unit, ops[key].cycles_used, finish[key]) for key in reversed(chain)],
        unit_floors=_unit_floors(graph),
        ignored_inputs=sorted({source for op in ops.values() for source in op.inputs} - ops.keys()),
        starts=measured or _greedy_starts(graph, edges, order),
    )


def _cycle_error(edges: "nx.DiGraph[str]", graph: OpGraph) -> UserError:
    # nx.find_cycle takes quadratic time on long chains. Inside one component, any walk closes a cycle.
    component = next(
        nodes
        for nodes in nx.strongly_connected_components(edges)
        if len(nodes) > 1 or any(edges.has_edge(node, node) for node in nodes)
    )
    walk = {min(component): 0}
    while (following := min(component & edges.succ[next(reversed(walk))].keys())) not in walk:
        walk[following] = len(walk)
    keys = [*list(walk)[walk[following] :], following]
    names = [key if graph.ops[key].name == key else f"{graph.ops[key].name} ({key})" for key in keys]
    if len(names) > _LONGEST_NAMED_CYCLE:
        names[_LONGEST_NAMED_CYCLE - 1 : -1] = ["..."]
    return UserError(f"{graph.name}: the ops form a cycle: {' -> '.join(names)}")


def _unit_floors(graph: OpGraph) -> list[UnitFloor]:
    used: Counter[str] = Counter()
    for op in graph.ops.values():
        if op.unit:
            used[op.unit] += op.cycles_used
    threads = {unit: graph.threads.get(unit, 1) for unit in used}
    floors = [UnitFloor(unit, threads[unit], cycles, cycles / threads[unit]) for unit, cycles in used.items()]
    return sorted(floors, key=lambda each: (-each.floor, each.unit))


def _greedy_starts(graph: OpGraph, edges: "nx.DiGraph[str]", order: list[str]) -> dict[str, int]:
    """Whenever a thread is free, it takes the ready op with the longest chain behind it."""
    ops = graph.ops
    remaining: dict[str, int] = {}
    for key in reversed(order):
        remaining[key] = ops[key].cycles_used + max((remaining[user] for user in edges.succ[key]), default=0)
    waiting = {key: len(edges.pred[key]) for key in ops}
    free = {op.unit: graph.threads.get(op.unit, 1) if op.unit else len(ops) for op in ops.values()}
    ready: dict[str | None, list[tuple[int, str]]] = {unit: [] for unit in free}
    running: list[tuple[int, str]] = []
    starts: dict[str, int] = {}
    released, now = [key for key in ops if not waiting[key]], 0
    while True:
        for key in released:
            heapq.heappush(ready[ops[key].unit], (-remaining[key], key))
        for unit, queue in ready.items():
            while queue and free[unit]:
                _, key = heapq.heappop(queue)
                free[unit] -= 1
                starts[key] = now
                heapq.heappush(running, (now + ops[key].cycles_used, key))
        if not running:
            return starts
        released, now = [], running[0][0]
        while running and running[0][0] == now:
            _, key = heapq.heappop(running)
            free[ops[key].unit] += 1
            for user in edges.succ[key]:
                waiting[user] -= 1
                if not waiting[user]:
                    released.append(user)
