"""Which of two runs is faster: by elapsed time, on each side of a step, and only beyond the noise."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Literal

from hazard_audit.common.text import number
from hazard_audit.traces.htp.analyse.executions import STATES, middle
from hazard_audit.traces.htp.analyse.pairs import Mismatch, disproof, pair_up, statistic_of
from hazard_audit.traces.htp.analyse.repeats import quick_outliers, step_index
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.analyse.timings import Timing, timings_of
from hazard_audit.traces.htp.measurement import BASES, GRAPH_WALL
from hazard_audit.traces.htp.model import AVERAGE, COLD, WARM
from hazard_audit.traces.welch import welch_margin

Side = Literal["a", "b"]
Match = tuple[Timing, Timing]
_OTHER_CLOCK = 1.1


@dataclass(frozen=True)
class Round:
    """The medians of one graph: over all its executions, or before or after a step."""

    part: str
    phase: Literal["before", "after"] | None
    a: float
    b: float
    a_executions: int
    b_executions: int
    margin: float | None
    """The means must differ by more than this. None without repeats."""
    faster: Side | None

    @property
    def speedup(self) -> float:
        return max(self.a, self.b) / min(self.a, self.b)


@dataclass(frozen=True)
class Winner:
    faster: Side | None = None
    speedup: float | None = None
    basis: str | None = None
    state: str | None = None
    rounds: list[Round] = field(default_factory=list)
    """Empty if no times may be compared."""
    mismatches: list[Mismatch] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    part_in_a: dict[str, str] = field(default_factory=dict)
    """For each graph of B, the graph of A that it was compared with."""

    @property
    def unit(self) -> str:
        return "cycles" if self.basis == GRAPH_WALL else "µs"


def find_winner(a: Report, b: Report) -> Winner:
    left, right = _by_measure(timings_of(a)), _by_measure(timings_of(b))
    if not left or not right:
        return Winner()
    like = [(ours, right[measure]) for measure, ours in left.items() if measure in right]
    candidates = like or [(ours, theirs) for ours in left.values() for theirs in right.values()]
    judged = [(_mismatches(ours, theirs), _matches(ours, theirs)) for ours, theirs in candidates]
    mismatches, matches = min(judged, key=lambda each: len(each[0]))
    if mismatches := mismatches + disproof(a, b):
        return Winner(mismatches=mismatches)
    graphs = [_rounds(ours, theirs) for ours, theirs in matches]
    rounds = [each for graph in graphs for each in graph]
    cautions = [*_timing_cautions(matches, rounds), *_run_cautions(a, b)]
    first = matches[0][0]
    return Winner(
        *_overall(graphs),
        basis=first.figure.field,
        state=first.state,
        rounds=rounds,
        cautions=list(dict.fromkeys(cautions)),
        part_in_a={theirs.figure.part: ours.figure.part for ours, theirs in matches},
    )


def _by_measure(timings: list[Timing]) -> dict[object, list[Timing]]:
    """Each graph's timing under each measure, best measure first: warm times of any basis beat a cold wall."""

    def rank(timing: Timing) -> tuple[int, int]:
        return (*STATES, None).index(timing.state), BASES.index(timing.figure.field or GRAPH_WALL)

    measures: dict[object, list[Timing]] = {}
    for timing in sorted(timings, key=rank):
        measures.setdefault((rank(timing), statistic_of(timing.figure)), []).append(timing)
    return measures


def _matches(ours: list[Timing], theirs: list[Timing]) -> list[Match]:
    """Graphs of one name, then the rest in order of appearance."""
    left, right = ({timing.figure.part: timing for timing in side} for side in (ours, theirs))
    renamed = zip(
        (part for part in left if part not in right), (part for part in right if part not in left), strict=False
    )
    partner = {part: part for part in left if part in right} | dict(renamed)
    return [(timing, right[partner[part]]) for part, timing in left.items() if part in partner]


