"""Reading files as people save them, and writing files without ever leaving half of one."""

import codecs
import contextlib
import math
import os
import re
import stat
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hazard_audit.common import inputs
from hazard_audit.common.errors import UserError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# Left to itself, the library takes a short Western file for a rare code page. GB2312 stands for GBK, whose rarer
# characters look like a Western letter before an ASCII one. Latin-1 takes any byte, as a compiler does in a comment.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "gb2312", "cp1252", "latin_1"]
# Bytes are seldom valid in these by chance, so UTF-8 always wins and GB2312 wins a close call.
_LEAD = {"utf_8": math.inf, "gb2312": 0.03}
_NOT_SOURCE = re.compile(rb"[\x01-\x08\x0e-\x19]|(?:\w\0{1,3}){4}")


def read_bytes(path: Path | str, limit: int | None = None) -> bytes:
    """The file's content; refuses more than `limit` bytes."""
    try:
        with open(path, "rb", buffering=0) as stream:
            status = os.fstat(stream.fileno())
            inputs.note_read(status)
            data = stream.readall() if limit is None else stream.read(min(status.st_size, limit) + 1)
            if limit is not None and len(data) <= limit:
                # A pipe reports no size, so there may be more.
                while len(data) <= limit and (more := stream.read(1 << 16)):
                    data += more
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error
    return data if limit is None else within_limit(data, path, limit)


def within_limit(data: bytes, path: Path | str, limit: int) -> bytes:
    if len(data) > limit:
        raise UserError(f"{path}: larger than the limit of {limit:,} bytes")
    return data


def decoded(data: bytes) -> "CharsetMatch":
    """The text, as `str()` of the result, and its `encoding`. Valid UTF-8 is never taken for anything else."""
    from charset_normalizer import from_bytes

    body = data.removeprefix(codecs.BOM_UTF8)
    # Code and tables are neither prose nor in any language, so no reading is dropped or preferred on that account.
    readings = from_bytes(
        body, cp_isolation=_ENCODINGS, threshold=math.inf, language_threshold=math.inf, preemptive_behaviour=False
    )
    return min(readings, key=lambda each: each.chaos - max(_LEAD.get(name, 0) for name in each.could_be_from_charset))


def decode_text(data: bytes, name: object) -> str:
    """Text with `\\n` line ends and no byte-order mark. `name` is for the error, and for naming a guess."""
    text = str(reading := decoded(data))
    if "\0" in text:
        raise UserError(f"{name}: a binary file, or UTF-16 that is cut off or has no byte-order mark")
    inputs.note_encoding(name, reading.encoding)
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
