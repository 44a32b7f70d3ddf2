"""PipeUtilization.csv and OpBasicInfo.csv, which `msprof op` writes when it profiles on hardware."""

from dataclasses import dataclass

from hazard_audit.common.errors import UserError
from hazard_audit.traces.ascend.model import Counters
from hazard_audit.traces.ascend.pipes import COMPUTE, Pipe
from hazard_audit.traces.spreadsheet import Column, Row, parse_sheet

PIPE_COLUMNS: list[Column] = [("aiv_total_cycles", "aic_total_cycles"), ("aiv_scalar_ratio", "aic_scalar_ratio")]
_DURATION = "Task Duration(us)"
TASK_COLUMNS: list[Column] = ["Op Name", _DURATION, "Block Dim"]

_PIPES = {
    "cube": Pipe.CUBE,
    "vec": Pipe.VECTOR,
    "scalar": Pipe.SCALAR,
    "mte1": Pipe.MTE1,
    "mte2": Pipe.MTE2,
    "mte3": Pipe.MTE3,
    "fixpipe": Pipe.FIXP,
}
# Counters are collected over several replays, so a pipe can seem a little busier than its block is long.
_MOST_OVERRUN = 1.5
_LARGEST = 1e15


@dataclass(frozen=True)
class PipeTable:
    subcores: list[Counters]
    blocks: int
    mhz: float | None


@dataclass(frozen=True)
class Task:
    operator: str | None
    microseconds: float | None
    blocks: int | None
    mhz: float | None


def parse_pipes(text: str, name: object) -> PipeTable:
    """A row fills the `aic_` or the `aiv_` columns, and has `NA` in the others."""
    rows = parse_sheet(text, name, PIPE_COLUMNS).rows
    subcores, blocks, longest = [], set(), (0.0, 0.0)
    for position, row in enumerate(rows):
        block = row.integer("block_id")
        block = position if block is None else block
        label = f"block {block} {row.text('sub_block_id')}".strip()
        for prefix in ("aic", "aiv"):
            if ticks := _amount(row, f"{prefix}_total_cycles", whole=True):
                microseconds = _amount(row, f"{prefix}_time(us)")
                subcores.append(_counters(row, prefix, label, int(ticks), microseconds))
                blocks.add(block)
                longest = max(longest, (microseconds or 0, ticks))
    if not subcores:
        raise UserError(f"{name}: no row gives a block's total cycles")
    return PipeTable(subcores, len(blocks), round(longest[1] / longest[0]) if longest[0] else None)


def _counters(row: Row, prefix: str, name: str, ticks: int, microseconds: float | None) -> Counters:
    busy = {}
    for unit, pipe in _PIPES.items():
        # In a kernel that mixes cube and vector, the ratios are of the whole task, so the times are preferred.
        column = f"{prefix}_{unit}_time(us)"
        if microseconds and (time := _amount(row, column)) is not None:
            share = time / microseconds
        else:
            share = _amount(row, column := f"{prefix}_{unit}_ratio") or 0
        if share > _MOST_OVERRUN:
            raise row.error(column, "is far more than the block's whole time")
        if share:
            busy[pipe] = round(min(share, 1) * ticks)
    # Atlas inference chips have both compute pipes in one core, under `aic_`.
    side = Pipe.VECTOR if prefix == "aiv" else max(COMPUTE, key=lambda pipe: busy.get(pipe, 0))
    return Counters(name, side, ticks, busy)


def parse_task(text: str, name: object) -> Task:
    rows = parse_sheet(text, name, TASK_COLUMNS).rows
    if len(rows) != 1:
        raise UserError(f"{name}: {len(rows)} rows under the header, where `msprof op` writes one for its operator")
    (row,) = rows
    mhz = _amount(row, "Current Freq", whole=True) or _amount(row, "Rated Freq", whole=True)
    return Task(row.text("Op Name") or None, _amount(row, _DURATION), row.integer("Block Dim"), mhz)


def _amount(row: Row, column: str, whole: bool = False) -> float | None:
    value = row.integer(column) if whole else row.number(column)
    if value is not None and not 0 <= value <= _LARGEST:
        raise row.error(column, f"is not from 0 to {_LARGEST:g}")
    return value
