"""The fewest cycles that the dependencies of a path allow, whatever the order of its instructions."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

from hazard_audit.analysis.cycles.access import Cell, access_of
from hazard_audit.analysis.cycles.stalls import FILLERS, stalls
from hazard_audit.analysis.cycles.tally import Group, History, Issue, Tally
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.pairs import Pairs

_MOST_FOLLOWED = 2048


class Bounds:
    def __init__(self, pairs: Pairs) -> None:
        self._access = cache(access_of)
        self._gap = cache(lambda one, two: max(pairs.separation(one, two) or 0, int(bool(stalls(one, two)))))

    def of(self, tally: Tally) -> int:
        """Its real instructions, or else the longest chain through its registers, flags and counter."""
        written: dict[Cell, tuple[int, Effects]] = {}
        read: dict[Cell, int] = {}
        floor = end = work = 0
        for effects in islice(_flat(tally.history), _MOST_FOLLOWED):
            access = self._access(effects)
            if access is None:
                floor = end = max(end, floor + work) + effects.slots
                work, written, read = 0, {}, {}
                continue
            start = max([floor, *(read.get(cell, 0) for cell in access.writes)])
            for cell in (access.reads | access.writes) & written.keys():
                done, writer = written[cell]
                start = max(start, done + self._gap(writer, effects))
            read.update({cell: max(read.get(cell, 0), start + 1) for cell in access.reads})
            written.update(dict.fromkeys(access.writes, (start + 1, effects)))
            end, work = max(end, start + 1), work + 1
        # Code with a hazard is shorter than its dependencies allow.
        return min(max(end, floor + work, tally.slots - tally.nops), tally.cycles)


def _flat(history: History) -> Iterator[Effects]:
    for item in history:
        if type(item) is Issue and item.effects.mnemonic not in (*FILLERS, "DMANOP"):
            yield item.effects
        elif type(item) is Group and (once := list(islice(_flat(item.history), _MOST_FOLLOWED))):
            for _ in range(item.times or 0):
                yield from once
