import shutil

import pytest

from tests.review.checkout import (
    BH,
    MAD,
    NOP,
    OLD_HAZARD,
    OTHER_MAD,
    OTHER_STORE,
    PADDED,
    PIN,
    STORE,
    UNPADDED,
    WH,
    Checkout,
    function,
    places,
)

KERNEL, LEGACY = f"{WH}/kernel.h", f"{WH}/legacy.h"
REFORMATTED = "inline void legacy() { TTI_SFPMAD (0,1,\n\t2, /* to */ 4,0 ); TTI_SFPSTORE(\n4, 0, 0, 0); }"


@pytest.mark.parametrize(
    "change",
    [
        {"README.md": "text"},
        {LEGACY: "// note\n\n" + function("added", NOP) + OLD_HAZARD},
        {LEGACY: REFORMATTED},
        {LEGACY: b"\xef\xbb\xbf" + OLD_HAZARD.replace("\n", "\r\n").encode()},
        {LEGACY: None, f"{WH}/new place/é.h": REFORMATTED},
        {LEGACY: "", KERNEL: PADDED + OLD_HAZARD},
        {LEGACY: OLD_HAZARD.replace("legacy", "renamed")},
        {LEGACY: OLD_HAZARD.replace("4", "5")},
        {LEGACY: function("legacy", OTHER_MAD, NOP, OTHER_STORE, OTHER_MAD, OTHER_STORE)},
    ],
    ids=["unrelated", "shift", "reformat", "crlf", "file-move", "function-move", "rename", "register", "safe-twin"],
)
def test_an_old_hazard_stays_old(checkout, check, change):
    checkout.write(change)
    report = check("--base", "main", code=0)
    assert (report["findings"], report["fixed"], report["base"]["unchanged"]) == ([], [], 1)


def test_a_fingerprint_survives_a_move_and_a_reformat(checkout, check):
    [before] = check(code=1)["findings"]
    checkout.write({LEGACY: None, f"{WH}/moved.h": "\n\n" + REFORMATTED})
    [after] = check(code=1)["findings"]
    assert before["fingerprint"] == after["fingerprint"]


def test_a_deleted_nop_is_new_and_git_is_left_alone(checkout, check):
    checkout.write({KERNEL: UNPADDED, "staged.h": ""})
    checkout.git("add", "staged.h")
    before = checkout.state()
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("kernel.h", 3)]
    assert checkout.state() == before


def test_edits_are_suggested_with_a_base_or_on_request(checkout, check):
    checkout.write({KERNEL: UNPADDED, LEGACY: None})
    runs = ([], ["--suggest"], ["--base=HEAD"], ["--base=HEAD", "--no-suggest"])
    edits = [check(*arguments, code=1)["findings"][0]["edit"] for arguments in runs]
    assert [bool(edit and NOP in edit["replacement"]) for edit in edits] == [False, True, True, False]


def test_a_changed_macro_breaks_a_file_that_did_not_change(checkout, check):
    user = '#include "pad.h"\n' + function("user", MAD, "PAD();", STORE)
    checkout.commit({f"{WH}/pad.h": "#define PAD() TTI_SFPNOP\n", KERNEL: user})
    checkout.write({f"{WH}/pad.h": "#define PAD()\n"})
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("kernel.h", 4)]


def test_each_side_is_judged_by_its_own_pin(checkout, check):
    """Only the older compiler pads an SFPSWAP."""
    checkout.commit({KERNEL: function("swap", "TTI_SFPSWAP(0, 2, 3, 1);", STORE)})
    checkout.write({PIN: "sfpi_version=7.37.0\n"})
    assert places(check("--authority=compiler", "--base", "HEAD", code=1)["findings"]) == [("kernel.h", 3)]


def test_a_copy_is_new(checkout, check):
    checkout.write({f"{WH}/copy.h": OLD_HAZARD})
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("copy.h", 3)]
    assert len({found["fingerprint"] for found in check(code=1)["findings"]}) == 2


def test_a_copy_is_new_even_if_the_original_was_fixed(checkout, check):
    checkout.write({f"{WH}/copy.h": OLD_HAZARD, LEGACY: function("legacy", OTHER_MAD, NOP, OTHER_STORE)})
    report = check("--base", "HEAD", code=1)
    assert (places(report["findings"]), places(report["fixed"])) == ([("copy.h", 3)], [("legacy.h", 3)])


def test_blackhole_code_moved_to_wormhole_is_new(checkout, check):
    checkout.commit({f"{BH}/port.h": function("port", MAD, STORE)})
    checkout.git("mv", f"{BH}/port.h", f"{WH}/port.h")
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("port.h", 3)]


