"""Audits a pull request's head against its merge base, and posts the result."""

import os
import tempfile
from contextlib import nullcontext
from pathlib import Path

from github.PullRequest import ReviewComment
from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.audit.incremental import Progress
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.report.model import Report
from hazard_audit.report.wording import listed_hidden
from hazard_audit.review.base import BaseTree
from hazard_audit.review.config import Settings, config_places, configure, with_changes
from hazard_audit.review.git import GitError, Repository
from hazard_audit.review.options import ReviewOptions
from hazard_audit.review.pull.client import PullClient, RefusedError
from hazard_audit.review.pull.comments import LineComment, Review, cycles_not_yet_posted, not_yet_posted, write_review
from hazard_audit.review.pull.reference import PullReference, repository_of
from hazard_audit.review.pull.trees import PullTrees
from hazard_audit.review.run import OnRules, review_configured
from hazard_audit.review.snapshot import Snapshot


class ReadOnlyTokenError(UserError):
    """The token may read the pull request but not review it, as on a pull request from a fork."""


class AuditedPull(Struct):
    report: Report
    folder: Path  # where the head's files were; the report's paths start there
    trees: PullTrees


def find_clone(reference: PullReference, folder: Path | None) -> Repository | None:
    """The one at `folder`; or else the current one, if a remote of it has the repository's name (a fork's does)."""
    if folder is not None:
        return Repository.around(folder.absolute())
    try:
        clone = Repository.around(Path.cwd())
        names = [(repository_of(url) or "").partition("/")[2].lower() for url in clone.remote_urls()]
    except GitError:
        return None
    return clone if reference.repository.partition("/")[2].lower() in names else None


def audit_pull(
    client: PullClient,
    clone: Repository | None,
    options: AuditOptions,
    request: ReviewOptions,
    progress: Progress | None = None,
    on_rules: OnRules | None = None,
) -> AuditedPull:
    """`options.paths` start at the repository's root. The clone's work tree, index and refs play no part."""
    trees = PullTrees(client, clone)
    with tempfile.TemporaryDirectory(prefix="hazard-audit-") as temporary:
        base, head = trees.write(Path(os.path.realpath(temporary)), options.defines)
        tree = BaseTree(trees.pull.base_branch, trees.merge_base, base, base.folder, head.folder, head.folder)

        def as_in_repository(message: str) -> str:
            return message.replace(f"{head.folder}{os.sep}", "").replace(str(head.folder), str(client.reference))

        def announce(rules: ResolvedRules) -> None:
            if on_rules:
                on_rules(replace(rules, problem=rules.problem and as_in_repository(rules.problem)))

        try:
            changed = (head.folder / file.path for file in trees.changed_files)
            settings = with_changes(_settings(options, request, head), changed)
            report = review_configured(settings, request, lambda _: nullcontext(tree), progress, announce)
        except UserError as error:
            raise type(error)(as_in_repository(str(error))) from error
    report.audit.warnings += trees.warnings
    return AuditedPull(report, head.folder, trees)


def _settings(options: AuditOptions, request: ReviewOptions, snapshot: Snapshot) -> Settings:
    head = snapshot.folder

    def require_inside(*paths: Path) -> None:
        for path in paths:
            if not Path(os.path.realpath(head / path)).is_relative_to(head):
                raise UserError(f"{path}: outside the repository; a pull request's paths start at its root")

    require_inside(*options.paths)
    library, searched = options.tree and options.tree.absolute(), tuple(map(Path.absolute, options.include_folders))
    options = replace(options, base=head, fence=head, tree=library, include_folders=searched)
    for place in config_places(options):
        snapshot.require(place)
    settings = configure(options, request, folder=head if request.config else None)
    # The configuration comes with the pull request, so it must not point at this machine's files.
    stored = {settings.options.tree, *settings.options.include_folders} - {options.tree, *options.include_folders}
    require_inside(*settings.options.paths, *filter(None, stored))
    for named, own in ((settings.baseline, request.baseline), (settings.options.rules, options.rules)):
        if named and not own:
            require_inside(named)
            snapshot.require(named)
    return replace(settings, baseline_root=head) if request.baseline else settings


def post(client: PullClient, audited: AuditedPull) -> str:
    """Leaves one review, unless all of it has been said before. Returns what was done."""
    report, trees = audited.report, audited.trees
    has_news = bool(report.findings or listed_hidden(report) or cycles_not_yet_posted(report, ()))
    posted = client.posted_texts() if has_news else []
    findings, hidden = not_yet_posted(report, posted)
    cycles = cycles_not_yet_posted(report, posted)
    if not (findings or hidden or cycles):
        return "no review posted: " + ("every finding is on the pull request already" if has_news else "nothing new")
    review = write_review(report, findings, {file.path: file.patch for file in trees.changed_files}, hidden, cycles)
    try:
        _send(client, trees.pull.head, review)
    except RefusedError as error:
        if error.status != 422 or not review.comments:
            raise
        review = write_review(report, findings, {}, hidden, cycles)
        _send(client, trees.pull.head, review)
    return f"posted a review on {client.reference}; findings: {review.findings}, line comments: {len(review.comments)}"


def _send(client: PullClient, commit: str, review: Review) -> None:
    try:
        client.post_review(commit, review.body, [_as_request(comment) for comment in review.comments])
    except RefusedError as error:
        if error.status in (403, 404):
            advice = "it needs `pull-requests: write`, which the token of a fork's pull request never has"
            raise ReadOnlyTokenError(f"{error}; {advice}") from error
        raise


def _as_request(comment: LineComment) -> ReviewComment:
    request = ReviewComment(path=comment.path, body=comment.body, line=comment.line, side="RIGHT")
    if comment.start_line < comment.line:
        request["start_line"], request["start_side"] = comment.start_line, "RIGHT"
    return request
