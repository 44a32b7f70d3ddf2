"""The unit of work and of caching: one file on one architecture."""

import re
from collections.abc import Mapping

from msgspec import Struct, field

from hazard_audit.analysis.findings import Clearance, Finding, Location, SiteKey
from hazard_audit.analysis.stream import Opaque
from hazard_audit.audit.options import AuditOptions, Authority
from hazard_audit.common.errors import UserError
from hazard_audit.compiler.table import ArchRules, ResolvedRules
from hazard_audit.isa.arch import ARCHES, Arch

_NO_RULES = ArchRules((), (), None, scoreboard=False)


class Unit(Struct, frozen=True, order=True):
    arch: Arch
    path: str
    is_alone: bool = False  # no other file's unit is run, so this one looks at all the code around its own
    is_kernel: bool = False  # a compute kernel, run from its entry point through the library


class Settings(Struct, frozen=True):
    """All that a unit's result depends on, besides the files."""

    rules: Mapping[Arch, ArchRules]
    authority: Authority
    defines: Mapping[str, str | None]
    in_checkout: bool
    forced: bool  # the user has said which architectures these loose files are for
    prunes: bool = True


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
    played: list[SiteKey] = field(default_factory=list)
    if_unplayed: list[Finding] = field(default_factory=list)  # these stand if no unit plays their stored producer
    clearances: list[Clearance] = field(default_factory=list)
    error: str | None = None
    is_kernel: bool = False  # so its sites and findings count in whichever file they lie


class CompiledResult(Struct):
    """Of an assembly, disassembly or ELF file."""

    name: str = ""  # in the cache, for the content that was audited
    by_arch: dict[Arch, UnitResult] = field(default_factory=dict)
    text: str | None = None
    warnings: list[str] = field(default_factory=list)
    inactive: list[str] = field(default_factory=list)
    error: str | None = None


def settings_for(options: AuditOptions, rules: ResolvedRules, in_checkout: bool) -> Settings:
    by_arch = {arch: rules.table.arches.get(arch, _NO_RULES) if rules.table else _NO_RULES for arch in ARCHES}
    return Settings(
        by_arch,
        options.authority,
        _defines(options),
        in_checkout,
        bool(options.arches) and not in_checkout,
        options.prunes,
    )


def _defines(options: AuditOptions) -> dict[str, str | None]:
    defines: dict[str, str | None] = dict.fromkeys(options.undefines)
    for definition in options.defines:
        name, has_value, value = definition.partition("=")
        defines[name] = value if has_value else "1"
    for name in defines:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise UserError(f"{name!r} is not a macro name; write -D NAME or -D NAME=VALUE")
    return defines
