"""The report on one capture, as plain data. Its fields are the keys of `--format json`."""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

from hazard_audit.traces.findings import Finding
from hazard_audit.traces.intervals import union
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.checks import Check
from hazard_audit.traces.swimlane.analyse.collectives import collective_ticks
from hazard_audit.traces.swimlane.analyse.diagnosis import Diagnosis
from hazard_audit.traces.swimlane.analyse.gaps import Gaps, split_gaps
from hazard_audit.traces.swimlane.analyse.implied import Implied, implied_edges
from hazard_audit.traces.swimlane.analyse.leaders import Leaders
from hazard_audit.traces.swimlane.analyse.levers import Replay, rank_levers
from hazard_audit.traces.swimlane.analyse.paths import CORE_WAIT, DATA_WAIT, FRONT_GAP
from hazard_audit.traces.swimlane.analyse.scheduler import SchedulerFigures
from hazard_audit.traces.swimlane.analyse.usage import EngineUse, Family, engine_use, families, resource_floor
from hazard_audit.traces.swimlane.analyse.verdict import Verdict, verdict_of

SCHEMA = 1
REMINDER = (
    "A capture includes warm-up, and recording it perturbs the timing, more so at higher levels. "
    "Confirm a gain by timing the run without capture."
)
NEEDS_DEPENDENCIES = "not captured, needs a deps.json that lists these tasks"


def needs_level(level: int) -> str:
    return f"not captured, needs level {level}"


class Task(msgspec.Struct, gc=False):
    id: int
    label: str
    name: str
    rows: int
    start_tick: int
    end_tick: int
    slack_ticks: int | None


class Step(msgspec.Struct, gc=False):
    id: int
    label: str
    name: str
    waited_for: str
    stall_ticks: int
    compute_ticks: int
    finish_detection_ticks: int | None = None
    dispatch_ticks: int | None = None
    start_ticks: int | None = None


class Observed(msgspec.Struct):
    compute_ticks: int | None = None
    data_wait_ticks: int | None = None
    core_wait_ticks: int | None = None
    front_gap_ticks: int | None = None
    path: list[Step] | None = None
    finish_detection_ticks: int | None = None
    """With the next two, the same stalls split by what they were spent on."""
    dispatch_ticks: int | None = None
    start_ticks: int | None = None


class ImpliedEdge(msgspec.Struct, gc=False):
    producer_id: int
    consumer_id: int
    producer: str
    consumer: str
    through: str


class Hazard(msgspec.Struct, gc=False):
    producer_id: int
    consumer_id: int
    producer: str
    consumer: str
    through: str | None
    overlap_ticks: int


class Orchestrator(msgspec.Struct):
    submits: int
    busy_us: float
    first_tick: int
    last_tick: int


class Summary(msgspec.Struct):
    """A figure that the capture cannot give is None, and `not_captured` says what it needs."""

    label: str
    verdict: Verdict
    findings: list[Finding]
    path: Path
    deps_path: Path | None
    rank_tree: str | None
    node: int | None
    rank: int | None
    dispatch: int | None
    epoch: int | None
    program: str | None
    layout: str
    level: int
    clock_freq_hz: int | None
    ticks_per_us: float
    origin_tick: int
    tolerance_ticks: int
    task_count: int
    untimed_task_count: int
    row_count: int
    kept_edges: int | None
    makespan_ticks: int
    launch_ticks: int | None
    resource_floor_ticks: int
    static_cpm_ticks: int | None
    static_path: list[int] | None
    observed: Observed
    replay: Replay | None
    engines: dict[str, EngineUse]
    families: list[Family]
    collective_ticks: dict[str, int]
    sched_overhead: SchedulerFigures | None
    orchestrator: Orchestrator | None
    not_captured: dict[str, str]
    checks: list[Check]
    hazards: list[Hazard]
    implied_edges: list[ImpliedEdge] | None
    edges_not_checked_for_implication: int | None
    tasks: list[Task]


