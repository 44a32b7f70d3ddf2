"""Audits the base revision, and tells which findings are new and which were fixed."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.findings import Finding
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.audit.run import audit
from hazard_audit.common.errors import NoVerdictError, UserError
from hazard_audit.review.git import Repository
from hazard_audit.review.identity import AuditedCode
from hazard_audit.review.matching import match
from hazard_audit.review.scope import covers, relative
from hazard_audit.review.snapshot import Snapshot

Progress = Callable[[int, int], None] | None


class BaseTree(Struct, frozen=True):
    """The base revision on disk. `folder` is the counterpart of the head's `AuditOptions.base`."""

    revision: str
    commit: str
    snapshot: Snapshot
    folder: Path


def find_repository(options: AuditOptions) -> Repository:
    paths = [Path(os.path.realpath(options.base / path)) for path in options.paths]
    try:
        return Repository.around(Path(os.path.commonpath(paths)))
    except UserError as error:
        raise UserError(f"--base needs every path to be in one git repository\n{error}") from error


@contextmanager
def exported_base(
    repository: Repository, revision: str, commit: str, options: AuditOptions, head: Audit
) -> Iterator[BaseTree]:
    """What git does not track in this repository, but the audit reads, is taken as it is today."""
    root = Path(os.path.realpath(options.base / head.root)) if head.root else repository.top
    outermost = root if repository.top.is_relative_to(root) else repository.top
    with tempfile.TemporaryDirectory(prefix="hazard-audit-") as temporary:

        def counterpart(path: Path) -> Path:
            # The whole path is kept: the names of a file's folders tell its architecture.
            return Path(os.path.realpath(temporary), path.relative_to(path.anchor))

        snapshot = Snapshot(counterpart(outermost), [path.name for path in options.paths if path.name])
        prefix = "" if outermost == repository.top else f"{relative(repository.top, outermost)}/"
        missing = snapshot.add_commit(repository, commit, prefix, without=repository.files_left_out())
        for submodule in missing:
            if (outermost / submodule.path / ".git").exists():
                raise UserError(
                    f"the submodule {submodule.path} lacks the commit that {revision} has\n"
                    f"Fetch it: git -C {outermost / submodule.path} fetch origin {submodule.object_id}"
                )
            if not (outermost / submodule.path).is_dir() or any((outermost / submodule.path).iterdir()):
                head.warnings.append(f"{submodule.path} is a submodule at {revision}; code from it counts as new")
        untracked = [prefix + path for path in repository.ignored_files()]
        for path in [*untracked, *(_files_around(repository.top, outermost) if prefix else ())]:
            if snapshot.wants(path) and path not in snapshot.files and (outermost / path).is_file():
                snapshot.add_file(path, (outermost / path).read_bytes())
        for path in snapshot.create_links():  # this is the user's own tree, so its links may lead anywhere
            (snapshot.folder / path).symlink_to((outermost / path).parent / snapshot.links[path])
        folder = counterpart(Path(os.path.realpath(options.base)))
        folder.mkdir(parents=True, exist_ok=True)
        # A path that reaches the repository through a link must name the same files at the base.
        for given in (Path(os.path.abspath(options.base / path)) for path in options.paths):
            link, target = counterpart(given), counterpart(given.resolve())
            if not link.exists() and target.exists() and link.resolve() == link:
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
        yield BaseTree(revision, commit, snapshot, folder)


def _files_around(submodule: Path, checkout: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(checkout):
        subfolders[:] = [name for name in subfolders if name != ".git" and Path(folder, name) != submodule]
        yield from (relative(Path(folder, name), checkout) for name in names)


def compare(
    head: AuditedCode, options: AuditOptions, tree: BaseTree, progress: Progress
) -> tuple[set[int], tuple[Finding, ...]]:
    """The indexes of the head's findings that the base has too, and the base's findings that were fixed."""
    base = _audit_base(head.audit, options, tree, progress)
    if base is None:
        return set(), ()
    earlier = AuditedCode(base, tree.folder).identities
    pairs = match(earlier, head.identities, head.still_has, edits=True)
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
        and (old.path, old.function, old.producer, old.occurrence, old.arch) not in troubled
        and covers(options, old.path)
    )
    return set(pairs), tuple(fixed)


def _audit_base(head: Audit, options: AuditOptions, tree: BaseTree, progress: Progress) -> Audit | None:
    """None if the base has nothing to audit."""
    paths = [Path(relative(options.base / path, options.base)) for path in options.paths]
    paths = [path for path in paths if (tree.folder / path).exists()] + _possible_origins(head, options, tree)
    if not paths:
        return None
    gcc_src = options.gcc_src and options.gcc_src.absolute()
    try:
        base = audit(replace(options, paths=tuple(paths), base=tree.folder, gcc_src=gcc_src), progress)
    except NoVerdictError:
        return None
    except UserError as error:
        head.warnings.append(f"every finding counts as new, because {tree.revision} cannot be audited: {error}")
        return None
    if base.sites and base.rules.table is None:
        problem = (base.rules.problem or "").replace(str(tree.snapshot.folder), tree.revision)
        raise NoVerdictError(f"cannot compare with {tree.revision}: {problem}")
    return base


def _possible_origins(head: Audit, options: AuditOptions, tree: BaseTree) -> list[Path]:
    """A file that is new in the audited paths may have moved there from outside them."""
    arrivals = {found.producer.path for found in head.findings}
    suffixes = {Path(path).suffix for path in arrivals if not (tree.folder / path).exists()}
    candidates = (tree.snapshot.folder / path for path in sorted(tree.snapshot.files) if Path(path).suffix in suffixes)
    paths = (relative(path, tree.folder) for path in candidates)
    return [Path(path) for path in paths if not (options.base / path).exists() and not covers(options, path)]
