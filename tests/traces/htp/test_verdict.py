"""What a report concludes: the verdict, the ranking, series and traffic."""

import pytest

from corpora.htp import synthetic
from corpora.htp.synthetic import Op, net_run_csv
from tests.traces.htp.samples import DEMO, STOCK_LOG, failed_checks, printed_profile, summary, without

PARALLEL = [
    *(Op(0, 900, "hvx", tid, "q::Add", "add") for tid in range(512, 516)),
    Op(900, 2100, "hmx", 256, "q::Conv", "conv"),
]


@pytest.fixture
def report(htp, write):
    return lambda content: htp("report", write("run", content))


@pytest.mark.parametrize("writer", [synthetic.qhas, synthetic.op_trace])
def test_ops_rank_by_their_share_of_the_wall_and_the_first_opens_the_report(report, run, write, writer):
    found = report(writer(PARALLEL))
    assert {table: rows[0]["name"] for table, rows in found["ops"].items()} == {
        "htp_op_types": "q::Conv",
        "qnn_op_types": "conv",
        "qnn_ops": "conv",
    }
    assert "q::Conv (70.0%)" in found["verdict"]
    assert run("htp", "report", write("run", writer(PARALLEL))).stdout.splitlines()[3] == found["verdict"]


def test_a_trimmed_table_names_its_leader_only_among_those_listed(report):
    document = synthetic.qhas(PARALLEL)
    del document["data"]["htp_op_types"]["data"][1], document["data"]["htp_op_instances"]
    assert "HTP op type among those listed: q::Add (30.0%); by QNN op: conv" in report(document)["verdict"]


def test_idle_is_named_when_it_outweighs_every_op(report):
    assert "no op runs in 80.0%" in report(synthetic.qhas([Op(0, 10, "hmx"), Op(90, 10, "hmx")]))["verdict"]


def test_a_profile_ranks_ops_by_their_warm_median(report):
    runs = [{"first": 90_000, "second": 30_000}, *({"first": n, "second": 30_000} for n in (9_000, 80_000, 10_000))]
    found = report(synthetic.profile_csv([(layers, 50) for layers in runs]))
    assert [(op["name"], op["cycles_used"]) for op in found["ops"]["qnn_ops"]] == [
        ("second", 30_000),
        ("first", 10_000),
    ]
    assert "second, with 75.0% of the work volume" in found["verdict"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (summary(5000), "5,000 cycles"),
        (synthetic.run_trace([(0, 9000, 96), (10**8, 4000, 48)]), "4,000 cycles, or 2.5 µs (warm median)"),
        (net_run_csv([700]), "700 µs of a 800 µs call (one cold execution)"),
        (STOCK_LOG, "1,735,607 cycles. The consumer sets its floor"),
        ("[[measurement]]\nvalue = 9\n", "1 written figure"),
    ],
)
def test_every_kind_of_run_gets_a_verdict(report, content, words):
    assert words in report(content)["verdict"]


@pytest.mark.parametrize(("call_us", "is_outside"), [(81, True), (80, False)])
def test_a_graph_under_half_of_the_call_leaves_most_time_outside(report, call_us, is_outside):
    found = report(net_run_csv([900, 39, 40, 41], {"fc": 9}, call_us))
    assert (found["series"][0]["graph_us"], found["series"][0]["call_us"]) == (40, call_us)
    assert ("outside" in found["verdict"], "Profiling inflates" in found["verdict"]) == (is_outside, is_outside)


def test_the_call_is_net_runs_time_or_else_that_of_qnn(report):
    row = "0,EXECUTE,1400,US,BACKEND,ROOT,QNN (execute) time\n"
    text = net_run_csv([50, 40], call_us=1500).replace("wait) time\n", f"wait) time\n{row}")
    assert [report(each)["series"][0]["call_us"] for each in (text, without(text, "NETRUN"))] == [1500, 1400]


def test_a_step_is_reported_even_without_cycles(report):
    found = report(net_run_csv([5000, 1190, 1200, 1210, 2800, 2790, 2810]))
    (series,) = found["series"]
    assert (series["step"], series["warm"]) == ({"at": 5, "before_us": 1200, "after_us": 2800}, None)
    assert "At execution 5" in found["verdict"]


@pytest.mark.parametrize("times", [[100, 900, 900, 900], [900, 100, 100, 900, 900], [900, 100, 900, 900, 900, 100]])
def test_a_quick_cold_run_a_short_tail_and_a_passing_rise_are_no_step(report, times):
    assert report(net_run_csv(times))["series"][0]["step"] is None


