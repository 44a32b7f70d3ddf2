"""Whether the capture and its dependencies can be trusted."""

from collections import Counter
from difflib import get_close_matches
from typing import Literal

import msgspec
import numpy as np

from hazard_audit.common.text import counted
from hazard_audit.traces.swimlane.analyse.graph import Faults
from hazard_audit.traces.swimlane.analyse.loop_budget import KNOWN_KINDS, KNOWN_PREFIX, MARKER_KINDS, of_kinds
from hazard_audit.traces.swimlane.analyse.overhead import previous_ends
from hazard_audit.traces.swimlane.analyse.tasks import NEVER, Names, Tasks
from hazard_audit.traces.swimlane.ids import graph_of
from hazard_audit.traces.swimlane.model import HOST_BUILD_GRAPH, Capture, Integers, Mask

Status = Literal["passed", "warning", "failed", "skipped"]
DEPS_MATCH, ORDERING, CYCLES, LOST_ROWS, NAMES = "deps-match", "ordering", "cycles", "lost-rows", "names"

# deps.json comes from a separate pass on hardware, so a few tasks may differ without spoiling the figures.
_FOREIGN_TASK_SHARE = 0.05
_FOREIGN_EDGE_SHARE, _FOREIGN_EDGE_COUNT = 0.2, 5
_EXAMPLES = 5


class Check(msgspec.Struct):
    name: str
    status: Status
    details: list[str]


def run_checks(capture: Capture, tasks: Tasks, names: Names, faults: Faults | None, tolerance: int) -> list[Check]:
    if faults is None:
        on_deps = [Check(name, "skipped", ["Needs deps.json."]) for name in (DEPS_MATCH, ORDERING, CYCLES)]
    else:
        on_deps = [_deps_match(capture, tasks, faults), _ordering(faults), _cycles(tasks, faults)]
    return [*on_deps, _lost_rows(capture, tasks, tolerance), _names(capture, tasks, names)]


def _some(labels: list[str], joint: str = ", ") -> str:
    return joint.join(labels[:_EXAMPLES] + ["..."] * (len(labels) > _EXAMPLES))


def _describe(tasks: Tasks, findings: dict[str, Mask]) -> list[str]:
    labels = {what: [tasks.labels[task] for task in np.flatnonzero(found)] for what, found in findings.items()}
    return [f"{what}: {counted(len(found), 'task')} ({_some(found)})." for what, found in labels.items() if found]


def _row_counts(tasks: Tasks, chosen: Mask | slice = slice(None)) -> Integers:
    return np.bincount(tasks.of_row[chosen], minlength=len(tasks))


def _graph_nodes(capture: Capture, tasks: Tasks, unlisted: Mask) -> Mask:
    """The nodes of a graph that the host built have rows, but only the graph has an entry."""
    nodes = np.zeros(len(tasks), bool)
    runtime = capture.runtime or (capture.dependencies and capture.dependencies.runtime)
    if runtime in (None, HOST_BUILD_GRAPH):
        graphs = set(tasks.ids[tasks.listed & (tasks.kernels < 0).all(axis=1) & (_row_counts(tasks) == 0)].tolist())
        nodes[unlisted] = [graph_of(task_id) in graphs for task_id in tasks.ids[unlisted].tolist()]
    return nodes


def _missing(capture: Capture, tasks: Tasks) -> Mask:
    """Tasks with a kernel to run, no rows, and no record of having been skipped."""
    skipped = tasks.last_record(capture.phases, of_kinds(capture, MARKER_KINDS)) > NEVER
    return np.asarray((tasks.kernels >= 0).any(axis=1) & (_row_counts(tasks) == 0) & ~skipped)


def _expected_rows(tasks: Tasks) -> Integers:
    """0 where deps.json does not say."""
    return np.asarray(tasks.blocks * (tasks.kernels >= 0).sum(axis=1))


