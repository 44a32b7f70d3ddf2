"""When an `#if` holds, once its macros have been expanded."""

from collections.abc import Callable
from typing import NamedTuple

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, less
from hazard_audit.analysis.terms import term_of
from hazard_audit.source.preprocess import switches
from hazard_audit.source.preprocess.integers import BINARY, WORD_OPERATORS, parse_literal
from hazard_audit.source.preprocess.switches import WORD, Formula, Variants, gathered

_LEVELS = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
_SIGN = WORD >> 1


class Number(NamedTuple):
    options: Variants[Formula]
    unsigned: bool = False


class Surroundings(NamedTuple):
    """What the names in a test stand for. `call` answers `__has_include(...)` and the like."""

    is_defined: Callable[[str], Condition]
    is_left_to_the_build: Callable[[str], Condition]
    call: Callable[[str, list[str]], Condition]


def when_true(tokens: list[str], surroundings: Surroundings) -> Condition | None:
    """None if it is not an integer expression."""
    parser = _Parser([WORD_OPERATORS.get(token, str(token)) for token in reversed(tokens)], surroundings)
    try:
        value = parser.expression(0, 0)
    except (IndexError, ValueError):
        return None
    return None if parser.stack else _truth(value)


def calculate(symbol: str, left: int, right: int, unsigned: bool = False) -> int:
    """In 64 bits, as the preprocessor does. A division by zero can only lie in an arm that is not evaluated."""
    if symbol in ("<<", ">>") and right < 0:
        symbol, right = "<<" if symbol == ">>" else ">>", -right
    if unsigned:
        left, right = left % WORD, right % WORD
    value = 0 if symbol in "/%" and not right else BINARY[symbol](left, right)
    return value % WORD if unsigned else (value + _SIGN) % WORD - _SIGN


class _Parser:
    def __init__(self, stack: list[str], surroundings: Surroundings) -> None:
        self.stack, self._around = stack, surroundings

    def expression(self, lowest: int, depth: int) -> Number:
        if depth > limits.NESTING:
            raise ValueError
        value = self._operand(depth + 1)
        while self.stack and _PRECEDENCE.get(self.stack[-1], -1) >= lowest:
            symbol = self.stack.pop()
            if symbol == "?":
                chosen = self.expression(0, depth + 1)
                self._expect(":")
                other, test = self.expression(_PRECEDENCE["?"], depth + 1), _truth(value)
                arms = ((test, chosen), (~test, other))
                options = gathered((arm & when, each) for arm, number in arms for when, each in number.options)
                value = Number(options, chosen.unsigned or other.unsigned)
            else:
                value = _binary(symbol, value, self.expression(_PRECEDENCE[symbol] + 1, depth + 1))
        return value

    def _operand(self, depth: int) -> Number:
        token = self.stack.pop()
        if token in ("!", "~", "-", "+"):
            value = self.expression(len(_LEVELS), depth)
            if token == "!":
                return _boolean(~_truth(value))
            return value if token == "+" else _binary("-", Number(((TRUE, -(token == "~")),)), value)
        if token == "(":
            value = self.expression(0, depth)
            self._expect(")")
            return value
        if token.isidentifier():
            return self._name(token)
        number = parse_literal(token)
        if number is None:
            raise ValueError
        return Number(((TRUE, number),), "u" in token.lower() or number >= _SIGN)

    def _name(self, name: str) -> Number:
        is_called = self.stack[-1:] == ["("]
        if name == "defined":
            (operand,) = self._arguments() if is_called else [self.stack.pop()]
            return _boolean(self._around.is_defined(operand))
        if is_called:
            return _boolean(self._around.call(name, self._arguments()))
        if name in ("true", "false"):
            return _boolean(TRUE if name == "true" else FALSE)
        is_open = self._around.is_left_to_the_build(name)
        options: list[tuple[Condition, Formula]] = [(is_open, name), (~is_open, 0)]
        return Number(gathered(options))

    def _arguments(self) -> list[str]:
        tokens = [self.stack.pop()]
        depth = 1
        while depth:
            tokens.append(self.stack.pop())
            depth += (tokens[-1] == "(") - (tokens[-1] == ")")
        return tokens[1:-1]

    def _expect(self, token: str) -> None:
        if self.stack.pop() != token:
            raise ValueError


def _boolean(condition: Condition) -> Number:
    return Number(gathered([(condition, 1), (~condition, 0)]))


def _truth(value: Number) -> Condition:
    return any_of(when & _compared("!=", each, 0, value.unsigned) for when, each in value.options)


def _binary(symbol: str, left: Number, right: Number) -> Number:
    if symbol == ",":
        return right
    if symbol in ("&&", "||"):
        return _boolean(_truth(left) & _truth(right) if symbol == "&&" else _truth(left) | _truth(right))
    unsigned = left.unsigned or (right.unsigned and symbol not in ("<<", ">>"))
    pairs = [(when & also, one, other) for when, one in left.options for also, other in right.options]
    if len(pairs) > limits.VERSIONS**2:
        raise ValueError
    if symbol in _COMPARISONS:
        return _boolean(any_of(when & _compared(symbol, one, other, unsigned) for when, one, other in pairs))
    return Number(gathered((when, _applied(symbol, one, other, unsigned)) for when, one, other in pairs), unsigned)


def _applied(symbol: str, left: Formula, right: Formula, unsigned: bool) -> Formula:
    if isinstance(left, int) and isinstance(right, int):
        return calculate(symbol, left, right, unsigned)
    return symbol + "u" * unsigned, left, right


def _compared(symbol: str, left: Formula, right: Formula, unsigned: bool) -> Condition:
    below, above = _is_less(left, right, unsigned), _is_less(right, left, unsigned)
    return {"<": below, ">": above, "<=": ~above, ">=": ~below, "!=": below | above, "==": ~(below | above)}[symbol]


def _is_less(left: Formula, right: Formula, unsigned: bool) -> Condition:
    if isinstance(left, int):
        if isinstance(right, int):
            return TRUE if calculate("<", left, right, unsigned) else FALSE
        return ~_is_below(right, (left % WORD if unsigned else left) + 1, unsigned)
    if isinstance(right, int):
        return _is_below(left, right % WORD if unsigned else right, unsigned)
    if left == right:
        return FALSE
    if unsigned:
        return ~_is_below(("<u", left, right), 1, False)
    # Both orders test one difference, so that they exclude each other.
    if switches.formula_text(left) < switches.formula_text(right):
        return _is_below(("-", left, right), 0, False)
    return ~_is_below(("-", right, left), 1, False)


def _is_below(value: Formula, bound: int, unsigned: bool) -> Condition:
    if not isinstance(value, str):
        return less(term_of(switches.computed(("+u", value, 0) if unsigned else value)), bound)
    bits = term_of(switches.supplied(value))
    small = less(bits, bound if unsigned else min(bound, _SIGN)) if bound > 0 else FALSE
    return small if unsigned else small | (~less(bits, _SIGN) & less(bits, bound + WORD))
