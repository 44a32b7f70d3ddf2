"""The report as headings, sentences and tables, for the terminal and the HTML page."""

import heapq
from collections.abc import Iterator

from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table, counted, number, percent
from hazard_audit.traces.swimlane.analyse.checks import DEPS_MATCH
from hazard_audit.traces.swimlane.analyse.gaps import DETECTION, DISPATCH, START
from hazard_audit.traces.swimlane.analyse.ranks import AcrossRanks
from hazard_audit.traces.swimlane.analyse.scheduler import SchedulerFigures
from hazard_audit.traces.swimlane.analyse.summary import NEEDS_DEPENDENCIES, REMINDER, Summary, needs_level
from hazard_audit.traces.swimlane.analyse.verdict import TITLES
from hazard_audit.traces.swimlane.render.gains import across_ranks, implied_edges, levers, more

UPSTREAM_NOTE = "These figures use the upstream tools' definitions, faults included."


def _us(summary: Summary, ticks: float | None) -> float | None:
    return None if ticks is None else ticks / summary.ticks_per_us


def report_blocks(summaries: list[Summary], ranks: AcrossRanks | None, top: int, upstream: bool) -> Iterator[Block]:
    yield from across_ranks(ranks, top)
    yield from overview(summaries)
    for summary in summaries:
        yield from opening(summary, top)
        yield from body(summary, top)
    yield from closing(upstream)


def overview(summaries: list[Summary]) -> list[Block]:
    if len(summaries) < 2:
        return []
    rows: list[list[Cell]] = [
        [
            each.label,
            TITLES[each.verdict.kind],
            _us(each, each.makespan_ticks),
            percent(each.static_cpm_ticks, each.makespan_ticks),
            ", ".join(check.name for check in each.checks if check.status == "failed"),
        ]
        for each in summaries
    ]
    columns = ["Capture", "Verdict", "Makespan µs", "Static path", "Failed checks"]
    return [Heading(counted(len(summaries), "capture"), 1), Table(columns, rows)]


def closing(upstream: bool) -> list[Block]:
    return [UPSTREAM_NOTE if upstream else "", REMINDER]


def opening(summary: Summary, top: int) -> Iterator[Block]:
    """The verdict, and any hazards."""
    yield Heading(f"{summary.label}: {TITLES[summary.verdict.kind]}", 1)
    yield summary.verdict.reason
    yield f"What to do: {summary.verdict.advice}"
    doubts = [check.name for check in summary.checks if check.status in ("failed", "warning")]
    yield f"See the validity checks below: {', '.join(doubts)}." if doubts else ""
    if summary.hazards:
        yield Heading("Hazards: consumers that started before their producer ended")
        if any(check.name == DEPS_MATCH and check.status == "failed" for check in summary.checks):
            yield "These may not be real, since deps.json appears to be from another run."
        yield Table(
            ["Producer", "Consumer", "Through", "Overlap ticks", "Overlap µs"],
            [
                [each.producer, each.consumer, each.through or "", each.overlap_ticks, _us(summary, each.overlap_ticks)]
                for each in summary.hazards[:top]
            ],
        )
        yield more(top, len(summary.hazards), "hazards")


def tiling(summary: Summary) -> dict[str, int | None]:
    observed = summary.observed
    return {
        "compute": observed.compute_ticks,
        "data-wait": observed.data_wait_ticks,
        "core-wait": observed.core_wait_ticks,
        "front-gap": observed.front_gap_ticks,
    }


def body(summary: Summary, top: int) -> Iterator[Block]:
    yield from levers(summary, top)
    yield from _time(summary)
    yield from _families(summary, top)
    yield from _observed_path(summary, top)
    yield from _longest_tasks(summary, top)
    yield from implied_edges(summary, top)
    yield from _scheduler(summary.sched_overhead)
    yield from _loop_budget(summary.sched_overhead)
    yield from _orchestrator(summary)
    yield from _validity(summary)


