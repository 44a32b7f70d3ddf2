"""Statements such as `T(x);` and `T(*p) = q;`, which parse as expressions and are declarations if `T` is a type."""

from msgspec.structs import replace

from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.nodes import Node, Type


def as_declarations(expression: Node, line: int) -> list[nodes.Declare]:
    """Empty if the statement cannot be read so."""
    parts = [expression]
    while type(parts[0]) is nodes.Binary and parts[0].operator == ",":
        parts[:1] = parts[0].left, parts[0].right
    first = _declared(parts[0], None, line)
    if first is None:
        return []
    declared = [first, *(_declared(each, Type(first.type.name), line) for each in parts[1:])]
    return [] if None in declared else list(filter(None, declared))


def _declared(part: Node, of_type: Type | None, line: int) -> nodes.Declare | None:
    """Without a type, that is what seems to be called."""
    value: Node | None = None
    if type(part) is nodes.Assign and part.operator is None:
        value, part = part.value, part.target
    elif type(part) is nodes.Invoke and (of_type or type(part.callee) is not nodes.Name):
        value, part = nodes.Braces(part.arguments, (None,) * len(part.arguments), is_list=False), part.callee
    steps: list[Node] = []
    while type(part) is not nodes.Name:
        if type(part) is nodes.Invoke and not of_type and type(part.callee) is nodes.Name and len(part.arguments) == 1:
            of_type, part = Type(part.callee), part.arguments[0]
        elif type(part) is nodes.Index:
            steps.append(part)
            part = part.owner
        elif type(part) is nodes.Unary and part.operator in ("*", "&") and of_type:
            steps.append(part)
            part = part.operand
        else:
            return None
    if of_type is None or len(part.parts) > 1 or part.template_arguments is not None:
        return None
    for step in steps:
        if type(step) is nodes.Index:
            of_type = replace(of_type, extents=(step.index, *of_type.extents))
        elif type(step) is nodes.Unary and step.operator == "*":
            of_type = replace(of_type, pointer=of_type.pointer + 1 + len(of_type.extents), extents=())
        else:
            of_type = replace(of_type, reference=1)
    return nodes.Declare(part.parts[0], of_type, value, line)
