"""The parts of a QHAS summary that are read. Older SDKs lack every field that has a default."""

from typing import Annotated, Any, Generic, TypeVar

import msgspec

from hazard_audit.traces.htp.read.values import Amount, Cycles, Index, Stamp

T = TypeVar("T")
Bytes = Annotated[int, msgspec.Meta(ge=0, le=2**44)]
Percent = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class Rows(msgspec.Struct, Generic[T]):
    data: list[T] = []


class Moves(msgspec.Struct, kw_only=True, gc=False):
    """A row that may give its memory traffic."""

    dram_read: Bytes | None = None
    dram_write: Bytes | None = None
    vtcm_read: Bytes | None = None
    vtcm_write: Bytes | None = None

    def traffic(self) -> tuple[int, ...]:
        """All four figures, or none."""
        stated = (self.dram_read, self.dram_write, self.vtcm_read, self.vtcm_write)
        known = tuple(value for value in stated if value is not None)
        return known if len(known) == len(stated) else ()


class Resource(Moves):
    type: str
    tid: Index
    start_cycle: Stamp
    end_cycle: Stamp
    cycles_used: Cycles
    utilization: Percent | None = None


class Summary(msgspec.Struct):
    htp_resources: Rows[Resource]
    htp: Index = 0
    timeline_cycles: Stamp | None = None
    htp_nodes: Index | None = None
    percent_idle: Percent | None = None
    time_us: Amount | None = None
    graph_execute_us: Amount | None = None
    inf_per_s: float | None = None
    peak_vtcm_alloc: Bytes | None = None


class OpTotal(Moves):
    """A row of any op table. The dominant-path columns are named for their core, so the reader gathers them."""

    cycles: Cycles
    dominant: dict[int, Cycles]
    percent_dominant: dict[int, Percent | None]
    op: str = ""
    qnn_op: str = ""
    instances: Index | None = None
    num_htp_ops: Index | None = None
    percent_active_cycles: Percent | None = None


class Instance(Moves, gc=False):
    tid: Index
    htp_op: str
    start_cycle: Stamp
    cycles: Cycles
    htp: Index = 0
    op_id: str = ""
    qnn_op: str = ""
    qnn_op_type: str = ""
    dtype: str = ""
    dims: tuple[Index, ...] = ()
    input_nodes: tuple[str, ...] = ()
    num_dominant_path_cycles: Cycles | None = None
    cycles_per_packet: float | str | None = None
    hmx: bool = False
    hvx: bool = False
    dma: bool = False
    dma_wait: bool = False
    dma_set: bool = False
    sync: bool = False
    fmt_change: bool = False


class Tables(msgspec.Struct):
    htp_overall_summary: Rows[Summary]
    htp_op_instances: Rows[Instance] = msgspec.field(default_factory=Rows)
    htp_op_types: Rows[dict[str, Any]] = msgspec.field(default_factory=Rows)
    qnn_op_types: Rows[dict[str, Any]] = msgspec.field(default_factory=Rows)
    qnn_op_instances_nodes: Rows[dict[str, Any]] = msgspec.field(default_factory=Rows)


class PathSlice(msgspec.Struct, gc=False):
    dp_cycles: Cycles
    htp_op: str = ""


class RawDocument(msgspec.Struct):
    """For the tables that are named for their core."""

    data: dict[str, msgspec.Raw]


class Document(msgspec.Struct):
    data: Tables
