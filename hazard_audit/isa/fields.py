"""Where each named operand lies in an instruction word.

Names and positions are those of the architecture's `ckernel_ops.h`. The tables here give one name to what the
architectures spell differently, and the true width where the hardware reads less than the macro leaves room for.
"""

from functools import cache

from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.encoding import UNUSED, Encoding
from hazard_audit.isa.units import CONFIG_STORE, Unit, unit_of

OPERAND_BITS = 24
Layout = dict[str, tuple[int, int]]  # shift and width, by name

_COMMON_NAMES = {
    **dict.fromkeys(("pool_addr_mode", "sfpu_addr_mode", "AddrMode"), "addr_mode"),
    **dict.fromkeys(("where", "dest_reg_addr"), "dst"),
    **dict.fromkeys(("clear_ab_vld", "cleardvalid"), "clear_dvalid"),
    "movb2d_instr_mod": "instr_mod",
    "CfgRegAddr": "CfgReg",
    "zmask_lo16_or_loop_count": "zmask_lo16",
    "imm16_math": "imm16",
}
_WIDEST = {"execute_while_loading": 1, "FlushSpec": 4, "rnd_mode": 2, "pool_addr_mode": 2, "dst": 11}
_REGISTERS: Layout = {"A": (16, 4), "B": (12, 4), "C": (8, 4), "D": (4, 4), "mod": (0, 4)}
_LOAD_REGISTERS: Layout = {"D": (20, 4), "mod": (16, 4)}
_LOAD_LIKE = ("SFPLOAD", "SFPLOADI", "SFPLOADMACRO", "SFPSTORE", "SFPLUT")
_QUASAR_ADDRESS: Layout = {"dst": (0, 11), "in_srcs": (10, 1)}
_MACRO: Layout = {"sequence": (22, 2), "D_low": (20, 2), "D_high": (0, 1)}
_PARTS: dict[tuple[Arch, str], Layout] = {
    ("wh", "SFPLOADMACRO"): _MACRO,
    ("bh", "SFPLOADMACRO"): _MACRO,
    ("qsr", "SFPLOADMACRO"): _MACRO | _QUASAR_ADDRESS,
    ("qsr", "SFPLOAD"): _QUASAR_ADDRESS,
    ("qsr", "SFPSTORE"): _QUASAR_ADDRESS,
    ("bh", "MOP"): {"outer_count": (10, 10), "inner_count": (0, 10)},
    ("qsr", "MOP"): {"outer_count": (9, 10), "inner_count": (0, 9)},
    ("wh", "MOP_CFG"): {"mask": (0, 16)},
    ("bh", "MOP_CFG"): {"mask": (0, 16)},
    ("qsr", "MOP_CFG"): {"mask": (0, 16)},
}


def room_for(encoding: Encoding, shift: int) -> int:
    """The bits from an operand's shift up to the next operand, or to the opcode."""
    return min((each for each in encoding.shifts if each > shift), default=OPERAND_BITS) - shift


@cache
def layout(arch: Arch, mnemonic: str) -> Layout:
    """A checkout may define an instruction that only another architecture's table has."""
    fields: Layout = {"CfgReg": (0, 16)} if mnemonic == CONFIG_STORE else {}
    encoding = next(filter(None, (builtin_encodings(each).get(mnemonic) for each in (arch, *ARCHES))), None)
    for name, shift in zip(encoding.parameters, encoding.shifts, strict=True) if encoding else ():
        if encoding and shift != UNUSED:
            width = min(room_for(encoding, shift), _WIDEST.get(name, OPERAND_BITS))
            fields[_COMMON_NAMES.get(name, name)] = shift, width
    if unit_of(mnemonic) is Unit.SFPU:
        fields |= _LOAD_REGISTERS if mnemonic in _LOAD_LIKE else _REGISTERS
    return fields | _PARTS.get((arch, mnemonic), {})
