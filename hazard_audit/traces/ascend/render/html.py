"""The self-contained page: the short form, a timeline with a lane per pipe, utilisation bars and the details."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from hazard_audit.common.text import Bullets, Heading
from hazard_audit.traces.ascend.analyse.comparison import Comparison
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.timing.bubbles import Evidence
from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.analyse.timing.overview import describe_cause
from hazard_audit.traces.ascend.analyse.timing.profile import Profile
from hazard_audit.traces.ascend.model import UNKNOWN, Events, Subcore
from hazard_audit.traces.ascend.pipes import Pipe, Role
from hazard_audit.traces.ascend.render.json import bubble_records
from hazard_audit.traces.ascend.render.text import comparison_blocks, describe_input, details, short_form, with_gain
from hazard_audit.traces.intervals import Intervals, difference, union
from hazard_audit.traces.timeline import Bars, PageBlock, Timeline, html_page

_BUSY, _WAITING, _MISS = "busy", "flag wait or barrier", "cache miss"
_COLOURS = {
    _BUSY: "#7fa8d9",
    _WAITING: "#dde3ea",
    _MISS: "#8d6e63",
    Category.DATA_STALL.name: "#ef7c6e",
    Category.SCALAR_OVERHEAD.name: "#f2c14e",
    Category.CUBE_VECTOR.name: "#bd93d8",
    Category.CROSS_CORE.name: "#5fc4b4",
    Category.STRUCTURAL.name: "#aab0b8",
    Category.NORMAL.name: "#b9dcae",
    Category.UNATTRIBUTED.name: "#e9a6c5",
    Category.NO_COMPUTE.name: "#ece7dc",
}
_DETAILS = ("Cause", "Tier", "Remedy", "Instructions", "Source")


def report_html(reports: Sequence[Report]) -> str:
    blocks: list[PageBlock] = []
    for report in reports:
        blocks += [Heading(str(report.launch.path), 1)] if len(reports) > 1 else []
        blocks += page_blocks(report)
    return html_page(f"Ascend report: {reports[0].launch.path.name}" if len(reports) == 1 else "Ascend report", blocks)


def page_blocks(report: Report) -> list[PageBlock]:
    warnings = Bullets([f"Warning: {warning}" for warning in report.launch.warnings])
    return [
        *short_form(report),
        describe_input(report),
        warnings,
        *_charts(report, with_remedies=True),
        *details(report),
    ]


def comparison_html(comparison: Comparison) -> str:
    blocks: list[PageBlock] = list(comparison_blocks(comparison, with_details=True))
    # The two runs may call for opposite changes, so only the one that is kept gets remedies.
    for side, report in (("Before", comparison.before), ("After", comparison.after)):
        blocks += [Heading(f"{side}: {report.launch.path}", 1), *_charts(report, report is comparison.kept)]
    return html_page("Ascend comparison", blocks)


def _charts(report: Report, with_remedies: bool) -> Iterator[PageBlock]:
    if report.profiles:
        yield from (Heading("Timeline"), _timeline(report, with_remedies))
        yield from (Heading("Main pipe: busy and idle"), _time_bars(report))
    busy, whole = _busy_ticks(report)
    if busy:
        yield Heading("Utilisation: mean busy time as a share of the kernel")
        yield Bars(
            [_BUSY], {name: [value] for name, value in busy.items()}, "ticks" if whole > 1 else "", whole, _COLOURS
        )


def _time_bars(report: Report) -> Bars:
    rows = {}
    for profile in report.profiles:
        idle = {each.name: int(profile.bubbles.length[profile.bubbles.of(each)].sum()) for each in Category}
        rows[profile.subcore.name] = {_BUSY: profile.busy_ticks, **idle}
    used = [name for name in _COLOURS if any(row.get(name) for row in rows.values())]
    return Bars(used, {core: [row[name] for name in used] for core, row in rows.items()}, "ticks", colours=_COLOURS)


def _busy_ticks(report: Report) -> tuple[dict[str, float], int]:
    """By pipe, and the kernel's length. Plain fractions of 1 if a summary does not give its clocks."""
    if report.launch.traces:
        ticks: dict[str, list[int]] = {}
        for profile in report.profiles:
            main = profile.subcore.main_pipe
            kind = f"{main.name.lower()} subcores" if main and profile.computes else "other subcores"
            for pipe in profile.utilisation():
                ticks.setdefault(f"{kind}: {pipe.name}", []).append(profile.subcore.busy[pipe].length)
        return {name: round(mean(values)) for name, values in ticks.items()}, report.launch.traces.extent
    if board := report.launch.board:
        ticks = {}
        for subcore in board.subcores:
            for pipe, own in subcore.busy.items():
                ticks.setdefault(f"{subcore.side.name.lower()} subcores: {pipe.name}", []).append(own)
        return {name: round(mean(values)) for name, values in ticks.items()}, report.usage.length
    kernel, clocks = report.assessment.kernel if report.assessment else None, report.total_clocks or 1
    shares = {pipe: kernel.utilisation(pipe).value for pipe in kernel.pipes} if kernel else {}
    return {pipe: share * clocks for pipe, share in shares.items() if share is not None}, clocks


