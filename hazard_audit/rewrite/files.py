"""Edited text as the file stores it: every byte of the other lines, its encoding and its line ends are kept."""

import codecs
import difflib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import as_source, decode_text, decoded, read_bytes
from hazard_audit.rewrite.patch import Splice, spliced

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
    b"": "utf-8",
}
_ODD_IN_NAME = re.compile(rb'[^ -~]|["\\]|#(?=#\[)')
_LINE_END = re.compile(r"\r\n|\r|\n")


class StoredFile:
    """`text` is what was audited. If the file no longer holds that, nothing may be written to it."""

    def __init__(self, name: str, path: Path, text: str) -> None:
        self.name, self.path = name, path
        self.original = read_bytes(path)
        if decode_text(as_source(self.original, name), name) != text:
            raise UserError(f"{name}: changed during the audit, so nothing was written; run fix again")
        self._mark = next(mark for mark in _MARKS if self.original.startswith(mark))
        self._encoding, body = _MARKS[self._mark], self.original[len(self._mark) :]
        if self._encoding == "utf-8":
            self._encoding = decoded(as_source(self.original, name)).encoding
        self._stored = body.decode(self._encoding)

    def apply(self, splices: Iterable[Splice]) -> None:
        """Their offsets count `\\r\\n` as one character. New lines end as the line that they are put on does."""
        stored = self._stored
        offsets = [found.start() for found in re.finditer(r"\r\n|.|\Z", stored, re.DOTALL)]

        def as_stored(splice: Splice) -> Splice:
            line_end = _LINE_END.search(stored, offsets[splice.start]) or _LINE_END.search(stored)
            text = splice.text.replace("\n", line_end[0] if line_end else "\n")
            return Splice(splice.path, offsets[splice.start], offsets[splice.end], text)

        self._stored = spliced(stored, map(as_stored, splices))

    @property
    def content(self) -> bytes:
        return self._mark + self._stored.encode(self._encoding)

    def diff(self) -> bytes:
        """For `git apply` and `patch -p1`. Those read no UTF-16 or UTF-32, so such a file is shown as UTF-8."""
        versions = [self.original, self.content]
        if self._encoding.startswith(("utf-16", "utf-32")):
            versions = [decode_text(each, self.name).encode() for each in versions]
        old, new = (re.findall(rb"[^\n]*\n|[^\n]+", each) for each in versions)
        before, after = (_as_git_writes(f"{side}/{self.name}") for side in "ab")
        lines = difflib.diff_bytes(difflib.unified_diff, old, new, before, after)
        return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _as_git_writes(path: str) -> bytes:
    """Quoted if it is odd, so that no name can start a line or pass for a CI runner's command."""
    name = os.fsencode(path)
    if not _ODD_IN_NAME.search(name):
        return name + b"\t" * (b" " in name)
    return b'"' + _ODD_IN_NAME.sub(lambda found: b"\\%03o" % found[0][0], name) + b'"'
