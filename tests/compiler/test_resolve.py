import os
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from hazard_audit.common.errors import UserError
from hazard_audit.common.locations import user_cache
from hazard_audit.compiler.resolve import resolve_rules
from hazard_audit.compiler.store import RuleStore
from tests.compiler.descriptions import FOLDER, SMALL, checkout, derive, gcc_tree, sets, where, write_files

COMMIT_7_69 = "48ba20142caff040b310a60b97df425ed0c10e23"
FORMAT_1 = Path(__file__).with_name("format_1_table.json").read_text()


def test_a_pin_finds_its_shipped_table(tmp_path):
    resolved = resolve_rules(checkout(tmp_path, "7.69.0"), offline=True)
    assert (resolved.origin, resolved.pinned, resolved.pin_path) == ("shipped", True, "tt_metal/sfpi-version")
    assert resolved.gcc_commit == resolved.table.gcc_commit == COMMIT_7_69
    assert sets(resolved.table, "bh") == {
        "static": "SFPSHFT2",
        "dynamic": "SFPADD SFPADDI SFPLUT SFPLUTFP32 SFPMAD SFPMUL SFPMUL24 SFPMULI",
        "errata": "SFPAND SFPCONFIG SFPIADD SFPOR SFPSHFT SFPSHFT2 SFPSWAP",
    }


def test_sfpi_overrides_the_pin(tmp_path):
    resolved = resolve_rules(checkout(tmp_path, "7.69.0"), sfpi="7.37.0", offline=True)
    assert (resolved.sfpi_version, resolved.pinned_version, resolved.pinned) == ("7.37.0", "7.69.0", False)
    assert where(resolved.table, "static", "SFPSWAP") == "wh bh qsr"


@pytest.mark.parametrize("version", ["7.70.0", "7.69.0-branch", "v7.69.0", "7.69"])
def test_no_neighbouring_version_stands_in(tmp_path, version):
    resolved = resolve_rules(checkout(tmp_path, version), offline=True)
    assert resolved.table is None
    assert all(word in resolved.problem for word in (version, "GITHUB_TOKEN", "--gcc-src", "--sfpi", "7.37.0, 7.69.0"))


def test_without_a_pin_there_are_no_rules(tmp_path):
    assert "no sfpi pin" in resolve_rules(None).problem
    resolved = resolve_rules(checkout(tmp_path, "$X"))
    assert (resolved.table, len(resolved.warnings)) == (None, 1)


def test_a_stored_table_loads_neither_the_reader_nor_the_network_client():
    script = (
        "import sys; from hazard_audit.compiler.resolve import resolve_rules;"
        "print(resolve_rules(None, sfpi='7.69.0').origin, {'requests', 'tree_sitter'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["shipped", "set()"]


def test_a_source_tree_comes_first_and_is_never_cached(tmp_path):
    resolved = resolve_rules(checkout(tmp_path / "metal", "7.69.0"), gcc_src=gcc_tree(tmp_path / "gcc tréé"))
    assert (resolved.origin, resolved.pinned, resolved.gcc_commit) == ("gcc-src", False, None)
    assert sets(resolved.table, "wh") == {"dynamic": "SFPABS"}
    assert not list(user_cache().iterdir())


def test_a_git_tree_is_the_pinned_compiler_only_while_it_is_unchanged(tmp_path):
    tree, root = gcc_tree(tmp_path / "sfpi/gcc"), checkout(tmp_path / "metal", "9.0.0")
    git = ["git", "-C", tree, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    environment = {"PATH": os.environ["PATH"]}
    for arguments in (["init"], ["add", "."], ["commit", "-m", "rules"], ["rev-parse", "HEAD"]):
        commit = subprocess.check_output(git + arguments, text=True, env=environment).strip()
    RuleStore(user_cache()).save_tags({"9.0.0": commit}, "a test")

    clean = resolve_rules(root, gcc_src=tree.parent)
    (tree / FOLDER / "rvtt.md").write_text(SMALL + ";; edited")
    edited = resolve_rules(root, gcc_src=tree)
    assert (clean.pinned, clean.sfpi_version, clean.gcc_commit) == (True, "9.0.0", commit)
    assert (edited.pinned, edited.sfpi_version, edited.gcc_commit) == (False, None, None)


def test_a_damaged_source_tree_does_not_fall_back_on_the_pin(tmp_path):
    resolved = resolve_rules(checkout(tmp_path / "metal", "7.69.0"), gcc_src=gcc_tree(tmp_path / "gcc", SMALL[:-5]))
    assert resolved.table is None
    assert "rvtt.md:11" in resolved.problem


def test_bad_usage_is_an_error(tmp_path):
    with pytest.raises(UserError, match="not a folder"):
        resolve_rules(None, gcc_src=tmp_path / "nowhere")
    with pytest.raises(UserError, match="holds no gcc/config"):
        resolve_rules(None, gcc_src=tmp_path)
    with pytest.raises(UserError, match="not an sfpi version"):
        resolve_rules(None, sfpi="../x")


def test_a_table_stored_in_format_1_opens_and_comes_before_the_shipped_one():
    write_files(user_cache(), {f"rules/{COMMIT_7_69}.json": FORMAT_1})
    resolved = resolve_rules(None, sfpi="7.69.0", offline=True)
    expected = derive(SMALL, {"sfpu-ops-wh.h": "#define TT_OP_WH_SFPABS(d) TT_OP_WH(0x7d, ((d) << 4))"})
    assert (resolved.origin, resolved.table) == ("cache", replace(expected, gcc_commit=COMMIT_7_69))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        (f"rules/{COMMIT_7_69}.json", FORMAT_1[:200], "damaged"),
        (f"rules/{COMMIT_7_69}.json", "", "damaged"),
        (f"rules/{COMMIT_7_69}.json", FORMAT_1.replace(COMMIT_7_69, "0" * 40), "another commit"),
        (f"rules/{COMMIT_7_69}.json", FORMAT_1.replace('"qsr"', '"bh"'), "an architecture is missing"),
        (f"rules/{COMMIT_7_69}.json", '{"format": 99}', "newer hazard-audit"),
        ("tags.json", '{"format": 1, "derived_from": "", "tags": {"7.69.0": "../x"}}', "names no commit"),
    ],
    ids=["cut", "empty", "commit", "architecture", "newer", "tags"],
)
def test_a_bad_cache_file_is_named_and_passed_over(name, text, cause):
    write_files(user_cache(), {name: text})
    resolved = resolve_rules(None, sfpi="7.69.0", offline=True)
    [warning] = resolved.warnings
    assert resolved.origin == "shipped"
    assert name in warning and cause in warning
