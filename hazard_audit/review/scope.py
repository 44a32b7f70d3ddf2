"""Which paths a run covers. What lies outside is neither fixed nor unused: it was not looked at."""

import os
from pathlib import Path

from hazard_audit.audit.folders import is_excluded
from hazard_audit.audit.options import AuditOptions
from hazard_audit.audit.results import Audit
from hazard_audit.source.preprocess.layout import is_test


def relative(path: Path, start: Path) -> str:
    return Path(os.path.relpath(path, start)).as_posix()


def covers(options: AuditOptions, path: str) -> bool:
    """Whether the run would audit a file at `path`, which is relative to `options.base` and need not exist."""
    if is_excluded(path, options.excludes):
        return False
    routes = (relative(options.base / path, options.base / given) for given in options.paths)
    return any(route.partition("/")[0] != ".." and (options.include_tests or not is_test(route)) for route in routes)


def is_unread(audit: Audit, path: str) -> bool:
    """Whether the file, or a folder around it, could not be read or was passed over."""
    gaps = (*audit.coverage.skipped_files, *audit.coverage.left_out)
    return any(gap.path in (path, ".") or path.startswith(f"{gap.path}/") for gap in gaps)
