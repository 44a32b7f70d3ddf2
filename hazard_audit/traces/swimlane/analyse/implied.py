"""Edges whose ordering already follows from other edges."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hazard_audit.traces.swimlane.analyse.graph import Graph

LONGEST_REACH = 16_384
"""Ancestors are tracked this many tasks back, which keeps time and memory linear."""


@dataclass(frozen=True)
class Implied:
    edges: list[tuple[int, int, int]]
    """Producer, consumer, and another producer of that consumer which itself waits for the first."""
    unchecked: int
    """Edges between tasks that lie too far apart."""


def implied_edges(graph: Graph) -> Implied:
    position = np.argsort(graph.order)
    lengths = position[graph.kept.consumer] - position[graph.kept.producer]
    reach = min(int(lengths.max(initial=0)), LONGEST_REACH)
    has_rival = np.bincount(graph.kept.consumer, minlength=len(position))[graph.kept.consumer] > 1
    return Implied(list(_search(graph, position.tolist(), reach)), int(((lengths > reach) & has_rival).sum()))


def _search(graph: Graph, position: list[int], reach: int) -> Iterator[tuple[int, int, int]]:
    """Bit n of a task's ancestors stands for the task n places before it in the order."""
    order, within_reach = graph.order, (2 << reach) - 1
    ancestors = [0] * len(order)
    for here, task in enumerate(order):
        direct = indirect = 0
        for producer in graph.producers[task]:
            if (distance := here - position[producer]) <= reach:
                direct |= 1 << distance
                indirect |= ancestors[producer] << distance
        ancestors[task] = (direct | indirect) & within_reach
        unexplained = direct & indirect
        for through in graph.producers[task] if unexplained else ():
            explained = ancestors[through] << here - position[through] & unexplained
            unexplained ^= explained
            while explained:
                distance = explained.bit_length() - 1
                explained ^= 1 << distance
                yield order[here - distance], task, through
        if here >= reach:
            ancestors[order[here - reach]] = 0
