"""The unit of work and of caching: one file on one architecture."""

from collections.abc import Mapping

from msgspec import Struct, field

from hazard_audit.analysis.findings import Clearance, Finding, Location
from hazard_audit.analysis.stream import Opaque
from hazard_audit.audit.options import Authority
from hazard_audit.compiler.table import ArchRules
from hazard_audit.isa.arch import Arch


class Unit(Struct, frozen=True, order=True):
    arch: Arch
    path: str


class Settings(Struct, frozen=True):
    """All that a unit's result depends on, besides the files."""

    rules: Mapping[Arch, ArchRules]
    authority: Authority
    defines: Mapping[str, str | None]
    in_checkout: bool
    forced: bool  # the user has said which architectures these loose files are for


class Dependencies(Struct):
    """What makes a unit stale."""

    files: set[str] = field(default_factory=set)  # one of these changes
    names: set[str] = field(default_factory=set)  # a changed file has one of these in it
    file_names: set[str] = field(default_factory=set)  # a file of such a name comes or goes
    declarations: set[str] = field(default_factory=set)  # a changed file may declare one of these
    headers: set[str] = field(default_factory=set)  # a changed file includes one, and defines a macro that it uses


class UnitResult(Struct):
    """What the file's functions come to. It may say things about sites in the files that they call."""

    is_built: bool = True  # False: the file is not meant for this architecture
    is_assumed: bool = False
    written: list[tuple[int, int, bool]] = field(
        default_factory=list
    )  # line, column and whether in a macro, of each site
    issued: list[Location] = field(default_factory=list)
    dormant: list[Location] = field(default_factory=list)  # compiled, but on no feasible path
    problems: list[Opaque] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    clearances: list[Clearance] = field(default_factory=list)
    error: str | None = None
