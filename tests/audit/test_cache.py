"""However an audit is cached, narrowed or shared out, it gives the result of a cold run on the whole checkout."""

import itertools
import os
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.locations import user_cache
from tests.audit.trees import BH, WH, audited, checkout, hazards, many_kernels
from tests.review.checkout import MAD, NOP, PIN, STORE, function

SWAP = "TTI_SFPSWAP(0, 3, 4, 1);"
FILES = {
    f"{WH}/callee.h": function("finish", NOP, STORE),
    f"{WH}/uses_callee.h": '#include "callee.h"\n' + function("uses_callee", MAD, "finish();"),
    f"{WH}/leaf.h": function("leaf", MAD),
    f"{WH}/caller.h": '#include "leaf.h"\n' + function("caller", "leaf();", NOP, STORE),
    f"{WH}/macro.h": f"#define PAD() {NOP}\n",
    f"{WH}/uses_macro.h": '#include "macro.h"\n' + function("uses_macro", MAD, "PAD()", STORE),
    "tt_metal/tt-llk/common/constant.h": "constexpr int STORED = 4;\n",
    f"{WH}/uses_constant.h": '#include "constant.h"\n' + function("constant", MAD, "TTI_SFPSTORE(STORED, 0, 0, 0);"),
    f"{WH}/uses_define.h": "#ifndef KEPT\n#define KEPT 4\n#endif\n"
    + function("define", MAD, "TTI_SFPSTORE(KEPT, 0, 0, 0);"),
    f"{WH}/init.h": function("rows_init", "lltt::record(0, 2);", NOP, STORE),
    f"{WH}/replays.h": '#include "init.h"\n' + function("rows", MAD, "lltt::replay(0, 2);"),
    f"{WH}/driver.h": '#include "replays.h"\n' + function("driver", "rows_init();", "rows();"),
    f"{WH}/writers.h": "#define QUICK inline void rest(int) {}\n#define OWN\n#define JOIN(a, b) a##b\n",
    f"{WH}/written.h": '#include "writers.h"\nOWN\n',
    f"{WH}/overloaded.h": f'#include "written.h"\ninline void rest(long) {{ {NOP} }}\n'
    + function("overloaded", MAD, "rest(1);", STORE),
    f"{WH}/unrelated.h": function("unrelated", MAD, NOP, STORE),
    f"{BH}/erratum.h": function("erratum", MAD, NOP, SWAP),
}
BYSTANDERS = {"unrelated.h", "erratum.h"}


def without_nop(path):
    return {path: FILES[path].replace(NOP, "")}


def moved(old, new):
    return {old: None, new: FILES[old]}


# Each edit, and the verdicts that it changes: the worst in each file, or None for a file that no longer has any.
HAZARD, UNCERTAIN = "LATENCY-HAZARD", "UNCERTAIN"
EDITS = {
    "a callee": (without_nop(f"{WH}/callee.h"), {"uses_callee.h": HAZARD}),
    "a caller": (without_nop(f"{WH}/caller.h"), {"leaf.h": HAZARD}),
    "a macro": ({f"{WH}/macro.h": "#define PAD()\n"}, {"uses_macro.h": HAZARD, "macro.h": None}),
    "a constant": ({"tt_metal/tt-llk/common/constant.h": "constexpr int STORED = 3;\n"}, {"uses_constant.h": HAZARD}),
    "a recording": (
        {f"{WH}/init.h": function("rows_init", "lltt::record(0, 2);", STORE, NOP)},
        {"replays.h": HAZARD},
    ),
    "a macro that declares": ({f"{WH}/written.h": '#include "writers.h"\nQUICK\n'}, {"overloaded.h": HAZARD}),
    "one that comes to declare": (
        {f"{WH}/writers.h": FILES[f"{WH}/writers.h"].replace("OWN", "OWN QUICK")},
        {"overloaded.h": HAZARD},
    ),
    "a pasted declaration": (
        {f"{WH}/written.h": '#include "writers.h"\ninline void JOIN(re, st)(int) {}\n'},
        {"overloaded.h": HAZARD},
    ),
    "a nearer header": ({f"{WH}/constant.h": "constexpr int STORED = 3;\n"}, {"uses_constant.h": HAZARD}),
    "a new caller": ({f"{WH}/new.h": function("fresh", "leaf();", STORE)}, {"leaf.h": HAZARD, "new.h": "SAFE"}),
    "a new caller with no instruction": ({f"{WH}/bare.h": function("bare", "leaf();")}, {"leaf.h": UNCERTAIN}),
    "a call removed": ({f"{WH}/caller.h": function("caller", NOP)}, {"leaf.h": UNCERTAIN}),
    "a deleted caller": ({f"{WH}/caller.h": None}, {"leaf.h": UNCERTAIN, "caller.h": None}),
    "a deleted callee": ({f"{WH}/callee.h": None}, {"uses_callee.h": UNCERTAIN, "callee.h": None}),
    "a callee that turns binary": ({f"{WH}/callee.h": b"\0\1"}, {"uses_callee.h": UNCERTAIN, "callee.h": None}),
    "a moved callee": (moved(f"{WH}/callee.h", f"{WH}/inner/callee.h"), {}),
    "a caller moved to another architecture": (moved(f"{WH}/caller.h", f"{BH}/caller.h"), {"leaf.h": UNCERTAIN}),
}


