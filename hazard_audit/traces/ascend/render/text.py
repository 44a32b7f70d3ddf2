"""Reports and comparisons as blocks of text and tables, for the terminal and for the HTML page."""

from collections.abc import Iterator, Sequence

from hazard_audit.common.text import Block, Bullets, Heading, Table, counted, number, percent, to_text
from hazard_audit.traces.ascend.analyse.advice import Advice
from hazard_audit.traces.ascend.analyse.comparison import Comparison
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.gain import Gain
from hazard_audit.traces.ascend.analyse.summary.assessment import Assessment
from hazard_audit.traces.ascend.analyse.timing.overview import Bubble, Overview
from hazard_audit.traces.ascend.analyse.verdict import verdict
from hazard_audit.traces.ascend.model import Board
from hazard_audit.traces.ascend.read.summary import SECTIONS
from hazard_audit.traces.findings import Finding

_SHOWN_GROUPS = 20
_SHOWN_MOVES = 12
_SHOWN_FINDINGS = 3
_NAMED_SUBCORES = 4


def report_text(reports: Sequence[Report], with_details: bool) -> str:
    sections = []
    for report in reports:
        lines = [*short_form(report), describe_input(report)]
        if not with_details and report.not_checked:
            lines[-1] += f" {counted(len(report.not_checked), 'item')} not checked; --details has everything."
        title = to_text([Heading(str(report.launch.path), 1)]) if len(reports) > 1 else ""
        sections.append(title + "".join(to_text([line]) for line in lines))
        sections += [to_text(details(report))] if with_details else []
    return "\n".join(sections)


def short_form(report: Report) -> list[str]:
    """The verdict, the top three bubbles (or findings, without traces), the other findings by name, and the action.

    Findings that offer no gain are left to the details.
    """
    top = [_bubble_line(report, bubble) for bubble in report.overview.top] if report.overview else []
    advised = [finding for finding in report.findings if report.adviser.on_finding(finding)]
    others = sorted(advised, key=lambda finding: not finding.is_firm)
    if not top:
        top, others = [_finding_line(report, each) for each in others[:_SHOWN_FINDINGS]], others[_SHOWN_FINDINGS:]
    lines = [f"Verdict: {verdict(report)}", *(f"{rank}. {line}" for rank, line in enumerate(top, 1))]
    if others:
        lines.append("Also found: " + "; ".join(map(_label, others)) + ".")
    if report.assessment and report.assessment.notes:
        lines.append("Note: " + " ".join(report.assessment.notes))
    lines.append(f"Action: {report.action.text}")
    return lines + ([_gain_line(report, report.action.gain)] if report.action.gain else [])


def _gain_line(report: Report, gain: Gain) -> str:
    amount = percent(gain.share)
    if gain.ticks is not None:
        whose = "the longest block's " if report.launch.board else ""
        amount = f"{gain.ticks:,} of {whose}{report.usage.length:,} clocks ({amount})"
    return f"Gain: at most {amount}" + (f"; {gain.limited_by.name} is busy for the rest." if gain.limited_by else ".")


def with_gain(advice: Advice) -> str:
    return advice.text + (f" Saves at most {percent(advice.gain.share)}." if advice.gain else "")


def describe_input(report: Report) -> str:
    launch, parts = report.launch, []
    if launch.traces:
        parts.append(f"{launch.traces.dialect.value} traces of {counted(len(launch.traces.subcores), 'subcore')}")
    if board := launch.board:
        parts.append(
            f"hardware counters of {board.operator or 'an operator'} on {counted(len(board.subcores), 'subcore')}"
        )
    parts += ["summary.json"] if launch.summary else []
    parts += ["bank conflicts"] if launch.conflicts or not parts else []
    rounded = (
        f"; times are rounded, so gaps of up to {launch.clock.slack} ticks are closed" if launch.clock.slack else ""
    )
    return f"Read {', '.join(parts)}. Clock {launch.clock.mhz:g} MHz ({launch.clock.basis}){rounded}."


def _bubble_line(report: Report, bubble: Bubble) -> str:
    microseconds = number(report.launch.clock.microseconds(bubble.ticks), 3)
    where = f"{bubble.profile.subcore.name} at tick {bubble.start:,}" + (f", {bubble.source}" if bubble.source else "")
    repeats = f", longest of {bubble.count:,}" if bubble.count > 1 else ""
    remedy = f" {with_gain(advice)}" if (advice := report.adviser.on_bubble(bubble)) else ""
    return (
        f"{bubble.subtype.name}, {bubble.ticks:,} ticks ({microseconds} µs{repeats}), {where}: {bubble.cause}.{remedy}"
    )


def _label(finding: Finding) -> str:
    grades = [finding.severity] * (finding.severity != "normal") + ["conditional"] * bool(finding.condition)
    return f"{finding.id} {finding.title}" + (f" ({', '.join(grades)})" if grades else "")


def _finding_line(report: Report, finding: Finding) -> str:
    names = list(finding.places[:_NAMED_SUBCORES])
    if more := len(finding.places) - len(names):
        names.append(f"{more:,} more")
    where = f" [{', '.join(names)}]" if names else ""
    return f"{_label(finding)}: {finding.evidence}{where}. {with_gain(report.adviser.on_finding(finding))}"


