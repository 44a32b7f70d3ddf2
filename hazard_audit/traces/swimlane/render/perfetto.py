"""A Perfetto trace of one or more captures, with the views and lane numbers that PyPTO users know."""

from collections.abc import Sequence

import numpy as np

from hazard_audit.traces.chrome import TraceWriter, assign_lanes
from hazard_audit.traces.intervals import Ticks, as_ticks
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.graph import Graph
from hazard_audit.traces.swimlane.analyse.loop_budget import MARKER_KINDS, of_kinds
from hazard_audit.traces.swimlane.analyse.overhead import every_engine_overhead, system_overhead
from hazard_audit.traces.swimlane.analyse.paths import ObservedPath, StaticPath
from hazard_audit.traces.swimlane.analyse.tasks import NEVER
from hazard_audit.traces.swimlane.ids import label_of
from hazard_audit.traces.swimlane.model import Integers, Phases

_ORCHESTRATOR, _PHASES, _DISPATCH, _WORKERS, _PATHS, _OVERHEAD = range(1, 7)
_TOP_TO_BOTTOM = (_PATHS, _OVERHEAD, _WORKERS, _DISPATCH, _PHASES, _ORCHESTRATOR)
_PIDS_PER_CAPTURE = 10
_FIRST_TID, _TIDS_PER_OWNER, _FIRST_SPARE_TID = 10_000, 10, 1_000_000
_NS_PER_US = 1000

Anchor = tuple[int, int, float]


def perfetto_trace(analyses: Sequence[Analysis]) -> str:
    """Each capture has its own processes and starts at 0, since the counters of two chips are unrelated."""
    writer = TraceWriter(_NS_PER_US)
    for index, analysis in enumerate(analyses):
        prefix = f"{analysis.capture.label}: " if len(analyses) > 1 else ""
        _Exporter(writer, analysis, index * _PIDS_PER_CAPTURE, prefix).write()
    return writer.dumps()


