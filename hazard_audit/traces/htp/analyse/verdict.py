"""What opens a report: where the time goes, and which op has most of it."""

from collections.abc import Iterator, Sequence

from hazard_audit.common.text import counted, number, percent
from hazard_audit.traces.findings import Finding, Remedy
from hazard_audit.traces.htp.analyse.executions import Series
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.model import AVERAGE, PROFILE, WARM, OpRow

_MOST_GRAPHS = 3


def findings_of(report: Report) -> list[Finding]:
    """At least one. Those of a profile come first, as only a profile times the whole call."""
    series = [each for each in report.series if each.source == PROFILE] or report.series
    longest = sorted(series, key=lambda each: -(each.graph_us or 0))[:_MOST_GRAPHS]
    findings = [finding for each in longest for finding in _of_series(each, report)]
    if len(series) > len(longest):
        rest = counted(len(series) - len(longest), "shorter graph")
        findings.append(Finding("more-graphs", "More graphs", f"The run also has {rest}."))
    findings += _of_harness(report) if report.run.harness else _of_capture(report)
    count = counted(len(report.measurements), "written figure")
    return findings or [Finding("figures", "Written figures", f"The file holds {count}; `htp compare` judges them.")]


def _of_series(series: Series, report: Report) -> Iterator[Finding]:
    graph = f"the graph {series.part.removeprefix('graph ')}" if series.part else "the graph"
    places = [series.part] if series.part else []
    if not report.run.harness:
        yield _time(series, graph, places)
    ops = [] if report.cores else [row for row in report.ops.qnn_ops if row.part == series.part]
    if ops and ops[0].cycles_used:
        share = percent(ops[0].cycles_used, sum(row.cycles_used for row in ops))
        evidence = (
            f"The largest op of {graph} is {ops[0].name}, with {share} of the work volume. Ops overlap, so its share "
            "of the elapsed time may differ."
        )
        yield Finding("largest-op", "The largest op", evidence, places=[ops[0].name])
    if step := series.step:
        times = f", from {number(step.before_us)} to {number(step.after_us)} µs" if step.after_us else ""
        evidence = f"At execution {step.at} {graph} slows down and stays slow{times}, which one median hides."
        remedy = Remedy("Hold the power mode and the temperature steady, and measure again")
        yield Finding("step", "The time steps up", evidence, remedy, places)


def _time(series: Series, graph: str, places: Sequence[str]) -> Finding:
    how = {WARM: "warm median", AVERAGE: "the viewer's average"}.get(series.state, "one cold execution")
    time = f"{number(series.graph_us)} µs"
    if series.source != PROFILE:
        time = f"{number(series.warm or series.cold)} cycles, or {time}"
    if series.call_us:
        time += f" of a {number(series.call_us)} µs call"
    if series.call_us and series.graph_us is not None and series.graph_us < series.call_us / 2:
        evidence = f"Most of the time is outside {graph}, which takes {time} ({how}). Profiling inflates this."
        remedy = Remedy("Time the call without profiling before you tune any op")
        return Finding("outside-graph", "Most time is outside the graph", evidence, remedy, places)
    return Finding("elapsed", "Elapsed time", f"T{graph[1:]} takes {time} ({how}).", places=places)


def _of_harness(report: Report) -> Iterator[Finding]:
    evidence = f"The graph wall is {number(report.cores[0].graph_wall)} cycles."
    if bound := report.roofline:
        evidence += f" The {bound.bound_by} sets its floor of {number(bound.floor, 0)}."
    yield Finding("elapsed", "Elapsed time", evidence)


def _of_capture(report: Report) -> Iterator[Finding]:
    if not report.cores:
        return
    wall = sum(core.graph_wall for core in report.cores)
    idle = sum(core.idle or 0 for core in report.cores)
    state = report.conditions.scenario.get("state")
    execution = f"the captured, {state} execution" if state else "the captured execution"
    over = f", summed over {len(report.cores)} cores" if len(report.cores) > 1 else ""
    evidence = f"The graph wall of {execution} is {number(wall)} cycles{over}"
    tables = {"HTP op type": report.ops.htp_op_types, "QNN op": report.ops.qnn_ops}
    leaders = {kind: rows for kind, rows in tables.items() if rows and rows[0].num_dominant_path_cycles}
    if idle > max((rows[0].num_dominant_path_cycles or 0 for rows in leaders.values()), default=wall / 2):
        evidence += f", and no op runs in {percent(idle, wall)} of it"
    if not leaders:
        yield Finding("elapsed", "Elapsed time", f"{evidence}. The files do not share it out among ops.")
        return
    shares = "; ".join(_share(kind, rows, wall, idle) for kind, rows in leaders.items())
    evidence += (
        f". Largest share of it {shares}. Other ops may run behind these, so the wall need not shrink with them."
    )
    yield Finding("largest-op", "The largest op", evidence, places=[rows[0].name for rows in leaders.values()])


def _share(kind: str, rows: list[OpRow], wall: float, idle: float) -> str:
    credited = rows[0].num_dominant_path_cycles or 0
    unlisted = wall - idle - sum(row.num_dominant_path_cycles or 0 for row in rows)
    among = " among those listed" if unlisted > credited else ""
    return f"by {kind}{among}: {rows[0].name} ({percent(credited, wall)})"