def _deps_match(capture: Capture, tasks: Tasks, faults: Faults) -> Check:
    deps, types, rows = capture.dependencies, capture.row_types, _row_counts(tasks)
    assert deps is not None
    if deps.may_miss_edges:
        return Check(DEPS_MATCH, "warning", ["No deps.json. The edges come from the capture, which may lack some."])
    unlisted = (rows > 0) & ~tasks.listed & bool(len(deps.task_id))
    nodes, expected = _graph_nodes(capture, tasks, unlisted), _expected_rows(tasks)
    findings = {"Ran, but not in deps.json": unlisted & ~nodes}
    if deps.states_kernels:
        no_aic, no_aiv = tasks.kernels[:, 0] < 0, (tasks.kernels[:, 1:] < 0).all(axis=1)
        on_aic, on_aiv = (_row_counts(tasks, types == kind) > 0 for kind in ("aic", "aiv"))
        findings["Ran on a core type that deps.json gives it no kernel for"] = tasks.listed & (
            (on_aic & no_aic) | (on_aiv & no_aiv)
        )
        findings["Ran more blocks than deps.json gives it"] = (expected > 0) & (rows > expected)
    if len(capture.submits):
        never_submitted = tasks.last_record(capture.submits) == NEVER
        findings["In deps.json, but neither submitted nor run"] = _missing(capture, tasks) & never_submitted
    details = _describe(tasks, findings)
    foreign = np.any(list(findings.values()), axis=0).sum() >= _FOREIGN_TASK_SHARE * tasks.timed
    ends = tasks.index_of(np.concatenate([deps.producer, deps.consumer]))
    signs = {
        "None of its edges touches a task that ran.": not len(deps.task_id) and len(ends) and ends.min() >= tasks.timed,
        f"The timing contradicts {len(faults.contradictions):,} of its {faults.checked_edges:,} edges.": (
            len(faults.contradictions) >= max(_FOREIGN_EDGE_COUNT, _FOREIGN_EDGE_SHARE * faults.checked_edges)
        ),
        f"It is for the runtime {deps.runtime}, and the capture is from {capture.runtime}.": (
            deps.runtime and capture.runtime and deps.runtime != capture.runtime
        ),
    }
    details += [sign for sign, present in signs.items() if present]
    if foreign or any(signs.values()):
        return Check(DEPS_MATCH, "failed", ["deps.json appears to be from another run.", *details])
    details += _describe(tasks, {"Nodes of a host-built graph, whose edges deps.json does not record": nodes})
    if deps.unknown_flags:
        details.append(f"Unknown edge flags: {_some([*map(repr, deps.unknown_flags)])}. Only 'wait' orders two tasks.")
    return Check(DEPS_MATCH, "warning" if details else "passed", details)


def _ordering(faults: Faults) -> Check:
    if faults.contradictions:
        found = f"{len(faults.contradictions):,} of {counted(faults.checked_edges, 'edge')}"
        return Check(ORDERING, "failed", [f"Hazard: on {found} the consumer started before its producer ended."])
    if not faults.checked_edges:
        return Check(ORDERING, "skipped", ["No edge joins two tasks that ran."])
    return Check(ORDERING, "passed", [f"The timing agrees with {counted(faults.checked_edges, 'edge')}."])


def _cycles(tasks: Tasks, faults: Faults) -> Check:
    details = [
        f"Cycle of {counted(len(cycle), 'task')}: {_some([tasks.labels[task] for task in [*cycle, cycle[0]]], ' -> ')}."
        for cycle in faults.cycles[:_EXAMPLES]
    ]
    if len(faults.cycles) > _EXAMPLES:
        details.append(f"{len(faults.cycles) - _EXAMPLES:,} more.")
    return Check(CYCLES, "failed" if details else "passed", details)


def _lost_rows(capture: Capture, tasks: Tasks, tolerance: int) -> Check:
    rows = _row_counts(tasks)
    unless = "" if len(capture.phases) else " (or skipped by a predicate, which level 3 would show)"
    overlapping = capture.rows.start + tolerance < previous_ends(capture.rows)
    findings = {
        f"No rows for a task with a kernel{unless}": _missing(capture, tasks),
        "Fewer rows than blocks": (rows > 0) & (rows < _expected_rows(tasks)),
        "Started on a core that was still busy, so rows are repeated or mistimed": _row_counts(tasks, overlapping) > 0,
    }
    details = [*capture.losses, *_describe(tasks, findings)]
    return Check(LOST_ROWS, "warning" if details else "passed", details)


def _names(capture: Capture, tasks: Tasks, names: Names) -> Check:
    used = [names.kernel_ids[name] for name in np.unique(names.of_row).tolist()]
    unmapped = [f"cid{kernel}" for kernel in used if kernel >= 0 and kernel not in capture.kernel_names]
    nameless = np.array(names.kernel_ids)[names.of_task[: tasks.timed]] < 0
    details = [*capture.name_doubts, *_describe(tasks, {"Shown as unknown, for lack of a kernel id": nameless})]
    if unmapped:
        details.append(f"No name map entry for {counted(len(unmapped), 'kernel')} ({_some(unmapped)}).")
    if odd := [capture.core_name(core) for core, kind in capture.core_types.items() if kind not in ("aic", "aiv")]:
        details.append(f"Neither AIC nor AIV, so counted apart: {counted(len(odd), 'core')} ({_some(odd)}).")
    details += _unknown_phases(capture)
    return Check(NAMES, "warning" if details else "passed", details)


def _unknown_phases(capture: Capture) -> list[str]:
    """Later runtimes add kinds, so an unknown one is kept. It may as well be a known one, misspelt."""
    counts = Counter(capture.phases.kind.tolist())
    unknown = [
        kind for kind, _ in counts.most_common() if kind not in KNOWN_KINDS and not kind.startswith(KNOWN_PREFIX)
    ]
    details = []
    for kind in unknown[:_EXAMPLES]:
        guess = "".join(f" Is it {near!r}?" for near in get_close_matches(kind.lower(), KNOWN_KINDS, n=1))
        records = counted(counts[kind], "record")
        details.append(f"Unknown scheduler phase {kind!r} in {records}, counted as work of its own kind.{guess}")
    if len(unknown) > _EXAMPLES:
        details.append(f"{counted(len(unknown) - _EXAMPLES, 'more unknown phase')}.")
    return details
