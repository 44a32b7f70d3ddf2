"""Tensix mnemonics as the sfpi assembler reads them: destination first, unlike the `TTI_` macros."""

import re

from hazard_audit.assembly.riscv_text import REGISTERS
from hazard_audit.assembly.words import UndecodableError, fields_of
from hazard_audit.isa.arch import ARCH_NAMES, Arch
from hazard_audit.isa.builtin import builtin_encodings

# Each operand's shift and width. `mode` and `address` move between architectures.
_FIELDS = {
    "m": (0, 4),
    "D": (4, 4),
    "C": (8, 4),
    "B": (12, 4),
    "A": (16, 4),
    "imm12": (12, 12),
    "imm16": (8, 16),
    "imm5": (16, 5),
    "rounding": (21, 3),
    "value": (0, 16),
    "format": (16, 4),
    "L": (20, 4),
    "sequence": (22, 2),
    "SrcS": (10, 1),
    "done": (11, 1),
}
# By mnemonic without `SFP`. The number of operands tells a mnemonic's forms apart.
_FORMS = {
    name: [form.split() for form in forms.split("|")]
    for names, forms in {
        "MAD": "D A B C m",
        "ADD": "D B C m | D A B C m",
        "MUL MUL24": "D A B m | D A B C m",
        "ADDI MULI CONFIG": "D imm16 m",
        "LOADI": "L value format",
        "LOAD STORE": "L address format mode | L address format mode SrcS done",
        "LOADMACRO": "sequence split address format mode | sequence split address format mode done",
        "IADD SHFT SHFT2 DIVP2 SETEXP SETMAN SETSGN GT LE": "D C imm12 m",
        "MOV ABS LZ EXEXP EXMAN CAST NONLINEAR": "D C m",
        "ARECIP": "D C m | D B C m",
        "AND OR": "D C | D B C m",
        "XOR NOT": "D C",
        "SWAP": "D C m | D C imm12 m",
        "_STOCH_RND": "D B C imm5 m rounding",
        "LUT": "L format",
        "LUTFP32": "D m",
        "SETCC": "C imm12 m",
        "ENCC": "imm12 m",
        "PUSHC POPC": "m",
        "COMPC TRANSP": "",
    }.items()
    for name in names.split()
}
_IMPLIED = {"SFPADD": ("A", 10), "SFPMUL": ("C", 9), "SFPMUL24": ("C", 9)}
_RENAMED = {"SFPSTOCHRND": "SFP_STOCH_RND", "SFPBANKDONE": "SFPNOP"}
_LREG = re.compile(r"[Ll](\d\d?)")
_REGISTER_FIELDS = ("A", "B", "C", "D", "L", "split")


def is_tensix_mnemonic(name: str) -> bool:
    return name.lower().startswith(("sfp", "tt"))


def assemble(text: str, arch: Arch) -> tuple[int, int]:
    """The word, and the mask of the operands that are given as RISC-V registers."""
    spelling, *operands = text.replace(",", " ").split()
    mnemonic = _RENAMED.get(spelling.upper(), spelling.upper().removeprefix("TT"))
    encoding = builtin_encodings(arch).get(mnemonic)
    if not encoding:
        raise UndecodableError("unknown-instruction", f"{ARCH_NAMES[arch]} has no instruction {spelling}", mnemonic)
    mode_shift = 14 if arch == "wh" else 13
    fields = _FIELDS | {"mode": (mode_shift, 16 - mode_shift), "address": (0, mode_shift)}
    forms = _FORMS.get(mnemonic[3:]) if mnemonic.startswith("SFP") else None
    if forms is None:
        # The others take their operands in the order of the macro.
        widths = dict(fields_of(encoding))
        places = zip(encoding.parameters, encoding.shifts, strict=True)
        fields = {name: (shift, widths.get(shift, 0)) for name, shift in places if shift >= 0}
        forms = [list(fields), []] if mnemonic == "SFPNOP" else [list(fields)]
        if mnemonic == "INCRWC":  # Quasar's macro has another order, but its mnemonic does not
            forms = [["rwc_cr", "rwc_d", "rwc_b", "rwc_a"]]
    form = next((form for form in forms if len(form) == len(operands)), None)
    if form is None:
        raise UndecodableError("operand-count", f"{spelling} cannot take {len(operands)} operands", mnemonic)
    if mnemonic == "SFPSTORE" and _LREG.fullmatch(operands[1]):
        operands[:2] = operands[1], operands[0]  # older releases put the address first

    word, unknown = encoding.opcode << 24, 0
    if mnemonic in _IMPLIED and _IMPLIED[mnemonic][0] not in form:
        name, register = _IMPLIED[mnemonic]
        word |= register << fields[name][0]
    for name, operand in zip(form, operands, strict=True):
        if name == "split":
            register = _number(operand, name, mnemonic)
            word |= (register & 3) << 20 | register >> 2 & 1
            continue
        shift, width = fields[name]
        if operand in REGISTERS and name not in _REGISTER_FIELDS:
            unknown |= (1 << width) - 1 << shift
        else:
            word |= (_number(operand, name, mnemonic) & (1 << width) - 1) << shift
    return word, unknown & ~word


def _number(operand: str, field: str, mnemonic: str) -> int:
    register = _LREG.fullmatch(operand)
    try:
        value = int(register[1]) if register else int(operand, 0)
    except ValueError:
        raise UndecodableError("parse-error", f"cannot read the operand {operand}", mnemonic) from None
    if field in _REGISTER_FIELDS and not 0 <= value < 16:
        raise UndecodableError("parse-error", f"there is no register {operand}", mnemonic)
    return value
