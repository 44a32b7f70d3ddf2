"""Puts a pull request's head and merge base on disk: from a clone where it has them, and otherwise from GitHub."""

import gzip
import tarfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.review.git import Repository, TreeEntry
from hazard_audit.review.pull.client import ChangedFile, PullClient
from hazard_audit.review.snapshot import Snapshot

MAX_FILE_BYTES = 100 << 20  # GitHub's own limit
MAX_SINGLE_DOWNLOADS = 20  # beyond that, one archive spares the rate limit


class PullTrees:
    def __init__(self, client: PullClient, clone: Repository | None) -> None:
        self._client = client
        self._clone = clone
        self.pull = client.pull()
        self._on_disk: dict[str, Path] = {}  # the base's files, by object id
        self._started: set[tuple[str, str]] = set()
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

    def write(self, folder: Path, defines: Collection[str]) -> tuple[Snapshot, Snapshot]:
        """The merge base and the head."""
        base, head = Snapshot(folder / "base", defines=defines), Snapshot(folder / "head", defines=defines)
        entries = self._add_commit(base, self.merge_base)
        base.add_code()
        base.create_links()
        self._on_disk = {entry.object_id: base.folder / entry.path for entry in entries if entry.path in base.files}
        self._add_commit(head, self.pull.head)
        head.add_code()
        self.warnings += [f"{path} is a link that leaves the repository: not followed" for path in head.create_links()]
        return base, head

    def _add_commit(self, snapshot: Snapshot, commit: str) -> list[TreeEntry]:
        if self._clone and self._clone.commit(commit):
            entries, submodules = self._clone.tree(commit), snapshot.add_commit(self._clone, commit)
        else:
            entries = self._download(snapshot, self._client.reference.repository, commit)
            submodules = [entry for entry in entries if entry.is_submodule]
        # Older tt-metal keeps its kernels in a submodule. Its other submodules are large and hold none.
        for path in (entry.path for entry in submodules):
            if "llk" in path.lower() and (found := self._client.submodule(commit, path)):
                self._download(snapshot, *found, prefix=f"{path}/")
            elif commit == self.pull.head:
                self.warnings.append(f"the submodule {path} was not audited")
        return entries

    def _download(self, snapshot: Snapshot, repository: str, commit: str, prefix: str = "") -> list[TreeEntry]:
        entries = self._client.tree(repository, commit)
        snapshot.add_tree(entries, partial(self._contents, repository, commit), prefix)
        return entries

    def _contents(
        self, repository: str, commit: str, entries: Sequence[TreeEntry]
    ) -> Iterator[tuple[TreeEntry, bytes]]:
        """The listing decides, because `.gitattributes` can leave a file out of an archive, or alter it there."""
        missing = {}
        for entry in entries:
            if entry.object_id in self._on_disk:
                yield entry, self._on_disk[entry.object_id].read_bytes()
            else:
                missing[entry.path] = entry
        # A first commit is fetched whole. Later, only what differs or turns out to be included is missing.
        is_first = (repository, commit) not in self._started
        self._started.add((repository, commit))
        if len(missing) > MAX_SINGLE_DOWNLOADS or (is_first and missing and not self._on_disk):
            for path, data in self._archived(repository, commit, missing):
                if missing[path].is_checked_out_as(data):
                    yield missing.pop(path), data
        for entry in missing.values():
            yield entry, self._client.blob(repository, entry.object_id, entry.path)

    def _archived(self, repository: str, commit: str, wanted: Collection[str]) -> Iterator[tuple[str, bytes]]:
        name = f"the archive of {repository} at {commit[:10]}"
        try:
            with self._client.archive(repository, commit) as stream, gzip.GzipFile(fileobj=stream) as unpacked:
                with tarfile.open(fileobj=unpacked, mode="r|") as archive:
                    for member in archive:
                        if (path := member.name.partition("/")[2]) not in wanted:
                            continue
                        if member.size > MAX_FILE_BYTES:
                            raise UserError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
                        if member.issym():
                            yield path, member.linkname.encode(errors="surrogateescape")
                        elif member.isfile() and (content := archive.extractfile(member)):
                            yield path, content.read()
                # tarfile takes a cut between two files for the end. gzip's checksum, which comes last, does not.
                while unpacked.read(1 << 16):
                    pass
        except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise UserError(f"{name} is damaged or cut off; run the audit again") from error
