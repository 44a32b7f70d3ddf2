"""`hazard-audit optimize`."""

import math
import re
import sys

import click

from hazard_audit.audit.folders import checkout_of
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.cli.audit_options import announce_rules, audit_options, progress_display
from hazard_audit.cli.output import emit, warn
from hazard_audit.cli.patches import print_patch
from hazard_audit.cli.review_options import config_options
from hazard_audit.common.errors import ExitCode, NoVerdictError, UserError
from hazard_audit.review.config import configure
from hazard_audit.review.options import ReviewOptions
from hazard_audit.rewrite.schedule import account, solver
from hazard_audit.rewrite.schedule.run import Scheduler, schedulable_files
from hazard_audit.rewrite.schedule.search import Goal
from hazard_audit.rewrite.sources import Sources
from hazard_audit.rewrite.write import write_all


def _registers(_: click.Context, __: click.Parameter, value: str | None) -> tuple[int, ...]:
    names = [] if value is None else [name.strip() for name in value.split(",")]
    for name in names:
        if not re.fullmatch(r"L(REG)?[0-7]", name, re.IGNORECASE):
            raise click.BadParameter(f"{name!r} is not one of L0 to L7")
    return tuple(sorted({int(name[-1]) for name in names}))


def _seconds(_: click.Context, __: click.Parameter, value: float) -> float:
    if not 0 < value < math.inf:
        raise click.BadParameter("it must be a number above 0")
    return value


@click.command("optimize")
@audit_options
@config_options
@click.option("--diff", is_flag=True, help="Print the patch, and change no file.")
@click.option("--scratch", metavar="L4,L5,...", callback=_registers, help="Registers whose values nothing needs.")
@click.option(
    "--time-limit",
    metavar="SECONDS",
    default=solver.DEFAULT_TIME_LIMIT,
    show_default=True,
    callback=_seconds,
    help="For each block, in the solver's own measure of work, so that every run gives the same result.",
)
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Of the account.")
def command(
    options: AuditOptions, request: ReviewOptions, diff: bool, scratch: tuple[int, ...], time_limit: float, form: str
) -> None:
    """Reorder instructions to save cycles, and delete needless NOPs. PATH defaults to the current folder.

    Every edit is proven to compute the same, and audited, before it is written.
    """
    if not solver.is_installed():
        raise UserError(solver.HOW_TO_INSTALL)
    options = configure(options, request).options
    announce_rules(rules := rules_for(options, checkout_of(options)))
    if rules.table is None:
        click.get_current_context().exit(ExitCode.NO_VERDICT)
    sources = Sources(options, rules)
    workspace, paths = sources.workspace, schedulable_files(sources)
    unreadable = {workspace.shown(key): why for key, why in workspace.unreadable.items() if key in workspace.requested}
    if not paths and unreadable:
        raise UserError("\n".join(f"{path}: {why}" for path, why in unreadable.items()))
    if not paths:
        raise NoVerdictError(
            f"nothing to optimize: no raw instruction in C++ in {', '.join(map(str, options.paths[:3]))}"
        )
    with progress_display() as progress:
        outcome = Scheduler(sources, Goal(scratch, time_limit)).optimize(paths, progress)
    outcome.unreadable |= unreadable
    for path, why in outcome.unreadable.items():
        warn(f"not optimized: {path}: {why}")
    files = account.edited_files(outcome.rounds)
    text = (account.render_json if form == "json" else account.render_text)(outcome, not diff)
    if not diff:
        write_all(files)
    if diff and form == "text":
        print_patch(files)
        print(text, end="", file=sys.stderr)
    else:
        emit(text)
    click.get_current_context().exit(ExitCode.NO_VERDICT if outcome.unreadable else ExitCode.CLEAN)
