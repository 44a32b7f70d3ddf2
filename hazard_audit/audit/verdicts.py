"""Merges the units' results into one verdict for each site on each architecture."""

from collections.abc import Callable, Collection
from typing import Any

from msgspec.structs import replace

from hazard_audit.analysis.advice import advised
from hazard_audit.analysis.findings import HAZARD, SAFE, SEVERITY, UNCERTAIN, Clearance, Finding, Location, SiteKey
from hazard_audit.analysis.reporter import undecided
from hazard_audit.audit.results import Site
from hazard_audit.audit.units import UnitResult
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.catalog import REASONS, catalog

_CLOSEST_FIRST = ("interlocked", "independent", "padded", "drained", "scheduled")


def _preference(finding: Finding) -> tuple[Any, ...]:
    """The worst first, and of equals the simplest way to get there."""
    simplicity = len(finding.configuration), finding.present or 0, len(finding.conditions), len(finding.call_path)
    return -SEVERITY[finding.verdict], finding.reason_code == "no-caller", simplicity, repr(finding)


def _pair(finding: Finding) -> tuple[object, ...]:
    kernel = finding.kernel if finding.category == "state" else None
    return finding.rule, finding.verdict, finding.reason_code, kernel, *(end.site for end in finding.ends)


def _first_in_each_file(findings: list[Finding]) -> list[Finding]:
    """Leaves one finding per file of each rule that asks for that."""
    once = sorted(
        (each for each in findings if catalog()[each.rule].once_per_file), key=lambda each: each.producer.order
    )
    first = {(each.rule, each.producer.path): each for each in reversed(once)}
    return [each for each in findings if first.get((each.rule, each.producer.path), each) is each]


def _merged(same: list[Finding]) -> Finding:
    cases = {case for finding in same for case in finding.cases}
    best = min(same, key=_preference) if len(same) > 1 else same[0]
    return replace(advised(best), cases=((),) if () in cases else tuple(sorted(cases)))


def _at_other_uses(same: list[Finding]) -> list[Finding]:
    """One hazard for each use of a macro but that which `_merged` keeps."""
    by_use: dict[object, Finding] = {}
    for each in sorted(same, key=_preference) if len(same) > 1 and same[0].verdict == HAZARD else ():
        by_use.setdefault(tuple(end.expanded_at for end in each.ends), each)
    return list(by_use.values())[1:]


def _always(path: str) -> bool:
    return True


class Verdicts:
    """For one architecture: the sites in the files that `is_requested` accepts, and the findings with an end there."""

    def __init__(self, arch: Arch, results: Collection[UnitResult], is_requested: Callable[[str], bool]) -> None:
        self._arch = arch
        self._locations: dict[SiteKey, Location] = {}
        self._issued: set[SiteKey] = set()
        self._clearances: dict[SiteKey, list[Clearance]] = {}
        pairs: dict[tuple[object, ...], list[Finding]] = {}
        played = {site for result in results for site in result.played}
        for result in results:
            is_wanted = _always if result.is_kernel else is_requested
            unplayed = (finding for finding in result.if_unplayed if finding.producer.site not in played)
            findings = [*result.findings, *unplayed, *(undecided(problem, arch) for problem in result.problems)]
            findings = [finding for finding in findings if any(is_wanted(end.path) for end in finding.ends)]
            # The library's own audit has the last word on it.
            findings = [each for each in findings if not (each.in_library and is_requested(each.producer.path))]
            for finding in findings:
                pairs.setdefault(_pair(finding), []).append(finding)
            flagged = [finding.producer for finding in findings if finding.verdict != SAFE]
            for location in (*result.issued, *flagged, *result.dormant):
                if is_wanted(location.path):
                    known = self._locations.setdefault(location.site, location)
                    if location.function < known.function:
                        self._locations[location.site] = location
            self._issued.update(location.site for location in result.issued)
            for clearance in result.clearances:
                if is_wanted(clearance.producer.path):
                    self._clearances.setdefault(clearance.producer.site, []).append(clearance)
        merged = sorted(map(_merged, pairs.values()), key=_preference)
        self.findings = _first_in_each_file([finding for finding in merged if finding.verdict != SAFE])
        self.repeats = [each for same in pairs.values() for each in _at_other_uses(same)]
        self.conflicts = [each for each in merged if each.verdict == SAFE and not catalog()[each.rule].is_note]
        self.notes = [each for each in merged if catalog()[each.rule].is_note]

    def sites(self) -> list[Site]:
        worst = {finding.producer.site: finding for finding in reversed(self.findings)}
        return [
            self._flagged(worst[key]) if key in worst else self._safe(location, key)
            for key, location in self._locations.items()
        ]

    def sites_without_rules(self) -> list[Site]:
        """Only a hazard that needs no compiler is known."""
        known = (each for each in reversed(self.findings) if each.category != "timing" and each.verdict == HAZARD)
        worst = {finding.producer.site: finding for finding in known}
        return [
            self._flagged(worst[key]) if key in worst else self._without_rules(location)
            for key, location in self._locations.items()
        ]

    def _without_rules(self, location: Location) -> Site:
        site = self._site(location, REASONS["no-rules"])
        return replace(site, verdict=UNCERTAIN, reason_code="no-rules", rule="UNDECIDED")

    def _site(self, location: Location, reason: str) -> Site:
        where = location.function, location.column or None, location.offset, location.provenance, location.source
        return Site(location.path, location.line, self._arch, location.instruction, SAFE, reason, *where)

    def _flagged(self, finding: Finding) -> Site:
        return replace(
            self._site(finding.producer, finding.message),
            verdict=finding.verdict,
            reason_code=finding.reason_code,
            rule=finding.rule,
            delay_class=finding.delay_class,
            consumer=finding.consumer,
            present=finding.present,
            required=finding.required,
            basis=finding.basis,
            fix=finding.fix,
            configuration=finding.configuration,
        )

    def _safe(self, location: Location, key: SiteKey) -> Site:
        if key not in self._clearances:
            issued = key in self._issued
            return self._site(location, "no rule needs spacing after it" if issued else "no feasible path issues it")
        closest = min(self._clearances[key], key=_closeness)
        return replace(
            self._site(location, _why_safe(closest)),
            rule=closest.rule,
            delay_class=closest.delay_class,
            consumer=closest.follower,
            present=closest.present,
            required=closest.required,
        )


def _closeness(clearance: Clearance) -> tuple[object, ...]:
    follower = clearance.follower
    return (
        _CLOSEST_FIRST.index(clearance.why),
        clearance.rule,
        clearance.present or 0,
        follower.order if follower else (),
    )


def _why_safe(clearance: Clearance) -> str:
    follower = clearance.follower.instruction if clearance.follower else ""
    return {
        "interlocked": f"the hardware stalls {follower} until it has finished",
        "independent": f"no consumer comes too soon; {follower} fills the last slot",
        "padded": f"padded with {follower}",
        "drained": f"nothing can use the result before {follower}",
        "scheduled": "its schedule breaks no rule",
    }[clearance.why]
