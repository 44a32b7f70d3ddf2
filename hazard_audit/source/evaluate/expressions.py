"""Evaluates operators, subscripts and casts."""

from functools import partial
from typing import cast

from hazard_audit.analysis.conditions import FALSE, TRUE, less
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Term, add, bounds, derive
from hazard_audit.source.evaluate import arithmetic, sfpi, words
from hazard_audit.source.evaluate.classes import converting_class
from hazard_audit.source.evaluate.entities import binding_of, declarations_of
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.operators import apply_operator, has_operator, operand
from hazard_audit.source.evaluate.places import place_of, pointer_to_start
from hazard_audit.source.evaluate.static_types import UNSIGNED_RANGE, declared_type, is_unsigned
from hazard_audit.source.evaluate.typing_rules import INTEGER_RANGES, convert_to, resolve_type
from hazard_audit.source.evaluate.values import (
    MOST_OPTIONS,
    Array,
    Callee,
    Choice,
    Closure,
    Device,
    Pack,
    Place,
    Pointer,
    Record,
    Spelled,
    TypeName,
    Value,
    Vector,
    choose,
    next_serial,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Variable

_ORDERINGS = ("<", "<=", ">", ">=")
_SIGN_MATTERS = (">>", "/", "%", *arithmetic.COMPARISONS)


@evaluates(nodes.Number)
def _number(frame: Frame, node: nodes.Number) -> Value:
    return node.value


@evaluates(nodes.Text)
def _text(frame: Frame, node: nodes.Text) -> Value:
    return Spelled(node.text)


@evaluates(nodes.Unknown)
def _unknown(frame: Frame, node: nodes.Unknown) -> Value:
    for part in node.parts:
        frame.evaluate(part)
    return frame.unknown()


@evaluates(nodes.Broken)
def _broken(frame: Frame, node: nodes.Broken) -> Value:
    frame.lose_sight(node.reason_code, node.detail, node.line, "unread code")
    return frame.unknown()


@evaluates(nodes.Unary)
def _unary(frame: Frame, node: nodes.Unary) -> Value:
    if node.operator == "&" and (place := place_of(frame, node.operand)):
        return Pointer(place)
    value = frame.evaluate(node.operand)
    if isinstance(value, Vector):
        return sfpi.compute(frame, [value], frame.entity.lines[0])
    if type(value) is Record and value.of and (node.operator != "!" or has_operator(frame, value, "!")):
        return apply_operator(frame, node.operator, [operand(frame, node.operand, value)], frame.entity.lines[0])
    match node.operator:
        case "!":
            return arithmetic.as_boolean(~frame.truth(value))
        case "-" | "~":
            if isinstance(value, Spelled):
                return Spelled(f"-{value.text}")
            return frame.or_unknown(arithmetic.binary("-", 0 if node.operator == "-" else -1, value))
        case "*" if isinstance(value, Pointer):
            return frame.load(value.place)
        case "*":
            return value if isinstance(value, (Callee, Closure)) else element(frame, value, 0, 0)
    return value if node.operator == "+" or isinstance(value, Callee) else frame.unknown()


@evaluates(nodes.Binary)
def _binary(frame: Frame, node: nodes.Binary) -> Value:
    left = frame.evaluate(node.left)
    if node.operator in ("&&", "||") and not isinstance(left, Vector):
        goes_on = frame.truth(left) if node.operator == "&&" else ~frame.truth(left)

        def right_side() -> Value:
            right = frame.evaluate(node.right)
            return right if isinstance(right, Vector) else arithmetic.as_boolean(frame.truth(right))

        settled = int(node.operator == "||")
        if goes_on is TRUE or goes_on is FALSE:
            return right_side() if goes_on is TRUE else settled
        return frame.branch([(goes_on, right_side), (~goes_on, lambda: settled)], next_serial())
    right = frame.evaluate(node.right)
    if node.operator == ",":
        return right
    if type(left) is int and type(right) is int:
        if (left < 0 or right < 0) and node.operator in _SIGN_MATTERS and _is_unsigned_operation(frame, node):
            left, right = arithmetic.wrap(left, *UNSIGNED_RANGE), arithmetic.wrap(right, *UNSIGNED_RANGE)
        result = arithmetic.binary(node.operator, left, right)
        return frame.unknown() if result is None else result
    if type(left) is Record or type(right) is Record:
        operands = [operand(frame, node.left, left), operand(frame, node.right, right)]
        return apply_operator(frame, node.operator, operands, node.line)
    if type(left) is Term and type(right) is int and node.operator in _ORDERINGS:
        left = _wrapped_below_zero(frame, node, left)
    elif type(right) is Term and type(left) is int and node.operator in _ORDERINGS:
        right = _wrapped_below_zero(frame, node, right)
    if isinstance(left, Array) and node.operator == "+":
        left = pointer_to_start(frame, node.left, left)
    return operate(frame, node.operator, left, right, node.line)


def _wrapped_below_zero(frame: Frame, node: nodes.Binary, difference: Term) -> Value:
    """`n - 1 < 4` is false for an unsigned `n` of 0."""
    span = UNSIGNED_RANGE[1] + 1
    if not -span < bounds(difference)[0] < 0 or any(atom.low < 0 for atom, _ in difference.parts):
        return difference
    if not _is_unsigned_operation(frame, node):
        return difference
    negative = less(difference, 0)
    return frame.or_unknown(choose([(negative, add(difference, span)), (~negative, difference)]))


def _is_unsigned_operation(frame: Frame, node: nodes.Binary) -> bool:
    return is_unsigned(frame, node.left) or (node.operator != ">>" and is_unsigned(frame, node.right))


def operate(frame: Frame, symbol: str, left: Value, right: Value, line: int) -> Value:
    if type(left) is not int or type(right) is not int:
        if type(left) is Vector or type(right) is Vector:
            return sfpi.arithmetic(frame, symbol, left, right, line)
        if type(left) is Pointer:
            return _pointer_arithmetic(frame, symbol, left, right)
        if symbol == "<" and isinstance(left, Callee):
            frame.lose_sight("parse-error", "a call that parses as a comparison follows", line, left.name.parts[-1])
        if symbol in ("+", "|", "^") and (word := _adjusted_word(frame, symbol, left, right)) is not None:
            return word
    return frame.or_unknown(arithmetic.binary(symbol, left, right))


def _pointer_arithmetic(frame: Frame, symbol: str, left: Pointer, right: Value) -> Value:
    if not isinstance(right, Pointer):
        if symbol in ("==", "!=") and right == 0:
            return int(symbol == "!=")
        return left.moved(arithmetic.binary(symbol, 0, right)) if symbol in ("+", "-") else frame.unknown()
    one, other = (each.place.path[-1] if each.place.path else None for each in (left, right))
    if one is None or other is None or left.moved(None) != right.moved(None):
        return frame.unknown()
    return frame.or_unknown(arithmetic.binary(symbol, one, other))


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


@evaluates(nodes.Ternary)
def _ternary(frame: Frame, node: nodes.Ternary) -> Value:
    holds = frame.truth(frame.evaluate(node.condition))
    if holds is TRUE or holds is FALSE:
        return frame.evaluate(node.if_true if holds is TRUE else node.if_false)
    arms = [(holds, partial(frame.evaluate, node.if_true)), (~holds, partial(frame.evaluate, node.if_false))]
    return frame.branch(arms, next_serial())


@evaluates(nodes.Index)
def _index(frame: Frame, node: nodes.Index) -> Value:
    owner, index = frame.evaluate(node.owner), frame.evaluate(node.index)
    if type(owner) is Record:
        return apply_operator(frame, "[]", [operand(frame, node.owner, owner), index], node.line)
    return element(frame, owner, index, node.line)


def element(frame: Frame, owner: Value, index: Value, line: int) -> Value:
    if isinstance(owner, Device) and owner.kind in ("dst_reg", "l_reg"):
        return sfpi.load(frame, line) if owner.kind == "dst_reg" else Vector(sfpi.bound_register(frame, index), True)
    if isinstance(owner, Pointer):
        *array, start = owner.place.path or (None,)
        if start is None or index == 0:
            return frame.load(owner.place)
        owner, index = frame.load(Place(owner.place.cell, tuple(array))), operate(frame, "+", start, index, line)
    if isinstance(owner, Choice):
        return frame.or_unknown(choose((when, element(frame, each, index, line)) for when, each in owner.options))
    if isinstance(index, Choice):
        return frame.or_unknown(choose((when, element(frame, owner, each, line)) for when, each in index.options))
    if isinstance(owner, Array):
        if isinstance(index, int):
            return owner.items[index] if 0 <= index < len(owner.items) else frame.unknown()
        if any(isinstance(item, Vector) for item in owner.items):
            return Vector()
        if isinstance(index, Term) and owner.items:
            return _look_up(frame, owner.items, index)
    if isinstance(owner, Term) and isinstance(index, (int, Term)):
        return frame.read_memory(
            (owner, index), (f"({owner})[{index}]" if " " in str(owner) else f"{owner}[{index}]")[:80]
        )
    return frame.unknown()


def _look_up(frame: Frame, table: tuple[Value, ...], index: Term) -> Value:
    """An index out of range is undefined behaviour, so the first and last entries may stand for it."""
    starts = [at for at, item in enumerate(table) if not at or item != table[at - 1]]
    if len(starts) > MOST_OPTIONS:
        return frame.any_of_these(list(table))
    below = [FALSE, *(less(index, at) for at in starts[1:]), TRUE]
    return frame.or_unknown(choose((below[rank + 1] & ~below[rank], table[at]) for rank, at in enumerate(starts)))


@evaluates(nodes.Member)
def _member(frame: Frame, node: nodes.Member) -> Value:
    return _field(frame, frame.evaluate(node.owner), node)


def _field(frame: Frame, owner: Value, node: nodes.Member) -> Value:
    name = node.name.parts[-1]
    if isinstance(owner, Pointer):
        owner = frame.load(owner.place)
    if isinstance(owner, Record) and name in owner.names:
        return owner.items[owner.names.index(name)]
    if isinstance(owner, int) and name == "value":
        return owner
    if isinstance(owner, Record) and owner.of:
        declared = declarations_of(frame, nodes.Name((owner.of.name, name)))
        if any(isinstance(each, Variable) and not each.declaration.is_static for each in declared):
            return frame.read_memory((owner, name), name)
        return frame.evaluate(nodes.Name((owner.of.name, name)))
    if isinstance(owner, Array) and name in ("first", "second") and len(owner.items) == 2:
        return owner.items[name == "second"]
    if isinstance(owner, Choice):
        return frame.or_unknown(choose((when, _field(frame, each, node)) for when, each in owner.options))
    if isinstance(owner, Term):
        return frame.read_memory((owner, name), name) if node.through_pointer else derive(f"{{}}.{name}", [owner])
    return frame.unknown(name)


@evaluates(nodes.Cast)
def _cast(frame: Frame, node: nodes.Cast) -> Value:
    name, operand = node.type.name, node.operand
    if name and isinstance(operand, nodes.Unary) and operand.operator in "+-*&" and not node.type.pointer:
        # `(count) - 1` parses as a cast of `-1`.
        left = frame.evaluate(name)
        if not isinstance(left, TypeName):
            return operate(frame, operand.operator, left, frame.evaluate(operand.operand), node.line)
    value = frame.evaluate(operand)
    if node.type.pointer or name is None:
        return value
    last = name.parts[-1]
    if last in ("float", "double") and not isinstance(value, Spelled):
        return frame.unknown()
    if last in INTEGER_RANGES or last[:1] == "v":
        return convert_to(frame, value, last)
    if converting_class(frame, value, node.type):
        return frame.evaluate(nodes.Braces((nodes.Known(value),), (None,), node.type, node.line))
    callee = binding_of(frame, name) if len(name.parts) == 1 else None
    return convert_to(frame, value, resolve_type(frame, name).name if isinstance(callee, TypeName) else last)


@evaluates(nodes.SizeOf)
def _size_of(frame: Frame, node: nodes.SizeOf) -> Value:
    operand, depth = node.operand, 0
    while isinstance(operand, nodes.Index) or (isinstance(operand, nodes.Unary) and operand.operator == "*"):
        operand, depth = operand.owner if isinstance(operand, nodes.Index) else operand.operand, depth + 1
    value = frame.evaluate(operand) if isinstance(operand, nodes.Name) else None
    if node.of_pack:
        return len(value.items) if isinstance(value, Pack) else frame.unknown("a size", 0)
    if isinstance(value, TypeName) and value.name:
        return _bytes_in(value.name) or derive(f"sizeof({value.name})", [], 1)
    if isinstance(value, Array) and isinstance(operand, nodes.Name) and (declared := declared_type(frame, operand)):
        count, inner = 1, cast(Value, value)
        while isinstance(inner, Array) and inner.items:
            count, inner, depth = count * (len(inner.items) if depth <= 0 else 1), inner.items[0], depth - 1
        if declared.array and (size := _bytes_in(resolve_type(frame, declared.name).name)):
            return count * size
    return frame.unknown("a size", 0)


def _bytes_in(name: str) -> int | None:
    if name not in INTEGER_RANGES:
        return {"float": 4, "double": 8}.get(name)
    low, high = INTEGER_RANGES[name]
    return -(-(high - low).bit_length() // 8)
