from dataclasses import replace

import pytest

from corpora.htp import synthetic
from corpora.htp.synthetic import Op
from hazard_audit.traces.htp.conditions import parse_conditions
from tests.traces.htp.samples import DECLARED, DEMO, EIGHT_MATMULS, EIGHT_MATMULS_EXECUTIONS, summary, toml

SCENARIO = "single, warm, v75, threads=4, ddr=inside"
USED, DOMINANT, WALL = "cycles_used", "num_dominant_path_cycles", "graph wall"
HEADS = {"shape": "C=256 heads=32 i16"}


def figure(value, field=USED, **labels):
    return {"value": value, "field": field, **labels}


@pytest.fixture
def pair(htp, write):
    def compare(a, b, code):
        paths = [
            write(name, toml("measurement", [each], shape="64^3 u8", scenario=SCENARIO))
            for name, each in (("a.toml", a), ("b.toml", b))
        ]
        (found,) = htp("compare", *paths, code=code)["pairs"]
        return found

    return compare


def named(result):
    return [mismatch["attribute"] or mismatch["kind"] for mismatch in result["mismatches"]]


@pytest.mark.parametrize(
    ("a", "b", "ratio"),
    [
        (figure(1577, packets=111), figure(1970, packets=130), 0.80),
        (figure(3789, DOMINANT), figure(3543, DOMINANT), 1.07),
        (figure(11152), figure(11176), 1.00),
        (*(figure(value, statistic="busiest HVX thread", **HEADS) for value in (161040, 146963)), 1.10),
        (figure(156287, WALL, **HEADS), figure(190356, "Graph_Wall", **HEADS), 0.82),
        (figure(1391000, WALL), figure(1703000, WALL), 0.82),
        (figure(1577, statistic="per call"), figure(1970), 0.80),
    ],
)
def test_published_pairs_that_match(pair, a, b, ratio):
    assert round(pair(a, b, code=0)["ratio"], 2) == ratio


@pytest.mark.parametrize(
    ("a", "b", "mismatches"),
    [
        (figure(370, DOMINANT), figure(1320), ["field"]),
        (figure(1576), figure(263, scenario="batch=32"), ["batch"]),
        (figure(1576), {"value": 290, "statistic": "retire interval", "scenario": "batch=32"}, ["statistic", "batch"]),
        (figure(1320), figure(1388, scenario="batch=32"), ["batch"]),
        (figure(1970), figure(1482, shape="256^3 u8"), ["shape"]),
        (figure(1970), figure(1970, shape="64^3 i16"), ["shape"]),
        (figure(110467, WALL, scenario="cold"), figure(55520, WALL), ["state"]),
        (figure(9, category="compute"), figure(9, category="prep"), ["category"]),
        (figure(9, scenario="v81, threads=8"), figure(9), ["chip", "threads"]),
        (figure(9, WALL, scenario="ddr=outside"), figure(9, WALL), ["ddr"]),
        (figure(9, scenario="power=turbo"), figure(9), ["power"]),
        ({"value": 9}, {"value": 9}, ["field"]),
    ],
)
def test_pairs_that_are_refused_by_name(pair, a, b, mismatches):
    found = pair(a, b, code=1)
    assert (found["ratio"], named(found)) == (None, mismatches)
    assert all(mismatch["remedy"] for mismatch in found["mismatches"])


def test_packets_stand_beside_the_ratio(run, write):
    a = write("a.toml", toml("measurement", [figure(1577, packets=111)]))
    b = write("b.toml", toml("measurement", [figure(1970, packets=130)]))
    row = run("htp", "compare", a, b, "--shape", "64^3", "--scenario", SCENARIO).stdout.splitlines()[-1]
    assert row.split()[-5:] == ["0.80x", "111", "(14.21)", "130", "(15.15)"]


@pytest.mark.parametrize("flags", [(), ("--shape", "unknown", "--scenario", "chip=unknown")])
def test_unknown_is_not_equal_even_to_itself(htp, write, flags):
    path = write("q.json", synthetic.qhas(EIGHT_MATMULS))
    result = htp("compare", path, path, *flags, code=1)
    assert named(result) == ["shape", "batch", "state", "chip"]
    assert {each["ratio"] for each in result["pairs"]} == {None}


def test_two_declared_runs_are_compared_category_by_category(htp, write):
    slower = [replace(op, start=2 * op.start, cycles=2 * op.cycles) for op in EIGHT_MATMULS]
    a, b = write("a/q.json", synthetic.qhas(EIGHT_MATMULS)), write("b/t.json", synthetic.op_trace(slower))
    result = htp("compare", a, b, "--shape", "256^3", "--scenario", "batch=8 cold v75")
    ratios = {each["figure"]: each["ratio"] for each in result["pairs"]}
    assert set(ratios.values()) == {0.5}
    assert {WALL, "cycles_used (compute)", "cycles_used (prep)", "cycles_used (I/O)"} <= ratios.keys()


