"""Which files hold which words outside their comments.

One index serves every version of a tree that differs from its own in a few files.
"""

import os
from array import array
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from msgspec import Struct

from hazard_audit.source.preprocess.lexing import with_whole_tokens
from hazard_audit.source.preprocess.skim import Skim, code_of, skim
from hazard_audit.source.preprocess.text_search import words_of

_POSITIONS = "I"
_MOST_UNINDEXED = 100


class Index(Struct):
    """A file is known by its position. Names are bytes, as a file's name need not be text."""

    paths: list[bytes]
    digests: list[bytes]
    skims: list[Skim]
    positions: dict[bytes, bytes]  # of the files that have the word, as an array


class Contents:
    """One version of a tree: an index, and the files in which the two differ."""

    def __init__(self, files: Mapping[str, bytes], digests: Mapping[str, bytes], earlier: Index | None) -> None:
        known = dict(zip(earlier.digests, earlier.skims, strict=True)) if earlier else {}
        self._files, self.skims = files, dict[str, Skim]()
        indexed = dict(zip(map(os.fsdecode, earlier.paths), earlier.digests, strict=True)) if earlier else {}
        unindexed = [path for path in files if indexed.get(path) != digests[path]]
        if earlier is None or len(unindexed) > min(_MOST_UNINDEXED, len(files) // 2):
            earlier, indexed, unindexed = self._indexed(digests, known), {path: digests[path] for path in files}, []
        else:
            self.skims = {path: known.get(digests[path]) or skim(data) for path, data in files.items()}
        self.index = earlier
        self._paths = [path if digests.get(path) == digest else None for path, digest in indexed.items()]
        self._unindexed = {path: words_of(code_of(files[path])) for path in unindexed}

    def text(self, path: str) -> bytes:
        return with_whole_tokens(self._files[path]) if self.skims[path].splits_tokens else self._files[path]

    def _indexed(self, digests: Mapping[str, bytes], known: Mapping[bytes, Skim]) -> Index:
        positions: defaultdict[bytes, array[int]] = defaultdict(partial(array, _POSITIONS))
        for position, (path, data) in enumerate(self._files.items()):
            code = code_of(data)
            self.skims[path] = known.get(digests[path]) or skim(data, code)
            for word in words_of(code):
                positions[word].append(position)
        return Index(
            list(map(os.fsencode, self._files)),
            [digests[path] for path in self._files],
            list(self.skims.values()),
            {word: each.tobytes() for word, each in positions.items()},
        )

    def having(self, word: bytes) -> list[str]:
        indexed = map(self._paths.__getitem__, array(_POSITIONS, self.index.positions.get(word, b"")))
        return [*filter(None, indexed), *(path for path, words in self._unindexed.items() if word in words)]
