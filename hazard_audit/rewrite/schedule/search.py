"""The best order for one block, with or without free registers."""

from collections.abc import Mapping, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.isa.arch import Arch
from hazard_audit.rewrite.patch import Splice
from hazard_audit.rewrite.schedule import scratch
from hazard_audit.rewrite.schedule.blocks import Block
from hazard_audit.rewrite.schedule.lines import Line, without_comments
from hazard_audit.rewrite.schedule.problem import Problem, Schedule, problem_of
from hazard_audit.rewrite.schedule.solver import DEFAULT_TIME_LIMIT, Solution, solve


class Goal(Struct, frozen=True):
    scratch: tuple[int, ...] = ()
    time_limit: float = DEFAULT_TIME_LIMIT


class Order(Struct, frozen=True, eq=False):
    """New lines for a block. With a `double_step` they stand for two of its passes, and so do the cycles."""

    block: Block
    lines: tuple[Line, ...]
    before: Mapping[Arch, int]
    after: Mapping[Arch, int]
    is_optimal: bool
    scratch: tuple[int, ...] = ()  # the free registers that it uses
    double_step: Splice | None = None

    @property
    def passes(self) -> int:
        return 2 if self.double_step else 1

    @property
    def gain(self) -> float:
        return (sum(self.before.values()) - sum(self.after.values())) / self.passes


class Search:
    """Remembers its solutions, since most blocks are the same from one round to the next."""

    def __init__(self, goal: Goal) -> None:
        self._goal = goal
        self._solve = cache(self._solved)

    def _solved(self, problem: Problem, to_beat: tuple[tuple[Arch, int], ...]) -> Solution:
        solution = solve(problem, self._goal.time_limit, dict(to_beat))
        assert solution.schedule is None or problem.allows(solution.schedule)
        return solution

    def fastest(self, block: Block) -> Order | None:
        """Its present order if nothing gains. None if that already breaks, or may break, a rule."""
        problem = problem_of(block, block.lines)
        if not problem.allows(problem.original):
            return None
        before = problem.cycles(problem.original)
        schedule, is_proven = self._solve(problem, tuple(before.items()))
        chosen = schedule or problem.original
        best = Order(block, _arranged(block, block.lines, chosen), before, problem.cycles(chosen), is_proven)
        if max(best.after.values()) == problem.size or not (free := scratch.free_registers(block, self._goal.scratch)):
            return best
        best = self._with_scratch(best, block.lines, free, None)
        if max(best.after.values()) > problem.size and (step := scratch.double_step(block)):
            best = self._with_scratch(best, scratch.doubled(block), free, step)
        return best

    def _with_scratch(self, best: Order, slots: scratch.Slots, free: Sequence[int], step: Splice | None) -> Order:
        block, passes = best.block, 2 if step else 1
        chosen = scratch.renamings(block, slots, free)
        if not (chosen or step):
            return best
        problem = problem_of(block, scratch.renamed(block, slots, chosen))
        schedule, is_proven = self._solve(problem, tuple((arch, passes * each) for arch, each in best.after.items()))
        if schedule is None:
            return best
        after = problem.cycles(schedule)
        for value in list(chosen):
            fewer = {each: register for each, register in chosen.items() if each != value}
            problem = problem_of(block, scratch.renamed(block, slots, fewer))
            if problem.allows(schedule) and problem.cycles(schedule) == after:
                chosen = fewer
        lines = _arranged(block, scratch.renamed(block, slots, chosen), schedule)
        before = {arch: passes * each for arch, each in best.before.items()}
        return Order(block, lines, before, after, is_proven, tuple(sorted(set(chosen.values()))), step)

    def cure(self, block: Block) -> Order | None:
        """An order of the same lines that breaks no rule, for a block that does."""
        problem = problem_of(block, block.lines)
        if problem.allows(problem.original):
            return None
        schedule, is_proven = self._solve(replace(problem, fewest_slots=problem.most_slots), ())
        if schedule is None:
            return None
        cycles = problem.cycles(problem.original), problem.cycles(schedule)
        return Order(block, _arranged(block, block.lines, schedule), *cycles, is_proven)


def _arranged(block: Block, slots: scratch.Slots, schedule: Schedule) -> tuple[Line, ...]:
    """A NOP keeps its comments only behind the instruction that it followed before."""
    work: list[Line] = []
    spare: list[tuple[int, Line]] = []
    for line in filter(None, slots):
        if line.is_nop:
            spare.append((len(work) - 1, line))
        else:
            work.append(line)
    placed: dict[int, Line] = {slot: work[index] for slot, index in enumerate(schedule) if index is not None}
    for is_choosy in (True, False):
        previous = -1
        for slot, index in enumerate(schedule):
            previous = previous if index is None else index
            fitting = [each for each in spare if each[0] == previous or not is_choosy]
            if slot not in placed and fitting:
                spare.remove(fitting[0])
                placed[slot] = fitting[0][1] if is_choosy else without_comments(block.code, fitting[0][1])
    return tuple(placed[slot] for slot in range(len(schedule)))
