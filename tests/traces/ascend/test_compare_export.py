import json
from collections import defaultdict
from itertools import pairwise

import pytest

from corpora.ascend.synthetic import WRITERS, vector_add
from tests.traces.ascend.builders import hole, summary

VECTOR = {"AIV0_SIMD": 0.3, "AIV0_MTE2": 0.8}


@pytest.fixture
def compare(run):
    return lambda before, after: json.loads(run("ascend", "compare", before, after, "--format", "json").stdout)


def ids(findings):
    return [finding["id"] for finding in findings]


def test_double_buffering_is_judged_faster(compare, write, run):
    before, after = write(vector_add(6)), write(vector_add(6, buffers=2))
    result = compare(before, after)
    assert (result["verdict"], result["before"]["total_clocks"], result["after"]["total_clocks"]) == (
        "faster",
        8529,
        5404,
    )
    assert (ids(result["went"]), result["came"]) == (["D_NO_OVERLAP"], [])
    assert {"name": "idle_ticks.D_MTE2_WAIT", "before": 3130, "after": 0} in result["moved"]
    assert (compare(after, before)["verdict"], ids(compare(after, before)["came"])) == ("slower", ["D_NO_OVERLAP"])
    assert (compare(before, before)["verdict"], compare(before, before)["moved"]) == ("unchanged", [])
    assert run("ascend", "compare", before, after).stdout.startswith(
        "Verdict: faster. 8,529 -> 5,404 clocks, 36.6% fewer"
    )


def test_better_metrics_do_not_excuse_more_clocks(compare, write):
    slower = summary(VECTOR)
    slower["kernel_info"]["kernel_total_clocks"] += 1
    result = compare(write(summary=summary(VECTOR, {"AIV0_MTE2": 0.01})), write(summary=slower))
    assert (result["verdict"], ids(result["went"])) == ("slower", ["A3"])
    assert "revert" in result["action"]


def test_a_finding_that_could_not_be_checked_has_not_gone(compare, write):
    result = compare(write(summary=summary(VECTOR, {"AIV0_MTE2": 0.01})), write(summary=summary(VECTOR, {"all": None})))
    assert (result["went"], result["cautions"]) == ([], ["A3 could not be checked after the change."])


@pytest.mark.parametrize(("loads", "came"), [(100, []), (101, ["A8"])])
def test_a_spill_ratio_counts_only_if_loads_and_stores_grew(compare, write, loads, came):
    def with_counts(total, loads):
        counts = {"AIV0": {"total_count": total, "load_count": loads, "store_count": 50}}
        return write(summary=summary(VECTOR, scalar_instructions=counts))

    assert ids(compare(with_counts(1000, 100), with_counts(300, loads))["came"]) == came


def test_runs_without_a_common_measure_are_refused(run, write):
    result = run("ascend", "compare", write(hole(9)), write(summary=summary(VECTOR)))
    assert (result.exit_code, "cannot compare" in result.stderr) == (1, True)


def test_different_subcores_get_a_caution(compare, write):
    assert "different subcores" in compare(write(hole(9)), write(hole(9), hole(9, core=1)))["cautions"][0]


@pytest.mark.parametrize("dialect", WRITERS)
def test_export_has_every_instruction_and_a_bubble_track(run, write, report, dialect):
    schedule = vector_add(3).run("VECTOR", "VMUL", 1000, 1200)
    folder = write(schedule, dialect=dialect)
    events = json.loads(run("ascend", "export", folder, "--clock-mhz", report(folder)["clock"]["mhz"]).stdout)[
        "traceEvents"
    ]
    threads = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            tracks[threads[event["tid"]]].append(event)
    result = report(folder)
    exported = tracks.pop("Bubbles")
    assert [each["name"] for each in exported] == [each["subtype"] for each in result["cores"][0]["bubbles"]]
    assert exported[1]["dur"] == pytest.approx(626 / result["clock"]["mhz"], abs=0.001)
    assert sum(map(len, tracks.values())) == len(schedule.instructions)
    for track in tracks.values():
        assert all(
            a["ts"] + a["dur"] <= b["ts"] + 1e-9 for a, b in pairwise(sorted(track, key=lambda each: each["ts"]))
        )
    if dialect != "cannsim":
        assert "0x204" in tracks["MTE2 0"][0]["args"].values()
        assert sum(event["ph"] == "s" for event in events) == 6


def test_export_needs_a_trace_and_never_overwrites_it(run, write):
    assert "no instruction trace" in run("ascend", "export", write(summary=summary(VECTOR))).stderr
    path = write(hole(9)) / "trace.json"
    original = path.read_bytes()
    assert run("ascend", "export", path, "-o", path).exit_code == 2
    assert path.read_bytes() == original
