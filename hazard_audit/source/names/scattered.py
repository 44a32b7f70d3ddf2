"""Goes through the text of the tree for declarations that a name's users need not include. It may list too much."""

import re
from functools import cached_property

from msgspec import Struct

from hazard_audit.source.preprocess.text_search import find_word, words_of
from hazard_audit.source.preprocess.tree import SourceTree

_EXPLICIT = re.compile(rb"template\s*<\s*>([^;{(=]*)")
_CALLED_OR_SPECIALISED = re.compile(rb"(\w+)\s*(?:<|$)")
_PARTIAL = re.compile(
    rb">\s*(?:(?:struct|class|union)\s+(?:\w+::)*(\w+)\s*<|(?:inline |static )*constexpr\s+[\w:]+\s+(\w+)\s*<[^;=(]*=)"
)
_DEFINED = re.compile(rb"(\w+)\s*\([^;{}()]*\)\s*\{")
_OPERATOR = re.compile(rb"operator\s*([-+*/%^&|~!<>=,]+)\s*\(([^;{)]*)")
_TYPE_PARAMETER = re.compile(rb"(?:class|typename)\s+(\w+)\s*[,>=]")
_ENUMERATION = re.compile(rb"enum\s+(?:class\s+|struct\s+)?(\w+)")
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_OPEN_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)(?:[^\n\\]|\\.)*", re.DOTALL)
_LONGEST_HEAD = 300


class _Addition(Struct, frozen=True):
    """A specialisation, or a function that is defined before an `#include`."""

    name: str
    is_to_its_own: bool  # the file declares the template too
    macro: str | None  # the one that writes it


def _additions(text: bytes) -> list[_Addition]:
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
        is_to_its_own = not macro and _declares_a_template(_COMMENT.sub(b"", text[:start]), name)
        additions.append(_Addition(name.decode(), is_to_its_own, macro[1].decode() if macro else None))
    return additions


def _declares_a_template(text: bytes, name: bytes) -> bool:
    start = find_word(text, name)
    statement = max(text.rfind(each, 0, start) for each in (b";", b"{", b"}")) + 1
    return start >= 0 and b"template" in text[statement:start]


def operators_in(text: bytes) -> list[tuple[str, set[bytes] | None]]:
    """Each with the words in its parameters, or None if it takes any type."""
    operators = []
    for found in _OPERATOR.finditer(text):
        words, head = words_of(found[2]), text[max(found.start() - _LONGEST_HEAD, 0) : found.start()]
        templates = _TYPE_PARAMETER.findall(head[max(head.rfind(b";"), head.rfind(b"}")) + 1 :])
        is_generic = b"auto" in words or not words.isdisjoint(templates)
        operators.append((f"operator{found[1].decode()}", None if is_generic else words))
    return operators


def _enumerations(text: bytes) -> list[bytes]:
    return _ENUMERATION.findall(text)


class Scattered:
    def __init__(self, tree: SourceTree) -> None:
        self.additions: dict[str, list[str]] = {}  # for a name, the files that may add to its declarations
        self.adders: set[str] = set()  # those of them that do not declare it first
        self.macros: dict[str, list[str]] = {}  # for a name, the macros that add to it
        self.operators: dict[str, list[tuple[str, set[bytes] | None]]] = {}
        self._enumerations: set[bytes] = set()
        for path, text in tree.files.items():
            if tree.is_encodings_header(path):
                continue
            for each in tree.of_content(_additions, text):
                paths = tree.mentions(each.macro) if each.macro else [path]
                self.additions.setdefault(each.name, []).extend(paths)
                self.macros.setdefault(each.name, []).extend(filter(None, [each.macro]))
                self.adders.update(() if each.is_to_its_own else paths)
            for name, words in tree.of_content(operators_in, text):
                self.operators.setdefault(name, []).append((path, words))
            self._enumerations.update(tree.of_content(_enumerations, text))

    @cached_property
    def enumeration_operators(self) -> frozenset[str]:
        """The symbols of those that may take an enum."""
        return frozenset(
            name.removeprefix("operator")
            for name, declared in self.operators.items()
            if name != "operator=" and any(words is None or words & self._enumerations for _, words in declared)
        )
