"""The declared type of an expression, where that is plain to see. Values do not carry theirs."""

from hazard_audit.source import arithmetic, syntax
from hazard_audit.source.declarations import Enumerator, Variable
from hazard_audit.source.entities import binding_of, declarations_of
from hazard_audit.source.frame import Frame
from hazard_audit.source.typing_rules import INTEGER_RANGES, resolve_type
from hazard_audit.source.values import Place

UNSIGNED_RANGE = INTEGER_RANGES["unsigned"]


def type_of(frame: Frame, node: syntax.Node) -> str | None:
    match node:
        case syntax.Number():
            return node.type
        case syntax.Cast():
            return named_type(frame, node.type)
        case syntax.Unary(operator="-" | "~" | "+"):
            return "unsigned" if is_unsigned(frame, node.operand) else None
        case syntax.Binary() if node.operator in (*arithmetic.COMPARISONS, "&&", "||"):
            return "bool"
        case syntax.Binary():
            sides = (node.left,) if node.operator in ("<<", ">>") else (node.left, node.right)
            return "unsigned" if any(is_unsigned(frame, side) for side in sides) else None
        case syntax.Name():
            return named_type(frame, declared_type(frame, node))
    return None


def is_unsigned(frame: Frame, node: syntax.Node) -> bool:
    """Whether arithmetic on it wraps at 32 bits."""
    return INTEGER_RANGES.get(type_of(frame, node) or "") == UNSIGNED_RANGE


def named_type(frame: Frame, declared: syntax.Type | None) -> str | None:
    if declared is None or declared.pointer or declared.array:
        return None
    of_type = resolve_type(frame, declared.name)
    return of_type.name if of_type.is_known and of_type.name != "auto" else None


def declared_type(frame: Frame, name: syntax.Name) -> syntax.Type | None:
    bound = binding_of(frame, name)
    if isinstance(bound, Place):
        return None if bound.path else bound.cell.type
    if bound is not None:
        return frame.constant_types.get(name.parts[-1])
    for entity in declarations_of(frame, name)[:1]:
        if isinstance(entity, Enumerator) and entity.enumeration.name:
            return syntax.Type(syntax.Name((entity.enumeration.name,)))
        if isinstance(entity, Variable):
            return entity.declaration.type
    return None
