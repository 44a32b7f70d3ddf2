"""The op tables of a report: cycles, and memory traffic."""

from collections.abc import Iterator

from hazard_audit.common.text import Cell, Heading, percent
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.measurement import CYCLES_USED, DOMINANT_PATH
from hazard_audit.traces.htp.model import AVERAGE, COLD, PROFILE, WARM, OpRow
from hazard_audit.traces.htp.render.common import AnyBlock, Ranking, sparse_table

OF_STATE = {WARM: "warm medians", AVERAGE: "averages", COLD: "the cold execution"}


def op_tables(report: Report, top: int) -> Iterator[AnyBlock]:
    ops = report.ops
    tables = {"HTP op type": ops.htp_op_types, "QNN op type": ops.qnn_op_types, "QNN op": ops.qnn_ops}
    states = [] if report.cores else dict.fromkeys(each.state for each in report.series if each.source == PROFILE)
    of = f" ({'; else '.join(text for state, text in OF_STATE.items() if state in states)})" if states else ""
    wall = sum(core.graph_wall for core in report.cores)
    for kind, rows in tables.items():
        if rows:
            yield from (Heading(f"{kind}s{of}"), _cycles(rows, wall, top))
    for kind, rows in tables.items():
        if (traffic := _traffic(rows, top)).table.rows:
            yield from (Heading(f"Memory traffic by {kind}, in bytes"), traffic)


def _cycles(rows: list[OpRow], wall: float, top: int) -> Ranking:
    columns = ["graph", "op", "category", "instances", CYCLES_USED, DOMINANT_PATH, "of wall", "packets"]
    cells: list[list[Cell]] = [
        [
            *(row.part, row.name, row.category, row.instances, row.cycles_used, row.num_dominant_path_cycles),
            None if row.num_dominant_path_cycles is None else percent(row.num_dominant_path_cycles, wall),
            *(row.packets, row.cycles_per_packet, "custom op" if row.custom else ""),
        ]
        for row in rows
    ]
    return Ranking(sparse_table([*columns, "cycles per packet", "note"], cells), top)


def _traffic(rows: list[OpRow], top: int) -> Ranking:
    """The ops that move anything, by their DRAM traffic."""
    moving = [(row.name, row.traffic) for row in rows if row.traffic and row.traffic.dram + row.traffic.vtcm]
    cells: list[list[Cell]] = [
        [name, moved.dram_read, moved.dram_write, moved.vtcm_read, moved.vtcm_write]
        for name, moved in sorted(moving, key=lambda each: (-each[1].dram, -each[1].vtcm))
    ]
    return Ranking(sparse_table(["op", "DRAM read", "DRAM write", "VTCM read", "VTCM write"], cells), top)
