"""Every remedy that a report gives passes through here: it gets its gain, or is withheld if it cannot help."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hazard_audit.traces.ascend.analyse.balance import IMBALANCE, surplus_ticks
from hazard_audit.traces.ascend.analyse.bound import Bound
from hazard_audit.traces.ascend.analyse.changes import BUFFERING, OPPOSITES, RELIEVES, Change, in_sentence
from hazard_audit.traces.ascend.analyse.feasibility import Feasibility
from hazard_audit.traces.ascend.analyse.gain import Gain, Gains
from hazard_audit.traces.ascend.analyse.summary.assessment import TRIGGERS
from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.analyse.timing.overview import Bubble
from hazard_audit.traces.ascend.analyse.timing.profile import Profile
from hazard_audit.traces.ascend.analyse.usage import Usage
from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, Pipe
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, Remedy

SPLIT_INTO_TILES = Remedy(
    "Cut the work into tiles, so that one is copied while another is computed", Change.SMALLER_TILE
)
_LOAD_LESS = Remedy(
    "Load fewer bytes, or reuse what is loaded: the loads already overlap compute, but take longer", Change.LESS_TRAFFIC
)
_SIDE_OF_TRIGGER = {trigger.id: trigger.side for trigger in TRIGGERS} | {Subtype.R_UB_PRESSURE.name: Pipe.VECTOR}
# The idle time that a finding's remedy goes after.
_STALLS_OF_FINDING = {
    Subtype.D_NO_OVERLAP.name: Category.DATA_STALL,
    Subtype.D_PARTIAL_OVERLAP.name: Category.DATA_STALL,
    Subtype.X_SYNC_BARRIER.name: Category.CROSS_CORE,
}


@dataclass(frozen=True)
class Advice:
    text: str
    """A full sentence: what to do, or else why there is nothing to do."""
    change: Change | None = None
    """None if there is nothing to do."""
    gain: Gain | None = None

    def __bool__(self) -> bool:
        return self.change is not None


class Adviser:
    """`profiles` are those without masks."""

    def __init__(
        self,
        usage: Usage,
        bound: Bound | None,
        profiles: Sequence[Profile],
        findings: Sequence[Finding],
        feasibility: Feasibility,
        limits: Thresholds,
    ) -> None:
        self.usage, self.bound, self.profiles, self.findings, self.limits = usage, bound, profiles, findings, limits
        self.gains = Gains(usage)
        self._feasibility = feasibility
        self._profiles = {profile.subcore.name: profile for profile in profiles}
        self._sides = {subcore.name: subcore.side for subcore in usage.subcores}
        self._saturated = [load for load in usage.loads() if load.share >= limits.bound_busy]
        barriers = [finding for finding in findings if finding.id == Subtype.S_BARRIER.name]
        self._sides_with_barriers = {self.side_of(finding) for finding in barriers}
        self._ruled_out: set[Change] = set()
        self._on_stalls: dict[tuple[Profile, Subtype, Pipe, bool], Advice] = {}
        self._stalled: Counter[tuple[Pipe | None, Remedy | None]] = Counter()
        for profile in profiles:
            self._stalled |= _ticks_by_remedy(profile)

    @property
    def is_short(self) -> bool:
        return self.usage.is_in_ticks and self.usage.length <= self.limits.short_ticks

    def has_one_tile(self, side: Pipe | None = None) -> bool:
        """Whether that holds for every subcore that computes, on one side or on both."""
        computing = [each for each in self.profiles if each.computes and side in (each.subcore.side, None)]
        return bool(computing) and all(each.has_one_tile for each in computing)

    def settle(self, in_order: Iterable[Advice]) -> None:
        """Of two opposite changes, only the one that comes first is given from now on."""
        changes = [advice.change for advice in in_order]
        for one, other in OPPOSITES:
            first = next((change for change in changes if change in one | other), None)
            self._ruled_out |= one if first in other else other
        self._on_stalls.clear()

    def side_of(self, finding: Finding) -> Pipe | None:
        return self._sides.get(finding.places[0]) if finding.places else _SIDE_OF_TRIGGER.get(finding.id)

    def on_finding(self, finding: Finding) -> Advice:
        side = self.side_of(finding)
        # Idle subcores are always worth a word, however many others share the work.
        is_idle = finding.id == IMBALANCE.name and not any(
            subcore.computes or subcore.copies for subcore in self.usage.subcores if subcore.name == finding.places[0]
        )
        advice = self.weigh(finding.remedy, side, self._removable(finding, side), always=is_idle)
        is_conditional = advice and finding.condition
        return replace(advice, text=f"If {finding.condition}: {in_sentence(advice.text)}") if is_conditional else advice

    def on_bubble(self, bubble: Bubble) -> Advice:
        return self.on_stall(bubble.profile, bubble.subtype, bubble.producer, bubble.start < bubble.profile.setup_end)

    def on_stall(self, recorded: Profile, subtype: Subtype, producer: Pipe, is_in_setup: bool) -> Advice:
        key = (self._profiles[recorded.subcore.name], subtype, producer, is_in_setup)
        if key not in self._on_stalls:
            self._on_stalls[key] = self._weigh_stall(*key)
        return self._on_stalls[key]

    def _weigh_stall(self, profile: Profile, subtype: Subtype, producer: Pipe, is_in_setup: bool) -> Advice:
        side = profile.subcore.side
        remedy = subtype.remedy(side, producer)
        if remedy is None or (subtype is Subtype.S_COLD_START and not is_in_setup):
            return Advice("")
        removable = self._stalled[side, remedy]
        if producer is Pipe.MTE2 and remedy.change in BUFFERING and not profile.has_one_tile:
            if profile.overlap and profile.overlap.ratio > self.limits.overlap_partial:
                remedy = _LOAD_LESS
        elif remedy.change in BUFFERING and profile.has_one_tile and not self.is_short:
            remedy = SPLIT_INTO_TILES
        return self.weigh(remedy, side, removable)

    def weigh(self, remedy: Remedy, side: Pipe | None, removable: int | None = None, always: bool = False) -> Advice:
        """`removable` is the most time that the remedy goes after, if that is known."""
        asked, adapted = Change(remedy.change), self._feasibility.adapt(remedy)
        change, bound = Change(adapted.change), self.bound
        if asked is Change.OTHER_LAUNCH:
            gain = None
        elif asked is Change.BALANCE:
            gain = self.gains.of_balancing(side, removable)
        else:
            gain = self.gains.of_relieving(RELIEVES.get(asked, ()), side, removable)

        if bound and bound.is_saturated and None not in (side, bound.side) and side is not bound.side:
            return Advice(f"Nothing to gain here: {bound.name} sets the pace, on the other side.")
        if asked in BUFFERING and (obstacle := self._why_buffers_fail(side)):
            return Advice(f"Nothing to gain here: {obstacle}.")
        if gain and gain.share < self.limits.least_gain and not always:
            return Advice("Little to gain here.")
        if change in self._ruled_out:
            return Advice("Measure this again after the other changes.")
        return Advice(f"{adapted.text}.", change, gain)

    def _why_buffers_fail(self, side: Pipe | None) -> str | None:
        if self.bound and self.bound.is_saturated and self.bound.pipe not in COMPUTE:
            return f"{self.bound.name} is saturated"
        if copying := [load.pipe for load in self._saturated if load.pipe in DMA]:
            return f"{copying[0].name} is saturated"
        if side in self._sides_with_barriers:
            return "barriers keep the pipes apart"
        return "each core handles one tile" if self.has_one_tile(side) else None

    def _removable(self, finding: Finding, side: Pipe | None) -> int | None:
        if finding.id == IMBALANCE.name and side and finding.condition is None:
            return surplus_ticks(self.usage, side, self.limits)
        if (category := _STALLS_OF_FINDING.get(finding.id)) is None:
            return None
        if not self.profiles:
            work = (subcore.ticks(*COMPUTE, *DMA) for subcore in self.usage.on_side(side))
            return max(sum(ticks) - max(ticks, default=0) for ticks in work)
        return max(_ticks_lost(self._profiles[name], category) for name in finding.places)


def _ticks_lost(profile: Profile, category: Category) -> int:
    stalled = int(profile.bubbles.length[profile.bubbles.of(category)].sum())
    # A load can hold compute up without covering enough of the bubble to be named as its cause.
    exposed = profile.overlap.exposed if profile.overlap and category is Category.DATA_STALL else 0
    return max(stalled, round(exposed * profile.subcore.span))


def _ticks_by_remedy(profile: Profile) -> Counter[tuple[Pipe | None, Remedy | None]]:
    bubbles, side = profile.bubbles, profile.subcore.side
    totals = np.bincount(bubbles.subtype.astype(np.intp) * len(Pipe) + bubbles.producer, weights=bubbles.length)
    ticks: Counter[tuple[Pipe | None, Remedy | None]] = Counter()
    for key in np.flatnonzero(totals).tolist():
        subtype, producer = Subtype(key // len(Pipe)), Pipe(key % len(Pipe))
        own = int(totals[key])
        if subtype is Subtype.S_COLD_START:
            # Its remedy shortens the set-up, but neither the first load nor a wait for another subcore.
            own = 0 if producer in COMPUTE else min(own, profile.setup_end - profile.subcore.start)
        ticks[side, subtype.remedy(side, producer)] += own
    return ticks
