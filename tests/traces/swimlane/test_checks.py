import pytest

from tests.traces.swimlane.builder import DEMO, RECORDS, Row, Run, diamond, edit_json, write_json


def test_a_sound_capture_passes_every_check(report):
    assert [check["status"] for check in report(diamond())["checks"]] == ["passed"] * 5


@pytest.mark.parametrize("options", [(), ("--upstream",)])
def test_a_consumer_that_starts_early_is_listed_as_a_hazard(report, run, options):
    capture = report(DEMO / "hazard", *options, exit_code=1)
    [hazard] = capture["hazards"]
    assert (hazard["producer"], hazard["consumer"]) == ("qk_matmul_0(r2t1)", "softmax(r2t2)")
    assert capture["check"]["deps-match"][0] == "passed"
    assert "qk_matmul_0(r2t1)  softmax(r2t2)" in run("swimlane", "report", DEMO / "hazard").stdout


def test_the_tolerance_is_two_ticks(report):
    def overlapping(ticks):
        return Run([Row(0, 0, 0, 100), Row(1, 1, 100 - ticks, 200)], [(0, 1)])

    assert report(overlapping(2))["hazards"] == []
    assert report(overlapping(3), exit_code=1)["hazards"][0]["overlap_ticks"] == 3
    assert report(overlapping(3), "--tolerance", 3)["hazards"] == []


def test_a_hazard_is_found_through_untimed_tasks(report):
    capture = report(Run([Row(0, 0, 0, 100), Row(3, 1, 60, 200)], [(0, 1), (1, 2), (2, 3)]), exit_code=1)
    assert [(each["producer_id"], each["consumer_id"], each["through"]) for each in capture["hazards"]] == [
        (0, 3, "t2")
    ]
    assert capture["static_cpm_ticks"] == 140


def test_a_hazard_is_found_against_the_last_block_of_the_producer(report):
    rows = [Row(0, 0, 0, 50), Row(0, 1, 0, 150), Row(1, 0, 100, 200)]
    assert report(Run(rows, [(0, 1)]), exit_code=1)["hazards"][0]["overlap_ticks"] == 50


FOREIGN = {
    "not in deps.json": lambda deps: deps["tasks"].pop(0),
    "core type": lambda deps: deps["tasks"][0].update(kernel_ids=[-1, 0, -1]),
    "neither submitted nor run": lambda deps: deps["tasks"].append({"task_id": "77", "kernel_ids": [1, -1, -1]}),
    "None of its edges": lambda deps: deps.update(tasks=[], edges=[[70, 71]]),
    "contradicts 5 of": lambda deps: deps.update(edges=[[3, 0], [3, 1], [3, 2], [2, 0], [1, 0]]),
}


@pytest.mark.parametrize("sign", FOREIGN)
def test_deps_from_another_run_fails_and_withholds_both_verdicts(report, tmp_path, sign):
    folder = diamond().write(tmp_path)
    edit_json(folder / "deps.json", FOREIGN[sign])
    capture = report(folder, exit_code=1)
    status, details = capture["check"]["deps-match"]
    assert status == "failed"
    assert sign in details
    assert (capture["verdict"]["kind"], capture["sched_overhead"]["verdict"]) == ("undetermined", None)


def test_hazards_against_deps_from_another_run_come_with_that_doubt(run, tmp_path):
    edit_json(diamond().write(tmp_path) / "deps.json", FOREIGN["contradicts 5 of"])
    assert "These may not be real" in run("swimlane", "report", tmp_path).stdout
    assert "These may not be real" not in run("swimlane", "report", DEMO / "hazard").stdout


def test_more_blocks_than_declared_is_another_run_and_fewer_is_a_loss(report):
    rows = [Row(0, 0, 0, 50), Row(0, 1, 0, 50)]
    assert "more blocks" in report(Run(rows, blocks={0: 1}), exit_code=1)["check"]["deps-match"][1]
    assert report(Run(rows, blocks={0: 3}))["check"]["lost-rows"] == ("warning", "Fewer rows than blocks: 1 task (t0).")


def test_one_stray_task_among_many_is_only_a_warning(report, tmp_path):
    folder = Run([Row(task, 0, 20 * task, 20 * task + 10) for task in range(50)]).write(tmp_path)
    edit_json(folder / "deps.json", lambda deps: deps["tasks"].pop())
    assert report(folder)["check"]["deps-match"] == ("warning", "Ran, but not in deps.json: 1 task (t49).")


def test_nodes_of_a_host_built_graph_are_not_taken_for_independent_or_foreign(report, tmp_path):
    folder = Run([Row(1 << 32 | 1024, 0, 0, 50), Row(1 << 32 | 1025, 0, 60, 90)]).write(tmp_path)
    write_json(folder / "deps.json", {"tasks": [{"task_id": "1", "kernel_ids": [-1, -1, -1]}], "edges": []})
    capture = report(folder)
    assert (capture["check"]["deps-match"][0], capture["static_cpm_ticks"]) == ("warning", None)


