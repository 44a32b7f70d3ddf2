import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.htp import synthetic
from corpora.htp.synthetic import Op
from hazard_audit.traces.htp.instances import credit_cycles
from tests.traces.htp.samples import CONV, EIGHT_MATMULS, categories, failed_checks, summary

WRITERS = {
    "summary": synthetic.qhas,
    "trace 1.0": lambda ops: synthetic.op_trace(ops, minor=0),
    "trace 1.1": synthetic.op_trace,
}
every_format = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


def credited(ops):
    columns = [(0, synthetic.FLAGS.index(op.flag), op.tid, op.start, op.cycles) for op in ops]
    return credit_cycles(*np.array(columns).T).tolist()


def test_the_dominant_path_of_thirteen_published_instances(htp, write):
    starts = [0, 1477, 1525, 1841, 1941, 3448, 3494, 3772, 3869, 5338, 5395, 5776, 5822]
    cycles = [1464, 340, 2188, 79, 1474, 299, 2330, 78, 1455, 402, 2292, 27, 2251]
    flags = ["hmx", "dma", "hvx", "dma_wait"] * 2 + ["hmx", "dma", "hvx", "dma_set", "dma_wait"]
    tids = [256, 256, 513, 256, 256, 256, 515, 256, 256, 256, 512, 256, 256]
    ops = [Op(*row, name=f"op{n:02}") for n, row in enumerate(zip(starts, cycles, flags, tids, strict=True))]
    report = htp("report", write("t.json", synthetic.op_trace(ops, minor=0)))
    rows = sorted(report["ops"]["htp_op_types"], key=lambda row: row["name"])
    assert [row["num_dominant_path_cycles"] for row in rows] == [
        1464,
        48,
        714,
        0,
        1474,
        0,
        227,
        0,
        1455,
        0,
        2292,
        0,
        386,
    ]
    assert report["cores"][0]["idle"] == 13


@given(
    st.lists(
        st.builds(Op, st.integers(0, 60), st.integers(0, 30), st.sampled_from(synthetic.FLAGS), st.integers(1, 3)),
        min_size=1,
    )
)
def test_crediting_agrees_with_a_cycle_by_cycle_count(ops):
    assert credited(ops) == synthetic.credits(ops)


@every_format
def test_every_format_gives_the_published_categories(htp, write, writer):
    report = htp("report", write("renamed.txt", writer(EIGHT_MATMULS)))
    (core,) = report["cores"]
    assert categories(core) == {
        "compute": (16_531, 16_531),
        "prep": (189_832, 67_583),
        "I/O": (44_681, 16_554),
        "sync": (1_421, 1_168),
        "idle": (None, 2_772),
    }
    assert (core["graph_wall"], core["work_volume"]) == (104_608, 252_465)
    assert core["num_dominant_path_cycles"] / core["graph_wall"] == pytest.approx(0.974, abs=0.001)
    assert (core["threads"][0]["type"], core["threads"][0]["cycles_used"]) == ("HMX", 62_633)
    assert failed_checks(report) == []


@every_format
def test_the_retire_interval_stands_beside_wall_over_n(htp, write, writer):
    (row,) = htp("report", write("run.json", writer(EIGHT_MATMULS[::-1])))["cores"][0]["retire_intervals"]
    assert (row["op"], row["median"], row["minimum"], row["maximum"]) == (CONV, 1941, 1635, 35_431)
    assert (row["graph_wall_per_instance"], row["later_cycles_used"]) == (13_076, 1482)


def test_a_batch_of_32_small_convolutions(htp, write):
    cycles = [2725, 561, *[263] * 30]
    starts = np.cumsum([0, *(each + 27 for each in cycles[:-1])]).tolist()
    ops = [Op(start, each, "hmx", name=CONV) for start, each in zip(starts, cycles, strict=True)]
    ops += [Op(20_000, 42_900, "dma"), Op(0, 4087 * 32, "hvx", 512)]
    core = htp("report", write("q.json", synthetic.qhas(ops)))["cores"][0]
    (row,) = core["retire_intervals"]
    assert (row["first_cycles_used"], row["later_cycles_used"], round(row["mean_cycles_used"])) == (2725, 263, 349)
    assert (row["median"], row["graph_wall_per_instance"]) == (290, 4087)
    assert (categories(core)["compute"][0], core["threads"][0]["cycles_used"]) == (11_176, 54_076)
    assert 11_176 / core["graph_wall"] == pytest.approx(0.086, abs=0.001)


