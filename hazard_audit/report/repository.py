"""GitHub wants paths from the repository's root with links resolved, wherever the command was run."""

import os
from functools import cache
from pathlib import Path


class RepositoryPaths:
    def __init__(self, base: Path) -> None:
        """`base` is the folder that the report's paths start from."""
        self._base = Path(os.path.realpath(base))
        self._root = _repository_around(self._base)
        self.of = cache(self._of)

    def _of(self, path: str) -> Path:
        """Absolute only for a file that is in no repository and not under the base."""
        real = Path(os.path.realpath(self._base / path))
        if self._root and real.is_relative_to(self._root):
            return real.relative_to(self._root)
        root = _repository_around(real.parent) or self._base
        return real.relative_to(root) if real.is_relative_to(root) else real


def _repository_around(folder: Path) -> Path | None:
    return next((parent for parent in (folder, *folder.parents) if os.path.exists(parent / ".git")), None)
