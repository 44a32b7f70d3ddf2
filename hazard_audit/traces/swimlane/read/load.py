"""Reads every capture under a path. A bad file costs only what it held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import msgspec

from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.traces.chrome import parse_trace
from hazard_audit.traces.jsonfile import decode_json, read_json
from hazard_audit.traces.swimlane.model import Capture
from hazard_audit.traces.swimlane.read.columns import BadValueError
from hazard_audit.traces.swimlane.read.discover import Source, discover, encodable
from hazard_audit.traces.swimlane.read.merged import read_merged
from hazard_audit.traces.swimlane.read.microseconds import MicrosecondFile, read_layout_a
from hazard_audit.traces.swimlane.read.records import RecordsFile, read_records
from hazard_audit.traces.swimlane.read.siblings import read_dependencies, read_kernel_names, read_program

T = TypeVar("T")
_WHAT = "a swimlane capture"


def read_captures(path: Path) -> list[Capture]:
    """One capture for each epoch. The layout is told by shape, since neither file names nor versions are reliable."""
    data = read_json(path)
    top = decode_json(data, dict[str, msgspec.Raw] | list[msgspec.Raw], path, _WHAT)
    try:
        if isinstance(top, list) or "traceEvents" in top:
            captures = read_merged(parse_trace(data, path), path)
        elif "aicore_tasks" in top:
            captures = read_records(decode_json(data, RecordsFile, path, _WHAT), path)
        elif "edges" in top:
            raise BadValueError("this is a deps.json; give the records file, or the folder that holds both")
        elif "tasks" in top:
            captures = read_layout_a(decode_json(data, MicrosecondFile, path, _WHAT), path)
        else:
            raise BadValueError(f"not {_WHAT}: it has no aicore_tasks, tasks or traceEvents")
    except BadValueError as error:
        raise UserError(f"{path}: {error}") from error
    if not captures:
        raise NoVerdictError(f"{path}: holds no task rows")
    return captures


@dataclass
class Loader:
    """`deps` and `names` replace the files found beside each capture. What could not be read collects in `errors`."""

    deps: Path | None = None
    names: Path | None = None
    epoch: int | None = None
    errors: list[UserError] = field(default_factory=list)

    def captures(self, root: Path) -> Iterator[Capture]:
        sources = discover(root, self.errors)
        if not sources:
            raise NoVerdictError(f"{root}: no capture here; looked for records files and merged_swimlane*.json")
        found, errors_before = False, len(self.errors)
        for source in sources:
            for capture in self._read(source):
                found = True
                yield capture
        if not found and len(self.errors) == errors_before:
            raise UserError(f"{root}: no capture has epoch {self.epoch}")

    def messages(self) -> list[str]:
        return [encodable(str(error)) for error in self.errors]

    def _read(self, source: Source) -> list[Capture]:
        captures = [
            each for each in self._attempt(read_captures, source.path) or [] if self.epoch in (None, each.epoch)
        ]
        if not captures:
            return []
        dependencies = self._attempt(read_dependencies, self.deps or source.deps)
        names, doubts = self._kernel_names([self.names] if self.names else source.name_maps)
        place = replace(source.place, program=self._attempt(read_program, source.program))
        return [
            replace(
                capture,
                place=place,
                dependencies=dependencies or capture.dependencies,
                kernel_names=capture.kernel_names | names,
                name_doubts=doubts,
            )
            for capture in captures
        ]

    def _kernel_names(self, paths: list[Path]) -> tuple[dict[int, str], tuple[str, ...]]:
        maps = {path: names for path in paths if (names := self._attempt(read_kernel_names, path)) is not None}
        if not maps:
            return {}, ()
        newest = max(maps, key=lambda path: (path.stat().st_mtime_ns, path.name))
        if all(names == maps[newest] for names in maps.values()):
            return maps[newest], ()
        name = encodable(newest.name)
        return maps[newest], (f"The folder's name maps differ. Used the newest, {name}; choose with --names.",)

    def _attempt(self, read: Callable[[Path], T], path: Path | None) -> T | None:
        if path is None:
            return None
        try:
            return read(path)
        except UserError as error:
            if str(error) not in map(str, self.errors):
                self.errors.append(error)
            return None
