"""Which instructions a pattern's output template prints."""

import re
from typing import NamedTuple

from tree_sitter import Node

from hazard_audit.compiler.c_values import Scope, descendants, operands, parse_cpp, text_of
from hazard_audit.compiler.md_syntax import Block
from hazard_audit.isa.patterns import macro_suffix

_STATEMENT_BREAK = re.compile(r"\\n|\n")
_INSTRUCTION = re.compile(r"([A-Z][A-Z0-9_]+|(?:sfp|tt)[a-z0-9_]+)(?:\s+(.*))?")
# The compiler prints these only on its way to an error, or replaces them before output.
_PLACEHOLDER = re.compile(r"(CONCAT|SELECT|BADLOAD|BADSTORE|SFPBAD)\b")
_NAME_PREFIXES = ("SFP", "TT")


class Printed(NamedTuple):
    mnemonic: str
    last_operand: str
    alone: bool = True  # false if the template prints other instructions with it


def printed_instructions(template: str, scope: Scope) -> list[Printed] | None:
    """Empty for a marker, or a pattern that is split before output. None if the template cannot be read."""
    if template.startswith("@"):
        lines = _alternative_lines(template)
        if scope.alternative is None or scope.alternative >= len(lines):
            return None
        template = lines[scope.alternative]
    if isinstance(template, Block) or template.startswith("*"):
        return _printed_by_code(template.removeprefix("*"), scope)
    return _printed_by_text(template)


def template_alternatives(template: str) -> int:
    return len(_alternative_lines(template)) if template.startswith("@") else 1


def _alternative_lines(template: str) -> list[str]:
    return [line.strip() for line in template[1:].split("\n") if line.strip()]


def _printed_by_text(text: str) -> list[Printed] | None:
    lines = (line.replace("\\t", " ").partition("#")[0].strip() for line in _STATEMENT_BREAK.split(text))
    statements = [part.strip() for line in lines for part in line.split(";") if part.strip()]
    statements = [statement for statement in statements if not _PLACEHOLDER.match(statement)]
    printed = []
    for statement in statements:
        found = _INSTRUCTION.fullmatch(statement)
        if not found or found[1] in _NAME_PREFIXES:
            return None
        last_operand = (found[2] or "").rpartition(",")[2].strip()
        printed.append(Printed(macro_suffix(found[1]), last_operand, len(statements) == 1))
    return printed


def _printed_by_code(code: str, scope: Scope) -> list[Printed] | None:
    root = parse_cpp(f"const char *f() {{ {code}\n}}")
    literals: list[str] = []
    try:
        if _returns_text_from_elsewhere(root):
            return None
        _collect_literals(root, scope, literals)
    except RecursionError:
        return None
    readings = {literal: _printed_by_text(literal) for literal in literals}
    unread = [literal for literal, reading in readings.items() if reading is None]
    printed = [instruction for reading in readings.values() for instruction in reading or ()]
    # Beside real templates, a string that starts like no instruction is a message.
    if not literals or any(not printed or text.lstrip().upper().startswith(_NAME_PREFIXES) for text in unread):
        return None
    return printed


def _returns_text_from_elsewhere(root: Node) -> bool:
    """Whether some path returns the result of a call that is given none of the block's own strings."""
    nodes = list(descendants(root))
    holders = [node for node in nodes if node.type in ("init_declarator", "assignment_expression")]
    own_text = {word for node in holders if '"' in text_of(node) for word in _words(node)}
    calls = [call for node in nodes if node.type == "return_statement" for call in _result_calls(node)]
    return any('"' not in text_of(call) and not own_text & _words(call) for call in calls)


def _words(node: Node) -> set[str]:
    return {text_of(inner) for inner in descendants(node) if inner.type == "identifier"}


def _result_calls(node: Node) -> list[Node]:
    if node.type in ("return_statement", "parenthesized_expression", "conditional_expression"):
        results = [child for child in operands(node) if child != node.child_by_field_name("condition")]
        return [call for result in results for call in _result_calls(result)]
    return [node] if node.type == "call_expression" else []


def _collect_literals(node: Node | None, scope: Scope, literals: list[str]) -> bool:
    """Adds the string literals on the paths that the scope allows. True if all those paths return."""
    if node is None:
        return False
    if node.type in ("string_literal", "concatenated_string"):
        parts = [part for part in descendants(node) if part.type in ("string_literal", "identifier")]
        literals.append("".join(text_of(part)[1:-1] if part.type == "string_literal" else "%s" for part in parts))
        return False
    if node.type in ("if_statement", "conditional_expression"):
        test = scope.value(node.child_by_field_name("condition"))
        arms = ("consequence", "alternative") if test is None else ("consequence" if test else "alternative",)
        returns = [_collect_literals(node.child_by_field_name(arm), scope, literals) for arm in arms]
        return all(returns)
    for child in operands(node):
        if _collect_literals(child, scope, literals) and node.type in ("compound_statement", "else_clause"):
            return True
    return node.type == "return_statement"
