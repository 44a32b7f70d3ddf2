"""`cycles`: the counts and their changes, as text, Markdown and JSON."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from hazard_audit import __version__
from hazard_audit.audit.cycles import CycleCounts, Figures, FunctionCycles
from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table
from hazard_audit.report.cycle_changes import CAVEAT, change_blocks
from hazard_audit.report.json_report import json_members
from hazard_audit.report.model import CycleChange

_LEGEND = "a-b: by path or template argument. +?: plus what is not counted. Other columns are of the longest path."
_COLUMNS = ("cycles", "slots", "NOPs", "stalls", "lower bound")


class CycleReport(Struct):
    counts: CycleCounts
    revision: str | None = None
    commit: str | None = None
    changes: list[CycleChange] | None = None  # None: no base was given


def in_words(figures: Figures | None) -> str:
    if figures is None:
        return "?"
    span = f"{figures.most:,}" if figures.fewest == figures.most else f"{figures.fewest:,}-{figures.most:,}"
    return span if figures.is_whole else f"{span}+?" if figures.most else "?"


def _cells(figures: Figures | None) -> list[Cell]:
    if figures is None:
        return ["?", None, None, None, None]
    return [in_words(figures), figures.slots, figures.nops, figures.stalls, figures.lower_bound]


def figures_table(functions: Sequence[FunctionCycles]) -> Table:
    rows: list[list[Cell]] = []
    for each in functions:
        rows.append([each.line, each.function, each.arch, *_cells(each.figures)])
        for part in each.repetitions:
            passes = f"one of {part.passes:,} passes" if part.passes else "one pass"
            name = "  replay" if part.kind == "replay" else f"  loop, {passes}"
            rows.append([part.line, name, each.arch, *_cells(part.figures)])
    return Table(["line", "function", "arch", *_COLUMNS], rows)


def uncounted_lines(function: FunctionCycles) -> list[str]:
    lines = []
    for gap in function.uncounted:
        where = f"line {gap.line}" if gap.path == function.path else f"{gap.path.rpartition('/')[2]}:{gap.line}"
        lines.append(f"{gap.what} ({where}{f' and {gap.places - 1} more' if gap.places > 1 else ''})")
    return lines


def _slot_blocks(function: FunctionCycles) -> list[Block]:
    rows: list[list[Cell]] = []
    for row in function.rows or ():
        place = row.line if row.path == function.path else f"{row.path.rpartition('/')[2]}:{row.line}"
        text = f"({row.text})" if row.kind in ("stall", "uncounted") else row.text
        rows.append(["" if row.cycle is None else row.cycle, str(place) if row.line else "", "  " * row.depth + text])
    title = Heading(f"{function.function} on {function.arch}, slot by slot on its longest path", 3)
    return [title, Table(["cycle", "line", "issued"], rows)] if rows else []


def blocks(report: CycleReport) -> list[Block]:
    if report.changes is not None:
        return change_blocks(report.changes) or [f"No function's cycles differ from {report.revision}. {CAVEAT}"]
    by_path: dict[str, list[FunctionCycles]] = {}
    for each in report.counts.functions:
        by_path.setdefault(each.path, []).append(each)
    result: list[Block] = []
    for path, functions in by_path.items():
        gaps = [
            f"{each.function} on {each.arch}, not counted: {'; '.join(uncounted_lines(each))}"
            for each in functions
            if each.uncounted
        ]
        result += [Heading(path), figures_table(functions), Bullets(gaps)]
        result += [block for each in functions for block in _slot_blocks(each)]
    is_plain = all(each.figures and each.figures.cycles is not None for each in report.counts.functions)
    return [*result, CAVEAT if is_plain else f"{_LEGEND} {CAVEAT}"]


def _flat(figures: Figures | None) -> dict[str, Any]:
    return asdict(figures) if figures else dict.fromkeys(Figures.__struct_fields__) | {"is_whole": False}


def render_json(report: CycleReport) -> str:
    functions = [
        {"path": each.path, "line": each.line, "function": each.function, "arch": each.arch}
        | _flat(each.figures)
        | {
            f"{kind}s": [
                {"line": part.line, "passes": part.passes} | _flat(part.figures)
                for part in each.repetitions
                if part.kind == kind
            ]
            for kind in ("loop", "replay")
        }
        | {"uncounted": each.uncounted, "rows": each.rows}
        for each in report.counts.functions
    ]
    return json_members(
        {
            "schema": 1,
            "version": __version__,
            "note": CAVEAT,
            "functions": functions,
            "base": report.revision and {"revision": report.revision, "commit": report.commit},
            "changes": report.changes,
            "unreadable": [{"path": path, "reason": reason} for path, reason in report.counts.unreadable.items()],
        }
    )
