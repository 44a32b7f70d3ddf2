"""Every way to refer to a function brings its user into the audit, and every consumer is a finding."""

import pytest

from tests.audit.trees import audited, checkout
from tests.source.checkout import KERNELS, NOP, READ, WH, WRITE, check, function, producers

API = "tt_metal/hw/inc/api/compute/"
SCALE = function(WRITE, name="op_scale") + function("op_scale();", NOP, name="padded")
OBJECT = f"struct Op {{ Op() {{\n{WRITE}\n}} }};\n" + function("Op op;", NOP, name="padded")
METHOD = f"struct Op {{ void go() {{\n{WRITE}\n}} }};\n" + function("Op op; op.go();", NOP, name="padded")
# The definition with a caller that pads, a file that gives it another name, and the use that does not pad.
WAYS = {
    "a macro": (SCALE, "#define RUN op_scale()\n", "RUN;"),
    "a pasted name": (SCALE, "#define RUN(name) op_##name()\n", "RUN(scale);"),
    "a name pasted from macros": (
        SCALE,
        "#define JOIN(a, b) a##b\n#define BOTH(a, b) JOIN(a, b)\n#define KIND scale\n#define RUN BOTH(op_, KIND)()\n",
        "RUN;",
    ),
    "a pointer": (SCALE, "constexpr auto step = &op_scale;\n", "step();"),
    "a default argument": (SCALE, "inline void run(void (*step)() = op_scale) { step(); }\n", "run();"),
    "a returned pointer": (SCALE, "inline auto chosen() { return op_scale; }\n", "chosen()();"),
    "an alias": (OBJECT, "using Step = Op;\n", "Step step;"),
    "a derived class": (OBJECT, "struct Step : Op {};\n", "Step step;"),
    "a member": (OBJECT, "struct Step { Op op; };\n", "Step step;"),
    "a global object": (METHOD, "inline Op shared;\n", "shared.go();"),
    "a returned object": (METHOD, "inline Op made() { return {}; }\n", "made().go();"),
    "a template": (METHOD, "template <class T> void run() { T t; t.go(); }\n", "run<Op>();"),
}


@pytest.mark.parametrize(("follower", "verdict"), [(READ, "HAZARD"), (NOP, "SAFE")])
@pytest.mark.parametrize("way", WAYS)
def test_a_caller_under_another_name(tmp_path, way, follower, verdict):
    definition, naming, use = WAYS[way]
    files = {
        f"{WH}op.h": definition,
        f"{WH}naming.h": '#include "op.h"\n' + naming,
        f"{KERNELS}kernel.cpp": '#include "naming.h"\n' + function(use, follower),
    }
    # Where the function's address is handed on, a use out of sight cannot be ruled out.
    is_open = verdict == "SAFE" and way in ("a default argument", "a returned pointer")
    assert producers(check(tmp_path, files)) == ["no-caller" if is_open else verdict]


@pytest.mark.parametrize(
    "use",
    [
        "extern void (*hook)();\n" + function("op_scale();", NOP, "hook = op_scale;"),
        function("on_interrupt(op_scale);"),
        "void (*hooks[])() = {op_scale};\n" + function("hooks[which()]();", READ),
    ],
)
def test_an_address_that_escapes_leaves_a_doubt(tmp_path, use):
    assert producers(check(tmp_path, {f"{WH}op.h": SCALE, f"{WH}use.h": use})) != ["SAFE"]


def test_a_recursion_that_nothing_enters_is_an_entry_point(tmp_path):
    text = (
        "void odd(int n);\nvoid even(int n) { if (n) odd(n - 1);\n"
        + WRITE
        + "\n}\nvoid odd(int n) { even(n);\n"
        + NOP
        + "}"
    )
    assert producers(check(tmp_path, {f"{WH}op.h": text})) != ["SAFE"]


def test_every_consumer_is_a_finding_and_is_reported_with_either_end(tmp_path):
    files = {f"{WH}op.h": SCALE} | {f"{WH}{name}.h": function("op_scale();", READ, name=name) for name in "abc"}

    def consumers(*paths):
        found = check(tmp_path, files, **({"paths": paths} if paths else {})).findings
        return sorted(each.consumer.function for each in found)

    assert consumers() == consumers(tmp_path / WH / "op.h") == ["a", "b", "c"]
    assert consumers(tmp_path / WH / "b.h") == ["b"]


