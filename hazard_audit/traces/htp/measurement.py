"""One number, with everything that decides what it may be compared with."""

from collections.abc import Sequence
from dataclasses import dataclass

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.conditions import Conditions
from hazard_audit.traces.spreadsheet import column_key

GRAPH_WALL = "graph wall"
CYCLES_USED = "cycles_used"
DOMINANT_PATH = "num_dominant_path_cycles"
FIELDS = (GRAPH_WALL, CYCLES_USED, DOMINANT_PATH)

GRAPH_TIME = "Accelerator (execute excluding wait) time"
TIME_WITH_WAITS = "Accelerator (execute) time"
BASES = (GRAPH_WALL, GRAPH_TIME, TIME_WITH_WAITS)
"""The measures of elapsed time, best first. The wall is in cycles, and the others in microseconds."""

ALL = "all"
COMPUTE = "compute"
PREP = "prep"
NO_COUNTERPART = "no native counterpart"
IO = "I/O"
SYNC = "sync"
UNFLAGGED = "unflagged"
IDLE = "idle"
CATEGORIES = (ALL, COMPUTE, PREP, NO_COUNTERPART, IO, SYNC, UNFLAGGED, IDLE)

TOTAL = "total"
GRAPH_PHASE = "graph phase"
BUSIEST_THREAD = "busiest HVX thread"
THREAD_OCCUPANCY = "thread occupancy"
THREAD_LIFETIME = "thread lifetime"
PER_CALL = "per call"
TILE_MEAN = "tile mean"
RETIRE_INTERVAL = "retire interval"
STATISTICS = (
    TOTAL,
    GRAPH_PHASE,
    BUSIEST_THREAD,
    THREAD_OCCUPANCY,
    THREAD_LIFETIME,
    PER_CALL,
    TILE_MEAN,
    RETIRE_INTERVAL,
)


@dataclass(frozen=True)
class Measurement:
    value: float
    field: str | None
    conditions: Conditions
    category: str = ALL
    statistic: str = TOTAL
    part: str = ""
    """The core or graph, where a run has several."""
    packets: int | None = None

    @property
    def is_thread_sum(self) -> bool:
        on_one_thread = self.category == COMPUTE or (self.category == PREP and self.conditions.count("threads") == 1)
        return self.field == CYCLES_USED and self.statistic == TOTAL and not on_one_thread

    def label(self) -> str:
        """`cycles_used (compute)`, `cycles_used (work volume)`, `graph wall`."""
        if self.field is None and self.statistic == RETIRE_INTERVAL:
            return RETIRE_INTERVAL
        words = [word for word in (self.category, self.statistic) if word not in (ALL, TOTAL)]
        if self.is_thread_sum and not words:
            words = ["work volume"]
        detail = ", ".join(filter(None, [*words, self.part]))
        return (self.field or "undeclared field") + (f" ({detail})" if detail else "")


def term(written: str, terms: Sequence[str], what: str, where: object) -> str:
    """The one of `terms` that a user means. Case, spaces and punctuation do not count."""
    for known in terms:
        if column_key(known) == column_key(written):
            return known
    raise UserError(f"{where}: {written!r} is not a {what}; choose from {', '.join(terms)}")
