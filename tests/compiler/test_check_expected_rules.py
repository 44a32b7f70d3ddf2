import json
import subprocess
import sys
from pathlib import Path

from hazard_audit.isa.arch import ARCHES

SCRIPT = Path(__file__).parents[2] / "scripts/check_expected_rules.py"


def test_every_difference_from_a_reading_is_named(tmp_path):
    shuffle = {"mnemonic": "SFPSHFT2", "mod1": {"mask": 14, "equals": 4}, "patterns": ["invented"]}
    rules = {"static": [shuffle], "dynamic": [], "errata": None, "dynamic_consumers": "every_reader"}
    commit = "48ba20142caff040b310a60b97df425ed0c10e23"
    reading = {"commit": commit, "dialect": "delay_and_errata", "arch": dict.fromkeys(ARCHES, rules)}
    (tmp_path / "reading.json").write_text(json.dumps({"versions": {"7.69.0": reading}}))
    done = subprocess.run([sys.executable, SCRIPT, tmp_path / "reading.json"], capture_output=True, text=True)
    lines = {line.strip() for line in done.stdout.splitlines()}
    assert done.returncode == 1
    assert lines >= {
        "wh static: missing SFPSHFT2 mod 5",
        "wh static: surplus SFPSHFT2 mod 2",
        "wh static: missing SFPSHFT2 pattern invented",
        "bh: scoreboard is True, expected every_reader",
        "no reading of this commit",
    }
    assert "wh static: missing SFPSHFT2 mod 4" not in lines
