import json

import pytest

from tests.rewrite.kernels import RULES


@pytest.fixture
def advice(run, write):
    """(line of the body, architecture, kind, cycles saved) for a body with one statement a line."""

    def advise(body, arches="wh", rest=""):
        text = "void f(int a) { // line 1\n" + body.replace("; ", ";\n") + ";\n}\n" + rest
        path = write(text)
        before = path.read_bytes()
        options = [f"--arch={arch}" for arch in arches.split()]
        report = json.loads(run("check", "k.h", "--removable", "--format=json", *RULES, *options).stdout)
        assert path.read_bytes() == before
        return [(each["line"] - 1, each["arch"], each["kind"], each["cycles_saved"]) for each in report["removable"]]

    return advise


def test_a_nop_before_an_independent_instruction_can_go(advice):
    assert advice("MUL; PAD; OTHER") == [(2, "wh", "nop", 1)]


def test_a_stall_in_its_place_saves_no_cycle(advice):
    assert advice("MUL; PAD; USE", "wh bh") == [(2, "bh", "nop", 0)]
    assert advice("TTI_SFPSWAP(0, 1, 2, 1); PAD; OTHER", "wh bh") == [(2, "wh", "nop", 0), (2, "bh", "nop", 0)]


def test_of_two_nops_only_the_spare_one_is_named(advice):
    assert advice("MUL; PAD; PAD; USE") == [(3, "wh", "nop", 1)]


def test_needed_nops_do_not_hide_spare_ones(advice):
    assert advice("MUL; PAD; USE; IADD; PAD; USE; MUL; PAD; USE") == [(5, "wh", "nop", 1)]


@pytest.mark.parametrize(
    "body",
    [
        "MUL; PAD; IADD",
        "MUL; PAD; if (a) USE; OTHER",
        "for (int i = 0;i < a;i++) { USE; MUL; PAD; } OTHER",
        "MUL; PAD",
        "MUL; PAD; elsewhere(); OTHER",
        "IADD; PAD; MUL; elsewhere()",
        "TTI_SETC16(0, 1); TTI_NOP; OTHER",
        "TTI_SFPCONFIG(0, 11, 0); PAD; OTHER",
        "USE; PAD; TTI_SFPLOAD(0, 0, 3, 0)",
        "if (a) { OTHER; } else { PAD; } OTHER",
        "if (a) OTHER; PAD; OTHER",
        "OTHER; seed(); PAD; OTHER",
        "OTHER; for (int i = 0;i < 600;i++) PAD; OTHER",
        "TTI_SFPLOADMACRO(0, 0, 3, 0); OTHER; PAD; USE",
        "seed(); OTHER; PAD; TTI_SFPLOAD(0, 0, 3, 0)",
        "lltt::record(0, 3); OTHER; PAD; OTHER; lltt::replay(0, a)",
        "lltt::record(0, 3); USE; MUL; PAD; lltt::replay(0, 3); lltt::replay(0, 3)",
        "lltt::record(0, 2); OTHER; PAD; lltt::record(2, 1); OTHER; lltt::replay(0, 3)",
    ],
)
def test_silence_where_the_nop_is_or_may_be_needed(advice, body):
    assert advice(body) == []


def test_a_recorded_nop_can_go_if_every_replay_is_known(advice):
    assert advice("lltt::record(0, 5); MUL; PAD; IADD; PAD; USE; lltt::replay(0, 5)") == [(5, "wh", "nop", 1)]


def test_every_caller_counts(advice):
    assert advice("MUL; PAD", rest="void g() { f(1); OTHER; }\n") == [(2, "wh", "nop", 1)]
    assert advice("MUL; PAD", rest="void g() { f(1); OTHER; f(1); USE; }\n") == []


def test_independent_work_can_take_a_nops_place(advice):
    pytest.importorskip("ortools")
    assert advice("MUL; PAD; USE; OTHER") == [(4, "wh", "move", 1)]
    assert advice("TTI_SFPLOADI(0, 0, 0); OTHER; MUL; PAD; USE") == [(3, "wh", "move", 1)]


def test_what_saves_cycles_comes_first(advice):
    assert advice("MUL; PAD; USE; IADD; PAD; USE", "bh") == [(5, "bh", "nop", 1), (2, "bh", "nop", 0)]


@pytest.mark.parametrize(
    "rest",
    [
        "USE; TTI_SFPLOADI(2, 0, 0)",  # overwrites what is stored
        "USE; TTI_SFPMOV(0, 2, 5, 0)",  # needs the result itself
        "USE; TTI_SFPLOAD(5, 0, 3, 0)",  # may read what is stored
        "USE; TTI_SFPIADD(0, 5, 6, 0)",  # changes which lanes store
        "USE; TTI_SFPSETCC(0, 5, 0, 0); OTHER",
        "USE; if (a) OTHER",
        "USE; TT_SFPLOADI(7, 0, a++)",
        "USE; TT_SFPLOADI(a, 0, 0)",
        "TTI_SFPMUL(2, 2, 9, 2, 0); OTHER; USE",  # fills another shadow already
    ],
)
def test_work_that_must_stay_where_it_is(advice, rest):
    assert advice(f"MUL; PAD; {rest}") == []


def test_advice_names_the_architectures_that_differ_and_never_fails(run, write):
    write("void f() {\n  MUL;\n  PAD;\n  USE;\n}\n")
    result = run("check", "k.h", "--removable", *RULES, "--arch=wh", "--arch=bh")
    assert result.exit_code == 0
    assert "not so on wh" in " ".join(result.stdout.split())
