"""The headline: the findings in a few sentences, and their remedies with what the replay says they gain."""

from collections.abc import Sequence

import msgspec

from hazard_audit.common.text import number, percent
from hazard_audit.traces.findings import Finding
from hazard_audit.traces.swimlane.analyse.levers import Replay

DEPENDENCY_BOUND, RESOURCE_SERIALIZATION = "dependency-bound", "resource-serialization"
DISPATCH_BOUND, COMPUTE_BOUND, UNDETERMINED = "launch-and-dispatch", "compute-bound", "undetermined"
WAITS_FOR_RANK = "waits-for-rank"
TITLES = {
    DEPENDENCY_BOUND: "dependency-bound",
    RESOURCE_SERIALIZATION: "resource serialization",
    DISPATCH_BOUND: "launch and dispatch cost",
    COMPUTE_BOUND: "compute-bound",
    WAITS_FOR_RANK: "waits for another rank",
    UNDETERMINED: "undetermined",
}


class Verdict(msgspec.Struct):
    kind: str
    reason: str
    advice: str


def verdict_of(findings: Sequence[Finding], replay: Replay | None, ticks_per_us: float) -> Verdict:
    """The first finding is the limit. Its remedy yields first place only to one that gains more and is not minor."""
    levers = {lever.id: lever for lever in replay.levers if lever.saved_ticks > 0} if replay and replay.trusted else {}
    remedies = [(each, levers.get(each.remedy.change or "")) for each in findings if each.remedy.text]
    if remedies[0][1]:
        remedies.sort(key=lambda pair: -pair[1].saved_ticks if pair[1] and pair[0].severity != "minor" else 0)
    advice = []
    for finding, lever in remedies:
        advice.append(f"{finding.remedy.text}.")
        if lever and replay:
            saved, share = number(lever.saved_ticks / ticks_per_us), percent(lever.saved_ticks, replay.makespan_ticks)
            advice.append(f"Replayed with {lever.title}, the run is {saved} µs ({share}) shorter.")
    return Verdict(findings[0].id, " ".join(each.evidence for each in findings), " ".join(advice))
