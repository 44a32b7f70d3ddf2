import re

import pytest

from hazard_audit.analysis.findings import HAZARD, Finding, Location
from hazard_audit.audit.results import Audit, Coverage
from hazard_audit.compiler.resolve import resolve_rules
from hazard_audit.report.model import Edit, Report, Reported
from hazard_audit.review.pull.comments import MAX_COMMENTS, not_yet_posted, write_review


def finding(line, edit=None, path="a.h", name=None, message="read too early"):
    producer, consumer = Location(path, line, "SFPMAD"), Location(path, line + 1, "SFPSTORE")
    found = Finding("WH-MAD", "wh", HAZARD, "both", producer, consumer, 0, 1, message, "pad it")
    return Reported(found, name or f"f{line}", True, edit)


def report_of(*findings):
    rules = resolve_rules(None, sfpi="7.69.0", offline=True)
    return Report(Audit(rules, "isa", ["wh"], None, [], [], [], Coverage(), {}), list(findings))


def review_of(patch, *findings):
    return write_review(report_of(*findings), list(findings), {"a.h": patch})


def posted(review):
    return [review.body, *(comment.body for comment in review.comments)]


@pytest.mark.parametrize(
    ("patch", "anchor", "suggests"),
    [
        ("@@ -1,9 +1,20 @@", (9, 10), True),
        ("@@ -1,9 +1,9 @@\n@@ -20,9 +10,9 @@", (11, 11), False),
        ("@@ -4 +10 @@", (10, 10), False),
    ],
    ids=["one-hunk", "two-hunks", "producer-only"],
)
def test_a_suggestion_needs_its_whole_range_in_one_hunk(patch, anchor, suggests):
    [comment] = review_of(patch, finding(10, Edit("a.h", 9, 10, "padded"))).comments
    assert ((comment.start_line, comment.line), "```suggestion" in comment.body) == (anchor, suggests)
    assert "\npadded\n" in comment.body


@pytest.mark.parametrize("patch", [None, "@@ -10,2 +10,0 @@", "@@ -1,2 +1,2 @@\n+@@ -1,2 +1,99 @@"])
def test_lines_that_the_diff_does_not_show_get_no_comment(patch):
    review = review_of(patch, finding(10))
    assert (review.comments, "a.h:11" in review.body) == ([], True)


def test_one_edit_for_two_findings_is_suggested_once():
    edit = Edit("a.h", 1, 1, "padded")
    findings = finding(1, edit, name="wh"), finding(1, edit, name="bh")
    review = review_of("@@ -1,9 +1,9 @@", *findings)
    assert "".join(posted(review)).count("```suggestion") == 1
    assert not_yet_posted(report_of(*findings), posted(review)) == ([], [])


def test_source_text_and_paths_stay_text():
    edit = Edit("a.h", 1, 1, "f(); /* \n````\n@team */")
    review = review_of("@@ -1,9 +1,9 @@", finding(1, edit), finding(5, path="<b>@team\n# [x](y).h", message="<img>"))
    assert review.comments[0].body.endswith(f"`````suggestion\n{edit.replacement}\n`````")
    assert not re.search(r"<b>|<img|@team|^# |(?<!\\)\[x", review.body, re.MULTILINE)


def test_a_flood_fits_the_limits_and_what_was_left_out_is_still_to_post():
    findings = [finding(line, message="测" * 100) for line in range(1, 501)]
    review = review_of("@@ -1,9 +1,999 @@", *findings)
    left_out, _ = not_yet_posted(report_of(*findings), posted(review))
    assert (len(review.comments), len(left_out)) == (MAX_COMMENTS, 500 - review.findings)
    assert len(review.body.encode()) <= 65_536
    assert f"{len(left_out)} more did not fit" in review.body
