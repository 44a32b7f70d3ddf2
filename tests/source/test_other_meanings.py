"""A name may mean something else than it seems to. Each case has a hazard that its first reading hides."""

import pytest

from tests.source.checkout import KERNELS, NOP, READ, WH, WRITE, check, function, judge, producers

PAD, NO_PAD = function(NOP, name="pad"), "inline void pad() {}\n"
PADDED = function(WRITE, "pad();", READ, name="op")
IF_SLOW = function(WRITE, f"if (SLOW) {{ {NOP} }}", READ, name="op")
DUMP = function(READ, name="dump")
STORE = "TT_OP_SFPSTORE(0, 0, 3, 0)"

# What stands before the function, what stands between the pair, and the verdict.
BETWEEN = {
    "a redefined instruction": ("#undef TTI_SFPNOP\n#define TTI_SFPNOP", NOP, "HAZARD"),
    "the same in one build": ("#ifdef FAST\n#undef TTI_SFPNOP\n#define TTI_SFPNOP (void)0\n#endif", NOP, "HAZARD"),
    "the same in a macro": ("#define PAD TTI_SFPNOP\n#undef TTI_SFPNOP\n#define TTI_SFPNOP", "PAD;", "HAZARD"),
    "a stand-in for a host": ("#ifndef TTI_SFPNOP\n#define TTI_SFPNOP\n#endif", NOP, "SAFE"),
    "a macro that _Pragma restores": (
        '#define PAD\n_Pragma("push_macro(\\"PAD\\")")\n#undef PAD\n#define PAD TTI_SFPNOP\n'
        '_Pragma("pop_macro(\\"PAD\\")")',
        "PAD;",
        "HAZARD",
    ),
    "the argument of an unseen macro": ("", "DEBUG_ONLY(TTI_SFPNOP);", "unresolved-call"),
    "that of an assertion": (f"inline bool pad() {{ {NOP} return true; }}", "assert(pad());", "unresolved-call"),
    "a counter": ("", f"if (__COUNTER__ == __COUNTER__) {{ {NOP} }}", "limit"),
    "the width of a register": ("", f"#if __riscv_xlen != 32\n{NOP}\n#endif", "HAZARD"),
    "an unknown macro of the toolchain": ("", f"#ifndef __riscv_zba\n{NOP}\n#endif", "unknown-build"),
    "another compiler's": ("", f"#ifndef __clang__\n{NOP}\n#endif", "SAFE"),
    "the standard": ("", f"#if __cplusplus < 202002L\n{NOP}\n#endif", "unknown-build"),
    "a local default argument": (
        f"inline void pad(bool on = true) {{ if (on) {{ {NOP} }} }}",
        "void pad(bool on = false); pad();",
        "unsupported",
    ),
    "a comment in assembly": ("", 'asm volatile("nop # or; sfpnop");', "HAZARD"),
    "a long one": ("", 'asm volatile("/* \\n sfpnop \\n */");', "HAZARD"),
    "another section": ("", 'asm volatile(".pushsection .x\\n sfpnop\\n .popsection");', "unsupported"),
    "assembly that may be dropped": ("", 'int x; asm("sfpnop" : "=r"(x));', "unsupported"),
}
# Here a NOP follows, and the statement may hold the consumer.
BEFORE_A_NOP = {
    "the project's own ASSERT": (f"{DUMP}#define ASSERT(it) dump()", "ASSERT(1);", "HAZARD"),
    "the runtime's": ("", "ASSERT(dump());", "SAFE"),
    "a redefined consumer": (
        "#undef TTI_SFPSTORE\n#define TTI_SFPSTORE(a, b, c, d) TT_SFPSTORE(0, b, c, d)",
        "TTI_SFPSTORE(1, 0, 3, 0);",
        "HAZARD",
    ),
    "a helper that records nothing": (
        "template <class Body> void load_replay_buf(int, int, Body body) { body(); }",
        f"load_replay_buf(0, 1, [] {{ {READ} }});",
        "HAZARD",
    ),
    "a helper that issues more": (function(READ, name="tensix_sync"), "tensix_sync();", "HAZARD"),
    "assembly after a label": ("", 'asm volatile("1: sfpstore L0,0,0,3");', "unresolved-word"),
    "a macro of the assembler": ("", 'asm volatile("my_store");', "unsupported"),
    "a store in assembly": ("", f'asm volatile("sw %0, 0(%1)" : : "r"({STORE}), "r"(0));', "unresolved-word"),
    "a struct over the port": (
        "struct Port { volatile unsigned at; };",
        f"((Port*)0xFFE40000)->at = {STORE};",
        "HAZARD",
    ),
    "a variable that the linker places": ("extern volatile unsigned port;", f"port = {STORE};", "limit"),
    "such an array": ("extern volatile unsigned port[];", f"port[0] = {STORE};", "limit"),
    "an ordinary variable": ("extern unsigned word;", f"word = {STORE};", "SAFE"),
}


