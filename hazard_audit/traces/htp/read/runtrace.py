"""Run traces, versions 1.0 and 1.1. The unit of `ts` differs between them, so only the arguments are used."""

import re
from typing import Any

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.traces.chrome import TrackId, parse_trace
from hazard_audit.traces.htp.clock import TICKS_PER_US
from hazard_audit.traces.htp.model import RUN_TRACE, Execution
from hazard_audit.traces.htp.read.values import LenientEvent, Stamp, convert

VTCM_ACQUIRE = "VTCM acquire"
POWER_ON = "power on"
WHOLE_CALL = "whole call"

_GRAPH = {"Inference", "Graph Execute"}
_PHASES = {
    "Overall": WHOLE_CALL,
    "QNN DSP Execute": WHOLE_CALL,
    "VTCM Acquire": VTCM_ACQUIRE,
    "Resource Power On": POWER_ON,
}


class _Event(LenientEvent, gc=False):
    args: dict[str, Any] | None = None


class _Phase(msgspec.Struct):
    name: str
    start_cycles: Stamp
    end_cycles: Stamp
    start_ticks: Stamp
    end_ticks: Stamp


def read_run_trace(data: bytes, name: object) -> list[Execution]:
    lanes: dict[tuple[TrackId, TrackId], list[_Phase]] = {}
    graph_names: dict[TrackId, str] = {}
    for event in parse_trace(data, name).events(_Event):
        args = {key.removeprefix("stat_"): value for key, value in (event.args or {}).items()}
        if event.ph == "M" and event.name == "process_name":
            graph_names[event.pid] = re.sub(" Runtraces$", "", str(args.get("name", "")))
        elif event.ph == "X" and (event.name in _GRAPH or event.name in _PHASES):
            phase = convert(args | {"name": event.name}, _Phase, name, f"a run trace's {event.name} phase")
            if phase.end_cycles < phase.start_cycles or phase.end_ticks < phase.start_ticks:
                raise UserError(f"{name}: a {event.name} phase ends before it starts")
            lanes.setdefault((event.pid, event.tid), []).append(phase)
    executions = [
        execution
        for (pid, tid), phases in lanes.items()
        for execution in _executions(phases, f"{graph_names.get(pid, pid)} on core {tid}" if len(lanes) > 1 else "")
    ]
    if not executions:
        raise UserError(f"{name}: the run trace has no {' or '.join(sorted(_GRAPH))} phase")
    return executions


def _executions(phases: list[_Phase], part: str) -> list[Execution]:
    executions: list[Execution] = []
    leading: dict[str, float] = {}
    for phase in sorted(phases, key=lambda phase: (phase.start_ticks, phase.name in _GRAPH)):
        microseconds = (phase.end_ticks - phase.start_ticks) / TICKS_PER_US
        if phase.name not in _GRAPH:
            leading[_PHASES[phase.name]] = microseconds
            continue
        executions.append(
            Execution(
                RUN_TRACE,
                len(executions) + 1,
                part,
                graph_wall=phase.end_cycles - phase.start_cycles,
                microseconds=microseconds,
                span=(phase.start_cycles, phase.end_cycles),
                phases_us=leading,
            )
        )
        leading = {}
    return executions