def summarise(analysis: Analysis) -> Summary:
    capture, tasks, static, place = analysis.capture, analysis.tasks, analysis.static, analysis.capture.place
    engines, by_family = engine_use(analysis), families(analysis)
    static_ticks = static.ticks if static else None
    if static and not analysis.upstream:
        static_ticks = min(static.ticks, analysis.makespan)  # Its tasks may overlap by the tolerance.
    leaders, gaps = Leaders(analysis, engines), split_gaps(analysis)
    replay = rank_levers(analysis, engines, leaders)
    findings = Diagnosis(analysis, engines, leaders, gaps, replay).findings()
    implied = implied_edges(analysis.sound_graph) if analysis.sound_graph else None
    return Summary(
        label=capture.label,
        verdict=verdict_of(findings, replay, capture.ticks_per_us),
        findings=findings,
        path=capture.path,
        deps_path=capture.dependencies.path if capture.dependencies else None,
        rank_tree=place.rank_tree,
        node=place.node,
        rank=place.rank,
        dispatch=place.dispatch,
        epoch=capture.epoch,
        program=place.program,
        layout=capture.layout,
        level=capture.level,
        clock_freq_hz=capture.clock_hz,
        ticks_per_us=capture.ticks_per_us,
        origin_tick=capture.origin,
        tolerance_ticks=analysis.tolerance,
        task_count=tasks.timed,
        untimed_task_count=len(tasks) - tasks.timed,
        row_count=len(capture.rows),
        kept_edges=len(analysis.graph.kept) if analysis.graph else None,
        makespan_ticks=analysis.makespan,
        launch_ticks=capture.launch_ticks,
        resource_floor_ticks=round(resource_floor(engines)),
        static_cpm_ticks=static_ticks,
        static_path=tasks.ids[static.tasks].tolist() if static else None,
        observed=_observed(analysis, gaps),
        replay=replay,
        engines=engines,
        families=by_family,
        collective_ticks=collective_ticks(analysis),
        sched_overhead=analysis.scheduling.figures if analysis.scheduling else None,
        orchestrator=_orchestrator(analysis),
        not_captured=_not_captured(analysis),
        checks=analysis.checks,
        hazards=_hazards(analysis),
        implied_edges=_implied_edges(analysis, implied) if implied else None,
        edges_not_checked_for_implication=implied.unchecked if implied else None,
        tasks=_tasks(analysis),
    )


def _observed(analysis: Analysis, gaps: Gaps | None) -> Observed:
    path, tasks = analysis.observed, analysis.tasks
    if path is None:
        return Observed()
    labels, names = [tasks.labels[task] for task in path.tasks], map(analysis.name_of, path.tasks)
    ids, stall, compute = tasks.ids[path.tasks].tolist(), path.stall.tolist(), path.compute.tolist()
    parts = [np.where(gaps.known, part, np.array(None)) for part in gaps.parts.values()] if gaps else []
    steps = list(map(Step, ids, labels, names, path.kinds, stall, compute, *parts))
    stalls = path.stalled(DATA_WAIT), path.stalled(CORE_WAIT), path.stalled(FRONT_GAP)
    return Observed(sum(compute), *stalls, steps, *(gaps.totals().values() if gaps else ()))


def _implied_edges(analysis: Analysis, implied: Implied) -> list[ImpliedEdge]:
    ids, title = analysis.tasks.ids.tolist(), cache(analysis.title_of)
    return [
        ImpliedEdge(ids[producer], ids[consumer], title(producer), title(consumer), title(through))
        for producer, consumer, through in implied.edges
    ]


def _orchestrator(analysis: Analysis) -> Orchestrator | None:
    submits = analysis.capture.submits
    if not len(submits):
        return None
    return Orchestrator(
        submits=len(np.unique(submits.task_id[submits.has_task])),
        busy_us=analysis.capture.microseconds(union(submits.start, submits.end).length),
        first_tick=int(submits.start.min()),
        last_tick=int(submits.end.max()),
    )


def _not_captured(analysis: Analysis) -> dict[str, str]:
    capture = analysis.capture
    lacks = (
        ("paths", analysis.graph is None, NEEDS_DEPENDENCIES),
        ("sched_overhead", analysis.scheduling is None, needs_level(2)),
        ("loop_budget", not len(capture.phases), needs_level(3)),
        ("orchestrator", not len(capture.submits), needs_level(4)),
    )
    return {part: reason for part, missing, reason in lacks if missing}


def _hazards(analysis: Analysis) -> list[Hazard]:
    ids, title = analysis.tasks.ids, analysis.title_of
    return [
        Hazard(
            producer_id=int(ids[found.producer]),
            consumer_id=int(ids[found.consumer]),
            producer=title(found.producer),
            consumer=title(found.consumer),
            through=None if found.through is None else analysis.tasks.labels[found.through],
            overlap_ticks=found.overlap,
        )
        for found in analysis.contradictions
    ]


def _tasks(analysis: Analysis) -> list[Task]:
    tasks, names = analysis.tasks, analysis.names
    slack = analysis.static.slack.tolist() if analysis.static else [None] * tasks.timed
    named = [names.names[name] for name in names.of_task.tolist()]
    rows, start, end = np.bincount(tasks.of_row).tolist(), tasks.start.tolist(), tasks.end.tolist()
    return list(map(Task, tasks.ids[: tasks.timed].tolist(), tasks.labels, named, rows, start, end, slack))
