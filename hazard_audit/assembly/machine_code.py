"""Decodes assembled code and applies its relocations, for both ELF files and disassembly."""

import struct
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.terms import Integer, add
from hazard_audit.assembly.expressions import split_address
from hazard_audit.assembly.program import Op
from hazard_audit.assembly.riscv import AUIPC, decode
from hazard_audit.assembly.values import wrap


class Relocation(Struct, frozen=True):
    kind: str  # without `R_RISCV_`
    target: Integer


def decode_code(
    start: int, data: bytes, relocations: Mapping[int, Relocation], known: Mapping[int, Op] | None = None
) -> dict[int, Op]:
    """`known` holds the instructions whose words `data` lacks."""
    ops: dict[int, Op] = {}
    after_auipc = False
    for index, (word,) in enumerate(struct.iter_unpack("<I", data[: len(data) & ~3])):
        address = start + 4 * index
        op = known[address] if known and address in known else decode(word, address)
        if address in relocations and op.kind not in ("tensix", "stop"):
            op = _relocated(op, relocations[address])
        if after_auipc and op.kind == "jalr" and op.rs1 == ops[address - 4].rd:
            op = Op("jal", op.rd, imm=wrap(add(ops[address - 4].imm, op.imm)))
        ops[address] = op
        after_auipc = word & 0x7F == AUIPC
    return ops


def _relocated(op: Op, relocation: Relocation) -> Op:
    match relocation.kind:
        case "HI20":
            return replace(op, imm=wrap(split_address(relocation.target)[0]))
        case "LO12_I" | "LO12_S":
            return replace(op, imm=wrap(split_address(relocation.target)[1]))
        case "BRANCH" | "JAL" | "CALL" | "CALL_PLT" | "PCREL_HI20":
            return replace(op, imm=wrap(relocation.target))
        case "PCREL_LO12_I" | "PCREL_LO12_S":
            return replace(op, imm=0)
        case "GOT_HI20" | "TPREL_HI20":
            return Op("other", op.rd)
    return op
