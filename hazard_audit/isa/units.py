"""Execution units, and how STALLWAIT names them.

Sources: tt-isa-documentation STALLWAIT.md (Wormhole at 00ff536, Blackhole at 0553cc7), ScalarUnit.md and MatrixUnit.md
at 3930471, SFPLOADMACRO.md at 0b4ef86, and LLK's ckernel_instr_params.h.
"""

import re
from enum import Enum
from functools import cache

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.operands import MAD_CLASS

# What the rules see beside Tensix instructions. None of it fills a slot, is recorded, or is held back by a wait.
ENTRY = "ENTRY"  # whatever ran before an entry point
COMPILED = "SFPI"  # sfpi arithmetic, which may issue nothing
CONFIG_STORE, CONFIG_LOAD = "RISCV_CFG_STORE", "RISCV_CFG_LOAD"
CORE_SYNC = "RISCV_SYNC"  # the RISC-V core waits for the coprocessor
BODY_END = "RISCV_BODY_END"  # the callable of `load_replay_buf` returns
VECTOR_SET, VECTOR_USE, VECTOR_DEAD = "RISCV_VECTOR_SET", "RISCV_VECTOR_USE", "RISCV_VECTOR_DEAD"
EVENTS = (ENTRY, COMPILED, CONFIG_STORE, CONFIG_LOAD, CORE_SYNC, BODY_END, VECTOR_SET, VECTOR_USE, VECTOR_DEAD)

EVERY_BLOCK_BIT = 0x1FF
DEFAULT_BLOCK_MASK = 0x40
DEFAULT_WAIT_MASK: dict[Arch, int] = {"wh": 0x7F, "bh": 0x0F}


class Unit(Enum):
    """The value is the STALLWAIT block bits that hold the unit's instructions back."""

    SFPU = 0x100
    CONFIG = 0x80
    FPU = 0x40
    SCALAR = 0x21
    MOVER = 0x11
    UNPACK = 0x9
    PACK = 0x5
    SYNC = 0x2
    MISC = 0x1
    NONE = 0


_MEMBERS = {
    Unit.NONE: "|".join(("NOP", "REPLAY", "MOP", "MOP_CFG", "RESOURCEDECL", *EVENTS)),
    Unit.SFPU: r"SFP.*",
    Unit.CONFIG: r"WRCFG|RDCFG|SETC16|RMWCIB.*|CFGSHIFTMASK.*|STREAMWRCFG",
    Unit.FPU: r"MVMUL.*|ELW.*|DOTPV|.*POOL.*|.*CONV3.*|MOV.*|ZERO.*|SHIFTX.|TRNSPSRC.|(SET|INC)RWC|CLEARDVALID"
    r"|CLREXPHIST|GATESRCRST|SETASHRM.*|SETIBRWC|SETPKEDGOF|RAREB",
    Unit.SCALAR: r".*DMAREG|.*GPR|(LOAD|STORE)(IND|REG)|AT(CAS|SWAP|INCGET.*)|REG2FLOP|FLUSHDMA|DMANOP",
    Unit.MOVER: r"XMOV",
    Unit.UNPACK: r"UNPACR.*",
    Unit.PACK: r"PACR.*",
    Unit.SYNC: r"SEM.*|ATGETM|ATRELM|STALLWAIT|STREAMWAIT",
}

# Conditions by their name in `p_stall`: a mask, but on Quasar an index.
WAIT_CONDITIONS: dict[Arch, dict[str, int]] = {
    "wh": {"THCON": 0x1, "UNPACK0": 0x2, "UNPACK1": 0x4, "PACK": 0x78, "MATH": 0x80}
    | {"SRCA_VLD": 0x400, "SRCB_VLD": 0x800, "TRISC_CFG": 0x2000, "WAIT_SFPU": 0x4000},
    "bh": {"THCON": 0x1, "UNPACK0": 0x2, "UNPACK1": 0x4, "PACK": 0x8, "MATH": 0x10}
    | {"SRCA_VLD": 0x80, "SRCB_VLD": 0x100, "TRISC_CFG": 0x400, "WAIT_SFPU": 0x800, "CFGEXU": 0x1000},
    "qsr": {"THCON": 1, "MATH": 12, "SRCA_VLD": 17, "SRCB_VLD": 18, "WAIT_SFPU": 22, "CFGEXU": 23},
}
FIRST_PACKER_BIT = 3  # Wormhole has a condition for each of its four packers
BLOCK_NAMES = {
    Unit.SFPU: "STALL_SFPU",
    Unit.CONFIG: "STALL_CFG",
    Unit.FPU: "STALL_MATH",
    Unit.SCALAR: "STALL_THCON",
    Unit.MOVER: "STALL_XMOV",
    Unit.UNPACK: "STALL_UNPACK",
    Unit.PACK: "STALL_PACK",
}
# A thread has one wait at a time. Wormhole's SEMWAIT takes the place of one that does not block it (SEMWAIT.md at
# 2537675).
HELD_BY_ANY_WAIT: dict[Arch, tuple[str, ...]] = {
    "wh": ("STALLWAIT",),
    "bh": ("STALLWAIT", "SEMWAIT", "STREAMWAIT"),
    "qsr": ("STALLWAIT",),
}
REPLACES_A_WAIT: dict[Arch, tuple[str, ...]] = {"wh": ("SEMWAIT",), "bh": (), "qsr": ()}

