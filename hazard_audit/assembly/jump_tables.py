"""Where an indirect jump may lead, judged before any path is followed."""

import struct

from msgspec import Struct

from hazard_audit.assembly.program import SP, ZERO, Op, Program, ends_path, is_indirect_jump
from hazard_audit.assembly.values import MASK


class _Entry(Struct, frozen=True):
    """A word of the table at this address. In position-independent code the jump adds the address to it."""

    table: int
    is_relative: bool = False


_Hint = int | _Entry | None  # a number stands for itself plus any index
Hints = dict[int | tuple[int], _Hint]  # by register, or by offset from the stack pointer


def _result(op: Op, left: _Hint, right: _Hint) -> _Hint:
    if op.kind == "sh2add":
        return right
    if op.rs2 is None:
        if not isinstance(left, int) or not isinstance(right, int):
            return None
        total = (left + right) & MASK
        return total if op.kind == "add" else _Entry(total) if op.kind == "lw" else None
    if op.kind != "add":
        return None
    entry = next((each for each in (left, right) if isinstance(each, _Entry)), None)
    if entry and entry.table in (left, right):
        return _Entry(entry.table, is_relative=True)
    return max((each for each in (left, right) if isinstance(each, int)), default=None)


class JumpTables:
    def __init__(self, program: Program, targets: set[int]) -> None:
        """Adds to `targets` the code that the data points to."""
        self.program = program
        self.jumps: dict[int, list[int]] = {}  # by function, as are the next two
        self._pointed_to: dict[int, list[int]] = {}
        self._orphans: dict[int, list[int]] = {}
        self._addresses_taken: set[_Hint] = set()
        for address, op in program.ops.items():
            if is_indirect_jump(op):
                self.jumps.setdefault(program.function_at(address)[0], []).append(address)
        if self.jumps:
            self._survey(targets)

    def _survey(self, targets: set[int]) -> None:
        program, starts = self.program, {start for start, _ in self.program.functions}
        words = {value for value in program.pointers.values() if isinstance(value, int)}
        for _, data in program.constants:
            words.update(word for (word,) in struct.iter_unpack("<I", data[: len(data) & ~3]))
        for address in sorted(words & program.ops.keys() - starts):
            self._pointed_to.setdefault(program.function_at(address)[0], []).append(address)
            targets.add(address)
        hints: Hints = {}
        for address, op in program.ops.items():
            before = program.ops.get(address - 4)
            if before and ends_path(before) and op.kind != "stop" and address not in starts and address not in targets:
                self._orphans.setdefault(program.function_at(address)[0], []).append(address)
            self.follow(hints, op)
            # An upper half alone is not yet an address.
            if op.kind == "add" and op.rs2 is None and (op.rs1 or not isinstance(op.imm, int) or op.imm & 0xFFF):
                self._addresses_taken.add(hints[op.rd])

    @staticmethod
    def follow(hints: Hints, op: Op) -> None:
        immediate = op.imm if isinstance(op.imm, int) else None
        if op.rs1 == SP and immediate is not None and op.kind == "sw":
            hints[immediate,] = hints.get(op.rs2 or ZERO)
        elif op.rs1 == SP and immediate is not None and op.kind == "lw":
            hints[op.rd] = hints.get((immediate,))
        else:
            left = hints.get(op.rs1) if op.rs1 else 0
            hints[op.rd] = _result(op, left, immediate if op.rs2 is None else hints.get(op.rs2))

    def cases(self, jump: int, hints: Hints) -> list[int]:
        """The jump's own table. Failing that, all that the data points to, or the code that nothing else reaches."""
        function = self.program.function_at(jump)[0]
        entry = hints.get(self.program.ops[jump].rs1)
        own = self._entries(entry, function) if isinstance(entry, _Entry) else []
        return own or self._pointed_to.get(function) or self._orphans.get(function, [])

    def _entries(self, entry: _Entry, function: int) -> list[int]:
        cases: dict[int, None] = {}
        address = entry.table
        while isinstance(word := self.program.constant(address, 4), int):
            case = (word + entry.table * entry.is_relative) & MASK
            if case not in self.program.ops or self.program.function_at(case)[0] != function or case == function:
                break
            cases[case] = None
            address += 4
            if address in self._addresses_taken:
                break
        return list(cases)

    def is_alone(self, jump: int) -> bool:
        return len(self.jumps[self.program.function_at(jump)[0]]) == 1
