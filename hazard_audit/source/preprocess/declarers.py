"""What each file of a tree may declare. A common name has a thousand files stripped, so that work is kept."""

from collections.abc import Callable, Set
from functools import cached_property, partial

from hazard_audit.source.preprocess.declared import may_declare, may_declare_locally, outer_code
from hazard_audit.source.preprocess.text_search import words_of
from hazard_audit.source.preprocess.tree import Derived, SourceTree

OuterCodes = dict[bytes, bytes]  # by the file's digest


class Declarers(Derived):
    def __init__(self, tree: SourceTree) -> None:
        super().__init__(tree)
        self.read_stored: Callable[[], OuterCodes] = dict
        self._fresh: OuterCodes = {}

    @cached_property
    def codes(self) -> OuterCodes:
        return self.read_stored()

    def take_fresh(self) -> OuterCodes:
        """Those that have been worked out since the last call."""
        fresh, self._fresh = self._fresh, {}
        return fresh

    def _code(self, path: str) -> bytes:
        key = self._tree.digests[path]
        if key not in self.codes:
            self.codes[key] = self._fresh[key] = outer_code(self._tree.files[path])
        return self.codes[key]

    def may_declare(self, path: str, name: bytes) -> bool:
        """Outside its functions."""
        return may_declare(self._tree.files[path], name, partial(self._code, path))

    def may_declare_anywhere(self, path: str, name: bytes) -> bool:
        return may_declare_locally(self._tree.files[path], name) or self.may_declare(path, name)

    def names_outside_functions(self, path: str, names: Set[bytes]) -> bool:
        return not names.isdisjoint(words_of(self._code(path)))
