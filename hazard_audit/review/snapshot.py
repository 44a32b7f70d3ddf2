"""A temporary copy of the files that an audit reads, as they are at one commit."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path

from hazard_audit.audit.included import IncludeScan
from hazard_audit.common.errors import UserError
from hazard_audit.common.suffixes import has_code_suffix
from hazard_audit.compiler.pin import PIN_PATHS
from hazard_audit.review.git import Repository, TreeEntry

MAX_TREE_BYTES = 4 << 30
_PIN_NAMES = frozenset(posixpath.basename(path) for path in PIN_PATHS)

Loader = Callable[[Sequence[TreeEntry]], Iterable[tuple[TreeEntry, bytes]]]


class Snapshot:
    """A commit may be anyone's, so nothing is written outside `folder` and no link leads out of it."""

    def __init__(self, folder: Path, also: Collection[str] = (), defines: Collection[str] = ()) -> None:
        """`also` holds the endings of further paths to keep. A macro in `defines` may name a file to include."""
        self.folder = folder
        self.files: set[str] = set()
        self.links: dict[str, str] = {}
        self.repositories: set[str] = set()  # the prefixes of the repository and of its submodules
        self._endings = tuple(also)
        self._size = 0
        self._folders: set[str] = set()
        self._waiting: dict[str, tuple[TreeEntry, Loader]] = {}  # in the commit, but of no use so far
        self._includes = IncludeScan(defines)

    def wants(self, path: str) -> bool:
        return has_code_suffix(path) or path.endswith(self._endings) or posixpath.basename(path) in _PIN_NAMES

    def add_file(self, path: str, data: bytes) -> None:
        self._size += len(data)
        if self._size > MAX_TREE_BYTES:
            raise UserError(f"{path}: the commit's sources are larger than the limit of {MAX_TREE_BYTES:,} bytes")
        self._place(path).write_bytes(data)
        self.files.add(path)
        self._includes.add(path, data)

    def mark_repository(self, prefix: str = "") -> None:
        """Searches for a checkout's root and for the configuration stop at a `.git`."""
        if prefix:
            _check(prefix.removesuffix("/"))
        (self.folder / prefix / ".git").mkdir(parents=True, exist_ok=True)
        self.repositories.add(prefix)

    def add_tree(self, entries: Iterable[TreeEntry], load: Loader, prefix: str = "") -> None:
        self.mark_repository(prefix)
        self._waiting |= {prefix + entry.path: (entry, load) for entry in entries if not entry.is_submodule}

    def unwritten(self) -> Iterator[tuple[str, TreeEntry]]:
        return ((path, entry) for path, (entry, _) in self._waiting.items())

    def add_code(self) -> None:
        """Of the trees that were added. Without this, a file is written only when it is required."""
        self._load([path for path, entry in self.unwritten() if entry.is_link or self.wants(path)])

    def add_commit(
        self, repository: Repository, commit: str, prefix: str = "", without: Collection[str] = ()
    ) -> list[TreeEntry]:
        """Returns the submodules that the repository does not hold at their commits, with paths from `folder`."""
        entries = [entry for entry in repository.tree(commit) if entry.path not in without]
        self.add_tree(entries, repository.contents, prefix)
        missing = []
        for entry in (entry for entry in entries if entry.is_submodule):
            _check(entry.path)
            submodule = Repository(repository.top / entry.path)
            if (submodule.top / ".git").exists() and submodule.commit(entry.object_id):
                missing += self.add_commit(submodule, entry.object_id, f"{prefix}{entry.path}/")
            else:
                missing.append(entry._replace(path=prefix + entry.path))
        return missing

    def require(self, path: Path) -> None:
        """Puts a file under `folder` on disk, if the commit has it."""
        inside = Path(os.path.relpath(os.path.realpath(path), os.path.realpath(self.folder))).as_posix()
        self._load([inside] if inside in self._waiting else [])

    def read(self, paths: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Of files that have not been written."""
        batches: dict[Loader, dict[TreeEntry, str]] = defaultdict(dict)
        for path in paths:
            entry, load = self._waiting[path]
            batches[load][entry] = path
        for load, batch in batches.items():
            yield from ((batch[entry], data) for entry, data in load(list(batch)))

    def _load(self, paths: Iterable[str]) -> None:
        for path, data in self.read(paths):
            if self._waiting.pop(path)[0].is_link:
                self.links[path] = os.fsdecode(data)
            else:
                self.add_file(path, data)

    def _add_included(self) -> None:
        """Whatever is included or linked to may be source, whatever its suffix."""
        names = {posixpath.basename(target) for target in self.links.values()}
        while True:
            names |= {posixpath.basename(os.fsdecode(name)) for _, name in self._includes.new_names()}
            if not (included := [path for path in self._waiting if posixpath.basename(path) in names]):
                return
            self._load(included)

    def create_links(self) -> list[str]:
        """Completes the snapshot. Returns the links left out for leading outside."""
        self._load([path for path, entry in self.unwritten() if entry.is_link])
        self._add_included()
        places = {path: self._place(path) for path, target in self.links.items() if target and "\0" not in target}
        for path, place in places.items():
            if not os.path.lexists(place):
                place.symlink_to(self.links[path])
        inside = os.path.realpath(self.folder)
        outward = [path for path, place in places.items() if not Path(os.path.realpath(place)).is_relative_to(inside)]
        for path in outward:
            places[path].unlink()
        return outward

    def _place(self, path: str) -> Path:
        _check(path)
        if (parent := posixpath.dirname(path)) not in self._folders:
            (self.folder / parent).mkdir(parents=True, exist_ok=True)
            self._folders.add(parent)
        return self.folder / path


def _check(path: str) -> None:
    if "\0" in path or not {"", ".", "..", ".git"}.isdisjoint(path.replace(os.sep, "/").split("/")):
        raise UserError(f"the commit holds the path {path!r}, which no checkout can have")
