"""The baseline file: findings that a team has accepted for now, keyed by their content."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec.structs import replace

from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_text, write_atomically
from hazard_audit.common.inputs import protect
from hazard_audit.isa.arch import ARCHES
from hazard_audit.report.model import UnusedSuppression
from hazard_audit.review.identity import AuditedCode, Identity
from hazard_audit.review.matching import match
from hazard_audit.review.scope import covers, is_unread, relative

VERSION = 1
MAX_BYTES = 64 << 20


class Entry(Identity, frozen=True):
    reason: str = ""  # people add it; rewriting the file keeps it


class _Versioned(msgspec.Struct):
    version: int


class _File(_Versioned, forbid_unknown_fields=True):
    findings: list[Entry]


class Baseline:
    """A baseline held against the findings that no comment suppresses. The file's paths start at `root`."""

    def __init__(self, path: Path, root: Path, entries: list[Entry], options: AuditOptions) -> None:
        self._path = path
        self._root = root
        self._options = options
        self._entries = [replace(one, path=relative(root / one.path, options.base)) for one in entries]

    def accepted(self, code: AuditedCode, indexes: list[int]) -> tuple[dict[int, str], list[UnusedSuppression]]:
        """The reason for each accepted finding, by its index in the audit; and the entries that matched nothing."""
        pairs = self._match(code, indexes)
        name = relative(self._root / self._path.name, self._options.base)
        unused = [
            UnusedSuppression(
                "baseline", name, None, f"{_describe(entry)} matches no finding; --prune-baseline drops it"
            )
            for entry in self._unmatched(pairs.values())
            if self._was_audited(entry, code)
        ]
        return {index: self._entries[entry].reason or f"listed in {name}" for index, entry in pairs.items()}, unused

    def rewrite(self, code: AuditedCode, indexes: list[int], failing: Collection[int] | None) -> None:
        """Lists the `failing` findings; with None, only drops what is unused. What this run cannot judge stays."""
        pairs = self._match(code, indexes)
        kept = [entry for entry in self._unmatched(pairs.values()) if not self._was_audited(entry, code)]
        for index in pairs if failing is None else indexes:
            reason = self._entries[pairs[index]].reason if index in pairs else ""
            if failing is None or index in failing or reason:
                kept.append(Entry(**msgspec.structs.asdict(code.identities[index]), reason=reason))
        self._entries = kept
        stored = (replace(one, path=relative(self._options.base / one.path, self._root)) for one in kept)
        # One sorted line for each, so that two branches' changes merge.
        lines = ",\n".join(sorted(f"  {json.dumps(msgspec.to_builtins(entry))}" for entry in stored))
        write_atomically(self._path, f'{{"version": {VERSION}, "findings": [\n{lines}\n]}}\n')
        protect(self._path)

    def _match(self, code: AuditedCode, indexes: list[int]) -> dict[int, int]:
        pairs = match(self._entries, [code.identities[index] for index in indexes], code.holds)
        return {indexes[position]: entry for position, entry in pairs.items()}

    def _unmatched(self, matched: Collection[int]) -> list[Entry]:
        taken = set(matched)
        return [entry for index, entry in enumerate(self._entries) if index not in taken]

    def _was_audited(self, entry: Entry, code: AuditedCode) -> bool:
        if is_unread(code.audit, entry.path) or (code.audit.coverage.skipped_files and _may_need_others(entry, code)):
            return False
        return entry.arch in (self._options.arches or ARCHES) and covers(self._options, entry.path)


def _may_need_others(entry: Entry, code: AuditedCode) -> bool:
    """Whether a file that could not be read may hold the consumer, or what would decide the producer."""
    place = entry.path, entry.function, entry.arch, entry.producer
    return bool(entry.consumer_function) or any(
        (one.path, one.function, one.arch, one.producer) == place for one in code.identities
    )


def _describe(entry: Entry) -> str:
    where = f"{entry.function} in {entry.path}" if entry.function else entry.path
    return f"the baseline entry for {entry.rule} on {entry.arch} at {entry.producer} of {where}"


def read_baseline(path: Path) -> list[Entry]:
    if not path.exists():
        raise UserError(f"{path}: no such baseline; create it with --write-baseline")
    text = read_text(path, MAX_BYTES)
    if re.search("^<{7} ", text, re.MULTILINE):
        raise UserError(f"{path}: has an unresolved merge conflict; keep either side and run --prune-baseline")
    try:
        document = json.loads(text)  # unlike msgspec, it keeps the surrogates of a path that is not UTF-8
        if (version := msgspec.convert(document, _Versioned).version) != VERSION:
            raise UserError(f"{path}: this release reads version {VERSION}, not {version}; upgrade hazard-audit")
        entries = msgspec.convert(document, _File).findings
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise UserError(f"{path}: not a baseline: {error}") from error
    if any("\0" in entry.path for entry in entries):
        raise UserError(f"{path}: not a baseline: a path holds a NUL character")
    return entries
