"""Evaluates the C++ inside a machine description as far as it is constant. None stands for an unknown value."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from hazard_audit.isa.arch import ARCHES, Arch

_CPP = Language(tree_sitter_cpp.language())
_TARGET = re.compile(r"\bTARGET_(?:XTT_TENSIX|RVTT)((?:_[A-Z0-9]+)*)\b")
_UNARY: dict[str, Callable[[int], int]] = {"!": operator.not_, "~": operator.invert, "-": operator.neg}
_BINARY: dict[str, Callable[[int, int], int | None]] = {
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "+": operator.add,
    "-": operator.sub,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "<<": lambda value, shift: value << shift if 0 <= shift < 64 else None,
    ">>": lambda value, shift: value >> shift if shift >= 0 else None,
}
_CAST = re.compile(r"\(?(?:static_cast<.*>|(?:enum\s+)?(?:attr_)?xtt_\w+|int|unsigned|bool)\)?")


@lru_cache(maxsize=1024)
def parse_cpp(text: str) -> Node:
    return Parser(_CPP).parse(text.encode(errors="replace")).root_node


def parse_expression(text: str) -> Node | None:
    root = parse_cpp(f"int f() {{ return ({text}\n); }}")
    if root.has_error or root.named_child_count != 1:
        return None
    statements = operands(root.named_children[0].named_children[-1])
    return operands(statements[0])[0] if len(statements) == 1 else None


def operands(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def descendants(node: Node) -> Iterator[Node]:
    """In source order, the node itself first."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def parse_integer(text: str) -> int | None:
    if not (number := re.fullmatch(r"(-?(?:0[xX][0-9a-fA-F]{1,16}|0[bB][01]{1,64}|0|[1-9][0-9]{0,18}))[uUlL]*", text)):
        return None
    return int(number[1], 0)


def all_hold(values: list[int | None]) -> bool | None:
    return False if 0 in values else None if None in values else True


def any_holds(values: list[int | None]) -> bool | None:
    return True if any(values) else None if None in values else False


class Scope:
    """The names that have a value while the compiler targets one architecture."""

    def __init__(self, arch: Arch, constants: Mapping[str, int], alternative: int | None = None) -> None:
        self.arch = arch
        self.alternative = alternative
        self._constants = constants

    def name(self, name: str) -> int | None:
        if target := _TARGET.fullmatch(name):
            arches = target[1].lower().split("_")[1:]
            if not arches or self.arch in arches:
                return 1
            return 0 if set(arches) <= set(ARCHES) else None
        return self.alternative if name == "which_alternative" else self._constants.get(name)

    def evaluate(self, text: str) -> int | None:
        return self.value(parse_expression(text))

    def enables(self, condition: str) -> bool | None:
        """Whether a pattern can be used. Terms that are not about the architecture may hold, so they count as true."""
        if not condition.strip():
            return True
        expression = parse_expression(condition)
        if (value := self.value(expression)) is not None:
            return bool(value)
        targets = (self.name(target[0]) for target in _TARGET.finditer(condition))
        return None if expression is None or None in targets else True

    def value(self, node: Node | None) -> int | None:
        try:
            return self._value(node)
        except RecursionError:
            return None

    def _value(self, node: Node | None) -> int | None:
        if node is None:
            return None
        field = node.child_by_field_name
        match node.type:
            case "number_literal":
                return parse_integer(text_of(node))
            case "true" | "false":
                return node.type == "true"
            case "identifier":
                return self.name(text_of(node))
            case "parenthesized_expression" | "condition_clause" | "argument_list":
                inner = operands(node)
                return self._value(inner[0]) if len(inner) == 1 else None
            case "cast_expression":
                return self._converted(field("type"), field("value"))
            case "call_expression":
                is_cast = _CAST.fullmatch(text_of(field("function")))
                return self._converted(field("function"), field("arguments")) if is_cast else None
            case "unary_expression":
                unary, argument = _UNARY.get(text_of(field("operator"))), self._value(field("argument"))
                return None if unary is None or argument is None else unary(argument)
            case "binary_expression":
                return _binary(text_of(field("operator")), self._value(field("left")), self._value(field("right")))
            case "conditional_expression":
                test, chosen, other = (self._value(field(part)) for part in ("condition", "consequence", "alternative"))
                return select(test, chosen, other)
        return None

    def _converted(self, target_type: Node | None, operand: Node | None) -> int | None:
        value = self._value(operand)
        return bool(value) if value is not None and re.search(r"\bbool\b", text_of(target_type)) else value


def select(test: int | None, chosen: int | None, other: int | None) -> int | None:
    if test is None:
        return chosen if chosen == other else None
    return chosen if test else other


def _binary(symbol: str, left: int | None, right: int | None) -> int | None:
    if symbol == "&&":
        return all_hold([left, right])
    if symbol == "||":
        return any_holds([left, right])
    return None if left is None or right is None or symbol not in _BINARY else _BINARY[symbol](left, right)
