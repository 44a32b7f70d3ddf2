"""A comparison of two sets of captures, as sentences and tables."""

from collections.abc import Iterator

from hazard_audit.common.text import Block, Bullets, Cell, Heading, Table, counted, percent
from hazard_audit.traces.swimlane.analyse.compare import Comparison, Difference


def comparison_blocks(comparison: Comparison, top: int) -> Iterator[Block]:
    if comparison.position:
        yield Heading(comparison.position, 1)
    yield comparison.reason
    yield Bullets(comparison.warnings)
    yield _table("µs", comparison.figures)
    yield _table("Family busy µs", dict(list(comparison.families.items())[:top]))
    if comparison.figures:
        yield f"A has {counted(len(comparison.a), 'capture')} and B has {len(comparison.b):,}."


def _table(heading: str, differences: dict[str, Difference]) -> Table:
    rows: list[list[Cell]] = [
        [
            *(name, each.a.mean_us, each.a.stdev_us, each.b.mean_us, each.b.stdev_us),
            *(each.difference_us, each.margin_us, percent(each.difference_us, each.a.mean_us)),
        ]
        for name, each in differences.items()
    ]
    return Table([heading, "A mean", "A stdev", "B mean", "B stdev", "B - A", "95% margin", "Change"], rows)
