import subprocess
import sys
from pathlib import Path

from hazard_audit.isa.catalog import REASONS, catalog

ROOT = Path(__file__).parents[2]


def test_every_rule_has_its_trigger_fix_and_evidence(run):
    for rule in catalog().values():
        result = run("explain", rule.id.lower())
        words = " ".join(result.stdout.split())
        assert result.exit_code == 0
        for part in (rule.id, rule.trigger, rule.fix, *rule.sources, rule.dispute or ""):
            assert part in words


def test_a_reason_code_is_explained(run):
    assert REASONS["no-caller"] in run("explain", "no-caller").stdout


def test_without_a_name_everything_is_listed(run):
    assert {*catalog(), *REASONS} <= set(run("explain").stdout.split())


def test_a_misspelt_rule_gets_a_suggestion(run):
    result = run("explain", "WH-NAD")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "Did you mean WH-MAD" in result.stderr


def test_the_rule_list_in_the_docs_is_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/generate_rule_list.py", tmp_path / "rules.md"], check=True)
    is_current = (tmp_path / "rules.md").read_bytes() == (ROOT / "docs/rules.md").read_bytes()
    assert is_current, "run scripts/generate_rule_list.py"
