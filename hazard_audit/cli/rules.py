"""`hazard-audit rules`."""

import json
from pathlib import Path

import click

from hazard_audit.audit.folders import checkout_of
from hazard_audit.audit.options import AuditOptions
from hazard_audit.cli.output import emit, warn
from hazard_audit.cli.rule_options import rule_options
from hazard_audit.common.errors import NoVerdictError
from hazard_audit.common.inputs import protect
from hazard_audit.compiler.pin import find_checkout_root
from hazard_audit.compiler.resolve import NEAREST, resolve_rules
from hazard_audit.compiler.store import write_saved
from hazard_audit.report.rule_table import diff_lines, diff_summary, rule_table_lines, rules_summary


@click.command("rules")
@click.argument("path", type=click.Path(exists=True, path_type=Path), default=".")
@rule_options
@click.option(
    "--diff", "other_version", metavar="VERSION|tip", help="Show how this sfpi release, or sfpi's tip, differs."
)
@click.option(
    "--save",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the table to a file that a team can commit, for --rules.",
)
@click.option("--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--output", "-o", metavar="FILE", type=click.Path(path_type=Path), help="Write here instead of stdout.")
def command(
    path: Path,
    sfpi: str | None,
    rules: Path | None,
    gcc_src: Path | None,
    offline: bool,
    other_version: str | None,
    save: Path | None,
    output_format: str,
    output: Path | None,
) -> None:
    """Show the rules derived from the compiler that the checkout around PATH pins, and their sources."""
    said_to_be = sfpi if save and gcc_src and sfpi != NEAREST else None
    # Only a pin that decides is worth a search below the folder.
    root = find_checkout_root(path) if sfpi or gcc_src or rules else checkout_of(AuditOptions((path,)))
    resolved = resolve_rules(root, sfpi=None if said_to_be else sfpi, gcc_src=gcc_src, saved=rules, offline=offline)
    if save and resolved.table:
        saved_for = None if resolved.sfpi_version else said_to_be or resolved.pinned_version
        write_saved(save, resolved.table, resolved.sfpi_version, saved_for)
        protect(save)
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
