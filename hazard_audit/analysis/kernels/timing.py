"""The pair rules in a kernel: within each call of the library, from one call to the next, and across the seam.

A call is walked once for all kernels, from what its own init leaves. Producers do not affect one another, so one that
is pending at a call is then followed into it by itself, and only as far as it lasts.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Literal

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.cases import FindBuild, concluded
from hazard_audit.analysis.conditions import FALSE, TRUE, VAGUE, Condition, renew_budget
from hazard_audit.analysis.constants import Constants
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.engine import Analysis
from hazard_audit.analysis.findings import HAZARD, Clearance, Finding, Location
from hazard_audit.analysis.kernels.accesses import Remember
from hazard_audit.analysis.kernels.calls import Operation, Use
from hazard_audit.analysis.kernels.outline import Node, Step
from hazard_audit.analysis.kernels.unknowns import Elimination, RoleOf, is_of_the_build
from hazard_audit.analysis.machine import NOWHERE
from hazard_audit.analysis.reporter import Fact, Played, Resolved
from hazard_audit.analysis.rows import Pending
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Call, Deferred, Op, Opaque, Passes, Routine
from hazard_audit.analysis.summary import States, Summary, join, thinned
from hazard_audit.compiler.table import ArchRules
from hazard_audit.isa.arch import Arch

_END = Opaque("no-caller", "the kernel ends", NOWHERE)
_LARGEST_EXIT = 8
_NONE = Constants()
_Place = Literal["kernel", "call", "prepared call", "probe"]


class Timing(Struct, eq=False):
    findings: list[Finding] = field(default_factory=list)
    clearances: set[Clearance] = field(default_factory=set)
    played: set[Location] = field(default_factory=set)
    resolved: set[Hashable] = field(default_factory=set)  # the tokens of the calls that were followed
    ends: set[Effects] = field(default_factory=set)
    issued: set[Location] | None = None  # by those calls, once the front end has looked that up

    def take(self, facts: set[Fact]) -> None:
        for fact in facts:
            if type(fact) is Clearance:
                self.clearances.add(fact)
            elif type(fact) is Played:
                self.played.add(fact.location)
            elif type(fact) is Resolved:
                self.resolved.add(fact.token)
            elif type(fact) is Effects:
                self.ends.add(fact)


class _Exit(Struct, frozen=True):
    """Of a call that was entered with `before`."""

    before: Setup
    state: State


class _Walked(Struct, eq=False, dict=True):
    summary: Summary
    exits: dict[_Exit, Condition]
    pending: dict[Pending, None]
    left: dict[frozenset[str], dict[tuple[Setup, State], Condition]] = {}  # by what the kernel's own code uses
    timing: Timing | None = None  # of a probe

    @cached_property
    def ends(self) -> set[Fact]:
        return {fact for fact in self.summary.facts if type(fact) is Effects}


class KernelTiming(Analysis):
    """On one thread. `builds` gives a build for a finding in the file."""

    def __init__(
        self,
        arch: Arch,
        rules: ArchRules,
        authority: str,
        remember: Remember,
        thread: Condition,
        role_of: RoleOf,
        builds: Callable[[str], FindBuild],
        is_library: Callable[[str], bool],
    ) -> None:
        super().__init__(arch, rules, authority, remember)
        self._shared, self._thread, self._builds = remember, thread, builds
        self._is_library = is_library
        self._place: _Place = "kernel"
        self._own: frozenset[str] = frozenset()
        self._loose = Elimination(lambda atom: atom is not VAGUE.atom and not is_of_the_build(role_of, atom))

    @property
    def _mode(self) -> Hashable:
        return self, self._place, self.machine.pairs.rule, self._place == "kernel" and self._own

    @contextmanager
    def _in(self, place: _Place) -> Iterator[None]:
        pairs = self.machine.pairs
        outer, opened_by, self._place = self._place, pairs.opened_by, place
        pairs.watch(pairs.rule)
        if place == "probe":
            pairs.opened_by = lambda _: ()
        try:
            yield
        finally:
            self._place, pairs.opened_by = outer, opened_by

    def _summary(self, routine: Routine, state: State, given: Condition = TRUE) -> Summary:
        return super()._summary(routine, state, given & self._thread)

    def _prepared_summary(self, routine: Routine, state: State) -> Summary:
        """Only a call with no init of its own is paired with those of its file."""
        return super()._prepared_summary(routine, state) if self._place == "call" else self._summary(routine, state)

    def _apply(self, op: Op, states: States, summary: Summary) -> States:
        if self._place == "probe":
            states = {state: when for state, when in states.items() if state.pending}
        if type(op) is Passes:
            return {state: left for state, when in states.items() if (left := when & op.given) is not FALSE}
        if type(op) is Deferred and isinstance(op.use, Use) and self._place == "kernel":
            return self._past_call(op.use.operation, op.location, states, summary)
        return super()._apply(op, states, summary) if states else states

    def _setups(self, operation: Operation) -> dict[Setup, Condition]:
        """What its own init leaves. The state rules tell whether the kernel has that."""

        def compute() -> dict[Setup, Condition]:
            own, setups = operation.own_init(), dict[Setup, Condition]()
            for left, when in self._walked(own.stand_in()).exits.items() if own else ():
                setup = replace(left.state.setup, lane_config=None)
                setups[setup] = setups.get(setup, FALSE) | when
            return setups

        found: dict[Setup, Condition] = self._shared((self, "setups", operation, self.machine.pairs.rule), compute)
        return found

    def _entered(self, operation: Operation, state: State, place: _Place) -> _Walked:
        routine, walked = operation.resolve()[0], _Walked(Summary(), {}, {})
        if routine is None:
            return _Walked(Summary(), {_Exit(Setup(), state): TRUE}, dict.fromkeys(state.pending))
        with self._in("prepared call" if place == "call" else place):
            ways = {Setup(): (TRUE, self._summary(routine, state))}
            if ways[Setup()][1].missing and (setups := self._setups(operation)):
                entries = ((setup, when, replace(state, setup=setup)) for setup, when in setups.items())
                ways = {setup: (when, self._summary(routine, entry)) for setup, when, entry in entries}
        if place == "call" and not operation.own_init() and ways[Setup()][1].missing:
            with self._in("call"):
                ways = {Setup(): (TRUE, self._prepared_summary(routine, state))}
        for setup, (when, summary) in ways.items():
            walked.summary.absorb(summary, when)
            for left, where in summary.exits.items():
                if (both := when & where) is not FALSE:
                    walked.exits[_Exit(setup, left)] = both
                    walked.pending.update(dict.fromkeys(left.pending))
        # It then holds none of the walks of single routines, which take far more memory.
        walked.summary.facts, walked.summary.callees = walked.summary.all_facts(), []
        return walked

    def _walked(self, operation: Operation) -> _Walked:
        key = (self, "walked", operation, self.machine.pairs.rule)
        found: _Walked = self._shared(key, partial(self._walked_within_limits, operation))
        return found

    def _walked_within_limits(self, operation: Operation) -> _Walked:
        """One that records anew by turns is followed without the recordings that no timing rule bears on."""
        try:
            return self._entered(operation, State(), "call")
        except limits.LimitExceededError:
            self._start()
            return self._entered(operation, State(setup=Setup().thinned()), "call")

    def _probed(self, operation: Operation, pending: Pending) -> _Walked:
        def compute() -> _Walked:
            walked = self._entered(operation, State((pending,)), "probe")
            findings = walked.summary.findings
            for pair in [pair for pair, ways in findings.items() if not _is_about(next(iter(ways)), pending)]:
                del findings[pair]
            return walked

        found: _Walked = self._shared((self, "probed", operation, pending, self.machine.pairs.rule), compute)
        return found

    def _start(self) -> None:
        self._steps = self._depth = 0
        renew_budget()
        self.machine.reporter.notes.clear()

    def within(self, operation: Operation) -> Timing:
        """What lies wholly inside one call."""
        found: Timing = self._shared((self, "within", operation), partial(self._within, operation))
        return found

    def _within(self, operation: Operation) -> Timing:
        def walk() -> Summary:
            self._start()
            return self._walked(operation).summary

        timing = self._by_rule(walk, None)
        timing.resolved.add(operation.resolve()[1])
        return timing

    def _by_rule(self, walk: Callable[[], Summary], builds: FindBuild | None) -> Timing:
        """One walk for all that passes with time, and one for each lasting rule of which that walk met both ends."""
        pairs, summary, timing = self.machine.pairs, walk(), Timing()
        timing.take(summary.all_facts())
        timing.findings = self._concluded(summary, builds)
        # Only the whole kernel comes with its `builds`, and there one end must be its own.
        own = (each for each in timing.ends if not (builds and self._is_library(each.location.path)))
        rules = {row.rule.id for each in own for row, _ in pairs.is_an_end(each)}
        for rule in filter(rules.__contains__, pairs.lasting_rules(timing.ends, builds is not None)):
            pairs.watch(rule)
            try:
                summary = walk()
            finally:
                pairs.watch(None)
            timing.findings += [each for each in self._concluded(summary, builds) if each.rule == rule]
            timing.clearances.update(
                each for each in summary.all_facts() if type(each) is Clearance and each.rule == rule
            )
        return timing

    def _concluded(self, summary: Summary, builds: FindBuild | None) -> list[Finding]:
        found = (
            concluded(ways, builds or self._builds(next(iter(ways)).producer.path))
            for ways in summary.findings.values()
        )
        return [replace(each, consumer=None) if each.consumer is NOWHERE else each for each in found if each]

    def between(self, nodes: list[Node]) -> Timing | None:
        """From each call to those that may come next, whatever the conditions. None if that shows a hazard."""
        timing, seen = Timing(), set[tuple[Node, Pending]]()
        probes: dict[_Walked, None] = {}
        steps = ((node, node.part.use.operation) for node in nodes if type(node.part) is Step)
        todo = [(node, each) for node, operation in steps for each in self._exposed(self._walked(operation))]
        for node, pending in todo:
            for _, target in node.edges:
                if (target, pending) in seen:
                    continue
                seen.add((target, pending))
                if type(target.part) is Step:
                    self._start()
                    probes[probe := self._probed(target.part.use.operation, pending)] = None
                    todo += [(target, each) for each in self._exposed(probe)]
                elif type(target.part) is not Opaque:
                    todo.append((target, pending))
        for probe in probes:
            own = probe.timing = probe.timing or self._of_probe(probe)
            timing.findings += own.findings
            timing.clearances |= own.clearances
        return None if any(each.verdict == HAZARD for each in timing.findings) else timing

    def _exposed(self, walked: _Walked) -> list[Pending]:
        """The other rules judge the library one call at a time."""
        return [
            each for each in walked.pending if each.row.is_timing and self.machine.pairs.reach(each).doubtful_at_return
        ]

    def _of_probe(self, probe: _Walked) -> Timing:
        timing = Timing(self._concluded(probe.summary, None))
        timing.take(probe.summary.all_facts())
        return timing

    def whole(
        self, routine: Routine, own: frozenset[str], builds: FindBuild, is_large: bool, tidy: Callable[[], None]
    ) -> Timing:
        """With the kernel's own instructions, whose mnemonics are `own`. `tidy` may free what earlier walks left."""
        self._own = own & {"MOP", "REPLAY", "SFPLOADMACRO"}

        def walk(is_thin: bool = is_large) -> Summary:
            self._summaries.clear()
            tidy()
            self._start()
            summary = Summary()
            try:
                exits = self._through([Call(routine)], {State(setup=Setup(is_thin=is_thin)): self._thread}, summary)
            except limits.LimitExceededError:
                if is_thin:
                    raise
                return walk(is_thin=True)
            for state, when in exits.items():
                # The firmware waits for the coprocessor, so only what lasts is left open.
                lasting = tuple(each for each in state.pending if not each.row.is_timing)
                self._apply(_END, {State(lasting, state.setup, recorder=state.recorder): when}, summary)
            return summary

        shared, self._remember = self._remember, self._remember_by_place
        try:
            return self._by_rule(walk, builds)
        finally:
            self._remember = shared
            self._summaries.clear()
            self._loop_heads.cache_clear()
            self._records_by_turns.cache_clear()

    def _remember_by_place(self, key: Hashable, compute: Callable[[], Summary]) -> Summary:
        """The walks of a kernel's own routines are of no use to the next."""
        found: Summary = (self._remember_here if self._place == "kernel" else self._shared)(key, compute)
        return found

    def _past_call(self, operation: Operation, call: Location, states: States, summary: Summary) -> States:
        self._count_steps(len(states))
        alone, after = self._walked(operation), States()
        summary.facts |= alone.ends
        entries: dict[tuple[_Walked, bool, Setup, Constants], Condition] = {}  # many states differ only in a producer
        for state, when in states.items():
            if state.recorder or state.pipeline or state.blind_slots:
                walks = [self._entered(operation, replace(state, setup=Setup()), "call")]
            else:
                walks = [alone, *(self._probed(operation, each) for each in state.pending)]
            for walked in walks:
                if walked is not alone:
                    summary.absorb(walked.summary, when, call)
                key = walked, walked is walks[0], state.setup, state.known
                entries[key] = entries.get(key, FALSE) | when
        for (walked, is_whole, setup, known), when in entries.items():
            if self._own not in walked.left:
                walked.left[self._own] = self._left(walked, is_whole)
            for (written, left), where in walked.left[self._own].items():
                left = replace(
                    left, setup=_overwritten(setup, written), known=known if left.known == _NONE else left.known
                )
                join(after, self.machine.after_call(left, call), when & where)
        return thinned(after) if len(after) > limits.PATHS else after

    def _left(self, walked: _Walked, is_whole: bool) -> dict[tuple[Setup, State], Condition]:
        """Each producer by itself, with what the call has written of the setup that the kernel's own code uses."""
        left: dict[tuple[Setup, State], Condition] = {}
        for each, when in walked.exits.items():
            written, state = _written(each.before, each.state.setup, self._own), replace(each.state, setup=Setup())
            if not (state.recorder or state.pipeline or state.blind_slots):
                state = State(known=Constants(to_dst=state.known.to_dst))
                singles = [replace(state, pending=(one,)) for one in each.state.pending] + [state] * is_whole
            else:
                singles = [state] * is_whole
            for single in singles:
                left[written, single] = left.get((written, single), FALSE) | self._loose.some(when)
        is_plain = len({written for written, _ in left}) == 1
        for (written, state), when in left.items():
            if when.size > _LARGEST_EXIT or (is_plain and not state.pending):
                is_vague = state.pending and when & ~VAGUE is FALSE
                left[written, state] = VAGUE if is_vague else TRUE
        return left


