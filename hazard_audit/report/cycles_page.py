"""`cycles --format html`: the tables, and for a function that is shown slot by slot a picture of its pipeline."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hazard_audit.audit.cycles import FunctionCycles, Row
from hazard_audit.common.html import render_page
from hazard_audit.common.text import Table
from hazard_audit.isa.operands import MAD_CLASS
from hazard_audit.report.cycle_changes import CAVEAT, change_blocks
from hazard_audit.report.cycles import CycleReport, figures_table, uncounted_lines

_COLUMNS = 32


class _Bar(NamedTuple):
    row: Row
    column: int
    has_shadow: bool  # its result is ready a cycle late


def _bars(rows: Sequence[Row]) -> Iterator[_Bar]:
    column = 0
    for row in rows:
        mnemonic = row.text.partition("(")[0].strip().rpartition("_")[2]
        yield _Bar(row, column % _COLUMNS, row.kind == "work" and mnemonic in (*MAD_CLASS, "SFPSWAP"))
        column += row.cycles


def render_html(report: CycleReport) -> str:
    by_path: dict[str, list[FunctionCycles]] = {}
    for each in report.counts.functions:
        if report.changes is None or each.rows:
            by_path.setdefault(each.path, []).append(each)
    return render_page(
        ["hazard_audit.report"],
        "cycles.html",
        report=report,
        caveat=CAVEAT,
        changes=next((each for each in change_blocks(report.changes or ()) if isinstance(each, Table)), None),
        files=by_path,
        figures_table=figures_table,
        uncounted_lines=uncounted_lines,
        bars=_bars,
        columns=_COLUMNS,
    )
