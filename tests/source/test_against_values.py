"""The evaluator works out the values that g++ does, or says that it cannot.

A file in `values/` has shared declarations on its first line, and a program on each of the others: its own declarations
before any `@@`, and then statements that may change `a`, `b`, `c` and `d`. A `?` at the end allows UNCERTAIN.
"""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.source.checkout import NOP, READ, WRITE, judge

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not on PATH")

TOPICS = sorted((Path(__file__).parent / "values").glob("*.txt"))
HEADERS = "algorithm array bit bitset cstdint cstdio cstring functional limits optional span tuple type_traits utility"
START, RESULT = "int a = 1, b = 2, c = 0, d = 1;", "a * 1000 + b * 100 + c * 10 + d"


def functions_in(topic):
    """Each line, and its program up to the end of its statements."""
    shared, *lines = topic.read_text(encoding="utf-8").splitlines()
    for line in lines:
        declarations, _, statements = line.removesuffix(" ?").rpartition("@@")
        yield line, f"{shared} {declarations}\ninline void run() {{ {START} {statements}\n"


def true_results(programs, folder):
    source = "".join(f"#include <{name}>\n" for name in HEADERS.split())
    for index, text in enumerate(programs):
        source += f'namespace program{index} {{ {text} std::printf("%d\\n", {RESULT}); }} }}\n'
    calls = "".join(f"program{index}::run();" for index in range(len(programs)))
    (folder / "main.cpp").write_text(f"{source}int main() {{ {calls} }}\n", encoding="utf-8")
    command = ["g++", "-std=c++20", "-w", "-funsigned-char", "-fwrapv", "main.cpp", "-o", "main"]
    subprocess.run(command, cwd=folder, check=True)
    return subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("topic", TOPICS, ids=lambda path: path.stem)
def test_a_pair_that_hangs_on_the_result_gets_no_wrong_verdict(topic, tmp_path):
    lines, programs = zip(*functions_in(topic), strict=True)
    wrong = []
    for line, text, result in zip(lines, programs, true_results(programs, tmp_path), strict=True):
        pairs = "\n".join(f"{WRITE} if ({test}) {{ {NOP} }} {READ}" for test in ("!is_right", "is_right"))
        verdicts = judge(
            tmp_path / "audited", f"{text}bool is_right = {RESULT} == {result};\n{pairs} }}", arches=("wh",)
        )
        checked = zip(verdicts, ("HAZARD", "SAFE"), strict=True)
        if any(verdict != truth and not (line.endswith("?") and verdict.islower()) for verdict, truth in checked):
            wrong.append(f"{line}: {verdicts}")
    assert not wrong, "\n".join(wrong)
