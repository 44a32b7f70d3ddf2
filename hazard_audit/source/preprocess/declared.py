"""Tells the few files that may declare a name from the many that use it, without parsing them."""

import re
from collections.abc import Callable, Iterator

from hazard_audit.source.preprocess.text_search import COMMENT, LITERAL, STRING, find_word, without_comments, words_of

_DIRECTIVE = rb'\#[ \t]*(?:(if|el|endif)|define[ \t]+(\w+))?(?:[^\n\\/"]+|\\[ \t\r]*.|%b|%b|/)*' % (COMMENT, STRING)
_TOKEN = re.compile(b"|".join((rb"[{}]", COMMENT, LITERAL, _DIRECTIVE)), re.DOTALL)
_HEAD = re.compile(
    rb"(?<!\w)(?!__attribute|alignas|decltype)_*[a-z]\w*\s*(\()(?:[^();]|\([^();]*\))*\)\s*(?:const\s*)?\Z"
)
_LONGEST_HEAD, _NEAR = 1000, 200
_QUALIFIERS = re.compile(rb"(?<!\w)(?:\w+(?:<[^<>]*>)?\s*::\s*)*(?:::\s*)?\Z")
_TYPE_END = re.compile(rb"(?:\w(?<!return)(?<!else)(?<!case)|(?<!-)>|[*&)\]}])\Z")
_NO_TYPE_YET = re.compile(rb"[;{}<>,()]\s*(?:(?:const|constexpr|static|inline|extern|volatile|typedef)\s*)*\Z")
_AFTER_DECLARED = re.compile(rb"\s*(?:[(=;{\[,)]|:(?!:))")
_AFTER_TYPE_OR_DECLARED = re.compile(rb"\s*(?:[<A-Z_]|final\b|asm\b)")
_AFTER_LISTED = re.compile(rb"\s*(?:[,;)}{\[]|=(?!=)|\]\s*=|__attribute)")
_AFTER_ALIAS = re.compile(rb"\s*=")
_AFTER_USED = re.compile(rb"\s*(?:::|[-+*|&^?>]|[!=]=|<<|\](?!\s*=))")
_BEFORE_USED = re.compile(
    rb"[ \t]*(?:TT(?:I_|_OP_|_SFP)\w*\([^;]*|//.*|return\b[^;]*|(?:else )?if (?:constexpr )?\([^;]*)"
)
_GROUP = re.compile(rb"[({\[][^(){}\[\]]*[)}\]]")
_OPEN_INITIALISER = re.compile(rb"(?s)=[^,=]*(?:[({\[].*)?\Z")
_LOCAL = re.compile(rb"[\w>](?<!return)(?<!else)(?<!case)(?<![- ]>)[ *&]+\Z")


def may_declare(text: bytes, name: bytes, stripped: Callable[[], bytes] | None = None) -> bool:
    """Outside its functions. It may have a macro do that. `stripped` gives its `outer_code`."""
    if all(_is_plainly_used(text, at, at + len(name)) for at in _places(text, name)):
        return False
    code = stripped() if stripped else outer_code(text)
    return any(_looks_declared(code, at, at + len(name)) and not _is_a_value(code, at) for at in _places(code, name))


def may_declare_locally(text: bytes, name: bytes) -> bool:
    for at in _places(text, name):
        line = text[text.rfind(b"\n", 0, at) + 1 : at].lstrip()
        is_code = not (b"//" in line or line.startswith((b"* ", b"#")))
        if is_code and _LOCAL.search(line[-20:]) and _AFTER_DECLARED.match(text, at + len(name)):
            return True
    return False


def _places(text: bytes, name: bytes) -> Iterator[int]:
    at = -1
    while (at := find_word(text, name, at + 1)) >= 0:
        yield at


def _is_plainly_used(text: bytes, start: int, end: int) -> bool:
    """Enough for most files, which then need not be stripped."""
    line = text.rfind(b"\n", max(start - _NEAR, 0), start) + 1
    return bool(_AFTER_USED.match(text, end) or (line and _BEFORE_USED.fullmatch(text, line, start)))


def _looks_declared(code: bytes, start: int, end: int) -> bool:
    before = code[max(start - _NEAR, 0) : start].rstrip()
    if before.endswith((b"::~", code[start:end] + b"::")):
        return True
    if is_qualified := before.endswith(b"::"):
        before = _QUALIFIERS.sub(b"", before, count=1).rstrip()
    if before.endswith(b"namespace"):
        return bool(_AFTER_ALIAS.match(code, end))
    if _TYPE_END.search(before[-8:]):
        if _AFTER_DECLARED.match(code, end):
            return True
        if _AFTER_TYPE_OR_DECLARED.match(code, end):
            return not _NO_TYPE_YET.search(before[-40:]) or before.endswith((b">", b")"))
    return not is_qualified and before.endswith((b",", b"{", b"(", b"[")) and bool(_AFTER_LISTED.match(code, end))


def _is_a_value(code: bytes, start: int) -> bool:
    """In an initialiser or an assertion."""
    _, is_whole, statement = code[max(start - _LONGEST_HEAD, 0) : start].rpartition(b";")
    if not is_whole or b"template" in statement or b"operator" in statement:
        return False
    count = 1
    while count:
        statement, count = _GROUP.subn(b" ", statement)
    return b"static_assert" in statement or bool(_OPEN_INITIALISER.search(statement))


def outer_code(text: bytes) -> bytes:
    """What lies outside its functions, with the text of the macros of its own that it uses there."""
    code, macros = _stripped(text, skips_functions=True) or _stripped(text, skips_functions=False) or (text, {})
    for part in (parts := [code]):
        for name in sorted(words_of(part) & macros.keys()):
            parts += (without_comments(body).replace(b"\\", b" ") for body in macros.pop(name))
    return b";".join(parts) + b";"


def _stripped(text: bytes, skips_functions: bool) -> tuple[bytes, dict[bytes, list[bytes]]] | None:
    """Without comments, literals and directives. None if an `#if` or a macro leaves in doubt where a function ends."""
    code, macros, arms = bytearray(b";"), dict[bytes, list[bytes]](), list[int]()
    depth, done, statement, function_at = 0, 0, 0, None
    for token in _TOKEN.finditer(text):
        if function_at is None:
            code += text[done : token.start()] + b" "
        written, done = token[0], token.end()
        if written in (b"{", b"}"):
            if skips_functions and function_at is None and written == b"{":
                start = max(statement, code.rfind(b";", statement), len(code) - _LONGEST_HEAD)
                if head := _HEAD.search(code, start):
                    code[head.end(1) :], function_at = b"){", depth
            depth += 1 if written == b"{" else -1
            if function_at in (None, depth):
                code += written if function_at is None else b"};"
                statement, function_at = len(code), None
        elif token[3]:
            macros.setdefault(token[3], []).append(text[token.end(3) : done])
        elif token[2] == b"if":
            arms.append(depth)
        elif token[2] and skips_functions and arms[-1:] != [depth]:
            return None
        elif token[2] == b"endif":
            del arms[-1:]
    return None if depth and skips_functions else (bytes(code) + text[done:], macros)
