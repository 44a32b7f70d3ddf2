"""The control flow of one function, before any value is known: basic blocks, loops and live registers."""

from collections.abc import Iterator

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.assembly.jump_tables import Hints, JumpTables
from hazard_audit.assembly.program import A0, FP, SP, Op, Program, is_return
from hazard_audit.assembly.riscv import BRANCHES, LOAD_SIZES
from hazard_audit.assembly.values import signed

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
    live: int = 0  # registers, and above them stack words
    written: int = 0
    written_in_loop: int = 0  # for a header

    slot_bits: dict[int, int] = field(default_factory=dict)  # for the stack words that the function loads directly

    def may_load(self, offset: int) -> bool:
        """Of the stack word at this offset from the stack pointer on entry."""
        return bool(self.live & self.slot_bits.get(offset & ~3, -1))

    @property
    def last(self) -> int:
        return self.start + 4 * len(self.ops) - 4


Flow = dict[int, BasicBlock]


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
        self.tables = JumpTables(program, self.targets)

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

    def _block(self, start: int, hints: Hints) -> BasicBlock:
        ops, address = [self.program.ops[start]], start
        while ops[-1].kind not in _TRANSFERS and address + 4 in self.program.ops and address + 4 not in self.targets:
            address += 4
            ops.append(self.program.ops[address])
        for op in ops if self.tables.jumps else ():
            self.tables.follow(hints, op)
        last = ops[-1]
        successors: list[int | None]
        if last.kind in ("jal", "jalr") and last.rd:
            successors = [self.returns_to(address)]
        elif last.kind == "jalr":
            successors = [] if is_return(last) else [*self.tables.cases(address, hints)]
        else:
            successors = [direct_target(last), None if last.kind in ("jal", "stop") else address + 4]
        return BasicBlock(start, ops, [each for each in successors if each is not None and each in self.program.ops])

    def _in_reverse_postorder(self, entry: int) -> list[BasicBlock]:
        hints: dict[int, Hints] = {entry: {}}
        blocks = {entry: self._block(entry, hints[entry])}
        stack: list[tuple[BasicBlock, Iterator[int]]] = [(blocks[entry], iter(blocks[entry].successors))]
        finished = []
        while stack:
            block, successors = stack[-1]
            successor = next(successors, None)
            if successor is None:
                finished.append(stack.pop()[0])
                continue
            if successor not in blocks:
                hints[successor] = dict(hints[block.start])
                blocks[successor] = self._block(successor, hints[successor])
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
        offsets = _stack_offsets(flow)
        loaded = {offset & ~3 for address, offset in offsets.items() if self.program.ops[address].kind in LOAD_SIZES}
        slot_bits = {offset: 1 << bit for bit, offset in enumerate(sorted(loaded), 32)}
        for block in flow.values():
            block.slot_bits = slot_bits
            for address, op in zip(range(block.last, block.start - 4, -4), reversed(block.ops), strict=True):
                slot = slot_bits.get(offsets[address] & ~3, 0) if address in offsets else 0
                written = 1 << op.rd | (slot if op.kind == "sw" else 0)
                block.live = block.live & ~written | self._reads(op) | 1 << SP | (slot if op.kind in LOAD_SIZES else 0)
                block.written |= written
            for header in block.loops:
                header.written_in_loop |= block.written
        waiting = list(flow.values())
        while waiting:
            block = waiting.pop()
            for before in block.predecessors:
                if more := block.live & ~before.written & ~before.live:
                    before.live |= more
                    waiting.append(before)


def _stack_offsets(flow: Flow) -> dict[int, int]:
    """By address, what each load or store through `sp` or the frame pointer reaches."""
    offsets = {}
    on_entry = {next(iter(flow)): {SP: 0}}
    for block in flow.values():
        bases = dict(on_entry[block.start])
        for position, op in enumerate(block.ops):
            offset = bases[op.rs1] + signed(op.imm) if op.rs1 in bases and isinstance(op.imm, int) else None
            if offset is not None and (op.kind in LOAD_SIZES or op.kind == "sw"):
                offsets[block.start + 4 * position] = offset
            bases.pop(op.rd, None)
            if offset is not None and op.kind == "add" and op.rs2 is None and op.rd in (SP, FP):
                bases[op.rd] = offset
        for successor in block.successors:
            on_entry.setdefault(successor, bases)
    return offsets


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
