"""Quick looks at source text, which spare parsing most of it."""

import re
from collections.abc import Iterable
from functools import lru_cache

_WORD_BYTES = bytes(byte if chr(byte).isascii() and (chr(byte).isalnum() or byte == 95) else 32 for byte in range(256))
_SPACE = 32
_LEADING_LITERAL = re.compile(rb"(?:\\b)?(\w*)(?![?*])")
_TEST = re.compile(rb"#[ \t]*(?:el)?if\b((?:\\\r?\n|[^\n])*)")
_DEFINED = re.compile(rb"defined[\s(]*\w+|//.*")
COMMENT = rb"//[^\n]*|/\*.*?(?:\*/|\Z)"
STRING = rb'"(?:[^"\\\n]|\\.)*"?'
QUOTE = r"'(?:(?<![0-9A-Fa-f]')|(?!\w))"  # that starts a character, and separates no digits
LITERAL = rb"""%b|%b|%b(?:[^'\\\n]|\\[^\n]){1,8}'""" % (
    rb'"(?<=R")(?P<fence>[^\s(]{0,16})\(.*?(?:\)(?P=fence)"|\Z)',
    STRING,
    QUOTE.encode(),
)
_COMMENT_OR_LITERAL = re.compile(rb"%b|%b" % (COMMENT, LITERAL), re.DOTALL)


def without_comments(data: bytes) -> bytes:
    """Each is one space, as for the compiler."""
    return _COMMENT_OR_LITERAL.sub(lambda found: b" " if found[0].startswith(b"/") else found[0], data)


def lines_without_comments(lines: Iterable[bytes]) -> list[bytes]:
    """Each in its place, with no space around it."""

    def blank(found: re.Match[bytes]) -> bytes:
        return b" " + b"\n" * found[0].count(b"\n") if found[0].startswith(b"/") else found[0]

    return [line.strip() for line in _COMMENT_OR_LITERAL.sub(blank, b"\n".join(lines)).split(b"\n")]


def words_of(data: bytes) -> set[bytes]:
    """Every identifier, and every word of a comment or a string."""
    return set(data.translate(_WORD_BYTES).split())


def find_word(data: bytes, word: bytes, start: int = 0) -> int:
    """Like `find`, for a whole identifier."""
    while (start := data.find(word, start)) >= 0:
        end = start + len(word)
        if (not start or _WORD_BYTES[data[start - 1]] == _SPACE) and (
            end == len(data) or _WORD_BYTES[data[end]] == _SPACE
        ):
            break
        start = end + (not word)
    return start


def has_word(data: bytes, word: bytes) -> bool:
    return find_word(data, word) >= 0


class AnyOf:
    """Alternative regular expressions. Their leading literals are looked for first, which is far faster."""

    def __init__(self, *patterns: bytes) -> None:
        self._literals = [found[1] for pattern in patterns if (found := _LEADING_LITERAL.match(pattern))]
        self._pattern = re.compile(b"|".join(patterns))

    def search(self, data: bytes) -> re.Match[bytes] | None:
        first = min([at for literal in self._literals if (at := data.find(literal)) >= 0], default=-1)
        return None if first < 0 else self._pattern.search(data, first)


USES_SFPI = AnyOf(
    rb"\bvFloat", rb"\bvInt", rb"\bvUInt", rb"\bvConst", rb"\bdst_reg\b", rb"\bl_reg\b", rb"\b__sfpi_predicate\b"
)


@lru_cache(maxsize=256)
def names_compared_in_directives(text: bytes) -> frozenset[str]:
    """Those whose value, and not only whether they are defined, an `#if` or `#elif` may test."""
    tests = _DEFINED.sub(b" ", b"\n".join(_TEST.findall(text)))
    return frozenset(word.decode() for word in words_of(tests))
