"""Each case marks the lines that have a finding. Any other finding in the kernel fails it."""

import re

import pytest

from tests.compute.conftest import kernel_text

LOG = "log_tile_init();\n"
DOUBTED = "log_tile(0); // STATE-CLOBBER run-time-branch"
FLAG = "#ifdef A\nconstexpr bool flag = true;\n#else\nconstexpr bool flag = false;\n#endif\n"
CASES = {
    "clobbered": f"{LOG}sqrt_tile_init();\nlog_tile(0); // STATE-CLOBBER",
    "called again": f"{LOG}sqrt_tile_init();\n{LOG}log_tile(0);",
    "unwritten": "log_tile(0); // STATE-MISSING",
    "another op's value": "copy_init(0);\nadd_tiles(0, 1, 0); // STATE-MISSING",
    "separate state": f"copy_init(0);\n{LOG}cumsum_tile_init();\ncopy_tile(0, 0, 0);\nlog_tile(0);\ncumsum_tile(0);",
    "same bits, loaded otherwise": "sqrt_tile_init();\nscale_tile_init(0x40000000);\nsqrt_tile(0);",
    "other bits": "sqrt_tile_init();\nscale_tile_init(0x40000001);\nsqrt_tile(0); // STATE-CLOBBER",
    "computed bits": "sqrt_tile_init();\nMATH(sfpi::vConstFloatPrgm0 = 0.1f * 20);\nsqrt_tile(0);",
    "unknown bits": "sqrt_tile_init();\nscale_tile_init(n);\nsqrt_tile(0); // STATE-CLOBBER unknown-value",
    "restored": "sqrt_tile_init();\nlog_tile_init();\nMATH(llk_set_constant(12, 0x40000000));\nsqrt_tile(0);",
    "another init stands in": "scale_tile_init();\nsqrt_tile(0);",
    "a free parameter gives it": f"{LOG}scale_tile(0);",
    "through a wrapper": "init_sfpu(0);\nadd_init(0, 1);\ncopy_tile(0, 0, 0); // STATE-CLOBBER",
    "same buffer": "copy_init(c);\ntilize_init(c);\ncopy_tile(c, 0, 0);",
    "other buffer": "copy_init(0);\ntilize_init(1);\ncopy_tile(0, 0, 0); // STATE-CLOBBER unknown-value",
    "template arguments differ": "scale_tile_init<false>();\nscale_tile<true>(0); // STATE-MISSING",
    "template arguments agree": "scale_tile_init<c != 0>();\nscale_tile<c != 0>(0);",
    "init for that op": "binary_tiles_init<EltwiseBinaryType::ELWADD>(0, 1);\nadd_block(0, 1, n);",
    "init for another op": "binary_tiles_init<EltwiseBinaryType::ELWMUL>(0, 1);\nadd_block(0, 1, n); // STATE-MISSING",
    "a tile call overwrites": "cumsum_tile_init();\nexp_tile(0);\ncumsum_tile(0); // STATE-CLOBBER",
    "an assertion narrows": "static_assert(DST_ACCUM_MODE);\ncumsum_tile_init();\nexp_tile(0);\ncumsum_tile(0);",
    "raw code overwrites": f"{LOG}MATH(TTI_SFPCONFIG(0, 12, 1));\nlog_tile(0); // STATE-CLOBBER",
    "raw recording": "cumsum_tile_init();\nMATH(lltt::record(2, 1));\nMATH(TTI_NOP);\ncumsum_tile(0); // STATE-CLOBBER",
    "raw recording elsewhere": "cumsum_tile_init();\nMATH(lltt::record(3, 1));\nMATH(TTI_NOP);\ncumsum_tile(0);",
    "a template's constant": "where_tile_init();\nMATH(sfpi::vConstIntPrgm1 = 1);\nwhere_tile(0); // STATE-CLOBBER",
    "a template": "where_tile_init();\nMATH(TTI_SFPMOV(0, 0, 12, 0));\nwhere_tile(0); // STATE-CLOBBER",
    "an unused template": "where_tile_init();\nMATH(TTI_SFPMOV(0, 0, 13, 0));\nwhere_tile(0);",
    "upper modifier": f"{LOG}MATH(llk_set_modifier(7, 2));\nlog_tile(0); // STATE-CLOBBER",
    "lower modifier": "cumsum_tile_init();\nMATH(llk_set_modifier(3, 2));\ncumsum_tile(0);",
    "an llk init": "add_init(0, 1);\nMATH(llk_binary_init<EltwiseBinaryType::ELWMUL>());\nadd_tiles(0, 1, 0);",
    "a host macro": "SFPU_OP_INIT_0\nlog_tile(0);",
    "an unseen call, whatever its name": "conversion();\nlog_tile(0);",
    "an unseen constructor": "Unseen made(1);\nlog_tile(0); // STATE-MISSING",
    "an iterator": "for (auto each : std::pair<int, int>{1, 2}) tile_regs_commit();\nlog_tile(0); // STATE-MISSING",
    "written since a host macro": "SFPU_OP_INIT_0\nsqrt_tile_init();\nlog_tile(0); // STATE-MISSING",
    "on the pack thread": "log_tile_init_pack();\nPACK(sfpi::vConstIntPrgm0 = 1);\nlog_tile_pack(0); // STATE-CLOBBER",
    "one arm at run time": f"{LOG}if (n) sqrt_tile_init();\nlog_tile(0); // STATE-CLOBBER run-time-branch",
    "both arms": f"{LOG}if (n) sqrt_tile_init(); else scale_tile_init();\nlog_tile(0); // STATE-CLOBBER",
    "correlated at run time": f"if (n > 2) {LOG}copy_init(0);\nif (n > 2) log_tile(0);",
    "inside an arm": "if (n == 0) return;\nlog_tile(0); // STATE-MISSING",
    "in some build": f"{LOG}if constexpr (c == 3) sqrt_tile_init();\nlog_tile(0); // STATE-CLOBBER",
    "correlated builds": f"#ifdef WITH_LOG\n{LOG}#endif\nsqrt_tile_init();\nif constexpr (c) {LOG}if (c) log_tile(0);",
    "second pass": f"{LOG}for (uint32_t i = 0; i < n; i++) {{\nlog_tile(0); // STATE-CLOBBER\nsqrt_tile_init(); }}",
    "one pass": f"{LOG}for (uint32_t i = 0; i < 1; i++) {{\nlog_tile(0);\nsqrt_tile_init(); }}",
    "at least one pass": f"for (uint32_t i = 0; i < n; i++) {{ {LOG} }}\nlog_tile(0);",
    "at least one pass of a while": f"uint32_t left = n;\nwhile (left--) {{ {LOG} }}\nlog_tile(0);",
    "init covers more passes": f"{LOG}for (uint32_t i = 0; i < c; i++) {{\nif constexpr (c > 1) {LOG}log_tile(0);\n"
    "sqrt_tile_init(); }",
    "init after the first pass": f"{LOG}for (uint32_t i = 0; i < n; i++) {{\nif (i) {LOG}log_tile(0);\n"
    "sqrt_tile_init(); }",
    "init but in the last pass": f"{LOG}for (uint32_t i = 0; i < n; i++) {{\nlog_tile(0);\nsqrt_tile_init();\n"
    f"if (i < n - 1) {LOG}}}",
    "init in the first pass only": f"for (uint32_t i = 0; i < n; i++) {{\nif (i == 0) {LOG}"
    "log_tile(0); // STATE-CLOBBER\nsqrt_tile_init(); }",
    "a flag": f"bool first = true;\nfor (uint32_t i = 0; i < n; i++) {{\nif (first) {LOG}first = false;\n"
    "log_tile(0); }",
    "every fourth pass": f"for (uint32_t i = 0; i < n; i++) {{\nif (i % 4 == 0) {LOG}log_tile(0); }}",
    "deep loops": LOG
    + "for (uint32_t i = 0; i < n; i++)\n" * 12
    + "{ log_tile(0); // STATE-CLOBBER\nsqrt_tile_init(); }",
    "a negative argument": f"{LOG}if (get_arg_val<int32_t>(1) < 0) sqrt_tile_init();\n{DOUBTED}",
    "a difference that wraps": f"{LOG}if (n < 2 && n - 1 > 4) sqrt_tile_init();\n{DOUBTED}",
    "a sum that wraps": f"{LOG}if (n + 1 == 0) sqrt_tile_init();\n{DOUBTED}",
    "a test for overflow": f"{LOG}if (n + c < n) sqrt_tile_init();\n{DOUBTED}",
    "a difference that cannot wrap": f"{LOG}if (n > 0 && n < 2 && n - 1 > 4) sqrt_tile_init();\nlog_tile(0);",
    "counting down through zero": "for (uint32_t i = n - 1; i < n; i--) tile_regs_commit();\n"
    "log_tile(0); // STATE-MISSING",
    "a late pass": f"{LOG}for (uint32_t i = 0; i < n; i++) {{\nif (i == 3000000) sqrt_tile_init();\n"
    "log_tile(0); // STATE-CLOBBER\n}",
    "declared by the build": f"{FLAG}{LOG}if (flag) sqrt_tile_init();\n#ifndef A\nlog_tile(0);\n#else\n"
    "log_tile(0); // STATE-CLOBBER\n#endif",
    "declared by the build, and changed": f"{FLAG.replace('constexpr ', '')}flag = !flag;\n{LOG}"
    "if (flag) sqrt_tile_init();\n#ifdef A\nlog_tile(0);\n#else\nlog_tile(0); // STATE-CLOBBER\n#endif",
    "hidden in one build": f"int on = 1;\n{{\n#ifdef A\nint on = 1;\n#endif\non = 0; }}\n{LOG}"
    "if (on) sqrt_tile_init();\n#ifndef A\nlog_tile(0);\n#else\nlog_tile(0); // STATE-CLOBBER\n#endif",
    "a reference in one build": f"int on = 1;\n#ifdef A\nint& it = on;\n#else\nint it = 1;\n#endif\nit = 0;\n{LOG}"
    "if (on) sqrt_tile_init();\n#ifdef A\nlog_tile(0);\n#else\nlog_tile(0); // STATE-CLOBBER\n#endif",
    "declared under two tests": f"constexpr bool flag = false;\n{{\n#ifdef B\n{FLAG}#endif\n{LOG}"
    "if (flag) sqrt_tile_init();\nlog_tile(0); // STATE-CLOBBER\n}",
    "an argument that the build declares": "#ifdef A\nconstexpr uint32_t bits = 0x40000000;\n#else\n"
    "constexpr uint32_t bits = 1;\n#endif\nsqrt_tile_init();\nscale_tile_init(bits);\n#ifdef A\nsqrt_tile(0);\n#else\n"
    "sqrt_tile(0); // STATE-CLOBBER\n#endif",
    "a buffer that the build declares": "#ifdef A\nconstexpr uint32_t cb = 0;\n#else\nconstexpr uint32_t cb = 1;\n"
    "#endif\ncopy_init(cb);\n#ifdef A\ntilize_init(0);\n#endif\ncopy_tile(cb, 0, 0);",
    "many declarations": "".join(FLAG.replace("flag", f"f{at}").replace("A", f"A{at}") for at in range(24))
    + f"{LOG}if (f3 && f20) sqrt_tile_init();\nlog_tile(0); // STATE-CLOBBER",
    "library, then kernel": "add_init(0, 1);\nadd_block(0, 1, n);\nMATH(TTI_SFPLOAD(0, 0, 3, 0)); "
    "// DST-FPU-LOAD unresolved-resource",
    "behind a wait": "add_init(0, 1);\nadd_tiles(0, 1, 0);\nMATH(TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH));\n"
    "MATH(TTI_SFPLOAD(0, 0, 3, 0));",
    "the library takes the kernel's slots": "MATH(lltt::record(0, 4));\n"
    + "MATH(TTI_SFPNOP);\n" * 4
    + "exp_tile_init();\n"
    "exp_tile(0);\nMATH(lltt::replay(0, 4)); // REPLAY-CLOBBER",
}


