"""Telling the five trace dialects apart by content, and finding each event's subcore and pipe."""

import re
from dataclasses import dataclass
from pathlib import Path

from hazard_audit.traces.ascend.model import Dialect
from hazard_audit.traces.ascend.pipes import VECTOR_FUNCTION, Pipe, pipe_named
from hazard_audit.traces.ascend.read.columns import Columns, Kind

CORE_FOLDER = re.compile(r"core_?\d{1,6}([._](vec|cube)core\d{1,6})?")
_CORE_NUMBER = re.compile(r"(?<![a-z])core_?(\d{1,6})")
_NPUSIM_TRACK = re.compile(r"(AIC|AIV\d)_(\w+)(?: \(.*\))?")
_CANNSIM_TRACK = re.compile(r"\d\d_(\w+)")
_NOT_INSTRUCTIONS = re.compile(r"DISPATCH|UTILIZATION|TRACE|BUBBLES|QUEUE|DCACHE|USERMARK|REGION", re.IGNORECASE)
_MSPROF_PIDS = {
    "10": "SCALAR",
    "20": "SCALARLDST",
    "30": "VECTOR",
    "40": "CUBE",
    "50": "MTE1",
    "60": "MTE2",
    "70": "MTE3",
    "80": "FIXP",
    "90": "FLOWCTRL",
    "100": "ALL",
    "110": "CACHEMISS",
    "120": "USERMARK",
}


@dataclass(frozen=True)
class Track:
    subcore: str
    name: str
    """The pipe as the file spells it."""

    @property
    def pipe(self) -> Pipe:
        return pipe_named(self.name)

    @property
    def holds_instructions(self) -> bool:
        return not _NOT_INSTRUCTIONS.search(self.name)


def detect_dialect(columns: Columns) -> Dialect | None:
    """None for a Chrome trace that no Ascend simulator wrote."""
    pids = {kind.pid for kind in columns.kinds if isinstance(kind.pid, str) and _is_pipe(str(kind.tid))}
    if subcores := [pid for pid in pids if CORE_FOLDER.fullmatch(pid)]:
        is_msprof = columns.is_from_msprof or any("." in subcore for subcore in subcores)
        return Dialect.MSPROF_MERGED if is_msprof else Dialect.MSOPGEN
    names = set().union(*columns.process_names().values())
    for dialect, pattern in ((Dialect.NPUSIM, _NPUSIM_TRACK), (Dialect.CANNSIM, _CANNSIM_TRACK)):
        if any(found and _is_pipe(found.groups()[-1]) for found in map(pattern.fullmatch, names)):
            return dialect
    if any(_is_pipe(name) and len(name) > len("ALL") for name in names):
        return Dialect.CANNSIM if columns.is_bare_array else Dialect.MSPROF_PER_CORE
    return None


def _is_pipe(name: str) -> bool:
    return pipe_named(name) is not Pipe.OTHER


def core_number(name: str) -> int | None:
    found = _CORE_NUMBER.search(name)
    return int(found[1]) if found else None


def find_tracks(columns: Columns, dialect: Dialect) -> list[Track]:
    """The track of each kind of event."""
    if dialect in (Dialect.MSPROF_MERGED, Dialect.MSOPGEN):
        return [Track(str(kind.pid), str(kind.tid)) for kind in columns.kinds]
    names = columns.process_names()
    core = _core_of_file(columns.path)
    return [_named_track(kind, names.get(str(kind.pid), set()), core, dialect) for kind in columns.kinds]


def _core_of_file(path: Path) -> str:
    """These dialects do not say which core they hold; only the file's or its folder's name does."""
    folder = path.absolute().parent.name
    in_name = core_number(path.name)
    if in_name is None and CORE_FOLDER.fullmatch(folder):
        return folder.replace("core_", "core")
    return f"core{in_name or 0}"


def _named_track(kind: Kind, names: set[str], core: str, dialect: Dialect) -> Track:
    if len(names) > 1 and {pipe_named(name) for name in names} <= {Pipe.VECTOR, Pipe.PUSHQ}:
        # On the Ascend 950, msprof gives PUSHQ and all the vector lanes one pid.
        is_launch = VECTOR_FUNCTION.match(kind.name) or kind.name.startswith("PUSH_")
        return Track(core, "PUSHQ" if is_launch else "VECTOR")
    fallback = _MSPROF_PIDS.get(str(kind.pid)) if dialect is Dialect.MSPROF_PER_CORE else None
    name = min(names, default=fallback or f"pid {kind.pid}")
    if dialect is Dialect.NPUSIM:
        found = _NPUSIM_TRACK.fullmatch(name)
        return Track(f"{core}.{found[1]}", found[2]) if found else Track("", name)
    found = _CANNSIM_TRACK.fullmatch(name)
    return Track(core, found[1] if found else name)
