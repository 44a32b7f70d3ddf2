"""Puts a pull request's head and merge base on disk: from a clone where it has them, and otherwise from GitHub."""

import gzip
import re
import tarfile
import zlib
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_text
from hazard_audit.review.git import Repository
from hazard_audit.review.pull.client import ChangedFile, PullClient
from hazard_audit.review.snapshot import Snapshot

MAX_FILE_BYTES = 100 << 20  # GitHub's own limit
MAX_SINGLE_DOWNLOADS = 20  # beyond that, one archive spares the rate limit
_GITMODULES = ".gitmodules"
_ALSO = (".toml", ".json", _GITMODULES)  # the configuration and the baseline are the head's
_SUBMODULE_PATH = re.compile(r"^\s*path\s*=\s*(.*\S)", re.MULTILINE)


class PullTrees:
    def __init__(self, client: PullClient, clone: Repository | None) -> None:
        self._client = client
        self._clone = clone
        self.pull = client.pull()
        self.warnings: list[str] = []
        self.changed_files = self._list_changes()
        has_both = clone and clone.commit(self.pull.head) and clone.commit(self.pull.base)
        local = clone.common_ancestor(self.pull.base, self.pull.head) if clone and has_both else None
        self.merge_base = local or client.merge_base(self.pull)

    def _list_changes(self) -> list[ChangedFile]:
        files = self._client.changed_files()
        if self._client.pull().head != self.pull.head:
            raise UserError(f"{self._client.reference} got a new commit just now; run the audit again")
        if len(files) < self.pull.changed_files:
            self.warnings.append(
                f"GitHub lists only {len(files):,} of the {self.pull.changed_files:,} changed files; "
                "all are audited, but the others cannot get line comments"
            )
        return files

    def write(self, folder: Path) -> tuple[Snapshot, Snapshot]:
        """The merge base and the head."""
        base, head = Snapshot(folder / "base", _ALSO), Snapshot(folder / "head", _ALSO)
        self._add_commit(base, self.merge_base)
        if self._has(self.pull.head) or not self._add_as_changes(head, base):
            self._add_commit(head, self.pull.head)
        for snapshot, commit in ((base, self.merge_base), (head, self.pull.head)):
            self._add_llk_submodules(snapshot, commit)
        base.create_links()
        self.warnings += [f"{path} is a link that leaves the repository: not followed" for path in head.create_links()]
        return base, head

    def _has(self, commit: str) -> bool:
        return bool(self._clone and self._clone.commit(commit))

    def _add_commit(self, snapshot: Snapshot, commit: str) -> None:
        if self._clone and self._has(commit):
            snapshot.add_commit(self._clone, commit)
        else:
            self._add_archive(snapshot, self._client.reference.repository, commit)

    def _add_as_changes(self, head: Snapshot, base: Snapshot) -> bool:
        """Builds the head from the base and the changed files, if they tell the whole story."""
        files = self.changed_files
        touched = {path for file in files for path in (file.path, file.previous_path)}
        present = [file for file in files if file.status != "removed"]
        wanted = [file for file in present if head.wants(file.path)]
        if (
            len(files) < self.pull.changed_files
            or len(wanted) > MAX_SINGLE_DOWNLOADS
            or not all(file.blob for file in wanted)
            or not touched.isdisjoint([_GITMODULES, *_submodule_paths(base), *base.links])
            or any(_may_be_link(file) for file in present)
        ):
            return False
        gone = {file.path for file in files if file.status == "removed"}
        gone |= {file.previous_path for file in files if file.status == "renamed" and file.previous_path}
        head.add_snapshot(base, without=gone)
        for file in wanted:
            head.add_file(file.path, self._client.blob(file.blob or "", file.path))
        return True

    def _add_llk_submodules(self, snapshot: Snapshot, commit: str) -> None:
        """Older tt-metal keeps its kernels in a submodule. Its other submodules are large and hold none."""
        for path in _submodule_paths(snapshot):
            if f"{path}/" in snapshot.repositories:
                continue
            if "llk" not in path.lower():
                if commit == self.pull.head:
                    self.warnings.append(f"the submodule {path} was not audited")
            elif found := self._client.submodule(commit, path):
                self._add_archive(snapshot, *found, prefix=f"{path}/")

    def _add_archive(self, snapshot: Snapshot, repository: str, commit: str, prefix: str = "") -> None:
        snapshot.mark_repository(prefix)
        name = f"the archive of {repository} at {commit[:10]}"
        try:
            with self._client.archive(repository, commit) as stream, gzip.GzipFile(fileobj=stream) as unpacked:
                with tarfile.open(fileobj=unpacked, mode="r|") as archive:
                    for member in archive:
                        path = prefix + member.name.partition("/")[2]
                        if member.issym():
                            snapshot.links[path] = member.linkname
                        elif member.isfile() and snapshot.wants(path) and (content := archive.extractfile(member)):
                            if member.size > MAX_FILE_BYTES:
                                raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
                            snapshot.add_file(path, content.read())
                # tarfile takes a cut between two files for the end. gzip's checksum, which comes last, does not.
                while unpacked.read(1 << 16):
                    pass
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise UserError(f"{name} is damaged or cut off; run the audit again") from error


def _submodule_paths(snapshot: Snapshot) -> list[str]:
    if _GITMODULES not in snapshot.files:
        return []
    return _SUBMODULE_PATH.findall(read_text(snapshot.folder / _GITMODULES))


def _may_be_link(file: ChangedFile) -> bool:
    """The list gives no file modes. A link's content is one line without a line end."""
    patch = file.patch or ""
    return bool(re.match(r"@@ \S+ \+1 @@", patch)) and patch.endswith("\\ No newline at end of file")
