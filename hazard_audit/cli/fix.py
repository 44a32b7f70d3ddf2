"""`hazard-audit fix`."""

import sys

import click
from msgspec.structs import replace

from hazard_audit.audit.options import AuditOptions
from hazard_audit.cli.audit_options import announce_rules, audit_options, print_warnings, progress_display
from hazard_audit.cli.output import emit
from hazard_audit.cli.patches import print_patch
from hazard_audit.cli.review_options import config_options
from hazard_audit.common.errors import ExitCode
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.review.config import configure
from hazard_audit.review.options import ReviewOptions
from hazard_audit.review.run import review_configured
from hazard_audit.rewrite.account import account
from hazard_audit.rewrite.reordering import reorder
from hazard_audit.rewrite.run import repair
from hazard_audit.rewrite.write import write_all


@click.command("fix")
@audit_options
@config_options
@click.option("--diff", is_flag=True, help="Print the patch, and change no file.")
@click.option("--no-suppressions", is_flag=True, help="Also fix what suppression comments and the baseline accept.")
def command(options: AuditOptions, request: ReviewOptions, diff: bool) -> None:
    """Insert the NOPs and waits that hazards lack, and correct replay lengths. PATH defaults to the current folder.

    Every edit is proved and audited first, and all are written or none.
    The exit code is 1 if the files still hold a hazard afterwards.
    """
    settings = configure(options, request)
    with progress_display() as progress:
        report = review_configured(settings, replace(request, suggest=False), None, progress, _require_rules)
    print_warnings(report.audit)
    result = repair(settings.options, report.audit, [each.finding for each in report.findings])
    reordered = reorder(settings.options, report.audit.rules, result)
    if diff:
        print_patch(result.files)
        print(account(report, result, reordered, is_written=False), file=sys.stderr)
    else:
        write_all(result.files)
        emit(account(report, result, reordered, is_written=True))
    if result.left or (diff and result.files):
        click.get_current_context().exit(ExitCode.FOUND)
    click.get_current_context().exit(ExitCode.NO_VERDICT if report.audit.coverage.skipped_files else ExitCode.CLEAN)


def _require_rules(rules: ResolvedRules) -> None:
    announce_rules(rules)
    if rules.table is None:
        click.get_current_context().exit(ExitCode.NO_VERDICT)
