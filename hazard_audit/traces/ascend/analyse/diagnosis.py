"""One report from whatever was recorded of a launch, with one bound and one action."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from hazard_audit.traces.ascend.analyse.action import choose_action
from hazard_audit.traces.ascend.analyse.advice import Advice, Adviser
from hazard_audit.traces.ascend.analyse.balance import check_balance
from hazard_audit.traces.ascend.analyse.bound import Bound, Hotspot, find_bound, find_hotspots
from hazard_audit.traces.ascend.analyse.counters import check_counters
from hazard_audit.traces.ascend.analyse.feasibility import Feasibility, Sizes, check_feasibility
from hazard_audit.traces.ascend.analyse.summary.assessment import Assessment, assess
from hazard_audit.traces.ascend.analyse.timing.launch_checks import check_across_subcores, check_bank_conflicts
from hazard_audit.traces.ascend.analyse.timing.overview import Overview, overview_of
from hazard_audit.traces.ascend.analyse.timing.profile import Profile, profile_subcores
from hazard_audit.traces.ascend.analyse.timing.subcore_checks import check_subcore
from hazard_audit.traces.ascend.analyse.usage import Usage, counted_usage, summarised_usage, traced_usage
from hazard_audit.traces.ascend.model import Launch
from hazard_audit.traces.ascend.pipes import COMPUTE
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, NotChecked, Outcome


@dataclass(frozen=True)
class Report:
    launch: Launch
    limits: Thresholds
    profiles: Sequence[Profile]
    overview: Overview | None
    """None without traces, or if no subcore computes."""
    assessment: Assessment | None
    usage: Usage
    bound: Bound | None
    hotspots: Sequence[Hotspot]
    findings: Sequence[Finding]
    """The summary's in the order of work, then the others."""
    not_checked: Sequence[NotChecked]
    feasibility: Feasibility
    adviser: Adviser
    action: Advice

    @property
    def total_clocks(self) -> int | None:
        summary, traces, board = self.launch.summary, self.launch.traces, self.launch.board
        if board:
            return board.task_ticks or board.longest_block
        return (summary.total_clocks if summary else None) or (traces.extent if traces else None)


def diagnose(launch: Launch, limits: Thresholds, sizes: Sizes) -> Report:
    profiles, unmasked = profile_subcores(launch.traces, limits) if launch.traces else ([], [])
    assessment = assess(launch.summary, launch.clock.mhz, limits) if launch.summary else None
    usage = _usage(launch, unmasked, assessment, limits)
    bound = find_bound(usage, assessment.kernel if assessment else None, limits)
    outcomes = list(_outcomes(launch, unmasked, assessment, usage, bound, limits))
    findings = _merge_findings([outcome for outcome in outcomes if isinstance(outcome, Finding)], usage)

    feasibility = check_feasibility(sizes, limits)
    adviser = Adviser(usage, bound, unmasked, findings, feasibility, limits)
    overview = overview_of(profiles)
    stalls = overview if profiles == unmasked else overview_of(unmasked)
    action = choose_action(adviser, stalls, assessment.stopped_by if assessment else None, launch.board is not None)
    advice = [action, *map(adviser.on_finding, sorted(findings, key=lambda finding: not finding.is_firm))]
    advice += map(adviser.on_bubble, overview.groups if overview else ())
    adviser.settle(advice)

    for change, fit in feasibility.fit.items():
        if fit.fits is None and any(each.change is change for each in advice):
            outcomes.append(NotChecked("Whether the advice fits UB", fit.detail))
    found = {finding.id for finding in findings}
    gaps = [outcome for outcome in outcomes if isinstance(outcome, NotChecked) and outcome.what not in found]
    return Report(
        launch=launch,
        limits=limits,
        profiles=profiles,
        overview=overview,
        assessment=assessment,
        usage=usage,
        bound=bound,
        hotspots=_hotspots(unmasked, usage, bound),
        findings=findings,
        not_checked=list(dict.fromkeys(gaps)),
        feasibility=feasibility,
        adviser=adviser,
        action=action,
    )


def _usage(launch: Launch, profiles: Sequence[Profile], assessment: Assessment | None, limits: Thresholds) -> Usage:
    if profiles:
        return traced_usage(profiles)
    if launch.board:
        return counted_usage(launch.board, limits)
    return summarised_usage(assessment.kernel) if assessment else Usage(1, [], is_in_ticks=False)


def _hotspots(profiles: Sequence[Profile], usage: Usage, bound: Bound | None) -> list[Hotspot]:
    """Of the bound, or else of the busier main pipe."""
    subcores = [profile.subcore for profile in profiles]
    if bound:
        return find_hotspots(subcores, bound.pipe, bound.side)
    main = next((load for load in usage.loads() if load.pipe in COMPUTE and load.subcore.computes), None)
    return find_hotspots(subcores, main.pipe, main.subcore.side) if main else []


def _outcomes(
    launch: Launch,
    profiles: Sequence[Profile],
    assessment: Assessment | None,
    usage: Usage,
    bound: Bound | None,
    limits: Thresholds,
) -> Iterator[Outcome]:
    if assessment:
        yield from assessment.outcomes
    elif not launch.board:
        yield NotChecked("The summary triggers", "npusim's summary.json, in the same folder")
    if profiles or launch.board:
        yield from check_balance(usage, bound, launch.board is not None, limits)
    if profiles:
        yield from check_across_subcores(profiles, limits)
    elif launch.board:
        yield from check_counters(usage, limits)
        yield NotChecked("Bubbles, their causes and source lines", "a trace of the same kernel (msprof op simulator)")
    else:
        yield NotChecked("Bubbles and their causes", "the instruction traces, in the same folder")
    for profile in profiles:
        yield from check_subcore(profile, limits)
    yield check_bank_conflicts(profiles, launch.conflicts, limits)


def _merge_findings(findings: Iterable[Finding], usage: Usage) -> list[Finding]:
    """A problem that several subcores of one kind share is listed once, with the evidence of the first."""
    sides = {subcore.name: subcore.side for subcore in usage.subcores}
    merged: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        key = (finding.id, finding.remedy, sides[finding.places[0]] if finding.places else None)
        first = merged.setdefault(key, finding)
        if first is not finding:
            severity = "severe" if finding.severity == "severe" else first.severity
            merged[key] = replace(first, places=[*first.places, *finding.places], severity=severity)
    return list(merged.values())
