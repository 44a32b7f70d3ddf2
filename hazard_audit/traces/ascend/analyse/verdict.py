"""The two sentences that matter most: what is wrong, and the one thing to do first."""

from statistics import mean

from hazard_audit.common.text import number, percent
from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.diagnosis import Report
from hazard_audit.traces.ascend.analyse.summary.trigger import Step
from hazard_audit.traces.ascend.analyse.timing.causes import Category
from hazard_audit.traces.ascend.analyse.timing.launch_checks import peers
from hazard_audit.traces.ascend.analyse.timing.overview import Bubble, Overview
from hazard_audit.traces.ascend.pipes import Pipe
from hazard_audit.traces.findings import Finding, Remedy

_DMA = (Pipe.MTE2, Pipe.MTE1, Pipe.FIXP, Pipe.MTE3)


def verdict(report: Report) -> str:
    parts = []
    if report.assessment:
        text = report.assessment.kernel.bound.text
        parts.append("too little work to diagnose" if report.assessment.stopped_by else text)
    if report.overview:
        parts.append(_idle_time(report, report.overview))
    elif report.profiles:
        shares = ", ".join(f"{pipe.name} {percent(share)}" for pipe, share in _dma_utilisation(report).items())
        parts.append(f"no compute; the DMA pipes are busy for {shares}" if shares else "no compute and no copies")
    if not parts:
        parts.append(_conflicts_alone(report))
    if (clocks := report.total_clocks) is not None:
        parts.append(f"{clocks:,} clocks ({number(report.launch.clock.microseconds(clocks), 3)} µs) in all")
    return "; ".join(parts) + "."


def _conflicts_alone(report: Report) -> str:
    if report.findings:
        return report.findings[0].evidence
    return "bank conflicts are within the limit" if report.launch.conflicts else "nothing to judge: no vector block ran"


def _idle_time(report: Report, overview: Overview) -> str:
    shares = []
    for pipe, group in peers(report.profiles).items():
        idle, span = sum(each.idle_ticks for each in group), sum(each.subcore.span for each in group)
        shares.append(f"{pipe.name} is idle {percent(idle, span)}")
    text = " and ".join(shares) + " of the time"
    if (category := overview.main_category) is None:
        return text + (", all in issue gaps" if overview.idle_ticks else ", with no bubbles")
    share = percent(overview.ticks_by_category[category], overview.idle_ticks)
    return f"{text}, led by {category.value} ({share} of it; {percent(overview.optimisable_share)} is optimisable)"


def _dma_utilisation(report: Report) -> dict[Pipe, float]:
    shares = [profile.utilisation() for profile in report.profiles]
    used = {pipe: [each[pipe] for each in shares if pipe in each] for pipe in _DMA}
    return {pipe: mean(values) for pipe, values in used.items() if values}


def advice(report: Report, finding: Finding) -> str:
    text = report.feasibility.advise(finding.remedy)
    return f"If {finding.condition}: {text[0].lower()}{text[1:]}" if finding.condition else text


def action(report: Report) -> str:
    """Problems that distort every later figure come first, then the costliest stall, then the other findings."""
    firm = [finding for finding in report.findings if finding.is_firm]
    first = [each for each in firm if each.severity == "severe" or (each.step is not None and each.step < Step.BOUND)]
    first.sort(key=lambda finding: Step.IMBALANCE if finding.step is None else finding.step)
    if report.assessment and report.assessment.stopped_by:
        first.append(report.assessment.stopped_by)
    if first:
        return _act_on(report, first[0])

    overview, limits = report.overview, report.limits
    is_dense = overview is not None and overview.density >= limits.low_density
    stall = overview.costliest_fixable if overview and is_dense else None
    if overview and stall and overview.optimisable_share >= limits.mostly_optimisable:
        return _fix_stall(report, stall)
    if triggers := [finding for finding in firm if finding.step is not None]:
        return _act_on(report, triggers[0])
    if overview and not is_dense:
        return (
            _act_on(report, firm[0]) if firm else "Look beyond idle time: the main pipe is busy, so give it less to do."
        )
    if overview and overview.main_category is Category.STRUCTURAL:
        return "Little to gain from the schedule: review the core count and the size of the tiling data."
    if firm:
        return _act_on(report, firm[0])
    return _fix_stall(report, stall) if stall else _last_resort(report)


def _act_on(report: Report, finding: Finding) -> str:
    return f"{advice(report, finding)} [{finding.id}]"


def _fix_stall(report: Report, stall: Bubble) -> str:
    profile, remedy = stall.profile, stall.remedy
    assert remedy is not None
    qualifiers = {
        Category.DATA_STALL: ["R_BUS_CONTENTION", f"D_{stall.producer.name}_UNDERSIZE"],
        Category.SCALAR_OVERHEAD: ["SC_TILING_COMPLEX"],
    }
    is_serial = profile.overlap is not None and profile.overlap.ratio < report.limits.overlap_none
    for name in qualifiers.get(stall.subtype.category, []):
        finding = report.finding(name)
        # Small copies that overlap nothing gain more from a second buffer than from growing.
        if finding and not (is_serial and profile.tiles and name.endswith("UNDERSIZE")):
            return _act_on(report, finding)
    if stall.producer is Pipe.MTE2 and profile.overlap and profile.overlap.ratio > report.limits.overlap_partial:
        remedy = Remedy("Load fewer bytes, or reuse what is loaded: the loads already overlap compute, but take longer")
    elif remedy.change is Change.DOUBLE_BUFFER and profile.tiles is None:
        remedy = Remedy(f"Cut the work into tiles, then {remedy.text[0].lower()}{remedy.text[1:]}", remedy.change)
    return f"{report.feasibility.advise(remedy)} [{stall.subtype.name}]"


def _last_resort(report: Report) -> str:
    if report.overview:
        return "No single pipe explains the idle time: look at the timeline (--format html)."
    kernel = report.assessment.kernel if report.assessment else None
    copying = list(_dma_utilisation(report).values())
    if kernel and kernel.is_copy_only:
        copying = [kernel.on_vector_side(pipe).value or 0 for pipe in ("MTE2", "MTE3")]
    if len(copying) > 1 and all(copying) and sum(copying) <= 1:
        remedy = Remedy("Double-buffer the copy, so that loads and stores stop taking turns", Change.DOUBLE_BUFFER)
        return report.feasibility.advise(remedy)
    if conditional := [finding for finding in report.findings if finding.severity != "minor"]:
        return _act_on(report, conditional[0])
    return "None: nothing that could be checked calls for a change."