def _mismatches(ours: list[Timing], theirs: list[Timing]) -> list[Mismatch]:
    pairs = (pair_up(a.figure, replace(b.figure, part=a.figure.part)) for a, b in _matches(ours, theirs))
    found = [mismatch for pair in pairs for mismatch in pair.mismatches]
    if len(ours) != len(theirs):
        sides = (", ".join(each.figure.part or "one graph" for each in side) for side in (ours, theirs))
        found.append(Mismatch("part", next(sides), next(sides), "Measure the same graphs."))
    return list(dict.fromkeys(found))


def _rounds(a: Timing, b: Timing) -> list[Round]:
    ours, theirs = (step_index(side.samples) if side.state == WARM else None for side in (a, b))
    if ours is None and theirs is None:
        return [_round(a.figure.part, None, a.samples, b.samples)]
    # Without a step the index is None, and both slices are the whole.
    return [
        _round(a.figure.part, "before", a.samples[:ours], b.samples[:theirs]),
        _round(a.figure.part, "after", a.samples[ours:], b.samples[theirs:]),
    ]


def _round(part: str, phase: Literal["before", "after"] | None, a: list[float], b: list[float]) -> Round:
    ours, theirs, margin = middle(a) or 0, middle(b) or 0, welch_margin(a, b)
    quick, slow = (a, b) if ours < theirs else (b, a)
    # A single sample has no variance, but one that lies among the other side's repeats does not differ from them.
    differs = max(quick) < min(slow) if margin is None else ours != theirs and fmean(slow) - fmean(quick) > margin
    return Round(
        part, phase, ours, theirs, len(a), len(b), margin, ("a" if ours < theirs else "b") if differs else None
    )


def _overall(graphs: list[list[Round]]) -> tuple[Side | None, float | None]:
    """A graph that ties does not spoil the others' winner. Of two phases, the speedup is that of the closer."""
    winners = {each.faster for rounds in graphs for each in rounds} - {None}
    if len(winners) != 1 or any(rounds[0].faster != rounds[-1].faster for rounds in graphs):
        return None, None
    closer = [min(rounds, key=lambda each: each.speedup) for rounds in graphs]
    ours, theirs = sum(each.a for each in closer), sum(each.b for each in closer)
    faster = winners.pop()
    speedup = theirs / ours if faster == "a" else ours / theirs
    return (faster, speedup) if speedup > 1 else (None, None)


def _timing_cautions(matches: list[Match], rounds: list[Round]) -> Iterator[str]:
    for each in rounds:
        if each.margin is None:
            where = f" {each.phase} the step" if each.phase else ""
            yield f"A side has a single sample{where}, so the noise is unknown. Repeat the runs."
    for a, b in matches:
        for letter, side in (("A", a), ("B", b)):
            if count := quick_outliers(side.samples):
                yield f"{letter} runs at two speeds: {count} of {len(side.samples)} times are far below the median."
        if a.state == COLD:
            yield "These are cold executions, which may rank otherwise than warm ones."
        if a.state == AVERAGE:
            yield "The viewer's averages include the cold execution, and hide any step. Its CSV lists each execution."
        if a.figure.part != b.figure.part:
            yield f"{a.figure.part} of A is compared with {b.figure.part} of B, by their order of appearance."
        if (
            (ours := a.cycles_per_us)
            and (theirs := b.cycles_per_us)
            and max(ours / theirs, theirs / ours) > _OTHER_CLOCK
        ):
            yield (
                f"A ran at {number(ours, 0)} and B at {number(theirs, 0)} cycles per µs, so their microseconds "
                "compare otherwise than their cycles."
            )


def _run_cautions(a: Report, b: Report) -> Iterator[str]:
    ours, theirs = (side.conditions.threads_seen for side in (a, b))
    if ours and theirs and ours != theirs:
        yield f"HVX threads that ran an op: {ours} in A and {theirs} in B. That counts as a result of the builds."
    for letter, one, other in (("A", a, b), ("B", b, a)):
        count, seen = one.conditions.count("threads"), other.conditions.threads_seen
        if count and seen is not None and count != (other.conditions.count("threads") or seen):
            yield f"{letter} has {count} HVX threads, and the other run's files do not show that it had as many."
        if one.measurements and not other.measurements:
            yield f"Only {letter} was profiled in detail, which slows a run. Use one profiling level for both."
