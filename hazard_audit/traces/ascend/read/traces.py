"""The trace files of one launch as subcores."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from hazard_audit.common.errors import UserError
from hazard_audit.common.text import counted
from hazard_audit.traces.ascend.model import Clock, Dialect, Events, Mask, Subcore, Traces, select
from hazard_audit.traces.ascend.pipes import Pipe, Role
from hazard_audit.traces.ascend.read.clock import choose_clock
from hazard_audit.traces.ascend.read.columns import Columns
from hazard_audit.traces.ascend.read.dialects import core_number
from hazard_audit.traces.ascend.read.events import Description, Names
from hazard_audit.traces.ascend.read.pairing import LAST_TICK, pair_events
from hazard_audit.traces.intervals import Ticks, as_ticks

MAX_SUBCORES = 4096
# The table is sorted into sections, so that a subcore holds views of it: the work of each pipe, then the signals.
_SIGNALS = len(Pipe)
_SECTIONS = len(Pipe) + 1


def build_traces(
    files: Sequence[Columns], dialect: Dialect, stated: Clock | None, name: Path
) -> tuple[Traces, list[str]]:
    """The traces, and warnings. `name` is only for messages."""
    description = Description(files, dialect)
    subcore_names = description.names.subcores.values()
    if len(subcore_names) > MAX_SUBCORES:
        raise UserError(f"{name}: more than {MAX_SUBCORES:,} subcores")
    faults = Counter({f"event(s) on the unknown track {track!r}": n for track, n in description.unknown_tracks.items()})
    role = description.column("role")
    times = _Times(files, role != Role.IGNORED, name, faults)
    is_950 = any(mnemonic.startswith("RV_") for mnemonic in description.names.mnemonics.values())
    is_flag = np.isin(role[times.rows], [Role.SET, Role.WAIT, Role.CLOSE])
    clock, warnings = choose_clock(dialect, times.ts, times.dur, is_flag, stated, is_950)
    start, end = times.in_ticks(clock)

    section = description.column("subcore") * _SECTIONS
    section = (section + np.where(role == Role.WORK, description.column("pipe"), _SIGNALS))[times.rows]
    order = np.argsort(section.astype(np.int64) * 2 * LAST_TICK + start, kind="stable")
    events = description.table(times.rows[order])
    events["start"], events["end"] = start[order], end[order]
    cores = [core_number(subcore) or 0 for subcore in subcore_names]
    pair_events(events, as_ticks(cores), faults)
    sections = np.split(events, np.cumsum(np.bincount(section, minlength=len(cores) * _SECTIONS)))
    subcores = list(_subcores(sections, cores, description.names, clock))
    if not subcores:
        raise UserError(f"{name}: the trace holds no complete instruction")
    subcores.sort(key=lambda subcore: re.sub(r"\d+", lambda digits: digits[0].zfill(8), subcore.name))
    if len(files) > 1:
        for subcore in subcores:
            _refuse_separate_runs(subcore, files)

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


class _Times:
    """The `rows` that are wanted and have valid times, and those times in the files' unit."""

    def __init__(self, files: Sequence[Columns], wanted: Mask, name: Path, faults: Counter[str]) -> None:
        def in_phases(*phases: str) -> Mask:
            return np.concatenate(
                [np.array([kind.phase in phases for kind in file.kinds])[file.kind] for file in files]
            )

        ts, dur = np.concatenate([file.ts for file in files]), np.concatenate([file.dur for file in files])
        is_slice = in_phases("X")
        dur[np.isnan(dur) & ~is_slice] = 0
        for fault, is_bad in (
            ("event(s) without a time: skipped", np.isnan(ts) | np.isnan(dur)),
            ("event(s) with a negative duration: skipped", dur < 0),
            ("event(s) with a negative time: skipped", ts < 0),
        ):
            faults[fault] += int((wanted & is_bad).sum())
            wanted = wanted & ~is_bad
        if not wanted.any():
            raise UserError(f"{name}: the trace holds no instruction with a valid time")
        self.rows = np.flatnonzero(wanted)
        self.ts, self.dur = ts[wanted], dur[wanted]
        self._is_slice, self._is_instant = is_slice[wanted], in_phases("i", "I")[wanted]
        self._name = name
        self._check_range(1)

    def _check_range(self, ticks_per_unit: float) -> None:
        if max(self.ts.max(), self.dur.max()) > LAST_TICK / ticks_per_unit:
            raise UserError(f"{self._name}: times run past {LAST_TICK:,} ticks; no simulated kernel is that long")

    def in_ticks(self, clock: Clock) -> tuple[Ticks, Ticks]:
        """Starts and ends."""
        self._check_range(clock.ticks_per_unit)
        start, length = (as_ticks(np.rint(times * clock.ticks_per_unit)) for times in (self.ts, self.dur))
        # An instant lasts one tick, and so does an instruction whose duration was rounded to nothing.
        length[(length == 0) & (self._is_instant | (self._is_slice & (clock.slack > 0)))] = 1
        return start, start + length


def _subcores(sections: Sequence[Events], cores: Sequence[int], names: Names, clock: Clock) -> Iterator[Subcore]:
    mnemonics, sources = names.mnemonics.values(), names.sources.values()
    for number, (name, core) in enumerate(zip(names.subcores.values(), cores, strict=True)):
        *work, signals = map(_without_ignored, sections[number * _SECTIONS : (number + 1) * _SECTIONS])
        if len(signals) or any(map(len, work)):
            yield Subcore(name, core, dict(zip(Pipe, work, strict=True)), signals, mnemonics, sources, clock.slack)


def _without_ignored(events: Events) -> Events:
    is_kept = events["role"] != Role.IGNORED
    return events if is_kept.all() else select(events, is_kept)


def _refuse_separate_runs(subcore: Subcore, files: Sequence[Columns]) -> None:
    """Files that share a subcore are chunks of one trace, unless they begin alike and then overlap in time."""
    file_ends = np.cumsum([len(file.kind) for file in files])
    columns = ("origin", "start", "mnemonic", "address")
    origin, start, mnemonic, address = (
        np.concatenate([work[key] for work in subcore.work.values()]) for key in columns
    )
    file = np.searchsorted(file_ends, origin, side="right")
    runs = defaultdict(list)
    for number in np.flatnonzero(np.bincount(file)).tolist():
        rows = np.flatnonzero(file == number)
        first = rows[start[rows].argmin()]
        runs[mnemonic[first], address[first]].append((start[first], start[rows].max(), files[number].path))
    for alike in runs.values():
        for (_, last, one), (begin, _, other) in pairwise(sorted(alike)):
            if begin <= last:
                raise UserError(
                    f"{one} and {other} hold separate runs of {subcore.name}; give one, or keep each in its own folder"
                )
