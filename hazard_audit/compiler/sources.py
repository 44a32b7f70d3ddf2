"""The files of sfpi-gcc that hold rules, and a record of which could be read."""

import hashlib
import posixpath
from collections.abc import Callable

from hazard_audit.common.files import decode_text
from hazard_audit.compiler.md_syntax import DescriptionError, Form, parse_description
from hazard_audit.compiler.table import Source

RISCV_FOLDER = "gcc/config/riscv"
TENSIX_FOLDER = f"{RISCV_FOLDER}/tt"
DESCRIPTION = f"{TENSIX_FOLDER}/rvtt.md"
NOP_PASS = f"{TENSIX_FOLDER}/rtl-rvtt-schedule.cc"
OP_TABLE = TENSIX_FOLDER + "/sfpu-ops-{arch}.h"

MAX_FILE_BYTES = 8 << 20
MAX_DESCRIPTION_FILES = 50

ReadFile = Callable[[str], bytes | None]
"""The content at a path from the root of sfpi-gcc, or None if there is none."""


class CompilerSources:
    def __init__(self, read_file: ReadFile) -> None:
        self._read_file = read_file
        self.record: dict[str, Source] = {}

    def text(self, path: str) -> str | None:
        data = self._read_file(path)
        text = None if data is None else decode_text(data, path)
        if text is None or not text.strip():
            self.record[path] = Source(path, "missing")
            return None
        self.record[path] = Source(path, "read", hashlib.sha256(text.encode()).hexdigest())
        return text

    def description(self) -> list[Form]:
        """The forms of `rvtt.md`, with those of each included file in the place of its `include`."""
        forms = self._forms(DESCRIPTION)
        if self.record[DESCRIPTION].status == "missing":
            raise DescriptionError(f"{DESCRIPTION} is missing or empty")
        return forms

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
