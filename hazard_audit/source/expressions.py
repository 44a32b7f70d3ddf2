"""Evaluates operators, assignments, subscripts and casts."""

from collections.abc import Iterator
from functools import partial, reduce

from hazard_audit.analysis.conditions import FALSE, TRUE, same
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Term, derive
from hazard_audit.source import arithmetic, sfpi, syntax, words
from hazard_audit.source.entities import binding_of
from hazard_audit.source.frame import Frame, Locals, evaluates
from hazard_audit.source.typing_rules import INTEGER_RANGES, convert, convert_to, resolve_type
from hazard_audit.source.values import (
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

_ADDRESSES = {0xFFB80000: Device("mop_cfg"), 0xFFE40000: Device("instrn_buffer")}


@evaluates(syntax.Number)
def _number(frame: Frame, node: syntax.Number) -> Value:
    return node.value


@evaluates(syntax.Text)
def _text(frame: Frame, node: syntax.Text) -> Value:
    return Spelled(node.text)


@evaluates(syntax.Unknown)
def _unknown(frame: Frame, node: syntax.Unknown) -> Value:
    for part in node.parts:
        frame.evaluate(part)
    return frame.unknown()


@evaluates(syntax.Broken)
def _broken(frame: Frame, node: syntax.Broken) -> Value:
    frame.lose_sight(node.reason_code, node.detail, node.line, "unread code")
    return frame.unknown()


@evaluates(syntax.Unary)
def _unary(frame: Frame, node: syntax.Unary) -> Value:
    if node.operator == "&" and (place := place_of(frame, node.operand)):
        return Pointer(place)
    value = frame.evaluate(node.operand)
    if isinstance(value, Vector):
        return sfpi.compute(frame, [value], frame.entity.lines[0])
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
            return value if isinstance(value, (Callee, Closure)) else _element(frame, value, 0, 0)
    return value if node.operator == "+" or isinstance(value, Callee) else frame.unknown()


@evaluates(syntax.Binary)
def _binary(frame: Frame, node: syntax.Binary) -> Value:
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
    return right if node.operator == "," else operate(frame, node.operator, left, right, node.line)


def operate(frame: Frame, symbol: str, left: Value, right: Value, line: int) -> Value:
    if type(left) is not int or type(right) is not int:
        if isinstance(left, Vector) or isinstance(right, Vector):
            return sfpi.arithmetic(frame, symbol, left, right, line)
        if isinstance(left, Callee) and symbol == "<":
            frame.lose_sight("parse-error", "a call that parses as a comparison follows", line, left.name.parts[-1])
        if symbol in ("+", "|", "^") and (word := _adjusted_word(frame, symbol, left, right)) is not None:
            return word
    return frame.or_unknown(arithmetic.binary(symbol, left, right))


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


@evaluates(syntax.Ternary)
def _ternary(frame: Frame, node: syntax.Ternary) -> Value:
    holds = frame.truth(frame.evaluate(node.condition))
    if holds is TRUE or holds is FALSE:
        return frame.evaluate(node.if_true if holds is TRUE else node.if_false)
    arms = [(holds, partial(frame.evaluate, node.if_true)), (~holds, partial(frame.evaluate, node.if_false))]
    return frame.branch(arms, next_serial())


def place_of(frame: Frame, node: syntax.Node) -> Place | None:
    """The variable, or part of one, that the expression names. None for memory and for constants."""
    if isinstance(node, syntax.Name):
        bound = binding_of(frame, node)
        return bound if isinstance(bound, Place) else None
    if isinstance(node, syntax.Unary) and node.operator == "*":
        return _pointed_to(frame, node.operand)
    if isinstance(node, syntax.Index):
        owner = place_of(frame, node.owner)
        if owner and isinstance(frame.load(owner), Array):
            index = frame.settled(frame.evaluate(node.index))
            return Place(owner.cell, (*owner.path, index if isinstance(index, int) else None))
        pointed = _pointed_to(frame, node.owner)
        return Place(pointed.cell, (None,)) if pointed else None
    if isinstance(node, syntax.Member):
        owner = _pointed_to(frame, node.owner) if node.through_pointer else place_of(frame, node.owner)
        if owner:
            record, name = frame.load(owner), node.name.parts[-1]
            known = isinstance(record, Record) and name in record.names
            return Place(
                owner.cell, (*owner.path, record.names.index(name) if isinstance(record, Record) and known else None)
            )
    return None


def _pointed_to(frame: Frame, node: syntax.Node) -> Place | None:
    value = frame.evaluate(node) if isinstance(node, syntax.Name) else None
    return value.place if isinstance(value, Pointer) else None


def _root_name(node: syntax.Node) -> str:
    while isinstance(node, (syntax.Index, syntax.Member, syntax.Invoke)):
        node = node.callee if isinstance(node, syntax.Invoke) else node.owner
    return node.parts[-1] if isinstance(node, syntax.Name) else ""


@evaluates(syntax.Assign)
def _assign(frame: Frame, node: syntax.Assign) -> Value:
    value = frame.evaluate(node.value)
    place = place_of(frame, node.target)
    if place is None:
        return _assign_elsewhere(frame, node, value)
    old = frame.load(place)
    if node.operator:
        value = operate(frame, node.operator, old, value, node.line)
    elif isinstance(old, Vector):
        # Under a predicate the old value is kept in some lanes, so it is read too.
        sfpi.compute(frame, [old, value], node.line)
        value = Vector(is_float=old.is_float, made_by=value.made_by if isinstance(value, Vector) else None)
    elif isinstance(old, Record) and isinstance(value, Array):
        value = Record(old.of, old.names, value.items) if len(value.items) == len(old.items) else frame.scrambled(old)
    frame.write(place, value if place.path else convert(value, place.cell.type))
    return old if node.yields_old else value


def _assign_elsewhere(frame: Frame, node: syntax.Assign, value: Value) -> Value:
    target, line, root = node.target, node.line, _root_name(node.target)
    if root == "dst_reg":
        if isinstance(target, syntax.Name):
            sfpi.issue(frame, "INCRWC", line)
        else:
            sfpi.store(
                frame,
                operate(frame, node.operator, sfpi.load(frame, line), value, line) if node.operator else value,
                line,
            )
        return Vector()
    if root.startswith("vConst"):
        sfpi.write_constant(frame, value, line)
        return Vector()
    owner: Value = 0
    index: Value = 0
    if isinstance(target, syntax.Index):
        owner, index = frame.evaluate(target.owner), frame.evaluate(target.index)
    elif isinstance(target, syntax.Unary):
        owner = frame.evaluate(target.operand)
    elif isinstance(target, syntax.Member):
        owner, index = frame.evaluate(target.owner), frame.unknown()
    elif not isinstance(target, syntax.Name):
        owner = frame.evaluate(target)
    device = _ADDRESSES.get(owner) if isinstance(owner, int) else owner
    if isinstance(device, Device) and device.kind == "l_reg":
        sfpi.write_register(frame, index, value, line)
    elif isinstance(device, Device) and device.kind == "instrn_buffer":
        words.issue(frame, value, line, pushed=True)
    elif isinstance(device, Device) and device.kind == "mop_cfg":
        words.configure_mop(frame, index, value, line)
    elif isinstance(value, Vector):
        sfpi.compute(frame, [value], line)
    else:
        frame.memory_may_change()
    return frame.unknown() if node.operator else value


@evaluates(syntax.Index)
def _index(frame: Frame, node: syntax.Index) -> Value:
    return _element(frame, frame.evaluate(node.owner), frame.evaluate(node.index), node.line)


def _element(frame: Frame, owner: Value, index: Value, line: int) -> Value:
    if isinstance(owner, Device) and owner.kind in ("dst_reg", "l_reg"):
        return sfpi.load(frame, line) if owner.kind == "dst_reg" else Vector(sfpi.bound_register(frame, index), True)
    if isinstance(owner, Choice):
        return frame.or_unknown(choose((when, _element(frame, each, index, line)) for when, each in owner.options))
    if isinstance(index, Choice):
        return frame.or_unknown(choose((when, _element(frame, owner, each, line)) for when, each in index.options))
    if isinstance(owner, Array):
        if isinstance(index, int):
            return owner.items[index] if 0 <= index < len(owner.items) else frame.unknown()
        if any(isinstance(item, Vector) for item in owner.items):
            return Vector()
        if isinstance(index, Term) and len(owner.items) <= 8 * MOST_OPTIONS:
            # An index out of range is undefined behaviour, so the last entry may stand for it.
            options = [(same(index, at), item) for at, item in enumerate(owner.items[:-1])]
            rest = reduce(lambda left, option: left & ~option[0], options, TRUE)
            return frame.or_unknown(choose([*options, *((rest, item) for item in owner.items[-1:])]))
    if isinstance(owner, Term) and isinstance(index, (int, Term)):
        return frame.read_memory((owner, index), f"{owner}[{index}]"[:80])
    return frame.unknown()


@evaluates(syntax.Member)
def _member(frame: Frame, node: syntax.Member) -> Value:
    return _field(frame, frame.evaluate(node.owner), node)


def _field(frame: Frame, owner: Value, node: syntax.Member) -> Value:
    name = node.name.parts[-1]
    if isinstance(owner, Pointer):
        owner = frame.load(owner.place)
    if isinstance(owner, Record) and name in owner.names:
        return owner.items[owner.names.index(name)]
    if isinstance(owner, Record) and owner.of:
        return frame.evaluate(syntax.Name((owner.of.name, name)))
    if isinstance(owner, Array) and name in ("first", "second") and len(owner.items) == 2:
        return owner.items[name == "second"]
    if isinstance(owner, Choice):
        return frame.or_unknown(choose((when, _field(frame, each, node)) for when, each in owner.options))
    if isinstance(owner, Term):
        return frame.read_memory((owner, name), name) if node.through_pointer else derive(f"{{}}.{name}", [owner])
    return frame.unknown(name)


@evaluates(syntax.Cast)
def _cast(frame: Frame, node: syntax.Cast) -> Value:
    name, operand = node.type.name, node.operand
    if name and isinstance(operand, syntax.Unary) and operand.operator in "+-*&" and not node.type.pointer:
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
    if last in INTEGER_RANGES or last[0] == "v":
        return convert_to(value, last)
    callee = binding_of(frame, name) if len(name.parts) == 1 else None
    return convert_to(value, resolve_type(frame, name).name if isinstance(callee, TypeName) else last)


def _pack_names(frame: Frame, node: object) -> Iterator[str]:
    if isinstance(node, syntax.Name) and isinstance(frame.locals.find(node.parts[0]), Pack):
        yield node.parts[0]
    if isinstance(node, tuple):
        for each in node:
            yield from _pack_names(frame, each)
    elif isinstance(node, syntax.Node) and not isinstance(node, (syntax.Spread, syntax.SizeOf)):
        for name in node.__struct_fields__:
            yield from _pack_names(frame, getattr(node, name))


@evaluates(syntax.Spread)
def _spread(frame: Frame, node: syntax.Spread) -> Value:
    found = {name: frame.locals.find(name) for name in _pack_names(frame, node.pattern)}
    packs = {name: pack.items for name, pack in found.items() if isinstance(pack, Pack)}
    if not packs:
        return _spread_unknown(frame, node)
    values = []
    for index in range(max(map(len, packs.values()))):
        outer = frame.locals
        frame.locals = Locals(
            outer,
            {
                name: items[index] if index < len(items) else TypeName("", is_known=False)
                for name, items in packs.items()
            },
        )
        values.append(frame.evaluate(node.pattern))
        frame.locals = outer
    if node.operator is None:
        return Pack(tuple(values))
    symbol = node.operator
    if symbol == "," or not values:
        return values[-1] if values else int(symbol == "&&")
    return reduce(lambda left, right: operate(frame, symbol, left, right, frame.entity.lines[0]), values)


def _spread_unknown(frame: Frame, node: syntax.Spread) -> Value:
    before = frame.flow.emitted
    value = frame.evaluate(node.pattern)
    if frame.flow.emitted > before:
        frame.lose_sight("unsupported", "a pack of unknown length is expanded", frame.entity.lines[0], "pack expansion")
    return value if node.operator is None else frame.unknown()


@evaluates(syntax.SizeOf)
def _size_of(frame: Frame, node: syntax.SizeOf) -> Value:
    if isinstance(node.operand, syntax.Name):
        last = node.operand.parts[-1]
        if node.of_pack and isinstance(pack := frame.locals.find(last), Pack):
            return len(pack.items)
        if last in INTEGER_RANGES:
            low, high = INTEGER_RANGES[last]
            return -(-(high - low).bit_length() // 8)
    return frame.unknown("a size", 0)
