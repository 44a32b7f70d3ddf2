import gzip
import json

import pytest

from corpora.ascend.synthetic import (
    MSOPGEN,
    MSPROF,
    NPUSIM,
    WRITERS,
    Schedule,
    msopgen_events,
    msprof_events,
    npusim_events,
    vector_add,
    write_trace,
)
from tests.traces.ascend.builders import hole


def bubbles(report):
    keys = ("start_tick", "end_tick", "tier", "subtype", "evidence", "producer", "coverage")
    return [[tuple(bubble[key] for key in keys) for bubble in core["bubbles"]] for core in report["cores"]]


def varied():
    schedule = vector_add(4)
    schedule.run("VECTOR", "VNCHWCONV", 7000, 7050).run("VECTOR", "VMUL", 7061, 7062).run("VECTOR", "VMUL", 7063, 7100)
    schedule.run("ALL", "BAR", 7110, 7111).run("VECTOR", "VMUL", 7113, 7200).run("SCALAR", "MADD", 7200, 7290)
    schedule.run("VECTOR", "VMUL", 7300, 7400).run("CACHEMISS", "0x80", 7410, 7411).run("VECTOR", "VMUL", 7500, 7600)
    return schedule.wait("MTE3", "VECTOR", 7600, 8301).run("VECTOR", "VMUL", 8301, 8400)


@pytest.mark.parametrize("dialect", WRITERS)
def test_one_schedule_gives_the_same_bubbles_in_every_dialect(analyse, dialect):
    report = analyse(varied(), dialect=dialect)
    assert (report["dialect"], report["warnings"]) == (dialect, [])
    assert bubbles(report) == [
        [
            (100, 966, "D", "S_COLD_START", "explicit", "MTE2", 0.7159),
            (1666, 2292, "D", "D_MTE2_WAIT", "explicit", "MTE2", 0.9904),
            (2992, 3618, "D", "D_MTE2_WAIT", "explicit", "MTE2", 0.9904),
            (4318, 4944, "D", "D_MTE2_WAIT", "explicit", "MTE2", 0.9904),
            (5644, 7000, "D", "UNATTRIBUTED", "inferred", None, 0),
            (7050, 7061, "B", "S_DRAIN", "inferred", None, 0),
            (7062, 7063, "A", "N_ISSUE_GAP", "inferred", None, 0),
            (7100, 7113, "B", "S_BARRIER", "explicit", None, 0),
            (7200, 7300, "C", "SC_COMPUTE_BLOCK", "inferred", "SCALAR", 0.9),
            (7400, 7500, "C", "S_ICACHE_MISS", "inferred", None, 0),
            (7600, 8301, "D", "D_MTE3_WAIT", "explicit", "MTE3", 0),
        ]
    ]


@pytest.mark.parametrize("dialect", WRITERS)
def test_name_order_and_gzip_do_not_matter(write, report, tmp_path, dialect):
    (path,) = write(varied(), dialect=dialect).rglob("*.json")
    document = json.loads(path.read_text())
    (document if isinstance(document, list) else document["traceEvents"]).reverse()
    other = tmp_path / "größe 1.bin"
    other.write_bytes(gzip.compress(json.dumps(document).encode()))
    assert bubbles(report(other)) == bubbles(report(path))


@pytest.mark.parametrize("mhz", [500, 550, 800, 1060, 1224, 1650, 1800, 1850])
def test_the_clock_that_makes_the_times_whole_is_found(analyse, mhz):
    report = analyse(varied(), mhz=mhz)
    assert report["clock"]["mhz"] == mhz
    assert bubbles(report) == bubbles(analyse(varied(), dialect="msopgen"))


def test_the_users_clock_wins_and_a_misfit_is_pointed_out(analyse):
    report = analyse(hole(400), hole(401, core=1), mhz=1850, options=["--clock-mhz", 925])
    assert (report["clock"]["mhz"], report["cores"][0]["span_ticks"]) == (925, 300)
    assert "whole ticks at 1850 MHz" in report["warnings"][0]


