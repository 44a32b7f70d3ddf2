"""Writes text that varies with the build so that the C++ grammar can parse it in one go.

The grammar takes an `#if` only between whole statements and declarations. Any other choice is widened until it is one:
the statement around it is written once for each version.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, Condition


class Text(NamedTuple):
    text: str
    line: int


class Fork(NamedTuple):
    """Exactly one of the arms is compiled."""

    arms: "Sequence[tuple[Condition, Sequence[Item]]]"


Item = Text | Fork


class Layout(Struct):
    """`#if N` in the text stands for `conditions[N]`. `lines` gives the source line of each row."""

    parts: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=lambda: [0])
    conditions: list[Condition] = field(default_factory=list)

    def write(self, text: str, line: int) -> None:
        if line != self.lines[-1]:
            self.parts.append("\n")
            self.lines.append(line)
        self.parts.append(text)
        self.lines += range(line + 1, line + 1 + text.count("\n"))

    def direct(self, directive: str) -> None:
        self.parts.append(f"\n#{directive}\n")
        self.lines += self.lines[-1:] * 2


class _Place(NamedTuple):
    """Between two items: the open parentheses within each open brace, and whether a statement has just ended."""

    depths: tuple[int, ...]
    ended_by: str
    has_label: bool = False


_LABEL = r"\b(?:case\b(?:[^;{}?:]|::)*|(?:default|public|private|protected)\s*):(?!:)"
_CHUNK = re.compile(r"(?:[^;{}:]+|::)*(?:[;{}:]|\Z)")
_ENDS_IN_LABEL = re.compile(rf"\s*{_LABEL}$")
_CONTINUES = {
    ";": re.compile(r"\s*(?:else|while|catch)\b"),
    "}": re.compile(r"\s*(?:(?:else|while|catch)\b|[^\w\s{}]|\w+\s*[;,\[=])"),
}
_OPENS_A_LIST = re.compile(r"(?:[=,(]|\breturn)\s*\{$")
_START = _Place((0,), "{")


def lay_out(items: Sequence[Item], given: Condition) -> Layout:
    """Raises `LimitExceededError` if a statement has too many versions."""
    layout = Layout()
    _write(_chunked(items), given, 1, layout)
    return layout


def _chunked(items: Iterable[Item]) -> list[Item]:
    """Cut after everything that may end a statement."""
    chunks: list[Item] = []
    for item in items:
        if isinstance(item, Fork):
            chunks.append(Fork([(when, _chunked(arm)) for when, arm in item.arms]))
            continue
        line = item.line
        for text in _CHUNK.findall(item.text):
            if text and not text.isspace():
                chunks.append(Text(text, line))
            line += text.count("\n")
    return chunks


def _under(items: Iterable[Item], given: Condition) -> list[Item]:
    kept: list[Item] = []
    for item in items:
        if isinstance(item, Text):
            kept.append(item)
            continue
        arms = [(when, _under(arm, both)) for when, arm in item.arms if (both := when & given) is not FALSE]
        if len(arms) == 1:
            kept += arms[0][1]
        elif any(arm for _, arm in arms):
            kept.append(Fork(arms))
    return kept


def _write(items: Sequence[Item], given: Condition, versions: int, layout: Layout) -> None:
    if versions > limits.VERSIONS:
        raise limits.LimitExceededError("versions of one statement", limits.VERSIONS)
    items = _under(items, given)
    done: list[Item] = []
    places = [_START]
    widened: set[int] = set()
    position = 0
    while position < len(items):
        item = items[position]
        position += 1
        if isinstance(item, Fork):
            start, end = _span(item, done, places, items, position, given)
            before, after = done[start:], items[position:end]
            del done[start:], places[start + 1 :]
            item, position = Fork([(when, [*before, *arm, *after]) for when, arm in item.arms]), end
            if any(isinstance(each, Fork) for each in (*before, *after)):
                widened.add(id(item))
            places.append(places[-1]._replace(ended_by=";"))
        else:
            places.append(_after(places[-1], item.text))
        done.append(item)
    for item in done:
        if isinstance(item, Text):
            layout.write(*item)
            continue
        arms = [(when & given, arm) for when, arm in item.arms if arm]
        for number, (when, arm) in enumerate(arms):
            layout.direct(f"{'elif' if number else 'if'} {len(layout.conditions)}")
            layout.conditions.append(when)
            _write(arm, when, versions * len(arms) if id(item) in widened else versions, layout)
        layout.direct("endif")


def _after(place: _Place, text: str) -> _Place:
    if not place.depths:
        return place
    *outer, depth = place.depths
    depth += text.count("(") - text.count(")")
    last, has_label = text[-1], place.has_label
    if depth < 0:
        return _Place((), "")
    if last == "{":
        is_list = bool(_OPENS_A_LIST.search(text)) or (depth > 0 and text.strip() == "{" and place.ended_by == "")
        return _Place((*outer, depth, int(is_list)), "" if is_list else last, has_label)
    if last == "}":
        return _Place(tuple(outer), "" if not outer or outer[-1] else last, has_label)
    if last == ":":
        is_label = place.ended_by != "" and bool(_ENDS_IN_LABEL.match(text))
        return _Place((*outer, depth), "{" if is_label else "", has_label or (is_label and not outer))
    return _Place((*outer, depth), last if last == ";" and not depth else "", has_label)


def _through(places: set[_Place], items: Iterable[Item]) -> set[_Place]:
    for item in items:
        if isinstance(item, Text):
            places = {_after(place, item.text) for place in places}
        else:
            places = set().union(*(_through(places, arm) for _, arm in item.arms))
    return places


def _continues(ended_by: str, items: Sequence[Item], position: int) -> bool:
    """Whether what comes next may belong to the statement that seems to have ended."""
    if ended_by not in _CONTINUES:
        return False
    for at in range(position, len(items)):
        item = items[at]
        if isinstance(item, Text):
            return bool(_CONTINUES[ended_by].match(item.text))
        if any(_continues(ended_by, arm, 0) for _, arm in item.arms):
            return True
        if all(arm for _, arm in item.arms):
            break
    return False


def _span(
    fork: Fork, done: list[Item], places: list[_Place], items: Sequence[Item], position: int, given: Condition
) -> tuple[int, int]:
    """Where in `done` the smallest run of whole statements around the fork starts, and where in `items` it ends."""
    level = len(places[-1].depths)
    for start in range(len(done), -1, -1):
        place = places[start]
        level = min(level, len(place.depths))
        if not place.ended_by or len(place.depths) > level:
            continue
        if start and _continues(place.ended_by, [*done[start:], fork, *items[position : position + 1]], 0):
            continue
        end = _end(fork, done[start:], items, position, given)
        if end is not None:
            return start, end
        level = len(place.depths) - 1
    return 0, len(items)


def _end(fork: Fork, before: list[Item], items: Sequence[Item], position: int, given: Condition) -> int | None:
    """None if the statements that start with `before` are part of something larger."""
    arms = [(given & when, _through({_START}, _under([*before, *arm], given & when))) for when, arm in fork.arms]
    for end in range(position, len(items) + 1):
        places = set().union(*(own for _, own in arms))
        if any(not place.depths or place.has_label for place in places):
            return None
        if all(each.depths == (0,) and each.ended_by and not _continues(each.ended_by, items, end) for each in places):
            return end
        arms = [(when, _through(own, _under(items[end : end + 1], when))) for when, own in arms]
    return None
