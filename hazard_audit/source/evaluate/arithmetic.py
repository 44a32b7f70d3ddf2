"""C++ operators on values that may be unknown. None stands for a result of which nothing is known."""

import math

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, less, same
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import (
    HIGHEST,
    LOWEST,
    Integer,
    Term,
    add,
    bounds,
    derive,
    possible_values,
    scale,
    subtract,
)
from hazard_audit.source.evaluate.values import MOST_OPTIONS, Choice, Spelled, Value, choose
from hazard_audit.source.preprocess.integers import BINARY

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_LINEAR = frozenset({"+", "-", *COMPARISONS})
_LONGEST_TEXT = 100
_LARGEST_CHOICE = 200


def options_of(value: Value, most: int = 0) -> tuple[tuple[Condition, Value], ...]:
    """Each value that it may be. An unknown with at most `most` possible values is split into them."""
    if type(value) is Choice:
        return value.options
    if most and isinstance(value, Term) and len(value.parts) == 1 and (values := possible_values(value, most)):
        return tuple((same(value, each), each) for each in values)
    return ((TRUE, value),)


def as_integer(value: Value) -> Integer | None:
    if isinstance(value, (int, Term)):
        return value
    if isinstance(value, Instruction):
        word: Integer = value.word
        for field in value.unknown:
            word = add(word, scale(field.value, 1 << field.shift))
        return word
    return derive(value.text[:_LONGEST_TEXT], []) if isinstance(value, Spelled) else None


def as_boolean(condition: Condition) -> Value:
    return 1 if condition is TRUE else 0 if condition is FALSE else Choice(((condition, 1), (~condition, 0)))


def truth(value: Value) -> Condition | None:
    if isinstance(value, int):
        return TRUE if value else FALSE
    if isinstance(value, Term):
        return ~same(value, 0)
    if isinstance(value, Choice):
        known = FALSE
        for condition, option in value.options:
            holds = truth(option)
            if holds is None:
                return None
            known |= condition & holds
        return known
    return TRUE if isinstance(value, Instruction) else None


def binary(symbol: str, left: Value, right: Value) -> Value | None:
    if isinstance(left, int) and isinstance(right, int):
        try:
            return BINARY[symbol](left, right)
        except (ArithmeticError, ValueError, KeyError):
            return None
    if isinstance(left, (int, Term)) and isinstance(right, (int, Term)) and symbol in _LINEAR:
        return _symbolic(symbol, left, right)
    if Spelled in (kinds := (type(left), type(right))) and Choice not in kinds:
        return _floating(symbol, left, right)
    most = 0 if symbol in _LINEAR or (symbol in ("*", "<<") and isinstance(right, int)) else MOST_OPTIONS
    lefts, rights = options_of(left, most), options_of(right, most)
    if len(lefts) * len(rights) == 1:
        one, other = as_integer(left), as_integer(right)
        if isinstance(one, int) and isinstance(other, int):
            return binary(symbol, one, other)
        return None if one is None or other is None else _symbolic(symbol, one, other)
    if len(lefts) * len(rights) > 8 * MOST_OPTIONS or sum(when.size for when, _ in (*lefts, *rights)) > _LARGEST_CHOICE:
        return None
    results = []
    for when, one_option in lefts:
        for also, other_option in rights:
            if (both := when & also) is not FALSE:
                result = binary(symbol, one_option, other_option)
                if result is None:
                    return None
                results.append((both, result))
    return choose(results)


def _floating(symbol: str, left: Value, right: Value) -> Value | None:
    """Nothing is worked out, but the same expression gives the same unknown."""
    one, other = as_integer(left), as_integer(right)
    if one is None or other is None:
        return None
    if symbol not in COMPARISONS:
        text = f"({one} {symbol} {other})"
        is_identified = not isinstance(left, Term) and not isinstance(right, Term) and len(text) < _LONGEST_TEXT
        return Spelled(text) if is_identified else None
    operands = [other, one] if symbol in (">", "<=") else [one, other]
    holds = same(derive("{} == {}" if symbol in ("==", "!=") else "{} < {}", operands, 0, 1), 1)
    return as_boolean(~holds if symbol in (">=", "<=", "!=") else holds)


