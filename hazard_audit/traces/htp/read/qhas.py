"""The QHAS analysis summary."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.instances import Instances, Unit, objects, packets_of, stated_or_credited
from hazard_audit.traces.htp.model import Capture, Check, Core, OpRow, OpTables, Thread, Traffic
from hazard_audit.traces.htp.read.qhas_integrity import check_qhas, check_sum, check_wall
from hazard_audit.traces.htp.read.qhas_schema import (
    Document,
    Instance,
    Moves,
    OpTotal,
    PathSlice,
    RawDocument,
    Rows,
    Summary,
)
from hazard_audit.traces.htp.read.values import convert, decode, limit_threads
from hazard_audit.traces.intervals import Ticks, as_ticks

_WHAT = "a QHAS summary"
_OP_TABLES = ("htp_op_types", "qnn_op_types", "qnn_op_instances_nodes")
_IDLE_ROW = "Accumulated Idle"
_PER_CORE = re.compile(r"(num|percent)_dominant_path_cycles_htp_([0-9]{1,4})")


def read_qhas(data: bytes, name: object) -> Capture:
    document = decode(data, Document, name, _WHAT).data
    summaries = document.htp_overall_summary.data
    if not summaries:
        raise UserError(f"{name}: htp_overall_summary has no rows")
    cores = [_core(summary, name) for summary in summaries]
    if len({core.number for core in cores}) < len(cores):
        raise UserError(f"{name}: htp_overall_summary lists one core twice")
    tables = {table: _op_totals(getattr(document, table).data, f"{name}: {table}") for table in _OP_TABLES}
    instances = _instances(document.htp_op_instances.data, name)
    volume = sum(core.work_volume for core in cores)
    complete = check_sum("htp_op_instances cycles add up to the work volume", int(instances.cycles.sum()), volume)
    # The count vouches for the table even if some SDK charges threads with cycles that belong to no op.
    all_counted = len(instances) == sum(summary.htp_nodes or 0 for summary in summaries)
    return Capture(
        cores,
        instances,
        has_all_instances=(complete.passed or all_counted) and len(instances) > 0,
        checks=[complete, *check_qhas(summaries, cores, tables), *_check_path_tables(data, cores, name)],
        tables=OpTables(*([_op_row(row) for row in rows] for rows in tables.values())),
    )


def _check_path_tables(data: bytes, cores: list[Core], name: object) -> Iterator[Check]:
    tables = decode(data, RawDocument, name, _WHAT).data
    for core in cores:
        table = f"dominant_path_htp_{core.number}"
        if table in tables and core.idle is not None:
            slices = decode(tables[table], Rows[PathSlice], f"{name}: {table}", "a table of slices").data
            yield check_wall(table, sum(row.dp_cycles for row in slices if row.htp_op != _IDLE_ROW) + core.idle, core)


def _core(summary: Summary, name: object) -> Core:
    rows = summary.htp_resources.data
    if not rows:
        raise UserError(f"{name}: core {summary.htp} has no htp_resources rows")
    for row in rows:
        if row.cycles_used and row.end_cycle < row.start_cycle:
            raise UserError(f"{name}: thread {row.tid} ends before it starts")
    threads = [
        Thread(row.type.strip().upper(), row.tid, row.start_cycle, row.end_cycle, row.cycles_used) for row in rows
    ]
    core = Core(
        summary.htp,
        threads,
        summary.percent_idle,
        summary.graph_execute_us,
        _total_traffic(rows),
        summary.peak_vtcm_alloc,
    )
    if core.graph_wall <= 0:
        raise UserError(f"{name}: core {summary.htp} ran for no cycles")
    return core


def _op_totals(rows: list[dict[str, Any]], name: str) -> list[OpTotal]:
    gathered = []
    for row in rows:
        columns: dict[str, dict[int, Any]] = {"num": {}, "percent": {}}
        for key, value in row.items():
            if found := _PER_CORE.fullmatch(key):
                columns[found[1]][int(found[2])] = value
        gathered.append(row | {"dominant": columns["num"], "percent_dominant": columns["percent"]})
    return convert(gathered, list[OpTotal], name, "an op table")


def _op_row(row: OpTotal) -> OpRow:
    count = row.num_htp_ops if row.instances is None else row.instances
    credited = sum(row.dominant.values()) if row.dominant else None
    return OpRow(row.op or row.qnn_op, count, row.cycles, credited, traffic=_total_traffic([row]))


def _traffic(rows: Sequence[Moves]) -> Ticks:
    stated = [row.traffic() for row in rows]
    return np.array(stated if all(stated) else [()] * len(rows), dtype=np.int64, ndmin=2)[: len(rows)]


def _total_traffic(rows: Sequence[Moves]) -> Traffic | None:
    return Traffic.summed(_traffic(rows))


def _unit(row: Instance) -> Unit:
    if row.dma_wait:
        return Unit.DMA_WAIT
    if row.hmx or row.hvx:
        return Unit.HMX if row.hmx else Unit.HVX
    if row.dma or row.dma_set:
        return Unit.DMA if row.dma else Unit.DMA_SET
    return Unit.SYNC if row.sync else Unit.UNFLAGGED


def _instances(rows: list[Instance], name: object) -> Instances:
    limit_threads({(row.htp, row.tid) for row in rows}, name)
    core, tid = as_ticks([row.htp for row in rows]), as_ticks([row.tid for row in rows])
    start, cycles = as_ticks([row.start_cycle for row in rows]), as_ticks([row.cycles for row in rows])
    unit = as_ticks([_unit(row) for row in rows])
    stated = [row.num_dominant_path_cycles for row in rows if row.num_dominant_path_cycles is not None]
    return Instances(
        core=core,
        tid=tid,
        unit=unit,
        start=start,
        cycles=cycles,
        credited=stated_or_credited(stated, core, unit, tid, start, cycles),
        packets=packets_of(cycles, (row.cycles_per_packet for row in rows)),
        traffic=_traffic(rows),
        changes_layout=np.array([row.fmt_change for row in rows], dtype=bool),
        name=objects(row.htp_op for row in rows),
        qnn_op=objects(row.qnn_op for row in rows),
        qnn_op_type=objects(row.qnn_op_type for row in rows),
        tile=objects((row.dims, row.dtype) for row in rows),
        op_id=objects(row.op_id for row in rows),
        inputs=objects(row.input_nodes for row in rows),
    )
