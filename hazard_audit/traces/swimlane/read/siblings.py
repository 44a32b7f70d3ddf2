"""The files beside the records: `deps.json` in all its versions, the name map and the program's name."""

import re
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from hazard_audit.common.errors import UserError
from hazard_audit.traces.jsonfile import load_json
from hazard_audit.traces.swimlane.model import NO_KERNEL, Dependencies
from hazard_audit.traces.swimlane.read.columns import BadValueError, RawId, integers, task_ids

_NO_KERNELS = (NO_KERNEL,) * 3
_EDGE_FLAGS = {"wait", "retain"}


class _Task(msgspec.Struct, gc=False):
    task_id: RawId
    kernel_ids: Annotated[tuple[int, ...], msgspec.Meta(max_length=3)] | None = None
    block_num: int = 0


class _Edge(msgspec.Struct, gc=False):
    pred: RawId
    succ: RawId
    flags: tuple[str, ...] | None = None


class _DepsFile(msgspec.Struct):
    edges: list[_Edge | tuple[RawId, RawId]]
    tasks: list[_Task] = []
    runtime: str | None = None


class _NameMap(msgspec.Struct):
    callable_id_to_name: dict[str, object]


class _Program(msgspec.Struct):
    program: str | None = None


def read_dependencies(path: Path) -> Dependencies:
    file = load_json(path, _DepsFile, "a deps.json")
    edges = [edge if isinstance(edge, _Edge) else _Edge(*edge) for edge in file.edges]
    slots = [((task.kernel_ids or ()) + _NO_KERNELS)[:3] for task in file.tasks]
    try:
        return Dependencies(
            path=path,
            producer=task_ids([edge.pred for edge in edges]),
            consumer=task_ids([edge.succ for edge in edges]),
            orders=np.array([edge.flags is None or "wait" in edge.flags for edge in edges], dtype=bool),
            task_id=task_ids([task.task_id for task in file.tasks]),
            kernels=integers(slots, "a kernel id").reshape(-1, 3),
            states_kernels=any(task.kernel_ids is not None for task in file.tasks),
            blocks=integers([task.block_num for task in file.tasks], "block_num"),
            runtime=file.runtime,
            unknown_flags=tuple(sorted({flag for edge in edges for flag in edge.flags or ()} - _EDGE_FLAGS)),
        )
    except BadValueError as error:
        raise UserError(f"{path}: {error}") from error


def read_kernel_names(path: Path) -> dict[int, str]:
    names = load_json(path, _NameMap, "a name map").callable_id_to_name
    return {
        int(kernel): name.strip()
        for kernel, name in names.items()
        if re.fullmatch("[0-9]{1,18}", kernel) and isinstance(name, str) and name.strip()
    }


def read_program(path: Path) -> str | None:
    return load_json(path, _Program, "a dispatch_program.json").program
