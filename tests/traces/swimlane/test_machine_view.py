"""Synthetic traces in the shape that CANN's PyPTO writes."""

import pytest

from tests.traces.swimlane.builder import edit_json, write_json

LANES = ("Fake Core_0", "AIC_1", "AIC_2", "AIV_1", "AIV_1")
BARS = {
    "load": (3, 0, 7, "cast", 1, 5),
    "hub": (0, 0, 8, "fake", 9, 10),
    "first": (1, 0, 9, "matmul", 10, 20),
    "again": (1, 1, 9, "matmul", 20, 30),
    "blip": (4, 1, 10, "", 31, 31.04),
    "store": (3, 1, 11, "cast", 35, 41),
    "sink": (0, 1, 12, "fake", 41, 42),
}
EDGES = [("load", "hub"), ("hub", "first"), ("first", "again"), ("again", "blip"), ("blip", "store"), ("store", "sink")]


def write(folder, zero=708_421_242_146.96, inset=0.1):
    events = [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "Machine View"}}]
    events += [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": tid, "args": {"name": lane}}
        for tid, lane in enumerate(LANES)
    ]
    for tid, sequence, task, kernel, start, end in BARS.values():
        name, args = f"{sequence}-0-{task}-1-1({kernel})", {"taskId": task, "seqNo": sequence}
        events.append(
            {"ph": "X", "name": name, "pid": 1, "tid": tid, "ts": zero + start, "dur": end - start, "args": args}
        )
    for number, (producer, consumer) in enumerate(EDGES):
        arrow = {"name": "machine-view-last-dep", "id": number, "pid": 1}
        events.append(arrow | {"ph": "s", "tid": BARS[producer][0], "ts": zero + BARS[producer][5] - inset})
        events.append(arrow | {"ph": "f", "tid": BARS[consumer][0], "ts": zero + BARS[consumer][4]})
    events.append({"ph": "C", "name": "ReadyCount_AIC", "pid": 1, "tid": 1, "ts": zero, "args": {"size": 1}})
    return write_json(folder / "merged_swimlane.json", {"traceEvents": events})


@pytest.mark.parametrize(("zero", "inset"), [(708_421_242_146.96, 0.1), (0, 0.0001), (1.7e15, 0)])
def test_tasks_cores_and_edges(report, tmp_path, zero, inset):
    capture = report(write(tmp_path, zero, inset).parent)
    assert (capture["layout"], capture["level"], capture["makespan_ticks"]) == ("machine-view", 1, 40_000)
    assert (capture["task_count"], capture["untimed_task_count"], capture["kept_edges"]) == (5, 2, 6)
    assert [(step["name"], step["label"]) for step in capture["observed"]["path"]] == [
        ("cast", "t7"),
        ("matmul", "t9"),
        ("matmul", "r1t9"),
        ("unknown", "r1t10"),
        ("cast", "r1t11"),
    ]
    assert {kind: (use["cores"], use["cores_used"]) for kind, use in capture["engines"].items()} == {
        "aic": (2, 1),
        "aiv": (1, 1),
    }
    assert capture["static_cpm_ticks"] == 30_040
    assert "may lack some" in capture["check"]["deps-match"][1]
    assert "level 3" not in capture["verdict"]["advice"]


def test_an_arrow_to_nowhere_is_counted(report, tmp_path):
    path = write(tmp_path)
    edit_json(path, lambda file: file["traceEvents"][-2].update(ts=0))
    assert "Left out 1 dependency arrow" in report(path)["check"]["lost-rows"][1]


def test_lanes_keep_their_names(run, tmp_path):
    exported = run("swimlane", "export", write(tmp_path)).stdout
    assert ('"AIV_1"' in exported, "Fake" in exported) == (True, False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"args": {}}, "has no taskId"),
        ({"args": {"taskId": -1}}, "taskId"),
        ({"ts": None}, "has no usable time"),
        ({"tid": 77}, "is in the lane 77"),
    ],
)
def test_a_bad_bar_is_named(run, tmp_path, change, message):
    path = write(tmp_path)
    edit_json(path, lambda file: file["traceEvents"][6].update(change))
    result = run("swimlane", "report", path)
    assert result.exit_code == 2
    assert str(path) in result.stderr
    assert message in result.stderr
