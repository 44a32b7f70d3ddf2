"""Which general-purpose registers a Wormhole or Blackhole instruction reads, and which a load fills.

Sources: each instruction's page in tt-isa-documentation, Wormhole at 3930471.
"""

from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Integer, derive

_ARITHMETIC = frozenset(f"{name}DMAREG" for name in ("ADD", "SUB", "MUL", "BITWOP", "SHIFT", "CMP"))


def aligned_four(index: Integer, wide: Integer | bool = True) -> list[Integer]:
    """The group that a 128-bit access covers. Where the width is unknown, only `index` itself is certain."""
    if wide == 0:
        return [index]
    if isinstance(index, int) and isinstance(wide, int):
        return list(range(index & ~3, (index & ~3) + 4))
    return [index, derive("a neighbour of {}", [index])]


def _is_zero(value: Integer) -> Integer:
    return int(value == 0) if isinstance(value, int) else value


def _whole_register(half: Integer) -> Integer:
    return half >> 1 if isinstance(half, int) else derive("{} / 2", [half])


def gprs_read(instruction: Instruction) -> list[Integer]:
    field = instruction.field
    match instruction.mnemonic:
        case name if name in _ARITHMETIC:
            second, is_constant = field(6, 6), field(23, 1)
            if not isinstance(is_constant, int):
                second = derive("{} unless {}", [second, is_constant])
            return [field(0, 6)] if is_constant == 1 else [field(0, 6), second]
        case "WRCFG":
            return aligned_four(field(16, 8), field(15, 1))
        case "REG2FLOP":
            return aligned_four(field(0, 6), _is_zero(field(22, 2)))
        case "LOADIND":
            return [field(0, 6), _whole_register(field(14, 8))]
        case "STOREIND":
            return [field(0, 6), _whole_register(field(14, 7)), *aligned_four(field(6, 6), _is_zero(field(21, 2)))]
        case "ATSWAP":
            return [field(0, 6), *aligned_four(field(6, 6))]
        case "ATINCGET":
            return [field(0, 6), field(6, 6)]
        case "ATINCGETPTR" | "ATCAS":
            return [field(0, 6)]
        case "STOREREG":
            return [field(18, 6)]
    return []


def gprs_filled(instruction: Instruction) -> list[Integer]:
    field = instruction.field
    match instruction.mnemonic:
        case "LOADIND":
            return aligned_four(field(6, 6), _is_zero(field(22, 2)))
        case "LOADREG":
            return [field(18, 6)]
        case "RDCFG":
            return [field(16, 8)]
    return [field(6, 6)]
