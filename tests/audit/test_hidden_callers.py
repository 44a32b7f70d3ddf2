"""Code that reaches an instruction without naming it is run too. Each case is safe but for the function `join`."""

import pytest

from hazard_audit.audit.incremental import IncrementalAudit, audit
from hazard_audit.audit.options import AuditOptions
from tests.source.checkout import BH, KERNELS, NOP, READ, WH, WRITE, check, function, producers

SAVE = f"inline void save() {{ {READ} }}\n"
SCALE = f"inline void scale() {{ {WRITE} }}\ninline void fine() {{ scale(); {NOP} }}\n"
HOOK = f"{SCALE}inline void (*hook)();\n"
RECORDS = f"inline void setup() {{\nlltt::record(0, 3);\n{NOP}\n{WRITE}\n{NOP}\n}}\n"
PROGRAMS = (
    "inline void setup() { ckernel_template mop(1, 1, TT_OP_SFPMULI(0x4000, 0, 0)); mop.program(); }\n"
    f"inline void fine() {{ setup(); ckernel_template::run(); {NOP} }}\n"
)
WORD = "inline constexpr unsigned word() { return TT_OP_SFPMULI(0x4000, 0, 0); }\n"
STEP = f"struct Step {{ void go() {{ {WRITE} }} }};\ninline void fine() {{ Step().go(); {NOP} }}\n"
VIRTUAL = f"struct Base {{ virtual void go() {{}} }};\nstruct Step : Base {{ void go() {{ {WRITE} }} }};\n"
SPACE = f"namespace ops {{ struct Tag {{}}; inline void scale(Tag = {{}}) {{ {WRITE} }} }}\n"
SPACE += f"inline void fine() {{ ops::scale(); {NOP} }}\n"

