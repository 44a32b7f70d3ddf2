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
    "one redefined without #undef": ("#define TTI_SFPNOP (void)0", NOP, "HAZARD"),
    "one defined as LLK does": ("#define TTI_SFPNOP INSTRUCTION_WORD(TT_OP_SFPNOP)", NOP, "SAFE"),
    "a number called dst_reg": ("inline int dst_reg[2];", "dst_reg[0] = dst_reg[1];", "HAZARD"),
    "one called like a constant register": ("inline float vConstant;", "vConstant = 1;", "HAZARD"),
    "an array called like the port": ("unsigned instrn_buffer[2];", "instrn_buffer[0] = TT_OP_SFPNOP;", "HAZARD"),
    "a type that may be volatile": ("extern Flag it;", f"if (it || !it) {{ {NOP} }}", "unknown-build"),
    "a default that a build may replace": (
        "#ifndef SLOW\n#define SLOW 1\n#endif",
        f"if (SLOW) {{ {NOP} }}",
        "unknown-build",
    ),
    "a guard around a part of a file": (f"#ifndef HAS_PAD\n#define HAS_PAD\n{PAD}#endif", "pad();", "SAFE"),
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
    "a cast of an address": ("using ptr = int*;", f"int x = 1; *((ptr)&x) = 0; if (x) {{ {NOP} }}", "HAZARD"),
    "an alias of a namespace": (
        "namespace a::b { constexpr int N = 1; }\nnamespace c { constexpr int N = 0; }\nnamespace b = c;",
        f"if (b::N) {{ {NOP} }}",
        "HAZARD",
    ),
    "an opened enum": (
        "constexpr int A = 1; enum class E { A };",
        f"using enum E; if (int(A)) {{ {NOP} }}",
        "unsupported",
    ),
    "a weak constant": ("extern const bool SLOW __attribute__((weak)) = true;", f"if (SLOW) {{ {NOP} }}", "limit"),
    "a narrowed type": ("typedef int T __attribute__((mode(QI)));", f"T x = 256; if (x) {{ {NOP} }}", "parse-error"),
    "characters": ("", f"if ('\\a' != 7 || 'ab' != 0x6162) {{ {NOP} }}", "HAZARD"),
    "the sizes of namesakes": (
        "namespace a { struct S { int x; }; }\nnamespace b { struct S { char x; }; }",
        f"if (sizeof(a::S) == sizeof(b::S)) {{ {NOP} }}",
        "HAZARD",
    ),
    "an atomic": ("std::atomic<int> it;", f"int first = it; if (first == it) {{ {NOP} }}", "HAZARD"),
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
    "the port as the linker places it": (
        "extern unsigned __instrn_buffer[];",
        f"__instrn_buffer[0] = {STORE};",
        "HAZARD",
    ),
    "an ordinary variable": ("extern unsigned word;", f"word = {STORE};", "SAFE"),
}


@pytest.mark.parametrize("name", [*BETWEEN, *BEFORE_A_NOP])
def test_in_one_file(tmp_path, name):
    head, statement, verdict = (BETWEEN | BEFORE_A_NOP)[name]
    assert judge(tmp_path, f"{head}\n" + function(WRITE, statement, READ if name in BETWEEN else NOP)) == [verdict]


CONSTANTS = "namespace p { constexpr int k = 1; } namespace o { constexpr int k = OTHER; }"
# What is declared, what stands under an `#ifdef`, and what is then read.
USINGS = [
    (f"{CONSTANTS} constexpr int k = OTHER;", "using p::k;", "k"),
    ("namespace p { int k() { return 1; } } int k() { return OTHER; }", "using p::k;", "k()"),
    ("namespace p { int k(int) { return 1; } } int k(long) { return OTHER; }", "using namespace p;", "k(1)"),
    (CONSTANTS, "using p::k;\n#else\nusing o::k;", "k"),
    (CONSTANTS, "using namespace p;\n#else\nusing namespace o;", "k"),
    (CONSTANTS, "namespace n = p;\n#else\nnamespace n = o;", "n::k"),
    (CONSTANTS, "namespace o = p;", "o::k"),
]


