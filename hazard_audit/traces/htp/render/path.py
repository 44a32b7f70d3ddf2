"""`htp path` as blocks and as JSON."""

from collections.abc import Iterator

from hazard_audit.common.text import Block, Bullets, Heading, Table, counted, number, percent
from hazard_audit.traces.htp.analyse.path import CriticalPath
from hazard_audit.traces.htp.measurement import CYCLES_USED, GRAPH_WALL
from hazard_audit.traces.htp.render import common

_MOST_NAMES = 10
_NO_VIEWS = ", and a view breaks a chain unless the op trace lists it among its Non Executed Tensors."


def title(path: CriticalPath) -> str:
    return f"HTP dependency critical path: {path.graph.name}"


def path_summary(path: CriticalPath) -> Iterator[Block]:
    graph = path.graph
    yield common.conditions_line(graph.conditions)
    chain = f"{len(path.steps):,} of {counted(len(graph.ops), 'op')}"
    lines = [f"Dependency critical path: {number(path.length)} {CYCLES_USED}, through {chain}."]
    if path.unit_floors:
        lines.append(f"Resource floor: {number(path.resource_floor, 0)}, set by {path.unit_floors[0].unit}.")
    if path.greedy_schedule is not None:
        lines.append(f"A greedy schedule on these threads has a {GRAPH_WALL} of {number(path.greedy_schedule)}.")
    if graph.graph_wall:
        has_views = any(op.is_view for op in graph.ops.values())
        share = percent(path.length, graph.graph_wall)
        lines.append(f"The measured {GRAPH_WALL} is {number(graph.graph_wall)}; the path is {share} of it.")
        lines.append("The path may be too short: waits have no inputs" + ("." if has_views else _NO_VIEWS))
    lines.append("These bounds hold only while each op takes the same cycles, which change with the scenario.")
    yield Bullets(lines)
    # In a measured graph the inputs with no instance are constants. In a written one they may be typing errors.
    if path.ignored_inputs and not graph.graph_wall:
        names = ", ".join(path.ignored_inputs[:_MOST_NAMES]) + ", ..." * (len(path.ignored_inputs) > _MOST_NAMES)
        yield common.warning_list([f"These inputs name no op and are ignored: {names}."])


def path_details(path: CriticalPath, top: int) -> Iterator[Block]:
    yield Heading("The path")
    yield common.sparse_table(
        ["op", "id", "unit", CYCLES_USED, "running total"],
        [
            [
                s.name,
                "" if s.id == s.name else s.id,
                "view" if path.graph.ops[s.id].is_view else s.unit,
                s.cycles_used,
                s.finish,
            ]
            for s in path.steps[:top]
        ],
    )
    yield common.left_out(len(path.steps), top)
    yield Table(
        ["unit", "threads", CYCLES_USED, "floor"],
        [[each.unit, each.threads, each.cycles_used, round(each.floor)] for each in path.unit_floors],
    )


def path_json(path: CriticalPath) -> str:
    return common.as_json(
        **common.conditions_json(path.graph.conditions),
        field=CYCLES_USED,
        dependency_critical_path=path.length,
        steps=path.steps,
        resource_floor=path.resource_floor,
        unit_floors=path.unit_floors,
        greedy_schedule=path.greedy_schedule,
        graph_wall=path.graph.graph_wall,
        ignored_inputs=path.ignored_inputs,
    )
