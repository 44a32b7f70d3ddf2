"""Which paths a run covers. What lies outside is neither fixed nor unused: it was not looked at."""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from hazard_audit.audit.options import AuditOptions


def relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def is_excluded(path: str, globs: Collection[str]) -> bool:
    places = [str(place) for place in (path, *PurePosixPath(path).parents)]
    return any(fnmatchcase(place, pattern.rstrip("/")) for place in places if place != "." for pattern in globs)


def covers(options: AuditOptions, path: str) -> bool:
    """Whether the run would audit a file at `path`, which is relative to `options.base` and need not exist."""
    if is_excluded(path, options.excludes):
        return False
    routes = (relative(options.base / path, options.base / given).split("/") for given in options.paths)
    return any(route[0] != ".." and (options.include_tests or "tests" not in route[:-1]) for route in routes)
