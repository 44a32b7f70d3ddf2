"""The headers that are included inside braces, and so declare all that they have there."""

from hazard_audit.isa.arch import ARCHES
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.blocks import OTHER_BLOCK, Scope
from hazard_audit.source.preprocess.tree import Derived, SourceTree


class Enclosing(Derived):
    def __init__(self, tree: SourceTree) -> None:
        super().__init__(tree)
        self.scopes = _scopes(tree)  # None unless it is one namespace that no macro names


def _scopes(tree: SourceTree) -> dict[str, Scope | None]:
    """A kernel has included the library before it opens a namespace, so including that again adds nothing."""
    scopes: dict[str, Scope | None] = {}
    inside = ((path, written) for path, skimmed in tree.skims.items() for written, _ in skimmed.enclosed)
    for header in (order := sorted({each for path, written in inside for each in _named(tree, path, written)})):
        around = {
            _joined(tree, scopes.get(path, ()), scope)
            for path, written in tree.may_include(header)
            if header in _named(tree, path, written)
            for scope in [scope for each, scope in tree.skims[path].enclosed if each == written] or [()]
        }
        is_direct = any(tree.skims[path].enclosed for path, _ in tree.may_include(header))
        if () in around and (len(around) == 1 or layout.is_library(header) or not is_direct):
            continue
        scopes[header] = around.pop() if len(around) == 1 else None
        below = (each for written in tree.includes(header) for each in _named(tree, header, written))
        order += sorted(set(below).difference(order))
    return scopes


def _named(tree: SourceTree, includer: str, written: str) -> set[str]:
    arches = layout.folder_arches(includer) or ARCHES
    return {each for arch in arches for each in tree.find_includes(written, includer, arch)}


def _joined(tree: SourceTree, outer: Scope | None, inner: Scope) -> Scope | None:
    return (
        None
        if outer is None or any(each == OTHER_BLOCK or each in tree.macro_definers for each in inner)
        else outer + inner
    )
