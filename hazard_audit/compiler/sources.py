"""The files of sfpi-gcc that hold rules, and a record of which could be read."""

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterable

from hazard_audit.common.files import decode_text
from hazard_audit.compiler.md_syntax import DescriptionError, Form, parse_description
from hazard_audit.compiler.table import Source

RISCV_FOLDER = "gcc/config/riscv"
TENSIX_FOLDER = f"{RISCV_FOLDER}/tt"
DESCRIPTION = f"{TENSIX_FOLDER}/rvtt.md"
TARGET_DESCRIPTION = f"{RISCV_FOLDER}/riscv.md"
NOP_PASS = f"{TENSIX_FOLDER}/rtl-rvtt-schedule.cc"
OP_TABLE = TENSIX_FOLDER + "/sfpu-ops-{arch}.h"

MAX_FILE_BYTES = 8 << 20
MAX_DESCRIPTION_FILES = 50

_TENSIX_INCLUDE = re.compile(r'^[ \t]*\(include\s+"(tt/[\w.+-]+\.md)"', re.MULTILINE)
_PATTERN = re.compile(r"^\(define_insn", re.MULTILINE)
_RULE = re.compile(r'^[^;\n]*"xtt_(delay|dynamic_bug)', re.MULTILINE)

ReadFile = Callable[[str], bytes | None]
"""The content at a path from the root of sfpi-gcc, or None if there is none."""


class CompilerSources:
    def __init__(self, read_file: ReadFile) -> None:
        self._read_file = read_file
        self.record: dict[str, Source] = {}
        self.notes: list[str] = []

    def text(self, path: str) -> str | None:
        data = self._read_file(path)
        text = None if data is None else decode_text(data, path)
        if text is None or not text.strip():
            self.record[path] = Source(path, "missing")
            return None
        self.record[path] = Source(path, "read", hashlib.sha256(text.encode()).hexdigest())
        return text

    def description(self, neighbours: Iterable[str]) -> list[Form]:
        """The forms of `rvtt.md` with what it includes, then of the Tensix files that `riscv.md` includes beside it.

        `neighbours` are the names of the files in its folder.
        """
        forms = self._forms(DESCRIPTION)
        if self.record[DESCRIPTION].status == "missing":
            raise DescriptionError(f"{DESCRIPTION} is missing or empty")
        target = self._peek(TARGET_DESCRIPTION)
        for name in _TENSIX_INCLUDE.findall(target)[:MAX_DESCRIPTION_FILES]:
            if (path := f"{RISCV_FOLDER}/{name}") not in self.record:
                forms += self._forms(path)
        paths = sorted(f"{TENSIX_FOLDER}/{name}" for name in neighbours if name.endswith(".md"))
        for path in paths[:MAX_DESCRIPTION_FILES]:
            if path in self.record or not _PATTERN.search(text := self._peek(path)):
                continue
            if not target and _RULE.search(text):
                self.notes.append(f"{path} holds rules and was read, though without riscv.md nothing includes it")
                forms += self._forms(path)
            else:
                self.notes.append(f"{path} holds patterns but was not read, because nothing includes it")
        return forms

    def _peek(self, path: str) -> str:
        return decode_text(self._read_file(path) or b"", path)

    def _forms(self, path: str) -> list[Form]:
        forms = []
        for form in parse_description(self.text(path) or "", path.removeprefix(f"{TENSIX_FOLDER}/")):
            if form.code != "include":
                forms.append(form)
            elif (included := self._included_path(form)) not in self.record:
                forms += self._forms(included)
        return forms

    def _included_path(self, form: Form) -> str:
        match form.operands:
            case [str(name)] if name.isprintable() and "\\" not in name:
                path = posixpath.normpath(posixpath.join(RISCV_FOLDER, name))
            case _:
                raise DescriptionError(f"{form.location}: include needs one file name")
        if not path.startswith("gcc/"):
            raise DescriptionError(f"{form.location}: includes {name}, which is outside the compiler's tree")
        if len(self.record) >= MAX_DESCRIPTION_FILES:
            raise DescriptionError(f"{form.location}: more than {MAX_DESCRIPTION_FILES} included files")
        return path
