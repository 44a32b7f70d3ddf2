"""What other files, the folder and the command line contribute to a verdict."""

import pytest

from hazard_audit.analysis import limits
from tests.source.checkout import (
    BH,
    COMMON,
    HAZARDOUS,
    KERNELS,
    NOP,
    QSR,
    READ,
    WH,
    WRITE,
    check,
    function,
    judge,
    producers,
)

OPERATIONS = """
#define TT_OP_SFPNOP TT_OP(0x8f, 0)
#define TT_OP_SFPMULI(lreg_dest, imm16_math, instr_mod1) \\
    TT_OP(0x74, (((imm16_math) << 8) + ((lreg_dest) << 4) + ((instr_mod1) << 0)))
#define TT_OP_SFPSTORE(lreg_ind, instr_mod0, sfpu_addr_mode, dest_reg_addr) \\
    TT_OP(0x72, (((lreg_ind) << 20) + ((instr_mod0) << 16) + ((sfpu_addr_mode) << 14) + ((dest_reg_addr) << 0)))
"""


def arches(result, path):
    return {site.arch for site in result.sites if site.path.endswith(path)}


@pytest.mark.parametrize("include", ['#include "tail.h"\n', ""], ids=["included", "left to the includer"])
@pytest.mark.parametrize(("tail", "verdict"), [(READ, "HAZARD"), (NOP, "SAFE")])
def test_the_consumer_may_be_in_another_file(tmp_path, include, tail, verdict):
    files = {f"{WH}kernel.h": include + function(WRITE, "tail();"), f"{WH}tail.h": function(tail, name="tail")}
    assert producers(check(tmp_path, files)) == [verdict]


@pytest.mark.parametrize(("second", "verdict"), [(READ, "HAZARD"), (NOP, "SAFE"), ("", "no-caller")])
def test_a_function_takes_the_worst_of_its_callers(tmp_path, second, verdict):
    files = {
        f"{WH}scale.h": function(WRITE, name="scale"),
        f"{WH}first.h": function("scale();", NOP, name="first"),
        f"{KERNELS}second.cpp": '#include "scale.h"\n' + function("scale();", second, name="second"),
    }
    assert producers(check(tmp_path, files)) == [verdict]


