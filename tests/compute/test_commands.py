"""How kernels are chosen, and how their findings pass through the rest of the tool."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.kernels import memory
from hazard_audit.audit.options import AuditOptions
from tests.compute.conftest import HEAD, TREE, kernel_text

RIGHT = kernel_text("log_tile_init();\nlog_tile(0);")
WRONG = kernel_text("log_tile_init();\nsqrt_tile_init();\nlog_tile(0);")
WITH_HEADER = kernel_text("log_tile_init();\nprepare();\nlog_tile(0);", '#include "own.h"')
HARMLESS, HARMFUL = "inline void prepare() {}\n", "inline void prepare() { sqrt_tile_init(); }\n"


@pytest.fixture
def audit(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: run("check", "--offline", "--arch=wh", *words)


def write(**texts):
    for name, text in texts.items():
        Path(name.replace("_", ".")).write_text(text)


def failing(result):
    findings = json.loads(result.stdout)["findings"]
    return sorted(each["kernel"] for each in findings if each["fails"] and each["kernel"])


def commit():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "--all"], ["commit", "--message=base"]):
        subprocess.run(["git", *identity, *command], check=True, capture_output=True)


def test_with_no_tree_the_message_says_how_to_get_one(audit):
    write(a_cpp=WRONG)
    result = audit("a.cpp")
    assert result.exit_code != 0
    assert "pass --tree DIR" in result.stderr
    assert "pip install" in result.stderr


def test_a_folder_that_holds_no_library_is_refused(audit):
    write(a_cpp=WRONG)
    Path("empty").mkdir()
    result = audit("a.cpp", "--tree=empty")
    assert (result.exit_code, "neither a tt-metal checkout" in result.stderr) == (2, True)


def test_the_tree_may_be_the_folder_that_pip_installed_into(audit):
    write(a_cpp=WRONG)
    shutil.copytree(TREE, "ttnn-tree/ttnn")
    assert failing(audit("a.cpp", "--tree=ttnn-tree", "--format=json")) == ["a.cpp"]


def test_a_folders_kernels_are_counted_or_audited(audit):
    shutil.copytree(TREE, ".", dirs_exist_ok=True)
    write(a_cpp=WRONG, b_cpp=RIGHT, c_cpp=WRONG)
    assert "3 compute kernels as wholes, which --kernels audits" in audit().stdout
    assert failing(audit("--kernels", "--format=json")) == ["a.cpp", "c.cpp"]


def test_the_configuration_gives_tree_kernels_and_include_folders(audit):
    Path("common").mkdir()
    Path("common/own.h").write_text(HARMFUL)
    Path("src").mkdir()
    Path("src/a.cpp").write_text(WITH_HEADER)
    Path("hazard-audit.toml").write_text(f"tree = '{TREE}'\nkernels = true\ninclude-folders = ['common']\n")
    assert failing(audit("src", "--format=json")) == ["src/a.cpp"]


@pytest.mark.parametrize(("folder", "expected"), [("harmless", []), ("harmful", ["a.cpp"])])
def test_an_include_folder_is_searched(audit, folder, expected):
    write(a_cpp=WITH_HEADER)
    for name, text in (("harmless", HARMLESS), ("harmful", HARMFUL)):
        Path(name).mkdir()
        Path(name, "own.h").write_text(text)
    assert failing(audit("a.cpp", "--tree", TREE, "-I", folder, "--format=json")) == expected


@pytest.mark.parametrize("is_inside", [True, False])
@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        ({"a_cpp": WRONG}, ["a.cpp"]),
        ({"own_h": HARMFUL}, ["b.cpp"]),
        ({"new_cpp": WRONG}, ["new.cpp"]),
        ({"old_cpp": f"// moved down\n{WRONG}"}, []),
    ],
)
def test_against_a_base_only_what_a_change_adds_fails(audit, is_inside, edit, expected):
    if is_inside:
        shutil.copytree(TREE, ".", dirs_exist_ok=True)
    write(a_cpp=RIGHT, b_cpp=WITH_HEADER, own_h=HARMLESS, old_cpp=WRONG)
    commit()
    write(**edit)
    assert failing(audit("--base=HEAD", "--format=json", *([] if is_inside else ["--tree", TREE]))) == expected


@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_a_changed_kernel_that_git_is_told_to_trust(audit, mark):
    write(a_cpp=RIGHT, b_cpp=RIGHT)
    commit()
    subprocess.run(["git", "update-index", mark, "a.cpp", "b.cpp"], check=True)
    write(a_cpp=WRONG)
    result = audit("--base=HEAD", "--format=json", "--tree", TREE)
    assert (failing(result), json.loads(result.stdout)["coverage"]["kernels_audited"]) == (["a.cpp"], 1)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_changed_kernel_in_a_submodule(audit, monkeypatch, is_committed):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    write(a_cpp=RIGHT, b_cpp=RIGHT)
    commit()
    monkeypatch.chdir("..")
    commit()
    monkeypatch.chdir("inner")
    write(a_cpp=WRONG)
    if is_committed:
        commit()
    monkeypatch.chdir("..")
    result = audit("--base=HEAD", "--format=json", "--tree", TREE)
    assert (failing(result), json.loads(result.stdout)["coverage"]["kernels_audited"]) == (["inner/a.cpp"], 1)


def test_a_suppression_goes_on_the_tile_call(check):
    comment = "// hazard-audit: ignore[STATE-CLOBBER, wh, bh] the constant is wanted"
    report = check(WRONG.replace("log_tile(0);", f"log_tile(0); {comment}"))
    assert (len(report["findings"]), len(report["suppressed"])) == (0, 2)


def test_a_baseline_accepts_one_kernels_fault_and_not_anothers(audit):
    words = (".", "--kernels", "--tree", TREE, "--baseline=known.json")
    write(a_cpp=WRONG)
    audit(*words, "--write-baseline")
    write(a_cpp=f"\n\n{WRONG}", b_cpp=WRONG)
    assert failing(audit(*words, "--format=json")) == ["b.cpp"]


@pytest.mark.parametrize(
    ("name", "place"),
    [("concise", "a.cpp:7"), ("github", "file=a.cpp,line=7"), ("sarif", '"uri": "a.cpp"'), ("text", "--> a.cpp:7")],
)
def test_each_format_points_at_the_tile_call(audit, name, place):
    write(a_cpp=WRONG)
    result = audit("a.cpp", "--tree", TREE, f"--format={name}")
    assert (result.exit_code, "STATE-CLOBBER" in result.stdout) == (1, True)
    assert place in re.split(r'(?:--> |"uri": )\S*sfpu.h', result.stdout)[0]


def test_a_finding_inside_one_library_call_only_warns(check):
    (finding,) = check(kernel_text("square_tile_init();\nsquare_tile(0);"))["findings"]
    assert (finding["rule"], finding["in_library"], finding["fails"]) == ("WH-MAD", True, False)


def test_fix_edits_the_kernel_and_never_the_tree(run, audit):
    shutil.copytree(TREE, "tree")
    write(a_cpp=kernel_text("square_tile(0);\nlog_tile(0);\nTTI_SFPMUL(0, 0, 9, 1, 0);\nTTI_SFPSTORE(1, 0, 3, 0);"))
    diff = run("fix", "a.cpp", "--tree=tree", "--offline", "--diff").stdout
    assert [line for line in diff.splitlines() if line.startswith("+++")] == ["+++ b/a.cpp"]


def test_an_entry_that_the_host_calls_is_audited(check):
    report = check(f"{HEAD}TT_KERNEL void compute(uint32_t tiles) {{ log_tile(tiles); }}\n", "--arch=wh")
    assert [each["rule"] for each in report["findings"]] == ["STATE-MISSING"]


def test_one_kernels_macros_and_names_do_not_reach_another(audit):
    for name, init in (("a", "log"), ("b", "sqrt"), ("c", "log")):
        before = f"#define INIT {init}_tile_init\ninline void prepare() {{ INIT(); }}"
        Path(f"{name}.cpp").write_text(kernel_text("prepare();\nlog_tile(0);", before))
    assert failing(audit(".", "--kernels", "--tree", TREE, "--format=json")) == ["b.cpp"]


def test_the_cache_follows_the_kernel_its_header_and_the_library(audit):
    shutil.copytree(TREE, "tree")
    words = ("a.cpp", "--tree=tree", "--format=json")
    write(a_cpp=WITH_HEADER, own_h=HARMLESS)
    assert failing(audit(*words)) == []
    write(own_h=HARMFUL)
    assert failing(audit(*words)) == failing(audit(*words)) == ["a.cpp"]
    library = Path("tree/tt_metal/hw/inc/api/compute/sfpu.h")
    library.write_text(library.read_text().replace("2.0f", "0.6931472f"))
    assert failing(audit(*words)) == []


@pytest.mark.parametrize(("name", "rules"), [("STALL_PACK", ["ENC-WAIT"]), ("PACK", [])])
def test_a_wrong_name_that_a_kernel_passes_to_a_wait_is_found(check, name, rules):
    wait = "template <uint32_t UNIT> void wait_for() { TTI_STALLWAIT(p_stall::STALL_SYNC, UNIT); }"
    report = check(kernel_text(f"PACK(wait_for<p_stall::{name}>());", before=wait), "--arch=wh")
    assert [each["rule"] for each in report["findings"]] == rules


@pytest.mark.parametrize("share", [10**9, 0], ids=["without walks", "afresh"])
def test_what_a_worker_drops_changes_no_finding(audit, monkeypatch, share):
    write(a_cpp=WRONG, b_cpp=RIGHT, c_cpp=kernel_text("square_tile(0);\nlog_tile(0);"), d_cpp=WRONG)
    words = (".", "--kernels", "--tree", TREE, "--no-cache", "--format=json")
    kept = json.loads(audit(*words).stdout)
    monkeypatch.setattr(memory, "_OBJECTS_BETWEEN_COLLECTIONS", 0)
    monkeypatch.setattr(memory, "_MOST_KEPT", 1)
    monkeypatch.setattr(memory, "_SHARE_WITHOUT_WALKS", share)
    dropped = json.loads((result := audit(*words)).stdout)
    assert failing(result) == ["a.cpp", "c.cpp", "c.cpp", "d.cpp"]
    assert (dropped["findings"], dropped["sites"]) == (kept["findings"], kept["sites"])


def test_a_loop_in_a_shared_header_learns_nothing_from_another_kernel(audit):
    loop = "for (uint32_t i = 0; i < n; i++) { if (changes) on = on * 3 + i; tile_regs_commit(); }"
    helper = f"template <bool changes> void run(uint32_t n) {{ uint32_t on = 0; {loop} if (on) sqrt_tile_init(); }}"
    write(own_h=f"{HEAD}{helper}\n")
    for name, changes in (("a", "true"), ("b", "false")):
        text = kernel_text(f"log_tile_init();\nrun<{changes}>(n);\nlog_tile(0);", '#include "own.h"')
        Path(f"{name}.cpp").write_text(text)
    report = json.loads(audit(".", "--kernels", "--tree", TREE, "--format=json").stdout)
    assert [each["kernel"] for each in report["findings"]] == ["a.cpp"]


def test_a_named_kernel_reads_only_the_library_and_what_it_includes(audit, tmp_path):
    shutil.copytree(TREE, tmp_path, dirs_exist_ok=True)
    Path("ttnn/ops").mkdir(parents=True)
    for name, text in {"kernel.cpp": WITH_HEADER, "own.h": HARMFUL, "other.cpp": WRONG}.items():
        Path("ttnn/ops", name).write_text(text)
    options = AuditOptions(paths=(Path("ttnn/ops/kernel.cpp"),), base=tmp_path, offline=True, use_cache=False)
    whole = IncrementalAudit(options)
    narrow = IncrementalAudit.of_its_paths(options, whole.rules)
    assert whole.workspace.files.keys() - narrow.workspace.files.keys() == {"ttnn/ops/other.cpp"}
    assert narrow.audit().findings == whole.audit().findings != []


def test_another_kernels_overload_is_never_called(audit, tmp_path):
    shutil.copytree(TREE, tmp_path, dirs_exist_ok=True)
    Path("ttnn/ops").mkdir(parents=True)
    Path("ttnn/ops/rows.h").write_text("struct Rows { int count; };\n")
    for name, inside in {"right.cpp": "", "wrong.cpp": "sqrt_tile_init();"}.items():
        before = f'#include "rows.h"\nvoid prepare(Rows) {{ {inside} }}'
        Path("ttnn/ops", name).write_text(kernel_text("log_tile_init();\nprepare(Rows{});\nlog_tile(0);", before))
    findings = json.loads(audit("--kernels", "--format=json", "ttnn").stdout)["findings"]
    assert [each["kernel"] for each in findings if each["kernel"]] == ["ttnn/ops/wrong.cpp"]
