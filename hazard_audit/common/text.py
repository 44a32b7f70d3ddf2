"""Reports as a list of blocks, written as plain text or Markdown. Every string in a block is literal text."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from hazard_audit.common import escape

UNKNOWN = "-"

Cell = str | int | float | None
_FIGURE = re.compile(r"[-+]?[\d,.]+ ?(%|x|[a-zµ]{1,2})?")
_LIST_MARKER = re.compile(r"^(\d*)([-+.)])")


def number(value: float | None, places: int = 2) -> str:
    """`1,234` or `254,308.5`: at most `places` decimals. Integers stay exact, and None is `UNKNOWN`."""
    if value is None:
        return UNKNOWN
    if isinstance(value, int):
        return f"{value:,}"
    text = f"{value:,.{places}f}"
    text = text.rstrip("0").rstrip(".") if places else text
    return "0" if text == "-0" else text


def percent(part: float | None, whole: float | None = 1, places: int = 1) -> str:
    """`12.5%`. A share of nothing is `UNKNOWN`."""
    return UNKNOWN if part is None or not whole else f"{100 * part / whole:,.{places}f}%"


def times(part: float | None, whole: float | None = 1, places: int = 2) -> str:
    """`1.07x`. A ratio to nothing is `UNKNOWN`."""
    return UNKNOWN if part is None or not whole else f"{part / whole:,.{places}f}x"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 task`, `1,200 tasks`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Table:
    """Numbers go through `number`. A column that holds only figures is aligned to the right."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def cells(self) -> list[list[str]]:
        return [[cell if isinstance(cell, str) else number(cell) for cell in row] for row in self.rows]

    def right_aligned(self) -> list[bool]:
        cells = self.cells()
        return [
            all(row[index] in ("", UNKNOWN) or _FIGURE.fullmatch(row[index]) for row in cells)
            for index in range(len(self.columns))
        ]


Block = Heading | Bullets | Table | str
"""A bare string is a paragraph. A table or list with nothing in it is left out."""


def to_text(blocks: Iterable[Block]) -> str:
    return _join(blocks, _text_lines)


def to_markdown(blocks: Iterable[Block]) -> str:
    return _join(blocks, _markdown_lines)


def is_empty(block: Block) -> bool:
    if isinstance(block, Table):
        return not block.rows
    return not block.items if isinstance(block, Bullets) else not block


def _join(blocks: Iterable[Block], lines_of: Callable[[Block], list[str]]) -> str:
    # A CI runner obeys a line that starts with two colons, however far it is indented.
    text = "\n\n".join("\n".join(lines_of(block)) for block in blocks if not is_empty(block))
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", text) + "\n"


def _text_lines(block: Block) -> list[str]:
    if isinstance(block, Heading):
        title = escape.terminal(block.text)
        return [title, ("=" if block.level == 1 else "-") * _width(title)] if block.level < 3 else [title]
    if isinstance(block, Bullets):
        return [f"- {escape.terminal(item)}" for item in block.items]
    if isinstance(block, Table):
        return _aligned_lines(block)
    return [escape.terminal(block)]


def _aligned_lines(table: Table) -> list[str]:
    rows = [[escape.terminal(cell).replace("\t", " ") for cell in row] for row in (table.columns, *table.cells())]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    right = table.right_aligned()

    def pad(cell: str, index: int) -> str:
        gap = " " * (widths[index] - _width(cell))
        return gap + cell if right[index] else cell + gap

    return ["".join("  " + pad(cell, index) for index, cell in enumerate(row)).rstrip() for row in rows]


def _width(text: str) -> int:
    """Terminal columns: Chinese characters take two, and combining accents none."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text if not unicodedata.combining(char))


def _markdown_lines(block: Block) -> list[str]:
    if isinstance(block, Heading):
        return [f"{'#' * block.level} {escape.markdown(block.text)}"]
    if isinstance(block, Bullets):
        return [f"- {_markdown_paragraph(item)}" for item in block.items]
    if isinstance(block, Table):
        header, *rows = ([escape.markdown(cell) for cell in row] for row in (block.columns, *block.cells()))
        rule = ["---:" if right else "---" for right in block.right_aligned()]
        return [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
    return [_markdown_paragraph(block)]


def _markdown_paragraph(text: str) -> str:
    return _LIST_MARKER.sub(r"\1\\\2", escape.markdown(text).lstrip())
