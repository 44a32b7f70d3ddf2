"""Units' results, in memory and on disk. A cache that is missing, damaged or read-only costs only time.

An entry names the manifest of the tree that it was made from. It still holds for another tree if nothing that differs
between the two is among its dependencies.
"""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hazard_audit import __version__
from hazard_audit.audit.changes import Changes, Manifest, manifest_of
from hazard_audit.audit.issuing import issuing_files, names_one
from hazard_audit.audit.kernels.selection import compute_kernels, own_files
from hazard_audit.audit.units import Settings, Unit, UnitResult
from hazard_audit.common.digests import DIGEST_BYTES, digest
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import write_atomically
from hazard_audit.common.locations import shipped_data, user_cache
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.borrowing import borrowed, built_on
from hazard_audit.source.preprocess.declarers import Declarers, OuterCodes
from hazard_audit.source.preprocess.enclosing import Enclosing
from hazard_audit.source.preprocess.index import Index
from hazard_audit.source.preprocess.memo import Dependencies
from hazard_audit.source.preprocess.tree import SourceTree

if TYPE_CHECKING:
    from hazard_audit.source.syntax.parsed_file import ParsedFile

Parse = Callable[[Arch, str], "ParsedFile | None"]
_Stored = TypeVar("_Stored")
_VERSIONS_KEPT = 3
_DAYS_KEPT = 30
_OUTER_CODES_WORTH_STORING = 50
_BYTES_IN_MEMORY = 100 << 20


class Entry(Struct, array_like=True):
    manifest: str
    dependencies: msgspec.Raw
    result: msgspec.Raw


class Computed(Struct, array_like=True):
    """An entry, and what was learnt of the files on the way to it."""

    entry: Entry
    outer_codes: OuterCodes


class _Version(Struct):
    """Of a tree. Edits in place change only this much of its manifest."""

    manifest: str
    digests: list[bytes]
    issuing: list[bytes]


class _Overview(Struct):
    issuing: list[bytes]
    # Macros and types with built-in names, symbols and enclosed headers, which bear on every file.
    lookalikes: list[str]
    lent: list[tuple[bytes, Arch]]  # files in one architecture's folder that another includes


@cache
def _own_digest() -> bytes:
    package = Path(__file__).parent.parent
    folders = [
        *(package / name for name in ("analysis", "assembly", "audit", "isa", "source")),
        shipped_data("grammars"),
    ]
    files = sorted(path for folder in folders for path in folder.rglob("*.*") if path.suffix != ".pyc")
    return digest(__version__.encode(), *(path.read_bytes() for path in files))


def name_for(kind: str, inputs: object, content: bytes) -> str:
    """For a record that rests on nothing but these and this package."""
    return f"{kind}-{digest(_own_digest(), msgspec.msgpack.encode(inputs, order='sorted'), digest(content)).hex()}"


class Store:
    """Named records. The newest of this process stay in memory, whether or not they also go to disk."""

    def __init__(self, on_disk: bool, most_bytes: int = _BYTES_IN_MEMORY) -> None:
        self.folder = user_cache() / "verdicts" if on_disk else None
        self._records: dict[str, bytes] = {}
        self._size, self._most_bytes = 0, most_bytes

    def read(self, name: str, kind: type[_Stored]) -> _Stored | None:
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            if (body := self._records.get(name)) is None and self.folder:
                with open(os.path.join(self.folder, name), "rb", buffering=0) as stream:
                    expected, body = stream.read(DIGEST_BYTES), stream.readall()
                if digest(body) != expected:
                    return None
                self._keep(name, body)
            return None if body is None else msgspec.msgpack.decode(body, type=kind)
        return None

    def has(self, name: str) -> bool:
        return name in self._records or bool(self.folder and os.path.exists(os.path.join(self.folder, name)))

    def _keep(self, name: str, body: bytes) -> None:
        self._size += len(body) - len(self._records.pop(name, b""))
        self._records[name] = body
        while self._size > self._most_bytes:
            self._size -= len(self._records.pop(next(iter(self._records))))

    def write(self, name: str, value: object) -> None:
        with contextlib.suppress(UserError, UnicodeError, OverflowError):
            self._keep(name, body := msgspec.msgpack.encode(value))
            if self.folder:
                write_atomically(self.folder / name, digest(body) + body)

    def remove_old(self) -> None:
        oldest = time.time() - _DAYS_KEPT * 86400
        with contextlib.suppress(OSError), os.scandir(self.folder or "") as entries:
            for entry in entries:
                if entry.stat().st_mtime < oldest:
                    os.unlink(entry.path)


