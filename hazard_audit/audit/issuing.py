"""Which files and functions issue instructions themselves, as far as their words tell."""

import re
from collections.abc import Iterable

from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.tree import SourceTree

# As written, and as the dialect rewrites them.
WAYS_TO_WORK = frozenset(
    {
        *(b"lltt", b"load_replay_buf", b"ttinsn", b"__builtin_rvtt_ttinsn", b"TT_INSN", b"TT_IP_INSN", b"TT_OP"),
        *(b"INSTRUCTION_WORD", b"instrn_buffer", b"__instrn_buffer", b"INSTRN_BUF_BASE", b"__issue_inline"),
        *(b"__issue_pushed", b"__macro_over_limit", b"ckernel_template", b"ckernel_unpack_template", b"l_reg"),
        *(b"TENSIX_MOP_CFG_BASE", b"0xFFE40000", b"0xffe40000", b"TTI_", b"TT_", b"TT_OP_"),
    }
)
OTHER_WAYS_TO_ISSUE = WAYS_TO_WORK | {
    b"cfg_reg_rmw_tensix",
    b"get_cfg_pointer",
    b"TENSIX_CFG_BASE",
    b"0xFFEF0000",
    b"0x00820000",
}
_LOOKS_LIKE_ONE = re.compile(rb"TT(?:I_[A-Z]|_(?:OP_|IP_)?SFP)")
CONFIG_STORE = re.compile(rb"_ADDR32\b[^;\n]*\]\s*[|&^+-]?=(?!=)")
_VECTOR = re.compile(rb"v(?:Float|U?Int)\b")
_INLINE_ASSEMBLY = re.compile(rb'"[^"\n]*\b(?:SFP|sfp|TT|tt)(?:NOP|nop|[A-Za-z]+\s+[%L\d])')


def instruction_words(tree: SourceTree) -> frozenset[bytes]:
    prefixes = ("TT_", "TT_OP_", "TT_IP_")
    return OTHER_WAYS_TO_ISSUE.union(f"{prefix}{each}".encode() for prefix in prefixes for each in tree.mnemonics)


def names_one(text: bytes) -> bool:
    """Enough for a file to issue instructions."""
    return bool(_LOOKS_LIKE_ONE.search(text) or CONFIG_STORE.search(text))


def issuing_files(tree: SourceTree) -> list[str]:
    """Those that name an instruction, or a macro that leads to one."""
    known = set(instruction_words(tree))
    issuing = {path for path in tree.skims if names_one(tree.files[path])}
    issuing.update(path for path in tree.mentioning({b"asm", b"__asm__", b"__asm"}) if _has_assembly(tree.files[path]))
    issuing.update(tree.mentioning({*known, b"p_stall"}))
    while True:
        definitions = (each for path in issuing if tree.skims[path].macros for each in tree.definitions(path).items())
        fresh = {
            name
            for name, body in definitions
            if name not in known and (_LOOKS_LIKE_ONE.search(body) or _has_assembly(body) or known & words_of(body))
        }
        if not fresh:
            return sorted(issuing)
        known |= fresh
        issuing.update(tree.mentioning(fresh))


def with_vectors(tree: SourceTree, paths: Iterable[str], arch: Arch) -> list[str]:
    """Those with sfpi code, which a raw instruction in a function that they call may harm."""
    visible = (path for path in paths if path in tree.stored and layout.is_visible_on(path, arch))
    return sorted(path for path in visible if _VECTOR.search(tree.files[path]))


def _has_assembly(text: bytes) -> bool:
    return b"asm" in text and bool(_INLINE_ASSEMBLY.search(text))
