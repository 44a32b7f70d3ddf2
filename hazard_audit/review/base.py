"""Audits the base revision, and tells which findings are new and which were fixed."""

import os
import shlex
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis.findings import Finding
from hazard_audit.audit.discovery import Workspace
from hazard_audit.audit.folders import checkout_of
from hazard_audit.audit.incremental import IncrementalAudit, Progress
from hazard_audit.audit.options import AuditOptions, rules_for
from hazard_audit.audit.results import Audit
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.common.files import read_bytes
from hazard_audit.compiler.pin import PIN_PATHS
from hazard_audit.compiler.table import ResolvedRules
from hazard_audit.review.git import Repository
from hazard_audit.review.identity import AuditedCode
from hazard_audit.review.matching import match
from hazard_audit.review.reverted import Reversal
from hazard_audit.review.scope import covers, is_unread, relative
from hazard_audit.review.snapshot import Snapshot
from hazard_audit.review.widening import is_wider
from hazard_audit.source.preprocess.layout import is_test


class BaseTree(Struct, frozen=True):
    """The base revision on disk. `folder` is the counterpart of the head's `AuditOptions.base`."""

    revision: str
    commit: str
    snapshot: Snapshot
    folder: Path
    head_folder: Path  # absolute
    versioned: Path  # the head's folder whose history this is
    ignored: Collection[Path] = ()
    reverted: Workspace | None = None  # the head's files as they were; then only what is required is on disk

    def tracks(self, path: Path) -> bool:
        path = Path(os.path.realpath(path.parent), path.name)
        return path.is_relative_to(self.versioned) and not any(each in self.ignored for each in (path, *path.parents))

    def earlier(self, path: Path) -> Path:
        """Where a file of the head is at the base, which may lack it. One that git does not track is unchanged."""
        if not self.tracks(path):
            return path
        route = relative(Path(os.path.realpath(path.parent), path.name), self.head_folder)
        counterpart = Path(os.path.normpath(self.folder / route))
        self.snapshot.require(counterpart)
        return counterpart


class Comparison(Struct, frozen=True):
    base: AuditedCode | None = None  # None: it has nothing to audit
    pairs: dict[int, int] = field(default_factory=dict)  # from the head's findings to the base's, by index
    fixed: tuple[Finding, ...] = ()


def find_repository(options: AuditOptions) -> Repository:
    paths = [Path(os.path.realpath(options.base / path)) for path in options.paths]
    try:
        return Repository.around(Path(os.path.commonpath(paths)))
    except UserError as error:
        raise UserError(f"--base needs every path to be in one git repository\n{error}") from error


@contextmanager
def exported_base(
    repository: Repository, revision: str, commit: str, options: AuditOptions, head: Audit, workspace: Workspace
) -> Iterator[BaseTree]:
    root = (options.base / head.root).resolve() if head.root else repository.top
    outermost = root if repository.top.is_relative_to(root) else repository.top
    with tempfile.TemporaryDirectory(prefix="hazard-audit-") as temporary:

        def counterpart(path: Path) -> Path:
            # The whole path is kept: the names of a file's folders tell its architecture.
            return Path(os.path.realpath(temporary), path.relative_to(path.anchor))

        # Assembly and ELF files are known by their content, and can have any name.
        names = {Path(path).name for path in {site.path for site in head.sites}}
        snapshot = Snapshot(counterpart(outermost), names, options.defines)
        ignored = repository.ignored_paths()
        prefix = "" if outermost == repository.top else f"{relative(repository.top, outermost)}/"
        for submodule in snapshot.add_commit(repository, commit, prefix, without=repository.files_left_out()):
            _report_missing(outermost / submodule.path, submodule.object_id, revision, head)
        reverted = Reversal(workspace, snapshot, outermost, repository.top, ignored).workspace(options)
        if reverted is None:
            snapshot.add_code()
            for path in _unversioned_inputs(repository, ignored, workspace, outermost):
                if (name := relative(path, outermost)) not in snapshot.files:
                    snapshot.add_file(name, read_bytes(path))
        for name in snapshot.create_links():  # this is the user's own tree, so its links may lead anywhere
            (snapshot.folder / name).symlink_to((outermost / name).parent / snapshot.links[name])
        folder = counterpart(options.base.resolve())
        folder.mkdir(parents=True, exist_ok=True)
        # A path that reaches the repository through a link must name the same files at the base.
        for given in (Path(os.path.abspath(options.base / path)) for path in options.paths):
            link, target = counterpart(given), counterpart(given.resolve())
            if not link.exists() and target.exists() and link.resolve() == link:
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
        yield BaseTree(revision, commit, snapshot, folder, options.base.resolve(), repository.top, ignored, reverted)


def _report_missing(submodule: Path, commit: str, revision: str, head: Audit) -> None:
    """One that is not checked out is missing on both sides, which is fair."""
    if (submodule / ".git").exists():
        raise UserError(
            f"the submodule {submodule} lacks the commit that it has at {revision}\n"
            f"Fetch it: git -C {shlex.quote(str(submodule))} fetch origin {commit}"
        )
    if not submodule.is_dir() or any(submodule.iterdir()):
        head.warnings.append(f"{submodule} is a submodule at {revision}, so code from it counts as new")


