"""`htp report` as blocks and as JSON."""

from collections.abc import Iterator

from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table, counted, number, percent, times
from hazard_audit.traces.htp.analyse.executions import Series
from hazard_audit.traces.htp.analyse.report import CoreReport, ExecutionReport, Report
from hazard_audit.traces.htp.clock import Clock
from hazard_audit.traces.htp.conditions import UNDECLARED
from hazard_audit.traces.htp.measurement import CYCLES_USED, DOMINANT_PATH, GRAPH_WALL, IDLE, NO_COUNTERPART, PREP
from hazard_audit.traces.htp.model import AVERAGE, HARNESS_LOG, PROFILE, RUN_TRACE, WARM, Execution, HarnessRun
from hazard_audit.traces.htp.render import common
from hazard_audit.traces.htp.render.common import AnyBlock, Ranking, sparse_table
from hazard_audit.traces.htp.render.ops import op_tables

_EXECUTION_NOTES = {
    RUN_TRACE: "Each graph wall is the whole graph phase, a little longer than the span of its ops.",
    PROFILE: "The accelerator cycles are summed over all threads: work volume, not elapsed time.",
    HARNESS_LOG: "",
}


def title(report: Report) -> str:
    return f"HTP report: {report.run.name}"


def report_blocks(report: Report, top: int) -> list[AnyBlock]:
    blocks: list[AnyBlock] = list(opening(report))
    for core in report.cores:
        blocks += [*core_summary(core, report), *core_details(core, report, top)]
    return [*blocks, *closing(report, top)]


def _verdict(report: Report) -> list[str]:
    return [f"{each.evidence} {each.remedy.text}." if each.remedy.text else each.evidence for each in report.findings]


def opening(report: Report) -> Iterator[Block]:
    run = report.run
    yield from _verdict(report)
    yield "Read: " + ", ".join(f"{path.name} ({kind})" for kind, path in run.files.items()) + "."
    if run.skipped:
        yield "Not used: " + ", ".join(path.name for path in run.skipped) + "."
    if run.measurements:
        rows = [
            [
                each.label(),
                each.value,
                each.packets,
                each.conditions.shape or UNDECLARED,
                each.conditions.scenario_text(),
            ]
            for each in run.measurements
        ]
        yield sparse_table(["figure", "cycles", "packets", "shape", "scenario"], rows)
        return
    yield common.conditions_line(report.conditions, ignore=() if report.cores else ("state",))
    if report.cores:
        yield _state_line(report)
    yield common.warning_list(report.warnings)


def _state_line(report: Report) -> str:
    state = report.conditions.scenario.get("state")
    if state:
        return f"The run was {state}: {report.state_evidence or 'so declared'}."
    if report.run.harness:
        return "The log does not show whether the run was cold."
    return (
        "The files do not show whether the run was cold; a capture usually is. Add its run trace or profile to check."
    )


def core_summary(core: CoreReport, report: Report) -> Iterator[Block]:
    yield Heading(f"Core {core.core}" if len(report.cores) > 1 else "Summary")
    harness = report.run.harness
    warm_reps = report.series[0].warm_executions if harness and report.series else 0
    wall_note = f"elapsed; median of {counted(warm_reps, 'warm rep')}" if warm_reps else "elapsed, gaps included"
    rows: list[list[Cell]] = [[GRAPH_WALL, core.graph_wall, wall_note]]
    if core.num_dominant_path_cycles is not None:
        rows.append([DOMINANT_PATH, core.num_dominant_path_cycles, "the wall without idle; not a dependency chain"])
    if busiest := core.busiest_thread:
        rows.append([CYCLES_USED, busiest.cycles_used, f"busiest thread: {busiest.type} {busiest.tid}"])
    if core.work_volume is not None:
        rows.append([CYCLES_USED, core.work_volume, "work volume: the sum over threads, not a time"])
    yield Table(["field", "cycles", "meaning"], rows)
    yield _clock_line(core.clock)
    if moved := core.traffic:
        peak = f" At most {number(core.peak_vtcm_alloc)} bytes of VTCM are allocated." if core.peak_vtcm_alloc else ""
        yield (
            f"Bytes read and written: {number(moved.dram_read)} and {number(moved.dram_write)} in DRAM, "
            f"{number(moved.vtcm_read)} and {number(moved.vtcm_write)} in VTCM.{peak}"
        )
    yield Heading("Categories", 3)


