"""Every elapsed time that a run's files give. Work volume is none."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from hazard_audit.traces.htp.analyse.executions import MEASURES, by_graph, middle
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.measurement import (
    ALL,
    GRAPH_PHASE,
    GRAPH_TIME,
    GRAPH_WALL,
    PER_CALL,
    TIME_WITH_WAITS,
    TOTAL,
    Measurement,
)
from hazard_audit.traces.htp.model import PROFILE, Execution


@dataclass(frozen=True)
class Timing:
    """Repeats of one measure, in order. The figure holds their median and their labels; its field is the basis."""

    figure: Measurement
    samples: list[float]
    cycles_per_us: float | None = None

    @property
    def state(self) -> str | None:
        return self.figure.conditions.scenario.get("state")


def timings_of(report: Report) -> list[Timing]:
    if report.run.measurements:
        return _written(report.run.measurements)
    timings = list(_executed(report))
    # The summary of a log with reps repeats its series.
    if report.cores and not (report.run.harness and timings):
        slowest = max(report.cores, key=lambda core: core.graph_wall)
        figure = Measurement(slowest.graph_wall, GRAPH_WALL, report.conditions)
        timings.append(Timing(figure, [figure.value], slowest.cycles_per_us))
    return [timing for timing in timings if timing.figure.value]


def _times(execution: Execution) -> dict[str, float | None]:
    if execution.source == PROFILE:
        return {GRAPH_TIME: execution.microseconds, TIME_WITH_WAITS: execution.with_waits_us}
    return {GRAPH_WALL: execution.graph_wall}


def _executed(report: Report) -> Iterator[Timing]:
    for (source, part), states in by_graph(each.execution for each in report.executions).items():
        _, statistic = MEASURES[source]
        for state, executions in states.items():
            conditions = report.conditions.with_state(state)
            clock = middle(e.graph_wall / e.microseconds for e in executions if e.graph_wall and e.microseconds)
            for basis in _times(executions[0]):
                samples = [time for each in executions if (time := _times(each)[basis])]
                figure = Measurement(middle(samples) or 0, basis, conditions, statistic=statistic, part=part)
                yield Timing(figure, samples, clock)


def _written(measurements: list[Measurement]) -> list[Timing]:
    """Walls with the same labels are repeats. Walls of several problems are told apart as graphs are."""
    groups: dict[tuple[str, str | None, str], list[Measurement]] = {}
    for each in measurements:
        if (each.field, each.category) == (GRAPH_WALL, ALL) and each.statistic in (TOTAL, GRAPH_PHASE, PER_CALL):
            scenario = dict(each.conditions.scenario)
            state = scenario.pop("state", None)
            problem = f"{each.conditions.shape}, {replace(each.conditions, scenario=scenario).scenario_text()}"
            groups.setdefault((problem, state, each.statistic), []).append(each)
    several = len({problem for problem, _, _ in groups}) > 1
    timings = []
    for (problem, _, _), group in groups.items():
        samples = [each.value for each in group]
        timings.append(Timing(replace(group[0], value=middle(samples) or 0, part=problem if several else ""), samples))
    return timings
