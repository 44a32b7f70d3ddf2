"""Quick looks at source text, which spare parsing most of it."""

import re
from functools import lru_cache

_WORD_BYTES = bytes(byte if chr(byte).isascii() and (chr(byte).isalnum() or byte == 95) else 32 for byte in range(256))
_SPACE = 32
_LEADING_LITERAL = re.compile(rb"(?:\\b)?(\w*)(?![?*])")
_QUALIFIERS = re.compile(rb"(?<!\w)(?:\w+(?:<[^<>]*>)?::)+$")
_AFTER_TYPE = re.compile(rb"(?:(?<!return)(?<!else)(?<!case)(?<=\w)|(?<![- ]>)(?<=>)|(?<=[\w>][*&])|(?<=\}))\s*[*&]?$")
_ATTRIBUTES = re.compile(rb"(?:\b(?:__attribute__|alignas)\s*\([^;{}]*\)|\[\[[^;{}]*\]\])\s*$")
_AFTER_DECLARED = re.compile(rb"\s*(?:[(<=;{\[,]|:(?!:))|\s+final\b")
_AFTER_ALIAS = re.compile(rb"\s*=")
_NAMES_A_TYPE = re.compile(rb"\b(?:struct|class|union|enum)\b")
_TEST = re.compile(rb"#[ \t]*(?:el)?if\b((?:\\\r?\n|[^\n])*)")
_DEFINED = re.compile(rb"defined[\s(]*\w+|//.*")
_AFTER_ENUMERATOR = re.compile(rb"\s*(?:=[^=]|[,}/])")


def words_of(data: bytes) -> set[bytes]:
    """Every identifier, comments included."""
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


def may_declare(text: bytes, name: bytes) -> bool:
    """Goes by the neighbours of each use, to tell the few files that declare a name from the many that use it."""
    start = find_word(text, name)
    has_enum = start >= 0 and b"enum" in text
    while start >= 0:
        end = start + len(name)
        if _looks_declared(text, start, end, has_enum):
            return True
        start = find_word(text, name, end + (not name))
    return False


def _looks_declared(text: bytes, start: int, end: int, has_enum: bool) -> bool:
    is_qualified = text.endswith(b"::", 0, start)
    if is_qualified and text.startswith((b",", b")"), end):
        return False
    line = text[text.rfind(b"\n", 0, start) + 1 : start].lstrip()
    if b"//" in line or line.startswith((b"* ", b"#")):
        return False
    start = start if line else _end_of_code_before(text, start)
    before = text[max(start - 80, 0) : start]
    before = (_QUALIFIERS.sub(b"", before) if is_qualified else before).rstrip()[-10:]
    if _AFTER_DECLARED.match(text, end) and _AFTER_TYPE.search(before):
        if before.endswith(b"namespace"):
            return bool(_AFTER_ALIAS.match(text, end))
        return not before.endswith(b"}") or _may_end_a_type(text, text.rfind(b"}", 0, start))
    if before.endswith((b")", b"]]")) and _ATTRIBUTES.search(text, max(start - 200, 0), start):
        return bool(_AFTER_DECLARED.match(text, end))
    listed = before.endswith((b",", b"{")) or not line
    return listed and bool(_AFTER_ENUMERATOR.match(text, end) if has_enum else text.startswith(b" =", end))


def _end_of_code_before(text: bytes, start: int) -> int:
    """Goes back over whole lines that are blank, comments or directives."""
    while (end := text.rfind(b"\n", 0, start)) >= 0:
        start = text.rfind(b"\n", 0, end) + 1
        line = text[start:end].lstrip()
        if line and not line.startswith((b"//", b"#")):
            comment = text.find(b"//", start, end)
            return end if comment < 0 else comment
    return 0


def _may_end_a_type(text: bytes, brace: int) -> bool:
    """As in `struct { ... } name;`. After any other closing brace a new statement starts."""
    opening, depth = brace, 1
    while depth and (earlier := text.rfind(b"{", 0, opening)) >= 0:
        depth += text.count(b"}", earlier, opening) - 1
        opening = earlier
    head = max(text.rfind(each, 0, opening) for each in (b";", b"{", b"}")) + 1
    is_plain = not any(each in text[opening:brace] for each in (b"#", b"'{", b"'}", b'"'))
    return bool(depth or not is_plain or _NAMES_A_TYPE.search(text, head, opening))


@lru_cache(maxsize=256)
def names_compared_in_directives(text: bytes) -> frozenset[str]:
    """Those whose value, and not only whether they are defined, an `#if` or `#elif` may test."""
    tests = _DEFINED.sub(b" ", b"\n".join(_TEST.findall(text)))
    return frozenset(word.decode() for word in words_of(tests))
