"""Writes a set of edited files whole or not at all.

Each is written in place, which is the only way to keep its owner, mode, hard links and extended attributes.
"""

import contextlib
import os
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.rewrite.files import StoredFile

_ENDING_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)
]


def write_all(files: Sequence[StoredFile]) -> None:
    """Raises `UserError`, with every file as it was. A signal to end takes effect once all are written."""
    distinct = _checked(files)
    with _signals_held():
        for index, file in enumerate(distinct):
            try:
                _overwrite(file.path, file.content)
            except OSError as error:
                damage = [complaint for each in distinct[: index + 1] if (complaint := _restore(each))]
                outcome = "".join(f"\n{each}" for each in damage) or ", so nothing was changed"
                raise UserError(f"{file.name}: cannot write: {error.strerror}{outcome}") from error


def _checked(files: Sequence[StoredFile]) -> list[StoredFile]:
    """One for each file, however many names it has."""
    distinct: dict[tuple[int, int], StoredFile] = {}
    for file in files:
        try:
            with file.path.open("r+b") as stream:
                status, stored = os.fstat(stream.fileno()), stream.read()
        except OSError as error:
            raise UserError(f"{file.name}: cannot write: {error.strerror}, so nothing was changed") from error
        if stored != file.original:
            raise UserError(f"{file.name}: changed during the audit, so nothing was written; run the command again")
        twin = distinct.setdefault((status.st_dev, status.st_ino), file)
        if twin.content != file.content:
            raise UserError(
                f"{twin.name} and {file.name} are one file but need different edits, so nothing was changed"
            )
    return list(distinct.values())


def _overwrite(path: Path, content: bytes) -> None:
    """Without truncating first, so that the old content still has its room on a full disk."""
    with path.open("r+b") as stream:
        stream.write(content)
        stream.truncate()


def _restore(file: StoredFile) -> str | None:
    """What the user must know, if that fails."""
    with contextlib.suppress(OSError):
        _overwrite(file.path, file.original)
    try:
        if file.path.read_bytes() == file.original:
            return None
        with tempfile.NamedTemporaryFile(prefix="hazard-audit-", suffix=file.path.suffix, delete=False) as copy:
            copy.write(file.original)
    except OSError:
        return f"{file.name} could not be put back as it was"
    return f"{file.name} could not be put back as it was; its old content is in {copy.name}"


@contextlib.contextmanager
def _signals_held() -> Iterator[None]:
    """A signal mask would not do: another thread would take the signal, and its handler would still run here."""
    received: list[int] = []
    numbers = _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else []
    handlers = {number: signal.signal(number, lambda number, _: received.append(number)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received[:1]:
            signal.raise_signal(number)