def test_run_traces_pair_cold_with_cold_and_warm_with_warm(htp, write):
    a = write("a.json", synthetic.run_trace(EIGHT_MATMULS_EXECUTIONS))
    b = write("b.json", synthetic.run_trace([(0, 220_934, 2000), (10**8, 58_863, 600)], minor=0))
    result = htp("compare", a, b, "--shape", "256^3", "--scenario", "batch=8 v75 threads=4")
    assert [(each["a"]["scenario"]["state"], round(each["ratio"], 2)) for each in result["pairs"]] == [
        ("cold", 0.5),
        ("warm", 1.0),
    ]


def test_bare_metal_against_native(htp):
    native, logs = DEMO / "native", DEMO / "bare-metal"
    result = htp("compare", logs / "cold.log", native, code=1)
    assert {each["figure"]: each["ratio"] or named(each) for each in result["pairs"]} == {
        WALL: ["ddr"],
        "cycles_used (work volume)": ["ddr"],
        "cycles_used (compute)": 11_900 / 12_700,
        "cycles_used (prep)": 72_900 / 105_200,
        "cycles_used (I/O)": ["ddr"],
    }
    assert [each["category"] for each in result["a"]["unpaired"]] == ["no native counterpart", "idle"]
    assert len(htp("compare", logs / "cold.log", native, "--category", "compute")["pairs"]) == 1
    assert named(htp("compare", logs / "warm.log", native, "--category", "compute", code=1)) == ["state"]


def test_work_volume_is_not_compared_with_a_wall(htp, write):
    a, b = write("a.csv", synthetic.profile_csv([({"a": 9}, 1)])), write("b.json", synthetic.run_trace([(0, 9, 1)]))
    assert named(htp("compare", a, b, *DECLARED, "--scenario-b", "threads=4", code=1)) == ["field", "statistic"]


def test_a_category_that_a_trimmed_file_lacks_is_refused(run, write):
    result = run("htp", "compare", write("q.json", summary(9)), DEMO / "native", "--category", "compute")
    assert result.exit_code == 1
    assert "no such figure in A" in result.stdout


@pytest.mark.parametrize(
    ("other", "mismatches"),
    [
        ([Op(0, 9, "hmx", dims=(1, 8, 8, 64))], ["shape"]),
        ([Op(0, 9, "hmx", dtype="Float16")], ["shape"]),
        ([Op(0, 9, "hmx", dims=(1, 8, 32, 128)), Op(9, 9, "hmx", dims=(1, 8, 32, 128))], []),
    ],
)
def test_tiles_disprove_a_declared_shape_but_retiling_does_not(htp, write, other, mismatches):
    a, b = write("a.json", synthetic.qhas([Op(0, 9, "hmx")])), write("b.json", synthetic.qhas(other))
    assert named(htp("compare", a, b, "--shape", "256^3", "--scenario", SCENARIO, code=len(mismatches))) == mismatches


def test_files_of_several_runs_and_trimmed_traces_get_no_ratio(htp, write):
    trace = synthetic.op_trace(EIGHT_MATMULS)
    whole = write("whole.json", trace)
    del trace["traceEvents"][0]
    write("mixed/q.json", synthetic.qhas(EIGHT_MATMULS))
    for path in (write("mixed/t.json", synthetic.op_trace(EIGHT_MATMULS[:-1])).parent, write("cut.json", trace)):
        assert named(htp("compare", path, whole, "--shape", "256^3", "--scenario", SCENARIO, code=1)) == ["integrity"]


def test_a_files_own_declaration_refines_the_folders(htp, write):
    write("htp.toml", 'version = 1\nshape = "64^3"\nscenario = "single, v75"')
    write("b.htp.toml", "[scenario]\nbatch = 32\nddr = true")
    report = htp("report", write("b.json", summary(9)), "--scenario", "cold")
    assert report["shape"] == "64x64x64"
    assert report["scenario"] == {"batch": "32", "chip": "v75", "state": "cold", "ddr": "inside", "threads": None}


def test_a_flag_cannot_hide_a_mismatch_that_the_files_record(error, write):
    write("a.htp.toml", 'shape = "64^3"')
    message = error("compare", write("a.json", summary(9)), write("b.json", summary(9)), "--shape", "256^3")
    assert "declares 64x64x64, but the command line says 256x256x256" in message


@pytest.mark.parametrize(
    ("shape", "scenario"),
    [("64\u00b3 U8", "Batch of 32; WARM V75"), ("64 \u00d7 64 \u00d7 64, u8", "batch-32,chip = v75,state=warm")],
)
def test_spelling_does_not_matter(shape, scenario):
    assert parse_conditions(shape, scenario, "") == parse_conditions("64x64x64 u8", "batch=32, warm, v75", "")


@pytest.mark.parametrize(
    ("sidecar", "message"),
    [
        ('scenario = "batch"', "'batch' is not a scenario word"),
        ('scenario = "cold warm"', "gives state twice"),
        ('scenario = "threads=many"', "write threads=N"),
        ('shap = "64^3"', "unknown field `shap`"),
        ("version = 2", "reads version 1, not 2"),
        ("shape = ", "not valid TOML"),
    ],
)
def test_a_bad_declaration_is_named(error, write, sidecar, message):
    write("htp.toml", sidecar)
    assert message in error("report", write("q.json", summary(9))).partition("htp.toml: ")[2]
