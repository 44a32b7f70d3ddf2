"""A temporary copy of the files that an audit reads, as they are at one commit."""

import os
import posixpath
from collections.abc import Collection
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.suffixes import has_code_suffix
from hazard_audit.compiler.pin import PIN_PATHS
from hazard_audit.review.git import Repository, TreeEntry

MAX_TREE_BYTES = 4 << 30
_PIN_NAMES = frozenset(posixpath.basename(path) for path in PIN_PATHS)


class Snapshot:
    """A commit may be anyone's, so nothing is written outside `folder` and no link leads out of it."""

    def __init__(self, folder: Path, also: Collection[str] = ()) -> None:
        """`also` holds the endings of further paths to keep."""
        self.folder = folder
        self.files: set[str] = set()
        self.links: dict[str, str] = {}
        self.repositories: set[str] = set()  # the prefixes of the repository and of its submodules
        self._endings = tuple(also)
        self._size = 0
        self._folders: set[str] = set()

    def wants(self, path: str) -> bool:
        return has_code_suffix(path) or path.endswith(self._endings) or posixpath.basename(path) in _PIN_NAMES

    def add_file(self, path: str, data: bytes) -> None:
        self._size += len(data)
        if self._size > MAX_TREE_BYTES:
            raise UserError(f"{path}: the commit's sources are larger than the limit of {MAX_TREE_BYTES:,} bytes")
        self._place(path).write_bytes(data)
        self.files.add(path)

    def add_snapshot(self, other: "Snapshot", without: Collection[str]) -> None:
        for prefix in other.repositories:
            self.mark_repository(prefix)
        for path in other.files.difference(without):
            self.add_file(path, (other.folder / path).read_bytes())
        self.links |= other.links

    def mark_repository(self, prefix: str = "") -> None:
        """Searches for a checkout's root and for the configuration stop at a `.git`."""
        if prefix:
            _check(prefix.removesuffix("/"))
        (self.folder / prefix / ".git").mkdir(parents=True, exist_ok=True)
        self.repositories.add(prefix)

    def add_commit(
        self, repository: Repository, commit: str, prefix: str = "", without: Collection[str] = ()
    ) -> list[TreeEntry]:
        """Returns the submodules that the repository does not hold at their commits, with paths from `folder`."""
        self.mark_repository(prefix)
        entries = [entry for entry in repository.tree(commit) if entry.path not in without]
        wanted = [entry for entry in entries if entry.is_link or (not entry.is_submodule and self.wants(entry.path))]
        for entry, data in repository.contents(wanted):
            if entry.is_link:
                self.links[prefix + entry.path] = os.fsdecode(data)
            else:
                self.add_file(prefix + entry.path, data)
        missing = []
        for entry in (entry for entry in entries if entry.is_submodule):
            _check(entry.path)
            submodule = Repository(repository.top / entry.path)
            if (submodule.top / ".git").exists() and submodule.commit(entry.object_id):
                missing += self.add_commit(submodule, entry.object_id, f"{prefix}{entry.path}/")
            else:
                missing.append(entry._replace(path=prefix + entry.path))
        return missing

    def create_links(self) -> list[str]:
        """Comes last, so that no file is written through a link. Returns the links left out for leading outside."""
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
