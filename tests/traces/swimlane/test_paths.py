from tests.traces.swimlane.builder import Row, Run, diamond, edit_json


def tiling(capture):
    return [capture["observed"][f"{part}_ticks"] for part in ("compute", "data_wait", "core_wait", "front_gap")]


def steps(capture):
    return [(step["id"], step["waited_for"]) for step in capture["observed"]["path"]]


def test_both_paths_and_slack(report):
    capture = report(diamond())
    assert (capture["makespan_ticks"], capture["static_cpm_ticks"], capture["static_path"]) == (1000, 700, [0, 2, 3])
    assert steps(capture) == [(4, "front-gap"), (2, "core-wait"), (3, "data-wait")]
    assert tiling(capture) == [850, 80, 20, 50]
    assert {task["id"]: task["slack_ticks"] for task in capture["tasks"]} == {0: 0, 1: 200, 2: 0, 3: 0, 4: 450}


def test_a_path_runs_through_untimed_tasks_unless_upstream(report):
    chain = Run([Row(0, 0, 0, 24), Row(5, 0, 2890, 2914)], [(task, task + 1) for task in range(5)])
    mended, upstream = report(chain), report(chain, "--upstream")
    assert (mended["static_cpm_ticks"], tiling(mended)) == (48, [48, 2866, 0, 0])
    assert (upstream["static_cpm_ticks"], tiling(upstream)) == (24, [48, 0, 2866, 0])


def test_a_wide_barrier_is_not_expanded_into_every_pair(report):
    rows = [Row(task, 0, 20 * task, 20 * task + 10 + (task == 7)) for task in range(4000)]
    edges = [(task, 9999) if task < 2000 else (9999, task) for task in range(4000)]
    capture = report(Run(rows, edges))
    assert (capture["kept_edges"], capture["static_path"]) == (4000, [7, 2000])


def test_blocks_fold_into_one_task(report):
    capture = report(Run([Row(0, 0, 0, 50), Row(0, 0, 60, 120), Row(0, 1, 10, 70), Row(1, 2, 130, 200)], [(0, 1)]))
    assert [(task["rows"], task["start_tick"], task["end_tick"]) for task in capture["tasks"]] == [
        (3, 0, 120),
        (1, 130, 200),
    ]
    assert capture["static_cpm_ticks"] == 190
    assert capture["engines"]["aic"]["busy_ticks"] == 170


def test_ties_go_to_the_first_edge_on_the_static_path_and_the_greater_id_as_text_on_the_observed(report):
    capture = report(Run([Row(9, 0, 0, 50), Row(10, 1, 0, 50), Row(1, 2, 60, 90)], [(10, 1), (9, 1)]), "--upstream")
    assert capture["static_path"] == [10, 1]
    assert steps(capture) == [(9, "front-gap"), (1, "data-wait")]


def test_an_overlap_within_the_tolerance_never_takes_the_static_path_past_the_makespan(report):
    overlapping = Run([Row(0, 0, 0, 50), Row(1, 1, 48, 100)], [(0, 1)])
    assert report(overlapping)["static_cpm_ticks"] == 100
    assert report(overlapping, "--upstream")["static_cpm_ticks"] == 102


def test_an_edge_that_only_retains_orders_nothing(report, tmp_path):
    folder = Run([Row(0, 0, 0, 50), Row(1, 1, 10, 100)], [(0, 1)]).write(tmp_path)
    edit_json(folder / "deps.json", lambda deps: deps["edges"][0].update(flags=["retain"]))
    assert report(folder)["hazards"] == []


def test_families_drop_the_engine_and_number_suffixes(report):
    names = {0: "norm_1", 1: "norm_12_aic", 2: "matmul", 3: "matmul_aiv", 4: "other"}
    families = {family.pop("name"): family for family in report(diamond(names=names))["families"]}
    assert list(families) == ["matmul", "other", "norm"]
    assert families["matmul"] == {
        "tasks": 2,
        "rows": 2,
        "busy_ticks": 600,
        "static_path_ticks": 600,
        "observed_compute_ticks": 600,
        "observed_stall_ticks": 100,
        "least_slack_ticks": 0,
    }


def test_each_row_of_a_mix_task_counts_for_its_own_kernel(report):
    rows = [Row(0, 0, 0, 10), Row(0, 2, 0, 20), Row(0, 3, 0, 40)]
    mix = Run(rows, kernels={0: [0, 1, 2]}, blocks={0: 1}, names={0: "cube", 1: "left", 2: "right"})

    def busy(*options):
        return {family["name"]: family["busy_ticks"] for family in report(mix, *options)["families"]}

    assert busy() == {"cube": 10, "left": 20, "right": 40}
    assert busy("--upstream") == {"cube": 70}


def test_top_keeps_the_longest_steps_in_path_order_and_says_how_many_are_left(run, tmp_path):
    text = run("swimlane", "report", diamond().write(tmp_path), "--top", 2).stdout
    table = text.partition("Compute µs\n")[2].partition("\n\n")[0]
    assert [line.split() for line in table.splitlines()] == [
        ["2", "k2(t2)", "core-wait", "0.4", "0", "0", "0.4", "6"],
        ["3", "k3(t3)", "data-wait", "1.6", "0.1", "1.3", "0.2", "6"],
    ]
    assert "2 of 3 steps shown" in text