@pytest.fixture
def tree(tmp_path):
    return checkout(tmp_path, FILES)


def worst_by_file(result):
    ordered = sorted(result.sites, key=lambda site: ["SAFE", UNCERTAIN, HAZARD].index(site.verdict))
    return {Path(site.path).name: site.verdict for site in ordered}


def changes(before, after):
    old, new = worst_by_file(before), worst_by_file(after)
    return {name: new.get(name) for name in old | new if old.get(name) != new.get(name)}


def test_a_second_run_computes_nothing(tree, computed):
    first = audited(tree.root)
    assert BYSTANDERS.issubset(computed)
    computed.clear()
    assert audited(tree.root) == first
    assert computed == []


@pytest.mark.parametrize(("edit", "expected"), EDITS.values(), ids=EDITS)
def test_an_edit_gives_the_cold_result_and_spares_other_files(tree, computed, edit, expected):
    before = audited(tree.root)
    tree.write(edit)
    computed.clear()
    warm = audited(tree.root)
    assert computed
    assert BYSTANDERS.isdisjoint(computed)
    assert warm == audited(tree.root, use_cache=False)
    assert changes(before, warm) == expected


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations(list(EDITS)))
def test_edits_in_any_order_give_the_cold_result(tmp_path_factory, order):
    tree = checkout(tmp_path_factory.mktemp("tree"), FILES)
    for name in order:
        tree.write({path: text for path, text in EDITS[name][0].items() if text or (tree.root / path).exists()})
        assert audited(tree.root) == audited(tree.root, use_cache=False), name


def test_an_edit_is_noticed_when_size_and_time_stay_the_same(tree):
    path = tree.root / "tt_metal/tt-llk/common/constant.h"
    before, stamp = audited(tree.root), path.stat()
    tree.write(EDITS["a constant"][0])
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert changes(before, audited(tree.root)) == {"uses_constant.h": HAZARD}


def test_undoing_an_edit_computes_nothing(tree, computed):
    before = audited(tree.root)
    tree.write(EDITS["a callee"][0])
    audited(tree.root)
    tree.write(FILES)
    computed.clear()
    assert audited(tree.root) == before
    assert computed == []


def test_a_new_macro_that_is_named_like_an_instruction(tree):
    tree.write({f"{WH}/lookalike.h": function("lookalike", MAD, "TTI_SPACER(1);", STORE)})
    before = audited(tree.root)
    tree.write({f"{WH}/spacer.h": "#define TTI_SPACER(count)\n"})
    warm = audited(tree.root)
    assert warm == audited(tree.root, use_cache=False)
    assert changes(before, warm) == {"lookalike.h": HAZARD}


def test_a_new_pin(tree):
    """The older compiler knows of no scoreboard on Blackhole, so it would pad this pair."""
    tree.write({f"{BH}/stalls.h": function("stalls", MAD, STORE)})
    before = audited(tree.root)
    tree.write({PIN: "sfpi_version='7.37.0'\n"})
    warm = audited(tree.root)
    assert warm == audited(tree.root, use_cache=False)
    assert (len(before.conflicts), len(warm.conflicts)) == (0, 1)


def test_a_pin_without_rules_does_not_inherit_verdicts(tree):
    audited(tree.root)
    tree.write({PIN: "sfpi_version='99.0.0'\n"})
    assert {site.verdict for site in audited(tree.root).sites} == {UNCERTAIN}


def test_a_define(tree):
    before = audited(tree.root)
    warm = audited(tree.root, defines=("KEPT=3",))
    assert warm == audited(tree.root, defines=("KEPT=3",), use_cache=False)
    assert changes(before, warm) == {"uses_define.h": HAZARD}
    assert audited(tree.root) == before


@pytest.mark.parametrize("use_cache", [True, False])
@pytest.mark.parametrize("edit", ["a callee", "a caller", "a macro", "a recording", "a new caller"])
def test_one_file_gets_the_verdicts_of_the_full_run(tree, edit, use_cache):
    tree.write(EDITS[edit][0])
    full = audited(tree.root)
    for path in sorted({site.path for site in full.sites}):
        alone = audited(tree.root, Path(path), use_cache=use_cache)
        assert alone.sites == [site for site in full.sites if site.path == path]
        ends = [(each.producer, each.consumer if each.basis != "none" else None) for each in full.findings]
        touching = [any(end and end.path == path for end in both) for both in ends]
        assert alone.findings == list(itertools.compress(full.findings, touching))