def _read_outer_codes(store: Store, name: str) -> OuterCodes:
    return store.read(name, OuterCodes) or {}


class ResultCache:
    """The store, as one version of the tree sees it."""

    def __init__(
        self, store: Store, tree: SourceTree, settings: Settings, before_edits: "ResultCache | None" = None
    ) -> None:
        """`before_edits` is that of the same tree, before it took edits in place."""
        self._store, self._tree = store, tree
        self._digests = tree.digests
        if before_edits and before_edits._keeps_overview():
            self._overview = before_edits._overview
        searched = os.fsencode("\0".join(tree.searched))
        self._tree_id = digest(searched, os.fsencode("\0".join(self._digests)), *self._digests.values()).hex()
        self._manifest_name: str = before_edits._manifest_name if before_edits else f"manifest-{self._tree_id}"
        self._stored_index: Index | None = None
        if store.folder and tree.earlier_index is None:
            tree.earlier_index = self._read_index
        self._declarers, self._unstored = tree.derived(Declarers), 0
        self._declarers.read_stored = partial(_read_outer_codes, store, f"outer-{self._index_name}")
        lent = self._overview.lent
        tree.borrowed = {arch: frozenset(os.fsdecode(path) for path, to in lent if to == arch) for arch in ARCHES}
        headers = [self._digests[path] for path in tree.named(layout.ENCODINGS_HEADER)]
        shared = msgspec.msgpack.encode((settings, self._overview.lookalikes, lent), order="sorted")
        self._salt = digest(_own_digest(), shared, searched, *headers)
        self._changes: dict[str, Changes | None] = {}
        self._shared: dict[object, object] = {}
        self._reused_name = f"reused-{digest(self._salt, self._tree_id.encode()).hex()}"
        self._reused = self._read_reused()

    @cached_property
    def _index_name(self) -> str:
        """Trees with the same top folders are most likely versions of one."""
        folders = sorted({path.partition("/")[0] for path in self._digests if "/" in path})
        return f"index-{digest(_own_digest(), *map(os.fsencode, folders)).hex()}"

    def _read_index(self) -> Index | None:
        self._stored_index = self._store.read(self._index_name, Index)
        return self._stored_index

    @cached_property
    def _overview(self) -> _Overview:
        name = f"overview-{digest(self._tree_id.encode(), _own_digest()).hex()}"
        overview = self._store.read(name, _Overview)
        if overview is None:
            tree = self._tree
            issuing = issuing_files(tree)
            lent = [(os.fsencode(path), arch) for arch in ARCHES for path in sorted(borrowed(tree, arch))]
            restorers = list(map(ascii, tree.restorers))
            enclosed = list(map(ascii, tree.derived(Enclosing).scopes.items()))
            everywhere = tree.lookalike_macros(), tree.retyped, tree.linked, tree.weak, restorers, enclosed
            overview = _Overview(
                list(map(os.fsencode, issuing)),
                [name for each in everywhere for name in (*sorted(each), "")],
                lent,
            )
            self._store.write(name, overview)
        return overview

    def _keeps_overview(self) -> bool:
        """Such edits change no macro, so it does if each edited file issued instructions and still does."""
        edited = [path for path, now in self._tree.digests.items() if now != self._digests[path]]
        return set(self.issuing).issuperset(edited) and all(names_one(self._tree.files[path]) for path in edited)

    @property
    def issuing(self) -> list[str]:
        return list(map(os.fsdecode, self._overview.issuing))

    def kernels_among(self, paths: Collection[str]) -> list[str]:
        sources = sorted(path for path in paths if not layout.is_header(path) and path in self._digests)
        name = f"kernels-{digest(self._tree_id.encode(), _own_digest(), *map(os.fsencode, sources)).hex()}"
        found = self._store.read(name, list[bytes]) if sources else []
        if found is None:
            self._store.write(name, found := list(map(os.fsencode, compute_kernels(self._tree, sources))))
        return list(map(os.fsdecode, found))

    def issuing_on(self, arch: Arch) -> list[str]:
        return list(filter(built_on(self._tree, arch), self.issuing))

    def prepare_to_store(self) -> None:
        if self._manifest_name.endswith(self._tree_id) or not self._store.has(self._manifest_name):
            self._store.write(self._manifest_name, manifest_of(self._tree, self.issuing))
        version = _Version(self._manifest_name, list(self._digests.values()), self._overview.issuing)
        self._store.write(f"tree-{self._tree_id}", version)
        if self._tree.earlier_index == self._read_index and self._tree.index is not self._stored_index:
            self._store.write(self._index_name, self._tree.index)
        self._store.remove_old()

    def _name(self, unit: Unit) -> str:
        key = f"{unit.arch} {unit.is_alone}".encode(), self._digest_of([unit.path])
        if unit.is_kernel:
            key = unit.arch.encode(), self._library + self._digest_of(own_files(self._tree, unit.path, unit.arch))
        return f"unit-{digest(self._salt, *key).hex()}"

    def _digest_of(self, paths: Iterable[str]) -> bytes:
        return digest(*(os.fsencode(path) + self._digests[path] for path in paths))

    @cached_property
    def _library(self) -> bytes:
        return self._digest_of(filter(layout.is_library, self._digests))

    def load(self, units: Iterable[Unit], parsed: Parse) -> dict[Unit, UnitResult]:
        """Those that have a result for this tree."""
        entries = {unit: entry for unit in units if (entry := self._entry_for(unit, parsed))}
        if len(self._reused) > len(self._read_reused()):
            self._store.write(self._reused_name, self._reused)
        return {unit: self.result_in(entry) for unit, entry in entries.items()}

    def result_in(self, entry: Entry) -> UnitResult:
        """Kernels reach the same sites of the library, so their results share what they say of those."""
        result = msgspec.msgpack.decode(entry.result, type=UnitResult)
        lists: tuple[list[Any], ...] = (result.issued, result.clearances, result.played, result.findings)
        for each in lists if result.is_kernel else ():
            each[:] = map(self._shared.setdefault, each, each)
        return result

    def never_run(self, units: Iterable[Unit]) -> list[Unit]:
        """Those of files that are new or edited. Telling that needs no comparison of trees."""
        return [unit for unit in units if not self._store.has(self._name(unit))]

    def has_all(self, units: Iterable[Unit], parsed: Parse) -> bool:
        return all(self._entry_for(unit, parsed) for unit in units)

    def _read_reused(self) -> dict[str, str]:
        """For each unit, the other tree whose entry has been found to hold for this one."""
        return self._store.read(self._reused_name, dict[str, str]) or {}

    def _entry_for(self, unit: Unit, parsed: Parse) -> Entry | None:
        name, reused = self._name(unit), self._reused
        entries = self._store.read(name, list[Entry]) or []
        sure = (each for each in entries if unit.is_kernel or each.manifest in (self._tree_id, reused.get(name)))
        entry = next(sure, None)
        if entry is None and (entry := next((each for each in entries if self._holds(each, unit, parsed)), None)):
            reused[name] = entry.manifest
        # Or a few edits would push out the entry of the base that they are all compared with.
        if len(entries) == _VERSIONS_KEPT and entry is entries[-1]:
            self._store.write(name, [entry, *entries[:-1]])
        return entry

    def computed(self, result: UnitResult, dependencies: Dependencies) -> Computed:
        entry = Entry(self._tree_id, *(msgspec.Raw(msgspec.msgpack.encode(each)) for each in (dependencies, result)))
        return Computed(entry, self._declarers.take_fresh())

    def store(self, unit: Unit, computed: Computed) -> None:
        name = self._name(unit)
        self._store.write(name, [computed.entry, *(self._store.read(name, list[Entry]) or ())][:_VERSIONS_KEPT])
        if computed.outer_codes:
            self._declarers.codes |= computed.outer_codes
            self._unstored += len(computed.outer_codes)

    def finish_storing(self) -> None:
        if self._unstored >= _OUTER_CODES_WORTH_STORING:
            codes, self._unstored = self._declarers.codes, 0
            current = {each: codes[each] for each in self._digests.values() if each in codes}
            self._store.write(f"outer-{self._index_name}", current)

    def _manifest_of(self, tree_id: str) -> Manifest[msgspec.Raw] | None:
        version = self._store.read(f"tree-{tree_id}", _Version)
        first = self._store.read(version.manifest, Manifest[msgspec.Raw]) if version else None
        return replace(first, digests=version.digests, issuing=version.issuing) if version and first else None

    def _holds(self, entry: Entry, unit: Unit, parsed: Parse) -> bool:
        if entry.manifest not in self._changes:
            old = self._manifest_of(entry.manifest)
            self._changes[entry.manifest] = Changes(old, self._tree, self.issuing) if old else None
        changes = self._changes[entry.manifest]
        used = msgspec.msgpack.decode(entry.dependencies, type=Dependencies)
        touched = changes and changes.in_bodies(used, unit.arch)
        if not touched:
            return touched is not None
        from hazard_audit.audit.outlines import is_spared  # it loads the parser

        return is_spared(used, bytes(entry.result), touched, partial(parsed, unit.arch))