SCALAR_ARITHMETIC = frozenset(f"{name}DMAREG" for name in ("ADD", "SUB", "MUL", "BITWOP", "SHIFT", "CMP"))
# ZEROACC is left out because its write takes one cycle.
DST_WRITERS = frozenset(
    {"MVMUL", "DOTPV", "GAPOOL", "GMPOOL", "ELWMUL", "ELWADD", "ELWSUB", "MOVA2D", "MOVDBGA2D", "MOVB2D", "MOVDBGB2D"}
)
# LLK's convention: these address modifiers move no counter.
STILL_ADDRESS_MODES = (3, 7)
QUASAR_STILL_MODE = 7
CLEARS_ALL_ROWS = (3, 7)  # ZEROACC's modes

# What a row can name beside mnemonics and, in lower case, units.
_CLASSES = {
    "any": "(?!(" + "|".join(EVENTS) + ")$).*",
    "multiply-add": "|".join(MAD_CLASS),
    "fpu-arithmetic": r"ELW.*|MVMUL.*|DOTPV|GAPOOL|GMPOOL",
    "fpu-move": r"MOV.*",
    "fpu-dst": "|".join({*DST_WRITERS, "MOVD2A", "MOVD2B", "ZEROACC"}),
    "config-write": r"WRCFG|RMWCIB.|CFGSHIFTMASK",
    "dst-writer": "|".join(DST_WRITERS),
    "dst-load": r"SFPLOAD|SFPLOADMACRO",
    "scalar-write": "|".join({"SETDMAREG", *SCALAR_ARITHMETIC}),
    "config-user": r"(?!UNPACR_NOP$|PACR_SETREG$|(SET|INC)RWC$|CLEARDVALID$)"
    rf"(SFPLOAD|SFPLOADMACRO|SFPSTORE|XMOV|UNPACR.*|PACR.*|{_MEMBERS[Unit.FPU]})",
}

_HELD_SLOTS = {
    2: r"UNPACR|REG2FLOP|FLUSHDMA",
    3: r"(ADD|SUB|MUL|BITWOP|SHIFT|CMP)DMAREG|(LOAD|STORE)(IND|REG)|AT(CAS|SWAP|INCGET.*)",
}


class SubUnit(Enum):
    """The parts of the SFPU that a macro schedules work on, in the order of a sequence's bytes."""

    Simple = 0
    MAD = 1
    Round = 2
    Store = 3


@cache
def unit_of(mnemonic: str) -> Unit:
    return next((unit for unit, members in _MEMBERS.items() if re.fullmatch(members, mnemonic)), Unit.MISC)


@cache
def block_bits(mnemonic: str) -> int:
    return unit_of(mnemonic).value


@cache
def is_among(mnemonic: str, names: str, but: str = "") -> bool:
    """Each of the space-separated names is a unit in lower case, a class, or a regular expression."""
    if but and is_among(mnemonic, but):
        return False
    unit = unit_of(mnemonic).name.lower()
    return any(name == unit or re.fullmatch(_CLASSES.get(name, name), mnemonic) for name in names.split())


@cache
def slots_filled(arch: Arch, mnemonic: str) -> int:
    """The fewest cycles for which the instruction holds its thread."""
    held = (slots for slots, members in _HELD_SLOTS.items() if arch != "qsr" and re.fullmatch(members, mnemonic))
    return 0 if mnemonic in EVENTS else next(held, 1)


def sub_unit_of(mnemonic: str) -> SubUnit | None:
    """None for loads and SFPNOP, which no macro can displace."""
    if mnemonic in MAD_CLASS:
        return SubUnit.MAD
    if mnemonic in ("SFPSHFT2", "SFP_STOCH_RND"):
        return SubUnit.Round
    if mnemonic == "SFPSTORE":
        return SubUnit.Store
    return SubUnit.Simple if unit_of(mnemonic) is Unit.SFPU and not mnemonic.startswith(("SFPLOAD", "SFPNOP")) else None
