import pytest

from tests.traces.swimlane.builder import RECORDS, ZERO, Row, Run, diamond, edit_json


@pytest.fixture
def figures(report):
    return lambda *arguments, **options: report(*arguments, **options)["sched_overhead"]


def test_an_idle_core_counts_only_while_ready_work_is_undispatched(figures):
    found = figures(Run([Row(0, 0, 0, 100), Row(1, 0, 400, 1000, dispatch=350)], [(0, 1)]))
    assert (found["overhead_us"], found["has_overhead_us"], found["verdict"]) == ({"aic": 5}, 5, "scheduler-bound")


def test_waiting_while_every_core_runs_is_no_overhead(figures):
    rows = [Row(0, 2, 0, 100), Row(1, 0, 0, 500), Row(2, 0, 510, 600, dispatch=500)]
    found = figures(Run(rows, [(0, 2)]))
    assert (found["has_overhead_us"], found["verdict"]) == (0, "not scheduler-limited")


def test_system_wide_overhead_excludes_time_when_another_engine_is_short_of_cores(figures):
    rows = [Row(0, 2, 0, 100), Row(1, 0, 0, 300), Row(2, 0, 400, 500, 400), Row(3, 2, 600, 700, 600)]
    found = figures(Run(rows, [(0, 2), (0, 3)]))
    assert found["overhead_us"] == {"aic": 2, "aiv": 10}
    assert (found["all_overhead_us"], found["has_overhead_us"]) == (2, 6)


def test_a_core_that_is_picking_up_a_task_is_idle_only_upstream(figures):
    rows = [Row(0, 0, 0, 100), Row(1, 0, 200, 300, dispatch=50), Row(2, 0, 310, 400, dispatch=250)]
    queued = Run(rows, [(0, 2)])
    assert figures(queued)["has_overhead_us"] == 0
    assert figures(queued, "--upstream")["has_overhead_us"] == 2


def test_a_late_submit_is_not_held_against_the_scheduler(figures):
    late = Run([Row(0, 0, 0, 100), Row(1, 0, 620, 1000, dispatch=600)], [(0, 1)], submits={0: -20, 1: 550})
    found = figures(late)
    assert (found["has_overhead_us"], found["unsubmitted_us"], found["verdict"]) == (10, 9, "not scheduler-limited")
    assert found["path"]["orchestrator_us"] == 9


def test_pickup_head_and_tail(figures):
    found = figures(diamond())
    assert found["switch"]["aic"] == {
        "events": 1,
        "total_us": 0.4,
        "mean_gap_us": 0.4,
        "min_core_us": 0,
        "mean_core_us": 0.2,
        "max_core_us": 0.4,
        "during_overhead_us": 0,
        "independent_us": 0.4,
    }
    assert [found["head_us"][key] for key in ("n", "p75", "p90", "mean", "total")] == [5, 0.2, 0.4, 0.24, 1.2]
    assert found["tail_us"]["total"] == 0.5


def test_a_task_dispatched_early_has_no_head_until_its_producer_ends(figures):
    early = Run([Row(0, 0, 0, 500), Row(1, 1, 550, 600, dispatch=50)], [(0, 1)])
    assert (figures(early)["head_us"]["max"], figures(early, "--upstream")["head_us"]["max"]) == (1, 10)


def test_core_queueing_is_blamed_on_the_scheduler_only_upstream(figures):
    assert figures(diamond())["path"] == {
        "hops": 2,
        "span_us": 20.3,
        "exec_us": 14,
        "sched_us": 2.7,
        "core_queue_us": 3.6,
        "orchestrator_us": 0,
    }
    upstream = figures(diamond(), "--upstream")["path"]
    assert (upstream["span_us"], upstream["exec_us"], upstream["sched_us"]) == (20.1, 14, 6.2)


