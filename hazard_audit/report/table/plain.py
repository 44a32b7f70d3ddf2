"""The verdict table as Markdown, CSV and JSON."""

import csv
import io

from hazard_audit.common.escape import csv_cell, fenced, terminal
from hazard_audit.common.text import Block, Heading, Table, to_markdown
from hazard_audit.isa.arch import ARCHES
from hazard_audit.report.json_report import json_document
from hazard_audit.report.model import Report
from hazard_audit.report.rule_table import rules_header_lines
from hazard_audit.report.summary import closing_blocks, outcome
from hazard_audit.report.table.rows import Value, VerdictTable, twin_rows
from hazard_audit.report.wording import leading_path


def render_markdown(report: Report, table: VerdictTable) -> str:
    header = fenced("\n".join(rules_header_lines(report.audit.rules, report.audit.arches)), "text")
    cells = [[_text(row.values[column]) for column in table.columns] for row in table.rows]
    blocks: list[Block] = [
        outcome(report),
        f"{table.caption}. An empty verdict means that the code was not audited for that architecture.",
        Table([column.replace("_", " ") for column in table.columns], cells),
    ]
    if twins := twin_rows(table.differing):
        blocks += [Heading("Twins that differ"), Table(list(twins[0]), [list(row.values()) for row in twins])]
    return f"# Latency verdicts\n\n{header}\n\n{to_markdown([*blocks, *closing_blocks(report)])}"


def render_csv(report: Report, table: VerdictTable) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    # CSV has no place for a note but a column.
    note = {"rules": caveat} if (caveat := report.audit.rules.caveat) else {}
    writer.writerow([*table.columns, *note])
    for row in table.rows:
        path, *cells = (_text(row.values[column]) for column in table.columns)
        writer.writerow(terminal(csv_cell(cell)) for cell in (leading_path(path), *cells, *note.values()))
    return stream.getvalue()


def render_json(report: Report, table: VerdictTable) -> str:
    rows = []
    for row in table.rows:
        values: dict[str, object] = {column: row.values[column] for column in table.columns}
        values["twins"] = row.twins
        if table.grouping == "site":
            first = row.sites[0]
            values |= {"line": first.line, "offset": first.offset, "sites": row.sites}
        rows.append(values)
    differing = [
        {"differ_in": twins.differences}
        | {arch: (member := twins.members.get(arch)) and member._asdict() for arch in ARCHES}
        for twins in table.differing
    ]
    return json_document(report, by=table.grouping, all=table.lists_all, rows=rows, differing_twins=differing)


def _text(value: Value) -> str:
    return "" if value is None else str(value)