@pytest.mark.parametrize(("declared", "using", "read"), USINGS)
@pytest.mark.parametrize("is_local", [True, False])
@pytest.mark.parametrize(("other", "wrong"), [("0", "SAFE"), ("2", "HAZARD")])
def test_a_using_that_only_some_builds_have(tmp_path, declared, using, read, is_local, other, wrong):
    group, pair = f"#ifdef X\n{using}\n#endif\n", f"{WRITE} if ({read}) {{ {NOP} }} {READ}"
    code = function(group, pair) if is_local else f"namespace z {{\n{group}{function(pair)}}}"
    (verdict,) = judge(tmp_path, f"{declared.replace('OTHER', other)}\n{code}")
    assert verdict != wrong


def test_a_function_that_only_has_the_name_of_a_wait_is_none(tmp_path):
    unpack = "TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);"
    text = function(name="tensix_sync") + function(
        unpack, "tensix_sync();", "get_cfg_pointer()[THCON_SEC0_REG3_Base_address_ADDR32] = 0;"
    )
    assert [each.rule for each in check(tmp_path, {f"{WH}kernel.h": text}).findings] == ["CFG-STORE-EARLY"]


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
    ("own", "earlier"),
    [
        (f"inline void pad(long) {{ {NOP} }}\n" + function(WRITE, "pad(1);", READ), "inline void pad(int) {}"),
        (f"{PAD}namespace ops {{ {PADDED} }}", f"namespace ops {{ {NO_PAD} }}"),
        (f"constexpr bool SLOW = 1;\nnamespace ops {{ {IF_SLOW} }}", "namespace ops { constexpr bool SLOW = 0; }"),
        (PAD + PADDED, "#pragma weak pad"),
        (
            "struct is { static constexpr bool SLOW = 1; };\nnamespace ops {"
            + IF_SLOW.replace("SLOW", "is::SLOW")
            + "}",
            "namespace ops { struct is { static constexpr bool SLOW = 0; }; }",
        ),
        (
            f"namespace a {{ inline void pad(long) {{ {NOP} }} }}\n" + function(WRITE, "a::pad(1);", READ),
            "namespace a { inline void pad(int) {} }",
        ),
        (
            "namespace ops {" + function(WRITE, "TTI_SFPSTORE(p_sfpu::LREG1, 0, 3, 0);", NOP) + "}",
            "namespace ops::p_sfpu { constexpr int LREG1 = 0; }",
        ),
    ],
    ids=["an overload", "a function", "a constant", "a pragma", "a member", "a qualified call", "a constant of LLK"],
)
@pytest.mark.parametrize("is_in_the_kernel", [False, True])
def test_an_earlier_file_may_add_to_a_name_or_hide_it(tmp_path, own, earlier, is_in_the_kernel):
    kernel, includes = f"{KERNELS}kernel.cpp", '#include "earlier.h"\n#include "op.h"\n'
    assert producers(check(tmp_path, {f"{WH}op.h": own, kernel: includes})) == ["SAFE"]
    added = {kernel: f"{earlier}\n{includes}"} if is_in_the_kernel else {f"{WH}earlier.h": earlier}
    assert producers(check(tmp_path, added)) not in ([], ["SAFE"])


@pytest.mark.parametrize(
    ("macros", "use"),
    [
        ("#define PADS inline void pad(int) {}", "PADS"),
        ("#define PADS(type) \\\n inline void pad(type) {}\n#define ALL PADS(int)", "ALL"),
        ("#define EMPTY(name) inline void name(int) {}\n#define ALL EMPTY(pad)", "ALL"),
        ("#define NAME pad", "inline void NAME(int) {}"),
        ("#define EMPTY(rest) inline void p##rest(int) {}", "EMPTY(ad)"),
        ("#define JOIN(a, b) a##b", "inline void JOIN(p, ad)(int) {}"),
    ],
)
def test_a_macro_of_another_file_may_declare_an_overload(tmp_path, macros, use):
    own = f'#include "a.h"\ninline void pad(long) {{ {NOP} }}\n' + function(WRITE, "pad(1);", READ)
    files = {f"{WH}op.h": own, f"{WH}macros.h": macros, f"{WH}a.h": '#include "macros.h"\n'}
    assert producers(check(tmp_path, files)) == ["SAFE"]
    assert producers(check(tmp_path, {f"{WH}a.h": f'#include "macros.h"\n{use}\n'})) == ["HAZARD"]


