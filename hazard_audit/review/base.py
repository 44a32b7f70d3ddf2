"""The base revision: which repository holds it, and its files."""

import os
import shlex
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from hazard_audit.audit.discovery import Workspace
from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_bytes
from hazard_audit.compiler.pin import PIN_PATHS
from hazard_audit.review.git import Repository
from hazard_audit.review.reverted import Reversal
from hazard_audit.review.scope import relative
from hazard_audit.review.snapshot import Snapshot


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
    warnings: Sequence[str] = ()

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


def find_repository(options: AuditOptions) -> Repository:
    paths = [Path(os.path.realpath(options.base / path)) for path in options.paths]
    try:
        return Repository.around(Path(os.path.commonpath(paths)))
    except UserError as error:
        raise UserError(f"--base needs every path to be in one git repository\n{error}") from error


@contextmanager
def exported_base(
    repository: Repository, revision: str, commit: str, options: AuditOptions, workspace: Workspace
) -> Iterator[BaseTree]:
    root = workspace.root.resolve() if workspace.root else repository.top
    outermost = root if repository.top.is_relative_to(root) else repository.top
    with tempfile.TemporaryDirectory(prefix="hazard-audit-") as temporary:

        def counterpart(path: Path) -> Path:
            # The whole path is kept: the names of a file's folders tell its architecture.
            return Path(os.path.realpath(temporary), path.relative_to(path.anchor))

        # Assembly and ELF files are known by their content, and can have any name.
        names = {Path(key).name for key in (*workspace.compiled, *workspace.named)}
        snapshot = Snapshot(counterpart(outermost), names, options.defines)
        ignored = repository.ignored_paths()
        prefix = "" if outermost == repository.top else f"{relative(repository.top, outermost)}/"
        missing = snapshot.add_commit(repository, commit, prefix, without=repository.files_left_out())
        warnings = [text for each in missing for text in _on_missing(outermost / each.path, each.object_id, revision)]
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
        yield BaseTree(
            revision, commit, snapshot, folder, options.base.resolve(), repository.top, ignored, reverted, warnings
        )


def _on_missing(submodule: Path, commit: str, revision: str) -> Iterator[str]:
    """One that is not checked out is missing on both sides, which is fair."""
    if (submodule / ".git").exists():
        raise UserError(
            f"the submodule {submodule} lacks the commit that it has at {revision}\n"
            f"Fetch it: git -C {shlex.quote(str(submodule))} fetch origin {commit}"
        )
    if not submodule.is_dir() or any(submodule.iterdir()):
        yield f"{submodule} is a submodule at {revision}, so code from it counts as new"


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
