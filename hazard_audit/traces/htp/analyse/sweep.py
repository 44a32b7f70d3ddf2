"""How the graph wall scales with P, the number of producer threads."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import linear_regression, median

from hazard_audit.common.text import number, percent, times
from hazard_audit.traces.htp.analyse.roofline import CONSUMER, Roofline, roofline
from hazard_audit.traces.htp.conditions import Conditions
from hazard_audit.traces.htp.model import Sample

FLAT_FEED = 0.05
"""Feed that grows by more than this share makes the intercept unusable."""


@dataclass(frozen=True)
class Point:
    producers: int
    reps: int
    graph_wall: float
    steady_graph_wall: float
    feed: float | None
    honest_tail: float | None
    roofline: Roofline | None


@dataclass(frozen=True)
class Fit:
    """graph wall = k / P + intercept, by least squares."""

    k: float
    intercept: float


@dataclass(frozen=True)
class Forecast:
    producers: int
    graph_wall: float | None = None
    floor: float | None = None
    measured_at: int | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Sweep:
    name: str
    conditions: Conditions
    hvx_threads: int | None
    points: list[Point]

    @property
    def limit(self) -> int:
        """The largest P that the model may speak of."""
        return self.hvx_threads or self.points[-1].producers

    @property
    def usable(self) -> list[Point]:
        return [point for point in self.points if point.producers <= self.limit]

    @property
    def widest(self) -> Point | None:
        """The point with the most producers that has a tail."""
        return next((point for point in reversed(self.usable) if point.honest_tail is not None), None)

    @property
    def fit(self) -> Fit | None:
        if len(self.usable) < 2:
            return None
        line = linear_regression([1 / p.producers for p in self.usable], [p.steady_graph_wall for p in self.usable])
        return Fit(line.slope, line.intercept)

    @property
    def feed_growth(self) -> float | None:
        feeds = [point.feed for point in self.usable if point.feed]
        return max(feeds[1:]) / feeds[0] - 1 if len(feeds) > 1 else None

    @property
    def feed_grows(self) -> bool:
        return (self.feed_growth or 0) > FLAT_FEED


def build_sweep(name: str, samples: Iterable[Sample], conditions: Conditions, hvx_threads: int | None) -> Sweep:
    groups: dict[int, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(sample.producers, []).append(sample)
    points = [_point([rep for rep in reps if not rep.cold] or reps) for _, reps in sorted(groups.items())]
    return Sweep(name, conditions, hvx_threads or conditions.count("threads"), points)


def _middle(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _point(reps: Sequence[Sample]) -> Point:
    producers = reps[0].producers
    feed = _middle(rep.feed for rep in reps)
    return Point(
        producers=producers,
        reps=len(reps),
        graph_wall=median(rep.graph_wall for rep in reps),
        steady_graph_wall=median(rep.steady_wall or rep.graph_wall for rep in reps),
        feed=feed,
        honest_tail=_middle(rep.graph_wall - rep.feed / producers for rep in reps if rep.feed is not None),
        roofline=roofline(feed, producers, _middle(rep.consumer for rep in reps)),
    )


def forecast(sweep: Sweep, producers: int) -> Forecast:
    """The roofline floor at P, plus what the nearest measured point takes beyond its own floor."""
    if producers > sweep.limit:
        reason = (
            f"the chip has {sweep.limit} HVX threads, and further producers only compete for them"
            if sweep.hvx_threads
            else f"the largest P measured is {sweep.limit} and the HVX thread count is undeclared (--hvx-threads)"
        )
        return Forecast(producers, refusal=reason)
    with_feed = [(point, point.feed) for point in sweep.usable if point.feed is not None]
    if not with_feed:
        return Forecast(producers, refusal="no point has a measured feed")
    nearest, feed = min(with_feed, key=lambda each: (abs(each[0].producers - producers), -each[0].producers))
    consumer = nearest.roofline.consumer if nearest.roofline else 0
    floor = max(feed / producers, consumer)
    beyond_floor = nearest.graph_wall - max(feed / nearest.producers, consumer)
    return Forecast(producers, floor + beyond_floor, floor, nearest.producers)


def sweep_warnings(sweep: Sweep) -> Iterator[str]:
    fit, widest = sweep.fit, sweep.widest
    if fit and widest and sweep.feed_grows:
        yield (
            f"Feed grows {percent(sweep.feed_growth)} with P, and the intercept absorbs that growth: at "
            f"{number(fit.intercept, 0)} it is {times(fit.intercept, widest.honest_tail, 1)} the honest tail. "
            "Do not call it the serial floor."
        )
    elif fit and sweep.feed_growth is None:
        yield "Feed is known at fewer than two values of P. The intercept is a serial floor only if feed stays flat."
    if beyond := [str(point.producers) for point in sweep.points if point.producers > sweep.limit]:
        yield f"P = {', '.join(beyond)} is past the {sweep.limit} HVX threads and is left out of the fit."
    for fewer, more in pairwise(sweep.points):
        if (slowdown := more.steady_graph_wall / fewer.steady_graph_wall - 1) > 0:
            yield f"P = {more.producers} is {percent(slowdown)} slower than P = {fewer.producers}."
    for point in sweep.usable:
        if (point.honest_tail or 0) < 0:
            yield f"At P = {point.producers} feed / P exceeds the wall: the two are not from one rep."
        elif point.roofline and point.roofline.bound_by == CONSUMER:
            yield f"At P = {point.producers} the consumer binds, so the tail includes waiting for it."
