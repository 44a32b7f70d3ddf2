"""The operators and conversions that a class defines."""

from collections.abc import Sequence

from hazard_audit.source.evaluate.classes import any_object, members_named
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.invocation import invoke_overloads, invoke_unseen
from hazard_audit.source.evaluate.places import Argument, place_of, value_of
from hazard_audit.source.evaluate.values import Callee, Cell, Place, Record, Value
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Function


def operand(frame: Frame, node: nodes.Node, value: Value) -> Argument:
    """A variable as its place, since the operator may change it."""
    return (place_of(frame, node) if isinstance(value, Record) and _has_no_effects(node) else None) or value


def _has_no_effects(node: nodes.Node) -> bool:
    """Finding its place evaluates it a second time."""
    if isinstance(node, nodes.Index):
        return _has_no_effects(node.owner) and _has_no_effects(node.index)
    if isinstance(node, nodes.Unary):
        return _has_no_effects(node.operand)
    return (
        _has_no_effects(node.owner) if isinstance(node, nodes.Member) else isinstance(node, (nodes.Name, nodes.Number))
    )


def apply_operator(frame: Frame, symbol: str, operands: Sequence[Argument], line: int) -> Value:
    """One of the operands is an object, so there is no built-in meaning to fall back on."""
    name, first = f"operator{symbol}", value_of(frame, operands[0])
    members = members_named(first.of, name) if isinstance(first, Record) and first.of else ()
    if not members or any(each.is_virtual or each.is_friend for each in members):
        return invoke_unseen(frame, name, operands, line, "is not looked into")
    this = operands[0] if isinstance(operands[0], Place) else Place(Cell("this", nodes.Type(), first))
    return invoke_overloads(frame, Callee(nodes.Name((name,)), members), list(operands[1:]), this, line)


def has_operator(frame: Frame, value: Value, symbol: str) -> bool:
    return any_object(frame.program, value, lambda of: members_named(of, f"operator{symbol}"))


def _conversions(of: Class) -> list[Function]:
    return [each for each in of.file.functions if each.owner is of and each.name.startswith("operator ")]


@evaluates(nodes.Conversion)
def _conversion(frame: Frame, node: nodes.Conversion) -> Value:
    value: Record = node.value
    candidates = _conversions(value.of) if value.of else []
    symbol = candidates[0].name.removeprefix("operator") if len(candidates) == 1 else " of conversion"
    return apply_operator(frame, symbol, [value], frame.entity.lines[0])
