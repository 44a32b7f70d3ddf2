"""Random kernels. What is issued is worked out here from the text, independently of the analysis."""

import re
import tempfile
from itertools import pairwise
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.audit.incremental import audit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.rewrite.code import Code
from hazard_audit.rewrite.removable import advise
from hazard_audit.rewrite.run import repair
from tests.rewrite.kernels import spelled

MUL, USE, PAD = (spelled(f"{name};") for name in ("MUL", "USE", "PAD"))
INSTRUCTIONS = st.lists(st.sampled_from([MUL, USE, PAD, spelled("OTHER;")]), min_size=1, max_size=5)


@st.composite
def kernels(draw):
    first, second = draw(INSTRUCTIONS), draw(INSTRUCTIONS)
    lines = [f"lltt::record(0, {len(first)});", *first, f"lltt::record({len(first)}, {len(second)});", *second]
    total = len(first) + len(second)
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, total - 1))
        lines.append(f"lltt::replay({start}, {draw(st.integers(1, total - start))});")
        lines += draw(st.just([]) | INSTRUCTIONS)
    return [*lines, f"lltt::replay(0, {total});", PAD]


def issued(lines):
    stream, slots, filling = [], {}, []
    for line in lines:
        if call := re.match(r"lltt::(\w+)\((\d+), (\d+)\)", line):
            window = list(range(int(call[2]), int(call[2]) + int(call[3])))
            if call[1] == "record":
                filling = window
            else:
                stream += [slots[slot] for slot in window]
        elif filling:
            slots[filling.pop(0)] = line
        else:
            stream.append(line)
    return stream


def has_hazard(stream):
    return any(pair == (MUL, USE) for pair in pairwise(stream))


def audited(folder, lines):
    Path(folder, "k.h").write_text("\n".join(["void f() {", *lines, "}"]))
    options = AuditOptions((Path("k.h"),), ("wh",), "7.69.0", offline=True, base=Path(folder), use_cache=False)
    return options, audit(options)


@given(kernels())
def test_a_fixed_kernel_issues_the_same_work_without_hazards(lines):
    with tempfile.TemporaryDirectory() as folder:
        options, found = audited(folder, lines)
        result = repair(options, found, found.findings)
    fixed = result.files[0].content.decode().split("\n")[1:-1] if result.files else lines
    assert [each for each in issued(fixed) if each != PAD] == [each for each in issued(lines) if each != PAD]
    assert not result.left
    assert not has_hazard(issued(fixed))


@given(st.lists(INSTRUCTIONS, min_size=1, max_size=3).map(lambda parts: [line for part in parts for line in part]))
def test_following_the_advice_makes_no_hazard(lines):
    with tempfile.TemporaryDirectory() as folder:
        advice = advise(*audited(folder, lines))
    edited = dict(enumerate(lines, 2))
    for item in advice:
        assert ("NOP" in edited[item.line]) == (item.kind == "nop")
        if item.kind == "nop":  # `optimize` makes the moves, and has its own property tests
            del edited[item.line]
    assert has_hazard(list(edited.values())) <= has_hazard(lines)


PIECES = [*"(){};:\n\\\"' ", "if", "else", "MATH", "TTI_X", "/*", "*/", "//", "\n#if A\n", "\n#else\n", "\n#endif\n"]


@given(st.lists(st.sampled_from([*PIECES, "\n#define M "]), max_size=30).map("".join))
def test_any_text_can_be_searched_for_statements(text):
    code = Code("k.h", text)
    assert len(code.bare) == len(code.plain) == len(text)
    for line in range(1, text.count("\n") + 2):
        for statement in code.statements(line, None):
            assert 0 <= statement.start < statement.end <= len(text)
