"""Layout A: task objects timed in decimal microseconds. A merged trace is read by turning it into these."""

from pathlib import Path

import msgspec
import numpy as np

from hazard_audit.traces.swimlane.model import NO_KERNEL, Capture, Dependencies
from hazard_audit.traces.swimlane.read.columns import (
    MICROSECOND_FILE_ZERO,
    Phase,
    RawId,
    RawRows,
    ThreadPhases,
    assemble,
    counters,
    integers,
    nanoseconds,
    task_ids,
)


class TimedBlock(msgspec.Struct, gc=False):
    task_id: RawId
    core_id: int
    start_time_us: float
    end_time_us: float
    core_type: str = "unknown"
    func_id: int = NO_KERNEL
    dispatch_time_us: float | None = None
    finish_time_us: float | None = None
    fanout: list[RawId] | None = None


class TimedPhase(msgspec.Struct, gc=False):
    start_time_us: float
    end_time_us: float
    phase: str = "submit"
    loop_iter: int = 0
    tasks_processed: int = 0
    pop_hit: int = -1
    pop_miss: int = -1
    task_id: RawId | None = None


Threads = list[list[TimedPhase] | TimedPhase]
"""A list for each thread. Builds with a single orchestrator wrote its records without the outer list."""


class MicrosecondFile(msgspec.Struct):
    tasks: list[TimedBlock]
    core_to_thread: list[int] | None = None
    aicpu_scheduler_phases: Threads | None = None
    aicpu_orchestrator_phases: Threads | None = None


def read_layout_a(file: MicrosecondFile, path: Path) -> list[Capture]:
    if not file.tasks:
        return []
    edges = [(block.task_id, consumer) for block in file.tasks for consumer in block.fanout or ()]
    has_fanout = any(block.fanout is not None for block in file.tasks)
    return [
        build_capture(
            path,
            "A",
            file.tasks,
            _by_thread(file.aicpu_scheduler_phases or []),
            _by_thread(file.aicpu_orchestrator_phases or []),
            embedded_dependencies(path, edges) if has_fanout else None,
            dict(enumerate(file.core_to_thread or [])),
        )
    ]


def _by_thread(threads: Threads) -> dict[int, list[TimedPhase]]:
    loose = [entry for entry in threads if isinstance(entry, TimedPhase)]
    return {0: loose} if loose else {thread: entry for thread, entry in enumerate(threads) if isinstance(entry, list)}


def embedded_dependencies(path: Path, edges: list[tuple[RawId, RawId]]) -> Dependencies:
    producers, consumers = task_ids([edge[0] for edge in edges]), task_ids([edge[1] for edge in edges])
    return Dependencies(path, producers, consumers, np.ones(len(edges), bool), may_miss_edges=True)


def build_capture(
    path: Path,
    layout: str,
    blocks: list[TimedBlock],
    phases: dict[int, list[TimedPhase]],
    submits: dict[int, list[TimedPhase]],
    dependencies: Dependencies | None,
    core_to_thread: dict[int, int],
) -> Capture:
    raw = RawRows(
        core=integers([block.core_id for block in blocks], "a core id"),
        task_id=task_ids([block.task_id for block in blocks]),
        kernel=integers([block.func_id for block in blocks], "func_id"),
        start=counters([nanoseconds(block.start_time_us) for block in blocks], "a start time"),
        end=counters([nanoseconds(block.end_time_us) for block in blocks], "an end time"),
        # At level 1 the writer fills both times with 0.
        joined=np.array([block.dispatch_time_us is not None and bool(block.finish_time_us) for block in blocks]),
        dispatch=counters([nanoseconds(block.dispatch_time_us or 0) for block in blocks], "a dispatch time"),
        finish=counters([nanoseconds(block.finish_time_us or 0) for block in blocks], "a finish time"),
    )
    tables = assemble(raw, _in_ticks(phases), _in_ticks(submits))
    return Capture(
        path=path,
        layout=layout,
        clock_hz=None,
        origin=tables.origin - MICROSECOND_FILE_ZERO,
        core_types={block.core_id: block.core_type.strip().lower() for block in blocks},
        rows=tables.rows,
        phases=tables.phases,
        submits=tables.submits,
        core_to_thread=core_to_thread,
        losses=tables.losses,
        dependencies=dependencies,
    )


def _in_ticks(threads: dict[int, list[TimedPhase]]) -> ThreadPhases:
    def convert(phase: TimedPhase) -> Phase:
        return Phase(
            start_cycles=nanoseconds(phase.start_time_us),
            end_cycles=nanoseconds(phase.end_time_us),
            kind=phase.phase.removeprefix("orch_"),
            loop_iter=phase.loop_iter,
            tasks_processed=phase.tasks_processed,
            pop_hit=phase.pop_hit,
            pop_miss=phase.pop_miss,
            task_id=phase.task_id,
        )

    return [(thread, [convert(phase) for phase in phases]) for thread, phases in sorted(threads.items())]
