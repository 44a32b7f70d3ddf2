"""The way in: recognises a compiled file and turns it into instruction streams."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.analysis.stream import Instruction, Opaque, Routine
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text, decoded
from hazard_audit.isa.arch import ARCHES, Arch

if TYPE_CHECKING:
    from hazard_audit.assembly.flow import Flows
    from hazard_audit.assembly.program import Program

ELF_MAGIC = b"\x7fELF"
_ELF_IDENTITY_BYTES = 20
_RISCV_32 = re.compile(rb"\x7fELF\x01\x01.{12}\xf3\x00", re.DOTALL)
_LISTING_SUFFIXES = (".s", ".asm")
_DISASSEMBLY_SUFFIXES = (".dis", ".disasm", ".objdump")
# Files that may quote assembly without being it.
_OTHER_SUFFIXES = (".h", ".hpp", ".c", ".cc", ".cpp", ".inl", ".inc", ".md", ".rst", ".py", ".json", ".html")
_DISASSEMBLY = re.compile(
    r"file format elf32-littleriscv|^Disassembly of section |^[0-9a-f]{8} <.+>:\s*$|^ *[0-9a-f]+:\s+[0-9a-f]{8}\s|"
    r"^Dump of assembler code |^ *[0-9a-f]{3,8}:[ \t]+[a-z].*\n *[0-9a-f]{3,8}:[ \t]|^[0-9a-f]{8} <.*>[ \t]+\w",
    re.MULTILINE,
)
_EXCERPT = re.compile(r"^\W*(?:0x)?[0-9a-f]{2,8}(?: <.*>)?:\s+(?:[0-9a-f]{8}\s+)?(?:sfp|tt)[a-z]", re.MULTILINE)
_LISTING = re.compile(r'^[ \t]*\.(attribute\s+(arch|5),\s*"rv32|ttinsn\s)', re.MULTILINE)


class CompiledUnit(Struct):
    """One file on one architecture."""

    arch: Arch
    assumed: bool  # the file records no architecture, and the user named none
    entries: list[Routine]  # functions that nobody calls; the others are judged at their call sites
    instructions: list[Instruction]  # every site
    text: str | None
    problems: list[Opaque]  # sites that could not be decoded
    warnings: list[str]
    inactive: list[str]  # for each inline word of a dead function, where it is


def is_compiled(name: str, head: bytes) -> bool:
    """By the suffix and the first 4096 bytes. Programs for other processors are not."""
    name = name.lower()
    if head.startswith(ELF_MAGIC):
        return bool(_RISCV_32.match(head)) or (len(head) < _ELF_IDENTITY_BYTES and name.endswith(".elf"))
    if name.endswith((*_LISTING_SUFFIXES, *_DISASSEMBLY_SUFFIXES, ".elf")):
        return True
    if name.endswith(_OTHER_SUFFIXES):
        return False
    text = str(decoded(head))
    return "\0" not in text and bool(
        _LISTING.search(text) or "file format elf32-littleriscv" in text or _EXCERPT.search(text)
    )


def read_compiled(data: bytes, name: str, arches: Sequence[Arch]) -> list[CompiledUnit]:
    """A unit for each architecture that fits both the file and `arches`, which may be empty. Raises UserError."""
    from hazard_audit.assembly.flow import Flows

    try:
        program, text = _load(data, name)
    except LimitExceededError as error:
        raise UserError(f"{name}: {error}") from error
    if program.arch:
        arches = [program.arch] if program.arch in (arches or ARCHES) else []
    assumed = not program.arch and not arches
    flows = Flows(program)
    units = [_unit(flows, arch, assumed, text) for arch in (ARCHES if assumed else dict.fromkeys(arches))]
    # An instruction that only some architectures have rules out the others.
    possible = [unit for unit in units if all(each.reason_code != "unknown-instruction" for each in unit.problems)]
    return [unit for unit in (possible if assumed and possible else units) if _holds_tensix_code(unit)]


def _holds_tensix_code(unit: CompiledUnit) -> bool:
    """Assembler macros and such also occur in start-up code, and in code for other processors."""
    has_words = bool(unit.instructions or unit.inactive)
    return has_words or any(problem.reason_code != "unsupported" for problem in unit.problems)


def _load(data: bytes, name: str) -> "tuple[Program, str | None]":
    if data.startswith(ELF_MAGIC):
        from hazard_audit.assembly.elf import read_elf

        return read_elf(data, name), None
    if name.lower().endswith(".elf"):
        raise UserError(f"{name}: not an ELF file")
    from hazard_audit.assembly.disassembly import read_disassembly
    from hazard_audit.assembly.listing import read_listing

    text = decode_text(data, name)
    if _DISASSEMBLY.search(text) and not _LISTING.search(text):
        return read_disassembly(text, name), text
    return read_listing(text, name), text


def _unit(flows: "Flows", arch: Arch, assumed: bool, text: str | None) -> CompiledUnit:
    from hazard_audit.assembly.entries import find_entries
    from hazard_audit.assembly.ports import Ports

    renew_budget()
    program = flows.program
    ports = Ports(program, arch)
    entries = find_entries(ports, flows)
    instructions, problems = ports.sites()
    warnings, inactive = program.warnings + ports.warnings(), list(_dead_words(program))
    if inactive and not instructions:
        warnings.append(f"{program.path}: its entry point reaches none of its Tensix code")
    return CompiledUnit(arch, assumed, entries, instructions, text, problems, warnings, inactive)


def _dead_words(program: "Program") -> Iterator[str]:
    for address, op in program.dead.items():
        if op.kind == "tensix":
            start, function = program.function_at(address)
            yield f"at {function}+{address - start:#x}, which the entry point never reaches"