def test_in_a_tick_dialect_the_clock_changes_only_microseconds(analyse):
    report = analyse(hole(800), dialect="msopgen", options=["--clock-mhz", 500])
    assert "1,000 clocks (2 µs)" in report["verdict"]


def test_times_rounded_to_nanoseconds_make_no_false_gaps(analyse):
    report = analyse(vector_add(20, operations=100), rounded=True)
    exact = analyse(vector_add(20, operations=100))
    assert report["clock"] == {"mhz": 1850, "basis": "assumed", "slack_ticks": 2}
    for got, wanted in zip(bubbles(report)[0], bubbles(exact)[0], strict=True):
        assert got[2:6] == wanted[2:6]
        assert got[:2] == pytest.approx(wanted[:2], abs=2)


def test_npusim_without_conversion_to_time(analyse):
    report = analyse(varied(), dialect="npusim", ticks_per_us=1000)
    assert report["clock"]["mhz"] == 1650
    assert bubbles(report) == bubbles(analyse(varied(), dialect="npusim"))


def test_the_summarys_frequency_is_used_for_the_traces(analyse):
    summary = {"kernel_info": {"frequency_ghz": 1.7}}
    report = analyse(hole(401), dialect="npusim", ticks_per_us=1700, summary=summary)
    assert (report["clock"]["basis"], report["cores"][0]["span_ticks"]) == ("from summary.json", 601)


@pytest.mark.parametrize("dialect", ["msprof merged", "msprof per-core", "npusim"])
def test_the_source_line_is_the_users_not_the_toolkits(analyse, dialect):
    assert analyse(vector_add(3), dialect=dialect)["cores"][0]["bubbles"][1]["source"] == "add.cpp:27"


def test_msopgen_on_the_950_has_mnemonics_in_the_detail(report, tmp_path):
    schedule = Schedule().run("RVECLD", "RV_VLDI", 900, 950).run("RVECEX", "RV_VADD", 950, 1000)
    schedule.wait("MTE2", "VECTOR", 990, 1400).run("RVECST", "RV_VSTI", 1400, 1500).run("PUSHQ", "VF", 900, 1500)
    events = list(msopgen_events(schedule))
    for number, event in enumerate(events):
        event["args"]["detail"] = f"(ID: {number:06}) {event['name']}  {event['args']['detail']}"
        event["name"] = ""
    result = report(write_trace(tmp_path / "a.json", events, MSOPGEN))
    assert (bubbles(result), result["clock"]["mhz"]) == (
        [[(1000, 1400, "C", "D_MTE2_WAIT", "explicit", "MTE2", 0)]],
        1650,
    )


def test_msprof_front_end_delays_and_user_marks_are_not_work(analyse):
    schedule = hole(400).run("VECTOR", "cache_time", 1000, 1200).run("VECTOR", "ccu_time", 1200, 1400)
    report = analyse(schedule.run("USERMARK", "loop", 0, 9000))
    assert (report["cores"][0]["span_ticks"], report["cores"][0]["busy_ticks"], report["warnings"]) == (600, 200, [])


def test_msprof_flows_name_the_producer_when_the_flags_do_not(report, tmp_path):
    events = list(msprof_events(hole(400).wait("MTE3", "VECTOR", 990, 1400), merged=False))
    for event in events:
        event.get("args", {}).pop("detail", None)
    assert bubbles(report(write_trace(tmp_path / "a.json", events, MSPROF)))[0][0][3:6] == (
        "D_MTE3_WAIT",
        "explicit",
        "MTE3",
    )


def test_msprof_on_the_950_shares_one_pid_between_pushq_and_the_vector_lanes(report, tmp_path):
    events = list(msprof_events(hole(400).run("VECTOR", "VF", 900, 1500), merged=False))
    events = [event | {"pid": 0} for event in events if event["ph"] == "X"]
    events += [{"ph": "M", "name": "process_name", "pid": 0, "args": {"name": name}} for name in ("PUSHQ", "RVECEX")]
    assert report(write_trace(tmp_path / "a.json", events, MSPROF))["cores"][0]["busy_ticks"] == 200


