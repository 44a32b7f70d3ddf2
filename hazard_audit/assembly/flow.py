"""The control flow of one function, before any value is known: basic blocks, loops and live registers."""

import struct
from collections.abc import Iterator

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.assembly.program import A0, RA, SP, Op, Program
from hazard_audit.assembly.riscv import BRANCHES

ARGUMENTS = 0xFF << A0  # sets of registers are bit masks
_BRANCHES = frozenset(BRANCHES.values())
_TRANSFERS = _BRANCHES | {"jal", "jalr", "stop"}


class BasicBlock(Struct, eq=False):
    start: int
    ops: list[Op]
    successors: list[int]
    predecessors: list["BasicBlock"] = field(default_factory=list)
    loops: list["BasicBlock"] = field(default_factory=list)  # the headers of those around it, outermost first
    rank: int = 0  # in reverse postorder
    live: int = 0
    written: int = 0
    written_in_loop: int = 0  # for a header

    @property
    def last(self) -> int:
        return self.start + 4 * len(self.ops) - 4


Flow = dict[int, BasicBlock]


def is_return(op: Op) -> bool:
    return op.kind == "jalr" and (op.rd, op.rs1, op.imm) == (0, RA, 0)


def is_indirect_jump(op: Op) -> bool:
    return op.kind == "jalr" and not op.rd and not is_return(op)


def ends_path(op: Op) -> bool:
    return op.kind in ("jal", "jalr") and not op.rd


def direct_target(op: Op) -> int | None:
    return op.imm if isinstance(op.imm, int) and (op.kind == "jal" or op.kind in _BRANCHES) else None


class Flows:
    """A jump into another function, such as a tail call, simply continues there."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._by_entry: dict[int, Flow] = {}
        self.covered: set[int] = set()  # the addresses in any flow so far
        self._unfinished: set[int] = set()
        self._starts = {start for start, _ in program.functions}
        self.targets = {target for op in program.ops.values() if (target := direct_target(op)) is not None}
        self._tabled: dict[int, list[int]] = {}
        self._orphans: dict[int, list[int]] = {}
        self._indirect_jumps: dict[int, list[int]] = {}
        for address, op in program.ops.items():
            if is_indirect_jump(op):
                self._indirect_jumps.setdefault(program.function_at(address)[0], []).append(address)
        if self._indirect_jumps:
            self._find_cases()

    def _find_cases(self) -> None:
        program = self.program
        words = {value for value in program.pointers.values() if isinstance(value, int)}
        for _, data in program.constants:
            words.update(word for (word,) in struct.iter_unpack("<I", data[: len(data) & ~3]))
        for address in sorted(words & program.ops.keys() - self._starts):
            self._tabled.setdefault(program.function_at(address)[0], []).append(address)
            self.targets.add(address)
        for address, op in program.ops.items():
            before = program.ops.get(address - 4)
            cut_off = before and ends_path(before) and op.kind != "stop"
            if cut_off and address not in self._starts and address not in self.targets:
                self._orphans.setdefault(program.function_at(address)[0], []).append(address)

    def cases(self, jump: int) -> list[int]:
        """Where an indirect jump may lead in its function: by the data, or else to code that nothing else reaches."""
        function = self.program.function_at(jump)[0]
        return self._tabled.get(function) or self._orphans.get(function, [])

    def has_one_table(self, jump: int) -> bool:
        return self._indirect_jumps[self.program.function_at(jump)[0]] == [jump]

    def returns_to(self, call: int) -> int | None:
        """A call that ends its function does not return."""
        return None if call + 4 in self._starts or call + 4 not in self.program.ops else call + 4

    def of(self, entry: int) -> Flow:
        if entry not in self._by_entry:
            blocks = self._in_reverse_postorder(entry)
            _mark_loops(blocks)
            self.covered.update(address for block in blocks for address in range(block.start, block.last + 1, 4))
            flow = {block.start: block for block in blocks}
            self._unfinished.add(entry)
            try:
                self._mark_live(flow)
            finally:
                self._unfinished.remove(entry)
            self._by_entry[entry] = flow
        return self._by_entry[entry]

    def _block(self, start: int) -> BasicBlock:
        ops, address = [self.program.ops[start]], start
        while ops[-1].kind not in _TRANSFERS and address + 4 in self.program.ops and address + 4 not in self.targets:
            address += 4
            ops.append(self.program.ops[address])
        last = ops[-1]
        successors: list[int | None]
        if last.kind in ("jal", "jalr") and last.rd:
            successors = [self.returns_to(address)]
        elif last.kind == "jalr":
            successors = [] if is_return(last) else [*self.cases(address)]
        else:
            successors = [direct_target(last), None if last.kind in ("jal", "stop") else address + 4]
        return BasicBlock(start, ops, [each for each in successors if each is not None and each in self.program.ops])

    def _in_reverse_postorder(self, entry: int) -> list[BasicBlock]:
        blocks = {entry: self._block(entry)}
        stack: list[tuple[BasicBlock, Iterator[int]]] = [(blocks[entry], iter(blocks[entry].successors))]
        finished = []
        while stack:
            block, successors = stack[-1]
            successor = next(successors, None)
            if successor is None:
                finished.append(stack.pop()[0])
                continue
            if successor not in blocks:
                blocks[successor] = self._block(successor)
                stack.append((blocks[successor], iter(blocks[successor].successors)))
            blocks[successor].predecessors.append(block)
        for rank, block in enumerate(reversed(finished)):
            block.rank = rank
        return finished[::-1]

    def _reads(self, op: Op) -> int:
        registers = 1 << op.rs1 | 1 << (op.rs2 or 0)
        if is_return(op):
            return 1 << A0
        if op.kind == "jalr":
            return registers | ARGUMENTS
        callee = direct_target(op)
        if op.kind != "jal" or not op.rd or callee is None or callee not in self.program.ops:
            return registers
        if callee in self._unfinished or len(self._unfinished) > limits.CALL_DEPTH // 2:
            return ARGUMENTS
        return self.of(callee)[callee].live & ARGUMENTS

    def _mark_live(self, flow: Flow) -> None:
        for block in flow.values():
            for op in reversed(block.ops):
                block.live = block.live & ~(1 << op.rd) | self._reads(op) | 1 << SP
                block.written |= 1 << op.rd
            for header in block.loops:
                header.written_in_loop |= block.written
        waiting = list(flow.values())
        while waiting:
            block = waiting.pop()
            for before in block.predecessors:
                if more := block.live & ~before.written & ~before.live:
                    before.live |= more
                    waiting.append(before)


def _mark_loops(blocks: list[BasicBlock]) -> None:
    for header in blocks:
        waiting = [block for block in header.predecessors if block.rank >= header.rank]
        body = {header} if waiting else set()
        while waiting:
            block = waiting.pop()
            if block not in body and block.rank > header.rank:
                body.add(block)
                waiting += block.predecessors
        for block in body:
            block.loops.append(header)
            if len(block.loops) > limits.NESTING:
                raise limits.LimitExceededError("nested loops", limits.NESTING)
