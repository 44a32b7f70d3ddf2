"""The 7 categories and 27 subtypes of idle time, each with its remedy.

The names are those of Huawei's cannbot-skills, so that reports can be read beside its guide.
"""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto

from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.pipes import Pipe
from hazard_audit.traces.findings import Remedy


class Category(Enum):
    """The value is how a sentence names it. The last two hold what none of the seven can."""

    NORMAL = "issue gaps"
    STRUCTURAL = "structural idle time"
    DATA_STALL = "data stalls"
    SCALAR_OVERHEAD = "scalar overhead"
    RESOURCE_CONTENTION = "resource contention"
    CROSS_CORE = "waits for other cores"
    CUBE_VECTOR = "cube/vector waits"
    UNATTRIBUTED = "unattributed idle time"
    NO_COMPUTE = "no compute"

    @property
    def is_optimisable(self) -> bool:
        return self in (Category.DATA_STALL, Category.SCALAR_OVERHEAD, Category.CROSS_CORE, Category.CUBE_VECTOR)


_CATEGORY_OF_PREFIX = {
    "N": Category.NORMAL,
    "S": Category.STRUCTURAL,
    "D": Category.DATA_STALL,
    "SC": Category.SCALAR_OVERHEAD,
    "R": Category.RESOURCE_CONTENTION,
    "X": Category.CROSS_CORE,
    "CV": Category.CUBE_VECTOR,
}


class Subtype(IntEnum):
    N_ISSUE_GAP = 0
    S_DRAIN = auto()
    S_BARRIER = auto()
    S_COLD_START = auto()
    S_TAIL_DRAIN = auto()
    S_ICACHE_MISS = auto()
    S_FLOWCTRL = auto()
    D_MTE2_WAIT = auto()
    D_MTE3_WAIT = auto()
    D_MTE2_IMPLICIT = auto()
    D_MTE3_IMPLICIT = auto()
    D_MTE2_UNDERSIZE = auto()
    D_MTE3_UNDERSIZE = auto()
    D_NO_OVERLAP = auto()
    D_PARTIAL_OVERLAP = auto()
    SC_LDST_BLOCK = auto()
    SC_COMPUTE_BLOCK = auto()
    SC_TILING_COMPLEX = auto()
    R_UB_PRESSURE = auto()
    R_ICACHE_THRASH = auto()
    R_BUS_CONTENTION = auto()
    X_TILING_IMBALANCE = auto()
    X_TAIL_CORE = auto()
    X_SYNC_BARRIER = auto()
    CV_CUBE_WAIT = auto()
    CV_VECTOR_WAIT = auto()
    CV_HANDOFF = auto()
    UNATTRIBUTED = auto()
    NO_COMPUTE = auto()

    @property
    def category(self) -> Category:
        return _CATEGORY_OF_PREFIX.get(self.name.partition("_")[0]) or Category[self.name]

    @property
    def meaning(self) -> str:
        return _CAUSES[self].meaning

    def remedy(self, main_pipe: Pipe | None = None, producer: Pipe = Pipe.OTHER) -> Remedy | None:
        """A cube subcore's buffers are L1 and L0, so its remedies differ and UB's size says nothing about them."""
        cause = _CAUSES[self]
        if producer is Pipe.MTE1 and self.category is Category.DATA_STALL:
            return Remedy("Double-buffer L0A and L0B", Change.MORE_BUFFERS)
        return (cause.cube_remedy if main_pipe is Pipe.CUBE else None) or cause.remedy


@dataclass(frozen=True)
class _Cause:
    meaning: str
    remedy: Remedy | None = None
    cube_remedy: Remedy | None = None


_SMALLER_CODE = Remedy("Shrink the loop's code and take branches out of it", Change.LESS_SCALAR)
_RATIO = Remedy("Change the ratio of cube to vector subcores, or stagger their stages", Change.RESCHEDULE)
_L1 = Remedy("Double-buffer L1, if it has room", Change.MORE_BUFFERS)
_LOADS = Remedy("Double-buffer the input queue", Change.DOUBLE_BUFFER)
_STORES = Remedy("Double-buffer the output queue", Change.DOUBLE_BUFFER)

