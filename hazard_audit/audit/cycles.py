"""Counts the cycles of every function in the files that were asked for."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from msgspec import Struct, field

from hazard_audit.analysis.cycles.bound import Bounds
from hazard_audit.analysis.cycles.tally import Count, Counter, Gap, History, Issue, Tally
from hazard_audit.analysis.findings import Location
from hazard_audit.audit.incremental import IncrementalAudit, Progress
from hazard_audit.audit.streams import NotFollowedError, Streams
from hazard_audit.common.files import decode_text
from hazard_audit.common.garbage import without_garbage_collection
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.source.syntax.declarations import Function


class Figures(Struct, frozen=True):
    """Of the longest path, less what cannot be counted. `cycles` is None unless every path takes just that."""

    cycles: int | None
    fewest: int
    most: int
    slots: int
    nops: int
    stalls: int
    lower_bound: int
    is_whole: bool


class Repetition(Struct, frozen=True):
    """A loop or a replay. The figures are those of one pass."""

    kind: Literal["loop", "replay"]
    line: int
    passes: int | None
    figures: Figures


class Uncounted(Struct, frozen=True):
    """The first place of one kind, and how many there are."""

    what: str
    path: str
    line: int | None
    places: int = 1


class Row(Struct, frozen=True):
    """One line of the slot-by-slot view. A heading's `text` tells how often the deeper rows after it run."""

    kind: Literal["work", "nop", "stall", "uncounted", "heading"]
    cycle: int | None
    cycles: int
    text: str
    path: str
    line: int | None
    depth: int


class FunctionCycles(Struct, frozen=True):
    path: str
    line: int
    function: str
    arch: Arch
    figures: Figures | None  # None: it could not be followed
    repetitions: list[Repetition] = field(default_factory=list)
    uncounted: list[Uncounted] = field(default_factory=list)
    rows: list[Row] | None = None  # None: not asked for


class CycleCounts(Struct):
    functions: list[FunctionCycles] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)


def countable_files(auditor: IncrementalAudit) -> list[str]:
    """Those that issue instructions themselves, and those that were named."""
    named = set(map(auditor.key_of, auditor.options.paths))
    return sorted(auditor.workspace.requested & {*auditor.issuing, *named} & auditor.tree.files.keys())


def count_cycles(
    auditor: IncrementalAudit, keys: Collection[str], only: str | None = None, progress: Progress | None = None
) -> CycleCounts:
    """With `only`, just the functions of that name, and slot by slot."""
    workspace, result = auditor.workspace, CycleCounts()
    keys = [key for key in keys if only is None or only.encode() in auditor.tree.files[key]]
    arches = auditor.options.arches or ARCHES
    for index, arch in enumerate(arches):
        counting = _Counting(auditor, arch, with_rows=only is not None)
        with without_garbage_collection():
            for done, key in enumerate(keys, index * len(keys) + 1):
                try:
                    functions = [each for each in counting.streams.functions(key, arch) if only in (None, each.name)]
                except NotFollowedError as error:
                    result.unreadable[workspace.shown(key)] = str(error)
                    continue
                result.functions += filter(None, map(counting.count, functions))
                if progress:
                    progress(done, len(arches) * len(keys))
    result.unreadable |= {
        workspace.shown(key): reason for key, reason in workspace.unreadable.items() if key in workspace.requested
    }
    result.functions.sort(key=lambda each: (each.path, each.line, ARCHES.index(each.arch)))
    return result


