"""What each stall of the observed path was spent on. Needs level 2."""

from dataclasses import dataclass

import numpy as np

from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.graph import NO_TASK
from hazard_audit.traces.swimlane.analyse.overhead import previous_rows
from hazard_audit.traces.swimlane.analyse.paths import CORE_WAIT
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, greatest_by
from hazard_audit.traces.swimlane.model import Mask

DETECTION, DISPATCH, START = "finish detection", "dispatch", "start"


@dataclass(frozen=True, eq=False)
class Gaps:
    """For each step of the path. The three parts add up to its stall where it is `known`, and are 0 elsewhere."""

    known: Mask
    parts: dict[str, Ticks]
    """Until the scheduler saw the awaited finish, until it dispatched the task, and until the kernel started."""

    def totals(self) -> dict[str, int]:
        return {name: int(ticks.sum()) for name, ticks in self.parts.items()}


def split_gaps(analysis: Analysis) -> Gaps | None:
    rows, tasks, graph, path = analysis.capture.rows, analysis.tasks, analysis.graph, analysis.observed
    if graph is None or path is None or not rows.joined.any():
        return None
    # The producer that ended last need not be the one that was seen last.
    direct = graph.kept.producer
    producer = np.where(direct < tasks.timed, direct, graph.gate[direct])
    timed = producer != NO_TASK
    finishes = tasks.latest(rows.finish)[producer[timed]]
    seen = greatest_by(graph.kept.consumer[timed], finishes, len(tasks))[path.tasks]
    row = tasks.first_row[path.tasks]
    before = previous_rows(rows)[row]
    # A core takes a second task before its first is seen to finish, so that finish need not have been awaited.
    held_core = (np.array(path.kinds) == CORE_WAIT) & (before >= 0) & (rows.finish[before] <= rows.dispatch[row])
    seen = np.maximum(seen, np.where(held_core, rows.finish[before], NEVER))

    known, start = rows.joined[row], rows.start[row]
    since = start - path.stall * known
    dispatched = np.clip(rows.dispatch[row], since, start)
    seen = np.clip(seen, since, dispatched)
    return Gaps(known, {DETECTION: seen - since, DISPATCH: dispatched - seen, START: start - dispatched})
