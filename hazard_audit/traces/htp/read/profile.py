"""The profile that `qnn-profile-viewer` writes as CSV or as text, or prints."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.clock import TICKS_PER_US
from hazard_audit.traces.htp.measurement import GRAPH_TIME, TIME_WITH_WAITS
from hazard_audit.traces.htp.model import PROFILE, PROFILE_AVERAGES, Execution
from hazard_audit.traces.htp.read.runtrace import POWER_ON, VTCM_ACQUIRE
from hazard_audit.traces.htp.read.values import MAX_STAMP
from hazard_audit.traces.spreadsheet import column_key, has_header, parse_sheet

_COLUMNS = ("Message", "Time", "Event Identifier")
_TEXT_ROW = re.compile(r"(?:Backend \((.+)\)|(.+?)) ?: ([0-9]{1,18}) (us|cycles|count)")
_SECTION = re.compile(r"([\w -]+?) Stats?(?: \((\w+)\))?(?::| [0-9]+:?)")
_GRAPH = re.compile(r"[- ]*Graph ([0-9]+)(?:: ?(.*)| \((.*)\):)")
_LAYER_SUFFIX = re.compile(r"([: ]OpId_[0-9]+)? ?\(cycles\)$", re.IGNORECASE)

_NET_RUN = column_key("NetRun")
_QNN_CALL = column_key("QNN (execute) time")
_THREADS = column_key("Number of HVX threads used")
_WORK_VOLUME = column_key("Accelerator (execute) time (cycles)")
_WITH_WAITS = column_key(TIME_WITH_WAITS)
_GRAPH_TIME = column_key(GRAPH_TIME)
# Labelled as microseconds, but equal to the run trace's counts of ticks.
_IN_TICKS = {
    column_key("Time for initial VTCM acquire"): VTCM_ACQUIRE,
    column_key("Time for HVX + HMX power on and acquire"): POWER_ON,
}
_ON_DEVICE = {_THREADS, _WORK_VOLUME, _WITH_WAITS, _GRAPH_TIME, *_IN_TICKS}
_EVENTS = {_NET_RUN, _QNN_CALL, *_ON_DEVICE}


class _Graph(NamedTuple):
    number: str
    name: str


class _Row(NamedTuple):
    identifier: str
    value: int
    graph: _Graph | None = None
    is_average: bool = False


@dataclass
class _Group:
    """The rows of one execution."""

    is_average: bool
    graph: _Graph | None = None
    events: dict[str, int] = field(default_factory=dict)
    layers: Counter[str] = field(default_factory=Counter)

    def ends_before(self, row: _Row, event: str) -> bool:
        other_graph = None not in (row.graph, self.graph) and row.graph != self.graph
        restarts = event in self.events or (event == _THREADS and not _ON_DEVICE.isdisjoint(self.events))
        return other_graph or restarts or row.is_average != self.is_average


def profile_kind(text: str) -> str | None:
    if _is_csv(text) or re.search(r"Accelerator \(execute\) time[^\n:]{0,12} : ", text):
        return PROFILE
    printed = re.search(r"(?m)^[^\S\n]*Backend \(Accelerator \(execute\) time[^\n:]{0,12}:", text)
    return PROFILE_AVERAGES if printed else None


def _is_csv(text: str) -> bool:
    """One telling column is enough, so that the error for a missing one names it."""
    return has_header(text, [("Msg Timestamp", "Event Identifier")])


def read_profile(text: str, name: object) -> list[Execution]:
    groups = sorted(_groups(_csv_rows(text, name) if _is_csv(text) else _text_rows(text)), key=lambda g: g.is_average)
    if all(_ON_DEVICE.isdisjoint(group.events) for group in groups):
        raise UserError(
            f"{name}: the profile holds no execution on an HTP; was it cut off, made without running the graph, "
            "or made with another backend?"
        )
    for number, group in enumerate(groups, 1):
        if missing := ({_WITH_WAITS} | groups[0].events.keys() & {_GRAPH_TIME}) - group.events.keys():
            event = TIME_WITH_WAITS if _WITH_WAITS in missing else GRAPH_TIME
            raise UserError(f"{name}: execution {number} has no '{event}' row; the file is cut off or reordered")
    executed: Counter[str] = Counter()
    executions = []
    for group, part in zip(groups, _parts(groups), strict=True):
        executed[part] += 1
        executions.append(_execution(None if group.is_average else executed[part], part, group))
    return executions


def _groups(rows: Iterator[_Row]) -> list[_Group]:
    groups: list[_Group] = []
    for row in rows:
        event = column_key(row.identifier)
        if event in _EVENTS:
            if not groups or groups[-1].ends_before(row, event):
                groups.append(_Group(row.is_average))
            groups[-1].events[event] = row.value
            groups[-1].graph = groups[-1].graph or row.graph
        elif groups:
            groups[-1].layers[_LAYER_SUFFIX.sub("", row.identifier)] += row.value
    return groups


def _parts(groups: list[_Group]) -> list[str]:
    """The graph of each execution: by its name, or else by its set of ops. Empty if there is only one graph."""
    named: dict[frozenset[str], set[_Graph]] = {}
    for group in groups:
        if group.graph:
            named.setdefault(frozenset(group.layers), set()).add(group.graph)

    def identity(group: _Group) -> Hashable:
        ops = frozenset(group.layers)
        return group.graph or (min(named[ops]) if len(named.get(ops, ())) == 1 else ops)

    identities = [identity(group) for group in groups]
    graphs = dict(zip(identities, groups, strict=True))
    if len(graphs) == 1:
        return [""] * len(groups)
    users = Counter(op for group in graphs.values() for op in group.layers)

    def title(key: Hashable) -> str:
        """A graph without a name goes by an op of its own, so that two runs agree whichever graph ran first."""
        if isinstance(key, _Graph):
            return key.name or "graph"
        return next((f"graph with {op}" for op in graphs[key].layers if users[op] == 1), "graph")

    titles = {key: title(key) for key in graphs}
    bearers = Counter(titles.values())
    parts = {
        key: f"{text} #{place}" if bearers[text] > 1 else text for place, (key, text) in enumerate(titles.items(), 1)
    }
    return [parts[key] for key in identities]


def _graph(text: str) -> _Graph | None:
    found = _GRAPH.fullmatch(text)
    return _Graph(found[1], found[2] or found[3] or "") if found else None


def _csv_rows(text: str, name: object) -> Iterator[_Row]:
    for row in parse_sheet(text, name, _COLUMNS).rows:
        identifier, message = row.text("Event Identifier"), row.text("Message").lower()
        in_cycles = row.text("Unit of Measurement").lower() in ("cycles", "")
        is_layer = in_cycles and (message == "node" or "opid_" in identifier.lower())
        graph = _graph(identifier) if message == "execute" and not is_layer else None
        if graph or (message == "execute" and row.text("Timing Source").lower() == _NET_RUN):
            identifier = _NET_RUN
        if is_layer or column_key(identifier) in _EVENTS:
            value = row.integer("Time")
            if value is None or not 0 <= value <= MAX_STAMP:
                raise row.error("Time", "is not a count of cycles or microseconds")
            yield _Row(identifier, value, graph)


def _text_rows(text: str) -> Iterator[_Row]:
    """Rows come under headings such as `Init Stats:`, `Execute Stat 2` and `Execute Stats (Average):`."""
    phase, statistic, graph = None, None, None
    for raw in text.splitlines():
        line = " ".join(raw[:2000].split())
        if heading := _SECTION.fullmatch(line):
            phase, statistic, graph = heading[1], heading[2], None
        elif named := _graph(line):
            graph = named
        elif (found := _TEXT_ROW.fullmatch(line)) and (not statistic or (phase, statistic) == ("Execute", "Average")):
            identifier = found[1] or found[2]
            event = column_key(identifier)
            is_layer = found[4] == "cycles" and (not statistic or _LAYER_SUFFIX.search(identifier))
            if is_layer or (event in _EVENTS and (event != _NET_RUN or phase == "Execute")):
                yield _Row(identifier, int(found[3]), graph if phase == "Execute" else None, bool(statistic))


def _execution(number: int | None, part: str, group: _Group) -> Execution:
    events = group.events
    return Execution(
        PROFILE,
        number,
        part,
        work_volume=events.get(_WORK_VOLUME),
        microseconds=events.get(_GRAPH_TIME),
        with_waits_us=events.get(_WITH_WAITS),
        call_us=events.get(_NET_RUN) or events.get(_QNN_CALL),
        hvx_threads=events.get(_THREADS),
        phases_us={phase: events[key] / TICKS_PER_US for key, phase in _IN_TICKS.items() if key in events},
        layers=dict(group.layers),
    )