@pytest.mark.parametrize("name", [*BETWEEN, *BEFORE_A_NOP])
def test_in_one_file(tmp_path, name):
    head, statement, verdict = (BETWEEN | BEFORE_A_NOP)[name]
    assert judge(tmp_path, f"{head}\n" + function(WRITE, statement, READ if name in BETWEEN else NOP)) == [verdict]


@pytest.mark.parametrize(
    ("declared", "included", "test"),
    [
        ('enum Mode { A,\n#include "part.inc"\nB };', "C,", "B == 1"),
        ('constexpr int TABLE[] = {\n#include "part.inc"\n1 };', "0,", "TABLE[0] == 1"),
        ('struct Pair {\n#include "part.inc"\nint second = 0; };', "int first;", "Pair{1}.second == 1"),
    ],
)
def test_an_include_within_a_declaration(tmp_path, declared, included, test):
    text = f"{declared}\n" + function(WRITE, f"if ({test}) {{ {NOP} }}", READ)
    assert producers(check(tmp_path, {f"{WH}kernel.h": text, f"{WH}part.inc": included})) not in ([], ["SAFE"])


@pytest.mark.parametrize(
    ("op", "near", "other"), [(PADDED, PAD, NO_PAD), (IF_SLOW, *(f"constexpr bool SLOW = {it};" for it in (1, 0)))]
)
@pytest.mark.parametrize("home", [f"{WH}far/other.h", f"{KERNELS}other.h"])
@pytest.mark.parametrize("is_included", [True, False])
def test_an_includer_may_supply_another_definition_than_the_nearest(tmp_path, op, near, other, home, is_included):
    kernel = '#include "other.h"\n' * is_included + '#include "ops/op.h"\nvoid kernel_main() { op(); }\n'
    files = {f"{WH}ops/op.h": op, f"{WH}ops/near.h": near, home: other, f"{KERNELS}kernel.cpp": kernel}
    assert (producers(check(tmp_path, files)) == ["SAFE"]) != is_included


@pytest.mark.parametrize(
    ("searched", "verdict"), [((), "unknown-build"), (("k/a",), "SAFE"), (("k/b", "k/a"), "HAZARD")]
)
def test_the_search_path_chooses_between_two_headers(tmp_path, searched, verdict):
    files = {"k/op.h": '#include "pad.h"\n' + PADDED, "k/a/pad.h": PAD, "k/b/pad.h": NO_PAD}
    assert producers(check(tmp_path, files, include_folders=searched)) == [verdict]


def test_include_next_goes_on_to_another_file(tmp_path):
    first = f'#include_next "pad.h"\n#ifndef FAST\n{PAD}#endif\n'
    files = {"k/op.h": '#include "a/pad.h"\n' + PADDED, "k/a/pad.h": first, "k/b/pad.h": f"#define FAST\n{NO_PAD}"}
    assert producers(check(tmp_path, files)) == ["HAZARD"]


def test_the_librarys_search_path_wins_over_a_nearer_namesake(tmp_path):
    api = "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/"
    files = {f"{api}op.h": '#include "pad.h"\n' + PADDED, f"{api}later/pad.h": PAD, f"{WH}llk_lib/pad.h": NO_PAD}
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize(
    "body",
    [
        "hook = LAMBDA;",
        "static auto kept = LAMBDA; kept();",
        "void (*all[4])(); all[n] = LAMBDA; all[0]();",
        "void (*last)() = nullptr; for (int i = 0; i < n; i++) { if (last) { last(); } last = LAMBDA; }",
    ],
)
def test_a_stored_lambda_is_not_dead_code(tmp_path, body):
    body = body.replace("LAMBDA", f"[] {{ {WRITE} {READ} }}")
    assert judge(tmp_path, f"inline void (*hook)();\ninline void kernel(int n) {{ {body} }}\n") == ["unsupported"]
