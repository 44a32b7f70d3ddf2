"""One report from a launch's traces, summary and conflict table, with one verdict and one action."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.feasibility import Feasibility, Sizes, check_feasibility
from hazard_audit.traces.ascend.analyse.summary.assessment import Assessment, assess
from hazard_audit.traces.ascend.analyse.timing.launch_checks import check_across_subcores, check_bank_conflicts
from hazard_audit.traces.ascend.analyse.timing.overview import Overview, overview_of
from hazard_audit.traces.ascend.analyse.timing.profile import Profile, profile_subcores
from hazard_audit.traces.ascend.analyse.timing.subcore_checks import check_subcore
from hazard_audit.traces.ascend.model import Launch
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
    findings: Sequence[Finding]
    """The summary's in the order of work, then the traces'."""
    not_checked: Sequence[NotChecked]
    feasibility: Feasibility

    @property
    def total_clocks(self) -> int | None:
        summary, traces = self.launch.summary, self.launch.traces
        return (summary.total_clocks if summary else None) or (traces.extent if traces else None)

    def finding(self, name: str) -> Finding | None:
        return next((finding for finding in self.findings if finding.id == name), None)


def diagnose(launch: Launch, limits: Thresholds, sizes: Sizes) -> Report:
    profiles = profile_subcores(launch.traces, limits) if launch.traces else []
    assessment = assess(launch.summary, launch.clock.mhz, sizes.buffers, limits) if launch.summary else None
    outcomes = list(_outcomes(launch, profiles, assessment, limits))
    findings = _merge_findings(outcome for outcome in outcomes if isinstance(outcome, Finding))
    feasibility = check_feasibility(sizes, limits)
    overview = overview_of(profiles)

    remedies = [finding.remedy for finding in findings] + [
        each.remedy for each in (overview.groups if overview else ())
    ]
    for change in Change:
        fit = feasibility.fit[change]
        if fit.fits is None and any(remedy and remedy.change is change for remedy in remedies):
            outcomes.append(NotChecked("Whether the advice fits UB", fit.detail))
    found = {finding.id for finding in findings}
    gaps = [outcome for outcome in outcomes if isinstance(outcome, NotChecked) and outcome.what not in found]
    return Report(launch, limits, profiles, overview, assessment, findings, list(dict.fromkeys(gaps)), feasibility)


def _outcomes(
    launch: Launch, profiles: Sequence[Profile], assessment: Assessment | None, limits: Thresholds
) -> Iterator[Outcome]:
    if assessment:
        yield from assessment.outcomes
    else:
        yield NotChecked("The bound type and the summary triggers", "npusim's summary.json, in the same folder")
    if profiles:
        yield from check_across_subcores(profiles, limits)
    else:
        yield NotChecked("Bubbles and their causes", "the instruction traces, in the same folder")
    for profile in profiles:
        yield from check_subcore(profile, limits)
    yield check_bank_conflicts(profiles, launch.conflicts, limits)


def _merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """A problem that several subcores share is listed once, with the evidence of the first."""
    merged: dict[tuple[object, ...], Finding] = {}
    for finding in findings:
        first = merged.setdefault((finding.id, finding.remedy), finding)
        if first is not finding:
            severity = "severe" if finding.severity == "severe" else first.severity
            subcores = [*first.places, *finding.places]
            merged[finding.id, finding.remedy] = replace(first, places=subcores, severity=severity)
    return list(merged.values())
