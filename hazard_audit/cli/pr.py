"""`hazard-audit pr`."""

import os
import sys
from pathlib import Path

import click
from msgspec.structs import replace

from hazard_audit.audit.options import AuditOptions
from hazard_audit.cli.audit_options import announce_rules, audit_options, finish, print_warnings, progress_display
from hazard_audit.cli.check import FORMATS, LINE_FORMATS, write_report
from hazard_audit.cli.destinations import Destination, destinations, format_options
from hazard_audit.cli.output import warn
from hazard_audit.cli.review_options import policy_options
from hazard_audit.common.errors import UserError
from hazard_audit.review.options import ReviewOptions
from hazard_audit.review.pull.client import PullClient
from hazard_audit.review.pull.run import ReadOnlyTokenError, audit_pull, find_clone, post


@click.command("pr")
@click.argument("reference", metavar="OWNER/REPO#N|URL")
@click.option("--post", "posts", is_flag=True, help="Leave one review with the findings that it does not have yet.")
@click.option(
    "--clone",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Read commits from this clone.  [default: the current one, if it is of this repository]",
)
@audit_options
@policy_options
@format_options(FORMATS)
def command(
    reference: str,
    posts: bool,
    clone: Path | None,
    options: AuditOptions,
    request: ReviewOptions,
    formats: tuple[str, ...],
    outputs: tuple[str, ...],
) -> None:
    """Report what a GitHub pull request adds and fixes. PATH starts at the repository's root.

    GITHUB_TOKEN signs the requests, and GITHUB_API_URL names another server. --offline concerns only the rules.
    """
    chosen = destinations(formats, outputs, FORMATS, LINE_FORMATS)
    client = PullClient(reference)
    if posts and not client.has_token:
        raise UserError("--post needs a GITHUB_TOKEN that may write to pull requests")
    request = replace(request, counts_cycles=posts or any(each.format == "github" for each in chosen))
    with progress_display() as progress:
        audited = audit_pull(client, find_clone(client.reference, clone), options, request, progress, announce_rules)
    print_warnings(audited.report.audit)
    write_report(audited.report, chosen, base=audited.folder)
    if posts and audited.report.audit.rules.table is not None:
        try:
            print(post(client, audited), file=sys.stderr)
        except ReadOnlyTokenError as error:
            warn(str(error))
            # Annotations need no token, but cannot share stdout with a document.
            is_free = all(name != "github" and (path or name in LINE_FORMATS) for name, path in chosen)
            if os.environ.get("GITHUB_ACTIONS") == "true" and is_free:
                write_report(audited.report, [Destination("github", None)], base=audited.folder)
    finish(audited.report)
