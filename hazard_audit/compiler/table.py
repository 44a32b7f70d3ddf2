"""The rule table: what one sfpi-gcc commit says about spacing. This is also its stored format."""

from typing import Literal

from msgspec import Struct

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.encoding import Encoding

FORMAT_VERSION = 1
ANY_INSTRUCTION = "*"


class Entry(Struct, frozen=True):
    """The forms of one instruction that carry an attribute. `mnemonic` is the `TTI_` suffix."""

    mnemonic: str
    mods: tuple[int, ...]  # the values 0 to 15 of the modifier field that the entry covers
    patterns: tuple[str, ...]
    locations: tuple[str, ...] = ()  # `rvtt.md:LINE` for each pattern


class ArchRules(Struct, frozen=True):
    static: tuple[Entry, ...]
    dynamic: tuple[Entry, ...]
    errata: tuple[Entry, ...] | None  # None: this compiler has no errata attribute
    scoreboard: bool  # the compiler pads a dynamic producer only before errata consumers
    # Forms whose attribute the reader could not evaluate. The mnemonic "*" stands for any SFPU instruction.
    unknown_delay: tuple[Entry, ...] = ()
    unknown_errata: tuple[Entry, ...] = ()
    encodings: tuple[Encoding, ...] = ()
    undelayed: tuple[str, ...] = ()  # instructions that have a pattern, and no delay in any form


class Source(Struct, frozen=True):
    path: str
    status: Literal["read", "missing"]
    sha256: str | None = None


class RuleTable(Struct, frozen=True):
    format: int
    gcc_commit: str | None
    derived_from: str
    dialect: str
    sources: tuple[Source, ...]
    arches: dict[Arch, ArchRules]
    notes: tuple[str, ...] = ()


class SavedTable(RuleTable, frozen=True):
    """What `rules --save` writes. A table from the cache is one too."""

    sfpi_version: str | None = None
    saved_for: str | None = None  # for a source tree of unknown version: the release that it was said to be


class ResolvedRules(Struct, frozen=True):
    """The table for one run and how it was found. Without a table, `problem` says why and what to do."""

    table: RuleTable | None
    sfpi_version: str | None
    gcc_commit: str | None
    pinned: bool
    origin: str
    pin_path: str | None = None
    pinned_version: str | None = None
    problem: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def caveat(self) -> str | None:
        """What every format says when the checkout pins a compiler and these are not known to be its rules."""
        if self.table is None or self.pinned or not self.pinned_version:
            return None
        pin = f"sfpi {self.pinned_version}, which {self.pin_path} pins"
        if self.sfpi_version:
            return f"the rules are those of sfpi {self.sfpi_version}, not of {pin}"
        return f"the rules come from a source tree that is not known to be {pin}"
