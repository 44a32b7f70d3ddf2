"""An edit inside a function re-runs the files that can see that function, and changes nothing in the result."""

import os
import random

import pytest

from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import NoVerdictError
from tests.audit.random_programs import function_text
from tests.audit.trees import WH, audited, checkout, hazards
from tests.review.checkout import MAD, NOP, STORE, function

SEEDS = range(int(os.environ.get("SEEDS", 12)))
SHARED = f"{WH}/sfpu/shared.h"


def shared(*statements, before="", after=""):
    """`edited` lies before the functions that other files use, so an edit moves them."""
    return (
        f"#pragma once\n{before}"
        + function("edited", "int local = 0;", *statements)
        + function("pad", NOP)
        + "constexpr int stored()\n{\n    return 4;\n}\n"
        + function("calls_leaf", "leaf();", NOP, STORE)
        + after
    )


FILES = {
    SHARED: shared(NOP),
    f"{WH}/pads.h": '#include "shared.h"\n' + function("pads", MAD, "pad();", STORE),
    f"{WH}/constant.h": '#include "shared.h"\n' + function("constant", MAD, "TTI_SFPSTORE(stored(), 0, 0, 0);"),
    f"{WH}/namesake.h": "constexpr int local = 4;\n",
    f"{WH}/looks_up.h": '#include "namesake.h"\n' + function("looks_up", MAD, "TTI_SFPSTORE(local, 0, 0, 0);"),
    f"{WH}/leaf.h": function("leaf", MAD),
    f"{WH}/lone.h": function("lone", MAD),
    f"{WH}/direct.h": '#include "shared.h"\n' + function("direct", MAD, "edited();", STORE),
}


def after_edit(tmp_path, computed, text, files=FILES):
    tree = checkout(tmp_path, files)
    before = audited(tmp_path)
    tree.write({SHARED: text})
    computed.clear()
    warm, again = audited(tmp_path), set(computed)
    assert warm == audited(tmp_path, use_cache=False)
    return again, {path.rpartition("/")[2] for path, _ in set(hazards(warm)) - set(hazards(before))}


def test_only_the_callers_of_an_edited_function_are_run_again(tmp_path, computed):
    again, _ = after_edit(tmp_path, computed, shared(NOP, "// not lone", "TTI_SFPLOADI(7, 0, 1);"))
    quoting_a_line_that_moved = {"leaf.h", "pads.h"}
    assert again == {"shared.h", "direct.h"} | quoting_a_line_that_moved


def test_an_edit_that_moves_nothing_spares_those_who_quote_the_file(tmp_path, computed):
    assert after_edit(tmp_path, computed, shared("TTI_SFPLOADI(7, 0, 1);"))[0] == {"shared.h", "direct.h"}


def test_a_comment_that_moves_a_quoted_instruction_sideways(tmp_path, computed):
    text = shared(NOP).replace(f"pad()\n{{\n    {NOP}", f"pad()\n{{\n    /* late */ {NOP}")
    assert "pads.h" in after_edit(tmp_path, computed, text)[0]


@pytest.mark.parametrize("before", ["/* new */ ", "// new\n\n/* lines\n*/\n"])
def test_a_comment_spares_the_files_that_quote_no_line_of_its_own(tmp_path, computed, before):
    again, _ = after_edit(tmp_path, computed, shared(NOP, before=before))
    assert again.isdisjoint({"constant.h", "looks_up.h", "lone.h"})


@pytest.mark.parametrize(
    ("text", "new_hazards"),
    [
        (shared(), {"direct.h"}),
        (shared(NOP).replace("return 4", "return 3"), {"constant.h"}),
        (shared(NOP, "leaf();", STORE), {"leaf.h"}),
        (shared(NOP, "lone();", STORE), {"lone.h"}),
        (
            shared(NOP, "}", "constexpr int stored(int = 0) {", "return 3;").replace("stored()", "other()"),
            {"constant.h"},
        ),
        (shared(NOP, "/*").replace("return 4;\n}", "*/ }\nconstexpr int stored() { return 3; }"), {"constant.h"}),
    ],
    ids=["callee", "constant", "new referrer", "first referrer", "split in two", "commented out"],
)
def test_an_edit_in_a_body_reaches_those_who_can_see_it(tmp_path, computed, text, new_hazards):
    assert after_edit(tmp_path, computed, text)[1] == new_hazards


@pytest.mark.parametrize("text", ["// {0}\n{1}\n", "/*\n{0}\n// */ {1}\n", 'auto s = "/*"; {1} // {0} */\n'])
def test_code_beside_a_comment_still_counts(tmp_path, computed, text):
    four, three = (f"constexpr int chosen = {each};" for each in "43")
    user = '#include "shared.h"\n' + function("user", MAD, "TTI_SFPSTORE(chosen, 0, 0, 0);")
    files = {SHARED: text.format(three, four), f"{WH}/user.h": user}
    assert after_edit(tmp_path, computed, text.format(four, three), files)[1] == {"user.h"}


def test_a_directive_that_moves_from_one_body_to_another(tmp_path, computed):
    def text(first, last):
        middle = "constexpr int chosen()\n{\n    return WHICH;\n}\n"
        return "#define WHICH 4\n" + function("first", NOP, first) + middle + function("last", NOP, last)

    redefines = "#undef WHICH\n#define WHICH 3"
    user = '#include "shared.h"\n' + function("user", MAD, "TTI_SFPSTORE(chosen(), 0, 0, 0);")
    files = {SHARED: text("", redefines), f"{WH}/user.h": user}
    assert after_edit(tmp_path, computed, text(redefines, ""), files)[1] == {"user.h"}


