"""The stretches of a kernel's main function that hold its few raw instructions.

Such a function strings hundreds of library calls together in nested loops. To follow all of them for one wait or one
configuration write takes many seconds, and ends at a limit.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tree_sitter import Node as Tree

from hazard_audit.analysis import limits

LOOP = re.compile(rb"\b(?:for|while)\s*\(")
_SITE = re.compile(rb"\$|__issue_|instrn_buffer|cfg_reg_rmw_tensix|get_cfg_pointer")
_OWN_WORK = re.compile(rb"\bTT\w*_(?:SFP(?!NOP)|REPLAY|MOP)|\blltt\b|load_replay_buf|ckernel_\w*template|\bgoto\b")
_BLOCKS = ("compound_statement", "preproc_if", "preproc_elif", "case_statement")


def is_too_long(text: bytes) -> bool:
    """Never a function with SFPU code, a recording or a MOP of its own."""
    is_long = len(text) > limits.KERNEL_BYTES and len(b"".join(text.split())) > limits.KERNEL_BYTES
    return is_long and len(LOOP.findall(text)) > limits.KERNEL_LOOPS and not _OWN_WORK.search(text)


def stretches(tree: Tree) -> Iterator[Sequence[Tree]]:
    """Each longest run of statements that has a site and no loop."""
    children = tree.named_children[tree.type.startswith(("preproc", "case")) :]
    for is_plain, group in groupby(children, lambda each: tree.type in _BLOCKS and _is_loop_free(each)):
        parts = list(group)
        if not is_plain:
            yield from (each for part in parts if _SITE.search(part.text or b"") for each in _within(part))
        elif any(_SITE.search(part.text or b"") for part in parts):
            yield parts


def expressions_with(word: bytes, tree: Tree) -> Iterator[Tree]:
    for child in (each for each in tree.named_children if word in (each.text or b"")):
        yield from [child] if child.type == "expression_statement" else expressions_with(word, child)


def _within(tree: Tree) -> Iterator[Sequence[Tree]]:
    is_statement = tree.type.endswith("_statement") and tree.type != "case_statement"
    return iter([[tree]]) if is_statement and _is_loop_free(tree) else stretches(tree)


def _is_loop_free(tree: Tree) -> bool:
    return tree.type not in ("preproc_elif", "case_statement") and not LOOP.search(tree.text or b"")
