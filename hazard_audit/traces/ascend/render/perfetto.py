"""The traces as one file that Perfetto loads, with a track of bubbles above each subcore's pipes."""

from collections.abc import Sequence

import msgspec
import numpy as np

from hazard_audit.common.errors import UserError
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.timing.profile import Profile
from hazard_audit.traces.ascend.model import UNKNOWN, Subcore, Traces, select
from hazard_audit.traces.ascend.pipes import Pipe, Role
from hazard_audit.traces.ascend.render.json import bubble_records
from hazard_audit.traces.chrome import TraceWriter, assign_lanes, read_trace

_Place = tuple[int, int, int]
"""A slice's pid, tid and start."""


class _Original(msgspec.Struct, gc=False):
    args: msgspec.Raw = msgspec.Raw(b"{}")


def export_trace(report: Report) -> str:
    traces = report.launch.traces
    if traces is None:
        raise UserError(f"{report.launch.path}: there is no instruction trace to export")
    return _write(traces, report.profiles).dumps({"dialect": traces.dialect.value, "clock_mhz": traces.clock.mhz})


def _write(traces: Traces, profiles: Sequence[Profile]) -> TraceWriter:
    writer = TraceWriter(traces.clock.mhz)
    arguments = _original_arguments(traces)
    places: dict[int, _Place] = {}
    last_tid = len(profiles)  # Perfetto takes a tid to be unique, and one that equals a pid for its main thread
    for pid, profile in enumerate(profiles, 1):
        writer.process(pid, profile.subcore.name, sort_index=pid)
        last_tid += 1
        _write_bubbles(writer, pid, last_tid, profile)
        last_tid = _write_pipes(writer, pid, last_tid, profile.subcore, arguments, places)
    for subcore in traces.subcores:
        waits = subcore.with_role(Role.WAIT)
        for wait, setter in zip(waits["origin"].tolist(), waits["set_origin"].tolist(), strict=True):
            if setter != UNKNOWN and setter in places:
                writer.flow("flag", *sorted([places[setter], places[wait]], key=lambda place: place[2]))
    return writer


def _original_arguments(traces: Traces) -> list[msgspec.Raw]:
    """The analysis keeps only a few of each event's `args`, so the files are read again."""
    return [event.args for path in traces.files for event in read_trace(path).events(_Original)]


def _write_bubbles(writer: TraceWriter, pid: int, tid: int, profile: Profile) -> None:
    writer.thread(pid, tid, "Bubbles", sort_index=tid)
    for bubble in bubble_records(profile):
        args = {key: value for key, value in msgspec.structs.asdict(bubble).items() if value is not None}
        writer.slice(pid, tid, bubble.subtype, bubble.start_tick, bubble.end_tick, category=bubble.category, args=args)


def _write_pipes(
    writer: TraceWriter,
    pid: int,
    last_tid: int,
    subcore: Subcore,
    arguments: Sequence[msgspec.Raw],
    places: dict[int, _Place],
) -> int:
    """Returns the last tid used, and notes in `places` where each event went."""
    for pipe in Pipe:
        events = np.concatenate([subcore.work[pipe], select(subcore.signals, subcore.signals["pipe"] == pipe)])
        starts, ends, origins, mnemonics = (events[key].tolist() for key in ("start", "end", "origin", "mnemonic"))
        lanes = assign_lanes(starts, ends)
        first_tid, count = last_tid + 1, max(lanes, default=-1) + 1
        for lane in range(count):
            writer.thread(pid, first_tid + lane, f"{pipe.name} {lane}", sort_index=first_tid + lane)
        for start, end, origin, mnemonic, lane in zip(starts, ends, origins, mnemonics, lanes, strict=True):
            writer.slice(pid, first_tid + lane, subcore.mnemonics[mnemonic], start, end, args=arguments[origin])
            places[origin] = (pid, first_tid + lane, start)
        last_tid += count
    return last_tid
