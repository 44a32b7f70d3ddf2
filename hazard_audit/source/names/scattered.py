"""Finds the declarations that a name's users need not include: specialisations, overloads and operators."""

import re
from functools import cached_property

from hazard_audit.source.preprocess.text_search import find_word, has_word, words_of
from hazard_audit.source.preprocess.tree import SourceTree

_EXPLICIT = re.compile(rb"template\s*<\s*>([^;{(=]*)")
_CALLED_OR_SPECIALISED = re.compile(rb"(\w+)\s*(?:<|$)")
_PARTIAL = (
    re.compile(rb"struct\s+(?:\w+::)*(\w+)\s*<"),
    re.compile(rb"class\s+(?:\w+::)*(\w+)\s*<"),
    re.compile(rb"constexpr\s+[\w:]+\s+(\w+)\s*<[^;=(]*="),
)
_DEFINED = re.compile(rb"(\w+)\s*\([^;{}()]*\)\s*\{")
_OPERATOR = re.compile(rb"operator\s*([-+*/%^&|~!<>=,]+)\s*\(([^;{)]*)")
_TYPE_PARAMETER = re.compile(rb"(?:class|typename)\s+(\w+)\s*[,>=]")
_ENUMERATION = re.compile(rb"enum\s+(?:class\s+|struct\s+)?(\w+)")
_REFERENCE_ALIAS = (re.compile(rb"using\s+(\w+)\s*=[^;&]*&"), re.compile(rb"typedef[^;&]*&\s*(\w+)"))
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_DEFINITION = re.compile(rb"^#[ \t]*define[ \t]+(\w+)(?:[^\n\\]|\\.)*\Z", re.DOTALL | re.MULTILINE)
_LONGEST_HEAD = 300


def _declares_a_template(text: bytes, name: bytes) -> bool:
    start = find_word(text, name)
    return (
        start >= 0 and b"template" in text[max(text.rfind(each, 0, start) for each in (b";", b"{", b"}")) + 1 : start]
    )


class Scattered:
    """Goes by the text of the whole tree, so it may list too much."""

    def __init__(self, tree: SourceTree) -> None:
        self._files = tree.files
        self.additions: dict[str, list[str]] = {}  # for a name, the files that may add to what others declare
        self.adders: set[str] = set()  # those of them that do not start the name themselves
        self.operators: dict[str, list[tuple[str, set[bytes] | None]]] = {}  # the files, and the types; None for any
        self.references: set[str] = set()
        for path, text in tree.files.items():
            if not tree.is_encodings_header(path):
                self._scan(path, text)

    def _scan(self, path: str, text: bytes) -> None:
        added: dict[bytes, int] = {}
        if b"template" in text:
            for explicit in _EXPLICIT.finditer(text):
                for found in _CALLED_OR_SPECIALISED.finditer(text, *explicit.span(1)):
                    added.setdefault(found[1], found.start())
            for found in (found for pattern in _PARTIAL for found in pattern.finditer(text)):
                added.setdefault(found[1], found.start(1))
        last_include = text.rfind(b"#include")
        if text.find(b"{", 0, max(last_include, 0)) >= 0:
            added.update((found[1], 0) for found in _DEFINED.finditer(text, 0, last_include))
        for name, start in added.items():
            line = _DEFINITION.search(text, text.rfind(b"\n#", 0, start) + 1, start) if b"define" in text else None
            users = [each for each, other in self._files.items() if has_word(other, line[1])] if line else [path]
            self.additions.setdefault(name.decode(), []).extend(users)
            if line or not _declares_a_template(_COMMENT.sub(b"", text[:start]), name):
                self.adders.update(users)
        for found in _OPERATOR.finditer(text) if b"operator" in text else ():
            words, head = words_of(found[2]), text[max(found.start() - _LONGEST_HEAD, 0) : found.start()]
            head = head[max(head.rfind(b";"), head.rfind(b"}")) + 1 :]
            is_generic = b"auto" in words or not words.isdisjoint(_TYPE_PARAMETER.findall(head))
            self.operators.setdefault(f"operator{found[1].decode()}", []).append((path, None if is_generic else words))
        if b"&" in text:
            self.references.update(name.decode() for pattern in _REFERENCE_ALIAS for name in pattern.findall(text))

    @cached_property
    def enumeration_operators(self) -> frozenset[str]:
        """The symbols of those that may take an enum."""
        names = {name for text in self._files.values() for name in _ENUMERATION.findall(text)}
        return frozenset(
            name.removeprefix("operator")
            for name, declared in self.operators.items()
            if name != "operator=" and any(words is None or not words.isdisjoint(names) for _, words in declared)
        )