def test_graphs_without_names_are_told_apart_by_their_ops(report):
    runs = [
        ({"Input": 1, op: cycles * factor}, 9) for factor in (3, 1, 1) for op, cycles in (("enc", 900), ("head", 10))
    ]
    found = report(synthetic.profile_csv(runs))
    assert [(each["part"], each["cold"], each["warm"]) for each in found["series"]] == [
        ("graph with enc", 2701, 901),
        ("graph with head", 31, 11),
    ]
    assert [each["state"] for each in found["executions"]] == ["cold"] * 2 + ["warm"] * 4


@pytest.mark.parametrize(("second", "parts"), [("0: decode", ["net", "decode"]), ("1: net", ["net #1", "net #2"])])
def test_named_graphs_are_told_apart_even_with_the_same_ops(report, second, parts):
    found = report(net_run_csv([9, 7], {"op": 9}) + net_run_csv([5, 3], {"op": 9}).replace("0: net", second))
    assert [(each["part"], each["graph_us"]) for each in found["series"]] == list(zip(parts, (7, 3), strict=True))


def test_the_printed_average_is_one_execution_of_each_graph_and_min_and_max_are_none(report):
    found = report(printed_profile(prefill=300, decode=20))
    assert [(e["part"], e["work_volume"], e["call_us"], e["state"], e["average"]) for e in found["executions"]] == [
        ("prefill", 300_000, 3300, None, True),
        ("decode", 20_000, 3020, None, True),
    ]
    assert [(each["cold"], each["warm"], each["average"]) for each in found["series"]][1] == (None, None, 20_000)
    assert (found["ops"]["qnn_ops"][0]["name"], failed_checks(found)) == ("/mm: 0", [])


def test_an_average_does_not_enter_the_series_of_the_executions_that_follow_it(report):
    rows = synthetic.profile_rows([({"/mm: 0": cycles}, 9) for cycles in (900, 100, 200)])
    found = report(
        printed_profile(net=20) + "Execute Stats:\n" + "".join(f"{e} : {t}  {u.lower()}\n" for _, t, u, e in rows)
    )
    assert [(each["cold"], each["warm"], each["average"]) for each in found["series"]] == [(900, 150, 20_000)]


def test_printed_averages_give_way_to_the_full_profile_and_do_not_spoil_a_summary(htp, write):
    folder = write("stdout.txt", printed_profile(net=20)).parent
    write("q.json", synthetic.qhas([Op(0, 9000, "hmx")], 9))
    assert failed_checks(htp("report", folder)) == []
    write("p.csv", net_run_csv([9, 5]))
    found = htp("report", folder)
    assert (len(found["executions"]), found["skipped"]) == (2, [str(folder / "stdout.txt")])


def test_a_profile_of_another_backend_is_named(error, write):
    assert "no execution on an HTP" in error("report", write("p.csv", without(net_run_csv([9]), ",BACKEND,")))


@pytest.mark.parametrize("trimmed", [False, True])
def test_traffic_is_given_for_each_op_and_core(htp, write, trimmed):
    ops = [
        Op(0, 10, "dma", name="load", layer="in", traffic=(64, 0, 0, 64)),
        Op(10, 10, "dma", name="load", layer="in", traffic=(32, 0, 0, 32)),
        Op(20, 90, "hmx", name="conv", layer="mm", traffic=(0, 0, 96, 8)),
    ]
    document = synthetic.qhas(ops)
    if trimmed:
        del document["data"]["htp_op_instances"]
        write("t.json", synthetic.op_trace(ops))
    found = htp("report", write("q.json", document).parent)
    for rows in found["ops"].values():
        assert [tuple(row["traffic"].values()) for row in rows] == [(0, 0, 96, 8), (96, 0, 0, 96)]
    assert found["cores"][0]["traffic"] == {"dram_read": 96, "dram_write": 0, "vtcm_read": 96, "vtcm_write": 104}


def test_traffic_ranks_by_dram_and_is_unknown_in_an_op_trace(htp, run):
    table = run("htp", "report", DEMO / "native").stdout.partition("traffic by QNN op, in bytes")[2].splitlines()
    assert table[4].split() == ["Output", "0", "393,216", "786,432", "393,216"]
    assert {row["traffic"] for row in htp("report", DEMO / "native/optrace.json")["ops"]["qnn_ops"]} == {None}