def npusim_track(pid, name, *events):
    yield {"ph": "M", "name": "process_name", "pid": pid, "tid": "", "args": {"name": name}}
    for phase, label, tick, more in events:
        yield {"ph": phase, "name": label, "pid": pid, "tid": 3, "ts": tick / 1650, **more}


def test_npusim_buffer_hand_over_shows_only_in_its_flow(report, tmp_path):
    name = "VEC pipe awaiting RLS_BUF ID: 0, count: 5, pipe is blocked."
    events = list(npusim_events([hole(400)]))
    # The two ids are one double.
    for number, pipe, tick in ((2**60, "MTE2", 1395), (2**60 + 1, "MTE3", 1100)):
        flow, instant = {"id": number, "cat": "Pipe dependency (buffers)"}, {"dur": 1 / 1650}
        events += npusim_track(tick, f"AIV0_{pipe} (x)", ("i", "RLS_BUF", tick, instant), ("s", name, tick, flow))
        end = 1398 if pipe == "MTE2" else 1399
        events += npusim_track(99, "AIV0_PUSHQ (x)", ("i", "GET_BUFI", end, instant), ("f", name, end, flow))
    result = report(write_trace(tmp_path / "a.json", events, NPUSIM))
    assert (bubbles(result), result["warnings"]) == ([[(1000, 1400, "C", "D_MTE2_WAIT", "explicit", "MTE2", 0)]], [])


def test_npusim_flow_between_subcores(report, tmp_path):
    flow = {"id": 7, "cat": "Pipe dependency (intra blocks)"}
    events = list(npusim_events([hole(400), Schedule(0, "AIC").run("CUBE", "MMAD", 990, 1390)]))
    events += npusim_track(50, "AIC_FIXP (x)", ("s", "AIV0 awaiting AIC", 1392, flow))
    events += npusim_track(51, "AIV0_PUSHQ (x)", ("f", "AIV0 awaiting AIC", 1399, flow))
    assert bubbles(report(write_trace(tmp_path / "a.json", events, NPUSIM)))[1][0][3:5] == ("CV_CUBE_WAIT", "explicit")


def test_npusim_tracks_that_are_not_work(report, tmp_path):
    events = list(npusim_events([hole(400)]))
    tracks = ["RVECEX_DISPATCH", "PUSHQ_CUSTOM_TRACE", "BUBBLES", "QUEUE_EVENTS", "DCACHE_EVENTS", "UB_UTILIZATION"]
    for pid, track in enumerate(tracks, 50):
        events += npusim_track(pid, f"AIV0_{track} (x)", ("X", "VADD", 0, {"dur": 3}))
    events += npusim_track(70, "AIV0_ICACHE_EVENTS (icache_events)", ("i", "ICACHE_HIT", 1100, {}))
    result = report(write_trace(tmp_path / "a.json", events, NPUSIM))
    assert (bubbles(result), result["warnings"]) == ([[(1000, 1400, "C", "S_DRAIN", "inferred", None, 0)]], [])


def test_simt_warps_are_vector_work(analyse):
    schedule = Schedule().run("SIMT_INSTR_WARP00", "SIMT_ADD", 10, 61).run("SIMT_INSTR_WARP01", "SIMT_ADD", 40, 91)
    assert analyse(schedule, dialect="npusim")["cores"][0]["busy_ticks"] == 81


def test_a_flows_name_says_who_waits_wherever_the_wait_is_drawn(report, tmp_path):
    name, flow = "VEC awaiting MTE2 event #0", {"id": 7, "cat": "Pipe dependency (flags)"}
    events = list(npusim_events([hole(400)]))
    events += npusim_track(50, "AIV0_SCALAR (x)", ("X", "WAIT_FLAG", 990, {"dur": 409 / 1650}), ("s", name, 990, flow))
    events += npusim_track(51, "AIV0_MTE2 (x)", ("i", "SET_FLAG", 1397, {}), ("f", name, 1397, flow))
    assert bubbles(report(write_trace(tmp_path / "a.json", events, NPUSIM)))[0][0][3:5] == ("D_MTE2_WAIT", "explicit")
