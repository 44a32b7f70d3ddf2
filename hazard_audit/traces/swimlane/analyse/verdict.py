"""What limits the run, and what to do about it."""

import msgspec
import numpy as np

from hazard_audit.common.text import counted, percent
from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.checks import DEPS_MATCH
from hazard_audit.traces.swimlane.analyse.paths import CORE_WAIT, ObservedPath, StaticPath
from hazard_audit.traces.swimlane.analyse.scheduler import SCHEDULER_BOUND
from hazard_audit.traces.swimlane.analyse.usage import EngineUse, Family

DEPENDENCY_BOUND, RESOURCE_SERIALIZATION = "dependency-bound", "resource-serialization"
DISPATCH_BOUND, COMPUTE_BOUND, UNDETERMINED = "launch-and-dispatch", "compute-bound", "undetermined"
TITLES = {
    DEPENDENCY_BOUND: "dependency-bound",
    RESOURCE_SERIALIZATION: "resource serialization",
    DISPATCH_BOUND: "launch and dispatch cost",
    COMPUTE_BOUND: "compute-bound",
    UNDETERMINED: "undetermined",
}
_NEAR_MAKESPAN, _HEAVY_STALL, _SATURATED = 0.8, 0.25, 0.6


class Verdict(msgspec.Struct):
    kind: str
    reason: str
    advice: str


def judge(analysis: Analysis, engines: dict[str, EngineUse], families: list[Family]) -> Verdict:
    if analysis.graph_fault:
        fault = "does not describe this run" if analysis.graph_fault == DEPS_MATCH else "has a cycle"
        reason = f"The dependency graph {fault}, so the paths and the overhead cannot be trusted."
        return Verdict(UNDETERMINED, reason, "Generate deps.json again from the same program and inputs.")
    if not analysis.makespan:
        return Verdict(UNDETERMINED, "The kernels took no measurable time.", "Capture a longer run.")
    kind, engine = max(engines.items(), key=lambda item: item[1].utilization or 0)
    load = f"the {kind.upper()} cores are busy for {percent(engine.utilization)} of the run"
    saturated = (engine.utilization or 0) >= _SATURATED
    static, observed, makespan = analysis.static, analysis.observed, analysis.makespan
    if static is None or observed is None:
        reason = f"No dependencies are known for these tasks, and {load}."
        advice = "Capture a deps.json that lists them, to tell waiting for data from waiting for cores or dispatch."
        return Verdict(UNDETERMINED, reason, advice)

    if static.ticks >= _NEAR_MAKESPAN * makespan:
        return _chain_verdict(analysis, static, families)
    stall, core_wait = int(observed.stall.sum()), observed.stalled(CORE_WAIT)
    if stall < _HEAVY_STALL * makespan and saturated:
        reason = f"Kernels fill {percent(makespan - stall, makespan)} of the observed path, and {load}."
        return Verdict(COMPUTE_BOUND, reason, f"Make the kernels faster, starting with {_leading(families)}.")
    # Kernels on the path beyond what the dependencies call for are there because they held a core.
    queueing = max(makespan - stall - static.ticks, 0)
    serialized = core_wait if stall >= _HEAVY_STALL * makespan else core_wait + queueing
    if serialized <= stall - core_wait or (serialized == core_wait and _starved(analysis, observed)):
        return _dispatch_verdict(analysis, observed)
    reason = (
        f"Tasks take turns on the same cores: core-wait is {percent(core_wait, makespan)} of the makespan and kernels "
        f"that only held a core add {percent(queueing, makespan)}, while {load}."
    )
    advice = "Spread the tasks over more cores, or merge small tasks so that a core changes task less often."
    dispatched = analysis.capture.rows.dispatch[analysis.tasks.first_row]
    if analysis.scheduling and _mostly_before(dispatched, analysis, observed, CORE_WAIT):
        advice += " Most of the core-wait passes before the next task is dispatched, so look at the dispatch rate too."
    return Verdict(RESOURCE_SERIALIZATION, reason, advice)


def _leading(families: list[Family]) -> str:
    return ", ".join(family.name for family in families[:3] if family.observed_compute_ticks) or "the longest"


def _chain_verdict(analysis: Analysis, static: StaticPath, families: list[Family]) -> Verdict:
    share = percent(min(static.ticks, analysis.makespan), analysis.makespan)
    if len(static.tasks) == 1:
        reason = f"One task, {analysis.title_of(static.tasks[0])}, runs for {share} of the makespan."
        return Verdict(COMPUTE_BOUND, reason, "Make that kernel faster, or split it over more cores.")
    heaviest = max(families, key=lambda family: family.static_path_ticks or 0)
    return Verdict(
        DEPENDENCY_BOUND,
        f"A chain of {counted(len(static.tasks), 'dependent task')} takes {share} of the makespan.",
        f"Shorten the chain: drop edges that are not needed, or split or speed up its tasks, {heaviest.name} first.",
    )


def _mostly_before(moment: Ticks, analysis: Analysis, observed: ObservedPath, kind: str | None = None) -> bool:
    """Whether most of the stall, or of one kind of stall, had passed by each task's `moment`."""
    stall = observed.stall if kind is None else observed.stall * (np.array(observed.kinds) == kind)
    passed = np.clip(moment[observed.tasks] - (analysis.tasks.start[observed.tasks] - stall), 0, stall)
    return bool(2 * passed.sum() > stall.sum())


def _starved(analysis: Analysis, observed: ObservedPath) -> bool:
    """Whether the core-wait is known to be a free core waiting for work, and not work waiting for a core."""
    if analysis.scheduling and analysis.scheduling.figures.verdict == SCHEDULER_BOUND:
        return True
    return _mostly_before(analysis.tasks.last_record(analysis.capture.submits), analysis, observed, CORE_WAIT)


def _dispatch_verdict(analysis: Analysis, observed: ObservedPath) -> Verdict:
    share = percent(int(observed.stall.sum()), analysis.makespan)
    reason = f"For {share} of the makespan, the observed path is waiting for its next task to start."
    if _mostly_before(analysis.tasks.last_record(analysis.capture.submits), analysis, observed):
        reason += " For most of that time the orchestrator has not submitted it."
        return Verdict(DISPATCH_BOUND, reason, "Submit fewer and larger tasks, or submit the critical ones first.")
    advice = "Fuse small dependent tasks into larger ones, or let them dispatch early."
    if not len(analysis.capture.phases):
        advice += " Capture at level 3 or 4 to see where the scheduler's time goes."
    return Verdict(DISPATCH_BOUND, reason, advice)
