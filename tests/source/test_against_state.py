"""Random programs that keep state get the verdicts that running them shows. Set KERNEL_SEEDS for more."""

import os
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict

import pytest

from tests.source.checkout import NOP, READ, WH, WRITE, check
from tests.source.random_state import INPUTS, program

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not on PATH")

_PRELUDE = """#include <array>
#include <cstdint>
#include <cstdio>
#include <utility>
#define CHECK(number, value) std::printf("%d %d %u\\n", SEED, number, unsigned(value));
"""


def values_seen(seeds, folder):
    """For each seed and check."""
    source = "".join(f"#undef SEED\n#define SEED {seed}\nnamespace p{seed} {{\n{program(seed)}}}\n" for seed in seeds)
    runs = "".join(f"p{seed}::run({n});\n" for seed in seeds for n in INPUTS)
    (folder / "main.cpp").write_text(f"{_PRELUDE}{source}int main() {{\n{runs}}}\n", encoding="utf-8")
    subprocess.run(["g++", "-std=c++20", "-w", "main.cpp", "-o", "main"], cwd=folder, check=True)
    output = subprocess.run([folder / "main"], capture_output=True, text=True, check=True).stdout
    seen = defaultdict(set)
    for seed, number, value in (map(int, line.split()) for line in set(output.splitlines())):
        seen[seed, number].add(value)
    return seen


def audited(text, folder, is_kernel):
    """A compute kernel's loops are evaluated in another way."""
    if not is_kernel:
        return check(folder, {f"{WH}k.h": text}, arches=("wh",))
    entry = '\n#include "api/compute/common.h"\nvoid kernel_main() { run(get_arg_val<unsigned>(0) & 3u); }\n'
    files = {"tt_metal/hw/inc/api/compute/common.h": "", "k/k.cpp": text + entry}
    return check(folder, files, arches=("wh",), kernels=True)


def judged(seed, seen, folder, is_kernel):
    """The line, truth and verdict of each check that is reached. A hazard is a value that some run has there."""
    chance, lines, truths = random.Random(seed), [], {}
    for line in program(seed).splitlines():
        if found := re.fullmatch(r"CHECK\((\d+), (.*)\)", line):
            values = sorted(seen[seed, int(found[1])])
            wanted = (chance.choice(values or [0]) + (chance.random() < 0.35)) % 2**32
            line = f"{{ bool hit = {found[2]} == {wanted}u; {WRITE} if (hit) {READ} else {NOP} }}"
            truths |= {len(lines) + 1: wanted in values} if values else {}
        lines.append(line)
    sites = audited("\n".join(lines), folder, is_kernel).sites
    verdicts = {site.line: site.verdict for site in sites if site.instruction == "SFPMULI"}
    return [(line, truth, verdicts[line]) for line, truth in truths.items()]


@pytest.mark.parametrize("is_kernel", [False, True], ids=["a file", "a kernel"])
def test_no_value_that_a_run_has_is_ruled_out(tmp_path, is_kernel):
    seeds = range(int(os.environ.get("KERNEL_SEEDS", "40")))
    seen = values_seen(seeds, tmp_path)
    results = [(seed, *each) for seed in seeds for each in judged(seed, seen, tmp_path / str(seed), is_kernel)]
    counts = Counter((truth, verdict) for _, _, truth, verdict in results)
    print(counts)
    assert [(seed, line) for seed, line, truth, verdict in results if truth and verdict == "SAFE"] == []
    assert counts[False, "SAFE"] > 3 * counts[False, "LATENCY-HAZARD"]
    assert counts[True, "LATENCY-HAZARD"] > counts[True, "UNCERTAIN"]
