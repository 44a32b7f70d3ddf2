"""Finding the launches in a file or an output folder."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from hazard_audit.common import inputs
from hazard_audit.common.errors import UserError
from hazard_audit.traces.ascend.model import Clock, Dialect, Launch, Summary
from hazard_audit.traces.ascend.read import board, rep
from hazard_audit.traces.ascend.read.clock import ASCEND_950_MHZ
from hazard_audit.traces.ascend.read.columns import Columns, Numbering, read_columns
from hazard_audit.traces.ascend.read.dialects import CORE_FOLDER, core_number, detect_dialect
from hazard_audit.traces.ascend.read.summary import parse_summary
from hazard_audit.traces.ascend.read.traces import build_traces
from hazard_audit.traces.chrome import TrackId, parse_trace
from hazard_audit.traces.jsonfile import WrongShapeError, read_json

_JSON = re.compile(r"\.json(\.gz)?$", re.IGNORECASE)
_SIMULATORS_OWN = re.compile(r"^(trace|dump2trace|summary)|tracing_report", re.IGNORECASE)
# Excerpts of the main trace, on the same tracks: only the name tells them from a chunk.
_EXCERPT = re.compile(r"smart.?pipe|critical.?path", re.IGNORECASE)
_CHUNK = re.compile(r"(.*core_?\d+\D+)\d+\.json(\.gz)?")


class _OtherKindError(UserError):
    """Sound JSON that is neither a simulator's trace nor its summary."""


@dataclass
class _Found:
    """The files of one launch."""

    traces: dict[Dialect, list[Columns]] = field(default_factory=dict)
    summaries: list[Summary] = field(default_factory=list)
    conflicts: list[Path] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def read_launches(path: Path, clock_mhz: float | None = None, conflicts: Path | None = None) -> list[Launch]:
    """At least one launch: the simulated ones and then those on hardware, each in order of their folders' names."""
    stated = Clock(clock_mhz, "from --clock-mhz") if clock_mhz else None
    if path.is_dir():
        launches = _in_folder(path, stated, with_conflicts=conflicts is None)
    elif path.suffix.lower() in rep.SUFFIXES:
        launches = [board.read_report(path, stated)]
    elif path.suffix.lower() in (".csv", ".tsv"):
        launches = [board.read_tables(path, [path], stated)]
    else:
        launches = [_assemble(path, _single_file(path), stated)]
    return [replace(each, conflicts=board.read_conflicts(conflicts)) if conflicts else each for each in launches]


def read_launch(path: Path, clock_mhz: float | None = None) -> Launch:
    """The only launch, or the only simulated one."""
    launches = read_launches(path, clock_mhz)
    first, *others = [launch for launch in launches if not launch.board] or launches
    if others:
        folders = "\n".join(str(launch.path) for launch in (first, *others))
        raise UserError(f"{path}: holds {len(others) + 1} launches; give one of them:\n{folders}")
    return first


def _in_folder(folder: Path, stated: Clock | None, with_conflicts: bool) -> list[Launch]:
    files = _files_under(folder)
    simulated, warnings = _search(folder, files)
    tables = [path for path in files if board.TABLE.match(path.name)]
    tables = [table for table in tables if with_conflicts or not board.is_conflict_table(table)]
    conflicts = list(filter(board.is_conflict_table, tables))
    launches = []
    for root, found in simulated.items():
        found.conflicts = [table for table in conflicts if len(simulated) == 1 or table.parent in (root, root.parent)]
        launches.append(_assemble(folder if len(simulated) == 1 else root, found, stated))

    runs = [list(run) for _, run in groupby(tables, key=lambda table: table.parent)]
    runs = [run for run in runs if not all(map(board.is_conflict_table, run))]
    launches += [board.read_tables(run[0].parent, run, stated) for run in runs]
    for path in files:
        if path.suffix.lower() in rep.SUFFIXES:
            try:
                launches.append(board.read_report(path, stated))
            except UserError as error:
                warnings.append(f"skipped {error}")
    if not launches and not any(board.TABLE.match(path.name) for path in files):
        problem = f"{folder}: holds no Ascend simulator trace, no summary.json and no results of `msprof op`"
        raise UserError("\n".join([problem, *warnings]))
    first, *others = launches or [_assemble(folder, _Found(conflicts=conflicts), stated)]
    return [replace(first, warnings=[*first.warnings, *warnings]), *others]


def _single_file(path: Path) -> _Found:
    found = _Found()
    _add_json(found, path, Numbering())
    if chunk := _CHUNK.fullmatch(path.name):
        siblings = (_CHUNK.fullmatch(name) for name in os.listdir(path.parent) if name != path.name)
        if any(sibling and sibling[1] == chunk[1] for sibling in siblings):
            found.warnings.append(f"{path}: only one chunk of a trace; give its folder to read them all")
    return found