def test_one_file_that_a_distant_caller_records_and_replays_in_part(tree):
    replays = function("replays", "lltt::record(0, 3);", "middle();", "lltt::replay(0, 2);", STORE)
    tree.write({f"{WH}/body.h": function("body", STORE, MAD, NOP)})
    tree.write({f"{WH}/middle.h": '#include "body.h"\n' + function("middle", "body();")})
    assert hazards(audited(tree.root, Path(WH, "body.h"))) == []
    tree.write({f"{WH}/top.h": '#include "middle.h"\n' + replays})
    assert hazards(audited(tree.root, Path(WH, "body.h"))) == hazards(audited(tree.root)) == [(f"{WH}/body.h", "wh")]


def test_several_jobs_give_the_result_of_one_and_fill_the_cache(tmp_path, computed):
    checkout(tmp_path, FILES | many_kernels(30))
    several = audited(tmp_path, jobs=3)
    assert audited(tmp_path, jobs=1) == several
    assert computed == []  # the workers did it all
    assert audited(tmp_path, jobs=1, use_cache=False) == several
    assert len(hazards(several)) == 16


def test_workers_that_are_replaced_after_every_file_give_the_same_result(tmp_path, computed, monkeypatch):
    checkout(tmp_path, many_kernels(30))
    monkeypatch.setattr("hazard_audit.audit.workers._MOST_GROWTH", -1)
    replaced = audited(tmp_path, jobs=2, use_cache=False)
    assert computed == []
    assert replaced == audited(tmp_path, jobs=1, use_cache=False)


def test_no_cache_stores_nothing(tree):
    audited(tree.root, use_cache=False)
    assert list(user_cache().iterdir()) == []


def test_entries_of_last_year_are_removed(tree):
    audited(tree.root)
    old = [path for path in user_cache().rglob("*") if path.is_file()]
    for path in old:
        os.utime(path, (time.time() - 365 * 86400,) * 2)
    tree.write(EDITS["a callee"][0])
    assert audited(tree.root) == audited(tree.root, use_cache=False)
    assert not all(path.exists() for path in old)


def test_an_edit_spares_the_files_that_only_share_a_word_or_a_header_with_it(tree, computed):
    shared = "#pragma once\n#define ROWS 4\nnamespace ckernel {{ inline void helper() {{ {} }} }}\n"
    user = '#include "shared.h"\nusing namespace ckernel;\n' + function("rows", MAD, "TTI_SFPSTORE(ROWS, 0, 0, 0);")
    twin = f"{BH}/twin.h"
    tree.write({f"{WH}/shared.h": shared.format(NOP), f"{WH}/user.h": user, twin: function("leaf", MAD, NOP)})
    audited(tree.root)
    tree.write({f"{WH}/shared.h": shared.format(STORE), twin: function("leaf", MAD, STORE)})
    computed.clear()
    warm = audited(tree.root)
    assert {"shared.h", "twin.h", "user.h", "leaf.h"}.intersection(computed) == {"shared.h", "twin.h"}
    assert warm == audited(tree.root, use_cache=False)
    tree.write({f"{WH}/shared.h": shared.format(STORE).replace("ROWS 4", "ROWS 3")})
    assert changes(warm, audited(tree.root)) == {"user.h": HAZARD}


def test_an_error_directive_that_arrives_in_an_included_file_takes_a_build_away(tree):
    kernel = '#include "options.h"\n' + function("kernel", MAD, f"#ifndef FAST\n{NOP}\n#endif", STORE)
    tree.write({f"{WH}/options.h": "", f"{WH}/kernel.h": kernel})
    before = audited(tree.root)
    tree.write({f"{WH}/options.h": "#ifdef FAST\n#error not supported\n#endif\n"})
    assert changes(before, audited(tree.root)) == {"kernel.h": "SAFE"}


@pytest.mark.parametrize("name", ["a callee", "a caller", "a constant", "a recording", "a call removed", "a macro"])
def test_a_held_audit_takes_an_edit_and_takes_it_back(tree, name):
    held = IncrementalAudit(AuditOptions(base=tree.root, offline=True, use_cache=False, jobs=1))
    before = held.audit()
    for turn in range(12):  # past the point where it drops its evaluations
        held.update_all({path: f"{text}// {turn}\n" for path, text in EDITS[name][0].items()})
        assert changes(before, held.audit()) == EDITS[name][1]
        held.update_all({path: f"{FILES[path]}// {turn}\n" for path in EDITS[name][0]})
        assert held.audit().sites == before.sites
