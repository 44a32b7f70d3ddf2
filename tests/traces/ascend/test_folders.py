import gzip
import json
import shutil

from corpora.ascend.synthetic import NPUSIM, WRITERS, npusim_events, vector_add, write_trace
from tests.traces.ascend.builders import finding, hole, names_in

HEADER = "block_id,sub_block_id,aiv_total_cycles,aiv_vec_bankgroup_cflt_ratio,aiv_vec_bank_cflt_ratio,\n"


def test_subcores_come_in_natural_order(analyse):
    report = analyse(*(hole(50, core=core) for core in (10, 2, 1)), hole(50, "CUBE", core=2), dialect="npusim")
    assert [core["name"] for core in report["cores"]] == ["core1.AIV0", "core2.AIC", "core2.AIV0", "core10.AIV0"]


def test_chunks_are_one_trace_and_flows_cross_them(write, report, tmp_path):
    events = list(npusim_events([vector_add(5)]))
    metadata = [event for event in events if event["ph"] == "M"]
    folder = tmp_path / "chunks"
    for number, first in enumerate(range(0, len(events), 23)):
        path = write_trace(
            folder / f"core_0_tracing_report_{number}.json", metadata + events[first : first + 23], NPUSIM
        )
    path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes()))
    path.unlink()
    chunked = report(folder)
    assert (chunked["cores"], chunked["warnings"]) == (report(write(vector_add(5), dialect="npusim"))["cores"], [])
    assert "only one chunk" in report(folder / "core_0_tracing_report_0.json")["warnings"][0]


def test_merged_and_per_core_files_are_not_both_loaded(write, report):
    folder = write(vector_add(4))
    alone = report(folder)
    WRITERS["msprof per-core"](folder, [vector_add(4)])
    assert report(folder) == alone


def test_other_files_of_a_run_are_left_out(write, report, run):
    folder = write(vector_add(4), dialect="npusim")
    alone = report(folder)
    for name in ("trace_core0_smart_pipe.json", "critical_path_trace_core0.json"):
        write_trace(folder / "core_0" / name, npusim_events([hole(9000)]), NPUSIM)
    (folder / "aicore_utilization.json").write_text('{"cores": [1, 2]}')
    (folder / "loop").symlink_to(folder)
    run("ascend", "export", folder, "-o", folder / "bubbles.json")
    run("ascend", "report", folder, "--format", "json", "-o", folder / "report.json")
    assert report(folder) == alone


def test_a_gzipped_copy_is_not_counted_twice(write, report):
    (path,) = write(vector_add(4), dialect="npusim").rglob("*.json")
    path.with_suffix(".json.gz").write_bytes(gzip.compress(path.read_bytes()))
    result = report(path.parent)
    assert result["cores"] == report(path)["cores"]
    assert "a copy of" in result["warnings"][0]


def test_two_runs_in_one_folder_are_refused(write, refusal):
    folder = write(vector_add(4), dialect="msopgen")
    shutil.copy(next(write(vector_add(4, buffers=2), dialect="msopgen").iterdir()), folder / "after.json")
    assert "separate runs of core0_veccore0" in refusal(folder)
    WRITERS["cannsim"](folder, [hole(9)])
    assert "different simulators" in refusal(folder)


def test_each_launch_gets_its_own_report(write, report, run, tmp_path):
    write(hole(100), dialect="npusim", summary={"kernel_info": {"kernel_total_clocks": 11}})
    write(hole(200), dialect="npusim", summary={"kernel_info": {"kernel_total_clocks": 22}})
    first = report(tmp_path)
    launches = [first, *first["other_launches"]]
    assert [(each["total_clocks"], each["cores"][0]["span_ticks"]) for each in launches] == [(11, 300), (22, 400)]
    assert run("ascend", "report", tmp_path).stdout.count("Verdict:") == 2
    assert "holds 2 launches" in run("ascend", "export", tmp_path).stderr


def test_a_summary_above_the_traces_is_joined(write, report, tmp_path):
    write(hole(100), dialect="cannsim")
    (tmp_path / "summary.json").write_text(json.dumps({"kernel_info": {"kernel_total_clocks": 11}}))
    result = report(tmp_path)
    assert (result["total_clocks"], len(result["cores"]), result["other_launches"]) == (11, 1, [])


def test_a_damaged_trace_in_a_folder_is_an_error_not_a_missing_core(write, refusal):
    folder = write(hole(9), hole(9, core=1), dialect="msopgen")
    path = folder / "dump2trace_core1.json"
    path.write_bytes(path.read_bytes()[:200])
    assert "dump2trace_core1.json: the JSON is cut off" in refusal(folder)


def test_a_folder_without_input(refusal, tmp_path):
    assert "holds no Ascend simulator trace" in refusal(tmp_path)


def test_bank_conflicts_from_hardware(write, report, tmp_path):
    folder = write(hole(9))
    table = folder / "ResourceConflictRatio.csv"
    table.write_text(HEADER + "0,cube0,NA,NA,NA,\n0,vector0,900,0.02,0.03,\n")
    assert "R_UB_PRESSURE" not in names_in(report(folder))
    other = tmp_path / "conflicts.csv"
    other.write_text(
        (HEADER + "0,vector0,900,0.02,0.03,\n1,vector1,900,0.02,0.031,\n").replace(",", ";").replace(".", ",")
    )
    assert (
        "5.1% of the cycles of block 1 vector1"
        in finding(report(folder, "--conflicts", other), "R_UB_PRESSURE")["evidence"]
    )
    assert "R_UB_PRESSURE" in names_in(report(other))


def test_bad_conflict_tables(refusal, tmp_path):
    table = tmp_path / "ResourceConflictRatio.csv"
    bad_rows = ((HEADER + "0,vector0,9,2,0,\n", "line 2"), (HEADER + "Total,,9,0.1,0,\n", "'Total' is not"))
    for text, message in (*bad_rows, ("a,b\n1,2\n", "no header"), (HEADER, "no rows")):
        table.write_text(text)
        assert message in refusal(table)


def test_a_table_without_vector_blocks_checks_nothing(report, tmp_path):
    table = tmp_path / "ResourceConflictRatio.csv"
    table.write_text(HEADER + "0,cube0,NA,NA,NA,\n")
    assert report(table)["verdict"].startswith("nothing to judge")
