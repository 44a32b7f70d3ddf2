import csv
import io
import json
import re

import pytest

from hazard_audit.report.model import Report, Suppressed
from hazard_audit.report.table.plain import render_csv, render_json, render_markdown
from hazard_audit.report.table.rows import verdict_table
from tests.report.sample import BH, KERNEL, WH, audit_of, elf_report, hazard, locations, one_hazard, twin_report


def csv_rows(report, grouping="site", lists_all=False):
    text = render_csv(report, verdict_table(report, grouping, lists_all=lists_all))
    header, *rows = csv.reader(io.StringIO(text))
    return [dict(zip(header, row, strict=True)) for row in rows]


def picked(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


def test_a_row_holds_the_pair_and_its_twin():
    assert csv_rows(twin_report())[2] == {
        "path": WH,
        "line": "3",
        "function": "scale",
        "producer": "SFPMAD",
        "wh": "LATENCY-HAZARD",
        "bh": "",
        "qsr": "",
        "delay_class": "dynamic",
        "consumer": "SFPSTORE at line 4",
        "provenance": "raw",
        "present": "0",
        "required": "1",
        "configuration": "",
        "rule": "WH-MAD",
        "basis": "both",
        "fix": "Put an SFPNOP between them.",
        "reason": "SFPSTORE uses LReg3 in the next slot",
        "suppressed": "",
        "twins": "bh: SAFE at line 4",
        "twins_differ": "verdict",
    }


def test_only_producers_are_listed_unless_all_is_asked_for():
    assert [row["producer"] for row in csv_rows(twin_report())] == ["SFPMAD", "SFPMUL"] * 2
    assert len(csv_rows(twin_report(), lists_all=True)) == 8


def test_a_shared_site_is_one_row_with_a_verdict_for_each_architecture():
    _, mad, store, _ = locations("k.h", KERNEL)
    row = csv_rows(Report.plain(audit_of({"k.h": ("wh bh", KERNEL)}, [hazard(mad, store)])))[0]
    assert picked([row], "wh bh qsr delay_class rule required twins_differ") == [
        ("LATENCY-HAZARD", "SAFE", "", "dynamic", "wh: WH-MAD; bh: BH-MAD", "wh: 1", "verdict")
    ]


def test_two_sites_on_one_line_are_two_rows():
    assert len(csv_rows(one_hazard(text="TTI_SFPMAD(); TTI_SFPSTORE(); TTI_SFPMAD();"))) == 2


@pytest.mark.parametrize("grouping", ["function", "file"])
def test_a_roll_up_has_the_worst_verdict_and_the_counts(grouping):
    assert picked(csv_rows(twin_report(), grouping, lists_all=True), "path wh bh hazards uncertain safe twins") == [
        (BH, "", "SAFE", "0", "0", "4", "wh: LATENCY-HAZARD"),
        (WH, "LATENCY-HAZARD", "", "1", "1", "2", "bh: SAFE"),
    ]


def test_functions_roll_up_apart():
    report = one_hazard(text=KERNEL + KERNEL.replace("scale", "other"))
    assert picked(csv_rows(report, "function"), "function wh") == [("scale", "LATENCY-HAZARD"), ("other", "SAFE")]
    assert picked(csv_rows(report, "file"), "sites wh") == [("4", "LATENCY-HAZARD")]


def test_a_suppressed_site_keeps_its_verdict():
    report = one_hazard()
    report.suppressed = [Suppressed(report.findings.pop().finding, "0", "baseline", "known")]
    assert picked(csv_rows(report), "wh suppressed")[0] == ("LATENCY-HAZARD", "baseline: known")


def test_a_csv_cell_is_never_a_formula():
    assert csv_rows(one_hazard('=cmd("a,b").h'))[0]["path"] == '\'=cmd("a,b").h'


def test_markdown_runs_from_the_compiler_to_the_totals():
    report = twin_report()
    text = render_markdown(report, verdict_table(report))
    assert re.search(r"sfpi 7\.69\.0.*errata.*\| path \| line \|.*## Twins that differ.*## Totals", text, re.S)
    assert "| verdict | LATENCY-HAZARD, line 3, 0 NOPs after | SAFE, line 4, 0 NOPs after |  |" in text
    assert text.endswith("| Quasar (qsr) | 0 | 0 | 0 | 0 |\n")


def test_json_has_typed_rows_twins_and_totals():
    report = twin_report()
    document = json.loads(render_json(report, verdict_table(report)))
    row = document["rows"][2]
    assert picked([row], "line wh bh present") == [(3, "LATENCY-HAZARD", None, 0)]
    assert row["twins"] == {"bh": {"path": BH, "line": 4, "verdict": "SAFE"}}
    assert document["differing_twins"][0]["bh"]["site"]["line"] == 4
    assert (document["rules"]["sfpi_version"], document["totals"]["wh"]["SAFE"]) == ("7.69.0", 2)


def test_elf_rows_have_an_offset_in_place_of_a_line():
    report = elf_report()
    assert csv_rows(report)[0]["line"] == "main+0x10"
    assert picked(json.loads(render_json(report, verdict_table(report)))["rows"], "line offset") == [(None, 16)]
