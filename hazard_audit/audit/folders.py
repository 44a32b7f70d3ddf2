"""Which checkout an audit's paths belong to, and which folders hold none of a project's own code."""

import fnmatch
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from hazard_audit.audit.options import AuditOptions
from hazard_audit.common.errors import UserError
from hazard_audit.compiler.pin import find_checkout_root, may_be_root
from hazard_audit.source.preprocess import layout

INSTALLED_COMPILER = "an installed sfpi compiler, whose library is modelled instead"
TOLD_BY_NAME = _HIDDEN, _FIRMWARE = "a hidden folder", "pre-compiled firmware"


def is_excluded(path: str, globs: Collection[str]) -> bool:
    """Whether a glob matches the path or one of its folders."""
    parts = path.split("/")
    prefixes = ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
    patterns = [pattern.removeprefix("./").rstrip("/") for pattern in globs]
    patterns += [pattern.removeprefix("**/") for pattern in patterns]
    return any(fnmatch.fnmatchcase(prefix, pattern) for prefix in prefixes for pattern in patterns)


def why_foreign(folder: str, names: Collection[str]) -> str | None:
    """Why a folder that holds these names is not walked. One stray file is never enough."""
    own_name = os.path.basename(folder)
    if own_name.startswith("."):
        return _HIDDEN
    if "CMakeCache.txt" in names and "CMakeFiles" in names and "CMakeLists.txt" not in names:
        return "a CMake build folder"
    if ("pyvenv.cfg" in names or "conda-meta" in names) and ("bin" in names or "Scripts" in names):
        return "a Python environment"
    # Some 900 ELF files in a ttnn wheel, which take seconds each and whose sources lie beside them.
    if own_name == "pre-compiled" and os.path.basename(os.path.dirname(folder)) == "tt_metal":
        return _FIRMWARE
    if own_name == "sfpi" and os.path.isfile(os.path.join(folder, "include", "sfpi.h")):
        return INSTALLED_COMPILER
    return None


def given_paths(options: AuditOptions) -> list[str]:
    base = os.path.realpath(options.base)
    given = [os.path.normpath(os.path.join(base, path)) for path in options.paths]
    for path, written in zip(given, options.paths, strict=True):
        if not os.path.exists(path):
            raise UserError(f"{written}: no such file or folder")
    return given


def include_folders(options: AuditOptions) -> list[str]:
    found = [os.path.normpath(os.path.join(os.path.realpath(options.base), each)) for each in options.include_folders]
    for path, written in zip(found, options.include_folders, strict=True):
        if not os.path.isdir(path):
            raise UserError(f"-I {written}: no such folder")
    return found


def checkout_of(options: AuditOptions) -> Path | None:
    """The root of the checkout that the paths lie in, or else of the one that they hold."""
    given = given_paths(options)
    if options.tree:
        return _named_tree(options.tree, os.path.normpath(os.path.join(os.path.realpath(options.base), options.tree)))
    folders = {path if os.path.isdir(path) or os.path.islink(path) else os.path.dirname(path) for path in given}
    found = {root for folder in folders if (root := find_checkout_root(Path(folder)))}
    found = found or {root for path in given for root in _checkouts_below(path, options)}
    roots = {os.path.realpath(root): root for root in sorted(found)}
    if len(roots) > 1:
        raise UserError(
            f"the paths lie in different checkouts ({' and '.join(sorted(roots)[:2])}); audit one at a time"
        )
    return next(iter(roots.values()), None)


def _named_tree(written: Path, path: str) -> Path:
    if not os.path.isdir(path):
        raise UserError(f"--tree {written}: no such folder")
    if root := find_checkout_root(Path(os.path.realpath(path))):
        return root
    raise UserError(f"--tree {written}: this is neither a tt-metal checkout nor an installed ttnn")


def _checkouts_below(start: str, options: AuditOptions) -> Iterator[Path]:
    base = os.path.realpath(options.base)
    for folder, children, files in os.walk(start):
        names = {*children, *files}
        if folder != start and (
            why_foreign(folder, names)
            or layout.is_test(f"{os.path.basename(folder)}/")
            or (options.excludes and is_excluded(Path(os.path.relpath(folder, base)).as_posix(), options.excludes))
        ):
            children.clear()
        elif may_be_root(names) and (root := find_checkout_root(Path(folder))):
            children.clear()
            yield root


def home_of_loose_files(given: list[str]) -> str:
    """The folder around them all; or above one that names their architecture, so that their keys hold its name."""
    common = Path(os.path.commonpath([path if os.path.isdir(path) else os.path.dirname(path) for path in given]))
    for folder in (common, *common.parents):
        # A clone or a user may be called anything.
        if os.path.lexists(folder / ".git") or str(folder) == os.path.expanduser("~"):
            break
        if layout.folder_arches(f"{folder.name}/"):
            return str(folder.parent)
    return str(common)