# The header, and what `join` does before it calls `save`.
HAZARDS = {
    "an opened lltt": (f"{RECORDS}using namespace lltt;", "setup(); replay(0, 2);"),
    "an imported replay": (f"{RECORDS}using lltt::replay;", "setup(); replay(0, 2);"),
    "an alias of lltt": (f"{RECORDS}namespace tape = lltt;", "setup(); tape::replay(0, 2);"),
    "an alias of the MOP": (f"{PROGRAMS}using Mop = ckernel_template;", "setup(); Mop::run();"),
    "a global MOP": (f"{PROGRAMS}extern ckernel_template mop;", "setup(); mop.run();"),
    "a derived MOP": (f"{PROGRAMS}struct Mop : ckernel_template {{}};", "setup(); Mop::run();"),
    "a MOP in a member": (f"{PROGRAMS}struct Op {{ ckernel_template mop; }};\nextern Op op;", "setup(); op.mop.run();"),
    "a global port": (f"{WORD}volatile unsigned* const port = (volatile unsigned*)INSTRN_BUF_BASE;", "*port = word();"),
    "a port's getter": (
        f"{WORD}inline volatile unsigned* at() {{ return (volatile unsigned*)0xFFE40000u; }}\n"
        "inline volatile unsigned& port() { return *at(); }",
        "port() = word();",
    ),
    "a port in a member": (
        f"{WORD}struct Port {{ volatile unsigned* at = instrn_buffer; void put(unsigned it) {{ *at = it; }} }};",
        "Port().put(word());",
    ),
    "a method's result": (f"{STEP}struct Maker {{ Step get() {{ return {{}}; }} }};", "Maker().get().go();"),
    "a result whose type spells the function's name": (f"{STEP}inline Step ep() {{ return {{}}; }}", "ep().go();"),
    "a converted argument": (
        f"struct Step {{ Step(int) {{ {WRITE} }} }};\ninline void fine() {{ Step step(1); {NOP} }}\n"
        "inline void take(Step) {}",
        "take(1);",
    ),
    "an argument's end": (
        f"struct Step {{ ~Step() {{ {WRITE} }} }};\ninline void fine() {{ {{ Step step; }} {NOP} }}\n"
        f"inline void take(const Step&) {{ {NOP} }}",
        "take({});",
    ),
    "an enumerator's operator": (
        f"enum Kind {{ ONE }};\ninline void operator!(Kind) {{ {WRITE} }}\ninline void fine(Kind it) {{ !it; {NOP} }}",
        "!ONE;",
    ),
    "an override": (
        f"{VIRTUAL}inline void fine() {{ Step().go(); {NOP} }}\ninline Base* make() {{ static Step it; return &it; }}",
        "make()->go();",
    ),
    "a common name through an alias": (f"{SPACE}namespace short_name = ops;", "short_name::scale();"),
    "a common name that is imported": (f"{SPACE}using ops::scale;", "scale();"),
    "a common name through a macro": (f"{SPACE}#define SPACE ops", "SPACE::scale();"),
    "a macro of the command line": (SCALE, "STEP();"),
}
DOUBTS = {
    "an operator's result": (
        f"{STEP}struct Part {{}};\ninline Step operator-(Part) {{ return {{}}; }}",
        "(-Part()).go();",
    ),
    "an object for a callback": (
        f"{STEP}template <class Use> void with(Use use) {{ Step step; use(step); }}",
        "with([](auto& it) { it.go(); });",
    ),
    "a range's end": (
        f"struct Row {{ int at[1]; int* begin() {{ return at; }} int* end() {{ {WRITE} return at + 1; }} }};\n"
        f"inline void fine() {{ Row().end(); {NOP} }}",
        "for (int each : Row()) {}",
    ),
    "a range's end that is no member": (
        f"struct Row {{ int at[1]; }};\ninline int* end(Row& it) {{ {WRITE} return it.at + 1; }}\n"
        f"inline void fine(Row row) {{ end(row); {NOP} }}",
        "for (int each : Row()) {}",
    ),
    "a cleanup attribute": (
        f"inline void done(int*) {{ {WRITE} }}\ninline void fine() {{ done(0); {NOP} }}",
        "{ int held __attribute__((cleanup(done))); }",
    ),
    "an override behind a global": (
        f"{VIRTUAL}inline Base* current;\ninline void fine() {{ static Step it; it.go(); {NOP} current = &it; }}",
        "current->go();",
    ),
    "a local class": (SCALE, "struct Own { void go() { scale(); } }; Own().go();"),
    "a new object": (f"struct Step {{ Step() {{ {WRITE} }} }};\ninline void fine() {{ Step it; {NOP} }}", "new Step;"),
    "a lambda in a global": (f"{HOOK}inline void set() {{ hook = [] {{ scale(); }}; }}", "hook();"),
    "an address that a setter keeps": (
        f"{HOOK}inline void keep(void (*it)()) {{ hook = it; }}\ninline void set() {{ scale(); {NOP} keep(scale); }}",
        "hook();",
    ),
    "an address by way of a local": (
        f"{HOOK}inline void set() {{ auto it = scale; it(); {NOP} hook = it; }}",
        "hook();",
    ),
    "an asm label": (f'{SCALE}void other() asm("scale");', "other();"),
    "an alias of a mangled name": (f'{SCALE}void other() __attribute__((alias("_Z5scalev")));', "other();"),
    "a call in assembly": (SCALE, 'asm volatile("call scale");'),
    "a common name by its argument": (f"{SPACE}inline ops::Tag tag;", "scale(tag);"),
}


def joined(header, statements):
    others = {f"{WH}other{number}.h": f"struct Other{number} {{ int scale; }};\n" for number in range(45)}
    return {
        **(others if "namespace ops" in header else {}),
        f"{WH}parts.h": f"{SAVE}{header}\n",
        f"{WH}join.h": f'#include "parts.h"\ninline void join() {{ {statements} save(); }}\n',
    }


