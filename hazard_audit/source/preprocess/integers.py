"""C++ operators and literals on known integers, for both `#if` and the evaluator."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

_LITERAL = re.compile(r"(0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|[0-9]{1,22})[uUlLzZ]*")
_WORD = (1 << 64) - 1


def _divide(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _bounded(value: int) -> int:
    return value if -_WORD <= value <= _WORD else value & _WORD


# Each may raise ArithmeticError or ValueError where C++ leaves the result undefined.
BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda left, right: _bounded(left * right),
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "<<": lambda left, right: _bounded(left << min(right, 64)),
    ">>": lambda left, right: left >> min(right, 64),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": lambda left, right: int(left < right),
    "<=": lambda left, right: int(left <= right),
    ">": lambda left, right: int(left > right),
    ">=": lambda left, right: int(left >= right),
    "==": lambda left, right: int(left == right),
    "!=": lambda left, right: int(left != right),
    "&&": lambda left, right: int(bool(left and right)),
    "||": lambda left, right: int(bool(left or right)),
}
WORD_OPERATORS = {"and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^", "not_eq": "!="}


@lru_cache(maxsize=4096)
def parse_literal(text: str) -> int | None:
    """None for a floating-point or malformed number."""
    found = _LITERAL.fullmatch(text.replace("'", ""))
    if not found:
        return None
    digits = found[1]
    if digits[0] == "0" and digits.isdigit():
        return int(digits, 8) if max(digits) < "8" else None
    return int(digits, 0)