@pytest.mark.parametrize("init", ["rows_init", "helper"])
def test_a_recording_that_is_found_without_its_name(tmp_path, computed, init):
    def text(recorded):
        return function(init, "lltt::record(0, 1);", f"{recorded}();") + function("rows", "play();")

    parts = function("pad", NOP) + function("store", STORE) + function("play", "lltt::replay(0, 1);")
    user = '#include "shared.h"\n' + function("user", MAD, "rows();")
    files = {SHARED: text("pad"), f"{WH}/parts.h": parts, f"{WH}/user.h": user}
    assert after_edit(tmp_path, computed, text("store"), files)[1] == {"user.h"}


@pytest.mark.parametrize(
    ("first", "second"),
    [("modal(true);", ""), ("modal(false);", "modal(true);"), ("", "")],
    ids=["edited", "new", "gone"],
)
def test_a_caller_of_which_the_result_says_nothing(tmp_path, computed, first, second):
    def text(first, second):
        return '#include "modal.h"\n' + function("first", first) + function("second", second)

    modal = function("modal", MAD, f"if (!fast) {{ {NOP} }}", STORE).replace("()", "(bool fast)", 1)
    files = {SHARED: text("modal(false);", ""), f"{WH}/modal.h": modal}
    assert after_edit(tmp_path, computed, text(first, second), files)[0] == {"modal.h"}


def test_a_declaration_that_arrives_in_a_file_that_was_not_parsed(tmp_path, computed):
    user = '#include "shared.h"\n' + function("user", MAD, "TTI_SFPSTORE(chosen, 0, 0, 0);")
    files = {
        SHARED: "constexpr int other = 3;\n",
        f"{WH}/far/far.h": "constexpr int chosen = 4;\n",
        f"{WH}/user.h": user,
    }
    assert after_edit(tmp_path, computed, "constexpr int chosen = 3;\n", files)[1] == {"user.h"}


def test_the_base_of_many_edits_stays_in_the_cache(tmp_path, computed):
    tree = checkout(tmp_path, FILES)
    audited(tmp_path)
    for number in range(6):
        tree.write({SHARED: shared(f"TTI_SFPLOADI(7, 0, {number});")})
        audited(tmp_path)
        tree.write(FILES)
        computed.clear()
        audited(tmp_path)
        assert computed == []


_ODDITIES = (
    *("int op1_0 = 0;", "// op0_1 op2_0", "CALL();", "JOIN(op0, _0)<true>();", "auto address = &op0_0<true>;"),
    *(
        "TTI_SFPSTORE(row0(), 0, 3, 0);",
        "TTI_SFPMAD(0, 1, 2, row1(), 0);",
        "unknown();",
        "addr_mod_t{}.set(ADDR_MOD_1);",
    ),
    *("#undef CALL\n#define CALL() TTI_SFPNOP", "}\ninline void split() {", "{", "/*", "*/", "@", "\n\n"),
)


def random_functions(chance):
    """For each file, how to write each of its functions anew."""
    writers, callees = {}, []
    for number in range(chance.randint(3, 5)):
        own = writers[f"{WH}/sfpu/op{number}.h"] = [
            lambda n=number: f"constexpr int row{n}() {{\nreturn {chance.choice('34')};\n}}\n"
        ]
        for name in [f"op{number}_init"] * chance.randint(0, 1) + [f"op{number}_{at}" for at in range(4)]:
            visible = chance.sample(callees, min(len(callees), 2))

            def write(name=name, visible=visible):
                head, *lines = function_text(chance, name, visible).split("\n")
                odd = [chance.choice(_ODDITIES if chance.random() < 0.2 else _ODDITIES[:9])] * (chance.random() < 0.3)
                return "\n".join([head, *odd, *lines])

            own.append(write)
            callees.append(name)
    return writers


def outcome(run):
    try:
        return run()
    except NoVerdictError as error:
        return str(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_of_one_function_give_the_cold_result(tmp_path, seed):
    chance = random.Random(seed)
    writers = random_functions(chance)
    parts = {path: [write() for write in own] for path, own in writers.items()}
    macros = "#define CALL() op0_1<false>()\n" + "#define JOIN(a, b) a##b\n" * (seed % 3 == 0)

    def text(path):
        includes = [each.rpartition("/")[2] for each in ("/macros.h", *writers) if each < path]
        return "#pragma once\n" + "".join(f'#include "{each}"\n' for each in includes) + "".join(parts[path])

    tree = checkout(tmp_path, {f"{WH}/macros.h": macros} | {path: text(path) for path in parts})
    held = IncrementalAudit(AuditOptions(base=tmp_path, offline=True, use_cache=False, jobs=1))
    assert outcome(held.audit) == outcome(lambda: audited(tmp_path))
    for _ in range(5):
        path = chance.choice(sorted(parts))
        at = chance.randrange(len(parts[path]))
        parts[path][at] = writers[path][at]()
        tree.write({path: text(path)})
        held.update(path, text(path))
        cold = outcome(lambda: audited(tmp_path, use_cache=False))
        assert outcome(lambda: audited(tmp_path)) == cold
        assert outcome(held.audit) == cold
