"""What limits one capture, and what to do about it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hazard_audit.common.text import counted, percent, times
from hazard_audit.traces.findings import Finding, Remedy
from hazard_audit.traces.intervals import Ticks
from hazard_audit.traces.swimlane.analyse.analysis import Analysis
from hazard_audit.traces.swimlane.analyse.checks import DEPS_MATCH
from hazard_audit.traces.swimlane.analyse.gaps import Gaps
from hazard_audit.traces.swimlane.analyse.leaders import LAST_WAVE, Leaders
from hazard_audit.traces.swimlane.analyse.levers import EARLY_SUBMITS, IDLE_CORES, NO_OVERHEAD, Replay, faster
from hazard_audit.traces.swimlane.analyse.paths import CORE_WAIT, DATA_WAIT, ObservedPath, StaticPath
from hazard_audit.traces.swimlane.analyse.scheduler import SCHEDULER_BOUND
from hazard_audit.traces.swimlane.analyse.tasks import NEVER
from hazard_audit.traces.swimlane.analyse.usage import EngineUse, resource_floor
from hazard_audit.traces.swimlane.analyse.verdict import (
    COMPUTE_BOUND,
    DEPENDENCY_BOUND,
    DISPATCH_BOUND,
    RESOURCE_SERIALIZATION,
    TITLES,
    UNDETERMINED,
)
from hazard_audit.traces.swimlane.model import MACHINE_VIEW

LONG_LAUNCH, PATH_STALLS = "long-launch", "path-stalls"
_NEAR_MAKESPAN, _HEAVY_STALL, _SATURATED, _WORTH_NAMING = 0.8, 0.25, 0.6, 0.1
_NAMED_FAMILIES = 3


def _limit(kind: str, evidence: str, remedy: Remedy) -> Finding:
    return Finding(kind, TITLES[kind], evidence, remedy)


@dataclass(frozen=True)
class Diagnosis:
    analysis: Analysis
    engines: dict[str, EngineUse]
    leaders: Leaders
    gaps: Gaps | None
    replay: Replay | None

    def findings(self) -> list[Finding]:
        """The first is the limit, and its id the verdict's kind."""
        analysis = self.analysis
        if analysis.graph_fault:
            fault = "does not describe this run" if analysis.graph_fault == DEPS_MATCH else "has a cycle"
            reason = f"The dependency graph {fault}, so the paths and the overhead cannot be trusted."
            remedy = Remedy("Generate deps.json again from the same program and inputs")
            return [_limit(UNDETERMINED, reason, remedy), *self._long_launch()]
        if not analysis.makespan:
            return [_limit(UNDETERMINED, "The kernels took no measurable time.", Remedy("Capture a longer run"))]
        if resource_floor(self.engines) >= _NEAR_MAKESPAN * analysis.makespan:
            found = [self._full_chip()]
        else:
            limit = self._path_limit()
            found = [limit, *(each.finding for each in self.leaders.reblockings), *self._costly_stalls(limit)]
        return [*found, *self.leaders.mix_findings(), *self._long_launch()]

    def _busiest(self) -> tuple[str, EngineUse]:
        return max(self.engines.items(), key=lambda item: item[1].utilization or 0)

    def _load(self, kind: str) -> str:
        return f"the {kind.upper()} cores are busy for {percent(self.engines[kind].utilization)} of the run"

    def _saved(self, lever: str | None) -> int:
        levers = self.replay.levers if self.replay and self.replay.trusted else []
        return next((each.saved_ticks for each in levers if each.id == lever), 0)

    def _lever_of(self, family: int) -> str:
        return faster(self.analysis.names.families[family])

    def _best_families(self) -> list[int]:
        """Those that gain most in the replay, or else those that take most time."""
        saved = {family: self._saved(self._lever_of(family)) for family in self.leaders.families}
        gaining = sorted((family for family in saved if saved[family] > 0), key=lambda family: -saved[family])
        return (gaining or self.leaders.families)[:_NAMED_FAMILIES]

    def _faster_kernels(self) -> Remedy:
        best = self._best_families()
        listed = ", ".join(map(self.leaders.name_of_family, best))
        return Remedy(f"Make the kernels faster, starting with {listed}", self._lever_of(best[0]))

    def _full_chip(self) -> Finding:
        capture, (kind, _) = self.analysis.capture, self._busiest()
        floor = capture.in_words(resource_floor(self.engines))
        reason = f"The chip is full: {self._load(kind)}, so no schedule of these kernels takes under {floor}."
        finding = _limit(COMPUTE_BOUND, reason, self._faster_kernels())
        if capture.clock_hz:
            return finding
        evidence = f"{reason} This counts only the {counted(self.engines[kind].cores, 'core')} that the file shows."
        return replace(finding, evidence=evidence, condition="The chip has no other cores")

    def _path_limit(self) -> Finding:
        analysis, (kind, engine) = self.analysis, self._busiest()
        static, observed, makespan = analysis.static, analysis.observed, analysis.makespan
        if static is None or observed is None:
            reason = f"No dependencies are known for these tasks, and {self._load(kind)}."
            advice = "Capture a deps.json that lists them, to tell waiting for data from waiting for cores or dispatch"
            return _limit(UNDETERMINED, reason, Remedy(advice))
        if static.ticks >= _NEAR_MAKESPAN * makespan:
            return self._chain(static)
        stall, core_wait = int(observed.stall.sum()), observed.stalled(CORE_WAIT)
        if stall < _HEAVY_STALL * makespan and (engine.utilization or 0) >= _SATURATED:
            reason = f"Kernels fill {percent(makespan - stall, makespan)} of the observed path, and {self._load(kind)}."
            return _limit(COMPUTE_BOUND, reason, self._faster_kernels())
        # Kernels on the path beyond what the dependencies call for are there because they held a core.
        queueing = max(makespan - stall - static.ticks, 0)
        serialized = core_wait if stall >= _HEAVY_STALL * makespan else core_wait + queueing
        if serialized <= stall - core_wait or (serialized == core_wait and self._starved(observed)):
            return _limit(DISPATCH_BOUND, *self._stalls(observed))
        return self._serialization(observed, queueing)

    def _chain(self, static: StaticPath) -> Finding:
        analysis, leaders, chain = self.analysis, self.leaders, np.array(static.tasks)
        share = percent(min(static.ticks, analysis.makespan), analysis.makespan)
        duration, family_of = (analysis.tasks.end - analysis.tasks.start)[chain], leaders.family_of_task[chain]
        heaviest = int(np.argmax(np.bincount(family_of, duration)))
        family = next((each for each in self._best_families() if each in family_of), heaviest)
        family = family if self._saved(self._lever_of(family)) > 0 else heaviest
        in_waves = [each.task for each in leaders.reblockings if each.finding.id == LAST_WAVE]
        has_all_cores = leaders.fills_engine[chain] | np.isin(chain, in_waves)
        split = "" if has_all_cores[family_of == family].any() else ", or split it over more cores"
        if len(chain) == 1:
            reason = f"One task, {leaders.title_of(chain[0])}, runs for {share} of the makespan."
            advice = f"Make {leaders.kernel_of(chain[0])} faster{split}"
            return _limit(COMPUTE_BOUND, reason, Remedy(advice, self._lever_of(family)))
        advice = f"Shorten the chain: make {leaders.name_of_family(family)} faster{split}"
        # Tasks that each take every core cannot overlap, whatever their edges.
        if 2 * duration[has_all_cores].sum() < duration.sum():
            advice += ", and drop edges that the data does not need"
        reason = f"A chain of {counted(len(chain), 'dependent task')} takes {share} of the makespan."
        return _limit(DEPENDENCY_BOUND, reason, Remedy(advice, self._lever_of(family)))

    def _serialization(self, observed: ObservedPath, queueing: int) -> Finding:
        analysis, makespan = self.analysis, self.analysis.makespan
        held: Counter[str] = Counter()
        for task, waited_for, ticks in zip(
            observed.tasks, observed.kinds, observed.stall + observed.compute, strict=True
        ):
            held[self.leaders.engine_of(task)] += ticks if waited_for == CORE_WAIT else 0
        [(kind, _)] = held.most_common(1)
        reason = (
            f"Tasks take turns on the same cores: core-wait is {percent(observed.stalled(CORE_WAIT), makespan)} of the "
            f"makespan and kernels that only held a core add {percent(queueing, makespan)}, while {self._load(kind)}."
        )
        if self.engines[kind].cores_used < self.engines[kind].cores:
            advice, lever = f"Spread the tasks over more cores, since some {kind.upper()} cores ran nothing", IDLE_CORES
        elif observed.stalled(CORE_WAIT) > queueing:
            advice, lever = "Merge small tasks, so that a core changes task less often", NO_OVERHEAD
        else:
            best = self._best_families()[0]
            advice = f"Make {self.leaders.name_of_family(best)} faster, or move work to the time when cores are idle"
            lever = self._lever_of(best)
        dispatched = analysis.capture.rows.dispatch[analysis.tasks.first_row]
        if analysis.scheduling and self._mostly_before(dispatched, observed, CORE_WAIT):
            advice += (
                ". Most of the core-wait passes before the next task is dispatched, so look at the dispatch rate too"
            )
        return _limit(RESOURCE_SERIALIZATION, reason, Remedy(advice, lever))

    def _mostly_before(self, moment: Ticks, observed: ObservedPath, kind: str | None = None) -> bool:
        """Whether most of the stall, or of one kind of stall, had passed by each task's `moment`."""
        stall = observed.stall if kind is None else observed.stall * (np.array(observed.kinds) == kind)
        passed = np.clip(moment[observed.tasks] - (self.analysis.tasks.start[observed.tasks] - stall), 0, stall)
        return bool(2 * passed.sum() > stall.sum())

    def _submits(self) -> Ticks:
        return self.analysis.tasks.last_record(self.analysis.capture.submits)

    def _starved(self, observed: ObservedPath) -> bool:
        """Whether the core-wait is known to be a free core waiting for work, and not work waiting for a core."""
        if self.analysis.scheduling and self.analysis.scheduling.figures.verdict == SCHEDULER_BOUND:
            return True
        return self._mostly_before(self._submits(), observed, CORE_WAIT)

    def _stalls(self, observed: ObservedPath) -> tuple[str, Remedy]:
        analysis, stall = self.analysis, int(observed.stall.sum())
        share = percent(stall, analysis.makespan)
        reason = f"For {share} of the makespan, the observed path is waiting for its next task to start."
        if self._mostly_before(self._submits(), observed):
            reason += " For most of that time the orchestrator has not submitted it."
            return reason, Remedy("Submit fewer and larger tasks, or submit the critical ones first", EARLY_SUBMITS)
        if self.gaps:
            part, ticks = max(self.gaps.totals().items(), key=lambda item: item[1])
            reason += f" The largest part of that is {part}: {analysis.capture.in_words(ticks)}." if ticks else ""
        assert analysis.graph is not None
        before_roots = int(observed.stall[analysis.graph.ready[observed.tasks] == NEVER].sum())
        if 2 * before_roots >= stall:
            reason += f" Tasks without producers account for {analysis.capture.in_words(before_roots)}."
        if 2 * observed.stalled(DATA_WAIT) > stall:
            advice = "Fuse small dependent tasks into larger ones, or let them dispatch early"
        else:
            advice = "Dispatch ready tasks sooner: find what the scheduler does while they wait"
        if not len(analysis.capture.phases) and analysis.capture.layout != MACHINE_VIEW:
            advice += ". Capture at level 3 or 4 to see where the scheduler's time goes"
        return reason, Remedy(advice, NO_OVERHEAD)

    def _costly_stalls(self, limit: Finding) -> Iterator[Finding]:
        """The stalls, when they are not the limit but removing them would gain more than its remedy."""
        observed, makespan = self.analysis.observed, self.analysis.makespan
        if observed and observed.stall.any() and limit.id in (COMPUTE_BOUND, DEPENDENCY_BOUND):
            reason, remedy = self._stalls(observed)
            if self._saved(remedy.change) > max(self._saved(limit.remedy.change), _WORTH_NAMING * makespan):
                # Larger tasks, the usual remedy, would be the opposite of splitting the slow ones.
                action = "submit" if remedy.change == EARLY_SUBMITS else "dispatch"
                remedy = Remedy(f"Also {action} the tasks of the observed path sooner", remedy.change)
                yield Finding(PATH_STALLS, "stalls on the observed path", reason, remedy, severity="minor")

    def _long_launch(self) -> Iterator[Finding]:
        capture, makespan = self.analysis.capture, self.analysis.makespan
        if makespan and (launch := capture.launch_ticks or 0) > makespan:
            evidence = (
                f"The launch, before the first kernel, takes {capture.in_words(launch)}: "
                f"{times(launch, makespan)} the makespan, and not counted in it."
            )
            yield Finding(LONG_LAUNCH, "a launch longer than the run", evidence)
