"""The keys of `[fail]`, and the baseline that follows them."""

import json

import pytest
from msgspec.structs import replace

from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Finding, Location
from hazard_audit.review.config import CONFIG_NAME, read_config
from tests.review.checkout import MAD, WH, function

PLAIN = Finding("WH-MAD", "wh", HAZARD, "both", Location("a.h", 1, "SFPMAD"), None, 0, 1, "", "")
FINDINGS = {
    "plain": PLAIN,
    "measured": replace(PLAIN, basis="measured"),
    "ordering": replace(PLAIN, category="ordering"),
    "disputed": replace(PLAIN, dispute="a comment"),
    "lacking": replace(PLAIN, verdict=UNCERTAIN, basis="none", reason_code="unknown-instruction"),
    "unseen": replace(PLAIN, verdict=UNCERTAIN, basis="none", reason_code="unresolved-call"),
}


@pytest.mark.parametrize(
    ("keys", "failing"),
    [
        ("", "plain measured ordering disputed"),
        ('reasons = ["unknown-instruction"]', "plain measured ordering disputed lacking"),
        ('basis = ["both"]\nreasons = ["unresolved-*"]', "plain ordering disputed unseen"),
        ('category = ["ordering", "state"]', "ordering"),
        ("disputed = false", "plain measured ordering"),
        ('verdicts = ["UNCERTAIN"]\nexcept-reasons = ["unresolved-call"]', "lacking"),
    ],
)
def test_what_fails(tmp_path, keys, failing):
    (tmp_path / CONFIG_NAME).write_text(f"[fail]\n{keys}\n")
    policy = read_config(tmp_path / CONFIG_NAME).fail
    assert [name for name, finding in FINDINGS.items() if policy.fails(finding)] == failing.split()


@pytest.mark.parametrize(
    ("keys", "message"),
    [('basis = ["mesured"]', "'measured'"), ('category = ["x"]', "timing"), ('reasons = ["x*"]', "no reason matches")],
)
def test_a_misspelt_value_is_named(checkout, refused, keys, message):
    checkout.write({CONFIG_NAME: f"[fail]\n{keys}\n"})
    assert message in refused()


def test_every_hazard_and_any_instruction_that_the_chip_lacks(checkout, check):
    checkout.write({f"{WH}/legacy.h": function("newer", "TTI_SFPMUL24(0, 1, 9, 2, 0);")})
    check(code=0)
    checkout.write({CONFIG_NAME: '[fail]\nreasons = ["unknown-instruction"]\n'})
    check(code=1)
    check("--fail-on=never", code=0)


@pytest.mark.parametrize(("flags", "written"), [([], 1), (["--fail-on=never"], 1), (["--fail-on=uncertain"], 2)])
def test_the_baseline_holds_only_what_fails(checkout, check, flags, written):
    checkout.write({f"{WH}/open.h": function("open", MAD, "elsewhere();")})
    check("--baseline=b.json", "--write-baseline", *flags, code=0)
    assert len(json.loads((checkout.root / "b.json").read_text())["findings"]) == written
