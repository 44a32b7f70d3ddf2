"""A pin for which no table is shipped: saved tables, the nearest table, and what every format says."""

import json
import shutil
from pathlib import Path

import pytest

from hazard_audit.cli.check import FORMATS
from hazard_audit.common.locations import user_cache
from hazard_audit.compiler.resolve import resolve_rules
from tests.audit.trees import BAD, BH, WH
from tests.compiler.descriptions import checkout, gcc_tree, write_files


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Its pin, 9.0.0, is known only to the stand-in for GitHub."""
    root = write_files(checkout(tmp_path / "project", "9.0.0"), {f"{WH}/kernel.h": BAD})
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def rules_of(run):
    def invoke(*arguments, code=1):
        result = run("check", "--offline", "--format=json", *arguments)
        assert result.exit_code == code, result.stderr
        return json.loads(result.stdout)["rules"]

    return invoke


def test_the_ways_forward_come_before_the_audit_and_once(project, run, monkeypatch):
    said = run("check", "--offline").stderr
    assert all(said.count(way) == 1 for way in ("rules --save FILE", "--rules FILE", "--sfpi nearest", "--gcc-src"))

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("hazard_audit.audit.incremental.IncrementalAudit.__init__", interrupt)
    assert run("check", "--offline").stderr == said + "error: interrupted\n"
    assert (run("fix", "--offline").exit_code, run("fix", "--offline").stderr) == (3, said)


def test_a_saved_table_serves_offline_for_its_own_compiler_only(project, github, run, rules_of):
    assert run("rules", "--save", "ci/rules.json").exit_code == 0
    shutil.rmtree(user_cache())
    rules_of(code=3)
    rules = rules_of("--rules=ci/rules.json")
    assert (rules["origin"], rules["pinned"], rules["gcc_commit"]) == ("file", True, "a" * 40)

    Path("hazard-audit.toml").write_text('rules = "ci/rules.json"\n')
    assert rules_of()["pinned"]
    assert rules_of("--sfpi=7.69.0")["origin"] == "shipped"
    for version in ("9.1.0", "7.69.0"):
        checkout(project, version)
        assert "ci/rules.json holds those of sfpi 9.0.0" in rules_of(code=3)["problem"]
    assert rules_of("--sfpi=nearest")["sfpi_version"] == "7.69.0"
    checkout(project, "9.1.0")
    assert rules_of("--sfpi=nearest")["sfpi_version"] == "9.0.0"


def test_a_table_from_a_source_tree_holds_for_the_pin_that_it_was_saved_under(project, run, rules_of, tmp_path):
    run("rules", "--gcc-src", gcc_tree(tmp_path / "gcc"), "--save", "rules.json")
    assert not rules_of("--rules=rules.json")["pinned"]
    assert "not known to be sfpi 9.0.0" in run("check", "--offline", "--rules=rules.json").stderr
    checkout(project, "9.1.0")
    rules_of("--rules=rules.json", code=3)


@pytest.mark.parametrize(
    ("text", "cause"), [(None, "no such rule table"), ("{", "damaged"), ('{"format": 2}', "newer hazard-audit")]
)
def test_a_bad_saved_table_is_named(project, run, text, cause):
    write_files(project, {"rules.json": text} if text else {})
    result = run("check", "--offline", "--rules=rules.json")
    assert (result.exit_code, "rules.json: " in result.stderr, cause in result.stderr) == (2, True, True)


def test_saving_replaces_an_older_table_but_no_source(project, run):
    codes = [run("rules", "--sfpi=7.69.0", "--save", name).exit_code for name in ("r.json", "r.json", f"{WH}/kernel.h")]
    assert codes == [0, 0, 2]
    assert run("rules", "--offline", "--save", "none.json").exit_code == 3
    assert not Path("none.json").exists()


@pytest.mark.parametrize(
    ("pin", "nearest"),
    [("7.89.0", "7.69.0"), ("7.40.0", "7.37.0"), ("7.53.0", "7.37.0"), ("8.1.0", "7.69.0"), ("v6.90.0", "7.37.0")],
)
def test_the_nearest_table(tmp_path, pin, nearest):
    resolved = resolve_rules(checkout(tmp_path, pin), sfpi="nearest", offline=True)
    assert (resolved.sfpi_version, resolved.pinned) == (nearest, False)


def test_nothing_is_nearer_than_the_pinned_table(project, github):
    resolved = resolve_rules(project, sfpi="nearest")
    assert (resolved.origin, resolved.pinned, resolved.caveat) == ("github", True, None)


@pytest.mark.parametrize(
    ("command", "form"),
    [("check", each) for each in FORMATS] + [("table", each) for each in ("md", "csv", "json", "html")],
)
def test_every_format_says_that_the_rules_are_not_the_pinned_ones(project, run, command, form):
    Path("hazard-audit.toml").write_text('sfpi = "nearest"\n')
    result = run(command, "--offline", f"--format={form}")
    assert result.exit_code == 1
    assert all(version in text for version in ("7.69.0", "9.0.0") for text in (result.stdout, result.stderr))


def test_findings_that_need_no_compiler_are_listed_without_one(project, run):
    kernel = "void f() { TTI_SETDMAREG(0, 1, 0, 24); TTI_WRCFG(12, 0, SCRATCH_SEC0_val_ADDR32); TTI_NOP; }\n"
    write_files(project, {f"{BH}/ordering.h": kernel})
    result = run("check", "--offline", "--format=concise")
    assert (result.exit_code, "[GPR-SCALAR]" in result.stdout, "WH-MAD" in result.stdout) == (3, True, False)
