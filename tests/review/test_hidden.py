"""A change may relax the gate, but the report names each finding that this hides."""

import pytest

from hazard_audit.cli.check import FORMATS
from hazard_audit.review.config import CONFIG_NAME
from tests.review.checkout import (
    BH,
    MAD,
    NOP,
    OLD_HAZARD,
    OTHER_MAD,
    PIN,
    STORE,
    UNPADDED,
    WH,
    function,
    places,
)

KERNEL, LEGACY = f"{WH}/kernel.h", f"{WH}/legacy.h"
IGNORE = " // hazard-audit: ignore[WH-MAD, wh] wanted"


@pytest.fixture
def hidden(check):
    def invoke(*arguments, code=0):
        return check("--base=main", "--no-suggest", *arguments, code=code)["hidden"]

    return invoke


@pytest.mark.parametrize(
    ("config", "key", "files"),
    [
        ('excludes = ["*/kernel.h"]', "excludes", ["kernel.h"]),
        (f'paths = ["{LEGACY}"]', "paths", ["kernel.h"]),
        ('architectures = ["bh"]', "architectures", ["kernel.h", "legacy.h"]),
        ('defines = ["PAD"]', "defines", ["kernel.h"]),
        ('[fail]\nexcept-rules = ["WH-*"]', "[fail]", ["kernel.h", "legacy.h"]),
    ],
)
def test_what_the_configuration_hides(checkout, hidden, config, key, files):
    kernel = function("padded", MAD, "#ifdef PAD", NOP, "#endif", STORE)
    checkout.write({KERNEL: kernel, f"{BH}/other.h": function("other", MAD, NOP), CONFIG_NAME: config})
    items = hidden()
    assert places(items) == [(name, 3) for name in files]
    assert {(item["by"], item["reason"], item["would_fail"]) for item in items} == {
        ("configuration", f"{CONFIG_NAME} changes {key}", True)
    }
    checkout.commit()
    assert hidden() == []


def test_a_nearer_or_deleted_configuration_counts(checkout, hidden, monkeypatch):
    checkout.commit({CONFIG_NAME: "include-tests = true\n", f"{WH}/tests/case.h": OLD_HAZARD})
    monkeypatch.chdir(checkout.root / WH)
    for change in ({f"{WH}/{CONFIG_NAME}": ""}, {f"{WH}/{CONFIG_NAME}": None, CONFIG_NAME: None}):
        checkout.write(change)
        assert places(hidden()) == [("case.h", 3)]


def test_a_configuration_that_git_does_not_track_is_unchanged(checkout, hidden, tmp_path):
    checkout.commit({".gitignore": CONFIG_NAME})
    checkout.write({CONFIG_NAME: 'excludes = ["*/legacy.h"]', "../own.toml": 'excludes = ["*/legacy.h"]'})
    assert hidden() == hidden("--config", tmp_path / "own.toml") == []


def test_a_broken_configuration_at_the_base_is_named(checkout, check):
    checkout.commit({CONFIG_NAME: "excludes = ["})
    checkout.write({CONFIG_NAME: 'excludes = ["*/legacy.h"]'})
    report = check("--base=main", code=0)
    assert places(report["hidden"]) == [("legacy.h", 3)]
    assert "the configuration at main" in report["warnings"][0]


def test_what_the_baseline_newly_accepts(checkout, check, hidden):
    checkout.write({CONFIG_NAME: 'baseline = "ci/accepted"'})
    check("--write-baseline", code=0)
    checkout.commit()
    assert hidden() == []
    checkout.write({KERNEL: UNPADDED})
    check("--write-baseline", code=0)
    [item] = hidden()
    assert (places([item]), item["by"], item["reason"][:11]) == ([("kernel.h", 3)], "baseline", "ci/accepted")


def test_what_a_comment_newly_accepts(checkout, hidden):
    checkout.write({LEGACY: OLD_HAZARD.replace(OTHER_MAD, OTHER_MAD + IGNORE)})
    assert places(hidden()) == [("legacy.h", 3)]
    checkout.commit()
    checkout.write({KERNEL: UNPADDED.replace(MAD, MAD + IGNORE)})
    assert [(places([item]), item["by"]) for item in hidden()] == [([("kernel.h", 3)], "inline")]


def test_what_other_rules_hide(checkout, hidden):
    swap = function("swap", MAD, "TTI_SFPIADD(0, 3, 4, 1);")
    checkout.commit({PIN: "sfpi_version='7.37.0'\n", f"{BH}/swap.h": swap, CONFIG_NAME: 'authority = "compiler"\n'})
    checkout.write({CONFIG_NAME: 'authority = "compiler"\nsfpi = "7.69.0"\n'})
    assert [item["reason"] for item in hidden()] == [f"{CONFIG_NAME} changes the compiler's rules"]


def test_a_new_pin_brings_a_new_saved_table(checkout, run, hidden):
    run("rules", "--save=rules.json")
    checkout.commit({CONFIG_NAME: 'rules = "rules.json"\n'})
    checkout.write({PIN: "sfpi_version='7.37.0'\n"})
    run("rules", "--save=rules.json")
    assert hidden() == []


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_names_it(checkout, run, form):
    checkout.write({KERNEL: UNPADDED, CONFIG_NAME: 'excludes = ["*/kernel.h"]'})
    result = run("check", "--offline", "--base=main", f"--format={form}")
    assert result.exit_code == 0
    assert all(word in result.stdout for word in ("kernel.h", "WH-MAD", f"{CONFIG_NAME} changes excludes"))


def test_the_base_has_its_included_files_too(checkout, check):
    user = '#include "pad.def"\n' + function("user", MAD, "PAD();", STORE)
    checkout.commit({f"{WH}/pad.def": "#define PAD()\n", KERNEL: user})
    assert check("--base=main", code=0)["base"]["unchanged"] == 2
