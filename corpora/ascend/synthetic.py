"""Synthetic Ascend schedules, and a writer for each trace dialect. The demo, the tests and the benchmark share them.

No simulator is involved: the timings are made up, and the files follow each dialect's layout.
"""

import json
import struct
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

Event = dict[str, Any]
_FLAG_NAMES = {"VECTOR": "VEC"}
_MSPROF_SUBCORES = {"AIC": "cubecore0", "AIV0": "veccore0", "AIV1": "veccore1"}
_MSPROF_PIDS = {
    "SCALAR": 10,
    "SCALARLDST": 20,
    "VECTOR": 30,
    "CUBE": 40,
    "MTE1": 50,
    "MTE2": 60,
    "MTE3": 70,
    "FIXP": 80,
    "FLOWCTRL": 90,
    "ALL": 100,
    "CACHEMISS": 110,
}
_CANNSIM_TRACKS = {
    "FLOWCTRL": "00_FC",
    "SCALAR": "01_SCALAR",
    "MTE1": "03_MTE1",
    "MTE2": "04_MTE2",
    "VECTOR": "05_VEC",
    "CUBE": "06_CUBE",
    "MTE3": "07_MTE3",
    "ALL": "08_ALL",
    "FIXP": "17_FIXP",
    "CACHEMISS": "20_ICACHELOAD",
}


@dataclass(frozen=True)
class Flag:
    number: int
    producer: str
    waiter: str

    @property
    def pipes(self) -> tuple[str, str]:
        return _FLAG_NAMES.get(self.producer, self.producer), _FLAG_NAMES.get(self.waiter, self.waiter)


@dataclass(frozen=True)
class Instruction:
    pipe: str
    name: str
    start: int
    end: int
    address: int
    size: int | None = None
    line: int | None = None
    flag: Flag | None = None
    conflicts: int | None = None


@dataclass
class Schedule:
    """One subcore's instructions, in ticks."""

    core: int = 0
    subcore: str = "AIV0"
    instructions: list[Instruction] = field(default_factory=list)

    def run(self, pipe: str, name: str, start: int, end: int, address: int | None = None, **more: Any) -> "Schedule":
        """Without an address, the instruction runs only once."""
        address = 0x8000 + 4 * len(self.instructions) if address is None else address
        self.instructions.append(Instruction(pipe, name, start, end, address, **more))
        return self

    def wait(
        self, producer: str, waiter: str, start: int, end: int, released: int | None = None, **more: Any
    ) -> "Schedule":
        """A flag's set and its wait. By default the set ends one tick before the wait does."""
        flag = Flag(len(self.instructions), producer, waiter)
        released = end - 1 if released is None else released
        self.run(producer, "SET_FLAG", released - 1, released, flag=flag, **more)
        return self.run(waiter, "WAIT_FLAG", start, end, flag=flag, **more)


def vector_add(tiles: int, buffers: int = 1, core: int = 0, operations: int = 4) -> Schedule:
    """Load, add and store each tile. With one buffer the three take turns."""
    load, step, store, size = 620, 700 // operations, 330, 32768
    schedule = Schedule(core).run("SCALAR", "LD_XD_XN_IMM", 100, 340, 0x100, line=12)
    loaded, computed, stored = [340], [340] * buffers, [340] * buffers
    for _ in range(tiles):
        begin = max(loaded[-1], computed[-buffers]) + 4
        schedule.run("SCALAR", "ADD", begin - 4, begin - 2, 0x200, line=21)
        schedule.run("MTE2", "MOV_OUT_TO_UB", begin, begin + load, 0x204, size=size, line=22)
        loaded.append(begin + load)
        ready = max(loaded[-1] + 2, computed[-1] + 1, stored[-buffers])
        schedule.wait("MTE2", "VECTOR", max(begin, computed[-1]), ready, loaded[-1] + 1, address=0x208, line=27)
        for index in range(operations):
            first = ready + index * step
            schedule.run("VECTOR", "VADD", first, first + step, 0x210 + 4 * index, line=28, conflicts=0)
        computed.append(ready + operations * step)
        out = max(computed[-1] + 2, stored[-1])
        schedule.wait("VECTOR", "MTE3", max(ready, stored[-1]), out, computed[-1] + 1, address=0x400, line=33)
        schedule.run("MTE3", "MOV_UB_TO_OUT", out, out + store, 0x404, size=size, line=34)
        stored.append(out + store)
    return schedule.run("FLOWCTRL", "END", stored[-1], stored[-1] + 1, 0x500, line=40)


