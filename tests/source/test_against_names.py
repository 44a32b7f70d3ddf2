"""A name with namesakes means what g++ takes it for, however the audit is asked. Set KERNEL_SEEDS for more."""

import os
import re
import shutil
from pathlib import Path

import pytest

from tests.source.checkout import KERNELS, NOP, READ, WH, WRITE, audit_of, check, function, producers
from tests.source.random_names import with_pairs

LIBRARY = Path(__file__).parents[2] / "corpora/compute/tree"
# Rare shapes: a type beside a namespace, late definitions, and a directive for the namespace that it stands in.
SEEDS = (
    22708,
    159,
    340,
    366,
    596,
    608,
    1203,
    1458,
    1522,
    2064,
    2819,
    7560,
    *range(int(os.environ.get("KERNEL_SEEDS", "80"))),
)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    if not shutil.which("g++"):
        pytest.skip("g++ is not on PATH")
    folder = tmp_path_factory.mktemp("built")
    made = {seed: with_pairs(seed, folder / str(seed)) for seed in SEEDS}
    return [(seed, files, truths) for seed, (files, truths) in made.items() if truths]


def assert_right(outcomes):
    pairs = [(seed, *each) for seed, truths, verdicts in outcomes for each in zip(truths, verdicts, strict=True)]
    assert not [(seed, truth, verdict) for seed, truth, verdict in pairs if verdict.isupper() and verdict != truth]
    assert sum(truth == verdict for _, truth, verdict in pairs) > 0.9 * len(pairs)


def test_in_a_whole_checkout(programs, tmp_path):
    assert_right(
        (seed, truths, producers(check(tmp_path / str(seed), files, arches=("wh",))))
        for seed, files, truths in programs
    )


def test_in_compute_kernels_that_are_audited_as_wholes(programs, tmp_path):
    def verdicts(folder, files):
        shutil.copytree(LIBRARY, folder)
        start, end = '#include "api/compute/sfpu.h"\n', "void kernel_main() { run(); }\n"
        kernels = {
            name.replace(WH, f"{KERNELS}compute/"): f"{start}{text}{end}" if name.endswith(".cpp") else text
            for name, text in files.items()
        }
        result = check(folder, kernels, arches=("wh",), kernels=True)
        return [each for name in kernels for each in producers(result, name)]

    assert_right((seed, truths, verdicts(tmp_path / str(seed), files)) for seed, files, truths in programs)


@pytest.mark.parametrize("line", [r"using .*", r"(?!int it).* n\b.*"], ids=["usings", "declarations"])
def test_after_an_edit_that_brings_a_file_its(line, programs, tmp_path):
    for seed, files, _ in programs:
        folder = tmp_path / str(seed)
        expected = producers(check(folder, files, arches=("wh",)))
        for name, text in files.items():
            (folder / name).write_text(re.sub(f"(?m)^{line}", "", text), encoding="utf-8")
            held = audit_of(folder)
            held.audit()
            held.update(name, text)
            assert producers(held.audit()) == expected, f"seed {seed}: {name}"
            (folder / name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize(("includers", "expected"), [(3, "HAZARD"), (12, "unknown-build"), (1100, "unknown-build")])
def test_an_overload_that_the_includers_bring_in_is_never_passed_over(includers, expected, tmp_path):
    overloads = "inline bool pads(long) { return true; }\nnamespace fast { inline bool pads(int) { return false; } }\n"
    files = {
        f"{WH}pads.h": f"#pragma once\n{overloads}",
        f"{WH}op.h": '#include "pads.h"\n' + function(WRITE, f"if (pads(1)) {{ {NOP} }}", READ),
        **{f"{WH}k{n}.cpp": '#include "pads.h"\nusing namespace fast;\n#include "op.h"\n' for n in range(includers)},
    }
    assert producers(check(tmp_path, files, arches=("wh",))) == [expected]
