"""Retire intervals: the start-to-start pace of one op type, with one tile, on one thread."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from hazard_audit.traces.htp.instances import Instances, Unit, grouped, tile_text
from hazard_audit.traces.htp.measurement import CATEGORIES
from hazard_audit.traces.intervals import Ticks

_PACED_UNITS = (Unit.HMX, Unit.HVX, Unit.DMA)


@dataclass(frozen=True)
class RetireInterval:
    op: str
    category: str
    tid: int
    tile: str
    instances: int
    median: float
    minimum: int
    maximum: int
    graph_wall_per_instance: float
    first_cycles_used: int
    later_cycles_used: float
    """The median of the instances after the first, which pays for cold caches."""
    mean_cycles_used: float


def retire_intervals(instances: Instances, category: Ticks, graph_wall: int) -> list[RetireInterval]:
    """Compute first, then the groups with the most cycles."""
    paced = np.flatnonzero(np.isin(instances.unit, _PACED_UNITS))
    paced = paced[np.argsort(instances.start[paced], kind="stable")]
    columns = (instances.name, category, instances.tid, instances.tile)
    found = []
    for (name, index, tid, tile), rows in grouped(zip(*(column[paced].tolist() for column in columns), strict=True)):
        if len(rows) < 2:
            continue
        gaps, cycles = np.diff(instances.start[paced[rows]]).tolist(), instances.cycles[paced[rows]].tolist()
        found.append(
            RetireInterval(
                op=name,
                category=CATEGORIES[index],
                tid=tid,
                tile=tile_text(tile),
                instances=len(rows),
                median=median(gaps),
                minimum=min(gaps),
                maximum=max(gaps),
                graph_wall_per_instance=graph_wall / len(rows),
                first_cycles_used=cycles[0],
                later_cycles_used=median(cycles[1:]),
                mean_cycles_used=sum(cycles) / len(rows),
            )
        )
    return sorted(found, key=lambda row: (CATEGORIES.index(row.category), -row.instances * row.mean_cycles_used))
