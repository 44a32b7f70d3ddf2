import pytest

from corpora.htp import synthetic
from tests.traces.htp.samples import GROWING_FEED, STOCK_FIGURES, STOCK_LOG

TAILS = [362_138, 264_892.5, 332_928, 254_308.5]
RAW_STATS = "".join(
    f"raw stats[0..11]: {wall} {producers} 32 288599 {feed} 0 1582 0 0 0 0 0\n"
    for producers, wall, feed, _ in (line.split(",") for line in GROWING_FEED.splitlines()[1:])
)


def fitted(sweep):
    return round(sweep["fit"]["k"]), round(sweep["fit"]["intercept"])


def test_the_honest_tail_against_the_intercept(htp, write):
    sweep = htp("sweep", write("s.csv", GROWING_FEED))
    assert [point["honest_tail"] for point in sweep["points"]] == TAILS
    assert (sweep["honest_tail"], fitted(sweep)) == (254_308.5, (7_259_271, 698_284))
    (warning,) = sweep["warnings"]
    assert "Feed grows 19.8%" in warning
    assert "698,284 it is 2.7x the honest tail" in warning


def test_a_two_point_fit(htp, write):
    assert fitted(htp("sweep", write("s.csv", "P,wall\n2,4260863\n4,2527576\n")))[1] == 794_289


def test_raw_stats_need_their_build(htp, error, write):
    log = write("s.log", RAW_STATS)
    assert "give --build" in error("sweep", log)
    sweep = htp("sweep", log, "--build", "mixed")
    assert ([point["honest_tail"] for point in sweep["points"]], fitted(sweep)) == (TAILS, (7_217_408, 700_557))
    assert htp("sweep", log, "--build", "pure-hmx")["honest_tail"] is None


def test_the_flat_feed_control(htp, write):
    table = "P,wall,feed,median wall\n1,3761000,3496000,\n2,2112000,,\n3,1507000,,\n4,1259000,3643000,1260000\n"
    sweep = htp("sweep", write("s.csv", table))
    assert (fitted(sweep)[1], sweep["honest_tail"], round(sweep["feed_growth"], 3)) == (414_872, 348_250, 0.042)
    assert sweep["warnings"] == []


def test_the_roofline_names_the_side_that_binds_and_is_not_a_forecast(htp, write):
    (stock,) = htp("sweep", write("stock.log", STOCK_LOG))["points"]
    (lean,) = htp("sweep", write("lean.csv", "P,wall,feed,consumer\n4,1391000,4016237,379000\n"))["points"]
    assert (stock["roofline"]["floor"], stock["roofline"]["bound_by"]) == (1_309_389, "consumer")
    assert (round(lean["roofline"]["floor"]), lean["roofline"]["bound_by"]) == (1_004_059, "feed")
    assert round(lean["roofline"]["floor"] / stock["steady_graph_wall"] - 1, 2) == -0.42
    assert round(lean["graph_wall"] / 1_703_000 - 1, 3) == -0.183


def test_logs_in_one_file_or_many_and_only_with_one_head_count(htp, error, write):
    logs = [synthetic.harness_log([9_000_000, 8_000_000 // p], STOCK_FIGURES, p) for p in (1, 2)]
    paths = [write(f"p{n}.log", log) for n, log in enumerate(logs)]
    apart = htp("sweep", *paths)
    assert [point["honest_tail"] for point in apart["points"]] == [8_000_000 - 4_016_237, 4_000_000 - 4_016_237 / 2]
    assert htp("sweep", write("all.log", "".join(logs))) == apart
    assert "a sweep varies only P" in error("sweep", paths[0], write("h.log", logs[1].replace(" 2 32 ", " 2 16 ")))


def test_each_tail_uses_the_feed_of_its_own_rep_and_the_cold_rep_is_dropped(htp, write):
    table = "P,rep,wall,feed\n2,1,900,100\n2,2,110,200\n2,3,120,100\n2,4,130,220\n"
    (point,) = htp("sweep", write("s.csv", table))["points"]
    assert (point["reps"], point["graph_wall"], point["honest_tail"]) == (3, 120, 20)


def test_points_past_the_thread_count_stay_out_of_the_fit(htp, write):
    sweep = htp("sweep", write("s.csv", "P,wall\n2,2370000\n4,1370000\n6,1720000\n"), "--hvx-threads", 4)
    assert fitted(sweep) == (4_000_000, 370_000)
    assert "P = 6 is past the 4 HVX threads" in sweep["warnings"][1]
    assert sweep["warnings"][2] == "P = 6 is 25.5% slower than P = 4."


@pytest.mark.parametrize(
    ("flags", "reason"),
    [((), "undeclared"), (("--hvx-threads", 4), "4 HVX threads"), (("--scenario", "threads=4"), "4 HVX threads")],
)
def test_no_forecast_past_the_thread_count(htp, write, flags, reason):
    (forecast,) = htp("sweep", write("s.csv", GROWING_FEED), "--predict", 6, *flags, code=1)["forecasts"]
    assert forecast["graph_wall"] is None
    assert reason in forecast["refusal"]


def test_a_forecast_is_the_floor_plus_the_tail(htp, write):
    path = write("s.csv", "P,wall,feed,consumer\n2,650,1200,200\n")
    forecasts = htp("sweep", path, "--hvx-threads", 8, "--predict", 4, "--predict", 8)["forecasts"]
    assert [(each["floor"], each["graph_wall"]) for each in forecasts] == [(300, 350), (200, 250)]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("P;wall\n1;7.932\n", "ambiguous"),
        ("P,wall\n1,3.761\n", "not a whole number"),
        ("P,wall\n0,5\n", "must be a positive whole number"),
        ("P,wall\n1,\n", "must be a positive whole number"),
        ("P,wall\n", "no rows"),
        ("P,wall,feed\n1,79", "cut off"),
        ("x,y\n1,2\n", "neither a bare-metal log nor a table"),
    ],
)
def test_a_bad_table_is_named(error, write, table, message):
    assert message in error("sweep", write("s.csv", table))