def test_a_call_stays_on_its_architecture(tmp_path):
    files = {
        f"{WH}kernel.h": '#include "tail.h"\n' + function(WRITE, "tail();"),
        f"{WH}inc/tail.h": function(READ, name="tail"),
        f"{BH}tail.h": function(NOP, name="tail"),
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


def test_a_function_passed_to_a_macro_of_another_file_is_judged_there(tmp_path):
    files = {
        f"{WH}scale.h": "template <int REG> " + function("TTI_SFPMULI(0x4000, REG, 0);", name="scale"),
        f"{WH}faces.h": "#define RUN(NAME, REG) faces(NAME<REG>)\n"
        + f"template <class F> void faces(F f) {{ f(); {READ} }}\n",
        f"{WH}api.h": '#include "faces.h"\n' + function("RUN(scale, 0);"),
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


def test_one_file_is_read_in_the_context_of_its_checkout(tmp_path):
    files = {
        f"{WH}kernel.h": '#include "registers.h"\n' + function("TTI_SFPMULI(0x4000, regs::ACC, 0);", READ),
        f"{COMMON}registers.h": "struct regs { static constexpr int ACC = 0; };\n",
        f"{WH}other.h": HAZARDOUS,
    }
    assert producers(check(tmp_path, files, paths=(tmp_path / WH / "kernel.h",))) == ["HAZARD"]


@pytest.mark.parametrize(("wormhole", "blackhole", "verdict"), [(NOP, "", "SAFE"), ("", NOP, "HAZARD")])
def test_a_shared_header_takes_its_includers_macros(tmp_path, wormhole, blackhole, verdict):
    includer = '#define PAD() {}\n#include "shared.h"\n#undef PAD\n'
    files = {
        f"{COMMON}shared.h": function(WRITE, "PAD();", READ),
        f"{WH}user.h": includer.format(wormhole),
        f"{BH}user.h": includer.format(blackhole),
    }
    result = check(tmp_path, files)
    assert producers(result) == [verdict]
    assert arches(result, "shared.h") == {"wh", "bh"}


def test_every_includer_counts(tmp_path):
    files = {
        f"{COMMON}shared.h": function(WRITE, "PAD();", READ),
        f"{WH}a.h": f'#define PAD() {NOP}\n#include "shared.h"\n',
        f"{WH}b.h": '#define PAD()\n#include "shared.h"\n',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


def test_an_includer_may_take_its_macros_from_another_header(tmp_path):
    files = {
        f"{COMMON}shared.h": f"#ifndef PAD\n#define PAD {NOP}\n#endif\n" + function(WRITE, "PAD;", READ),
        f"{WH}settings.h": "#define PAD\n",
        f"{WH}user.h": '#include "settings.h"\n#include "shared.h"\n',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


def test_an_include_inside_a_function_is_never_taken_for_nothing(tmp_path):
    files = {f"{WH}kernel.h": function(WRITE, '#include "steps.inc"', NOP), f"{WH}steps.inc": READ}
    assert producers(check(tmp_path, files)) == ["unsupported"]


@pytest.mark.parametrize(
    ("statements", "verdict"),
    [
        ([f"PACK({WRITE})", f"MATH({NOP})", READ], "HAZARD"),
        ([f"PACK({WRITE})", f"PACK({NOP})", READ], "SAFE"),
        (["#ifdef TRISC_MATH", WRITE, "#endif", "#ifdef TRISC_PACK", READ, "#endif", NOP], "SAFE"),
    ],
)
def test_each_thread_is_built_on_its_own(tmp_path, statements, verdict):
    assert judge(tmp_path, function(*statements)) == [verdict]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        ({}, "HAZARD"),
        ({"defines": ("LEVEL=3",)}, "SAFE"),
        ({"defines": ("LEVEL=4",)}, "HAZARD"),
        ({"undefines": ("LEVEL",)}, "SAFE"),
    ],
)
def test_a_switch_is_tried_both_ways_unless_it_is_given(tmp_path, options, verdict):
    assert judge(tmp_path, function(WRITE, "#if LEVEL <= 3", NOP, "#endif", READ), **options) == [verdict]


def test_a_define_gives_an_operand(tmp_path):
    kernel = function("TTI_SFPMULI(0x4000, TARGET, 0);", READ)
    verdicts = [judge(tmp_path, kernel, defines=given) for given in ((), ("TARGET=0",), ("TARGET",))]
    assert verdicts == [["unresolved-operand"], ["HAZARD"], ["SAFE"]]


def test_a_finding_names_its_configuration(tmp_path):
    kernel = function(WRITE, "#ifndef DISABLE_SFPLOADMACRO", NOP, "#endif", READ)
    (finding,) = check(tmp_path, {f"{WH}kernel.h": kernel}).findings
    assert finding.configuration == ("DISABLE_SFPLOADMACRO",)


def test_a_configuration_that_is_refused_does_not_count(tmp_path):
    kernel = '#ifdef BARE\n#error "not supported"\n#endif\n' + function(WRITE, "#ifndef BARE", NOP, "#endif", READ)
    assert judge(tmp_path, kernel) == ["SAFE"]


def test_the_architecture_comes_from_folder_includer_or_fit(tmp_path):
    files = {
        f"{BH}by_folder.h": function(WRITE),
        f"{COMMON}by_includer.h": function(WRITE),
        f"{QSR}user.h": '#include "by_includer.h"\n',
        f"{KERNELS}operations/experimental/quasar/older.h": function(WRITE, NOP),
        f"{KERNELS}newer.h": function(WRITE, "TTI_SFPNOP(0, 0, 0);"),
    }
    result = check(tmp_path, files)
    found = [arches(result, name) for name in ("by_folder.h", "by_includer.h", "older.h", "newer.h")]
    assert found == [{"bh"}, {"qsr"}, {"wh", "bh"}, {"qsr"}]
    assert set(result.coverage.assumed_architectures) == {
        f"{KERNELS}operations/experimental/quasar/older.h",
        f"{KERNELS}newer.h",
    }


def test_the_trees_own_encodings_give_the_operand_order(tmp_path):
    kernel = function("TTI_SFPMULI(0, 1, 0);", READ)
    assert judge(tmp_path, kernel) == ["SAFE"]
    result = check(tmp_path, {f"{WH}kernel.h": kernel, f"{WH}common/inc/ckernel_ops.h": OPERATIONS})
    assert producers(result) == ["HAZARD"]
    assert "wh" not in result.coverage.builtin_encodings


@pytest.mark.parametrize(
    ("follower", "code"),
    [
        ("TTI_SFPMUL24(1, 1, 9, 1, 0);", "unknown-instruction"),
        ("TTI_SFPINVENTED(1);", "unknown-instruction"),
        ("TTI_SFPMOV(0, 1, 2);", "operand-count"),
    ],
)
def test_an_instruction_that_cannot_be_built_is_no_padding(tmp_path, follower, code):
    result = check(tmp_path, {f"{WH}kernel.h": function(WRITE, follower, READ)})
    assert [site.reason_code for site in result.sites] == [code, code, None]


def test_every_site_is_accounted_for(tmp_path):
    lines = [f"#define UNUSED {NOP}", "#if 0", NOP, "#endif", f"// {NOP}", f'puts("{NOP}");', "TT_FATAL(1);", NOP]
    coverage = check(tmp_path, {f"{WH}kernel.h": function(*lines)}).coverage
    assert coverage.sites_audited == 1
    assert [(gap.line, gap.reason) for gap in coverage.inactive] == [
        (2, "in a macro that is never used"),
        (4, "compiled in no configuration"),
    ]


def test_a_kernel_with_no_producer_by_default_is_read_in_the_configurations_that_have_sites(tmp_path):
    arms = ["#if MODE == 1", "SCALE;", READ, "#elif MODE == 2", "TTI_DMANOP;", "#elif MODE == 3", "other();", "#endif"]
    files = {f"{WH}scale.h": f"#define SCALE {WRITE}\n", f"{WH}kernel.h": '#include "scale.h"\n' + function(*arms)}
    result = check(tmp_path, files)
    assert producers(result) == ["HAZARD"]
    assert {site.instruction for site in result.sites} == {"SFPMULI", "SFPSTORE", "DMANOP"}


@pytest.mark.parametrize("attribute", ["__attribute__((packed))", "alignas(4)", "[[nodiscard]]"])
def test_a_class_of_another_file_is_found_behind_its_attributes(tmp_path, attribute):
    files = {
        f"{COMMON}shape.h": f"struct {attribute} Shape\n{{\nint rows;\nint faces() const {{ return rows; }}\n}};\n",
        f"{WH}kernel.h": '#include "shape.h"\n' + function("Shape shape{1};", WRITE, "shape.faces();", READ),
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize("home", ["k/blackhole/inner.h", "k/inner.h"])
def test_what_a_borrowed_file_includes_is_built_for_the_borrower_too(tmp_path, home):
    files = {
        home: function(WRITE, READ, name="inner"),
        "k/blackhole/shared.h": '#include "inner.h"\n',
        "k/wormhole/user.h": '#include "../blackhole/shared.h"\n' + function("inner();", name="user"),
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize(
    ("test", "built_for"),
    [
        ("#if defined(ARCH_WORMHOLE) || defined(ARCH_BLACKHOLE)", {"wh", "bh"}),
        ("#ifndef ARCH_WORMHOLE\n#elif FAST", {"wh", "bh"}),
        ("#ifdef ARCH_WORMHOLE\n#else", {"bh"}),
        ("#ifndef ARCH_WORMHOLE", {"bh"}),
        ("#ifdef MY_BLACKHOLE_BUILD", {"bh"}),
    ],
)
def test_a_file_of_no_architecture_may_include_one_for_another_by_name(tmp_path, test, built_for):
    files = {
        "k/blackhole/inner.h": function(WRITE, READ, name="inner"),
        "k/user.h": f'{test}\n#include "blackhole/inner.h"\n#endif\n' + function("inner();", name="user"),
    }
    assert arches(check(tmp_path, files, arches=()), "inner.h") == built_for


@pytest.mark.parametrize(("wait", "rules"), [("", ["CFG-STORE-USE"]), ("wait_for_stores();", [])])
def test_a_function_whose_only_instruction_is_a_store_to_the_configuration_is_run(tmp_path, wait, rules):
    files = {
        f"{WH}cfg_defines.h": "#define THCON_SEC0_REG3_Base_address_ADDR32 64\n",
        f"{WH}common.h": "volatile unsigned* const cfg = (volatile unsigned*)0xFFEF0000;\n"
        + function("TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::TRISC_CFG);", name="wait_for_stores")
        + function("TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1);", name="unpack"),
        f"{WH}point.h": '#include "cfg_defines.h"\n#include "common.h"\n'
        + function("cfg[THCON_SEC0_REG3_Base_address_ADDR32] = 4;", wait, "unpack();"),
    }
    result = check(tmp_path, files)
    assert [each.rule for each in result.findings] == rules
    assert arches(result, "point.h") == {"wh"}


@pytest.mark.parametrize(("folder", "verdict"), [("internal/profiler", "SAFE"), ("internal/other", "unresolved-call")])
@pytest.mark.parametrize("most_files", [4000, 1], ids=["few includers", "too many"])
def test_the_profiler_is_off_in_its_own_headers(tmp_path, monkeypatch, folder, verdict, most_files):
    monkeypatch.setattr(limits, "CONTEXT_FILES", most_files)
    header = "#ifdef PROFILE_KERNEL\n#define SIGNAL() note_time()\n#else\n#define SIGNAL()\n#endif\n"
    files = {
        f"tt_metal/hw/inc/{folder}/events.hpp": header,
        f"{WH}kernel.h": '#include "events.hpp"\n' + function(WRITE, "SIGNAL();", NOP),
        f"tt_metal/hw/inc/{folder}/quiet.hpp": "#define SIGNAL()\n",
        f"{KERNELS}user.cpp": '#include "quiet.hpp"\n#include "kernel.h"\n',
    }
    assert producers(check(tmp_path, files)) == [verdict]


@pytest.mark.parametrize(
    ("lent", "user"),
    [
        (f"#define USE {READ}\n", function(WRITE, "USE", NOP)),
        ("template <> inline void pad<1>() {}\n", function(WRITE, "pad<1>();", READ)),
    ],
    ids=["a macro", "a specialisation"],
)
def test_what_a_borrowed_file_defines_holds_for_the_borrower(tmp_path, lent, user):
    head = f'template <int> void pad() {{ {NOP} }}\n#include "../blackhole/lent.h"\n'
    assert producers(check(tmp_path, {"k/blackhole/lent.h": lent, "k/wormhole/user.h": head + user})) == ["HAZARD"]
