"""The files' columns as rows of the event table: what each event is, not yet when it happened."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hazard_audit.traces.ascend.model import EVENT, UNKNOWN, Dialect, Events
from hazard_audit.traces.ascend.pipes import Pipe, Role, Scope, pipe_named, role_of
from hazard_audit.traces.ascend.read.columns import Columns, Indexes, Kind, Numbering, Site
from hazard_audit.traces.ascend.read.dialects import Track, find_tracks

_FLOW_ROLES = {"s": Role.FLOW_START, "t": Role.FLOW_END, "f": Role.FLOW_END}
_INSTRUCTION_PHASES = ("X", "i", "I", "B", "E")
_NOT_WORK = re.compile(r"TICK_START_EVENT|cache_time|ccu_time|QUEUE FULL|.CACHE[ _]HIT|DCACHE[ _]")
_FLAG_OPERANDS = re.compile(r"PIPE: ?(\w+), ?TRIGGER ?PIPE: ?(\w+)(?:, ?FLAG ?ID: ?(\w+))?")
_ALL_PIPES = re.compile(r"PIPE(: ?|_)ALL\b")
_PRODUCER_IN_MNEMONIC = re.compile(r"WAIT_FLAGI?_(\w+)")
_NPUSIM_FLOW = re.compile(r"(\w+) (?:pipe )?awaiting (\w+)")
_MSPROF_FLOW = re.compile(r"([A-Z\d_]{1,12})To([A-Z\d_]{1,12})")
_FRAME = re.compile(r".+:[1-9]\d*")
_TOOLKIT = re.compile(r"/(tikcpp|ascend-toolkit|ascendc/include|asc/(impl|include)|ccec_compiler|bisheng_compiler)/")


@dataclass(frozen=True)
class Names:
    """What the event table's numbers stand for."""

    subcores: Numbering[str] = field(default_factory=Numbering)
    mnemonics: Numbering[str] = field(default_factory=Numbering)
    sources: Numbering[str] = field(default_factory=Numbering)
    lanes: Numbering[tuple[str, str]] = field(default_factory=Numbering)
    flags: Numbering[int | None] = field(default_factory=Numbering)


class Description:
    """The events of a launch's files, in file order, as indexes into small tables of what repeats."""

    def __init__(self, files: Sequence[Columns], dialect: Dialect) -> None:
        self.names = Names()
        self.unknown_tracks: Counter[str] = Counter()
        self._kinds, self._kind = _join([(self._describe_kinds(file, dialect), file.kind) for file in files])
        self._sites, self._site = _join(
            [(np.array([_site(site, self.names) for site in file.sites], np.int64), file.site) for file in files]
        )
        self._flags, self._flag = _join(
            [(np.array([_flag(text, self.names) for text in file.operand_texts]), file.operands) for file in files]
        )
        self._link = np.concatenate([file.link for file in files])

    def column(self, name: str) -> NDArray[Any]:
        """A column that depends on the event's kind alone: `subcore`, `pipe` or `role`."""
        return np.asarray(self._kinds[name].take(self._kind))

    def table(self, rows: NDArray[np.intp]) -> Events:
        """These events, with everything but their times."""
        events = self._kinds.take(self._kind[rows])
        events["origin"], events["link"] = rows, self._link[rows]
        site, flag = self._site[rows], self._flag[rows]
        for column, by_site in zip(("address", "bytes", "conflicts", "source"), self._sites.T, strict=True):
            events[column] = by_site[site]
        flagged = np.flatnonzero((self._flags[:, 0] != Pipe.OTHER)[flag])
        for column, by_text in zip(("producer", "waiter", "flag"), self._flags.T, strict=True):
            events[column][flagged] = by_text[flag[flagged]]
        return events

    def _describe_kinds(self, file: Columns, dialect: Dialect) -> Events:
        kinds = np.zeros(len(file.kinds), EVENT)
        kinds["released"] = kinds["set_origin"] = kinds["flag"] = UNKNOWN
        counts = np.bincount(file.kind, minlength=len(kinds)).tolist()
        for number, (kind, track) in enumerate(zip(file.kinds, find_tracks(file, dialect), strict=True)):
            values = _flow(kind, track) if kind.phase in _FLOW_ROLES else _instruction(kind, track)
            if values and values["pipe"] is Pipe.OTHER and kind.phase not in _FLOW_ROLES:
                self.unknown_tracks[track.name] += counts[number]
            # npusim draws many tracks that are not instructions, so there an unknown track is not taken for a pipe.
            if not values or not counts[number] or (dialect is Dialect.NPUSIM and values["pipe"] is Pipe.OTHER):
                kinds["role"][number] = Role.IGNORED
                continue
            values["subcore"] = self.names.subcores.number(track.subcore)
            values["mnemonic"] = self.names.mnemonics.number(kind.name)
            values["lane"] = self.names.lanes.number((str(kind.pid), str(kind.tid)))
            for column, value in values.items():
                kinds[column][number] = value
        return kinds