@pytest.mark.parametrize(("follower", "verdict"), [(READ, "HAZARD"), (NOP, "SAFE")])
@pytest.mark.parametrize("folder", [WH, KERNELS])
def test_a_recording_is_followed_through_helpers_in_other_files(tmp_path, folder, follower, verdict):
    files = {
        f"{API}api.h": function(NOP, name="api"),
        f"{folder}record.h": function("lltt::record(0, 1);", WRITE, name="prepare")
        + function("lltt::replay(0, 1);", NOP, name="own"),
        f"{folder}wrap.h": '#include "record.h"\n' + function("prepare();", name="wrapped"),
        f"{folder}play.h": function("lltt::replay(0, 1);", follower, name="play"),
        f"{folder}top.cpp": '#include "api.h"\n#include "wrap.h"\n#include "play.h"\n'
        + function("wrapped();", "api();", "play();"),
    }
    assert producers(check(tmp_path, files)) == [verdict]


def test_a_kernels_own_instruction_meets_the_end_of_an_api_call(tmp_path):
    files = {
        f"{API}api.h": function(WRITE, name="scale_tile"),
        f"{KERNELS}kernel.cpp": '#include "api.h"\n' + function("scale_tile();", READ),
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]
    assert producers(check(tmp_path, files, paths=(tmp_path / API / "api.h",))) == ["HAZARD"]


