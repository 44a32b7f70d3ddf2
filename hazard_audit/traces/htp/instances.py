"""HTP op instances as columns, and the share of the graph wall that each is credited with."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces import intervals
from hazard_audit.traces.intervals import Ticks, as_ticks

K = TypeVar("K", bound=Hashable)
Objects = NDArray[np.object_]
Tile = tuple[tuple[int, ...], str]
"""Output dims and data type."""


class Unit(IntEnum):
    """What an instance's flags say it runs on, in the order in which the profiler credits cycles."""

    HMX = 0
    HVX = 1
    DMA = 2
    DMA_WAIT = 3
    DMA_SET = 4
    SYNC = 5
    UNFLAGGED = 6


@dataclass(frozen=True, eq=False)
class Instances:
    core: Ticks
    tid: Ticks
    unit: Ticks
    start: Ticks
    cycles: Ticks
    credited: Ticks
    """`num_dominant_path_cycles`."""
    packets: Ticks
    """0 where the file does not say."""
    traffic: Ticks
    """A row for each instance, with the fields of `Traffic`. It has no columns where the file does not say."""
    changes_layout: NDArray[np.bool_]
    name: Objects
    qnn_op: Objects
    qnn_op_type: Objects
    tile: Objects
    op_id: Objects
    inputs: Objects

    def __len__(self) -> int:
        return len(self.start)

    @property
    def end(self) -> Ticks:
        return self.start + self.cycles

    def busy_cycles(self) -> int:
        """The cycles in which any instance runs, summed over cores."""
        end = self.end
        on_cores = (self.core == number for number in np.unique(self.core))
        return sum(intervals.union(self.start[rows], end[rows]).length for rows in on_cores)

    def select(self, rows: NDArray[Any]) -> "Instances":
        return Instances(*(getattr(self, column.name)[rows] for column in fields(self)))


def objects(values: Iterable[object]) -> Objects:
    """One element for each value, even if the values are tuples."""
    return np.fromiter(values, dtype=object)


def packets_of(cycles: Ticks, cycles_per_packet: Iterable[float | str | None]) -> Ticks:
    rates = np.array([_rate(value) for value in cycles_per_packet], dtype=float)
    known = rates >= 0.01
    return intervals.as_ticks(np.rint(np.divide(cycles, rates, out=np.zeros(len(rates)), where=known)))


def _rate(value: float | str | None) -> float:
    try:
        return float(value or 0)
    except ValueError:
        return 0  # "N/A"


def grouped(keys: Iterable[K]) -> Iterator[tuple[K, Ticks]]:
    """Each distinct key, in order of appearance, with the positions that hold it."""
    numbers: dict[K, int] = {}
    codes = intervals.as_ticks([numbers.setdefault(key, len(numbers)) for key in keys])
    order = intervals.as_ticks(np.argsort(codes, kind="stable"))
    return zip(numbers, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=False)


def stated_or_credited(stated: list[int], core: Ticks, unit: Ticks, tid: Ticks, start: Ticks, cycles: Ticks) -> Ticks:
    """The file's own figures count only if every instance has one."""
    return as_ticks(stated) if len(stated) == len(cycles) else credit_cycles(core, unit, tid, start, cycles)


def credit_cycles(core: Ticks, unit: Ticks, tid: Ticks, start: Ticks, cycles: Ticks) -> Ticks:
    """Give each cycle to the running instance that comes first by unit, then by thread id."""
    credited = np.zeros_like(cycles)
    taken: dict[int, intervals.Intervals] = {}
    lanes = dict(grouped(zip(core.tolist(), unit.tolist(), tid.tolist(), strict=True)))
    for lane in sorted(lanes):
        rows = lanes[lane][np.argsort(start[lanes[lane]], kind="stable")]
        # Where instances of one lane overlap, the earlier one keeps the shared cycles.
        ends = np.maximum.accumulate(start[rows] + cycles[rows])
        starts = np.maximum(start[rows], np.append(start[rows[0]], ends[:-1]))
        busy = taken.get(lane[0], intervals.EMPTY)
        credited[rows] = ends - starts - intervals.covered(busy, starts, ends)
        taken[lane[0]] = intervals.merge(busy, intervals.union(starts, ends))
    return credited


def tile_text(tile: Tile) -> str:
    dims, dtype = tile
    return f"{'x'.join(map(str, dims))} {dtype}".strip()
