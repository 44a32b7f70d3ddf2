"""Self-contained HTML reports, with a canvas timeline that stays usable at hundreds of thousands of spans.

A page is a list of blocks: those of `common.text`, plus `Bars` and `Timeline`. Every string is shown as text.

    timeline = Timeline(
        lanes=["MTE2", "VECTOR"],
        categories=["busy", "waits for MTE2"],
        lane=[0, 1, 1], start=[0, 0, 40], end=[40, 40, 90], category=[0, 1, 0],
        names=["load", "bubble", "vadd"],
        details={"Remedy": [None, "Double-buffer the load", None]},
        links=([0], [2]),
        marks={"Largest bubbles": [1]},
    )
    bars = Bars(["busy", "idle"], {"MTE2": [40, 50], "VECTOR": [50, 40]}, unit="ticks")
    html = html_page("My kernel", ["The verdict.", Heading("Timeline"), timeline, bars, Table(...)])

For anything else, such as a plot, write a template that extends `page.html` and fills its `content` block (and `style`,
for more CSS). `{% from "macros.html" import show %}` gives `show(blocks)`. Render it with
`html_page(title, blocks, template=("hazard_audit.traces.htp", "sweep.html"), more=values)`.

In a browser test, each `.timeline` element has `timeline.pointOf(span)`, the viewport `{x, y}` at which to click a
span, `timeline.view()`, the `[first, last]` ticks on screen, and `timeline.arrows()`, the names at the two ends of each
arrow. A click fills its `.details`.
"""

import colorsys
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hazard_audit.common import text
from hazard_audit.common.html import render_page
from hazard_audit.traces.intervals import as_ticks

Column = Sequence[text.Cell] | NDArray[Any]

_PALETTE = ("#6f9fd8", "#f2a65a", "#7cc47f", "#c49bd4", "#e9d15c", "#72c7c7", "#e897b0", "#b59a7a", "#a9b85c")
_GOLDEN_TURN = 0.381966
_LARGEST_EXACT_DOUBLE = 2**53


def colours_of(categories: Sequence[str], chosen: Mapping[str, str]) -> list[str]:
    """A CSS colour for each category: the chosen one, or one that is light enough to write on."""

    def by_position(index: int) -> str:
        if index < len(_PALETTE):
            return _PALETTE[index]
        channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, 0.62 + 0.07 * (index % 3), 0.5)
        return "#" + bytes(round(255 * channel) for channel in channels).hex()

    return [chosen.get(name) or by_position(index) for index, name in enumerate(categories)]


@dataclass(frozen=True)
class Bars:
    """Stacked horizontal bars on one scale. Each row has a value for each category; None is left out."""

    categories: Sequence[str]
    rows: Mapping[str, Sequence[float | None]]
    unit: str = ""
    full_scale: float | None = None
    """The value that fills the width, and that each total is shown as a share of. By default, the longest row."""
    colours: Mapping[str, str] = field(default_factory=dict)

    def legend(self) -> list[tuple[str, str]]:
        return list(zip(self.categories, colours_of(self.categories, self.colours), strict=True))

    def layout(self) -> list[tuple[str, str, list[tuple[str, str, float]]]]:
        """For each row: its label, its total, and each segment's tooltip, colour and width in percent."""
        totals = [sum(filter(None, values)) for values in self.rows.values()]
        scale = max([self.full_scale or 0, *totals])
        rows = []
        for (label, values), total in zip(self.rows.items(), totals, strict=True):
            segments = [
                (f"{name}: {text.number(value)} {self.unit}".strip(), colour, round(100 * value / scale, 3))
                for (name, colour), value in zip(self.legend(), values, strict=True)
                if value and value > 0 and scale
            ]
            share = f" ({text.percent(total, self.full_scale)})" if self.full_scale else ""
            known = any(value is not None for value in values)
            rows.append(
                (label, f"{text.number(total)} {self.unit}".strip() + share if known else text.UNKNOWN, segments)
            )
        return rows


