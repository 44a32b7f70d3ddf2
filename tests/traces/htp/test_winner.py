"""Which build is faster, and which op changed."""

from statistics import median

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.htp import synthetic
from corpora.htp.synthetic import Op, net_run_csv
from hazard_audit.traces.htp.analyse.repeats import step_index
from hazard_audit.traces.welch import student_t, welch_margin
from tests.traces.htp.samples import DECLARED, DEMO, printed_profile, toml, without

GRAPH_TIME, WITH_WAITS = "Accelerator (execute excluding wait) time", "Accelerator (execute) time"
STEADY = [1000, 1010, 990, 1005, 995]


@pytest.fixture
def compare(htp, write):
    def invoke(a, b, *flags, code=0):
        return htp("compare", write("a/run", a), write("b/run", b), *(flags or DECLARED), code=code)

    return invoke


def times(*factors):
    """A cold execution, then five steady ones at each factor."""
    return net_run_csv([9000, *(round(time * factor) for factor in factors for time in STEADY)])


def outcome(result):
    return result["faster"], result["speedup"] and round(result["speedup"], 2)


def test_the_build_with_more_work_on_more_threads_wins(htp, run):
    builds = (DEMO / "builds/one-thread.csv", DEMO / "builds/four-threads.csv")
    result = htp("compare", *builds)
    assert (outcome(result), result["basis"], result["cautions"]) == (("b", 2.0), GRAPH_TIME, [])
    assert all(pair["ratio"] < 1 for pair in result["pairs"])
    assert run("htp", "compare", *builds).stdout.splitlines()[3].startswith("B is 2.00x as fast as A: 4,010 µs")
    assert outcome(htp("compare", *reversed(builds))) == ("a", 2.0)


def test_profiles_without_cycles_are_compared_on_the_best_time_that_both_have(compare):
    result = compare(times(3), without(times(2), "excluding wait"))
    assert (result["basis"], result["refused"], result["pairs"]) == (WITH_WAITS, False, [])
    assert [(each["a"], each["b"]) for each in result["rounds"]] == [(3220, 2220)]


@pytest.mark.parametrize("layers", [None, {"op": 9}])
def test_undeclared_runs_get_neither_a_winner_nor_op_changes(compare, layers):
    result = compare(net_run_csv([9, 5], layers), net_run_csv([9, 2], layers), "--scenario", "single, v75", code=1)
    assert (outcome(result), result["op_changes"]) == ((None, None), [])
    assert [each["kind"] for each in result["mismatches"]] == ["shape"]


def test_a_field_that_was_asked_for_and_is_missing_is_still_refused(compare):
    assert compare(times(3), times(2), *DECLARED, "--field", "graph wall", code=1)["refused"]


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([1000, 1160, 1080, 1020], [1020, 1180, 1100, 1040], (None, None)),
        ([1000, 1001, 1000, 1001], [1020, 1021, 1020, 1021], ("a", 1.02)),
        ([500, 500], [500, 500], (None, None)),
        ([32, 29], [49, 51], ("a", 1.64)),
        ([1050], [1000, 1100, 1020], (None, None)),
        ([900], [1000, 1100, 1020], ("a", 1.13)),
    ],
)
def test_a_difference_counts_only_beyond_the_noise(compare, a, b, expected):
    result = compare(net_run_csv([9000, *a]), net_run_csv([5000, *b]))
    assert outcome(result) == expected
    assert any("single sample" in caution for caution in result["cautions"]) == (len(a) == 1)


@pytest.mark.parametrize(("freedom", "value"), [(1, 12.706), (2, 4.303), (5, 2.571), (30, 2.042), (10**6, 1.96)])
def test_critical_values_match_the_tables(freedom, value):
    assert student_t(freedom) == pytest.approx(value, abs=0.003)


def test_the_margin_of_equal_variances_has_the_pooled_degrees_of_freedom():
    assert welch_margin([1, 2, 3], [11, 12, 13]) == pytest.approx(2.776 * (2 / 3) ** 0.5, abs=0.001)


@given(st.lists(st.integers(8, 16), max_size=12))
def test_a_step_is_the_first_position_that_fits_its_definition(samples):
    fits = (at for at in range(1, len(samples) - 2) if min(samples[at:]) > 1.3 * median(samples[:at]))
    assert step_index(samples) == next(fits, None)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (times(2, 2), times(1, 3), (None, None)),
        (times(1, 1), times(1, 3), (None, None)),
        (times(4, 4), times(1, 2), ("b", 2.0)),
        # A steps later, so its overall median is the lower one although it loses in both phases.
        (times(1.2, 1.2, 3.3), times(1, 3, 3), ("b", 1.1)),
    ],
)
def test_a_winner_must_win_before_and_after_a_step(compare, a, b, expected):
    result = compare(a, b)
    assert outcome(result) == expected
    assert [each["phase"] for each in result["rounds"]] == ["before", "after"]


def test_a_speed_that_comes_and_goes_is_no_step_but_gets_a_caution(compare):
    result = compare(times(2, 2, 1, 2, 2), times(1.2))
    assert (outcome(result), len(result["rounds"])) == (("b", 1.66), 1)
    assert result["cautions"] == ["A runs at two speeds: 5 of 25 times are far below the median."]


