"""Repeated executions: the cold first one, the steady rest, and which of them a capture describes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from hazard_audit.traces.htp.measurement import CYCLES_USED, GRAPH_PHASE, GRAPH_WALL, TOTAL
from hazard_audit.traces.htp.model import HARNESS_LOG, PROFILE, RUN_TRACE, Core, Execution, HarnessRun, OpRow

_MEASURES = {RUN_TRACE: (GRAPH_WALL, GRAPH_PHASE), PROFILE: (CYCLES_USED, TOTAL), HARNESS_LOG: (GRAPH_WALL, TOTAL)}


@dataclass(frozen=True)
class Series:
    source: str
    part: str
    field: str
    statistic: str
    cold: int | None
    warm: float | None
    """The median of executions 2 to n. The minimum would flatter whichever build ran more often."""
    warm_executions: int
    warm_spread: float | None
    """(largest - smallest) / median."""


def reps_of(run: HarnessRun) -> list[Execution]:
    return [Execution(HARNESS_LOG, number, graph_wall=wall) for number, wall in run.reps.items()]


def series_of(executions: Iterable[Execution]) -> list[Series]:
    groups: dict[tuple[str, str], dict[int, int]] = {}
    for execution in executions:
        if value := execution.graph_wall or execution.work_volume:
            groups.setdefault((execution.source, execution.part), {})[execution.number] = value
    found = []
    for (source, part), values in groups.items():
        cold, warm = values.pop(1, None), list(values.values())
        middle = median(warm) if warm else None
        spread = (max(warm) - min(warm)) / middle if middle else None
        found.append(Series(source, part, *_MEASURES[source], cold, middle, len(warm), spread))
    return found


def containing(core: Core, executions: Iterable[Execution]) -> Execution | None:
    """Run traces and captures read the same counter, so a capture lies inside the graph phase that it describes."""
    first, last = core.span
    return next((run for run in executions if run.span and run.span[0] <= first and last <= run.span[1]), None)


def matching_profile(core: Core, layers: Sequence[OpRow], executions: Iterable[Execution]) -> Execution | None:
    """The first profiled execution whose layers took the capture's cycles or, with no layer in common, its time."""

    def matches(execution: Execution) -> bool:
        shared = [row for row in layers if row.cycles_used and row.name in execution.layers]
        if not shared:
            return bool(core.graph_execute_us) and execution.microseconds == core.graph_execute_us
        return 2 * sum(row.cycles_used == execution.layers[row.name] for row in shared) > len(shared)

    return next((execution for execution in executions if execution.source == PROFILE and matches(execution)), None)
