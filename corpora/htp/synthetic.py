"""Writes synthetic ops in the HTP profiler's formats, for the demo, the tests and the benchmark."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

ORIGIN = 1_500_000_000_000
FLAGS = ("hmx", "hvx", "dma", "dma_wait", "dma_set", "sync")

TRAFFIC = ("dram_read", "dram_write", "vtcm_read", "vtcm_write")

Json = dict[str, Any]


@dataclass(frozen=True)
class Op:
    start: int
    cycles: int
    flag: str
    tid: int = 256
    name: str = "q::Op"
    layer: str = "Layer"
    dims: tuple[int, ...] = (1, 8, 32, 256)
    inputs: tuple[int, ...] = ()
    """Positions in the list of ops."""
    packets: int = 0
    dtype: str = "QUInt8"
    traffic: tuple[int, int, int, int] | None = None
    """Bytes, in the order of `TRAFFIC`."""

    @property
    def end(self) -> int:
        return self.start + self.cycles


def credits(ops: Sequence[Op]) -> list[int]:
    """Dominant-path cycles the slow and obvious way, so that tests can hold the product against it."""
    credited = [0] * len(ops)
    for start, end in pairwise(sorted({stamp for op in ops for stamp in (op.start, op.end)})):
        running = [
            (FLAGS.index(op.flag), op.tid, op.start, i) for i, op in enumerate(ops) if op.start <= start < op.end
        ]
        if running:
            credited[min(running)[-1]] += end - start
    return credited


def thread_type(tid: int, types: Mapping[int, str] | None = None) -> str:
    return (types or {}).get(tid, "HMX" if tid == 256 else "HVX")


def header(artifact: str, minor: int = 0) -> Json:
    return {"version": {"major": 1, "minor": minor, "patch": 0}, "artifact_type": artifact}


def qhas(ops: Sequence[Op], graph_execute_us: int | None = None, types: Mapping[int, str] | None = None) -> Json:
    credited = credits(ops)
    wall = max(op.end for op in ops) - min(op.start for op in ops)
    volume = sum(op.cycles for op in ops)

    def totals(attribute: str, name_key: str, count_key: str) -> Json:
        rows = []
        for name in dict.fromkeys(getattr(op, attribute) for op in ops):
            members = [i for i, op in enumerate(ops) if getattr(op, attribute) == name]
            cycles, share = sum(ops[i].cycles for i in members), sum(credited[i] for i in members)
            rows.append(
                {name_key: name, "cycles": cycles, "percent_active_cycles": 100 * cycles / volume}
                | {"num_dominant_path_cycles_htp_0": share, count_key: len(members)}
                | {"percent_dominant_path_cycles_htp_0": 100 * share / sum(credited)}
                | _traffic([ops[i] for i in members])
            )
        return {"data": rows}

    summary = {
        "htp": 0,
        "htp_resources": {"data": [_resource(ops, tid, wall, types) for tid in sorted({op.tid for op in ops})]},
        "timeline_cycles": wall,
        "percent_idle": 100 * (wall - sum(credited)) / wall,
        "time_us": (graph_execute_us or 0) + 200,
        "inf_per_s": 1e6 / ((graph_execute_us or 0) + 200),
    } | ({"graph_execute_us": graph_execute_us} if graph_execute_us else {})
    slices = [*zip((op.name for op in ops), credited, strict=True), ("Accumulated Idle", wall - sum(credited))]
    tables = {
        "htp_overall_summary": {"data": [summary]},
        "qnn_op_types": totals("layer", "op", "num_htp_ops"),
        "qnn_op_instances_nodes": totals("layer", "qnn_op", "num_htp_ops"),
        "htp_op_types": totals("name", "op", "instances"),
        "htp_op_instances": {"data": [_instance(index, op, credited[index]) for index, op in enumerate(ops)]},
        "dominant_path_htp_0": {"data": [{"htp_op": name, "dp_cycles": share} for name, share in slices if share]},
    }
    return {"header": header("QHAS"), "model_id": "synthetic", "data": tables}


def _resource(ops: Sequence[Op], tid: int, wall: int, types: Mapping[int, str] | None) -> Json:
    own = [op for op in ops if op.tid == tid]
    used = sum(op.cycles for op in own)
    return {
        "type": thread_type(tid, types),
        "tid": tid,
        "start_cycle": ORIGIN + min(op.start for op in own),
        "end_cycle": ORIGIN + max(op.end for op in own),
        "cycles_used": used,
        "utilization": 100 * used / wall,
    } | _traffic(own)


def _traffic(ops: Sequence[Op]) -> Json:
    stated = [op.traffic for op in ops if op.traffic]
    return dict(zip(TRAFFIC, map(sum, zip(*stated, strict=True)), strict=True)) if stated else {}


def _instance(index: int, op: Op, credited: int) -> Json:
    return (
        {
            "htp": 0,
            "tid": op.tid,
            "op_id": hex(0x1000 + index),
            "htp_op": op.name,
            "qnn_op": op.layer,
            "dtype": op.dtype if op.dims else "",
            "dims": op.dims,
            "input_nodes": [hex(0x1000 + source) for source in op.inputs],
            "start_cycle": ORIGIN + op.start,
            "cycles": op.cycles,
            "num_dominant_path_cycles": credited,
            "cycles_per_packet": round(op.cycles / op.packets, 6) if op.packets else 0,
            "fmt_change": "ForceFormat" in op.name,
        }
        | {flag: flag == op.flag for flag in FLAGS}
        | _traffic([op])
    )


def op_trace(ops: Sequence[Op], minor: int = 1, credited: Sequence[int] | None = None) -> Json:
    """Version 1.`minor`: each op under the overview and under its layer, and the overview's name last."""
    layers = {layer: pid for pid, layer in enumerate(dict.fromkeys(op.layer for op in ops), 2)}
    events = []
    for index, (op, share) in enumerate(zip(ops, credited or credits(ops), strict=True)):
        stamp, args = (op.start, _args_1_1(index, op, share)) if minor else (ORIGIN + op.start, _args_1_0(index, op))
        for pid in (0, layers[op.layer]) if minor else (layers[op.layer], 0):
            events.append({"name": op.name, "ph": "X", "tid": op.tid, "pid": pid, "ts": stamp, "dur": op.cycles})
            events[-1]["args"] = args
    events.append({"name": "VTCM read", "ph": "C", "tid": 0, "pid": 0, "ts": events[0]["ts"], "args": {"": 65536}})
    for tid in sorted({op.tid for op in ops}):
        name = f"Type: {thread_type(tid)}"
        events.append({"pid": 0, "tid": tid, "ph": "M", "name": "thread_name", "args": {"name": name}})
    for name, pid in (layers | {"Core 0 Overview": 0}).items():
        events.append({"pid": pid, "ph": "M", "name": "process_name", "args": {"name": name}})
    return {"header": header("OP_TRACE", minor), "traceEvents": events}


