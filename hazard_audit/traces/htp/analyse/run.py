"""From the files of one run to its report."""

from collections.abc import Iterator
from dataclasses import replace

from hazard_audit.common.text import number
from hazard_audit.traces.htp.analyse import breakdown
from hazard_audit.traces.htp.analyse.breakdown import CategoryRow
from hazard_audit.traces.htp.analyse.executions import (
    by_graph,
    containing,
    layer_medians,
    matching_profile,
    reps_of,
    series_of,
)
from hazard_audit.traces.htp.analyse.report import CoreReport, ExecutionReport, Report
from hazard_audit.traces.htp.analyse.retire import retire_intervals
from hazard_audit.traces.htp.analyse.roofline import roofline
from hazard_audit.traces.htp.analyse.verdict import findings_of
from hazard_audit.traces.htp.clock import DEFAULT_RANGE, TICKS_PER_US, Clock, implied_clock
from hazard_audit.traces.htp.conditions import Conditions, scenario_word
from hazard_audit.traces.htp.measurement import (
    BUSIEST_THREAD,
    CYCLES_USED,
    DOMINANT_PATH,
    GRAPH_WALL,
    IDLE,
    Measurement,
)
from hazard_audit.traces.htp.model import (
    AVERAGE,
    COLD,
    PROFILE,
    RUN_TRACE,
    WARM,
    Capture,
    Check,
    Core,
    Execution,
    HarnessRun,
    OpRow,
    OpTables,
    Run,
)

Range = tuple[float, float]


def analyse(run: Run, clock_range: Range = DEFAULT_RANGE) -> Report:
    report = Report(run, run.declaration.conditions, measurements=list(run.measurements))
    executions = reps_of(run.harness) if run.harness else run.executions
    report.executions = [ExecutionReport(each, _execution_clock(each, clock_range)) for each in executions]
    report.series = series_of(executions)
    if run.harness:
        _add_harness(report, run.harness, clock_range)
    elif not run.measurements:
        _add_native(report, clock_range)
    _add_series(report)
    report.warnings += _warnings(report, clock_range)
    report.findings = findings_of(report)
    return report


def _observe(report: Report, attribute: str, value: object) -> None:
    """What the files show beats what was declared."""
    declared = report.conditions.scenario.get(attribute)
    if declared not in (None, str(value)):
        report.warnings.append(
            f"{scenario_word(attribute, declared)} is declared, "
            f"but the files show {scenario_word(attribute, str(value))}, which is used instead."
        )
    report.conditions = report.conditions.overlaid(Conditions(scenario={attribute: str(value)}))


def _execution_clock(execution: Execution, allowed: Range) -> Clock | None:
    return implied_clock(execution.graph_wall, execution.microseconds, "run trace ticks", allowed, 1 / TICKS_PER_US)


def _add_native(report: Report, clock_range: Range) -> None:
    run = report.run
    _observe(report, "ddr", "inside")
    if capture := run.qhas or run.op_trace:
        _add_capture(report, capture, clock_range)
    profiled = [execution for execution in run.executions if execution.source == PROFILE]
    configured = max((execution.hvx_threads or 0 for execution in profiled), default=0)
    seen = max(sum(bool(t.cycles_used) for t in core.hvx_threads) for core in capture.cores) if capture else 0
    report.conditions = replace(report.conditions, threads_seen=seen)
    # The threads seen are a result, so they count only where they disprove a declaration.
    if configured or seen > (report.conditions.count("threads") or seen):
        _observe(report, "threads", max(configured, seen))
    if with_layers := [execution for execution in profiled if execution.layers]:
        wrong = [f"{each.number or AVERAGE} {each.part}".strip() for each in with_layers if not _adds_up(each)]
        detail = f"not in execution {', '.join(wrong)}" if wrong else f"executions checked: {len(with_layers):,}"
        report.checks.append(Check("the profile's layers add up to its accelerator cycles", not wrong, detail))
        if not capture:
            report.ops = OpTables(qnn_ops=breakdown.ranked(_profiled_ops(with_layers)))
    for core in report.cores:
        report.measurements += _core_measurements(core, report)


def _adds_up(execution: Execution) -> bool:
    rounding = len(execution.layers) if execution.state == AVERAGE else 0
    return abs(sum(execution.layers.values()) - (execution.work_volume or 0)) <= rounding