@dataclass(frozen=True, eq=False)
class Timeline:
    """Spans in lanes. Spans that overlap in a lane hide each other; `chrome.assign_lanes` spreads them out.

    An *item* is what the reader selects. Each span is its own item, unless `group` puts several spans into one.
    """

    lanes: Sequence[str]
    categories: Sequence[str]
    """The legend."""
    lane: ArrayLike
    """For each span, an index into `lanes`."""
    start: ArrayLike
    """For each span, in whole ticks."""
    end: ArrayLike
    category: ArrayLike
    """For each span, an index into `categories`."""
    names: Sequence[str]
    """For each item. Search looks here and in the text of `details`."""
    group: ArrayLike | None = None
    """For each span, the index of its item. An item may have no spans."""
    details: Mapping[str, Column] = field(default_factory=dict)
    """Label -> a value for each item, shown on a click. None and "" are left out."""
    span_details: Mapping[str, Column] = field(default_factory=dict)
    """Label -> a value for each span."""
    links: tuple[ArrayLike, ArrayLike] = ((), ())
    """Source items and target items. Those of the selected item are listed, and drawn through spanless items."""
    link_labels: tuple[str, str] = ("Waits for", "Awaited by")
    marks: Mapping[str, ArrayLike] = field(default_factory=dict)
    """Label -> items to outline. The reader switches between the sets, and steps through one in the order given."""
    colours: Mapping[str, str] = field(default_factory=dict)
    """Category -> CSS colour, where the default will not do."""
    unit: str = "ticks"
    ticks_per_unit: float = 1
    span_noun: str = "Spans"
    """What to call the spans of one item."""

    def payload(self) -> str:
        """The JSON that the page's script reads, safe inside a script element."""
        start, end = as_ticks(self.start), as_ticks(self.end)
        origin = int(start.min()) if len(start) else 0
        values = {
            "lanes": list(self.lanes),
            "categories": list(self.categories),
            "colours": colours_of(self.categories, self.colours),
            "origin": str(origin),
            "lane": _integers(self.lane),
            "start": _integers(start - origin),
            "length": _integers(end - start),
            "category": _integers(self.category),
            "group": None if self.group is None else _integers(self.group),
            "names": _pack(self.names),
            "details": [[label, _pack(column)] for label, column in self.details.items()],
            "spanDetails": [[label, _pack(column)] for label, column in self.span_details.items()],
            "links": [_integers(ends) for ends in self.links],
            "linkLabels": self.link_labels,
            "marks": [[label, _integers(items)] for label, items in self.marks.items()],
            "unit": self.unit,
            "ticksPerUnit": self.ticks_per_unit,
            "spanNoun": self.span_noun,
        }
        return json.dumps(values, separators=(",", ":")).replace("<", "\\u003c")


def _integers(values: ArrayLike) -> list[int]:
    return list(as_ticks(values).tolist())


def _pack(column: Column) -> dict[str, object]:
    """Values that repeat are written once, with an index for each row."""
    values = column.tolist() if isinstance(column, np.ndarray) else column
    positions: dict[text.Cell, int] = {}
    index = [positions.setdefault(value, len(positions)) for value in values]
    if 2 * len(positions) > len(index):
        return {"values": [_for_javascript(value) for value in values]}
    return {"values": [_for_javascript(value) for value in positions], "index": index}


def _for_javascript(value: text.Cell) -> text.Cell:
    """Numbers that a double or JSON cannot hold go as text, and NaN as nothing."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str) or abs(value) < _LARGEST_EXACT_DOUBLE:
        return value
    return str(value) if value == value else None


PageBlock = text.Block | Bars | Timeline


def html_page(
    title: str,
    blocks: Iterable[PageBlock] = (),
    *,
    template: tuple[str, str] = ("hazard_audit.traces", "page.html"),
    **values: object,
) -> str:
    """One file that loads nothing else. `template` is a package and a file in its `templates` folder."""
    package, name = template
    return render_page([package, "hazard_audit.traces"], name, title=title, blocks=list(blocks), **values)
