"""What the commands' outputs share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table, to_markdown, to_text
from hazard_audit.traces.htp import measurement as terms
from hazard_audit.traces.htp.conditions import UNDECLARED, Conditions
from hazard_audit.traces.htp.measurement import Measurement
from hazard_audit.traces.jsonfile import dump_json

SCHEMA = 1
COLOURS = {
    terms.COMPUTE: "#6f9fd8",
    terms.PREP: "#f2a65a",
    terms.NO_COUNTERPART: "#e897b0",
    terms.IO: "#7cc47f",
    terms.SYNC: "#c49bd4",
    terms.UNFLAGGED: "#b59a7a",
    terms.IDLE: "#b9c0c8",
}


@dataclass(frozen=True)
class Ranking:
    """A table of which only the first rows show. A page holds them all, so that sorting brings up the right ones."""

    table: Table
    top: int


AnyBlock = Block | Ranking


def as_text(title: str, blocks: Iterable[AnyBlock], form: str) -> str:
    return (to_markdown if form == "md" else to_text)([Heading(title, 1), *_cut(blocks)])


def _cut(blocks: Iterable[AnyBlock]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Ranking):
            yield sparse_table(block.table.columns, block.table.rows[: block.top])
            yield left_out(len(block.table.rows), block.top)
        else:
            yield block


def as_json(**values: object) -> str:
    return dump_json({"schema": SCHEMA, **values})


def conditions_line(conditions: Conditions, ignore: Sequence[str] = ()) -> str:
    optional = () if conditions.threads_seen is None else ("threads",)
    missing = [name for name in conditions.undeclared() if name not in (*ignore, *optional)]
    rest = f" ({UNDECLARED}: {', '.join(missing)})" if missing and conditions.scenario else ""
    return f"Shape: {conditions.shape or UNDECLARED}. Scenario: {conditions.scenario_text()}{rest}."


def conditions_json(conditions: Conditions) -> dict[str, object]:
    """What is undeclared is null."""
    return {"shape": conditions.shape, "scenario": dict.fromkeys(conditions.undeclared()) | conditions.scenario}


def measurement_json(measurement: Measurement) -> dict[str, object]:
    return {
        "value": measurement.value,
        "field": measurement.field,
        "category": measurement.category,
        "statistic": measurement.statistic,
        "part": measurement.part or None,
        "packets": measurement.packets,
        **conditions_json(measurement.conditions),
    }


def warning_list(warnings: Sequence[str]) -> Bullets:
    return Bullets([f"Warning: {warning}" for warning in warnings])


def sparse_table(columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    """A table without the columns that hold nothing."""
    kept = [index for index in range(len(columns)) if any(row[index] not in (None, "") for row in rows)]
    return Table([columns[index] for index in kept], [[row[index] for index in kept] for row in rows])


def left_out(total: int, top: int) -> str:
    return f"{total - top:,} more: raise --top, or use --format json." if total > top else ""
