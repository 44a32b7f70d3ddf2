import pytest

from tests.traces.htp.samples import DEMO, GROWING_FEED, toml

LABELS = {"shape": "64^3 u8", "scenario": "single, warm, v75, threads=4, ddr=inside"}
FLAT_FEED = "P,wall,feed\n1,3761000,3496000\n2,2112000,3540000\n3,1507000,3560000\n4,1260000,3643000\n"


def used(value, **labels):
    return {"value": value, "field": "cycles_used", **labels}


def wall(value):
    return {"value": value, "field": "graph wall"}


def clock(figure, microseconds, value, time_base="graph_execute_us"):
    return {"kind": "clock", "figure": figure, "microseconds": microseconds, "value": value, "time_base": time_base}


def hmx_row(value, items, quotient, graph_wall):
    figure = used(value, statistic="thread occupancy")
    return {"kind": "throughput", "figure": figure, "items": items, "value": quotient, "graph_wall": graph_wall}


STOCK = {"kind": "bottleneck", "feed": 4_016_237, "consumer": 1_309_389}
TILES = {"figure": used(16_504_932 / 24, statistic="tile mean"), "items": 8, "value": 85_963, "total_items": 32}
FAULT = {"kind": "profiler-fault", "tensor_shape": "64^3", "compared_with_working_run": True}

FLAGGED = [
    (1, {"kind": "ratio", "a": used(1576), "b": used(263, scenario="batch=32"), "value": 6.0}, "batch=32 in B"),
    (1, {"kind": "time", "figure": {"value": 9}}, "Declare the field"),
    (2, {"kind": "per-item", **TILES, "graph_wall": 6_038_358}, "graph wall / items = 188,699"),
    (2, {"kind": "per-item", **TILES, "busiest_thread": 4_932_549}, "busiest thread / items = 154,142"),
    (3, clock(used(251_974), 56, 4500), "imply 4,500 cycles per µs"),
    (3, clock(used(4_209_000), 1000, 4209), "not elapsed cycles"),
    (3, clock(wall(1_582_526), 1343, 1178, "time_us"), "time_us"),
    (3, clock(wall(291_095), 185, 1573, "time_us"), "time_us"),
    (3, clock(wall(104_608), 410, 255, "time_us"), "imply 255 cycles"),
    (3, clock(wall(6_038_358), 3919, 1541, "time_us"), "time_us"),
    (3, clock(wall(53_200_966), 67_646, 786, "time_us"), "time_us"),
    (3, clock(wall(6_091_377), 4285, 1422, "other interval"), "covers more"),
    (4, {"kind": "time", "figure": used(2_434_933, category="prep"), "busiest_thread": 661_768}, "thread: 661,768"),
    (4, {"kind": "per-item", "figure": used(16_504_932), "items": 32}, "work volume"),
    (5, FAULT | {"descriptor_shape": "256^3"}, "says 256x256x256, but the tensor is 64x64x64"),
    (5, {"kind": "profiler-fault"}, "a run that works"),
    (6, hmx_row(62_633, 8, 7829, 104_608), "graph wall / items = 13,076"),
    (6, hmx_row(54_076, 32, 1690, 130_784), "graph wall / items = 4,087"),
    (6, {"kind": "standalone", "figure": used(263, scenario="batch=32")}, "Measure a single op"),
    (7, {"kind": "compute", "figure": used(1576, category="compute"), "lean_cycles": 363}, "4.3x the 363"),
    (7, {"kind": "compute", "figure": used(62_633, statistic="thread occupancy")}, "flagged hmx"),
    (7, {"kind": "saving", "figure": used(2_053_681, category="prep")}, "does not rank"),
    (7, STOCK | {"side": "producer", "figure": used(1_540_363, statistic="thread lifetime")}, "spinning"),
    (7, STOCK | {"side": "producer"}, "The consumer binds: feed / P is 1,004,059"),
    (7, {"kind": "bottleneck", "side": "feed"}, "Give feed"),
    (8, {"kind": "serial-floor", "value": 698_284, "sweep": "growing.csv"}, "19.8% with P"),
    (8, {"kind": "serial-floor", "value": 767_000, "sweep": "growing.csv"}, "254,308.5 at P = 4"),
    (8, {"kind": "forecast", "producers": 6}, "past the 4 HVX threads"),
    (None, {"kind": "ratio", "a": used(1577), "b": used(1970), "value": 1}, "give 0.8"),
]
SOUND = [
    {"kind": "ratio", "a": used(1577), "b": used(1970), "value": 0.8},
    {"kind": "per-item", "figure": wall(6_038_358), "items": 32, "value": 188_699},
    {"kind": "per-item", "figure": used(4_932_549, statistic="busiest HVX thread"), "items": 32, "value": 154_142},
    clock(wall(1_652_054), 1037, 1594, "same interval"),
    {"kind": "time", "figure": used(661_768, statistic="busiest HVX thread")},
    {"kind": "time", "figure": used(16_531, category="compute")},
    FAULT | {"descriptor_shape": "64x64x64"},
    {"kind": "throughput", "figure": wall(104_608), "items": 8, "value": 13_076},
    {"kind": "throughput", "figure": {"value": 1941, "statistic": "retire interval"}, "items": 8, "value": 1941},
    {"kind": "standalone", "figure": used(1970)},
    {"kind": "compute", "figure": used(363, category="compute"), "lean_cycles": 363},
    {"kind": "saving", "figure": wall(312_000)},
    STOCK | {"side": "consumer"},
    {"kind": "serial-floor", "value": 254_308.5, "sweep": "growing.csv"},
    {"kind": "serial-floor", "value": 414_872, "sweep": "flat.csv"},
    {"kind": "forecast", "producers": 4},
]


