"""CANN's report container (`.rep`, `.ncrep`): a head, a table of members, and their bytes, uncompressed."""

import os
import re
import struct
from pathlib import Path
from typing import BinaryIO

from hazard_audit.common import inputs
from hazard_audit.common.errors import UserError
from hazard_audit.traces.spreadsheet import MAX_BYTES

SUFFIXES = (".rep", ".ncrep")
_MAGIC, _MEMBER_MAGIC = b"cann-rep", b"rep-file"
_MAJOR_VERSION = 1
_HEAD = struct.Struct("<8s2xHI4xQ8x")  # magic, major version, members, total length
_MEMBER = struct.Struct("<8s128s8xQQ")  # magic, name, length, offset


def read_members(path: Path, wanted: re.Pattern[str]) -> dict[str, bytes]:
    """The members whose names match. The others, such as a large timeline, are not read."""
    inputs.protect(path)
    try:
        with path.open("rb") as stream:
            members: dict[str, bytes] = {}
            for name, offset, length in _table(stream, path):
                if not wanted.match(name):
                    continue
                if name in members or sum(map(len, members.values())) + length > MAX_BYTES:
                    raise UserError(f"{path}: holds {name} twice, or over {MAX_BYTES:,} bytes of tables")
                stream.seek(offset)
                members[name] = stream.read(length)
            return members
    except OSError as error:
        raise UserError(f"{path}: cannot read: {error.strerror}") from error


def _table(stream: BinaryIO, path: Path) -> list[tuple[str, int, int]]:
    size, head = os.fstat(stream.fileno()).st_size, stream.read(_HEAD.size)
    if len(head) < _HEAD.size or not head.startswith(_MAGIC):
        raise UserError(f"{path}: not a CANN report: it does not begin with a {_MAGIC.decode()!r} head")
    _, version, count, stated = _HEAD.unpack(head)
    if version != _MAJOR_VERSION:
        raise UserError(f"{path}: CANN report version {version}; this release reads version {_MAJOR_VERSION}")
    if stated != size or _HEAD.size + count * _MEMBER.size > size:
        raise UserError(
            f"{path}: cut off or damaged: {size:,} bytes, where its head lists {count:,} files in {stated:,}"
        )
    table = []
    for number in range(1, count + 1):
        magic, name, length, offset = _MEMBER.unpack(stream.read(_MEMBER.size))
        if magic != _MEMBER_MAGIC or offset + length > size:
            raise UserError(f"{path}: damaged: entry {number} does not describe a file inside it")
        table.append((name.partition(b"\0")[0].decode(errors="replace"), offset, length))
    return table
