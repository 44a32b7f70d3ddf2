"""The results of `msprof op` on hardware."""

import json
import re

import pytest

from corpora.ascend.on_board import Block, packed, tables, write_tables
from corpora.ascend.synthetic import vector_add
from tests.traces.ascend.builders import finding, names_in, not_checked

CONFLICTS = "block_id,sub_block_id,aiv_vec_bankgroup_cflt_ratio,aiv_vec_bank_cflt_ratio,\n0,vector0,0.1,0.02,\n"


def vector(number=0, ticks=10000, subcore="vector0", **busy):
    return Block(number, subcore, ticks, busy)


def setup_only(number, ticks, subcore="vector0"):
    return vector(number, ticks, subcore, vec=31, scalar=ticks // 4, mte2=2, mte3=2)


LOADING = [vector(number, vec=3000, mte2=9000, mte3=4000) for number in range(2)]


@pytest.fixture
def on_board(report, tmp_path):
    return lambda *blocks: report(write_tables(tmp_path / "run", blocks))


@pytest.mark.parametrize(
    ("block", "bound", "action"),
    [
        (LOADING[0], "MTE2", "Give MTE2 less to do"),
        (vector(vec=8000, mte2=9000), "VECTOR", "Give VECTOR less to do"),
        (vector(vec=1000, scalar=9000), "SCALAR", "Cut the scalar work"),
        (Block(0, "cube0", 10000, {"cube": 3000, "fixpipe": 8500}), "FIXP", "Give FIXP less to do"),
        (Block(0, "cube0", 10000, {"cube": 1400, "mte2": 6600}), None, "If each core handles several tiles.*L1"),
        (vector(vec=7000, scalar=1800, mte2=200), None, "Give VECTOR less to do"),
        (vector(vec=31, mte2=5000, mte3=4000), None, ".*stop taking turns"),
        (vector(ticks=1800, vec=108, mte2=700, mte3=270), None, "The blocks are so short"),
        (vector(vec=900, scalar=900), None, "No single pipe.*msprof op simulator"),
    ],
)
def test_bound_and_action(on_board, block, bound, action):
    report = on_board(block)
    assert report["bound"] == bound
    assert re.match(action, report["action"])


def test_figures(on_board):
    report = on_board(*LOADING)
    assert report["verdict"] == (
        "MTE2 bound (90.0% busy on block 0 vector0); the work is even over 2 subcores; "
        "11,200 clocks (6.222 µs) in all, 10.7% of it beyond the longest block."
    )
    assert report["gain"] == {"max_ticks": 6000, "max_share": 0.6, "limited_by": "MTE3"}
    assert report["on_board"]["subcores"][1] == {
        "name": "block 1 vector0",
        "main_pipe": "VECTOR",
        "span_ticks": 10000,
        "pipe_busy_ticks": {"VECTOR": 3000, "MTE2": 9000, "MTE3": 4000},
    }


@pytest.mark.parametrize(
    ("other", "severity"),
    [
        (vector(1, 7000, vec=2000, mte2=6000), "normal"),
        (vector(1, 900, vec=60, mte2=500), "severe"),
        (setup_only(1, 900), "severe"),
    ],
)
def test_uneven_work_comes_before_the_bound(on_board, other, severity):
    report = on_board(LOADING[0], other)
    assert finding(report, "X_TILING_IMBALANCE")["severity"] == severity
    assert report["action"].endswith("[X_TILING_IMBALANCE]")


def test_equal_work_in_unequal_time_may_be_noise(on_board):
    report = on_board(LOADING[0], vector(1, 7000, vec=3000, mte2=6000))
    assert "every run" in finding(report, "X_TILING_IMBALANCE")["condition"]
    assert report["action"].startswith("Give MTE2")


def test_a_cube_kernels_vector_subcores_only_set_up(on_board):
    cube = Block(0, "cube0", 100000, {"cube": 13000, "mte2": 66000})
    report = on_board(cube, setup_only(0, 3000), setup_only(0, 9000, "vector1"))
    assert "X_TILING_IMBALANCE" not in names_in(report)
    # The ratio columns of a mixed kernel are shares of the whole task.
    assert [each["pipe_busy_ticks"]["SCALAR"] for each in report["on_board"]["subcores"][1:]] == [750, 2250]


def test_a_report_file_reads_as_its_tables_do(report, tmp_path):
    folder = write_tables(tmp_path / "run", LOADING)
    (folder / "ResourceConflictRatio.csv").write_text(CONFLICTS)
    members = tables(LOADING) | {"ResourceConflictRatio.csv": CONFLICTS, "trace.json": "{", "L2Cache.csv": "a,b\n"}
    for name in ("out.rep", "report.ncrep"):
        (tmp_path / name).write_bytes(packed(members))
        assert report(tmp_path / name) | {"path": ""} == report(folder) | {"path": ""}
    assert "R_UB_PRESSURE" in names_in(report(folder))
    assert len(report(tmp_path)["other_launches"]) == 2


def test_each_table_alone(report, tmp_path):
    folder = write_tables(tmp_path, LOADING)
    pipes, task = report(folder / "PipeUtilization.csv"), report(folder / "OpBasicInfo.csv")
    assert (pipes["bound"], pipes["total_clocks"], pipes["clock"]["mhz"]) == ("MTE2", 10000, 1800)
    assert (task["bound"], task["total_clocks"]) == (None, 11200)
    assert "PipeUtilization.csv" in not_checked(task)["The bound and the balance"]


def test_a_table_of_ratios_with_one_kind_of_core(report, tmp_path):
    path = tmp_path / "pipes.csv"
    path.write_text("aic_total_cycles;aic_cube_ratio;aic_vec_ratio;aic_scalar_ratio\n9000;0;0,85;0,1\n")
    assert report(path)["on_board"]["subcores"][0]["pipe_busy_ticks"] == {"VECTOR": 7650, "SCALAR": 900}


def test_launches_with_time_stamps_and_a_simulated_one(report, run, write):
    folder = write(vector_add(4))
    for launch in ("add/0", "add/1"):
        for table in list(write_tables(folder / launch, LOADING).iterdir()):
            table.rename(table.with_stem(f"{table.stem}_20240603022812284"))
    result = report(folder)
    assert result["dialect"] == "msprof merged"
    assert [each["bound"] for each in result["other_launches"]] == ["MTE2", "MTE2"]
    assert run("ascend", "export", folder).exit_code == 0


def test_missing_blocks_get_a_warning(report, tmp_path):
    folder = write_tables(tmp_path, LOADING)
    (folder / "PipeUtilization.csv").write_text(tables(LOADING[:1])["PipeUtilization.csv"])
    assert "covers only 1 of the 2 blocks" in report(folder)["warnings"][0]


def test_comparison(run, write, tmp_path):
    before, after = write_tables(tmp_path / "a", LOADING), write_tables(tmp_path / "b", [vector(0, 6000, mte2=5000)])
    result = json.loads(run("ascend", "compare", before, after, "--format", "json").stdout)
    assert (result["verdict"], result["basis"]) == ("faster", "task duration")
    assert {"name": "busy_ticks.vector.MTE2", "before": 9000, "after": 5000} in result["moved"]
    assert "single runs" in result["cautions"][0]
    assert run("ascend", "compare", before, write(vector_add(2))).exit_code == 1


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: b"", "not a CANN report"),
        (lambda data: b"x" + data[1:], "not a CANN report"),
        (lambda data: data[:-1], "cut off or damaged"),
        (lambda data: data[:10] + b"\2" + data[11:], "version 2"),
        (lambda data: data[:12] + b"\xff" * 4 + data[16:], "cut off or damaged"),
        (lambda data: data[:180] + b"\xff" * 8 + data[188:], "entry 1"),
        (lambda data: packed({"trace.json": "{}"}), "holds none of PipeUtilization.csv"),
        (lambda data: data.replace(b",10000,", b",-1000,"), "PipeUtilization.csv: line 2: aiv_total_cycles"),
        (lambda data: data.replace(b",5.000000,", b",50.00000,"), "far more than the block's whole time"),
        (lambda data: data.replace(b",10000,", b",   NA,"), "no row gives"),
    ],
)
def test_damaged_reports(refusal, tmp_path, damage, message):
    path = tmp_path / "out.rep"
    path.write_bytes(damage(packed(tables(LOADING))))
    error = refusal(path)
    assert str(path) in error
    assert message in error


def test_two_runs_in_one_folder_are_refused(refusal, tmp_path):
    folder = write_tables(tmp_path, LOADING)
    (folder / "PipeUtilization_2.csv").write_bytes((folder / "PipeUtilization.csv").read_bytes())
    assert "are both PipeUtilization tables" in refusal(folder)


def test_the_output_replaces_an_earlier_report_but_no_input(run, refusal, tmp_path):
    (tmp_path / "out.rep").write_bytes(packed(tables(LOADING)))
    assert "is an input" in refusal(tmp_path, "-o", tmp_path / "out.rep")
    assert [run("ascend", "report", tmp_path, "-o", tmp_path / "report.json").exit_code for _ in range(2)] == [0, 0]
    assert json.loads((tmp_path / "report.json").read_text())["bound"] == "MTE2"
