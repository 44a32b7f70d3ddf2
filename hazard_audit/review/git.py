"""Reads commits from a git repository. Nothing here writes to it."""

import hashlib
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_bytes

# git sets these for its hooks. They would point every call, a submodule's too, at the hook's repository.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_DISTRUSTING = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")  # of a file's size and time alone


class GitError(UserError):
    pass


class TreeEntry(NamedTuple):
    mode: str
    object_id: str
    path: str

    @property
    def is_link(self) -> bool:
        return self.mode == "120000"

    @property
    def is_folder(self) -> bool:
        return self.mode.lstrip("0") == "40000"

    @property
    def is_submodule(self) -> bool:
        return self.mode == "160000"

    def is_of(self, data: bytes) -> bool:
        kind = hashlib.sha1 if len(self.object_id) == 40 else hashlib.sha256
        name = kind(b"blob %d\0" % len(data), usedforsecurity=False)
        name.update(data)
        return name.hexdigest() == self.object_id

    def is_checked_out_as(self, data: bytes) -> bool:
        """Line ends may differ."""
        return self.is_of(data) or self.is_of(data.replace(b"\r\n", b"\n"))


class Repository:
    def __init__(self, top: Path) -> None:
        self.top = top

    @classmethod
    def around(cls, path: Path) -> "Repository":
        folder = next(place for place in (path, *path.parents) if place.is_dir())
        return cls(Path(cls(folder)._run("rev-parse", "--show-toplevel").removesuffix("\n")))

    def commit(self, revision: str) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def common_ancestor(self, one: str, other: str) -> str | None:
        return self._ask("merge-base", one, other)

    def merge_base(self, revision: str) -> str:
        """Of `revision` and HEAD. If it is out of reach, the error says what to fetch."""
        theirs, ours = self.commit(revision), self.commit("HEAD")
        if ours is None and revision == "HEAD":  # a hook, before the first commit
            return self._empty_tree()
        if theirs and ours and (ancestor := self.common_ancestor(theirs, ours)):
            return ancestor
        problem = f"{revision} and HEAD have no common ancestor" if theirs else f"there is no revision {revision}"
        is_shallow = self._ask("rev-parse", "--is-shallow-repository") == "true"
        if is_shallow:
            raise GitError(
                f"{self.top}: {problem} in this shallow clone\n"
                f"Fetch the history: {self._fetch_command(revision, '--unshallow')}\n"
                "In GitHub Actions, set `fetch-depth: 0` on actions/checkout."
            )
        hint = "" if theirs else f"\nIf it exists on the remote: {self._fetch_command(revision)}"
        raise GitError(f"{self.top}: {problem}{hint}")

    def _fetch_command(self, revision: str, *flags: str) -> str:
        """A single-branch clone fetches another branch only when given the whole refspec."""
        remotes = self._run("remote").split()
        name = revision.partition("~")[0].partition("^")[0]
        remote, _, branch = name.partition("/")
        if remote in remotes and branch:
            source = [remote, f"+refs/heads/{branch}:refs/remotes/{name}"]
        else:
            source = ["origin" if "origin" in remotes or not remotes else remotes[0]]
            if self.commit(name) is None:
                is_commit_id = len(name) >= 7 and all(digit in "0123456789abcdef" for digit in name)
                source.append(name if is_commit_id else f"{name}:{name}")
        return " ".join(["git", "fetch", *flags, *source])

    def remote_urls(self) -> list[str]:
        return [line.split("\t")[-1].rpartition(" (")[0] for line in self._run("remote", "--verbose").splitlines()]

    def tree(self, commit: str) -> list[TreeEntry]:
        entries = []
        for record in self._records("ls-tree", "-r", "--full-tree", commit):
            details, _, path = record.partition("\t")
            mode, _, object_id = details.split()
            entries.append(TreeEntry(mode, object_id, path))
        return entries

    def ignored_paths(self) -> set[Path]:
        """A folder stands for all that is in it."""
        listed = self._records("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return {self.top / path for path in listed}

    def changed_since(self, commit: str) -> list[Path]:
        """In the working tree and its submodules, with the files that git has not been told of, or told to trust."""
        listing = "-z", "--name-only", "--no-renames", "--ignore-submodules=none"
        differing = self._run(*_DISTRUSTING, "diff", *listing, commit, "--").split("\0")[:-1]
        changed = []
        for path in (*differing, *self._records("ls-files", "--others", "--exclude-standard")):
            inner = Repository(self.top / path)
            if os.path.lexists(inner.top / ".git") and not inner.top.is_symlink():
                then = self._ask("rev-parse", "--verify", "--quiet", f"{commit}:{path}")
                changed += inner.changed_since((then and inner.commit(then)) or inner._empty_tree())
            else:
                changed.append(inner.top)
        return changed + self._changed_though_trusted(commit)

    def _changed_though_trusted(self, commit: str) -> list[Path]:
        """`git diff` does not look at a file that is marked `assume-unchanged` or `skip-worktree`."""
        marked = {record[2:] for record in self._records("ls-files", "-v") if record[0] == "S" or record[0].islower()}
        entries = (entry for entry in (self.tree(commit) if marked else ()) if entry.path in marked)
        present = ((entry, path) for entry in entries if (path := self.top / entry.path).is_file())
        return [path for entry, path in present if not entry.is_checked_out_as(read_bytes(path))]

    def _empty_tree(self) -> str:
        return self._run("hash-object", "-t", "tree", "--stdin").strip()

    def files_left_out(self) -> set[str]:
        """Tracked files that a sparse checkout does not hold."""
        skipped = (record[2:] for record in self._records("ls-files", "-t") if record.startswith("S "))
        return {path for path in skipped if not os.path.lexists(self.top / path)}

    def contents(self, entries: Sequence[TreeEntry]) -> Iterator[tuple[TreeEntry, bytes]]:
        """As stored: no filter or attribute of the repository is applied."""
        with tempfile.TemporaryFile() as requests:
            requests.write("".join(f"{entry.object_id}\n" for entry in entries).encode())
            requests.seek(0)
            with subprocess.Popen(
                ["git", "-C", self.top, "cat-file", "--batch", "--buffer"],
                stdin=requests,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_environment(),
            ) as process:
                assert process.stdout
                for entry in entries:
                    header = process.stdout.readline().split()
                    data = process.stdout.read(int(header[2]) + 1) if len(header) == 3 else b""
                    if not data or len(data) != int(header[2]) + 1:
                        raise GitError(f"{self.top}: git lacks the content of {entry.path}; run `git fetch --refetch`")
                    yield entry, data[:-1]

    def _records(self, command: str, *arguments: str) -> list[str]:
        return self._run(command, "-z", *arguments).split("\0")[:-1]

    def _ask(self, *arguments: str) -> str | None:
        try:
            return self._run(*arguments).strip()
        except GitError:
            return None

    def _run(self, *arguments: str) -> str:
        command = ["git", "-C", str(self.top), *arguments]
        try:
            done = subprocess.run(command, input=b"", capture_output=True, env=_environment(), check=False)
        except FileNotFoundError as error:
            raise GitError("git is not installed, or not on PATH") from error
        if done.returncode:
            raise GitError(f"{self.top}: {done.stderr.decode(errors='replace').strip().removeprefix('fatal: ')}")
        return os.fsdecode(done.stdout)


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    return inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
