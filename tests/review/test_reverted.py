"""The base gives the same report whether it is written out or made from the head's files."""

import json
import os
import random
import shutil

import pytest

from hazard_audit.review.comparison import BaseAudit
from hazard_audit.review.reverted import Reversal
from hazard_audit.review.snapshot import Snapshot
from tests.review.checkout import BH, MAD, NOP, OLD_HAZARD, PIN, STORE, UNPADDED, WH, Checkout, function, places

SEEDS = range(int(os.environ.get("SEEDS", 8)))
KERNEL, LEGACY, USER = (f"{WH}/{name}.h" for name in ("kernel", "legacy", "user"))
ASSEMBLY = "\t.type f, @function\nf:\n\tSFPMAD\tL3, L0, L1, L2, 0\n{}\tSFPSTORE\tL3, 0, 0, 3\n\tret\n"


def user(*includes):
    return "".join(f'#include "{each}"\n' for each in includes) + function("user", MAD, "PAD();", STORE)


FILES = {
    ".gitignore": "generated*\n",
    "README.md": "text",
    USER: user("inner/pad.def"),
    "tests/inner/pad.def": "#define PAD()\n",
    "tests/spare.h": f"#define PAD() {NOP}\n",
    ".hidden/hidden.h": function("hidden", MAD, STORE),
    f"{WH}/tools/tool.h": function("tool", MAD, STORE),
    f"{BH}/port.h": function("port", MAD, STORE),
    f"{WH}/built.s": ASSEMBLY.format("\tSFPNOP\n"),
}


def writes(files):
    return lambda checkout: checkout.write(files)


def links(name, target):
    def link(checkout):
        (checkout.root / name).unlink(missing_ok=True)
        (checkout.root / name).symlink_to(target)

    return link


def hides_from_git(flag):
    def hide(checkout):
        checkout.git("update-index", flag, KERNEL)
        checkout.write({KERNEL: UNPADDED})

    return hide


def keeps_size_and_time(checkout):
    path = checkout.root / KERNEL
    stamp = path.stat()
    checkout.git("config", "core.trustctime", "false")
    path.write_text(path.read_text().replace(NOP, " " * len(NOP)))
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))


def filters(checkout):
    """To git, every NOP is still there."""
    checkout.git("config", "filter.pads.clean", f"git show HEAD:{KERNEL}")
    checkout.write({".git/info/attributes": "kernel.h filter=pads\n", KERNEL: UNPADDED})


def converts_line_ends(checkout):
    checkout.git("config", "core.autocrlf", "true")
    checkout.write({KERNEL: UNPADDED.replace("\n", "\r\n"), LEGACY: OLD_HAZARD.replace("\n", "\r\n")})


# Each change, whether it has the base written out, and the files of its new findings.
CHANGES = {
    "nothing": (writes({}), False, []),
    "an edit": (writes({KERNEL: UNPADDED}), False, ["kernel.h"]),
    "a fix": (writes({LEGACY: ""}), False, []),
    "a document": (writes({"README.md": "more", "notes.md": ""}), False, []),
    "a new file": (writes({f"{WH}/new/copy.h": OLD_HAZARD}), False, ["copy.h"]),
    "an ignored file": (writes({f"{WH}/generated.h": function("generated", MAD, STORE)}), False, []),
    "a moved function": (writes({LEGACY: "", f"{WH}/moved.h": OLD_HAZARD}), False, []),
    "an included file": (writes({"tests/inner/pad.def": "#define PAD() unknown()\n"}), False, ["user.h"]),
    "a new include": (writes({KERNEL: '#include "spare.h"\n' + UNPADDED}), False, ["kernel.h"]),
    "UTF-16": (writes({KERNEL: UNPADDED.encode("utf-16"), LEGACY: OLD_HAZARD.encode("utf-16")}), False, ["kernel.h"]),
    "assumed unchanged": (hides_from_git("--assume-unchanged"), False, ["kernel.h"]),
    "a skipped work tree": (hides_from_git("--skip-worktree"), False, ["kernel.h"]),
    "the same size and time": (keeps_size_and_time, False, ["kernel.h"]),
    "a filter": (filters, False, ["kernel.h"]),
    "line ends": (converts_line_ends, False, ["kernel.h"]),
    "another include": (writes({USER: user("spare.h")}), True, []),
    "a nearer header": (writes({f"{WH}/inner/pad.def": f"#define PAD() {NOP}\n"}), True, []),
    "a deleted include": (writes({"tests/inner/pad.def": None}), True, ["user.h"]),
    "a renamed file": (writes({LEGACY: None, f"{WH}/renamed.h": OLD_HAZARD}), True, []),
    "a file that turns binary": (writes({LEGACY: b"\0\1"}), True, []),
    "a pin": (writes({PIN: "sfpi_version=7.37.0\n"}), True, []),
    "a new pin": (writes({"sfpi-version": "sfpi_version=7.37.0\n"}), True, []),
    "assembly": (writes({f"{WH}/built.s": ASSEMBLY.format("")}), True, ["built.s"]),
    "a folder that turns foreign": (writes({f"{WH}/tools/{each}": "" for each in ("pyvenv.cfg", "bin/x")}), True, []),
    "a link into a hidden folder": (links(f"{WH}/shown.h", "../../../../../../.hidden/hidden.h"), True, ["hidden.h"]),
    "a link to another architecture": (links(f"{WH}/lent.h", f"../../../../../../{BH}/port.h"), True, ["lent.h"]),
    "a file that turns into a link": (links(KERNEL, "legacy.h"), True, []),
}