def test_run_traces_are_compared_by_warm_cycles_with_a_caution_for_other_clocks(compare):
    def trace(cycles, ticks):
        return synthetic.run_trace([(n * 10**8, each, ticks) for n, each in enumerate(cycles)])

    result = compare(trace([10_000, 60_000, 60_100], 600), trace([90_000, 30_000, 30_050], 600))
    assert (outcome(result), result["basis"], result["state"]) == (("b", 2.0), "graph wall", "warm")
    assert "cycles per µs" in result["cautions"][0]


def test_warm_times_beat_the_wall_of_a_cold_capture(htp, write):
    for side, cold, warm in (("a", 50_000, 40), ("b", 90_000, 20)):
        write(f"{side}/q.json", synthetic.qhas([Op(0, cold, "hmx")]))
        executions = [({"Layer": cold}, 60), ({"Layer": 9}, warm), ({"Layer": 9}, warm)]
        folder = write(f"{side}/p.csv", synthetic.profile_csv(executions)).parent
    result = htp("compare", folder.with_name("a"), folder, *DECLARED)
    assert (outcome(result), result["basis"]) == (("b", 2.0), GRAPH_TIME)


def test_one_cold_execution_meets_only_the_other_cold_one(compare):
    result = compare(net_run_csv([1000]), net_run_csv([2000, 500, 500]))
    assert (outcome(result), result["state"], len(result["cautions"])) == (("a", 2.0), "cold", 2)


def test_averages_meet_only_averages(compare):
    assert outcome(compare(printed_profile(net=30), printed_profile(net=20))) == ("b", 1.5)
    assert outcome(compare(printed_profile(net=30), net_run_csv([9, 9], {"op": 9}), code=1)) == (None, None)


def test_written_walls_are_repeats(compare):
    a, b = (toml("measurement", [{"value": v, "field": "graph wall"} for v in side]) for side in ([90, 91], [60, 61]))
    result = compare(a, b, "--shape", "9", "--scenario", "single warm v75 threads=4 ddr=inside")
    assert (outcome(result), result["cautions"]) == (("b", 1.5), [])


@pytest.mark.parametrize("writer", [synthetic.op_trace, synthetic.qhas])
def test_threads_that_stayed_idle_are_a_result(compare, writer):
    one, two = [Op(0, 1000, "hvx", 512)], [Op(0, 500, "hvx", 512), Op(0, 500, "hvx", 513)]
    result = compare(writer(one), writer(two), "--shape", "9", "--scenario", "single warm v75")
    assert (outcome(result), result["b"]["scenario"]["threads"]) == (("b", 2.0), None)
    assert "1 in A and 2 in B" in result["cautions"][-1]


def test_stated_threads_are_scenario_and_seen_ones_can_disprove_them(compare):
    assert outcome(compare(times(2), times(1).replace(",4,COUNT", ",8,COUNT"), code=1)) == (None, None)
    one, two = (synthetic.op_trace([Op(0, 9, "hvx", 512 + n) for n in range(count)]) for count in (1, 2))
    result = compare(one, two, "--shape", "9", "--scenario", "single warm v75", "--scenario-a", "threads=1", code=1)
    assert [each["attribute"] for each in result["mismatches"]] == ["threads"]


def graphs(**microseconds):
    return synthetic.profile_csv([({op: 10 * time}, time) for _ in range(3) for op, time in microseconds.items()])


@pytest.mark.parametrize(
    ("b", "expected", "code"),
    [
        (graphs(head=100, body=400), ("b", 2.0), 0),
        (graphs(body=400, head=200), (None, None), 0),
        (graphs(body=400), (None, None), 1),
    ],
)
def test_several_graphs_meet_their_like_and_must_agree(compare, b, expected, code):
    assert outcome(compare(graphs(body=900, head=100), b, code=code)) == expected


def test_renamed_graphs_meet_in_order_with_their_ops(compare):
    a, b = (
        net_run_csv([9, 5, 5], {"x": 50}, graph=f"one{tag}") + net_run_csv([9, us, us], {"y": us}, graph=f"two{tag}")
        for tag, us in (("", 15), ("_v2", 5))
    )
    result = compare(a, b)
    assert (outcome(result), len(result["cautions"])) == (("b", 2.0), 2)
    assert [(each["name"], each["difference"]) for each in result["op_changes"]] == [("y", -10), ("x", 0)]


def test_ops_change_by_their_warm_medians_and_an_absent_one_counts_zero(compare):
    def profile(**layers):
        return synthetic.profile_csv([(dict.fromkeys(layers, 10**7), 9), (layers, 5), (layers, 5)])

    changes = compare(profile(big=9000, grew=100, gone=400), profile(big=9000, grew=800, new=5))["op_changes"]
    assert [(each["name"], each["a"], each["b"], each["difference"]) for each in changes] == [
        ("grew", 100, 800, 700),
        ("gone", 400, 0, -400),
        ("new", 0, 5, 5),
        ("big", 9000, 9000, 0),
    ]


def test_captures_give_op_changes_unless_a_table_is_trimmed(compare):
    a, b = (synthetic.qhas([Op(0, 50, "hmx", layer="x"), Op(50, cycles, "hmx", layer="y")]) for cycles in (10, 40))
    flags = ("--shape", "9", "--scenario", "single cold v75")
    assert [(each["name"], each["difference"]) for each in compare(a, b, *flags)["op_changes"]] == [("y", 30), ("x", 0)]
    for table in ("htp_op_instances", "qnn_op_instances_nodes", "htp_op_types"):
        del b["data"][table]["data"][-1]
    assert compare(a, b, *flags)["op_changes"] == []
