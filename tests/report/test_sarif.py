import json
import os
from pathlib import Path

import pytest
from msgspec.structs import replace

from hazard_audit.analysis.findings import Location
from hazard_audit.isa.catalog import catalog
from hazard_audit.report import sarif
from hazard_audit.report.model import Edit, Suppressed
from tests.report.sample import WH, elf_report, many_hazards, one_hazard, twin_report, without_rules


def run_of(report, base=Path()):
    (run,) = json.loads(sarif.render_sarif(report, base))["runs"]
    return run


def uri(report, base):
    return run_of(report, base)["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def with_edit():
    call = Location("k.h", 9, "scale", "entry", 1)
    report = one_hazard(call_path=(call, call))
    report.findings = [replace(report.findings[0], edit=Edit("k.h", 3, 3, "a\nb"))]
    return report


@pytest.mark.parametrize("make", [twin_report, elf_report, with_edit, lambda: without_rules(twin_report())])
def test_the_log_is_valid_against_the_oasis_schema(make):
    if "SARIF_SCHEMA" not in os.environ:
        pytest.skip("SARIF_SCHEMA does not name a copy of sarif-schema-2.1.0.json")
    from jsonschema import Draft4Validator

    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_text())
    Draft4Validator(schema).validate(json.loads(sarif.render_sarif(make())))


def test_the_consumer_is_the_location_and_the_message_links_the_producer(tmp_path):
    run = run_of(twin_report(), tmp_path)
    found, doubt = run["results"]
    assert (found["level"], doubt["level"]) == ("error", "note")
    assert run["tool"]["driver"]["rules"][found["ruleIndex"]]["id"] == found["ruleId"] == "WH-MAD"
    assert found["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": WH},
        "region": {"startLine": 4, "startColumn": 5, "endLine": 4, "endColumn": 17},
    }
    (producer,) = found["relatedLocations"]
    assert (producer["id"], producer["physicalLocation"]["region"]["startLine"]) == (1, 3)
    assert "[producer SFPMAD](1)" in found["message"]["text"]
    assert found["partialFingerprints"] == {"hazardAudit/v1": "0"}


def test_every_rule_meets_the_demands_of_code_scanning():
    rules = run_of(twin_report())["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules] == list(catalog())
    for rule in rules:
        assert 0 < len(rule["shortDescription"]["text"]) <= 1024 and 0 < len(rule["fullDescription"]["text"]) <= 1024
        assert "Fix: " in rule["help"]["text"] and "security-severity" not in rule["properties"]


def test_columns_count_characters():
    run = run_of(one_hazard(text="TTI_SFPMAD(); /* 😀 */ TTI_SFPSTORE();"))
    assert run["columnKind"] == "unicodeCodePoints"
    assert run["results"][0]["locations"][0]["physicalLocation"]["region"]["startColumn"] == 23


def test_paths_start_at_the_repository_root_with_links_resolved(tmp_path):
    repository = tmp_path / "repository"
    for folder in (".git", "real", "work"):
        (repository / folder).mkdir(parents=True)
    (repository / "work/link").symlink_to("../real")
    assert uri(one_hazard("link/é #1.h"), repository / "work") == "real/%C3%A9%20%231.h"
    assert uri(one_hazard("repository/real/k.h"), tmp_path) == "real/k.h"
    assert uri(one_hazard("../k.h"), repository) == (tmp_path / "k.h").as_uri()


def test_brackets_in_a_message_make_no_link():
    text = run_of(one_hazard(message="regs[i](1)"))["results"][0]["message"]["text"]
    assert r"regs\[i\](1)" in text


def test_an_edit_becomes_a_fix():
    (change,) = run_of(with_edit())["results"][0]["fixes"][0]["artifactChanges"]
    assert change["replacements"] == [
        {"deletedRegion": {"startLine": 3, "endLine": 3}, "insertedContent": {"text": "a\nb"}}
    ]


def test_suppressed_findings_are_left_out():
    report = one_hazard()
    report.suppressed = [Suppressed(report.findings.pop().finding, "0", "inline", "known")]
    assert run_of(report)["results"] == []


def test_over_the_limit_the_worst_results_stay(monkeypatch):
    monkeypatch.setattr(sarif, "MAX_RESULTS", 2)
    report = many_hazards(5)
    report.findings[:4] = [replace(item, fails=False) for item in report.findings[:4]]
    run = run_of(report)
    assert [result["level"] for result in run["results"]] == ["error", "warning"]
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].startswith("3 less severe")


def test_a_run_without_rules_is_unsuccessful():
    (invocation,) = run_of(without_rules(twin_report()))["invocations"]
    assert (invocation["executionSuccessful"], invocation["exitCode"]) == (False, 3)
    assert "--gcc-src" in invocation["toolExecutionNotifications"][0]["message"]["text"]