_CAUSES = {
    Subtype.N_ISSUE_GAP: _Cause("a gap between issues"),
    Subtype.S_DRAIN: _Cause("the pipeline drains"),
    Subtype.S_BARRIER: _Cause("a pipe barrier"),
    Subtype.S_COLD_START: _Cause(
        "before the first compute",
        Remedy("Shrink the tiling data and the set-up before the first load", Change.LESS_SCALAR),
    ),
    Subtype.S_TAIL_DRAIN: _Cause("after the last compute"),
    Subtype.S_ICACHE_MISS: _Cause("an instruction-cache miss", _SMALLER_CODE),
    Subtype.S_FLOWCTRL: _Cause("flow control"),
    Subtype.D_MTE2_WAIT: _Cause("waiting for a load", _LOADS, _L1),
    Subtype.D_MTE3_WAIT: _Cause("waiting for a store", _STORES, _L1),
    Subtype.D_MTE2_IMPLICIT: _Cause("a load is under way", _LOADS, _L1),
    Subtype.D_MTE3_IMPLICIT: _Cause("a store is under way", _STORES, _L1),
    Subtype.D_MTE2_UNDERSIZE: _Cause(
        "loads are too small",
        Remedy("Use a larger tile, loaded in bulk from 512-byte aligned addresses", Change.LARGER_TILE),
        Remedy("Load more per copy, from 512-byte aligned addresses, if L1 has room", Change.BATCH),
    ),
    Subtype.D_MTE3_UNDERSIZE: _Cause(
        "stores are too small",
        Remedy("Use a larger tile, stored in bulk", Change.LARGER_TILE),
        Remedy("Store more per copy", Change.BATCH),
    ),
    Subtype.D_NO_OVERLAP: _Cause(
        "loads do not overlap compute",
        Remedy("Use two buffers, with each EnQue matched by a DeQue", Change.DOUBLE_BUFFER),
        _L1,
    ),
    Subtype.D_PARTIAL_OVERLAP: _Cause(
        "loads overlap compute only in part", Remedy("Retune the tile size or the buffer split", Change.MORE_BUFFERS)
    ),
    Subtype.SC_LDST_BLOCK: _Cause(
        "scalar loads and stores", Remedy("Fetch parameters earlier and shrink the tiling data", Change.LESS_SCALAR)
    ),
    Subtype.SC_COMPUTE_BLOCK: _Cause(
        "scalar arithmetic", Remedy("Precompute offsets and simplify the addressing", Change.LESS_SCALAR)
    ),
    Subtype.SC_TILING_COMPLEX: _Cause(
        "scalar code is full of branches",
        Remedy("Flatten the control flow and move invariants to the host", Change.LESS_SCALAR),
    ),
    Subtype.R_UB_PRESSURE: _Cause(
        "UB bank conflicts",
        Remedy("Move or pad the tensors in UB so that operands use different banks", Change.LESS_COMPUTE),
    ),
    Subtype.R_ICACHE_THRASH: _Cause("the instruction cache thrashes", _SMALLER_CODE),
    Subtype.R_BUS_CONTENTION: _Cause(
        "loads and stores compete for the bus", Remedy("Stagger the loads and the stores", Change.STAGGER_COPIES)
    ),
    Subtype.X_TILING_IMBALANCE: _Cause(
        "cores have uneven work", Remedy("Split the work evenly between the cores", Change.BALANCE)
    ),
    Subtype.X_TAIL_CORE: _Cause(
        "a core is idle long before the end", Remedy("Spread the remainder over the cores", Change.BALANCE)
    ),
    Subtype.X_SYNC_BARRIER: _Cause(
        "waiting for other cores",
        Remedy("Synchronise the cores less often, or let iterations run asynchronously", Change.RESCHEDULE),
    ),
    Subtype.CV_CUBE_WAIT: _Cause("waiting for the cube", _RATIO),
    Subtype.CV_VECTOR_WAIT: _Cause("waiting for the vector side", _RATIO),
    Subtype.CV_HANDOFF: _Cause(
        "FIXP hands the cube's result over", Remedy("Give the hand-over more workspace copies", Change.MORE_BUFFERS)
    ),
    Subtype.UNATTRIBUTED: _Cause("no single pipe explains it"),
    Subtype.NO_COMPUTE: _Cause("the subcore computes nothing"),
}
