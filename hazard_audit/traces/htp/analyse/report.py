"""The result of `htp report`. Its attribute names are the JSON keys."""

from dataclasses import dataclass, field

from hazard_audit.traces.findings import Finding
from hazard_audit.traces.htp.analyse.breakdown import CategoryRow, MatrixOutput
from hazard_audit.traces.htp.analyse.executions import Series
from hazard_audit.traces.htp.analyse.retire import RetireInterval
from hazard_audit.traces.htp.analyse.roofline import Roofline
from hazard_audit.traces.htp.clock import Clock
from hazard_audit.traces.htp.conditions import Conditions
from hazard_audit.traces.htp.instances import Instances
from hazard_audit.traces.htp.measurement import Measurement
from hazard_audit.traces.htp.model import Check, Execution, OpTables, Run, Thread, Traffic, View


@dataclass(frozen=True)
class CoreReport:
    core: int
    graph_wall: float
    cycles_per_us: float | None
    clock: Clock | None
    work_volume: int | None
    categories: list[CategoryRow]
    threads: list[Thread] = field(default_factory=list)
    busiest_thread: Thread | None = None
    busiest_hvx_thread: Thread | None = None
    hvx_work_volume: int | None = None
    num_dominant_path_cycles: int | None = None
    idle: int | None = None
    layout_change_cycles_used: int | None = None
    traffic: Traffic | None = None
    peak_vtcm_alloc: int | None = None
    retire_intervals: list[RetireInterval] = field(default_factory=list)


@dataclass(frozen=True)
class ExecutionReport:
    execution: Execution
    clock: Clock | None


@dataclass
class Report:
    run: Run
    conditions: Conditions
    state_evidence: str = ""
    """How the files show that the reported execution was cold or warm."""
    findings: list[Finding] = field(default_factory=list)
    cores: list[CoreReport] = field(default_factory=list)
    ops: OpTables = field(default_factory=OpTables)
    executions: list[ExecutionReport] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    roofline: Roofline | None = None
    checks: list[Check] = field(default_factory=list)
    unsound: str | None = None
    """Why no figure of this run may enter a ratio."""
    warnings: list[str] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    instances: Instances | None = None
    """Only if the files hold every one."""
    views: list[View] = field(default_factory=list)
    matrix_outputs: dict[str, MatrixOutput] = field(default_factory=dict)