def test_a_finding_in_a_shared_header_of_one_architectures_folder(tmp_path):
    files = {
        "kernels/blackhole/scale.h": function(WRITE, READ),
        f"{WH}user.h": '#include "../../../kernels/blackhole/scale.h"\n',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize(("name", "rules"), [("STALL_PACK", ["ENC-WAIT"]), ("PACK", [])])
@pytest.mark.parametrize("paths", [(), (f"{KERNELS}kernel.cpp",)])
@pytest.mark.parametrize("loops", [0, 400])
def test_a_kernel_gives_the_library_a_wrong_name(tmp_path, loops, paths, name, rules):
    busy = ["for (int tile = 0; tile < tiles; tile++) { work_on_one_tile(tile); }"] * loops
    wait = function("TTI_STALLWAIT(p_stall::STALL_SYNC, UNIT);", name="post")
    files = {
        f"{WH}post.h": "template <unsigned UNIT>\n" + wait,
        f"{API}common.h": '#include "post.h"\n',
        f"{KERNELS}kernel.cpp": '#include "api/compute/common.h"\n' + function(*busy, f"post<p_stall::{name}>();"),
    }
    checkout(tmp_path, files)
    paths += (f"{WH}post.h",) if paths and not rules else ()  # by itself, a sound kernel has nothing to audit
    assert [each.rule for each in audited(tmp_path, *paths).findings] == rules


@pytest.mark.parametrize(
    ("stretch", "verdicts"),
    [
        (["TTI_RDCFG(12, 70);", "TTI_ADDDMAREG(0, 13, 12, 14);"], {"UNCERTAIN"}),
        (["TTI_RDCFG(12, 70);", "for (;;) {}"], {"UNCERTAIN"}),
        (
            ["TTI_RDCFG(12, 70);", "TTI_STALLWAIT(p_stall::STALL_THREAD, p_stall::TRISC_CFG);", *["TTI_NOP;"] * 4],
            {"SAFE"},
        ),
    ],
)
def test_a_long_kernel_function_is_judged_around_its_own_instructions(tmp_path, stretch, verdicts):
    loops = [f"for (int tile = 0; tile < count({number}); tile++) {{ {'work(tile);' * 80} }}" for number in range(4)]
    text = function(*loops, "for (int block = 0; block < blocks(); block++) {", *loops[:1], *stretch, "}")
    sites = check(tmp_path, {f"{KERNELS}kernel.cpp": text}, arches=("bh",)).sites
    assert {site.verdict for site in sites if site.instruction == "RDCFG"} == verdicts


def test_a_call_that_a_long_kernel_function_hides_leaves_its_callee_in_doubt(tmp_path):
    loops = [f"for (int tile = 0; tile < count({number}); tile++) {{ {'work(tile);' * 80} }}" for number in range(4)]
    files = {
        f"{WH}op.h": SCALE,
        f"{KERNELS}kernel.cpp": '#include "op.h"\n' + function(*loops, "op_scale();", "more();"),
    }
    assert producers(check(tmp_path, files)) == ["no-caller"]


@pytest.mark.parametrize(
    ("tails", "verdict"),
    [
        (["idle()"], ("SAFE", None)),
        (["load()"], ("LATENCY-HAZARD", None)),
        (["idle()", ""], ("UNCERTAIN", "no-caller")),
        (["idle()", "nothing()"], ("UNCERTAIN", "no-caller")),
    ],
)
def test_a_write_to_dst_is_followed_through_the_wrappers(tmp_path, tails, verdict):
    """The write is stored by a helper of an init function that no caller calls."""
    library = [
        function("ckernel_template mop(1, 1, TT_OP_ELWADD(0, 0, 0, ADDR_MOD_3, 0));", "mop.program();", name="store"),
        function("store();", name="add_init"),
        function("ckernel_template::run();", name="add"),
        function("TTI_NOP;" * 3, name="idle"),
        function("TTI_SFPLOAD(0, 0, ADDR_MOD_3, 0);", name="load"),
        function(name="nothing"),
    ]
    api = (
        function("MATH(llk_add());", f"MATH({tail});" * bool(tail), name=f"add_tiles{at}")
        for at, tail in enumerate(tails)
    )
    files = {
        f"{WH}add.h": "".join(library),
        "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/llk_add.h": '#include "add.h"\n'
        + function("add();", name="llk_add"),
        f"{API}add_tiles.h": '#include "llk_add.h"\n#define MATH(call) call\n' + "".join(api),
    }
    sites = check(tmp_path, files).sites
    assert [(site.verdict, site.reason_code) for site in sites if site.instruction == "ELWADD"] == [verdict]


WRAPPERS = "tt_metal/hw/ckernels/wormhole_b0/metal/llk_api/"
PRODUCERS = {
    "function": (function(WRITE, name="scale"), "scale(); BETWEEN save();"),
    "method": (f"struct Scaler {{\n{function(WRITE, name='go')}}};\nScaler scaler;\n", "scaler.go(); BETWEEN save();"),
    "helper": (function(WRITE, name="scale"), "helper(); BETWEEN save();"),
    "functor": (f"template <class F> {function(WRITE, 'BETWEEN F::go();', name='scale')}", "scale<Saver>();"),
}


@pytest.mark.parametrize(
    ("producer", "consumer", "joiner"),
    [
        (KERNELS, KERNELS, f"{KERNELS}kernel.cpp"),
        (WH, KERNELS, f"{KERNELS}kernel.cpp"),
        (WH, WH, f"{KERNELS}kernel.cpp"),
        (WH, WH, f"{API}both.h"),
        (WH, WH, f"{WRAPPERS}llk_both.h"),
    ],
)
@pytest.mark.parametrize("way", PRODUCERS)
@pytest.mark.parametrize("between", ["", NOP])
def test_a_pair_that_plain_code_joins_is_found_from_the_consumers_file_alone(
    tmp_path, producer, consumer, joiner, way, between
):
    includes = "".join(f'#include "{name}"\n' for name in ("api/compute/common.h", "scale.h", "save.h"))
    scale, calls = (each.replace("BETWEEN", "pad();" if between else "") for each in PRODUCERS[way])
    helper = joiner.replace(API, WRAPPERS).rpartition("/")[0] + "/llk_helper.h"
    files = {
        f"{API}common.h": "",
        f"{producer}scale.h": function(NOP, name="pad") + scale,
        f"{consumer}save.h": function(READ, name="save") + "struct Saver { static void go() { save(); } };\n",
        helper: includes + (function("scale();", name="helper") if way == "helper" else ""),
        joiner: '#include "llk_helper.h"\n' + function(calls),
    }
    checkout(tmp_path, files)
    whole, alone = (audited(tmp_path, *paths, arches=("wh",)) for paths in ((), (f"{consumer}save.h",)))
    hazards = [[each for each in one.findings if each.verdict == "LATENCY-HAZARD"] for one in (alone, whole)]
    assert [each.rule for each in hazards[0]] == ([] if between else ["WH-MAD"])
    assert hazards[0] == hazards[1]


@pytest.mark.parametrize("own", ["", function(NOP, name="other")], ids=["sfpi alone", "beside raw code"])
def test_a_vector_that_a_callee_overwrites_is_found_from_the_vectors_file_alone(tmp_path, own):
    uses = function("sfpi::vFloat kept = sfpi::dst_reg[0];", "turn();", "sfpi::dst_reg[0] = kept;", name="uses")
    files = {
        f"{WH}turn.h": function("TTI_SFPTRANSP(0, 0, 0, 0);", NOP, name="turn"),
        f"{WH}uses.h": f'#include "turn.h"\n{uses}{own}',
    }
    checkout(tmp_path, files)
    whole, alone = (audited(tmp_path, *paths) for paths in ((), (f"{WH}uses.h",)))
    assert [(each.rule, each.verdict) for each in alone.findings] == [("SFPI-CLOBBER", "LATENCY-HAZARD")]
    assert (alone.findings, alone.arches) == (whole.findings, ["wh"])
