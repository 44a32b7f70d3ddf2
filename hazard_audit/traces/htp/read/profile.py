"""The profile that `qnn-profile-viewer` writes as CSV or as text."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.clock import TICKS_PER_US
from hazard_audit.traces.htp.model import PROFILE, Execution
from hazard_audit.traces.htp.read.runtrace import POWER_ON, VTCM_ACQUIRE
from hazard_audit.traces.htp.read.values import MAX_STAMP
from hazard_audit.traces.spreadsheet import column_key, has_header, parse_sheet

_COLUMNS = ("Message", "Time", "Event Identifier")
_TEXT_ROW = re.compile(r"(.+) : +([0-9]{1,18}) +(?:us|cycles|count)")
_LAYER_SUFFIX = re.compile(r"([: ]OpId_[0-9]+)? ?\(cycles\)$", re.IGNORECASE)

_THREADS = column_key("Number of HVX threads used")
_WORK_VOLUME = column_key("Accelerator (execute) time (cycles)")
_WITH_WAITS = column_key("Accelerator (execute) time")
_GRAPH_TIME = column_key("Accelerator (execute excluding wait) time")
# Labelled as microseconds, but equal to the run trace's counts of ticks.
_IN_TICKS = {
    column_key("Time for initial VTCM acquire"): VTCM_ACQUIRE,
    column_key("Time for HVX + HMX power on and acquire"): POWER_ON,
}
_EVENTS = {_THREADS, _WORK_VOLUME, _WITH_WAITS, _GRAPH_TIME, *_IN_TICKS}


@dataclass
class _Rows:
    events: dict[str, int] = field(default_factory=dict)
    layers: Counter[str] = field(default_factory=Counter)


def is_profile(text: str) -> bool:
    return _is_csv(text) or re.search(r"Accelerator \(execute\) time[^\n:]{0,12} : ", text) is not None


def _is_csv(text: str) -> bool:
    """One telling column is enough, so that the error for a missing one names it."""
    return has_header(text, [("Msg Timestamp", "Event Identifier")])


def read_profile(text: str, name: object) -> list[Execution]:
    groups: list[_Rows] = []
    for identifier, value in _csv_rows(text, name) if _is_csv(text) else _text_rows(text):
        key = column_key(identifier)
        if key in _EVENTS:
            if not groups or key == _THREADS or key in groups[-1].events:
                groups.append(_Rows())
            groups[-1].events[key] = value
        elif groups:
            groups[-1].layers[_LAYER_SUFFIX.sub("", identifier)] += value
    if not groups:
        raise UserError(f"{name}: the profile holds no execution; was it cut off, or made without running the graph?")
    for number, rows in enumerate(groups, 1):
        if missing := ({_WITH_WAITS} | groups[0].events.keys() & {_GRAPH_TIME}) - rows.events.keys():
            event = "(execute)" if _WITH_WAITS in missing else "(execute excluding wait)"
            raise UserError(
                f"{name}: execution {number} has no 'Accelerator {event} time' row; the file is cut off or reordered"
            )
    return [_execution(number, rows) for number, rows in enumerate(groups, 1)]


def _csv_rows(text: str, name: object) -> Iterator[tuple[str, int]]:
    for row in parse_sheet(text, name, _COLUMNS).rows:
        identifier = row.text("Event Identifier")
        in_cycles = row.text("Unit of Measurement").lower() in ("cycles", "")
        is_layer = row.text("Message").lower() == "node" or "opid_" in identifier.lower()
        if (is_layer and in_cycles) or column_key(identifier) in _EVENTS:
            value = row.integer("Time")
            if value is None or not 0 <= value <= MAX_STAMP:
                raise row.error("Time", "is not a count of cycles or microseconds")
            yield identifier, value


def _text_rows(text: str) -> Iterator[tuple[str, int]]:
    for line in text.splitlines():
        found = _TEXT_ROW.fullmatch(" ".join(line[:2000].split()))
        if found and (found[0].endswith("cycles") or column_key(found[1]) in _EVENTS):
            yield found[1], int(found[2])


def _execution(number: int, rows: _Rows) -> Execution:
    return Execution(
        PROFILE,
        number,
        work_volume=rows.events.get(_WORK_VOLUME),
        microseconds=rows.events.get(_GRAPH_TIME),
        hvx_threads=rows.events.get(_THREADS),
        phases_us={phase: rows.events[key] / TICKS_PER_US for key, phase in _IN_TICKS.items() if key in rows.events},
        layers=dict(rows.layers),
    )