def _time(summary: Summary) -> Iterator[Block]:
    yield Heading("Where the time went")
    parts: dict[str, int | None] = {"Makespan": summary.makespan_ticks}
    if summary.static_path is not None:
        parts[f"Static critical path, {counted(len(summary.static_path), 'task')}"] = summary.static_cpm_ticks
        parts |= {f"Observed path: {name}": ticks for name, ticks in tiling(summary).items()}
    if (observed := summary.observed).dispatch_ticks is not None:
        split = {
            DETECTION: observed.finish_detection_ticks,
            DISPATCH: observed.dispatch_ticks,
            START: observed.start_ticks,
        }
        parts |= {f"Of its stalls: {name}": ticks for name, ticks in split.items()}
    parts["Resource floor: busy time per core"] = summary.resource_floor_ticks
    if summary.launch_ticks is not None:
        parts["Launch, before the makespan"] = summary.launch_ticks
    yield Table(
        ["", "Ticks", "µs", "Share"],
        [[name, ticks, _us(summary, ticks), percent(ticks, summary.makespan_ticks)] for name, ticks in parts.items()],
    )
    if summary.static_path is None:
        yield f"Critical paths and slack: {NEEDS_DEPENDENCIES}."
    yield Table(
        ["Engine", "Cores used", "Cores", "Busy µs", "Utilization"],
        [
            [kind.upper(), use.cores_used, use.cores, _us(summary, use.busy_ticks), percent(use.utilization)]
            for kind, use in summary.engines.items()
        ],
    )


def _families(summary: Summary, top: int) -> Iterator[Block]:
    yield Heading("Kernel families, in µs")
    columns = ["Family", "Tasks", "Rows", "Busy", "Mean", "Static path", "Observed path", "Stall before", "Least slack"]
    rows: list[list[Cell]] = []
    for each in summary.families[:top]:
        times = [each.busy_ticks, each.busy_ticks / each.rows, each.static_path_ticks, each.observed_compute_ticks]
        times += [each.observed_stall_ticks, each.least_slack_ticks]
        rows.append([each.name, each.tasks, each.rows, *(_us(summary, ticks) for ticks in times)])
    yield Table(columns, rows)
    yield more(top, len(summary.families), "families")


def _observed_path(summary: Summary, top: int) -> Iterator[Block]:
    steps = summary.observed.path
    if not steps:
        return
    is_split = summary.observed.dispatch_ticks is not None
    longest = heapq.nlargest(top, enumerate(steps, 1), lambda each: each[1].stall_ticks + each[1].compute_ticks)
    rows: list[list[Cell]] = []
    for position, step in sorted(longest):
        split = [step.finish_detection_ticks, step.dispatch_ticks, step.start_ticks] if is_split else []
        times = (_us(summary, ticks) for ticks in (step.stall_ticks, *split, step.compute_ticks))
        rows.append([position, f"{step.name}({step.label})", step.waited_for, *times])
    yield Heading("Observed path" if len(steps) <= top else "Longest steps of the observed path")
    split_columns = ["= Finish detection", "+ Dispatch", "+ Start"] if is_split else []
    yield Table(["Step", "Task", "Before it", "Stall µs", *split_columns, "Compute µs"], rows)
    yield more(top, len(steps), "steps")


def _longest_tasks(summary: Summary, top: int) -> Iterator[Block]:
    rows: list[list[Cell]] = []
    for task in heapq.nlargest(top, summary.tasks, lambda task: task.end_tick - task.start_tick):
        times = task.start_tick, task.end_tick - task.start_tick, task.slack_ticks
        rows.append([f"{task.name}({task.label})", task.rows, *(_us(summary, ticks) for ticks in times)])
    yield Heading("Longest tasks")
    yield Table(["Task", "Rows", "Start µs", "Duration µs", "Slack µs"], rows)
    yield more(top, len(summary.tasks), "tasks")


def _shares(heading: str, parts: dict[str, float | None], whole: float) -> Table:
    known = {name: part for name, part in parts.items() if part is not None}
    return Table([heading, "µs", "Share"], [[name, part, percent(part, whole)] for name, part in known.items()])


