"""Everything measured on one subcore."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

from hazard_audit.traces.ascend.analyse.timing.bubbles import Bubbles, find_bubbles, real_compute
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.timing.tiles import (
    Overlap,
    Tiles,
    find_patterns,
    find_tiles,
    is_one_tile,
    measure_overlap,
)
from hazard_audit.traces.ascend.model import Subcore, Traces
from hazard_audit.traces.ascend.pipes import DMA, Pipe
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, Severity


@dataclass(frozen=True, eq=False)
class Profile:
    subcore: Subcore
    bubbles: Bubbles
    computes: bool
    """False for a subcore that only copies, or only sets masks. Its idle time is left out of the verdict."""
    tiles: Tiles | None = None
    overlap: Overlap | None = None
    patterns: tuple[str, ...] = ()
    has_one_tile: bool = False
    """It loads, computes and stores once, so there is no next tile for a second buffer to hold."""

    @property
    def idle_ticks(self) -> int:
        return int(self.bubbles.length.sum())

    @property
    def busy_ticks(self) -> int:
        main = self.subcore.main_pipe
        return self.subcore.busy[main].length if main else 0

    @cached_property
    def setup_end(self) -> int:
        """When the first copy begins."""
        copies = (self.subcore.copies(pipe) for pipe in DMA)
        return min((int(each["start"][0]) for each in copies if len(each)), default=self.subcore.end)

    def utilisation(self) -> dict[Pipe, float]:
        """The share of the span in which each pipe that has work is busy."""
        return {pipe: busy.length / self.subcore.span for pipe, busy in self.subcore.busy.items() if len(busy)}


def profile_subcores(traces: Traces, limits: Thresholds) -> tuple[list[Profile], list[Profile]]:
    """The subcores as recorded, and as if they set no masks. Advice rests on the second, so no mask can change it."""
    bare = [subcore.without_masks() for subcore in traces.subcores]
    by_core = defaultdict(list)
    for subcore in bare:
        by_core[subcore.core].append(subcore)
    recorded, unmasked = [], []
    for whole, subcore in zip(traces.subcores, bare, strict=True):
        partners = [other for other in by_core[subcore.core] if other is not subcore]
        profile = _profile(subcore, find_bubbles(subcore, partners, limits), limits)
        unmasked.append(profile)
        if whole is not subcore:
            profile = replace(profile, subcore=whole, bubbles=find_bubbles(whole, partners, limits))
        recorded.append(profile)
    return recorded, unmasked


def _profile(subcore: Subcore, bubbles: Bubbles, limits: Thresholds) -> Profile:
    main = subcore.main_pipe
    if main is None or not len(compute := real_compute(subcore)):
        return Profile(subcore, bubbles, computes=False)
    tiles = find_tiles(subcore, main, bubbles, limits)
    patterns = tuple(find_patterns(tiles, bubbles, limits)) if tiles else ()
    overlap = measure_overlap(subcore, main, tiles)
    return Profile(subcore, bubbles, True, tiles, overlap, patterns, is_one_tile(subcore, compute, tiles))


def finding(subtype: Subtype, evidence: str, *profiles: Profile, severity: Severity = "normal") -> Finding:
    remedy = subtype.remedy(profiles[0].subcore.main_pipe if profiles else None)
    assert remedy is not None
    names = [profile.subcore.name for profile in profiles]
    return Finding(subtype.name, subtype.meaning, evidence, remedy, names, severity=severity)
