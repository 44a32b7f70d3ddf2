"""Small synthetic captures, written in any layout. The clock is 50 MHz, so 50 ticks are one microsecond."""

import json
from dataclasses import dataclass, field
from pathlib import Path

DEMO = Path(__file__).parents[3] / "corpora" / "swimlane"
ZERO = 10**12
RECORDS = "chip_swimlane_records.json"


@dataclass
class Row:
    task: int
    core: int
    start: int
    end: int
    dispatch: int | None = None
    finish: int | None = None

    def scheduled(self):
        return (
            self.start - 10 if self.dispatch is None else self.dispatch,
            self.end + 5 if self.finish is None else self.finish,
        )


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")
    return path


def edit_json(path, change):
    content = json.loads(path.read_text(encoding="utf-8"))
    change(content)
    write_json(path, content)


@dataclass
class Run:
    """Task N runs kernel N mod 100, named kN, unless `kernels` and `names` say otherwise."""

    rows: list[Row]
    edges: list[tuple[int, int]] | None = field(default_factory=list)
    core_types: tuple[str, ...] = ("aic", "aic", "aiv", "aiv")
    level: int = 2
    phases: dict[int, list[dict]] = field(default_factory=dict)
    """Thread -> records with `kind`, `start` and `end`."""
    submits: dict[int, int] = field(default_factory=dict)
    """Task -> when its submit ended."""
    kernels: dict[int, list[int]] = field(default_factory=dict)
    blocks: dict[int, int] = field(default_factory=dict)
    names: dict[int, str] | None = None
    zero: int = ZERO

    def write(self, folder, layout="B6", name=RECORDS):
        write_json(folder / name, self.layout_a() if layout == "A" else self.records(layout))
        if self.edges is not None:
            write_json(folder / "deps.json", self.deps())
        names = self.names or {row.task % 100: f"k{row.task % 100}" for row in self.rows}
        write_json(folder / "name_map.json", {"level": 2, "callable_id_to_name": names})
        return folder

    def deps(self):
        tasks = []
        for task in dict.fromkeys([*(row.task for row in self.rows), *(end for edge in self.edges for end in edge)]):
            types = [self.core_types[row.core] for row in self.rows if row.task == task]
            slots = [task % 100 if "aic" in types else -1, task % 100 if "aiv" in types else -1, -1]
            blocks = self.blocks.get(task, max(types.count("aic"), types.count("aiv"), 1))
            tasks.append({"task_id": str(task), "kernel_ids": self.kernels.get(task, slots), "block_num": blocks})
        edges = [{"pred": str(pred), "succ": str(succ), "flags": ["wait"]} for pred, succ in self.edges]
        return {"tasks": tasks, "tensors": [], "edges": edges}

    def _timed(self, record, microseconds=False):
        rest = {key: value for key, value in record.items() if key not in ("start", "end", "kind")}
        if microseconds:
            times = {"start_time_us": 100 + record["start"] / 50, "end_time_us": 100 + record["end"] / 50}
            return rest | times | {"phase": record.get("kind", "orch_submit")}
        times = {"start_cycles": self.zero + record["start"], "end_cycles": self.zero + record["end"]}
        return rest | times | ({"kind": record["kind"]} if "kind" in record else {})

    def _phase_sections(self, microseconds=False):
        threads = [self.phases.get(thread, []) for thread in range(max(self.phases, default=-1) + 1)]
        submits = [{"task_id": task, "start": end - 2, "end": end} for task, end in self.submits.items()]
        return {
            "aicpu_scheduler_phases": [[self._timed(record, microseconds) for record in each] for each in threads],
            "aicpu_orchestrator_phases": [[self._timed(record, microseconds) for record in submits]],
        }

    def records(self, layout="B6", epoch=2):
        zero, tail = self.zero, [epoch] * (layout == "C7")
        setup = [] if layout == "B5" else [3]
        core_rows = [
            [row.core, row.task, reg, zero + row.start, zero + row.end, *setup, *tail]
            for reg, row in enumerate(self.rows)
        ]
        scheduler_rows = [
            [row.core, reg, *(zero + tick for tick in row.scheduled()), *tail]
            for reg, row in enumerate(self.rows)
            if self.level > 1
        ]
        threads = [core % 2 for core in range(len(self.core_types))]
        metadata = {"clock_freq_hz": 50_000_000, "core_types": self.core_types, "core_to_thread": threads}
        file = {"chip_swimlane_level": self.level, "metadata": metadata, "aicore_tasks": core_rows}
        file |= self._phase_sections()
        if layout[0] == "B":
            return file | {"aicpu_tasks": scheduler_rows}
        lanes, streams = file.pop("aicpu_scheduler_phases"), []
        for record in (record for lane in lanes + file["aicpu_orchestrator_phases"] for record in lane if tail):
            record["run_epoch"] = epoch
        for thread, records in enumerate(lanes):
            metrics = [
                {"record_index": index, "pop_hit": record.pop("pop_hit"), "pop_miss": record.pop("pop_miss")}
                for index, record in enumerate(records)
                if "pop_hit" in record
            ]
            if records:
                records = [{"task_id": None} | record for record in records]
                streams.append({"scheduler_id": thread, "records": records, "metrics": metrics})
        return file | {"scheduler_tasks": {"records": scheduler_rows}, "scheduler_records": {"streams": streams}}

    def layout_a(self):
        tasks = []
        for row in self.rows:
            dispatch, finish = (100 + tick / 50 for tick in row.scheduled()) if self.level > 1 else (0, 0)
            tasks.append(
                {"task_id": row.task, "func_id": row.task % 100, "core_id": row.core}
                | {"core_type": self.core_types[row.core], "dispatch_time_us": dispatch, "finish_time_us": finish}
                | {"start_time_us": 100 + row.start / 50, "end_time_us": 100 + row.end / 50}
                | {"fanout": [succ for pred, succ in self.edges or [] if pred == row.task]}
            )
        threads = [core % 2 for core in range(len(self.core_types))]
        return {"version": 2, "tasks": tasks, "core_to_thread": threads} | self._phase_sections(microseconds=True)


def diamond(**changes):
    """0 feeds 1 and 2, which feed 3. Task 4 is independent, and holds core 1 until just before 2 starts there."""
    fields = {
        "rows": [
            Row(0, 0, 0, 100),
            Row(1, 0, 150, 250),
            Row(4, 1, 50, 300),
            Row(2, 1, 320, 620, dispatch=120),
            Row(3, 2, 700, 1000),
        ],
        "edges": [(0, 1), (0, 2), (1, 3), (2, 3)],
        "level": 4,
        "phases": {1: [{"kind": "dispatch", "start": 0, "end": 50, "loop_iter": 2, "pop_hit": 3, "pop_miss": 4}]},
        "submits": dict.fromkeys(range(5), -20),
    }
    return Run(**fields | changes)
