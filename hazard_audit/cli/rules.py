"""`hazard-audit rules`."""

import json
from pathlib import Path

import click

from hazard_audit.cli.output import emit, warn
from hazard_audit.cli.rule_options import rule_options
from hazard_audit.common.errors import NoVerdictError
from hazard_audit.compiler.pin import find_checkout_root
from hazard_audit.compiler.resolve import resolve_rules
from hazard_audit.report.rule_table import diff_lines, diff_summary, rule_table_lines, rules_summary


@click.command("rules")
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=".")
@rule_options
@click.option(
    "--diff", "other_version", metavar="VERSION|tip", help="Show how this sfpi release, or sfpi's tip, differs."
)
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--output", "-o", metavar="FILE", type=click.Path(path_type=Path), help="Write here instead of stdout.")
def command(
    path: Path,
    sfpi: str | None,
    gcc_src: Path | None,
    offline: bool,
    other_version: str | None,
    output_format: str,
    output: Path | None,
) -> None:
    """Show the rules derived from the compiler that the checkout around PATH pins, and their sources."""
    resolved = resolve_rules(find_checkout_root(path), sfpi=sfpi, gcc_src=gcc_src, offline=offline)
    other = None
    if other_version is not None and resolved.table:
        other = resolve_rules(None, sfpi=other_version, offline=offline)
    for warning in dict.fromkeys(resolved.warnings + (other.warnings if other else ())):
        warn(warning)

    problem = resolved.problem or (other.problem if other else None)
    if output_format == "json":
        document = {"schema": 1, "rules": rules_summary(resolved)}
        if other and not problem:
            document["diff"] = diff_summary(resolved, other)
        emit(json.dumps(document, indent=2), output)
    elif resolved.table and not problem:
        emit("\n".join(diff_lines(resolved, other) if other else rule_table_lines(resolved, resolved.table)), output)
    if problem:
        raise NoVerdictError(problem)
