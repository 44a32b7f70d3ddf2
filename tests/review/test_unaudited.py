"""A file that could not be audited is no reason to pass, to prune or to call anything fixed."""

import json

import pytest

from hazard_audit.cli.check import FORMATS
from tests.review.checkout import MAD, OLD_HAZARD, PADDED, STORE, UNPADDED, WH, function

KERNEL, LEGACY, BINARY = f"{WH}/kernel.h", f"{WH}/legacy.h", b"\0\1\2"


@pytest.mark.parametrize("command", [*(f"check --format={form}" for form in FORMATS), "table", "fix"])
def test_it_gives_exit_code_3(checkout, run, command):
    checkout.write({LEGACY: BINARY})
    result = run(*command.split(), "--offline")
    assert (result.exit_code, "legacy.h" in result.stderr, "Passed" in result.stdout) == (3, True, False)


def test_unless_it_is_excluded_or_not_asked_for_or_there_are_hazards(checkout, check):
    checkout.write({LEGACY: BINARY})
    check("--exclude=*/legacy.h", code=0)
    assert [gap["path"] for gap in check(KERNEL, code=0)["coverage"]["left_out"]] == [LEGACY]
    checkout.write({KERNEL: UNPADDED})
    check(code=1)


def test_its_findings_are_not_fixed(checkout, check):
    checkout.write({LEGACY: BINARY})
    assert check("--base=main", code=3)["fixed"] == []


@pytest.mark.parametrize("action", ["--prune-baseline", "--write-baseline"])
def test_its_baseline_entries_stay(checkout, check, action):
    split = {f"{WH}/callee.h": function("callee", MAD), LEGACY: OLD_HAZARD + function("caller", "callee();", STORE)}
    checkout.write({KERNEL: UNPADDED} | split)
    check("--baseline=b.json", "--write-baseline", code=0)
    baseline = checkout.root / "b.json"
    baseline.write_text(baseline.read_text().replace('"missing"', '"reason": "known", "missing"'))
    checkout.write({KERNEL: PADDED, LEGACY: BINARY})
    assert check("--baseline=b.json", action, code=3)["unused_suppressions"] == []
    kept = [(entry["function"], entry["reason"]) for entry in json.loads(baseline.read_text())["findings"]]
    assert kept == [("callee", "known"), ("legacy", "known")]
