"""What one file's text says at a glance. It may list too much, but never too little."""

import os
import re
from collections.abc import Iterator

from msgspec import Struct

from hazard_audit.source.preprocess.blocks import blocks_in
from hazard_audit.source.preprocess.lexing import with_whole_tokens
from hazard_audit.source.preprocess.text_search import COMMENT, find_word, without_comments, words_of

_DIRECTIVE = re.compile(
    rb'#[ \t]*(?:(?:define|undef)[ \t]+(\w+)|include(?:_next)?[ \t]*(?:["<]([^">\n]+)[">]|(\w))'
    rb"|(?:el)?if(n?def)?\b((?:[^\n\\]+|\\[ \t\r]*.)*)|pragma[ \t]+p\w+_macro\W+(\w+)|(error))",
    re.DOTALL,
)
_GIVES_DEFAULT = re.compile(rb"\s*!\s*defined\W*\w+[\s)]*")
_HEADER_NAME = re.compile(rb"[\w./-]*\w\.[a-zA-Z]\w*")
DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)((?:[^\n\\/]+|\\[ \t\r]*.|%b|/)*)" % COMMENT, re.DOTALL)
_EXPLICIT = re.compile(rb"template\s*<\s*>([^;{(=]*)")
_CALLED_OR_SPECIALISED = re.compile(rb"(\w+)\s*(?:<|$)")
_PARTIAL = re.compile(
    rb">\s*(?:(?:struct|class|union)\s+(?:\w+\s*::\s*)*(\w+)\s*<|(?:(?:inline|static)\s+)*constexpr\s[\w:\s]+\s(\w+)\s*<[^;=(]*=)"
)
_DEFINED = re.compile(rb"(\w+)\s*\([^;{}()]*\)\s*\{")
_OPERATOR = re.compile(rb"operator\s*([-+*/%^&|~!<>=,]+)\s*\(([^;{)]*)")
_TYPE_PARAMETER = re.compile(rb"(?:class|typename)\s+(\w+)\s*[,>=]")
_ENUMERATION = re.compile(rb"enum\s+(?:class\s+|struct\s+)?(\w+)")
_STANDARD_NUMBER = rb"\b(u?int\w*_t|uint|size_t|ptrdiff_t)"
_RETYPED_BY_USING = re.compile(rb"using\s+%b\s*=(?!\s*std::\1\s*;)" % _STANDARD_NUMBER)
_RETYPED_BY_TYPEDEF = re.compile(rb"typedef\s[^;{]*%b\s*;" % _STANDARD_NUMBER)
_FOR_THE_LINKER = re.compile(
    rb'(?:(?:asm|__asm__|__asm|alias|weakref|ifunc)_*\s*\(\s*"|\b(?:call|tail|jal)\s+(?:ra,\s*)?)([\w.]+)(?=\s*[";\\])'
)
_WEAK = re.compile(rb"pragma[ \t]+weak[ \t]+(\w+)")
_RESTORES_IN_A_MACRO = re.compile(rb"[(\"] *pop_macro *\(")
_LINKER_HINTS = (b"asm", b"alias", b"weakref", b"ifunc")
_OPEN_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)(?:[^\n\\]|\\.)*", re.DOTALL)
_USING = re.compile(rb"using\s+(namespace\s|enum\s)?([\w:\s,]+?)(?:;|\s*\n\s*#)")
_RENAMED = re.compile(rb"namespace\s+(?:(?<=inline namespace )(\w+)|\w+\s*=[\w:\s]*?(\w+)\s*;)")
_LONGEST_HEAD = 300
# A skim has a `using` again behind these, if an include follows it, and unless it is a directive outside all braces.
AHEAD, NESTED = "<", "{"


class Addition(Struct, frozen=True, array_like=True):
    """A specialisation, or a function that is defined before an `#include`."""

    name: str
    is_to_its_own: bool  # the file declares the template too
    macro: str | None  # the one that writes it


class Skim(Struct, frozen=True, array_like=True):
    macros: frozenset[str]  # defined, undefined or restored
    tested: frozenset[str]  # other than to give them a default
    includes: tuple[str, ...]  # where a macro names one, with all that looks like a file's name
    computes_include: bool
    named_by_macros: frozenset[str]  # what looks like a file's name in a definition
    has_error: bool
    splits_tokens: bool  # with a line splice
    additions: list[Addition]
    operators: list[tuple[str, set[bytes] | None]]
    enumerations: list[bytes]
    retyped: list[bytes]  # the standard names of numbers that it declares as types
    linked: list[bytes]  # the symbols that an alias, an `asm` label or inline assembly names
    weak: list[bytes]  # by a pragma
    restores_in_a_macro: bool
    usings: frozenset[str]  # each `space::name` that it imports, and each `space` that it opens or renames
    macros_with_usings: list[str]
    enclosed: list[tuple[str, tuple[str, ...]]]  # what it includes inside braces, and in which scope
    namespaces: frozenset[tuple[str, ...]]  # that it opens or gives as an alias, each with those around it


