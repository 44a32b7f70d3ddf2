"""Which instructions use which backend configuration word.

No page lists this; it is spread over the functional models. So a use is certain only for the fields named here as
such, and merely possible for the rest. Field names and addresses come from each architecture's cfg_defines.h.
"""

import re
from functools import cache
from typing import NamedTuple

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_macros

# TENSIX_CFG_BASE: where the RISC-V cores see the first of the two configuration states.
CONFIG_BASE: dict[Arch, int] = {"wh": 0xFFEF0000, "bh": 0xFFEF0000, "qsr": 0x00820000}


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


# These lie in each thread's own configuration, which SETC16 writes and which has addresses of its own.
_THREAD_FIELDS = re.compile(
    r"THREAD_|CFG_STATE_ID|DEST_TARGET_REG_CFG_MATH|ADDR_MOD_|SRC._SET_|CLR_DVALID|FIDELITY_BASE|UNPACK_MISC_CFG"
    r"|NOC_OVERLAY|CG_CTRL|PERF_CNT_CMD|ENABLE_ACC_STATS|FPU_BIAS_SEL|FP16A_FORCE|DISABLE_IMPLIED|SFPU_DEST_FMT"
    r"|(\w+_)?SCBD_BANK|SFPU_STACK|TENSIX_|STREAM"
)
WHOLE_WORD = 0xFFFFFFFF


@cache
def _layout(arch: Arch) -> dict[tuple[bool, int], dict[str, int]]:
    """The mask of each field, by whether the word is a thread's own and by its address."""
    macros = builtin_macros(arch)
    words: dict[tuple[bool, int], dict[str, int]] = {}
    for name in (each.removesuffix("_ADDR32") for each in macros if each.endswith("_ADDR32")):
        address, mask = macros[f"{name}_ADDR32"], macros.get(f"{name}_MASK", 0)
        while mask:
            words.setdefault((bool(_THREAD_FIELDS.match(name)), address), {})[name] = mask & WHOLE_WORD
            address, mask = address + 1, mask >> 32
    return words


def fields_at(arch: Arch, address: int, bits: int = WHOLE_WORD, of_thread: bool = False) -> dict[str, int]:
    """The fields that have some of these bits, with their masks."""
    return {name: mask for name, mask in _layout(arch).get((of_thread, address), {}).items() if mask & bits}


def seed_address(arch: Arch) -> int:
    return builtin_macros(arch)["PRNG_SEED_Seed_Val_ADDR32"]


def state_words(arch: Arch) -> int:
    return 4 * builtin_macros(arch)["CFG_STATE_SIZE"]


def thcon_base(arch: Arch) -> int:
    return builtin_macros(arch)["THCON_CFGREG_BASE_ADDR32"]


@cache
def users_of(arch: Arch, address: int | None) -> Users:
    """Anything may use a word that is unknown or unlisted."""
    if address is None:
        return Users("a configuration word chosen at run time", frozenset(), _ANYONE)
    fields = fields_at(arch, address)
    rows = {name: row for name in fields if (row := next((row for row in _FIELDS if re.match(row[0], name)), None))}
    if not rows:
        return Users(f"configuration word {address}", frozenset(), _ANYONE)
    certain, possible = (frozenset(" ".join(row[column] for row in rows.values()).split()) for column in (1, 2))
    return Users(next(iter(rows)), certain, possible)
