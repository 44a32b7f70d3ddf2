"""Which instructions use which backend configuration word.

No page lists this; it is spread over the functional models. So a use is certain only for the fields named here as
such, and merely possible for the rest. Field names and addresses come from each architecture's cfg_defines.h.
"""

import re
from functools import cache
from typing import NamedTuple

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_macros

STATE_ID_ADDRESS = 0


class Users(NamedTuple):
    name: str
    certain: frozenset[str]
    possible: frozenset[str]


# Field names, those that certainly use them, and those that may.
_FIELDS = (
    (r"THCON_SEC0_REG(0_|2_|3_Base_address)|UNP0_ADDR_\w+_REG_1_", "unpacker0", ""),
    (r"THCON_SEC1_REG(0_|2_|3_Base_address)|UNP1_ADDR_\w+_REG_1_", "unpacker1", ""),
    (r"THCON_SEC0_REG1_", "packer", "unpacker0"),
    (r"THCON_SEC1_REG1_", "", "packer unpacker1"),
    (r"THCON_SEC._REG[89]_", "", "packer"),
    (r"THCON_SEC._REG6_", "", "mover"),
    (r"THCON_SEC0_|UNP0_|THCON_UNPACKER0", "", "unpacker0"),
    (r"THCON_SEC1_|UNP1_|THCON_UNPACKER1", "", "unpacker1"),
    (r"THCON_UNPACKER2|BUFFER_DESCRIPTOR", "", "unpacker0 unpacker1 packer"),
    (r"PCK0_ADDR|PCK_DEST_RD_CTRL|PCK_EDGE_OFFSET_SEC0|STACC_RELU|DEST_TARGET_REG_CFG_PACK_SEC0", "packer", ""),
    (r"PCK|PACK_(?!SCBD)|TILE_(ROW|FACE)_SET|DEST_TARGET_REG_CFG_PACK|THCON_PACKER|INT_DESCALE", "", "packer"),
    (r"ALU_ACC_CTRL_SFPU", "sfpu-default-format", ""),
    (r"ALU_(ACC_CTRL_Fp32|FORMAT_SPEC)", "fpu", "sfpu-default-format packer unpacker0 unpacker1"),
    (r"ALU_(ACC|ROUNDING)", "", "fpu"),
    (r"DEST_(OFFSET|REGW|SP|ACCESS)|SRC_ACCESS", "", "fpu sfpu-memory packer unpacker0 unpacker1"),
    (r"SCRATCH_SEC|PRNG_SEED", "", ""),
)
_ANYONE = frozenset({"unpacker0", "unpacker1", "packer", "fpu", "sfpu-memory", "mover"})


@cache
def _words(arch: Arch) -> dict[int, Users]:
    words: dict[int, Users] = {}
    fields = re.compile("|".join(f"(?P<row{index}>{row[0]})" for index, row in enumerate(_FIELDS)))
    for name, address in builtin_macros(arch).items():
        if name.endswith("_ADDR32") and (found := fields.match(name)) and found.lastgroup:
            _, certain, possible = _FIELDS[int(found.lastgroup.removeprefix("row"))]
            known = words.get(address, Users(name.removesuffix("_ADDR32"), frozenset(), frozenset()))
            words[address] = Users(
                known.name, known.certain.union(certain.split()), known.possible.union(possible.split())
            )
    return words


def seed_address(arch: Arch) -> int:
    return builtin_macros(arch)["PRNG_SEED_Seed_Val_ADDR32"]


def thcon_base(arch: Arch) -> int:
    return builtin_macros(arch)["THCON_CFGREG_BASE_ADDR32"]


def users_of(arch: Arch, address: int | None) -> Users:
    """Anything may use a word that is unknown or unlisted."""
    if address is None:
        return Users("a configuration word chosen at run time", frozenset(), _ANYONE)
    return _words(arch).get(address) or Users(f"configuration word {address}", frozenset(), _ANYONE)