def _profiled_ops(executions: list[Execution]) -> Iterator[OpRow]:
    for (_, part), states in by_graph(executions).items():
        for name, cycles in layer_medians(next(iter(states.values()))).items():
            yield OpRow(name, None, cycles, None, part=part)


def _add_capture(report: Report, capture: Capture, clock_range: Range) -> None:
    run = report.run
    report.checks += capture.checks
    if not run.qhas and not capture.has_all_instances:
        report.unsound = "a trimmed op trace"
    detailed = capture
    report.views = capture.views
    if run.qhas and run.op_trace:
        same = _same_execution(run.qhas, run.op_trace)
        detail = f"graph wall {number(run.op_trace.cores[0].graph_wall)} and {number(capture.cores[0].graph_wall)}"
        report.checks += run.op_trace.checks
        _check_one_run(report, Check("the op trace and the summary are of one execution", same, detail))
        if same and not capture.has_all_instances:
            detailed = run.op_trace
        if same:
            report.views = run.op_trace.views
    report.ops = breakdown.ranked_tables(capture.tables)
    if detailed.has_all_instances:
        report.instances = detailed.instances
        category = breakdown.categorise(report.instances, run.declaration.no_counterpart)
        report.ops = breakdown.op_tables(report.instances, category, capture.tables)
        report.matrix_outputs = breakdown.matrix_outputs(report.instances)
    if len(capture.cores) > 1:
        _observe(report, "cores", len(capture.cores))
    executions = _identify_execution(report, capture)
    report.cores = [_core_report(core, report, executions, clock_range) for core in capture.cores]


def _check_one_run(report: Report, check: Check) -> None:
    report.checks.append(check)
    if not check.passed:
        report.unsound = "files of several runs"


def _same_execution(summary: Capture, trace: Capture) -> bool:
    def facts(capture: Capture) -> list[tuple[int, int]]:
        return sorted((core.graph_wall, core.span[0] * trace.has_absolute_stamps) for core in capture.cores)

    return facts(summary) == facts(trace)


def _identify_execution(report: Report, capture: Capture) -> list[Execution]:
    """The entries of the run trace and the profile that the capture describes, which say whether it was cold."""
    executions, core = [each for each in report.run.executions if each.state != AVERAGE], capture.cores[0]
    sources = {execution.source for execution in executions}
    matches: dict[str, Execution | None] = {}
    if PROFILE in sources and (report.ops.qnn_ops or core.graph_execute_us):
        matches[PROFILE] = matching_profile(core, report.ops.qnn_ops, executions)
    if RUN_TRACE in sources and capture.has_absolute_stamps:
        matches[RUN_TRACE] = containing(core, executions)
    for source, found in matches.items():
        detail = f"execution {found.number}" if found else "none matches; is it from another run?"
        _check_one_run(report, Check(f"the {source} holds the reported execution", found is not None, detail))
    identified = [found for found in matches.values() if found]
    if identified:
        _observe(report, "state", identified[-1].state)
        report.state_evidence = f"it is execution {identified[-1].number} of the {identified[-1].source}"
    return identified


def _core_report(core: Core, report: Report, executions: list[Execution], clock_range: Range) -> CoreReport:
    wall = core.graph_wall
    # Never time_us: it includes powering up.
    clocks = [implied_clock(wall, core.graph_execute_us, "graph_execute_us", clock_range)] + [
        _execution_clock(each, clock_range) or implied_clock(wall, each.microseconds, "the profile's time", clock_range)
        for each in reversed(executions)
    ]
    clock = next(filter(None, clocks), None)
    summary = CoreReport(
        core=core.number,
        graph_wall=wall,
        cycles_per_us=clock.cycles_per_us if clock else None,
        clock=clock,
        work_volume=core.work_volume,
        categories=[] if core.idle is None else [CategoryRow(IDLE, None, core.idle)],
        threads=core.threads,
        busiest_thread=max(core.threads, key=lambda thread: thread.cycles_used),
        busiest_hvx_thread=max(core.hvx_threads, key=lambda thread: thread.cycles_used, default=None),
        hvx_work_volume=sum(thread.cycles_used for thread in core.hvx_threads),
        num_dominant_path_cycles=None if core.idle is None else wall - core.idle,
        idle=core.idle,
        traffic=core.traffic,
        peak_vtcm_alloc=core.peak_vtcm_alloc,
    )
    if report.instances is None:
        return summary
    on_core = report.instances.core == core.number
    instances = report.instances if on_core.all() else report.instances.select(on_core)
    category = breakdown.categorise(instances, report.run.declaration.no_counterpart)
    idle = wall - instances.busy_cycles() if core.idle is None else core.idle
    return replace(
        summary,
        categories=[*breakdown.native_categories(instances, category), CategoryRow(IDLE, None, idle)],
        num_dominant_path_cycles=wall - idle,
        idle=idle,
        layout_change_cycles_used=int(instances.cycles[instances.changes_layout].sum()) or None,
        retire_intervals=retire_intervals(instances, category, wall),
    )


