"""Two sets of repeated captures, and whether their difference is larger than their spread."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from hazard_audit.common.text import counted, number, percent
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.checks import LOST_ROWS
from hazard_audit.traces.swimlane.analyse.paths import CORE_WAIT, DATA_WAIT, FRONT_GAP
from hazard_audit.traces.swimlane.analyse.usage import families
from hazard_audit.traces.welch import welch_margin

A_FASTER, B_FASTER, NO_DIFFERENCE, REFUSED = "a-faster", "b-faster", "no-clear-difference", "refused"
MAKESPAN = "makespan"


@dataclass(frozen=True)
class Sample:
    """The little that a comparison keeps of a capture. Times are microseconds."""

    label: str
    position: str
    fingerprint: int
    level: int
    task_count: int
    program: str | None
    faults: list[str]
    figures: dict[str, float]
    families: dict[str, float]


class Spread(msgspec.Struct):
    n: int
    mean_us: float
    stdev_us: float | None
    min_us: float
    max_us: float


class Difference(msgspec.Struct):
    """B minus A. `margin_us` is half the 95% Welch interval, and None with one capture on a side."""

    a: Spread
    b: Spread
    difference_us: float
    margin_us: float | None

    @property
    def is_clear(self) -> bool:
        return self.margin_us is not None and abs(self.difference_us) > self.margin_us


class Comparison(msgspec.Struct):
    position: str
    outcome: str
    reason: str
    warnings: list[str]
    a: list[str]
    b: list[str]
    figures: dict[str, Difference]
    families: dict[str, Difference]


def sample_of(analysis: Analysis) -> Sample:
    capture, static, observed = analysis.capture, analysis.static, analysis.observed
    troubled = [check for check in analysis.checks if check.status == "failed" or check.name == LOST_ROWS]
    figures = {MAKESPAN: capture.microseconds(analysis.makespan)}
    if static and observed and not analysis.graph_fault:
        ticks = {"static-path": static.ticks, "compute": int(observed.compute.sum())}
        ticks |= {kind: observed.stalled(kind) for kind in (DATA_WAIT, CORE_WAIT, FRONT_GAP)}
        figures |= {name: capture.microseconds(value) for name, value in ticks.items()}
        if analysis.scheduling and (overhead := analysis.scheduling.figures.has_overhead_us) is not None:
            figures["scheduler-overhead"] = overhead
    place = capture.place
    parts = (("node", place.node), ("rank", place.rank), ("d", place.dispatch))
    return Sample(
        label=capture.label,
        position="/".join(f"{name}{index}" for name, index in parts if index is not None),
        fingerprint=hash((capture.origin, capture.rows.start.tobytes(), capture.rows.end.tobytes())),
        level=capture.level,
        task_count=analysis.tasks.timed,
        program=place.program,
        faults=[check.name for check in troubled if check.status != "passed"],
        figures=figures,
        families={family.name: capture.microseconds(family.busy_ticks) for family in families(analysis)},
    )


def compare(a: list[Sample], b: list[Sample]) -> list[Comparison]:
    """Ranks and dispatches do different work, so each is compared only with itself."""
    groups: list[dict[str, list[Sample]]] = [defaultdict(list), defaultdict(list)]
    for group, samples in zip(groups, (a, b), strict=True):
        for sample in samples:
            group[sample.position].append(sample)
    positions = list(groups[0] | groups[1])
    if len(groups[0]) == len(groups[1]) == 1:
        return [_compare(" against ".join(filter(None, positions)), a, b)]
    return [_compare(position, groups[0][position], groups[1][position]) for position in positions]


def _compare(position: str, given_a: list[Sample], given_b: list[Sample]) -> Comparison:
    a, b = (list({sample.fingerprint: sample for sample in side}.values()) for side in (given_a, given_b))
    labels_a, labels_b = ([sample.label for sample in side] for side in (a, b))
    if not (a and b):
        return Comparison(
            position, REFUSED, f"Only {'A' if a else 'B'} has captures here.", [], labels_a, labels_b, {}, {}
        )
    figures = {
        name: difference([each.figures[name] for each in a], [each.figures[name] for each in b])
        for name in a[0].figures
        if all(name in sample.figures for sample in a + b)
    }
    by_family = {
        name: difference([each.families.get(name, 0) for each in a], [each.families.get(name, 0) for each in b])
        for name in sorted({name for sample in a + b for name in sample.families})
    }
    by_family = dict(sorted(by_family.items(), key=lambda item: -abs(item[1].difference_us)))
    outcome, reason = _outcome(figures[MAKESPAN], a + b)
    warnings = [*_warnings("A", given_a, a), *_warnings("B", given_b, b)]
    return Comparison(position, outcome, reason, warnings, labels_a, labels_b, figures, by_family)


def difference(a: list[float], b: list[float]) -> Difference:
    margin = welch_margin(a, b)
    margin = margin and round(margin, 6)
    return Difference(_spread(a), _spread(b), round(statistics.fmean(b) - statistics.fmean(a), 6), margin)


def _spread(values: list[float]) -> Spread:
    stdev = round(statistics.stdev(values), 6) if len(values) > 1 else None
    return Spread(len(values), round(statistics.fmean(values), 6), stdev, min(values), max(values))


def _outcome(makespan: Difference, samples: list[Sample]) -> tuple[str, str]:
    if makespan.margin_us is None:
        return REFUSED, "No winner: one capture says nothing of the spread. Capture each side at least twice."
    if len(levels := sorted({sample.level for sample in samples})) > 1:
        listed = " and ".join(map(str, levels))
        return REFUSED, f"No winner: the captures are at levels {listed}, which slow a run by different amounts."
    gap, margin = abs(makespan.difference_us), number(makespan.margin_us)
    if not makespan.is_clear:
        return NO_DIFFERENCE, f"No clear difference: {number(gap)} µs is within the margin of {margin} µs."
    outcome, winner, slower = (A_FASTER, "A", makespan.b) if makespan.difference_us > 0 else (B_FASTER, "B", makespan.a)
    return outcome, f"{winner} is faster by {number(gap)} ± {margin} µs ({percent(gap, slower.mean_us)})."


def _warnings(side: str, given: list[Sample], distinct: list[Sample]) -> Iterator[str]:
    if copies := len(given) - len(distinct):
        yield f"{side}: left out {counted(copies, 'copy', 'copies')} of another capture."
    if len({(sample.task_count, sample.program) for sample in distinct}) > 1:
        yield f"{side}: the captures differ in program or number of tasks, so they may not be repeats of one run."
    for sample in distinct:
        if sample.faults:
            yield f"{side}: {sample.label} does not pass {', '.join(sample.faults)}; see its report."
