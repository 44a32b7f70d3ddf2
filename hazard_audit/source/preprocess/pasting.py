"""Which files may make a name by token pasting, where no search for the word would find it."""

import re
from collections.abc import Container
from functools import cached_property
from weakref import WeakKeyDictionary, proxy

from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.tree import SourceTree

_PASTE = re.compile(rb"\w[\s\\]*##[\s\\]*\w")


_KNOWN: "WeakKeyDictionary[SourceTree, PastedNames]" = WeakKeyDictionary()


def pasted_names(tree: SourceTree) -> "PastedNames":
    if tree not in _KNOWN or _KNOWN[tree].is_outdated:
        _KNOWN[tree] = PastedNames(proxy(tree))
    return _KNOWN[tree]


class PastedNames:
    def __init__(self, tree: SourceTree) -> None:
        self._tree, self._version = tree, tree.digests

    @property
    def is_outdated(self) -> bool:
        """An edit in place changes no macro and no file's use of one, so only the files that paste matter."""
        current = self._tree.digests
        if current is not self._version and all(current[path] == self._version[path] for path in self.pieces):
            self._version = current
        return current is not self._version

    def files_that_may_make(self, name: str) -> list[str]:
        word = name.encode()
        if not is_made_of(word, self._every_piece):
            return []
        return [path for path, pieces in self.pieces.items() if is_made_of(word, pieces)]

    @cached_property
    def _every_piece(self) -> set[bytes]:
        return set().union(*self.pieces.values())

    @cached_property
    def pieces(self) -> dict[str, set[bytes]]:
        """For each file that uses a macro that pastes: its words, and those of the macros that it leads to."""
        tree = self._tree
        definers = [path for path, skimmed in tree.skims.items() if skimmed.macros and b"##" in tree.files[path]]
        pasting = {name for path in definers for name, body in tree.definitions(path).items() if _PASTE.search(body)}
        users: set[str] = set()
        fresh = pasting
        while fresh:
            users.update(tree.mentioning(fresh))
            bodies = (each for path in users if tree.skims[path].macros for each in tree.definitions(path).items())
            fresh = {name for name, body in bodies if name not in pasting and not fresh.isdisjoint(words_of(body))}
            pasting |= fresh
        return {path: self._words_behind(path) for path in sorted(users)}

    def _words_behind(self, path: str) -> set[bytes]:
        tree = self._tree
        words, fresh = set[bytes](), tree.words(path)
        while fresh:
            words |= fresh
            macros = fresh & tree.macro_names
            bodies = [
                tree.definitions(each).get(name, b"") for name in macros for each in tree.macro_definers[name.decode()]
            ]
            fresh = words_of(b" ".join(bodies)) - words
        return words


def is_made_of(name: bytes, pieces: Container[bytes]) -> bool:
    """Of two or more of them."""
    ends = [0]
    for start in ends:
        for end in range(start + 1, len(name) + bool(start)):
            if end not in ends and name[start:end] in pieces:
                ends.append(end)
    return len(name) in ends
