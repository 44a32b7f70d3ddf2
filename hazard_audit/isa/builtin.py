"""Encodings and constants for code that has no checkout around it. Callers share the results: do not change them."""

from functools import cache
from pathlib import Path

import msgspec

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.encoding import Encoding

TABLES = Path(__file__).with_name("tables")


class BuiltinTable(msgspec.Struct, frozen=True):
    """One file of `tables/`, written by `scripts/generate_builtin_tables.py`."""

    derived_from: tuple[str, ...]
    encodings: dict[str, Encoding]
    constants: dict[str, int]
    macros: dict[str, int]


@cache
def _table(arch: Arch) -> BuiltinTable:
    return msgspec.json.decode((TABLES / f"{arch}.json").read_bytes(), type=BuiltinTable)


def builtin_encodings(arch: Arch) -> dict[str, Encoding]:
    return _table(arch).encodings


def builtin_constants(arch: Arch) -> dict[str, int]:
    """C++ constants and enumerators by qualified name. An unscoped enum's members appear with and without its name."""
    return _table(arch).constants


def builtin_macros(arch: Arch) -> dict[str, int]:
    """The object-like macros whose value is an integer."""
    return _table(arch).macros
