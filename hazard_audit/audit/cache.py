"""Units' results on disk, keyed by content. A cache that is missing, damaged or read-only costs only time.

An entry names the manifest of the tree that it was made from. It still holds for another tree if none of the files
that differ between the two is among its dependencies.
"""

import contextlib
import hashlib
import os
import posixpath
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from hazard_audit import __version__
from hazard_audit.audit.units import Dependencies, Settings, Unit, UnitResult
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import write_atomically
from hazard_audit.common.locations import shipped_data, user_cache
from hazard_audit.source.preprocess.text_search import may_declare
from hazard_audit.source.preprocess.tree import DEFINITION, SourceTree

_Stored = TypeVar("_Stored")
_Manifest = dict[bytes, bytes]
_VERSIONS_KEPT = 3
_DAYS_KEPT = 30
_DIGEST_BYTES = 20


class _Entry(Struct, array_like=True):
    manifest: str
    dependencies: msgspec.Raw
    result: msgspec.Raw


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"\0".join(parts)).digest()[:_DIGEST_BYTES]


@cache
def _own_digest() -> bytes:
    package = Path(__file__).parent.parent
    folders = [*(package / name for name in ("analysis", "audit", "isa", "source")), shipped_data("grammars")]
    files = sorted(path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
    return _digest(__version__.encode(), *(path.read_bytes() for path in files))


class ResultCache:
    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        self._tree = tree
        self._folder = user_cache() / "verdicts"
        self._manifest = {os.fsencode(path): _digest(data) for path, data in sorted(tree.files.items())}
        self._tree_id = _digest(msgspec.msgpack.encode(self._manifest)).hex()
        headers = [digest for path, digest in self._manifest.items() if tree.is_encodings_header(os.fsdecode(path))]
        lookalikes = self.for_this_tree("lookalikes", list[str], tree.lookalike_macros)
        self._salt = _digest(_own_digest(), msgspec.msgpack.encode((settings, lookalikes), order="sorted"), *headers)
        self._declared: dict[tuple[str, str], bool] = {}
        self._changes: dict[str, tuple[set[str], set[str], set[str]] | None] = {self._tree_id: (set(), set(), set())}

    def _read(self, name: str, kind: type[_Stored]) -> _Stored | None:
        try:
            data = (self._folder / name).read_bytes()
            body = data[_DIGEST_BYTES:]
            return msgspec.msgpack.decode(body, type=kind) if data[:_DIGEST_BYTES] == _digest(body) else None
        except (OSError, msgspec.MsgspecError):
            return None

    def _write(self, name: str, value: object) -> None:
        with contextlib.suppress(UserError, UnicodeError):
            body = msgspec.msgpack.encode(value)
            write_atomically(self._folder / name, _digest(body) + body)

    def for_this_tree(self, what: str, kind: type[_Stored], compute: Callable[[], _Stored]) -> _Stored:
        name = f"{what}-{_digest(self._tree_id.encode(), _own_digest()).hex()}"
        value = self._read(name, kind)
        if value is None:
            self._write(name, value := compute())
        return value

    def prepare_to_store(self) -> None:
        self._write(f"tree-{self._tree_id}", self._manifest)
        oldest = time.time() - _DAYS_KEPT * 86400
        with contextlib.suppress(OSError), os.scandir(self._folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < oldest:
                    os.unlink(entry.path)

    def _name(self, unit: Unit) -> str:
        path = os.fsencode(unit.path)
        return f"unit-{_digest(self._salt, unit.arch.encode(), path, self._manifest[path]).hex()}"

    def load(self, unit: Unit) -> UnitResult | None:
        for entry in self._read(self._name(unit), list[_Entry]) or ():
            if self._still_holds(entry):
                return msgspec.msgpack.decode(entry.result, type=UnitResult)
        return None

    def store(self, unit: Unit, result: UnitResult, dependencies: Dependencies) -> None:
        name = self._name(unit)
        with contextlib.suppress(UnicodeError):
            entry = _Entry(
                self._tree_id, *(msgspec.Raw(msgspec.msgpack.encode(each)) for each in (dependencies, result))
            )
            self._write(name, [entry, *(self._read(name, list[_Entry]) or ())][:_VERSIONS_KEPT])

    def _still_holds(self, entry: _Entry) -> bool:
        if entry.manifest not in self._changes:
            self._changes[entry.manifest] = self._changes_since(entry.manifest)
        changes = self._changes[entry.manifest]
        if changes is None or not changes[0]:
            return changes is not None
        used = msgspec.msgpack.decode(entry.dependencies, type=Dependencies)
        files, names, file_names = changes
        if not (
            files.isdisjoint(used.files) and names.isdisjoint(used.names) and file_names.isdisjoint(used.file_names)
        ):
            return False
        if any(self._sets_up(path, header) for path in files & self._tree.files.keys() for header in used.headers):
            return False
        return not any(self._is_declared(entry.manifest, files, name) for name in names & used.declarations)

    def _sets_up(self, path: str, header: str) -> bool:
        tree, name = self._tree, posixpath.basename(header)
        if not any(written.endswith(name) for written in tree.includes(path)):
            return False
        return any(found[0] in tree.words(header) for found in DEFINITION.findall(tree.files[path]))

    def _is_declared(self, tree_id: str, changed: set[str], name: str) -> bool:
        if (tree_id, name) not in self._declared:
            word, tree = name.encode(), self._tree
            texts = [tree.files[path] for path in changed if path in tree.files and word in tree.words(path)]
            defined = (found[0] for text in texts for found in DEFINITION.findall(text))
            self._declared[tree_id, name] = any(may_declare(text, word) for text in texts) or word in defined
        return self._declared[tree_id, name]

    def _changes_since(self, tree_id: str) -> tuple[set[str], set[str], set[str]] | None:
        """The files that differ, the names now in them, and the names of files that have come or gone."""
        old = self._read(f"tree-{tree_id}", _Manifest)
        if old is None:
            return None
        files = {os.fsdecode(path) for path, _ in old.items() ^ self._manifest.items()}
        names = {word.decode() for path in files if path in self._tree.files for word in self._tree.words(path)}
        return files, names, {posixpath.basename(os.fsdecode(path)) for path in old.keys() ^ self._manifest.keys()}
