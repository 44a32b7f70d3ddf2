"""The results of `msprof op` on hardware as a launch: a folder's tables, one table, or a report that packs them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import decode_text, read_text
from hazard_audit.traces.ascend.model import BankConflicts, Board, Clock, Launch
from hazard_audit.traces.ascend.read import conflicts, counters
from hazard_audit.traces.ascend.read.clock import ASCEND_950_MHZ
from hazard_audit.traces.ascend.read.rep import read_members
from hazard_audit.traces.spreadsheet import MAX_BYTES, has_header

_PIPES, _TASK, _CONFLICTS = "PipeUtilization", "OpBasicInfo", "ResourceConflictRatio"
_COLUMNS = {_PIPES: counters.PIPE_COLUMNS, _TASK: counters.TASK_COLUMNS, _CONFLICTS: conflicts.COLUMNS}
TABLE = re.compile(rf"({'|'.join(_COLUMNS)}).*\.csv$", re.IGNORECASE)
"""The name may carry a time stamp."""


def is_conflict_table(path: Path) -> bool:
    return path.name.lower().startswith(_CONFLICTS.lower())


def read_conflicts(path: Path) -> list[BankConflicts]:
    return conflicts.parse_conflicts(read_text(path, MAX_BYTES), path)


def read_tables(path: Path, files: Sequence[Path], stated: Clock | None) -> Launch:
    """`path` is the folder that holds the `files`, or the only one of them."""
    return _launch(path, {str(file): read_text(file, MAX_BYTES) for file in files}, stated)


def read_report(path: Path, stated: Clock | None) -> Launch:
    members = {f"{path}: {name}": data for name, data in read_members(path, TABLE).items()}
    if not members:
        raise UserError(f"{path}: holds none of {', '.join(f'{kind}.csv' for kind in _COLUMNS)}")
    return _launch(path, {name: decode_text(data, name) for name, data in members.items()}, stated)


def _by_kind(texts: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """Each table's text and name, told apart by its header."""
    tables: dict[str, tuple[str, str]] = {}
    for name, text in texts.items():
        kind = next((kind for kind, columns in _COLUMNS.items() if has_header(text, columns)), None)
        if kind is None:
            raise UserError(f"{name}: no header row with the columns of {', '.join(_COLUMNS)}.csv from `msprof op`")
        if kind in tables:
            raise UserError(f"{tables[kind][1]} and {name} are both {kind} tables; keep each run in its own folder")
        tables[kind] = text, name
    return tables


def _launch(path: Path, texts: Mapping[str, str], stated: Clock | None) -> Launch:
    tables = _by_kind(texts)
    pipes = counters.parse_pipes(*tables[_PIPES]) if _PIPES in tables else None
    task = counters.parse_task(*tables[_TASK]) if _TASK in tables else None
    banks = conflicts.parse_conflicts(*tables[_CONFLICTS]) if _CONFLICTS in tables else []

    clock = Clock(ASCEND_950_MHZ, "assumed")
    if task and task.mhz:
        clock = Clock(task.mhz, f"from {_TASK}.csv")
    elif pipes and pipes.mhz:
        clock = Clock(pipes.mhz, f"from the cycles and times of {_PIPES}.csv")
    clock = stated or clock
    warnings = []
    if pipes and task and pipes.blocks < (task.blocks or 0):
        warnings.append(f"{tables[_PIPES][1]}: covers only {pipes.blocks:,} of the {task.blocks:,} blocks")
    task_ticks = round(task.microseconds * clock.mhz) if task and task.microseconds else None
    board = Board(task.operator if task else None, task_ticks, pipes.subcores if pipes else [])
    return Launch(path, clock, None, None, banks, warnings, board if pipes or task else None)
