"""The merged trace that CANN's PyPTO writes: a lane for each core, and arrows that are placed by time alone."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import msgspec

from hazard_audit.common.text import counted
from hazard_audit.traces.chrome import Event, Trace, TrackId
from hazard_audit.traces.swimlane.model import MACHINE_VIEW, NANOSECOND_TICKS_PER_US, NO_KERNEL, Capture
from hazard_audit.traces.swimlane.read.columns import BadValueError, RawId
from hazard_audit.traces.swimlane.read.microseconds import TimedBlock, build_capture, embedded_dependencies

PROCESS = "Machine View"
_ARROW, _NO_CORE = "machine-view-last-dep", "Fake Core"
_LANE, _KERNEL = re.compile(r"([A-Za-z]+)_(\d{1,9})"), re.compile(r"[^(]*\((.+)\)\s*")
_LATEST_US = 1e16
_ROUNDING_US = 0.001
_TAIL_INSET_US = 0.1
"""An arrow leaves its bar up to this long before the end, which is before the start of a very short bar."""

_Half = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]
_Track = tuple[TrackId, TrackId]


class _Arguments(msgspec.Struct, gc=False):
    name: object = None
    task: _Half | None = msgspec.field(name="taskId", default=None)
    sequence: _Half = msgspec.field(name="seqNo", default=0)


class _Event(Event, gc=False):
    args: _Arguments = msgspec.field(default_factory=_Arguments)

    def time(self) -> float:
        if self.ts is None or not abs(self.ts) < _LATEST_US or not abs(self.dur or 0) < _LATEST_US:
            raise BadValueError(f"the event {self.name!r} has no usable time")
        return self.ts


@dataclass(frozen=True)
class _Bar:
    task: int
    name: str
    start: float
    end: float


def read_machine_view(trace: Trace, path: Path) -> list[Capture]:
    events = trace.events(_Event)
    pids = {event.pid for event in events if event.name == "process_name" and event.args.name == PROCESS}
    events = [event for event in events if event.pid in pids]
    lanes = {(event.pid, event.tid): str(event.args.name) for event in events if event.name == "thread_name"}
    slices = [event for event in events if event.ph == "X"]
    if len({event.pid for event in slices}) > 1:
        raise BadValueError(f"this trace has several processes named {PROCESS!r}; give one run at a time")
    # The times are absolute, and so large that adding a duration to one would round it.
    zero = int(min((event.time() for event in slices), default=0))
    bars: dict[_Track, list[_Bar]] = defaultdict(list)
    for event in slices:
        bars[event.pid, event.tid].append(_bar(event, zero))
    cores = _cores(lanes)
    blocks, kernels = _blocks(bars, lanes, cores)
    if not blocks:
        return []
    edges, loose = _edges([event for event in events if _ARROW in (event.name, event.cat)], bars, zero)
    dependencies = embedded_dependencies(path, edges) if edges else None
    capture = build_capture(path, MACHINE_VIEW, blocks, {}, {}, dependencies, {})
    losses = [f"Left out {counted(loose, 'dependency arrow')} without a task at both ends."] if loose else []
    return [
        replace(
            capture,
            origin=capture.origin + zero * NANOSECOND_TICKS_PER_US,
            core_types={core: _type_of(lane) for lane, core in cores.items()},
            core_names={core: lane for lane, core in cores.items()},
            kernel_names={kernel: name for name, kernel in kernels.items()},
            losses=(*capture.losses, *losses),
        )
    ]


def _bar(event: _Event, zero: int) -> _Bar:
    if event.args.task is None:
        raise BadValueError(f"the bar {event.name!r} has no taskId")
    start = event.time() - zero
    return _Bar(event.args.sequence << 32 | event.args.task, event.name, start, start + (event.dur or 0))


def _type_of(lane: str) -> str:
    return lane.partition("_")[0].lower()


def _cores(lanes: dict[_Track, str]) -> dict[str, int]:
    """An id for each core, idle ones included. A core whose bars overlap has two lanes of one name."""
    found = {(match[1], int(match[2]), lane) for lane in lanes.values() if (match := _LANE.fullmatch(lane))}
    return {lane: core for core, (_, _, lane) in enumerate(sorted(found))}


def _blocks(
    bars: dict[_Track, list[_Bar]], lanes: dict[_Track, str], cores: dict[str, int]
) -> tuple[list[TimedBlock], dict[str, int]]:
    """The writer makes up times for tasks that never ran, and draws them on no core. They stay untimed."""
    blocks = []
    kernels: dict[str, int] = {}
    for track, own in bars.items():
        lane = lanes.get(track, "")
        if lane.startswith(_NO_CORE):
            continue
        if lane not in cores:
            raise BadValueError(f"the bar {own[0].name!r} is in the lane {lane or track[1]!r}, not in AIC_n or AIV_n")
        for bar in own:
            named = _KERNEL.fullmatch(bar.name)
            kernel = kernels.setdefault(named[1], len(kernels)) if named else NO_KERNEL
            blocks.append(TimedBlock(bar.task, cores[lane], bar.start, bar.end, _type_of(lane), kernel))
    return blocks, kernels


class _Lane:
    def __init__(self, bars: list[_Bar]) -> None:
        self._by_end = sorted(bars, key=lambda bar: (bar.end, bar.task))
        self._by_start = sorted(bars, key=lambda bar: (bar.start, -bar.task))

    def left_at(self, time: float) -> int | None:
        index = bisect_left(self._by_end, time - _ROUNDING_US, key=lambda bar: bar.end)
        if index == len(self._by_end) or self._by_end[index].start > time + _TAIL_INSET_US + _ROUNDING_US:
            return None
        return self._by_end[index].task

    def entered_at(self, time: float) -> int | None:
        index = bisect_right(self._by_start, time + _ROUNDING_US, key=lambda bar: bar.start) - 1
        return None if index < 0 or self._by_start[index].end < time - _ROUNDING_US else self._by_start[index].task


def _edges(flows: list[_Event], bars: dict[_Track, list[_Bar]], zero: int) -> tuple[list[tuple[RawId, RawId]], int]:
    """The edges, and how many arrows gave none."""
    lanes = defaultdict(lambda: _Lane([]), {track: _Lane(own) for track, own in bars.items()})
    tails = {flow.id: lanes[flow.pid, flow.tid].left_at(flow.time() - zero) for flow in flows if flow.ph == "s"}
    heads = {flow.id: lanes[flow.pid, flow.tid].entered_at(flow.time() - zero) for flow in flows if flow.ph == "f"}
    arrows = [(tails.get(arrow), heads.get(arrow)) for arrow in tails | heads]
    edges: list[tuple[RawId, RawId]] = [
        (tail, head) for tail, head in arrows if tail is not None and head is not None and tail != head
    ]
    return edges, len(arrows) - len(edges)