def _padded(index: int) -> str:
    return f"0x{0x1000 + index:016x}"


def _trace_flag(op: Op) -> str:
    return f"uses_{op.flag}" if op.flag in ("hmx", "hvx") else op.flag


def _args_1_0(index: int, op: Op) -> Json:
    flags = [] if op.name.startswith("DmaCheckpoint") else ["uses_dma" if op.flag == "dma" else _trace_flag(op)]
    args: Json = {"flags": {"flags": flags}, "opid": _padded(index)}
    if op.dims:
        args |= {"inputs": list(map(_padded, op.inputs)), "operation": op.name}
        args["outputs"] = [{"dims": op.dims, "dtype": op.dtype, "rank": len(op.dims), "stepsize": 1, "zero_offset": 0}]
    return args | {"cyc/pkt": round(op.cycles / op.packets, 5) if op.packets else "N/A"}


def _args_1_1(index: int, op: Op, credited: int) -> Json:
    args: Json = {"ID": _padded(index), "HTP Op Type": op.name, "Data Type": op.dtype if op.dims else ""}
    if op.dims:
        args |= {"Dims": op.dims, "Inputs Ops": list(map(_padded, op.inputs))}
    return args | {
        "Rank": len(op.dims),
        "Flags": [_trace_flag(op)],
        "Cycles per Packet": round(op.cycles / op.packets, 5) if op.packets else 0,
        "QNN Op Type": op.layer,
        "QNN Op Name": op.layer,
        "Start Cycle": ORIGIN + op.start,
        "Duration (cycles)": op.cycles,
        "Dominant Path Cycles": credited,
    }


def run_trace(executions: Sequence[tuple[int, int, int]], minor: int = 1) -> Json:
    """Each execution is its graph phase's first cycle (from `ORIGIN`), its cycles and its ticks."""
    prefix, graph = ("stat_", "Graph Execute") if minor else ("", "Inference")
    events = []
    for number, (start, cycles, ticks) in enumerate(executions):
        first, tick = ORIGIN + start, 10**12 + number * 10**7
        power_on = 20 if number else 4000
        for name, stamps in (
            ("Resource Power On", (first - 90 * power_on, first, tick - power_on, tick)),
            (graph, (first, first + cycles, tick, tick + ticks)),
        ):
            keys = (prefix + key for key in ("start_cycles", "end_cycles", "start_ticks", "end_ticks"))
            begin, end = stamps[2:] if minor else stamps[:2]
            args = dict(zip(keys, stamps, strict=True))
            events.append({"name": name, "ph": "X", "tid": 0, "pid": 0, "ts": begin, "dur": end - begin, "args": args})
    return {"header": header("RUN_TRACE", minor), "traceEvents": events}


