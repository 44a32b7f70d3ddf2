"""Adds up the slots and stalls of each path, and of each pass of a loop or replay on it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

from hazard_audit.analysis.cycles.stalls import FILLERS, stalls
from hazard_audit.analysis.cycles.walk import Loop
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.state import State
from hazard_audit.isa.units import CORE_SYNC, Unit

COUNTERS = ("INCRWC", "SETRWC")
_WAITS = ("STALLWAIT", "SEMWAIT", "STREAMWAIT", "ATGETM", "FLUSHDMA", "ATCAS", "ATINCGETPTR", CORE_SYNC)
_OTHER_UNITS = {Unit.FPU: "matrix unit", Unit.UNPACK: "unpacker", Unit.PACK: "packer", Unit.MOVER: "mover"}
UNKNOWN_COUNT = "a loop whose trip count is not known"


class Issue(NamedTuple):
    effects: Effects
    is_stalled: bool


class Gap(NamedTuple):
    """Something that takes cycles which the model cannot count."""

    what: str
    at: Location


class Group(NamedTuple):
    """A pass of a loop or a replay. With no `times`, it stands for any number of further passes."""

    at: Location | None
    times: int | None
    history: "History"


class History:
    """What a path has issued. All are equal, so that paths with the same sums merge and keep one as their example."""

    __slots__ = ("earlier", "item")

    def __init__(self, earlier: "History | None" = None, item: Issue | Gap | Group | None = None) -> None:
        self.earlier, self.item = earlier, item

    def __eq__(self, other: object) -> bool:
        return True

    def __hash__(self) -> int:
        return 0

    def __iter__(self) -> Iterator[Issue | Gap | Group]:
        items, node = [], self
        while node.earlier is not None and node.item is not None:
            items.append(node.item)
            node = node.earlier
        return reversed(items)


class Tally(NamedTuple):
    slots: int = 0
    nops: int = 0
    stalls: int = 0
    is_whole: bool = True
    history: History = History()

    @property
    def cycles(self) -> int:
        return self.slots + self.stalls

    def plus(self, slots: int, nops: int, stalls: int, is_whole: bool, item: Issue | Gap | Group) -> "Tally":
        history = History(self.history, item)
        return Tally(self.slots + slots, self.nops + nops, self.stalls + stalls, self.is_whole and is_whole, history)


class _Level(NamedTuple):
    loop: Loop
    earlier_passes: int | None = 0
    times: int | None = 1
    tally: Tally = Tally()


class Count(NamedTuple):
    """The last instruction, and the sums of the function and of each pass that is open in it."""

    previous: Effects | None = None
    levels: tuple[_Level, ...] = (_Level(Loop(None, 0)),)

    @property
    def total(self) -> Tally:
        return self.levels[0].tally


class Counter:
    """An observer for one function."""

    def __init__(self) -> None:
        self.gaps: dict[Gap, None] = {}
        self.passes: dict[Location, dict[Tally, None]] = defaultdict(dict)
        self.trips: dict[Location, set[int | None]] = defaultdict(set)
        self.has_raw_code = False
        self._stalls = cache(stalls)

    def issued(self, seen: Count, effects: Effects) -> Count:
        if effects.slots:
            self.has_raw_code = True
            stalled = self._stalls(seen.previous, effects) if seen.previous else False
            if stalled is None:
                seen = self._gap(seen, "a stall that hangs on an unknown operand", effects.location)
            is_nop = effects.mnemonic in (*FILLERS, "DMANOP")
            tally = seen.levels[-1].tally.plus(
                effects.slots, is_nop, bool(stalled), True, Issue(effects, bool(stalled))
            )
            seen = Count(effects, _with(seen.levels, tally))
        if effects.mnemonic in _WAITS:
            return self._gap(seen, "a wait", effects.location)
        if effects.unit in _OTHER_UNITS and effects.mnemonic not in COUNTERS:
            return self._gap(seen, f"stalls behind the {_OTHER_UNITS[effects.unit]}", effects.location)
        if effects.arch == "qsr" and effects.slots:
            return self._gap(seen, "Quasar's stalls, which are not documented", effects.location)
        return seen

    def _gap(self, seen: Count, what: str, at: Location) -> Count:
        self.gaps[gap := Gap(what, at)] = None
        return Count(seen.previous, _with(seen.levels, seen.levels[-1].tally.plus(0, 0, 0, False, gap)))

    def unseen(self, seen: Count, what: str, at: Location) -> Count:
        return self._gap(Count(None, seen.levels), what, at)

    def next_pass(self, seen: Count, loop: Loop, is_any: bool) -> Count:
        levels = seen.levels
        passes: int | None = 0
        if any(level.loop == loop for level in levels):
            while levels[-1].loop != loop:
                levels = self._closed(levels)
            passes = _passes(levels[-1])
            levels = self._closed(levels, is_last=False)
        return Count(seen.previous, (*levels, _Level(loop, None, None) if is_any else _Level(loop, passes)))

    def again(self, seen: Count, times: int) -> Count:
        return Count(seen.previous, (*seen.levels[:-1], seen.levels[-1]._replace(times=times)))

    def leave(self, seen: Count, depth: int, loop: Loop | None) -> Count:
        levels = seen.levels
        while any(level.loop == loop if loop else level.loop.depth >= depth for level in levels):
            levels = self._closed(levels)
        return Count(seen.previous, levels)

    def _closed(self, levels: tuple[_Level, ...], is_last: bool = True) -> tuple[_Level, ...]:
        inner, outer = levels[-1], levels[:-1]
        tally, at, times = inner.tally, inner.loop.location, inner.times or 0
        if at and is_last:
            self.trips[at].add(_passes(inner))
        if not tally.slots and tally.is_whole:
            return outer
        if at:
            self.passes[at][tally] = None
            if not times:
                self.gaps[Gap(UNKNOWN_COUNT, at)] = None
        sums = (tally.slots * times, tally.nops * times, tally.stalls * times)
        group = Group(at, inner.times, tally.history)
        return _with(outer, outer[-1].tally.plus(*sums, tally.is_whole and times > 0, group))

    def pushed(self, word: Effects, before: State, after: State, is_doubtful: bool) -> None:
        self.has_raw_code = True
        if is_doubtful:
            self.gaps[Gap("a word that may be only recorded", word.location)] = None

    def context(self, seen: Count) -> Hashable:
        return seen.previous


def _passes(level: _Level) -> int | None:
    return None if level.earlier_passes is None or level.times is None else level.earlier_passes + level.times


def _with(levels: tuple[_Level, ...], tally: Tally) -> tuple[_Level, ...]:
    last = levels[-1]
    return (*levels[:-1], _Level(last.loop, last.earlier_passes, last.times, tally))
