"""What the running command has read: no output may replace it, and an encoding that was guessed is named."""

import contextlib
import os
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.suffixes import has_code_suffix

_OTHER_SOURCES = (".py", ".sh", ".cu", ".cuh", ".cce", ".def", ".ld", ".cmake")
_PROJECT_FILES = ("hazard-audit.toml", "sfpi-version", "CMakeLists.txt", "Makefile")
_ENCODING_NAMES = {"gb2312": "GBK", "cp1252": "Windows-1252", "latin_1": "Latin-1"}

_files: set[tuple[int, int]] = set()  # by device and inode, so that no link or spelling gets around it
_guesses: dict[str, str] = {}


def reset() -> None:
    _files.clear()
    _guesses.clear()


def note_read(status: os.stat_result) -> None:
    _files.add((status.st_dev, status.st_ino))


def protect(path: Path) -> None:
    """For an input that this run may have no need to open."""
    with contextlib.suppress(OSError):
        note_read(path.stat())


def disown(path: Path) -> None:
    """For a file that was opened only to learn that it is no input, such as the last run's report."""
    with contextlib.suppress(OSError):
        status = path.stat()
        _files.discard((status.st_dev, status.st_ino))
    _guesses.pop(str(path), None)


def require_replaceable(output: Path) -> None:
    if not os.path.isfile(output):
        return
    status = output.stat()
    if (status.st_dev, status.st_ino) in _files:
        raise UserError(f"{output}: this file is an input, so the output will not replace it")
    for name in (output.name, os.path.basename(os.path.realpath(output))):
        if has_code_suffix(name) or name.lower().endswith(_OTHER_SOURCES) or name in _PROJECT_FILES:
            raise UserError(f"{output}: this is a source or project file, so the output will not replace it")


def note_encoding(name: object, encoding: str) -> None:
    if encoding in _ENCODING_NAMES:
        _guesses[str(name)] = _ENCODING_NAMES[encoding]


def guess_warnings() -> list[str]:
    return [
        f"{name}: not UTF-8, so it was read as {encoding}; if its text looks wrong, save it as UTF-8"
        for name, encoding in sorted(_guesses.items())
    ]