def found_in(report):
    findings = (each for each in report["findings"] if not each["in_library"])
    return {(each["consumer"]["line"], each["rule"], each["reason_code"] or "") for each in findings}


@pytest.mark.parametrize("arch", ["wh", "bh"])
@pytest.mark.parametrize("body", CASES.values(), ids=CASES)
def test_case(check, body, arch):
    text = kernel_text(body)
    marks = ((number, re.search(r"// (\S+) ?(\S*)", line)) for number, line in enumerate(text.split("\n"), 1))
    assert found_in(check(text, "--arch", arch)) == {(number, *mark.groups()) for number, mark in marks if mark}


def test_a_finding_speaks_in_the_kernels_terms(check):
    helper = "inline void other() { exp_tile(0); }"
    (finding,) = check(kernel_text("cumsum_tile_init();\nother();\ncumsum_tile(0);", helper), "--arch=bh")["findings"]
    assert finding["message"] == (
        "cumsum_tile needs replay slot 1 as cumsum_tile_init (line 5) left it, "
        "but exp_tile (line 3, from line 6) has overwritten it"
    )
    assert finding["fix"] == "Call cumsum_tile_init again directly before cumsum_tile, at kernel.cpp:7."
    assert (finding["category"], finding["configuration"]) == ("state", ["DST_ACCUM_MODE=false"])
    assert [call["instruction"] for call in finding["call_path"]][:3] == ["other", "exp_tile", "llk_sfpu"]
    assert (finding["producer"]["instruction"], finding["kernel"]) == ("REPLAY", "kernel.cpp")


