"""Producer-count measurements, from a CSV table or from bare-metal logs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_text
from hazard_audit.traces.htp.model import Sample
from hazard_audit.traces.htp.read.harness import is_harness_log, read_harness_log
from hazard_audit.traces.htp.read.values import MAX_STAMP, MAX_THREADS
from hazard_audit.traces.spreadsheet import MAX_BYTES, Column, Row, has_header, parse_sheet

_PRODUCERS = ("P", "producers", "producer count", "threads")
_WALL = ("wall", "graph wall", "wall cycles", "wall (that rep)")
_FEED = ("feed", "feed cycles", "feed sum", "feed total", "total feed")
_CONSUMER = ("consumer", "consumer cycles", "cons")
_STEADY_WALL = ("median wall", "wall median", "steady wall", "wall (median of reps)")
_REP = "rep"


def read_samples(paths: Sequence[Path], build: str | None) -> list[Sample]:
    samples: list[Sample] = []
    heads: set[int | None] = set()
    for path in paths:
        text = read_text(path, MAX_BYTES)
        if has_header(text, [_PRODUCERS, _WALL]):
            found = list(_table_samples(text, path))
        elif is_harness_log(text):
            found = list(_log_samples(text, path, build, heads))
        else:
            raise UserError(f"{path}: neither a bare-metal log nor a table with the columns P and wall")
        if not found:
            raise UserError(f"{path}: the table has no rows")
        samples += found
    return samples


def _table_samples(text: str, path: Path) -> Iterator[Sample]:
    for row in parse_sheet(text, path, [_PRODUCERS, _WALL]).rows:
        producers, wall = _count(row, _PRODUCERS, MAX_THREADS), _count(row, _WALL)
        if not producers or not wall:
            raise row.error(_WALL if producers else _PRODUCERS, "must be a positive whole number")
        # The median of an even number of reps may end in a half.
        is_half = row.text(_STEADY_WALL).endswith((".5", ",5")) and row.text(_STEADY_WALL)[0].isdigit()
        steady = row.number(_STEADY_WALL) if is_half else _count(row, _STEADY_WALL)
        yield Sample(producers, wall, _count(row, _FEED), _count(row, _CONSUMER), steady, _count(row, _REP) == 1)


def _count(row: Row, column: Column, most: int = MAX_STAMP) -> int | None:
    value = row.integer(column)
    if value is not None and not 0 <= value <= most:
        raise row.error(column, f"is not between 0 and {most:,}")
    return value


def _log_samples(text: str, path: Path, build: str | None, heads: set[int | None]) -> Iterator[Sample]:
    """`heads` collects the head counts of all logs, which must agree."""
    for run in read_harness_log(text, path, build):
        where = f"{path}: the run at line {run.line}"
        if not run.producers or not run.graph_wall:
            raise UserError(f"{where} does not give P")
        if run.feed is None and build is None and not run.reps:
            raise UserError(f"{where} has only raw stats, whose slots depend on the build; give --build")
        heads.add(run.heads)
        if len(heads) > 1:
            raise UserError(f"{where} has H={run.heads}, unlike the runs before it; a sweep varies only P")
        warm = [wall for rep, wall in run.reps.items() if rep != 1 and wall]
        steady = median(warm) if warm else None
        yield Sample(run.producers, run.graph_wall, run.feed, run.consumer, steady, cold=list(run.reps) == [1])
