"""The base as an edit of the files that the head's audit has read, which spares writing it out and reading it back.

Contents are compared by their object ids, so neither git's index nor its filters play a part.
"""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from hazard_audit.audit.discovery import Workspace, with_texts
from hazard_audit.audit.folders import given_paths, include_folders
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_bytes
from hazard_audit.common.suffixes import has_source_suffix
from hazard_audit.compiler.pin import PIN_PATHS
from hazard_audit.review.snapshot import Snapshot


class Reversal:
    """Paths are absolute. `outermost` is the head's counterpart of the snapshot's folder, and `top` its repository."""

    def __init__(
        self, head: Workspace, snapshot: Snapshot, outermost: Path, top: Path, ignored: Collection[Path]
    ) -> None:
        self._head, self._snapshot, self._home = head, snapshot, os.path.realpath(head.home)
        self._outermost, self._top = os.path.join(outermost, ""), os.path.join(top, "")
        self._ignored = set(map(str, ignored))
        self._entries = {self._outermost + name: entry for name, entry in snapshot.unwritten()}

    def workspace(self, options: AuditOptions) -> Workspace | None:
        """None if more than the texts of source files has changed, or been added. The base must then be written out."""
        head, entries = self._head, self._entries
        read = {self._path(key): key for key in head.files}
        untracked = [path for path in read if path not in entries]
        added = {path for path in untracked if not self._is_unversioned(path)}
        if any(not path.startswith(self._outermost) or os.path.realpath(path) != path for path in untracked):
            return None
        if not (self._is_the_rest_as_it_was(read) and self._is_found_alike(options, read, added)):
            return None
        changed = [path for path, key in read.items() if path in entries and not entries[path].is_of(head.files[key])]
        if any(read[path] in head.named and not has_source_suffix(path) for path in changed):
            return None  # it may have been a compiled file
        stored = self._snapshot.read(path.removeprefix(self._outermost) for path in changed)
        texts = {read[self._outermost + name]: data for name, data in stored}
        gone = {read[path] for path in added}
        base = with_texts(head, options, texts | dict.fromkeys(gone, b""))
        return base.without(gone) if base.files.keys() <= head.files.keys() else None

    def _path(self, key: str) -> str:
        return os.path.normpath(f"{self._home}/{key}") if key[0] == "." or os.sep != "/" else f"{self._home}/{key}"

    def _is_unversioned(self, path: str) -> bool:
        return not path.startswith(self._top) or not self._ignored.isdisjoint(_outwards(path))

    def _is_the_rest_as_it_was(self, read: Collection[str]) -> bool:
        """No link, pin or compiled file differs, and no file of the base is gone, or hidden by what lies beside it."""
        head, entries = self._head, self._entries
        pins = (key for key in PIN_PATHS if head.root and os.path.lexists(self._path(key)))
        links = set(map(self._path, head.links))
        others = links.union(map(self._path, (*pins, *head.compiled, *head.unreadable)))
        if not all(self._is_as_stored(path) if path in entries else self._is_unversioned(path) for path in others):
            return False
        met = set(map(self._path, head.met))
        is_walked = {self._path(key): walked for key, walked in head.folders.items()}
        for path, entry in entries.items():
            if entry.is_link:
                is_same = path not in read and self._is_as_stored(path)
            elif path in read:
                continue
            elif path in met:
                is_same = has_source_suffix(path) or not self._snapshot.wants(path) or self._is_as_stored(path)
            else:
                was_missed = next((is_walked[each] for each in _outwards(path) if each in is_walked), False)
                is_same = not was_missed and os.path.isfile(path)
            if not is_same:
                return False
        return True

    def _is_as_stored(self, path: str) -> bool:
        entry = self._entries[path]
        try:
            if not entry.is_link:
                return not os.path.islink(path) and os.path.isfile(path) and entry.is_of(read_bytes(path))
            target = os.readlink(path)
        except (UserError, OSError):
            return False
        is_direct = os.path.normpath(os.path.join(os.path.dirname(path), target)) == os.path.realpath(path)
        return is_direct and entry.is_of(os.fsencode(target))

    def _is_found_alike(self, options: AuditOptions, read: Collection[str], added: Collection[str]) -> bool:
        """The new files are not what makes the checkout or a given folder, and stand before no other of their name."""
        kept = [path for path in read if path not in added]
        names = set(map(os.path.basename, added))
        if names and any(os.path.basename(path) in names for path in self._entries if path not in read):
            return False
        for given in map(os.path.realpath, (*given_paths(options), *include_folders(options))):
            folder = os.path.join(given, "")
            if not any(path == given or path.startswith(folder) for path in kept):
                return False
        marks = f"{self._home}{os.sep}tt_metal{os.sep}", f"{self._home}{os.sep}tt_llk_"
        has_pin = any(os.path.isfile(self._path(key)) for key in PIN_PATHS)
        return not self._head.root or has_pin or any(path.startswith(marks) for path in kept)


def _outwards(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition(os.sep)[0]
