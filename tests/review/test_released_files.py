"""What users stored with the first release opens, and covers what it covered.

That release wrote the baseline and the cache in `released/`, and `covered.json` lists what it reported as suppressed.
The kernels are synthetic. Never write these files again: a failure here calls for a migration.
"""

import json
import shutil
from pathlib import Path

import pytest

from hazard_audit.common.locations import user_cache
from hazard_audit.compiler.resolve import resolve_rules
from tests.compiler.descriptions import sets

RELEASED = Path(__file__).with_name("released")
COVERED = json.loads((RELEASED / "covered.json").read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / "project", tmp_path / "project"))


def covered(report):
    rows = [
        [
            *(each["producer"][key] for key in ("path", "line")),
            *(each[key] for key in ("arch", "rule", "verdict", "kind", "reason")),
        ]
        for each in report["suppressed"]
    ]
    return sorted(rows)


@pytest.mark.parametrize("action", [[], ["--prune-baseline"], ["--write-baseline"]])
def test_the_configuration_comments_and_baseline_cover_the_same_findings(project, check, action):
    report = check(*action, code=0)
    assert (covered(report), report["unused_suppressions"]) == (sorted(COVERED), [])
    assert covered(check(code=0)) == sorted(COVERED)


def test_and_they_are_all_that_keeps_the_gate_open(project, check):
    assert len(check("--no-suppressions", code=1)["findings"]) == len(COVERED)


def test_a_cached_rule_table_serves_offline_and_as_a_saved_one():
    (table,) = (RELEASED / "cache/rules").iterdir()
    shutil.copytree(RELEASED / "cache", user_cache(), dirs_exist_ok=True)
    for saved, origin in ((None, "cache"), (table, "file")):
        resolved = resolve_rules(None, sfpi="9.0.0", saved=saved, offline=True)
        assert (resolved.origin, resolved.warnings) == (origin, ())
        assert sets(resolved.table, "bh") == {"dynamic": "SFPABS", "errata": "SFPNOT"}
