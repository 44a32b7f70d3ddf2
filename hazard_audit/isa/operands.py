"""Which LRegs each SFPU instruction reads and writes.

A role is one character: `A` to `D` for a register field, a digit for that LReg, `*` for the register that LReg7 names.
Sources: each instruction's page in tt-isa-documentation (Wormhole at 3930471, Blackhole at 585749d, SFPSHFT2 at a052bcc
and 119997d), and for Quasar LLK's assembly.yaml.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from hazard_audit.isa.arch import Arch

MAD_CLASS = frozenset({"SFPMAD", "SFPADD", "SFPMUL", "SFPMUL24", "SFPADDI", "SFPMULI", "SFPLUT", "SFPLUTFP32"})
SHUFFLE_MODS = (2, 3, 4)
FIRST_CONSTANT, FIRST_TEMPLATE, STAGING = 8, 12, 16
NEVER_CAPTURED = frozenset({"SFPCONFIG", "SFPLOADMACRO", "SFPNOP"})
EVERY_REGISTER = "01234567"
# LaneConfig's DISABLE_BACKDOOR_LOAD and ENABLE_DEST_INDEX.
CAPTURE_OFF, DEST_INDEX = 2, 4
LANE_CONFIG = 15  # as SFPCONFIG's destination
ZERO, MINUS_ONE = 9, 11  # the LRegs that hold them
# These touch nothing but the registers that their operands name, and for loads and stores Dst and its counters.
PURE = frozenset(
    f"SFP{name}"
    for name in "MAD ADD MUL ADDI MULI MUL24 LOAD LOADI STORE MOV ABS NOT AND OR XOR SHFT IADD "  # noqa: SIM905
    "LZ EXEXP EXMAN SETEXP SETMAN SETSGN DIVP2 ARECIP NONLINEAR".split()
)

# Wormhole SFPSHFT2.md at a052bcc: these may not follow a shuffle, and nor may an SFPSHFT2 that is no shuffle.
BARRED_AFTER_SHUFFLE = frozenset(
    f"SFP{name}"
    for name in "ABS AND CAST DIVP2 EXEXP EXMAN IADD LZ MOV NOT OR SETEXP SETMAN SETSGN SHFT _STOCH_RND XOR".split()  # noqa: SIM905
)


class Roles(NamedTuple):
    reads: str
    writes: str = "D"


def _mad_destination(reads: str, mod: int) -> Roles:
    return Roles(reads + "7", "*") if mod & 8 else Roles(reads)


def _shift(arch: Arch, mod: int) -> Roles:
    amount = "" if mod & 1 else "C"
    data_in_c = mod & 4 if arch == "qsr" else arch == "bh" and mod & 5 == 5
    return Roles(("C" if data_in_c else "D") + amount)


def _shift2(arch: Arch, mod: int) -> Roles:
    data = "D" if arch == "qsr" else "B"
    by_mod = {0: Roles("123", "0123"), 1: Roles("0123", "0123"), 2: Roles("123C", "0123"), 6: Roles(data)}
    return by_mod.get(mod, Roles("C" if mod in SHUFFLE_MODS else data + "C"))


def _table_reads(arch: Arch, six_entries: bool) -> str:
    return "3" if arch == "qsr" else "0123456" if six_entries else "0123"


_ROLES: dict[str, Callable[[Arch, int], Roles]] = {
    "MAD ADD MUL MUL24": lambda arch, mod: _mad_destination("*7BC" if mod & 4 else "ABC", mod),
    "ADDI MULI": lambda arch, mod: _mad_destination("*7" if arch == "qsr" and mod & 4 else "D", mod),
    "LUT": lambda arch, mod: _mad_destination(_table_reads(arch, False), mod),
    "LUTFP32": lambda arch, mod: _mad_destination(_table_reads(arch, mod & 10 != 10), mod),
    "LOAD LOADMACRO": lambda arch, mod: Roles("D" if mod in (14, 15) else ""),
    "LOADI": lambda arch, mod: Roles("D" if mod in (8, 10) else ""),
    "STORE": lambda arch, mod: Roles("" if mod == 11 and arch != "qsr" else "D", ""),
    "NOP ENCC PUSHC POPC COMPC": lambda arch, mod: Roles("", ""),
    "ABS NOT LZ EXEXP EXMAN DIVP2 CAST NONLINEAR": lambda arch, mod: Roles("C"),
    "MOV": lambda arch, mod: Roles("" if mod & 8 else "C"),
    "IADD SETEXP SETMAN SETSGN": lambda arch, mod: Roles("C" if mod & 1 else "CD"),
    "XOR": lambda arch, mod: Roles("CD"),
    "AND OR": lambda arch, mod: Roles("CB" if arch == "bh" and mod & 1 else "CD"),
    "SHFT": _shift,
    "SHFT2": _shift2,
    "GT LE": lambda arch, mod: Roles("CD", "D" if mod & 8 else ""),
    "ARECIP": lambda arch, mod: Roles("CB" if mod == 1 else "C"),
    "SETCC": lambda arch, mod: Roles("" if mod & 9 else "C", ""),
    "TRANSP": lambda arch, mod: Roles(EVERY_REGISTER, EVERY_REGISTER),
    "SWAP": lambda arch, mod: Roles("CD", "CD"),
    "CONFIG": lambda arch, mod: Roles("" if mod & 1 else "0", ""),
    "_STOCH_RND": lambda arch, mod: Roles("CB" if mod in (4, 5) else "C"),
}
_BY_MNEMONIC = {f"SFP{name}": roles for names, roles in _ROLES.items() for name in names.split()}


@cache
def roles(arch: Arch, mnemonic: str, mod: int) -> Roles | None:
    """None for an instruction that no source describes."""
    describe = _BY_MNEMONIC.get(mnemonic)
    return describe(arch, mod) if describe else None


def config_reads_register(arch: Arch, destination: int, mod: int) -> bool:
    """A template always comes from LReg0, and destinations 9 and 10 do nothing (SFPCONFIG.md at 47385dd)."""
    if arch != "qsr" and (destination < 4 or destination in (9, 10)):
        return destination < 4
    return not mod & 1


def changes_lane_enables(mnemonic: str, mod: int) -> bool:
    if mnemonic == "SFPIADD":
        return mod & 12 != 4
    if mnemonic in ("SFPEXEXP", "SFPLZ"):
        return bool(mod & 10)
    return mnemonic in ("SFPSETCC", "SFPCOMPC", "SFPPOPC") or (mnemonic in ("SFPGT", "SFPLE") and bool(mod & 3))


# The consumers whose reads Blackhole's SFPMAD.md discusses. A compiler rule on any other is newer than the page.
SCOREBOARD_PAGE_COVERS = frozenset({"SFPAND", "SFPOR", "SFPIADD", "SFPSHFT", "SFPCONFIG", "SFPSWAP", "SFPSHFT2"})
