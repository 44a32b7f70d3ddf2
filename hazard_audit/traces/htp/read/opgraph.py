"""Op graphs: a run's instances, or a user's own ops as TOML, JSON or CSV."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text
from hazard_audit.traces.htp.model import Declaration, Op, OpGraph, Run
from hazard_audit.traces.htp.read.declaration import Count, Declares, read_declaration, read_versioned, versioned
from hazard_audit.traces.htp.read.run import kind_of, load_run
from hazard_audit.traces.htp.read.values import MAX_CYCLES, Cycles
from hazard_audit.traces.jsonfile import decode_json, read_json
from hazard_audit.traces.spreadsheet import column_key, has_header, parse_sheet

_WHAT = "an op graph"
_NAME = ("name", "op")
_CYCLES = ("cycles", "cycles_used")
_INPUTS = ("inputs", "input nodes", "depends on", "deps")


class _Op(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    cycles: Cycles
    inputs: tuple[str, ...] = ()
    unit: str = ""


class _Document(Declares, kw_only=True):
    op: Annotated[list[_Op], msgspec.Meta(min_length=1)]
    threads: dict[str, Count] = msgspec.field(default_factory=dict)


def read_op_graph(path: Path, flags: Declaration) -> OpGraph | Run:
    data = b"" if path.is_dir() else read_json(path)
    if path.is_dir() or kind_of(data):
        return load_run([path], flags)
    text = decode_text(data, path)
    if text.lstrip().startswith("{"):
        document = versioned(decode_json(data, dict[str, Any], path, _WHAT), _Document, path, _WHAT)
    elif re.search(r"(?m)^[ \t]*(\[\[ *op *\]\]|op *= *\[)", text):
        document = read_versioned(path, _Document, _WHAT)
    elif has_header(text, [_NAME, _CYCLES]):
        document = _Document(op=_table_ops(text, path))
    else:
        raise UserError(f"{path}: not a QHAS summary, an op trace, a list of [[op]] tables or a table of name, cycles")
    conditions = document.conditions(read_declaration([path], flags).conditions, path)
    threads = {column_key(unit): count for unit, count in document.threads.items()}
    if count := conditions.count("threads"):
        threads.setdefault("hvx", count)
    return OpGraph(str(path), conditions, _by_name(document.op, path), threads)


def _table_ops(text: str, path: Path) -> list[_Op]:
    rows = parse_sheet(text, path, [_NAME, _CYCLES, _INPUTS]).rows
    names = {row.text(_NAME) for row in rows}
    ops = []
    for row in rows:
        cycles = row.integer(_CYCLES)
        if cycles is None or not 0 <= cycles <= MAX_CYCLES:
            raise row.error(_CYCLES, "is not a count of cycles")
        parts = [part.strip() for part in re.split("[,;|\n]", row.text(_INPUTS))]
        inputs = [name for part in parts if part for name in ([part] if part in names else part.split())]
        ops.append(_Op(row.text(_NAME), cycles, tuple(inputs), row.text("unit")))
    if not ops:
        raise UserError(f"{path}: the table has no rows")
    *others, last = ops
    is_total_row = column_key(last.name) in ("", "total", "sum") and not last.inputs
    return others if others and is_total_row and last.cycles == sum(op.cycles for op in others) else ops


def _by_name(ops: Sequence[_Op], path: Path) -> dict[str, Op]:
    found: dict[str, Op] = {}
    for op in ops:
        if op.name in found or not op.name:
            raise UserError(f"{path}: " + (f"two ops are named {op.name!r}" if op.name else "an op has no name"))
        found[op.name] = Op(op.name, op.cycles, op.inputs, column_key(op.unit) or None)
    return found
