"""A RISC-V program with Tensix words in it, whichever format it was read from."""

import bisect
import re
from collections.abc import Callable

from msgspec import Struct, field

from hazard_audit.analysis.findings import Location, Provenance, SourceLine
from hazard_audit.analysis.terms import Atom, Integer, Term, term_of
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.isa.ports import PORT

BUFFER_SYMBOL = "__instrn_buffer"
GLOBAL_POINTER = "__global_pointer$"
UNLINKED_BASE = 0x40000000  # where unlinked sections are laid out: no Tensix core maps anything there
ZERO, RA, SP, GP, FP, A0 = 0, 1, 2, 3, 8, 10


class Op(Struct, frozen=True):
    """One instruction. `imm` stands in for a missing `rs2`; for `jal` and branches it is the absolute target.

    Besides RISC-V mnemonics, `kind` is `other` (a scalar instruction whose result is not modelled), `stop` (no
    instruction), `tensix` (`imm` is the unrotated word) or `opaque`.
    """

    kind: str
    rd: int = ZERO
    rs1: int = ZERO
    rs2: int | None = None
    imm: Integer = 0
    provenance: Provenance = "assembled"
    text: str = ""  # of a Tensix mnemonic, which is encoded per architecture; of a pushed word; or why it is opaque


def is_return(op: Op) -> bool:
    return op.kind == "jalr" and (op.rd, op.rs1, op.imm) == (0, RA, 0)


def is_indirect_jump(op: Op) -> bool:
    return op.kind == "jalr" and not op.rd and not is_return(op)


def ends_path(op: Op) -> bool:
    return op.kind in ("jal", "jalr") and not op.rd


def is_padding(op: Op | None) -> bool:
    return not op or op.kind == "stop" or (op.kind == "add" and not op.rd)


class External(Atom):
    """An address that only the linker knows."""

    __slots__ = ()

    def __init__(self, name: str) -> None:
        super().__init__(name, 0, 0xFFFFFFFF)


def is_fixed_address(value: Integer) -> bool:
    return isinstance(value, int) or all(isinstance(atom, External) for atom, _ in value.parts)


class Externals:
    """The addresses of symbols that the file does not define."""

    def __init__(self) -> None:
        self.by_name: dict[str, Term] = {}

    def address(self, name: str) -> Integer:
        if name == BUFFER_SYMBOL:
            return PORT
        if name not in self.by_name:
            self.by_name[name] = term_of(External(name))
        return self.by_name[name]


class Program(Struct, eq=False):
    path: str
    arch: Arch | None = None
    ops: dict[int, Op] = field(default_factory=dict)
    functions: list[tuple[int, str]] = field(default_factory=list)  # sorted; every op lies after one of them
    sized: set[int] = field(default_factory=set)  # the functions whose end is recorded, as a compiler does
    entry: int | None = None  # of a linked program that names one
    dead: dict[int, Op] = field(default_factory=dict)  # taken out of `ops`: the entry cannot reach them
    symbols: dict[str, Integer] = field(default_factory=dict)
    constants: list[tuple[int, bytes]] = field(default_factory=list)  # read-only data, sorted by address
    variables: list[tuple[int, bytes]] = field(default_factory=list)  # the first values of writable data
    pointers: dict[int, Integer] = field(default_factory=dict)  # constant words that hold an address
    unrelocated: Term | None = None  # stands for each address that a disassembled object shows as zero
    positions: dict[int, tuple[int, int | None]] = field(default_factory=dict)  # line and column
    has_offsets: bool = True
    source_at: Callable[[int], SourceLine | None] = lambda _: None
    warnings: list[str] = field(default_factory=list)

    def function_at(self, address: int) -> tuple[int, str]:
        return self.functions[bisect.bisect_right(self.functions, address, key=lambda each: each[0]) - 1]

    def locate(self, address: int, instruction: str) -> Location:
        start, function = self.function_at(address)
        line, column = self.positions.get(address, (None, None))
        offset = address - start if self.has_offsets else None
        provenance = self.ops[address].provenance
        return Location(
            self.path, line, instruction, function, column, offset, provenance, None, self.source_at(address)
        )

    def constant(self, address: int, size: int) -> Integer | None:
        if address & ~3 in self.pointers:
            return self.pointers.get(address) if size == 4 else None
        index = bisect.bisect_right(self.constants, address, key=lambda each: each[0])
        if not index:
            return None
        start, data = self.constants[index - 1]
        found = data[address - start : address - start + size]
        return int.from_bytes(found, "little") if len(found) == size else None


def recorded_arch(isa_string: str) -> Arch | None:
    """From a RISC-V architecture string such as `rv32i2p0_m2p0_xtttensixwh1p0`."""
    return next((arch for arch in ARCHES if re.search(f"xtt(tensix)?{arch}", isa_string)), None)
