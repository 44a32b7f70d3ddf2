"""`hazard-audit table`."""

import click

from hazard_audit.audit.options import AuditOptions
from hazard_audit.cli.audit_options import audit_options, finish, run_review
from hazard_audit.cli.destinations import destinations, format_options, write_all
from hazard_audit.cli.review_options import policy_options
from hazard_audit.report.table.page import render_html
from hazard_audit.report.table.plain import render_csv, render_json, render_markdown
from hazard_audit.report.table.rows import Grouping, verdict_table
from hazard_audit.review.options import ReviewOptions

_RENDERERS = {"md": render_markdown, "csv": render_csv, "json": render_json, "html": render_html}


@click.command("table")
@audit_options
@policy_options
@format_options(list(_RENDERERS))
@click.option(
    "--all", "lists_all", is_flag=True, help="List every site, not only the producers that a rule applies to."
)
@click.option(
    "--by",
    "grouping",
    type=click.Choice(["site", "function", "file"]),
    default="site",
    show_default=True,
    help="What a row stands for.",
)
def command(
    options: AuditOptions,
    request: ReviewOptions,
    formats: tuple[str, ...],
    outputs: tuple[str, ...],
    lists_all: bool,
    grouping: Grouping,
) -> None:
    """Write the per-architecture verdict table. The exit code is that of `check`."""
    chosen = destinations(formats, outputs, list(_RENDERERS))
    report = run_review(options, request)
    table = verdict_table(report, grouping, lists_all=lists_all)
    write_all(chosen, lambda destination: _RENDERERS[destination.format](report, table))
    finish(report)
