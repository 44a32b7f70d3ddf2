"""Reads `objdump -d` text. Where there is a hex column only that is decoded, so an objdump for plain RISC-V will do."""

import re

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis.findings import SourceLine
from hazard_audit.analysis.terms import add, term_of
from hazard_audit.assembly import printed_code
from hazard_audit.assembly.debug_lines import source_line
from hazard_audit.assembly.machine_code import Relocation, decode_code
from hazard_audit.assembly.program import BUFFER_SYMBOL, UNLINKED_BASE, External, Externals, Op, Program, recorded_arch
from hazard_audit.assembly.riscv import AUIPC, LUI
from hazard_audit.common.errors import UserError

FILE_FORMAT = re.compile(r":\s+file format (\S+)\s*$", re.MULTILINE)
HEADING = re.compile(r"^([0-9a-f]{8}) <(.+)>:\s*$", re.MULTILINE)

_SECTION = re.compile(r"Disassembly of section (.+):\s*")
# `--visualize-jumps` draws before the hex column. LLVM prints it byte by byte.
_CODE = re.compile(
    r"\s*([0-9a-f]{1,8}):[\s/\\|+>X'-]+((?:[0-9a-f]{2} ){3}[0-9a-f]{2}|[0-9a-f]{2} [0-9a-f]{2}|"
    r"[0-9a-f]{8}(?: [0-9a-f]{8})*|[0-9a-f]{4}(?: [0-9a-f]{4})*)(?:\s|$)"
)
_RELOCATION = re.compile(r"\b([0-9a-f]{1,8}):\s+R_RISCV_(\w+)\s+([^\t]+)")
_TABBED = re.compile(r"[ 0-9a-f]{4,8}:\t")
_GDB_HEADING = re.compile(r"Dump of assembler code for function (.+):\s*$")
_CUT_OFF = re.compile(r"\s*([0-9a-f]{1,8}):\s+Address \w+ is out of bounds")
_ADDEND = re.compile(r"[+-]0x[0-9a-f]{1,16}$")
_SOURCE = re.compile(r"(?:; )?((?:[A-Za-z]:)?[^\s:][^:]*):([0-9]{1,9})(?: \(discriminator \d+\))?\s*")
_BUFFER = re.compile(rf"# ([0-9a-f]{{1,8}}) <{BUFFER_SYMBOL}([+-]0x[0-9a-f]{{1,8}})?>")
_DATA_SECTION = re.compile(r"\.(s?rodata|[st]?data|[st]?bss|debug|comment|riscv|note|eh_frame|\w+_array|ldm_data)")


class _Section(Struct):
    name: str
    file: int
    runs: list[tuple[int, bytearray]] = field(default_factory=list)
    lines: dict[int, tuple[int, SourceLine | None]] = field(default_factory=dict)
    labels: dict[str, int] = field(default_factory=dict)
    functions: dict[int, str] = field(default_factory=dict)
    relocations: list[tuple[int, str, str]] = field(default_factory=list)
    cut_off: list[int] = field(default_factory=list)
    printed: dict[int, str] = field(default_factory=dict)  # instructions that are given only as text
    base: int = 0


def read_disassembly(text: str, path: str) -> Program:
    program = Program(path)
    if any("elf32-littleriscv" not in name for name in FILE_FORMAT.findall(text)):
        return program
    sections = [section for section in _scan(text, program) if section.runs and not _DATA_SECTION.match(section.name)]
    if not sections and (HEADING.search(text) or "Disassembly of" in text):
        raise UserError(f"{path}: no line of the disassembly has an address and an instruction; run plain objdump -d")
    if any(address % 4 for section in sections for address in section.functions):
        return program  # compressed instructions: no Tensix core runs this
    if any(address % 4 or "<unknown>" in each for section in sections for address, each in section.printed.items()):
        raise UserError(f"{path}: this objdump does not know Tensix, so its hex column is needed; run plain objdump -d")
    _link(sections, program)
    if buffer := _BUFFER.search(text):
        program.symbols[BUFFER_SYMBOL] = int(buffer[1], 16) - int(buffer[2] or "0", 16)
    return program


