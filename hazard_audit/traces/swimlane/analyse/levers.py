"""What each change would gain: the schedule is replayed with that one thing changed."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import numpy as np

from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.leaders import Leaders
from hazard_audit.traces.swimlane.analyse.replay import Conditions, Schedule
from hazard_audit.traces.swimlane.analyse.usage import EngineUse

NO_OVERHEAD, EARLY_SUBMITS = "no-dispatch-overhead", "early-submits"
IDLE_CORES, LARGER_CHIP = "idle-cores", "larger-chip"
TRUSTED_ERROR = 0.1
_FASTER_PERCENT = 20
# Each family costs a replay, so a large capture tries fewer.
_MOST_FAMILIES, _FEWEST_FAMILIES, _ROWS_TO_REPLAY = 12, 3, 200_000

_Change = tuple[str, str, Conditions]


class Lever(msgspec.Struct):
    id: str
    title: str
    makespan_ticks: int
    saved_ticks: int
    """Against the replay with nothing changed."""


class Replay(msgspec.Struct):
    makespan_ticks: int
    """With nothing changed."""
    error: float
    """How far that is from the measured makespan, as a share of it."""
    trusted: bool
    levers: list[Lever]
    """The greatest saving first."""
    cautions: list[str]


def faster(family: str) -> str:
    return f"faster:{family}"


def rank_levers(analysis: Analysis, engines: dict[str, EngineUse], leaders: Leaders) -> Replay | None:
    capture, graph = analysis.capture, analysis.sound_graph
    if graph is None or not analysis.makespan:
        return None
    schedule = Schedule(capture, analysis.tasks, graph)
    unchanged = schedule.makespan(schedule.measured)
    levers = []
    for name, title, conditions in (
        *_scheduling_changes(schedule.measured),
        *_kernel_changes(analysis, leaders, schedule.measured),
        *_core_changes(analysis, engines, schedule),
    ):
        makespan = schedule.makespan(conditions)
        levers.append(Lever(name, title, makespan, unchanged - makespan))
    levers.sort(key=lambda lever: -lever.saved_ticks)
    error = unchanged / analysis.makespan - 1
    return Replay(unchanged, round(error, 6), abs(error) <= TRUSTED_ERROR, levers, list(_cautions(analysis)))


def _scheduling_changes(measured: Conditions) -> Iterator[_Change]:
    none = np.zeros_like(measured.duration)
    yield NO_OVERHEAD, "no dispatch overhead", replace(measured, ready_delay=none, core_delay=none)
    if measured.submitted.any():
        at_once = replace(measured, submitted=np.zeros_like(measured.submitted))
        yield EARLY_SUBMITS, "every task submitted before the first kernel", at_once


def _kernel_changes(analysis: Analysis, leaders: Leaders, measured: Conditions) -> Iterator[_Change]:
    count = min(max(_ROWS_TO_REPLAY // len(measured.duration), _FEWEST_FAMILIES), _MOST_FAMILIES)
    for family in leaders.families[:count]:
        name = analysis.names.families[family]
        cut = measured.duration * (leaders.family_of_row == family) * _FASTER_PERCENT // 100
        yield faster(name), f"{name} {_FASTER_PERCENT}% faster", replace(measured, duration=measured.duration - cut)
    for each in leaders.reblockings:
        duration, core_delay = measured.duration.copy(), measured.core_delay.copy()
        duration[each.rows] = each.durations
        core_delay[each.rows[each.durations == 0]] = 0
        changed = replace(measured, duration=duration, core_delay=core_delay)
        yield each.finding.remedy.change or each.finding.id, each.lever_title, changed


def _core_changes(analysis: Analysis, engines: dict[str, EngineUse], schedule: Schedule) -> Iterator[_Change]:
    measured, short = schedule.measured, sorted(set(analysis.capture.row_types[schedule.queued]))
    if spare := {kind: engines[kind].cores for kind in short if engines[kind].cores > measured.cores[kind]}:
        listed = " and ".join(f"{count:,} {kind.upper()}" for kind, count in spare.items())
        yield IDLE_CORES, f"all {listed} cores in use", replace(measured, cores=measured.cores | spare)
    else:
        doubled = {kind: 2 * engines[kind].cores for kind in measured.cores}
        yield LARGER_CHIP, "a chip with twice the cores", replace(measured, cores=doubled)


def _cautions(analysis: Analysis) -> Iterator[str]:
    capture = analysis.capture
    if not len(capture.submits):
        yield "The capture has no submit times, so waiting for a submit counts as dispatch overhead."
    if capture.dependencies and capture.dependencies.may_miss_edges:
        yield "The edges may be incomplete, and waiting on a missing edge counts as dispatch overhead."
    if analysis.contradictions:
        yield "The edges that the timing contradicts are left out."