@dataclass
class _Spans:
    lanes: list[str] = field(default_factory=list)
    lane: list[int] = field(default_factory=list)
    start: list[int] = field(default_factory=list)
    end: list[int] = field(default_factory=list)
    category: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    details: list[tuple[str | None, ...]] = field(default_factory=list)

    def add(self, start: int, end: int, category: str, name: str, details: tuple[str | None, ...]) -> None:
        """To the newest lane."""
        self.lane.append(len(self.lanes) - 1)
        self.start.append(start)
        self.end.append(end)
        self.category.append(category)
        self.names.append(name)
        self.details.append(details)


def _timeline(report: Report, with_remedies: bool) -> Timeline:
    spans = _Spans()
    first_bubble = {}
    for profile in report.profiles:
        first_bubble[profile] = len(spans.names)
        _add_bubbles(spans, report, profile, with_remedies)
        _add_pipes(spans, profile.subcore)
    used = set(spans.category)
    categories = [name for name in _COLOURS if name in used]
    top = [first_bubble[bubble.profile] + bubble.row for bubble in report.overview.top] if report.overview else []
    return Timeline(
        lanes=spans.lanes,
        categories=categories,
        lane=spans.lane,
        start=spans.start,
        end=spans.end,
        category=[categories.index(name) for name in spans.category],
        names=spans.names,
        details=dict(zip(_DETAILS, zip(*spans.details, strict=True), strict=False)),
        marks={"Top bubbles": top} if top else {},
        colours=_COLOURS,
    )


def _add_bubbles(spans: _Spans, report: Report, profile: Profile, with_remedies: bool) -> None:
    @cache
    def explain(name: str, producer_name: str | None, evidence: str, is_in_setup: bool) -> tuple[str, str | None]:
        subtype, producer = Subtype[name], Pipe[producer_name or "OTHER"]
        advice = report.adviser.on_stall(profile, subtype, producer, is_in_setup)
        cause = describe_cause(subtype, producer, Evidence[evidence.upper()])
        return cause, with_gain(advice) if advice and with_remedies else None

    spans.lanes.append(f"{profile.subcore.name} bubbles")
    for each in bubble_records(profile):
        cause, remedy = explain(each.subtype, each.producer, each.evidence, each.start_tick < profile.setup_end)
        details = (cause, each.tier, remedy, None, each.source)
        spans.add(each.start_tick, each.end_tick, each.category, each.subtype, details)


def _add_pipes(spans: _Spans, subcore: Subcore) -> None:
    """Instructions of one pipe overlap freely, so each unbroken run of them is drawn as one span."""
    events = subcore.signals
    for pipe in Pipe:
        on_pipe = events["pipe"] == pipe
        waits = events[on_pipe & np.isin(events["role"], [Role.WAIT, Role.BARRIER])]
        misses = events[on_pipe & (events["role"] == Role.MISS)]
        runs = {
            _BUSY: (subcore.busy[pipe], subcore.work[pipe]),
            _WAITING: (difference(union(waits["start"], waits["end"]), subcore.busy[pipe]), waits),
            _MISS: (union(misses["start"], misses["end"]), misses),
        }
        if any(len(intervals) for intervals, _ in runs.values()):
            spans.lanes.append(f"{subcore.name} {pipe.name}")
            for category, (intervals, instructions) in runs.items():
                _add_runs(spans, subcore, category, intervals, instructions)


def _add_runs(spans: _Spans, subcore: Subcore, category: str, runs: Intervals, instructions: Events) -> None:
    """A run is named after the first instruction that is under way in it, and lists them all for the search."""
    if not len(runs):
        return
    first = np.searchsorted(np.maximum.accumulate(instructions["end"]), runs.starts, side="right")
    counts = np.maximum(np.searchsorted(instructions["start"], runs.ends) - first, 1)
    run = np.repeat(np.arange(len(runs)), counts)
    members = np.arange(len(run)) + np.repeat(first + counts - np.cumsum(counts), counts)
    places, place = subcore.places(instructions)
    is_placed = ((instructions["source"] != UNKNOWN) | (instructions["address"] != UNKNOWN))[members]
    mnemonics = _listed(len(runs), run, instructions["mnemonic"][members], subcore.mnemonics)
    sources = _listed(len(runs), run[is_placed], place[members][is_placed], places)
    columns = (runs.starts, runs.ends, instructions["mnemonic"][first], counts - 1)
    for start, end, lead, more, *lists in zip(*(each.tolist() for each in columns), mnemonics, sources, strict=True):
        name = subcore.mnemonics[lead] + (f" and {more:,} more" if more else "")
        spans.add(start, end, category, name, (None, None, None, lists[0] if more else None, lists[1]))


def _listed(runs: int, run: NDArray[np.integer], name: NDArray[np.integer], names: Sequence[str]) -> list[str]:
    """For each run, its distinct names in order of appearance."""
    _, rows = np.unique(run.astype(np.int64) * len(names) + name, return_index=True)
    rows.sort()
    lists: list[list[str]] = [[] for _ in range(runs)]
    for index, number in zip(run[rows].tolist(), name[rows].tolist(), strict=True):
        lists[index].append(names[number])
    return [", ".join(each) for each in lists]
