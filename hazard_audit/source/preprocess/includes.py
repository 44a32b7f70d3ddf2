"""Which files may include which on one architecture, whatever the build."""

import posixpath
from collections.abc import Callable
from itertools import accumulate

from hazard_audit.analysis import limits
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.tree import SourceTree


class IncludeGraph:
    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo, is_built: Callable[[str], bool]) -> None:
        self._tree, self._arch, self._memo, self._is_built = tree, arch, memo, is_built
        self._direct: dict[str, list[str]] = {}
        self._includers: dict[str, list[str]] = {}
        self._closures: dict[str, tuple[frozenset[str], int]] = {}
        self._roots: dict[str, frozenset[str]] = {}

    def resolve(self, written: str, includer: str) -> list[str]:
        self._memo.use("file-name", posixpath.basename(written))
        return self._tree.find_includes(written, includer, self._arch)

    def included_by(self, path: str) -> list[str]:
        if path not in self._direct:
            found = self._tree.included_by(path, self._arch)
            self._direct[path] = [each for each in found if not self._tree.is_encodings_header(each)]
        return self._direct[path]

    def closure(self, path: str) -> frozenset[str]:
        """The file and all that it may include."""
        files, used = self._closures.get(path) or self._close(path)
        self._memo.used |= used
        return files

    def _close(self, path: str) -> tuple[frozenset[str], int]:
        order, seen, used = [path], {path}, 0
        for each in order:
            used |= self._memo.bit("includes", each)
            for included in self.included_by(each):
                if included not in seen:
                    if known := self._closures.get(included):
                        seen |= known[0]
                        used |= known[1]
                    else:
                        seen.add(included)
                        order.append(included)
        self._closures[path] = frozenset(seen), used
        return self._closures[path]

    def are_too_many(self, roots: frozenset[str]) -> bool:
        """To run each of them."""
        sizes = accumulate(len(self.closure(root)) for root in sorted(roots))
        return len(roots) > limits.CONTEXT_FILES // 4 or any(size > limits.CONTEXT_FILES for size in sizes)

    def includers(self, path: str) -> list[str]:
        self._memo.use("includers", path)
        return self._direct_includers(path)

    def _direct_includers(self, path: str) -> list[str]:
        if path not in self._includers:
            self._includers[path] = [
                each
                for each, written in self._tree.may_include(path)
                if each != path and self._is_built(each) and path in self._tree.find_includes(written, each, self._arch)
            ]
        return self._includers[path]

    def share_a_unit(self, path: str, other: str) -> bool:
        return not self.roots(path).isdisjoint(self.roots(other))

    def may_lean_on(self, path: str, other: str) -> bool:
        """For a file that it does not include. A neighbour is out of reach once every unit is in sight."""
        if layout.is_header(other) and (
            layout.is_library(other) or posixpath.dirname(other) != posixpath.dirname(path)
        ):
            return True
        return self.share_a_unit(path, other) or (
            layout.is_header(other) and any(map(layout.is_header, self.roots(path)))
        )

    def roots(self, path: str) -> frozenset[str]:
        """The files that a compiler may be given and that lead to this one. Users' kernels start at the public API."""
        self._memo.use("roots", path)
        if path not in self._roots:
            order, seen = [path], {path}
            roots: set[str] = set()
            for each in order:
                if each in self._roots:
                    roots |= self._roots[each]
                    continue
                includers = self._direct_includers(each)
                if not includers or not layout.is_header(each) or layout.is_public_api(each):
                    roots.add(each)
                order += [includer for includer in includers if includer not in seen]
                seen.update(includers)
            self._roots[path] = frozenset(roots)
        return self._roots[path] or frozenset({path})