def _clock_line(clock: Clock | None) -> str:
    if clock is None:
        return "Implied clock: unknown, as no file times the same interval. A run trace does."
    verdict = "plausible" if clock.plausible else "NOT plausible"
    return f"Implied clock: {number(clock.cycles_per_us, 0)} cycles per µs by {clock.time_base} ({verdict})."


def core_details(core: CoreReport, report: Report, top: int) -> Iterator[AnyBlock]:
    yield sparse_table(
        ["category", CYCLES_USED, DOMINANT_PATH, "of wall", "instances", "packets", "cycles per packet"],
        [
            [
                row.category,
                row.cycles_used,
                row.num_dominant_path_cycles,
                None
                if row.num_dominant_path_cycles is None
                else percent(row.num_dominant_path_cycles, core.graph_wall),
                row.instances,
                row.packets,
                row.cycles_per_packet,
            ]
            for row in core.categories
        ],
    )
    yield Bullets(list(_category_notes(core, report)))
    if report.run.harness:
        yield from _harness_details(report.run.harness, core, report)
    else:
        yield from _threads(core)
        yield from _retire_intervals(core, top)


def _category_notes(core: CoreReport, report: Report) -> Iterator[str]:
    shown = {row.category for row in core.categories}
    if report.run.harness:
        yield "Compute is the consumer thread's occupancy, set-up included, not matrix arithmetic alone."
        if IDLE in shown:
            yield "Idle is spinning, summed over the producers. Bare metal gives no dominant path."
    elif report.instances is None:
        yield "Compute, prep and I/O are unknown: they need every op instance, and some or all are missing."
    elif PREP in shown:
        layout = core.layout_change_cycles_used
        yield "Prep is all vector work, arithmetic too" + (
            f"; {number(layout)} of it changes layout." if layout else "."
        )
    if NO_COUNTERPART in shown:
        yield "Flagged: part of the work has no native counterpart. It counts in the wall, but in no other category."


def _threads(core: CoreReport) -> Iterator[Block]:
    yield Heading("Threads", 3)
    yield Table(
        ["thread", CYCLES_USED, "of wall"],
        [[f"{t.type} {t.tid}", t.cycles_used, percent(t.cycles_used, core.graph_wall)] for t in core.threads],
    )
    notes = []
    types = {thread.type for thread in core.threads}
    if "HMX" in types and "DMA" not in types:
        notes.append("The HMX row includes that thread's transfers, waits and sync. It is not matrix compute.")
    if busiest := core.busiest_hvx_thread:
        notes.append(
            f"The busiest HVX thread, {busiest.tid}, used {number(busiest.cycles_used)} cycles. The HVX work volume is "
            f"{number(core.hvx_work_volume)}, {times(core.hvx_work_volume, busiest.cycles_used)} that."
        )
    yield Bullets(notes)


def _retire_intervals(core: CoreReport, top: int) -> Iterator[AnyBlock]:
    if not core.retire_intervals:
        return
    yield Heading("Retire intervals", 3)
    yield "Start to start is the pace when the unit is fed; graph wall / N is what the graph sustains."
    columns = [
        "op",
        "tile",
        "thread",
        "N",
        "median",
        "min",
        "max",
        f"{GRAPH_WALL} / N",
        f"{CYCLES_USED}: first",
        "later",
    ]
    table = Table(
        columns,
        [
            [
                *(row.op, row.tile, str(row.tid), row.instances, row.median, row.minimum, row.maximum),
                *(round(row.graph_wall_per_instance), row.first_cycles_used, row.later_cycles_used),
            ]
            for row in core.retire_intervals
        ],
    )
    yield Ranking(table, top)


