"""Reading files as people save them, and writing files without ever leaving half of one."""

import codecs
import contextlib
import os
import re
import stat
import sys
from pathlib import Path
from typing import Any

from hazard_audit.common.errors import UserError

_WIDE_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_SOURCE = re.compile(rb"[\x01-\x08\x0e-\x19]|(?:\w\0{1,3}){4}")


def read_bytes(path: Path | str, limit: int | None = None) -> bytes:
    """The file's content; refuses more than `limit` bytes."""
    try:
        with open(path, "rb", buffering=0) as stream:
            data = stream.readall() if limit is None else stream.read(min(os.fstat(stream.fileno()).st_size, limit) + 1)
            if limit is not None and len(data) <= limit:
                # A pipe reports no size, so there may be more.
                while len(data) <= limit and (more := stream.read(1 << 16)):
                    data += more
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    if limit is not None and len(data) > limit:
        raise UserError(f"{path}: larger than the limit of {limit:,} bytes")
    return data


def detect_encoding(data: bytes) -> str:
    """UTF-8, or what a byte-order mark says. Anything else is Latin-1, which keeps every byte."""
    for mark, encoding in _WIDE_MARKS:
        if data.startswith(mark):
            return encoding
    if data.isascii():
        return "utf-8"
    try:
        data.decode()
    except UnicodeDecodeError:
        return "latin-1"
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def decode_text(data: bytes, name: object) -> str:
    """Text with `\\n` line ends and no byte-order mark. `name` is only for the error."""
    try:
        encoding = detect_encoding(data)
        text = (data.removeprefix(codecs.BOM_UTF8) if encoding == "latin-1" else data).decode(encoding)
    except UnicodeDecodeError as error:
        raise UserError(f"{name}: not valid {error.encoding} text") from error
    if "\0" in text:
        raise UserError(f"{name}: a binary file, not text")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def as_source(data: bytes, name: object) -> bytes:
    """C++ in an encoding that extends ASCII, as GCC sees it: a NUL is a space. `name` is only for the error."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return decode_text(data, name).encode(errors="replace")
    if b"\0" in data and _NOT_SOURCE.search(data):
        raise UserError(f"{name}: a binary file, or UTF-16 without a byte-order mark")
    return data.replace(b"\0", b" ")


def read_text(path: Path, limit: int | None = None) -> str:
    return decode_text(read_bytes(path, limit), path)


def read_toml(path: Path) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib

    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"{path}: not valid TOML: {error}") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace the file in one step. A symbolic link stays a link, and the mode is kept."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # a device or pipe must not be renamed over
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(data)
        if target.exists():
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        temporary.replace(target)
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
