"""Writes the synthetic demo: a vector add on two cores, with one buffer (`before`) and with two (`after`).
The hardware counters in `on_board` are of a longer run, which waits for its loads.

Run it from the repository's root: python -m corpora.ascend.make_demo
"""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from corpora.ascend.on_board import Block, write_tables
from corpora.ascend.synthetic import Schedule, vector_add, write_npusim

_PIPES = {"SIMD": "VECTOR", "SCALAR": "SCALAR", "MTE2": "MTE2", "MTE3": "MTE3"}


def _busy(schedule: Schedule, pipe: str) -> set[int]:
    work = (each for each in schedule.instructions if each.pipe == pipe and not each.flag)
    return {tick for each in work for tick in range(each.start, each.end)}


def _summary(schedules: Sequence[Schedule]) -> dict[str, Any]:
    """The sections that follow from the schedules. The others are left out, and so are unknown."""
    instructions = [each for schedule in schedules for each in schedule.instructions]
    clocks = max(each.end for each in instructions) - min(each.start for each in instructions)
    utilisation = {}
    for name, pipe in _PIPES.items():
        shares = [round(len(_busy(schedule, pipe)) / clocks, 4) for schedule in schedules]
        utilisation[f"AIV0_{name}"] = {"mean": mean(shares), "min": min(shares), "max": max(shares), "per_core": shares}
    dominant = max(utilisation, key=lambda name: utilisation[name]["mean"])
    compute = _busy(schedules[0], "VECTOR")
    others = {pipe: _busy(schedules[0], pipe) for pipe in ("MTE2", "SCALAR", "MTE3")}
    return {
        "kernel_info": {
            "kernel_total_clocks": clocks,
            "kernel_instructions_executed": len(instructions),
            "ai_core_active": len(schedules),
        },
        "pipe_utilization": {"pipeline_util_summary": utilisation},
        "top_level_diagnosis": {
            "dominant_pipeline": dominant,
            "dominant_pipeline_util": utilisation[dominant]["mean"],
            "imbalance_ratio": 1.0,
        },
        "pipeline_overlap": {
            f"AIV0_{pipe}_vs_AIV0_VEC": round(len(busy & compute) / len(busy | compute), 4)
            for pipe, busy in others.items()
        },
    }


def write_demo(folder: Path) -> None:
    for name, buffers in (("before", 1), ("after", 2)):
        schedules = [vector_add(6, buffers, core, operations=2) for core in range(2)]
        write_npusim(folder / name, schedules)
        (folder / name / "summary.json").write_text(json.dumps(_summary(schedules), indent=1) + "\n", encoding="utf-8")
    ticks = {"vec": 12_000, "scalar": 3_000, "mte2": 36_000, "mte3": 15_000}
    write_tables(folder / "on_board", [Block(block, "vector0", 40_000 + 150 * block, ticks) for block in range(4)])


if __name__ == "__main__":
    write_demo(Path(__file__).parent)