def _unversioned_inputs(
    repository: Repository, ignored: set[Path], workspace: Workspace, outermost: Path
) -> Iterator[Path]:
    """What the audit reads but git ignores, or keeps in the repository around this one. It counts as unchanged."""
    if not ignored and outermost == repository.top:
        return
    home = os.path.realpath(workspace.home)
    for key in (*workspace.files, *workspace.compiled, *PIN_PATHS):
        path = Path(os.path.normpath(os.path.join(home, key)))
        is_unversioned = not path.is_relative_to(repository.top) or not ignored.isdisjoint((path, *path.parents))
        if is_unversioned and path.is_relative_to(outermost) and path.is_file():
            yield path


def compare(head: AuditedCode, auditor: IncrementalAudit, tree: BaseTree, progress: Progress | None) -> Comparison:
    """`auditor` is the head's."""
    options, base = auditor.options, _audit_base(head.audit, auditor, tree, progress)
    if base is None:
        return Comparison()
    base_code = AuditedCode(base, options.base, tree.earlier) if tree.reverted else AuditedCode(base, tree.folder)
    earlier = base_code.identities
    pairs = match(earlier, head.identities, head.holds, base_code.holds)
    pairs = {new: old for new, old in pairs.items() if not is_wider(head.audit.findings[new], base.findings[old])}
    matched = set(pairs.values())
    # A finding that gave way to another on the same producer, even an UNCERTAIN one, was not fixed.
    troubled = {
        (new.path, new.function, new.producer, new.occurrence, new.arch)
        for index, new in enumerate(head.identities)
        if index not in pairs
    }
    fixed = (
        finding
        for index, (finding, old) in enumerate(zip(base.findings, earlier, strict=True))
        if index not in matched
        and not finding.in_library
        and (old.path, old.function, old.producer, old.occurrence, old.arch) not in troubled
        and covers(options, old.path)
        and not is_unread(head.audit, old.path)
    )
    return Comparison(base_code, pairs, tuple(fixed))


def _options_at_base(head: Audit, options: AuditOptions, tree: BaseTree) -> AuditOptions | None:
    """None if it has none of the paths."""
    paths = [Path(relative(options.base / path, options.base)) for path in options.paths]
    paths = [path for path in paths if (tree.folder / path).exists()] + _possible_origins(head, options, tree)
    if not paths:
        return None
    fence = options.fence and tree.snapshot.folder
    library = options.tree and _folder_at_base(options.tree, tree)
    searched = tuple(_folder_at_base(each, tree) for each in options.include_folders)
    return replace(options, paths=tuple(paths), base=tree.folder, fence=fence, tree=library, include_folders=searched)


def _audit_base(head: Audit, auditor: IncrementalAudit, tree: BaseTree, progress: Progress | None) -> Audit | None:
    """None if the base has nothing to audit."""
    options = auditor.options if tree.reverted else _options_at_base(head, auditor.options, tree)
    if options is None:
        return None
    try:
        rules = _base_rules(options, tree)
        base = IncrementalAudit(options, rules, auditor.store, tree.reverted, auditor.tree).audit(progress=progress)
    except NoVerdictError:
        return None
    except UserError as error:
        head.warnings.append(f"every finding counts as new, because {tree.revision} cannot be audited: {error}")
        return None
    if base.rules.table is None:
        problem = (base.rules.problem or "").replace(str(tree.snapshot.folder), tree.revision)
        raise NoVerdictError(f"cannot compare with {tree.revision}: {problem}")
    return base


def _folder_at_base(folder: Path, tree: BaseTree) -> Path:
    """One that the base lacks, such as an installed package, is unchanged."""
    now = Path(os.path.realpath(tree.head_folder / folder))
    then = Path(os.path.normpath(tree.folder / relative(now, tree.head_folder)))
    return then if tree.tracks(now) and then.is_dir() else now


def _base_rules(options: AuditOptions, tree: BaseTree) -> ResolvedRules:
    """A change that moves the pin brings a new saved table, which does not hold for the base."""
    root = checkout_of(options)
    for saved in filter(Path.is_file, (tree.earlier(options.rules), options.rules) if options.rules else ()):
        if (rules := rules_for(replace(options, rules=saved), root)).table:
            return rules
    return rules_for(replace(options, rules=None), root)


def _possible_origins(head: Audit, options: AuditOptions, tree: BaseTree) -> list[Path]:
    """A file that is new in the audited paths may have moved there from outside them."""
    arrivals = {found.producer.path for found in head.findings}
    suffixes = {Path(path).suffix for path in arrivals if not (tree.folder / path).exists()}
    candidates = (tree.snapshot.folder / path for path in sorted(tree.snapshot.files) if Path(path).suffix in suffixes)
    paths = (relative(path, tree.folder) for path in candidates)
    deleted = (path for path in paths if not (options.base / path).exists())
    # A test would bring callers that the head's audit did not see.
    return [Path(path) for path in deleted if not covers(options, path) and not is_test(path)]
