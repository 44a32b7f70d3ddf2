"""Time by core type and by kernel family."""

from collections import Counter

import msgspec
import numpy as np

from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.tasks import greatest_by
from hazard_audit.traces.swimlane.model import Integers


class EngineUse(msgspec.Struct):
    cores: int
    cores_used: int
    busy_ticks: int
    utilization: float | None
    """Of all its cores, over the makespan."""


class Family(msgspec.Struct):
    """`busy_ticks` adds up the rows, on all cores. The rest is of the tasks named for the family."""

    name: str
    tasks: int
    rows: int
    busy_ticks: int
    static_path_ticks: int | None
    observed_compute_ticks: int | None
    observed_stall_ticks: int | None
    least_slack_ticks: int | None


def engine_use(analysis: Analysis) -> dict[str, EngineUse]:
    rows, types = analysis.capture.rows, analysis.capture.row_types
    engines = {}
    for kind, cores in sorted(Counter(analysis.capture.core_types.values()).items()):
        busy = int((rows.end - rows.start)[types == kind].sum())
        share = round(min(busy / (cores * analysis.makespan), 1), 6) if analysis.makespan else None
        engines[kind] = EngineUse(cores, len(np.unique(rows.core[types == kind])), busy, share)
    return engines


def resource_floor(engines: dict[str, EngineUse]) -> float:
    """The makespan if the busiest type of core never stood idle."""
    return max(engine.busy_ticks / engine.cores for engine in engines.values())


def families(analysis: Analysis) -> list[Family]:
    """Those that fill most of the observed path come first."""
    rows, tasks, names = analysis.capture.rows, analysis.tasks, analysis.names
    static, observed, count = analysis.static, analysis.observed, len(names.families)
    of_row, of_task = names.family_of[names.of_row], names.family_of[names.of_task[: tasks.timed]]

    def totals(family: Integers, ticks: Ticks) -> list[int]:
        sums = np.zeros(count, np.int64)
        np.add.at(sums, family, ticks)
        return list(sums.tolist())

    row_counts, busy = np.bincount(of_row, minlength=count).tolist(), totals(of_row, rows.end - rows.start)
    task_counts = np.bincount(np.unique(tasks.of_row * count + of_row) % count, minlength=count).tolist()
    result = [
        Family(name, task_counts[index], row_counts[index], busy[index], None, None, None, None)
        for index, name in enumerate(names.families)
    ]
    if static and observed:
        on_static = totals(of_task[static.tasks], (tasks.end - tasks.start)[static.tasks])
        compute, stall = (totals(of_task[observed.tasks], ticks) for ticks in (observed.compute, observed.stall))
        least_slack = (-greatest_by(of_row, -static.slack[tasks.of_row], count)).tolist()
        for index, family in enumerate(result):
            family.static_path_ticks, family.least_slack_ticks = on_static[index], least_slack[index]
            family.observed_compute_ticks, family.observed_stall_ticks = compute[index], stall[index]
    ran = (family for family in result if family.rows)
    return sorted(ran, key=lambda family: (-(family.observed_compute_ticks or 0), -family.busy_ticks, family.name))
