"""The evaluator works out the values that g++ does, or says that it cannot.

A file in `values/` has shared declarations on its first line, and a program on each of the others: its own declarations
before any `@@`, and then statements that may change `a`, `b`, `c` and `d`. A `?` at the end allows UNCERTAIN.
Those in `unknowns.txt` depend on an argument `n`, and are run for several.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.source.checkout import NOP, READ, WRITE, judge

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not on PATH")

UNKNOWNS = Path(__file__).parent / "values" / "unknowns.txt"
TOPICS = sorted(set(UNKNOWNS.parent.glob("*.txt")) - {UNKNOWNS})
COUNTS = (0, 1, 2, 3, 4, 5, 7, 8, 31, 32, 33, 40, 100, 127, 128, 255, 256, 257, 300)
LARGE = (65535, 65536, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF)
HEADERS = "algorithm array bit bitset cstdint cstdio cstring functional limits optional span tuple type_traits utility"
START, RESULT = "int a = 1, b = 2, c = 0, d = 1;", "a * 1000 + b * 100 + c * 10 + d"


def functions_in(topic, parameter=""):
    """Each line, and its program up to the end of its statements."""
    shared, *lines = topic.read_text(encoding="utf-8").splitlines()
    for line in lines:
        declarations, _, statements = line.removesuffix(" ?").rpartition("@@")
        yield line, f"{shared} {declarations}\ninline void run(const unsigned {parameter}) {{ {START} {statements}\n"


def inputs_of(line):
    return COUNTS if re.search(r"for|while|goto|rec", line) else COUNTS + LARGE


def true_results(programs, inputs, folder):
    """For each program, one for each of its inputs."""
    source = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    for index, text in enumerate(programs):
        source += f'namespace program{index} {{ {text} std::printf("%d ", {RESULT}); }} }}\n'
    calls = "".join(
        "".join(f"program{index}::run({n}u);" for n in own) + 'std::puts("");' for index, own in enumerate(inputs)
    )
    (folder / "main.cpp").write_text(f"{source}int main() {{ {calls} }}\n", encoding="utf-8")
    command = ["g++", "-std=c++20", "-w", "-funsigned-char", "-fwrapv", "main.cpp", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)
    printed = subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout
    return [line.split() for line in printed.splitlines()]


@pytest.mark.parametrize("topic", TOPICS, ids=lambda path: path.stem)
def test_a_pair_that_hangs_on_the_result_gets_no_wrong_verdict(topic, tmp_path):
    lines, programs = zip(*functions_in(topic), strict=True)
    wrong = []
    for line, text, (result,) in zip(
        lines, programs, true_results(programs, [[0]] * len(lines), tmp_path), strict=True
    ):
        pairs = "\n".join(f"{WRITE} if ({test}) {{ {NOP} }} {READ}" for test in ("!is_right", "is_right"))
        verdicts = judge(
            tmp_path / "audited", f"{text}bool is_right = {RESULT} == {result};\n{pairs} }}", arches=("wh",)
        )
        checked = zip(verdicts, ("HAZARD", "SAFE"), strict=True)
        if any(verdict != truth and not (line.endswith("?") and verdict.islower()) for verdict, truth in checked):
            wrong.append(f"{line}: {verdicts}")
    assert not wrong, "\n".join(wrong)


def test_no_result_that_an_argument_leads_to_is_ruled_out(tmp_path):
    lines, programs = zip(*functions_in(UNKNOWNS, "n"), strict=True)
    inputs, wrong = list(map(inputs_of, lines)), []
    for line, text, own, results in zip(lines, programs, inputs, true_results(programs, inputs, tmp_path), strict=True):
        cases = zip(own, results, strict=True)
        pairs = "\n".join(f"if (n == {n}u && result == {result}) {{ {WRITE} {READ} }}" for n, result in cases)
        verdicts = judge(tmp_path / "audited", f"{text}int result = {RESULT};\n{pairs} }}", arches=("wh",))
        wrong += [f"{line}: n = {n}" for n, verdict in zip(own, verdicts, strict=True) if verdict == "SAFE"]
    assert not wrong, "\n".join(wrong)
