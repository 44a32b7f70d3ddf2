"""Seeded properties: verdicts agree with running the kernel, and no input gives a traceback."""

import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.preprocess.tree import SourceTree
from tests.source.checkout import WH, check
from tests.source.random_kernels import Kernel

KERNELS = sorted((Path(__file__).parents[1] / "kernels/cpp").glob("*.h"))
FRAGMENTS = [
    *(
        f"\n#{word} "
        for word in ("if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error")
    ),
    *[
        "A",
        "B",
        "F(",
        "F(x)",
        "x",
        "(",
        ")",
        ",",
        "##",
        "#",
        "...",
        "__VA_ARGS__",
        "__VA_OPT__",
        "defined",
        "0",
        "1",
        "08",
        "1/0",
        "<<",
        "?",
        ":",
        "!",
        "-",
        '"',
        "'",
        "/*",
        "*/",
        "//",
        "asm",
        '"k.h"',
    ],
    *(" ", "\n", "\\\n", "TTI_SFPNOP", 'R"(', ')"'),
]


def preprocessed(text):
    return Program(SourceTree({"k.h": text.encode()}), "wh", {}).preprocessor.preprocess("k.h")


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join))
def test_preprocessing_keeps_every_line_in_place(text):
    result = preprocessed(f"{text}\n*/\n\nlast")
    rows = result.text.split("\n")
    assert {result.line(at) for at, row in enumerate(rows) if "last" in row} <= {text.count("\n") + 4}
    assert "last" in result.text or "#if" in text.replace(" ", "") or "(" in text


def _operation(parts):
    (left, a), symbol, (right, b) = parts
    value = {
        "+": a + b,
        "-": a - b,
        "*": a * b % 97,
        "<": a < b,
        "==": a == b,
        "&&": a and b and 1,
        "||": (a or b) and 1,
    }
    scaled = f"(({left} * {right}) % 97 + 97) % 97"
    return f"({scaled})" if symbol == "*" else f"({left} {symbol} {right})", int(value[symbol])


EXPRESSIONS = st.recursive(
    st.integers(0, 9).flatmap(lambda value: st.sampled_from([(str(value), value), (f"SAME({value:#x})", value)])),
    lambda inner: st.tuples(inner, st.sampled_from(["+", "-", "*", "<", "==", "&&", "||"]), inner).map(_operation),
)


@given(EXPRESSIONS)
def test_if_computes_like_python(expression):
    text, value = expression
    assert preprocessed(f"#define SAME(x) x\n#if {text} == {value}\nyes\n#else\nno\n#endif\n").text.split() == ["yes"]


@pytest.mark.parametrize("batch", range(4))
def test_verdicts_agree_with_running_the_kernel(tmp_path, batch):
    kernels = (Kernel(random.Random(seed)) for seed in range(200 * batch, 200 * batch + 200))
    files = {f"{WH}k{index}.h": each for index, each in enumerate(kernels) if 8 <= len(each.cpp) <= 20}
    sites = check(tmp_path, {path: kernel.text for path, kernel in files.items()}).sites
    truth = {(path, line) for path, kernel in files.items() for line in kernel.hazardous_lines()}
    hazards, undecided = (
        {(site.path, site.line) for site in sites if site.verdict == verdict}
        for verdict in ("LATENCY-HAZARD", "UNCERTAIN")
    )
    assert truth
    assert hazards == truth - undecided
    assert len(undecided) <= len(truth) // 10


def mutated(text, chance):
    tokens = re.findall(r"\w+|\s+|.", text)
    for _ in range(8):
        at = chance.randrange(len(tokens))
        tokens[at : at + chance.randint(0, 2)] = chance.choices(tokens, k=chance.randint(0, 2))
    return "".join(tokens)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda path: path.stem)
def test_a_mutated_kernel_still_gets_verdicts(tmp_path, kernel):
    result = check(tmp_path, {f"{WH}kernel.h": mutated(kernel.read_text(), random.Random(0))})
    assert result.sites
    assert not result.coverage.skipped_files
