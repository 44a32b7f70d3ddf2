"""Eight ways to invent a speed gap, as rules that a written claim is checked against."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from hazard_audit.common.text import number, percent, times
from hazard_audit.traces.findings import Finding
from hazard_audit.traces.htp.analyse.pairs import pair_up
from hazard_audit.traces.htp.analyse.roofline import CONSUMER, roofline
from hazard_audit.traces.htp.analyse.sweep import Sweep, build_sweep
from hazard_audit.traces.htp.clock import implied_clock
from hazard_audit.traces.htp.conditions import SCENARIO_SYNTAX, Conditions, normal_shape
from hazard_audit.traces.htp.measurement import (
    BUSIEST_THREAD,
    COMPUTE,
    GRAPH_WALL,
    RETIRE_INTERVAL,
    THREAD_LIFETIME,
    THREAD_OCCUPANCY,
    TILE_MEAN,
    Measurement,
    term,
)
from hazard_audit.traces.htp.read import claims as kinds

TRAPS = {
    1: "unlike or unlabelled numbers",
    2: "tile mean as per-item cost",
    3: "mixed counters or time bases",
    4: "work volume as time",
    5: "profiler blamed before the setup is checked",
    6: "occupancy as throughput",
    7: "occupancy as compute, saving or bottleneck",
    8: "intercept as serial floor, or a fit past the thread count",
}
ARITHMETIC = "arithmetic"
"""The finding for a number that does not follow from the claim's own figures. A trap's id is its number."""
_SAME_INTERVAL = ("graph_execute_us", "run trace ticks", "same interval")
_TIME_BASES = (*_SAME_INTERVAL, "time_us", "other interval")
_ARITHMETIC_TOLERANCE = 0.01
_REP_SPREAD = 0.05
_THREAD_STATISTICS = (BUSIEST_THREAD, THREAD_OCCUPANCY, THREAD_LIFETIME)


@dataclass(frozen=True)
class Verdict:
    number: int
    text: str
    findings: list[Finding]


def check_claims(claims: kinds.Claims, cited: kinds.CitedSweeps, defaults: Conditions, name: object) -> list[Verdict]:
    sweeps = {file: build_sweep(file, samples, conditions, None) for file, (samples, conditions) in cited.items()}
    outer = claims.conditions(defaults, name)
    verdicts = []
    for position, claim in enumerate(claims.claim, 1):
        where = f"{name}: claim {position}"
        findings = _check(claim, claim.conditions(outer, where), sweeps, claims.clock_range, where)
        verdicts.append(Verdict(position, claim.text, list(findings)))
    return verdicts


def _trap(trap: int, evidence: str) -> Finding:
    return Finding(str(trap), f"Trap {trap} ({TRAPS[trap]})", evidence)


def _check(
    claim: kinds.Claim,
    conditions: Conditions,
    sweeps: Mapping[str, Sweep],
    clock_range: tuple[float, float],
    where: str,
) -> Iterator[Finding]:
    match claim:
        case kinds.Ratio():
            pair = pair_up(claim.a.measurement(conditions, where), claim.b.measurement(conditions, where))
            yield from (_trap(1, str(mismatch)) for mismatch in pair.mismatches)
            yield from _arithmetic(claim.value, pair.ratio)
        case kinds.AboutFigure():
            figure = claim.figure.measurement(conditions, where)
            yield from _unlabelled(figure)
            yield from _check_figure(claim, figure, clock_range, where)
        case kinds.Bottleneck():
            yield from _bottleneck(claim, conditions, where)
        case kinds.ProfilerFault():
            yield from _profiler_fault(claim)
        case kinds.SerialFloor():
            yield from _serial_floor(claim.value, sweeps[claim.sweep])
        case kinds.Extrapolation():
            yield from _extrapolation(claim.producers, conditions.count("threads"))


def _check_figure(
    claim: kinds.AboutFigure, figure: Measurement, clock_range: tuple[float, float], where: str
) -> Iterator[Finding]:
    match claim:
        case kinds.PerItem():
            yield from _per_item(claim, figure)
        case kinds.Throughput():
            yield from _throughput(claim, figure)
        case kinds.Standalone() if (batch := figure.conditions.count("batch") or 1) > 1:
            yield _trap(6, f"This op ran in a batch of {batch}, which overlaps its set-up. Measure a single op.")
        case kinds.ClockRate():
            yield from _clock_rate(claim, figure, clock_range, where)
        case kinds.Time() if figure.is_thread_sum:
            busiest = f": {number(claim.busiest_thread)}" if claim.busiest_thread else ""
            yield _trap(4, f"A sum over threads is work volume. Use the graph wall, or the busiest thread{busiest}.")
        case kinds.MatrixCompute():
            yield from _matrix_compute(claim, figure)
        case kinds.Saving() if figure.is_thread_sum:
            yield _trap(7, "A sum over threads does not rank savings of wall. Check the roofline, then measure it.")


def _unlabelled(figure: Measurement) -> Iterator[Finding]:
    missing = [SCENARIO_SYNTAX[name] for name in figure.conditions.undeclared()]
    if not figure.conditions.shape:
        missing.insert(0, "the shape")
    if figure.field is None and figure.statistic != RETIRE_INTERVAL:
        missing.insert(0, "the field")
    if missing:
        yield _trap(1, f"The figure is not fully labelled. Declare {'; '.join(missing)}.")


def _arithmetic(stated: float | None, actual: float | None) -> Iterator[Finding]:
    """A stated number may be rounded to the digits that it shows."""
    if stated is None or actual is None:
        return
    places = max(1, -int(Decimal(str(stated)).as_tuple().exponent)) if stated % 1 or stated < 10 else 0
    if round(actual, places) != stated and abs(actual - stated) > _ARITHMETIC_TOLERANCE * actual:
        yield Finding(
            ARITHMETIC, "Arithmetic", f"The claim states {number(stated)}, but its figures give {number(actual)}."
        )


def _quotient(label: str, cycles: float | None, items: int | None) -> str:
    return f"{label} / items" + (f" = {number(cycles / items, 0)}" if cycles and items else "")


def _per_item(claim: kinds.PerItem, figure: Measurement) -> Iterator[Finding]:
    items = claim.total_items or (None if figure.statistic == TILE_MEAN else claim.items)
    instead = (
        f"Use {_quotient(GRAPH_WALL, claim.graph_wall, items)}, "
        f"or {_quotient('the busiest thread', claim.busiest_thread, items)}."
    )
    if figure.statistic == TILE_MEAN:
        yield _trap(2, f"A mean over tiles ignores how many tiles each item needs and how they overlap. {instead}")
    elif figure.is_thread_sum:
        yield _trap(4, f"A sum over threads is work volume, not the time that an item takes. {instead}")
    yield from _arithmetic(claim.value, figure.value / claim.items)


def _throughput(claim: kinds.Throughput, figure: Measurement) -> Iterator[Finding]:
    if figure.statistic != RETIRE_INTERVAL and figure.field not in (GRAPH_WALL, None):
        instead = _quotient(GRAPH_WALL, claim.graph_wall, claim.items)
        yield _trap(6, f"{figure.field} / items is not throughput. Use the retire interval, or {instead}.")
    yield from _arithmetic(claim.value, figure.value / (1 if figure.statistic == RETIRE_INTERVAL else claim.items))


def _clock_rate(
    claim: kinds.ClockRate, figure: Measurement, allowed: tuple[float, float], where: str
) -> Iterator[Finding]:
    time_base = term(claim.time_base, _TIME_BASES, "time base", where)
    instead = "Divide the graph wall by a time from the same interval, such as graph_execute_us."
    if figure.field not in (GRAPH_WALL, None):
        yield _trap(3, f"{figure.label()} is not elapsed cycles. {instead}")
    if time_base not in _SAME_INTERVAL:
        yield _trap(3, f"The time ({time_base}) covers more or other work than the cycles do. {instead}")
    if (clock := implied_clock(figure.value, claim.microseconds, time_base, allowed)) and not clock.plausible:
        limits = " to ".join(map(number, allowed))
        yield _trap(3, f"The figures imply {number(clock.cycles_per_us, 0)} cycles per µs, outside {limits}.")
    yield from _arithmetic(claim.value, figure.value / claim.microseconds)


def _matrix_compute(claim: kinds.MatrixCompute, figure: Measurement) -> Iterator[Finding]:
    if figure.statistic in _THREAD_STATISTICS or figure.category != COMPUTE:
        yield _trap(7, f"{figure.label()} includes transfers, waits or set-up. Sum only the instances flagged hmx.")
    if claim.lean_cycles and figure.value > claim.lean_cycles * (1 + _REP_SPREAD):
        excess = f"{times(figure.value, claim.lean_cycles, 1)} the {number(claim.lean_cycles)}"
        yield _trap(7, f"The figure is {excess} of a lean kernel with the same arithmetic: the rest is overhead.")


def _bottleneck(claim: kinds.Bottleneck, conditions: Conditions, where: str) -> Iterator[Finding]:
    if claim.figure:
        figure = claim.figure.measurement(conditions, where)
        yield from _unlabelled(figure)
        if figure.statistic == THREAD_LIFETIME:
            yield _trap(7, "A thread's lifetime includes its spinning, so it does not show which side binds.")
    bound = roofline(claim.feed, claim.producers or conditions.count("threads"), claim.consumer)
    if bound is None:
        yield _trap(7, "Give feed (without spinning), producers and consumer: the roofline names the bottleneck.")
    elif (bound.bound_by == CONSUMER) != (claim.side == CONSUMER):
        sides = f"feed / P is {number(bound.feed_per_producer, 0)} and the consumer takes {number(bound.consumer)}"
        yield _trap(7, f"The {bound.bound_by} binds: {sides}.")


def _profiler_fault(claim: kinds.ProfilerFault) -> Iterator[Finding]:
    descriptor, tensor = normal_shape(claim.descriptor_shape), normal_shape(claim.tensor_shape)
    if not descriptor or not tensor:
        yield _trap(5, "Give descriptor_shape and tensor_shape: an overrun may fault only under the profiler.")
    elif descriptor != tensor:
        yield _trap(5, f"The descriptor says {descriptor}, but the tensor is {tensor}. Fix the setup first.")
    if not claim.compared_with_working_run:
        yield _trap(5, "Compare the descriptor, profile and shape with a run that works first.")


def _serial_floor(value: float, sweep: Sweep) -> Iterator[Finding]:
    tails = [point.honest_tail for point in sweep.usable if point.honest_tail is not None]
    fit, widest = sweep.fit, sweep.widest
    if not widest:
        yield _trap(8, f"{sweep.name} has no feed, so nothing shows that the intercept is serial work.")
        return
    accepted = tails + ([fit.intercept] if fit and sweep.feed_growth is not None and not sweep.feed_grows else [])
    if not min(accepted) * (1 - _REP_SPREAD) <= value <= max(accepted) * (1 + _REP_SPREAD):
        cause = f"Feed grows {percent(sweep.feed_growth)} with P, which inflates an intercept. " * sweep.feed_grows
        tail = f"{number(widest.honest_tail)} at P = {widest.producers}"
        yield _trap(8, f"{cause}The honest tail is {tail}, not {number(value)}.")


def _extrapolation(producers: int, threads: int | None) -> Iterator[Finding]:
    if threads is None:
        yield _trap(8, "Declare the HVX thread count (threads=N): a fit holds only up to it.")
    elif producers > threads:
        yield _trap(8, f"P = {producers} is past the {threads} HVX threads, where more producers compete. Measure it.")
