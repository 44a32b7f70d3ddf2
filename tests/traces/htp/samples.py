"""Synthetic inputs built around published figures.

Sources: microsoft/winml-cli (ResNet-50), SungJehOh/qnn-htp-system-study (v68), zzh-www/qcom_htp (v75, native and bare
metal) and yunho-c/supertonic-npu (v81).
"""

import json
from pathlib import Path

from corpora.htp import synthetic
from corpora.htp.synthetic import Op

DEMO = Path(synthetic.__file__).parent
CONV = "q::ConvLayer_s1.opt"
DECLARED = ("--shape", "256^3 u8", "--scenario", "batch=8, v75")

CONV_STARTS = (0, 7156, 42587, 44348, 45983, 50861, 52802, 54730)
CONV_CYCLES = (6132, 1505, 1524, 1495, 1482, 1464, 1474, 1455)
EIGHT_MATMULS = [
    *(Op(start, cycles, "hmx", name=CONV, packets=346) for start, cycles in zip(CONV_STARTS, CONV_CYCLES, strict=True)),
    Op(0, 84_114, "hvx", 512, "q::ForceFormat_Crouton"),
    Op(0, 84_114, "hvx", 513, "q::Cast"),
    Op(0, 21_604, "hvx", 514, "q::Reshape"),
    Op(9_000, 28_127, "dma", name="q::*InputSlice"),
    Op(38_000, 253, "dma_set", name="DmaCheckpointSet", dims=()),
    Op(84_114, 16_554, "dma_wait", name="DmaCheckpointWait", dims=()),
    Op(103_440, 1_168, "sync", name="SyncOp", dims=()),
]
"""The published matrix instances of eight 256^3 matmuls, and filler that gives the published category totals."""
EIGHT_MATMULS_EXECUTIONS = [(-3254, 110_467, 1094), (10**8, 62_207, 631), (2 * 10**8, 55_520, 563)]

STOCK_WALLS = [1680703, 1735607, 1729493, 1740174, 1696375, 1737681, 1742638, 1652054]
STOCK_FIGURES = {"mac": 1309389, "wt": 2053681, "bias": 456480, "act": 111724, "alg": 1255093, "io": 139259}
STOCK_FIGURES |= {"bulk": 1025977, "spin": 2007041, "lmax": 1540363, "calls": 768, "per_call": 1574, "us": 1037}
STOCK_LOG = synthetic.harness_log(STOCK_WALLS, STOCK_FIGURES)

GROWING_FEED = """P,wall,feed,median wall
1,7932240,7570102,7976129
2,4260654,7991523,4260863
3,3123703,8372325,3152051
4,2521897,9070354,2527576
"""


def summary(wall, threads=(("HMX", 256, 1),), **fields):
    """A QHAS file with only its summary table. Each thread is a type, a tid and its cycles_used."""
    start = 8 * 10**12
    rows = [
        {"type": kind, "tid": tid, "start_cycle": start, "end_cycle": start + wall, "cycles_used": used}
        for kind, tid, used in threads
    ]
    core = {"htp_resources": {"data": rows}, "timeline_cycles": wall, **fields}
    return {"header": synthetic.header("QHAS"), "data": {"htp_overall_summary": {"data": [core]}}}


def toml(table, rows, **top):
    """Top-level keys, then a `[[table]]` for each row."""

    def value(item):
        return "{" + ", ".join(pairs(item)) + "}" if isinstance(item, dict) else json.dumps(item)

    def pairs(mapping):
        return [f"{key} = {value(item)}" for key, item in mapping.items()]

    return "\n".join([*pairs(top), *(line for row in rows for line in (f"[[{table}]]", *pairs(row)))]) + "\n"


def categories(core):
    return {row["category"]: (row["cycles_used"], row["num_dominant_path_cycles"]) for row in core["categories"]}


def failed_checks(report):
    return [check["name"] for check in report["checks"] if not check["passed"]]


def without(text, words):
    return "".join(line for line in text.splitlines(keepends=True) if words not in line)


def printed_profile(**graphs):
    """What the viewer prints, from each graph's average microseconds."""
    lines = ["Init Stats:", "-----------", "    NetRun: 26695 us", "    Backend (QNN (load binary) time): 26678 us"]
    lines += ["Execute Stats (Overall):", "    NetRun IPS (includes IO and misc. time): 100.0 inf/sec"]
    for statistic, offset in (("Average", 0), ("Min", -5), ("Max", 50)):
        lines += ["", f"Execute Stats ({statistic}):", "-------", "Total Inference Time:", "-------"]
        for number, (name, average) in enumerate(graphs.items()):
            time = average + offset
            lines += [
                f"Graph {number} ({name}):",
                f"    NetRun:  {time + 3000} us",
                "    Backend (Number of HVX threads used): 4 count",
                f"    Backend (Accelerator (execute) time (cycles)): {1000 * time} cycles",
                f"        /mm: 0:OpId_18 (cycles): {1000 * time} cycles",
                f"    Backend (Accelerator (execute) time): {time + 5} us",
                f"    Backend (Accelerator (execute excluding wait) time): {time} us",
            ]
    return "\n".join(lines) + "\n"


def trace_with_views(minor=1):
    """load (300) -> slice -> reshape -> conv (500). The views do not execute, and conv reads a constant view too."""
    ops = [
        Op(0, 300, "dma", name="load"),
        Op(300, 5, "sync", 1, "slice", inputs=(0,)),
        Op(305, 5, "sync", 1, "reshape", inputs=(1, 3)),
        Op(310, 5, "sync", 1, "$Const"),
        Op(320, 500, "hmx", name="conv", inputs=(3, 2)),
    ]
    trace = synthetic.op_trace(ops, minor)
    for event in trace["traceEvents"]:
        if event["name"] == "thread_name" and event["tid"] == 1:
            event["args"]["name"] = "Non Executed Tensors"
    return trace
