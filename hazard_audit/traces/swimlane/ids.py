"""Task ids are opaque unsigned 64-bit values. They are decoded for labels only."""

import re

ID_MODULUS = 1 << 64
_LOCAL_MASK = (1 << 32) - 1
_SUB_TASK, _PARAMETER = 1, 2
_GRAPH_NODE_RING, _NODES_PER_GRAPH = 1, 1024
_LABEL = re.compile(r"(?:([rg])(\d{1,9}))?([tp])(\d{1,10})")


def label_of(task_id: int) -> str:
    """`t5`, `r2t100`, `g3t5` or `p5`. An id that fits no known encoding is written in full."""
    space, upper, local = task_id >> 62, task_id >> 32 & (1 << 30) - 1, task_id & _LOCAL_MASK
    if space == 0 and upper < 1 << 8:
        return f"r{upper}t{local}" if upper else f"t{local}"
    if space == _SUB_TASK and upper < 1 << 20:
        return f"g{upper}t{local}"
    return f"p{local}" if space == _PARAMETER and not upper else str(task_id)


def id_of(label: str) -> int | None:
    """The inverse of `label_of`."""
    found = _LABEL.fullmatch(label)
    if not found:
        return int(label) if re.fullmatch("[0-9]{1,20}", label) else None
    space = _SUB_TASK if found[1] == "g" else _PARAMETER if found[3] == "p" else 0
    return space << 62 | int(found[2] or 0) << 32 | int(found[4])


def graph_of(task_id: int) -> int | None:
    """The task that this one would be a node of, if the host built it as part of a graph."""
    if task_id >> 62 == _SUB_TASK:
        return task_id >> 32 & (1 << 20) - 1
    return (task_id & _LOCAL_MASK) // _NODES_PER_GRAPH if task_id >> 32 == _GRAPH_NODE_RING else None
