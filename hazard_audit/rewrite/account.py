"""What `fix` tells the user."""

from collections.abc import Collection

from hazard_audit.analysis.findings import UNCERTAIN, Finding, Length
from hazard_audit.common.escape import terminal
from hazard_audit.common.text import counted
from hazard_audit.report.model import Report
from hazard_audit.report.wording import leading_path, place, place_near
from hazard_audit.rewrite.pads import Pad, missing_slots
from hazard_audit.rewrite.run import Repair

_REORDERED = "by another order of its recording"


def account(report: Report, repair: Repair, reordered: Collection[Finding], *, is_written: bool) -> str:
    verb = "fixed" if is_written else "would fix"
    lines = [
        f"{_subject(finding, verb)}: {_REORDERED if finding in reordered else _remedy(finding, pad)}"
        for finding, pad in repair.fixed.items()
    ]
    for original, (edited, obstacle) in repair.left.items():
        finding = edited if is_written else original
        lines += [
            f"{_subject(finding, 'not fixed')}: {obstacle.why}",
            f"  by hand: {_by_hand(finding, obstacle.spare)}",
        ]
    summary = f"{verb} {counted(len(repair.fixed), 'hazard')} in {counted(len(repair.files), 'file')}"
    undecided = sum(each.finding.verdict == UNCERTAIN for each in report.findings)
    others = {"left to fix by hand": len(repair.left), "suppressed": len(report.suppressed), UNCERTAIN: undecided}
    parts = [summary if lines else "no hazard to fix", *(f"{count} {what}" for what, count in others.items() if count)]
    return "\n".join([*(terminal(line) for line in lines), "; ".join(parts)])


def _subject(finding: Finding, outcome: str) -> str:
    return f"{leading_path(place(finding.producer))}: {outcome}: {finding.rule} on {finding.arch}"


def _remedy(finding: Finding, pad: Pad | None) -> str:
    if pad is None:
        return "by another edit"
    if pad.is_length and isinstance(finding.cure, Length):
        return f"the length {finding.cure.length} in place of {finding.cure.written}"
    return f"{pad.wait or f'{pad.count} {pad.filler}'} {pad.side} the {pad.instruction.instruction}"


def _by_hand(finding: Finding, spare: int) -> str:
    producer, consumer, count = finding.producer, finding.consumer, missing_slots(finding)
    if finding.filler is None or consumer is None:
        return finding.fix
    advice = (
        f"Put {count} {finding.filler} between this {producer.instruction} "
        f"and the {consumer.instruction} at {place_near(consumer, producer.path)}."
    )
    if (recording := finding.producer_recording) and finding.consumer_recording:
        if spare:
            return (
                f"{advice} The recording at {place_near(recording.location, producer.path)} has the length "
                f"{recording.length} and a body of {recording.length - spare}, so its length "
                + ("is then right." if spare == count else f"must then be {recording.length - spare + count}.")
            )
        advice += (
            f" Lengthen the recording at {place_near(recording.location, producer.path)} "
            f"from {recording.length} to {recording.length + count}. "
            f"Add {count} to the length of each replay that covers the {producer.instruction}, "
            "and to the start of each replay or recording that lies behind it."
        )
    return advice