def test_a_fix_does_not_pay_for_an_identical_new_hazard(checkout, check):
    checkout.commit({KERNEL: function("unrolled", MAD, STORE, MAD, NOP, STORE)})
    checkout.write({KERNEL: function("unrolled", MAD, NOP, STORE, MAD, STORE)})
    report = check("--base", "HEAD", code=1)
    assert (places(report["findings"]), places(report["fixed"])) == ([("kernel.h", 6)], [("kernel.h", 3)])


def test_a_removed_hazard_does_not_pay_for_a_nop_deleted_elsewhere(checkout, check):
    twin = f"{WH}/twin.h"
    checkout.commit({KERNEL: function("two", OTHER_MAD, OTHER_STORE, MAD, NOP, STORE)})
    checkout.commit({twin: function("legacy", OTHER_MAD, NOP, OTHER_STORE)})
    checkout.write({KERNEL: function("two", MAD, STORE), LEGACY: None, twin: OLD_HAZARD})
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("kernel.h", 3), ("twin.h", 3)]


def test_assembly_is_compared_too(checkout, check):
    pair = "\tSFPMAD\tL3, L0, L1, L2, 0\n{}\tSFPSTORE\tL3, 0, 0, 3\n"
    old, new = (f"\t.type {name}, @function\n{name}:\n{pair}\tret\n" for name in ("old", "new"))
    checkout.commit({"out.s": old.format("") + new.format("\tSFPNOP\n")})
    checkout.write({"out.s": "# note\n" + old.format("").replace(", L", ",L") + new.format("")})
    report = check("out.s", "--arch=wh", "--base", "HEAD", code=1)
    assert [found["producer"]["function"] for found in report["findings"]] == ["new"]


def test_among_identical_hazards_the_added_one_is_reported(checkout, check):
    tail = ("TTI_SFPLOAD(0, 0, 0, 2);", "TTI_SFPLOAD(1, 0, 0, 4);", MAD, STORE)
    checkout.commit({KERNEL: function("unrolled", *tail)})
    checkout.write({KERNEL: function("unrolled", MAD, STORE, *tail)})
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("kernel.h", 3)]


def test_an_undecided_pair_that_becomes_a_hazard_is_new_and_the_reverse_is_no_fix(checkout, check):
    checkout.commit({KERNEL: function("padded", MAD, "unknown();", STORE)})
    checkout.commit({KERNEL: UNPADDED})
    assert places(check("--base", "HEAD~1", code=1)["findings"]) == [("kernel.h", 3)]
    checkout.git("checkout", "HEAD~1", "--", KERNEL)
    report = check("--base", "HEAD", code=0)
    assert ([found["verdict"] for found in report["findings"]], report["fixed"]) == (["UNCERTAIN"], [])


def test_the_merge_base_is_compared_not_the_branch_tip(checkout, check):
    fork = checkout.git("rev-parse", "HEAD")
    checkout.commit({LEGACY: None})
    checkout.git("switch", "--create", "topic", fork)
    base = check("--base", "main", code=0)["base"]
    assert (base["commit"], base["unchanged"]) == (fork, 1)


def test_from_a_subfolder_and_from_outside(checkout, check, monkeypatch):
    checkout.write({KERNEL: UNPADDED})
    monkeypatch.chdir(checkout.root / WH)
    assert [found["producer"]["path"] for found in check("--base", "main", code=1)["findings"]] == ["kernel.h"]
    monkeypatch.chdir(checkout.root.parent)
    (checkout.root.parent / "link").symlink_to(checkout.root)
    for path in (checkout.root, checkout.root.name, "link"):
        report = check(path, "--base", "main", code=1)
        assert (places(report["findings"]), report["fixed"]) == ([("kernel.h", 3)], [])


def test_one_file_that_moved_or_is_new(checkout, check):
    checkout.write({LEGACY: None, f"{WH}/moved.h": OLD_HAZARD, f"{WH}/added.h": function("added", MAD, STORE)})
    assert check(f"{WH}/moved.h", "--base", "HEAD", code=0)["base"]["unchanged"] == 1
    report = check(f"{WH}/added.h", "--base", "HEAD", code=1)
    assert (places(report["findings"]), report["fixed"]) == ([("added.h", 3)], [])


def test_ignored_files_and_a_sparse_checkout_are_no_change(checkout, check):
    checkout.commit({".gitignore": "generated.h\n", f"{WH}/generated.h": function("generated", MAD, STORE)})
    checkout.write({".git/info/exclude": "env/\n", "env/pyvenv.cfg": "", "env/wormhole_b0/installed.h": UNPADDED})
    checkout.git("sparse-checkout", "set", "--no-cone", "/*", "!legacy.h")
    assert check("--base", "HEAD", code=0)["fixed"] == []


