"""What a function may issue or store, with any arguments and through all that it calls. No path is followed."""

from functools import partial

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.stream import Call, Deferred, Instruction, MopWrite, Op, Opaque, Routine
from hazard_audit.source.evaluate.evaluator import evaluate_entry
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.syntax.declarations import Function

Footprint = frozenset[str]  # mnemonics, and these:
ANYTHING, PLAYS, STORES = "(anything)", "(plays)", "(stores)"
_UNRESOLVED = frozenset({ANYTHING})


def meets(footprint: Footprint, wanted: Footprint) -> bool:
    return bool(footprint and wanted) and (ANYTHING in footprint | wanted or not footprint.isdisjoint(wanted))


class Footprints:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._open: list[Function] = []

    def of(self, function: Function) -> Footprint:
        if function in self._open or len(self._open) > limits.CALL_DEPTH:
            return _UNRESOLVED
        return self._program.memo.get(("footprint", function), partial(self._of, function))

    def callees_of_a_wrapper(self, function: Function) -> list[Function] | None:
        """None if it does anything but call them."""
        routine = evaluate_entry(self._program, function).routine if ANYTHING not in self.of(function) else None
        ops = [op for block in routine.blocks for op in block.ops if self._of_op(op)] if routine else []
        calls = [op for op in ops if type(op) is Deferred]
        if not routine or len(calls) < len(ops):
            return None
        return sorted(
            {each for call in calls for each in call.functions if isinstance(each, Function)}, key=lambda each: each.key
        )

    def _of(self, function: Function) -> Footprint:
        self._open.append(function)
        try:
            renew_budget()
            routine = evaluate_entry(self._program, function).routine
            found = self._of_routine(routine) if routine else frozenset()
            prepared = [self.of(partner) - {STORES} for _, partner in partners_of(function)] if PLAYS in found else []
            return found.union(*prepared)
        except (limits.LimitExceededError, RecursionError):
            return _UNRESOLVED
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
            return op.mnemonic, *[PLAYS] * (op.mnemonic == "MOP")
        if type(op) is MopWrite:
            return STORES, *(self._of_op(op.value) if isinstance(op.value, Instruction) else ())
        if type(op) is Call:
            return self._of_routine(op.routine)
        if type(op) is Deferred:
            return frozenset().union(*(self.of(each) for each in op.functions if isinstance(each, Function)))
        return _UNRESOLVED if type(op) is Opaque else ()
