import codecs
import json
import subprocess
from pathlib import Path

import pytest

from hazard_audit.audit.incremental import audit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.rewrite import suggest
from hazard_audit.rewrite.run import repair
from tests.rewrite.kernels import RULES, before_and_after, spelled

WH = (*RULES, "--arch=wh")
OPTIONS = AuditOptions((Path("k.h"),), ("wh",), sfpi="7.69.0", offline=True)
BEFORE, AFTER = before_and_after("// café\nvoid f() {\n  /* é */ MUL;\n«  PAD;\n»  USE;\n}")
STORED = [
    (b"", "utf-8", "\r\n"),
    (b"", "utf-8", "\r"),
    (b"", "latin-1", "\n"),
    (codecs.BOM_UTF8, "utf-8", "\r\n"),
    (codecs.BOM_UTF8, "latin-1", "\n"),
    (codecs.BOM_UTF16_BE, "utf-16-be", "\r\n"),
    (codecs.BOM_UTF16_LE, "utf-16-le", "\n"),
]


@pytest.mark.parametrize(("mark", "encoding", "line_end"), STORED)
def test_the_encoding_and_line_ends_are_kept(run, mark, encoding, line_end):
    before, after = (mark + text.replace("\n", line_end).encode(encoding) for text in (BEFORE, AFTER))
    Path("k.h").write_bytes(before)
    assert run("fix", "k.h", *WH).exit_code == 0
    assert Path("k.h").read_bytes() == after


def test_mixed_line_ends_stay_mixed(run):
    before, after = (text.replace("\n", "\r\n", 2).encode() for text in (BEFORE, AFTER))
    Path("k.h").write_bytes(before)
    run("fix", "k.h", *WH)
    assert Path("k.h").read_bytes() == after


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("latin-1", "\r\n")])
def test_the_diff_changes_nothing_and_git_applies_it(run, encoding, line_end):
    before, after = (text.replace("\n", line_end).encode(encoding) for text in (BEFORE, AFTER))
    (path := Path("my kérnel.h")).write_bytes(before)
    result = run("fix", "--diff", path, *WH)
    assert (result.exit_code, path.read_bytes()) == (1, before)
    assert "would fix 1 hazard in 1 file" in result.stderr
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=result.stdout_bytes, check=True)
    assert path.read_bytes() == after
    result = run("fix", "--diff", path, *WH)
    assert (result.exit_code, result.stdout) == (0, "")


def test_a_link_stays_a_link_and_the_mode_is_kept(run, write):
    (target := write(BEFORE, "real/k.h")).chmod(0o640)
    Path("link.h").symlink_to(target)
    assert run("fix", "link.h", *WH).stdout.splitlines() == [
        "link.h:3: fixed: WH-MAD on wh: 1 SFPNOP after the SFPMUL",
        "fixed 1 hazard in 1 file",
    ]
    assert Path("link.h").is_symlink()
    assert (target.read_text(encoding="utf-8"), target.stat().st_mode & 0o777) == (AFTER, 0o640)


def test_suppressed_and_undecided_pairs_are_left(run, write):
    text = "void f() {\n  MUL; // hazard-audit: ignore[WH-MAD, wh] measured\n  USE;\n  MUL;\n}\n"
    path = write(text)
    result = run("fix", "k.h", *WH)
    assert (result.exit_code, result.stdout) == (0, "no hazard to fix; 1 suppressed; 1 UNCERTAIN\n")
    assert path.read_text() == spelled(text)
    run("fix", "k.h", "--no-suppressions", *WH)
    assert path.read_text().count("TTI_SFPNOP") == 1


def test_without_compiler_rules_nothing_is_written(run, write):
    path = write(BEFORE)
    assert run("fix", "k.h", "--offline", "--sfpi", "0.0.1").exit_code == 3
    assert path.read_text(encoding="utf-8") == BEFORE


def test_one_hazard_that_must_stay_does_not_stop_the_others(run, write):
    stuck = "void g() {\n  lltt::record<lltt::Exec>(30, 2);\n  MUL;\n  USE;\n  lltt::replay(30, 2);\n}\n"
    path = write(f"{BEFORE}\n{stuck}")
    result = run("fix", "k.h", *WH)
    assert (result.exit_code, path.read_text(encoding="utf-8")) == (1, spelled(f"{AFTER}\n{stuck}"))
    assert "k.h:9: not fixed" in result.stdout  # its line after the edit above it


