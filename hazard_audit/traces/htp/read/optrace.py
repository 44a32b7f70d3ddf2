"""Op traces, versions 1.0 and 1.1. `ts` and `dur` are cycles, and each op is written twice."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
import numpy as np

from hazard_audit.common.errors import UserError
from hazard_audit.traces.chrome import TrackId, parse_trace
from hazard_audit.traces.htp.instances import Instances, Unit, grouped, objects, packets_of, stated_or_credited
from hazard_audit.traces.htp.measurement import DOMINANT_PATH
from hazard_audit.traces.htp.model import Capture, Check, Core, Thread, View
from hazard_audit.traces.htp.read.qhas_integrity import check_sum
from hazard_audit.traces.htp.read.values import (
    MAX_STAMP,
    Cycles,
    Index,
    LenientEvent,
    Stamp,
    convert,
    decode,
    limit_threads,
)
from hazard_audit.traces.intervals import as_ticks

T = TypeVar("T")

_WHAT = "an op trace"
_OVERVIEW = re.compile(r"Core:? ?([0-9]{1,4}) Overview", re.IGNORECASE)
_THREAD_TYPE = re.compile(r"Type:\s*(\w+)")
_NOT_EXECUTED = "non executed tensors"
_UNKNOWN_TYPE = "unknown"
_FLAGS = {
    "dma_wait": Unit.DMA_WAIT,
    "hmx": Unit.HMX,
    "hvx": Unit.HVX,
    "dma": Unit.DMA,
    "dma_set": Unit.DMA_SET,
    "sync": Unit.SYNC,
}
_CHECKPOINTS = {"DmaCheckpointWait": Unit.DMA_WAIT, "DmaCheckpointSet": Unit.DMA_SET}


class _Event(LenientEvent, gc=False):
    args: msgspec.Raw = msgspec.Raw(b"{}")


class _Name(msgspec.Struct):
    name: str = ""


class _Output(msgspec.Struct, gc=False):
    dims: tuple[Index, ...] = ()
    dtype: str = ""


class _Flags(msgspec.Struct, gc=False):
    flags: tuple[str, ...] = ()


class _Links(msgspec.Struct, gc=False):
    """Version 1.0's arguments, then version 1.1's."""

    opid: str = ""
    inputs: tuple[str, ...] = ()

    id: str = msgspec.field(default="", name="ID")
    input_ops: tuple[str, ...] = msgspec.field(default=(), name="Inputs Ops")


class _Args(_Links, gc=False):
    operation: str = ""
    outputs: tuple[_Output, ...] = ()
    flags: _Flags | None = None
    rate: float | str | None = msgspec.field(default=None, name="cyc/pkt")

    op_type: str = msgspec.field(default="", name="HTP Op Type")
    dims: tuple[Index, ...] = msgspec.field(default=(), name="Dims")
    dtype: str = msgspec.field(default="", name="Data Type")
    flag_list: tuple[str, ...] = msgspec.field(default=(), name="Flags")
    cycles_per_packet: float | str | None = msgspec.field(default=None, name="Cycles per Packet")
    qnn_op: str = msgspec.field(default="", name="QNN Op Name")
    qnn_op_type: str = msgspec.field(default="", name="QNN Op Type")
    start_cycle: Stamp | None = msgspec.field(default=None, name="Start Cycle")
    credited: Cycles | None = msgspec.field(default=None, name="Dominant Path Cycles")


@dataclass
class _Contents:
    slices: list[_Event] = field(default_factory=list)
    processes: dict[TrackId, str] = field(default_factory=dict)
    threads: dict[tuple[TrackId, str], str] = field(default_factory=dict)

    def thread_type(self, pid: TrackId, tid: TrackId) -> str:
        found = _THREAD_TYPE.search(self.threads.get((pid, str(tid)), ""))
        return found[1].upper() if found else _UNKNOWN_TYPE


def read_op_trace(data: bytes, name: object) -> Capture:
    contents = _contents(data, name)
    core_of = {pid: int(found[1]) for pid, title in contents.processes.items() if (found := _OVERVIEW.search(title))}
    if not core_of:
        raise UserError(f"{name}: no process is named 'Core N Overview'; that line ends a trace, so it may be trimmed")
    unused = {tid for (_, tid), title in contents.threads.items() if _NOT_EXECUTED in title.lower()}
    executed = [event for event in contents.slices if str(event.tid) not in unused] if unused else contents.slices
    ops = [event for event in executed if event.pid in core_of]
    if not ops:
        raise UserError(f"{name}: the op trace holds no ops")
    lanes = {(event.pid, event.tid) for event in ops}
    limit_threads(lanes, name)
    types = {
        (core_of[pid], convert(tid, Index, name, "a thread id")): contents.thread_type(pid, tid) for pid, tid in lanes
    }
    args = _arguments(ops, _Args, name)
    instances = _instances(ops, args, core_of, types, name)
    cores = _cores(instances, types, name)
    checks = list(_check_copies(ops, [event for event in executed if event.pid not in core_of], contents))
    if args[0].credited is not None:
        checks.append(_check_credit(instances))
    return Capture(
        cores,
        instances,
        has_all_instances=all(check.passed for check in checks),
        checks=checks,
        has_absolute_stamps=args[0].start_cycle is not None or bool(args[0].opid),
        views=_views([event for event in contents.slices if str(event.tid) in unused] if unused else [], name),
    )


def _arguments(events: list[_Event], shape: type[T], name: object) -> list[T]:
    return decode(b"[%b]" % b",".join([event.args for event in events]), list[shape], name, _WHAT)  # type: ignore[valid-type]


def _views(events: list[_Event], name: object) -> list[View]:
    """Like ops, views may be written twice."""
    views = (
        View(args.id or args.opid, event.name, args.input_ops or args.inputs)
        for event, args in zip(events, _arguments(events, _Links, name), strict=True)
    )
    return list({view.op_id: view for view in views if view.op_id}.values())


def _contents(data: bytes, name: object) -> _Contents:
    contents = _Contents()
    for batch in parse_trace(data, name).batches(_Event):
        contents.slices += [event for event in batch if event.ph == "X"]
        for event in [event for event in batch if event.ph == "M"]:
            if event.name == "process_name":
                contents.processes[event.pid] = decode(event.args, _Name, name, _WHAT).name
            elif event.name == "thread_name":
                contents.threads[event.pid, str(event.tid)] = decode(event.args, _Name, name, _WHAT).name
    return contents


def _unit(flags: tuple[str, ...], op_name: str, thread_type: str) -> Unit:
    present = {flag.removeprefix("uses_") for flag in flags}
    flagged = next((unit for flag, unit in _FLAGS.items() if flag in present), None)
    if flagged is not None:
        return flagged
    # Version 1.0 gives checkpoints no flag, and an HVX thread runs nothing but vector work.
    return _CHECKPOINTS.get(op_name, Unit.HVX if thread_type == "HVX" else Unit.UNFLAGGED)


def _instances(
    ops: list[_Event], args: list[_Args], core_of: dict[TrackId, int], types: dict[tuple[int, int], str], name: object
) -> Instances:
    core = as_ticks([core_of[event.pid] for event in ops])
    tid = as_ticks(convert([event.tid for event in ops], list[Index], name, "a list of thread ids"))
    start = as_ticks(convert([event.ts for event in ops], list[Stamp], name, f"{_WHAT} with ts in whole cycles"))
    cycles = as_ticks(convert([event.dur for event in ops], list[Cycles], name, f"{_WHAT} with dur in whole cycles"))
    for _, rows in grouped(core.tolist()):
        if (absolute := args[rows[0]].start_cycle) is not None:
            start[rows] += absolute - start[rows[0]]
    if start.min() < 0 or start.max() > MAX_STAMP:
        raise UserError(f"{name}: Start Cycle and ts disagree")
    names = objects(arg.op_type or arg.operation or event.name for arg, event in zip(args, ops, strict=True))
    flags = (arg.flags.flags if arg.flags else arg.flag_list for arg in args)
    unit = np.zeros_like(tid)
    for (op_flags, op_name, *lane), rows in grouped(zip(flags, names, core.tolist(), tid.tolist(), strict=True)):
        unit[rows] = _unit(op_flags, op_name, types[lane[0], lane[1]])
    stated = [arg.credited for arg in args if arg.credited is not None]
    return Instances(
        core=core,
        tid=tid,
        unit=unit,
        start=start,
        cycles=cycles,
        credited=stated_or_credited(stated, core, unit, tid, start, cycles),
        packets=packets_of(cycles, (arg.cycles_per_packet or arg.rate for arg in args)),
        traffic=np.zeros((len(ops), 0), dtype=np.int64),
        changes_layout=np.zeros(len(ops), dtype=bool),
        name=names,
        qnn_op=objects(arg.qnn_op for arg in args),
        qnn_op_type=objects(arg.qnn_op_type for arg in args),
        tile=objects(
            (arg.outputs[0].dims, arg.outputs[0].dtype) if arg.outputs else (arg.dims, arg.dtype) for arg in args
        ),
        op_id=objects(arg.id or arg.opid for arg in args),
        inputs=objects(arg.input_ops or arg.inputs for arg in args),
    )


def _cores(instances: Instances, types: dict[tuple[int, int], str], name: object) -> list[Core]:
    threads: dict[int, list[Thread]] = {}
    end = instances.end
    for (core, tid), thread_type in sorted(types.items()):
        rows = (instances.core == core) & (instances.tid == tid)
        first, last, used = instances.start[rows].min(), end[rows].max(), instances.cycles[rows].sum()
        threads.setdefault(core, []).append(Thread(thread_type, tid, int(first), int(last), int(used)))
    cores = [Core(number, rows) for number, rows in threads.items()]
    if not all(core.graph_wall for core in cores):
        raise UserError(f"{name}: the ops take no cycles")
    return cores


def _check_copies(ops: list[_Event], others: list[_Event], contents: _Contents) -> Iterator[Check]:
    hardware = {tid for pid, tid in contents.threads if contents.thread_type(pid, tid) != _UNKNOWN_TYPE}
    if copies := {(event.tid, event.ts) for event in others if str(event.tid) in hardware}:
        kept = len(copies.intersection((event.tid, event.ts) for event in ops))
        yield check_sum("the overview holds every op that the per-layer tracks hold", kept, len(copies))


def _check_credit(instances: Instances) -> Check:
    busy = instances.busy_cycles()
    # Workers that share one op may each repeat its figure, so only a shortfall shows missing ops.
    credited = min(int(instances.credited.sum()), busy)
    return check_sum(f"{DOMINANT_PATH} covers every cycle in which an op runs", credited, busy)
