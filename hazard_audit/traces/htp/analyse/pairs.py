"""Ratios between measurements, given only when field, shape, scenario and category all match."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.conditions import SCENARIO_SYNTAX, UNDECLARED, Conditions, scenario_word
from hazard_audit.traces.htp.instances import tile_text
from hazard_audit.traces.htp.measurement import (
    COMPUTE,
    CYCLES_USED,
    PER_CALL,
    PREP,
    RETIRE_INTERVAL,
    TOTAL,
    Measurement,
)

_TO_MEASURE = {
    "batch": "Measure both as a single op, or both in a batch of one size.",
    "state": "Measure both warm or both cold. Run traces and profiles hold both; a summary is usually cold.",
    "chip": "Measure both on one chip.",
    "threads": "Measure both with the same number of HVX threads.",
    "ddr": "Time both with their DDR transfers, or compare only the cycles_used of compute and prep.",
}


@dataclass(frozen=True)
class Mismatch:
    kind: str
    """field, category, statistic, part, shape, scenario or integrity."""
    a: str
    b: str
    remedy: str
    attribute: str | None = None
    """Which part of the scenario."""

    def __str__(self) -> str:
        subject = f"{self.kind} ({self.attribute})" if self.attribute else self.kind
        sides = f"{self.a} in both" if self.a == self.b else f"{self.a} in A, {self.b} in B"
        return f"{subject}: {sides}. {self.remedy}"


@dataclass(frozen=True)
class Pair:
    a: Measurement
    b: Measurement
    mismatches: list[Mismatch]

    @property
    def ratio(self) -> float | None:
        """A / B."""
        return None if self.mismatches or not self.b.value else self.a.value / self.b.value


def pair_up(a: Measurement, b: Measurement) -> Pair:
    return Pair(a, b, [*_quantity_mismatches(a, b), *_shape_mismatches(a, b), *_scenario_mismatches(a, b)])


def disproof(a: Report, b: Report) -> list[Mismatch]:
    """What rules out every ratio between two runs, whatever their figures are labelled."""
    return [*_disproved_shape(a, b), *_unsound(a, b)]


def like_pairs(left: Sequence[Measurement], right: Sequence[Measurement]) -> Iterator[Pair]:
    """Every valid pair for each quantity that both sides have. If there is none, the nearest miss."""

    def quantity(each: Measurement) -> tuple[str | None, ...]:
        return each.field, each.category, statistic_of(each), each.part

    for wanted in dict.fromkeys(map(quantity, left)):
        ours, theirs = ([each for each in side if quantity(each) == wanted] for side in (left, right))
        if theirs:
            valid = [pair for a in ours for b in theirs if not (pair := pair_up(a, b)).mismatches]
            yield from valid or [closest(ours, theirs)]


def closest(left: Sequence[Measurement], right: Sequence[Measurement]) -> Pair:
    return min((pair_up(a, b) for a in left for b in right), key=lambda pair: len(pair.mismatches))


def statistic_of(measurement: Measurement) -> str:
    """The total of a single op is one call."""
    is_single_call = measurement.statistic == PER_CALL and measurement.conditions.count("batch") == 1
    return TOTAL if is_single_call else measurement.statistic


def _quantity_mismatches(a: Measurement, b: Measurement) -> Iterator[Mismatch]:
    # A retire interval is a difference of start stamps, and belongs to none of the fields.
    if RETIRE_INTERVAL not in (a.statistic, b.statistic) and (a.field != b.field or a.field is None):
        remedy = f"Measure {a.field or b.field} on both sides." if a.field or b.field else "Name each number's field."
        yield Mismatch("field", a.field or UNDECLARED, b.field or UNDECLARED, remedy)
    if a.category != b.category:
        yield Mismatch("category", a.category, b.category, f"Measure {a.category} alone on both sides.")
    if a.statistic != b.statistic and statistic_of(a) != statistic_of(b):
        yield Mismatch("statistic", a.statistic, b.statistic, f"Take the {a.statistic} figure on both sides.")
    if a.part != b.part:
        yield Mismatch("part", a.part or "the whole", b.part or "the whole", "Measure the same core and graph.")


def _shape_mismatches(a: Measurement, b: Measurement) -> Iterator[Mismatch]:
    ours, theirs = a.conditions.shape, b.conditions.shape
    if not ours or not theirs:
        remedy = "Declare the logical problem and its data types, such as 256x256x256 u8."
        yield Mismatch("shape", ours or UNDECLARED, theirs or UNDECLARED, remedy)
    elif ours != theirs:
        yield Mismatch("shape", ours, theirs, "Measure both at one shape.")


def _scenario_mismatches(a: Measurement, b: Measurement) -> Iterator[Mismatch]:
    for name in dict.fromkeys([*SCENARIO_SYNTAX, *sorted(a.conditions.scenario | b.conditions.scenario)]):
        # Where the timed span begins does not change the cycles of the ops that move no DDR data.
        if name == "ddr" and all(each.field == CYCLES_USED and each.category in (COMPUTE, PREP) for each in (a, b)):
            continue
        ours, theirs = a.conditions.scenario.get(name), b.conditions.scenario.get(name)
        if name == "threads" and _threads_may_match(a.conditions, b.conditions):
            continue
        if ours is None or theirs is None:
            remedy = f"Declare it: {SCENARIO_SYNTAX.get(name, f'{name}=VALUE')}."
        elif ours != theirs:
            remedy = _TO_MEASURE.get(name, f"Measure both with the same {name}.")
        else:
            continue
        yield Mismatch("scenario", scenario_word(name, ours), scenario_word(name, theirs), remedy, name)


def _threads_may_match(a: Conditions, b: Conditions) -> bool:
    """A QNN run need not declare its threads. Those that it is seen to use can only disprove the other side's count."""

    def fits(ours: Conditions, theirs: Conditions) -> bool:
        if "threads" in ours.scenario:
            return "threads" not in theirs.scenario
        return ours.threads_seen is not None and ours.threads_seen <= (theirs.count("threads") or ours.threads_seen)

    return fits(a, b) and fits(b, a)


def _disproved_shape(a: Report, b: Report) -> Iterator[Mismatch]:
    """Tiles cannot prove that shapes match. But retiling keeps a matrix op's output size and data type."""
    for name in sorted(a.matrix_outputs.keys() & b.matrix_outputs.keys()):
        ours, theirs = a.matrix_outputs[name], b.matrix_outputs[name]
        other_type = not {dtype for _, dtype in ours.tiles} & {dtype for _, dtype in theirs.tiles}
        if other_type or (not set(ours.tiles) & set(theirs.tiles) and ours.elements != theirs.elements):
            sides = (f"{side.elements:,} elements in tiles of {tile_text(side.tiles[0])}" for side in (ours, theirs))
            yield Mismatch("shape", next(sides), next(sides), f"That is what {name} writes. Measure both at one shape.")
    heads = [report.run.harness.heads if report.run.harness else None for report in (a, b)]
    if None not in heads and heads[0] != heads[1]:
        yield Mismatch("shape", f"H={heads[0]}", f"H={heads[1]}", "Measure both with the same number of heads.")


def _unsound(a: Report, b: Report) -> Iterator[Mismatch]:
    if a.unsound or b.unsound:
        remedy = "Use the whole files of one run; `htp report` lists the failed checks."
        yield Mismatch("integrity", a.unsound or "sound", b.unsound or "sound", remedy)
