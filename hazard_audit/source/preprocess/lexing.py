"""The part of preprocessing that no macro affects: comments, strings, directives, and a tag on every site.

A site's name gets the suffix `$<number>`, and a string's content is replaced by a number, so both keep their identity
through macro expansion. Line numbers are kept. What an edit leaves in place keeps its number.
"""

import re
from collections import Counter
from collections.abc import Callable
from typing import Literal, TypeVar

from msgspec import Struct

from hazard_audit.source.preprocess.text_search import QUOTE

SiteKind = Literal["TTI", "TT", "TT_OP"]
_Numbered = TypeVar("_Numbered")

_LEXEMES = re.compile(
    r"""//(?:[^\n\\]+|\\.)*|/\*.*?(?:\*/|\Z)"""
    r"""|\#[ \t]*(?:include(?:_next)?[ \t]*(?:<[^>\n]*>|"[^"\n]*")|(?:define|undef|ifn?def)[ \t]+\w+)"""
    r"""|R"(?P<fence>[^\s()\\]{0,16})\(.*?\)(?P=fence)"|"(?:[^"\\\n]|\\.)*"|""" + QUOTE + r"""(?:[^'\\\n]|\\.){1,8}'"""
    r"""|T(?<![\w$]T)T(?P<kind>I|_OP|_IP)?_(?P<mnemonic>[A-Z]\w*)""",
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"\n[ \t\f\v]*#[ \t]*(\w*)((?:[^\n\\]+|\\[ \t]*\n|\\)*)")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_SPLICE = rb"\\[ \t]*\r?\n"
_SPLIT_TOKEN = re.compile(
    rb"\\(?:(?<=\w\\)[ \t]*\r?\n(?:\w|%s)*(?:\w\(?|\()|(?<=[-+*/&|<>=!#:]\\)[ \t]*\r?\n[-+*/&|<>=#:])" % _SPLICE
)
_MACRO_PRAGMA = re.compile(rb'(?m)^(?<!\\\n)[ \t]*_Pragma *\( *"(p\w+_macro) *\( *\\"(\w+)\\" *\)" *\);?')
_SPACE_AFTER_BACKSLASH = re.compile(r"\\[ \t]+\n")
_ESCAPES = dict(zip("abfnrtve", "\a\b\f\n\r\t\v\x1b", strict=True))
_SITE_TAG = re.compile(r"\$(\d+)")
_NUMBERED = re.compile(r'\$(\d+)|"(\d+)"')


class SiteMark(Struct, eq=False):
    """One textual use of an instruction macro. A `TT_OP` one only builds the word. `TT_IP_X` is of the kind `TT`."""

    path: str
    line: int
    column: int
    kind: SiteKind
    mnemonic: str
    in_macro: bool = False
    operands: int | None = None  # known once it has been parsed


class Piece(Struct, frozen=True):
    """A directive, or with the keyword None the text up to the next one."""

    keyword: str | None
    text: str
    line: int
    newlines: int


class Lexed(Struct, frozen=True):
    pieces: list[Piece]
    sites: list[SiteMark]


def with_whole_tokens(data: bytes) -> bytes:
    """Moves a line splice that cuts a token to the token's end, and writes a `_Pragma` on macros as a directive."""
    if b"_macro" in data:
        data = _MACRO_PRAGMA.sub(rb'#pragma \1("\2")', data)
    return _SPLIT_TOKEN.sub(_rejoined, data)


def _rejoined(found: re.Match[bytes]) -> bytes:
    return re.sub(_SPLICE, b"", found[0]) + b"\\\n" * found[0].count(b"\n")


def _character_code(written: str) -> int:
    if written[0] != "\\":
        return ord(written) if len(written) == 1 else int.from_bytes(written.encode()[-4:], "big")
    if number := re.fullmatch(r"\\(?:[xuU]([0-9a-fA-F]+)|([0-7]+))", written):
        return int(number[1], 16) if number[1] else int(number[2], 8)
    return ord(_ESCAPES.get(written[-1], written[-1]))


