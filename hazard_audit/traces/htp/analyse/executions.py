"""Repeated executions: the cold first one, the steady rest, and which of them a capture describes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from hazard_audit.traces.htp.analyse.repeats import step_index
from hazard_audit.traces.htp.measurement import CYCLES_USED, GRAPH_PHASE, GRAPH_WALL, TOTAL
from hazard_audit.traces.htp.model import (
    AVERAGE,
    COLD,
    HARNESS_LOG,
    PROFILE,
    RUN_TRACE,
    WARM,
    Core,
    Execution,
    HarnessRun,
    OpRow,
)

STATES = (WARM, AVERAGE, COLD)
"""In the order of how well they stand for steady running."""
MEASURES = {RUN_TRACE: (GRAPH_WALL, GRAPH_PHASE), PROFILE: (CYCLES_USED, TOTAL), HARNESS_LOG: (GRAPH_WALL, TOTAL)}


@dataclass(frozen=True)
class Step:
    """The times are medians, and None for a log that counts only cycles."""

    at: int | None
    before_us: float | None
    after_us: float | None


@dataclass(frozen=True)
class Series:
    """The executions of one graph in one file. `cold`, `warm` and `average` are in cycles."""

    source: str
    part: str
    field: str
    statistic: str
    cold: float | None
    warm: float | None
    """The median of executions 2 to n. The minimum would flatter whichever build ran more often."""
    warm_executions: int
    warm_spread: float | None
    """(largest - smallest) / median."""
    average: float | None
    state: str
    """Of the executions that `graph_us` and `call_us` are the medians of: warm, if there are any."""
    graph_us: float | None
    call_us: float | None
    step: Step | None


def reps_of(run: HarnessRun) -> list[Execution]:
    return [Execution(HARNESS_LOG, number, graph_wall=wall) for number, wall in run.reps.items()]


def by_graph(executions: Iterable[Execution]) -> dict[tuple[str, str], dict[str, list[Execution]]]:
    """By source and graph in order of appearance, then by state in the order of `STATES`."""
    groups: dict[tuple[str, str], dict[str, list[Execution]]] = {}
    for execution in executions:
        groups.setdefault((execution.source, execution.part), {}).setdefault(execution.state, []).append(execution)
    return {key: {state: group[state] for state in STATES if state in group} for key, group in groups.items()}


def middle(values: Iterable[float | None]) -> float | None:
    """The median of the values that are known, as an integer if it is whole."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    found = median(known)
    return int(found) if found == int(found) else found


def layer_medians(executions: Sequence[Execution]) -> dict[str, float]:
    names = dict.fromkeys(name for each in executions for name in each.layers)
    return {name: middle(each.layers.get(name, 0) for each in executions) or 0 for name in names}


def series_of(executions: Iterable[Execution]) -> list[Series]:
    return [_series(source, part, states) for (source, part), states in by_graph(executions).items()]


def _cycles(execution: Execution) -> int | None:
    return execution.graph_wall or execution.work_volume or None


def _graph_us(execution: Execution) -> float | None:
    return execution.microseconds or execution.with_waits_us


def _series(source: str, part: str, states: dict[str, list[Execution]]) -> Series:
    cycles = {state: middle(map(_cycles, executions)) for state, executions in states.items()}
    warm = list(filter(None, map(_cycles, states.get(WARM, []))))
    steady = cycles.get(WARM)
    state, typical = next(iter(states.items()))
    return Series(
        source,
        part,
        *MEASURES[source],
        cold=cycles.get(COLD),
        warm=steady,
        warm_executions=len(states.get(WARM, [])),
        warm_spread=(max(warm) - min(warm)) / steady if steady else None,
        average=cycles.get(AVERAGE),
        state=state,
        graph_us=middle(map(_graph_us, typical)),
        call_us=middle(each.call_us for each in typical),
        step=_step(states.get(WARM, []), _cycles if source == HARNESS_LOG else _graph_us),
    )


def _step(warm: list[Execution], elapsed: Callable[[Execution], float | None]) -> Step | None:
    timed = list(filter(elapsed, warm))
    index = step_index([elapsed(each) or 0 for each in timed])
    if index is None:
        return None
    return Step(timed[index].number, middle(map(_graph_us, timed[:index])), middle(map(_graph_us, timed[index:])))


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