@pytest.mark.parametrize("options", [(), ("--upstream",)])
@pytest.mark.parametrize(
    ("extra", "cycle"),
    [([(3, 0)], "t0 -> t1 -> t3 -> t0"), ([(1, 1)], "t1 -> t1"), ([(0, 8), (8, 9), (9, 8), (9, 3)], "t8 -> t9 -> t8")],
)
def test_a_cycle_is_named_and_the_rest_still_analysed(report, extra, cycle, options):
    capture = report(diamond(edges=diamond().edges + extra), *options, exit_code=1)
    assert capture["check"]["cycles"][0] == "failed"
    assert cycle in capture["check"]["cycles"][1]
    assert capture["static_cpm_ticks"] == 700


LOSSES = {
    "No dispatch and finish time for 1 core row": lambda file: file["aicpu_tasks"].pop(),
    "No core row for 1 scheduler row": lambda file: file["aicore_tasks"].pop(1),
    "No rows for a task with a kernel": lambda file: (file["aicore_tasks"].pop(1), file["aicpu_tasks"].pop(1)),
    "Left out 1 core row with no start time": lambda file: file["aicore_tasks"][1].__setitem__(3, 0),
    "an end before the start": lambda file: file["aicore_tasks"][1].__setitem__(4, 0),
    "Left out 1 phase record": lambda file: file["aicpu_orchestrator_phases"][0][0].update(start_cycles=0),
    "says level 4 but holds no scheduler phases": lambda file: file.pop("aicpu_scheduler_phases"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_lost_rows_are_reported(report, tmp_path, loss):
    folder = diamond().write(tmp_path)
    edit_json(folder / RECORDS, LOSSES[loss])
    capture = report(folder)
    assert (capture["check"]["lost-rows"][0], capture["makespan_ticks"]) == ("warning", 1000)
    assert loss in capture["check"]["lost-rows"][1]


def test_records_that_the_writer_says_it_dropped_are_reported(report, tmp_path):
    folder = diamond().write(tmp_path, "C7")
    edit_json(folder / RECORDS, lambda file: file["scheduler_records"]["streams"][0].update(capture={"dropped": 6}))
    assert report(folder)["check"]["lost-rows"] == ("warning", "Scheduler 1 dropped 6 records.")


def test_a_task_skipped_by_its_predicate_is_not_a_lost_row(report):
    skip = {0: [{"kind": "predicated_skip", "start": 60, "end": 60, "task_id": 1}]}
    skipped = Run([Row(0, 0, 0, 50), Row(2, 0, 90, 99)], [(0, 1), (1, 2)], phases=skip, kernels={1: [1, -1, -1]})
    assert report(skipped)["check"]["lost-rows"] == ("passed", "")


def test_unresolved_names_are_reported(report, tmp_path):
    folder = diamond().write(tmp_path)
    (folder / "name_map.json").unlink()
    capture = report(folder)
    assert (capture["tasks"][1]["name"], capture["check"]["names"][0]) == ("cid1", "warning")
    (folder / "deps.json").unlink()
    assert "unknown" in report(folder)["check"]["names"][1]


def test_a_core_of_no_known_type_is_reported(report, tmp_path):
    folder = diamond().write(tmp_path)
    edit_json(folder / RECORDS, lambda file: file["metadata"].update(core_types=["aic", " AIC "]))
    assert report(folder)["check"]["names"] == ("warning", "Neither AIC nor AIV, so counted apart: 1 core (UNKNOWN_2).")


@pytest.mark.parametrize("layout", ["A", "B6", "C7"])
def test_a_misspelt_phase_is_named(report, tmp_path, layout):
    phases = [{"kind": kind, "start": 0, "end": 50} for kind in ("dispach", "dispach", "wire", "scalar_add")]
    status, details = report(diamond(phases={0: phases}).write(tmp_path, layout))["check"]["names"]
    assert status == "warning"
    assert (
        details == "Unknown scheduler phase 'dispach' in 2 records, counted as work of its own kind. Is it 'dispatch'?"
    )


def test_a_misspelt_edge_flag_is_named(report, tmp_path):
    folder = diamond().write(tmp_path)
    edit_json(folder / "deps.json", lambda deps: deps["edges"][0].update(flags=["wiat", "retain"]))
    assert report(folder)["check"]["deps-match"] == (
        "warning",
        "Unknown edge flags: 'wiat'. Only 'wait' orders two tasks.",
    )


def test_a_misspelt_view_of_a_merged_trace_is_named(report, run, tmp_path):
    trace = run("swimlane", "export", diamond().write(tmp_path / "run")).stdout
    (tmp_path / "merged.json").write_text(trace)
    assert report(tmp_path / "merged.json")["check"]["lost-rows"][0] == "passed"
    (tmp_path / "merged.json").write_text(trace.replace("AICPU Scheduler", "AICPU Schedular"))
    assert "Left out the process 'AICPU Schedular'" in report(tmp_path / "merged.json")["check"]["lost-rows"][1]
