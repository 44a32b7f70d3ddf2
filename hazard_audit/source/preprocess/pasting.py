"""Which files may make a name by token pasting, where no search for the word would find it."""

import re
from collections.abc import Collection, Container
from functools import cached_property

from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.tree import Derived

_PASTE = re.compile(rb"\w[\s\\]*##[\s\\]*\w")


class PastedNames(Derived):
    def outlasts(self, edited: Collection[str]) -> bool:
        return self.pieces.keys().isdisjoint(edited)

    def files_that_may_make(self, name: str) -> list[str]:
        word = name.encode()
        if not is_made_of(word, self._every_piece):
            return []
        return [path for path, pieces in self.pieces.items() if is_made_of(word, pieces)]

    @cached_property
    def _every_piece(self) -> set[bytes]:
        return set().union(*self.pieces.values())

    @cached_property
    def macros(self) -> set[bytes]:
        """Those that paste, or use one that does."""
        tree = self._tree
        definers = [path for path, skimmed in tree.skims.items() if skimmed.macros and b"##" in tree.files[path]]
        pasting = {name for path in definers for name, body in tree.definitions(path).items() if _PASTE.search(body)}
        fresh = pasting
        while fresh:
            users = (path for path in tree.mentioning(fresh) if tree.skims[path].macros)
            bodies = (each for path in users for each in tree.definitions(path).items())
            fresh = {name for name, body in bodies if name not in pasting and not fresh.isdisjoint(words_of(body))}
            pasting |= fresh
        return pasting

    @cached_property
    def pieces(self) -> dict[str, set[bytes]]:
        """For each file that uses such a macro."""
        return {path: self.words_behind(self._tree.words(path)) for path in self._tree.mentioning(self.macros)}

    def words_behind(self, fresh: set[bytes]) -> set[bytes]:
        """These words, and those of the macros that they lead to."""
        tree, words = self._tree, set[bytes]()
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