@pytest.mark.parametrize(
    "overload",
    ["#define EMPTY(name) inline void name(int) {}\nEMPTY(pad)", "inline decltype(void()) /* quick */ pad(int) {}"],
)
def test_an_included_overload_is_found_however_it_is_written(tmp_path, overload):
    own = f'#include "a.h"\ninline void pad(long) {{ {NOP} }}\n' + function(WRITE, "pad(1);", READ)
    assert producers(check(tmp_path, {f"{WH}op.h": own, f"{WH}a.h": overload})) == ["HAZARD"]


@pytest.mark.parametrize(
    "overload",
    ["void pad(int) UNSEEN {}", "void pad(UNSEEN int count) {}", "DEFINE_EMPTY(pad)", 'void pad(int) asm("quick");'],
)
def test_an_overload_that_does_not_parse_is_not_passed_over(tmp_path, overload):
    text = f"{overload}\ninline void pad(long) {{ {NOP} }}\n" + function(WRITE, "pad(1);", READ)
    assert judge(tmp_path, text) in (["HAZARD"], ["unresolved-call"])


@pytest.mark.parametrize(
    ("members", "verdict"),
    [
        ("MEMBERS_OF(Guard);", "unresolved-call"),
        ("MEMBERS", "unresolved-call"),
        (f"UNSEEN Guard() {{ {READ} }}", "HAZARD"),
        (f"Guard [[deprecated]] () {{ {READ} }}", "HAZARD"),
        ("UNSEEN void other() {}", "SAFE"),
    ],
)
def test_a_class_with_a_macro_that_is_out_of_sight(tmp_path, members, verdict):
    assert judge(tmp_path, f"struct Guard {{ {members} }};\n" + function(WRITE, "Guard it;", NOP)) == [verdict]


def test_a_using_directive_does_not_reach_back(tmp_path):
    overloads = f"namespace slow {{ inline void pad(int) {{ {NOP} }} }}\ninline void pad(long) {{}}\n"
    op, using = function(WRITE, "pad(1);", READ), "using namespace slow;\n"
    assert judge(tmp_path, overloads + using + op) == ["SAFE"]
    assert judge(tmp_path, overloads + op + using) in (["HAZARD"], ["unresolved-call"])


def test_a_macro_that_restores_another_is_not_followed(tmp_path):
    pragmas = "".join(f'#define {each.upper()} _Pragma("{each}_macro(\\"SLOW\\")")\n' for each in ("push", "pop"))
    changed = "#define SLOW 0\nPUSH\n#undef SLOW\n#define SLOW 1\nPOP\n"
    files = {f"{WH}op.h": f'#include "slow.h"\n{IF_SLOW}', f"{WH}slow.h": pragmas + changed}
    assert producers(check(tmp_path, files)) == ["parse-error"]


def test_two_types_of_one_name_are_not_taken_for_the_first(tmp_path):
    files = {f"{WH}op.h": function(WRITE, f"if (Count(256)) {{ {NOP} }}", READ), f"{WH}a.h": "using Count = int;"}
    assert producers(check(tmp_path, files)) == ["SAFE"]
    assert producers(check(tmp_path, {f"{WH}b.h": "using Count = char;"})) == ["unresolved-call"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("b.cpp", "constexpr bool SLOW = true;"), ("b.h", "constexpr bool SLOW = true;"), ("b.h", "#define SLOW 1")],
)
def test_a_source_file_does_not_see_a_neighbour_that_it_does_not_include(tmp_path, name, text):
    assert producers(check(tmp_path, {f"{KERNELS}a.cpp": IF_SLOW, KERNELS + name: text})) == ["HAZARD"]
    assert producers(check(tmp_path, {f"{KERNELS}a.cpp": f'#include "{name}"\n{IF_SLOW}'})) == ["SAFE"]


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


def test_a_quote_in_a_character_starts_no_string(tmp_path):
    caller = f"""inline void op(int c) {{ switch (c) {{ case'"': auto text = "/*"; leaf(); {READ} }} }}\n"""
    files = {f"{WH}a.h": function(WRITE, name="leaf") + function("leaf();", NOP), f"{WH}b.h": caller}
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize("argument", ["static_cast<int>(it)", "same<Word>(it)", "it < 2"])
def test_a_macro_that_nests_template_arguments(tmp_path, argument):
    head = "using Word = int;\ntemplate <class T> constexpr T same(T it) { return it; }\n"
    head += f"template <int N> constexpr int get() {{ return N; }}\n#define GET(it) get<{argument}>()\n"
    assert judge(tmp_path, head + function(WRITE, f"if (GET(1)) {{ {NOP} }}", READ)) == ["SAFE"]
