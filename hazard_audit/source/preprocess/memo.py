"""Remembers results together with what they rest on, which tells an incremental audit what an edit makes stale."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from typing import Any, Literal, TypeVar

Kind = Literal[
    "file",  # its content
    "outline",  # what a parsed file has outside its free functions' bodies
    "function",  # the bodies of the functions of this name, in any file whose outline is used
    "fingerprints",  # in a stored result, one for each outline
    "directives",  # a file's directives: their digest, a space, and its path
    "text",  # a file that was preprocessed, in which any word could become a macro
    "includes",  # what a file includes, and whether it has an `#error`
    "includers",  # what includes a file
    "roots",  # what includes a file, at any distance
    "file-name",  # whether a file of this name exists
    "macro",  # which files define it
    "tested",  # whether an `#if` tests it
    "using",  # which files have this among their skim's `usings`
    "namespace",  # which files open one of this name, and where
    "name",  # which files have this word
    "use",  # which files have this word in their code or macros; after a space, one that they must have too
    "pattern",  # whether a file has a match: a word that every match holds, a space, and the regular expression
    "match",  # that one file has a match: its path, a NUL, and the regular expression
    "elsewhere",  # that some of these searches were made for another architecture
    "pasted",  # which files may make this word by token pasting
    "issues",  # whether a file issues instructions
    "declaration",  # which files may declare it
    "foreign",  # which files of any one architecture may declare it
    "entity",  # which files do declare it
    "present",  # that the kernel which is being built holds this file
    "absent",  # or that it does not
    "operators",  # which files define any
]
Dependencies = dict[Kind, list[str]]
_ONE = re.compile("1")
_Result = TypeVar("_Result")


class Memo:
    """A set of dependencies is an integer with one bit for each."""

    def __init__(self) -> None:
        self.used = 0
        self._bits: dict[tuple[Kind, str], int] = {}
        self._results: dict[Hashable, tuple[int, Any]] = {}

    def bit(self, kind: Kind, key: str) -> int:
        bit = self._bits.get((kind, key))
        if bit is None:
            bit = self._bits[kind, key] = 1 << len(self._bits)
        return bit

    def use(self, kind: Kind, key: str) -> None:
        self.used |= self._bits.get((kind, key)) or self.bit(kind, key)

    def dependencies(self, of_all: bool = False) -> Dependencies:
        """What `used` stands for, or all that any result rests on."""
        keys: Dependencies = defaultdict(list)
        known = list(self._bits)
        for kind, key in known if of_all else [known[one.start()] for one in _ONE.finditer(bin(self.used)[:1:-1])]:
            keys[kind].append(key)
        return keys

    def forget(self, changed: Iterable[tuple[Kind, str]]) -> None:
        """Drops every result that rests on one of these."""
        stale = sum({self._bits.get(each, 0) for each in changed})
        for key in [key for key, (used, _) in self._results.items() if used & stale]:
            del self._results[key]

    def kept(self, key: Hashable) -> Any:
        """The result, or None."""
        return self._results.get(key, (0, None))[1]

    def discard(self, key: Hashable) -> None:
        """Unlike the results that were made from it."""
        self._results.pop(key, None)

    def rests_on_more(self, key: Hashable) -> bool:
        """Whether `used` has something that the kept result does not rest on."""
        return bool(self.used & ~self._results[key][0])

    def __len__(self) -> int:
        return len(self._results)

    def get(
        self, key: Hashable, compute: Callable[[], _Result], keep: Callable[[_Result], bool] | None = None
    ) -> _Result:
        result: _Result
        if known := self._results.get(key):
            used, result = known
            self.used |= used
            return result
        outer, self.used = self.used, 0
        try:
            result = compute()
            if keep is None or keep(result):
                self._results[key] = self.used, result
            return result
        finally:
            self.used |= outer

    def keep_only(self, kinds: Container[object]) -> None:
        """Drops every result but those whose key is a tuple that starts with one of these."""
        self._results = {key: each for key, each in self._results.items() if isinstance(key, tuple) and key[0] in kinds}
