"""Tensix words, whole or partly known, as a mnemonic and fields."""

import itertools
from functools import cache

from msgspec import Struct

from hazard_audit.analysis.stream import UnknownField
from hazard_audit.analysis.terms import Atom, Integer, Term, add, bounds
from hazard_audit.assembly.values import MASK, bit_field, known_bits, wrap
from hazard_audit.isa.arch import ARCH_NAMES, Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.encoding import Encoding

OPCODE_SHIFT = 24
UNNAMED = "TT_INSN"
_NARROWEST_IMMEDIATE = 8


class UndecodableError(Exception):
    def __init__(self, reason_code: str, detail: str, mnemonic: str = UNNAMED) -> None:
        super().__init__(detail)
        self.reason_code = reason_code
        self.mnemonic = mnemonic


class Word(Struct, frozen=True):
    mnemonic: str
    known: int
    unknown: tuple[UnknownField, ...] = ()
    assumed_to_fit: bool = False


@cache
def encodings_by_opcode(arch: Arch) -> dict[int, Encoding]:
    return {encoding.opcode: encoding for encoding in builtin_encodings(arch).values()}


@cache
def fields_of(encoding: Encoding) -> list[tuple[int, int]]:
    """The shift and width of each operand, which together cover the bits below the opcode."""
    shifts = sorted({0, OPCODE_SHIFT, *(shift for shift in encoding.shifts if 0 < shift < OPCODE_SHIFT)})
    return [(shift, end - shift) for shift, end in itertools.pairwise(shifts)]


def decode_word(value: Integer, arch: Arch) -> Word:
    known, unknown = known_bits(value)
    if isinstance(value, Term) and unknown >> OPCODE_SHIFT:
        if word := _with_operands_that_fit(value, arch):
            return word
        raise UndecodableError("unresolved-word", "the pushed word's opcode is computed at run time")
    encoding = encodings_by_opcode(arch).get(known >> OPCODE_SHIFT)
    if not encoding:
        raise UndecodableError("unknown-instruction", f"{ARCH_NAMES[arch]} has no opcode {known >> OPCODE_SHIFT:#04x}")
    parts = []
    for shift, width in fields_of(encoding) if unknown else ():
        top = (1 << width) - 1
        used = ((known | unknown) >> shift & top).bit_length()
        if isinstance(operand := bit_field(value, shift, used), Term):
            parts.append(UnknownField(shift, used, operand))
            known &= ~(top << shift)
    return Word(encoding.mnemonic, known, tuple(parts))


def _with_operands_that_fit(value: Term, arch: Arch) -> Word | None:
    """The `TT_` macros add their operands unmasked. As in C++ input, take each to fit the field that it is added to."""
    constant = value.constant & MASK
    encoding = encodings_by_opcode(arch).get(constant >> OPCODE_SHIFT)
    if not encoding or any(abs(factor) >> OPCODE_SHIFT for _, factor in value.parts):
        return None
    unbounded = [part for part in value.parts if known_bits(Term((part,)))[1] >> OPCODE_SHIFT]
    bounded = wrap(Term(tuple(part for part in value.parts if part not in unbounded), constant))
    known, unknown = known_bits(bounded)
    if unknown >> OPCODE_SHIFT:
        return None
    parts = []
    for shift, width in fields_of(encoding):
        top = (1 << width) - 1
        added: list[tuple[Atom, int]] = [
            (atom, share if factor > 0 else -share)
            for atom, factor in unbounded
            if (share := abs(factor) >> shift & top)
        ]
        operand = bit_field(bounded, shift, width)
        if added:
            # A nearly full field has probably borrowed from the next, and an unshifted value may be a whole word.
            if bounds(operand)[0] > top - (top >> 2) or (shift == 0 and width < _NARROWEST_IMMEDIATE):
                return None
            operand = _operand(operand, added, width)
        if isinstance(operand, Term):
            parts.append(UnknownField(shift, width, operand))
            known &= ~(top << shift)
    return Word(encoding.mnemonic, known, tuple(parts), assumed_to_fit=True)


def _operand(start: Integer, added: list[tuple[Atom, int]], width: int) -> Integer:
    total = add(start, Term(tuple(added)))
    return total if width >= _NARROWEST_IMMEDIATE else bit_field(total, 0, width)
