"""Whatever befalls a real process, it loses nothing, prints no traceback, and never claims hazards by its exit code."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from hazard_audit.common.locations import user_cache
from tests.audit.trees import BAD, WH, checkout, many_kernels

PROJECT = Path(__file__).parents[2]
CHECK = ("check", "--offline", "--format=json")
KERNELS = 26
STALLED = "kernel_05.h"
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")


@pytest.fixture
def tree(tmp_path, monkeypatch):
    tree = checkout(tmp_path / "tree", many_kernels(KERNELS))
    monkeypatch.chdir(tree.root)
    monkeypatch.setenv("PYTHONPATH", str(PROJECT))
    return tree


@pytest.fixture
def expected(tree, run):
    report = json.loads(run(*CHECK, "--no-cache", "--jobs=1").stdout)
    assert report["totals"]["wh"]["LATENCY-HAZARD"] == KERNELS // 2 + 1
    return report


@pytest.fixture
def start(tree):
    started = []

    def launch(*arguments, module="hazard_audit", prefix=(), **settings):
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        command = [*prefix, sys.executable, "-m", module, *arguments]
        started.append(subprocess.Popen(command, text=True, start_new_session=True, **settings))
        return started[-1]

    yield launch
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


@pytest.fixture
def stall(start, tmp_path):
    """Start an audit and wait until it is stuck part of the way. Gives it, and the id of the stuck process."""

    def launch(*arguments):
        marker = tmp_path / "stalled"
        # A shell's background jobs inherit an ignored SIGINT.
        process = start(marker, STALLED, *CHECK, *arguments, module="tests.audit.faulty", preexec_fn=heed_ctrl_c)
        while not marker.is_symlink():
            assert process.poll() is None, process.communicate()
            time.sleep(0.01)
        return process, int(os.readlink(marker))

    return launch


def heed_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def fill_the_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def outcome(process):
    """Returns only once the workers, which share its pipes, are gone too."""
    stdout, stderr = process.communicate(timeout=100)
    return process.returncode, json.loads(stdout) if stdout else None, stderr


def cache_files():
    return {path: path.read_bytes() for path in user_cache().rglob("*") if path.is_file()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_keeps_the_old_report_and_the_next_run_resumes(expected, stall, run, computed, jobs):
    Path("report.json").write_text("earlier")
    process, _ = stall(f"--jobs={jobs}", "--output=report.json")
    os.killpg(process.pid, signal.SIGINT)
    assert outcome(process) == (130, None, "error: interrupted\n")
    assert Path("report.json").read_text() == "earlier"
    finished = [path for path in cache_files() if path.name.startswith("unit-") and not path.suffix]
    computed.clear()
    assert json.loads(run(*CHECK, "--jobs=1").stdout) == expected
    assert STALLED in computed
    assert len(computed) == KERNELS + 1 - len(finished) < KERNELS


def test_a_killed_audit_resumes(expected, stall, run, computed):
    process, _ = stall("--jobs=1")
    process.kill()
    process.communicate()
    computed.clear()
    assert json.loads(run(*CHECK, "--jobs=1").stdout) == expected
    assert len(computed) == KERNELS + 1 - 5


def test_a_killed_worker_costs_no_verdict(expected, stall):
    process, worker = stall("--jobs=2")
    assert worker != process.pid
    os.kill(worker, signal.SIGKILL)
    assert outcome(process) == (1, expected, "")


def test_a_run_while_another_is_part_of_the_way(expected, stall, start):
    first, worker = stall("--jobs=2")
    assert outcome(start(*CHECK)) == (1, expected, "")
    os.kill(worker, signal.SIGKILL)
    assert outcome(first) == (1, expected, "")


def test_two_runs_at_once_leave_a_whole_cache(expected, start, run, computed):
    both = [start(*CHECK), start(*CHECK)]
    assert [outcome(process) for process in both] == [(1, expected, "")] * 2
    computed.clear()
    assert json.loads(run(*CHECK, "--jobs=1").stdout) == expected
    assert computed == []


def test_a_full_disk_costs_only_the_cache(expected, start):
    assert outcome(start(*CHECK, preexec_fn=fill_the_disk)) == (1, expected, "")
    assert not [path for path in cache_files() if path.suffix == ".tmp"]


def test_a_full_disk_keeps_the_old_report(start):
    Path("report.json").write_text("earlier")
    process = start(*CHECK, "--output=report.json", preexec_fn=fill_the_disk)
    assert outcome(process) == (2, None, "error: report.json: cannot write: File too large\n")
    assert Path("report.json").read_text() == "earlier"
    assert sorted(os.listdir()) == ["report.json", "tt_metal"]


@needs_full_device
@pytest.mark.parametrize("arguments", [CHECK, ["--help"]], ids=["check", "help"])
def test_output_redirected_to_a_full_disk(start, arguments):
    with open("/dev/full", "w") as full:
        assert outcome(start(*arguments, stdout=full)) == (2, None, "error: output: No space left on device\n")
        assert outcome(start(*arguments, stdout=full, stderr=full)) == (2, None, None)


@pytest.mark.parametrize("arguments", [CHECK, ["--help"]], ids=["check", "help"])
def test_a_closed_pipe(start, arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed:
        assert outcome(start(*arguments, stdout=closed)) == (141, None, "")


def test_a_closed_pipe_that_takes_the_warnings_too(tree, start):
    tree.write({f"{WH}/binary.h": b"\0\1"})
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as closed:
        assert outcome(start(*CHECK, stdout=closed, stderr=closed)) == (141, None, None)


def test_a_read_only_cache(tree, run, start):
    # Permissions bind root only once it has given up its right to override them.
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv for this")
    run(*CHECK)
    stored = cache_files()
    for path in [user_cache(), *user_cache().rglob("*")]:
        path.chmod(0o555)
    tree.write({f"{WH}/new.h": BAD})
    assert outcome(start(*CHECK, prefix=prefix)) == (1, json.loads(run(*CHECK, "--no-cache").stdout), "")
    assert cache_files() == stored


def test_a_file_where_the_cache_should_be(expected, start, tmp_path, monkeypatch):
    (tmp_path / "taken").write_text("mine")
    monkeypatch.setenv("HAZARD_AUDIT_CACHE", str(tmp_path / "taken"))
    assert outcome(start(*CHECK)) == (1, expected, "")
    assert (tmp_path / "taken").read_text() == "mine"


def test_a_corrupt_cache_is_ignored_and_mended(expected, run, start, computed):
    damages = [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data.replace(b"SFPMAD", b"SFPMUL"),  # still well-formed
    ]
    run(*CHECK)
    for index, (path, data) in enumerate(sorted(cache_files().items())):
        path.write_bytes(damages[index % len(damages)](data))
    assert outcome(start(*CHECK)) == (1, expected, "")
    computed.clear()
    assert json.loads(run(*CHECK, "--jobs=1").stdout) == expected
    assert computed == []


@pytest.mark.parametrize(("fault", "jobs"), [("KeyError", 1), ("KeyError", 2), ("EOFError", 1)])
def test_an_internal_error_is_short_and_exits_with_2(start, monkeypatch, fault, jobs):
    monkeypatch.delenv("HAZARD_AUDIT_TRACEBACK")
    code, report, stderr = outcome(start(fault, STALLED, *CHECK, f"--jobs={jobs}", module="tests.audit.faulty"))
    assert (code, report) == (2, None)
    first, second = stderr.splitlines()
    assert first.startswith("error: internal error: ")
    assert "planted" in first
    assert "HAZARD_AUDIT_TRACEBACK=1" in second


def test_the_traceback_is_shown_on_request(start):
    code, _, stderr = outcome(start("KeyError", STALLED, *CHECK, module="tests.audit.faulty"))
    assert code == 2
    assert "Traceback" in stderr
    assert "faulty.py" in stderr
