"""Typed JSON loading, for files as tools write them and people save them."""

import codecs
import gzip
import io
import json
import re
import zlib
from pathlib import Path
from typing import Any, TypeVar, overload

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decoded, read_bytes
from hazard_audit.common.inputs import note_encoding

T = TypeVar("T")

MAX_BYTES = 4 << 30
"""The largest file, before and after decompression."""
MAX_EXPANSION = 400
"""Traces shrink 10 to 100 times under gzip, and a decompression bomb about 1,000 times."""
_ALWAYS_EXPANDED = 64 << 20
_GZIP_MAGIC = b"\x1f\x8b"
_STRING_OR_NOT_FINITE = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*"?)|-?\b(?:NaN|Infinity|nan|inf)\b', re.DOTALL)
_BYTE_OFFSET = re.compile(r" \(byte (\d+)\)")
_UNFINISHED_TAIL = re.compile(rb"[\w.+-]*[\s\0]*")


class WrongShapeError(UserError):
    """Valid JSON, but not of the type asked for. `detail` says what was expected, and where."""

    def __init__(self, name: object, what: str, detail: str) -> None:
        super().__init__(f"{name}: not {what}: {detail}")
        self.detail = detail


def read_json(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The file as UTF-8 with no byte-order mark, decompressed if its content is gzip."""
    data = read_bytes(path, limit)
    if data.startswith(_GZIP_MAGIC):
        data = _decompress(data, path, min(limit, max(_ALWAYS_EXPANDED, MAX_EXPANSION * len(data))))
    if b"\0" in data[:4]:  # JSON's own rule for UTF-16 and UTF-32, which need no byte-order mark there
        try:
            return data.decode(encoding := json.detect_encoding(data)).encode()
        except UnicodeError as error:
            raise UserError(f"{path}: not valid {encoding} text; the file is binary or cut off") from error
    if data.isascii():  # spares a large trace a copy as text
        return data
    reading = decoded(data)
    note_encoding(path, reading.encoding)
    return data.removeprefix(codecs.BOM_UTF8) if reading.encoding == "utf_8" else str(reading).encode()


def _decompress(data: bytes, path: Path, limit: int) -> bytes:
    expanded = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            while block := stream.read(1 << 20):
                if expanded.tell() + len(block) > limit:
                    raise UserError(f"{path}: expands past the limit of {limit:,} bytes for a gzip file of its size")
                expanded.write(block)
    except EOFError as error:
        raise UserError(f"{path}: the gzip file is cut off") from error
    except (OSError, zlib.error) as error:
        raise UserError(f"{path}: damaged gzip file: {error}") from error
    return expanded.getvalue()


@overload
def decode_json(data: bytes | msgspec.Raw, shape: type[T], name: object, what: str = ...) -> T: ...
@overload
def decode_json(data: bytes | msgspec.Raw, shape: Any, name: object, what: str = ...) -> Any: ...
def decode_json(data: bytes | msgspec.Raw, shape: Any, name: object, what: str = "the expected JSON") -> Any:
    """Decode into any msgspec type. NaN and Infinity read as null. Errors read "`name`: not `what`: ..."."""
    try:
        try:
            return msgspec.json.decode(data, type=shape)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            data = bytes(data)
            if not any(word in data for word in (b"NaN", b"Infinity", b"nan", b"inf")):
                raise
            data = _STRING_OR_NOT_FINITE.sub(lambda found: found[1] or b"null", data)
            return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError as error:
        raise WrongShapeError(name, what, str(error)) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{name}: {_syntax_fault(bytes(data), str(error))}") from error
    except RecursionError as error:
        raise UserError(f"{name}: the JSON is nested too deeply (many hundreds of levels)") from error


def _syntax_fault(data: bytes, message: str) -> str:
    if not data or data.isspace():
        return "the file is empty"
    if data[:4096].lstrip()[:1] not in b"{[":
        return "not a JSON file"
    found = _BYTE_OFFSET.search(message)
    offset = int(found[1]) if found else len(data)
    # A writer that died can leave half a number, or a tail of zero bytes.
    if "truncated" in message or ("trailing ch" not in message and found and _UNFINISHED_TAIL.fullmatch(data, offset)):
        return f"the JSON is cut off after {len(data):,} bytes; was it still being written, or copied in part?"
    line, column = data.count(b"\n", 0, offset) + 1, offset - data.rfind(b"\n", 0, offset)
    cause = _BYTE_OFFSET.sub("", message).removeprefix("JSON is malformed: ")
    return f"not valid JSON: {cause}" + (f" at line {line}, column {column}" if found else "")


@overload
def load_json(path: Path, shape: type[T], what: str = ...) -> T: ...
@overload
def load_json(path: Path, shape: Any, what: str = ...) -> Any: ...
def load_json(path: Path, shape: Any, what: str = "the expected JSON") -> Any:
    """`read_json`, then `decode_json`."""
    return decode_json(read_json(path), shape, path, what)


def dump_json(value: object) -> str:
    """Indented JSON for a report. Integers stay exact, and floats that are not finite become null."""
    return msgspec.json.format(msgspec.json.encode(value, enc_hook=_plain), indent=2).decode()


def _plain(value: Any) -> object:
    """Paths and numpy values. A file name that is not UTF-8 keeps its bytes as escapes."""
    if isinstance(value, Path):
        return str(value).encode(errors="backslashreplace").decode()
    return value.tolist()
