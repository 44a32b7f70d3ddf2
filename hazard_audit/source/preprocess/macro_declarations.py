"""Which files may declare a name without naming it: through another file's macro, or by token pasting."""

import re
from collections.abc import Collection
from functools import cached_property

from hazard_audit.source.preprocess.declared import may_declare
from hazard_audit.source.preprocess.declarers import Declarers
from hazard_audit.source.preprocess.pasting import PastedNames, is_made_of
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.preprocess.tree import Derived, SourceTree

_PARAMETERS = re.compile(rb"(?m)^\([^()]*\)")


class MacroDeclarations(Derived):
    def __init__(self, tree: SourceTree) -> None:
        super().__init__(tree)
        self._declarers: dict[str, frozenset[str]] = {}

    def outlasts(self, edited: Collection[str]) -> bool:
        return False

    def declarers(self, name: str) -> frozenset[str]:
        if name not in self._declarers:
            word = name.encode()
            pasting = [path for path, pieces in self.pasting.items() if is_made_of(word, pieces)]
            self._declarers[name] = frozenset(pasting).union(*map(self._using, self._macros(name)))
        return self._declarers[name]

    def declaring(self, name: str) -> list[bytes]:
        """The macros whose own text may declare it, or is the name alone."""
        word = name.encode()
        return [macro for macro, body in self._having(name) if body.strip() == word or may_declare(body, word)]

    def _macros(self, name: str) -> list[bytes]:
        """Those, and the macros that use one of them."""
        found = self.declaring(name)
        for macro in found:
            found += [outer for outer, _ in self._having(macro.decode()) if outer not in found]
        return found

    def _having(self, name: str) -> list[tuple[bytes, bytes]]:
        """Each macro that has the word in its text, and that text as code."""
        tree, word = self._tree, name.encode()
        defined = (each for path in tree.may_mention(name) & self._definers for each in tree.definitions(path).items())
        return [
            (macro, _PARAMETERS.sub(b"", body).replace(b"\\", b" "))
            for macro, body in defined
            if word in body and has_word(body, word)
        ]

    def _using(self, macro: bytes) -> list[str]:
        names = self._tree.derived(Declarers).names_outside_functions
        return [path for path in self._tree.mentions(macro.decode()) if names(path, {macro})]

    @cached_property
    def _definers(self) -> frozenset[str]:
        return frozenset(path for path, skimmed in self._tree.skims.items() if skimmed.macros)

    @cached_property
    def pasting(self) -> dict[str, set[bytes]]:
        """The files that paste outside their functions, with the pieces that they have."""
        pasted, names = self._tree.derived(PastedNames), self._tree.derived(Declarers).names_outside_functions
        return {path: pieces for path, pieces in pasted.pieces.items() if names(path, pasted.macros)}
