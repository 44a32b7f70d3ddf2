"""Checks `fix` and `check --removable` against a real tree's labels. Exits 1 on a miss.

LABELS is a folder with `findings.json`, the tree's real hazards, and `mutants.json`, NOPs whose deletion is harmful or
harmless. TREE is never changed. Other arguments, such as `--sfpi 7.69.0`, are passed on to `hazard-audit`.
"""

import argparse
import difflib
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HAZARD = "LATENCY-HAZARD"
MILDEST_FIRST = ("SAFE", "UNCERTAIN", HAZARD)

Label = dict[str, Any]
Place = tuple[str, str, int]  # architecture, path and line
Result = tuple[str, list[str], int]  # what was checked, the misses, and the number of checks


class Tree:
    def __init__(self, folder: Path, options: list[str]) -> None:
        self.folder, self._options = folder, options

    def run(self, *arguments: str) -> str:
        command = [sys.executable, "-m", "hazard_audit", *arguments, "--offline", *self._options]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode not in (0, 1) or "Traceback" in done.stderr:
            sys.exit(f"hazard-audit {' '.join(arguments)}: exit {done.returncode}: {done.stderr}")
        return done.stdout

    def report(self, *arguments: str) -> Any:
        return json.loads(self.run("check", "--format", "json", *arguments))

    def verdicts(self) -> dict[Place, str]:
        sites = sorted(self.report()["sites"], key=lambda site: MILDEST_FIRST.index(site["verdict"]))
        return {(site["arch"], site["path"], site["line"]): site["verdict"] for site in sites}

    def lines(self, path: str) -> list[bytes]:
        return (self.folder / path).read_bytes().split(b"\n")

    def delete_line(self, path: str, number: int) -> None:
        lines = self.lines(path)
        lines[number - 1] = b"\\" if lines[number - 1].rstrip().endswith(b"\\") else b""
        (self.folder / path).write_bytes(b"\n".join(lines))


def new_line_numbers(old: list[bytes], new: list[bytes]) -> dict[int, int]:
    if old == new:
        return {number: number for number in range(1, len(old) + 1)}
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
    return {a + n: b + n for a, b, size in blocks for n in range(1, size + 1)}


def check_fix(tree: Tree, what: str, labels: list[Label]) -> Iterator[Result]:
    before = tree.verdicts()
    texts = {path: tree.lines(path) for path in {path for _, path, _ in before}}
    tree.run("fix")
    after = tree.verdicts()
    numbers = {path: new_line_numbers(old, tree.lines(path)) for path, old in texts.items()}
    now = {place: after.get((place[0], place[1], numbers[place[1]].get(place[2], 0))) for place in before}

    misses = []
    for label in labels:
        lines = [label["producer_line"], *label.get("other_producer_lines", [])]
        places = [(label["arch"], label.get("producer_path") or label["path"], line) for line in lines]
        found = [place for place in places if before.get(place) == HAZARD]
        if not found:
            misses.append(f"{places[0]}: no hazard is found there to fix")
        elif left := [place for place in found if now[place] in (HAZARD, None)]:
            misses.append(f"{left[0]}: {now[left[0]] or 'no site'} after fix")
    yield f"{what} cleared", misses, len(labels)

    worse = [
        f"{place}: {before[place]} became {verdict}"
        for place, verdict in now.items()
        if verdict and MILDEST_FIRST.index(verdict) > MILDEST_FIRST.index(before[place])
    ]
    yield f"{what}: verdicts no worse", worse, len(before)
    patch = tree.run("fix", "--diff")
    yield f"{what}: second runs that change nothing", [patch] if patch else [], 1


def check_removable(tree: Tree, harmful: list[Label]) -> Iterator[Result]:
    report = tree.report("--removable")
    named = {(each["arch"], each["path"], each["line"]) for each in report["removable"]}
    if not named:
        yield "runs of --removable that name something", ["it is silent, so it proves nothing"], 1
    # A labelled NOP may be the call of a function that holds one.
    helpers = {
        (site["arch"], site["path"], f"{site['function']}();".encode())
        for site in report["sites"]
        if site["instruction"].endswith("NOP") and (site["arch"], site["path"], site["line"]) in named
    }
    misses = [
        f"{label['id']}: {label['path']}:{label['line']} is named on {label['arch']}"
        for label in harmful
        if (label["arch"], label["path"], label["line"]) in named
        or (label["arch"], label["path"], tree.lines(label["path"])[label["line"] - 1].strip()) in helpers
    ]
    yield "needed NOPs that --removable leaves alone", misses, len(harmful)


def check(labels: Path, source: Path, options: list[str]) -> Iterator[Result]:
    hazards, mutants = (
        [label for label in json.loads((labels / name).read_text()) if not label.get("disputed")]
        for name in ("findings.json", "mutants.json")
    )
    harmful = [label for label in mutants if label["expect"] == "hazard"]
    with tempfile.TemporaryDirectory() as work:
        real, mutated = (Tree(shutil.copytree(source, Path(work, name)), options) for name in ("real", "mutated"))
        yield from check_removable(real, harmful)
        yield from check_fix(real, "real hazards", hazards)
        for label in harmful:
            mutated.delete_line(label["path"], label["line"])
        yield from check_fix(mutated, "harmful mutants", harmful)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("labels", type=Path, metavar="LABELS")
    parser.add_argument("tree", type=Path, metavar="TREE")
    arguments, options = parser.parse_known_args()
    failed = False
    for what, misses, total in check(arguments.labels, arguments.tree, options):
        print(*(f"miss: {miss}" for miss in misses), f"{total - len(misses)}/{total} {what}", sep="\n", flush=True)
        failed |= bool(misses)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
