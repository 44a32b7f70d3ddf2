import gzip
import json
import os

import pytest

from hazard_audit.traces.swimlane.ids import id_of, label_of
from tests.traces.swimlane.builder import RECORDS, Row, Run, diamond, edit_json, write_json

FILES = [
    ("A", "perf_swimlane_20260212_101010.json"),
    ("A", "l2_perf_records_20260424_101010.json"),
    ("A", "l2_perf_records.json"),
    ("A", "l2_swimlane_records.json"),
    ("B5", "l2_swimlane_records.json"),
    ("B6", "l2_swimlane_records.json"),
    ("C6", RECORDS),
    ("C7", RECORDS),
]


def in_microseconds(capture):
    ticks = [capture["makespan_ticks"], capture["static_cpm_ticks"], *list(capture["observed"].values())[:4]]
    names = sorted(task["name"] for task in capture["tasks"])
    return [tick / capture["ticks_per_us"] for tick in ticks], names, capture["level"]


def captures(run, path, *options, exit_code=0):
    result = run("swimlane", "report", path, "--format", "json", *options)
    assert result.exit_code == exit_code, result.output
    return json.loads(result.stdout)["captures"]


@pytest.mark.parametrize(("layout", "name"), FILES)
def test_every_layout_gives_the_same_report(report, tmp_path, layout, name):
    capture, reference = report(diamond().write(tmp_path / "run", layout, name)), report(diamond())
    assert capture["layout"] == layout
    assert in_microseconds(capture) == ([20, 14, 17, 1.6, 0.4, 1], ["k0", "k1", "k2", "k3", "k4"], 4)
    assert capture["sched_overhead"] == reference["sched_overhead"]
    assert capture["sched_overhead"]["threads"]["1"]["pop_hit"] == 3


def test_layout_a_falls_back_on_its_own_fanout_and_says_so(report, tmp_path):
    folder = diamond(level=1, phases={}, submits={}).write(tmp_path, "A")
    (folder / "deps.json").unlink()
    capture = report(folder)
    assert (capture["static_path"], capture["level"], capture["tasks"][1]["name"]) == ([0, 2, 3], 1, "k1")
    assert "may lack some" in capture["check"]["deps-match"][1]


@pytest.mark.parametrize(
    "deps",
    [
        {"version": 1, "edges": [[0, 1], [0, 2], [0, 2], [1, 3], [2, 3], [99, 0]]},
        {
            "version": 2,
            "tasks": [{"task_id": str(task), "scope": "auto"} for task in range(5)],
            "edges": [{"pred": str(pred), "succ": succ, "consumer_offset": [0]} for pred, succ in diamond().edges],
        },
    ],
)
def test_older_deps_files(report, tmp_path, deps):
    folder = diamond().write(tmp_path)
    write_json(folder / "deps.json", deps)
    capture = report(folder)
    assert (capture["static_path"], capture["check"]["deps-match"][0]) == ([0, 2, 3], "passed")


def test_ids_and_ticks_past_a_double_stay_exact(report, tmp_path):
    first, second, zero = 1 << 62 | 3 << 32 | 5, 2**64 - 1, 2**64 - 1001
    folder = Run([Row(first, 0, 0, 101), Row(second, 0, 104, 207)], [(first, second)], zero=zero).write(tmp_path)
    edit_json(folder / RECORDS, lambda file: file["aicore_tasks"][1].__setitem__(1, -1))
    capture = report(folder)
    assert (capture["static_path"], capture["origin_tick"]) == ([first, second], zero)
    assert (capture["makespan_ticks"], capture["tasks"][0]["label"]) == (207, "g3t5")


@pytest.mark.parametrize(
    ("task_id", "label"),
    [(0, "t0"), (2 << 32 | 100, "r2t100"), (1 << 62 | 3 << 32 | 5, "g3t5"), (2 << 62 | 5, "p5"), (2**50, str(2**50))],
)
def test_labels(task_id, label):
    assert (label_of(task_id), id_of(label)) == (label, task_id)


def test_a_counter_may_start_at_zero(report):
    assert report(Run([Row(0, 0, 0, 100, dispatch=0), Row(1, 0, 120, 200)], zero=0))["makespan_ticks"] == 200