def _operands(instruction: Instruction) -> str:
    if instruction.flag is None:
        return f"XD:X6={instruction.start:#x}, XN:X4=0, Dtype:F16,"
    return "PIPE:{}, TRIGGER PIPE:{}, FLAG ID:0,".format(*instruction.flag.pipes)


def msopgen_events(schedule: Schedule) -> Iterator[Event]:
    pid = f"core{schedule.core}_{_MSPROF_SUBCORES[schedule.subcore]}"
    for each in schedule.instructions:
        args = {"addr": hex(each.address), "detail": _operands(each)}
        yield _slice(each, "X", pid, each.pipe, each.start, each.end - each.start) | {"args": args}


def _slice(each: Instruction, phase: str, pid: int | str, tid: int | str, ts: float, dur: float) -> Event:
    return {"name": each.name, "ph": phase, "ts": ts, "dur": dur, "pid": pid, "tid": tid}


def _process(pid: int, name: str) -> Event:
    return {"name": "process_name", "ph": "M", "pid": pid, "tid": "", "args": {"name": name}}


def msprof_events(schedule: Schedule, merged: bool, mhz: int = 1850, rounded: bool = False) -> Iterator[Event]:
    def microseconds(ticks: int) -> float:
        value = round(ticks / mhz, 3) if rounded else ticks / mhz
        return float(struct.unpack("f", struct.pack("f", value))[0])

    if not merged:
        yield from (_process(pid, pipe) for pipe, pid in _MSPROF_PIDS.items())
    for each in schedule.instructions:
        operands = _operands(each).replace(" ", "")
        code = f"/usr/local/Ascend/tikcpp/impl/kernel_event.h:942\nadd.cpp:{each.line}" if each.line else ""
        args = {"pc_addr": hex(each.address), "code": code, "detail": operands}
        args |= {} if each.size is None else {"process_bytes": str(each.size)}
        track = "SCALARLDST" if each.pipe == "SCALAR" and "XD:" in operands else each.pipe
        subcore = f"core{schedule.core}.{_MSPROF_SUBCORES[schedule.subcore]}"
        pid, tid = (subcore, each.pipe) if merged else (_MSPROF_PIDS[track], 1)
        event = _slice(each, "X", pid, tid, microseconds(each.start), microseconds(each.end - each.start))
        if each.flag and merged:
            half = {"name": each.name, "id": str(each.flag.number), "pid": pid, "tid": tid}
            yield half | {"ph": "B", "ts": event["ts"], "args": args}
            yield half | {"ph": "E", "ts": microseconds(each.end)}
        else:
            yield event | {"args": args}
        if each.flag:
            flow = {"name": "flow", "cat": f"{each.flag.producer}To{each.flag.waiter}", "id": str(each.flag.number)}
            phase = "s" if each.name == "SET_FLAG" else "t"
            yield flow | {"ph": phase, "pid": str(pid), "tid": str(tid), "ts": microseconds(each.end)}


