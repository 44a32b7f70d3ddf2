"""Which files include which, on one architecture, whatever the configuration."""

import posixpath

from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Memo
from hazard_audit.source.preprocess.tree import SourceTree, stem_of


class IncludeGraph:
    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo) -> None:
        self._tree, self._arch, self._memo = tree, arch, memo
        self._direct: dict[str, list[str]] = {}
        self._bits: dict[str, int] = {}
        self._leading: dict[tuple[str, str], set[str]] = {}
        self._closures: dict[str, tuple[frozenset[str], int]] = {}

    def included_by(self, path: str) -> list[str]:
        if path not in self._direct:
            found = (self._tree.find_include(name, path, self._arch) for name in self._tree.includes(path))
            self._direct[path] = [each for each in found if each and not self._tree.is_encodings_header(each)]
        return self._direct[path]

    def closure(self, path: str) -> frozenset[str]:
        """The file and all that it may include."""
        if path not in self._closures:
            order, seen, used = [path], {path}, 0
            for each in order:
                used |= self._include_bits(each)
                for included in self.included_by(each):
                    if included not in seen:
                        seen.add(included)
                        order.append(included)
            self._closures[path] = frozenset(seen), used
        files, used = self._closures[path]
        self._memo.used |= used
        return files

    def leading_to_macro(self, path: str, name: str) -> set[str]:
        """The file's includes that may bring in a definition."""
        reach, definers = self.closure(path), self._tree.macro_definers[name]
        if (path, name) not in self._leading:
            direct = () if reach.isdisjoint(definers) else self.included_by(path)
            self._leading[path, name] = {each for each in direct if not self.closure(each).isdisjoint(definers)}
        return self._leading[path, name]

    def _include_bits(self, path: str) -> int:
        if path not in self._bits:
            names = {posixpath.basename(name) for name in self._tree.includes(path)}
            self._bits[path] = self._memo.bit("file", path) + sum(self._memo.bit("file-name", each) for each in names)
        return self._bits[path]

    def includers(self, path: str) -> list[str]:
        self._memo.use("name", stem_of(path))
        found = [
            each
            for each in self._tree.may_include(path)
            if each != path and layout.is_visible_on(each, self._arch) and path in self.included_by(each)
        ]
        for each in found:
            self._memo.use("file", each)
        return found
