"""Instruction encodings: which instructions exist, and where their operands go in the word."""

from msgspec import Struct


class Encoding(Struct, frozen=True, array_like=True):
    """One `TT_OP_X` macro. `parameters` and `shifts` are in argument order; an unused argument has shift -1."""

    mnemonic: str
    opcode: int
    parameters: tuple[str, ...]
    shifts: tuple[int, ...]
    fixed_bits: int = 0
