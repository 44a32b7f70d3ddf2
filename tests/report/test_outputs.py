"""No output replaces an input or a source file."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.audit.trees import BAD, WH, checkout
from tests.review.checkout import PIN

FILES = {
    f"{WH}/kernel.h": '#include "rows.txt"\n' + BAD,
    f"{WH}/rows.txt": "#define ROWS 3\n",
    "tests/neighbour.cpp": "int x;\n",
    "tool.py": "print()\n",
    "hazard-audit.toml": 'baseline = "accepted.json"\n',
    "accepted.json": '{"version": 1, "findings": []}',
}


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return checkout(tmp_path, FILES)


@pytest.mark.parametrize("name", [*FILES, PIN])
@pytest.mark.parametrize("command", ["check", "table", "check --no-suppressions"])
def test_an_audit_replaces_none_of_the_project(tree, run, command, name):
    before = tree.state()
    result = run(*command.split(), "--offline", "--format=json=first.out", "--format=json", "-o", name, WH)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{name}: " in result.stderr
    assert tree.state() == before


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_does_not_get_around_it(tree, run, link):
    link(f"{WH}/rows.txt", "report")
    assert run("check", "--offline", "-o", "report").exit_code == 2


@pytest.mark.parametrize("arguments", [["check", "--no-config", "-o", "hazard-audit.toml"], ["rules", "-o", PIN]])
def test_project_files_are_safe_from_any_command(tree, run, arguments):
    before = tree.state()
    assert run(*arguments, "--offline").exit_code == 2
    assert tree.state() == before


def test_a_baseline_that_was_just_written_is_not_replaced(tree, run):
    assert run("check", "--offline", "--baseline=new.json", "--write-baseline", "-o", "new.json").exit_code == 2
    assert json.loads(Path("new.json").read_text())["version"] == 1


@pytest.mark.parametrize("name", ["report", "report.txt", "report.json", "report.sarif"])
def test_the_last_report_is_replaced(tree, run, name):
    first = run("check", "--offline", "-o", name)
    report = Path(name).read_text()
    assert (first.exit_code, run("check", "--offline", "-o", name).exit_code) == (1, 1)
    assert "WH-MAD" in report


@pytest.mark.parametrize(
    ("command", "sample"),
    [
        ("htp report", "htp/native"),
        ("swimlane report", "swimlane/before"),
        ("swimlane export", "swimlane/before"),
        ("ascend report", "ascend/before"),
        ("ascend export", "ascend/before"),
    ],
)
def test_no_trace_is_replaced(tmp_path, run, command, sample):
    folder = shutil.copytree(Path(__file__).parents[2] / "corpora" / sample, tmp_path / "run")
    trace = max(folder.rglob("*.json*"), key=lambda path: path.stat().st_size)
    before = trace.read_bytes()
    result = run(*command.split(), folder, "-o", trace)
    assert (result.exit_code, trace.read_bytes()) == (2, before)
    assert trace.name in result.stderr
