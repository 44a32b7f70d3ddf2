"""The trace files of one launch as subcores."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from hazard_audit.ascend.model import EVENT, Clock, Dialect, Events, Subcore, Traces, select
from hazard_audit.ascend.pipes import Pipe, Role
from hazard_audit.ascend.read.clock import choose_clock
from hazard_audit.ascend.read.columns import Columns
from hazard_audit.ascend.read.dialects import core_number
from hazard_audit.ascend.read.events import Names, describe_events
from hazard_audit.ascend.read.pairing import LAST_TICK, pair_events
from hazard_audit.common.errors import UserError
from hazard_audit.traces.text import counted

MAX_SUBCORES = 4096


def build_traces(
    files: Sequence[Columns], dialect: Dialect, stated: Clock | None, name: Path
) -> tuple[Traces, list[str]]:
    """The traces, and warnings. `name` is only for messages."""
    names = Names()
    faults: Counter[str] = Counter()
    events = _describe_all(files, dialect, names, faults)
    subcore_names = names.subcores.values()
    if len(subcore_names) > MAX_SUBCORES:
        raise UserError(f"{name}: more than {MAX_SUBCORES:,} subcores")
    clock, warnings = _set_times(events, files, dialect, stated, name, faults)
    _refuse_separate_runs(events, files, subcore_names)

    kept = np.flatnonzero(events["role"] != Role.IGNORED)
    events = select(events, kept[np.argsort(events["start"][kept], kind="stable")])
    cores = [core_number(subcore) or 0 for subcore in subcore_names]
    pair_events(events, np.array(cores, np.int64), faults)

    owner = np.where(events["role"] != Role.IGNORED, events["subcore"], len(cores)).astype(np.int16)
    rows = np.split(np.argsort(owner, kind="stable"), np.cumsum(np.bincount(owner, minlength=len(cores))))
    mnemonics, sources = names.mnemonics.values(), names.sources.values()
    subcores = [
        Subcore(subcore, core, select(events, own), mnemonics, sources, clock.slack)
        for subcore, core, own in zip(subcore_names, cores, rows, strict=False)
        if len(own)
    ]
    if not subcores:
        raise UserError(f"{name}: the trace holds no complete instruction")
    subcores.sort(key=lambda subcore: re.sub(r"\d+", lambda digits: digits[0].zfill(8), subcore.name))
    warnings += [_count(fault, count) for fault, count in faults.items() if count]
    warnings += [
        f"{subcore.name} has both cube and vector work, and the trace does not keep their other pipes apart"
        for subcore in subcores
        if dialect is Dialect.CANNSIM and len(subcore.busy[Pipe.CUBE]) and len(subcore.busy[Pipe.VECTOR])
    ]
    return Traces(dialect, clock, [file.path for file in files], subcores), [f"{name}: {text}" for text in warnings]


def _count(fault: str, count: int) -> str:
    noun, _, rest = fault.partition("(s)")
    return counted(count, noun) + rest


def _describe_all(files: Sequence[Columns], dialect: Dialect, names: Names, faults: Counter[str]) -> Events:
    tables = []
    for file in files:
        table, unknown = describe_events(file, dialect, names)
        tables.append(table.view(np.uint8))  # joined as bytes, since numpy would copy field by field
        faults.update({f"event(s) on the unknown track {track!r}": count for track, count in unknown.items()})
    events: Events = (tables[0] if len(tables) == 1 else np.concatenate(tables)).view(EVENT)
    events["origin"] = np.arange(len(events))
    return events


def _set_times(
    events: Events, files: Sequence[Columns], dialect: Dialect, stated: Clock | None, name: Path, faults: Counter[str]
) -> tuple[Clock, list[str]]:
    ts, dur = np.concatenate([file.ts for file in files]), np.concatenate([file.dur for file in files])
    phases = [np.array([kind.phase for kind in file.kinds], "U1")[file.kind] for file in files]
    phase = np.concatenate(phases)
    is_point = np.isnan(dur) & (phase != "X")
    dur[is_point] = 0
    usable = events["role"] != Role.IGNORED
    for fault, is_bad in (
        ("event(s) without a time: skipped", np.isnan(ts) | np.isnan(dur)),
        ("event(s) with a negative duration: skipped", dur < 0),
        ("event(s) with a negative time: skipped", ts < 0),
    ):
        faults[fault] += int((usable & is_bad).sum())
        usable &= ~is_bad
    if not usable.any():
        raise UserError(f"{name}: the trace holds no instruction with a valid time")
    events["role"][~usable] = Role.IGNORED
    ts[~usable] = dur[~usable] = 0

    too_late = UserError(f"{name}: times run past {LAST_TICK:,} ticks; no simulated kernel is that long")
    if max(ts.max(), dur.max()) > LAST_TICK:
        raise too_late
    is_950 = any(kind.name.startswith("RV_") for file in files for kind in file.kinds)
    clock, warnings = choose_clock(dialect, ts[usable], dur[usable], stated, is_950)
    if (ts + dur).max() * clock.ticks_per_unit > LAST_TICK:
        raise too_late
    start, length = np.rint(ts * clock.ticks_per_unit), np.rint(dur * clock.ticks_per_unit)
    # An instant lasts one tick, and so does an instruction whose duration was rounded to nothing.
    length[(length == 0) & (np.isin(phase, ["i", "I"]) | ((phase == "X") & (clock.slack > 0)))] = 1
    events["start"], events["end"] = start, start + length
    return clock, list(warnings)


def _refuse_separate_runs(events: Events, files: Sequence[Columns], subcore_names: Sequence[str]) -> None:
    """Files that share a subcore are chunks of one trace, unless each holds the start of the kernel."""
    if len(files) == 1:
        return
    beginnings: dict[tuple[int, ...], list[tuple[int, int, Path]]] = {}
    tables = np.split(events, np.cumsum([len(file.kind) for file in files]))
    for file, table in zip(files, tables, strict=False):
        is_work = table["role"] == Role.WORK
        for subcore in np.unique(table["subcore"][is_work]).tolist():
            rows = np.flatnonzero(is_work & (table["subcore"] == subcore))
            first = table[rows[table["start"][rows].argmin()]]
            instruction = (subcore, int(first["mnemonic"]), int(first["address"]))
            beginnings.setdefault(instruction, []).append((first["start"], table["start"][rows].max(), file.path))
    for (subcore, *_), runs in beginnings.items():
        for (_, last, one), (start, _, other) in combinations(sorted(runs), 2):
            if start <= last:
                raise UserError(
                    f"{one} and {other} hold separate runs of {subcore_names[subcore]}; give one, "
                    "or keep each run in its own folder"
                )
