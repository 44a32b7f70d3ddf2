"""A job that is cancelled leaves no copy of the base behind."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.review.checkout import WH

# The real command, signalled once the base is on disk.
SIGNALLED = """
import os, signal, sys
from hazard_audit.cli.main import main
from hazard_audit.review.snapshot import Snapshot

number = int(sys.argv.pop(1))
signal.signal(number, signal.SIG_DFL)
Snapshot.create_links = lambda self: self.files and os.kill(os.getpid(), number)
main()
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_the_exported_tree_is_removed(checkout, tmp_path, number):
    checkout.write({f"{WH}/legacy.h": None})
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-c", SIGNALLED, str(int(number)), "check", "--offline", "--base=main"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=100)
    assert (done.returncode, done.stderr) == (128 + number, "error: terminated\n")
    assert not list(scratch.iterdir())
