"""What a function may issue or store, with any arguments and through all that it calls. No path is followed."""

from collections.abc import Callable, Iterator
from functools import partial

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.stream import Call, Deferred, Instruction, MopWrite, Op, Opaque, Routine
from hazard_audit.source.evaluate.evaluator import evaluate_entry
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.syntax.declarations import Function

Footprint = frozenset[str]  # mnemonics, and these:
ANYTHING, PLAYS, STORES, CAPTURED = "(anything)", "(plays)", "(stores)", "(captured as a template)"
_UNSEEN = "(unseen)"  # code that is out of sight, or that a caller's arguments choose
_UNRESOLVED = frozenset({ANYTHING})


def meets(footprint: Footprint, wanted: Footprint) -> bool:
    return bool(footprint and wanted) and (ANYTHING in footprint | wanted or not footprint.isdisjoint(wanted))


def _ops_below(routine: Routine | None) -> Iterator[Op]:
    routines = [routine] if routine else []
    for each in routines:
        for op in (op for block in each.blocks for op in block.ops):
            yield op
            if type(op) is Call and op.routine not in routines:
                routines.append(op.routine)


class Footprints:
    def __init__(self, program: Program, decode: Callable[[Instruction], Effects]) -> None:
        self._program, self._decode = program, decode
        self._open: list[Function | Deferred] = []

    def of(self, function: Function) -> Footprint:
        if function in self._open or len(self._open) > limits.CALL_DEPTH:
            return _UNRESOLVED
        return self._program.memo.get(("footprint", function), partial(self._of, function))

    def around(self, function: Function, callee: Function) -> Footprint | None:
        """What the function may issue once the callee has returned. None if it makes no call of it."""
        whole = self.of(function)
        if ANYTHING in whole:
            return whole
        entry = evaluate_entry(self._program, function)
        ops = list(_ops_below(entry.routine))
        calls = [op for op in ops if type(op) is Deferred and callee in op.functions]
        if not calls:
            is_spliced = any(each.function is callee for each in entry.with_callees())
            may_choose_it = any(type(op) is Deferred and self._is_open(op) for op in ops)
            return whole if is_spliced or may_choose_it else None
        if len(calls) > 1 or len(calls[0].functions) > 1 or not entry.routine:
            return whole
        blocks = entry.routine.blocks
        start = next((at for at, block in enumerate(blocks) if calls[0] in block.ops), None)
        if start is None:
            return whole
        later = [target for _, target in blocks[start].edges]
        for at in later:
            later += [target for _, target in blocks[at].edges if target not in later]
        following = [
            *blocks[start].ops[blocks[start].ops.index(calls[0]) + 1 :],
            *(op for at in later for op in blocks[at].ops),
        ]
        return self._with_partners(function, frozenset().union(*map(self._of_op, following)))

    def _is_open(self, call: Deferred) -> bool:
        return any(_UNSEEN in self.of(each) for each in call.functions if isinstance(each, Function))

    def callees_of_a_wrapper(self, function: Function) -> list[Function] | None:
        """None if it does anything but call them."""
        routine = None if {ANYTHING, _UNSEEN} & self.of(function) else evaluate_entry(self._program, function).routine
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
            return self._with_partners(function, self._of_routine(routine) if routine else frozenset())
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
        finally:
            self._open.pop()

    def _with_partners(self, function: Function, found: Footprint) -> Footprint:
        """It plays what they store."""
        partners = partners_of(function) if PLAYS in found else []
        return found.union(*(self.of(partner) - {STORES} for _, partner in partners))
