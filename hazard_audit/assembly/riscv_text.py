"""RV32 instructions and pseudo-instructions as the assembler reads them."""

import re
from collections.abc import Callable, Sequence

from hazard_audit.analysis.terms import Integer, scale
from hazard_audit.assembly.program import RA, Op
from hazard_audit.assembly.riscv import BRANCHES, LOAD_SIZES, RETURN, STORE_SIZES
from hazard_audit.assembly.values import OPERATIONS, wrap

REGISTER_NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
)
REGISTERS = {name: n for n, name in enumerate(REGISTER_NAMES)} | {f"x{n}": n for n in range(32)} | {"fp": 8}

_IMMEDIATE_FORMS = {f"{kind}i": kind for kind in OPERATIONS} | {"sltiu": "sltu"}
# Each pseudo-instruction, as a real one whose numbered operands are its own.
_ALIASES: dict[str, tuple[str, tuple[int | str, ...]]] = {
    **dict.fromkeys(("li", "la", "lla"), ("addi", (0, "zero", 1))),
    **{f"{name}z": (name, (0, "zero", 1)) for name in ("beq", "bne", "blt", "bge")},
    "nop": ("addi", ("zero", "zero", "0")),
    "mv": ("addi", (0, 1, "0")),
    "not": ("xori", (0, 1, "-1")),
    "neg": ("sub", (0, "zero", 1)),
    "seqz": ("sltiu", (0, 1, "1")),
    "snez": ("sltu", (0, "zero", 1)),
    "sltz": ("slt", (0, 1, "zero")),
    "sgtz": ("slt", (0, "zero", 1)),
    "sgt": ("slt", (0, 2, 1)),
    "sgtu": ("sltu", (0, 2, 1)),
    "zext.b": ("andi", (0, 1, "255")),
    "zext.h": ("pack", (0, 1, "zero")),
    "blez": ("bge", ("zero", 0, 1)),
    "bgtz": ("blt", ("zero", 0, 1)),
    "bgt": ("blt", (1, 0, 2)),
    "ble": ("bge", (1, 0, 2)),
    "bgtu": ("bltu", (1, 0, 2)),
    "bleu": ("bgeu", (1, 0, 2)),
    "j": ("jal", ("zero", 0)),
    "jump": ("jal", ("zero", 0)),
    "tail": ("jal", ("zero", 0)),
}
_MEMORY_OPERAND = re.compile(r"(.*)\(\s*(\w+)\s*\)")

Evaluate = Callable[[str], Integer]


def parse(mnemonic: str, operands: Sequence[str], evaluate: Evaluate) -> Op:
    """Raises ValueError if the operands do not fit the mnemonic."""
    try:
        if mnemonic in _ALIASES:
            mnemonic, order = _ALIASES[mnemonic]
            operands = [each if isinstance(each, str) else operands[each] for each in order]
        return _parse(mnemonic, operands, lambda text: wrap(evaluate(text)))
    except LookupError as error:
        raise ValueError("an operand is missing, or is not a register") from error


def _address(operand: str, evaluate: Evaluate) -> tuple[int, Integer]:
    if operand in REGISTERS:
        return REGISTERS[operand], 0
    if (parts := _MEMORY_OPERAND.fullmatch(operand)) and parts[2] in REGISTERS:
        return REGISTERS[parts[2]], evaluate(parts[1] or "0")
    return 0, evaluate(operand)


def _parse(mnemonic: str, operands: Sequence[str], evaluate: Evaluate) -> Op:
    def register(index: int) -> int:
        return REGISTERS[operands[index]]

    if mnemonic in OPERATIONS and operands[2] in REGISTERS:
        return Op(mnemonic, register(0), register(1), register(2))
    if mnemonic in OPERATIONS or mnemonic in _IMMEDIATE_FORMS:
        return Op(_IMMEDIATE_FORMS.get(mnemonic, mnemonic), register(0), register(1), imm=evaluate(operands[2]))
    if mnemonic in BRANCHES.values():
        return Op(mnemonic, 0, register(0), register(1), evaluate(operands[2]))
    if mnemonic in LOAD_SIZES:
        base, offset = _address(operands[1], evaluate)
        return Op(mnemonic, register(0), base, imm=offset)
    if mnemonic in STORE_SIZES:
        base, offset = _address(operands[1], evaluate)
        return Op(mnemonic, 0, base, register(0), offset)
    match mnemonic:
        case "lui" | "auipc" if operands[1].startswith("%"):
            return Op("add", register(0), imm=evaluate(operands[1]))
        case "lui":
            return Op("add", register(0), imm=wrap(scale(evaluate(operands[1]), 1 << 12)))
        case "jal" | "call":
            return Op("jal", register(0) if len(operands) > 1 else RA, imm=evaluate(operands[-1].partition("@")[0]))
        case "jr" | "jalr":
            links = mnemonic == "jalr" and len(operands) > 1
            base, offset = _address(operands[links], evaluate)
            offset = evaluate(operands[-1]) if len(operands) > links + 1 else offset
            return Op("jalr", register(0) if links else RA if mnemonic == "jalr" else 0, base, imm=offset)
        case "ret" | "mret":
            return RETURN
        case "unimp":
            return Op("stop")
    return Op("other", REGISTERS.get(operands[0], 0) if operands else 0)