def test_each_epoch_is_analysed_alone(run, tmp_path):
    folder = diamond().write(tmp_path, "C7")
    later = diamond(zero=2 * 10**12, phases={})
    later.rows[-1].end = 1500

    def add_epoch(file):
        other = later.records("C7", epoch=7)
        file["aicore_tasks"] += other["aicore_tasks"]
        file["scheduler_tasks"]["records"][:0] = other["scheduler_tasks"]["records"]

    edit_json(folder / RECORDS, add_epoch)
    found = [(each["epoch"], each["makespan_ticks"], each["level"]) for each in captures(run, folder)]
    assert found == [(2, 1000, 4), (7, 1500, 2)]
    assert captures(run, folder, "--epoch", 7)[0]["sched_overhead"]["tail_us"]["max"] == 0.1
    assert "no capture has epoch 3" in run("swimlane", "report", folder, "--epoch", 3).stderr


def test_a_run_tree_is_reported_by_rank_and_dispatch_with_each_folders_names(run, tmp_path):
    for place in ("rank10/d0", "rank2/d1", "rank2/d0"):
        folder = diamond(names={0: place}).write(tmp_path / "dfx_outputs" / "node1" / place)
        write_json(folder / "dispatch_program.json", {"program": "moe"})
        write_json(folder / "merged_swimlane.json", {})
    (folder / "swimlane-0").mkdir()
    (folder / RECORDS).rename(folder / "swimlane-0" / "records_e4.json")
    (tmp_path / "dfx_outputs" / "loop").symlink_to(tmp_path)
    keys = ("node", "rank", "dispatch", "program")
    assert [(*map(each.get, keys), each["tasks"][0]["name"]) for each in captures(run, tmp_path)] == [
        (1, 2, 0, "moe", "rank2/d0"),
        (1, 2, 1, "moe", "rank2/d1"),
        (1, 10, 0, "moe", "rank10/d0"),
    ]


def test_of_several_name_maps_the_newest_is_used_unless_one_is_chosen(report, tmp_path):
    folder = diamond().write(tmp_path)
    older = write_json(folder / "name_map_z.json", {"callable_id_to_name": {"0": "old"}})
    os.utime(older, (1, 1))
    capture = report(folder)
    assert capture["tasks"][0]["name"] == "k0"
    assert "name maps differ" in capture["check"]["names"][1]
    assert report(folder, "--names", older)["tasks"][0]["name"] == "old"


def test_a_name_map_edited_by_hand(report):
    capture = report(diamond(names={"comment": "mine", 0: " load ", 1: None}))
    assert [task["name"] for task in capture["tasks"][:2]] == ["load", "cid1"]


def test_deps_can_come_from_elsewhere(report, tmp_path):
    deps = write_json(tmp_path / "other" / "graph.json", diamond().deps())
    assert report(diamond(edges=None), "--deps", deps)["static_cpm_ticks"] == 700


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_files_as_people_save_them(report, tmp_path, save):
    folder = diamond(names={0: "归一化"}).write(tmp_path / os.fsdecode(b"r\xc3\xa9sum\xe9 1"))
    for path in folder.iterdir():
        path.write_bytes(save(json.dumps(json.loads(path.read_bytes()), indent="\t", ensure_ascii=False)))
    (tmp_path / "link").symlink_to(folder)
    for path in (folder, tmp_path / "link", folder / RECORDS):
        capture = report(path)
        assert (capture["static_cpm_ticks"], capture["tasks"][0]["name"]) == (700, "归一化")


def merged_trace(worker, scheduler, worker_pid, setup):
    """Two tasks on two cores. With `setup`, bars begin when the core received the task."""
    events = []
    for pid, name in ((worker_pid, worker), (9, scheduler)):
        events.append({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}})
        for core, lane in enumerate(("AIC_0", "AIV_1")):
            events.append(
                {"ph": "M", "name": "thread_name", "pid": pid, "tid": 10000 + 10 * core, "args": {"name": lane}}
            )
    for core, (name, start) in enumerate((("load(r2t0)", 10.0), ("task(r2t1)", 20.5))):
        bar = {"ph": "X", "name": name, "tid": 10000 + 10 * core, "args": {"taskId": 2 << 32 | core}}
        events.append(bar | {"pid": 9, "ts": start - 2, "dur": 8})
        arguments = bar["args"] | ({"local_setup_us": setup} if setup else {})
        events.append(bar | {"pid": worker_pid, "id": core, "ts": start - setup, "dur": 5 + setup, "args": arguments})
        events.append({"ph": "sf"[core], "name": "dependency", "id": 0, "pid": worker_pid, "bind_id": core})
    return {"traceEvents": events}


