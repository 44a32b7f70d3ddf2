"""Synthetic programs of one or more files, whose verdict is the worst that g++ gives them in any build.

A file in `builds/` has a program on each line. `¶` is a line break, and `--- NAME` starts a file. `$W`, `$N` and `$R`
are the write, a NOP and the read, and `$E(test)$` is the pair with a NOP if the test holds. `ZZ` is tried as 0 and
as 2, and the macro `X` both ways. A `?` at the end allows UNCERTAIN.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.source.checkout import NOP, READ, WH, WRITE, audit_of, check, producers

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not on PATH")

TOPICS = sorted((Path(__file__).parent / "builds").glob("*.txt"))
HARNESS = {
    "main.cc": "void run(); int main() { run(); }",
    "trace.hh": """
        extern "C" int putchar(int);
        #define TTI_SFPMULI(...) (void)::putchar('W')
        #define TTI_SFPNOP (void)::putchar('N')
        #define TTI_SFPSTORE(...) (void)::putchar('R')
    """,
}


def files_of(program):
    text = re.sub(r"\$E\((.*?)\)\$", r"$W if (\1) { $N } $R", program).replace(" ¶ ", "\n")
    text = text.replace("$W", WRITE).replace("$N", NOP).replace("$R", READ)
    _, *parts = re.split(r"(?m)^--- (\S+)\s*", text if text.startswith("---") else f"--- k.cpp\n{text}")
    return {name: f"{content}\n" for name, content in zip(parts[::2], parts[1::2], strict=True)}


def true_verdict(files, folder):
    for name, content in (files | HARNESS).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    sources = [name for name in files | HARNESS if name.endswith((".cpp", ".cc"))]
    traces = []
    for build in ("-UX", "-DX") if any("def X" in each for each in files.values()) else ("-UX",):
        command = ["g++", "-std=c++20", "-w", "-include", "trace.hh", build, *sources, "-o", "main"]
        if subprocess.run(command, cwd=folder, capture_output=True, check=False).returncode == 0:
            traces.append(subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout)
    assert traces, f"no build compiles: {files}"
    return "HAZARD" if any("WR" in each for each in traces) else "SAFE"


@pytest.mark.parametrize("topic", TOPICS, ids=lambda path: path.stem)
def test_no_program_gets_a_wrong_verdict(topic, tmp_path):
    wrong = []
    for number, line in enumerate(topic.read_text(encoding="utf-8").splitlines()):
        for value in ("0", "2") if "ZZ" in line else ("",):
            files, folder = files_of(line.removesuffix(" ?").replace("ZZ", value)), tmp_path / f"{number}-{value}"
            truth = true_verdict(files, folder / "built")
            result = check(folder / "audited", {WH + name: text for name, text in files.items()}, arches=("wh",))
            verdicts = producers(result)
            worst = max(verdicts, key=lambda each: (each == "HAZARD", each != "SAFE"))
            if worst != truth and not (line.endswith("?") and worst.islower()):
                wrong.append(f"{line} with {value}: {verdicts}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("topic", TOPICS, ids=lambda path: path.stem)
def test_an_edit_that_brings_a_line_or_takes_it_away_is_followed(topic, tmp_path):
    lines = [line for line in topic.read_text(encoding="utf-8").splitlines() if line.startswith("---")]
    for number, line in enumerate(lines[:: 1 if os.environ.get("KERNEL_SEEDS") else 4]):
        files = {WH + name: text for name, text in files_of(line.removesuffix(" ?").replace("ZZ", "0")).items()}
        folder = tmp_path / str(number)
        whole = producers(check(folder, files, arches=("wh",)))
        for name, text in files.items():
            for row in (each for each in text.splitlines(keepends=True) if WRITE not in each):
                cut = text.replace(row, "\n", 1)
                expected = producers(check(folder, files | {name: cut}, arches=("wh",)))
                held = audit_of(folder)
                held.audit()
                held.update(name, text)
                assert producers(held.audit()) == whole, f"{line}: with {row}"
                (folder / name).write_text(text, encoding="utf-8")
                held = audit_of(folder)
                held.audit()
                held.update(name, cut)
                assert producers(held.audit()) == expected, f"{line}: without {row}"
