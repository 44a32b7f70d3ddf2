"""Operand expressions of the GNU assembler."""

import operator
import re
from collections.abc import Callable

from hazard_audit.analysis import limits
from hazard_audit.analysis.terms import Integer, add, subtract

SYMBOL = r"(?:[^\W\d]|[.$])[\w.$]*"
_TOKEN = re.compile(rf"%[a-z_]+(?=\()|\d\w*|{SYMBOL}|<<|>>|\S")
_LOCAL_LABEL = re.compile(r"\d+[bf]")
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,19}")
_WIDEST = (1 << 64) - 1
# By precedence, which differs from C's: the bitwise operators bind tighter than a sum.
_BINARY: dict[str, tuple[int, Callable[[int, int], int]]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "|": (2, operator.or_),
    "&": (2, operator.and_),
    "^": (2, operator.xor),
    "*": (3, lambda a, b: a * b & _WIDEST),
    "/": (3, lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)),
    "%": (3, lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1)),
    "<<": (3, lambda a, b: a << min(b, 64) & _WIDEST),
    ">>": (3, lambda a, b: (a & _WIDEST) >> b),
}


def evaluate(text: str, resolve: Callable[[str], Integer]) -> Integer:
    """`resolve` gives the value of a symbol, of `.` and of `1b` or `1f`. Raises ValueError."""
    if _DECIMAL.fullmatch(text):
        return int(text)
    parser = _Parser(text, resolve)
    try:
        value = parser.expression(1, 0)
    except (IndexError, ZeroDivisionError) as error:
        raise ValueError(f"cannot evaluate {text}") from error
    if parser.tokens:
        raise ValueError(f"cannot evaluate {text}")
    return value


class _Parser:
    def __init__(self, text: str, resolve: Callable[[str], Integer]) -> None:
        self.tokens: list[str] = _TOKEN.findall(text)[::-1]
        self.resolve = resolve

    def expression(self, precedence: int, depth: int) -> Integer:
        left = self._operand(depth + 1)
        while self.tokens and self.tokens[-1] in _BINARY and _BINARY[self.tokens[-1]][0] >= precedence:
            sign = self.tokens.pop()
            right = self.expression(_BINARY[sign][0] + 1, depth + 1)
            if isinstance(left, int) and isinstance(right, int):
                left = _BINARY[sign][1](left, right)
            elif sign in "+-":
                left = add(left, right) if sign == "+" else subtract(left, right)
            else:
                raise ValueError(f"{sign} needs constants")
        return left

    def _operand(self, depth: int) -> Integer:
        if depth > limits.NESTING:
            raise ValueError(f"an expression is nested more than {limits.NESTING} deep")
        token = self.tokens.pop()
        match token:
            case "(":
                value = self.expression(1, depth)
                if self.tokens.pop() != ")":
                    raise ValueError("a bracket is not closed")
                return value
            case "+":
                return self._operand(depth + 1)
            case "-" | "~":
                return subtract(0 if token == "-" else -1, self._operand(depth + 1))
            case "%hi" | "%lo":
                return self._half(token, self._operand(depth + 1))
            case "%pcrel_hi":
                return self._operand(depth + 1)
            case "%pcrel_lo":
                self._operand(depth + 1)
                return 0
        if token[0].isdigit() and not _LOCAL_LABEL.fullmatch(token):
            return int(token, 8 if token[0] == "0" and token.isdigit() else 0) & _WIDEST
        if not re.match(r"[\w.$]", token):
            raise ValueError(f"unexpected {token}")
        return self.resolve(token)

    @staticmethod
    def _half(which: str, address: Integer) -> Integer:
        high, low = split_address(address)
        return high if which == "%hi" else low


def split_address(address: Integer) -> tuple[Integer, int]:
    """What `%hi` puts in a register, and what `%lo` adds to it."""
    low = ((address + 0x800) & 0xFFF) - 0x800 if isinstance(address, int) else address.constant
    return add(address, -low), low
