"""`check` and `table` from the command line, on the real engine."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

RULES = ("--offline", "--sfpi", "7.69.0")
HAZARDOUS = """\
inline void scale() {
    TTI_SFPMAD(0, 1, 2, 3, 0);
    TTI_SFPSTORE(3, 0, 3, 0);
}
"""


@pytest.fixture(autouse=True)
def kernel(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.h").write_text(HAZARDOUS)


@pytest.fixture
def check(run):
    return lambda *arguments: run("check", "k.h", *RULES, *arguments)


def on_a_terminal(*arguments, **environment):
    """What the command writes when stdout and stderr are a terminal."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    command = [sys.executable, "-m", "hazard_audit", *arguments]
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=variables):
        os.close(theirs)
        chunks = []
        while True:
            try:
                chunks.append(os.read(ours, 4096))
            except OSError:  # how Linux reports the end
                break
            if not chunks[-1]:
                break
    os.close(ours)
    return b"".join(chunks).decode()


@pytest.mark.parametrize(
    ("command", "name"),
    [("check", name) for name in ("text", "concise", "json", "sarif", "github")]
    + [("table", name) for name in ("md", "csv", "json", "html")],
)
def test_exit_codes_are_the_same_in_every_format(run, command, name):
    def attempt(*arguments):
        return run(command, "k.h", "--offline", "--format", name, *arguments)

    found = attempt("--sfpi=7.69.0", "--arch=wh")
    assert found.exit_code == 1 and "WH-MAD" in found.stdout
    assert attempt("--sfpi=7.69.0", "--arch=bh").exit_code == 0
    assert attempt("--sfpi=7.69.0", "missing.h").exit_code == 2
    no_rules = attempt("--sfpi=0.0.1")
    assert no_rules.exit_code == 3 and "--gcc-src" in no_rules.stderr


def test_json_keeps_its_contract(check):
    document = json.loads(check("--arch=wh", "--arch=bh", "--format=json").stdout)
    (finding,) = document["findings"]
    site = {"path": "k.h", "line": 2, "instruction": "SFPMAD", "function": "scale"}
    assert (document["schema"], document["conflicts"]) == (1, [])
    assert {"sfpi_version": "7.69.0", "pinned": False}.items() <= document["rules"].items()
    assert document["rules"]["gcc_commit"].startswith("48ba")
    pair = {"rule": "WH-MAD", "arch": "wh", "verdict": "LATENCY-HAZARD", "basis": "both", "present": 0, "required": 1}
    assert pair.items() <= finding.items() and finding["fix"] and finding["fails"]
    assert site.items() <= finding["producer"].items() and finding["consumer"]["line"] == 3
    verdicts = {each["arch"]: each["verdict"] for each in document["sites"] if site.items() <= each.items()}
    assert verdicts == {"wh": "LATENCY-HAZARD", "bh": "SAFE"}
    assert document["totals"]["wh"] == {"SAFE": 1, "LATENCY-HAZARD": 1, "UNCERTAIN": 0}
    assert document["coverage"]["sites_audited"] == 2


def test_one_run_writes_several_formats(check, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    result = check("--format=concise", "--format=github", "--format=sarif=out/a.sarif", "--format=json=a=b.json")
    assert [line.split(" ")[0] for line in result.stdout.splitlines()] == ["k.h:3:5:", "::error", "Failed:"]
    assert len(json.loads(Path("out/a.sarif").read_text())["runs"][0]["results"]) == 1
    assert Path("a=b.json").read_text() == check("--format=json").stdout
    assert "error[WH-MAD]" in Path("summary.md").read_text()


def test_outputs_pair_up_with_formats_or_name_them_by_suffix(check, run):
    assert check("--format=json", "-o", "a.txt", "--format=concise", "-o", "b.txt").stdout == ""
    assert json.loads(Path("a.txt").read_text())["schema"] == 1 and Path("b.txt").read_text().startswith("k.h:3")
    run("table", "k.h", *RULES, "-o", "t.HTML", "-o", "t.csv")
    assert Path("t.HTML").read_text().startswith("<!DOCTYPE html>")
    (row,) = csv.DictReader(Path("t.csv").read_text().splitlines())
    assert (row["wh"], row["bh"]) == ("LATENCY-HAZARD", "SAFE")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--format xml", "'xml' is not one of text,"),
        ("--format json --format sarif", "cannot share stdout"),
        ("--format text --format json -o a", "unclear which format"),
        ("--format json=a --format sarif=./a", "one file"),
        ("--format json=", "needs a file name"),
        ("-o .", "needs a file name"),
        ("-o ./k.h", "will not replace it"),
        ("-o k.h/report", "cannot write"),
        ("-D 1x", "is not NAME[=VALUE]"),
        ("-U A=1", "is not NAME"),
    ],
)
def test_bad_usage_is_named_and_nothing_is_lost(check, arguments, complaint):
    result = check(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert complaint in result.stderr
    assert Path("k.h").read_text() == HAZARDOUS


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\r\n"), ("utf-8-sig", "\n"), ("latin-1", "\n"), ("utf-16", "\r\n")]
)
def test_the_report_does_not_depend_on_how_the_file_was_saved(check, encoding, newline):
    text = HAZARDOUS.replace("    TTI_SFPSTORE", "\t/* é */ TTI_SFPSTORE")
    Path("k.h").write_text(text, encoding="utf-8")
    expected = check().stdout
    assert "k.h:3:10" in expected and f"|{' ' * 13}{'^' * 12} consumer" in expected
    Path("k.h").write_text(text, encoding=encoding, newline=newline)
    assert check().stdout == expected


def test_defines_reach_the_audit(check):
    Path("k.h").write_text(HAZARDOUS.replace("    TTI_SFPSTORE", "#if PAD == 2\nTTI_SFPNOP;\n#endif\nTTI_SFPSTORE"))
    assert [check("--arch=wh", "-D", f"PAD={value}").exit_code for value in (1, 2)] == [1, 0]


def test_an_unreadable_file_is_named_once_on_stderr(check):
    Path("bad.h").write_bytes(b"TTI_SFPNOP;\0\1")
    result = check("bad.h", "--arch=bh", "--format=concise")
    assert (result.exit_code, result.stdout) == (3, "")
    assert len([line for line in result.stderr.splitlines() if "bad.h" in line]) == 1


def test_the_failing_verdict_can_be_chosen(check):
    result = check("--arch=wh", "--fail-on=never")
    assert result.exit_code == 0 and "warning[WH-MAD]" in result.stdout


def test_only_a_terminal_gets_progress_and_colour(check):
    assert "\x1b" not in check().output
    shown = on_a_terminal("check", "k.h", "--no-cache", *RULES)
    assert re.search(r"\rauditing \[.*\r\x1b\[K", shown) and "\x1b[1;31merror" in shown
    assert "\x1b[1;31m" not in on_a_terminal("check", "k.h", *RULES, NO_COLOR="1")


def test_output_does_not_depend_on_the_hash_seed():
    def written(seed):
        for arguments in (["check", "--format=text=a", "--format=json=b", "--format=sarif=c"], ["table", "-od.html"]):
            command = [sys.executable, "-m", "hazard_audit", *arguments, "k.h", "--no-cache", *RULES]
            assert subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": seed}).returncode == 1
        return [Path(name).read_bytes() for name in ("a", "b", "c", "d.html")]

    assert written("1") == written("2")
