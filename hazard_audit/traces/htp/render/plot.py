"""The geometry of the sweep plot, in SVG coordinates."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from hazard_audit.common.text import number
from hazard_audit.traces.htp.analyse.sweep import Sweep
from hazard_audit.traces.htp.measurement import GRAPH_WALL

LEFT, RIGHT, TOP, BOTTOM = 100, 740, 16, 340
_INSET = 30
_CURVE_STEPS = 48
_MOST_X_TICKS = 16


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    points: list[tuple[float, float, str]]
    """x, y and a tooltip."""
    fitted: bool


@dataclass(frozen=True)
class Plot:
    lines: list[Line]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, str]]
    intercept: tuple[float, float, str] | None
    """Where to write the intercept's label, and its text."""
    frame: tuple[int, int, int, int] = (LEFT, RIGHT, TOP, BOTTOM)


def sweep_plot(sweep: Sweep) -> Plot:
    series = list(_series(sweep))
    values = [0.0] + [y for *_, points in series for _, y in points]
    step = _round_step((max(values) - min(values)) / 5)
    low, high = math.floor(min(values) / step), math.ceil(max(values) / step)
    first, last = sweep.points[0].producers, sweep.points[-1].producers

    def x_of(producers: float) -> float:
        share = (producers - first) / (last - first) if last > first else 0.5
        return round(LEFT + _INSET + share * (RIGHT - LEFT - 2 * _INSET), 1)

    def y_of(cycles: float) -> float:
        return round(BOTTOM - (cycles / step - low) / (high - low) * (BOTTOM - TOP), 1)

    return Plot(
        [
            Line(name, colour, [(x_of(x), y_of(y), f"{name} at P = {x:g}: {number(y)}") for x, y in points], fitted)
            for name, colour, fitted, points in series
            if points
        ],
        [(x_of(count), count) for count in range(first, last + 1, 1 + (last - first) // _MOST_X_TICKS)],
        [(y_of(tick * step), number(tick * step)) for tick in range(low, high + 1)],
        (x_of(first), y_of(fit.intercept), f"intercept b = {number(fit.intercept, 0)}") if (fit := sweep.fit) else None,
    )


def _series(sweep: Sweep) -> Iterable[tuple[str, str, bool, list[tuple[float, float]]]]:
    usable = sweep.usable
    if fit := sweep.fit:
        first, last = usable[0].producers, usable[-1].producers
        along = [first + (last - first) * index / _CURVE_STEPS for index in range(_CURVE_STEPS + 1)]
        yield "fit K / P + b", "#8a939e", True, [(x, fit.k / x + fit.intercept) for x in along]
        yield "intercept b", "#d9534f", True, [(first, fit.intercept), (last, fit.intercept)]
    yield GRAPH_WALL, "#3f7fd0", False, [(p.producers, p.steady_graph_wall) for p in sweep.points]
    yield "roofline floor", "#e08a2e", False, [(p.producers, p.roofline.floor) for p in usable if p.roofline]
    yield "honest tail", "#3f9f4a", False, [(p.producers, p.honest_tail) for p in usable if p.honest_tail is not None]


def _round_step(rough: float) -> float:
    power = 10.0 ** math.floor(math.log10(rough))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough or factor == 10)