def npusim_events(schedules: Sequence[Schedule], ticks_per_us: int = 1650) -> Iterator[Event]:
    """Flags have no operands here, so only their flows name the producer."""
    pids = count()
    for index, schedule in enumerate(schedules):
        tracks: dict[str, int] = {}
        first_start: dict[Flag, tuple[int, str]] = {}
        for each in schedule.instructions:
            if each.flag:
                first_start[each.flag] = min(
                    first_start.get(each.flag, (each.start, each.name)), (each.start, each.name)
                )
        for each in schedule.instructions:
            track = {"VECTOR": "PUSHQ" if each.flag else "RVECEX", "CACHEMISS": "ICACHE_EVENTS"}.get(
                each.pipe, each.pipe
            )
            lane = f"{track}_SLOT00"
            if track not in tracks:
                tracks[track] = next(pids)
                yield _process(tracks[track], f"{schedule.subcore}_{track} ({track.lower()}_instr)")
                yield {"name": "TICK_START_EVENT", "ph": "X", "pid": tracks[track], "tid": lane, "ts": 0, "dur": 0}
            args = {"pc": hex(each.address), "arguments": "", "source": each.line and f"add.cpp:{each.line}"}
            args |= {"processed_bytes": each.size, "ub_bank_conflicts_read": each.conflicts, "stack": []}
            ts, ticks = each.start / ticks_per_us, each.end - each.start
            event = _slice(each, "i" if ticks == 1 else "X", tracks[track], lane, ts, ticks / ticks_per_us)
            yield event | {"args": {key: value for key, value in args.items() if value is not None}}
            if each.flag:
                yield {
                    "name": "{1} awaiting {0} event #0".format(*each.flag.pipes),
                    "ph": "s" if first_start[each.flag][1] == each.name else "f",
                    "id": 2**60 + 2**40 * index + each.flag.number,
                    "cat": "Pipe dependency (flags)",
                    "pid": tracks[track],
                    "tid": lane,
                    "ts": ts,
                }


def cannsim_events(schedule: Schedule) -> Iterator[Event]:
    pids = {pipe: int(track[:2]) for pipe, track in _CANNSIM_TRACKS.items()}
    yield from (_process(pid, _CANNSIM_TRACKS[pipe]) for pipe, pid in pids.items())
    for each in schedule.instructions:
        event = _slice(each, "X", pids[each.pipe], 0, each.start, each.end - each.start)
        if each.flag and each.name == "WAIT_FLAG":
            event["name"] = f"WAIT_FLAG_{each.flag.pipes[0]}"
        yield event if event["dur"] != 1 else {key: event[key] for key in event if key != "dur"} | {"ph": "i"}


def write_trace(path: Path, events: Iterator[Event] | Sequence[Event], top_level: Event | None) -> Path:
    """One event to a line. Without `top_level`, a bare array."""
    path.parent.mkdir(parents=True, exist_ok=True)
    array = "[\n" + ",\n".join(json.dumps(event, separators=(",", ":")) for event in events) + "\n]"
    text = array if top_level is None else f'{json.dumps(top_level)[:-1]}, "traceEvents": {array}}}'
    path.write_text(text + "\n", encoding="utf-8")
    return path


MSPROF = {"displayTimeUnit": "ns", "profilingType": "op", "schemaVersion": 1}
NPUSIM = {"displayTimeUnit": "ns"}
MSOPGEN = {"schemaVersion": 1, "displayTimeUnit": "ms"}


def write_msprof_merged(folder: Path, schedules: Sequence[Schedule], **clock: Any) -> None:
    events = [event for schedule in schedules for event in msprof_events(schedule, merged=True, **clock)]
    write_trace(folder / "trace.json", events, MSPROF)


def write_msprof_per_core(folder: Path, schedules: Sequence[Schedule], **clock: Any) -> None:
    for schedule in schedules:
        path = folder / f"core{schedule.core}.{_MSPROF_SUBCORES[schedule.subcore]}" / "trace.json"
        write_trace(path, msprof_events(schedule, merged=False, **clock), MSPROF)


def write_npusim(folder: Path, schedules: Sequence[Schedule], **clock: Any) -> None:
    for core in {schedule.core for schedule in schedules}:
        events = npusim_events([schedule for schedule in schedules if schedule.core == core], **clock)
        write_trace(folder / f"core_{core}" / f"trace_core{core}.json", events, NPUSIM)


def write_cannsim(folder: Path, schedules: Sequence[Schedule]) -> None:
    for schedule in schedules:
        write_trace(folder / f"trace_core{schedule.core}.json", cannsim_events(schedule), None)


def write_msopgen(folder: Path, schedules: Sequence[Schedule]) -> None:
    for core in {schedule.core for schedule in schedules}:
        events = [event for schedule in schedules if schedule.core == core for event in msopgen_events(schedule)]
        write_trace(folder / f"dump2trace_core{core}.json", events, MSOPGEN)


WRITERS: dict[str, Callable[..., None]] = {
    "msprof merged": write_msprof_merged,
    "msprof per-core": write_msprof_per_core,
    "npusim": write_npusim,
    "cannsim": write_cannsim,
    "msopgen": write_msopgen,
}
