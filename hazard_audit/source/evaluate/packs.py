"""Evaluates pack expansions and fold expressions."""

from collections.abc import Iterator
from functools import reduce

from hazard_audit.source.evaluate.expressions import operate
from hazard_audit.source.evaluate.frame import Frame, Locals, evaluates
from hazard_audit.source.evaluate.values import (
    Pack,
    TypeName,
    Value,
)
from hazard_audit.source.syntax import nodes


def _pack_names(frame: Frame, node: object) -> Iterator[str]:
    if isinstance(node, nodes.Name) and isinstance(frame.locals.find(node.parts[0]), Pack):
        yield node.parts[0]
    if isinstance(node, tuple):
        for each in node:
            yield from _pack_names(frame, each)
    elif isinstance(node, nodes.Node) and not isinstance(node, (nodes.Spread, nodes.SizeOf)):
        for name in node.__struct_fields__:
            yield from _pack_names(frame, getattr(node, name))


@evaluates(nodes.Spread)
def _spread(frame: Frame, node: nodes.Spread) -> Value:
    if node.operator and node.other_side:
        sides = (node.pattern, node.other_side)
        starts_with_pack = any(_pack_names(frame, node.pattern))
        if not starts_with_pack and not any(_pack_names(frame, node.other_side)):
            return _spread_unknown(frame, nodes.Spread(nodes.Unknown(sides), node.operator))
        left, right = (nodes.Spread(sides[0]), sides[1]) if starts_with_pack else (sides[0], nodes.Spread(sides[1]))
        return _fold(frame, node.operator, frame.evaluate_all((left, right)))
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
    return Pack(tuple(values)) if node.operator is None else _fold(frame, node.operator, tuple(values))


def _fold(frame: Frame, symbol: str, values: tuple[Value, ...]) -> Value:
    if symbol == "," or not values:
        return values[-1] if values else int(symbol == "&&")
    return reduce(lambda left, right: operate(frame, symbol, left, right, frame.entity.lines[0]), values)


def _spread_unknown(frame: Frame, node: nodes.Spread) -> Value:
    before = frame.flow.emitted
    value = frame.evaluate(node.pattern)
    if frame.flow.emitted > before:
        frame.lose_sight("unsupported", "a pack of unknown length is expanded", frame.entity.lines[0], "pack expansion")
    return value if node.operator is None else frame.unknown()
