"""Which files and functions issue instructions themselves, as far as their words tell."""

import re
from collections.abc import Iterable

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.config_words import CONFIG_BASE
from hazard_audit.isa.ports import MOP_ADDRESS, PORT, QUASAR_PORT
from hazard_audit.source.preprocess.borrowing import built_on
from hazard_audit.source.preprocess.text_search import USES_SFPI, words_of
from hazard_audit.source.preprocess.tree import SourceTree


def _spellings(*addresses: int) -> set[bytes]:
    digits = (form % each for each in addresses for form in (b"0x%08X", b"0x%08x", b"0x%X", b"0x%x"))
    return {each + suffix for each in digits for suffix in (b"", b"u", b"U", b"ul", b"UL")}


PORTS_AND_EXPANDERS = frozenset(
    {
        *(b"lltt", b"ckernel_template", b"ckernel_unpack_template", b"TENSIX_MOP_CFG_BASE", b"MOP_CFG_BASE"),
        *(b"instrn_buffer", b"__instrn_buffer", b"INSTRN_BUF_BASE"),
        *_spellings(PORT, QUASAR_PORT, *MOP_ADDRESS.values()),
    }
)
CONFIGURATION = frozenset({b"get_cfg_pointer", b"TENSIX_CFG_BASE", *_spellings(*CONFIG_BASE.values())})
# As written, and as the dialect rewrites them.
WAYS_TO_WORK = PORTS_AND_EXPANDERS | {
    *(b"load_replay_buf", b"ttinsn", b"__builtin_rvtt_ttinsn", b"TT_INSN", b"TT_IP_INSN", b"INSTRUCTION_WORD"),
    *(b"l_reg", b"__issue_inline", b"__issue_pushed", b"__macro_over_limit", b"TT_OP", b"TTI_", b"TT_", b"TT_OP_"),
}
OTHER_WAYS_TO_ISSUE = WAYS_TO_WORK | CONFIGURATION | {b"cfg_reg_rmw_tensix"}
_LOOKS_LIKE_ONE = re.compile(rb"TT(?:I_[A-Z]|_(?:OP_|IP_)?SFP)")
CONFIG_STORE = re.compile(rb"_ADDR32\b[^;#]{0,200}\][^;\[\]=#]{0,80}(?<![!<>])=(?!=)")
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
    built = filter(built_on(tree, arch), paths)
    return sorted(path for path in built if path in tree.stored and USES_SFPI.search(tree.files[path]))


def _has_assembly(text: bytes) -> bool:
    return b"asm" in text and bool(_INLINE_ASSEMBLY.search(text))
