"""Stored rule tables and tags: those in the user's cache, and those that ship with the package."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_text, write_atomically
from hazard_audit.common.inputs import require_replaceable
from hazard_audit.compiler.table import FORMAT_VERSION, RuleTable, SavedTable
from hazard_audit.isa.arch import ARCHES

COMMIT = re.compile("[0-9a-f]{40}")

_SIZE_LIMIT = 8 << 20
_Stored = TypeVar("_Stored")


class TagList(msgspec.Struct, frozen=True):
    """sfpi tags, and the sfpi-gcc commit that each pins."""

    format: int
    derived_from: str
    tags: dict[str, str]


class _Version(msgspec.Struct):
    format: int


class RuleStore:
    """A folder that holds `tags.json` and `rules/COMMIT.json`. A damaged file raises `UserError`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tag_list = folder / "tags.json"

    def _table_path(self, commit: str) -> Path:
        return self.folder / "rules" / f"{commit}.json"

    def has_table(self, commit: str) -> bool:
        return os.path.isfile(self._table_path(commit))

    def table(self, commit: str) -> RuleTable | None:
        path = self._table_path(commit)
        table = _load(path, RuleTable)
        if table and table.gcc_commit != commit:
            raise UserError(f"{path}: derived from another commit, {table.gcc_commit}")
        return table

    def save_table(self, commit: str, table: RuleTable) -> None:
        _save(self._table_path(commit), table)

    def tags(self) -> dict[str, str]:
        tag_list = _load(self._tag_list, TagList)
        if tag_list and not all(map(COMMIT.fullmatch, tag_list.tags.values())):
            raise UserError(f"{self._tag_list}: damaged: a tag names no commit")
        return tag_list.tags if tag_list else {}

    def save_tags(self, tags: dict[str, str], derived_from: str) -> None:
        _save(self._tag_list, TagList(FORMAT_VERSION, derived_from, tags))


def read_saved(path: Path) -> SavedTable:
    if (table := _load(path, SavedTable)) is None:
        raise UserError(f"{path}: no such rule table; create it with `hazard-audit rules --save FILE`")
    return table


def write_saved(path: Path, table: RuleTable, sfpi_version: str | None, saved_for: str | None) -> None:
    require_replaceable(path)
    fields: dict[str, Any] = {name: getattr(table, name) for name in RuleTable.__struct_fields__}
    _save(path, SavedTable(**fields, sfpi_version=sfpi_version, saved_for=saved_for))


def _load(path: Path, kind: type[_Stored]) -> _Stored | None:
    if not os.path.exists(path):
        return None
    text = read_text(path, _SIZE_LIMIT)
    try:
        if (version := msgspec.json.decode(text, type=_Version).format) > FORMAT_VERSION:
            raise UserError(f"{path}: written by a newer hazard-audit (format {version})")
        content = msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path}: damaged: {error}") from error
    if isinstance(content, RuleTable) and content.arches.keys() != set(ARCHES):
        raise UserError(f"{path}: damaged: an architecture is missing")
    return content


def _save(path: Path, content: msgspec.Struct) -> None:
    text = msgspec.json.format(msgspec.json.encode(content), indent=1).decode()
    # A list of plain values goes on one line, which keeps the differences between tables readable.
    write_atomically(path, re.sub(r"\[\n[^\[\]{}]*\n *\]", lambda found: re.sub(r"\n *", "", found[0]), text) + "\n")
