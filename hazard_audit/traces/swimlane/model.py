"""One run of one chip, whatever layout it was stored in. Times are ticks from the first kernel's start."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hazard_audit.common.text import number
from hazard_audit.traces.intervals import Ticks

Ids = NDArray[np.uint64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

HOST_BUILD_GRAPH = "host_build_graph"
MACHINE_VIEW = "machine-view"
NO_KERNEL = -1
NANOSECOND_TICKS_PER_US = 1000


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def columns(self, chosen: Mask) -> dict[str, Any]:
        return {name: column[chosen] for name, column in vars(self).items()}


@dataclass(frozen=True, eq=False)
class Rows(Table):
    """One row for each block of a task on a core, in file order."""

    core: Integers
    task_id: Ids
    start: Ticks
    end: Ticks
    kernel: Integers
    """`NO_KERNEL` where the row itself does not say."""
    joined: Mask
    """Whether the scheduler's side of the row is known. Where not, `dispatch` and `finish` repeat `start` and `end`."""
    dispatch: Ticks
    finish: Ticks


@dataclass(frozen=True, eq=False)
class Phases(Table):
    """What the scheduler or orchestrator threads did."""

    thread: Integers
    kind: NDArray[np.object_]
    start: Ticks
    end: Ticks
    loop: Integers
    processed: Integers
    pop_hit: Integers
    """Negative where not recorded, like `pop_miss`."""
    pop_miss: Integers
    has_task: Mask
    task_id: Ids


@dataclass(frozen=True, eq=False)
class Dependencies:
    """The edges, in file order and with repeats, and what the file says of each task."""

    path: Path
    producer: Ids
    consumer: Ids
    orders: Mask
    """False for an edge that only keeps its producer alive."""
    task_id: Ids = field(default_factory=lambda: np.zeros(0, np.uint64))
    kernels: Integers = field(default_factory=lambda: np.zeros((0, 3), np.int64))
    """For each task, the kernel of its AIC, AIV0 and AIV1 slot."""
    states_kernels: bool = False
    blocks: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    """0 where not stated."""
    runtime: str | None = None
    may_miss_edges: bool = False
    unknown_flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class HostClock:
    """Two moments known on both clocks. Between them, the drift from the nominal rate is spread evenly."""

    first_tick: int
    first_ns: int
    last_tick: int
    last_ns: int
    frequency: int

    def to_ns(self, tick: int) -> int:
        elapsed, whole = tick - self.first_tick, self.last_tick - self.first_tick
        drift = self.last_ns - self.first_ns - whole * 10**9 // self.frequency
        return self.first_ns + elapsed * 10**9 // self.frequency + drift * elapsed // whole

    def to_tick(self, ns: int) -> int:
        ticks, nanoseconds = self.last_tick - self.first_tick, self.last_ns - self.first_ns
        return self.first_tick + (ns - self.first_ns) * ticks // nanoseconds


@dataclass(frozen=True)
class Place:
    """Where a capture stands in its run tree."""

    label: str = ""
    node: int | None = None
    rank: int | None = None
    dispatch: int | None = None
    program: str | None = None
    rank_tree: str | None = None
    """The part of the label above the nodes and ranks, which tells one run from another."""


@dataclass(frozen=True, eq=False)
class Capture:
    path: Path
    layout: str
    clock_hz: int | None
    """None for a file in microseconds, whose ticks are then nanoseconds."""
    origin: int
    """The file's own time at the first kernel's start."""
    core_types: dict[int, str]
    rows: Rows
    phases: Phases
    submits: Phases
    core_to_thread: dict[int, int] = field(default_factory=dict)
    core_names: dict[int, str] = field(default_factory=dict)
    """Where the file has names that the ids do not give."""
    epoch: int | None = None
    runtime: str | None = None
    host_clock: HostClock | None = None
    losses: tuple[str, ...] = ()
    """What the reader found missing or unusable."""
    dependencies: Dependencies | None = None
    kernel_names: dict[int, str] = field(default_factory=dict)
    name_doubts: tuple[str, ...] = ()
    place: Place = Place()

    @property
    def ticks_per_us(self) -> float:
        return self.clock_hz / 1e6 if self.clock_hz else NANOSECOND_TICKS_PER_US

    @property
    def level(self) -> int:
        """Judged by the sections present, since the number in the file has meant different things."""
        return 4 if len(self.submits) else 3 if len(self.phases) else 2 if self.rows.joined.any() else 1

    @property
    def launch_ticks(self) -> int | None:
        """From the earliest submit, scheduler phase or dispatch to the first kernel. None at level 1."""
        streams = (self.submits.start, self.phases.start, self.rows.dispatch)
        return None if self.level == 1 else -min(int(starts.min(initial=0)) for starts in streams)

    @property
    def label(self) -> str:
        return self.place.label if self.epoch is None else f"{self.place.label} epoch {self.epoch}"

    def microseconds(self, ticks: float) -> float:
        return round(float(ticks) / self.ticks_per_us, 6)

    def in_words(self, ticks: float) -> str:
        return f"{number(self.microseconds(ticks))} µs"

    def core_name(self, core: int) -> str:
        return self.core_names.get(core) or f"{self.core_types[core].upper()}_{core}"

    @cached_property
    def row_types(self) -> NDArray[np.object_]:
        cores, position = np.unique(self.rows.core, return_inverse=True)
        return np.array([self.core_types[core] for core in cores.tolist()], dtype=object)[position]
