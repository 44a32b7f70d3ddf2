"""A kernel launch as read from disk, whatever the dialect."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.pipes import COMPUTE, MASK_SETUP, REGISTER_SETUP, Pipe, Role, side_named
from hazard_audit.traces.intervals import Intervals, union

UNKNOWN = -1
"""In any column of `EVENT`: the trace does not say."""

EVENT = np.dtype(
    [
        ("start", np.int64),
        ("end", np.int64),
        ("address", np.int64),
        ("bytes", np.int64),
        ("released", np.int64),  # of a wait: when the set that released it ended
        ("origin", np.int32),  # position among the events of all the launch's trace files
        ("set_origin", np.int32),  # of a wait: the origin of that set
        ("mnemonic", np.int32),  # index into Subcore.mnemonics
        ("source", np.int32),  # index into Subcore.sources
        ("subcore", np.int32),
        ("lane", np.int32),  # the file's pid and tid
        ("link", np.int32),  # the file's id
        ("flag", np.int32),
        ("pipe", np.int8),
        ("role", np.int8),
        ("scope", np.int8),
        ("producer", np.int8),  # of a flag or flow: the pipe that sets it
        ("waiter", np.int8),
        ("conflicts", np.int8),  # 1 if the instruction met a UB bank conflict
        ("opens", np.bool_),  # a B event, which ends at its E
    ],
    align=True,
)
Events = NDArray[np.void]
Mask = NDArray[np.bool_]


class Dialect(Enum):
    MSPROF_MERGED = "msprof merged"
    MSPROF_PER_CORE = "msprof per-core"
    NPUSIM = "npusim"
    CANNSIM = "cannsim"
    MSOPGEN = "msopgen"


@dataclass(frozen=True)
class Clock:
    mhz: float
    basis: str
    """Where the figure came from. No trace states its clock."""
    ticks_per_unit: float = 1
    """Turns the file's times into ticks."""
    slack: int = 0
    """How many ticks the file's rounding can put between two instructions that touch."""

    def microseconds(self, ticks: float) -> float:
        return ticks / self.mhz


@dataclass(frozen=True, eq=False)
class Subcore:
    name: str
    core: int
    """The physical core: one cube subcore and two vector subcores."""
    work: Mapping[Pipe, Events]
    """For every pipe, sorted by start."""
    signals: Events
    """What is not work: flags, barriers and cache misses, sorted by start."""
    mnemonics: Sequence[str]
    sources: Sequence[str]
    slack: int

    @cached_property
    def start(self) -> int:
        return min(int(events["start"][0]) for events in (self.signals, *self.work.values()) if len(events))

    @cached_property
    def end(self) -> int:
        return max(int(events["end"].max(initial=0)) for events in (self.signals, *self.work.values()))

    @property
    def span(self) -> int:
        return self.end - self.start

    @cached_property
    def busy(self) -> dict[Pipe, Intervals]:
        return {pipe: union(work["start"], work["end"], self.slack) for pipe, work in self.work.items()}

    @cached_property
    def main_pipe(self) -> Pipe | None:
        """The compute pipe that has work. If both have, the one that the subcore is named for, or else the busier."""
        working = [pipe for pipe in COMPUTE if len(self.busy[pipe])]
        named = Pipe.CUBE if side_named(self.name) is Pipe.CUBE else None
        if len(working) > 1 and not named and (bare := self.without_masks()) is not self:
            return bare.main_pipe
        return max(working, key=lambda pipe: (pipe is named, self.busy[pipe].length), default=None)

    @property
    def side(self) -> Pipe | None:
        """Whether this is a cube or a vector subcore, even if it computes nothing."""
        return self.main_pipe or side_named(self.name)

    def without_masks(self) -> "Subcore":
        """Itself if it sets none, or does nothing else."""
        vector = self.work[Pipe.VECTOR]
        is_mask = self.named(vector, MASK_SETUP)
        if is_mask.sum() in (0, len(self.signals) + sum(map(len, self.work.values()))):
            return self
        return replace(self, work={**self.work, Pipe.VECTOR: select(vector, ~is_mask)})

    def copies(self, pipe: Pipe) -> Events:
        """The work of a DMA pipe that moves data."""
        work = self.work[pipe]
        return select(work, ~self.named(work, REGISTER_SETUP) & (work["bytes"] != 0))

    def places(self, events: Events) -> tuple[list[str], NDArray[np.intp]]:
        """The distinct places of `events`, and each event's index into them: its line, else address, else mnemonic."""
        lines = len(self.sources)
        unplaced = np.where(events["address"] != UNKNOWN, events["address"], -1 - lines - events["mnemonic"])
        keys, index = np.unique(
            np.where(events["source"] != UNKNOWN, -1 - events["source"], unplaced), return_inverse=True
        )

        def name(key: int) -> str:
            if key >= 0:
                return hex(key)
            return self.sources[-1 - key] if -key <= lines else self.mnemonics[-1 - key - lines]

        return list(map(name, keys.tolist())), index

    def with_role(self, role: Role) -> Events:
        return select(self.signals, self.signals["role"] == role)

    def named(self, events: Events, pattern: re.Pattern[str]) -> Mask:
        """Which of `events` have a mnemonic that starts with `pattern`."""
        matches = np.array([bool(pattern.match(mnemonic.upper())) for mnemonic in self.mnemonics])
        return np.asarray(matches[events["mnemonic"]])


