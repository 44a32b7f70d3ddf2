"""The iterations of a kernel's main loop, and what they show over time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.analyse.timing.bubbles import Bubbles
from hazard_audit.traces.ascend.analyse.timing.causes import Category, Subtype
from hazard_audit.traces.ascend.model import UNKNOWN, Events, Subcore
from hazard_audit.traces.ascend.pipes import DMA, VECTOR_FUNCTION, Pipe
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.intervals import Ticks, as_ticks, covered, intersection, merge


@dataclass(frozen=True, eq=False)
class Tiles:
    markers: Ticks
    """When each tile's marking instruction starts."""
    edges: Ticks
    """One more than the tiles, from the subcore's start to its end. The bubble before a marker belongs to its tile."""

    def __len__(self) -> int:
        return len(self.markers)

    @property
    def period(self) -> float:
        return float(np.median(np.diff(self.markers)))

    def containing(self, ticks: Ticks) -> NDArray[np.intp]:
        return np.searchsorted(self.edges[1:-1], ticks, side="right")


def find_tiles(subcore: Subcore, main: Pipe, bubbles: Bubbles, limits: Thresholds) -> Tiles | None:
    """Tiles are marked by the main pipe's most regularly repeating instruction."""
    launches = subcore.work[Pipe.PUSHQ]
    work, chosen = launches, subcore.named(launches, VECTOR_FUNCTION)
    # Instructions inside a vector function repeat once per register, not once per tile.
    if not chosen.any() or main is Pipe.CUBE:
        work, chosen = subcore.work[main], np.ones(len(subcore.work[main]), bool)
    identity = np.where(work["address"] != UNKNOWN, work["address"], -2 - work["mnemonic"])
    markers = _most_regular(identity[chosen], work["start"][chosen], limits.tile_repeats)
    if markers is None:
        return None
    edges = markers
    if len(bubbles):
        before = np.searchsorted(bubbles.start, markers, side="right") - 1
        edges = np.where((before >= 0) & (markers <= bubbles.end[before]), bubbles.start[before], markers)
    return Tiles(markers, as_ticks(np.concatenate([[subcore.start], edges[1:], [subcore.end]])))


def _most_regular(identity: Ticks, starts: Ticks, repeats: float) -> Ticks | None:
    order = np.argsort(identity, kind="stable")
    identity, starts = identity[order], starts[order]
    is_repeat = (np.diff(identity) == 0) & (np.diff(starts) > 0)
    group = np.append(0, np.cumsum(np.diff(identity) != 0))
    periods, owner = np.diff(starts)[is_repeat].astype(float), group[1:][is_repeat]
    count, extent, squares = (np.bincount(owner, weights=values) for values in (None, periods, periods**2))
    # A short loop in the prologue can be perfectly regular; the main loop runs through most of the work.
    eligible = np.flatnonzero((count + 1 >= repeats) & (2 * extent >= (np.ptp(starts) if len(starts) else 0)))
    if not len(eligible):
        return None
    spread = np.sqrt(np.maximum(squares[eligible] * count[eligible] / extent[eligible] ** 2 - 1, 0))
    first = starts[np.searchsorted(group, eligible)]
    best = eligible[np.lexsort([first, -count[eligible], spread.round(1)])[0]]
    return as_ticks(starts[(group == best) & np.append(True, is_repeat | (np.diff(group) > 0))])


def count_rounds(copies: Events, compute: Events) -> int:
    """How many batches the copies come in, with compute between them."""
    return len(np.unique(np.searchsorted(compute["start"], copies["end"])))


def is_one_tile(subcore: Subcore, compute: Events, tiles: Tiles | None) -> bool:
    """Whether each DMA pipe copies in one batch, or from code that is no loop."""

    def runs_once(copies: Events) -> bool:
        addresses = copies["address"]
        is_straight = tiles is None and UNKNOWN not in addresses and len(np.unique(addresses)) == len(copies)
        return is_straight or count_rounds(copies, compute) <= 1

    return len(subcore.copies(Pipe.MTE2)) > 0 and all(runs_once(subcore.copies(pipe)) for pipe in DMA)


@dataclass(frozen=True)
class Overlap:
    """How loads and compute share the time."""

    ratio: float
    """Intersection over union: the median over the interior tiles, or the whole span if there are no tiles."""
    per_tile: list[float]
    exposed: float
    """The share of that time in which loads run and the main pipe does not."""


def measure_overlap(subcore: Subcore, main: Pipe, tiles: Tiles | None) -> Overlap | None:
    loads, compute = subcore.busy[Pipe.MTE2], subcore.busy[main]
    if not len(loads):
        return None
    edges = tiles.edges if tiles else as_ticks([subcore.start, subcore.end])
    both, either, loading = (
        covered(busy, edges[:-1], edges[1:]) for busy in (intersection(loads, compute), merge(loads, compute), loads)
    )
    ratios = both / np.maximum(either, 1)
    inner = slice(1, -1) if tiles else slice(None)
    exposed = (loading - both)[inner].sum() / max(np.diff(edges)[inner].sum(), 1)
    return Overlap(float(np.median(ratios[inner])), ratios.round(4).tolist() if tiles else [], float(exposed))


def find_patterns(tiles: Tiles, bubbles: Bubbles, limits: Thresholds) -> list[str]:
    patterns = []
    inner = ~bubbles.of(Category.NORMAL, Subtype.S_COLD_START, Subtype.S_TAIL_DRAIN)
    if inner.any():
        is_periodic = _is_periodic(tiles, bubbles.start[inner], bubbles.length[inner], limits)
        patterns.append("periodic" if is_periodic else "sporadic")
    # With so few tiles, even equal shares would pass the limit.
    if len(tiles) * limits.edge_tile_share > 1:
        idle = np.bincount(tiles.containing(bubbles.start), weights=bubbles.length, minlength=len(tiles))
        for label, ticks in (("cold_start_dominant", idle[0]), ("tail_dominant", idle[-1])):
            if ticks > limits.edge_tile_share * idle.sum():
                patterns.append(label)
    return patterns


def _is_periodic(tiles: Tiles, starts: Ticks, lengths: Ticks, limits: Thresholds) -> bool:
    """Whether most tiles have their longest bubble at the same distance from their marker."""
    after = np.searchsorted(tiles.markers, starts, side="right") - 1
    order = np.lexsort([-lengths, after])
    marked, first = np.unique(after[order], return_index=True)
    longest = order[first[(marked >= 0) & (marked < len(tiles) - 1)]]
    if 2 * len(longest) <= len(tiles) - 1:
        return False
    positions = starts[longest] - tiles.markers[after[longest]]
    return bool(positions.std() < limits.periodic_spread * tiles.period)
