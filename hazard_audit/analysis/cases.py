"""Says when a finding occurs: one simple example for the reader, and every case for comparing two revisions."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, certain_part
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Bound, Build, Case, Finding
from hazard_audit.analysis.terms import HIGHEST, LOWEST
from hazard_audit.analysis.witness import TOO_INVOLVED, witness

# A build in which the condition can hold, with what is left of it there. None if there is no such build.
FindBuild = Callable[[Condition], tuple[Build, Condition] | None]
_MOST_CASES = 64


def any_build(condition: Condition) -> tuple[Build, Condition]:
    return Build(), condition


def concluded(ways: Mapping[Finding, Condition], builds: FindBuild) -> Finding | None:
    """One finding for the ways to reach a pair. None if no build takes any."""
    parts = {finding: part for finding, where in ways.items() if (part := certain_part(where)) is not FALSE}
    built = ((finding, *found) for finding, part in parts.items() if (found := builds(part)))
    examples = [(finding, build, tests) for finding, build, part in built if (tests := witness(part)) is not None]
    if not examples:
        vague = (finding for finding, where in ways.items() if parts.get(finding) is not where and builds(where))
        finding = next(vague, None)
        return finding and _doubted(replace(finding, conditions=(TOO_INVOLVED,), cases=()), "limit")
    finding, build, tests = min(
        examples, key=lambda way: (not way[1].is_certain, len(way[1].settings), len(way[0].call_path), len(way[2]))
    )
    whole = any_of(parts.values())
    is_listed = whole is TRUE or (finding.verdict == HAZARD and whole.size < _MOST_CASES)
    cases = tuple(islice(_cases(whole), _MOST_CASES)) if is_listed else ()
    finding = replace(finding, configuration=build.settings, conditions=(*finding.conditions, *tests), cases=cases)
    return finding if build.is_certain else _doubted(finding, "unknown-build")


def _doubted(finding: Finding, reason_code: str) -> Finding:
    return (
        replace(finding, verdict=UNCERTAIN, reason_code=reason_code, cases=()) if finding.verdict == HAZARD else finding
    )


def _cases(condition: Condition) -> Iterator[Case]:
    if condition is TRUE:
        yield ()
    edges = (LOWEST, *(min(max(cut, LOWEST + 1), HIGHEST) for cut in condition.cuts), HIGHEST + 1)
    for index, child in enumerate(condition.children):
        bound = Bound(condition.atom.text, edges[index], edges[index + 1] - 1)
        yield from ((bound, *case) for case in _cases(child))
