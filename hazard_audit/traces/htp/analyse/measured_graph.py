"""The op graph of a captured execution."""

from hazard_audit.common.errors import UserError
from hazard_audit.traces.htp.analyse.report import Report
from hazard_audit.traces.htp.instances import Unit
from hazard_audit.traces.htp.model import Op, OpGraph

_UNIT_NAMES = {Unit.HMX: "hmx", Unit.HVX: "hvx", Unit.DMA: "dma"}


def measured_graph(report: Report) -> OpGraph:
    path = report.run.name
    if (instances := report.instances) is None:
        raise UserError(f"{path}: a path needs every op instance, and these files lack some or all; see `htp report`")
    ops: dict[str, Op] = {}
    columns = (instances.op_id, instances.name, instances.cycles, instances.inputs, instances.unit, instances.start)
    lanes = zip(instances.core.tolist(), instances.tid.tolist(), strict=True)
    for row, (op_id, name, cycles, inputs, unit, start) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
        core, tid = next(lanes)
        lane = f"core {core} thread {tid}" if len(report.cores) > 1 else f"thread {tid}"
        key = _hex_id(op_id) or f"row {row + 1}"
        # Workers that share an id run side by side, so the slowest one stands for the op.
        if key not in ops or cycles > ops[key].cycles_used:
            ops[key] = Op(name, cycles, tuple(map(_hex_id, inputs)), _UNIT_NAMES.get(unit), start, lane)
    for view in report.views:
        ops.setdefault(_hex_id(view.op_id), Op(view.name, 0, tuple(map(_hex_id, view.inputs)), is_view=True))
    cores = len(report.cores)
    hvx = report.conditions.count("threads") or max(sum(t.type == "HVX" for t in c.threads) for c in report.cores)
    threads = {"hmx": cores, "dma": cores, "hvx": cores * (hvx or 1)}
    return OpGraph(path, report.conditions, ops, threads, int(max(core.graph_wall for core in report.cores)))


def _hex_id(text: str) -> str:
    """Traces pad ids to 16 digits, and summaries do not."""
    return "0x" + (text[2:].lstrip("0").lower() or "0") if text[:2].lower() == "0x" else text