def _add_harness(report: Report, run: HarnessRun, clock_range: Range) -> None:
    if run.producers:
        _observe(report, "threads", run.producers)
    if run.bulk_ddr is not None:
        _observe(report, "ddr", "outside")
    if run.reps:
        _observe(report, "state", report.executions[-1].execution.state)
        report.state_evidence = f"the breakdown is that of rep {max(run.reps)}"
    steady = report.series[0].warm if report.series else None
    clock = implied_clock(run.graph_wall, run.microseconds, "the log's own timer", clock_range)
    core = CoreReport(
        core=0,
        graph_wall=steady or run.graph_wall or 0,
        cycles_per_us=clock.cycles_per_us if clock else None,
        clock=clock,
        work_volume=None if run.feed is None else run.feed + (run.consumer or 0),
        categories=breakdown.harness_categories(run),
    )
    report.cores = [core]
    report.roofline = roofline(run.feed, run.producers, run.consumer)
    report.measurements += _core_measurements(core, report)


def _core_measurements(core: CoreReport, report: Report) -> Iterator[Measurement]:
    blank = Measurement(0, CYCLES_USED, report.conditions, part=f"core {core.core}" if len(report.cores) > 1 else "")
    yield replace(blank, value=core.graph_wall, field=GRAPH_WALL)
    if core.work_volume is not None:
        yield replace(blank, value=core.work_volume)
    if core.num_dominant_path_cycles is not None:
        yield replace(blank, value=core.num_dominant_path_cycles, field=DOMINANT_PATH)
    if core.busiest_hvx_thread:
        yield replace(blank, value=core.busiest_hvx_thread.cycles_used, statistic=BUSIEST_THREAD)
    for row in core.categories:
        if row.cycles_used is not None:
            yield replace(blank, value=row.cycles_used, category=row.category, packets=row.packets)
    for row in core.categories:
        if row.num_dominant_path_cycles is not None:
            yield replace(blank, value=row.num_dominant_path_cycles, field=DOMINANT_PATH, category=row.category)


def _add_series(report: Report) -> None:
    """A cold and a warm figure from each list of executions, unless the capture already gives it."""
    known = {(each.label(), each.conditions.scenario.get("state")) for each in report.measurements}
    for series in report.series:
        for state, value in ((COLD, series.cold), (WARM, series.warm), (AVERAGE, series.average)):
            conditions = report.conditions.with_state(state)
            found = Measurement(value or 0, series.field, conditions, statistic=series.statistic, part=series.part)
            if value and (found.label(), state) not in known:
                report.measurements.append(found)


def _warnings(report: Report, clock_range: Range) -> Iterator[str]:
    if failed := sum(not check.passed for check in report.checks):
        yield (
            f"{failed} of {len(report.checks)} integrity checks failed: "
            "a file was trimmed or edited, or the files are from different runs."
        )
    clocks = [each.clock for each in report.cores] + [each.clock for each in report.executions]
    if odd := next((clock for clock in clocks if clock and not clock.plausible), None):
        yield (
            f"The implied clock of {number(odd.cycles_per_us, 0)} cycles per µs is outside "
            f"{number(clock_range[0])} to {number(clock_range[1])}: the cycles and the time may cover different things."
        )
    if report.instances is not None:
        for name in report.run.declaration.no_counterpart:
            if name not in report.instances.name and name not in report.instances.qnn_op:
                yield f"no_counterpart names {name}, but no op has that name."
