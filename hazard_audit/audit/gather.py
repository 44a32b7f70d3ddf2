"""Puts the units' results together as an `Audit`, under the paths that the user knows."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from hazard_audit.analysis.findings import Finding, Location, Recording, SourceLine
from hazard_audit.audit import coverage
from hazard_audit.audit.discovery import Workspace
from hazard_audit.audit.results import Audit, Coverage, Gap, Site
from hazard_audit.audit.units import CompiledResult, Settings, Unit, UnitResult
from hazard_audit.audit.verdicts import Verdicts
from hazard_audit.common.errors import UserError
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.isa.arch import ARCHES, Arch
from hazard_audit.source.preprocess.tree import SourceTree


def gather(
    workspace: Workspace,
    tree: SourceTree,
    results: Mapping[Unit, UnitResult],
    compiled: Mapping[str, CompiledResult],
    rules: ResolvedRules,
    settings: Settings,
    wanted: Sequence[Arch],
) -> Audit:
    audit = Audit(rules, settings.authority, [], workspace.root, [], [], [], Coverage(), {})
    results = {**results, **_add_compiled(compiled, workspace, audit)}
    requested = workspace.requested.union(workspace.compiled)
    for arch in ARCHES:
        own = {unit.path: result for unit, result in results.items() if unit.arch == arch}
        unbuilt = {path for path, result in own.items() if not result.is_built}
        verdicts = Verdicts(arch, list(own.values()), (requested - unbuilt).__contains__)
        if (sites := verdicts.sites()) or verdicts.findings:
            audit.arches.append(arch)
            audit.sites += sites if rules.table else verdicts.sites_without_rules()
        audit.findings += [each for each in verdicts.findings if rules.table or each.category != "timing"]
        audit.notes += verdicts.notes
        if rules.table:
            audit.conflicts += verdicts.conflicts
            audit.repeats += verdicts.repeats
    coverage.account(audit, workspace, tree, results, wanted)
    _publish(audit, workspace, tree)
    return audit


def _add_compiled(compiled: Mapping[str, CompiledResult], workspace: Workspace, audit: Audit) -> dict[Unit, UnitResult]:
    for key, each in compiled.items():
        if each.text is not None:
            audit.texts[workspace.shown(key)] = each.text
        if each.error is not None:
            workspace.unreadable[key] = each.error
        audit.coverage.inactive += [Gap(key, None, reason) for reason in each.inactive]
    audit.warnings += dict.fromkeys(warning for each in compiled.values() for warning in each.warnings)
    return {Unit(arch, key): result for key, each in compiled.items() for arch, result in each.by_arch.items()}


def _publish(audit: Audit, workspace: Workspace, tree: SourceTree) -> None:
    used: set[str] = set()

    @cache
    def shown(key: str) -> str:
        used.add(key)
        return workspace.shown(key)

    @cache
    def location(old: Location) -> Location:
        at = old.expanded_at and SourceLine(shown(old.expanded_at.path), old.expanded_at.line)
        return replace(old, path=shown(old.path), column=old.column or None, expanded_at=at)

    def recording(old: Recording | None) -> Recording | None:
        return old and replace(old, location=location(old.location))

    def finding(old: Finding) -> Finding:
        return replace(
            old,
            kernel=old.kernel and shown(old.kernel),
            producer=location(old.producer),
            consumer=old.consumer and location(old.consumer),
            call_path=tuple(map(location, old.call_path)),
            producer_recording=recording(old.producer_recording),
            consumer_recording=recording(old.consumer_recording),
        )

    sites = (
        replace(site, path=shown(site.path), consumer=site.consumer and location(site.consumer)) for site in audit.sites
    )
    audit.sites = sorted(sites, key=lambda site: _place(site, site.arch))
    audit.findings = sorted(map(finding, audit.findings), key=lambda each: _place(each.producer, each.arch))
    audit.conflicts = sorted(map(finding, audit.conflicts), key=lambda each: _place(each.producer, each.arch))
    audit.notes = sorted(map(finding, audit.notes), key=lambda each: _place(each.producer, each.arch))
    audit.repeats = list(map(finding, audit.repeats))
    for key in used & workspace.files.keys():
        with contextlib.suppress(UserError):
            audit.texts[workspace.shown(key)] = tree.text(key)
    counts = audit.coverage
    for gaps in (counts.inactive, counts.skipped_sites, counts.skipped_files, counts.left_out):
        gaps[:] = sorted(
            (Gap(shown(gap.path), gap.line, gap.reason) for gap in gaps), key=lambda gap: (gap.path, gap.line or 0)
        )
    counts.assumed_architectures = {shown(key): arches for key, arches in sorted(counts.assumed_architectures.items())}
    audit.warnings += [f"{gap.path}: skipped: {gap.reason}" for gap in counts.skipped_files]


def _place(where: Site | Location, arch: Arch) -> tuple[str, int, str, int, int]:
    in_function = "" if where.offset is None or where.line else where.function
    return where.path, where.line or 0, in_function, where.offset or where.column or 0, ARCHES.index(arch)
