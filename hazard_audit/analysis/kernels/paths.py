"""Carries conditions through a kernel's outline. Builds and loop counts are chosen freely, but not branches.

A kernel tests far more unknowns than one condition can hold, so a walk keeps only those that decide whether the nodes
of interest run.
"""

import heapq
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from functools import cache, cached_property
from typing import TypeVar

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, VAGUE, Condition, coarsened, cuts_of, forget
from hazard_audit.analysis.kernels.needs import Needs
from hazard_audit.analysis.kernels.outline import Node, Step
from hazard_audit.analysis.kernels.unknowns import Assignment, Elimination, is_of_the_build
from hazard_audit.analysis.stream import Forget, Passes
from hazard_audit.analysis.terms import Atom

_State = TypeVar("_State", bound=Hashable)
Move = Callable[[Node, _State, Condition], Iterable[tuple[_State, Condition]]]
_WORK_OF_AN_EDGE = 50  # it takes as long as this many tests in a condition
_LARGEST = 4 * limits.CONDITION_SIZE


class Branching:
    """What the walks of one outline share."""

    def __init__(self, nodes: list[Node], needs: Needs) -> None:
        self.nodes, self.needs = nodes, needs
        marks = [node.part for node in nodes if isinstance(node.part, (Passes, Forget))]
        self.counts: frozenset[Atom] = frozenset().union(*(each.symbols for each in marks if type(each) is Passes))
        self.counters = frozenset(each.counter for each in marks if type(each) is Forget and each.counter)
        self.branches = Elimination(self.is_branch)
        self.surely = Assignment(VAGUE.atom, 0)
        self.atoms_of = cache(lambda condition: frozenset(cuts_of(condition)))
        self.paths = cache(lambda tested: Paths(self, tested))
        self._deciding = self._deciding_atoms()
        self.work = 0  # the sizes of the conditions that have been carried along an edge

    def is_branch(self, atom: Atom) -> bool:
        """Neither the build nor a loop's count decides it. Nothing ties `i % 4` to `i`, so that is one too."""
        if any(each.vague for each in atom.symbols):
            return True
        if atom.sum:
            return any(self.is_branch(each) for each, _ in atom.sum.parts)
        return not (is_of_the_build(self.needs.role_of, atom) or atom in self.counts or atom in self.counters)

    def _deciding_atoms(self) -> list[frozenset[Atom]]:
        """For each node, those of the branches that it lies inside. The order of the text keeps an arm together."""
        end = len(self.nodes)
        joins = {each.index: end for each in self.nodes if not each.edges}  # where all ways from a node meet again
        for node in reversed(self.nodes):
            ways = [target.index for _, target in node.edges if target.index > node.index and target.index in joins]
            while len(ways := sorted(set(ways))) > 1:
                ways[0] = joins[ways[0]]
            joins.update({node.index: ways[0]} if ways else {})
        deciding: list[frozenset[Atom]] = []
        around: list[tuple[int, frozenset[Atom]]] = [(len(self.nodes), frozenset())]
        for node in self.nodes:
            while around[-1][0] <= node.index:
                around.pop()
            deciding.append(around[-1][1])
            if len(node.edges) > 1 and (guards := [guard for guard, _ in node.edges if guard is not TRUE]):
                around.append((joins.get(node.index, end), around[-1][1].union(*map(self.atoms_of, guards))))
        return deciding

    def deciding(self, nodes: Iterable[Node]) -> frozenset[Atom]:
        return frozenset().union(*{self._deciding[node.index] for node in nodes})


class Paths:
    def __init__(self, branching: Branching, tested: frozenset[Atom]) -> None:
        self._branching, self._nodes = branching, branching.nodes
        self._symbols: frozenset[Atom] = frozenset().union(*(atom.symbols for atom in tested))
        self._untested = Elimination(lambda atom: atom not in tested)
        self._passed = cache(self._past)
        self.is_coarse = False  # some condition grew too large

    def _past(self, change: Forget, condition: Condition) -> Condition:
        """A branch may go the other way next time. What takes that is kept apart, as vague."""
        branching = self._branching
        counts = change.symbols & (branching.counts | branching.counters)
        changing = Elimination(lambda atom: not atom.symbols.isdisjoint(change.symbols) and branching.is_branch(atom))
        counted = Elimination(lambda atom: not atom.symbols.isdisjoint(counts) and branching.is_branch(atom))
        return forget(counted.every(condition) | changing.some(condition) & VAGUE, counts, change.counter)

    def _through(self, node: Node, condition: Condition) -> Condition:
        part = node.part
        if type(part) is Passes:
            is_tested = not self._symbols.isdisjoint(part.symbols & self._branching.counters)
            return condition & (part.given if is_tested else self._untested.some(part.given))
        if type(part) is Forget:
            return condition if condition.symbols.isdisjoint(part.symbols) else self._passed(part, condition)
        return condition & self._branching.needs.builds(part.use.operation) if type(part) is Step else condition

    @cached_property
    def reached(self) -> dict[Node, Condition]:
        arrived = self.flow({self._nodes[0]: {None: TRUE}}, None, lambda _, state, when: ((state, when),))
        return {node: states[None] for node, states in arrived.items()}

    def flow(
        self, leaving: Mapping[Node, Mapping[_State, Condition]], within: Collection[Node] | None, move: Move[_State]
    ) -> dict[Node, dict[_State, Condition]]:
        """The states that arrive at each node, from those that leave some."""
        arrived: dict[Node, dict[_State, Condition]] = {}
        waiting: dict[int, set[_State]] = {}
        order: list[int] = []

        def leave(node: Node, state: _State, condition: Condition) -> None:
            self._branching.work += _WORK_OF_AN_EDGE + condition.size
            for guard, target in node.edges:
                news = condition if guard is TRUE else condition & self._untested.some(guard)
                if news is not FALSE and (within is None or target in within):
                    known = arrived.setdefault(target, {})
                    old = known.get(state, FALSE)
                    if (grown := old | news).size > _LARGEST:
                        grown, self.is_coarse = (VAGUE if VAGUE.atom in old.symbols else coarsened(grown)), True
                    if grown is not old:
                        known[state] = grown
                        if target.index not in waiting:
                            heapq.heappush(order, target.index)
                        waiting.setdefault(target.index, set()).add(state)

        for node, states in leaving.items():
            for state, condition in states.items():
                leave(node, state, self._through(node, condition))
        while self._branching.work <= limits.STATE_STEPS:
            if not order:
                return arrived
            node = self._nodes[heapq.heappop(order)]
            changed = waiting.pop(node.index)
            for state, condition in [each for each in arrived[node].items() if each[0] in changed]:
                if node.part is None:
                    leave(node, state, condition)
                    continue
                for moved, when in move(node, state, condition):
                    if when is not FALSE:
                        leave(node, moved, self._through(node, when))
        raise limits.LimitExceededError("steps of the state rules", limits.STATE_STEPS)
