"""The one thing to do first. The order is imbalance, bound, barriers, bubbles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hazard_audit.traces.ascend.analyse.advice import SPLIT_INTO_TILES, Advice, Adviser
from hazard_audit.traces.ascend.analyse.balance import IMBALANCE
from hazard_audit.traces.ascend.analyse.bound import find_hotspots
from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.summary.trigger import Step
from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.analyse.timing.overview import Bubble, Overview
from hazard_audit.traces.ascend.pipes import DMA, Pipe
from hazard_audit.traces.findings import Finding, Remedy

_RELIEF = {
    Pipe.CUBE: Remedy(
        "Give CUBE less to do: skip padded or repeated products, or use a narrower type", Change.LESS_COMPUTE
    ),
    Pipe.VECTOR: Remedy(
        "Give VECTOR less to do: use fewer or cheaper operations, or a narrower type", Change.LESS_COMPUTE
    ),
    Pipe.SCALAR: Remedy(
        "Cut the scalar work per vector or cube instruction: hoist address arithmetic out of the loop, "
        "and cover more elements with each instruction",
        Change.BATCH,
    ),
    **{
        pipe: Remedy(f"Give {pipe.name} less to do: move less, reuse data, or enlarge the copies", Change.BATCH)
        for pipe in DMA
    },
}
# The findings that name a particular way to relieve a pipe, best first.
_WAYS = {
    Pipe.VECTOR: ("V1", "V2", "V3", "A1", "A2", "R_UB_PRESSURE"),
    Pipe.SCALAR: ("C9", "A8", "SC_TILING_COMPLEX", "C11", "A9"),
    Pipe.MTE2: ("C8", "R_BUS_CONTENTION", "D_MTE2_UNDERSIZE", "C4", "A5"),
    Pipe.MTE3: ("R_BUS_CONTENTION", "D_MTE3_UNDERSIZE"),
    Pipe.FIXP: ("C8",),
}
_MORE_WORK = "give each launch more work, or fuse the kernel with its neighbours"


def choose_action(adviser: Adviser, overview: Overview | None, stopped_by: Finding | None, is_counted: bool) -> Advice:
    """`overview` is of the profiles without masks. The text holds no figure, so equal advice reads the same."""
    choice = _Choice(adviser, overview, stopped_by, is_counted)
    return next(filter(None, choice.candidates()), None) or Advice(choice.why_none())


@dataclass(frozen=True)
class _Choice:
    adviser: Adviser
    overview: Overview | None
    stopped_by: Finding | None
    is_counted: bool

    def candidates(self) -> Iterator[Advice]:
        """Best first. The adviser withholds those that cannot help."""
        adviser, bound = self.adviser, self.adviser.bound
        firm = [finding for finding in adviser.findings if finding.is_firm]
        triggers = [finding for finding in firm if finding.step is not None]
        yield from self._named(IMBALANCE.name, "G2")
        if self.stopped_by:
            yield self._on(self.stopped_by)
        # A summary calls its busiest DMA pipe the bound even at half load, where overlap is still the remedy.
        if bound and (bound.is_saturated or bound.pipe not in DMA):
            yield self._relieve(bound.pipe, bound.side)
        yield from self._named(Subtype.S_BARRIER.name)
        yield from (self._on(finding) for finding in triggers if (finding.step or 0) < Step.BOUND)
        if self.overview and self.overview.optimisable_share >= adviser.limits.mostly_optimisable:
            yield from self._on_stalls(self.overview)
        yield from map(self._on, triggers)
        yield from self._on_small_launch()
        if self.overview and self.overview.main_category is Category.STRUCTURAL:
            yield from self._on_long_setup(self.overview)
        yield from map(self._on, firm)
        if self.overview:
            yield from self._on_stalls(self.overview)
        yield from self._on_turn_taking()
        if bound:
            yield self._relieve(bound.pipe, bound.side)
        yield from self._on_busiest_pipe()
        if self.overview:
            yield from _on_edges(self.overview)
        else:
            yield from (self._on(finding) for finding in adviser.findings if finding.severity != "minor")

    def why_none(self) -> str:
        if self.overview:
            return "No single pipe explains the idle time: look at the timeline (--format html)."
        if self.is_counted and self.adviser.usage.subcores:
            return (
                "No single pipe explains the time: record a trace (msprof op simulator) to see what the pipes wait for."
            )
        return "None: nothing that could be checked calls for a change."

    def _on(self, finding: Finding) -> Advice:
        return _labelled(self.adviser.on_finding(finding), finding.id)

    def _named(self, *names: str, side: Pipe | None = None) -> Iterator[Advice]:
        """On the firm findings of these names, in that order."""
        for name in names:
            for finding in self.adviser.findings:
                if (
                    finding.id == name
                    and finding.is_firm
                    and (side is None or self.adviser.side_of(finding) in (side, None))
                ):
                    yield self._on(finding)

    def _relieve(self, pipe: Pipe, side: Pipe | None) -> Advice:
        remedy = _RELIEF[pipe]
        hotspots = find_hotspots([profile.subcore for profile in self.adviser.profiles], pipe, side)
        text = f"{remedy.text}." + (f" Its costliest place is {hotspots[0].source}." if hotspots else "")
        if way := next(filter(None, self._named(*_WAYS.get(pipe, ()), side=side)), None):
            text += f" {way.text}"
        return Advice(text, Change(remedy.change), self.adviser.gains.of_relieving([pipe], side, None))

    def _on_stalls(self, overview: Overview) -> Iterator[Advice]:
        """The largest gain first."""
        fixable = [group for group in overview.groups if group.subtype.category.is_optimisable]
        advised = [(advice, stall) for stall in fixable if (advice := self.adviser.on_bubble(stall))]
        advised.sort(key=lambda each: -each[0].gain.share if each[0].gain else 0)
        for advice, stall in advised:
            yield from self._named(*self._qualifiers(stall), side=stall.profile.subcore.side)
            yield _labelled(advice, stall.subtype.name)

    def _qualifiers(self, stall: Bubble) -> Sequence[str]:
        """Findings that explain the stall better than its subtype does."""
        profile = stall.profile
        if stall.subtype.category is not Category.DATA_STALL:
            return ["SC_TILING_COMPLEX"] if stall.subtype.category is Category.SCALAR_OVERHEAD else []
        # Small copies that overlap nothing gain more from a second buffer than from growing.
        is_serial = profile.tiles and profile.overlap and profile.overlap.ratio < self.adviser.limits.overlap_none
        return ["R_BUS_CONTENTION"] + ([] if is_serial else [f"D_{stall.producer.name}_UNDERSIZE"])

    def _on_small_launch(self) -> Iterator[Advice]:
        adviser = self.adviser
        if adviser.has_one_tile():
            if adviser.is_short:
                text = f"Each core handles one small tile, so latency fills the launch: {_MORE_WORK}."
                yield Advice(text, Change.OTHER_LAUNCH)
            yield adviser.weigh(SPLIT_INTO_TILES, None)
        elif self.is_counted and adviser.usage.subcores and adviser.is_short:
            yield Advice(f"The blocks are so short that latency fills them: {_MORE_WORK}.", Change.OTHER_LAUNCH)

    def _on_long_setup(self, overview: Overview) -> Iterator[Advice]:
        for bubble in overview.groups:
            advice = self.adviser.on_bubble(bubble)
            if advice.gain and advice.gain.share > self.adviser.limits.edge_tile_share:
                yield _labelled(advice, bubble.subtype.name)

    def _on_turn_taking(self) -> Iterator[Advice]:
        adviser = self.adviser
        if self.is_counted:
            yield from (self._on(each) for each in adviser.findings if each.id == Subtype.D_NO_OVERLAP.name)
        loads = [load for load in adviser.usage.loads() if load.pipe in DMA]
        if loads and not any(subcore.computes for subcore in adviser.usage.subcores):
            subcore = loads[0].subcore
            ticks = subcore.ticks(*DMA)
            if len(ticks) > 1 and sum(ticks) <= subcore.span:
                remedy = Remedy(
                    "Give the copy two buffers, so that loads and stores stop taking turns", Change.OVERLAP_COPIES
                )
                yield adviser.weigh(remedy, subcore.side, sum(ticks) - max(ticks))

    def _on_busiest_pipe(self) -> Iterator[Advice]:
        for load in self.adviser.usage.loads()[:1]:
            if load.share > self.adviser.limits.pipe_busy:
                yield self._relieve(load.pipe, load.subcore.side)


def _on_edges(overview: Overview) -> Iterator[Advice]:
    edges = sum(overview.ticks_by_subtype.get(each, 0) for each in (Subtype.S_COLD_START, Subtype.S_TAIL_DRAIN))
    if 2 * edges > overview.idle_ticks:
        yield Advice(f"Starting and draining make most of the idle time: {_MORE_WORK}.", Change.OTHER_LAUNCH)


def _labelled(advice: Advice, name: str) -> Advice:
    return replace(advice, text=f"{advice.text} [{name}]")