def _join(parts: Sequence[tuple[NDArray[Any], Indexes]]) -> tuple[NDArray[Any], Indexes]:
    """Several tables, each with indexes into it, as one."""
    if len(parts) == 1:
        return parts[0]
    offsets = accumulate((len(table) for table, _ in parts), initial=0)
    indexes = [own + offset for (_, own), offset in zip(parts, offsets, strict=False)]
    return np.concatenate([table for table, _ in parts]), np.concatenate(indexes)


def _instruction(kind: Kind, track: Track) -> dict[str, Any]:
    if kind.phase not in _INSTRUCTION_PHASES or not track.holds_instructions or _NOT_WORK.match(kind.name):
        return {}
    pipe = track.pipe
    if pipe in (Pipe.SCALAR, Pipe.SCALARLDST):
        # msprof's own split puts arithmetic among the loads and stores, and other dialects make none.
        pipe = Pipe.SCALARLDST if kind.name.upper().startswith(("LD", "ST")) else Pipe.SCALAR
    role, scope = (Role.MISS, Scope.SUBCORE) if pipe is Pipe.ICACHE else role_of(kind.name)
    if role is not Role.WORK and pipe is Pipe.PUSHQ:
        pipe = Pipe.VECTOR  # npusim draws the vector pipe's flags on its launch queue
    named = _PRODUCER_IN_MNEMONIC.match(kind.name)
    return {
        "pipe": pipe,
        "role": Role.CLOSE if kind.phase == "E" else role,
        "opens": kind.phase == "B",
        "scope": scope,
        "producer": pipe_named(named[1]) if named else Pipe.OTHER,
        "waiter": pipe if role is Role.WAIT else Pipe.OTHER,
    }


def _flow(kind: Kind, track: Track) -> dict[str, Any]:
    if "dispatch" in kind.category.lower() or not track.holds_instructions:
        return {}
    role = _FLOW_ROLES[kind.phase]
    pipe: Pipe = Pipe.VECTOR if track.pipe is Pipe.PUSHQ else track.pipe
    producer = waiter = Pipe.OTHER
    if found := _MSPROF_FLOW.fullmatch(kind.category):
        producer, waiter = map(pipe_named, found.groups())
        pipe = producer if role is Role.FLOW_START else waiter
    elif found := _NPUSIM_FLOW.match(kind.name):
        waiter, producer = map(pipe_named, found.groups())
    elif "dependency" not in kind.category:
        return {}
    category = kind.category.lower()
    scope = Scope.CHIP if "cross core" in category else Scope.CORE if "intra block" in category else Scope.SUBCORE
    return {"pipe": pipe, "role": role, "scope": scope, "producer": producer, "waiter": waiter}


def _flag(operands: str, names: Names) -> tuple[int, int, int]:
    """Producer, waiter and flag. A barrier over every pipe has `ALL` at both ends, whichever lane it lies on."""
    found = _FLAG_OPERANDS.search(operands)
    if not found and _ALL_PIPES.search(operands):
        return Pipe.ALL, Pipe.ALL, UNKNOWN
    if not found or Pipe.OTHER in (pipe_named(found[1]), pipe_named(found[2])):
        return Pipe.OTHER, Pipe.OTHER, UNKNOWN
    return pipe_named(found[1]), pipe_named(found[2]), names.flags.number(_integer(found[3]))


def _site(site: Site, names: Names) -> tuple[int, int, int, int]:
    """Address, bytes, bank conflict and source."""
    conflicts = [_integer(site.ub_bank_conflicts_read), _integer(site.ub_bank_conflicts_write)]
    source = _users_line(site)
    return (
        _first_known(site.pc_addr, site.pc, site.addr),
        _first_known(site.process_bytes, site.processed_bytes),
        UNKNOWN if conflicts == [None, None] else any(conflicts),
        names.sources.number(source) if source else UNKNOWN,
    )


def _first_known(*values: float | str | None) -> int:
    return next((number for number in map(_integer, values) if number is not None), UNKNOWN)


def _integer(value: float | str | None) -> int | None:
    """A count or an address: a number, or decimal or hexadecimal text."""
    if value is None:
        return None
    try:
        number = int(value, 16 if "x" in value.lower() else 10) if isinstance(value, str) else int(value)
    except ValueError:
        return None
    return number if 0 <= number < 2**63 else None


def _users_line(site: Site) -> str | None:
    """The innermost `file:line` that is the user's: a line inside the toolkit's headers is no help."""
    stack = site.stack if isinstance(site.stack, tuple) else (site.stack,)
    lines = (line.strip() for text in (site.code, site.source, *stack) if text for line in str(text).splitlines())
    frames = [line for line in lines if _FRAME.fullmatch(line)]
    return next((frame for frame in frames if not _TOOLKIT.search(frame)), frames[-1] if frames else None)
