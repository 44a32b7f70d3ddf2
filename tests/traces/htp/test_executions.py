"""Clocks, cold and warm, run traces, profiles and bare-metal logs."""

import pytest

from corpora.htp import synthetic
from hazard_audit.traces.htp.clock import implied_clock
from tests.traces.htp.samples import (
    EIGHT_MATMULS,
    EIGHT_MATMULS_EXECUTIONS,
    STOCK_LOG,
    categories,
    failed_checks,
    summary,
)

PROFILED = [({"Layer": 252_465}, 56), ({"Layer": 118_273}, 32), ({"Layer": 109_134}, 29)]


@pytest.mark.parametrize(
    ("wall", "graph_execute_us", "time_us", "clock"),
    [(1582526, 1132, 1343, 1398), (104608, 56, 410, 1868), (6038358, 3400, 3919, 1776), (53200966, 65262, 67646, 815)],
)
def test_published_clocks_are_plausible_but_outside_the_turbo_range(htp, write, wall, graph_execute_us, time_us, clock):
    path = write("q.json", summary(wall, graph_execute_us=graph_execute_us, time_us=time_us))
    core = htp("report", path)["cores"][0]
    assert (round(core["cycles_per_us"]), core["clock"]["plausible"]) == (clock, True)
    narrow = htp("report", path, "--clock-range", 1422, 1594)
    assert not narrow["cores"][0]["clock"]["plausible"]
    assert "outside 1,422 to 1,594" in narrow["warnings"][-1]


@pytest.mark.parametrize("time_us", [185, 0])
def test_time_us_never_gives_a_clock(htp, write, time_us):
    assert htp("report", write("q.json", summary(291_095, time_us=time_us)))["cores"][0]["cycles_per_us"] is None


def test_short_runs_get_the_benefit_of_rounding():
    assert implied_clock(3700, 1, "").plausible
    assert not implied_clock(370_000, 100, "").plausible


def test_a_version_1_0_run_trace_gives_the_clock_that_an_old_summary_lacks(htp, write):
    trace = write("r.json", synthetic.run_trace([(-1319, 294_146, 7353), (10**8, 290_155, 3868)], minor=0))
    report = htp("report", trace, write("q.json", synthetic.qhas([synthetic.Op(0, 291_095, "hmx")])))
    assert [round(each["clock"]["cycles_per_us"]) for each in report["executions"]] == [768, 1440]
    assert round(report["cores"][0]["cycles_per_us"]) == 768


@pytest.mark.parametrize("minor", [0, 1])
def test_a_run_trace_shows_that_the_summary_is_cold_whatever_was_declared(htp, write, minor):
    write("q.json", synthetic.qhas(EIGHT_MATMULS, 56))
    folder = write("r.json", synthetic.run_trace(EIGHT_MATMULS_EXECUTIONS, minor)).parent
    report = htp("report", folder, "--scenario", "warm")
    assert [each["graph_wall"] for each in report["executions"]] == [110_467, 62_207, 55_520]
    assert round(report["executions"][0]["clock"]["cycles_per_us"]) == 1939
    assert report["scenario"]["state"] == "cold"
    assert report["warnings"] == ["warm is declared, but the files show cold, which is used instead."]


def test_a_summary_alone_does_not_say_whether_it_was_cold(htp, write):
    assert htp("report", write("q.json", synthetic.qhas(EIGHT_MATMULS, 56)))["scenario"]["state"] is None


@pytest.mark.parametrize(("profiled", "state"), [(PROFILED, "cold"), (PROFILED[::-1], "warm"), (PROFILED[1:], None)])
def test_a_profile_shows_which_execution_the_summary_describes(htp, write, profiled, state):
    report = htp(
        "report", write("q.json", synthetic.qhas(EIGHT_MATMULS)), write("p.csv", synthetic.profile_csv(profiled))
    )
    assert report["scenario"]["state"] == state
    assert failed_checks(report) == ([] if state else ["the profile holds the reported execution"])


def test_accelerator_cycles_are_work_volume_and_give_no_clock(htp, write):
    report = htp("report", write("p.csv", synthetic.profile_csv([({"a": 3_000_000, "b": 755_250}, 1132)])))
    (execution,) = report["executions"]
    assert (execution["work_volume"], execution["graph_wall"], execution["clock"]) == (3_755_250, None, None)
    assert [(each["field"], each["value"]) for each in report["measurements"]] == [("cycles_used", 3_755_250)]


def test_power_on_is_counted_in_ticks_although_labelled_in_microseconds(htp, write):
    text = synthetic.profile_csv(PROFILED).replace(",4000,", ",5936,")
    assert round(htp("report", write("p.csv", text))["executions"][0]["phases_us"]["power on"]) == 309


def test_the_text_profile_reads_like_the_csv(htp, write):
    lines = [f"    {event} : {time}  {unit.lower()}" for _, time, unit, event in synthetic.profile_rows(PROFILED)]
    text = "Init Stats:\n    NetRun: 17 us\nAccelerator (load binary) time : 80  us\n\n" + "\n".join(lines)
    as_csv = htp("report", write("p.csv", synthetic.profile_csv(PROFILED)))
    assert htp("report", write("p.txt", text))["executions"] == as_csv["executions"]


def test_a_profile_with_layers_removed_is_exposed(htp, write):
    lines = synthetic.profile_csv([({"a": 5, "b": 7}, 1)]).splitlines(keepends=True)
    assert failed_checks(htp("report", write("p.csv", "".join(line for line in lines if "b:OpId" not in line))))


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
def test_the_published_bare_metal_run(htp, write, encoding):
    noted = f"The QNN-ALIGNED breakdown is of the last rep.\n{STOCK_LOG}See the QNN-ALIGNED breakdown, wall=1.\n"
    report = htp("report", write("run.log", noted.encode(encoding)))
    (core,), (series,) = report["cores"], report["series"]
    assert (core["graph_wall"], series["cold"], round(series["warm_spread"], 2)) == (1_735_607, 1_680_703, 0.05)
    assert (round(core["cycles_per_us"], 1), core["num_dominant_path_cycles"]) == (1593.1, None)
    assert {name: used for name, (used, _) in categories(core).items()} == {
        "compute": 1_309_389,
        "prep": 2_053_681 + 456_480 + 111_724,
        "no native counterpart": 1_255_093,
        "I/O": 139_259,
        "idle": 2_007_041,
    }
    found = report["bare_metal"]
    assert (found["graph_wall"], found["feed"], found["per_call"]) == (1_652_054, 4_016_237, 1574)
    assert (found["bulk_ddr"], found["slowest_producer"], round(found["spin"] / 4, -4)) == (
        1_025_977,
        1_540_363,
        500_000,
    )
    bound = report["roofline"]
    assert (round(bound["feed_per_producer"]), bound["floor"], bound["bound_by"]) == (1_004_059, 1_309_389, "consumer")
    assert report["scenario"] == {"batch": None, "chip": None, "threads": "4", "ddr": "outside", "state": "warm"}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [((), (None, None, None)), (("--build", "mixed"), (400, 80, 360)), (("--build", "pure-hmx"), (None, 110, 400))],
)
def test_raw_stats_are_read_by_the_declared_build_and_never_guessed(htp, write, flags, expected):
    log = write("run.log", "raw stats[0..11]: 1000 4 32 300 400 50 1 70 80 90 100 110\n")
    found = htp("report", log, *flags)["bare_metal"]
    assert (found["feed"], found["slowest_producer"], found["spin"]) == expected
