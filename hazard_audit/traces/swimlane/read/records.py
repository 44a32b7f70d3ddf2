"""Layouts B and C: rows of counter ticks, with one capture for each run epoch."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from hazard_audit.common.text import counted
from hazard_audit.traces.swimlane.model import HOST_BUILD_GRAPH, NO_KERNEL, Capture, HostClock
from hazard_audit.traces.swimlane.read.columns import (
    BadValueError,
    Phase,
    RawRows,
    Tables,
    ThreadPhases,
    assemble,
    counters,
    integers,
    match_rows,
    task_ids,
)

Row = tuple[int, ...]
_CORE_ROW_WIDTHS, _SCHEDULER_ROW_WIDTHS = (5, 6, 7), (4, 5)


class _Anchor(msgspec.Struct):
    position: str = ""
    host_before_ns: int | None = None
    host_after_ns: int | None = None
    device_cycles: int | None = None
    error: object = None


class _Anchors(msgspec.Struct):
    samples: list[_Anchor] = []


class _HostCapture(msgspec.Struct):
    dropped_records: int | None = None


class Metadata(msgspec.Struct):
    clock_freq_hz: Annotated[float, msgspec.Meta(ge=1, le=1e12)] | None = None
    core_types: list[str] = []
    core_to_thread: list[int] | None = None
    runtime: str | None = None
    orchestrator_source: str | None = None
    clock_anchors: _Anchors | None = None
    host_capture: _HostCapture | None = None


class _Metric(msgspec.Struct, gc=False):
    record_index: int
    pop_hit: int = -1
    pop_miss: int = -1


class _StreamCapture(msgspec.Struct):
    dropped: int = 0
    truncated: bool = False


class _Stream(msgspec.Struct):
    scheduler_id: int
    records: list[Phase] = []
    metrics: list[_Metric] = []
    capture: _StreamCapture | None = None


class _Streams(msgspec.Struct):
    streams: list[_Stream] = []


class _SchedulerTasks(msgspec.Struct):
    records: list[Row] = []


class _HostPhase(msgspec.Struct, gc=False):
    start_host_ns: int
    end_host_ns: int
    task_id: int | str | None = None
    phase: str = "submit"
    run_epoch: int | None = None


class RecordsFile(msgspec.Struct):
    aicore_tasks: list[Row]
    metadata: Metadata
    chip_swimlane_level: int | None = None
    l2_swimlane_level: int | None = None
    aicpu_tasks: list[Row] | None = None
    scheduler_tasks: _SchedulerTasks | None = None
    aicpu_scheduler_phases: list[list[Phase]] | None = None
    scheduler_records: _Streams | None = None
    aicpu_orchestrator_phases: list[list[Phase]] | None = None
    host_orchestrator_phases: list[list[_HostPhase]] | None = None
    host_device_uploads: list[_HostPhase] | None = None


def read_records(file: RecordsFile, path: Path) -> list[Capture]:
    metadata = file.metadata
    if metadata.clock_freq_hz is None:
        raise BadValueError("metadata.clock_freq_hz is missing")
    frequency = round(metadata.clock_freq_hz)
    scheduler_rows = file.scheduler_tasks.records if file.scheduler_tasks else file.aicpu_tasks or []
    width = _width(file.aicore_tasks, _CORE_ROW_WIDTHS, "aicore_tasks")
    scheduler_width = _width(scheduler_rows, _SCHEDULER_ROW_WIDTHS, "the scheduler's task table")
    if file.aicore_tasks and scheduler_rows and (width == 7) != (scheduler_width == 5):
        raise BadValueError("only one of its two task tables has a run_epoch column")
    core_epochs, scheduler_epochs = _by_epoch(file.aicore_tasks, width == 7), _by_epoch(scheduler_rows, width == 7)
    host_clock = _host_clock(metadata, frequency)
    phases = _phases_by_epoch(_scheduler_phases(file), list(core_epochs))
    submits = _phases_by_epoch(_submits(file, host_clock, frequency), list(core_epochs))
    stated_losses = _stated_losses(file) + [
        f"Epoch {epoch} has scheduler rows but no core rows." for epoch in scheduler_epochs if epoch not in core_epochs
    ]
    captures = []
    for epoch, core_rows in core_epochs.items():
        raw, orphans = _join(core_rows, scheduler_epochs.get(epoch, []))
        tables = assemble(raw, phases[epoch], submits[epoch])
        unmatched = [f"No core row for {counted(orphans, 'scheduler row')}."] if orphans else []
        captures.append(
            Capture(
                path=path,
                layout=("C" if width == 7 or file.scheduler_tasks or file.scheduler_records else "B") + str(width),
                clock_hz=frequency,
                origin=tables.origin,
                core_types=dict.fromkeys(np.unique(raw.core).tolist(), "unknown")
                | {core: name.strip().lower() for core, name in enumerate(metadata.core_types)},
                rows=tables.rows,
                phases=tables.phases,
                submits=tables.submits,
                core_to_thread=dict(enumerate(metadata.core_to_thread or [])),
                epoch=epoch,
                runtime=metadata.runtime or (HOST_BUILD_GRAPH if metadata.orchestrator_source == "host" else None),
                host_clock=host_clock,
                losses=(*tables.losses, *unmatched, *stated_losses, *_missing_sections(file, tables)),
            )
        )
    return captures


def _width(rows: list[Row], allowed: tuple[int, ...], what: str) -> int:
    width = len(rows[0]) if rows else allowed[0]
    for index, row in enumerate(rows):
        if len(row) != width or width not in allowed:
            expected = width if width in allowed else " or ".join(map(str, allowed))
            raise BadValueError(f"row {index + 1} of {what} has {counted(len(row), 'column')}; expected {expected}")
    return width


def _by_epoch(rows: list[Row], has_epochs: bool) -> dict[int | None, list[Row]]:
    if not has_epochs:
        return {None: rows} if rows else {}
    groups = defaultdict(list)
    for row in rows:
        groups[row[-1]].append(row)
    return {epoch: groups[epoch] for epoch in sorted(groups)}


def _phases_by_epoch(threads: ThreadPhases, epochs: list[int | None]) -> dict[int | None, ThreadPhases]:
    """A record without an epoch can be placed only when the file holds a single run."""
    if epochs == [None]:
        return {None: threads}
    sole_epoch = epochs[0] if len(epochs) == 1 else None
    result: dict[int | None, ThreadPhases] = defaultdict(list)
    for thread, phases in threads:
        groups = defaultdict(list)
        for phase in phases:
            groups[sole_epoch if phase.run_epoch is None else phase.run_epoch].append(phase)
        for epoch, group in groups.items():
            result[epoch].append((thread, group))
    return result


def _join(core_rows: list[Row], scheduler_rows: list[Row]) -> tuple[RawRows, int]:
    """The rows, and how many scheduler rows found no core row. A task can visit a core twice, so its id is no key."""
    match = match_rows([(row[0], row[2]) for row in core_rows], [row[:2] for row in scheduler_rows])
    raw = RawRows(
        core=integers([row[0] for row in core_rows], "a core id"),
        task_id=task_ids([row[1] for row in core_rows]),
        kernel=np.full(len(core_rows), NO_KERNEL),
        start=counters([row[3] for row in core_rows], "a start time"),
        end=counters([row[4] for row in core_rows], "an end time"),
        joined=match >= 0,
        # A row without a match has -1, and so takes the 0 at the end.
        dispatch=counters([row[2] for row in scheduler_rows] + [0], "a dispatch time")[match],
        finish=counters([row[3] for row in scheduler_rows] + [0], "a finish time")[match],
    )
    return raw, len(scheduler_rows) - int(raw.joined.sum())


def _scheduler_phases(file: RecordsFile) -> ThreadPhases:
    if not file.scheduler_records:
        return list(enumerate(file.aicpu_scheduler_phases or []))
    for stream in file.scheduler_records.streams:
        for metric in stream.metrics:
            if not 0 <= metric.record_index < len(stream.records):
                raise BadValueError(f"scheduler {stream.scheduler_id} has a metric for a record that it lacks")
            record = stream.records[metric.record_index]
            record.pop_hit, record.pop_miss = max(record.pop_hit, metric.pop_hit), max(record.pop_miss, metric.pop_miss)
    # Empty streams are left out of the file, so a stream's position says nothing.
    return [(stream.scheduler_id, stream.records) for stream in file.scheduler_records.streams]


def _host_clock(metadata: Metadata, frequency: int) -> HostClock | None:
    """From the sample with the shortest round trip before the run, and the one after it."""
    trips: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
    for sample in metadata.clock_anchors.samples if metadata.clock_anchors else []:
        if sample.host_before_ns and sample.host_after_ns and sample.device_cycles and not sample.error:
            middle = (sample.host_before_ns + sample.host_after_ns) // 2
            trips[sample.position].append((sample.host_after_ns - sample.host_before_ns, sample.device_cycles, middle))
    before, after = trips["pre_host_orchestration"], trips["post_device_execution"]
    if not (before and after):
        return None
    (_, first_tick, first_ns), (_, last_tick, last_ns) = min(before), min(after)
    # Anchors that imply another clock rate altogether are broken.
    nominal_ns = (last_tick - first_tick) * 10**9 // frequency
    plausible = 0 < nominal_ns < 2 * (last_ns - first_ns) < 4 * nominal_ns
    return HostClock(first_tick, first_ns, last_tick, last_ns, frequency) if plausible else None


def _submits(file: RecordsFile, clock: HostClock | None, frequency: int) -> ThreadPhases:
    lanes: list[Sequence[_HostPhase]] = [*(file.host_orchestrator_phases or []), file.host_device_uploads or []]
    if not any(lanes) or not file.aicore_tasks:
        return list(enumerate(file.aicpu_orchestrator_phases or []))
    if clock is None:
        # All that is known is that the host finishes before the device starts.
        tick = min((row[3] for row in file.aicore_tasks if row[3]), default=0)
        ns = max(phase.end_host_ns for lane in lanes for phase in lane)
        clock = HostClock(tick, ns, tick + frequency, ns + 10**9, frequency)

    def on_device(phase: _HostPhase) -> Phase:
        start, end = (max(clock.to_tick(ns), 0) for ns in (phase.start_host_ns, phase.end_host_ns))
        return Phase(start, end, f"host_{phase.phase}", task_id=phase.task_id, run_epoch=phase.run_epoch)

    return [(thread, [on_device(phase) for phase in lane]) for thread, lane in enumerate(lanes)]


def _stated_losses(file: RecordsFile) -> list[str]:
    losses = []
    for stream in file.scheduler_records.streams if file.scheduler_records else []:
        if stream.capture and stream.capture.dropped:
            losses.append(f"Scheduler {stream.scheduler_id} dropped {counted(stream.capture.dropped, 'record')}.")
        elif stream.capture and stream.capture.truncated:
            losses.append(f"The records of scheduler {stream.scheduler_id} are truncated.")
    if file.metadata.host_capture and (dropped := file.metadata.host_capture.dropped_records):
        losses.append(f"The host dropped {counted(dropped, 'orchestrator record')}.")
    return losses


def _missing_sections(file: RecordsFile, tables: Tables) -> list[str]:
    level = file.chip_swimlane_level or file.l2_swimlane_level or 1
    sections = (
        (2, "dispatch times", tables.rows.joined.any()),
        (3, "scheduler phases", len(tables.phases)),
        (4, "orchestrator submits", len(tables.submits)),
    )
    return [
        f"The file says level {level} but holds no {name}."
        for needs, name, present in sections
        if level >= needs and not present
    ]
