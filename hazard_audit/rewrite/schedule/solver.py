"""Solves a scheduling problem with CP-SAT. One thread and a limit on work, not on time, make it deterministic."""

import importlib.util
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from hazard_audit.isa.arch import Arch
from hazard_audit.rewrite.schedule.problem import Pair, Problem, Schedule, Stalls

if TYPE_CHECKING:
    from ortools.sat.python.cp_model import IntVar, LinearExprT

DEFAULT_TIME_LIMIT = 0.5
HOW_TO_INSTALL = "the scheduler needs OR-Tools: pip install 'hazard-audit[optimize]'"
_TIDYING_SHARE = 0.25


class Solution(NamedTuple):
    schedule: Schedule | None  # None: there is none within the limits, or none was found
    is_proven: bool


def is_installed() -> bool:
    return importlib.util.find_spec("ortools") is not None


def solve(problem: Problem, time_limit: float, to_beat: Mapping[Arch, int] | None) -> Solution:
    """The fewest cycles over all architectures: fewer than `to_beat` in sum, and more on none."""
    later = _successors(problem)
    idle = {arch: _idlers(problem, own, later) for arch, own in problem.stalls}
    if to_beat and all(max(problem.size + idle[arch][1], problem.fewest_slots) >= to_beat[arch] for arch in idle):
        return Solution(None, True)
    return _Model(problem, later, idle).solve(time_limit, to_beat)


def _successors(problem: Problem) -> list[set[int]]:
    later: list[set[int]] = [set() for _ in range(problem.size)]
    for one, other in sorted(problem.order, reverse=True):
        later[one] |= {other, *later[other]}
    return later


def _idlers(problem: Problem, stalls: Stalls, later: list[set[int]]) -> tuple[list[int], int]:
    """Instructions that few others can follow at once, and how many of them must be followed by a NOP or a stall."""
    costly = stalls.inside | {(one, other) for one, other, _ in problem.gaps}
    free = []
    for one in range(problem.size):
        distant = set().union({one}, *(later[each] for each in later[one]))
        others = (each for each in range(problem.size) if each not in distant and one not in later[each])
        can_end = not later[one] and not problem.margins[one]
        free.append({each for each in others if (one, each) not in costly} | ({-1} if can_end else set()))
    best: tuple[list[int], int] = ([], 0)
    few = [each for each in free if len(each) <= 3]
    for fillers in (set(), *few, set().union(*few)):
        group = [one for one in range(problem.size) if free[one] <= fillers]
        best = max(best, (group, len(group) - len(fillers)), key=lambda each: each[1])
    return best


class _Model:
    def __init__(self, problem: Problem, later: list[set[int]], idle: Mapping[Arch, tuple[list[int], int]]) -> None:
        from ortools.sat.python import cp_model

        self._sat, self._problem, self._later = cp_model, problem, later
        self._model = model = cp_model.CpModel()
        most = problem.most_slots
        self._length = length = model.new_int_var(problem.fewest_slots, most, "length")
        self._at = at = [model.new_int_var(0, most - 1, f"slot {index}") for index in range(problem.size)]
        model.add_all_different(at)
        for index, slot in enumerate(at):
            model.add(slot >= max(problem.earliest[index], sum(index in each for each in later)))
            model.add(slot < length - max(problem.margins[index], len(later[index])))
        if problem.keeps_first:
            model.add(at[0] == 0)
        for one, other in sorted(problem.order):
            if not any(other in later[each] for each in later[one]):
                model.add(at[one] < at[other])
        for one, other, gap in sorted(problem.gaps):
            apart = cp_model.Domain.from_intervals([[-most, -1], [gap + 1, most + gap]])
            model.add_linear_expression_in_domain(at[other] - at[one], apart)
        for one, other, gap in sorted(problem.wraps):
            model.add(length - at[one] + at[other] > gap)
        self._cycles = {arch: self._cost(own, *idle[arch]) for arch, own in problem.stalls}

    def _cost(self, stalls: Stalls, idlers: list[int], idle_slots: int) -> "LinearExprT":
        model, at, problem = self._model, self._at, self._problem
        stalled = {one: model.new_bool_var(f"stall {one}") for one in sorted({one for one, _ in stalls.inside})}
        for one, other in sorted(stalls.inside):
            if not any(other in self._later[each] for each in self._later[one]):
                model.add(at[other] != at[one] + 1).only_enforce_if(~stalled[one])
        # Implied, but it is what lets the solver prove a chain of swaps or multiply-adds optimal.
        model.add(self._length + sum(stalled[one] for one in idlers if one in stalled) >= problem.size + idle_slots)
        return self._length + sum(stalled.values()) + self._edge(stalls.entries) + self._edge(stalls.exits)

    def _edge(self, ways: Collection[frozenset[Pair]]) -> "IntVar":
        model, at = self._model, self._at
        cost = model.new_int_var(0, 2, "edge")
        for way in sorted(ways, key=sorted):
            is_hit = model.new_bool_var("hit")
            model.add(cost >= is_hit + self._problem.offset(way, ways))
            for last, first in sorted(way):
                distance = (self._length - 1 - at[last] if last >= 0 else 0) + (at[first] if first >= 0 else 0)
                model.add(distance + is_hit >= 1)
        return cost

    def solve(self, time_limit: float, to_beat: Mapping[Arch, int] | None) -> Solution:
        model, total = self._model, sum(self._cycles.values())
        if to_beat:
            for arch, cycles in self._cycles.items():
                model.add(cycles <= to_beat[arch])
            model.add(total < sum(to_beat.values()))
        model.minimize(total)
        fastest = self._run(time_limit)
        if fastest.schedule is None:
            return fastest
        # Of the fastest, the one that deletes the fewest NOPs, and then swaps the fewest pairs.
        model.add(total <= sum(self._problem.cycles(fastest.schedule).values()))
        swaps = []
        for one, other in combinations(range(self._problem.size), 2):
            if other not in self._later[one]:
                swaps.append(swapped := model.new_bool_var("swapped"))
                model.add(self._at[one] < self._at[other]).only_enforce_if(~swapped)
        model.minimize(sum(swaps) - (len(swaps) + 1) * self._length)
        for slot, index in enumerate(fastest.schedule):
            if index is not None:
                model.add_hint(self._at[index], slot)
        model.add_hint(self._length, len(fastest.schedule))
        return Solution(self._run(time_limit * _TIDYING_SHARE).schedule or fastest.schedule, fastest.is_proven)

    def _run(self, time_limit: float) -> Solution:
        solver = self._sat.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.max_deterministic_time = time_limit
        solver.parameters.catch_sigint_signal = False
        solver.parameters.linearization_level = 0
        status = solver.solve(self._model)
        if status not in (self._sat.OPTIMAL, self._sat.FEASIBLE):
            return Solution(None, status == self._sat.INFEASIBLE)
        index_at = {solver.value(slot): index for index, slot in enumerate(self._at)}
        return Solution(tuple(map(index_at.get, range(solver.value(self._length)))), status == self._sat.OPTIMAL)
