"""The compiled files of an audit: from the cache, or shared out among the cores."""

import contextlib
import os
from collections.abc import Callable, Sequence

from hazard_audit.analysis import limits
from hazard_audit.assembly.reader import ELF_MAGIC
from hazard_audit.audit.cache import Store, name_for
from hazard_audit.audit.discovery import Workspace
from hazard_audit.audit.units import CompiledResult, Settings, Unit
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text, read_bytes
from hazard_audit.isa.arch import ARCHES, Arch

_LARGEST_FILE = 16 * limits.FILE_BYTES
_BYTES_PER_COST = 100


class CompiledFiles:
    def __init__(self, workspace: Workspace, settings: Settings, arches: Sequence[Arch], store: Store) -> None:
        self._workspace, self._settings, self._arches, self._store = workspace, settings, arches, store

    def results(self, jobs: int | None, progress: Callable[[int, int], None] | None) -> dict[str, CompiledResult]:
        """In the order of the workspace's."""
        keys, results, stale = self._workspace.compiled, {}, {}
        for key in keys:
            try:
                data = self._read(key)
            except UserError as error:
                results[key] = self._refusal(key, error)
                continue
            if not data.startswith(ELF_MAGIC):
                with contextlib.suppress(UserError):
                    decode_text(data, key)  # so that this process names a guessed encoding
            if stored := self._store.read(self._name(key, data), CompiledResult):
                results[key] = stored
            else:
                stale[Unit(ARCHES[0], key)] = len(data) // _BYTES_PER_COST  # one unit stands for all architectures
        if stale:
            from hazard_audit.audit.workers import run_units

            self._store.remove_old()
            for unit, result in run_units(stale, self._audit, CompiledResult, jobs):
                results[unit.path] = result
                if result.name:
                    self._store.write(result.name, result)
                if progress:
                    progress(len(results), len(keys))
        return {key: results[key] for key in keys}

    def _read(self, key: str) -> bytes:
        return read_bytes(self._workspace.location_of(key), _LARGEST_FILE)

    def _name(self, key: str, data: bytes) -> str:
        return name_for("compiled", (self._settings, self._arches, os.fsencode(key)), data)

    def _audit(self, unit: Unit) -> CompiledResult:
        from hazard_audit.audit.compiled import audit_compiled

        try:
            data = self._read(unit.path)
            return audit_compiled(data, unit.path, self._arches, self._settings, self._name(unit.path, data))
        except UserError as error:
            return self._refusal(unit.path, error)

    def _refusal(self, key: str, error: UserError) -> CompiledResult:
        cause = str(error).removeprefix(f"{self._workspace.location_of(key)}: ").removeprefix(f"{key}: ")
        return CompiledResult(error=cause)
