"""C++ operators on values that may be unknown. None stands for a result of which nothing is known."""

import contextlib
import math
import operator
import struct

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, less, same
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
    term_of,
)
from hazard_audit.source.evaluate.values import (
    MOST_OPTIONS,
    Callee,
    Choice,
    Closure,
    Device,
    Enumerated,
    Pointer,
    Spelled,
    Value,
    choose,
)
from hazard_audit.source.preprocess.integers import BINARY

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_LINEAR = frozenset({"+", "-", *COMPARISONS})
_ON_FLOATS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_WRAPPED = "wrapped {}"
_WORD_SPANS = ((0, (1 << 32) - 1), (-(1 << 31), (1 << 31) - 1))
_LONGEST_TEXT = 100
_LARGEST_CHOICE = 200


def options_of(value: Value, most: int = 0) -> tuple[tuple[Condition, Value], ...]:
    """Each value that it may be. An unknown with at most `most` possible values is split into them."""
    if type(value) is Choice:
        return value.options
    if most and isinstance(value, Term) and len(value.parts) == 1 and (values := possible_values(value, most)):
        return tuple((same(value, each), each) for each in values)
    if (
        most
        and isinstance(value, Term)
        and len(value.parts) == 1
        and type(atom := value.parts[0][0]) is Enumerated
        and len(atom.usual) <= most
    ):
        usual = [(same(term_of(atom), each), each * value.parts[0][1] + value.constant) for each in atom.usual]
        return (*usual, (~any_of(when for when, _ in usual), value))
    return ((TRUE, value),)


def as_integer(value: Value) -> Integer | None:
    if isinstance(value, (int, Term)):
        return value
    if isinstance(value, Instruction):
        word: Integer = value.word
        for field in value.unknown:
            word = add(word, scale(field.value, 1 << field.shift))
        return word
    return derive(value.text, value.operands) if isinstance(value, Spelled) else None


def as_boolean(condition: Condition) -> Value:
    return 1 if condition is TRUE else 0 if condition is FALSE else Choice(((condition, 1), (~condition, 0)))


def truth(value: Value) -> Condition | None:
    if isinstance(value, int):
        return TRUE if value else FALSE
    if isinstance(value, Term):
        return ~same(value, 0)
    if isinstance(value, Spelled) and (differs := _floating("!=", value, 0)) is not None:
        return truth(differs)
    if isinstance(value, Choice):
        known = FALSE
        for condition, option in value.options:
            holds = truth(option)
            if holds is None:
                return None
            known |= condition & holds
        return known
    return TRUE if isinstance(value, (Instruction, Pointer, Callee, Closure, Device)) else None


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
        return _binary(symbol, lefts[0][1], rights[0][1])
    if len(lefts) * len(rights) > 8 * MOST_OPTIONS or sum(when.size for when, _ in (*lefts, *rights)) > _LARGEST_CHOICE:
        return None
    results = []
    for when, one_option in lefts:
        for also, other_option in rights:
            if (both := when & also) is not FALSE:
                result = _binary(symbol, one_option, other_option)
                if result is None:
                    return None
                results.append((both, result))
    return choose(results)


def _binary(symbol: str, left: Value, right: Value) -> Value | None:
    """Without splitting an unknown into its values."""
    if type(left) is Spelled or type(right) is Spelled:
        return _floating(symbol, left, right)
    one, other = as_integer(left), as_integer(right)
    if isinstance(one, int) and isinstance(other, int):
        return binary(symbol, one, other)
    return None if one is None or other is None else _symbolic(symbol, one, other)


def literal_value(value: Value) -> float | None:
    """That of a number which a `float` holds exactly."""
    try:
        number = value if isinstance(value, int) else float(value.text.rstrip("fl")) if type(value) is Spelled else None
        return number if number is not None and struct.unpack("f", struct.pack("f", number))[0] == number else None
    except (ValueError, OverflowError):
        return None


