import pytest
from hypothesis import given
from hypothesis import strategies as st

from hazard_audit.review.suppressions import read_suppressions
from tests.review.checkout import BH, MAD, NOP, PADDED, STORE, WH, function, places

LEGACY = f"{WH}/legacy.h"
IGNORE = "hazard-audit: ignore[WH-MAD, wh] the result is unused"


@pytest.mark.parametrize(
    "statements",
    [
        (f"{MAD} // {IGNORE}", STORE),
        (MAD, f"{STORE} /* {IGNORE} */"),
        (f"// {IGNORE}", "", "// more", MAD, STORE),
        ("TTI_SFPMAD(", f"0, 1, 2, 3, 0); // {IGNORE}", STORE),
        (f"{MAD} // hazard-audit: ignore[WH-MAD,", "// wh] the result", "// is unused", STORE),
        ("/*", " * hazard-audit/1: ignore[wh wh-mad]: the result is unused", " */", MAD, STORE),
    ],
    ids=["producer", "consumer", "above", "wrapped-call", "wrapped-comment", "block"],
)
def test_a_suppressed_hazard_passes_and_stays_in_the_counts(checkout, check, statements):
    checkout.write({LEGACY: function("legacy", *statements)})
    report = check(code=0)
    assert (report["findings"], report["unused_suppressions"]) == ([], [])
    assert [(found["kind"], found["reason"]) for found in report["suppressed"]] == [("inline", "the result is unused")]
    assert report["totals"]["wh"]["LATENCY-HAZARD"] == 1


def test_the_use_of_a_macro_can_carry_it(checkout, check):
    uses = function("first", f"STEP(); // {IGNORE}", STORE) + function("second", "STEP();", STORE)
    checkout.write({f"{WH}/step.h": f"#define STEP() {MAD}\n", LEGACY: f'#include "step.h"\n{uses}'})
    report = check(code=1)
    assert [[found["consumer"]["function"] for found in report[key]] for key in ("suppressed", "findings")] == [
        ["first"],
        ["second"],
    ]


def test_it_covers_one_place_stays_in_the_table_and_can_be_disregarded(checkout, check, run):
    checkout.write({LEGACY: function("legacy", f"{MAD} // {IGNORE}", STORE, MAD, STORE)})
    assert places(check(code=1)["findings"]) == [("legacy.h", 5)]
    assert len(check("--no-suppressions", code=1)["findings"]) == 2
    rows = run("table", "--offline", "--format=csv").stdout.splitlines()
    assert sum("legacy.h" in row and "LATENCY-HAZARD" in row for row in rows) == 2


@pytest.mark.parametrize(
    ("comment", "complaint"),
    [
        ("hazard-audit: ignore[WH-MAD, wh]", "gives no reason"),
        ("hazard-audit: ignore[WH-MAD] why", "gives no architecture"),
        ("hazard-audit: ignore[wh] why", "gives no rule"),
        ("hazard-audit: ignore[WH-NOPE, wh] why", "'WH-NOPE' is neither"),
        ("hazard-audit: ignore", "write it as"),
        ("hazard-audit/2: ignore[WH-MAD, wh] why", "upgrade hazard-audit"),
        ("hazard-audit: ignore[WH-MAD, bh] why", "matches no finding"),
        ("hazard-audit: ignore[WH-SHFT2-RAW, wh] why", "matches no finding"),
    ],
)
def test_a_faulty_comment_suppresses_nothing_and_is_reported(checkout, check, comment, complaint):
    checkout.write({LEGACY: function("legacy", f"{MAD} // {comment}", STORE)})
    [unused] = check(code=1)["unused_suppressions"]
    assert (unused["path"], unused["line"]) == (LEGACY, 3)
    assert complaint in unused["message"]


def test_unused_means_looked_for_and_not_found(checkout, check):
    checkout.write({LEGACY: function("legacy", f"{MAD} // {IGNORE}", NOP, STORE), f"{BH}/kernel.h": PADDED})
    assert len(check(code=0)["unused_suppressions"]) == 1
    assert check("--arch=bh", code=0)["unused_suppressions"] == []
    assert check(f"{WH}/kernel.h", code=0)["unused_suppressions"] == []
    assert check("--sfpi=0.0.1", code=3)["unused_suppressions"] == []


def test_a_name_that_is_not_needed_is_reported(checkout, check):
    checkout.write({LEGACY: function("legacy", f"{MAD} // hazard-audit: ignore[WH-MAD, wh, qsr] why", STORE)})
    [unused] = check(code=0)["unused_suppressions"]
    assert unused["message"].endswith("needs to name qsr")


@pytest.mark.parametrize("code", [f'log("// {IGNORE}");', f'log(R"x(\n// {IGNORE}\n)x");', f"// see {IGNORE}"])
def test_strings_and_prose_are_not_suppressions(code):
    assert read_suppressions("a.h", f"{code}\n{MAD}\n") == []


@pytest.mark.parametrize(
    ("path", "text"),
    [("a.h", f"f('\"', 1'000); // {IGNORE}"), ("a.h", f"TTI_NOP; /* {IGNORE} */ \\"), ("a.s", f"SFPNOP # {IGNORE}")],
)
def test_comments_are_found_after_quotes_in_macros_and_in_assembly(path, text):
    assert [(found.target, found.reason) for found in read_suppressions(path, text)] == [(1, "the result is unused")]


@given(st.lists(st.sampled_from(["//", "/*", "*/", "\n", '"', "'", "\\", "[", "]", " ", "x", "hazard-audit:", IGNORE])))
def test_any_text_gives_whole_suppressions_or_named_problems(pieces):
    text = "".join(pieces)
    for found in read_suppressions("a.h", text):
        assert found.problem or (found.rules and found.arches and found.reason)
        assert 1 <= found.line <= found.target <= text.count("\n") + 1
