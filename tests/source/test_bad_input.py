"""Files as people save them, broken files, and files past the limits."""

import codecs

import pytest

from hazard_audit.analysis import limits
from hazard_audit.source.syntax import nodes
from tests.source.checkout import HAZARDOUS, NOP, READ, WH, WRITE, check, function, judge, producers

CLEAN = "#define PAD \\\n    TTI_SFPNOP\n// café\n" + function(WRITE, "PAD;", "#if 1", WRITE, "#endif", READ)
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "latin-1": CLEAN.encode("latin-1"),
    "gbk": CLEAN.replace("café", "流水线").encode("gbk"),
    "utf-16": CLEAN.encode("utf-16"),
    "tabs": CLEAN.replace(" ", "\t").encode(),
    "spaced directives": CLEAN.replace("#", "  #  ").replace("\\\n", "\\ \n").encode(),
    "no final newline": CLEAN.rstrip().encode(),
}
BROKEN = {
    "binary": HAZARDOUS.encode() + b"\0\1\2",
    "unclosed brace": f"void f() {{\nif (x) {{\n{WRITE}\n{READ}\n}}\n",
    "surplus brace": f"void f() {{\n{WRITE}\n}}\n{READ}\n}}\n",
    "unclosed parenthesis": function(WRITE, "g(1,", READ),
    "unclosed #if": function(WRITE, "#if 0", READ, "}"),
    "surplus #endif": function(WRITE, "#endif", READ),
    "#if within a line": function(WRITE, "g(); #if A", "#endif", READ),
    "#if from a macro": "#define M #if A\n#define E #endif\n" + function(WRITE, "M", "int x;", "E", READ),
    "#define within a line": function(WRITE, f"g(); #define X {READ}", NOP),
    "unclosed comment": function(WRITE, "/*", READ),
    "unclosed macro call": "#define M(x) x\n" + function(WRITE, "M(", READ),
    "cast to nothing": function(WRITE, "/;() " + READ),
    "merge conflict": function(WRITE, "<<<<<<< ours", NOP, "=======", READ, ">>>>>>> theirs"),
    "endless recursion": function(WRITE, "kernel();"),
    "endless template": "template <int N> " + function(WRITE, "kernel<N + 1>();") + function("kernel<0>();", name="g"),
    "endless constant": "constexpr int A = B, B = A;\n" + function("TTI_SFPMULI(0, A, 0);", READ),
    "class that is its own base": "struct A : B {}; struct B : A {};\n" + function("TTI_SFPMULI(0, A::R, 0);", READ),
    "macro that names itself": "#define M M\n" + function(WRITE, "M;", NOP),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_way_a_file_is_saved_does_not_matter(tmp_path, way):
    sites = check(tmp_path, {f"{WH}mes noyaux/été.h": SAVED[way]}).sites
    assert [(site.line, site.verdict) for site in sites] == [
        (2, "SAFE"),
        (5, "SAFE"),
        (8, "LATENCY-HAZARD"),
        (10, "SAFE"),
    ]


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_not_safe_and_costs_only_its_own_verdicts(tmp_path, fault):
    result = check(tmp_path, {f"{WH}broken.h": BROKEN[fault], f"{WH}good.h": '#include "broken.h"\n' + HAZARDOUS})
    verdicts = producers(result, "broken.h")
    assert "SAFE" not in verdicts
    assert verdicts or [gap.path for gap in result.coverage.skipped_files] == [f"{WH}broken.h"]
    assert producers(result, "good.h") == ["HAZARD"]


def test_a_callee_that_does_not_parse_is_no_padding(tmp_path):
    files = {f"{WH}kernel.h": function(WRITE, "tail();", NOP), f"{WH}tail.h": function("if (x", NOP, name="tail")}
    assert producers(check(tmp_path, files)) in (["parse-error"], ["unresolved-call"])


def test_an_include_cycle_still_gives_its_macros(tmp_path):
    files = {
        f"{WH}a.h": '#pragma once\n#include "b.h"\n#include "a.h"\n' + function(WRITE, "PAD;", READ),
        f"{WH}b.h": f'#include "a.h"\n#ifndef OTHER\n#define OTHER\n#define PAD {NOP}\n#endif\n',
    }
    assert producers(check(tmp_path, files)) == ["SAFE"]
    files[f"{WH}a.h"] = files[f"{WH}a.h"].removeprefix("#pragma once")
    assert producers(check(tmp_path, files)) == ["limit"]  # no compiler gets to the end of it


@pytest.mark.parametrize(("last", "verdict"), [(NOP, "SAFE"), (READ, "HAZARD")])
def test_sixty_independent_conditions_are_decided(tmp_path, last, verdict):
    parameters = ", ".join(f"bool B{index}" for index in range(60))
    arms = [f"if constexpr (B{index}) {{ TTI_SFPMOV(0, 1, 2, 0); }}" for index in range(60)]
    assert judge(tmp_path, f"template <{parameters}> " + function(WRITE, *arms, last)) == [verdict]


def test_sixty_conditional_producers_are_decided(tmp_path):
    parameters = ", ".join(f"bool B{index}" for index in range(60))
    arms = [f"if constexpr (B{index}) {{ {WRITE} }}" for index in range(60)]
    assert judge(tmp_path, f"template <{parameters}> " + function(*arms, NOP)) == ["HAZARD"] * 59 + ["SAFE"]


def test_a_billion_passes_are_decided(tmp_path):
    loop = f"for (int i = 0; i < 1000000000; i++) {{ {WRITE} if (i != 999999998) {NOP} }}"
    assert judge(tmp_path, function(loop, NOP)) == ["HAZARD"]


DOUBLING = "#define M0 x++;\n" + "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(60))
SWITCHES = [f"#ifdef SWITCH_{number}\n+ {number}\n#endif" for number in range(12)]
TOO_MUCH = {
    "doubling macro": (DOUBLING + function(WRITE, "M60", NOP), limits.MACRO_TOKENS),
    "nested braces": (function(WRITE, "{" * 10_000, "}" * 10_000, NOP), limits.NESTING),
    "nested parentheses": (function(WRITE, "x = " + "(" * 10_000 + "1" + ")" * 10_000 + ";", NOP), limits.NESTING),
    "switches": (function(WRITE, "x = 0", *SWITCHES, ";", NOP), limits.VERSIONS),
}


@pytest.mark.parametrize("excess", TOO_MUCH)
def test_past_a_limit_the_verdict_names_it(tmp_path, excess):
    text, limit = TOO_MUCH[excess]
    (site,) = [each for each in check(tmp_path, {f"{WH}kernel.h": text}).sites if each.instruction == "SFPMULI"]
    assert (site.verdict, site.reason_code) == ("UNCERTAIN", "limit")
    assert f"limit of {limit:,}" in site.reason


def test_a_file_past_the_size_limit_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    result = check(tmp_path, {f"{WH}large.h": HAZARDOUS + " " * 1000, f"{WH}good.h": HAZARDOUS})
    assert [(gap.path, gap.reason) for gap in result.coverage.skipped_files] == [
        (f"{WH}large.h", "larger than the limit of 1,000 bytes")
    ]


@pytest.mark.parametrize(("tests", "verdict"), [(3, "SAFE"), (limits.CONSTANT_FORKS + 1, "unresolved-operand")])
def test_a_constant_with_too_many_undecided_branches_is_unknown(tmp_path, tests, verdict):
    arms = "".join(f"if (GENERATED_{index}) {{ reg = 1; }}\n" for index in range(tests))
    text = f"constexpr int pick() {{ int reg = 1; {arms} return reg; }}\nconstexpr int REG = pick();\n"
    assert judge(tmp_path, text + function("TTI_SFPMULI(0, REG, 0);", READ)) == [verdict]


@pytest.mark.parametrize(
    "recursion",
    [
        "inline int spin() { return spin() + spin(); }",
        "inline int other(); inline int spin() { return other() + other(); } inline int other() { return spin(); }",
        "int other(); int spin() { return spin() + other(); } int other() { return other() + spin(); }",
        "template <int N = 0> inline int spin() { return spin<N + 1>() + spin<N + 2>(); }",
        "inline int spin() { auto again = [](auto self) { return self(self) + self(self); }; return again(again); }",
    ],
    ids=["direct", "mutual", "both", "template", "lambda"],
)
def test_a_branching_recursion_is_given_up_once_and_costs_no_other_verdict(tmp_path, recursion):
    text = f"{recursion}\n" + function(WRITE, "int value = spin();", WRITE, NOP, WRITE, READ)
    assert judge(tmp_path, text) == ["limit", "SAFE", "HAZARD"]


def test_a_recursion_that_ran_away_is_followed_again_for_other_arguments(tmp_path):
    count_down = "inline int down(int n) { return n ? down(n - 1) : 0; }\n"
    statements = "int lost = down(-1);", "TT_SFPMULI(0, down(5), 0);", READ
    assert judge(tmp_path, count_down + function(*statements)) == ["HAZARD"]


def test_statements_that_the_arms_of_many_ifs_share_are_walked_once():
    shared = nodes.Compound((nodes.Name(("last",)),))
    for _ in range(60):
        shared = nodes.If(nodes.Number(1), shared, shared)
    assert sum(isinstance(each, nodes.Compound) for each in nodes.walk(shared)) == 1


@pytest.mark.parametrize("plays", ["lltt::replay(0, 2);", "play();", "player.go();"])
def test_a_recording_is_in_doubt_if_a_function_that_may_play_it_is_cut_short(tmp_path, monkeypatch, plays):
    user = function("store();", *["TTI_NOP;"] * 400, plays, READ, name="user")
    files = {
        f"{WH}stored.h": function("lltt::record(0, 3);", READ, WRITE, NOP, name="store"),
        f"{WH}play.h": function("lltt::replay(0, 2);", name="play")
        + "struct Player { void go() { play(); } };\nPlayer player;\n",
        f"{WH}user.h": f'#include "stored.h"\n#include "play.h"\n{user}',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]
    monkeypatch.setattr(limits, "EVALUATION_STEPS", 300)
    assert producers(check(tmp_path, files)) == ["limit"]


def test_what_a_function_that_is_cut_short_records_from_a_helper_is_in_doubt(tmp_path, monkeypatch):
    user = function("lltt::record(0, 2);", "padded();", *["TTI_NOP;"] * 400, "lltt::replay(0, 1);", READ, name="user")
    text = function(WRITE, NOP, name="padded") + user
    assert judge(tmp_path, text) == ["HAZARD"]
    monkeypatch.setattr(limits, "EVALUATION_STEPS", 300)
    assert judge(tmp_path, text) == ["limit"]
