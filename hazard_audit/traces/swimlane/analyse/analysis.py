"""Runs every analysis that a capture's level and files allow."""

from dataclasses import dataclass

from hazard_audit.traces.swimlane.analyse.checks import CYCLES, DEPS_MATCH, Check, run_checks
from hazard_audit.traces.swimlane.analyse.graph import Contradiction, Graph, mended_graph, upstream_graph
from hazard_audit.traces.swimlane.analyse.paths import ObservedPath, StaticPath, observed_path, static_path
from hazard_audit.traces.swimlane.analyse.scheduler import Scheduling, mended_scheduling, upstream_scheduling
from hazard_audit.traces.swimlane.analyse.tasks import Names, Tasks, fold, name_tasks
from hazard_audit.traces.swimlane.model import Capture

_TOLERANCE_TICKS = 2
_MICROSECOND_FILE_TOLERANCE = 40
"""Two ticks of the slowest clock that such a file can come from, in its nanosecond ticks."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """`graph` and the paths are None without dependencies, and `scheduling` below level 2."""

    capture: Capture
    upstream: bool
    tolerance: int
    tasks: Tasks
    names: Names
    checks: list[Check]
    contradictions: list[Contradiction]
    graph: Graph | None
    static: StaticPath | None
    observed: ObservedPath | None
    scheduling: Scheduling | None

    @property
    def makespan(self) -> int:
        return int(self.tasks.end.max())

    @property
    def failed_checks(self) -> list[str]:
        return [check.name for check in self.checks if check.status == "failed"]

    @property
    def graph_fault(self) -> str | None:
        """The failed check, if any, that spoils every figure resting on the dependencies."""
        return next((name for name in self.failed_checks if name in (DEPS_MATCH, CYCLES)), None)

    @property
    def sound_graph(self) -> Graph | None:
        """The graph, if it can say what a change would do. The upstream one cannot: it breaks at barriers."""
        return None if self.upstream or self.graph_fault else self.graph

    def name_of(self, task: int) -> str:
        return self.names.names[int(self.names.of_task[task])]

    def title_of(self, task: int) -> str:
        """`matmul(r2t5)`, as the upstream viewers write it."""
        has_kernel = task < self.tasks.timed or self.tasks.kernels[task].max() >= 0
        return f"{self.name_of(task) if has_kernel else 'untimed'}({self.tasks.labels[task]})"


def analyse(capture: Capture, upstream: bool = False, tolerance: int | None = None) -> Analysis:
    """`upstream` changes the figures only: the validity checks are the same either way."""
    if tolerance is None:
        tolerance = _TOLERANCE_TICKS if capture.clock_hz else _MICROSECOND_FILE_TOLERANCE
    tasks, deps = fold(capture), capture.dependencies
    names = name_tasks(capture, tasks, upstream)
    graph, faults = (None, None) if deps is None else mended_graph(tasks, deps, tolerance)
    if deps is not None and upstream:
        graph = upstream_graph(tasks, deps, tolerance)
    elif deps is not None and len(deps.task_id) and 2 * tasks.listed[: tasks.timed].sum() < tasks.timed:
        graph = None  # It omits most of the tasks that ran, which must not pass for their being independent.
    scheduling = None
    if capture.rows.joined.any():
        scheduling = upstream_scheduling(capture) if upstream else mended_scheduling(capture, tasks, graph)
    analysis = Analysis(
        capture=capture,
        upstream=upstream,
        tolerance=tolerance,
        tasks=tasks,
        names=names,
        checks=run_checks(capture, tasks, names, faults, tolerance),
        contradictions=faults.contradictions if faults else [],
        graph=graph,
        static=None if graph is None else static_path(tasks, graph),
        observed=None if graph is None else observed_path(capture.rows, tasks, graph, tolerance),
        scheduling=scheduling,
    )
    if scheduling and analysis.graph_fault and not upstream:
        scheduling.figures.verdict = None
    return analysis