def _floating(symbol: str, left: Value, right: Value) -> Value | None:
    """Little is worked out, but the same expression gives the same unknown."""
    one, other = as_integer(left), as_integer(right)
    if one is None or other is None:
        return None
    exact = [literal_value(left), literal_value(right)]
    if symbol not in COMPARISONS:
        with contextlib.suppress(ArithmeticError, KeyError, TypeError):
            if literal_value(result := Spelled(str(float(_ON_FLOATS[symbol](*exact))))) is not None:
                return result
        return Spelled(f"{{}} {symbol} {{}}", (one, other))
    if None not in exact:
        return BINARY[symbol](*exact)  # type: ignore[arg-type]
    ordered = TRUE
    for side, operand, number in zip((left, right), (one, other), exact, strict=True):
        if type(side) is Spelled and number is None and (side.operands or not side.text[:1].isdigit()):
            ordered &= same(derive("{} is NaN", [operand], 0, 1), 0)
    operands = [other, one] if symbol in (">", "<=") else [one, other]
    holds = same(derive("{} == {}" if symbol in ("==", "!=") else "{} < {}", operands, 0, 1), 1)
    return as_boolean(
        ~(ordered & holds) if symbol == "!=" else ordered & (~holds if symbol[1:] == "=" != symbol[0] else holds)
    )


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
    return derive(f"{{}} {symbol} {{}}", [left, right], *_bounds_of(symbol, bounds(left), bounds(right)))


def _bounds_of(symbol: str, left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    if left[0] < 0 or (right[0] < 0 and symbol not in ("<<", ">>", "%", "&")):
        return LOWEST, HIGHEST
    if symbol in ("|", "^"):
        return 0, min((1 << max(left[1], right[1]).bit_length()) - 1, HIGHEST)
    is_small_product = symbol == "*" and left[1] * right[1] < 1 << 31
    return 0, left[1] * right[1] if is_small_product else HIGHEST if symbol in ("*", "<<") else min(left[1], HIGHEST)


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


def is_within(value: Value, low: int, high: int) -> bool:
    """Whether it is no integer outside the range."""
    if type(value) is int:
        return low <= value <= high
    if type(value) is Term:
        least, most = bounds(value)
        return low <= least and most <= high
    return type(value) is not Choice or all(is_within(option, low, high) for _, option in value.options)


def is_out_of_sight(value: Term) -> bool:
    """Whether nothing at all is known of it, not even its type."""
    (atom, factor), *others = value.parts
    return atom.low == LOWEST and atom.high == HIGHEST and factor == 1 and not others and not value.constant


def wrap(value: Value, low: int, high: int) -> Value | None:
    """The value in an integer type with this range."""
    size = high - low + 1
    if isinstance(value, int):
        return value if low <= value <= high else (value - low) % size + low
    if is_within(value, low, high):
        return value
    if type(value) is Choice:
        options = [(when, wrap(option, low, high)) for when, option in value.options]
        return (
            choose((when, each) for when, each in options if each is not None)
            if None not in dict(options).values()
            else None
        )
    assert type(value) is Term
    least = most = value.constant
    for atom, factor in value.parts:
        # What is out of sight is taken to have the type of the word that it is used as.
        ends = (low, high) if (atom.low, atom.high) == (LOWEST, HIGHEST) and size >> 32 else (atom.low, atom.high)
        least, most = least + factor * ends[factor < 0], most + factor * ends[factor > 0]
    below = less(value, low) if least < low else FALSE
    above = less(high, value) if most > high else FALSE
    if low - size <= least and most <= high + size:
        return choose([(~below & ~above, value), (below, add(value, size)), (above, add(value, -size))])
    if size >> 32:
        rest = derive(_WRAPPED, [value, low, high], low, high)
    else:
        rest = add(_with_constant("&", add(value, -low), size - 1) or 0, low)  # type: ignore[arg-type,assignment]
    return choose([(~below & ~above, value), (below | above, rest)])


def unwrapped(value: Value) -> Value:
    """For an operand: a sum makes the same word whether or not it has wrapped at 32 bits."""
    sums = [each for _, each in value.options if type(each) is Term] if type(value) is Choice else []
    if not sums or len(sums) < len(options_of(value)):
        return value
    plain = min(sums, key=lambda each: (each.parts[0][0].text.startswith(_WRAPPED[:8]), abs(each.constant)))
    return plain if all(_is_congruent(each, plain) for each in sums) else value


def _is_congruent(one: Term, plain: Term) -> bool:
    if one.parts == plain.parts:
        return not (one.constant - plain.constant) % (1 << 32)
    inner = add(plain, -one.constant)
    return any(Term(one.parts) == derive(_WRAPPED, [inner, *span], *span) for span in _WORD_SPANS)
