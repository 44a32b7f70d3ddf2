"""Writes the review: line comments where the diff allows them, and the other findings in the body."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from hazard_audit.common.escape import fenced, markdown
from hazard_audit.common.text import to_markdown
from hazard_audit.report.cycle_changes import change_blocks
from hazard_audit.report.model import Edit, Hidden, Report, Reported
from hazard_audit.report.summary import outcome
from hazard_audit.report.wording import headline, hidden_line, listed_hidden, one_line, place, primary, worst_first

MAX_COMMENTS = 30
MAX_BODY_BYTES = 60_000  # GitHub takes 65,536 characters
_MAX_SECTION_BYTES = 8_000
_MAX_CYCLE_CHANGES = 20
_MAX_SENTENCE = 600
_HUNK = re.compile(r"^@@ -\d+(?:,\d+)? \+(\d{1,9})(?:,(\d{1,9}))? @@", re.MULTILINE)
_MARKER = re.compile(r"^<!-- hazard-audit:(\w+) -->\r?$", re.MULTILINE)


class LineComment(Struct, frozen=True):
    path: str
    start_line: int
    line: int
    body: str


class Review(Struct, frozen=True):
    body: str
    comments: list[LineComment]
    findings: int  # how many it tells of


def not_yet_posted(report: Report, posted: Iterable[str]) -> tuple[list[Reported], list[Hidden]]:
    known = {fingerprint for text in posted for fingerprint in _MARKER.findall(text)}
    findings = worst_first([item for item in report.findings if item.fingerprint not in known])
    return findings, [item for item in listed_hidden(report) if f"hidden_{item.fingerprint}" not in known]


def cycles_not_yet_posted(report: Report, posted: Iterable[str]) -> str:
    """A section for the review's body. Lines that have only shifted are no news."""
    figures = [(each.path, each.function, each.arch, each.before, each.after) for each in report.cycle_changes]
    marker = f"cycles_{hashlib.sha256(ascii(figures).encode()).hexdigest()[:16]}"
    # A function that is only added or removed is not worth a review by itself.
    has_changed = any(each.before and each.after for each in report.cycle_changes)
    if not has_changed or any(marker in _MARKER.findall(text) for text in posted):
        return ""
    table = to_markdown(change_blocks(report.cycle_changes, _MAX_CYCLE_CHANGES)).rstrip()
    return f"<!-- hazard-audit:{marker} -->\n{table}" if _size(table) <= 2 * _MAX_SECTION_BYTES else ""


def write_review(
    report: Report,
    findings: list[Reported],
    patches: Mapping[str, str | None],
    hidden: Sequence[Hidden] = (),
    cycles: str = "",
) -> Review:
    """One comment outside the diff would make GitHub refuse the whole review, so each is checked against the hunks."""
    hunks = {path: _hunks(patch) for path, patch in patches.items() if patch}
    # Findings that one edit cures share a comment, so that it is not applied twice.
    groups: dict[Edit | str, list[Reported]] = defaultdict(list)
    for item in findings:
        groups[item.edit or item.fingerprint].append(item)

    comments: list[LineComment] = []
    sections: list[str] = []
    room, told = MAX_BODY_BYTES - 1_000 - _size(cycles), 0
    for group in groups.values():
        if len(comments) < MAX_COMMENTS and (comment := _line_comment(group, hunks)):
            comments.append(comment)
            told += len(group)
            continue
        for item in group:
            section = f"{_describe(item)}\n\n{_edit_as_text(item.edit) if item is group[-1] else ''}".rstrip()
            if _size(section) + 2 <= room:
                room -= _size(section) + 2
                sections.append(section)
                told += 1
    parts = [f"**hazard-audit:** {markdown(outcome(report))}"]
    if sections:
        parts += ["These findings have no line comment. A change can cause a hazard in lines that it leaves alone."]
    for each in hidden:
        sentence = f"{place(primary(each.finding))}: {hidden_line(each)}"[: 2 * _MAX_SENTENCE]
        section = f"<!-- hazard-audit:hidden_{each.fingerprint} -->\n**Hidden by this change:** {markdown(sentence)}"
        if _size(section) + 2 <= room:
            room -= _size(section) + 2
            sections.append(section)
            told += 1
    if left_out := len(findings) + len(hidden) - told:
        sections.append(f"{left_out:,} more did not fit. `hazard-audit pr` prints them all.")
    return Review("\n\n".join([*parts, *sections, *filter(None, [cycles])]), comments, told)


def _hunks(patch: str) -> list[range]:
    """The lines of the new file that the diff shows."""
    return [range(int(start), int(start) + int(count or 1)) for start, count in _HUNK.findall(patch)]


def _line_comment(group: list[Reported], hunks: Mapping[str, list[range]]) -> LineComment | None:
    def in_diff(path: str, first: int, last: int) -> bool:
        return any(first in hunk and last in hunk for hunk in hunks.get(path, ()))

    text, edit, finding = "\n\n".join(map(_describe, group)), group[0].edit, group[0].finding
    if _size(text) > MAX_BODY_BYTES - _MAX_SECTION_BYTES:
        return None
    if edit and in_diff(edit.path, edit.start_line, edit.end_line) and _fits(edit):
        suggestion = fenced(edit.replacement, "suggestion")
        return LineComment(edit.path, edit.start_line, edit.end_line, f"{text}\n\n{suggestion}")
    pair = (primary(finding), finding.producer)
    for at in (*pair, *(location.expanded_at for location in pair), *reversed(finding.call_path)):
        if at and at.line and in_diff(at.path, at.line, at.line):
            return LineComment(at.path, at.line, at.line, f"{text}\n\n{_edit_as_text(edit)}".rstrip())
    return None


def _describe(item: Reported) -> str:
    finding = item.finding
    title = f"{headline(finding)} ({finding.rule}{'' if item.fails else ', warning only'})"
    sentences = (f"{place(primary(finding))}: {one_line(finding)}", f"Fix: {finding.fix}")
    paragraphs = [f"**{markdown(title)}**", *(markdown(sentence[:_MAX_SENTENCE]) for sentence in sentences)]
    return f"<!-- hazard-audit:{item.fingerprint} -->\n" + "\n\n".join(paragraphs)


def _edit_as_text(edit: Edit | None) -> str:
    if edit is None or not _fits(edit):
        return ""
    lines = f"line {edit.end_line}" if edit.start_line == edit.end_line else f"lines {edit.start_line}-{edit.end_line}"
    return f"Replace {lines} of {markdown(edit.path)} with:\n\n{fenced(edit.replacement, 'cpp')}"


def _fits(edit: Edit) -> bool:
    return _size(edit.replacement) <= _MAX_SECTION_BYTES // 4


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
