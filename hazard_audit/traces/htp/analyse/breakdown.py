"""Cycles by category and by op."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from hazard_audit.traces.htp.instances import Instances, Objects, Tile, Unit, grouped
from hazard_audit.traces.htp.measurement import CATEGORIES, COMPUTE, IDLE, IO, NO_COUNTERPART, PREP, SYNC, UNFLAGGED
from hazard_audit.traces.htp.model import HarnessRun, OpRow, OpTables, Traffic
from hazard_audit.traces.intervals import Ticks, as_ticks

_CATEGORY_OF_UNIT = {
    Unit.HMX: COMPUTE,
    Unit.HVX: PREP,
    Unit.DMA: IO,
    Unit.DMA_WAIT: IO,
    Unit.DMA_SET: SYNC,
    Unit.SYNC: SYNC,
    Unit.UNFLAGGED: UNFLAGGED,
}
_STAGES = {COMPUTE: ("MAC",), PREP: ("wt", "bias", "act"), NO_COUNTERPART: ("alg",), IO: ("IO",)}
_ALWAYS_SHOWN = (COMPUTE, PREP, IO)
_CUSTOM_OP = re.compile(r"(?!q::)\w+::")


@dataclass(frozen=True)
class CategoryRow:
    category: str
    cycles_used: int | None
    num_dominant_path_cycles: int | None = None
    instances: int | None = None
    packets: int | None = None
    cycles_per_packet: float | None = None


@dataclass(frozen=True)
class MatrixOutput:
    """What the instances of one matrix op type write."""

    tiles: list[Tile]
    elements: int


def categorise(instances: Instances, no_counterpart: Collection[str] = ()) -> Ticks:
    """For each instance, an index into `CATEGORIES`: by its flag, unless the user named its op."""
    category = as_ticks([CATEGORIES.index(_CATEGORY_OF_UNIT[unit]) for unit in Unit])[instances.unit]
    for name in no_counterpart:
        category[(instances.name == name) | (instances.qnn_op == name)] = CATEGORIES.index(NO_COUNTERPART)
    return category


def packet_totals(instances: Instances, rows: Ticks) -> tuple[int | None, float | None]:
    """Packets and cycles per packet, if the file gives them for every one of `rows` that took any time."""
    packets, cycles = instances.packets[rows], instances.cycles[rows]
    if not packets.any() or ((packets == 0) & (cycles > 0)).any():
        return None, None
    return int(packets.sum()), int(cycles.sum()) / int(packets.sum())


def native_categories(instances: Instances, category: Ticks) -> list[CategoryRow]:
    found = []
    for index, name in enumerate(CATEGORIES):
        rows = as_ticks(np.flatnonzero(category == index))
        if len(rows) or name in _ALWAYS_SHOWN:
            used, credited = int(instances.cycles[rows].sum()), int(instances.credited[rows].sum())
            found.append(CategoryRow(name, used, credited, len(rows), *packet_totals(instances, rows)))
    return found


def harness_categories(run: HarnessRun) -> list[CategoryRow]:
    """Idle is the producers' spinning: it occupies threads, unlike the idle of a native run."""
    stages = run.stages or ({} if run.consumer is None else {"MAC": run.consumer})
    found = [
        CategoryRow(category, sum(stages.get(stage, 0) for stage in names))
        for category, names in _STAGES.items()
        if stages.keys() & names
    ]
    return found if run.spin is None else [*found, CategoryRow(IDLE, run.spin)]


def op_tables(instances: Instances, category: Ticks, stated: OpTables) -> OpTables:
    """Totals from the instances, which tell a transfer from the wait that bears its name. `stated` fills the gaps."""
    waits = (instances.unit == Unit.DMA_WAIT).tolist()
    by_type = [
        replace(
            _op_row(f"{name} (wait)" if is_wait and "wait" not in name.lower() else name, instances, rows),
            category=CATEGORIES[index],
        )
        for (name, index, is_wait), rows in grouped(zip(instances.name, category.tolist(), waits, strict=True))
    ]
    return ranked_tables(
        OpTables(
            _with_stated_traffic(by_type, stated.htp_op_types),
            stated.qnn_op_types or _totals_by(instances.qnn_op_type, instances),
            stated.qnn_ops or _totals_by(instances.qnn_op, instances),
        )
    )


def _with_stated_traffic(rows: list[OpRow], stated: list[OpRow]) -> list[OpRow]:
    """An op trace gives no traffic. A summary's figure cannot be shared out among rows of one name."""
    bearers = Counter(row.name for row in rows)
    traffic = {row.name: row.traffic for row in stated if bearers[row.name] == 1}
    return [row if row.traffic else replace(row, traffic=traffic.get(row.name)) for row in rows]


def ranked_tables(tables: OpTables) -> OpTables:
    marked = (replace(row, custom=bool(_CUSTOM_OP.match(row.name))) for row in tables.htp_op_types)
    return OpTables(ranked(marked), ranked(tables.qnn_op_types), ranked(tables.qnn_ops))


def ranked(rows: Iterable[OpRow]) -> list[OpRow]:
    """By share of the wall where it is known: ops that run side by side use more cycles than they take."""
    return sorted(rows, key=lambda row: (-(row.num_dominant_path_cycles or 0), -row.cycles_used, row.name))


def matrix_outputs(instances: Instances) -> dict[str, MatrixOutput]:
    found: dict[str, MatrixOutput] = {}
    is_matrix = instances.unit == Unit.HMX
    for (name, tile), rows in grouped(zip(instances.name[is_matrix], instances.tile[is_matrix], strict=True)):
        if tile[0]:
            before = found.get(name, MatrixOutput([], 0))
            before.tiles.append(tile)
            found[name] = MatrixOutput(before.tiles, before.elements + len(rows) * math.prod(tile[0]))
    return found


def _totals_by(names: Objects, instances: Instances) -> list[OpRow]:
    return [_op_row(name, instances, rows) for name, rows in grouped(names) if name]


def _op_row(name: str, instances: Instances, rows: Ticks) -> OpRow:
    packets, rate = packet_totals(instances, rows)
    used, credited = int(instances.cycles[rows].sum()), int(instances.credited[rows].sum())
    traffic = Traffic.summed(instances.traffic[rows])
    return OpRow(name, len(rows), used, credited, packets=packets, cycles_per_packet=rate, traffic=traffic)
