"""The HTML pages: each command's blocks, with stacked bars, a timeline or a plot between them."""

from collections.abc import Iterator, Sequence

import numpy as np

from hazard_audit.common.text import Heading
from hazard_audit.traces.chrome import assign_lanes
from hazard_audit.traces.htp.analyse.breakdown import categorise
from hazard_audit.traces.htp.analyse.compare import Comparison
from hazard_audit.traces.htp.analyse.path import CriticalPath
from hazard_audit.traces.htp.analyse.report import CoreReport, Report
from hazard_audit.traces.htp.analyse.sweep import Forecast, Sweep
from hazard_audit.traces.htp.instances import Instances, Unit, grouped, tile_text
from hazard_audit.traces.htp.measurement import ALL, CATEGORIES, CYCLES_USED, DOMINANT_PATH, TOTAL
from hazard_audit.traces.htp.render import compare as compare_view
from hazard_audit.traces.htp.render import path as path_view
from hazard_audit.traces.htp.render import report as report_view
from hazard_audit.traces.htp.render import sweep as sweep_view
from hazard_audit.traces.htp.render.common import COLOURS, Ranking
from hazard_audit.traces.htp.render.plot import sweep_plot
from hazard_audit.traces.timeline import Bars, PageBlock, Timeline, html_page

_MOST_MARKS = 5


def _sortable_page(title: str, blocks: Sequence[PageBlock | Ranking]) -> str:
    return html_page(title, template=("hazard_audit.traces.htp", "sortable.html"), parts=blocks)


def report_page(report: Report, top: int) -> str:
    blocks: list[PageBlock | Ranking] = list(report_view.opening(report))
    for core in report.cores:
        blocks += [*report_view.core_summary(core, report), *_category_bars(core)]
        blocks += report_view.core_details(core, report, top)
        if report.instances is not None:
            instances = report.instances.select(report.instances.core == core.core)
            blocks += [Heading("Thread timeline", 3), _thread_timeline(instances, core, report)]
        elif core.threads:
            used = {f"{thread.type} {thread.tid}": [thread.cycles_used] for thread in core.threads}
            blocks.append(Bars([CYCLES_USED], used, "cycles", core.graph_wall, {CYCLES_USED: "#72c7c7"}))
    return _sortable_page(report_view.title(report), [*blocks, *report_view.closing(report, top)])


def _category_bars(core: CoreReport) -> Iterator[Bars]:
    rows = {
        f"{CYCLES_USED}, all threads": [row.cycles_used for row in core.categories],
        f"{DOMINANT_PATH} and idle": [row.num_dominant_path_cycles for row in core.categories],
    }
    if len(core.categories) > 1:
        known = {label: values for label, values in rows.items() if any(values)}
        yield Bars([row.category for row in core.categories], known, "cycles", colours=COLOURS)


def _thread_timeline(instances: Instances, core: CoreReport, report: Report) -> Timeline:
    types = {thread.tid: thread.type for thread in core.threads}
    tids, lane = np.unique(instances.tid, return_inverse=True)
    shown, category = np.unique(categorise(instances, report.run.declaration.no_counterpart), return_inverse=True)
    tiles = {tile: tile_text(tile) for tile in set(instances.tile)}
    return Timeline(
        lanes=[f"{types.get(tid, 'thread')} {tid}" for tid in tids.tolist()],
        categories=[CATEGORIES[index] for index in shown],
        lane=lane,
        start=instances.start - instances.start.min(),
        end=instances.end - instances.start.min(),
        category=category,
        names=instances.name.tolist(),
        details={
            "QNN op": instances.qnn_op,
            "Flag": np.array([unit.name.lower() for unit in Unit])[instances.unit],
            "Tile": [tiles[tile] for tile in instances.tile],
            CYCLES_USED: instances.cycles,
            DOMINANT_PATH: instances.credited,
            "Packets": [packets or None for packets in instances.packets.tolist()],
        },
        marks={f"Most {DOMINANT_PATH}": np.argsort(-instances.credited, kind="stable")[:_MOST_MARKS]},
        colours=COLOURS,
        unit="cycles",
    )


def comparison_page(comparison: Comparison, top: int) -> str:
    """Only figures that have a ratio get a bar: two bars side by side are a comparison too."""
    blocks: list[PageBlock | Ranking] = list(compare_view.comparison_blocks(comparison, top))
    valid = [p for p in comparison.pairs if not p.mismatches and p.a.category != ALL and p.a.statistic == TOTAL]
    for (field, part), rows in grouped((pair.a.field, pair.a.part) for pair in valid):
        pairs = [valid[row] for row in rows]
        # A bar for each category, since the total of a stack would merge compute with its feed.
        values = {
            f"{side.category}: {letter}": [side.value if other is pair else None for other in pairs]
            for pair in pairs
            for letter, side in (("A", pair.a), ("B", pair.b))
        }
        blocks.append(Heading(f"{field} of the comparable categories {part}".strip(), 3))
        blocks.append(Bars([pair.a.category for pair in pairs], values, "cycles", colours=COLOURS))
    return _sortable_page(compare_view.TITLE, blocks)


def sweep_page(sweep: Sweep, forecasts: Sequence[Forecast]) -> str:
    return html_page(
        sweep_view.title(sweep),
        sweep_view.sweep_summary(sweep),
        template=("hazard_audit.traces.htp", "sweep.html"),
        plot=sweep_plot(sweep),
        details=list(sweep_view.sweep_details(sweep, forecasts)),
    )


def path_page(path: CriticalPath, top: int) -> str:
    heading = Heading("As measured" if path.graph.graph_wall else "Greedy schedule")
    blocks = [*path_view.path_summary(path), heading, _path_timeline(path), *path_view.path_details(path, top)]
    return html_page(path_view.title(path), blocks)


def _path_timeline(path: CriticalPath) -> Timeline:
    ops = list(path.graph.ops.values())
    position = {key: index for index, key in enumerate(path.graph.ops)}
    executed = {key: op for key, op in path.graph.ops.items() if not op.is_view}
    items = [position[key] for key in executed]
    start = np.array([path.starts[key] for key in executed]) - min(path.starts.values())
    end = start + [op.cycles_used for op in executed.values()]
    lanes: list[str] = []
    lane = np.zeros(len(executed), dtype=int)
    for label, rows in sorted(
        grouped(op.lane or op.unit or "ops" for op in executed.values()), key=lambda group: group[0]
    ):
        spread = assign_lanes(start[rows].tolist(), end[rows].tolist())
        lane[rows] = np.array(spread) + len(lanes)
        lanes += [label] * (max(spread) + 1)
    chain = [position[step.id] for step in path.steps]
    edges = [(position[source], index) for index, op in enumerate(ops) for source in op.inputs if source in position]
    return Timeline(
        lanes=lanes,
        categories=["other ops", "on the path"],
        lane=lane,
        start=start,
        end=end,
        category=np.isin(items, chain),
        group=items if len(items) < len(ops) else None,
        names=[op.name for op in ops],
        details={CYCLES_USED: [op.cycles_used for op in ops]},
        links=([source for source, _ in edges], [target for _, target in edges]),
        link_labels=("Inputs", "Used by"),
        marks={"Dependency critical path": chain},
        colours={"other ops": "#b9c0c8", "on the path": "#f2a65a"},
        unit="cycles",
    )