def _scheduler(figures: SchedulerFigures | None) -> Iterator[Block]:
    yield Heading(f"Scheduler: {figures.verdict}" if figures and figures.verdict else "Scheduler")
    if figures is None:
        yield f"Overhead, pickup, head, tail and path attribution: {needs_level(2)}."
        return
    if figures.overhead_us is None or figures.path is None:
        yield f"Overhead and path attribution: {NEEDS_DEPENDENCIES}."
    else:
        overhead: dict[str, float | None] = {kind.upper(): part for kind, part in figures.overhead_us.items()}
        overhead["Every engine at once"] = figures.all_overhead_us
        overhead["System-wide"] = figures.has_overhead_us
        overhead["System-wide, before the task was submitted"] = figures.unsubmitted_us
        yield _shares("Idle core while ready work is undispatched", overhead, figures.window_us)
        path = figures.path
        parts = {"Span": path.span_us, "Kernels": path.exec_us, "Scheduler": path.sched_us}
        waits = {"Queueing for a core": path.core_queue_us, "Waiting to be submitted": path.orchestrator_us}
        yield _shares(f"Dependency chain to the last finish, {counted(path.hops, 'hop')}", parts | waits, path.span_us)
    yield Table(
        ["Pickup, µs", "Gaps", "Total", "Mean gap", "Least core", "Mean core", "Most core", "With work waiting"],
        [
            [
                kind.upper(),
                *(each.events, each.total_us, each.mean_gap_us, each.min_core_us, each.mean_core_us, each.max_core_us),
                percent(each.during_overhead_us, each.total_us),
            ]
            for kind, each in figures.switch.items()
        ],
    )
    least, most = figures.switch_bound_us
    if most:
        yield f"Pickup adds {number(least)} to {number(most)} µs to the makespan."
    ends = {"Head: dispatch to start": figures.head_us, "Tail: end to finish": figures.tail_us}
    yield Table(["Per row, µs", *figures.head_us], [[name, *values.values()] for name, values in ends.items()])


def _loop_budget(figures: SchedulerFigures | None) -> Iterator[Block]:
    yield Heading("Scheduler loop budget")
    if figures is None or not figures.threads:
        yield f"Time by phase: {needs_level(3)}."
        return
    threads = figures.threads.values()
    rows: list[list[Cell]] = [["Total µs", *(each.total_us for each in threads)]]
    for kind in dict.fromkeys(kind for each in threads for kind in each.phases_us):
        rows.append([f"  {kind}", *(percent(each.phases_us.get(kind, 0), each.total_us) for each in threads)])
    rows.append(["  idle", *(percent(each.idle_us, each.total_us) for each in threads)])
    counts = {
        "Loops": "loops",
        "µs per loop": "per_loop_us",
        "Finishes": "finishes",
        "Queue pops that hit": "pop_hit",
        "Queue pops that missed": "pop_miss",
        "Tasks completed": "logical_tasks",
        "Edges in": "fanin_edges",
        "Edges out": "fanout_edges",
    }
    rows += [[name, *(getattr(each, field) for each in threads)] for name, field in counts.items()]
    yield Table(["", *(f"Thread {thread}" for thread in figures.threads)], rows)


def _orchestrator(summary: Summary) -> Iterator[Block]:
    yield Heading("Orchestrator")
    if (work := summary.orchestrator) is None:
        yield f"Submit times: {needs_level(4)}."
        return
    first, last = (number(_us(summary, tick)) for tick in (work.first_tick, work.last_tick))
    yield (
        f"Busy for {number(work.busy_us)} µs submitting {counted(work.submits, 'task')}, from {first} to {last} µs. "
        "The first kernel starts at 0."
    )


def _validity(summary: Summary) -> Iterator[Block]:
    yield Heading("Validity")
    yield Bullets([" ".join([f"{check.name}: {check.status}.", *check.details]) for check in summary.checks])
    clock = f"{number(summary.ticks_per_us)} MHz" if summary.clock_freq_hz else "no clock rate (a tick is 1 ns)"
    program = f", program {summary.program}" if summary.program else ""
    yield (
        f"{summary.path}: layout {summary.layout}, level {summary.level}, {clock}{program}. "
        f"{counted(summary.task_count, 'task')} in {counted(summary.row_count, 'row')}, "
        f"and {summary.untimed_task_count:,} untimed."
    )
