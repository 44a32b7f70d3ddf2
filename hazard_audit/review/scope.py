"""Which paths a run covers. What lies outside is neither fixed nor unused: it was not looked at."""

import os
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from hazard_audit.audit.options import AuditOptions
from hazard_audit.source.layout import is_test


def relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def is_excluded(path: str, globs: Collection[str]) -> bool:
    """As the audit reads its `excludes`."""
    places = [place for place in (path, *map(str, PurePosixPath(path).parents)) if place != "."]
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in globs]
    patterns += [pattern.removeprefix("**/") for pattern in patterns]
    return any(fnmatchcase(place, pattern) for place in places for pattern in patterns)


def covers(options: AuditOptions, path: str) -> bool:
    """Whether the run would audit a file at `path`, which is relative to `options.base` and need not exist."""
    if is_excluded(path, options.excludes):
        return False
    routes = (relative(options.base / path, options.base / given) for given in options.paths)
    return any(route.partition("/")[0] != ".." and (options.include_tests or not is_test(route)) for route in routes)