def _harness_details(run: HarnessRun, core: CoreReport, report: Report) -> Iterator[Block]:
    yield Heading("Producers and consumer", 3)
    bound = report.roofline
    rows: list[list[Cell]] = [
        [GRAPH_WALL, run.graph_wall, "the rep that the categories describe"],
        [GRAPH_WALL, round(core.graph_wall / run.calls) if run.calls else None, f"wall / N, N = {number(run.calls)}"],
        [CYCLES_USED, run.per_call, "one back-to-back call"],
        [CYCLES_USED, run.feed, "feed: all producer work, without spinning"],
        [CYCLES_USED, round(bound.feed_per_producer) if bound else None, f"feed / P, P = {run.producers}"],
        [CYCLES_USED, run.slowest_producer, "lifetime of the slowest producer, spinning included"],
        [CYCLES_USED, run.bulk_ddr, "bulk DDR copies, outside the wall"],
    ]
    yield Table(["field", "cycles", "meaning"], [row for row in rows if row[1] is not None])
    if bound:
        yield f"Roofline floor: {number(bound.floor, 0)}, bound by the {bound.bound_by}. A lower bound, not a forecast."
    elif not run.stages and not report.run.declaration.build:
        yield "The log has no breakdown. Its other raw stats depend on the build: give --build to read them."


def closing(report: Report, top: int) -> Iterator[AnyBlock]:
    yield from op_tables(report, top)
    for source, note in _EXECUTION_NOTES.items():
        if executions := [each for each in report.executions if each.execution.source == source]:
            yield Heading(f"Executions in the {source}")
            yield note if any(each.execution.graph_wall or each.execution.work_volume for each in executions) else ""
            yield Ranking(_execution_table(executions), top)
            yield Bullets(
                [_series_line(each) for each in report.series if each.source == source and each.state == WARM]
            )
    if report.checks:
        yield Heading("Integrity")
        failed = [check for check in report.checks if not check.passed]
        yield f"{len(report.checks) - len(failed)} of {counted(len(report.checks), 'check')} passed."
        yield Table(["failed check", "found"], [[check.name, check.detail] for check in failed])


def _series_line(series: Series) -> str:
    figures = []
    if series.warm:
        field = "work volume" if series.source == PROFILE else GRAPH_WALL
        figures.append(f"{field} {number(series.warm)}, with a spread of {percent(series.warm_spread)}")
    figures += [
        f"{name} {number(time)} µs" for name, time in (("graph", series.graph_us), ("call", series.call_us)) if time
    ]
    if series.step:
        figures.append(f"a step at execution {series.step.at}")
    of = counted(series.warm_executions, "warm execution") + (series.part and f" of {series.part}")
    return f"Median of {of}: {'; '.join(figures)}."


def _execution_table(executions: list[ExecutionReport]) -> Table:
    phases = list(dict.fromkeys(phase for each in executions for phase in each.execution.phases_us))
    columns = ["graph", "execution", "state", GRAPH_WALL, f"{CYCLES_USED} (work volume)", "graph µs"]
    return sparse_table(
        columns + ["with waits µs", "call µs", "cycles per µs"] + [f"{phase} µs" for phase in phases],
        [
            [
                *(run.part, run.number, run.state, run.graph_wall, run.work_volume, run.microseconds),
                *(run.with_waits_us, run.call_us),
                round(clock.cycles_per_us) if clock else None,
                *map(run.phases_us.get, phases),
            ]
            for run, clock in ((each.execution, each.clock) for each in executions)
        ],
    )


def _execution_json(execution: Execution) -> dict[str, object]:
    is_average = execution.state == AVERAGE
    return vars(execution) | {"state": None if is_average else execution.state, "average": is_average}


def report_json(report: Report) -> str:
    return common.as_json(
        verdict=" ".join(_verdict(report)),
        findings=report.findings,
        files=report.run.files,
        skipped=report.run.skipped,
        **common.conditions_json(report.conditions),
        threads_seen=report.conditions.threads_seen or None,
        warnings=report.warnings,
        cores=report.cores,
        measurements=[common.measurement_json(each) for each in report.measurements],
        ops=report.ops,
        executions=[_execution_json(each.execution) | {"clock": each.clock} for each in report.executions],
        series=report.series,
        bare_metal=report.run.harness,
        roofline=report.roofline,
        checks=report.checks,
    )
