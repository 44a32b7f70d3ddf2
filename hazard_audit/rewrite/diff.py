"""A unified diff from the known fate of each line. Searching for it takes quadratic time where lines repeat."""

import os
import re
from collections.abc import Sequence
from difflib import Match, SequenceMatcher

_ODD_IN_NAME = re.compile(rb'[^ -~]|["\\]|#(?=#\[)')


class _KnownMatches(SequenceMatcher[bytes]):
    def __init__(self, old: Sequence[bytes], new: Sequence[bytes], places: Sequence[int | None]) -> None:
        super().__init__(None, (), ())
        self._blocks = [Match(0, 0, 0)]
        for index, place in enumerate(places):
            last = self._blocks[-1]
            if place is not None and place >= last.b + last.size and old[index] == new[place]:
                if (index, place) == (last.a + last.size, last.b + last.size):
                    self._blocks[-1] = last._replace(size=last.size + 1)
                else:
                    self._blocks.append(Match(index, place, 1))
        self._blocks.append(Match(len(old), len(new), 0))

    def get_matching_blocks(self) -> list[Match]:
        return self._blocks


def unified_diff(name: str, old: Sequence[bytes], new: Sequence[bytes], places: Sequence[int | None]) -> bytes:
    """`places` holds, for each old line, the index of the new line that it may have become."""
    lines = []
    for group in _KnownMatches(old, new, places).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        lines.append(b"@@ -%s +%s @@\n" % (_range(old_start, old_end), _range(new_start, new_end)))
        for tag, first, last, new_first, new_last in group:
            lines += [(b" " if tag == "equal" else b"-") + line for line in old[first:last]]
            lines += [b"+" + line for line in new[new_first:new_last] if tag != "equal"]
    header = b"--- %s\n+++ %s\n" % (_as_git_writes(f"a/{name}"), _as_git_writes(f"b/{name}")) if lines else b""
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return header + b"".join(ended)


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


def _as_git_writes(path: str) -> bytes:
    """Quoted if it is odd, so that no name can start a line or pass for a CI runner's command."""
    name = os.fsencode(path)
    if not _ODD_IN_NAME.search(name):
        return name + b"\t" * (b" " in name)
    return b'"' + _ODD_IN_NAME.sub(lambda found: b"\\%03o" % found[0][0], name) + b'"'
