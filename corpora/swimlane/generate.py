"""Writes SYNTHETIC level-4 swimlane captures from a toy model of a chip. The times say nothing about real hardware.

python corpora/swimlane/generate.py               rewrite the demo captures beside this file
python corpora/swimlane/generate.py FOLDER TASKS  write one large capture, for benchmarks
"""

import json
import random
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CLOCK_HZ = 50_000_000
RING = 2 << 32
PHASE_TICKS = 12


@dataclass
class Task:
    kernel: str | None
    """None for a barrier, which has no rows."""
    engine: str = "aiv"
    ticks: int = 0
    producers: list[int] = field(default_factory=list)
    blocks: int = 1
    ignores_producers: bool = False


def simulate(tasks: list[Task], aic_cores: int, threads: int, seed: int) -> dict[str, Any]:
    """Each block goes to the core that frees first, a little after its producers end."""
    rng, zero = random.Random(seed), 10**12 + seed * 10**9
    types = ["aic"] * aic_cores + ["aiv"] * 2 * aic_cores
    cores_of = {kind: [core for core, each in enumerate(types) if each == kind] for kind in ("aic", "aiv")}
    free, visits = [zero] * len(types), [0] * len(types)
    ends: list[int] = []
    core_rows, scheduler_rows, submits = [], [], []
    events: list[list[tuple[int, str]]] = [[] for _ in range(threads)]
    for index, task in enumerate(tasks):
        submitted = zero + 15 * (index + 1)
        submits.append(
            {"submit_idx": index, "task_id": RING | index, "start_cycles": submitted - 12, "end_cycles": submitted}
        )
        ready = max([submitted, *(ends[producer] for producer in task.producers if not task.ignores_producers)])
        ends.append(ready)
        for _ in range(task.blocks if task.kernel else 0):
            core = min(cores_of[task.engine], key=free.__getitem__)
            dispatch = max(ready + rng.randint(120, 220), free[core] - 100)
            start = max(dispatch, free[core]) + rng.randint(25, 50)
            free[core] = end = start + round(task.ticks * rng.uniform(0.93, 1.07))
            finish, ends[index] = end + rng.randint(30, 90), max(ends[index], end)
            visits[core] += 1
            core_rows.append([core, RING | index, visits[core], start, end, 14])
            scheduler_rows.append([core, visits[core], dispatch, finish])
            events[core % threads] += [(dispatch, "dispatch"), (finish, "complete")]
    metadata = {"clock_freq_hz": CLOCK_HZ, "num_cores": len(types), "core_types": types, "note": "synthetic"}
    return {
        "chip_swimlane_level": 4,
        "metadata": metadata | {"core_to_thread": [core % threads for core in range(len(types))]},
        "aicore_tasks": sorted(core_rows),
        "aicpu_tasks": sorted(scheduler_rows),
        "aicpu_scheduler_phases": [phases(thread) for thread in events],
        "aicpu_orchestrator_phases": [submits],
    }


def phases(events: list[tuple[int, str]]) -> list[dict[str, Any]]:
    """Events of one kind that come close together share a phase."""
    records: list[dict[str, Any]] = []
    for tick, kind in sorted(events):
        start = max(tick - PHASE_TICKS, records[-1]["end_cycles"] if records else 0)
        if not (records and records[-1]["kind"] == kind and start <= records[-1]["end_cycles"] + 40):
            records.append({"kind": kind, "start_cycles": start, "loop_iter": len(records) + 1, "tasks_processed": 0})
        records[-1] |= {"end_cycles": tick, "tasks_processed": records[-1]["tasks_processed"] + 1}
        if kind == "dispatch":
            records[-1] |= {"pop_hit": records[-1]["tasks_processed"], "pop_miss": 2}
    return records


def write_capture(folder: Path, tasks: list[Task], seed: int, aic_cores: int = 4, threads: int = 1) -> None:
    kernels = {name: index for index, name in enumerate(dict.fromkeys(task.kernel for task in tasks if task.kernel))}
    entries, edges = [], []
    for index, task in enumerate(tasks):
        kernel = kernels[task.kernel] if task.kernel else -1
        slots = [kernel, -1, -1] if task.engine == "aic" else [-1, kernel, -1]
        entries.append({"task_id": str(RING | index), "scope": "auto", "kernel_ids": slots, "block_num": task.blocks})
        edges += [
            {"pred": str(RING | producer), "succ": str(RING | index), "source": "explicit", "flags": ["wait"]}
            for producer in task.producers
        ]
    files = {
        "chip_swimlane_records.json": simulate(tasks, aic_cores, threads, seed),
        "deps.json": {"tasks": entries, "tensors": [], "edges": edges},
        "name_map.json": {"level": 2, "callable_id_to_name": {index: name for name, index in kernels.items()}},
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content, separators=(",", ":")) + "\n", encoding="utf-8")


def attention(softmax_steps: dict[str, int]) -> list[Task]:
    """Two heads of attention between a norm and a projection."""
    tasks, heads = [Task("rms_norm", ticks=300, blocks=4)], []
    for head in range(2):
        tasks.append(Task(f"qk_matmul_{head}", "aic", 1500, [0]))
        for name, ticks in softmax_steps.items():
            tasks.append(Task(name, "aiv", ticks, [len(tasks) - 1]))
        tasks.append(Task(f"pv_matmul_{head}", "aic", 1300, [len(tasks) - 1]))
        heads.append(len(tasks) - 1)
    tasks.append(Task(None, producers=heads))
    return [*tasks, Task("out_proj", "aic", 450, [len(tasks) - 1], blocks=2)]


def random_graph(count: int) -> list[Task]:
    rng = random.Random(0)
    return [
        Task(
            f"kernel{(kernel := rng.randrange(8))}",
            ("aic", "aiv")[kernel % 2],
            rng.randint(300, 2500),
            sorted({rng.randrange(max(index - 500, 0), index - 72) for _ in range(3)}) if index > 72 else [],
        )
        for index in range(count)
    ]


def write_demos(root: Path) -> None:
    small_steps = {"row_max": 70, "subtract": 50, "exp": 90, "row_sum": 70, "divide": 60}
    for run in (1, 2, 3):
        write_capture(root / "before" / f"run{run}", attention(small_steps), seed=run)
        write_capture(root / "after" / f"run{run}", attention({"softmax": 320}), seed=10 + run)
    racing = attention({"softmax": 320})
    racing[2].ignores_producers = True
    write_capture(root / "hazard", racing, seed=20)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_capture(Path(sys.argv[1]), random_graph(int(sys.argv[2])), seed=1, aic_cores=24, threads=3)
    elif len(sys.argv) == 1:
        write_demos(Path(__file__).parent)
    else:
        sys.exit(__doc__)
