"""Finds a checkout's root, and the sfpi version that it pins."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_text

_PIN_FOLDERS = ("tt_metal/", "tt_metal/tt-llk/tests/", "tt_metal/third_party/tt_llk/tests/", "", "tests/")
# Relative to a checkout's root. Where two disagree, the earlier one wins.
PIN_PATHS: tuple[str, ...] = tuple(
    folder + name for folder in _PIN_FOLDERS for name in ("sfpi-version", "sfpi-version.sh")
)
VERSION = re.compile(r"[A-Za-z0-9](?!.*\.\.)[A-Za-z0-9._+-]{0,99}")

_PIN_LIMIT = 1 << 20
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:(?:export|readonly|local|declare(?:[ \t]+-\w+)?)[ \t]+)?sfpi_version[ \t]*=[ \t]*"""
    r"""(?:'([^'\n]*)'|"([^"\n]*)"|([^\s;#]*))""",
    re.MULTILINE,
)
_LLK_PLACES_IN_METAL = (("tt_metal", "tt-llk"), ("tt_metal", "third_party", "tt_llk"))


class Pin(Struct, frozen=True):
    """`version` and `path` are None when no file names a version."""

    version: str | None
    path: Path | None
    warnings: tuple[str, ...] = ()


def find_checkout_root(path: Path) -> Path | None:
    """The outermost tt-metal, ttnn or tt-llk root around `path`, within its git repository."""
    # A link into a checkout belongs to that checkout, unless the link itself lies in one.
    for start in dict.fromkeys((Path(os.path.abspath(path)), Path(os.path.realpath(path)))):
        if os.path.isdir(start / "ttnn/tt_metal") and not os.path.isdir(start / "tt_metal"):
            return start / "ttnn"
        if root := _outermost_root(start):
            # Seen through a link, tt_metal/ looks like a root because it holds a pin.
            real = Path(os.path.realpath(root))
            return real.parent if root.is_symlink() and real.name == "tt_metal" else root
    return None


def _outermost_root(start: Path) -> Path | None:
    root = None
    for folder in (start, *start.parents):
        # Beyond a root, only a folder whose own tree holds it counts: a neighbouring clone does not.
        if _is_root(folder) and (root is None or _is_part_of(root, folder)):
            root = folder
        if os.path.lexists(folder / ".git") and not _is_llk_submodule(folder):
            break
    return root


def may_be_root(names: Collection[str]) -> bool:
    """A quick test on what a folder holds, which every root passes."""
    return any(name.startswith(("tt_metal", "tt_llk_", "sfpi-version")) or name == "tests" for name in names)


def _is_root(folder: Path) -> bool:
    return (
        _holds_metal(folder)
        or any(os.path.isfile(folder / place) for place in PIN_PATHS)
        or any(os.path.isdir(child) for child in _children(folder) if child.name.startswith("tt_llk_"))
    )


def _holds_metal(folder: Path) -> bool:
    """tt-metal has further folders named tt_metal, under tests/ and docs/; the outermost one decides."""
    return os.path.isdir(folder / "tt_metal") and not os.path.lexists(folder / "tt_metal/.git")


def _is_part_of(inner: Path, outer: Path) -> bool:
    return inner.relative_to(outer).parts[0] in ("tt_metal", "tests", "ttnn", "docs", "models", "tt-train", "tools")


def _children(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _is_llk_submodule(folder: Path) -> bool:
    return any(folder.parts[-len(place) :] == place for place in _LLK_PLACES_IN_METAL)


def read_pin(root: Path) -> Pin:
    """The version that the checkout pins. If the leading pin file is unusable, a lesser one does not stand in."""
    paths = [root / place for place in PIN_PATHS if os.path.lexists(root / place)]
    versions: dict[Path, str] = {}
    warnings = []
    for path in paths:
        try:
            versions[path] = _pinned_version(path)
        except UserError as error:
            warnings.append(str(error))
    if not paths or paths[0] not in versions:
        return Pin(None, None, tuple(warnings))
    version = versions[paths[0]]
    warnings += [
        f"the pins disagree: {paths[0].relative_to(root).as_posix()} says sfpi {version} and "
        f"{path.relative_to(root).as_posix()} says {other}; {version} wins"
        for path, other in versions.items()
        if other != version
    ]
    return Pin(version, paths[0], tuple(warnings))


def _pinned_version(path: Path) -> str:
    text = read_text(path, _PIN_LIMIT)
    if re.search("^<{7} ", text, re.MULTILINE):
        raise UserError(f"{path}: has an unresolved merge conflict")
    assignments = _ASSIGNMENT.findall(text)
    if not assignments:
        raise UserError(f"{path}: no sfpi_version=... line")
    version = "".join(assignments[-1]).strip()  # as in a shell, the last one holds
    if not VERSION.fullmatch(version):
        raise UserError(f"{path}: sfpi_version is {version[:100]!r}, which is not a release tag")
    return version
