"""Reads the assembly that the compiler writes with `-S`."""

import base64
import bisect
import codecs
import contextlib
import posixpath
import re

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.findings import Provenance, SourceLine
from hazard_audit.analysis.terms import Integer
from hazard_audit.assembly import riscv, riscv_text
from hazard_audit.assembly.debug_lines import DEBUG_SECTIONS, line_lookup, source_line
from hazard_audit.assembly.expressions import evaluate
from hazard_audit.assembly.mnemonics import is_tensix_mnemonic
from hazard_audit.assembly.program import UNLINKED_BASE, Externals, Op, Program, recorded_arch
from hazard_audit.assembly.statements import LABEL, STRING, UNFOLLOWED, Statement, split_statements
from hazard_audit.assembly.values import MASK, wrap

_DATA_SIZES = {
    ".byte": 1,
    ".2byte": 2,
    ".half": 2,
    ".short": 2,
    ".4byte": 4,
    ".word": 4,
    ".long": 4,
    ".int": 4,
    ".8byte": 8,
    ".dword": 8,
    ".quad": 8,
}
_COMPILED: Provenance = "assembled"  # the analysis would trust `sfpi` code, and here every instruction is checked
_LEB_BYTES = 5  # padded, so that a size is known before the labels are
_STRINGS = re.compile(STRING)
_PUSHED_WORD = re.compile(r"\s*\d+:\s*((?:SFP|TT)[^#]*).*")
_READ_ONLY = (".rodata", ".srodata", ".data.rel.ro")


class _Section(Struct, eq=False):
    name: str
    is_code: bool
    base: int = 0
    data: bytearray = field(default_factory=bytearray)
    code: list[tuple[int, Statement, SourceLine | None]] = field(default_factory=list)
    fixups: list[tuple[int, int, str]] = field(default_factory=list)  # offset, size, expression


def read_listing(text: str, path: str) -> Program:
    """Raises LimitExceededError."""
    assembler = _Assembler(Program(path, has_offsets=False))
    for statement in split_statements(text):
        assembler.place(statement)
    return assembler.link()


def _strings(operands: str) -> list[bytes]:
    return [
        codecs.escape_decode(re.sub(r'\\([^0-7xbfnrt"\\])', r"\1", found[1:].removesuffix('"')).encode(), "replace")[0]
        for found in _STRINGS.findall(operands)
    ]


def _leb128(value: int) -> bytes:
    return bytes(value >> 7 * index & 0x7F | (0x80 if index < _LEB_BYTES - 1 else 0) for index in range(_LEB_BYTES))