def layer_cycles(ops: Sequence[Op]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for op in ops:
        totals[op.layer] += op.cycles
    return totals


def profile_rows(executions: Sequence[tuple[Mapping[str, int], int]]) -> Iterator[tuple[str, int, str, str]]:
    """Message, time, unit and event, from each execution's cycles by layer and its microseconds."""
    for number, (layers, microseconds) in enumerate(executions):
        yield "BACKEND", 4, "COUNT", "Number of HVX threads used"
        yield "BACKEND", 20 if number else 4000, "US", "Time for HVX + HMX power on and acquire"
        yield "BACKEND", sum(layers.values()), "CYCLES", "Accelerator (execute) time (cycles)"
        for op_id, (layer, cycles) in enumerate(layers.items(), 2):
            yield "NODE", cycles, "CYCLES", f"{layer}:OpId_{op_id} (cycles)"
        yield "BACKEND", microseconds + (12 if number else 220), "US", "Accelerator (execute) time"
        yield "BACKEND", microseconds, "US", "Accelerator (execute excluding wait) time"


def profile_csv(executions: Sequence[tuple[Mapping[str, int], int]]) -> str:
    lines = ["Msg Timestamp,Message,Time,Unit of Measurement,Timing Source,Event Level,Event Identifier"]
    for message, time, unit, event in profile_rows(executions):
        lines.append(f"0,{message},{time},{unit},BACKEND,{'SUB-EVENT' if message == 'NODE' else 'ROOT'},{event}")
    return "\n".join(lines) + "\n"


def net_run_csv(
    times: Sequence[int], layers: Mapping[str, int] | None = None, call_us: int = 0, graph: str = "net"
) -> str:
    """A profile by qnn-net-run, from each execution's microseconds. Without `layers` it is of the basic level."""
    lines = ["Msg Timestamp, Message, Time, Unit of Measurement, Timing Source, Event Level, Event Identifier"]
    lines.append(f"0,FINALIZE,15399,US,NETRUN,ROOT,Graph 0: {graph}")
    for microseconds in times:
        lines.append(f"0,EXECUTE,{call_us or microseconds + 100},US,NETRUN,ROOT,Graph 0: {graph}")
        for message, time, unit, event in profile_rows([(layers or {}, microseconds)]):
            if layers or unit != "CYCLES":
                lines.append(f"0,EXECUTE,{time},{unit},BACKEND,{'SUB-EVENT' if message == 'NODE' else 'ROOT'},{event}")
    return "\n".join([*lines, "0,EXECUTE IPS,79.4,INF/SEC,NETRUN,ROOT,null"]) + "\n"


def harness_log(walls: Sequence[int], figures: Mapping[str, int], producers: int = 4, heads: int = 32) -> str:
    """`figures` has mac, wt, bias, act, alg, io, bulk, spin, lmax, calls, per_call and us, all of the last rep."""
    lines = [
        f"gdnbm_solve rc=0x0  P={producers}  H={heads}  rep={rep}/{len(walls)}  wall={wall} cons={{mac}}"
        for rep, wall in enumerate(walls, 1)
    ]
    lines += [
        "  ===== QNN-ALIGNED breakdown (synthetic) =====",
        "  graph-wall (all heads) = {wall} cyc (N_conv={calls})",
        "  clock self-check wall/us = {wall}/{us} = {clock:.1f}",
        "  [真算-MAC] matrix: Σcyc(cycles_used)={mac} | per-call occupancy={per_call} cyc",
        "     for reference, a native op has cycles=1970",
        "  [装料-wt] weights: Σcyc={wt}",
        "  [装料-bias] bias: Σcyc={bias}",
        "  [装料-act] activations: Σcyc={act}",
        "  [装料-alg] rescaling: Σcyc={alg}",
        "  [卸料-IO] output: Σcyc={io} | bulk DDR copies={bulk}",
        "  [waste] spin: Σcyc={spin} slowest-prod-life(lmax)={lmax}",
        f"  raw stats[0..11]: {{wall}} {producers} {heads} {{mac}} {{spin}} {{per_call}} {{us}} 0 0 0 {{alg}} {{lmax}}",
    ]
    return "\n".join(lines).format(wall=walls[-1], clock=walls[-1] / figures["us"], **figures) + "\n"
