import runpy
from dataclasses import replace

import networkx
import pytest
from hypothesis import given

from hazard_audit.traces.swimlane.analyse import implied
from tests.traces.swimlane.builder import DEMO, RECORDS, Row, Run, diamond, edit_json
from tests.traces.swimlane.test_properties import report_on, runs


def savings(capture):
    return {lever["id"]: lever["saved_ticks"] for lever in capture["replay"]["levers"]}


def test_levers_are_ranked_by_the_makespan_that_they_save(report):
    rows = [Row(0, 0, 0, 1000), Row(1, 2, 1300, 1800), Row(2, 1, 0, 1100)]
    capture = report(Run(rows, [(0, 1)]))
    assert (capture["replay"]["makespan_ticks"], capture["replay"]["error"]) == (1800, 0)
    assert list(savings(capture).items()) == [
        ("no-dispatch-overhead", 300),
        ("faster:k0", 200),
        ("faster:k1", 100),
        ("faster:k2", 0),
        ("larger-chip", 0),
    ]


def test_a_gain_stops_where_another_path_takes_over(report):
    capture = report(Run([Row(0, 0, 0, 1000), Row(1, 1, 0, 950), Row(2, 2, 1010, 1100)], [(0, 9), (1, 9), (9, 2)]))
    assert savings(capture)["faster:k0"] == 50


def test_idle_cores_and_late_submits(report):
    in_turn = [Row(task, 0, 100 * task, 100 * task + 100) for task in range(4)]
    assert savings(report(Run(in_turn)))["idle-cores"] == 200
    assert savings(report(Run(in_turn, core_types=("aic",))))["larger-chip"] == 200
    late = Run([Row(0, 0, 0, 100), Row(1, 1, 520, 600)], [(0, 1)], submits={0: -20, 1: 500})
    assert [savings(report(late))[name] for name in ("early-submits", "no-dispatch-overhead")] == [400, 20]


def test_a_replay_that_misses_the_measured_makespan_says_so_and_backs_no_advice(report, run, tmp_path):
    """Every task was queued on core 0 while core 1 stood idle, which the model does not do."""
    rows = [*(Row(task, 0, 100 * task, 100 * task + 100, dispatch=-5) for task in range(6)), Row(6, 1, 0, 10)]
    folder = Run(rows).write(tmp_path)
    capture = report(folder)
    assert (capture["replay"]["makespan_ticks"], capture["replay"]["trusted"]) == (310, False)
    assert "Replayed" not in capture["verdict"]["advice"]
    assert "48.3% off.\n\nThat is more than 10%, so do not rely" in run("swimlane", "report", folder).stdout


@pytest.mark.parametrize("lever", ["faster:kernel0", "faster:kernel2", "larger-chip"])
def test_a_predicted_gain_is_what_the_simulated_chip_then_gains(report, tmp_path, lever):
    chip = runpy.run_path(str(DEMO / "generate.py"))
    tasks = chip["random_graph"](600)
    chip["write_capture"](tmp_path / "before", tasks, seed=1, aic_cores=4)
    changed = [replace(task, ticks=task.ticks * 0.8) if lever == f"faster:{task.kernel}" else task for task in tasks]
    chip["write_capture"](tmp_path / "after", changed, seed=1, aic_cores=8 if lever == "larger-chip" else 4)
    before, after = report(tmp_path / "before"), report(tmp_path / "after")
    assert abs(before["replay"]["error"]) < 0.02
    assert savings(before)[lever] == pytest.approx(before["makespan_ticks"] - after["makespan_ticks"], rel=0.15)


def test_no_replay_and_no_implied_edges_without_sound_dependencies(report):
    without, upstream = report(diamond(edges=None)), report(diamond(), "--upstream")
    for capture in (without, upstream, report(diamond(edges=[(0, 1), (1, 0)]), exit_code=1)):
        assert capture["replay"] is capture["implied_edges"] is None


@given(runs())
def test_no_replay_beats_the_work_or_the_longest_block(subject):
    capture = report_on(subject)
    for lever in capture["replay"]["levers"] if capture["replay"] else ():
        if lever["id"] in ("no-dispatch-overhead", "early-submits", "idle-cores"):
            longest = max(row.end - row.start for row in subject.rows)
            assert lever["makespan_ticks"] >= max(capture["resource_floor_ticks"], longest)


def parts(step):
    return [step[f"{part}_ticks"] for part in ("finish_detection", "dispatch", "start")]


def test_each_gap_is_split_into_finish_detection_dispatch_and_start(report):
    rows = [
        Row(0, 0, 0, 100, finish=130),
        Row(4, 1, 0, 90, finish=150),
        Row(1, 2, 200, 300, dispatch=185, finish=310),
        Row(2, 2, 400, 500, dispatch=370),
        Row(3, 3, 540, 600, dispatch=20),
    ]
    observed = report(Run(rows, [(0, 9), (9, 1), (4, 1), (2, 3)]))["observed"]
    assert [parts(step) for step in observed["path"]] == [[0, 0, 0], [50, 35, 15], [10, 60, 30], [0, 0, 40]]
    assert parts(observed) == [60, 95, 85]


def test_a_gap_without_dispatch_times_is_not_split(report, tmp_path):
    assert parts(report(diamond(level=1))["observed"]) == [None] * 3
    folder = diamond().write(tmp_path / "lossy")
    edit_json(folder / RECORDS, lambda file: file["aicpu_tasks"].pop())
    assert [parts(step) for step in report(folder)["observed"]["path"]] == [[0, 40, 10], [0, 0, 20], [None] * 3]


@given(runs())
def test_the_parts_of_a_gap_add_up_to_it(subject):
    for step in report_on(subject)["observed"]["path"]:
        assert min(parts(step)) >= 0
        assert sum(parts(step)) == step["stall_ticks"]


def in_order(count, edges):
    return Run([Row(task, 0, 20 * task, 20 * task + 10) for task in range(count)], edges)


def test_implied_edges_are_listed_with_the_producer_that_implies_them(report, run, tmp_path):
    folder = in_order(4, [(0, 1), (1, 9), (9, 2), (0, 2), (0, 2), (0, 3)]).write(tmp_path)
    assert report(folder)["implied_edges"] == [
        {"producer_id": 0, "consumer_id": 2, "producer": "k0(t0)", "consumer": "k2(t2)", "through": "untimed(t9)"}
    ]
    assert "k0(t0)    k2(t2)    untimed(t9)" in run("swimlane", "report", folder).stdout


@pytest.mark.parametrize("seed", range(5))
def test_implied_edges_are_those_that_a_transitive_reduction_drops(report, seed):
    graph = networkx.DiGraph(sorted(edge) for edge in networkx.gnm_random_graph(60, 150, seed).edges)
    found = report(in_order(60, list(graph.edges)))["implied_edges"]
    expected = set(graph.edges) - set(networkx.transitive_reduction(graph).edges)
    assert sorted((edge["producer_id"], edge["consumer_id"]) for edge in found) == sorted(expected) != []


def test_an_edge_too_long_to_check_is_counted(report, monkeypatch):
    monkeypatch.setattr(implied, "LONGEST_REACH", 3)
    capture = report(in_order(8, [*((task, task + 1) for task in range(7)), (0, 4), (4, 7)]))
    assert [edge["producer_id"] for edge in capture["implied_edges"]] == [4]
    assert capture["edges_not_checked_for_implication"] == 1