@pytest.mark.parametrize("views", [("Worker View", "Scheduler View", 4, 0.26), ("AICore View", "AICPU View", 1, 0)])
def test_a_merged_trace_alone(report, tmp_path, views):
    capture = report(write_json(tmp_path / "merged_swimlane_20260501.json", merged_trace(*views)).parent)
    assert in_microseconds(capture) == ([15.5, 10, 10, 5.5, 0, 0], ["load", "unknown"], 2)
    assert capture["sched_overhead"]["overhead_us"] == {"aic": 0, "aiv": 3.5}


def two_chips_in_one_trace(path):
    chips = (merged_trace("Worker View", "Scheduler View", pid, 0)["traceEvents"] for pid in (1, 2))
    write_json(path, {"traceEvents": [event for events in chips for event in events]})


def spoil(change):
    return lambda path: edit_json(path, change)


BAD_RECORDS = {
    "cut off": lambda path: path.write_bytes(path.read_bytes()[:200]),
    "is empty": lambda path: path.write_bytes(b""),
    "not a JSON file": lambda path: path.write_bytes(b"\x7fELF"),
    "has no aicore_tasks": lambda path: write_json(path, {"other": 1}),
    "this is a deps.json": lambda path: write_json(path, diamond().deps()),
    "no process in it is named": lambda path: write_json(path, {"traceEvents": []}),
    "mixes several chips": two_chips_in_one_trace,
    "row 2 of aicore_tasks has 5 columns; expected 6": spoil(lambda file: file["aicore_tasks"][1].pop()),
    "aicore_tasks[0][3]": spoil(lambda file: file["aicore_tasks"][0].__setitem__(3, 1.5)),
    "between 0 and 2^64": spoil(lambda file: file["aicore_tasks"][0].__setitem__(3, -5)),
    "not from one clock": spoil(lambda file: file["aicore_tasks"][0].__setitem__(4, 2**63)),
    "clock_freq_hz is missing": spoil(lambda file: file["metadata"].pop("clock_freq_hz")),
    "metadata.clock_freq_hz": spoil(lambda file: file["metadata"].update(clock_freq_hz=0)),
    "holds no task rows": spoil(lambda file: file.update(aicore_tasks=[])),
}


@pytest.mark.parametrize("cause", BAD_RECORDS)
def test_a_bad_file_is_named_with_its_cause_and_the_other_rank_is_reported(run, tmp_path, cause):
    bad = diamond().write(tmp_path / "rank0" / "d0") / RECORDS
    diamond().write(tmp_path / "rank1" / "d0")
    BAD_RECORDS[cause](bad)
    result = run("swimlane", "report", tmp_path, "--format", "json")
    document = json.loads(result.stdout)
    assert (result.exit_code, [each["rank"] for each in document["captures"]]) == (2, [1])
    assert result.stderr == f"error: {document['errors'][0]}\n"
    assert result.stderr.startswith(f"error: {bad}: ")
    assert cause in result.stderr


@pytest.mark.parametrize("name", ["deps.json", "name_map.json"])
def test_a_bad_sibling_is_an_error_but_the_records_are_still_reported(run, tmp_path, name):
    (diamond().write(tmp_path) / name).write_text('{"tasks": [')
    assert captures(run, tmp_path, exit_code=2)[0]["makespan_ticks"] == 1000
    assert f"{name}: the JSON is cut off" in run("swimlane", "report", tmp_path).stderr


def test_a_missing_path_is_bad_input_and_an_empty_folder_has_no_verdict(run, tmp_path):
    assert run("swimlane", "report", tmp_path / "absent").exit_code == 2
    assert run("swimlane", "report", tmp_path).exit_code == 3


@pytest.mark.parametrize("command", ["report", "export"])
def test_nothing_is_written_into_the_folder_or_over_an_input(run, tmp_path, command):
    folder = diamond().write(tmp_path)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert run("swimlane", command, folder).exit_code == 0
    assert run("swimlane", command, folder, "-o", folder / "deps.json").exit_code == 2
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
