"""The HTML report: each capture's verdict, its swimlane and its tables."""

import numpy as np

from hazard_audit.common.text import Bullets, Cell, Heading, number
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.ranks import AcrossRanks
from hazard_audit.traces.swimlane.analyse.summary import Summary
from hazard_audit.traces.swimlane.render import text
from hazard_audit.traces.swimlane.render.gains import across_ranks
from hazard_audit.traces.timeline import Bars, Column, PageBlock, Timeline, html_page

_TILING_COLOURS = {"compute": "#7cc47f", "data-wait": "#f2a65a", "core-wait": "#c49bd4", "front-gap": "#9aa4af"}


def report_page(
    reports: list[tuple[Analysis, Summary]], ranks: AcrossRanks | None, errors: list[str], top: int, upstream: bool
) -> str:
    blocks: list[PageBlock] = [*across_ranks(ranks, top), *text.overview([summary for _, summary in reports])]
    if errors:
        blocks += [Heading("Could not be read", 1), Bullets(errors)]
    for analysis, summary in reports:
        blocks += [
            *text.opening(summary, top),
            Heading("Swimlane"),
            *_tiling(summary),
            _swimlane(analysis),
            *text.body(summary, top),
        ]
    return html_page("Swimlane report", [*blocks, *text.closing(upstream)])


def _tiling(summary: Summary) -> list[Bars]:
    if summary.static_cpm_ticks is None:
        return []
    parts, scale = text.tiling(summary), summary.ticks_per_us
    rows = {
        "Observed path": [(ticks or 0) / scale for ticks in parts.values()],
        "Static critical path": [summary.static_cpm_ticks / scale, 0, 0, 0],
    }
    return [Bars(list(parts), rows, "µs", summary.makespan_ticks / scale, _TILING_COLOURS)]


def _swimlane(analysis: Analysis) -> Timeline:
    capture, tasks, names, graph = analysis.capture, analysis.tasks, analysis.names, analysis.graph
    rows = capture.rows
    cores, lane = np.unique(rows.core, return_inverse=True)
    families, category = np.unique(names.family_of[names.of_row], return_inverse=True)
    span_details: dict[str, Column] = {}
    if analysis.scheduling:
        for label, ticks in (("Dispatched", rows.dispatch), ("Finish seen", rows.finish)):
            span_details[label] = np.where(rows.joined, np.round(ticks / capture.ticks_per_us, 3), np.nan)
    return Timeline(
        lanes=[capture.core_name(core) for core in cores.tolist()],
        categories=[names.families[family] for family in families],
        lane=lane,
        start=rows.start,
        end=rows.end,
        category=category,
        names=[analysis.title_of(task) for task in range(len(tasks))],
        group=tasks.of_row,
        details=_details(analysis),
        span_details=span_details,
        links=(graph.declared.producer, graph.declared.consumer) if graph else ((), ()),
        marks=_marks(analysis),
        unit="µs",
        ticks_per_unit=capture.ticks_per_us,
        span_noun="Blocks",
    )


def _details(analysis: Analysis) -> dict[str, Column]:
    tasks, scale = analysis.tasks, analysis.capture.ticks_per_us
    untimed = len(tasks) - tasks.timed
    timed_columns = {"Duration, µs": tasks.end - tasks.start}
    if analysis.static:
        timed_columns["Slack, µs"] = analysis.static.slack
    notes: list[Cell] = [None] * tasks.timed + ["No rows: a barrier, an allocation, or skipped or lost"] * untimed
    if observed := analysis.observed:
        for task, kind, stall in zip(observed.tasks, observed.kinds, observed.stall.tolist(), strict=True):
            notes[task] = f"On the observed path, after {number(stall / scale, 3)} µs of {kind}"
    for found in reversed(analysis.contradictions):
        early = number(found.overlap / scale, 3)
        notes[found.consumer] = f"Hazard: started {early} µs before {analysis.title_of(found.producer)} ended"
    return {
        # As text, so that the search finds them and JavaScript cannot round them.
        "Id": [str(task_id) for task_id in tasks.ids.tolist()],
        "Label": tasks.labels,
        **{label: np.append(np.round(ticks / scale, 3), [np.nan] * untimed) for label, ticks in timed_columns.items()},
        "Note": notes,
    }


def _marks(analysis: Analysis) -> dict[str, list[int]]:
    marks = {}
    if analysis.observed and analysis.static:
        marks = {"Observed critical path": analysis.observed.tasks, "Static critical path": analysis.static.tasks}
    if analysis.contradictions:
        marks["Hazards"] = list(dict.fromkeys(found.consumer for found in analysis.contradictions))
    return marks
