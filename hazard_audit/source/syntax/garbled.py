"""Declarations that the grammar cannot read, as with a macro that is out of sight."""

import re

from tree_sitter import Node as Tree

_DECLARATIONS = ("function_definition", "declaration", "field_declaration")
_CALLED, _WORD = re.compile(rb"(\w+)\s*\("), re.compile(rb"\w+")


def is_garbled(tree: Tree) -> bool:
    """An unknown word before a function's name does no harm, and its body answers for itself."""
    if tree.type in ("ERROR", "expression_statement"):
        return True
    if not tree.has_error or tree.type not in _DECLARATIONS:
        return False
    declarator = tree.child_by_field_name("declarator")
    if tree.type == "function_definition":
        return declarator is None or declarator.has_error or b"(" not in (declarator.text or b"")
    if any(each.is_error and each.children and each.children[0].type == "bitfield_clause" for each in tree.children):
        return False  # one with a default value, which is read all the same
    written = tree.child_by_field_name("type")
    return declarator is not None or written is None or written.child_by_field_name("body") is None


def functions_in(garbled: Tree) -> set[str]:
    """Those that it may declare. A macro may declare any that it is given."""
    text = (garbled.text or b"").partition(b"{")[0]
    return set(map(bytes.decode, (_WORD if garbled.type == "expression_statement" else _CALLED).findall(text)))
