"""The declared type of an expression, where that is plain to see. Values do not carry theirs."""

from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.entities import binding_of, declarations_of
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.typing_rules import INTEGER_RANGES, resolve_type
from hazard_audit.source.evaluate.values import Place
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Enumerator, Variable

UNSIGNED_RANGE = INTEGER_RANGES["unsigned"]


def type_of(frame: Frame, node: nodes.Node) -> str | None:
    match node:
        case nodes.Number():
            return node.type
        case nodes.Cast():
            return named_type(frame, node.type)
        case nodes.Unary(operator="-" | "~" | "+"):
            return "unsigned" if is_unsigned(frame, node.operand) else None
        case nodes.Binary() if node.operator in (*arithmetic.COMPARISONS, "&&", "||"):
            return "bool"
        case nodes.Binary():
            sides = (node.left,) if node.operator in ("<<", ">>") else (node.left, node.right)
            return "unsigned" if any(is_unsigned(frame, side) for side in sides) else None
        case nodes.Name():
            return named_type(frame, declared_type(frame, node))
    return None


def is_unsigned(frame: Frame, node: nodes.Node) -> bool:
    """Whether arithmetic on it wraps at 32 bits."""
    return INTEGER_RANGES.get(type_of(frame, node) or "") == UNSIGNED_RANGE


def named_type(frame: Frame, declared: nodes.Type | None) -> str | None:
    if declared is None or declared.pointer or declared.array:
        return None
    of_type = resolve_type(frame, declared.name)
    return of_type.name if of_type.is_known and of_type.name != "auto" else None


def declared_type(frame: Frame, name: nodes.Name) -> nodes.Type | None:
    bound = binding_of(frame, name)
    if isinstance(bound, Place):
        return None if bound.path else bound.cell.type
    if bound is not None:
        return frame.constant_types.get(name.parts[-1])
    for entity in declarations_of(frame, name)[:1]:
        if isinstance(entity, Enumerator) and entity.enumeration.name:
            return nodes.Type(nodes.Name((entity.enumeration.name,)))
        if isinstance(entity, Variable):
            return entity.declaration.type
    return None
