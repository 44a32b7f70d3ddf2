"""Which files are compute kernels, and which of them an audit takes as wholes."""

import os
import re
from collections.abc import Collection, Iterable, Iterator

from hazard_audit.audit.discovery import Workspace
from hazard_audit.audit.issuing import names_one
from hazard_audit.audit.options import AuditOptions
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import without_comments
from hazard_audit.source.preprocess.tree import SourceTree

KERNEL_ARCHES: tuple[Arch, ...] = ("wh", "bh")
NO_TREE = (
    "a compute kernel is audited through its library: pass --tree DIR, a tt-metal checkout or an installed ttnn. "
    "To get one: pip install --no-deps --target ttnn-tree ttnn, and then --tree ttnn-tree"
)
# The second kind is called by a `kernel_main` that the host generates, and older releases have the third.
ENTRY = re.compile(rb"void\s+(?:kernel_main\s*\(|MAIN\b)|TT_KERNEL\s+void\s+(\w+)")
_COMPUTE_API = re.compile(r"(?:^|/)(?:api/compute/|compute_kernel_api[/.])")
_DATA_MOVEMENT = "dataflow_api.h"


def own_files(tree: SourceTree, kernel: str, arch: Arch = "wh") -> Iterator[str]:
    """The kernel, and the files outside the library that it may include."""
    for path in (order := [kernel]):
        yield path
        for found in tree.included_by(path, arch):
            if found not in order and not layout.is_library(found):
                order.append(found)


def compute_kernels(tree: SourceTree, paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if not layout.is_header(path) and _is_compute_kernel(tree, path))


def _is_compute_kernel(tree: SourceTree, path: str) -> bool:
    """A reader or writer may share a header with one, so a header's includes count only for other files."""
    included = tree.includes(path)
    if not any(map(_COMPUTE_API.search, included)):
        if any(each.endswith(_DATA_MOVEMENT) for each in included) or not ("compute" in path or _has_entry(tree, path)):
            return False
        names = [name for each in own_files(tree, path) for name in tree.includes(each)]
        moves_data = any(name.endswith(_DATA_MOVEMENT) for name in names) and "compute" not in path
        if moves_data or not any(map(_COMPUTE_API.search, names)):
            return False
    return any(_has_entry(tree, each) for each in own_files(tree, path))


def _has_entry(tree: SourceTree, path: str) -> bool:
    text = tree.stored[path]
    return (b"kernel_main" in text or b"TT_KERNEL" in text or b"MAIN" in text) and _matches_entry(text)


def _matches_entry(text: bytes) -> bool:
    """Few have a comment in that place, so the comments are taken out only for a second look."""
    return bool(ENTRY.search(text) or ENTRY.search(without_comments(text)))


def looks_like_a_plain_kernel(path: str, text: bytes) -> bool:
    return not layout.is_header(path) and bool(ENTRY.search(text)) and not names_one(text)


def has_library(tree: SourceTree) -> bool:
    return any(map(layout.is_compute_api, tree.stored))


def chosen(workspace: Workspace, tree: SourceTree, options: AuditOptions, kernels: Collection[str]) -> list[str]:
    """Of the requested kernels: all under `kernels`, or else those that are named or have changed."""
    if options.kernels:
        return list(kernels)
    changed = {workspace.key_of(os.path.normpath(os.path.join(workspace.base, each))) for each in options.changed}
    changed = {path for path in changed if path in tree.stored and not layout.is_library(path)}
    return [
        path
        for path in kernels
        if path in workspace.named or (changed and not changed.isdisjoint(own_files(tree, path)))
    ]
