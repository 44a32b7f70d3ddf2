"""One audit, from paths to verdicts."""

import gc
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path

from hazard_audit.audit.cache import ResultCache
from hazard_audit.audit.discovery import Workspace, discover
from hazard_audit.audit.gather import assemble
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.audit.results import Audit
from hazard_audit.audit.survey import Survey, bears_on, survey
from hazard_audit.audit.units import Settings, Unit, UnitResult
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.compiler.table import ArchRules, ResolvedRules
from hazard_audit.isa.arch import ARCHES
from hazard_audit.source.preprocess.tree import SourceTree

Progress = Callable[[int, int], None]
_NO_RULES = ArchRules((), (), None, scoreboard=False)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Nearly everything that an audit of C++ allocates is kept, or freed by its reference count."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            if not gc.get_freeze_count():
                # Makes it all old, or the first collection would go through every object.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


def audit(
    options: AuditOptions,
    progress: Progress | None = None,
    *,
    overlay: Mapping[Path, str] | None = None,
    rules: ResolvedRules | None = None,
) -> Audit:
    """`overlay` gives text to audit in place of a file's own. Raises UserError; NoVerdictError if there is no site."""
    workspace = discover(options, overlay or {})
    rules = rules or rules_for(options, workspace.root)
    settings = settings_for(options, rules, in_checkout=workspace.root is not None)
    tree = SourceTree(workspace.files)
    with nullcontext() if workspace.compiled else _without_garbage_collection():
        results = _audit_sources(workspace, tree, settings, options, progress)
        result = assemble(workspace, tree, results, rules, settings, options.arches)
        del tree, results
    if not result.sites:
        unread = result.coverage.skipped_files
        if unread and len(unread) >= len(workspace.requested) + len(workspace.compiled):
            raise UserError("\n".join(f"{gap.path}: {gap.reason}" for gap in unread))
        where = f" for {', '.join(options.arches)}" if options.arches else ""
        lines = [f"nothing to audit: no raw Tensix instruction{where} in {', '.join(map(str, options.paths[:3]))}"]
        lines += [f"{gap.path}: left out: {gap.reason}" for gap in result.coverage.left_out]
        raise NoVerdictError("\n".join(lines + result.warnings))
    return result


def settings_for(options: AuditOptions, rules: ResolvedRules, in_checkout: bool) -> Settings:
    by_arch = {arch: rules.table.arches.get(arch, _NO_RULES) if rules.table else _NO_RULES for arch in ARCHES}
    return Settings(
        by_arch, options.authority, _defines(options), in_checkout, bool(options.arches) and not in_checkout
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


def _likely_cost(text: bytes) -> int:
    return text.count(b"TT") + min(len(text) // 400, 100)


def _audit_sources(
    workspace: Workspace, tree: SourceTree, settings: Settings, options: AuditOptions, progress: Progress | None
) -> dict[Unit, UnitResult]:
    if not workspace.requested:
        return {}
    cache = ResultCache(tree, settings) if options.use_cache else None
    surveyed = cache.for_this_tree("survey", Survey, lambda: survey(tree)) if cache else survey(tree)
    arches = [arch for arch in ARCHES if arch in (options.arches or ARCHES)]
    units = [Unit(arch, path) for arch in arches for path in bears_on(tree, surveyed, workspace.requested, arch)]
    results = {unit: result for unit in units if cache and (result := cache.load(unit))}
    stale = {unit: _likely_cost(tree.files[unit.path]) for unit in units if unit not in results}
    if not stale:
        return results
    # The parser and the analysis are imported only when there is something for them to do.
    from hazard_audit.audit.auditor import Auditor
    from hazard_audit.audit.workers import run_units

    auditor = Auditor(tree, settings)
    tree.build_indexes()
    if cache:
        cache.prepare_to_store()

    def work(unit: Unit) -> UnitResult:
        result, dependencies = auditor.audit(unit)
        if cache:
            cache.store(unit, result, dependencies)
        return result

    for unit, result in run_units(stale, work, options.jobs):
        results[unit] = result
        if progress:
            progress(len(results), len(units))
    return {unit: results[unit] for unit in units}
