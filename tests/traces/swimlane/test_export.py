import json

import pytest

from tests.traces.swimlane.builder import DEMO, Row, Run, diamond
from tests.traces.swimlane.perfetto import query_trace

SLICES = "from slice s join thread_track k on s.track_id = k.id join thread t using (utid) join process p using (upid)"
QUERIES = {
    "errors": ("name", "from stats where value > 0 and severity != 'info'"),
    "slices": ("p.name, t.name, s.name, s.ts, s.dur", SLICES),
    "flows": ("a.name, b.name", "from flow join slice a on a.id = slice_out join slice b on b.id = slice_in"),
    "counters": ("name, ts, value", "from counter c join counter_track k on c.track_id = k.id"),
}


@pytest.fixture
def export(run, tmp_path):
    def trace_of(subject):
        result = run("swimlane", "export", subject.write(tmp_path) if isinstance(subject, Run) else subject)
        assert result.exit_code == 0
        return result.stdout

    return trace_of


def test_perfetto_loads_every_view_arrow_and_counter(export, browser):
    loaded = query_trace(browser, export(diamond()), QUERIES)
    assert loaded["errors"] == []
    views = {view for view, *_ in loaded["slices"]}
    assert views == {"Worker View", "Scheduler View", "AICPU Scheduler", "Orchestrator", "Critical paths"}
    assert ["Worker View", "AIC_1", "k2(t2)", 6840, 6000] in loaded["slices"]
    assert sorted(loaded["flows"]) == [[f"k{a}(t{a})", f"k{b}(t{b})"] for a, b in diamond().edges]

    def lane(name):
        return [bar[2:] for bar in sorted(loaded["slices"], key=lambda bar: bar[3]) if bar[1] == name]

    assert [bar[0] for bar in lane("Static critical path")] == ["k0(t0)", "k2(t2)", "k3(t3)"]
    observed = lane("Observed path")
    assert [bar[0] for bar in observed] == ["front-gap", "k4(t4)", "core-wait", "k2(t2)", "data-wait", "k3(t3)"]
    assert sum(bar[2] for bar in observed) == 20_000
    assert [row[1:] for row in loaded["counters"] if row[0].startswith("AIV")] == [[0, 0], [12840, 1], [14240, 0]]


def test_perfetto_keeps_every_bar_and_edge_of_awkward_captures(export, browser, tmp_path):
    blocks = [Row(0, core, start, start + 40, dispatch=-5) for core in (0, 1) for start in range(0, 600, 50)]
    rows = [*blocks, Row(1, 2, 700, 700), Row(2, 3, 650, 900), Row(3, 2, 800, 950), Row(4, 3, 890, 990)]
    Run(rows, [(0, 8), (8, 9), (9, 1), (9, 3), (0, 2), (0, 2), (1, 2)]).write(tmp_path / "rank0")
    diamond().write(tmp_path / "rank1")
    trace = export(tmp_path)
    loaded = query_trace(browser, trace, QUERIES)
    assert loaded["errors"] == []
    assert len(loaded["slices"]) == sum(event["ph"] == "X" for event in json.loads(trace)["traceEvents"])
    assert len(loaded["flows"]) == 6 + 4
    assert ["untimed(t9)", "k1(t1)"] in loaded["flows"]
    assert '"hazard (drawn backwards)"' in trace
    assert {"rank0: Worker View", "rank1: Worker View"} < {view for view, *_ in loaded["slices"]}


def test_perfetto_does_report_a_broken_trace(browser):
    arrow = {"ph": "f", "bp": "e", "id": 1, "name": "a", "cat": "c", "pid": 1, "tid": 1, "ts": 5}
    assert query_trace(browser, json.dumps({"traceEvents": [arrow]}), QUERIES)["errors"]


def test_ids_are_text_and_bars_say_which_paths_they_are_on(export):
    task = 1 << 62 | 5
    events = json.loads(export(Run([Row(task, 0, 0, 50), Row(1, 1, 0, 10)], level=1)))["traceEvents"]
    bars = [event["args"] for event in events if "taskId" in event.get("args", {})]
    assert [(bar["taskId"], bar["static_path"], bar["observed_path"]) for bar in bars] == [
        (str(task), True, True),
        ("1", False, False),
    ]
    assert not any(event["ph"] == "C" for event in events)


def test_an_export_reads_back_as_the_same_run(export, report, tmp_path):
    folder = DEMO / "before" / "run1"
    (tmp_path / "trace.json").write_text(export(folder), encoding="utf-8")
    original, again = report(folder), report(tmp_path / "trace.json")
    assert (again["static_path"], again["makespan_ticks"]) == (original["static_path"], 20 * original["makespan_ticks"])
    for key in ("has_overhead_us", "head_us", "path"):
        assert again["sched_overhead"][key] == original["sched_overhead"][key]
