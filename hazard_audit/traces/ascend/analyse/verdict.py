"""The sentence that opens a report: what limits the launch."""

from collections.abc import Iterator
from statistics import mean

from hazard_audit.common.text import counted, number, percent
from hazard_audit.traces.ascend.analyse.balance import IMBALANCE, work_done
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.timing.launch_checks import peers
from hazard_audit.traces.ascend.analyse.timing.overview import Overview
from hazard_audit.traces.ascend.model import Board
from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, Pipe


def verdict(report: Report) -> str:
    parts = list(_limits(report))
    if report.overview:
        parts += ["each core handles one tile"] if report.adviser.has_one_tile() else []
        parts.append(_idle_time(report, report.overview))
    elif report.profiles:
        shares = ", ".join(f"{pipe.name} {percent(share)}" for pipe, share in _dma_utilisation(report).items())
        parts.append(f"no compute; the DMA pipes are busy for {shares}" if shares else "no compute and no copies")
    elif report.launch.board:
        parts += _counters(report)
    if not parts:
        parts.append(_conflicts_alone(report))
    if (clocks := report.total_clocks) is not None:
        parts.append(f"{clocks:,} clocks ({number(report.launch.clock.microseconds(clocks), 3)} µs) in all")
        parts[-1] += _outside_blocks(report.launch.board) if report.launch.board else ""
    return "; ".join(parts) + "."


def _limits(report: Report) -> Iterator[str]:
    for finding in report.findings:
        if finding.id == IMBALANCE.name and finding.is_firm and report.adviser.on_finding(finding):
            yield f"uneven work ({finding.evidence})"
    if report.assessment and report.assessment.stopped_by:
        yield "too little work to diagnose"
    elif report.bound:
        yield report.bound.text
    elif report.assessment:
        yield report.assessment.kernel.bound.text


def _counters(report: Report) -> Iterator[str]:
    loads = report.usage.loads()
    if loads and not report.bound:
        busiest = loads[0]
        yield f"no pipe is the bound ({busiest.pipe.name} is busiest, {percent(busiest.share)} of the longest block)"
    working = sum(len(work_done(report.usage, side)) for side in COMPUTE)
    if working > 1 and not any(finding.id == IMBALANCE.name and finding.is_firm for finding in report.findings):
        yield f"the work is even over {counted(working, 'subcore')}"


def _outside_blocks(board: Board) -> str:
    task, block = board.task_ticks, board.longest_block
    return f", {percent(task - block, task)} of it beyond the longest block" if task and block and task > block else ""


def _conflicts_alone(report: Report) -> str:
    if report.findings:
        return report.findings[0].evidence
    if report.launch.conflicts:
        return "bank conflicts are within the limit"
    return "nothing to judge" + (" without PipeUtilization.csv" if report.launch.board else ": no vector block ran")


def _idle_time(report: Report, overview: Overview) -> str:
    shares = []
    for pipe, group in peers(report.profiles).items():
        idle, span = sum(each.idle_ticks for each in group), sum(each.subcore.span for each in group)
        shares.append(f"{pipe.name} is idle {percent(idle, span)}")
    text = " and ".join(shares) + " of the time"
    if report.bound and report.bound.is_saturated:
        return text  # the bound explains it
    if (category := overview.main_category) is None:
        return text + (", all in issue gaps" if overview.idle_ticks else ", with no bubbles")
    share = percent(overview.ticks_by_category[category], overview.idle_ticks)
    return f"{text}, led by {category.value} ({share} of it; {percent(overview.optimisable_share)} is optimisable)"


def _dma_utilisation(report: Report) -> dict[Pipe, float]:
    shares = [profile.utilisation() for profile in report.profiles]
    used = {pipe: [each[pipe] for each in shares if pipe in each] for pipe in DMA}
    return {pipe: mean(values) for pipe, values in used.items() if values}
