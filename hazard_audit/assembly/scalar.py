"""Runs the straight-line RISC-V code of a basic block on partly known values."""

from collections.abc import Sequence

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, same
from hazard_audit.analysis.stream import Block, Forget
from hazard_audit.analysis.stream import Op as StreamOp
from hazard_audit.analysis.terms import Integer, Term, add, possible_values, term_of
from hazard_audit.assembly.ports import PC_BUFFER, Ports
from hazard_audit.assembly.program import FP, GLOBAL_POINTER, GP, SP, Op, is_fixed_address
from hazard_audit.assembly.riscv import LOAD_SIZES, STORE_SIZES
from hazard_audit.assembly.riscv_text import REGISTER_NAMES
from hazard_audit.assembly.state import State, points_to_stack, stack_offset
from hazard_audit.assembly.values import MASK, OPERATIONS, Cases, any_value, cases_of, choose, compute, extend, wrap
from hazard_audit.isa.ports import PORT

_LARGEST_TABLE = 256


class Cursor:
    """One path's state, and the stream block that it is adding to."""

    def __init__(self, ports: Ports, blocks: list[Block], block: Block, state: State, frame: Integer) -> None:
        self.ports = ports
        self.program = ports.program
        self.blocks = blocks
        self.block = block
        self.state = state
        self.frame = frame  # the stack pointer on entry to the function
        self.read_fixed_address = False  # in the latest load

    def emit(self, alternatives: Sequence[tuple[Condition, StreamOp | None]]) -> None:
        if all(op is None for _, op in alternatives):
            return
        if len(alternatives) == 1:
            self.block.ops += [op for _, op in alternatives if op is not None]
            return
        after = len(self.blocks) + len(alternatives)
        for condition, op in alternatives:
            self.block.edges.append((condition, len(self.blocks)))
            self.blocks.append(Block([] if op is None else [op], [(TRUE, after)]))
        self.block = Block()
        self.blocks.append(self.block)

    def fresh(self, register: int, address: int) -> Term:
        line = self.program.positions.get(address)
        place = f"line {line[0]}" if line else f"offset {address - self.program.function_at(address)[0]}"
        atom = any_value(f"{REGISTER_NAMES[register]} at {place}")
        self.block.ops.append(Forget(frozenset((atom,))))
        return term_of(atom)

    def read(self, register: int, address: int) -> Integer:
        if not register:
            return 0
        if register == GP and GLOBAL_POINTER in self.program.symbols:
            return self.program.symbols[GLOBAL_POINTER]
        if register not in self.state.registers:
            self.state.registers[register] = self.fresh(register, address)
        return self.state.registers[register]

    def write(self, register: int, value: Integer) -> None:
        self.state.registers[register] = value
        if register != SP and (register, value) != (FP, self.frame) and points_to_stack(value):
            self.state.exposed = True

    def lose_slots(self) -> None:
        """A spilled address of the instruction buffer stays, or the pushes through it would look like plain stores."""
        self.state.slots = {slot: value for slot, value in self.state.slots.items() if self.ports.is_port(value)}

    def execute(self, op: Op, address: int) -> None:
        if op.kind in OPERATIONS:
            right = op.imm if op.rs2 is None else self.read(op.rs2, address)
            self.write(op.rd, compute(op.kind, self.read(op.rs1, address), right))
        elif op.kind in ("tensix", "opaque"):
            self.block.ops.append(self.ports.inline(address))
        elif op.kind in LOAD_SIZES:
            size = LOAD_SIZES[op.kind]
            value = self._load(compute("add", self.read(op.rs1, address), op.imm), size, op, address)
            self.write(op.rd, extend(value, size, keep_sign=not op.kind.endswith("u")))
        elif op.kind in STORE_SIZES:
            self._store(op, address)
        elif op.kind == "other":
            self.state.registers.pop(op.rd, None)

    def _load(self, source: Integer, size: int, op: Op, address: int) -> Integer:
        self.read_fixed_address = is_fixed_address(source)
        if source in self.ports.buffer_pointers:
            return PORT
        if source in self.ports.pc_buffer_pointers:
            return PC_BUFFER
        if op.rd and (event := self.ports.load(address, source)):
            self.block.ops.append(event)
        if (offset := stack_offset(source)) is not None:
            if (offset, size) not in self.state.slots:
                self.state.slots[offset, size] = self.fresh(op.rd, address)
            return self.state.slots[offset, size]
        if isinstance(source, int):
            constant = self.program.constant(source, size)
            return self.fresh(op.rd, address) if constant is None else constant
        cases = []
        for condition, entry in cases_of(source) or self._table_entries(source):
            constant = self.program.constant(entry, size)
            if not isinstance(constant, int):
                return self.fresh(op.rd, address)
            cases.append((condition, constant))
        return choose("a table entry", cases) if cases else self.fresh(op.rd, address)

    def _table_entries(self, source: Term) -> Cases:
        """The addresses that an index can give, if it is small or has just been checked."""
        atom, factor = source.parts[0]
        if len(source.parts) > 1:
            return []
        guard = self.state.guard
        indices = possible_values(term_of(atom), _LARGEST_TABLE)
        if guard.atom is atom:
            edges = (atom.low, *guard.cuts, atom.high + 1)
            spans = [range(*edges[n : n + 2]) for n, child in enumerate(guard.children) if child is not FALSE]
            if sum(span.stop - span.start for span in spans) <= _LARGEST_TABLE:
                indices = [index for span in spans for index in span]
        return [(same(term_of(atom), index), (index * factor + source.constant) & MASK) for index in indices or ()]

    def _store(self, op: Op, address: int) -> None:
        state, size = self.state, STORE_SIZES[op.kind]
        target = wrap(add(self.read(op.rs1, address), op.imm))
        offset = stack_offset(target)
        if offset is not None:
            for start in range(offset - 3, offset + size):
                for length in (1, 2, 4):
                    if start + length > offset:
                        state.slots.pop((start, length), None)
            if op.rs2 and op.rs2 not in state.registers:
                return  # such as a saved register: nothing is known of it
        value = self.read(op.rs2 or 0, address)
        state.exposed |= points_to_stack(value)
        if offset is None:
            if isinstance(target, Term) and state.exposed and not op.text:
                self.lose_slots()
            self.emit(self.ports.store(address, target, value))
        else:
            state.slots[offset, size] = value
