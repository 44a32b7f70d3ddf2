"""From the compiler's patterns to instructions: what its machine description leaves unsaid."""

import re
from typing import NamedTuple

ALL_MODS = tuple(range(16))
_EVEN, _ODD = ALL_MODS[::2], ALL_MODS[1::2]

_BUILTINS = "sfpi-gcc rvtt-insn.def and rvtt-protos.h (kinginu/sfpi-gcc 25e8b1f, 78c7885)"
_CONSTANTS = "tenstorrent/sfpi 7.69.0 include/sfpi_constants.h"


class Family(NamedTuple):
    """Patterns that print only some mods of an instruction. Both names are regular expressions."""

    mnemonic: str
    pattern: str
    mods: tuple[int, ...]
    source: str
    ends_with_mod: bool = False  # a number as the template's last operand is then the only mod


# The first match holds.
FAMILIES = (
    Family("SFPIADD|SFPSHFT|SFPSET(EXP|MAN|SGN)", "sfp[a-z]+_v", _EVEN, _BUILTINS),
    Family("SFPIADD|SFPSHFT|SFPSET(EXP|MAN|SGN)", "sfp[a-z]+_i", _ODD, _BUILTINS),
    Family("SFPAND|SFPOR", "sfp(and|or)(_lv)?_bh", (1,), _BUILTINS),
    Family("SFPCONFIG", "sfpwriteconfig_v", _EVEN, _BUILTINS, ends_with_mod=True),
    Family("SFPCONFIG", "sfpwriteconfig_i", _ODD, _BUILTINS, ends_with_mod=True),
    Family("SFPMOV", "sfpassign|sfpreadconfig", ALL_MODS, "sfpi-gcc rvtt.md@48ba201", ends_with_mod=True),
    Family("SFPLUTFP32", "sfplutfp32_3r", ALL_MODS[8:], _CONSTANTS),
    Family("SFPLUTFP32", "sfplutfp32_6r", ALL_MODS[:8], _CONSTANTS),
    Family("SFPSHFT2", "sfpshft2_copy4", (0,), _CONSTANTS),
    Family("SFPSHFT2", "sfpshft2_subvec_copy4", (1,), _CONSTANTS),
    Family("SFPSHFT2", "sfpshft2_subvec_shfl1_copy4", (2,), _CONSTANTS),
    Family("SFPSHFT2", "sfpshft2_subvec_shfl1", (3, 4), _CONSTANTS),
)

_MACRO_SUFFIXES = {"SFPSTOCHRND": "SFP_STOCH_RND", "SFPBANKDONE": "SFPNOP"}


def macro_suffix(assembler_mnemonic: str) -> str:
    """The `TTI_` suffix of an instruction as the assembler spells it."""
    word = assembler_mnemonic.upper()
    return _MACRO_SUFFIXES.get(word, word.removeprefix("TT"))


def pattern_mods(mnemonic: str, pattern: str, last_operand: str) -> tuple[int, ...]:
    """The mods that a pattern can print. One of no known family covers them all."""
    for family in FAMILIES:
        if re.fullmatch(family.mnemonic, mnemonic) and re.fullmatch(rf"\*?rvtt_({family.pattern})(_.*)?", pattern):
            is_literal = family.ends_with_mod and last_operand in map(str, ALL_MODS)
            return (int(last_operand),) if is_literal else family.mods
    return ALL_MODS