def details(report: Report) -> Iterator[Block]:
    if report.findings:
        yield Heading("Findings")
        yield Bullets([_finding_line(report, finding) for finding in report.findings])
    if report.hotspots:
        yield Heading(f"Where {report.hotspots[0].pipe.name} is busy")
        yield Table(
            ["Place", "Ticks", "Share"], [[each.source, each.ticks, percent(each.share)] for each in report.hotspots]
        )
    if report.launch.board and report.launch.board.subcores:
        yield from _counters(report.launch.board)
    if report.overview and report.overview.idle_ticks:
        yield from _idle_time(report.overview)
    if report.profiles:
        yield from _subcores(report)
    if report.assessment:
        yield from _summary(report.assessment)
    if report.not_checked:
        yield Heading("Not checked")
        yield Bullets([f"{gap.what}: supply {gap.supply}." for gap in report.not_checked])


def _idle_time(overview: Overview) -> Iterator[Block]:
    yield Heading("Idle time by cause")
    yield Table(
        ["Subtype", "Category", "Ticks", "Share", "Optimisable"],
        [
            [
                each.name,
                each.category.name,
                ticks,
                percent(ticks, overview.idle_ticks),
                _yes(each.category.is_optimisable),
            ]
            for each, ticks in overview.ticks_by_subtype.items()
        ],
    )
    if groups := overview.groups[:_SHOWN_GROUPS]:
        yield Heading(f"Bubbles by instruction ({len(groups)} costliest of {len(overview.groups):,})")
        yield Table(
            ["Subtype", "Count", "Ticks", "Longest", "Tier", "Subcore", "At tick", "Cause", "Source"],
            [
                [
                    *(each.subtype.name, each.count, each.total_ticks, each.ticks, each.tier),
                    *(each.profile.subcore.name, each.start, each.cause, each.source),
                ]
                for each in groups
            ],
        )


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def _subcores(report: Report) -> Iterator[Block]:
    yield Heading("Subcores")
    yield Table(
        ["Subcore", "Main pipe", "Span", "Busy", "Idle", "Bubbles", "Tiles", "Load overlap", "Patterns"],
        [
            [
                each.subcore.name,
                each.subcore.main_pipe.name if each.computes and each.subcore.main_pipe else "no compute",
                *(each.subcore.span, each.busy_ticks, each.idle_ticks, len(each.bubbles)),
                len(each.tiles) if each.tiles else None,
                percent(each.overlap.ratio if each.overlap else None),
                ", ".join(each.patterns),
            ]
            for each in report.profiles
        ],
    )
    shares = {profile.subcore.name: profile.utilisation() for profile in report.profiles}
    pipes = sorted(set().union(*shares.values()))
    yield Heading("Pipe utilisation")
    yield Table(
        ["Subcore", *(pipe.name for pipe in pipes)],
        [[name, *(percent(busy.get(pipe)) for pipe in pipes)] for name, busy in shares.items()],
    )


def _counters(board: Board) -> Iterator[Block]:
    pipes = sorted({pipe for subcore in board.subcores for pipe in subcore.busy})
    yield Heading("Pipe utilisation")
    yield Table(
        ["Subcore", "Span", *(pipe.name for pipe in pipes)],
        [
            [each.name, each.ticks, *(percent(each.busy.get(pipe), each.ticks) for pipe in pipes)]
            for each in board.subcores
        ],
    )


def _summary(assessment: Assessment) -> Iterator[Block]:
    if assessment.metrics:
        yield Heading("Derived metrics")
        rows = [[metric.name, number(metric.value, 3), metric.reading] for metric in assessment.metrics]
        yield Table(["Metric", "Value", "Reading"], rows)
    yield Heading("summary.json")
    summary = assessment.kernel.summary
    yield Table(["Figure", "Value"], [[key, _figure(value)] for key, value in summary.values.items()])
    if absent := [section for section in SECTIONS if not summary.names_under(section)]:
        yield f"Absent, so unknown: {', '.join(absent)}."


def _figure(value: float | None) -> str:
    return number(value, 4)


def comparison_blocks(comparison: Comparison, with_details: bool) -> Iterator[Block]:
    before, after = comparison.clocks
    change = (
        f", {percent(abs(after - before), before)} {'fewer' if after < before else 'more'}" if after != before else ""
    )
    yield f"Verdict: {comparison.verdict}. {before:,} -> {after:,} clocks{change} ({comparison.basis})."
    yield Bullets([f"Caution: {caution}" for caution in comparison.cautions])
    moved = comparison.moved if with_details else comparison.moved[:_SHOWN_MOVES]
    if moved:
        hidden = f" ({len(moved)} of {len(comparison.moved)}; --details shows all)"
        yield Heading("Metrics that moved" + (hidden if len(moved) < len(comparison.moved) else ""))
        yield Table(
            ["Metric", "Before", "After"], [[each.name, _figure(each.before), _figure(each.after)] for each in moved]
        )
    changes = {"Gone": comparison.went, "New": comparison.came, "Still there": comparison.stayed}
    if any(changes.values()):
        yield Heading("Findings")
        yield Bullets([f"{state}: {_label(finding)}" for state, findings in changes.items() for finding in findings])
    yield f"Action: {comparison_action(comparison)}"
    yield Bullets([f"Before: {describe_input(comparison.before)}", f"After: {describe_input(comparison.after)}"])


def comparison_action(comparison: Comparison) -> str:
    if comparison.verdict == "faster":
        return f"Keep the change. Next: {comparison.after.action.text}"
    return f"Total clocks did not fall, so revert the change. Then: {comparison.before.action.text}"