def test_waits_other_tiles_and_other_threads_stay_out_of_a_retire_interval(htp, write):
    copies = [Op(start, 10, "dma", name="copy") for start in (0, 100, 200)]
    others = [
        Op(50, 10, "dma_wait", name="copy"),
        Op(150, 10, "dma", name="copy", dims=(1,)),
        Op(70, 10, "dma", 512, "copy"),
    ]
    report = htp("report", write("q.json", synthetic.qhas(copies + others)))
    assert [(row["instances"], row["median"]) for row in report["cores"][0]["retire_intervals"]] == [(3, 100)]
    assert [(row["name"], row["instances"]) for row in report["ops"]["htp_op_types"]] == [
        ("copy", 5),
        ("copy (wait)", 1),
    ]


@every_format
def test_packets(htp, write, writer):
    ops = [Op(0, 1464, "hmx", name=CONV, packets=346), Op(1500, 9, "sync", name="SyncOp")]
    conv, sync = htp("report", write("run.json", writer(ops)))["ops"]["htp_op_types"]
    assert (conv["packets"], round(conv["cycles_per_packet"], 6), sync["packets"]) == (346, 4.231214, None)


@pytest.mark.parametrize(
    ("hvx", "busiest", "volume"),
    [([661768, 614050, 570374, 588741], 661_768, 2_434_933), ([3857461] * 3 + [4932549], 4_932_549, 16_504_932)],
)
def test_the_busiest_thread_against_work_volume(htp, write, hvx, busiest, volume):
    threads = [("HMX", 256, 161_318), *(("HVX", 512 + n, used) for n, used in enumerate(hvx))]
    core = htp("report", write("q.json", summary(6_038_358, threads)))["cores"][0]
    assert (core["busiest_hvx_thread"]["cycles_used"], core["hvx_work_volume"]) == (busiest, volume)


def test_an_hmx_row_is_not_matrix_compute(run, htp, write):
    path = write("q.json", synthetic.qhas([Op(0, 161_318, "dma"), Op(0, 900_000, "hvx", 512, "Gdn::Solve")]))
    report = htp("report", path)
    assert categories(report["cores"][0])["compute"] == (0, 0)
    assert [row["custom"] for row in report["ops"]["htp_op_types"]] == [True, False]
    assert "It is not matrix compute" in run("htp", "report", path).stdout


def test_thread_ids_and_counts_come_from_the_file(run, htp, write):
    ops = [Op(0, 5, "dma"), Op(0, 7, "hmx", 768), *(Op(0, 9, "hvx", tid) for tid in range(512, 520))]
    path = write("q.json", synthetic.qhas(ops, types={256: "DMA", 768: "HMX"}))
    report = htp("report", path)
    threads = [(thread["type"], thread["tid"]) for thread in report["cores"][0]["threads"]]
    assert (threads[0], threads[-1], report["threads_seen"]) == (("DMA", 256), ("HMX", 768), 8)
    assert "not matrix compute" not in run("htp", "report", path).stdout


def test_each_core_is_reported(htp, write):
    document = synthetic.qhas([Op(0, 100, "hmx")])
    second = synthetic.qhas([Op(50, 300, "hvx", 512)])["data"]
    for table in ("htp_overall_summary", "htp_op_instances"):
        document["data"][table]["data"] += [row | {"htp": 1} for row in second[table]["data"]]
    cores = htp("report", write("q.json", document))["cores"]
    assert [(core["core"], core["graph_wall"], categories(core)["prep"][0]) for core in cores] == [
        (0, 100, 0),
        (1, 300, 300),
    ]


def test_declared_work_with_no_native_counterpart_is_kept_apart(htp, write):
    write("htp.toml", 'no_counterpart = ["q::Cast", "q::Typo"]')
    report = htp("report", write("q.json", synthetic.qhas(EIGHT_MATMULS)))
    found = categories(report["cores"][0])
    assert (found["prep"][0], found["no native counterpart"][0]) == (189_832 - 84_114, 84_114)
    assert report["warnings"] == ["no_counterpart names q::Typo, but no op has that name."]


