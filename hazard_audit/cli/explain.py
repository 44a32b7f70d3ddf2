"""`hazard-audit explain`."""

import difflib

import click

from hazard_audit.cli.output import emit
from hazard_audit.common.errors import UserError
from hazard_audit.isa.catalog import REASONS, catalog
from hazard_audit.report.rule_page import explain_all, explain_reason, explain_rule


@click.command("explain")
@click.argument("name", metavar="[RULE]", required=False)
def command(name: str | None) -> None:
    """Show the trigger, fix and evidence of RULE, or what a reason for UNCERTAIN means. Without RULE, list them."""
    if name is None:
        emit(explain_all())
    elif rule := catalog().get(name.upper()):
        emit(explain_rule(rule))
    elif name.lower() in REASONS:
        emit(explain_reason(name.lower()))
    else:
        known = {known.lower(): known for known in [*catalog(), *REASONS]}
        close = " or ".join(known[match] for match in difflib.get_close_matches(name.lower(), known))
        hint = f"Did you mean {close}? " if close else ""
        raise UserError(f"there is no rule {name!r}. {hint}`hazard-audit explain` lists them all.")