@pytest.mark.parametrize(
    ("body", "define"),
    [
        ("cumsum_tile_init();\nexp_tile(0);\ncumsum_tile(0);", "DST_ACCUM_MODE=true"),
        (f"{LOG}if constexpr (c == 3) sqrt_tile_init();\nlog_tile(0);", "KERNEL_COMPILE_TIME_ARGS=2,3"),
        (f"{LOG}#ifndef ONLY_LOG\nsqrt_tile_init();\n#endif\nlog_tile(0);", "ONLY_LOG"),
    ],
)
def test_a_define_narrows_the_builds(check, body, define):
    assert check(kernel_text(body))["exit_code"] == 1
    assert check(kernel_text(body), "-D", define)["findings"] == []


def test_a_kernels_own_function_is_neither_init_nor_tile_call(check):
    own = "namespace mine { inline void log_tile_init() {} inline void sqrt_tile(uint32_t) {} }"
    report = check(kernel_text("mine::log_tile_init();\nmine::sqrt_tile(0);\nlog_tile(0);", own))
    assert found_in(report) == {(7, "STATE-MISSING", "")}


def test_each_thread_has_its_own_stream(check):
    report = check(kernel_text("MATH(TTI_SFPMUL(0, 0, 9, 1, 0));\nUNPACK(TTI_NOP);\nMATH(TTI_SFPMOV(0, 1, 2, 0));"))
    assert [(each["arch"], each["rule"]) for each in report["findings"]] == [("wh", "WH-MAD")]


def test_the_kernels_producer_is_followed_into_the_library(check):
    report = check(kernel_text("MATH(TTI_SFPMUL(0, 0, 9, 0, 0));\nMATH(llk_set_constant(12, 0));"), "--arch=wh")
    (finding,) = report["findings"]
    assert (finding["rule"], finding["producer"]["path"], finding["fails"]) == ("WH-MAD", "kernel.cpp", True)
    assert finding["consumer"]["function"] == "llk_set_constant"
