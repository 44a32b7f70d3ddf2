"""Rows folded into logical tasks, with their names and what `deps.json` says of them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.ids import label_of
from hazard_audit.traces.swimlane.model import NO_KERNEL, Capture, Ids, Integers, Mask, Phases

NEVER = -(1 << 60)
"""Earlier than any time in a capture."""
UNKNOWN_NAME = "unknown"


@dataclass(frozen=True, eq=False)
class Tasks:
    """The `timed` tasks come first, in row order. Those after them have no rows, but still carry ordering."""

    ids: Ids
    timed: int
    of_row: Integers
    start: Ticks
    """For each timed task, like `end` and `first_row`."""
    end: Ticks
    first_row: Integers
    """The row that starts first."""
    listed: Mask
    """Whether `deps.json` has an entry for the task. `kernels` and `blocks` come from it."""
    kernels: Integers
    blocks: Integers

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def labels(self) -> list[str]:
        return [label_of(task_id) for task_id in self.ids.tolist()]

    @cached_property
    def _by_id(self) -> Integers:
        return np.argsort(self.ids)

    def index_of(self, ids: Ids) -> Integers:
        """-1 for an id that is not a task here."""
        found = self._by_id[np.minimum(np.searchsorted(self.ids[self._by_id], ids), len(self) - 1)]
        return np.where(self.ids[found] == ids, found, -1)

    def latest(self, row_values: Ticks) -> Ticks:
        """For each timed task, the greatest value among its rows."""
        return greatest_by(self.of_row, row_values, self.timed)

    def last_record(self, records: Phases, chosen: Mask | bool = True) -> Ticks:
        """For each task, when the last record that names it ended, or `NEVER`."""
        task = self.index_of(records.task_id)
        named = records.has_task & (task >= 0) & chosen
        return greatest_by(task[named], records.end[named], len(self))


def greatest_by(group: Integers, values: Ticks, groups: int) -> Ticks:
    result = np.full(groups, NEVER)
    np.maximum.at(result, group, values)
    return result


def first_by(group: Integers, values: Ticks) -> Integers:
    """For each group that has members, in order, the position of its least value. The earlier wins a tie."""
    order = np.lexsort((values, group))
    return order[np.unique(group[order], return_index=True)[1]]


def fold(capture: Capture) -> Tasks:
    rows, deps = capture.rows, capture.dependencies
    mentioned = np.concatenate([rows.task_id, *((deps.task_id, deps.producer, deps.consumer) if deps else ())])
    ids, first_seen, position = np.unique(mentioned, return_index=True, return_inverse=True)
    order = np.argsort(first_seen)
    index = np.argsort(order)[position]
    of_row = index[: len(rows)]
    timed = int(of_row.max()) + 1
    listed, kernels, blocks = np.zeros(len(ids), bool), np.full((len(ids), 3), NO_KERNEL), np.zeros(len(ids), np.int64)
    if deps:
        entries = index[len(rows) : len(rows) + len(deps.task_id)]
        listed[entries], kernels[entries], blocks[entries] = True, deps.kernels, deps.blocks
    first_row = first_by(of_row, rows.start)
    end = greatest_by(of_row, rows.end, timed)
    return Tasks(ids[order], timed, of_row, rows.start[first_row], end, first_row, listed, kernels, blocks)


@dataclass(frozen=True, eq=False)
class Names:
    """Each task and row has an index into `names`, and each name an index into `families`."""

    names: list[str]
    kernel_ids: list[int]
    of_task: Integers
    of_row: Integers
    families: list[str]
    family_of: Integers


def family_name(name: str) -> str:
    return re.sub(r"_\d+$", "", re.sub(r"_ai[cv]$", "", name)) or name


def name_tasks(capture: Capture, tasks: Tasks, upstream: bool) -> Names:
    """A task is named for its first kernel. The upstream tools give that name to every row of a MIX task too."""
    aic, aiv0, aiv1 = tasks.kernels.T
    of_task = np.where(aic >= 0, aic, np.where(aiv0 >= 0, aiv0, aiv1))
    first_in_file = np.unique(tasks.of_row, return_index=True)[1]
    timed = of_task[: tasks.timed]
    of_task[: tasks.timed] = np.where(timed >= 0, timed, capture.rows.kernel[first_in_file])
    of_row = of_task[tasks.of_row]
    if not upstream:
        for known in (_slot_kernels(capture, tasks), capture.rows.kernel):
            of_row = np.where(known >= 0, known, of_row)
    kernels, index = np.unique(np.maximum(np.concatenate([of_task, of_row]), NO_KERNEL), return_inverse=True)
    kernel_ids = kernels.tolist()
    names = [UNKNOWN_NAME if kernel < 0 else capture.kernel_names.get(kernel, f"cid{kernel}") for kernel in kernel_ids]
    families: dict[str, int] = {}
    family_of = np.array([families.setdefault(family_name(name), len(families)) for name in names])
    return Names(names, kernel_ids, index[: len(tasks)], index[len(tasks) :], list(families), family_of)


def _slot_kernels(capture: Capture, tasks: Tasks) -> Integers:
    """The kernel of the slot that each row ran in. The two AIV cores of a cluster have neighbouring ids."""
    aic, aiv0, aiv1 = tasks.kernels[tasks.of_row].T
    first_aiv = min((core for core, kind in capture.core_types.items() if kind == "aiv"), default=0)
    is_second = (capture.rows.core - first_aiv) % 2 == 1
    vector = np.where((aiv0 < 0) | (is_second & (aiv1 >= 0)), aiv1, aiv0)
    return np.asarray(np.where(capture.row_types == "aiv", vector, aic))