class _Exporter:
    def __init__(self, writer: TraceWriter, analysis: Analysis, first_pid: int, prefix: str) -> None:
        self._writer, self._analysis, self._first_pid, self._prefix = writer, analysis, first_pid, prefix
        self._capture = capture = analysis.capture
        self._zero = -(capture.launch_ticks or 0)
        self._spare_tid = _FIRST_SPARE_TID
        names, tasks = analysis.names, analysis.tasks
        self._consumers = analysis.graph.declared.reversed().producers_by_task(len(tasks)) if analysis.graph else []
        self._row_titles = [
            f"{names.names[name]}({tasks.labels[task]})"
            for name, task in zip(names.of_row.tolist(), tasks.of_row.tolist(), strict=True)
        ]

    def write(self) -> None:
        analysis, capture = self._analysis, self._capture
        workers = self._process(_WORKERS, "Worker View")
        anchors = self._worker_view(workers)
        if analysis.graph and analysis.static and analysis.observed:
            self._flows(analysis.graph, anchors | self._untimed_tasks(workers, analysis.graph))
            self._paths(analysis.static, analysis.observed)
        if analysis.scheduling:
            self._scheduler_view()
            if analysis.graph:
                self._overhead_counters()
        if len(capture.phases):
            self._phases(self._process(_PHASES, "AICPU Scheduler"), "Sched", capture.phases)
        if len(capture.submits):
            self._phases(self._process(_ORCHESTRATOR, "Orchestrator"), "Orch", capture.submits)

    def _process(self, view: int, name: str) -> int:
        pid = self._first_pid + view
        self._writer.process(pid, self._prefix + name, self._first_pid + _TOP_TO_BOTTOM.index(view))
        return pid

    def _ns(self, ticks: Ticks) -> Ticks:
        return as_ticks(np.rint((ticks - self._zero) * (_NS_PER_US / self._capture.ticks_per_us)))

    def _bars(
        self,
        pid: int,
        owners: Integers,
        owner_names: dict[int, str],
        start: Ticks,
        end: Ticks,
        titles: Sequence[str],
        arguments: Sequence[dict[str, object]],
        first_tid: int = _FIRST_TID,
    ) -> list[Anchor]:
        """Write bars into a lane for each owner, with more lanes where they overlap. Returns where each one starts."""
        starts = self._ns(start)
        ends = np.maximum(self._ns(end), starts + 1)  # An arrow cannot attach to a bar of no length.
        tids = np.zeros(len(starts), np.int64)
        for position, owner in enumerate(np.unique(owners).tolist()):
            own = np.flatnonzero(owners == owner)
            own = own[np.argsort(-ends[own], kind="stable")]
            lanes = assign_lanes(starts[own].tolist(), ends[own].tolist())
            lane_tids = [self._tid(first_tid + _TIDS_PER_OWNER * owner, lane) for lane in range(max(lanes) + 1)]
            for lane, tid in enumerate(lane_tids):
                name = f"{owner_names[owner]} ({lane + 1})" if lane else owner_names[owner]
                self._writer.thread(pid, tid, name, first_tid + _TIDS_PER_OWNER * position + lane)
            tids[own] = np.array(lane_tids)[lanes]
        anchors: list[Anchor] = [(pid, tid, first) for tid, first in zip(tids.tolist(), starts.tolist(), strict=True)]
        for (_, tid, first), last, title, facts in zip(anchors, ends.tolist(), titles, arguments, strict=True):
            self._writer.slice(pid, tid, title, first, last, args=facts)
        return anchors

    def _tid(self, first_lane_tid: int, lane: int) -> int:
        if lane < _TIDS_PER_OWNER and 0 < first_lane_tid < _FIRST_SPARE_TID - _TIDS_PER_OWNER:
            return first_lane_tid + lane
        self._spare_tid += 1
        return self._spare_tid

    def _core_names(self) -> dict[int, str]:
        return {core: self._capture.core_name(core) for core in self._capture.core_types}

    def _row_arguments(self) -> list[dict[str, object]]:
        """Ids go as text, because viewers read numbers as doubles."""
        rows = self._capture.rows
        return [
            {"taskId": str(task_id), "event-hint": f"CoreId:{core}"}
            for task_id, core in zip(rows.task_id.tolist(), rows.core.tolist(), strict=True)
        ]

    def _fanout_hint(self, task: int) -> str:
        labels = [self._analysis.tasks.labels[consumer] for consumer in self._consumers[task]]
        return f"{len(labels)}: [{', '.join(labels)}]"

    def _worker_view(self, pid: int) -> dict[int, Anchor]:
        """Returns the start of each timed task's first bar."""
        analysis, rows, tasks = self._analysis, self._capture.rows, self._analysis.tasks
        arguments, first_rows = self._row_arguments(), tasks.first_row.tolist()
        if analysis.static and analysis.observed:
            on_static, on_observed = set(analysis.static.tasks), set(analysis.observed.tasks)
            slack = analysis.static.slack.tolist()
            for facts, task in zip(arguments, tasks.of_row.tolist(), strict=True):
                facts["slack_us"] = self._capture.microseconds(slack[task])
                facts["static_path"], facts["observed_path"] = task in on_static, task in on_observed
            for task, row in enumerate(first_rows):
                arguments[row]["fanout-hint"] = self._fanout_hint(task)
        anchors = self._bars(pid, rows.core, self._core_names(), rows.start, rows.end, self._row_titles, arguments)
        return {task: anchors[row] for task, row in enumerate(first_rows)}

    def _untimed_tasks(self, pid: int, graph: Graph) -> dict[int, Anchor]:
        """A mark where the scheduler passed each one, or else where it became ready. An allocation has neither."""
        tasks, capture = self._analysis.tasks, self._capture
        passed = tasks.last_record(capture.phases, of_kinds(capture, MARKER_KINDS))
        moment = np.where(passed > NEVER, passed, graph.ready)
        placed = [task for task in range(tasks.timed, len(tasks)) if moment[task] > NEVER]
        titles = [self._analysis.title_of(task) for task in placed]
        arguments: list[dict[str, object]] = [
            {"task_id": str(tasks.ids[task]), "fanout-hint": self._fanout_hint(task)} for task in placed
        ]
        lane, at = np.zeros(len(placed), np.int64), moment[placed]
        anchors = self._bars(pid, lane, {0: "Untimed"}, at, at, titles, arguments, first_tid=1)
        return dict(zip(placed, anchors, strict=True))

    def _flows(self, graph: Graph, anchors: dict[int, Anchor]) -> None:
        hazards = {
            (found.producer if found.through is None else found.through, found.consumer)
            for found in self._analysis.contradictions
        }
        for edge in zip(graph.declared.producer.tolist(), graph.declared.consumer.tolist(), strict=True):
            source, target = anchors.get(edge[0]), anchors.get(edge[1])
            if source and target and source != target:
                name = "hazard" if edge in hazards else "dependency"
                if source[2] > target[2]:  # Viewers drop an arrow that points back in time.
                    source, target, name = target, source, f"{name} (drawn backwards)"
                self._writer.flow(name, source, target)

    def _paths(self, static: StaticPath, observed: ObservedPath) -> None:
        analysis, tasks = self._analysis, self._analysis.tasks
        stalled = np.flatnonzero(observed.stall)
        computes = np.array(observed.tasks)[observed.compute > 0]
        after_stall = tasks.start[observed.tasks][stalled]
        start = np.concatenate(
            [
                tasks.start[static.tasks],
                tasks.end[computes] - observed.compute[observed.compute > 0],
                after_stall - observed.stall[stalled],
            ]
        )
        end = np.concatenate([tasks.end[static.tasks], tasks.end[computes], after_stall])
        titles = [*map(analysis.title_of, [*static.tasks, *computes]), *(observed.kinds[step] for step in stalled)]
        lanes = (np.arange(len(titles)) >= len(static.tasks)).astype(np.int64)
        names = {0: "Static critical path", 1: "Observed path"}
        self._bars(self._process(_PATHS, "Critical paths"), lanes, names, start, end, titles, [{}] * len(titles))

    def _scheduler_view(self) -> None:
        rows, arguments = self._capture.rows, self._row_arguments()
        joined = np.flatnonzero(rows.joined)
        self._bars(
            self._process(_DISPATCH, "Scheduler View"),
            rows.core[joined],
            self._core_names(),
            rows.dispatch[joined],
            rows.finish[joined],
            [self._row_titles[row] for row in joined],
            [arguments[row] for row in joined],
        )

    def _overhead_counters(self) -> None:
        assert self._analysis.scheduling is not None
        pid, engines = self._process(_OVERHEAD, "Scheduler overhead"), self._analysis.scheduling.engines
        tracks = {f"{kind.upper()} overhead": engine.overhead for kind, engine in engines.items()}
        tracks |= {"every-engine overhead": every_engine_overhead(engines), "system overhead": system_overhead(engines)}
        for name, spells in tracks.items():
            changes = self._ns(np.column_stack([spells.starts, spells.ends]).ravel()).tolist()
            samples = {0: 0} | {ns: 1 - index % 2 for index, ns in enumerate(changes)}
            self._writer.counter(pid, name, samples.items())

    def _phases(self, pid: int, thread_name: str, phases: Phases) -> None:
        titles, arguments = [], []
        columns = (phases.kind, phases.loop, phases.processed, phases.has_task, phases.task_id)
        for kind, loop, processed, has_task, task_id in zip(*(column.tolist() for column in columns), strict=True):
            facts: dict[str, object] = {"phase": kind}
            if loop or processed:
                facts |= {"loop_iter": loop, "tasks_processed": processed}
            if has_task:
                facts["task_id"] = str(task_id)
            titles.append(f"{kind}({label_of(task_id)})" if has_task else kind)
            arguments.append(facts)
        names = {thread: f"{thread_name}_{thread}" for thread in np.unique(phases.thread).tolist()}
        self._bars(pid, phases.thread, names, phases.start, phases.end, titles, arguments)