def select(events: Events, rows: NDArray[np.generic]) -> Events:
    """`events[rows]`, for a mask or indexes. Plain indexing copies field by field, and is much slower."""
    return events.take(np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.intp, copy=False))


@dataclass(frozen=True)
class Traces:
    dialect: Dialect
    clock: Clock
    files: Sequence[Path]
    subcores: Sequence[Subcore]

    @property
    def extent(self) -> int:
        """Ticks from the first traced instruction to the last."""
        return max(subcore.end for subcore in self.subcores) - min(subcore.start for subcore in self.subcores)


@dataclass(frozen=True)
class Summary:
    """npusim's summary.json."""

    path: Path
    values: Mapping[str, float | None]
    """By dotted key, such as `pipe_utilization.AIC_CUBE.mean`. None where the file has null or nonsense."""
    per_core: Mapping[str, Sequence[float]]
    """Utilisation by pipe."""
    dominant: str | None
    warnings: Sequence[str]

    @property
    def total_clocks(self) -> int | None:
        clocks = self.values.get("kernel_info.kernel_total_clocks")
        return math.ceil(clocks) if clocks else None

    @property
    def mhz(self) -> float | None:
        ghz = self.values.get("kernel_info.frequency_ghz")
        return round(ghz * 1000, 6) if ghz else None

    def names_under(self, section: str) -> list[str]:
        """The keys directly inside a section."""
        return list(dict.fromkeys(key.split(".")[1] for key in self.values if key.startswith(f"{section}.")))


@dataclass(frozen=True)
class BankConflicts:
    """One row of ResourceConflictRatio.csv."""

    block: str
    share: float
    """Of the block's cycles."""


@dataclass(frozen=True)
class Counters:
    """What the hardware counted on one subcore: a row of PipeUtilization.csv."""

    name: str
    side: Pipe
    ticks: int
    busy: Mapping[Pipe, int]


@dataclass(frozen=True)
class Board:
    """The results of `msprof op` on hardware. They hold totals, and no timeline."""

    operator: str | None
    task_ticks: int | None
    """From the task's scheduling to its completion, so more than any one block takes."""
    subcores: Sequence[Counters]

    @property
    def longest_block(self) -> int | None:
        return max((subcore.ticks for subcore in self.subcores), default=None)


@dataclass(frozen=True)
class Launch:
    """Everything recorded about one run of one kernel."""

    path: Path
    clock: Clock
    traces: Traces | None
    summary: Summary | None
    conflicts: Sequence[BankConflicts]
    warnings: Sequence[str]
    board: Board | None = None