def _scan(text: str, program: Program) -> list[_Section]:
    sections = [_Section(".text", 0)]
    source, lines = None, text.split("\n")
    has_hex = any(map(_CODE.match, lines))  # then a line without it is most likely source code, from `objdump -S`
    for number, line in enumerate(lines, 1):
        section = sections[-1]
        if "R_RISCV_" in line:  # `--wide` puts it on the instruction's line
            section.relocations += [
                (int(address, 16), kind, target.strip())
                for address, kind, target in _RELOCATION.findall(line)
                if kind not in ("RELAX", "ALIGN", "NONE")
            ]
        if found := _CODE.match(line):
            _add_code(section, int(found[1], 16), found[2], number, source)
        elif found := _CUT_OFF.match(line):
            _add_code(section, int(found[1], 16), "0000", number, source)
            section.cut_off.append(int(found[1], 16) & ~3)
        elif (not has_hex or _TABBED.match(line)) and (code := printed_code.read_line(line)):
            section = _section_for(code.address, sections)
            column = printed_code.as_hex(code.text)
            _add_code(section, code.address, column or printed_code.FILLER, number, source)
            section.printed |= {} if column else {code.address: code.text}
            section.functions |= {code.address: code.function} if code.function else {}
        elif found := _GDB_HEADING.match(line):
            sections.append(_Section(found[1], section.file))
        elif found := HEADING.match(line):
            section = _section_for(int(found[1], 16), sections)
            section.labels[found[2]] = int(found[1], 16)
            if not found[2].startswith((".L", "$")):
                section.functions[int(found[1], 16)] = found[2]
                source = None
        elif found := _SECTION.fullmatch(line):
            sections.append(_Section(found[1], section.file))
        elif FILE_FORMAT.search(line):
            sections.append(_Section(".text", section.file + 1))
        elif found := _SOURCE.fullmatch(line):
            source = source_line(found[1], int(found[2]))
        elif "rv32" in line:
            program.arch = program.arch or recorded_arch(line)
    return sections


def _section_for(address: int, sections: list[_Section]) -> _Section:
    """Listings that were pasted together, without their headers, use the same addresses again."""
    if address % 4 == 0 and address in sections[-1].printed:
        sections.append(_Section(".text", sections[-1].file + 1))
    return sections[-1]


def _add_code(section: _Section, address: int, column: str, line: int, source: SourceLine | None) -> None:
    data = b"".join(bytes.fromhex(group)[::-1] for group in column.split())
    gap = address - section.runs[-1][0] - len(section.runs[-1][1]) if section.runs else -1
    if 0 <= gap < 4:  # objdump leaves out zeros, which may be half of a word
        section.runs[-1][1].extend(bytes(gap) + data)
    else:
        section.runs.append((address & ~3, bytearray(bytes(address & 3) + data)))
    for byte in range(address, address + len(data), 2):
        section.lines.setdefault(byte & ~3, (line, source))


def _link(sections: list[_Section], program: Program) -> None:
    # The sections of an object all start at zero.
    taken: set[int] = set()
    free = UNLINKED_BASE
    for section in sections:
        if not taken.isdisjoint(section.lines):
            section.base = free - min(section.lines)
            free += (max(section.lines) - min(section.lines) + 0x1FFF) & ~0xFFF
        taken.update(section.lines)
    own = {(each.file, name): each.base + at for each in sections for name, at in {each.name: 0, **each.labels}.items()}
    anywhere = {name: address for (_, name), address in own.items() if not name.startswith(".")}
    externals = Externals()
    sources: dict[int, SourceLine | None] = {}
    functions: dict[int, str] = {}
    for section in sections:
        relocations = {}
        for address, kind, target in section.relocations:
            name = _ADDEND.sub("", target)
            symbol = own.get((section.file, name), anywhere.get(name))
            # A label at a function's start gets no heading, and the assembler has filled in the distance to it.
            if symbol is not None or not (name.startswith(".L") and kind in ("BRANCH", "JAL")):
                value = add(externals.address(name) if symbol is None else symbol, int(target[len(name) :] or "0", 16))
                relocations[section.base + address] = Relocation(kind, value)
        printed = {section.base + at: printed_code.as_op(text, section.base) for at, text in section.printed.items()}
        for start, data in section.runs:
            code = bytes(data + bytes(-len(data) % 4))
            program.ops |= decode_code(section.base + start, code, relocations, printed)
            _mark_unrelocated(section.base + start, code, relocations, program)
        for address in section.cut_off:
            program.ops[section.base + address] = Op("opaque", text="objdump did not print all of this word")
        for address, (line, source) in section.lines.items():
            program.positions[section.base + address] = line, None
            sources[section.base + address] = source
        named = {min(section.lines): section.name} | section.functions
        functions |= {section.base + address: name for address, name in named.items()}
    program.functions = sorted(functions.items())
    program.symbols |= externals.by_name
    program.source_at = sources.get
    if program.unrelocated:
        program.warnings.append(f"{program.path}: calls and addresses are blank in this object; use objdump -dr")


def _mark_unrelocated(start: int, code: bytes, relocations: dict[int, Relocation], program: Program) -> None:
    """Without `-r`, an object shows zero wherever the linker will put an address."""
    for offset in range(0, len(code), 4):
        word, address = int.from_bytes(code[offset : offset + 4], "little"), start + offset
        if word >> 12 or word & 0x7F not in (LUI, AUIPC) or address in relocations:
            continue
        following = program.ops.get(address + 4, Op("stop"))
        if word & 0x7F == LUI or following.imm in (0, address):
            program.unrelocated = program.unrelocated or term_of(External("an address that is not relocated"))
            blank = address + 4 if following.kind == "jal" and following.imm == address else address
            program.ops[blank] = replace(program.ops[blank], imm=program.unrelocated)
