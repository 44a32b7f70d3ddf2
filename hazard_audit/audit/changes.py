"""What differs between two versions of a tree, and whether that can touch a result."""

import os
import posixpath
from collections.abc import Collection, Mapping
from functools import cache, cached_property

from msgspec import Struct

from hazard_audit.audit.units import Dependencies
from hazard_audit.source.names.scattered import operators_in
from hazard_audit.source.preprocess.pasting import PastedNames, is_made_of
from hazard_audit.source.preprocess.text_search import may_declare
from hazard_audit.source.preprocess.tree import SourceTree


class Manifest(Struct):
    """All that is kept of a tree. Names are bytes, as a file's name need not be text."""

    digests: dict[bytes, bytes]
    includes: dict[bytes, bytes]  # as written, one to a line
    issuing: list[bytes]


class Changes:
    """What a changed file used to hold is covered by the dependencies on the file; what it holds now is looked at."""

    def __init__(self, old: Manifest, tree: SourceTree, digests: Mapping[str, bytes], issuing: Collection[str]) -> None:
        self._tree = tree
        before = {os.fsdecode(path): digest for path, digest in old.digests.items()}
        self._files = {path for path, _ in before.items() ^ digests.items()}
        self._present = sorted(path for path in self._files if path in tree.skims)
        self._came_or_went = {posixpath.basename(path) for path in before.keys() ^ digests.keys()}
        self._issue_differently = set(map(os.fsdecode, old.issuing)).symmetric_difference(issuing)
        self._include_differently: set[str] = set()
        self._included_differently = set(self._came_or_went)
        for path in self._files:
            written = os.fsdecode(old.includes.get(os.fsencode(path), b"")).splitlines()
            if differing := set(written).symmetric_difference(tree.includes(path)):
                self._include_differently.add(path)
                self._included_differently.update(map(posixpath.basename, differing))
        self._include_differently.update(path for name in self._came_or_went for path, _ in tree.may_include(name))
        self._words = {word.decode() for path in self._present for word in tree.words(path)}
        self._macros = {name for path in self._present for name in tree.skims[path].macros}
        self._tested = {name for path in self._present for name in tree.skims[path].tested}
        self._defines_operators = any(operators_in(tree.files[path]) for path in self._present)
        self._is_declared = cache(self._may_declare)
        self._has_changed_macro = cache(lambda path: any(name.encode() in tree.words(path) for name in self._macros))

    @staticmethod
    def manifest_of(tree: SourceTree, digests: Mapping[str, bytes], issuing: Collection[str]) -> Manifest:
        return Manifest(
            {os.fsencode(path): digest for path, digest in digests.items()},
            {os.fsencode(path): os.fsencode("\n".join(tree.includes(path))) for path in digests},
            list(map(os.fsencode, issuing)),
        )

    def touch(self, used: Dependencies) -> bool:
        plainly = {
            "file": self._files,
            "includes": self._include_differently,
            "file-name": self._came_or_went,
            "macro": self._macros,
            "tested": self._tested,
            "name": self._words,
            "issues": self._issue_differently,
        }
        return (
            any(not plainly[kind].isdisjoint(keys) for kind, keys in used.items() if kind in plainly)
            or not self._included_differently.isdisjoint(map(posixpath.basename, used.get("includers", ())))
            or any(posixpath.basename(path) in self._reached_differently for path in used.get("roots", ()))
            or ("operators" in used and self._defines_operators)
            or any(map(self._is_declared, self._words.intersection(used.get("declaration", ()))))
            or bool(self._macros and any(map(self._has_changed_macro, used.get("text", ()))))
            or any(is_made_of(name.encode(), pieces) for pieces in self._pieces for name in used.get("pasted", ()))
        )

    def _may_declare(self, name: str) -> bool:
        return any(may_declare(self._tree.files[path], name.encode()) for path in self._present)

    @cached_property
    def _reached_differently(self) -> set[str]:
        """The names of the files below an include that came or went."""
        order = list(names := set(self._included_differently))
        for name in order:
            below = {posixpath.basename(each) for path in self._tree.named(name) for each in self._tree.includes(path)}
            order += below - names
            names |= below
        return names

    @cached_property
    def _pieces(self) -> list[set[bytes]]:
        """Of the files that may paste something else than before."""
        macros = {name.encode() for name in self._macros}
        pasting = PastedNames(self._tree).pieces.items()
        return [pieces for path, pieces in pasting if path in self._files or not macros.isdisjoint(pieces)]
