"""Audit merged fixes of tt-llk: does the parent have a finding of the rule, and the fix fewer?

Needs a clone of tenstorrent/tt-llk. The commits were chosen from its log, by message and diff, as single-thread fixes
of a kind that a rule covers.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

FIXES = {
    "f29ec8457": ("qsr", "REPLAY-LONG"),
    "083fb15da": ("bh", "CFG-BUSY"),
    "de501949a": ("wh", "ENC-WAIT"),
    "ff980444a": ("bh", "CFG-BUSY"),
    "80cab8656": ("bh", "CFG-BUSY"),
    "f59dc97e0": ("wh", "CFG-STORE-EARLY"),
    "dae156e56": ("bh", "CFG-BUSY"),
    "755b24a65": ("bh", "ADDRMOD-UNSET"),
    "c4fc6c23c": ("bh", "LM-MAD"),
    "178fdc8bc": ("bh", "GPR-SCALAR"),
    "9b4b8ecf6": ("wh", "LREG11-KEPT"),
    "80da685e5": ("wh", "CFG-STORE-USE"),
    "e725c0129": ("wh", "CFG-STORE-USE"),
}


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True).stdout


def count(clone: Path, revision: str, files: list[str], arch: str, rule: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=git(clone, "archive", revision), check=True)
        present = [each for each in files if Path(folder, each).exists()]
        options = ["--offline", "--no-cache", "--sfpi=7.69.0", "--format=json", f"--arch={arch}"]
        command = [sys.executable, "-m", "hazard_audit", "check", *options, *present]
        report = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
    return sum(finding["rule"] == rule for finding in json.loads(report)["findings"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commits", nargs="*", default=list(FIXES))
    arguments = parser.parse_args()
    seen = 0
    for commit in arguments.commits:
        arch, rule = FIXES[commit]
        changed = git(arguments.clone, "diff", "--name-only", f"{commit}^", commit, "--", "tt_llk_*.h").decode().split()
        before, after = (count(arguments.clone, each, changed, arch, rule) for each in (f"{commit}^", commit))
        seen += after < before
        print(f"{commit} {rule} on {arch}: {before} before, {after} after", flush=True)
    print(f"{seen} of {len(arguments.commits)} fixes remove a finding")


if __name__ == "__main__":
    main()
