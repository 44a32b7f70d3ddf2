"""Exact arithmetic on sets of half-open tick intervals `[start, end)`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ticks = NDArray[np.int64]


def as_ticks(values: ArrayLike) -> Ticks:
    return np.asarray(values, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Intervals:
    """Sorted, non-empty intervals that neither overlap nor touch. Build them with `union`."""

    starts: Ticks
    ends: Ticks

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def length(self) -> int:
        """The number of ticks covered."""
        return int((self.ends - self.starts).sum())

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.starts.tolist(), self.ends.tolist(), strict=True))


EMPTY = Intervals(as_ticks([]), as_ticks([]))


def union(starts: ArrayLike, ends: ArrayLike, slack: int = 0) -> Intervals:
    """Merge intervals given in any order. Empty ones are dropped, and holes of up to `slack` ticks are closed."""
    starts, ends = as_ticks(starts), as_ticks(ends)
    keep = ends > starts
    if not keep.any():
        return EMPTY
    # Coverage depends only on how many intervals have opened and closed, so the two can be sorted apart.
    starts, ends = np.sort(starts[keep]), np.sort(ends[keep])
    hole = starts[1:] - ends[:-1] > slack
    return Intervals(starts[np.append(True, hole)], ends[np.append(hole, True)])


def merge(*sets: Intervals) -> Intervals:
    """The ticks that any of the sets covers."""
    parts = (EMPTY, *sets)
    return union(np.concatenate([part.starts for part in parts]), np.concatenate([part.ends for part in parts]))


def gaps(busy: Intervals, start: int, end: int) -> Intervals:
    """The ticks of `[start, end)` that `busy` leaves free, the leading and trailing stretch included."""
    starts = np.maximum(np.append(start, busy.ends), start)
    ends = np.minimum(np.append(busy.starts, end), end)
    keep = ends > starts
    return Intervals(starts[keep], ends[keep])


def intersection(first: Intervals, second: Intervals) -> Intervals:
    """The ticks that both sets cover."""
    starts = np.sort(np.concatenate([first.starts, second.starts]))[1:]
    ends = np.sort(np.concatenate([first.ends, second.ends]))[:-1]
    keep = ends > starts
    return Intervals(starts[keep], ends[keep])


def difference(first: Intervals, second: Intervals) -> Intervals:
    """The ticks that `first` covers and `second` does not."""
    if not len(first):
        return EMPTY
    return intersection(first, gaps(second, int(first.starts[0]), int(first.ends[-1])))


def covered(busy: Intervals, starts: ArrayLike, ends: ArrayLike) -> Ticks:
    """For each window, how many of its ticks `busy` covers. Windows may overlap and come in any order."""
    starts, ends = as_ticks(starts), as_ticks(ends)
    if not len(busy):
        return np.zeros_like(starts)
    totals = np.append(0, np.cumsum(busy.ends - busy.starts))

    def covered_before(ticks: Ticks) -> Ticks:
        opened = np.searchsorted(busy.starts, ticks)
        still_to_come = np.where(opened > 0, np.maximum(busy.ends[opened - 1] - ticks, 0), 0)
        return as_ticks(totals[opened] - still_to_come)

    return as_ticks(np.maximum(covered_before(ends) - covered_before(starts), 0))
