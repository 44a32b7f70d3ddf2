"""One line of a disassembly that has no hex column, as objdump and gdb print it."""

import re
from typing import NamedTuple

from hazard_audit.assembly import riscv_text
from hazard_audit.assembly.mnemonics import is_tensix_mnemonic
from hazard_audit.assembly.program import Op
from hazard_audit.assembly.riscv import AUIPC, BRANCHES, LUI

FILLER = "00000013"  # holds the place of a word that is known only as text

# `6004:`, gdb's `0x00006004 <+4>:`, or `00006004 <scale+0x4>` from --prefix-addresses.
_PLACE = r"(?:=>)?\s*(?:0x)?(?P<address>[0-9a-f]{1,8})(?:(?: <[^\t]*?>)?:| <(?:(?P<function>[^+]+)|.+?)>)[\s/\\|+>X'-]+"
_LINE = re.compile(_PLACE + r"(?P<text>(?:[a-z.][\w.]*|<unknown>)(?:\s[^#]*)?)(?:#.*)?")
_DATA = re.compile(r"\.(?:insn\s+([24]),|([24])byte|(short)|word)\s*0x([0-9a-f]{1,8})")
_UPPER = re.compile(r"(lui|auipc)\s+(\w+),\s*(0x[0-9a-f]{1,5}|\d{1,7})")
_TARGET = re.compile(r"(?:0x)?([0-9a-f]{1,8})$")


class PrintedLine(NamedTuple):
    address: int
    text: str
    function: str | None  # the one that starts here, if the line says so


def read_line(line: str) -> PrintedLine | None:
    found = _LINE.fullmatch(line)
    return PrintedLine(int(found["address"], 16), found["text"].strip(), found["function"]) if found else None


def as_hex(text: str) -> str | None:
    """What the hex column would hold, for data and for the instructions that start an address."""
    if data := _DATA.fullmatch(text):
        return data[4].zfill(4 if "2" in (data[1], data[2]) or data[3] else 8)
    if (upper := _UPPER.fullmatch(text)) and upper[2] in riscv_text.REGISTERS:
        value = int(upper[3], 16 if "x" in upper[3] else 10) & 0xFFFFF
        return f"{value << 12 | riscv_text.REGISTERS[upper[2]] << 7 | (LUI if upper[1] == 'lui' else AUIPC):08x}"
    return None


def as_op(text: str, base: int) -> Op:
    """`base` is how far the section was moved, and its jump targets with it."""
    if is_tensix_mnemonic(text):
        return Op("tensix", text=text)
    mnemonic, _, rest = text.replace("\t", " ").partition(" ")
    operands = [each.strip() for each in re.sub(r"<.*", "", rest).split(",")]
    # A target is in hex without saying so.
    if (mnemonic in ("j", "jal") or mnemonic[:3] in ("ble", "bgt", *BRANCHES.values())) and (
        target := _TARGET.match(operands[-1])
    ):
        operands[-1] = str(base + int(target[1], 16))
    try:
        if mnemonic.startswith("."):
            raise ValueError("it is not one word")
        return riscv_text.parse(mnemonic, operands, lambda number: int(number, 0))
    except ValueError as error:
        return Op("opaque", text=f"cannot read {mnemonic}: {error}"[:200])
