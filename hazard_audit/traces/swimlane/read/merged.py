"""A merged Chrome trace, for when the records that it was made from are gone."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import msgspec

from hazard_audit.traces.chrome import Event, Trace, TrackId
from hazard_audit.traces.swimlane.ids import ID_MODULUS, id_of
from hazard_audit.traces.swimlane.model import NO_KERNEL, Capture
from hazard_audit.traces.swimlane.read.columns import BadValueError, RawId, match_rows, task_ids
from hazard_audit.traces.swimlane.read.machine_view import PROCESS, read_machine_view
from hazard_audit.traces.swimlane.read.microseconds import TimedBlock, TimedPhase, build_capture, embedded_dependencies

# The pids of the views have been reordered, and the views renamed.
_VIEWS = {
    "Worker View": "worker",
    "AICore View": "worker",
    "Scheduler View": "dispatch",
    "AICPU View": "dispatch",
    "AICPU Scheduler": "phases",
    "AICPU Orchestrator": "submits",
    "Host Orchestrator": "submits",
    "Orchestrator": "submits",
}
_SKIPPED_VIEWS = ("Graph Execution",)
_FIRST_CORE_TID, _TIDS_PER_CORE = 10_000, 10
_KERNEL_HINT, _CORE_HINT = re.compile(r"FuncId:(\d{1,9})"), re.compile(r"CoreId:(\d{1,9})")
_LANE = re.compile(r"([A-Za-z]+)_(\d{1,9})")
_PLACEHOLDER_NAME = re.compile(r"task|unknown|·|(func_?|cid)-?\d+(_\w)?|")


class _Arguments(msgspec.Struct, gc=False):
    name: object = None
    block_of: RawId | None = msgspec.field(name="taskId", default=None)
    hint: str = msgspec.field(name="event-hint", default="")
    consumers: str = msgspec.field(name="fanout-hint", default="")
    producers: str = msgspec.field(name="fanin-hint", default="")
    local_setup_us: float | None = None
    phase: str | None = None
    loop_iter: int = 0
    tasks_processed: int = 0
    task_id: RawId | None = None
    run_epoch: int | None = None


class _Event(Event, gc=False):
    bind_id: TrackId | None = None
    args: _Arguments = msgspec.field(default_factory=_Arguments)

    def interval(self) -> tuple[float, float]:
        if self.ts is None or not abs(self.ts) < 1e15 or not abs(self.dur or 0) < 1e15:
            raise BadValueError(f"the bar {self.name!r} has no usable time")
        return self.ts, self.ts + (self.dur or 0)


def read_merged(trace: Trace, path: Path) -> list[Capture]:
    events = trace.events(_Event)
    labels = [event for event in events if event.ph == "M"]
    views = {event.pid: _VIEWS.get(str(event.args.name)) for event in labels if event.name == "process_name"}
    lanes = {(event.pid, event.tid): str(event.args.name) for event in labels if event.name == "thread_name"}
    if "worker" not in views.values():
        if any(event.name == "process_name" and event.args.name == PROCESS for event in labels):
            return read_machine_view(trace, path)
        raise BadValueError(
            f"a Chrome trace, but no process in it is named 'Worker View', 'AICore View' or {PROCESS!r}"
        )
    bars = defaultdict(list)
    for event in events:
        if event.ph == "X":
            bars[views.get(event.pid)].append(event)
    worker_bars = _task_bars(bars["worker"])
    if not worker_bars:
        return []
    if len({(bar.pid, bar.args.run_epoch) for bar in worker_bars}) > 1:
        raise BadValueError("this trace mixes several chips or runs; give their records files instead")
    blocks = [_block(bar, lanes) for bar in worker_bars]
    _add_dispatch_times(blocks, _task_bars(bars["dispatch"]))
    names = _kernel_names(blocks, worker_bars)
    flows = [event for event in events if event.ph in ("s", "f") and views.get(event.pid) == "worker"]
    edges = _edges(bars["worker"], flows)
    phases, submits = _phases(bars["phases"], lanes), _phases(bars["submits"], lanes)
    # With no edge at all, the converter may simply have had no deps.json.
    dependencies = embedded_dependencies(path, edges) if edges else None
    capture = build_capture(path, "merged", blocks, phases, submits, dependencies, {})
    return [replace(capture, kernel_names=names, losses=(*capture.losses, *_unread_views(bars[None], labels)))]


def _unread_views(bars: list[_Event], labels: list[_Event]) -> list[str]:
    """Processes that hold phases or dispatches under a name that is not known."""
    pids = {bar.pid for bar in bars if bar.args.phase or bar.args.block_of is not None}
    names = (str(event.args.name) for event in labels if event.name == "process_name" and event.pid in pids)
    return [f"Left out the process {name!r}, whose name is not known." for name in names if name not in _SKIPPED_VIEWS]


def _task_bars(bars: list[_Event]) -> list[_Event]:
    return sorted((bar for bar in bars if bar.args.block_of is not None), key=lambda bar: (_core(bar), bar.interval()))


def _core(bar: _Event) -> int:
    if found := _CORE_HINT.search(bar.args.hint):
        return int(found[1])
    if isinstance(bar.tid, str):
        raise BadValueError(f"the bar {bar.name!r} names no core")
    return (bar.tid - _FIRST_CORE_TID) // _TIDS_PER_CORE


def _block(bar: _Event, lanes: dict[tuple[TrackId, TrackId], str]) -> TimedBlock:
    lane, kernel = _LANE.match(lanes.get((bar.pid, bar.tid), "")), _KERNEL_HINT.search(bar.args.hint)
    received, end = bar.interval()
    return TimedBlock(
        task_id=bar.args.block_of or 0,
        core_id=_core(bar),
        start_time_us=received + (bar.args.local_setup_us or 0),
        end_time_us=end,
        core_type=lane[1] if lane else "unknown",
        func_id=int(kernel[1]) if kernel else NO_KERNEL,
    )


def _add_dispatch_times(blocks: list[TimedBlock], bars: list[_Event]) -> None:
    block_ids = task_ids([block.task_id for block in blocks]).tolist()
    bar_ids = task_ids([bar.args.block_of or 0 for bar in bars]).tolist()
    matches = match_rows(
        [(block.core_id, task) for block, task in zip(blocks, block_ids, strict=True)],
        [(_core(bar), task) for bar, task in zip(bars, bar_ids, strict=True)],
    )
    for block, match in zip(blocks, matches.tolist(), strict=True):
        if match >= 0:
            block.dispatch_time_us, block.finish_time_us = bars[match].interval()


def _kernel_names(blocks: list[TimedBlock], bars: list[_Event]) -> dict[int, str]:
    """The name of each kernel id. A named bar without an id is given one."""
    names = {}
    spare_ids: dict[str, int] = {}
    first_spare = max(block.func_id for block in blocks) + 1
    for block, bar in zip(blocks, bars, strict=True):
        name = bar.name.rsplit("(", 1)[0]
        if not _PLACEHOLDER_NAME.fullmatch(name):
            if block.func_id == NO_KERNEL:
                block.func_id = spare_ids.setdefault(name, first_spare + len(spare_ids))
            names[block.func_id] = name
    return names


def _edges(bars: list[_Event], flows: list[_Event]) -> list[tuple[RawId, RawId]]:
    """From the hints on the bars and from the arrows: each has edges that the other lacks."""
    edges: list[tuple[RawId, RawId]] = []
    tasks: dict[TrackId | None, RawId] = {}
    for bar in bars:
        task = bar.args.task_id if bar.args.block_of is None else bar.args.block_of
        if task is not None:
            tasks[bar.id] = task
            edges += [(task, consumer) for consumer in _hinted(bar.args.consumers)]
            edges += [(producer, task) for producer in _hinted(bar.args.producers)]
    tasks.pop(None, None)
    ends = {
        (flow.id, flow.ph): tasks[flow.bind_id]
        for flow in flows
        if flow.name in ("dependency", "hb_violation") and flow.bind_id in tasks
    }
    edges += [(task, ends[flow, "f"]) for (flow, end), task in ends.items() if end == "s" and (flow, "f") in ends]
    return list(dict.fromkeys(edges))


def _hinted(hint: str) -> list[int]:
    """The ids in `2: [r2t1, r2t5]`."""
    found = (id_of(label.strip()) for label in hint.partition("[")[2].partition("]")[0].split(","))
    return [task % ID_MODULUS for task in found if task is not None]


def _phases(bars: list[_Event], lanes: dict[tuple[TrackId, TrackId], str]) -> dict[int, list[TimedPhase]]:
    threads = defaultdict(list)
    for bar in bars:
        lane, facts = _LANE.match(lanes.get((bar.pid, bar.tid), "")), bar.args
        if lane and facts.phase:
            phase = TimedPhase(*bar.interval(), facts.phase, facts.loop_iter, facts.tasks_processed)
            phase.task_id = facts.task_id
            threads[int(lane[2])].append(phase)
    return threads
