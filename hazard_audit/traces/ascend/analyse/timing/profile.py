"""Everything measured on one subcore."""

from collections import defaultdict
from dataclasses import dataclass

from hazard_audit.traces.ascend.analyse.timing.bubbles import Bubbles, find_bubbles
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.timing.tiles import Overlap, Tiles, find_patterns, find_tiles, measure_overlap
from hazard_audit.traces.ascend.model import Subcore, Traces
from hazard_audit.traces.ascend.pipes import MASK_SETUP, Pipe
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

    @property
    def idle_ticks(self) -> int:
        return int(self.bubbles.length.sum())

    @property
    def busy_ticks(self) -> int:
        main = self.subcore.main_pipe
        return self.subcore.busy[main].length if main else 0

    def utilisation(self) -> dict[Pipe, float]:
        """The share of the span in which each pipe that has work is busy."""
        return {pipe: busy.length / self.subcore.span for pipe, busy in self.subcore.busy.items() if len(busy)}


def profile_subcores(traces: Traces, limits: Thresholds) -> list[Profile]:
    by_core = defaultdict(list)
    for subcore in traces.subcores:
        by_core[subcore.core].append(subcore)
    profiles = []
    for subcore in traces.subcores:
        bubbles = find_bubbles(subcore, [other for other in by_core[subcore.core] if other is not subcore], limits)
        main = subcore.main_pipe
        if main is None or subcore.named(subcore.work[main], MASK_SETUP).all():
            profiles.append(Profile(subcore, bubbles, computes=False))
            continue
        tiles = find_tiles(subcore, main, bubbles, limits)
        patterns = tuple(find_patterns(tiles, bubbles, limits)) if tiles else ()
        profiles.append(Profile(subcore, bubbles, True, tiles, measure_overlap(subcore, main, tiles), patterns))
    return profiles


def finding(subtype: Subtype, evidence: str, *profiles: Profile, severity: Severity = "normal") -> Finding:
    remedy = subtype.remedy(profiles[0].subcore.main_pipe if profiles else None)
    assert remedy is not None
    names = [profile.subcore.name for profile in profiles]
    return Finding(subtype.name, subtype.meaning, evidence, remedy, names, severity=severity)
