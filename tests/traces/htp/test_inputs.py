"""Files as people save, rename, cut and mix them."""

import gzip
import json
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corpora.htp import generate, synthetic
from tests.traces.htp.samples import DEMO, EIGHT_MATMULS, GROWING_FEED, STOCK_LOG, summary

FILES = generate.demo_files()
NATIVE = ["native/qhas.json", "native/optrace.json", "native/runtrace.json", "native/profile.csv"]


def content(report):
    return {key: value for key, value in report.items() if key not in ("files", "skipped")}


def test_the_demo_is_what_its_generator_writes():
    assert {name: (DEMO / name).read_text(encoding="utf-8") for name in FILES} == FILES


@pytest.mark.parametrize("name", [*NATIVE, "bare-metal/warm.log"])
@pytest.mark.parametrize(
    "save",
    [lambda text: gzip.compress(text.encode()), lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")],
    ids=["gzip", "windows"],
)
def test_files_are_recognised_by_content(htp, write, name, save):
    assert content(htp("report", write("résumé 1", save(FILES[name])))) == content(
        htp("report", write("f", FILES[name]))
    )


@pytest.mark.parametrize("name", NATIVE[:3])
def test_numbers_written_as_strings(htp, write, name):
    quoted = re.sub(r"(?<=: )([0-9.]+)(?=[,}])", r'"\1"', FILES[name])
    assert content(htp("report", write("a", quoted))) == content(htp("report", write("b", FILES[name])))


def as_a_spreadsheet_saves_it(text, thousands):
    grouped = re.sub(r"(?<=,)\d{4,}(?=,|\n)", lambda found: f"{int(found[0]):_}", text).replace(",", ";")
    return "\ufeffMy run;;;\r\n;;;\r\n" + re.sub(r"(?<=\d)_(?=\d{3})", thousands, grouped).replace("\n", "\r\n")


@pytest.mark.parametrize("thousands", [".", ",", "\u00a0", "'"])
@pytest.mark.parametrize(
    ("command", "text"),
    [("report", synthetic.profile_csv([({"1": 3_755_250, "2": 1_359}, 1132)])), ("sweep", GROWING_FEED)],
)
def test_a_csv_as_spreadsheets_save_it(htp, write, command, text, thousands):
    saved = write("saved.csv", as_a_spreadsheet_saves_it(text, thousands).upper())
    assert content(htp(command, saved)) == content(htp(command, write("clean.csv", text)))


def test_a_profile_whose_numbers_read_two_ways_is_refused(error, write):
    assert "line 5: Time '4.000' is ambiguous" in error(
        "report", write("p", as_a_spreadsheet_saves_it(FILES[NATIVE[3]], "."))
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *((FILES[name][:1000], "cut off") for name in NATIVE),
        (FILES[NATIVE[0]][:30], "cut off"),
        (gzip.compress(FILES[NATIVE[1]].encode())[:500], "cut off"),
        (FILES[NATIVE[3]].rpartition("0,NODE")[0], "execution 4 has no 'Accelerator (execute) time' row"),
        (STOCK_LOG.partition("gdnbm_solve rc=0x0  P=4  H=32  rep=6")[0], "cut off after rep 5 of 8"),
        (STOCK_LOG.partition("2054 cons")[0], "cut off in the middle of a line"),
        (STOCK_LOG.partition("  [waste]")[0], "lacks the [waste] line"),
        (STOCK_LOG[:-30], "of its 12 values"),
        (STOCK_LOG.replace("rc=0x0", "rc=0x4e"), "line 1: the call failed with rc=0x4e"),
        (STOCK_LOG * 2, "a second run starts at line 21"),
        ("Msg Timestamp,Message,Time\n", "no header row with the columns Message, Time, Event Identifier"),
        ("", "the file is empty"),
        (b"\x7fELF\0\0\0", "a binary file"),
        ("name,age\nAda,36\n", "not a QHAS summary"),
        ({"traceEvents": [{"ph": "X", "ts": 1, "dur": 2}]}, "not a QHAS summary"),
        ({"header": {"artifact_type": "HTP_GRAPH"}}, "its artifact_type is HTP_GRAPH"),
        ({"header": {"artifact_type": "QHAS"}}, "missing required field `data`"),
        ({"header": {"artifact_type": "OP_TRACE"}, "traceEvents": []}, "no process is named"),
        ({"header": {"artifact_type": "RUN_TRACE"}, "traceEvents": []}, "has no Graph Execute or Inference phase"),
        (summary(0), "ran for no cycles"),
        (summary(9, []), "no htp_resources rows"),
        (summary(9, [("HMX", 256, 2**70)]), "cycles_used"),
        (synthetic.op_trace([synthetic.Op(0, 1, "hvx", tid) for tid in range(1025)]), "limit of 1,024"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_cut_and_foreign_files_get_a_named_error(error, write, data, message):
    path = write("input", data)
    assert message in error("report", path).partition(f"{path}: ")[2]


def test_a_folder_is_one_run_and_its_other_files_are_listed(htp, write, tmp_path):
    write("run/model.bin", b"\0\1\2")
    write("run/notes.json", {"rows": {"htp_overall_summary": 1}})
    write("run/page.html", f"<script>{json.dumps(summary(9))}</script>")
    (tmp_path / "run/link").symlink_to(write("elsewhere.json", synthetic.qhas(EIGHT_MATMULS)))
    report = htp("report", tmp_path / "run")
    assert (report["cores"][0]["graph_wall"], len(report["skipped"])) == (104_608, 3)


def test_a_folder_with_two_runs_or_none_is_refused(error, write, tmp_path):
    assert "no file here is a QHAS summary" in error("report", tmp_path)
    write("a.json", summary(9))
    assert "are each a QHAS summary" in error("report", write("b.json", summary(9)).parent)


DAMAGED = [*(("report", text) for text in FILES.values()), ("path", FILES[NATIVE[0]]), ("sweep", STOCK_LOG)]
DAMAGED += [("sweep", GROWING_FEED), ("path", (DEMO / "graph.toml").read_text())]
DAMAGED += [("compare", (DEMO / "claims.toml").read_text().replace("sweep.csv", (DEMO / "sweep.csv").as_posix()))]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    sample=st.sampled_from(DAMAGED),
    position=st.integers(0, 10**4),
    value=st.sampled_from(["0", "-1", "1e308", "1e-320", "9" * 30, '""', "null", "[]", "nan", "0.5", ""]),
)
def test_any_damaged_number_gives_a_result_or_a_named_error(run, write, sample, position, value):
    command, text = sample
    numbers = list(re.finditer(r"\b[0-9][0-9_.]*", text))
    start, end = numbers[position % len(numbers)].span()
    result = run("htp", command, write("input", text[:start] + value + text[end:]))
    assert result.stderr.startswith("error: ") if result.exit_code == 2 else result.stdout.startswith("HTP ")
