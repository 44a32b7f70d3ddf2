"""The bound, the hotspots, and the order of the action: imbalance, bound, barriers, bubbles."""

import json
import re

import pytest

from corpora.ascend.synthetic import MSPROF, WRITERS, Schedule, msprof_events, vector_add, write_trace
from tests.traces.ascend.builders import finding, hole, loop, names_in, summary


def busy(subcore="AIV0", core=0, **ticks):
    """A launch of 10,000 ticks, in whose ten tiles each pipe is busy for a tenth of its `ticks`."""
    schedule = Schedule(core, subcore).run("FLOWCTRL", "NOP", 0, 1).run("FLOWCTRL", "END", 9999, 10000)
    for index, (pipe, total) in enumerate(ticks.items()):
        track, name = ("SCALAR", "LD") if pipe == "SCALARLDST" else (pipe, "OP")
        for begin in range(0, 10000, 1000):
            start = begin + 1000 - total // 10 if index % 2 else begin
            schedule.run(track, name, start, start + total // 10, 0x10 * (index + 1), line=index + 1)
    return schedule


def exits(core, subcore="AIV0"):
    return Schedule(core, subcore).run("SCALAR", "CMP", 0, 4).run("FLOWCTRL", "END", 4, 5)


def remedies(report):
    bubbles = report["overview"]["top_bubbles"] if report["overview"] else []
    return " ".join([report["action"], *(each["remedy"] or "" for each in (*report["findings"], *bubbles))])


@pytest.mark.parametrize(
    ("ticks", "bound"),
    [
        ({"VECTOR": 8000}, "VECTOR"),
        ({"VECTOR": 7990}, None),
        ({"VECTOR": 8000, "MTE2": 9900}, "VECTOR"),
        ({"VECTOR": 2000, "MTE2": 8500, "MTE3": 9000}, "MTE3"),
        ({"SCALAR": 4500, "SCALARLDST": 4500, "VECTOR": 2000}, "SCALAR"),
        ({"SCALAR": 4500, "VECTOR": 2000, "SCALARLDST": 4500}, None),
        ({"MTE2": 9000}, "MTE2"),
    ],
)
def test_bound(analyse, ticks, bound):
    report = analyse(busy(**ticks))
    assert report["bound"] == bound
    assert report["verdict"].startswith(f"{bound} bound") == (bound is not None)


def test_the_bound_is_busy_over_the_launch_and_not_just_its_own_span(analyse):
    assert analyse(busy("AIC", CUBE=3000), hole(1))["bound"] is None


def test_a_summary_decides_the_bound(analyse):
    document = summary({"AIV0_SIMD": 0.3, "AIV0_MTE3": 0.85})
    report = analyse(busy(VECTOR=9000, MTE3=8500), dialect="npusim", summary=document)
    assert (report["bound"], report["hotspots"][0]["pipe"]) == ("MTE3", "MTE3")
    assert report["action"].startswith("Give MTE3 less to do")


@pytest.mark.parametrize(("subcore", "main", "pipe"), [("AIV0", "VECTOR", "MTE2"), ("AIC", "CUBE", "MTE1")])
def test_a_saturated_dma_pipe_gets_no_buffers(analyse, subcore, main, pipe):
    report = analyse(busy(subcore, **{pipe: 8500, main: 1500}))
    assert report["action"].startswith(f"Give {pipe} less to do")
    assert "buffer" not in remedies(report)
    assert "buffer" in analyse(busy(subcore, **{pipe: 7000, main: 3000}))["action"]


def test_a_summary_gets_buffers_only_while_its_dma_pipe_has_time_to_spare(analyse):
    def with_loads(share):
        return analyse(summary=summary({"AIV0_MTE2": share, "AIV0_SIMD": 0.95 - share}, {"all": 0.01}))

    assert (with_loads(0.8)["bound"], with_loads(0.55)["bound"]) == ("MTE2", "MTE2")
    assert "buffer" not in remedies(with_loads(0.8))
    assert with_loads(0.55)["action"].endswith("[A3]")


def test_a_finding_about_the_bound_pipe_makes_the_action_specific(analyse):
    assert analyse(loop(load=(0, 900), size=512))["action"].endswith("[D_MTE2_UNDERSIZE]")
    spilling = summary({"AIV0_SCALAR": 0.9, "AIV0_SIMD": 0.2}, spills={"AIV0": 0.5})
    assert re.fullmatch(r"Cut the scalar work.*\[A8\]", analyse(summary=spilling)["action"])


def test_scalar_work_between_short_gaps_is_the_bound(analyse):
    schedule = Schedule()
    for begin in range(0, 3000, 30):
        schedule.run("SCALAR", "MUL", begin, begin + 28, 0x10, line=7).run(
            "VECTOR", "VADDS", begin + 20, begin + 28, 0x20
        )
    report = analyse(schedule)
    assert {bubble["tier"] for bubble in report["cores"][0]["bubbles"]} == {"B"}
    assert re.fullmatch(r"Cut the scalar work.*add\.cpp:7\.", report["action"])


def test_the_other_sides_idle_time_is_free(analyse):
    report = analyse(busy("AIC", CUBE=9000), busy(MTE2=6000, VECTOR=1000), exits(0, "AIV1"))
    assert report["action"].startswith("Give CUBE less to do")
    assert "X_TILING_IMBALANCE" not in names_in(report)
    assert "buffer" not in remedies(report)
    assert finding(report, "D_NO_OVERLAP")["gain"] is None


def test_hotspots_share_out_the_busy_time_once(analyse):
    schedule = Schedule().run("VECTOR", "VMUL", 0, 200, line=4).run("VECTOR", "VDIV", 100, 800, line=5)
    schedule.run("VECTOR", "VADD", 790, 900, 0x40).run("VECTOR", "VDIV", 900, 1000, line=5)
    report = analyse(schedule)
    assert report["hotspots"] == [
        {"source": "add.cpp:5", "pipe": "VECTOR", "ticks": 700, "share": 0.7},
        {"source": "add.cpp:4", "pipe": "VECTOR", "ticks": 200, "share": 0.2},
        {"source": "0x40", "pipe": "VECTOR", "ticks": 100, "share": 0.1},
    ]
    assert "add.cpp:5" in report["action"]
    assert analyse(schedule, dialect="cannsim")["hotspots"][0]["source"] == "VDIV"


def test_without_a_bound_the_hotspots_are_the_main_pipes(analyse):
    assert [each["pipe"] for each in analyse(busy(MTE2=6000, VECTOR=1000))["hotspots"]] == ["VECTOR"]


@pytest.mark.parametrize(
    "idle", [exits(1), exits(1).run("VECTOR", "MOVEMASK", 1, 18), exits(1).run("MTE2", "MOV", 5, 400), exits(0, "AIV1")]
)
def test_an_idle_subcore_outranks_the_bound(analyse, idle):
    report = analyse(busy(VECTOR=9000), idle)
    assert finding(report, "X_TILING_IMBALANCE")["severity"] == "severe"
    assert report["action"].endswith("[X_TILING_IMBALANCE]")
    assert report["verdict"].startswith("uneven work (1 of 2 vector subcores has no work)")


@pytest.mark.parametrize("other", [exits(0, "AIC"), busy(core=1, MTE2=3000), busy(core=1, SCALAR=9000)])
def test_a_subcore_of_another_kind_or_with_other_work_is_not_idle(analyse, other):
    assert "X_TILING_IMBALANCE" not in names_in(analyse(busy(VECTOR=9000), other))


def test_uneven_work_comes_first_unless_evening_it_gains_little(analyse):
    def with_full_cores(count):
        return analyse(*(busy(core=core, VECTOR=9000) for core in range(count)), busy(core=count, VECTOR=6000))

    assert with_full_cores(1)["action"].endswith("[X_TILING_IMBALANCE]")
    assert with_full_cores(1)["gain"]["max_ticks"] == 1500
    assert with_full_cores(15)["action"].startswith("Give VECTOR less to do")
    assert "X_TILING_IMBALANCE" in names_in(with_full_cores(15))


def with_barriers(*ticks, address=0x30, **tiles):
    schedule = loop(**tiles)
    for tick in ticks:
        schedule.run("ALL", "BAR", tick, tick + 1, address, line=25)
    return schedule


@pytest.mark.parametrize("dialect", WRITERS)
def test_a_barrier_between_tiles_outranks_buffers(analyse, dialect):
    report = analyse(with_barriers(*range(1900, 7000, 1000)), dialect=dialect)
    place = {"cannsim": "BAR", "msopgen": "0x30"}.get(dialect, "add.cpp:25")
    assert report["action"].startswith(f"Replace the PIPE_ALL barrier at {place} with flags")
    assert "buffer" not in remedies(report)


def test_a_barrier_over_all_pipes_may_lie_on_any_lane(report, tmp_path):
    def action(operand):
        events = list(msprof_events(with_barriers(*range(1900, 7000, 1000)), merged=True))
        for event in (event for event in events if event["name"] == "BAR"):
            event["tid"], event["args"]["detail"] = "SCALAR", operand
        return report(write_trace(tmp_path / "trace.json", events, MSPROF))["action"]

    assert "barrier" in action("PIPE:ALL")
    assert "barrier" not in action("PIPE:VEC")


@pytest.mark.parametrize(
    ("schedule", "counts"),
    [
        (with_barriers(1900, 2900, tiles=2), True),
        (with_barriers(6900, 6910), False),
        (with_barriers(900, 6900), False),
        (with_barriers(3900, 6900), False),
        (with_barriers(*range(1900, 7000, 1000), load=(300, 790)), False),
    ],
)
def test_only_barriers_that_keep_most_loads_from_compute_count(analyse, schedule, counts):
    assert ("barrier" in analyse(schedule)["action"]) is counts


def one_tile(scale=1):
    schedule = Schedule().run("SCALAR", "LD", 0, 360).run("MTE2", "MOV", 370, 800 * scale, 0x10)
    return schedule.run("VECTOR", "VADD", 800 * scale, 1000 * scale).run("MTE3", "MOV", 1000 * scale, 1260 * scale)


def test_masks_are_busy_time_but_not_the_first_or_last_compute(analyse):
    masked = one_tile().run("VECTOR", "MOVEMASK", 10, 27).run("VECTOR", "MOVEMASK", 1100, 1117)
    (core,) = analyse(masked)["cores"]
    assert core["busy_ticks"] == 234
    assert [(each["start_tick"], each["end_tick"], each["subtype"]) for each in core["bubbles"]] == [
        (0, 10, "S_COLD_START"),
        (27, 800, "S_COLD_START"),
        (1000, 1100, "S_TAIL_DRAIN"),
        (1117, 1260, "S_TAIL_DRAIN"),
    ]


@pytest.mark.parametrize(
    ("schedule", "action"),
    [
        (one_tile(), "give each launch more work"),
        (one_tile().run("VECTOR", "VDUP", 20, 40), "give each launch more work"),
        (one_tile(5), "Cut the work into tiles"),
        (one_tile(5).run("VECTOR", "VDUP", 20, 40), "Cut the work into tiles"),
    ],
)
def test_one_tile_has_no_use_for_a_second_buffer(analyse, schedule, action):
    report = analyse(schedule)
    assert action in report["action"]
    assert "buffer" not in remedies(report)


def test_two_tiles_have(analyse):
    assert analyse(vector_add(2))["action"].startswith("Use two buffers")


def test_the_gain_is_the_stall_or_what_the_busiest_pipe_leaves(analyse):
    before, after = analyse(vector_add(8)), analyse(vector_add(8, buffers=2))
    assert before["gain"]["limited_by"] is None
    assert 0 <= before["gain"]["max_ticks"] - (before["total_clocks"] - after["total_clocks"]) < 10
    assert analyse(busy(MTE2=7000, VECTOR=3000))["gain"] == {"max_ticks": 3000, "max_share": 0.3, "limited_by": "MTE2"}


def test_relieving_the_bound_gains_down_to_the_next_pipe(analyse):
    assert analyse(busy(VECTOR=9000, MTE2=6000))["gain"] == {"max_ticks": 4000, "max_share": 0.4, "limited_by": "MTE2"}


def test_a_summary_without_clocks_gives_the_gain_as_a_share(analyse):
    document = summary({"AIC_CUBE": 0.9, "AIC_MTE2": 0.7}) | {"kernel_info": {}}
    assert analyse(summary=document)["gain"] == {"max_ticks": None, "max_share": 0.3, "limited_by": "MTE2"}


@pytest.mark.parametrize(
    ("main", "partner", "own_load", "cause"),
    [
        ("VECTOR", Schedule(0, "AIC").run("CUBE", "MMAD", 1000, 1890), 100, ("CV_CUBE_WAIT", "CUBE")),
        ("VECTOR", Schedule(0, "AIC").run("CUBE", "MMAD", 1000, 1890), 600, ("D_MTE2_IMPLICIT", "MTE2")),
        ("VECTOR", Schedule(1, "AIC").run("CUBE", "MMAD", 1000, 1890), 100, ("UNATTRIBUTED", None)),
        ("VECTOR", Schedule(0, "AIV1").run("VECTOR", "VADD", 1000, 1890), 100, ("UNATTRIBUTED", None)),
        (
            "CUBE",
            Schedule().run("MTE2", "MOV", 1000, 1400).run("VECTOR", "VEXP", 1400, 1700),
            100,
            ("CV_VECTOR_WAIT", "VECTOR"),
        ),
        ("CUBE", Schedule().run("VECTOR", "MOVEMASK", 1000, 1890), 100, ("UNATTRIBUTED", None)),
    ],
)
def test_without_flags_a_wait_is_inferred_from_the_partner(analyse, main, partner, own_load, cause):
    cores = analyse(hole(900, main).run("MTE2", "MOV", 1900 - own_load, 1900), partner)["cores"]
    (bubble,) = [
        each for core in cores for each in core["bubbles"] if (each["start_tick"], each["end_tick"]) == (1000, 1900)
    ]
    assert (bubble["subtype"], bubble["producer"], bubble["evidence"]) == (*cause, "inferred")


@pytest.mark.parametrize("mhz", [1650, 1800, 1850])
def test_unrounded_flags_tell_the_clock(report, tmp_path, mhz):
    events = list(msprof_events(vector_add(3), merged=True, mhz=mhz))
    for event in (event for event in events if event["ph"] == "X"):
        event["ts"], event["dur"] = round(event["ts"], 3), round(event["dur"], 3)
    path = write_trace(tmp_path / "trace.json", events, MSPROF)
    assert report(path)["clock"] == {
        "mhz": mhz,
        "basis": "assumed: it makes the flag times whole ticks",
        "slack_ticks": 2,
    }
    assert f"whole ticks at {mhz} MHz" in json.dumps(report(path, "--clock-mhz", 1000)["warnings"])


def test_rounded_flags_do_not(analyse):
    schedule = (
        Schedule().run("VECTOR", "VADD", 2, 4).wait("MTE2", "VECTOR", 370, 740, released=370).run("MTE2", "M", 5, 9)
    )
    assert analyse(schedule, rounded=True)["clock"] == {"mhz": 1850, "basis": "assumed", "slack_ticks": 2}
