"""What the readers produce."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hazard_audit.traces.htp.conditions import Conditions
from hazard_audit.traces.htp.instances import Instances
from hazard_audit.traces.htp.measurement import Measurement
from hazard_audit.traces.intervals import Ticks

QHAS = "QHAS summary"
OP_TRACE = "op trace"
RUN_TRACE = "run trace"
PROFILE = "profile"
PROFILE_AVERAGES = "profile averages"
HARNESS_LOG = "bare-metal log"
MEASUREMENTS = "measurements"

COLD = "cold"
WARM = "warm"
AVERAGE = "average"
"""The viewer's mean over all executions, the cold one included."""

PURE_HMX = "pure-hmx"
MIXED = "mixed"
BUILDS = (PURE_HMX, MIXED)


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Thread:
    type: str
    tid: int
    start_cycle: int
    end_cycle: int
    cycles_used: int


@dataclass(frozen=True)
class Traffic:
    """In bytes."""

    dram_read: int
    dram_write: int
    vtcm_read: int
    vtcm_write: int

    @classmethod
    def summed(cls, rows: Ticks) -> "Traffic | None":
        """The total of some rows of `Instances.traffic`."""
        return cls(*rows.sum(axis=0).tolist()) if rows.size else None

    @property
    def dram(self) -> int:
        return self.dram_read + self.dram_write

    @property
    def vtcm(self) -> int:
        return self.vtcm_read + self.vtcm_write


@dataclass(frozen=True)
class Core:
    number: int
    threads: list[Thread]
    percent_idle: float | None = None
    graph_execute_us: float | None = None
    traffic: Traffic | None = None
    peak_vtcm_alloc: int | None = None

    @property
    def span(self) -> tuple[int, int]:
        # A thread that ran nothing may be listed with stamps of zero.
        active = [thread for thread in self.threads if thread.cycles_used] or self.threads
        return min(thread.start_cycle for thread in active), max(thread.end_cycle for thread in active)

    @property
    def graph_wall(self) -> int:
        return self.span[1] - self.span[0]

    @property
    def work_volume(self) -> int:
        return sum(thread.cycles_used for thread in self.threads)

    @property
    def idle(self) -> int | None:
        return None if self.percent_idle is None else round(self.graph_wall * self.percent_idle / 100)

    @property
    def hvx_threads(self) -> list[Thread]:
        return [thread for thread in self.threads if thread.type == "HVX"]


@dataclass(frozen=True)
class OpRow:
    name: str
    instances: int | None
    cycles_used: float
    num_dominant_path_cycles: int | None
    category: str | None = None
    packets: int | None = None
    cycles_per_packet: float | None = None
    custom: bool = False
    traffic: Traffic | None = None
    part: str = ""
    """The graph, where a profile has several."""


@dataclass(frozen=True)
class OpTables:
    htp_op_types: list[OpRow] = field(default_factory=list)
    qnn_op_types: list[OpRow] = field(default_factory=list)
    qnn_ops: list[OpRow] = field(default_factory=list)


@dataclass(frozen=True)
class View:
    """A tensor that only renames its inputs, so that nothing executes for it."""

    op_id: str
    name: str
    inputs: tuple[str, ...]


@dataclass(frozen=True)
class Capture:
    """The one execution that a QHAS summary or an op trace describes."""

    cores: list[Core]
    instances: Instances
    has_all_instances: bool
    checks: list[Check]
    tables: OpTables = field(default_factory=OpTables)
    has_absolute_stamps: bool = True
    views: list[View] = field(default_factory=list)


@dataclass(frozen=True)
class Execution:
    """One of the executions in a run trace or a profile, or one rep of a bare-metal log."""

    source: str
    number: int | None
    """From 1, among the executions of its graph. None for an average."""
    part: str = ""
    graph_wall: int | None = None
    work_volume: int | None = None
    microseconds: float | None = None
    """The graph alone, without waiting for resources."""
    with_waits_us: float | None = None
    call_us: float | None = None
    """As the caller sees it."""
    hvx_threads: int | None = None
    span: tuple[int, int] | None = None
    phases_us: dict[str, float] = field(default_factory=dict)
    layers: dict[str, int] = field(default_factory=dict)

    @property
    def state(self) -> str:
        return AVERAGE if self.number is None else COLD if self.number == 1 else WARM


@dataclass
class HarnessRun:
    """One invocation in a bare-metal log. All but `reps` describes its last rep."""

    line: int
    reps: dict[int, int] = field(default_factory=dict)
    stages: dict[str, int] = field(default_factory=dict)
    """`cycles_used` summed over threads, by stage: MAC, wt, bias, act, alg and IO."""
    producers: int | None = None
    heads: int | None = None
    graph_wall: int | None = None
    calls: int | None = None
    microseconds: int | None = None
    consumer: int | None = None
    per_call: int | None = None
    feed: int | None = None
    spin: int | None = None
    slowest_producer: int | None = None
    bulk_ddr: int | None = None


@dataclass(frozen=True)
class Declaration:
    """What the user says about a run, in flags or in a TOML file."""

    conditions: Conditions = field(default_factory=Conditions)
    build: str | None = None
    no_counterpart: tuple[str, ...] = ()


@dataclass
class Run:
    """Everything read for one run."""

    name: str
    declaration: Declaration
    files: dict[str, Path] = field(default_factory=dict)
    skipped: list[Path] = field(default_factory=list)
    qhas: Capture | None = None
    op_trace: Capture | None = None
    executions: list[Execution] = field(default_factory=list)
    harness: HarnessRun | None = None
    measurements: list[Measurement] = field(default_factory=list)


@dataclass(frozen=True)
class Sample:
    """One rep: the wall, the feed and the consumer's cycles were measured together."""

    producers: int
    graph_wall: float
    feed: float | None = None
    consumer: float | None = None
    steady_wall: float | None = None
    """The median wall of the warm reps, where the other figures are of one rep only."""
    cold: bool = False


@dataclass(frozen=True)
class Op:
    name: str
    cycles_used: int
    inputs: tuple[str, ...] = ()
    unit: str | None = None
    start: int | None = None
    """When it ran, if it was measured."""
    lane: str | None = None
    is_view: bool = False


@dataclass(frozen=True)
class OpGraph:
    name: str
    conditions: Conditions
    ops: Mapping[str, Op]
    threads: Mapping[str, int] = field(default_factory=dict)
    """How many ops each unit runs at once. One, unless given."""
    graph_wall: int | None = None