def test_the_loop_budget_counts_each_moment_once_and_all_real_work(figures):
    phases = [
        {"kind": "resolve", "start": 0, "end": 50, "loop_iter": 1},
        {"kind": "complete", "start": 0, "end": 50, "loop_iter": 1, "tasks_processed": 3},
        {"kind": "dispatch", "start": 400, "end": 500, "loop_iter": 4, "pop_hit": 1, "pop_miss": 7},
        {"kind": "wire", "start": 100, "end": 200, "loop_iter": 2},
        {"kind": "idle", "start": 200, "end": 250, "loop_iter": 2},
        {"kind": "a_new_kind", "start": 250, "end": 300, "loop_iter": 3},
    ]
    thread = figures(diamond(phases={0: phases}))["threads"]["0"]
    assert thread["phases_us"] == {"wire": 2, "dispatch": 2, "complete": 1, "a_new_kind": 1}
    assert [thread[key] for key in ("idle_us", "total_us", "per_loop_us", "finishes", "pop_miss")] == [4, 10, 2.5, 3, 7]
    assert [thread[key] for key in ("logical_tasks", "fanin_edges", "fanout_edges")] == [3, 3, 3]
    assert figures(diamond(phases={0: phases}), "--upstream")["threads"]["0"]["idle_us"] == 7


def test_upstream_leaves_out_rows_that_the_scheduler_lost(figures, tmp_path):
    folder = diamond().write(tmp_path)
    edit_json(folder / RECORDS, lambda file: file["aicpu_tasks"].pop())
    assert (figures(folder)["window_us"], figures(folder, "--upstream")["window_us"]) == (20, 12.4)


def test_a_host_built_run_is_placed_by_its_clock_anchors(report, tmp_path):
    def on_host(file):
        samples = [
            {"position": position, "host_before_ns": ns - trip, "host_after_ns": ns + trip, "device_cycles": tick}
            for position, ns, trip, tick in (
                ("pre_host_orchestration", 1_000_700, 900, ZERO - 1000),
                ("pre_host_orchestration", 1_000_000, 10, ZERO - 1000),
                ("post_device_execution", 1_060_060, 10, ZERO + 2000),
            )
        ]
        file["metadata"] |= {"orchestrator_source": "host", "clock_anchors": {"samples": samples}}
        file["host_orchestrator_phases"] = [[{"task_id": 0, "start_host_ns": 1_002_002, "end_host_ns": 1_010_010}]]

    folder = diamond(submits={}).write(tmp_path)
    edit_json(folder / RECORDS, on_host)
    assert report(folder)["orchestrator"] == {"submits": 1, "busy_us": 8, "first_tick": -900, "last_tick": -500}
    assert report(folder)["sched_overhead"]["window_us"] == 20
    assert report(folder, "--upstream")["sched_overhead"]["window_us"] == 20.02


@pytest.mark.parametrize(
    ("changes", "missing"),
    [
        ({"level": 1, "phases": {}, "submits": {}}, {"sched_overhead": 2, "loop_budget": 3, "orchestrator": 4}),
        ({"level": 2, "phases": {}, "submits": {}}, {"loop_budget": 3, "orchestrator": 4}),
        ({"level": 3, "submits": {}}, {"orchestrator": 4}),
        ({}, {}),
    ],
)
@pytest.mark.parametrize("options", [(), ("--upstream",)])
def test_what_a_level_did_not_record_is_never_zero(report, run, tmp_path, changes, missing, options):
    folder = diamond(**changes).write(tmp_path)
    capture = report(folder, *options)
    assert capture["not_captured"] == {part: f"not captured, needs level {level}" for part, level in missing.items()}
    assert (capture["sched_overhead"] is None) == ("sched_overhead" in missing)
    assert run("swimlane", "report", folder).stdout.count("not captured, needs level") == len(missing)


def test_without_dependencies_there_are_no_paths_and_no_overhead(report):
    capture = report(diamond(edges=None))
    assert capture["static_cpm_ticks"] is capture["observed"]["data_wait_ticks"] is None
    assert capture["sched_overhead"]["has_overhead_us"] is capture["sched_overhead"]["verdict"] is None
    assert capture["sched_overhead"]["tail_us"]["total"] == 0.5
    assert (capture["verdict"]["kind"], capture["check"]["ordering"][0]) == ("undetermined", "skipped")
