"""The value of a `#if` condition whose macros have been expanded."""

from hazard_audit.analysis import limits
from hazard_audit.source.preprocess.integers import BINARY, WORD_OPERATORS, parse_literal

_LEVELS = ("?", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_UNARY = {"!": lambda value: int(not value), "~": int.__invert__, "-": int.__neg__, "+": int}


def evaluate_condition(tokens: list[str]) -> int | None:
    """None if it is not an integer expression."""
    stack = [WORD_OPERATORS.get(token, token) for token in reversed(tokens)]
    try:
        value = _expression(stack, 0, 0)
    except (IndexError, ValueError):
        return None
    return None if stack else value


def _expression(stack: list[str], lowest: int, depth: int) -> int:
    if depth > limits.NESTING:
        raise ValueError
    value = _operand(stack, depth + 1)
    while stack and _PRECEDENCE.get(stack[-1], -1) >= lowest:
        symbol = stack.pop()
        if symbol == "?":
            chosen = _expression(stack, 0, depth + 1)
            _expect(stack, ":")
            other = _expression(stack, 0, depth + 1)
            value = chosen if value else other
        else:
            right = _expression(stack, _PRECEDENCE[symbol] + 1, depth + 1)
            # A division by zero can only lie in an arm that is not evaluated.
            value = 0 if symbol in "/%" and not right else BINARY[symbol](value, right)
    return value


def _operand(stack: list[str], depth: int) -> int:
    token = stack.pop()
    if token in _UNARY:
        return _UNARY[token](_expression(stack, len(_LEVELS), depth))
    if token == "(":
        value = _expression(stack, 0, depth)
        _expect(stack, ")")
        return value
    if token.isidentifier():
        return int(token == "true")
    number = parse_literal(token)
    if number is None:
        raise ValueError
    return number


def _expect(stack: list[str], token: str) -> None:
    if stack.pop() != token:
        raise ValueError
