"""The pipe that sets a launch's pace, and the source lines that keep it busy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hazard_audit.common.text import percent
from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.usage import Usage, summary_pipe
from hazard_audit.traces.ascend.model import Events, Subcore, select
from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, Pipe, side_named
from hazard_audit.traces.ascend.thresholds import Thresholds

_HOTSPOTS = 20


@dataclass(frozen=True)
class Bound:
    name: str
    """The pipe's, or a summary's bound type."""
    pipe: Pipe
    side: Pipe | None
    is_saturated: bool
    """False only for a summary's bound type, which can be a pipe that is merely the busiest."""
    text: str


def find_bound(usage: Usage, kernel: Kernel | None, limits: Thresholds) -> Bound | None:
    saturated = [load for load in usage.loads() if load.share >= limits.bound_busy]
    if kernel and kernel.bound.kind and (named := kernel.bound.pipe):
        pipe, side = summary_pipe(named), side_named(named)
        share = kernel.utilisation(named) if kernel.pipes else kernel.dominant_utilisation
        is_saturated = bool(share >= limits.bound_busy)
        is_saturated |= any(load.pipe is pipe and load.subcore.side is side for load in saturated)
        return Bound(kernel.bound.kind, pipe, side, is_saturated, kernel.bound.text)
    if (load := min(saturated, key=lambda load: load.pipe not in COMPUTE, default=None)) is None:
        return None
    text = f"{load.pipe.name} bound ({percent(load.share)} busy on {load.subcore.name})"
    return Bound(load.pipe.name, load.pipe, load.subcore.side, True, text)


@dataclass(frozen=True)
class Hotspot:
    source: str
    """The user's `file:line`, else the address, else the mnemonic."""
    pipe: Pipe
    ticks: int
    share: float


def find_hotspots(subcores: Sequence[Subcore], pipe: Pipe, side: Pipe | None) -> list[Hotspot]:
    """The costliest places of `pipe`, summed over the subcores of one side."""
    ticks: Counter[str] = Counter()
    for subcore in subcores:
        if subcore.side in (side, None):
            ticks.update(_ticks_by_place(subcore, _instructions(subcore, pipe)))
    total = sum(ticks.values())
    return [Hotspot(place, pipe, own, own / total) for place, own in ticks.most_common(_HOTSPOTS)]


def _instructions(subcore: Subcore, pipe: Pipe) -> Events:
    if pipe is not Pipe.SCALAR:
        return subcore.copies(pipe) if pipe in DMA else subcore.work[pipe]
    both = np.concatenate([subcore.work[Pipe.SCALAR], subcore.work[Pipe.SCALARLDST]])
    return select(both, np.argsort(both["start"], kind="stable"))


def _ticks_by_place(subcore: Subcore, work: Events) -> dict[str, int]:
    """A tick goes to the oldest instruction under way, since the later ones are queued behind it."""
    done = np.maximum.accumulate(np.append(0, work["end"]))[:-1]
    own = np.maximum(work["end"] - np.maximum(work["start"], done), 0)
    names, place = subcore.places(work)
    totals = np.bincount(place, weights=own).tolist()
    return {name: int(total) for name, total in zip(names, totals, strict=True) if total}
