"""Reads the compiler's sources from a folder."""

import os
import subprocess
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_bytes
from hazard_audit.compiler.sources import DESCRIPTION, MAX_FILE_BYTES, TENSIX_FOLDER
from hazard_audit.compiler.store import COMMIT


class SourceTree:
    """An sfpi-gcc tree, or an sfpi checkout that has it as `gcc/`."""

    def __init__(self, folder: Path) -> None:
        if not os.path.isdir(folder):
            raise UserError(f"--gcc-src {folder}: not a folder")
        roots = [root for root in (folder, folder / "gcc") if os.path.isfile(root / DESCRIPTION)]
        if not roots:
            raise UserError(f"--gcc-src {folder}: holds no {DESCRIPTION}; give the root of an sfpi-gcc tree")
        self._root = roots[0]

    def read(self, path: str) -> bytes | None:
        return read_bytes(self._root / path, MAX_FILE_BYTES) if os.path.isfile(self._root / path) else None

    def neighbours(self) -> list[str]:
        return os.listdir(self._root / TENSIX_FOLDER)

    def commit(self) -> str | None:
        """The checked-out commit, if the tree is a git checkout whose Tensix files are unchanged."""
        if not os.path.lexists(self._root / ".git"):
            return None
        commit = (self._git("rev-parse", "HEAD") or "").strip()
        is_clean = self._git("status", "--porcelain", "--", TENSIX_FOLDER) == ""
        return commit if is_clean and COMMIT.fullmatch(commit) else None

    def _git(self, *arguments: str) -> str | None:
        # Inside a git hook, GIT_DIR and its kin point at the repository that is being audited.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-C", str(self._root), *arguments]
        try:
            done = subprocess.run(command, capture_output=True, check=True, env=environment, timeout=60)
        except (OSError, subprocess.SubprocessError):
            return None
        return done.stdout.decode(errors="replace")
