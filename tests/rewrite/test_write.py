import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.common.errors import UserError
from hazard_audit.rewrite import write
from hazard_audit.rewrite.files import StoredFile
from hazard_audit.rewrite.patch import Splice
from tests.rewrite.kernels import RULES, before_and_after

BEFORE, AFTER = before_and_after("void f() {\n  MUL;\n«  PAD;\n»  USE;\n}\n")


def edited(name, text="old\n", addition="new\n"):
    if not Path(name).exists():
        Path(name).write_text(text)
    file = StoredFile(name, Path(name), text)
    file.apply([Splice(name, 0, 0, addition)])
    return file


def test_owner_mode_and_hard_links_are_kept():
    file = edited("a.h")
    os.link("a.h", "twin.h")
    file.path.chmod(0o604)
    if os.geteuid() == 0:
        os.chown("a.h", 1234, 5678)
    before = file.path.stat()
    write.write_all([file, edited("twin.h")])
    assert Path("twin.h").read_text() == "new\nold\n"
    assert file.path.stat()[:6] == before[:6]


def test_two_names_of_one_file_cannot_get_different_edits():
    file = edited("a.h")
    os.link("a.h", "twin.h")
    with pytest.raises(UserError, match="one file"):
        write.write_all([file, edited("twin.h", addition="other\n")])
    assert file.path.read_text() == "old\n"


@pytest.mark.parametrize("meanwhile", [Path.unlink, lambda path: path.write_text("mine\n")])
def test_nothing_is_written_if_a_later_file_has_gone_or_changed(meanwhile):
    files = [edited("a.h"), edited("b.h")]
    meanwhile(files[1].path)
    with pytest.raises(UserError, match=r"b\.h: .*nothing was"):
        write.write_all(files)
    assert files[0].path.read_text() == "old\n"


@pytest.mark.parametrize("spare", [3, -100])
def test_a_write_that_fails_half_way_is_undone_in_every_file(spare):
    texts = {"a.h": BEFORE, "b.h": BEFORE.replace("f()", "g()") + "// more\n" * 50}
    for name, text in texts.items():
        Path(name).write_text(text)
    limit = len(texts["b.h"]) + spare
    result = subprocess.run(
        [sys.executable, "-B", "-m", "hazard_audit", "fix", "--no-cache", "--arch=wh", *RULES],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert "b.h: cannot write: File too large, so nothing was changed" in result.stderr
    assert {path.name: path.read_text() for path in Path().glob("*.h")} == texts


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_until_every_file_is_written(monkeypatch, number):
    files, overwrite = [edited("a.h"), edited("b.h")], write._overwrite

    def signalled(path, content):
        overwrite(path, content)
        signal.raise_signal(number)

    monkeypatch.setattr(write, "_overwrite", signalled)
    handler = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            write.write_all(files)
    finally:
        signal.signal(number, handler)
    assert [file.path.read_text() for file in files] == ["new\nold\n"] * 2


TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "a", "\n"]), max_size=20).map("".join)


@given(TEXTS, st.data())
def test_git_applies_the_diff_of_any_splices(tmp_path_factory, text, data):
    text = f"first\n{text}"
    (path := tmp_path_factory.mktemp("diff") / "k.h").write_text(text)
    file = StoredFile("k.h", path, text)
    for _ in range(2):
        cuts = sorted(data.draw(st.lists(st.integers(1, len(file.content)), max_size=6)))
        file.apply([Splice("k.h", *span, data.draw(TEXTS)) for span in zip(cuts[::2], cuts[1::2], strict=False)])
    if patch := file.diff():
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, cwd=path.parent, check=True)
    assert path.read_bytes() == file.content
