"""Findings within one subcore. They qualify its bubbles and claim no time of their own."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from hazard_audit.common.text import number, percent, times
from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.timing.bubbles import real_compute
from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.analyse.timing.profile import Profile, finding
from hazard_audit.traces.ascend.analyse.timing.tiles import count_rounds
from hazard_audit.traces.ascend.model import UNKNOWN, Subcore, select
from hazard_audit.traces.ascend.pipes import JUMP, Pipe, Role
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, NotChecked, Outcome, Remedy
from hazard_audit.traces.intervals import covered

_CACHE_LINE_BYTES = 128
_NAMED_BARRIERS = 5
_WITH_SIZES = "a trace that records bytes per copy (msprof or npusim)"


def check_subcore(profile: Profile, limits: Thresholds) -> Iterator[Outcome]:
    yield _bus_contention(profile, limits)
    if not profile.computes:
        return
    with_tiles = f"a run of at least {limits.tile_repeats:g} tiles per core"
    if profile.tiles is None:
        yield NotChecked("Overlap per tile, and patterns over time", with_tiles)
    if not len(profile.subcore.with_role(Role.WAIT)):
        yield NotChecked("Explicit waits", "a trace with flag events (--aic-metrics=PipeUtilization leaves them out)")
    if poor_overlap := _overlap(profile, limits):
        yield from (_barriers(profile), poor_overlap)
    yield _undersize(profile, Pipe.MTE2, Subtype.D_MTE2_UNDERSIZE, limits)
    yield _undersize(profile, Pipe.MTE3, Subtype.D_MTE3_UNDERSIZE, limits)
    yield _complex_scalar_code(profile, limits)
    yield _cache_thrash(profile, with_tiles, limits)


def _overlap(profile: Profile, limits: Thresholds) -> Outcome:
    overlap = None if profile.has_one_tile else profile.overlap
    # Short loads that hide entirely behind compute have a low ratio too, and cost nothing.
    if overlap is None or overlap.ratio > limits.overlap_partial or overlap.exposed < limits.low_density:
        return None
    subtype = Subtype.D_NO_OVERLAP if overlap.ratio < limits.overlap_none else Subtype.D_PARTIAL_OVERLAP
    where = "in the median tile" if profile.tiles else "over the whole span"
    return finding(subtype, f"MTE2 and the main pipe overlap by {percent(overlap.ratio)} {where}", profile)


def _barriers(profile: Profile) -> Outcome:
    """Barriers over all pipes that come with most rounds of loads. One after the last compute holds nothing up."""
    subcore, compute = profile.subcore, real_compute(profile.subcore)
    barriers = subcore.with_role(Role.BARRIER)
    barriers = select(barriers, (barriers["pipe"] == Pipe.ALL) | (barriers["waiter"] == Pipe.ALL))
    places, place = subcore.places(barriers)
    is_between = (barriers["end"] > compute["start"][0]) & (barriers["end"] <= compute["start"][-1] + subcore.slack)
    # In an unrolled loop each barrier has its own address, and only their number shows that they recur.
    recurs = np.bincount(place)[place] > 1
    counted = is_between & recurs if (is_between & recurs).any() else is_between
    separated = count_rounds(select(barriers, counted), compute)
    if separated < (1 if (counted & recurs).any() else 2):
        return None
    if 2 * separated < count_rounds(subcore.copies(Pipe.MTE2), compute) - 1:
        return None
    sites = [places[index] for index, _ in Counter(place[counted].tolist()).most_common(_NAMED_BARRIERS)]
    remedy = Remedy(
        f"Replace the PIPE_ALL barrier{'s' * (len(sites) > 1)} at {', '.join(sites)} with flags between the pipes "
        "that depend on each other",
        Change.RESCHEDULE,
    )
    evidence = f"all pipes wait for each other {int(counted.sum()):,} times between the first compute and the last"
    return Finding(Subtype.S_BARRIER.name, "barriers keep the pipes from overlapping", evidence, remedy, [subcore.name])


def _undersize(profile: Profile, pipe: Pipe, subtype: Subtype, limits: Thresholds) -> Outcome:
    if not (profile.bubbles.of(Category.DATA_STALL) & (profile.bubbles.producer == pipe)).any():
        return None
    copies = profile.subcore.copies(pipe)
    sizes = copies["bytes"][copies["bytes"] != UNKNOWN]
    if len(sizes) and (median := float(np.median(sizes))) < limits.small_copy_bytes:
        return finding(subtype, f"the median {pipe.name} copy moves {number(median)} bytes", profile)
    if profile.tiles and (per_tile := len(copies) / len(profile.tiles)) > limits.copies_per_tile:
        return finding(subtype, f"{pipe.name} makes {number(per_tile, 1)} copies per tile", profile)
    return None if len(sizes) else NotChecked(subtype.name, _WITH_SIZES)


def _complex_scalar_code(profile: Profile, limits: Thresholds) -> Outcome:
    subcore = profile.subcore
    stalls = profile.bubbles.intervals(profile.bubbles.of(Category.SCALAR_OVERHEAD))
    if not len(stalls):
        return None
    instructions, jumps = 0, []
    for pipe in (Pipe.SCALAR, Pipe.SCALARLDST, Pipe.FLOWCTRL):
        work = subcore.work[pipe]
        inside = covered(stalls, work["start"], work["start"] + 1) > 0
        instructions += int(inside.sum())
        jumps.append(work["address"][inside & subcore.named(work, JUMP)])
    addresses = np.concatenate(jumps)
    if not len(addresses) or len(addresses) / instructions < limits.jump_share:
        return None
    if (addresses == UNKNOWN).all():
        return NotChecked(Subtype.SC_TILING_COMPLEX.name, "a trace that records instruction addresses")
    if (sites := len(np.unique(addresses))) < limits.jump_sites:
        return None
    evidence = f"{percent(len(addresses), instructions)} of the instructions in scalar stalls are jumps"
    return finding(Subtype.SC_TILING_COMPLEX, f"{evidence}, from {sites} addresses", profile)


def _cache_thrash(profile: Profile, with_tiles: str, limits: Thresholds) -> Outcome:
    misses = profile.subcore.with_role(Role.MISS)
    misses = select(misses, misses["address"] != UNKNOWN)
    if not len(misses):
        return NotChecked(Subtype.R_ICACHE_THRASH.name, "a trace with instruction-cache events (msprof or npusim)")
    if profile.tiles is None:
        return NotChecked(Subtype.R_ICACHE_THRASH.name, with_tiles)
    lines, line = np.unique(misses["address"] // _CACHE_LINE_BYTES, return_inverse=True)
    count = len(profile.tiles)
    tiles_missed = np.bincount(np.unique(line * count + profile.tiles.containing(misses["start"])) // count)
    if tiles_missed.max() < limits.thrash_tiles:
        return None
    address = int(lines[tiles_missed.argmax()]) * _CACHE_LINE_BYTES
    evidence = f"the line at {address:#x} misses in {tiles_missed.max():,} of {count:,} tiles"
    return finding(Subtype.R_ICACHE_THRASH, evidence, profile)


def _bus_contention(profile: Profile, limits: Thresholds) -> Outcome:
    subcore = profile.subcore
    if any(subcore.busy[pipe].length <= limits.bus_busy * subcore.span for pipe in (Pipe.MTE2, Pipe.MTE3)):
        return None
    slowdowns = {
        pipe: slowdown
        for pipe, other in ((Pipe.MTE2, Pipe.MTE3), (Pipe.MTE3, Pipe.MTE2))
        if (slowdown := _slowdown(subcore, pipe, other, limits)) is not None
    }
    if not slowdowns:
        return NotChecked(Subtype.R_BUS_CONTENTION.name, f"{_WITH_SIZES}, in which some copies run alone")
    pipe = max(slowdowns, key=slowdowns.__getitem__)
    if slowdowns[pipe] < limits.bus_slowdown:
        return None
    evidence = f"{pipe.name} takes {times(slowdowns[pipe])} the ticks per byte while both DMA pipes run"
    return finding(Subtype.R_BUS_CONTENTION, evidence, profile)


def _slowdown(subcore: Subcore, pipe: Pipe, other: Pipe, limits: Thresholds) -> float | None:
    """Ticks per byte of the copies that share the bus, against those that have it to themselves."""
    copies = subcore.copies(pipe)
    copies = select(copies, np.argsort(copies["end"], kind="stable"))
    # A copy's event includes its time in the queue, behind the copy before.
    starts = np.maximum(copies["start"], np.append(0, copies["end"])[:-1])
    ticks = copies["end"] - starts
    shared = covered(subcore.busy[other], starts, copies["end"])
    is_timed = (copies["bytes"] > 0) & (ticks > 0)

    def ticks_per_byte(chosen: NDArray[np.bool_]) -> float | None:
        chosen = chosen & is_timed
        return float(np.median(ticks[chosen] / copies["bytes"][chosen])) if chosen.any() else None

    together = ticks_per_byte(shared > limits.bus_busy * ticks)
    alone = ticks_per_byte(shared <= limits.idle_coverage * ticks)
    return round(together / alone, 9) if together and alone else None
