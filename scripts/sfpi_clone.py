"""Reads a git clone of tenstorrent/sfpi."""

import re
import subprocess
from pathlib import Path


def git(clone: Path, *arguments: str) -> bytes:
    return subprocess.run(["git", "-C", str(clone), *arguments], capture_output=True, check=True).stdout


def version_key(tag: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", tag)]


def release_tags(clone: Path) -> list[str]:
    """Oldest first. A tag with a suffix is a branch build, not a release."""
    tags = git(clone, "tag").decode().split()
    return sorted((tag for tag in tags if re.fullmatch(r"v?\d+\.\d+\.\d+", tag)), key=version_key)


def tree_entries(clone: Path, tag: str, *paths: str) -> list[str]:
    """The object names of those paths that exist at the tag: a blob, or a submodule's commit."""
    return [line.split()[2] for line in git(clone, "ls-tree", tag, "--", *paths).decode().splitlines()]