class _Counting:
    def __init__(self, auditor: IncrementalAudit, arch: Arch, with_rows: bool) -> None:
        self.streams = Streams(auditor.tree, auditor.settings)
        self._arch, self._with_rows = arch, with_rows
        self._files, self._shown = auditor.tree.files, auditor.workspace.shown
        self._bounds = Bounds(self.streams.machine(arch).pairs)
        self._lines: dict[str, list[str]] = {}

    def count(self, function: Function) -> FunctionCycles | None:
        """None for one that issues no raw instruction."""
        path, line, name = function.key
        head, counter = (self._shown(path), line, name, self._arch), Counter()
        try:
            totals = [each.total for each in self.streams.walk(function, self._arch, counter, Count())]
        except NotFollowedError as error:
            gap = Uncounted(f"the whole function, which takes {error}", *head[:2])
            return FunctionCycles(*head, None, [], [gap]) if counter.has_raw_code or function.sites else None
        if not (counter.has_raw_code or any(mark.kind != "TT_OP" for mark in function.sites)):
            return None
        for fault in function.faults:
            counter.gaps[Gap(f"code out of sight ({fault.reason_code})", Location(path, line, ""))] = None
        if not totals:
            return FunctionCycles(*head, None, [], [Uncounted("the whole function, which never returns", *head[:2])])
        own = sorted((at for at in counter.passes if (at.path, at.function) == (path, name)), key=lambda at: at.order)
        return FunctionCycles(
            *head,
            self._figures(totals, is_whole=not counter.gaps),
            [self._repetition(at, counter) for at in own],
            self._uncounted(counter.gaps),
            list(self._rows(_longest(totals).history, [0], 0)) if self._with_rows else None,
        )

    def _figures(self, tallies: Collection[Tally], is_whole: bool = True) -> Figures:
        longest, fewest = _longest(tallies), min(each.cycles for each in tallies)
        is_whole = is_whole and all(each.is_whole for each in tallies)
        cycles = fewest if is_whole and fewest == longest.cycles else None
        sums = longest.slots, longest.nops, longest.stalls
        return Figures(cycles, fewest, longest.cycles, *sums, self._bounds.of(longest), is_whole)

    def _repetition(self, at: Location, counter: Counter) -> Repetition:
        trips, figures = counter.trips[at], self._figures(counter.passes[at])
        if at.instruction != "loop":
            return Repetition("replay", at.line or 0, 1, figures)
        return Repetition("loop", at.line or 0, next(iter(trips)) if len(trips) == 1 else None, figures)

    def _uncounted(self, gaps: Iterable[Gap]) -> list[Uncounted]:
        places: dict[str, dict[tuple[str, int | None], None]] = {}
        for what, at in gaps:
            places.setdefault(what, {})[self._shown(at.path), at.line] = None
        return [Uncounted(what, *next(iter(own)), len(own)) for what, own in places.items()]

    def _rows(self, history: History, clock: list[int], depth: int) -> Iterator[Row]:
        for item in history:
            at = item.effects.location if isinstance(item, Issue) else item.at
            place = (self._shown(at.path), at.line, depth) if at else ("", None, depth)
            if isinstance(item, Gap):
                yield Row("uncounted", None, 0, f"not counted: {item.what}", *place)
            elif isinstance(item, Issue):
                if item.is_stalled:
                    yield Row("stall", clock[0], 1, "hardware stall", *place)
                kind: Literal["nop", "work"] = "nop" if item.effects.mnemonic in ("NOP", "SFPNOP", "DMANOP") else "work"
                text = self._source(item.effects.location)
                yield Row(kind, clock[0] + item.is_stalled, item.effects.slots, text, *place)
                clock[0] += item.is_stalled + item.effects.slots
            else:
                what = "MOP round" if at is None else "loop pass" if at.instruction == "loop" else "replay"
                often = {None: ", any number of times", 1: ""}.get(item.times, f", {item.times} times")
                yield Row("heading", None, 0, what + often, *place)
                start = clock[0]
                yield from self._rows(item.history, clock, depth + 1)
                clock[0] = start + (clock[0] - start) * (item.times or 0)

    def _source(self, at: Location) -> str:
        if at.path not in self._lines:
            self._lines[at.path] = decode_text(self._files.get(at.path, b""), at.path).split("\n")
        line = "".join(self._lines[at.path][(at.line or 1) - 1 :][:1])
        text = line[max((at.column or 1) - 1, 0) :].partition(";")[0].strip()
        return text if at.instruction in text and text.count("(") == text.count(")") else at.instruction


def _longest(tallies: Iterable[Tally]) -> Tally:
    return max(tallies, key=lambda each: (each.cycles, each.nops, not each.is_whole))
