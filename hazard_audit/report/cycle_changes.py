"""The table of changed cycle counts, for `cycles --base`, a job summary and a review."""

from collections.abc import Sequence

from hazard_audit.common.text import Block, Cell, Heading, Table, counted
from hazard_audit.report.model import CycleChange

CAVEAT = "These are model figures for one thread that is never starved, not measurements."


def change_blocks(changes: Sequence[CycleChange], most: int | None = None) -> list[Block]:
    """The largest changes come first."""
    rows: list[list[Cell]] = [
        [
            f"{each.path}:{each.line}",
            each.function + (f" ({each.part})" if each.part else ""),
            each.arch,
            each.before or "absent",
            each.after or "absent",
            None if each.change is None else f"{each.change:+,}",
        ]
        for each in changes[:most]
    ]
    if not rows:
        return []
    rest = f" {counted(len(changes) - len(rows), 'smaller change')} left out." if len(rows) < len(changes) else ""
    table = Table(["place", "function", "arch", "before", "after", "change"], rows)
    return [Heading("Cycles"), table, f"{CAVEAT} A change is that of the longest path; +? is not counted.{rest}"]
