"""sfpi code, as far as raw instructions next to it are concerned.

A load, a store, a counter step and a predicate each issue at least one instruction. Other arithmetic may issue none.
"""

import struct
from collections.abc import Iterable

from msgspec.structs import replace

from hazard_audit.analysis.stream import Compiled, Handover, Instruction, UnknownField
from hazard_audit.analysis.terms import Integer, Term, unknown
from hazard_audit.source.evaluate.arithmetic import as_integer
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.values import Spelled, Value, Vector, parts_of

CONSTANT_REGISTER = 9
_ALLOCATED = unknown("a register that the compiler picks", 0, 7)


def _instruction(frame: Frame, mnemonic: str, line: int, fields: dict[int, Integer]) -> Instruction:
    key = ("sfpi", frame.entity, line, mnemonic, *fields.items())
    if key not in frame.program.instructions:
        encoding = frame.program.encodings.get(mnemonic)
        word = (encoding.opcode if encoding else 0) << 24
        word += sum(value << shift for shift, value in fields.items() if isinstance(value, int))
        parts = (
            UnknownField(shift, 4 if shift else 10, value) for shift, value in fields.items() if isinstance(value, Term)
        )
        location = replace(frame.location(line, mnemonic, "sfpi"), column=0)
        frame.program.instructions[key] = Instruction(mnemonic, word, location, tuple(parts))
    return frame.program.instructions[key]


def issue(frame: Frame, mnemonic: str, line: int, fields: dict[int, Integer] | None = None) -> Instruction:
    instruction = _instruction(frame, mnemonic, line, fields or {})
    frame.flow.emit(instruction)
    return instruction


def compute(frame: Frame, operands: Iterable[Value], line: int) -> Vector:
    vectors = [part for operand in operands for part in parts_of(operand) if isinstance(part, Vector)]
    reads = tuple(vector.register for vector in vectors if vector.register is not None)
    last = frame.flow.last_op()
    if not (isinstance(last, Compiled) and set(reads) <= set(last.reads)):
        frame.flow.emit(Compiled(frame.location(line, "sfpi code", "sfpi"), reads))
    return Vector(is_float=bool(vectors) and vectors[0].is_float)


def _ready_register(operand: Value) -> Integer | None:
    """The register that an operand is in without any instruction to put it there."""
    if isinstance(operand, Vector):
        return operand.register if operand.is_float else None
    try:
        fits_immediate = (
            isinstance(operand, Spelled) and struct.pack("<f", float(operand.text.rstrip("fF")))[:2] == b"\0\0"
        )
    except (ValueError, OverflowError):
        return None
    return CONSTANT_REGISTER if fits_immediate else None


def arithmetic(frame: Frame, symbol: str, left: Value, right: Value, line: int) -> Vector:
    is_float = any(isinstance(side, Vector) and side.is_float for side in (left, right))
    if not is_float or symbol not in ("+", "-", "*"):
        return compute(frame, (left, right), line)
    first, second = _ready_register(left), _ready_register(right)
    if first is None or second is None or symbol == "-" or first == second == CONSTANT_REGISTER:
        compute(frame, (left, right), line)
    else:
        issue(frame, "SFPMAD", line, {16: first, 12: second, 8: CONSTANT_REGISTER, 4: CONSTANT_REGISTER})
    last = frame.flow.last_op()
    return Vector(is_float=True, made_by=(last, line) if last else None)


def _address(frame: Frame) -> Term:
    return frame.program.symbol("the address that dst_reg stands for", 0, 1023)


def load(frame: Frame, line: int) -> Vector:
    issue(frame, "SFPLOAD", line, {20: _ALLOCATED, 0: _address(frame)})
    return Vector(is_float=True)


def store(frame: Frame, value: Value, line: int) -> None:
    register = value.register if isinstance(value, Vector) else None
    issue(frame, "SFPSTORE", line, {20: CONSTANT_REGISTER if register is None else register, 0: _address(frame)})


def bound_register(frame: Frame, index: Value) -> Integer:
    register = as_integer(index)
    return frame.unknown("a register from l_reg", 0, 7) if register is None else register


def write_register(frame: Frame, index: Value, value: Value, line: int) -> None:
    register = bound_register(frame, index)
    if not isinstance(value, Vector) or value.register != register:
        last = frame.flow.last_op()
        compute(frame, [value], line)
        if isinstance(value, Vector) and value.made_by and value.made_by[0] is last:
            fields = {**dict.fromkeys((16, 12, 8), CONSTANT_REGISTER), 4: register}
            producer = _instruction(frame, "SFPMAD", value.made_by[1], fields)
            frame.flow.emit(Handover(producer, certain=value.made_by[1] == line))


def write_constant(frame: Frame, value: Value, line: int) -> None:
    """`vConstFloatPrgm0 = x` goes through LReg0."""
    compute(frame, [value], line)
    issue(frame, "SFPLOADI", line, {20: _ALLOCATED})
