"""A kernel that is cut short clears nothing that it has not judged."""

import pytest

from hazard_audit.analysis import limits
from tests.compute.conftest import kernel_text

CLEARS = "inline void clear() { MATH(TTI_ZEROACC(3, 3, 0)); }"
LOADS = "MATH(TTI_SFPLOAD(0, 0, 3, 0));"
FILLER = "inline void fill() { tile_regs_commit(); }"


def verdicts(report, instruction):
    return {(each["verdict"], each["reason_code"]) for each in report["sites"] if each["instruction"] == instruction}


@pytest.mark.parametrize("limit", [None, "OUTLINE_NODES", "EVALUATION_STEPS"])
def test_the_producer_of_a_lasting_rule_is_in_doubt(check, monkeypatch, limit):
    if limit:
        monkeypatch.setattr(limits, limit, 100)
    report = check(kernel_text(f"{'fill();' * 200}\nclear();\n{LOADS}", CLEARS + FILLER), "--arch=wh")
    assert verdicts(report, "ZEROACC") == {("UNCERTAIN", "limit") if limit else ("LATENCY-HAZARD", None)}
    assert {each["kernel"] for each in report["findings"]} == {"kernel.cpp"}


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_producer_in_the_library_is_not_cleared(check, monkeypatch, is_cut_short):
    if is_cut_short:
        monkeypatch.setattr(limits, "ANALYSIS_STEPS", 300)
    body = f"add_init(0, 1);\n{'tile_regs_commit();' * 400}\nadd_tiles(0, 1, 0);\n{LOADS}"
    found = verdicts(check(kernel_text(body), "--arch=wh"), "ELWADD")
    assert ("SAFE", None) not in found
    assert bool(found) != is_cut_short


BARE = "TTI_SFPMULI(0x4000, 0, 0); TTI_SFPSTORE(0, 0, 3, 0);"
BAD = f"inline void bad() {{ {BARE} }}\n"


@pytest.mark.parametrize(
    ("before", "body"),
    [
        (f"{BAD}void wrap() {{ bad(); }}\nvoid (*hook)() = wrap;", "hook();"),
        (f"{BAD}void (*hook)();", "hook = [] { bad(); }; later();"),
        (BAD, "run_all(bad);"),
        (BAD, "SFPU_OP_CHAIN_0;"),
        (f"{BAD}void wrap() {{ bad(); }}", "BINARY_OP(0, 1);"),
        (BAD, "struct Own { void go() { bad(); } }; Own().go();"),
        (
            f"struct A {{ virtual void go() {{}} }};\nstruct B : A {{ void go() {{ {BARE} }} }};\nextern A* it;",
            "it->go();",
        ),
        (f"struct A {{ A() {{ {BARE} }} }};\nA first;", ""),
        (f"struct A {{ A() {{ {BARE} }} }};", "new A;"),
        (f"struct A {{ void (*go)(); }};\nA first = {{[] {{ {BARE} }}}};", "first.go();"),
    ],
)
def test_a_function_behind_a_call_that_is_not_followed_is_not_dead(check, before, body):
    assert {verdict for verdict, _ in verdicts(check(kernel_text(body, before), "--arch=wh"), "SFPMULI")} == {
        "UNCERTAIN"
    }


def test_a_literal_calls_its_operator(check):
    text = kernel_text("2_rows;", f'int operator""_rows(unsigned long long) {{ {BARE} return 0; }}')
    assert {verdict for verdict, _ in verdicts(check(text, "--arch=wh"), "SFPMULI")} == {"LATENCY-HAZARD"}


def test_one_that_nothing_leads_to_is(check):
    report = check(kernel_text("later();", f"{BAD}void wrap() {{ bad(); }}"), "--arch=wh")
    assert not report["findings"]
    assert {each["reason"] for each in report["coverage"]["inactive"]} == {"the kernel never reaches it"}
