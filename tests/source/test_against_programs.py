"""Small C++ programs get the verdict that compiling them with g++ and running them shows.

A program in `programs/` starts with `== its name`, and has a function `run(unsigned n)`, which is run for several `n`.
`P` is the producer and `N` a NOP. Of `A` and `B` one pads the producer and one is its consumer, and each program is
tried both ways round. `T(condition)` stands for `P; if (condition) A; else B;`. A `?` after the name allows UNCERTAIN,
and nothing allows a wrong verdict. `--- name` starts another file; the last one has `run`.

Set KERNEL_SEEDS to a larger number for more random arithmetic.
"""

import os
import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.source.checkout import NOP, READ, WH, WRITE, check, producers
from tests.source.layouts import COMMENTS, LINE_BREAKS, spread
from tests.source.random_arithmetic import program

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not on PATH")

TOPICS = sorted((Path(__file__).parent / "programs").glob("*.txt"))
HEADERS = "array algorithm cstdint cstdio cstring functional initializer_list optional tuple type_traits utility"
PRELUDE = "".join(f"#include <{name}>\n" for name in HEADERS.split()) + "#define ISSUE(what) std::putchar(what)\n"
INPUTS = "0, 1, 2, 3, 4, 5, 127, 128, 255, 256, 257, 65536, 0x1000000, 0x40000000, 0x7fffffff, 0x80000000, 0xffffffff"


def programs_in(topic):
    """The name, whether UNCERTAIN will do, and the files."""
    for name, body in re.findall(r"^== (.*)\n((?:(?!== ).*\n)*)", topic.read_text(encoding="utf-8"), re.MULTILINE):
        body = re.sub(r"\bT\((.*?)\);", r"{ P; if (\1) A; else B; }", body)
        parts = re.split(r"^--- (.*)\n", body if body.startswith("---") else f"--- k.h\n{body}", flags=re.MULTILINE)
        yield name.rstrip(" ?"), name.endswith("?"), dict(zip(parts[1::2], parts[2::2], strict=True))


def spelled(text, words):
    return re.sub(r"\b[PAB];|\bN;", lambda found: words[found[0][0]], text)


def followers(topic, folder):
    """For each program, which of `A` and `B` come right after the producer in some run."""
    words, source, runs = {letter: f"ISSUE('{letter}');" for letter in "PABN"}, PRELUDE, ""
    for index, (_, _, files) in enumerate(programs_in(topic)):
        (folder / str(index)).mkdir()
        for name, text in files.items():
            (folder / str(index) / name).write_text(f"// {index}\n{spelled(text, words)}", encoding="utf-8")
        source += f'namespace program{index} {{\n#include "{index}/{list(files)[-1]}"\n}}\n'
        runs += f"for (unsigned n : {{{INPUTS.replace(',', 'u,')}u}}) program{index}::run(n), ISSUE(' ');\nISSUE(10);\n"
    (folder / "main.cpp").write_text(f"{source}int main() {{\n{runs}}}\n", encoding="utf-8")
    subprocess.run(
        ["g++", "-std=c++20", "-w", "-funsigned-char", "-fwrapv", "main.cpp", "-o", "main"], cwd=folder, check=True
    )
    streams = subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.splitlines()
    return [set(re.findall("P(?=(.))", stream)) for stream in streams]


def verdicts_in(topic, folder, gap=""):
    """For each program and consumer: a name, whether UNCERTAIN will do, the verdict, and the true one."""
    for index, (each, seen) in enumerate(zip(programs_in(topic), followers(topic, folder), strict=True)):
        name, may_be_uncertain, files = each
        assert seen, name
        assert seen <= set("ABN"), f"{name}: the producer is followed by {seen}"
        for consumer, pad in ("AB", "BA"):
            words = {"P": WRITE, consumer: READ, pad: NOP, "N": NOP}
            texts = {f"{WH}{path}": spread(spelled(text, words), gap) for path, text in files.items()}
            verdicts = set(producers(check(folder / f"{index}{consumer}", texts, arches=("wh",))))
            assert verdicts, name
            verdict = "HAZARD" if "HAZARD" in verdicts else min(verdicts - {"SAFE"}, default="SAFE")
            yield (
                f"{name}, with {consumer} as the consumer",
                may_be_uncertain,
                verdict,
                "HAZARD" if consumer in seen else "SAFE",
            )


@pytest.mark.parametrize("topic", TOPICS, ids=lambda path: path.stem)
def test_verdicts_agree_with_the_compiled_program(topic, tmp_path):
    wrong = [
        f"{name}: {verdict}, not {truth}"
        for name, may_be_uncertain, verdict, truth in verdicts_in(topic, tmp_path)
        if verdict != truth and not (may_be_uncertain and verdict.islower())
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("topic", TOPICS, ids=lambda path: path.stem)
def test_the_layout_of_a_program_never_gives_a_wrong_verdict(topic, tmp_path):
    results = list(verdicts_in(topic, tmp_path, LINE_BREAKS + COMMENTS))
    assert not [name for name, _, verdict, truth in results if verdict != truth and verdict.isupper()]
    doubted = [name for name, may_be_uncertain, verdict, _ in results if verdict.islower() and not may_be_uncertain]
    assert len(doubted) <= 2, doubted


@pytest.mark.parametrize("is_known", [True, False], ids=["known", "unknown"])
def test_random_arithmetic(is_known, tmp_path):
    """With an unknown in it, an input that was not run may have a hazard."""
    topic, seeds = tmp_path / "topic.txt", range(int(os.environ.get("KERNEL_SEEDS", "80")))
    bodies = (program(random.Random(seed), is_known) for seed in seeds)
    topic.write_text("".join(f"== {body}\n{body}\n".replace("T(", "t(", 1) for body in bodies), encoding="utf-8")
    results = list(verdicts_in(topic, tmp_path))
    wrong = [
        f"{name}: {verdict}"
        for name, _, verdict, truth in results
        if verdict != truth and (is_known or verdict == "SAFE")
    ]
    assert not wrong, "\n".join(wrong)
    assert sum(verdict == "SAFE" for _, _, verdict, _ in results) > len(seeds) / 4