@pytest.mark.parametrize("name", [*HAZARDS, *DOUBTS])
def test_a_caller_that_does_not_name_the_producer(tmp_path, name):
    header, statements = (HAZARDS | DOUBTS)[name]
    found, safe = (
        producers(check(tmp_path, joined(header, statements + between), defines=("STEP=scale",)))
        for between in ("", NOP)
    )
    assert found == ["HAZARD" if name in HAZARDS else "no-caller"]
    assert set(safe) <= {"SAFE" if name in HAZARDS else "no-caller"}


@pytest.mark.parametrize("name", HAZARDS)
@pytest.mark.parametrize("is_held", [True, False], ids=["in the editor", "from the cache"])
def test_an_edit_that_adds_such_a_caller(tmp_path, monkeypatch, name, is_held):
    monkeypatch.setenv("HAZARD_AUDIT_CACHE", str(tmp_path / "cache"))
    header, statements = HAZARDS[name]
    root, text = tmp_path / "tree", joined(header, f"\n{statements}\n")[f"{WH}join.h"]
    check(root, joined(header, "\n\n"))
    options = AuditOptions(base=root, offline=True, jobs=1, defines=("STEP=scale",))
    held = IncrementalAudit(options)
    assert "HAZARD" not in producers(held.audit())
    held.update(f"{WH}join.h", text)
    (root / WH / "join.h").write_text(text)
    assert producers(held.audit() if is_held else audit(options)) == ["HAZARD"]


@pytest.mark.parametrize("start", ["int first = scale(), second = save();", "int both = [] { return scale() + 1; }();"])
def test_a_globals_initialiser_is_a_caller_out_of_sight(tmp_path, start):
    header = f"inline int scale() {{ {WRITE} return 0; }}\nint save();\ninline void fine() {{ scale(); {NOP} }}\n"
    assert producers(check(tmp_path, {f"{WH}kernel.h": header + start})) == ["no-caller"]


@pytest.mark.parametrize(
    ("user", "verdict"),
    [
        ({"ttnn/c/kernel.cpp": '#include "../a/parts.h"\n#include "../b/join.h"\n'}, "HAZARD"),
        ({"ttnn/b/join.h": "#include OPS_HEADER\ninline void join() { scale(); save(); }\n"}, "no-caller"),
        ({"ttnn/c/kernel.cpp": '#include "../b/join.h"\n'}, "SAFE"),
    ],
    ids=["one unit", "a computed include", "another kernel"],
)
def test_a_header_may_lean_on_its_includer_for_another_kernels_function(tmp_path, user, verdict):
    files = {"ttnn/a/parts.h": SCALE + SAVE, "ttnn/b/join.h": "inline void join() { scale(); save(); }\n", **user}
    assert producers(check(tmp_path, files)) == [verdict]


