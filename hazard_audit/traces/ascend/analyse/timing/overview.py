"""The idle time of a whole launch: how much, of which kind, and the bubbles to look at first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hazard_audit.traces.ascend.analyse.timing.bubbles import TIER_D, TIERS, Evidence
from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.analyse.timing.profile import Profile
from hazard_audit.traces.ascend.model import UNKNOWN
from hazard_audit.traces.ascend.pipes import COMPUTE, Pipe
from hazard_audit.traces.intervals import as_ticks

_TOP = 3


@dataclass(frozen=True)
class Bubble:
    """A bubble, standing for all with the same cause at the same instruction, in every tile and on every core."""

    profile: Profile
    row: int
    """Of the longest, in `profile.bubbles`."""
    ticks: int
    subtype: Subtype
    producer: Pipe
    count: int
    total_ticks: int

    @property
    def start(self) -> int:
        return int(self.profile.bubbles.start[self.row])

    @property
    def tier(self) -> str:
        return TIERS[self.profile.bubbles.tier[self.row]]

    @property
    def source(self) -> str | None:
        number = self.profile.bubbles.source[self.row]
        return None if number == UNKNOWN else str(self.profile.subcore.sources[number])

    @property
    def cause(self) -> str:
        bubbles = self.profile.bubbles
        cause = describe_cause(self.subtype, self.producer, Evidence(bubbles.evidence[self.row]))
        share = bubbles.coverage[self.row]
        return f"{cause} ({self.producer.name} busy {share:.0%})" if share else cause


def describe_cause(subtype: Subtype, producer: Pipe, evidence: Evidence) -> str:
    if producer is Pipe.OTHER:
        return f"{subtype.meaning}, {evidence.name.lower()}"
    if evidence is Evidence.EXPLICIT:
        return f"{subtype.meaning}, explicit wait on {producer.name}"
    basis = f"the {producer.name.lower()} side's activity" if producer in COMPUTE else "coverage"
    return f"{subtype.meaning}, inferred from {basis}"


@dataclass(frozen=True)
class Overview:
    """Summed over the subcores that compute."""

    span_ticks: int
    ticks_by_subtype: dict[Subtype, int]
    groups: Sequence[Bubble]
    """By total time, without issue gaps."""

    @property
    def idle_ticks(self) -> int:
        return sum(self.ticks_by_subtype.values())

    @property
    def density(self) -> float:
        return self.idle_ticks / self.span_ticks

    @property
    def ticks_by_category(self) -> dict[Category, int]:
        totals: Counter[Category] = Counter()
        for subtype, ticks in self.ticks_by_subtype.items():
            totals[subtype.category] += ticks
        return dict(totals.most_common())

    @property
    def main_category(self) -> Category | None:
        return next((category for category in self.ticks_by_category if category is not Category.NORMAL), None)

    @property
    def optimisable_share(self) -> float:
        ticks = sum(ticks for category, ticks in self.ticks_by_category.items() if category.is_optimisable)
        return ticks / max(self.idle_ticks, 1)

    @property
    def top(self) -> list[Bubble]:
        """Chosen from tier D first, then from the optimisable; listed longest first."""

        def rank(bubble: Bubble) -> tuple[bool, bool, int]:
            return bubble.tier != TIERS[TIER_D], not bubble.subtype.category.is_optimisable, -bubble.ticks

        return sorted(sorted(self.groups, key=rank)[:_TOP], key=lambda bubble: -bubble.ticks)


def overview_of(profiles: Sequence[Profile]) -> Overview | None:
    """None if no subcore computes."""
    computing = [profile for profile in profiles if profile.computes]
    if not computing:
        return None
    totals: Counter[Subtype] = Counter()
    groups: dict[tuple[object, ...], Bubble] = {}
    for profile in computing:
        totals.update(profile.bubbles.ticks_by_subtype())
        for group in _groups(profile):
            key = (group.subtype, group.producer, profile.subcore.main_pipe, profile.bubbles.address[group.row])
            if known := groups.get(key):
                longest = max(known, group, key=lambda bubble: bubble.ticks)
                count, total = known.count + group.count, known.total_ticks + group.total_ticks
                group = replace(longest, count=count, total_ticks=total)
            groups[key] = group
    span = sum(profile.subcore.span for profile in computing)
    return Overview(span, dict(totals.most_common()), sorted(groups.values(), key=lambda group: -group.total_ticks))


def _groups(profile: Profile) -> Iterator[Bubble]:
    bubbles = profile.bubbles
    length = bubbles.length
    rows = np.flatnonzero(~bubbles.of(Category.NORMAL))
    if not len(rows):
        return
    keys = [as_ticks(column[rows]) for column in (bubbles.address, bubbles.producer, bubbles.subtype)]
    order = np.lexsort([-length[rows], *keys])
    firsts = np.flatnonzero(np.append(True, np.logical_or.reduce([np.diff(key[order]) != 0 for key in keys])))
    rows = rows[order]
    counts, totals = np.diff(firsts, append=len(rows)), np.add.reduceat(length[rows], firsts)
    for row, count, total in zip(rows[firsts].tolist(), counts.tolist(), totals.tolist(), strict=True):
        subtype, producer = Subtype(bubbles.subtype[row]), Pipe(bubbles.producer[row])
        yield Bubble(profile, row, int(length[row]), subtype, producer, count, total)
