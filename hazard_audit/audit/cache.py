"""Units' results, in memory and on disk. A cache that is missing, damaged or read-only costs only time.

An entry names the manifest of the tree that it was made from. It still holds for another tree if nothing that differs
between the two is among its dependencies.
"""

import contextlib
import hashlib
import os
import time
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from hazard_audit import __version__
from hazard_audit.audit.changes import Changes, Manifest
from hazard_audit.audit.issuing import borrowers, issuing_files
from hazard_audit.audit.units import Dependencies, Settings, Unit, UnitResult
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import write_atomically
from hazard_audit.common.locations import shipped_data, user_cache
from hazard_audit.isa.arch import Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.tree import SourceTree

_Stored = TypeVar("_Stored")
_VERSIONS_KEPT = 3
_DAYS_KEPT = 30
_DIGEST_BYTES = 20


class Entry(Struct, array_like=True):
    manifest: str
    dependencies: msgspec.Raw
    result: msgspec.Raw


class _Overview(Struct):
    issuing: list[bytes]
    lookalikes: list[str]
    lent: list[tuple[bytes, Arch]]  # files in one architecture's folder that another includes


def _digest(*parts: bytes) -> bytes:
    return hashlib.sha256(b"\0".join(parts)).digest()[:_DIGEST_BYTES]


@cache
def _own_digest() -> bytes:
    package = Path(__file__).parent.parent
    folders = [*(package / name for name in ("analysis", "audit", "isa", "source")), shipped_data("grammars")]
    files = sorted(path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
    return _digest(__version__.encode(), *(path.read_bytes() for path in files))


class Store:
    """Named records. Those of this process stay in memory, whether or not they also go to disk."""

    def __init__(self, on_disk: bool) -> None:
        self.folder = user_cache() / "verdicts" if on_disk else None
        self._records: dict[str, bytes] = {}

    def read(self, name: str, kind: type[_Stored]) -> _Stored | None:
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            if name in self._records:
                return msgspec.msgpack.decode(self._records[name], type=kind)
            data = (self.folder / name).read_bytes() if self.folder else b""
            if data[:_DIGEST_BYTES] == _digest(data[_DIGEST_BYTES:]):
                return msgspec.msgpack.decode(data[_DIGEST_BYTES:], type=kind)
        return None

    def write(self, name: str, value: object) -> None:
        with contextlib.suppress(UserError, UnicodeError):
            body = self._records[name] = msgspec.msgpack.encode(value)
            if self.folder:
                write_atomically(self.folder / name, _digest(body) + body)

    def remove_old(self) -> None:
        oldest = time.time() - _DAYS_KEPT * 86400
        with contextlib.suppress(OSError), os.scandir(self.folder or "") as entries:
            for entry in entries:
                if entry.stat().st_mtime < oldest:
                    os.unlink(entry.path)


class ResultCache:
    """The store, as one version of the tree sees it."""

    def __init__(self, store: Store, tree: SourceTree, settings: Settings) -> None:
        self._store, self._tree = store, tree
        self._digests = {path: _digest(data) for path, data in sorted(tree.stored.items())}
        self._tree_id = _digest(*(os.fsencode(path) + digest for path, digest in self._digests.items())).hex()
        headers = [digest for path, digest in self._digests.items() if tree.is_encodings_header(path)]
        shared = msgspec.msgpack.encode((settings, self._overview.lookalikes), order="sorted")
        self._salt = _digest(_own_digest(), shared, *headers)
        self._changes: dict[str, Changes | None] = {}

    @cached_property
    def _overview(self) -> _Overview:
        name = f"overview-{_digest(self._tree_id.encode(), _own_digest()).hex()}"
        overview = self._store.read(name, _Overview)
        if overview is None:
            issuing = issuing_files(self._tree)
            lent = [(os.fsencode(path), arch) for path in issuing for arch in borrowers(self._tree, path)]
            overview = _Overview(list(map(os.fsencode, issuing)), self._tree.lookalike_macros(), lent)
            self._store.write(name, overview)
        return overview

    @property
    def issuing(self) -> list[str]:
        return list(map(os.fsdecode, self._overview.issuing))

    def issuing_on(self, arch: Arch) -> list[str]:
        lent = {os.fsdecode(path) for path, borrower in self._overview.lent if borrower == arch}
        return [path for path in self.issuing if path in lent or layout.is_visible_on(path, arch)]

    def prepare_to_store(self) -> None:
        self._store.write(f"tree-{self._tree_id}", Changes.manifest_of(self._tree, self._digests, self.issuing))
        self._store.remove_old()

    def _name(self, unit: Unit) -> str:
        key = f"{unit.arch} {unit.is_alone}".encode(), os.fsencode(unit.path), self._digests[unit.path]
        return f"unit-{_digest(self._salt, *key).hex()}"

    def load(self, unit: Unit) -> UnitResult | None:
        for entry in self._store.read(self._name(unit), list[Entry]) or ():
            if entry.manifest == self._tree_id or self._still_holds(entry, unit):
                return msgspec.msgpack.decode(entry.result, type=UnitResult)
        return None

    def entry(self, result: UnitResult, dependencies: Dependencies) -> Entry:
        return Entry(self._tree_id, *(msgspec.Raw(msgspec.msgpack.encode(each)) for each in (dependencies, result)))

    def store(self, unit: Unit, entry: Entry) -> None:
        name = self._name(unit)
        self._store.write(name, [entry, *(self._store.read(name, list[Entry]) or ())][:_VERSIONS_KEPT])

    def _still_holds(self, entry: Entry, unit: Unit) -> bool:
        if entry.manifest not in self._changes:
            old = self._store.read(f"tree-{entry.manifest}", Manifest)
            self._changes[entry.manifest] = Changes(old, self._tree, self._digests, self.issuing) if old else None
        changes = self._changes[entry.manifest]
        used = msgspec.msgpack.decode(entry.dependencies, type=Dependencies)
        return changes is not None and not changes.touch(used)
