"""The headline on runs where the obvious advice is wrong."""

import re

import pytest

from tests.traces.swimlane.builder import Row, Run

FOUR_AIC, CLUSTER = ("aic",) * 4, ("aic", "aiv", "aiv")


def blocks(task, cores, start, end):
    return [Row(task, core, start, end) for core in cores]


def late_root(submitted):
    return Run([Row(0, 0, 0, 500), Row(1, 1, 410, 910, dispatch=400)], submits={0: -50, 1: submitted})


@pytest.mark.parametrize(("submitted", "waited_us"), [(-40, 8), (100, 6), (395, 0.1)])
def test_a_root_waits_from_its_submit_or_the_first_kernel(report, submitted, waited_us):
    assert report(late_root(submitted))["sched_overhead"]["overhead_us"] == {"aic": waited_us}
    assert report(late_root(submitted), "--upstream")["sched_overhead"]["overhead_us"] == {"aic": 0}


def test_a_late_root_is_a_matter_of_dispatch_or_submits_and_never_of_fusing(report):
    assert report(late_root(-40))["verdict"]["advice"].startswith("Dispatch ready tasks sooner")
    assert report(late_root(395))["verdict"]["advice"].startswith("Submit fewer")


def test_a_short_stall_on_an_edge_does_not_make_a_late_root_a_case_for_fusing(report):
    rows = [Row(0, 0, 0, 500), Row(1, 1, 410, 910), Row(2, 2, 960, 1000)]
    verdict = report(Run(rows, [(1, 2)]))["verdict"]
    assert "Tasks without producers account for 8.2 µs" in verdict["reason"]
    assert "fuse" not in verdict["advice"].lower()


@pytest.mark.parametrize(
    ("changes", "ticks"),
    [
        ({"level": 1}, None),
        ({}, 10),
        ({"phases": {0: [{"kind": "dispatch", "start": -70, "end": -10}]}}, 70),
        ({"submits": {0: -98}}, 100),
        ({"submits": {0: -398}}, 400),
    ],
)
def test_the_launch_is_named_only_when_it_exceeds_the_makespan(report, changes, ticks):
    capture = report(Run([Row(0, 0, 0, 100)], **changes))
    assert (capture["launch_ticks"], capture["makespan_ticks"], capture["observed"]["front_gap_ticks"]) == (
        ticks,
        100,
        0,
    )
    assert ("launch" in capture["verdict"]["reason"]) == (ticks == 400)


@pytest.mark.parametrize("edges", [[(0, 1)], None])
def test_a_full_chip_needs_faster_kernels_and_nothing_else(report, edges):
    rows = [*blocks(0, range(4), 0, 300), *blocks(1, range(4), 500, 1000)]
    capture = report(Run(rows, edges, FOUR_AIC, level=1))
    assert (capture["resource_floor_ticks"], capture["verdict"]["kind"]) == (800, "compute-bound")
    assert capture["verdict"]["advice"].startswith("Make the kernels faster")
    assert not re.search("edge|split|cores|dispatch|fuse", capture["verdict"]["advice"], re.IGNORECASE)


def test_only_a_task_that_leaves_cores_free_is_sent_to_more_cores(report):
    def advice(cores):
        rows = [*blocks(0, range(cores), 0, 600), *blocks(1, [2, 3], 610, 1000)]
        return report(Run(rows, [(0, 1)]))["verdict"]["advice"]

    assert advice(1).startswith("Shorten the chain: make k0 faster, or split it over more cores, and drop edges")
    assert advice(2).startswith("Shorten the chain: make k0 faster. ")


def test_tasks_that_queue_on_every_core_are_not_sent_to_more_cores(report):
    rows = [Row(task, task % 2, task // 2 * 300, task // 2 * 300 + 100, task // 2 * 300 - 290) for task in range(8)]
    verdict = report(Run(rows))["verdict"]
    assert (verdict["kind"], verdict["advice"][:17]) == ("resource-serialization", "Merge small tasks")


def waves(count, core_types=FOUR_AIC, **changes):
    cores = len(core_types)
    rows = [Row(0, block % cores, block // cores * 410, block // cores * 410 + 400) for block in range(count)]
    return Run(rows, core_types=core_types, **changes)


def test_a_nearly_empty_last_wave(report):
    verdict = report(waves(5))["verdict"]
    assert "5 blocks for 4 AIC cores, so its last wave fills only 1" in verdict["reason"]
    assert verdict["advice"].startswith("Divide the work of k0(t0) into a multiple of 4 blocks")
    assert "4 equal blocks, the run is 6.2 µs (38.3%) shorter" in verdict["advice"]
    assert "more cores" not in verdict["advice"]


@pytest.mark.parametrize("count", [1, 4, 6, 8, 17])
def test_no_word_of_waves_when_the_last_is_half_full_or_the_chip_is(report, count):
    assert "wave" not in str(report(waves(count))["verdict"])


def test_a_block_of_two_vector_kernels_takes_two_cores(report):
    subject = waves(10, ("aiv",) * 8, kernels={0: [-1, 0, 0]}, blocks={0: 5})
    assert "5 blocks for 4 AIV pairs" in report(subject)["verdict"]["reason"]


@pytest.mark.parametrize("names", [{0: "proj_aic", 1: "proj_aiv"}, {0: "matmul", 1: "softmax"}])
@pytest.mark.parametrize("shape", ["alone", "in a chain", "on a full chip"])
def test_a_mix_task_is_named_for_the_kernel_that_ends_last(report, names, shape):
    rows = [Row(0, 0, 0, 300), Row(0, 1, 0, 1000), Row(0, 2, 0, 990 if shape == "on a full chip" else 200)]
    edges = [(0, 2)] * (shape == "in a chain")
    rows += [Row(2, 0, 1010, 1400)] * len(edges)
    verdict = report(Run(rows, edges, CLUSTER, kernels={0: [0, 1, 1]}, names=names | {2: "out"}))["verdict"]
    assert f"{names[1]} ends last, by 14 µs" in verdict["reason"]
    assert names[1] in verdict["advice"]
    assert names[0] not in str(verdict)


def test_uneven_blocks(report):
    advice = report(Run([Row(0, 0, 0, 1000), Row(0, 1, 0, 200)]))["verdict"]["advice"]
    assert advice.startswith("Even out the work of k0(t0) between its cores. Replayed with k0(t0) evened out")
    assert "8 µs (40.0%)" in advice
