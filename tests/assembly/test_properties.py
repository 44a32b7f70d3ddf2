import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hazard_audit.analysis.conditions import FALSE, TRUE
from hazard_audit.analysis.engine import Analysis
from hazard_audit.analysis.findings import HAZARD
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import term_of
from hazard_audit.assembly import values
from hazard_audit.assembly.reader import read_compiled
from hazard_audit.assembly.riscv import BRANCHES
from hazard_audit.assembly.tidy import ops_within
from hazard_audit.common.errors import UserError
from tests.assembly import toolchain
from tests.assembly.random_kernels import generate
from tests.assembly.support import BUILT, findings, read, rules

WORDS = st.sampled_from([0, 1, 4, 8, 0xFF, 0x3FE, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]) | st.integers(0, values.MASK)


@settings(max_examples=400)
@given(WORDS, st.lists(st.tuples(st.sampled_from(sorted(values.OPERATIONS)), WORDS, st.integers(0, 3)), max_size=5))
def test_known_bits_hold_for_the_true_value(start, steps):
    history = [(term_of(values.any_value("x")), start)]
    for kind, constant, form in steps:
        operands = [history[-1], history[0] if form == 0 else (constant, constant)][:: -1 if form == 1 else 1]
        history.append(tuple(values.compute(kind, *pair) for pair in zip(*operands, strict=True)))
        known, unknown = values.known_bits(history[-1][0])
        assert history[-1][1] & ~unknown == known


@given(st.sampled_from(sorted(BRANCHES.values())), WORDS, WORDS, WORDS)
def test_a_symbolic_test_agrees_with_the_concrete_one(kind, value, offset, limit):
    symbol = term_of(values.any_value("x"))
    symbolic = values.branch_condition(kind, values.compute("add", symbol, offset), limit)
    concrete = values.branch_condition(kind, values.compute("add", value, offset), limit)
    assert (symbolic & values.branch_condition("beq", symbol, value) is not FALSE) == (concrete is TRUE)


@given(st.sampled_from(sorted(path.name for path in BUILT.iterdir())), st.randoms(use_true_random=False))
def test_a_damaged_file_gives_a_result_or_a_named_error(name, chance):
    data = bytearray((BUILT / name).read_bytes())
    for _ in range(chance.randint(1, 8)):
        at, source = chance.randrange(len(data)), chance.randrange(len(data) - 8)
        data[at : at + 4] = data[source : source + 4]
    try:
        units = read_compiled(bytes(data), name, ["wh"])
    except UserError as error:
        assert str(error).startswith(f"{name}: ")
    else:
        assert all(finding.producer.path == name for unit in units for finding in findings(unit))


@pytest.mark.skipif(not toolchain.INSTALLED, reason=f"{toolchain.PREFIX}gcc is not on PATH")
@pytest.mark.parametrize(("seed", "options"), list(enumerate(["-O0", "-O1", "-O2", "-Os -mcmodel=medany", "-O3"])))
def test_compiled_random_kernels_agree_with_running_them(seed, options, tmp_path):
    source, has_hazard = generate(random.Random(seed), count=12)
    files = toolchain.build(source, options, tmp_path)
    for name in ("kernels.s", "kernels.o", "kernels.elf"):
        analysis = Analysis("wh", rules()["wh"])
        verdicts = {}
        for entry in read(files[name], name).entries:
            function = next((op.location.function for op in ops_within(entry) if isinstance(op, Instruction)), "")
            verdicts[function] = any(finding.verdict == HAZARD for finding in analysis.run(entry).findings)
        assert {kernel: verdicts[kernel] for kernel in has_hazard} == has_hazard