def test_a_header_may_lean_on_its_includer_for_a_class_of_the_library(tmp_path):
    files = {
        f"{WH}parts.h": STEP + SAVE,
        f"{KERNELS}join.h": "#include <cstdint>\ninline void join() { Step().go(); save(); }\n",
        f"{KERNELS}kernel.cpp": '#include "parts.h"\n#include "join.h"\n',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize(
    "start",
    ["Step step;", "__attribute__((constructor)) void start() { Step(); }"],
)
def test_start_up_code_is_a_caller_out_of_sight(tmp_path, start):
    header = f"struct Step {{ Step() {{ {WRITE} }} }};\ninline void fine() {{ Step it; {NOP} }}\n"
    assert producers(check(tmp_path, {f"{WH}kernel.h": header + start})) == ["no-caller"]


@pytest.mark.parametrize(("head", "verdict"), [("void scale();", "no-caller"), ("void scale() {}", "SAFE")])
def test_a_prototype_links_to_a_source_file_in_another_folder(tmp_path, head, verdict):
    files = {"ttnn/a/parts.cpp": SCALE, "ttnn/b/join.cpp": f"{head}\nvoid join() {{ scale(); {READ} }}\n"}
    assert producers(check(tmp_path, files)) == [verdict]


def test_a_lambda_in_a_result_is_followed_and_may_be_kept(tmp_path):
    header = f"{SCALE}struct Hooks {{ void (*first)(); }};\ninline Hooks make() {{ return {{[] {{ scale(); }}}}; }}"
    assert producers(check(tmp_path, joined(header, "make().first();"))) == ["HAZARD"]
    assert producers(check(tmp_path, joined(header, f"make().first(); {NOP}"))) == ["no-caller"]


def test_the_library_may_call_a_function_of_a_kernels_header(tmp_path):
    files = {
        f"{WH}op.h": f"{SAVE}inline void op() {{ scale(); save(); }}\n",
        f"{KERNELS}hooks.h": SCALE,
        f"{KERNELS}kernel.cpp": '#include "hooks.h"\n#include "op.h"\n',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


def test_a_caller_in_a_borrowed_file(tmp_path):
    files = {
        "k/blackhole/parts.h": f"inline void scale() {{ {WRITE} }}\n{SAVE}",
        "k/blackhole/join.h": '#include "parts.h"\ninline void join() { scale(); save(); }\n',
        "k/wormhole/user.h": f'#include "../blackhole/join.h"\ninline void fine() {{ scale(); {NOP} }}\n',
    }
    assert producers(check(tmp_path, files)) == ["HAZARD"]


@pytest.mark.parametrize(
    "store",
    [
        "volatile unsigned* const all = (volatile unsigned*)0xFFEF0000;\ninline void put(int at) { all[at] = 4; }",
        "inline volatile unsigned* all() { return get_cfg_pointer(); }\ninline void put(int at) { all()[at] = 4; }",
    ],
)
def test_a_store_to_the_configuration_under_another_name(tmp_path, store):
    unpack = "inline void unpack() { TTI_UNPACR(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 1); }"
    text = f"{store}\n{unpack}\ninline void join() {{ put(64); unpack(); }}\n"
    assert [each.rule for each in check(tmp_path, {f"{WH}kernel.h": text}).findings] == ["CFG-STORE-USE"]


@pytest.mark.parametrize("path", [f"{KERNELS}kernel.cpp", "tt_metal/hw/inc/api/compute/own.h"])
@pytest.mark.parametrize(("wait", "count"), [("", 1), ("wait();", 0)])
def test_plain_code_that_joins_its_own_helpers_under_a_lasting_rule(tmp_path, path, wait, count):
    text = (
        '#include "api/compute/common.h"\n'
        "inline void fill() { TTI_SETDMAREG(0, 1, 0, 24); }\n"
        "inline void wait() { TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::THCON); }\n"
        "inline void use() { TTI_WRCFG(12, 0, 70); TTI_NOP; }\n"
        f"void kernel_main() {{ fill(); {wait} use(); }}\n"
    )
    result = check(tmp_path, {"tt_metal/hw/inc/api/compute/common.h": "", path: text}, arches=("bh",))
    assert [each.rule for each in result.findings].count("GPR-SCALAR") == count


@pytest.mark.parametrize("call", ["helper();", "op();"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_lasting_pair_between_a_kernels_plain_code_and_the_library(tmp_path, call, is_first):
    write, read = "TTI_SETDMAREG(0, 1, 0, 8);", "TTI_WRCFG(4, 0, 10); TTI_NOP; TTI_NOP;"
    body = f"{call} {read}" if is_first else f"{write} {call}"
    files = {
        f"{BH}helper.h": function(write if is_first else read, name="helper"),
        "tt_metal/hw/inc/api/compute/op.h": '#include "helper.h"\n' + function("MATH((helper()));", name="op"),
        f"{KERNELS}kernel.cpp": f'#include "api/compute/op.h"\nvoid kernel_main() {{ {body} }}\n',
    }
    findings = check(tmp_path, files, arches=("bh",)).findings
    assert [(each.rule, each.verdict) for each in findings] == [("GPR-SCALAR", "LATENCY-HAZARD")]
