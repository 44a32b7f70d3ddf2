"""The tasks and kernel families that fill most of the run, and what is wrong with the blocks of those tasks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hazard_audit.common.text import counted
from hazard_audit.traces.findings import Finding, Remedy
from hazard_audit.traces.intervals import Ticks, as_ticks
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.tasks import first_by
from hazard_audit.traces.swimlane.analyse.usage import EngineUse
from hazard_audit.traces.swimlane.model import Integers, Mask

LAST_WAVE, UNEVEN_BLOCKS, MIX_TASK = "last-wave", "uneven-blocks", "mix-task"
_LEADING_TASKS, _LEADING_SHARE = 3, 0.1
_UNEVEN_RATIO, _UNEVEN_SHARE = 1.25, 0.05


@dataclass(frozen=True, eq=False)
class Reblocking:
    """A finding, and how long some rows would run once it was acted on."""

    task: int
    finding: Finding
    lever_title: str
    rows: Integers
    durations: Ticks


class Leaders:
    def __init__(self, analysis: Analysis, engines: dict[str, EngineUse]) -> None:
        self._analysis, self._engines = analysis, engines
        self._rows, self._types = analysis.capture.rows, analysis.capture.row_types
        tasks, names = analysis.tasks, analysis.names
        self._duration = self._rows.end - self._rows.start
        self._last_row = first_by(tasks.of_row, -self._rows.end)
        self.family_of_row: Integers = names.family_of[names.of_row]
        self.family_of_task: Integers = self.family_of_row[self._last_row]
        """A task lasts until its last row ends, so that row's kernel stands for it."""
        if analysis.observed and not analysis.graph_fault:
            self._path, self._path_ticks = as_ticks(analysis.observed.tasks), analysis.observed.compute
        else:
            self._path, self._path_ticks = np.arange(tasks.timed), tasks.end - tasks.start

    def engine_of(self, task: int) -> str:
        return str(self._types[self._last_row[task]])

    def kernel_of(self, task: int) -> str:
        names = self._analysis.names
        return names.names[int(names.of_row[self._last_row[task]])]

    def title_of(self, task: int) -> str:
        return f"{self.kernel_of(task)}({self._analysis.tasks.labels[task]})"

    @cached_property
    def fills_engine(self) -> Mask:
        """For each timed task, whether it ran on every core of a type."""
        tasks = self._analysis.tasks
        fills = np.zeros(tasks.timed, bool)
        cores, core = np.unique(self._rows.core, return_inverse=True)
        for kind, engine in self._engines.items():
            visits = np.unique((tasks.of_row * len(cores) + core)[self._types == kind])
            fills |= np.bincount(visits // len(cores), minlength=tasks.timed) >= engine.cores
        return fills

    @cached_property
    def families(self) -> list[int]:
        """Those that ran, by the greater of their time on the observed path and their load on each core."""
        count = len(self._analysis.names.families)
        weight = np.zeros(count)
        if self._analysis.observed:
            weight += np.bincount(self.family_of_task[self._path], self._path_ticks, count)
        for kind, engine in self._engines.items():
            own = self._types == kind
            weight = np.maximum(weight, np.bincount(self.family_of_row[own], self._duration[own], count) / engine.cores)
        return [family for family in np.argsort(-weight, kind="stable").tolist() if weight[family]]

    def name_of_family(self, family: int) -> str:
        """The halves of a MIX task often share a family, and only the one that ends last is worth naming."""
        own = np.flatnonzero(self.family_of_task[self._path] == family)
        if len(own) and self._other_kernels(task := self._path[own[np.argmax(self._path_ticks[own])]]).any():
            return self.kernel_of(task)
        return self._analysis.names.families[family]

    @cached_property
    def tasks(self) -> list[int]:
        longest = np.argsort(-self._path_ticks, kind="stable")[:_LEADING_TASKS]
        leads = self._path_ticks[longest] >= max(_LEADING_SHARE * self._analysis.makespan, 1)
        return list(self._path[longest[leads]].tolist())

    def _other_kernels(self, task: int) -> Mask:
        """The rows of a MIX task that run another kernel than its last row."""
        kernels = self._analysis.names.of_row
        return np.asarray((self._analysis.tasks.of_row == task) & (kernels != kernels[self._last_row[task]]))

    def mix_findings(self) -> Iterator[Finding]:
        analysis = self._analysis
        for task in self.tasks:
            if (others := self._other_kernels(task)).any():
                lead = analysis.capture.in_words(analysis.tasks.end[task] - self._rows.end[others].max())
                label = analysis.tasks.labels[task]
                evidence = f"In the MIX task {label}, {self.kernel_of(task)} ends last, by {lead}."
                yield Finding(
                    MIX_TASK, "one kernel of a MIX task ends last", evidence, places=[label], severity="minor"
                )

    @cached_property
    def reblockings(self) -> list[Reblocking]:
        return [found for task in self.tasks if (found := self._last_wave(task) or self._uneven_blocks(task))]

    def _rows_of(self, task: int) -> Integers:
        own = np.flatnonzero(self._analysis.tasks.of_row == task)
        return own[np.argsort(self._rows.start[own], kind="stable")]

    def _last_wave(self, task: int) -> Reblocking | None:
        tasks, own = self._analysis.tasks, self._rows_of(task)
        # A block of a MIX task has one AIC row. A vector task can take both AIV cores of a cluster for each block.
        kind = "aic" if (self._types[own] == "aic").any() else self.engine_of(task)
        width = max(int((tasks.kernels[task, 1:] >= 0).sum()), 1) if kind == "aiv" else 1
        blocks, places = int((self._types[own] == kind).sum()) // width, max(self._engines[kind].cores // width, 1)
        last = blocks % places
        if blocks <= places or not 0 < 2 * last < places:
            return None
        title, fewer = self.title_of(task), blocks - last
        cores = counted(places, f"{kind.upper()} core") if width == 1 else counted(places, "AIV pair")
        finding = Finding(
            LAST_WAVE,
            "a nearly empty last wave",
            f"{title} has {blocks:,} blocks for {cores}, so its last wave fills only {last:,} of them.",
            Remedy(
                f"Divide the work of {title} into a multiple of {places:,} blocks, such as {fewer:,}, "
                "so that every wave is full",
                f"{LAST_WAVE}:{tasks.labels[task]}",
            ),
            [tasks.labels[task]],
        )
        durations = np.zeros(len(own), np.int64)
        for each in set(self._types[own]):
            of_type = np.flatnonzero(self._types[own] == each)
            kept = of_type[: max(len(of_type) * fewer // blocks, 1)]
            durations[kept] = self._duration[own[of_type]].sum() // len(kept)
        return Reblocking(task, finding, f"{title} in {counted(fewer, 'equal block')}", own, durations)

    def _uneven_blocks(self, task: int) -> Reblocking | None:
        analysis, own = self._analysis, self._rows_of(task)
        own = own[~self._other_kernels(task)[own] & (self._types[own] == self.engine_of(task))]
        longest, mean = int(self._duration[own].max()), int(self._duration[own].mean())
        in_one_wave = len(np.unique(self._rows.core[own])) == len(own)
        if not in_one_wave or longest < _UNEVEN_RATIO * mean or longest - mean < _UNEVEN_SHARE * analysis.makespan:
            return None
        title, label, words = self.title_of(task), analysis.tasks.labels[task], analysis.capture.in_words
        finding = Finding(
            UNEVEN_BLOCKS,
            "uneven blocks",
            f"The slowest core spends {words(longest)} on {title}, against a mean of {words(mean)}.",
            Remedy(f"Even out the work of {title} between its cores", f"{UNEVEN_BLOCKS}:{label}"),
            [label],
        )
        return Reblocking(task, finding, f"{title} evened out", own, np.full(len(own), mean))
