"""Evaluates pack expansions and fold expressions."""

from collections.abc import Iterator
from functools import reduce

from hazard_audit.source.evaluate.frame import Frame, Locals, evaluates
from hazard_audit.source.evaluate.static_types import type_of
from hazard_audit.source.evaluate.values import ANY_TYPE, Argument, Pack, Place, Value
from hazard_audit.source.syntax import nodes


class _Expansion(nodes.Node):
    """The pattern, with each pack standing for one of its items."""

    pattern: nodes.Node
    items: dict[str, Argument]


def _pack_names(frame: Frame, node: object) -> Iterator[str]:
    if isinstance(node, nodes.Name) and isinstance(frame.locals.find(node.parts[0]), Pack):
        yield node.parts[0]
    if isinstance(node, tuple):
        for each in node:
            yield from _pack_names(frame, each)
    elif isinstance(node, (nodes.Node, nodes.Type)) and not isinstance(node, (nodes.Spread, nodes.SizeOf)):
        for name in node.__struct_fields__:
            yield from _pack_names(frame, getattr(node, name))


def _expansions(frame: Frame, pattern: nodes.Node) -> list[nodes.Node] | None:
    found = {name: frame.locals.find(name) for name in _pack_names(frame, pattern)}
    packs = {name: pack.items for name, pack in found.items() if isinstance(pack, Pack)}
    return (
        [
            _Expansion(
                pattern, {name: items[index] if index < len(items) else ANY_TYPE for name, items in packs.items()}
            )
            for index in range(max(map(len, packs.values())))
        ]
        if packs
        else None
    )


@evaluates(_Expansion)
def _expansion(frame: Frame, node: _Expansion) -> Argument:
    outer = frame.locals
    frame.locals = Locals(outer, node.items)
    value = frame.locate(node.pattern)
    if type(value) is int:
        frame.types[node] = type_of(frame, node.pattern)
    frame.locals = outer
    return value


@evaluates(nodes.Spread)
def _spread(frame: Frame, node: nodes.Spread) -> Argument:
    operands = _expansions(frame, node.pattern)
    is_left_fold = node.starts_with_dots
    if node.other_side and operands is not None:
        operands, is_left_fold = [*operands, node.other_side], False
    elif node.other_side and (operands := _expansions(frame, node.other_side)) is not None:
        operands, is_left_fold = [node.pattern, *operands], True
    if operands is None:
        return _spread_unknown(frame, node)
    symbol, line = node.operator, frame.entity.lines[0]
    if symbol is None:
        return Pack(tuple(frame.locate_in_order(operands)))
    if not operands:
        return int(symbol == "&&")

    def joined(left: nodes.Node, right: nodes.Node) -> nodes.Node:
        if symbol.endswith("=") and symbol not in ("==", "!=", "<=", ">="):
            return nodes.Assign(symbol[:-1] or None, left, right, line)
        return nodes.Binary(symbol, left, right, line)

    if symbol == ",":
        return [frame.locate(each) for each in operands][-1]
    return frame.locate(
        reduce(joined, operands) if is_left_fold else reduce(lambda right, left: joined(left, right), operands[::-1])
    )


def _spread_unknown(frame: Frame, node: nodes.Spread) -> Value:
    """It may be evaluated any number of times."""
    pattern = nodes.Unknown((node.pattern, node.other_side)) if node.other_side else node.pattern
    checkpoint, before = frame.flow.checkpoint(), dict(frame.store)
    value = frame.evaluate(pattern)
    for cell in [cell for cell, each in frame.store.items() if each != before.get(cell, cell.initial)]:
        frame.forget(Place(cell), frame.lost)
    if frame.flow.emitted > checkpoint.emitted:
        detail = "a pack of unknown length is expanded"
        frame.flow.roll_back(checkpoint)
        frame.lose_sight("unsupported", detail, frame.entity.lines[0], "pack expansion")
        value = frame.evaluate(pattern)
        frame.lose_sight("unsupported", detail, frame.entity.lines[0], "pack expansion")
    return value if node.operator is None else frame.unknown()
