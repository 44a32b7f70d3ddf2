"""`htp sweep` as blocks and as JSON."""

from collections.abc import Iterator, Sequence

from hazard_audit.common.text import Block, Bullets, Cell, number, percent
from hazard_audit.traces.htp.analyse.sweep import Forecast, Point, Sweep, sweep_warnings
from hazard_audit.traces.htp.measurement import CYCLES_USED, GRAPH_WALL
from hazard_audit.traces.htp.render import common


def title(sweep: Sweep) -> str:
    return f"HTP producer sweep: {sweep.name}"


def sweep_summary(sweep: Sweep) -> Iterator[Block]:
    yield common.conditions_line(sweep.conditions, ignore=("threads",))
    lines = []
    if widest := sweep.widest:
        lines.append(f"Honest tail (graph wall - feed / P): {number(widest.honest_tail)} at P = {widest.producers}.")
    else:
        lines.append("Honest tail: unknown. It needs the feed, measured in the same rep as the wall.")
    if fit := sweep.fit:
        lines.append(f"Regression intercept: {number(fit.intercept, 0)}, with K = {number(fit.k, 0)} in K / P + b.")
    if sweep.feed_growth is not None and not sweep.feed_grows:
        lines.append(f"Feed is flat: it changes by {percent(sweep.feed_growth)}.")
    if widest and (bound := widest.roofline):
        lines.append(
            f"Roofline floor: {number(bound.floor, 0)} at P = {widest.producers}, bound by the {bound.bound_by}. "
            "A lower bound, not a forecast."
        )
    else:
        lines.append("Roofline floor: unknown. It needs the feed and the consumer's cycles.")
    yield Bullets(lines)
    yield common.warning_list(list(sweep_warnings(sweep)))


def sweep_details(sweep: Sweep, forecasts: Sequence[Forecast]) -> Iterator[Block]:
    columns = ["P", GRAPH_WALL, f"{GRAPH_WALL} (median)", f"feed ({CYCLES_USED})", "honest tail"]
    show_steady = any(point.steady_graph_wall != point.graph_wall for point in sweep.points)
    rows = [_row(point, show_steady) for point in sweep.points]
    yield common.sparse_table([*columns, f"consumer ({CYCLES_USED})", "roofline floor", "bound by"], rows)
    yield Bullets([_forecast_line(each) for each in forecasts])


def _row(point: Point, show_steady: bool) -> list[Cell]:
    bound = point.roofline
    return [
        *(point.producers, point.graph_wall, point.steady_graph_wall if show_steady else None),
        *(point.feed, point.honest_tail),
        *((bound.consumer, round(bound.floor), bound.bound_by) if bound else (None, None, None)),
    ]


def _forecast_line(forecast: Forecast) -> str:
    if forecast.refusal:
        return f"Refused: no forecast for P = {forecast.producers}, as {forecast.refusal}."
    return (
        f"Forecast for P = {forecast.producers}: a {GRAPH_WALL} of {number(forecast.graph_wall, 0)} over a floor of "
        f"{number(forecast.floor, 0)}, if feed and tail stay as at P = {forecast.measured_at}."
    )


def sweep_json(sweep: Sweep, forecasts: Sequence[Forecast]) -> str:
    return common.as_json(
        **common.conditions_json(sweep.conditions),
        hvx_threads=sweep.hvx_threads,
        honest_tail=sweep.widest.honest_tail if sweep.widest else None,
        fit=sweep.fit,
        feed_growth=sweep.feed_growth,
        feed_grows=sweep.feed_grows,
        points=sweep.points,
        forecasts=forecasts,
        warnings=list(sweep_warnings(sweep)),
    )