def _is_used_like_one(text: str, start: int, end: int) -> bool:
    after = text[end : end + 20].lstrip()[:1]
    return after == "(" or (after == ";" and text[max(start - 200, 0) : start].rstrip(" \t")[-1:] in "\n;{})")


class Lexer:
    """`is_site` tells an instruction from other macros with the same prefix."""

    def __init__(self, is_site: Callable[[SiteKind, str, bool], bool]) -> None:
        self._is_site = is_site
        self.sites: list[SiteMark] = []
        self.strings: list[str] = []
        self._numbers: dict[tuple[object, ...], int] = {}

    def _number(self, key: tuple[object, ...], item: _Numbered, items: list[_Numbered]) -> int:
        number = self._numbers.setdefault(key, len(items))
        if number == len(items):
            items.append(item)
        return number

    def marks_in(self, lexed_text: str) -> list[SiteMark]:
        return [self.sites[int(tag)] for tag in _SITE_TAG.findall(lexed_text) if int(tag) < len(self.sites)]

    def spelled_out(self, lexed_text: str) -> str:
        """With each site's place and each string's content for their numbers, which depend on the order of lexing."""

        def spell(found: re.Match[str]) -> str:
            if found[1] and int(found[1]) < len(self.sites):
                return f"${self.sites[int(found[1])].line}:{self.sites[int(found[1])].column}"
            return repr(self.strings[int(found[2])]) if found[2] and int(found[2]) < len(self.strings) else found[0]

        return _NUMBERED.sub(spell, lexed_text)

    def lex(self, path: str, text: str) -> Lexed:
        text = _SPACE_AFTER_BACKSLASH.sub("\\\\\n", text)
        sites: list[SiteMark] = []
        strings: Counter[str] = Counter()
        counted_to, line = 0, 1

        def rewrite(found: re.Match[str]) -> str:
            nonlocal counted_to, line
            lexeme = found[0]
            if lexeme[0] == "/":
                return " " + "\\\n" * lexeme.count("\n")  # as splices, so that a directive goes on after it
            if lexeme[0] in "#'":
                return lexeme if lexeme[0] == "#" else f" 0X{_character_code(lexeme[1:-1]):08X}"
            if lexeme[0] == "T":
                kind: SiteKind = "TTI" if found["kind"] == "I" else "TT_OP" if found["kind"] == "_OP" else "TT"
                start = found.start()
                if not self._is_site(kind, found["mnemonic"], _is_used_like_one(text, start, found.end())):
                    return lexeme
                line += text.count("\n", counted_to, start)
                counted_to = start
                mark = SiteMark(path, line, start - text.rfind("\n", 0, start), kind, found["mnemonic"])
                number = self._number((path, line, mark.column, lexeme), mark, self.sites)
                sites.append(self.sites[number])
                return f"{lexeme}${number}"
            strings[content := _CONTINUATION.sub("", lexeme[lexeme.index('"') + 1 : -1])] += 1
            number = self._number((path, content, strings[content]), content, self.strings)
            return f'"{number}"' + "\\\n" * lexeme.count("\n")

        return Lexed(self._split(_LEXEMES.sub(rewrite, text)), sites)

    def _split(self, text: str) -> list[Piece]:
        pieces, line, position = [], 0, 0
        text = "\n" + text
        for found in (*_DIRECTIVE.finditer(text), None):
            # The parser would take a `#` in the middle of a line for a directive. It is as stray as an `@`.
            code = text[position : found.start() + 1 if found else len(text)].replace("#", "@")
            newlines = code.count("\n")
            pieces.append(Piece(None, _CONTINUATION.sub("\n", code) if "\\" in code else code, line, newlines))
            line += newlines
            if found:
                argument, position = found[2], found.end()
                newlines = argument.count("\n")
                pieces.append(
                    Piece(
                        found[1], (_CONTINUATION.sub(" ", argument) if newlines else argument).strip(), line, newlines
                    )
                )
                line += newlines
                for mark in self.marks_in(argument) if "$" in argument else ():
                    mark.in_macro = True
        return pieces