def test_only_the_files_that_were_named_change(run, write):
    helper = write("inline void store() {\n  USE;\n}\n", "helper.h")
    write('#include "helper.h"\nvoid f(int a) {\n  a ? MUL : OTHER;\n  store();\n}\n')
    assert run("fix", "k.h", *WH).exit_code == 1
    assert "NOP" not in helper.read_text()


def test_in_a_checkout_one_architecture_is_padded_without_slowing_the_others(run, write):
    write("sfpi_version='7.69.0'\n", "tt_metal/sfpi-version")
    shared = write("void f() {\n  MUL;\n  USE;\n}\n", "ttnn/kernel.h")
    own = write("void g() {\n  MUL;\n  USE;\n}\n", "tt_metal/tt-llk/tt_llk_wormhole_b0/kernel.h")
    assert run("fix", "--offline", "--arch=wh").exit_code == 0
    assert "#if defined(ARCH_WORMHOLE)\n  TTI_SFPNOP;\n#endif\n" in shared.read_text()
    assert own.read_text() == spelled("void g() {\n  MUL;\n  PAD;\n  USE;\n}\n")


def test_compiled_code_is_not_edited(run, write):
    write("f:\n\tSFPMAD\tL2, L0, L1, L9, 0\n\tSFPSTORE\tL2, 0, 0, 3\n\tret\n", "k.s")
    result = run("fix", "k.s", *WH)
    assert (result.exit_code, "compiled code" in result.stdout) == (1, True)


def test_a_file_that_changes_meanwhile_is_not_overwritten(write, monkeypatch):
    path = write(BEFORE)
    found = audit(OPTIONS)
    from hazard_audit.rewrite import run as module

    make_plan = module.make_plan

    def plan_while_the_user_types(*arguments):
        plan = make_plan(*arguments)
        path.write_text(BEFORE + "// more", encoding="utf-8")
        return plan

    monkeypatch.setattr(module, "make_plan", plan_while_the_user_types)
    with pytest.raises(UserError, match=r"k\.h: changed during the audit"):
        repair(OPTIONS, found, found.findings)


def test_suggestions_are_the_edits_that_fix_makes(run, write):
    recorded = "  lltt::record(0, 2);\n  MUL;\n  USE;\n  lltt::replay(0, 2);\n"
    path = write(f"void f() {{\n  MUL; USE; MUL; USE;\n  MUL;\n  USE;\n{recorded}}}\n")
    found = audit(OPTIONS)
    edits = suggest(OPTIONS, found, found.findings)
    assert [(edit.start_line, edit.end_line) for edit in map(edits.get, found.findings)] == [
        (2, 2),
        (2, 2),
        (3, 3),
        (5, 8),
    ]
    lines = path.read_text().split("\n")
    for edit in sorted(set(edits.values()), key=lambda edit: -edit.start_line):
        lines[edit.start_line - 1 : edit.end_line] = edit.replacement.split("\n")
    run("fix", "k.h", *WH)
    assert "\n".join(lines) == path.read_text()
    assert json.loads(run("check", "k.h", "--format=json", *WH).stdout)["findings"] == []


@pytest.mark.parametrize(("comment", "encoding"), [("// 乘法之后", "gbk"), ("// 鎔 表示", "gbk"), ("// 5 €", "cp1252")])
def test_a_guessed_encoding_keeps_every_byte(run, comment, encoding):
    before, after = (f"{comment}\n{text}".replace("é", "e").encode(encoding) for text in (BEFORE, AFTER))
    Path("k.h").write_bytes(before)
    result = run("fix", "k.h", *WH)
    assert (result.exit_code, Path("k.h").read_bytes()) == (0, after)
    assert result.stderr.count("k.h: not UTF-8") == 1


@pytest.mark.parametrize("name", ["a\n::error::b.h", 'a"\\\t.h', "##[error]é.h"])
def test_an_odd_name_in_a_patch_is_quoted_and_applies(run, name):
    Path(name).write_text(BEFORE)
    patch = run("fix", "--diff", *WH, "--", name).stdout_bytes
    assert b"\n::" not in patch
    assert b"##[" not in patch
    subprocess.run(["git", "apply"], input=patch, check=True)
    assert Path(name).read_text() == AFTER
