"""Checked conversion of decoded values into columns, and the assembly of a capture's tables from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from hazard_audit.common.text import counted
from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.ids import ID_MODULUS
from hazard_audit.traces.swimlane.model import NANOSECOND_TICKS_PER_US, Ids, Integers, Mask, Phases, Rows

Counters = NDArray[np.uint64]
RawId = int | str

LONGEST_SPAN_TICKS = 1 << 44
"""Nearly five hours at 1 GHz. Sums of such spans still fit in 64 bits."""
MICROSECOND_FILE_ZERO = 1 << 62
"""Added to the times of a file in microseconds, which can be negative."""
_RUNNING_COUNTER = 10**9
_LARGEST_SMALL_INTEGER = 1 << 40


class BadValueError(ValueError):
    """Well-formed JSON that cannot be a capture. Whoever opened the file adds its name."""


class Phase(msgspec.Struct, gc=False):
    """A scheduler or orchestrator record of layouts B and C. The other readers convert theirs to this."""

    start_cycles: int
    end_cycles: int
    kind: str = "submit"
    loop_iter: int = 0
    tasks_processed: int = 0
    pop_hit: int = -1
    pop_miss: int = -1
    task_id: RawId | None = None
    run_epoch: int | None = None


ThreadPhases = list[tuple[int, Sequence[Phase]]]


def task_ids(values: Sequence[RawId]) -> Ids:
    try:
        return np.array([int(value) % ID_MODULUS for value in values], dtype=np.uint64)
    except ValueError as error:
        raise BadValueError(f"a task id is not a whole number ({error})") from error


def counters(values: Sequence[int], what: str) -> Counters:
    try:
        return np.array(values, dtype=np.uint64)
    except OverflowError as error:
        raise BadValueError(f"{what} must be between 0 and 2^64 - 1") from error


def integers(values: Sequence[Any], what: str) -> Integers:
    try:
        column = np.array(values, dtype=np.int64)
    except OverflowError:
        column = None
    if column is None or ((column > _LARGEST_SMALL_INTEGER) | (column < -_LARGEST_SMALL_INTEGER)).any():
        raise BadValueError(f"{what} is out of range")
    return column


def nanoseconds(microseconds: float) -> int:
    """Decimal microseconds as counter ticks."""
    if not abs(microseconds) < 1e15:
        raise BadValueError(f"the time {microseconds} µs is out of range")
    return round(microseconds * NANOSECOND_TICKS_PER_US) + MICROSECOND_FILE_ZERO


def match_rows(keys: Sequence[tuple[int, ...]], other_keys: Sequence[tuple[int, ...]]) -> Integers:
    """For each key, its position in `other_keys` or -1. Keys that repeat are paired in order."""
    first: dict[tuple[int, ...], int] = {}
    following = [-1] * len(other_keys)
    for position in reversed(range(len(other_keys))):
        following[position] = first.get(other_keys[position], -1)
        first[other_keys[position]] = position
    matches = []
    for key in keys:
        matches.append(position := first.get(key, -1))
        if position >= 0:
            first[key] = following[position]
    return np.array(matches, dtype=np.int64)


@dataclass(frozen=True)
class Tables:
    origin: int
    rows: Rows
    phases: Phases
    submits: Phases
    losses: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RawRows:
    """Rows in the file's own counter values. `dispatch` and `finish` mean nothing where `joined` is false."""

    core: Integers
    task_id: Ids
    kernel: Integers
    start: Counters
    end: Counters
    joined: Mask
    dispatch: Counters
    finish: Counters


def assemble(raw: RawRows, phases: ThreadPhases, submits: ThreadPhases) -> Tables:
    """Drop the records whose times cannot be right, say so, and count time from the first kernel."""
    # Writers leave 0 for a time that they did not take. Only a counter that has just started can really read 0.
    least = int(raw.end.max(initial=0) > _RUNNING_COUNTER and raw.end[raw.end > 0].min() > _RUNNING_COUNTER)
    usable = (raw.start >= least) & (raw.end >= raw.start)
    if not usable.any():
        raise BadValueError("every task row ends before it starts or has no start time")
    origin = int(raw.start[usable].min())
    joined = (raw.joined & (raw.dispatch >= least) & (raw.finish >= raw.dispatch) & (raw.finish > 0))[usable]
    start, end = raw.start[usable], raw.end[usable]
    rows = Rows(
        core=raw.core[usable],
        task_id=raw.task_id[usable],
        start=_since(origin, start),
        end=_since(origin, end),
        kernel=raw.kernel[usable],
        joined=joined,
        dispatch=_since(origin, np.where(joined, raw.dispatch[usable], start)),
        finish=_since(origin, np.where(joined, raw.finish[usable], end)),
    )
    phase_table, submit_table = _phase_table(phases, origin, least), _phase_table(submits, origin, least)
    bad_records = sum(len(records) for _, records in phases + submits) - len(phase_table) - len(submit_table)
    losses = [
        f"Left out {counted(count, noun)} with no start time, or an end before the start."
        for count, noun in ((int((~usable).sum()), "core row"), (bad_records, "phase record"))
        if count
    ]
    if joined.any() and not joined.all():
        losses.append(f"No dispatch and finish time for {counted(int((~joined).sum()), 'core row')}.")
    return Tables(origin, rows, phase_table, submit_table, tuple(losses))


def _since(origin: int, values: Counters) -> Ticks:
    if len(values) and max(int(values.max()) - origin, origin - int(values.min())) > LONGEST_SPAN_TICKS:
        raise BadValueError("its times lie more than 2^44 ticks apart, so they are not from one clock and one run")
    return (values - np.uint64(origin)).astype(np.int64)


def _phase_table(threads: ThreadPhases, origin: int, least: int) -> Phases:
    usable = [[phase for phase in phases if least <= phase.start_cycles <= phase.end_cycles] for _, phases in threads]
    records = [phase for phases in usable for phase in phases]
    thread_ids = integers([thread for thread, _ in threads], "a thread id")
    return Phases(
        thread=np.repeat(thread_ids, np.array([len(phases) for phases in usable], dtype=np.int64)),
        kind=np.array([phase.kind for phase in records], dtype=object),
        start=_since(origin, counters([phase.start_cycles for phase in records], "a phase's start")),
        end=_since(origin, counters([phase.end_cycles for phase in records], "a phase's end")),
        loop=integers([phase.loop_iter for phase in records], "loop_iter"),
        processed=integers([phase.tasks_processed for phase in records], "tasks_processed"),
        pop_hit=integers([phase.pop_hit for phase in records], "pop_hit"),
        pop_miss=integers([phase.pop_miss for phase in records], "pop_miss"),
        has_task=np.array([phase.task_id is not None for phase in records], dtype=bool),
        task_id=task_ids([phase.task_id or 0 for phase in records]),
    )