@pytest.fixture
def both_ways(checkout, run, monkeypatch):
    """The report, and whether the base was written out for it. It must be the same as if it had been."""
    checkout.commit(FILES)
    written, add_code = [], Snapshot.add_code
    monkeypatch.setattr(Snapshot, "add_code", lambda self: (written.append(True), add_code(self)))

    def compared(*arguments):
        command = ("check", "--offline", "--jobs=1", "--arch=wh", "--base=HEAD", "--no-suggest", *arguments)
        written.clear()
        quick, was_written = run(*command, "--format=json"), bool(written)
        with monkeypatch.context() as patch:
            patch.setattr(Reversal, "workspace", lambda *_: None)
            slow = run(*command, "--format=json")
        assert (quick.exit_code, quick.stdout, quick.stderr) == (slow.exit_code, slow.stdout, slow.stderr)
        return json.loads(quick.stdout), was_written

    return compared


@pytest.mark.parametrize(("change", "is_written", "new"), CHANGES.values(), ids=CHANGES)
def test_one_change(checkout, both_ways, change, is_written, new):
    change(checkout)
    report, was_written = both_ways()
    assert ([name for name, _ in places(report["findings"])], was_written) == (new, is_written)


@pytest.mark.parametrize("seed", SEEDS)
def test_several_changes_some_of_them_committed(checkout, both_ways, seed):
    chance = random.Random(seed)
    for name in chance.sample(sorted(CHANGES), 4):
        if chance.random() < 0.4:
            checkout.commit()
        if (checkout.root / LEGACY).exists() and not (checkout.root / KERNEL).is_symlink():
            CHANGES[name][0](checkout)
        both_ways(chance.choice([".", WH, USER]), "--include-tests" if chance.random() < 0.2 else "--no-config")


@pytest.mark.parametrize("name", [name for name in CHANGES if name.startswith("a link")])
def test_a_link_that_the_base_has_too(checkout, both_ways, name):
    CHANGES[name][0](checkout)
    checkout.commit()
    checkout.write({KERNEL: UNPADDED})
    assert places(both_ways()[0]["findings"]) == [("kernel.h", 3)]


@pytest.mark.parametrize("is_cached", [True, False])
@pytest.mark.parametrize("name", ["an edit", "a moved function", "a renamed file"])
def test_the_base_is_prepared_while_a_worker_audits_the_head(checkout, check, monkeypatch, name, is_cached):
    if is_cached:
        check(code=1)
    CHANGES[name][0](checkout)
    looks, look_ahead = [], BaseAudit.look_ahead
    monkeypatch.setattr(BaseAudit, "look_ahead", lambda self: (look_ahead(self), looks.append(bool(self._ready))))
    code = len(CHANGES[name][2])
    assert check("--base=HEAD", "--jobs=2", code=code) == check("--base=HEAD", "--no-cache", code=code)
    assert looks == [is_cached and not CHANGES[name][1]]


def test_a_new_folder_that_is_audited_by_itself(checkout, both_ways):
    checkout.write({LEGACY: "", f"{WH}/new/moved.h": OLD_HAZARD})
    assert places(both_ways(f"{WH}/new")[0]["findings"]) == [("moved.h", 3)]


def test_a_repository_with_sha_256_names(checkout, both_ways):
    shutil.rmtree(checkout.root / ".git")
    checkout.git("init", "--object-format=sha256")
    checkout.commit()
    checkout.write({KERNEL: UNPADDED})
    report, was_written = both_ways()
    assert (places(report["findings"]), was_written) == ([("kernel.h", 3)], False)


def test_an_edit_in_a_submodule(checkout, both_ways, tmp_path):
    inner = Checkout.create(tmp_path / "inner")
    inner.commit({"tt_llk_wormhole_b0/inner.h": function("inner", MAD, NOP, STORE)})
    checkout.git("submodule", "add", inner.root, "tt_metal/third_party/tt_llk")
    checkout.commit()
    checkout.write({"tt_metal/third_party/tt_llk/tt_llk_wormhole_b0/inner.h": function("inner", MAD, STORE)})
    report, was_written = both_ways()
    assert (places(report["findings"]), was_written) == ([("inner.h", 3)], False)
