"""The names that a file may ask the preprocessor for, in any configuration. A name too many costs only a read."""

import os
import re
from collections.abc import Iterable, Iterator

_SPLICE = re.compile(rb"\\[ \t]*\r?\n")
_GAP = rb"(?:[ \t\f\v]|/\*.*?\*/)*"
_OPERAND = rb'(?:"([^"\r\n]+)"|<([^>\r\n]+)>|(\w+[ \t]*(?:[()][^\r\n]*|(?=[\r\n]|/[/*]|\Z))))'
_DIRECTIVE = re.compile(rb"#" + _GAP + rb"(?:include(?:_next)?|import)\b" + _GAP + _OPERAND)
_PROBE = re.compile(rb"__has_include(?:_next)?" + _GAP + rb"\(" + _GAP + _OPERAND)
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)([^\r\n]*)")
_COMMENT = re.compile(rb"//.*|/\*.*?\*/")
_WORD = re.compile(rb"[A-Za-z_]\w*")
_FILE_NAME = re.compile(rb'"([^"]+)"|([\w./+-]+\.\w+)')


def _joined(text: bytes) -> bytes:
    return _SPLICE.sub(b"", text) if b"\\" in text else text


def _requests(text: bytes) -> tuple[bytes, list[tuple[bytes, bytes, bytes]]]:
    """The text as the preprocessor reads it, and each operand: quoted, angled or to be expanded."""
    text = _joined(text)
    if b"%" in text:
        text = text.replace(b"%:", b"#")
    return text, _DIRECTIVE.findall(text) + (_PROBE.findall(text) if b"has_include" in text else [])


def includes_alike(one: bytes, other: bytes) -> bool:
    """Whether either version of a file leads to the same files."""
    (one, asked), (other, also_asked) = _requests(one), _requests(other)
    return asked == also_asked and _DEFINITION.findall(one) == _DEFINITION.findall(other)


class IncludeScan:
    """Takes files as they are read, and gives each name that they ask for once, with the includer's folder."""

    def __init__(self, defines: Iterable[str]) -> None:
        self._named: set[tuple[str, bytes]] = set()
        self._given: set[tuple[str, bytes]] = set()
        self._computed: set[tuple[str, bytes]] = set()  # operands that a macro has to expand
        self._defining: list[bytes] = []  # searched only if there is such an operand
        self._bodies: dict[bytes, set[bytes]] = {}
        for definition in defines:
            name, _, body = os.fsencode(definition).partition(b"=")
            self._bodies.setdefault(name, set()).add(body)

    def add(self, path: str, text: bytes) -> None:
        (text, requests), folder = _requests(text), path.rpartition("/")[0]
        for quoted, angled, operand in requests:
            if operand:
                self._computed.add((folder, operand))
            elif quoted or b"." in angled or b"/" in angled:  # `<vector>` is the standard library's
                self._named.add((folder, quoted or angled))
        if b"define" in text:
            self._defining.append(text)

    def new_names(self) -> set[tuple[str, bytes]]:
        while self._computed and self._defining:
            for name, body in _DEFINITION.findall(self._defining.pop()):
                self._bodies.setdefault(name, set()).add(body)
        self._named |= {(folder, name) for folder, operand in self._computed for name in self._file_names(operand)}
        new = self._named - self._given
        self._given |= new
        return new

    def _file_names(self, operand: bytes) -> Iterator[bytes]:
        """Whatever looks like a file's name in the operand, or in a macro that it may reach."""
        texts = [operand]
        seen: set[bytes] = set()
        for text in texts:
            code = _COMMENT.sub(b"", text)
            yield from (quoted or bare for quoted, bare in _FILE_NAME.findall(code))
            fresh = set(_WORD.findall(code)) - seen
            seen |= fresh
            texts += (body for word in fresh for body in self._bodies.get(word, ()))
