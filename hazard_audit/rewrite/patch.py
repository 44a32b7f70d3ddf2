"""Changes to text, and where they move what they leave alone."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise

from msgspec import Struct

from hazard_audit.report.model import Edit
from hazard_audit.rewrite.code import Code

Position = tuple[str, int | None, int | None]  # path, line and column


class CannotEditError(Exception):
    """The message says why, as a clause."""


class Splice(Struct, frozen=True, order=True):
    path: str
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """The stretch of `text` from `start` to `end`, which holds all the splices."""
    pieces = []
    for splice in sorted(splices, key=lambda each: (each.start, each.end)):
        pieces += [text[start : splice.start], splice.text]
        start = splice.end
    return "".join([*pieces, text[start:end]])


class Offsets:
    """Where splices leave the text around them."""

    def __init__(self, splices: Iterable[Splice]) -> None:
        self._splices = sorted(splices, key=lambda each: (each.start, each.end))
        self._gains = [0, *accumulate(len(each.text) - (each.end - each.start) for each in self._splices)]
        self._starts = [each.start + gain for each, gain in zip(self._splices, self._gains, strict=False)]

    def _passed(self, offset: int) -> int:
        return bisect_right(self._splices, offset, key=lambda each: each.end)

    def moved(self, offset: int) -> int:
        return offset + self._gains[self._passed(offset)]

    def is_replaced(self, offset: int) -> bool:
        return (index := self._passed(offset)) < len(self._splices) and self._splices[index].start <= offset

    def is_new(self, offset: int) -> bool:
        """For an offset in the result."""
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self._starts[index] + len(self._splices[index].text)


def collisions(splices: Iterable[Splice]) -> Iterator[tuple[Splice, Splice]]:
    ordered = sorted(splices, key=lambda each: (each.path, each.start, each.end))
    return ((one, other) for one, other in pairwise(ordered) if one.path == other.path and one.end > other.start)


def as_edit(code: Code, splices: list[Splice]) -> Edit:
    start = code.line_start(min(splice.start for splice in splices))
    end = code.line_end(max(splice.end for splice in splices))
    return Edit(code.path, code.line(start), code.line(end), spliced(code.text, splices, start, end))


class Patch:
    """Splices at one offset keep their order."""

    def __init__(self, original: Callable[[str], Code], splices: Iterable[Splice]) -> None:
        self._original = original
        self.splices: dict[str, list[Splice]] = defaultdict(list)
        for splice in sorted(dict.fromkeys(splices), key=lambda each: (each.path, each.start, each.end)):
            self.splices[splice.path].append(splice)
        for _, second in collisions(each for own in self.splices.values() for each in own):
            raise CannotEditError(f"two edits meet on line {original(second.path).line(second.start)}")
        self.results = {path: Code(path, spliced(original(path).text, own)) for path, own in self.splices.items()}
        self._offsets = {path: Offsets(own) for path, own in self.splices.items()}

    def is_replaced(self, path: str, offset: int) -> bool:
        return self._offsets[path].is_replaced(offset)

    def is_new(self, path: str, offset: int) -> bool:
        return self._offsets[path].is_new(offset)

    @cached_property
    def added_names(self) -> set[str]:
        return {name for own in self.splices.values() for each in own for name in re.findall(r"\w+", each.text)}

    def moved(self, path: str, line: int | None, column: int | None = None) -> Position | None:
        """None for text that was replaced."""
        if path not in self.results or line is None:
            return path, line, column
        offset = self._original(path).offset(line, column)
        if self._offsets[path].is_replaced(offset):
            return None
        _, line, new_column = self.landing(path, offset)
        return path, line, column and new_column

    def landing(self, path: str, offset: int) -> Position:
        """Where the text at `offset`, or what replaces it, starts afterwards."""
        offset, result = self._offsets[path].moved(offset), self.results[path]
        return path, result.line(offset), offset - result.line_start(offset) + 1
