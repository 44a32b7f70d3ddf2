"""An audit that is held runs again only what an edited function can affect, and gives the result of a cold one."""

import os
import random

import pytest

from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.runs import Runner
from tests.audit.test_outlines import outcome, random_functions
from tests.audit.trees import BH, WH, audited, checkout, hazards
from tests.review.checkout import MAD, NOP, STORE, function

SEEDS = range(int(os.environ.get("SEEDS", 12)))
SHARED = f"{WH}/sfpu/shared.h"
USERS = {
    f"{WH}/users.h": '#include "shared.h"\n'
    + "".join(function(f"uses_{name}", MAD, f"{name}();", STORE) for name in ("first", "edited", "last"))
}


def shared(*statements, between=""):
    return "#pragma once\n" + function("first", NOP) + function("edited", *statements) + between + function("last", NOP)


class Held:
    def __init__(self, root, files):
        self.tree = checkout(root, files)
        self.audit = IncrementalAudit(AuditOptions(base=root, offline=True, use_cache=False, jobs=1))
        outcome(self.audit.audit)
        self.run = []

    def edit(self, text, path=SHARED):
        self.tree.write({path: text})
        self.audit.update(path, text)
        self.run.clear()
        alone, whole = outcome(lambda: self.audit.audit([path])), outcome(self.audit.audit)
        run = set(self.run)
        assert whole == outcome(lambda: audited(self.tree.root, use_cache=False))
        cold = IncrementalAudit(self.audit.options)
        assert alone == outcome(lambda: cold.audit([path]))
        return whole, run


@pytest.fixture
def hold(tmp_path, monkeypatch):
    def hold(text, others=USERS):
        held, original = Held(tmp_path, {SHARED: text} | others), Runner._run

        def recording(self, function, way):
            held.run.append(function.name)
            return original(self, function, way)

        outcome(lambda: held.audit.audit([SHARED]))
        monkeypatch.setattr(Runner, "_run", recording)
        return held

    return hold


@pytest.mark.parametrize("typed", ["", f"{NOP} TTI_SFPNO", "TTI_SFPLOADI(7, 0, 1);", 'note("text");'])
def test_an_edit_within_a_line_runs_the_function_and_its_callers(hold, typed):
    assert hold(shared(NOP)).edit(shared(typed))[1] - {"edited"} == {"uses_edited"}


def test_a_new_line_also_runs_what_it_moves(hold):
    assert hold(shared(NOP)).edit(shared(NOP, NOP))[1] == {"edited", "uses_edited", "last", "uses_last"}


def test_a_comment_between_functions_runs_nothing(hold):
    assert hold(shared(NOP, between="// one\n")).edit(shared(NOP, between="// another\n"))[1] == set()


def test_a_hazard_comes_and_goes(hold):
    held = hold(shared(NOP))
    assert hazards(held.edit(shared(""))[0]) == [(f"{WH}/users.h", "wh")]
    assert hazards(held.edit(shared(NOP))[0]) == []


def test_an_address_mode_that_is_set_in_another_function(hold):
    def text(statement):
        return function("mode_init", statement) + function("load", "TTI_SFPLOAD(0, 0, 1, 0);")

    path = f"{BH}/sfpu/modes.h"
    held = hold(shared(), {path: text(NOP)})
    assert [each.rule for each in held.edit(text(""), path)[0].findings] == ["ADDRMOD-UNSET"]
    assert held.edit(text("addr_mod_t{}.set(ADDR_MOD_1);"), path)[0].findings == []


def test_an_overload_that_starts_to_record(hold):
    def text(statement):
        overloads = function("fill", "lltt::record(4, 1);", NOP) + function("fill", "helper();").replace(
            "()", "(int)", 1
        )
        return function("helper", statement) + overloads + function("rows", "lltt::replay(0, 1);")

    user = {f"{WH}/user.h": '#include "shared.h"\n' + function("user", MAD, "rows();")}
    assert hazards(hold(text(NOP), user).edit(text(f"lltt::record(0, 1); {STORE}"))[0])


def test_a_name_keeps_its_meaning_when_the_text_before_it_grows(hold):
    def text(statement):
        spaces = "namespace a { constexpr int row = 3; }\nnamespace b { constexpr int row = 4; }\n"
        store = "TTI_SFPSTORE(row, 0, 0, 0);"
        inside = function("late", MAD, store)
        return f"{spaces}{function('edited', statement)}using namespace b;\nnamespace a {{\n{inside}}}\n" + function(
            "outside", MAD, store
        )

    held = hold(text(""), {})
    for count in range(1, 12):
        sites = held.edit(text("TTI_SFPLOAD(row, 0, 3, 0);" + " " * 9 * count))[0].sites
        assert [site.line for site in sites if site.verdict == "LATENCY-HAZARD"] == [11]


def test_a_qualifier_that_arrives_in_a_body_renews_the_look_up(hold):
    def text(statement):
        return "constexpr int row = 3;\n" + function("edited", NOP, statement) + function("last", NOP)

    body = function("user", MAD, "TTI_SFPSTORE(unseen::row, 0, 0, 0);", "last();")
    held = hold(text(""), {f"{WH}/user.h": '#include "shared.h"\n' + body})
    assert held.edit(text("int other;"))[1] == {"edited"}
    assert held.edit(text("int unseen;"))[1] == {"edited", "user"}


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_of_one_line_give_the_cold_result(tmp_path, seed):
    chance = random.Random(seed)
    writers = random_functions(chance)
    parts = {path: [write().split("\n") for write in own] for path, own in writers.items()}

    def text(path):
        includes = [each.rpartition("/")[2] for each in ("/macros.h", *writers) if each < path]
        own = "".join("\n".join(lines) for lines in parts[path])
        return "#pragma once\n" + "".join(f'#include "{each}"\n' for each in includes) + own

    held = Held(tmp_path, {f"{WH}/macros.h": "#define CALL() op0_1<false>()\n"} | {path: text(path) for path in parts})
    for _ in range(6):
        path = chance.choice(sorted(parts))
        at = chance.randrange(len(parts[path]))
        lines, others = parts[path][at], writers[path][at]().split("\n")[1:-2]
        typed = chance.choice([each for each in others if each.endswith(";")] or [""])
        typed = typed[: chance.randrange(len(typed) + 1)] if chance.random() < 0.2 else typed
        place = chance.choice([index for index, each in enumerate(lines) if each.endswith(";")] or [1])
        lines[place : place + (chance.random() < 0.8)] = [typed]
        held.edit(text(path), path)