class _Assembler:
    """Every instruction takes four bytes, pseudo-instructions too: only the order of addresses matters."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.section = _Section(".text", is_code=True)
        self.sections = {".text": self.section}
        self.earlier_sections: list[_Section] = []
        self.labels: dict[str, tuple[_Section, int]] = {}
        self.numbered_labels: dict[tuple[_Section, str], list[int]] = {}
        self.equations: dict[str, tuple[_Section, int, str]] = {}
        self.equation_values: dict[str, Integer | None] = {}
        self.types: dict[str, str] = {}
        self.externals = Externals()
        self.files: dict[str, str] = {}
        self.source: SourceLine | None = None
        self.reserved = 0

    def place(self, statement: Statement) -> None:
        name, operands, section = statement.name.lower(), statement.operands, self.section
        if name == LABEL:
            if operands.isdigit():
                self.numbered_labels.setdefault((section, operands), []).append(len(section.data))
            else:
                self.labels[operands] = section, len(section.data)
        elif name[0] != "." or name in (".ttinsn", ".insn", ".fill", ".incbin"):
            self._place_code(statement)
        elif name in _DATA_SIZES and section.is_code:
            for word in operands.split(","):
                self._place_code(replace(statement, operands=word))
        elif not self._change_section(name, operands) and not self._declare(name, operands):
            self._place_data(name, operands)

    def _place_code(self, statement: Statement) -> None:
        self.section.code.append((len(self.section.data), statement, self.source))
        self.section.data += bytes(4)

    def _change_section(self, directive: str, operands: str) -> bool:
        if directive in (".previous", ".popsection"):
            self.section = self.earlier_sections.pop() if self.earlier_sections else self.section
            return True
        if directive not in (".text", ".data", ".bss", ".rodata", ".section", ".pushsection"):
            return False
        name, _, flags = operands.partition(",") if directive.endswith("section") else (directive, "", "")
        name = name.strip('" \t')
        is_code = name.startswith(".text") or name in (".init", ".fini") or "x" in flags.partition(",")[0]
        self.earlier_sections.append(self.section)
        self.section = self.sections.setdefault(name, _Section(name, is_code))
        return True

    def _declare(self, directive: str, operands: str) -> bool:
        first, _, rest = (part.strip() for part in operands.partition(","))
        match directive, operands.split():
            case ".attribute", _:
                self.program.arch = recorded_arch(rest) or self.program.arch
            case ".type", _:
                self.types[first] = rest.lstrip("@%")
            case ".set" | ".equ" | ".equiv", _:
                # Which of two values applies would depend on the place of use.
                self.equations[first] = self.section, len(self.section.data), "" if first in self.equations else rest
            case ".file", [number, *_] if number.isdigit():
                parts = [part.decode(errors="replace") for part in _strings(operands)]
                self.files[number] = posixpath.join(self.files.get("home", ""), *parts)
                if number == "0" and len(parts) == 2:
                    self.files["home"] = parts[0]
            case ".loc", [number, line, *_] if re.fullmatch("[0-9]{1,9}", line):
                self.source = source_line(self.files.get(number, ""), int(line))
            case _:
                return False
        return True

    def _place_data(self, directive: str, operands: str) -> None:
        section = self.section
        if section.is_code or (section.name.startswith(".debug") and section.name not in DEBUG_SECTIONS):
            return
        if directive in _DATA_SIZES or directive in (".uleb128", ".sleb128"):
            size = _DATA_SIZES.get(directive, _LEB_BYTES)
            for expression in operands.split(","):
                # The length of an extended line opcode counts the bytes that follow, so a small number is not padded.
                if size == _LEB_BYTES and re.fullmatch(r"0x[0-3]?[0-9a-f]|[0-9]", expression):
                    section.data.append(int(expression, 0))
                else:
                    section.fixups.append((len(section.data), size, expression.strip()))
                    section.data += bytes(size)
        elif directive in (".string", ".asciz", ".ascii"):
            section.data += b"".join(text + b"\0" * (directive != ".ascii") for text in _strings(operands))
        elif directive == ".base64":
            with contextlib.suppress(ValueError):
                section.data += b"".join(map(base64.b64decode, _strings(operands)))
        elif directive in (".zero", ".skip", ".space", ".align", ".p2align", ".balign"):
            amount = self._try(operands.partition(",")[0], section, len(section.data))
            if isinstance(amount, int) and amount > 0:
                if directive.endswith("align"):
                    amount = -len(section.data) % (amount if directive == ".balign" else 1 << min(amount, 12))
                self.reserved += amount
                if self.reserved > limits.FILE_BYTES:
                    raise limits.LimitExceededError("bytes of reserved data", limits.FILE_BYTES)
                section.data += bytes(amount)

    def _evaluate(self, expression: str, section: _Section, offset: int) -> Integer:
        def resolve(name: str) -> Integer:
            if name == ".":
                return section.base + offset
            if name in self.labels:
                return self.labels[name][0].base + self.labels[name][1]
            if name in self.equations:
                return self._equation(name)
            if not name[0].isdigit():
                return self.externals.address(name)
            offsets = self.numbered_labels.get((section, name[:-1]), [])
            index = bisect.bisect_right(offsets, offset) - name.endswith("b")
            if not 0 <= index < len(offsets):
                raise ValueError(f"there is no label {name}")
            return section.base + offsets[index]

        return evaluate(expression, resolve)

    def _equation(self, name: str) -> Integer:
        if name not in self.equation_values:
            self.equation_values[name] = None  # one that refers to itself finds this
            section, offset, expression = self.equations[name]
            self.equation_values[name] = self._try(expression, section, offset)
        value = self.equation_values[name]
        return self.externals.address(name) if value is None else value

    def _try(self, expression: str, section: _Section, offset: int) -> Integer | None:
        try:
            return self._evaluate(expression, section, offset)
        except (ValueError, RecursionError):
            return None

    def link(self) -> Program:
        program, address = self.program, UNLINKED_BASE
        self.equation_values.clear()
        for section in self.sections.values():
            if not section.name.startswith(".debug"):
                section.base = address
                address = (address + len(section.data) + 0x1FFF) & ~0xFFF
        sources: dict[int, SourceLine | None] = {}
        for section in self.sections.values():
            self._fix_up(section)
            if section.name.startswith(_READ_ONLY):
                program.constants.append((section.base, bytes(section.data)))
            for offset, statement, source in section.code:
                address = section.base + offset
                program.ops[address] = self._op(statement, section, offset)
                program.positions[address] = statement.line, statement.column
                sources[address] = statement.inline_source or source
        program.functions = self._functions()
        program.symbols = {name: section.base + offset for name, (section, offset) in self.labels.items()}
        program.symbols |= self.externals.by_name
        debug = {name: bytes(section.data) for name, section in self.sections.items() if name in DEBUG_SECTIONS}
        from_table = line_lookup(debug, program.path, program.warnings)
        program.source_at = lambda address: sources[address] or from_table(address)
        return program

    def _fix_up(self, section: _Section) -> None:
        for offset, size, expression in section.fixups:
            value = self._try(expression, section, offset)
            if isinstance(value, int):
                encoded = _leb128(value) if size == _LEB_BYTES else (value % (1 << 8 * size)).to_bytes(size, "little")
                section.data[offset : offset + size] = encoded
            elif section.name.startswith(_READ_ONLY):
                unknown = self.externals.address(expression) if value is None else wrap(value)
                self.program.pointers[(section.base + offset) & ~3] = unknown

    def _functions(self) -> list[tuple[int, str]]:
        """Typed functions. In hand-written code without types, every named label."""
        starts = {section.base: section.name for section in self.sections.values() if section.code}
        typed = {
            self.labels[name][0] for name, kind in self.types.items() if kind == "function" and name in self.labels
        }
        for name, (section, offset) in reversed(self.labels.items()):
            is_function = self.types.get(name) == "function" if section in typed else not name.startswith(".L")
            if section.code and is_function:
                starts[section.base + offset] = name
        return sorted(starts.items())

    def _op(self, statement: Statement, section: _Section, offset: int) -> Op:
        name, operands = statement.name.lower(), [each.strip() for each in statement.operands.split(",")]
        if name == UNFOLLOWED:
            return Op("opaque", provenance="raw", text=f"{statement.operands} is not expanded")
        if is_tensix_mnemonic(name) and name != "ttinsn":
            compiled = statement.name.isupper() and not statement.inline_source
            return Op("tensix", provenance=_COMPILED if compiled else "raw", text=f"{name} {statement.operands}")
        try:
            if name[0] == "." or name == "ttinsn":
                op = self._encoded(name, operands, section, offset)
            else:
                op = riscv_text.parse(name, operands, lambda text: self._evaluate(text, section, offset))
        except (ValueError, RecursionError) as error:
            return Op("opaque", provenance="raw", text=f"cannot read {name}: {error}"[:200])
        if op.kind == "sw" and (described := _PUSHED_WORD.fullmatch(statement.comment)):
            return replace(op, provenance=_COMPILED, text=described[1])
        return replace(op, provenance="raw")

    def _encoded(self, directive: str, operands: list[str], section: _Section, offset: int) -> Op:
        if directive == ".insn" and len(operands) > 2:
            # A custom scalar instruction, given field by field: its first register may be its result.
            return Op(
                "other", next((riscv_text.REGISTERS[each] for each in operands if each in riscv_text.REGISTERS), 0)
            )
        word = self._evaluate(operands[-1], section, offset)
        if not isinstance(word, int) or _DATA_SIZES.get(directive, 4) != 4 or directive in (".fill", ".incbin"):
            raise ValueError("it is not one constant word")
        if directive.endswith("ttinsn"):
            return Op("tensix", imm=word & MASK)
        return riscv.decode(word & MASK, section.base + offset)
