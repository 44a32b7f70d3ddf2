"""Turns one file into text that the C++ grammar can parse, for one architecture and configuration."""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct

from hazard_audit.analysis import limits
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess.directives import Region
from hazard_audit.source.preprocess.includes import IncludeGraph
from hazard_audit.source.preprocess.lexing import Piece
from hazard_audit.source.preprocess.macro_lookup import MacroLookup
from hazard_audit.source.preprocess.macros import ASM_KEYWORDS, THREAD_WRAPPERS, TOKEN, Expander, Macro
from hazard_audit.source.preprocess.memo import Memo, Setting
from hazard_audit.source.preprocess.tree import SourceTree

OVER_LIMIT = "__macro_over_limit"

_CALL = re.compile(r"\s*\(")
_NEXT_TOKEN = re.compile(rf"\s*({TOKEN.pattern})")
# A hint starts with a literal, which is far faster to search for than the gap itself.
_GRAMMAR_GAPS = (
    (re.compile(r"template[ \t]+\w"), re.compile(r"(\.|->|::)[ \t]*template[ \t]"), r"\1"),
    (re.compile(r"\{\}"), re.compile(r"=[ \t]*\{\}(?=[ \t]*[,)])"), "= __zeroed()"),
    (re.compile(r">\("), re.compile(r"<([\w:]+ <=? [\w:]+)>\("), r"<(\1)>("),
    (
        re.compile(r">=[ \t]*[\w:]+[ \t]*[,>]"),
        re.compile(r"([<,])([ \t]*[\w:]+[ \t]*>=[ \t]*[\w:]+)(?=[ \t]*[,>])"),
        r"\1(\2)",
    ),
)


class Preprocessed(Struct, eq=False):
    """`text` has the lines of the file, counted from 0 with an empty line in front."""

    text: str
    pieces: list[str]  # the same text, piece by piece
    regions: list[Region]
    refuses: bool
    fault: str | None


class _Expansion(Struct, eq=False):
    text: str
    regions: list[Region]
    macros: dict[str, Macro | None]  # all that it rests on


_LookUp = Callable[[str], Macro | None]


class Preprocessor:
    """`defines` maps a name to its value, or to None if it is to stay undefined."""

    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo, defines: Mapping[str, str | None]) -> None:
        self._tree, self._memo = tree, memo
        self._expansions: dict[tuple[str, int], list[_Expansion]] = {}
        self.includes = IncludeGraph(tree, arch, memo)
        self.macros = MacroLookup(tree, arch, memo, self.includes, defines)

    def preprocess(self, path: str) -> Preprocessed:
        return self._memo.get(("preprocessed", path), lambda: self._preprocess(path))

    def _preprocess(self, path: str) -> Preprocessed:
        own = self.macros.directives(path)
        self.includes.closure(path)
        regions = list(own.regions)
        output = []
        current: dict[str, Macro | None] = {}

        def look_up(name: str) -> Macro | None:
            if name not in current:
                current[name] = self.macros.macro_at(path, name, position)
            return current[name]

        for position, piece in enumerate(self._tree.lexed(path).pieces):
            if position in own.live and not piece.text.isspace():
                expansion = self._expansion((path, position), piece, look_up)
                output.append(expansion.text)
                regions += expansion.regions
            else:
                output.append("\n" * piece.newlines)
                if piece.keyword in ("define", "undef", "include"):
                    current.clear()
        return Preprocessed("".join(output), output, regions, own.refuses, own.fault)

    def _expansion(self, key: tuple[str, int], piece: Piece, look_up: _LookUp) -> _Expansion:
        """Most of a file comes to the same text in every configuration."""
        earlier = self._expansions.setdefault(key, [])
        for expansion in earlier:
            if all(look_up(name) == macro for name, macro in expansion.macros.items()):
                return expansion
        earlier.append(self._expand(piece, look_up))
        return earlier[-1]

    def _expand(self, piece: Piece, look_up: _LookUp) -> _Expansion:
        text = piece.text
        names = self.macros.names_in(text)
        found: dict[str, Macro | None] = {}
        alternatives: set[Setting] = set()
        regions = []
        end = 0

        def find(name: str) -> Macro | None:
            macro = found[name] = look_up(name)
            if macro:
                alternatives.update(macro.alternatives)
            return macro

        def more(take: bool) -> str | None:
            nonlocal end
            token = _NEXT_TOKEN.match(text, end)
            end = token.end() if token and take else end
            return token[1] if token else None

        output = []
        for start, name in sorted(use for each in names for use in _uses(text, each)):
            is_called = _CALL.match(text, start + len(name))
            if start < end or (name in THREAD_WRAPPERS and not is_called) or not (name in ASM_KEYWORDS or find(name)):
                continue
            output.append(text[end:start])
            end = start + len(name)
            try:
                expansion = " ".join(Expander(find).expand([name], more))
            except limits.LimitExceededError:
                expansion = OVER_LIMIT
            output += [f" {expansion} ", "\n" * text.count("\n", start, end)]
            if alternatives:
                line = piece.line + text.count("\n", 0, start)
                regions.append(Region(line, line, frozenset(alternatives)))
                alternatives.clear()
        expanded = "".join(output) + text[end:]
        for hint, gap, mended in _GRAMMAR_GAPS:
            expanded = gap.sub(mended, expanded) if hint.search(expanded) else expanded
        return _Expansion(expanded, regions, found)


def _uses(text: str, name: str) -> list[tuple[int, str]]:
    uses, start = [], text.find(name)
    while start >= 0:
        neighbours = text[start - 1 : start] + text[start + len(name) : start + len(name) + 1]
        if not any(character.isalnum() or character in "_$" for character in neighbours):
            uses.append((start, name))
        start = text.find(name, start + len(name))
    return uses
