import json

import pytest

from hazard_audit.traces.swimlane.analyse.collectives import is_collective
from tests.traces.swimlane.builder import RECORDS, Row, Run, edit_json


def rank(arrives, name="combine_wait", ends=1000):
    """It computes until it `arrives`, and then spins on both vector cores."""
    rows = [Row(0, 0, 0, arrives), Row(1, 2, arrives, ends), Row(1, 3, arrives, ends)]
    return Run(rows, [(0, 1)], names={0: "experts", 1: name})


@pytest.fixture
def tree(run, tmp_path):
    def report_on(ranks):
        for place, subject in ranks.items():
            subject.write(tmp_path / place)
        result = json.loads(run("swimlane", "report", tmp_path, "--format", "json").stdout)
        return result["across_ranks"], [capture["verdict"] for capture in result["captures"]]

    return report_on


def test_the_rank_that_waits_least_is_the_late_one(tree, run, tmp_path):
    across, verdicts = tree({"rank0/d0": rank(100), "rank1/d0": rank(500), "rank2/d0": rank(950)})
    assert [verdict["kind"] for verdict in verdicts] == ["waits-for-rank", "waits-for-rank", "dependency-bound"]
    assert verdicts[0]["advice"] == "Speed up what rank 2 does before combine_wait: it is the late one, by about 17 µs."
    assert "rank 2" in verdicts[1]["advice"]
    assert across["late_rank"] == "rank 2"
    assert [(each["collective_us"], each["excess_us"]) for each in across["dispatches"][0]["ranks"]] == [
        (18, 17),
        (10, 9),
        (1, None),
    ]
    text = run("swimlane", "report", tmp_path).stdout
    assert text.startswith("Across ranks\n============\n\nOther ranks wait 17 µs for rank 2, in 1 of 1 dispatch.")
    assert text.count("combine_wait 20% faster") == 1
    assert "Other ranks wait 17 µs" in run("swimlane", "report", tmp_path, "--format", "html").stdout


@pytest.mark.parametrize(
    ("first", "second", "waits"),
    [
        (rank(750), rank(875), True),
        (rank(760), rank(990), False),
        (rank(200), rank(590), False),
        (rank(100, "softmax"), rank(950, "softmax"), False),
        (rank(100), rank(950, "softmax"), False),
    ],
)
def test_a_wait_fills_a_quarter_of_the_run_and_twice_the_other_ranks_time(tree, first, second, waits):
    across, verdicts = tree({"rank0/d0": first, "rank1/d0": second})
    assert (verdicts[0]["kind"] == "waits-for-rank", across["late_rank"]) == (waits, "rank 1" if waits else None)


def test_without_a_late_rank_the_summary_points_to_the_longest(tree):
    across, _ = tree({"rank0/d0": rank(900, "add"), "rank1/d0": rank(900, "add", ends=1100)})
    assert (across["advice"], across["dispatches"][0]["slowest"]) == ("Start with the advice for rank1/d0.", "rank 1")


@pytest.mark.parametrize("places", [("rank0/d0", "rank1/d1"), ("monday/rank0/d0", "tuesday/rank1/d0")])
def test_other_dispatches_and_runs_are_no_peers(tree, places):
    across, verdicts = tree(dict(zip(places, (rank(100), rank(950)), strict=True)))
    assert across is None
    assert "Report on the folder that holds all the ranks" in verdicts[0]["advice"]
    assert "ranks" not in verdicts[1]["advice"]


def test_ranks_on_other_nodes_with_other_clocks_and_epochs(tree, tmp_path):
    rank(100).write(tmp_path / "node0/rank0/d0", "C7")
    other = rank(100).write(tmp_path / "node1/rank0/d0")
    edit_json(other / RECORDS, lambda file: file["metadata"].update(clock_freq_hz=10**9))
    assert tree({})[0]["late_rank"] == "rank 0 of node 1"


def test_names_of_collectives():
    named = ["combine_wait", "Barrier", "tp_all_reduce", "HcclAllGather", "alltoall", "all_to_all", "ReduceScatter"]
    others = ["small_gather", "recall_reduce", "put_nowait", "reduce_sum", "gather", "scatter"]
    assert list(filter(is_collective, named + others)) == named
