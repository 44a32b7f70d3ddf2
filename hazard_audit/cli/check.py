"""`hazard-audit check`."""

from pathlib import Path

import click

from hazard_audit.audit.options import AuditOptions
from hazard_audit.cli.audit_options import audit_options, print_warnings, progress_display
from hazard_audit.cli.output import emit
from hazard_audit.common.errors import NoVerdictError
from hazard_audit.report.json_report import render_json
from hazard_audit.report.model import Report


@click.command("check")
@audit_options
@click.option("--format", "output_format", type=click.Choice(["json"]), default="json", show_default=True)
@click.option("--output", "-o", metavar="FILE", type=click.Path(path_type=Path), help="Write here instead of stdout.")
def command(options: AuditOptions, output_format: str, output: Path | None) -> None:
    """Audit a checkout, folders or files for latency hazards. PATH defaults to the current folder."""
    from hazard_audit.audit.run import audit

    with progress_display() as progress:
        report = Report.plain(audit(options, progress))
    print_warnings(report.audit)
    emit(render_json(report), output)
    if problem := report.audit.rules.problem:
        raise NoVerdictError(problem)
    raise SystemExit(report.exit_code)
