"""Instruction encodings: which instructions exist, and where their operands go in the word."""

import re

from msgspec import Struct

UNUSED = -1

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_CONTINUATION = re.compile(r"\\[ \t]*\r?\n")
_NUMBER = r"(0[xX][0-9a-fA-F]{1,8}|0|[1-9][0-9]{0,9})[uUlL]*"
_BASE_CALL = re.compile(rf"\(*\w+\(+{_NUMBER}\)*,(.*)")
_TERM = re.compile(rf"(?:{_NUMBER}|([A-Za-z_]\w*))(?:<<([0-9]{{1,2}})[uU]?)?")
_DROP_BRACKETS = str.maketrans("|", "+", "()")
_SHIFTED_SUM = re.compile(r"[+|]\(*\w+\){2,}<<|[+|]\w+\)<<")


class Encoding(Struct, frozen=True, array_like=True):
    """One `TT_OP_X` macro. `parameters` and `shifts` are in argument order; an unused argument has shift -1."""

    mnemonic: str
    opcode: int
    parameters: tuple[str, ...]
    shifts: tuple[int, ...]
    fixed_bits: int = 0


def parse_encodings(text: str, prefix: str = "TT_OP_") -> dict[str, Encoding]:
    """The macros of a `ckernel_ops.h` or an op table, by mnemonic. One that is no sum of shifted terms is left out."""
    text = _COMMENT.sub(" ", _CONTINUATION.sub("", text.removeprefix("\ufeff")))
    definition = rf"#[ \t]*define[ \t]+{re.escape(prefix)}(\w+)(?:\(([^()\n]*)\))?([^\n]*)"
    parsed = (_parse_macro(*macro) for macro in re.findall(definition, text))
    return {encoding.mnemonic: encoding for encoding in parsed if encoding}


def _parse_macro(mnemonic: str, parameter_list: str, body: str) -> Encoding | None:
    call = _BASE_CALL.fullmatch("".join(body.split()))
    # Without its brackets, (a + b) << 4 would read as a + (b << 4).
    if not call or _SHIFTED_SUM.search(call[2]):
        return None
    shifts = dict.fromkeys(parameter_list.replace(",", " ").split(), UNUSED)
    fixed_bits = 0
    for summand in call[2].translate(_DROP_BRACKETS).split("+"):
        term = _TERM.fullmatch(summand)
        if not term:
            return None
        number, name, shift = term[1], term[2], int(term[3] or 0)
        if number:
            fixed_bits += int(number, 0) << shift
        elif shifts.get(name) == UNUSED:
            shifts[name] = shift
        else:
            return None
    if fixed_bits >> 32:
        return None
    return Encoding(mnemonic, int(call[1], 0), tuple(shifts), tuple(shifts.values()), fixed_bits)
