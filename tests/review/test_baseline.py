import json
import re
from pathlib import Path

import pytest

from hazard_audit.review.config import CONFIG_NAME
from tests.review.checkout import BH, OLD_HAZARD, PADDED, UNPADDED, WH, places

KERNEL, LEGACY, BASELINE = f"{WH}/kernel.h", f"{WH}/legacy.h", "ci/baseline.json"
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def baseline(checkout, check):
    checkout.write({CONFIG_NAME: f'baseline = "{BASELINE}"'})
    check("--write-baseline", code=0)
    return checkout.root / BASELINE


def functions(baseline):
    return [entry["function"] for entry in json.loads(baseline.read_text())["findings"]]


def test_only_findings_outside_it_fail_and_all_are_counted(checkout, check, baseline):
    checkout.write({KERNEL: UNPADDED})
    report = check(code=1)
    assert (places(report["findings"]), places(report["suppressed"])) == ([("kernel.h", 3)], [("legacy.h", 3)])
    assert report["totals"]["wh"]["LATENCY-HAZARD"] == 2


def test_it_follows_a_move_and_a_reformat_from_any_folder(checkout, check, baseline, monkeypatch):
    checkout.write({LEGACY: None, f"{WH}/sub/moved.h": "\n" + OLD_HAZARD.replace(", ", ",\n")})
    monkeypatch.chdir(checkout.root / WH)
    assert check(code=0)["unused_suppressions"] == []


def test_it_covers_neither_a_copy_nor_changed_operands(checkout, check, baseline):
    checkout.write({f"{WH}/copy.h": OLD_HAZARD})
    assert places(check(code=1)["findings"]) == [("copy.h", 3)]
    check(f"{WH}/copy.h", code=1)
    checkout.write({f"{WH}/copy.h": None, LEGACY: OLD_HAZARD.replace("4", "5")})
    assert places(check(code=1)["findings"]) == [("legacy.h", 3)]


def test_an_unused_entry_is_reported_and_pruning_adds_nothing(checkout, check, baseline):
    checkout.write({LEGACY: None, KERNEL: UNPADDED})
    [unused] = check(code=1)["unused_suppressions"]
    assert (unused["kind"], unused["path"]) == ("baseline", BASELINE)
    assert f"legacy in {LEGACY}" in unused["message"]
    assert check("--prune-baseline", code=1)["unused_suppressions"] == []
    assert functions(baseline) == []


@pytest.mark.parametrize("narrowing", [KERNEL, "--arch=bh", "--exclude=*/legacy.h"])
def test_a_narrow_run_leaves_the_other_entries_alone(checkout, check, baseline, narrowing):
    checkout.write({f"{BH}/kernel.h": PADDED})
    before = baseline.read_bytes()
    assert check(narrowing, "--write-baseline", code=0)["unused_suppressions"] == []
    assert baseline.read_bytes() == before


def test_rewriting_keeps_reasons(checkout, check, baseline):
    baseline.write_text(baseline.read_text().replace('"rule"', '"reason": "测试 only", "rule"'), encoding="utf-8")
    checkout.write({KERNEL: UNPADDED})
    reasons = [found["reason"] for found in check("--write-baseline", code=0)["suppressed"]]
    assert (reasons, functions(baseline)) == ([f"listed in {BASELINE}", "测试 only"], ["padded", "legacy"])


def test_a_run_without_rules_does_not_rewrite_it(check, baseline):
    before = baseline.read_bytes()
    check("--sfpi=0.0.1", "--write-baseline", code=3)
    assert baseline.read_bytes() == before


def test_version_1_as_documented_keeps_matching(checkout, check):
    example = re.search(r"```json\n(.*?)```", (DOCS / "configuration.md").read_text(), re.DOTALL)[1]
    checkout.write({"stored.json": b"\xef\xbb\xbf" + example.replace("\n", "\r\n").encode()})
    assert places(check("--baseline=stored.json", code=0)["suppressed"]) == [("legacy.h", 3)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"version": 2, "entries": {}}', "upgrade hazard-audit"),
        ('{"version": 1, "findings": [{"path": "a.h"}]}', "missing required field"),
        ('{"version": 1, "findings": [', "not a baseline"),
        ("[" * 100_000, "not a baseline"),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
    ],
    ids=["newer", "incomplete", "cut", "deep", "conflict"],
)
def test_an_unreadable_one_is_refused_and_never_overwritten(checkout, refused, content, message):
    checkout.write({"stored.json": content})
    error = refused("--baseline=stored.json", "--write-baseline")
    assert "stored.json" in error
    assert message in error
    assert (checkout.root / "stored.json").read_text() == content


def test_bad_usage(checkout, refused):
    assert "create it with --write-baseline" in refused("--baseline=absent.json")
    assert "needs --baseline FILE" in refused("--write-baseline")
    assert "exclude each other" in refused("--write-baseline", "--no-suppressions")
