"""The short form, the action, whether a change fits, and thresholds."""

import filecmp
from pathlib import Path

import pytest

from corpora.ascend.make_demo import write_demo
from corpora.ascend.synthetic import Schedule, vector_add
from tests.traces.ascend.builders import finding, hole, loop, not_checked, summary

DEMO = Path(__file__).parents[3] / "corpora" / "ascend"


def sizes(tile, *more):
    return ["--ub-bytes", "192KB", "--tile-elements", tile, "--element-bytes", 2, "--queues", 3, *more]


def test_the_demo_is_what_its_script_writes(tmp_path):
    write_demo(tmp_path)
    names = [path.relative_to(tmp_path) for path in tmp_path.rglob("*.*")]
    assert filecmp.cmpfiles(DEMO, tmp_path, names, shallow=False) == (names, [], [])
    assert len(names) == 8


def test_short_form(run):
    lines = run("ascend", "report", DEMO / "before").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["Verdict:", "1.", "2.", "3.", "Also", "Action:", "Gain:", "Read"]
    assert lines[2] == (
        "2. D_MTE2_WAIT, 626 ticks (0.379 µs, longest of 10), core0.AIV0 at tick 1,666, add.cpp:27: "
        "waiting for a load, explicit wait on MTE2 (MTE2 busy 99%). "
        "Double-buffer the input queue (fit in UB not checked). Saves at most 36.7%."
    )
    assert lines[6] == "Gain: at most 3,130 of 8,529 clocks (36.7%)."
    assert "1650 MHz" in lines[-1]


def test_details_come_on_request(run):
    text = run("ascend", "report", DEMO / "before", "--details").stdout
    for heading in (
        "Findings",
        "Where VECTOR is busy",
        "Idle time by cause",
        "Subcores",
        "Derived metrics",
        "summary.json",
        "Not checked",
    ):
        assert f"\n{heading}\n---" in text


def test_top_three_take_tier_d_then_the_optimisable_and_print_longest_first(analyse):
    schedule = (
        hole(600).run("VECTOR", "VADD", 2150, 2200).run("VECTOR", "VADD", 2300, 2400).run("VECTOR", "VADD", 2600, 2700)
    )
    schedule.run("MTE2", "MOV", 2200, 2300).run("SCALAR", "ADD", 2400, 2600)
    top = analyse(schedule)["overview"]["top_bubbles"]
    assert [(each["subtype"], each["end_tick"] - each["start_tick"]) for each in top] == [
        ("S_DRAIN", 600),
        ("SC_COMPUTE_BLOCK", 200),
        ("D_MTE2_IMPLICIT", 100),
    ]


@pytest.mark.parametrize(
    ("schedule", "action"),
    [
        (vector_add(8), "Double-buffer the input queue"),
        (loop(load=(0, 750), compute=(0, 350)), "Load fewer bytes"),
        (loop(load=(0, 600), size=512), "Use a larger tile"),
        (vector_add(4, buffers=2), "Give VECTOR less to do"),
        (loop(load=(0, 200), compute=(100, 400)), "Retune"),
        (hole(1).run("SCALAR", "LD", 0, 700), "Shrink the tiling data"),
        (hole(1).run("MTE3", "MOV", 1300, 1500), "Starting and draining"),
        (hole(1000).run("MTE3", "MOV", 1500, 1700), "No single pipe"),
    ],
)
def test_action(analyse, schedule, action):
    assert analyse(schedule)["action"].startswith(action)


def test_an_early_step_of_the_summary_outranks_a_stall(analyse):
    pipes = {"AIV0_SIMD": 0.45, "AIV0_MTE2": 0.44}
    assert analyse(vector_add(8), dialect="npusim", summary=summary(pipes))["action"].endswith("[D_MTE2_WAIT]")
    assert analyse(vector_add(8), dialect="npusim", summary=summary(pipes, imbalance=1.6))["action"].endswith("[G2]")


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (
            sizes(16384),
            "Double-buffer the input queue (it fits: 2 x 3 buffers of 16,384 elements take 196,608 of 196,608",
        ),
        (
            sizes(16400),
            "Resize the tile (2 x 3 buffers of 16,400 elements take 196,800 of 196,608 bytes; use at most 16,384",
        ),
        (sizes(1000), "Resize the tile (a tile of 2,000 bytes is not a multiple of 32"),
        (sizes(1024, "--buffers", 2), "With 2 buffers already, change the schedule"),
    ],
)
def test_double_buffering_is_checked_before_it_is_advised(analyse, options, advice):
    report = analyse(vector_add(8), options=options)
    assert advice in report["action"]
    assert "Whether the advice fits UB" not in not_checked(report)


@pytest.mark.parametrize(
    ("options", "fits"),
    [
        (sizes(8192), True),
        (sizes(8208), False),
        (sizes(8208, "--buffers", 1), True),
        (sizes(512, "--larger-tile", 1600, "--total-elements", 16479), True),
        (sizes(512, "--larger-tile", 1600, "--total-elements", 16480), False),
        (sizes(512, "--total-elements", 100), False),
    ],
)
def test_a_larger_tile_is_checked_before_it_is_advised(analyse, options, fits):
    report = analyse(loop(size=512), options=options)
    assert report["feasibility"]["larger_tile"]["fits"] is fits
    assert finding(report, "D_MTE2_UNDERSIZE")["remedy"].startswith("Use a larger tile") is fits


def test_missing_sizes_are_named(analyse):
    report = analyse(vector_add(8), options=["--ub-bytes", "256K", "--queues", 3])
    assert not_checked(report)["Whether the advice fits UB"] == "--tile-elements, --element-bytes"


def test_printed_thresholds_load_again_and_set_wins(run, analyse, tmp_path):
    path = tmp_path / "limits.toml"
    path.write_text(run("ascend", "thresholds", "--set", "tier_c_ticks=300").stdout)

    def tier(*options):
        return analyse(hole(400), options=options)["cores"][0]["bubbles"][0]["tier"]

    assert (tier(), tier("--thresholds", path), tier("--thresholds", path, "--set", "tier_c_ticks=400")) == (
        "C",
        "D",
        "C",
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tier_c_tick = 3", "did you mean tier_c_ticks?"),
        ("imbalance = 'high'", "must be a number"),
        ("imbalance = nan", "must be a number"),
        ("version = 2", "version 2"),
        ("tier_b_ticks = 900", "must rise"),
        ("peak_gbps = 0", "at least 1"),
    ],
)
def test_bad_thresholds(refusal, tmp_path, text, message):
    (tmp_path / "limits.toml").write_text(text)
    assert message in refusal(DEMO / "before", "--thresholds", tmp_path / "limits.toml")


@pytest.mark.parametrize("option", ["--set=imbalance", "--clock-mhz=1.65", "--clock-mhz=nan", "--ub-bytes=big"])
def test_bad_options(refusal, option):
    assert "expected" in refusal(DEMO / "before", option)


def test_control_characters_in_a_trace_stay_inert(run, write):
    folder = write(Schedule().run("VECTOR", "VADD", 0, 9).run("\x1b[2J", "X", 9, 900))
    assert "\x1b" not in run("ascend", "report", folder, "--details").output
