"""One Chrome trace file as columns. Whatever repeats is stored once, so later steps work per kind, not per event."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from operator import attrgetter
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from hazard_audit.common.errors import UserError
from hazard_audit.traces.ascend.pipes import Role, role_of
from hazard_audit.traces.chrome import Event, Trace, TrackId

T = TypeVar("T", bound=Hashable)
Indexes = NDArray[np.int32]
_Scalar = int | float | str | None

_MNEMONIC_IN_DETAIL = re.compile(r"\s*(?:\(ID: ?\d+\))?\s*([\w.]*)")


class Numbering(Generic[T]):
    """Numbers distinct values from 0, in the order in which they come."""

    def __init__(self) -> None:
        self._numbers: dict[T, int] = defaultdict(count().__next__)

    def number(self, value: T) -> int:
        return self._numbers[value]

    def numbers(self, values: Iterable[T]) -> Indexes:
        return np.fromiter(map(self._numbers.__getitem__, values), np.int32)

    def values(self) -> list[T]:
        return list(self._numbers)


class Site(msgspec.Struct, frozen=True, gc=False):
    """The `args` that stay the same each time an instruction runs, in the spellings of all dialects."""

    name: _Scalar = None
    pc_addr: _Scalar = None
    pc: _Scalar = None
    addr: _Scalar = None
    process_bytes: _Scalar = None
    processed_bytes: _Scalar = None
    ub_bank_conflicts_read: _Scalar = None
    ub_bank_conflicts_write: _Scalar = None
    code: _Scalar = None
    source: _Scalar = None
    stack: tuple[str, ...] | str | None = None


class Kind(NamedTuple):
    phase: str
    pid: TrackId
    tid: TrackId
    name: str
    category: str


class _SiteEvent(Event, gc=False):
    args: Site | None = None


class _Operands(msgspec.Struct, gc=False):
    detail: _Scalar = None
    arguments: _Scalar = None


class _OperandEvent(msgspec.Struct, gc=False):
    args: _Operands | None = None


@dataclass(frozen=True, eq=False)
class Columns:
    path: Path
    is_bare_array: bool
    is_from_msprof: bool
    kinds: list[Kind]
    sites: list[Site]
    operand_texts: list[str]
    kind: Indexes
    site: Indexes
    operands: Indexes
    """Read for flags and barriers only."""
    link: Indexes
    ts: NDArray[np.float64]
    """NaN where the file has none, as in `dur`."""
    dur: NDArray[np.float64]

    def process_names(self) -> dict[str, set[str]]:
        """The names given to each pid. There can be several."""
        names = defaultdict(set)
        is_name = np.array([kind.phase == "M" and kind.name == "process_name" for kind in self.kinds], dtype=bool)
        for row in np.flatnonzero(is_name[self.kind]):
            names[str(self.kinds[self.kind[row]].pid)].add(str(self.sites[self.site[row]].name))
        return dict(names)


def read_columns(trace: Trace, path: Path, links: Numbering[TrackId | None]) -> Columns:
    """`links` is shared by the files of a launch, since a flow can start in one chunk and end in the next."""
    kinds: Numbering[tuple[str, TrackId, TrackId, str, str]] = Numbering()
    sites: Numbering[Site | None] = Numbering()
    kind, site, link = (np.empty(len(trace.raw_events), np.int32) for _ in range(3))
    ts, dur = (np.empty(len(trace.raw_events)) for _ in range(2))
    first = 0
    for batch in trace.batches(_SiteEvent):
        rows = slice(first, first + len(batch))
        kind[rows] = kinds.numbers(map(attrgetter("ph", "pid", "tid", "name", "cat"), batch))
        site[rows] = _optional_numbers(sites, [event.args for event in batch])
        link[rows] = _optional_numbers(links, [event.id for event in batch])
        try:
            ts[rows], dur[rows] = (np.fromiter(map(attrgetter(key), batch), float, len(batch)) for key in ("ts", "dur"))
        except OverflowError:
            raise UserError(f"{path}: a time has hundreds of digits") from None
        first = rows.stop

    # On the Ascend 950, msopgen leaves `name` empty and puts the mnemonic into `detail`.
    distinct = [Kind(*each) for each in kinds.values()]
    unnamed = _rows_of(kind, [each.phase == "X" and not each.name for each in distinct])
    pairs: Numbering[tuple[int, str]] = Numbering()
    pair = pairs.numbers(zip(kind[unnamed].tolist(), map(_mnemonic_in, _operands(trace, unnamed)), strict=True))
    kind[unnamed] = len(distinct) + pair
    distinct += [distinct[number]._replace(name=mnemonic) for number, mnemonic in pairs.values()]

    is_flag = [each.phase != "E" and role_of(each.name)[0] is not Role.WORK for each in distinct]
    flags = _rows_of(kind, is_flag)
    flags = flags[site[flags] != sites.number(None)]
    texts: Numbering[str] = Numbering()
    operands = np.full_like(kind, texts.number(""))
    # What comes before the pipes is a running number, which would make every text distinct.
    operands[flags] = texts.numbers(
        [text.partition(")")[2] if text[:4] == "(ID:" else text for text in _operands(trace, flags)]
    )
    return Columns(
        path=path,
        is_bare_array=trace.is_bare_array,
        is_from_msprof=trace.top_level.get("profilingType") == "op",
        kinds=distinct,
        sites=[each or Site() for each in sites.values()],
        operand_texts=texts.values(),
        kind=kind,
        site=site,
        operands=operands,
        link=link,
        ts=ts,
        dur=dur,
    )


def _optional_numbers(numbering: Numbering[T | None], values: list[T | None]) -> Indexes | int:
    """Some dialects never use the field, and then one look-up does for the whole batch."""
    is_unused = values[0] is None and values.count(None) == len(values)
    return numbering.number(None) if is_unused else numbering.numbers(values)


def _rows_of(kind: Indexes, wanted: list[bool]) -> NDArray[np.intp]:
    return np.flatnonzero(np.array(wanted, dtype=bool)[kind])


def _operands(trace: Trace, rows: NDArray[np.intp]) -> Iterator[str]:
    """Operands differ from event to event, so they are decoded only for the rows that need them."""
    chosen = replace(trace, raw_events=[trace.raw_events[row] for row in rows.tolist()])
    for batch in chosen.batches(_OperandEvent):
        yield from [str(event.args.detail or event.args.arguments or "") if event.args else "" for event in batch]


def _mnemonic_in(detail: str) -> str:
    found = _MNEMONIC_IN_DETAIL.match(detail)
    return found[1] if found else ""
