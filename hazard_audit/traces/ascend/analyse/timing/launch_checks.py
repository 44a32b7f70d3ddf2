"""Findings that need several subcores, or a file besides the trace."""

from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from hazard_audit.common.text import percent
from hazard_audit.traces.ascend.analyse.timing.bubbles import TIER_D
from hazard_audit.traces.ascend.analyse.timing.causes import Subtype
from hazard_audit.traces.ascend.analyse.timing.profile import Profile, finding
from hazard_audit.traces.ascend.model import UNKNOWN, BankConflicts
from hazard_audit.traces.ascend.pipes import Pipe, Role, Scope
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import NotChecked, Outcome


def peers(profiles: Sequence[Profile]) -> dict[Pipe, list[Profile]]:
    """The subcores that compute, by main pipe."""
    groups: dict[Pipe, list[Profile]] = {}
    for profile in profiles:
        if profile.computes and profile.subcore.main_pipe:
            groups.setdefault(profile.subcore.main_pipe, []).append(profile)
    return groups


def busy_imbalance(group: Sequence[Profile]) -> float | None:
    """The largest main-pipe busy time over the smallest."""
    busy = [profile.busy_ticks for profile in group]
    return max(busy) / min(busy) if len(busy) > 1 else None


def check_across_subcores(profiles: Sequence[Profile], limits: Thresholds) -> Iterator[Outcome]:
    kernel_end = max(profile.subcore.end for profile in profiles)
    groups = peers(profiles).values()
    if groups and len(profiles) == len(groups):
        yield NotChecked("X_TILING_IMBALANCE, X_TAIL_CORE and barriers across cores", "the traces of all cores")
    for group in groups:
        if len(group) > 1:
            yield _tail_core(group, kernel_end, limits)
            yield _barrier(group)
        if any(_lacks_partner(profile, profiles) for profile in group):
            yield NotChecked("Cube/vector waits", "the traces of both the cube and the vector subcores of a core")


def _tail_core(group: Sequence[Profile], kernel_end: int, limits: Thresholds) -> Outcome:
    def final_idle(profile: Profile) -> int:
        tail = profile.bubbles.start[profile.bubbles.of(Subtype.S_TAIL_DRAIN)]
        return kernel_end - int(tail[0] if len(tail) else profile.subcore.end)

    earliest, *others = sorted(group, key=final_idle, reverse=True)
    idle, usual = final_idle(earliest), median(map(final_idle, others))
    if idle <= limits.tier_c_ticks or idle <= limits.tail_idle_ratio * usual:
        return None
    evidence = f"{earliest.subcore.name} is idle for the kernel's last {idle:,} ticks, the others for {usual:,.0f}"
    return finding(Subtype.X_TAIL_CORE, evidence, earliest)


def _barrier(group: Sequence[Profile]) -> Outcome:
    """Whether most subcores sit in a long wait for other cores at the same time."""
    waits = [
        profile.bubbles.intervals(profile.bubbles.of(Subtype.X_SYNC_BARRIER) & (profile.bubbles.tier == TIER_D))
        for profile in group
    ]
    starts = np.sort(np.concatenate([wait.starts for wait in waits]))
    ends = np.sort(np.concatenate([wait.ends for wait in waits]))
    waiting = np.searchsorted(starts, starts, side="right") - np.searchsorted(ends, starts, side="right")
    if 2 * waiting.max(initial=0) <= len(group):
        return None
    tick = starts[waiting.argmax()]
    held = [each for each, wait in zip(group, waits, strict=True) if ((wait.starts <= tick) & (tick < wait.ends)).any()]
    evidence = f"{len(held)} of {len(group)} subcores wait for other cores at tick {tick:,}"
    return finding(Subtype.X_SYNC_BARRIER, evidence, *held)


def _lacks_partner(profile: Profile, profiles: Sequence[Profile]) -> bool:
    own = profile.subcore
    if (own.with_role(Role.WAIT)["scope"] == Scope.SUBCORE).all():
        return False
    return all(other.subcore.core != own.core or other.subcore.main_pipe is own.main_pipe for other in profiles)


def check_bank_conflicts(profiles: Sequence[Profile], table: Sequence[BankConflicts], limits: Thresholds) -> Outcome:
    """Figures from hardware win over the simulator's."""
    if table:
        worst = max(table, key=lambda block: block.share)
        evidence = f"bank conflicts take {percent(worst.share)} of the cycles of {worst.block}"
        return finding(Subtype.R_UB_PRESSURE, evidence) if worst.share > limits.bank_conflicts else None
    vector = peers(profiles).get(Pipe.VECTOR, [])
    if profiles and not vector:
        return None
    marks = {profile: profile.subcore.work[Pipe.VECTOR]["conflicts"] for profile in vector}
    if all((conflicts == UNKNOWN).all() for conflicts in marks.values()):
        return NotChecked(Subtype.R_UB_PRESSURE.name, "ResourceConflictRatio.csv from a hardware run (--conflicts)")
    shares = {profile: float((conflicts == 1).mean()) for profile, conflicts in marks.items()}
    affected = [profile for profile, share in shares.items() if share > limits.bank_conflicts]
    evidence = f"{percent(max(shares.values()))} of the vector instructions meet a bank conflict"
    return finding(Subtype.R_UB_PRESSURE, evidence, *affected) if affected else None
