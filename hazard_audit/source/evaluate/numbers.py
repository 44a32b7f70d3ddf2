"""The built-in operators, on numbers, words and pointers of the types that C++ gives them."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import HIGHEST, Term, bounds, derive
from hazard_audit.source.evaluate import arithmetic, sfpi, words
from hazard_audit.source.evaluate.builtin_types import FLOATING, INT_SPAN, UNSIGNED_SPAN
from hazard_audit.source.evaluate.conversions import (
    may_be_an_object,
)
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.places import moved
from hazard_audit.source.evaluate.static_types import exact, operation_type, type_of, wrapped
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    UNRESOLVED,
    Array,
    Callee,
    Closure,
    Device,
    Pack,
    Pointer,
    Spelled,
    TypeName,
    Value,
    Vector,
    choose,
)
from hazard_audit.source.preprocess.integers import BINARY
from hazard_audit.source.syntax import nodes

_SIGN_MATTERS = frozenset({">>", "/", "%", *arithmetic.COMPARISONS})
_LARGEST_INT = INT_SPAN[1]


def operate(frame: Frame, left: Value, right: Value, node: nodes.Binary) -> Value:
    """On values that are no objects. The node tells their types."""
    symbol = node.operator
    if type(left) is int and type(right) is int:
        is_plain = left >= 0 and (right > 0 or (right == 0 and symbol not in "/%")) and symbol in BINARY
        if is_plain and 0 <= (number := BINARY[symbol](left, right)) <= _LARGEST_INT:
            return number
        return _typed(frame, left, right, node)
    if type(left) is Vector or type(right) is Vector:
        return sfpi.arithmetic(frame, symbol, left, right, node.line)
    if symbol == "+" and isinstance(right, (Pointer, Device)):
        left, right = right, left
    if isinstance(left, (Pointer, Device)):
        return _pointer_arithmetic(frame, symbol, left, right)
    if isinstance(left, (Callee, Closure)):
        if symbol == "<" and type(left) is Callee:
            frame.lose_sight("parse-error", "a call that parses as a comparison follows", node.line, left.name)
        return int(symbol == "!=") if symbol in ("==", "!=") and right == 0 else frame.vague()
    if symbol in ("+", "|", "^") and (word := _adjusted_word(frame, symbol, left, right)) is not None:
        return word
    if frame.program.objects and (
        may_be_an_object(frame, left, f"operator{symbol}", node.line, even_if_named=symbol == "<<")
        or may_be_an_object(frame, right, f"operator{symbol}", node.line)
    ):
        return unknown_of(frame, UNRESOLVED, "a result", frame.vague)
    if symbol in _SIGN_MATTERS and not (
        arithmetic.is_within(left, 0, UNSIGNED_SPAN[1]) and arithmetic.is_within(right, 0, UNSIGNED_SPAN[1])
    ):
        return _typed(frame, left, right, node)
    result = arithmetic.binary(symbol, left, right)
    if (
        symbol == "<<"
        and result is not None
        and _is_only_unsigned(result)
        and operation_type(frame, node).span == INT_SPAN
    ):
        return wrapped(frame, result, INT_SPAN)
    if result is not None and (type(result) is not Term or not _needs_a_type(result, symbol)):
        return result if type(result) is Term or type(result) is Spelled else frame.or_unknown(result)
    return _typed(frame, left, right, node)


def _is_only_unsigned(value: Value) -> bool:
    return arithmetic.is_within(value, *UNSIGNED_SPAN) and not arithmetic.is_within(value, *INT_SPAN)


def _needs_a_type(result: Term, symbol: str) -> bool:
    """Whether it is a new unknown, or a sum that is so large that it may be one of 64 bits."""
    return (
        symbol not in ("+", "-")
        and result.parts[0][0].high == HIGHEST
        and len(result.parts) == 1
        and result.parts[0][1] == 1
    )


def _typed(frame: Frame, left: Value, right: Value, node: nodes.Binary) -> Value:
    symbol, of_type = node.operator, operation_type(frame, node)
    span, are_known = of_type.span, type(left) is int and type(right) is int
    if of_type.name == "*" and of_type.target and symbol in ("+", "-") and are_known:
        size = bytes_in(of_type.target)
        return BINARY[symbol](left, right * size) if size else frame.unknown()  # type: ignore[arg-type,operator]
    if span and (are_known or symbol in _SIGN_MATTERS):
        if span[1] > UNSIGNED_SPAN[1]:
            left, right = exact(frame, left, node.left), exact(frame, right, node.right)
        if span[0] == 0:
            left, right = wrapped(frame, left, span), right if symbol in ("<<", ">>") else wrapped(frame, right, span)
    elif not of_type.name and symbol in _SIGN_MATTERS:
        left, right = (_of_either_sign(frame, each) for each in (left, right))
    result = arithmetic.binary(symbol, left, right)
    if result is None:
        return frame.unknown("a run-time value", *((0, 1) if symbol in arithmetic.COMPARISONS else span or ()))
    if span is None and type(result) is int and of_type.name not in FLOATING:
        is_negative = not (arithmetic.is_within(left, 0, HIGHEST) and arithmetic.is_within(right, 0, HIGHEST))
        is_doubtful = result > UNSIGNED_SPAN[1] or (
            are_known and is_negative and symbol in _SIGN_MATTERS - {"==", "!="}
        )
        return frame.vague() if is_doubtful else result
    if span and type(result) is int and symbol not in arithmetic.COMPARISONS:
        return wrapped(frame, result, span)
    if span and type(result) is Term and _needs_a_type(result, symbol) and result not in (left, right):
        return derive("{}", [result, *span], span[0] if symbol == "<<" else max(span[0], bounds(result)[0]), span[1])
    return frame.or_unknown(result)


def _of_either_sign(frame: Frame, value: Value) -> Value:
    """A sum whose type is not known may have wrapped."""
    is_a_sum = type(value) is Term and (value.constant or len(value.parts) > 1 or value.parts[0][1] != 1)
    if not is_a_sum or (as_unsigned := wrapped(frame, value, UNSIGNED_SPAN)) == value:
        return value
    is_unsigned = frame.perhaps()
    return frame.chosen([(is_unsigned, as_unsigned), (~is_unsigned, value)])


def _pointer_arithmetic(frame: Frame, symbol: str, left: Pointer | Device, right: Value) -> Value:
    if not isinstance(right, Pointer):
        if symbol in ("==", "!=") and right == 0:
            return int(symbol == "!=")
        return moved(frame, left, arithmetic.binary(symbol, 0, right)) if symbol in ("+", "-") else frame.vague()
    if type(left) is not Pointer:
        return frame.vague()
    one, other = frame.current(left.place), frame.current(right.place)
    if symbol in ("==", "!=") and None not in one.path and (one.cell, one.path) == (other.cell, other.path):
        return int(symbol == "==")
    first, second = (each.path[-1] if each.path else None for each in (one, other))
    if first is None or second is None or (one.cell, one.path[:-1]) != (other.cell, other.path[:-1]):
        return frame.vague()
    return frame.or_unknown(arithmetic.binary(symbol, first, second))


def _adjusted_word(frame: Frame, symbol: str, left: Value, right: Value) -> Value | None:
    for word, extra in ((left, right), (right, left)):
        options = arithmetic.options_of(word)
        if isinstance(options[0][1], Instruction):
            results = [
                (when, result)
                for when, each in options
                if isinstance(each, Instruction) and (result := words.with_bits(frame, each, symbol, extra)) is not None
            ]
            return choose(results) if len(results) == len(options) else None
    return None


@evaluates(nodes.SizeOf)
def _size_of(frame: Frame, node: nodes.SizeOf) -> Value:
    operand = node.operand or nodes.Unknown()
    value = frame.evaluate(operand) if isinstance(operand, (nodes.Name, nodes.TypeId)) else None
    if node.of_pack:
        return len(value.items) if isinstance(value, Pack) else frame.unknown("a size", 0, _LARGEST_INT)
    of_type = value if type(value) is TypeName else type_of(frame, operand)
    if type(value) is Array and of_type.target:
        of_type = replace(of_type, arguments=(len(value.items),))
    size = bytes_in(of_type)
    if size is None and of_type.name and not of_type.is_generic and not of_type.target:
        name = "::".join((*(of_type.entity.scope if of_type.entity else ()), of_type.name))
        unknown = derive(f"sizeof({name})", [], 1, _LARGEST_INT)
        return unknown if not of_type.entity else frame.read_memory(unknown, partial(frame.vague, str(unknown), 1))
    return frame.vague("a size", 0, _LARGEST_INT) if size is None else size


def bytes_in(of_type: TypeName) -> int | None:
    if of_type.span:
        return -(-(of_type.span[1] - of_type.span[0]).bit_length() // 8)
    if of_type.name in ("[]", "array") and of_type.target and of_type.arguments:
        each, length = bytes_in(of_type.target), of_type.arguments[0]
        return each * length if each and type(length) is int else None
    return {"float": 4, "double": 8, "*": 4}.get(of_type.name)
