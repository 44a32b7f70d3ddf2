"""From options to a report: the configuration, the audit, suppressions, the baseline, the base, and what fails."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.findings import HAZARD
from hazard_audit.audit.discovery import Workspace
from hazard_audit.audit.folders import checkout_of
from hazard_audit.audit.incremental import IncrementalAudit, Progress
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.audit.results import Audit
from hazard_audit.common.errors import UserError
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.report.model import Base, Report, Reported, Suppressed, SuppressionKind, UnusedSuppression
from hazard_audit.review.base import BaseTree, exported_base, find_repository
from hazard_audit.review.baseline import Baseline, read_baseline
from hazard_audit.review.comparison import BaseAudit, compare
from hazard_audit.review.config import Settings, configure, with_changes
from hazard_audit.review.hidden import Change
from hazard_audit.review.identity import AuditedCode, fingerprints
from hazard_audit.review.options import ReviewOptions
from hazard_audit.review.suppressions import apply_suppressions

OpenBase = Callable[[Workspace], AbstractContextManager[BaseTree]]
OnRules = Callable[[ResolvedRules], None]
"""Called before the audit, which can take a while."""


def review(
    options: AuditOptions, request: ReviewOptions, progress: Progress | None = None, on_rules: OnRules | None = None
) -> Report:
    """Audit the working tree. Raises `UserError` for bad input, and `NoVerdictError` for nothing to audit."""
    settings = configure(options, request)
    open_base = None
    if request.base is not None:
        repository = find_repository(settings.options)
        commit = repository.merge_base(request.base)
        settings = with_changes(settings, repository.changed_since(commit))
        open_base = partial(exported_base, repository, request.base, commit, settings.options)
    return review_configured(settings, request, open_base, progress, on_rules)


def review_configured(
    settings: Settings,
    request: ReviewOptions,
    open_base: OpenBase | None,
    progress: Progress | None = None,
    on_rules: OnRules | None = None,
) -> Report:
    options = settings.options
    baseline = _open_baseline(settings, request)
    rules = rules_for(options, checkout_of(options))
    if on_rules:
        on_rules(rules)
    auditor = IncrementalAudit(options, rules) if open_base else IncrementalAudit.of_its_paths(options, rules)
    with ExitStack() as stack:
        base = None
        if open_base and rules.table:  # without rules, nothing can be called old or fixed
            base = BaseAudit(auditor, lambda: stack.enter_context(open_base(auditor.workspace)))
        result = auditor.audit(progress=progress, meanwhile=base.look_ahead if base else None)
        auditor.let_go()
        report = _judged(result, settings, request, baseline, base, progress)
    if request.suggest or (request.suggest is None and open_base):
        _add_edits(report, options)
    return report


def review_audit(result: Audit, settings: Settings, request: ReviewOptions) -> Report:
    """Of an audit that was made with these settings."""
    return _judged(result, settings, request, _open_baseline(settings, request))


def _judged(
    result: Audit,
    settings: Settings,
    request: ReviewOptions,
    baseline: Baseline | None,
    base: BaseAudit | None = None,
    progress: Progress | None = None,
) -> Report:
    options = settings.options
    code = AuditedCode(result, options.base)
    accepted, unused = _accepted(code, settings, request, baseline)
    report = Report(result, [])

    old: set[int] = set()
    if result.rules.table is not None:  # without rules, nothing can be called unused
        report.unused = unused
    if base:
        comparison, tree = compare(code, base.code(result, progress), options), base.tree
        report.hidden = Change(code, settings, request, tree).hidden(accepted, comparison, progress)
        if request.counts_cycles:
            from hazard_audit.review.cycles import changes_in_changed_files  # it loads the parser

            report.cycle_changes = changes_in_changed_files(base.head, tree)
        # A kernel's change may reach more of the library, but adds nothing to what is wrong there.
        old = {*comparison.pairs, *(index for index, each in enumerate(result.findings) if each.in_library)}
        report.base = Base(tree.revision, tree.commit, comparison.fixed, unchanged=len(old - accepted.keys()))

    for index, (finding, fingerprint) in enumerate(zip(result.findings, fingerprints(code.identities), strict=True)):
        if index in accepted:
            report.suppressed.append(Suppressed(finding, fingerprint, *accepted[index]))
        elif index not in old:
            report.findings.append(Reported(finding, fingerprint, settings.policy.fails(finding)))
    return report


def _accepted(
    code: AuditedCode, settings: Settings, request: ReviewOptions, baseline: Baseline | None
) -> tuple[dict[int, tuple[SuppressionKind, str]], list[UnusedSuppression]]:
    """How and why each accepted finding was accepted, by its index in the audit; and what accepted nothing."""
    reasons, unused = apply_suppressions(code, settings.options) if request.use_suppressions else ({}, [])
    accepted: dict[int, tuple[SuppressionKind, str]] = {index: ("inline", reason) for index, reason in reasons.items()}
    if baseline is None:
        return accepted, unused
    rest = [index for index in range(len(code.identities)) if index not in accepted]
    if request.baseline_action != "read":
        if code.audit.rules.table is None:
            code.audit.warnings.append("the baseline was left as it is, because there are no compiler rules")
        else:
            failing = {index for index in rest if settings.policy.fails(code.audit.findings[index])}
            baseline.rewrite(code, rest, failing if request.baseline_action == "write" else None)
    reasons, unused_entries = baseline.accepted(code, rest)
    accepted |= {index: ("baseline", reason) for index, reason in reasons.items()}
    return accepted, unused + unused_entries


def _add_edits(report: Report, options: AuditOptions) -> None:
    hazards = [item.finding for item in report.findings if item.finding.verdict == HAZARD]
    if not hazards:
        return
    from hazard_audit.rewrite import suggest  # it loads the parser, which a run from the cache does not need

    try:
        edits = suggest(options, report.audit, hazards)
    except UserError as error:
        report.audit.warnings.append(f"no edits are suggested: {error}")
        return
    report.findings = [replace(item, edit=edits.get(item.finding)) for item in report.findings]


def _open_baseline(settings: Settings, request: ReviewOptions) -> Baseline | None:
    path, action = settings.baseline, request.baseline_action
    if path is None and action != "read":
        raise UserError(f"--{action}-baseline needs --baseline FILE, or `baseline` in the configuration")
    if path is None or not request.use_suppressions:
        return None
    entries = [] if action == "write" and not path.exists() else read_baseline(path)
    return Baseline(path, settings.baseline_root or path.parent, entries, settings.options)