def code_of(stored: bytes) -> bytes:
    return without_comments(with_whole_tokens(stored))


def skim(stored: bytes, code: bytes | None = None) -> Skim:
    """`code` spares working that out again."""
    data = code_of(stored) if code is None else code
    found = _DIRECTIVE.findall(data)
    macros = frozenset([(each[0] or each[5]).decode() for each in found if each[0] or each[5]])
    tested: set[str] = set()
    for _, _, _, form, test, _, _ in found:
        if test:
            words = set(map(bytes.decode, words_of(test)))
            tested |= words - macros if form == b"ndef" or _GIVES_DEFAULT.fullmatch(test) else words
    computes_include = any(each[2] for each in found)
    includes = [each[1] for each in found if each[1]] + (_HEADER_NAME.findall(data) if computes_include else [])
    definitions = DEFINITION.findall(data) if macros else []
    bodies = (body for _, body in definitions if b"." in body)
    return Skim(
        macros,
        frozenset(tested),
        tuple(map(os.fsdecode, includes)),
        computes_include,
        frozenset(os.fsdecode(name) for body in bodies for name in _HEADER_NAME.findall(body)),
        any(each[6] for each in found),
        with_whole_tokens(stored) != stored,
        _additions(data),
        _operators(data),
        _ENUMERATION.findall(data),
        _RETYPED_BY_USING.findall(data) + _RETYPED_BY_TYPEDEF.findall(data),
        _FOR_THE_LINKER.findall(data) if any(each in data for each in _LINKER_HINTS) else [],
        _WEAK.findall(data),
        b"pop_macro" in data and bool(_RESTORES_IN_A_MACRO.search(data)),
        frozenset(_usings(data)),
        [name.decode() for name, body in definitions if _USING.search(body + b";")],
        *blocks_in(data),
    )


def _usings(text: bytes) -> Iterator[str]:
    keys = [(found.start(), found[1] or found[2]) for found in _RENAMED.finditer(text)]
    for found in _USING.finditer(text):
        for written in found[2].split(b","):
            keys.append((found.start(), b"::".join(b"".join(written.split()).split(b"::")[-1 if found[1] else -2 :])))
    last_include, depth, done = text.rfind(b"include"), 0, 0
    for at, key in sorted(keys):
        depth, done = depth + text.count(b"{", done, at) - text.count(b"}", done, at), at
        is_plain = not depth and text.startswith(b"using namespace", at)
        yield from (mark + key.decode() for mark in ("", *AHEAD * (at < last_include), *NESTED * (not is_plain)))


def _additions(text: bytes) -> list[Addition]:
    starts: dict[bytes, int] = {}
    if b"template" in text:
        for explicit in _EXPLICIT.finditer(text):
            for found in _CALLED_OR_SPECIALISED.finditer(text, *explicit.span(1)):
                starts.setdefault(found[1], found.start())
        for found in _PARTIAL.finditer(text):
            starts.setdefault(found[1] or found[2], found.start() + 1)
    last_include = max(text.rfind(b"#include"), 0)
    if text.find(b"{", 0, last_include) >= 0:
        starts.update((found[1], 0) for found in _DEFINED.finditer(text, 0, last_include))
    additions = []
    for name, start in starts.items():
        macro = _OPEN_DEFINITION.fullmatch(text, text.rfind(b"\n#", 0, start) + 1, start)
        is_to_its_own = not macro and _declares_a_template(text[:start], name)
        additions.append(Addition(name.decode(), is_to_its_own, macro[1].decode() if macro else None))
    return additions


def _declares_a_template(text: bytes, name: bytes) -> bool:
    start = find_word(text, name)
    statement = max(text.rfind(each, 0, start) for each in (b";", b"{", b"}")) + 1
    return start >= 0 and b"template" in text[statement:start]


def _operators(text: bytes) -> list[tuple[str, set[bytes] | None]]:
    """Each with the words in its parameters, or None if it takes any type."""
    operators = []
    for found in _OPERATOR.finditer(text):
        words, head = words_of(found[2]), text[max(found.start() - _LONGEST_HEAD, 0) : found.start()]
        templates = _TYPE_PARAMETER.findall(head[max(head.rfind(b";"), head.rfind(b"}")) + 1 :])
        is_generic = b"auto" in words or not words.isdisjoint(templates)
        operators.append((f"operator{found[1].decode()}", None if is_generic else words))
    return operators