def test_a_header_behind_a_link_is_read_at_the_base(checkout, check):
    user = '#include "pad.h"\n' + function("user", MAD, "PAD();", STORE)
    (checkout.root / WH / "pad.h").symlink_to("real_pad.h")
    checkout.commit({f"{WH}/real_pad.h": "#define PAD()\n", KERNEL: user})
    checkout.write({f"{WH}/real_pad.h": "#define PAD() TTI_SFPNOP\n"})
    [fixed] = check("--base", "HEAD", code=0)["fixed"]
    assert fixed["verdict"] == "LATENCY-HAZARD"


def test_a_submodule_is_compared_at_its_pinned_commit(checkout, check, tmp_path, monkeypatch):
    llk = Checkout.create(tmp_path / "llk")
    llk.commit({"tt_llk_wormhole_b0/kernel.h": PADDED, "tt_llk_wormhole_b0/legacy.h": OLD_HAZARD})
    shutil.rmtree(checkout.root / "tt_metal/tt-llk")
    checkout.git("submodule", "add", llk.root, "tt_metal/third_party/tt_llk")
    checkout.commit()
    inner = Checkout(checkout.root / "tt_metal/third_party/tt_llk")
    inner.commit({"tt_llk_wormhole_b0/kernel.h": UNPADDED})
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("kernel.h", 3)]
    monkeypatch.chdir(inner.root)
    assert places(check("--base", "HEAD~1", code=1)["findings"]) == [("kernel.h", 3)]


def test_before_the_first_commit_everything_is_new(checkout, check):
    checkout.git("update-ref", "-d", "HEAD")
    assert places(check("--base", "HEAD", code=1)["findings"]) == [("legacy.h", 3)]


@pytest.mark.parametrize("revision", ["origin/main", "main", "HEAD~1"])
def test_a_shallow_clone_is_told_a_fetch_that_works(checkout, check, refused, tmp_path, monkeypatch, revision):
    checkout.git("switch", "--create", "topic")
    checkout.commit({KERNEL: UNPADDED})
    clone = checkout.clone(tmp_path / "shallow", "--depth=1")
    monkeypatch.chdir(clone.root)
    message = refused("--base", revision)
    assert "shallow clone" in message
    assert "fetch-depth: 0" in message
    clone.git(*message.partition("history: git ")[2].split("\n")[0].split())
    assert places(check("--base", revision, code=1)["findings"]) == [("kernel.h", 3)]


def test_a_base_without_rules_gives_no_verdict(checkout, run):
    checkout.commit({PIN: "sfpi_version=0.0.1\n"})
    checkout.commit({PIN: "sfpi_version=7.69.0\n"})
    result = run("check", "--offline", "--base", "HEAD~1")
    assert result.exit_code == 3
    assert "cannot compare with HEAD~1: no compiler rules for sfpi 0.0.1" in result.stderr


def test_bad_revisions_and_no_repository(checkout, refused):
    assert "there is no revision nowhere" in refused("--base", "nowhere")
    assert "there is no revision --all" in refused("--base=--all")
    shutil.rmtree(checkout.root / ".git")
    assert "one git repository" in refused("--base", "main")


def _padded_unless(test, parameter="MODE"):
    return f"template <int {parameter}> " + function("modal", MAD, f"if constexpr (!({test})) {{ {NOP} }}", STORE)


def _calls(*modes):
    return "".join(function(f"use_{index}", f"modal<{mode}>();") for index, mode in enumerate(modes))


def _under(test):
    return function("switched", MAD, f"#if !({test})", NOP, "#endif", STORE)


@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        (_padded_unless("MODE == 7"), _padded_unless("MODE >= 7"), True),
        (_padded_unless("MODE == 7"), _padded_unless("MODE == 6"), True),
        (_padded_unless("MODE >= 7"), _padded_unless("MODE == 7"), False),
        (_padded_unless("MODE == 7"), _padded_unless("KIND == 7", "KIND"), False),
        (_padded_unless("MODE > 2") + _calls(0), _padded_unless("MODE > 2") + _calls(3), True),
        (_padded_unless("MODE > 2") + _calls(3), _padded_unless("MODE > 2") + _calls(0), False),
        (_padded_unless("MODE > 2") + _calls(3), _padded_unless("MODE > 2") + _calls(3, 4), True),
        (_padded_unless("MODE > 2") + _calls(3), _padded_unless("MODE > 2") + _calls(3, 3, 0), False),
        (_padded_unless("MODE > 2"), _padded_unless("MODE > 2") + _calls(3), False),
        (_under("A && B"), _under("A"), True),
        (_under("A"), _under("A && B"), False),
    ],
)
def test_a_hazard_is_new_where_it_occurs_in_a_new_case(checkout, check, before, after, is_new):
    checkout.write({KERNEL: before})
    checkout.commit()
    checkout.write({KERNEL: after})
    assert len(check("--base", "HEAD", code=int(is_new))["findings"]) == is_new
