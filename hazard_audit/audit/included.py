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


def includes_of(text: bytes) -> tuple[set[bytes], set[bytes]]:
    """The names that are written out, and the operands that a macro has to expand."""
    text = _joined(text)
    if b"%" in text:
        text = text.replace(b"%:", b"#")
    found = _DIRECTIVE.findall(text) + (_PROBE.findall(text) if b"has_include" in text else [])
    # `<vector>` is the standard library's, whatever file of that name a checkout has.
    names = {quoted or angled for quoted, angled, _ in found if quoted or b"." in angled or b"/" in angled}
    return names, {operand for _, _, operand in found if operand}


class MacroBodies:
    """Every definition of each macro, for the operands of includes."""

    def __init__(self, texts: Iterable[bytes], defines: Iterable[str]) -> None:
        self._bodies: dict[bytes, set[bytes]] = {}
        for definition in defines:
            name, _, body = os.fsencode(definition).partition(b"=")
            self._bodies.setdefault(name, set()).add(body)
        for text in texts:
            self.add(text)

    def add(self, text: bytes) -> None:
        for name, body in _DEFINITION.findall(_joined(text)) if b"define" in text else ():
            self._bodies.setdefault(name, set()).add(body)

    def file_names(self, operand: bytes) -> Iterator[bytes]:
        """Whatever looks like a file's name in the operand, or in a macro that it may reach."""
        texts = [operand]
        seen: set[bytes] = set()
        for text in texts:
            code = _COMMENT.sub(b"", text)
            yield from (quoted or bare for quoted, bare in _FILE_NAME.findall(code))
            fresh = set(_WORD.findall(code)) - seen
            seen |= fresh
            texts += (body for word in fresh for body in self._bodies.get(word, ()))
