"""Which files include which, on one architecture, whatever the configuration."""

import posixpath
import re

from hazard_audit.isa.arch import Arch
from hazard_audit.source import layout
from hazard_audit.source.memo import Memo
from hazard_audit.source.tree import SourceTree


class IncludeGraph:
    def __init__(self, tree: SourceTree, arch: Arch, memo: Memo) -> None:
        self._tree, self._arch, self._memo = tree, arch, memo
        self._direct: dict[str, list[str]] = {}
        self._closures: dict[str, tuple[dict[str, None], int]] = {}

    def included_by(self, path: str) -> list[str]:
        if path not in self._direct:
            found = (self._tree.find_include(name, path, self._arch) for name in self._tree.includes(path))
            self._direct[path] = [each for each in found if each and not self._tree.is_encodings_header(each)]
        return self._direct[path]

    def closure(self, path: str) -> dict[str, None]:
        """The file and all that it may include, nearest first."""
        if path not in self._closures:
            order, seen, used = [path], {path: None}, 0
            for each in order:
                used |= self._include_bits(each)
                for included in self.included_by(each):
                    if included not in seen:
                        seen[included] = None
                        order.append(included)
            self._closures[path] = seen, used
        files, used = self._closures[path]
        self._memo.used |= used
        return files

    def _include_bits(self, path: str) -> int:
        def bits() -> int:
            used = self._memo.bit("file", path)
            for name in self._tree.includes(path):
                used |= self._memo.bit("file-name", posixpath.basename(name))
            return used

        return self._memo.get(("includes", path), bits)

    def includers(self, path: str) -> list[str]:
        stem = next(iter(re.findall(r"\w+", posixpath.basename(path), re.ASCII)), "")
        self._memo.use("name", stem)
        candidates = [each for each in self._tree.mentions(stem) if layout.is_visible_on(each, self._arch)]
        found = [each for each in candidates if each != path and path in self.included_by(each)]
        for each in found:
            self._memo.use("file", each)
        return found
