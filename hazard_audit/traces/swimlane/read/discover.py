"""Finds the captures of a run tree, and the files that belong to each."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.traces.swimlane.model import Place

_JSON = r"\.json(\.gz)?"
_RECORDS = re.compile(rf"((chip_swimlane|l2_swimlane|l2_perf)_records.*|perf_swimlane.*|records_e\d+){_JSON}")
_MERGED = re.compile(rf"merged_swimlane.*{_JSON}")
_DEPS, _NAME_MAP = re.compile(rf"deps{_JSON}"), re.compile(rf"name_map.*{_JSON}")
_PROGRAM = re.compile(rf"dispatch_program{_JSON}")
_EPOCH_FOLDER = re.compile(r"swimlane-\d+")
_POSITION = re.compile(r"(?:/node(\d+))?/rank(\d+)(?:/d(\d+))?(?:/swimlane-\d+)?$")
_FROM_RANK = re.compile(r"(^|/)(node\d+/)?rank\d+(/d\d+)?(/swimlane-\d+)?(/[^/]+\.json(\.gz)?)?$")


@dataclass(frozen=True)
class Source:
    path: Path
    place: Place
    deps: Path | None
    name_maps: list[Path]
    program: Path | None


def discover(root: Path, errors: list[UserError]) -> list[Source]:
    """In natural order, so `rank2` comes before `rank10`. A folder that cannot be listed is added to `errors`."""
    if not root.exists():
        raise UserError(f"{root}: no such file or folder")
    if not root.is_dir():
        return [_source(root, root.name, _files_in(root.parent))]
    folders = dict(_walk(root, errors))
    with_records = {folder for folder, files in folders.items() if _matching(_RECORDS, files)}
    # A merged trace only repeats the records that it was made from.
    covered = with_records | {folder.parent for folder in with_records if _EPOCH_FOLDER.fullmatch(folder.name)}
    sources = []
    for folder, files in folders.items():
        found = _matching(_RECORDS if folder in covered else _MERGED, files)
        for path in found:
            label = (path if len(found) > 1 else folder).relative_to(root).as_posix()
            sources.append(_source(path, root.resolve().name if label == "." else label, files))
    return sources


def encodable(text: str) -> str:
    """A file name that is not UTF-8 keeps its bytes as escapes, so that JSON can hold it."""
    return text.encode(errors="backslashreplace").decode()


def _walk(root: Path, errors: list[UserError]) -> Iterator[tuple[Path, list[Path]]]:
    def report(error: OSError) -> None:
        errors.append(UserError(f"{error.filename}: cannot list: {error.strerror}"))

    visited = set()
    for folder, folders, names in os.walk(root, onerror=report, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if not name.startswith(".")), key=_natural)
        yield Path(folder), [Path(folder, name) for name in names]


def _natural(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"([^0-9]*)([0-9]*)", name)] + [(name, 0)]


def _files_in(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _matching(pattern: re.Pattern[str], files: list[Path]) -> list[Path]:
    """A compressed file beside its original is the same file."""
    names = {path.name for path in files if pattern.fullmatch(path.name)}
    kept = (path for path in files if path.name in names and not (path.suffix == ".gz" and path.stem in names))
    return sorted(kept, key=lambda path: _natural(path.name))


def _source(path: Path, label: str, files: list[Path]) -> Source:
    folder = Path(os.path.abspath(path.parent))
    # Kernel ids belong to one program, so nothing is borrowed from beyond the dispatch's own folder.
    above = _files_in(folder.parent) if _EPOCH_FOLDER.fullmatch(folder.name) else []
    deps, name_maps, program = (
        _matching(pattern, files) or _matching(pattern, above) for pattern in (_DEPS, _NAME_MAP, _PROGRAM)
    )
    position = _POSITION.search(folder.as_posix())
    node, rank, dispatch = (
        None if part is None else int(part) for part in (position.groups() if position else [None] * 3)
    )
    tree = encodable(_FROM_RANK.sub("", label)) if position else None
    place = Place(encodable(label), node, rank, dispatch, rank_tree=tree)
    return Source(path, place, next(iter(deps), None), name_maps, next(iter(program), None))
