"""What a function may issue or store, with any arguments and through all that it calls. No path is followed."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Literal

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.stream import Call, Deferred, Instruction, MopWrite, Op, Opaque, Routine
from hazard_audit.source.evaluate.evaluator import evaluate_entry
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.preprocess.switches import THREADS, on_thread
from hazard_audit.source.syntax.declarations import Function

Footprint = frozenset[str]  # mnemonics, and these:
ANYTHING, PLAYS, STORES, CAPTURED = "(anything)", "(plays)", "(stores)", "(captured as a template)"
_UNSEEN = "(unseen)"  # code that is out of sight, or that a caller's arguments choose
MAKES_SETUP = frozenset({STORES, CAPTURED, "SFPCONFIG"})
_UNRESOLVED = frozenset({ANYTHING})
_TOO_MUCH = Routine([])


def meets(footprint: Footprint, wanted: Footprint) -> bool:
    return bool(footprint and wanted) and (ANYTHING in footprint | wanted or not footprint.isdisjoint(wanted))


def _reached(following: Mapping[int, Iterable[int]], starts: Iterable[int]) -> set[int]:
    """By one edge or more."""
    order, seen = list(starts), set[int]()
    for at in order:
        for to in following.get(at, ()):
            if to not in seen:
                seen.add(to)
                order.append(to)
    return seen


def _flows(routine: Routine) -> list[dict[int, list[int]]]:
    """For each thread, or once where they are alike: the blocks that it reaches, with those that follow each."""
    guards = {guard for block in routine.blocks for guard, _ in block.edges}
    flows = []
    for open_ones in {frozenset(filter(on_thread(thread).meets, guards)) for thread in THREADS}:
        following = {
            at: [to for guard, to in block.edges if guard in open_ones] for at, block in enumerate(routine.blocks)
        }
        flows.append({at: following[at] for at in {0} | _reached(following, [0])})
    return flows


def _reversed(following: Mapping[int, Iterable[int]]) -> dict[int, list[int]]:
    preceding: dict[int, list[int]] = {}
    for at, targets in following.items():
        for to in targets:
            preceding.setdefault(to, []).append(at)
    return preceding


class Footprints:
    def __init__(self, program: Program, decode: Callable[[Instruction], Effects]) -> None:
        self._program, self._decode = program, decode
        self._open: list[Function | Deferred] = []

    def of(self, function: Function) -> Footprint:
        if function in self._open or len(self._open) > limits.CALL_DEPTH:
            return _UNRESOLVED
        return self._program.memo.get(("footprint", function), partial(self._of, function))

    def beside(self, function: Function, callee: Function, is_after: bool) -> Footprint | None:
        """What the function may issue after, or before, a call of the callee on one thread. None if it makes none."""
        if self._routine(function) is _TOO_MUCH:
            return _UNRESOLVED
        ops = self.ops_beside(function, callee, is_after)
        return None if ops is None else self._with_partners(function, frozenset().union(*map(self._of_op, ops)))

    def ops_beside(self, function: Function, callee: Function, is_after: bool) -> list[Op] | None:
        if (routine := self._routine(function)) is None:
            return None
        blocks = routine.blocks
        leads = {
            (at, index): how
            for at, block in enumerate(blocks)
            for index, op in enumerate(block.ops)
            if (how := self._leads_to(op, callee))
        }
        if not leads:
            return None
        ops: list[Op] = [blocks[at].ops[index] for (at, index), how in leads.items() if how == "within"]
        for following in self._program.memo.get(("flows", routine), partial(_flows, routine)):
            # The outermost call in a block has the most beside it.
            outermost = dict(sorted((place for place in leads if place[0] in following), reverse=is_after))
            for at, index in outermost.items():
                ops += blocks[at].ops[index + 1 :] if is_after else blocks[at].ops[:index]
            further = _reached(following if is_after else _reversed(following), outermost)
            ops += [op for each in further for op in blocks[each].ops]
        return list({id(op): op for op in ops}.values())

    def _leads_to(self, op: Op, callee: Function) -> Literal["itself", "within", None]:
        if type(op) is Deferred:
            if op.functions == {callee}:
                return "itself"
            return "within" if callee in op.functions or self._is_open(op) else None
        if type(op) is not Call:
            return None
        if op.routine.origin is callee and op.times == 1:
            return "itself"
        inner = (each for block in op.routine.blocks for each in block.ops)
        key = ("leads", op.routine, callee)
        is_inside = self._program.memo.get(key, lambda: any(self._leads_to(each, callee) for each in inner))
        return "within" if is_inside or op.routine.origin is callee else None

    def _routine(self, function: Function) -> Routine | None:
        return self._program.memo.get(("routine", function), partial(self._evaluated, function))

    def _evaluated(self, function: Function) -> Routine | None:
        try:
            renew_budget()
            return evaluate_entry(self._program, function).routine
        except (limits.LimitExceededError, RecursionError):
            return _TOO_MUCH

    def _is_open(self, call: Deferred) -> bool:
        return any(_UNSEEN in self.of(each) for each in call.functions if isinstance(each, Function))

    def _of(self, function: Function) -> Footprint:
        self._program.rests_on(function)
        self._open.append(function)
        try:
            routine = self._routine(function)
            if routine is _TOO_MUCH:
                return _UNRESOLVED
            return self._with_partners(function, self._of_routine(routine) if routine else frozenset())
        finally:
            self._open.pop()

    def _of_routine(self, routine: Routine) -> Footprint:
        ops = (op for block in routine.blocks for op in block.ops)
        return self._program.memo.get(("in", routine), lambda: frozenset().union(*map(self._of_op, ops)))

    def _of_op(self, op: Op) -> Footprint | tuple[str, ...]:
        if type(op) is Instruction:
            if op.mnemonic == "REPLAY":
                loads = op.operand(self._program.arch, "load_mode")
                return (PLAYS,) * (loads != 1) + (STORES,) * (loads != 0)
            may_be_captured = op.mnemonic.startswith("SFP") and (op.unknown or self._decode(op).template is not None)
            return op.mnemonic, *[PLAYS] * (op.mnemonic == "MOP"), *[CAPTURED] * bool(may_be_captured)
        if type(op) is MopWrite:
            return STORES, *({*self._of_op(op.value)} - {PLAYS} if isinstance(op.value, Instruction) else ())
        if type(op) is Call:
            return self._of_routine(op.routine)
        if type(op) is Deferred:
            if self._is_open(op):
                return self._with_its_arguments(op)
            return frozenset().union(*(self.of(each) for each in op.functions if isinstance(each, Function)))
        return (_UNSEEN,) if type(op) is Opaque else ()

    def _with_its_arguments(self, call: Deferred) -> Footprint:
        if len(self._open) > limits.CALL_DEPTH:
            return _UNRESOLVED
        self._open.append(call)
        try:
            routine, instance = call.resolve()
            found = self._of_routine(routine) if routine else frozenset()
            return (
                self._with_partners(instance.function, found)
                if isinstance(instance, Instance) and instance.function
                else found
            )
        except (limits.LimitExceededError, RecursionError):
            return _UNRESOLVED
        finally:
            self._open.pop()

    def _with_partners(self, function: Function, found: Footprint) -> Footprint:
        """It plays what they store."""
        partners = partners_of(function) if PLAYS in found else []
        return found.union(*(self.of(partner) - {STORES} for _, partner in partners))