@pytest.fixture
def findings(htp, write):
    write("growing.csv", GROWING_FEED)
    write("flat.csv", FLAT_FEED)

    def check(claim, code, labels=LABELS):
        path = write("claims.toml", toml("claim", [{"text": "a claim", **claim}], **labels))
        return htp("compare", path, code=code)["claims"][0]["findings"]

    return check


@pytest.mark.parametrize(("trap", "claim", "advice"), FLAGGED)
def test_each_trap_is_flagged_and_no_other(findings, trap, claim, advice):
    found = findings(claim, code=1)
    assert {finding["trap"] for finding in found} == {trap}
    assert any(advice in finding["message"] for finding in found)


@pytest.mark.parametrize("claim", SOUND)
def test_sound_claims_pass(findings, claim):
    assert findings(claim, code=0) == []


def test_a_figure_without_shape_and_scenario_is_trap_1(findings):
    (found,) = findings({"kind": "time", "figure": wall(9)}, code=1, labels={})
    assert (found["trap"], "the shape; single or batch=N" in found["message"]) == (1, True)


def test_the_demo_falls_into_each_trap_once(htp):
    claims = htp("compare", DEMO / "claims.toml", code=1)["claims"]
    assert [{finding["trap"] for finding in claim["findings"]} for claim in claims] == [
        *[set()] * 2,
        *({trap} for trap in range(1, 9)),
    ]


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        ({"kind": "hunch"}, "Invalid value 'hunch' - at `$.claim[0].kind`"),
        ({"kind": "time", "figure": {"value": 9, "field": "latency"}}, "claim 1: 'latency' is not a field"),
        ({"kind": "time", "figure": wall(0)}, "`$.claim[0].figure.value`"),
        ({"kind": "forecast", "producers": 2, "producer": 2}, "unknown field `producer`"),
        ({"kind": "serial-floor", "value": 9, "sweep": "lost.csv"}, "lost.csv: cannot read"),
    ],
)
def test_a_claim_that_cannot_be_checked_is_an_error(error, write, claim, message):
    assert message in error("compare", write("claims.toml", toml("claim", [{"text": "t", **claim}])))


def test_a_file_without_claims_does_not_pass(error, write):
    assert "missing required field `claim`" in error("compare", write("claims.toml", "version = 1"))
