"""`hazard-audit cycles`."""

import click

from hazard_audit.audit.cycles import count_cycles, countable_files
from hazard_audit.audit.incremental import IncrementalAudit
from hazard_audit.audit.options import AuditOptions
from hazard_audit.cli.audit_options import audit_options, progress_display
from hazard_audit.cli.destinations import destinations, format_options, write_all
from hazard_audit.cli.output import warn
from hazard_audit.cli.review_options import config_options
from hazard_audit.common.errors import ExitCode, NoVerdictError, UserError
from hazard_audit.common.text import to_markdown, to_text
from hazard_audit.report.cycles import CycleReport, blocks, render_json
from hazard_audit.review.base import exported_base, find_repository
from hazard_audit.review.config import configure
from hazard_audit.review.cycles import all_changes, base_of
from hazard_audit.review.options import ReviewOptions

_FORMATS = ("text", "md", "json", "html")


@click.command("cycles")
@audit_options
@config_options
@click.option("--function", "only", metavar="NAME", help="Show only this function, and slot by slot.")
@click.option("--base", metavar="REV", help="Give the change since the merge base with this revision.")
@format_options(_FORMATS)
def command(
    options: AuditOptions, request: ReviewOptions, only: str | None, formats: tuple[str, ...], outputs: tuple[str, ...]
) -> None:
    """Count the cycles of each function, loop pass and replay. PATH defaults to the current folder.

    The figures come from a model of one thread that is never starved. What it cannot count is named.
    """
    chosen = destinations(formats, outputs, _FORMATS)
    options = configure(options, request).options
    auditor = IncrementalAudit(options)
    with progress_display() as progress:
        report = CycleReport(count_cycles(auditor, countable_files(auditor), only, progress))
        if request.base is not None:
            repository = find_repository(options)
            report.revision, report.commit = request.base, repository.merge_base(request.base)
            with exported_base(repository, request.base, report.commit, options, auditor.workspace) as tree:
                report.changes = all_changes(report.counts.functions, base_of(auditor, tree), only, progress)
            for warning in tree.warnings:
                warn(warning)
    unreadable = [f"{path}: {reason}" for path, reason in report.counts.unreadable.items()]
    if not (report.counts.functions or report.changes):
        if unreadable:
            raise UserError("\n".join(unreadable))
        paths = ", ".join(map(str, options.paths[:3]))
        if only:
            raise UserError(f"no function named {only} issues a raw Tensix instruction in {paths}")
        raise NoVerdictError(f"nothing to count: no C++ function issues a raw Tensix instruction in {paths}")
    for line in unreadable:
        warn(f"not counted: {line}")
    write_all(chosen, lambda destination: _render(report, destination.format))
    click.get_current_context().exit(ExitCode.NO_VERDICT if unreadable else ExitCode.CLEAN)


def _render(report: CycleReport, name: str) -> str:
    if name == "html":
        from hazard_audit.report.cycles_page import render_html

        return render_html(report)
    return render_json(report) if name == "json" else (to_markdown if name == "md" else to_text)(blocks(report))