def _symbolic(symbol: str, left: Integer, right: Integer) -> Value | None:
    match symbol:
        case "+":
            return add(left, right)
        case "-":
            return subtract(left, right)
        case "<" | ">=":
            return as_boolean(less(left, right) if symbol == "<" else ~less(left, right))
        case ">" | "<=":
            return as_boolean(less(right, left) if symbol == ">" else ~less(right, left))
        case "==" | "!=":
            return as_boolean(same(left, right) if symbol == "==" else ~same(left, right))
    if isinstance(left, int) and symbol in ("*", "&", "|", "^"):
        left, right = right, left
    if (
        isinstance(left, Term)
        and isinstance(right, int)
        and (result := _with_constant(symbol, left, right)) is not None
    ):
        return result
    if symbol in ("|", "^") and (_fits_below(left, right) or _fits_below(right, left)):
        return add(left, right)
    if len(str(left)) + len(str(right)) > _LONGEST_TEXT or symbol not in BINARY:
        return None
    never_negative = bounds(left)[0] >= 0 and bounds(right)[0] >= 0
    return derive(f"{{}} {symbol} {{}}", [left, right], 0 if never_negative else LOWEST, HIGHEST)


def _with_constant(symbol: str, value: Term, constant: int) -> Integer | None:
    low, high = bounds(value)
    if symbol == "*" or (symbol == "<<" and 0 <= constant < 64):
        return scale(value, constant if symbol == "*" else 1 << constant)
    if symbol in ("|", "^") and constant == 0:
        return value
    if symbol in ("|", "^") and low >= 0 and constant >> high.bit_length() > 0:
        mask = (1 << high.bit_length()) - 1
        below = derive(f"{{}} {symbol} {{}}", [value, constant & mask], 0, mask) if constant & mask else value
        return add(below, constant & ~mask)
    if symbol == "&" and constant >= 0:
        if _step(value) % (1 << constant.bit_length()) == 0:
            return value.constant & constant
        if low >= 0 and high <= constant and not constant & (constant + 1):
            return value
        return derive("{} & {}", [value, constant], 0, constant)
    if symbol == "%" and constant > 0 and low >= 0:
        if constant.bit_count() == 1:
            return _with_constant("&", value, constant - 1)
        if _step(value) % constant == 0:
            return value.constant % constant
        return value if high < constant else derive("{} % {}", [value, constant], 0, constant - 1)
    if low >= 0 and ((symbol == "/" and constant > 0) or (symbol == ">>" and 0 <= constant < 64)):
        divisor = constant if symbol == "/" else 1 << constant
        if _step(value) % divisor == 0:
            return Term(tuple((atom, factor // divisor) for atom, factor in value.parts), value.constant // divisor)
        if low // divisor == high // divisor:
            return low // divisor
        return derive("{} / {}", [value, divisor], low // divisor, high // divisor)
    return None


def _step(value: Term) -> int:
    return math.gcd(*(factor for _, factor in value.parts))


def _fits_below(small: Integer, large: Integer) -> bool:
    """Whether all of `small` lies in low bits that are zero in `large`."""
    low, high = bounds(small)
    step = large if isinstance(large, int) else math.gcd(_step(large), large.constant)
    return low >= 0 and step % (1 << high.bit_length()) == 0


def wrap(value: Value, low: int, high: int) -> Value:
    """The value in an integer type with this range. An unknown is taken to fit."""
    if isinstance(value, int):
        return value if low <= value <= high else (value - low) % (high - low + 1) + low
    if type(value) is Choice and not all(type(each) is int and low <= each <= high for _, each in value.options):
        wrapped = choose((condition, wrap(option, low, high)) for condition, option in value.options)
        return value if wrapped is None else wrapped
    return value