def _add_json(found: _Found, path: Path, links: Numbering[TrackId | None]) -> None:
    data = read_json(path)
    try:
        columns = read_columns(parse_trace(data, path), path, links)
    except WrongShapeError as error:
        if "traceEvents[" in error.detail and _SIMULATORS_OWN.search(path.name):
            raise
        if (summary := parse_summary(data, path)) is None:
            raise _OtherKindError(f"{path}: neither an Ascend trace nor a summary.json: {error.detail}") from error
        found.summaries.append(summary)
        return
    if (dialect := detect_dialect(columns)) is None:
        raise _OtherKindError(
            f"{path}: not an Ascend simulator trace: no track is a pipe such as VECTOR or MTE2"
            if columns.kinds
            else f"{path}: the trace has no events"
        )
    others = found.traces.setdefault(dialect, [])
    if twin := next((other for other in others if _is_copy(columns, other)), None):
        found.warnings.append(f"{path}: skipped, a copy of {twin.path}")
    else:
        others.append(columns)


def _is_copy(one: Columns, other: Columns) -> bool:
    """Two cores can run in step, so the files must also stand for the same core."""
    same_core = one.path.parent == other.path.parent and core_number(one.path.name) == core_number(other.path.name)
    same_times = all(np.array_equal(a, b, equal_nan=True) for a, b in ((one.ts, other.ts), (one.dur, other.dur)))
    return same_core and same_times and one.kinds == other.kinds


def _search(folder: Path, files: list[Path]) -> tuple[dict[Path, _Found], list[str]]:
    """The simulated launches, and warnings."""
    launches: dict[Path, _Found] = defaultdict(_Found)
    links: Numbering[TrackId | None] = Numbering()
    warnings = []
    for path in files:
        root = path.parent.parent if CORE_FOLDER.fullmatch(path.parent.name) and path.parent != folder else path.parent
        found = launches[root]
        if not _JSON.search(path.name) or _EXCERPT.search(str(path.relative_to(folder))):
            continue
        if root != path.parent and Dialect.MSPROF_MERGED in found.traces:
            continue  # the per-core files repeat the merged one
        try:
            _add_json(found, path, links)
        except UserError as error:
            is_expected = _SIMULATORS_OWN.search(path.name)
            if is_expected and not isinstance(error, _OtherKindError):
                raise
            if is_expected or not isinstance(error, _OtherKindError):
                warnings.append(f"skipped {error}")
            else:
                inputs.disown(path)
    filled = {root: found for root, found in launches.items() if found.traces or found.summaries}
    return _join_lone_summary(filled), warnings


def _files_under(folder: Path) -> list[Path]:
    """A folder's own files come before those of its subfolders. Links are followed, but no folder twice."""

    def refuse(error: OSError) -> None:
        raise UserError(f"{error.filename}: cannot read: {error.strerror}")

    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return files


def _join_lone_summary(launches: dict[Path, _Found]) -> dict[Path, _Found]:
    """A summary belongs to the only traces in a folder below it."""
    for root, found in list(launches.items()):
        below = [other for path, other in launches.items() if root in path.parents]
        if not found.traces and len(below) == 1 and not below[0].summaries:
            below[0].summaries = launches.pop(root).summaries
    return launches


def _assemble(path: Path, found: _Found, stated: Clock | None) -> Launch:
    if len(found.summaries) > 1:
        raise UserError(f"{found.summaries[0].path} and {found.summaries[1].path} are both summaries; give one")
    summary = found.summaries[0] if found.summaries else None
    warnings = [*found.warnings, *(summary.warnings if summary else ())]
    if Dialect.MSPROF_MERGED in found.traces:
        found.traces.pop(Dialect.MSPROF_PER_CORE, None)
    if len(found.traces) > 1:
        examples = " and ".join(f"{files[0].path} ({dialect.value})" for dialect, files in found.traces.items())
        raise UserError(f"{examples} come from different simulators; give one, or keep each run in its own folder")

    if summary and summary.mhz and not stated:
        stated = Clock(summary.mhz, "from summary.json")
    traces = None
    for dialect, files in found.traces.items():
        traces, more = build_traces(files, dialect, stated, files[0].path if len(files) == 1 else path)
        warnings += more
    conflicts = [block for table in found.conflicts for block in board.read_conflicts(table)]
    clock = traces.clock if traces else stated or Clock(ASCEND_950_MHZ, "assumed")
    return Launch(path, clock, traces, summary, conflicts, warnings)