def test_every_measurement_carries_its_labels_or_says_they_are_undeclared(run, htp, write):
    path = write("q.json", summary(1000))
    assert htp("report", path, "--scenario", "single")["measurements"][0] == {
        "value": 1000,
        "field": "graph wall",
        "category": "all",
        "statistic": "total",
        "part": None,
        "packets": None,
        "shape": None,
        "scenario": {"batch": "1", "state": None, "chip": None, "threads": None, "ddr": "inside"},
    }
    assert "Shape: undeclared." in run("htp", "report", path).stdout


@pytest.mark.parametrize(
    "table", ["htp_op_instances", "htp_op_types", "qnn_op_types", "qnn_op_instances_nodes", "dominant_path_htp_0"]
)
def test_a_trimmed_table_is_exposed(htp, write, table):
    document = synthetic.qhas(EIGHT_MATMULS)
    del document["data"][table]["data"][0]
    report = htp("report", write("q.json", document))
    assert failed_checks(report)[0].startswith(table)
    assert "trimmed" in report["warnings"][0]
    assert ("compute" in categories(report["cores"][0])) == (table != "htp_op_instances")


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ("htp_overall_summary", "timeline_cycles"),
        ("htp_overall_summary", "inf_per_s"),
        ("htp_op_types", "percent_active_cycles"),
        ("htp_op_types", "percent_dominant_path_cycles_htp_0"),
    ],
)
def test_an_edited_value_is_exposed(htp, write, table, key):
    document = synthetic.qhas(EIGHT_MATMULS)
    document["data"][table]["data"][0][key] *= 2
    (failed,) = failed_checks(htp("report", write("q.json", document)))
    assert failed.startswith(key.removesuffix("_htp_0"))


def test_utilization_is_checked_against_the_graph_wall_and_not_the_threads_span(htp, write):
    document = synthetic.qhas(EIGHT_MATMULS)
    document["data"]["htp_overall_summary"]["data"][0]["htp_resources"]["data"][1]["utilization"] = 100
    assert failed_checks(htp("report", write("q.json", document))) == ["utilization is cycles_used / graph wall"]


def test_categories_survive_a_failed_sum_if_every_instance_is_counted(htp, write):
    document = synthetic.qhas(EIGHT_MATMULS)
    (core,) = document["data"]["htp_overall_summary"]["data"]
    core["htp_nodes"] = len(EIGHT_MATMULS)
    core["htp_resources"]["data"][0]["cycles_used"] += 1
    report = htp("report", write("q.json", document))
    assert failed_checks(report)
    assert categories(report["cores"][0])["compute"] == (16_531, 16_531)


def test_an_op_trace_supplies_the_instances_that_a_summary_lacks(htp, write):
    document = synthetic.qhas(EIGHT_MATMULS)
    document["data"]["htp_op_instances"]["data"] = []
    report = htp("report", write("q.json", document), write("t.json", synthetic.op_trace(EIGHT_MATMULS)))
    assert categories(report["cores"][0])["compute"] == (16_531, 16_531)


@pytest.mark.parametrize(("minor", "removed"), [(0, slice(1, 2)), (1, slice(0, 1)), (1, slice(0, 2))])
def test_a_trimmed_op_trace_is_exposed(htp, write, minor, removed):
    trace = synthetic.op_trace(EIGHT_MATMULS, minor)
    del trace["traceEvents"][removed]
    assert failed_checks(htp("report", write("t.json", trace)))


def test_tensors_that_never_ran_and_flow_events_are_not_ops(htp, write):
    trace = synthetic.op_trace(EIGHT_MATMULS)
    clean = htp("report", write("t.json", trace))
    trace["traceEvents"] += [
        copy.deepcopy(trace["traceEvents"][0]) | {"tid": 1, "dur": 10**6},
        {"ph": "M", "pid": 0, "tid": 1, "name": "thread_name", "args": {"name": "Non Executed Tensors"}},
        {"ph": "s", "pid": 0, "tid": 256, "id": 7, "ts": 5},
    ]
    assert htp("report", write("t.json", trace)) == clean
