"""Which files hold raw instructions, and which of them can bear on the files that were asked for."""

import re
from collections.abc import Collection

from msgspec import Struct

from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.tree import DEFINITION, SourceTree

_INSTRUCTION = re.compile(rb"TT(?:I|_OP|_IP)?_([A-Z]\w*)")
_OTHER_WAYS_TO_ISSUE = (
    "lltt",
    "load_replay_buf",
    "ttinsn",
    "TT_INSN",
    "TT_IP_INSN",
    "INSTRUCTION_WORD",
    "instrn_buffer",
)
# A function is judged alone first. Only these can make one that is safe alone unsafe for a caller.
_REORDERS = re.compile(rb"record\b|load_replay_buf|REPLAY|SFPLOADMACRO|SFPCONFIG|ckernel_(?:unpack_)?template")
_DEFINED_NAME = re.compile(
    rb"(\w+)\s*\([^;{}()]*(?:\([^;{}()]*\)[^;{}()]*)*\)[\w\s]*\{|#[ \t]*define[ \t]+(\w+)|(\w+)[^;\n]*TT_OP_"
)
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_KEYWORDS = frozenset(
    {b"if", b"for", b"while", b"switch", b"constexpr", b"v_if", b"v_elseif", b"", b"static", b"const"}
)


class Survey(Struct, frozen=True):
    issuing: list[str]
    macros: list[str]  # those whose expansion issues something


def names_an_instruction(text: bytes, mnemonics: Collection[str]) -> bool:
    return any(
        found[0].startswith(b"TTI") or found[1].startswith(b"SFP") or found[1].decode() in mnemonics
        for found in _INSTRUCTION.finditer(text)
    )


def survey(tree: SourceTree) -> Survey:
    paths = [path for path in sorted(tree.files) if not tree.is_encodings_header(path)]
    issuing = {path for path in paths if names_an_instruction(tree.files[path], tree.mnemonics)}
    issuing.update(path for word in _OTHER_WAYS_TO_ISSUE for path in tree.mentions(word))
    known = {word.encode() for word in _OTHER_WAYS_TO_ISSUE}
    macros: set[str] = set()
    while True:
        definitions = (found for path in issuing for found in DEFINITION.findall(tree.files[path]))
        fresh = {
            name.decode()
            for name, body in definitions
            if name not in known
            and (names_an_instruction(body, tree.mnemonics) or not known.isdisjoint(words_of(body)))
        }
        if not fresh:
            return Survey(sorted(issuing), sorted(macros))
        macros |= fresh
        known.update(name.encode() for name in fresh)
        issuing.update(path for name in fresh for path in tree.mentions(name))


def bears_on(tree: SourceTree, surveyed: Survey, requested: Collection[str], arch: Arch) -> list[str]:
    """The issuing files whose results can change a verdict in the requested ones, these included."""
    visible = [path for path in surveyed.issuing if layout.is_visible_on(path, arch)]
    own = {path for path in visible if path in requested}
    if not own or len(own) == len(visible):
        return sorted(own)
    names = {
        name for path in own for found in _DEFINED_NAME.findall(_COMMENT.sub(b"", tree.files[path])) for name in found
    } - _KEYWORDS
    macros = names & {name.encode() for name in surveyed.macros}
    reaches: dict[str, bool] = dict.fromkeys(own, True)

    def includes_own(path: str) -> bool:
        if path not in reaches:
            reaches[path] = False
            included = (tree.find_include(name, path, arch) for name in tree.includes(path))
            reaches[path] = any(includes_own(each) for each in included if each)
        return reaches[path]

    def is_related(path: str) -> bool:
        if macros and (not macros.isdisjoint(tree.words(path)) or includes_own(path)):
            return True
        return bool(_REORDERS.search(tree.files[path])) and (
            not names.isdisjoint(tree.words(path)) or includes_own(path)
        )

    return [path for path in visible if path in own or is_related(path)]