def _is_about(finding: Finding, pending: Pending) -> bool:
    return finding.producer == pending.producer.location or pending.row.primes is not None


def _written(before: Setup, after: Setup, own: frozenset[str]) -> Setup:
    def changed(name: str) -> tuple[object, ...]:
        return tuple(
            None if new == old else new for old, new in zip(getattr(before, name), getattr(after, name), strict=True)
        )

    written = Setup(lane_config=after.lane_config)
    if not own.isdisjoint(("MOP", "REPLAY")):
        written = replace(
            written, tapes=tuple(each for each in after.tapes if each not in before.tapes and not each.is_borrowed)
        )
    if "MOP" in own:
        written = replace(written, mop=changed("mop"))
    if "SFPLOADMACRO" in own:
        misc = None if after.misc == before.misc else after.misc
        written = replace(written, templates=changed("templates"), sequences=changed("sequences"), misc=misc)
    return written


def _overwritten(setup: Setup, written: Setup) -> Setup:
    if written == Setup():
        return setup
    merged = replace(written, tapes=(), is_thin=setup.is_thin).over(setup)
    merged = replace(
        merged, tapes=setup.tapes, lane_config=setup.lane_config if written.lane_config is None else written.lane_config
    )
    for tape in written.tapes:
        merged = merged.with_tape(tape)
    return merged
