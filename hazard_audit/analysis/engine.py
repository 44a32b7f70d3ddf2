"""Carries machine states through a routine's blocks until nothing changes. Equal states merge."""

import contextlib
import heapq
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis import limits, mop, sfpi_seam
from hazard_audit.analysis.ageing import Ageing
from hazard_audit.analysis.checks.latency import Latency
from hazard_audit.analysis.conditions import FALSE, TRUE, VAGUE, Condition, certain_part, forget, renew_budget, witness
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Finding, Location
from hazard_audit.analysis.focus import Focus, NeedsSetupError
from hazard_audit.analysis.machine import AFTER_STORED, NOWHERE, Machine
from hazard_audit.analysis.pairing import with_preparations
from hazard_audit.analysis.reporter import Fact, Missing, Resolved, Stored
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import (
    Block,
    Call,
    Compiled,
    Deferred,
    Forget,
    Handover,
    Instruction,
    MopWrite,
    Op,
    Opaque,
    Routine,
)
from hazard_audit.analysis.summary import States, Summary, join, thinned
from hazard_audit.compiler.table import ArchRules
from hazard_audit.isa.arch import Arch

_TOO_INVOLVED = "a condition too involved to follow"
_FEW_STATES = 8
_EVERYTHING, _PREPARING = Focus(), Focus(sites=frozenset())


class Outcome(Struct, frozen=True):
    findings: list[Finding]
    facts: set[Fact]


# Remembers a result under a key. A front end whose deferred calls depend on its own state supplies one that knows so.
Remember = Callable[[Hashable, Callable[[], Summary]], Summary]


class Analysis:
    """For one architecture. Keeps what it learns of each routine, so it pays to use one for many entry points."""

    def __init__(self, arch: Arch, rules: ArchRules, authority: str = "isa", remember: Remember | None = None) -> None:
        self.machine = machine = Machine(Latency(arch, rules, compiler_decides=authority == "compiler"))
        self._handlers: dict[type, Callable[[State, Any], State]] = {
            Instruction: machine.push,
            Opaque: machine.lose_sight,
            Compiled: partial(sfpi_seam.before_compiled, machine),
            Handover: partial(sfpi_seam.after_handover, machine),
            MopWrite: machine.configure_mop,
        }
        self._summaries: dict[Hashable, Summary] = {}
        self._remember = remember or self._remember_here
        self._expansions: dict[tuple[object, ...], Routine | None] = {}
        self._ageing = Ageing(machine.decoder)
        self._steps = self._depth = 0

    def _remember_here(self, key: Hashable, compute: Callable[[], Summary]) -> Summary:
        if key not in self._summaries:
            self._summaries[key] = compute()
        return self._summaries[key]

    def run(self, routine: Routine, focus: Focus = _EVERYTHING, name: str = "the function") -> Outcome:
        """Judges an entry point. Raises `LimitExceededError` if that is too much work."""
        end = Opaque("no-caller", f"{name} returns too soon after it, to code that is out of sight", NOWHERE)
        if not focus.thorough:
            with contextlib.suppress(NeedsSetupError):
                outcome = self._outcome([Call(routine), end], State(), focus)
                # A call that was passed over may have put a constant in LReg7.
                if not any(map(_goes_through_selector, outcome.findings)):
                    return outcome
        return self._outcome([Call(routine), end], State(), focus.thoroughly())

    def run_stored(self, stored: Stored) -> Outcome:
        """Judges a recording or MOP configuration that nothing in sight issues."""
        return self._outcome([stored.trigger, AFTER_STORED], State(setup=stored.setup), _EVERYTHING)

    def _outcome(self, ops: list[Op], state: State, focus: Focus) -> Outcome:
        self._steps = self._depth = 0
        renew_budget()
        self.machine.focus = focus
        self.machine.reporter.notes.clear()
        summary = self._walk(Routine([Block(ops)]), state)
        findings = []
        for ways in summary.findings.values():
            certain = [(finding, part) for finding, where in ways.items() if (part := certain_part(where)) is not FALSE]
            if certain:
                finding, condition = min(certain, key=lambda way: (len(way[0].call_path), len(witness(way[1]))))
                finding = replace(finding, conditions=(*finding.conditions, *witness(condition)))
            elif (finding := replace(next(iter(ways)), conditions=(_TOO_INVOLVED,))).verdict == HAZARD:
                finding = replace(finding, verdict=UNCERTAIN, reason_code="limit")
            findings.append(replace(finding, consumer=None) if finding.consumer is NOWHERE else finding)
        return Outcome(findings, summary.all_facts())

    def _summary(self, routine: Routine, state: State, given: Condition = TRUE) -> Summary:
        return self._remember((routine, state, given, self.machine.focus), partial(self._fresh, routine, state, given))

    def _fresh(self, routine: Routine, state: State, given: Condition) -> Summary:
        """Most routines have nothing to do with recordings or macros, and one walk does for every setup."""
        walk, focus = partial(self._walk_noting_setup, routine, state, given), self.machine.focus
        if state.recorder or not focus.thorough:
            return walk()
        key = (routine, state.pending, state.known, state.pipeline, state.blind_slots, state.setup.lane_config)
        first = self._remember((*key, given, focus), walk)
        if first.setup is None:
            return first.under(state.setup)
        return first if first.setup == state.setup else walk()

    def _walk_noting_setup(self, routine: Routine, state: State, given: Condition) -> Summary:
        uses = self.machine.setup_uses
        summary = self._walk(routine, state, given)
        summary.setup = state.setup if state.recorder or self.machine.setup_uses > uses else None
        return summary

    def _prepared_summary(self, routine: Routine, state: State) -> Summary:
        alone = self._summary(routine, state)
        if not alone.missing or routine.preparations is None or self.machine.focus is _PREPARING:
            return alone
        ready = routine.preparations
        return self._remember(
            (alone, "prepared"), lambda: with_preparations(self._summary, self._left_by, routine, state, alone, ready())
        )

    def _left_by(self, preparation: Routine) -> States:
        focus, self.machine.focus = self.machine.focus, _PREPARING
        try:
            return self._summary(preparation, State()).exits
        finally:
            self.machine.focus = focus

    def _walk(self, routine: Routine, entry: State, given: Condition = TRUE) -> Summary:
        blocks, summary = routine.blocks, Summary()
        if len(blocks) == 1 and not blocks[0].edges:
            summary.exits = self._through(blocks[0].ops, {entry: given}, summary)
            return summary
        reached: dict[int, States] = {0: {entry: given}}
        waiting: dict[int, States] = {0: {entry: given}}
        order = [0]
        while order:
            index = heapq.heappop(order)
            states = waiting.pop(index)
            if blocks[index].ops:
                states = self._through(blocks[index].ops, states, summary)
            if index == len(blocks) - 1:
                for state, condition in states.items():
                    join(summary.exits, state, condition)
            for guard, target in blocks[index].edges:
                for state, condition in states.items():
                    news = condition if guard is TRUE else condition & guard
                    if news is FALSE:
                        continue
                    known = reached.setdefault(target, {})
                    old = known.get(state, FALSE)
                    if news.size > limits.CONDITION_SIZE or (grown := old | news).size > limits.CONDITION_SIZE:
                        news, grown = VAGUE, old | VAGUE
                    if grown is not old:
                        known[state] = grown
                        if target not in waiting:
                            heapq.heappush(order, target)
                        join(waiting.setdefault(target, {}), state, news)
        return summary

    def _through(self, ops: list[Op], states: States, summary: Summary) -> States:
        reporter, push = self.machine.reporter, self._handlers[Instruction]
        position, end = 0, len(ops)
        while position < end and states:
            if len(states) == 1:
                # The usual case: plain instructions lead from one state to one state.
                ((state, condition),) = states.items()
                reporter.facts, start = summary.facts, position
                while position < end and type(op := ops[position]) is Instruction and op.mnemonic != "MOP":
                    state = push(state, op)
                    position += 1
                if position > start:
                    self._count_steps(position - start)
                    if reporter.notes:
                        self._take_notes(summary, condition)
                    states = {state: condition}
            if position < end:
                states = self._apply(ops[position], states, summary)
                position += 1
        return states

    def _count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > limits.ANALYSIS_STEPS:
            raise limits.LimitExceededError("analysis steps", limits.ANALYSIS_STEPS)

    def _apply(self, op: Op, states: States, summary: Summary) -> States:
        self._count_steps(len(states))
        if len(states) > _FEW_STATES:
            states = thinned(states)
        if type(op) is Deferred:
            return self._follow(op, states, summary)
        if type(op) is Call:
            return self._repeat(op, states, summary)
        if type(op) is Instruction and op.mnemonic == "MOP":
            return self._run_mop(op, states, summary)
        after: States = {}
        if type(op) is Forget:
            for state, condition in states.items():
                join(after, self._ageing.aged(state, op), forget(condition, op.symbols, op.counter))
            return after
        reporter, handle = self.machine.reporter, self._handlers[type(op)]
        reporter.facts = summary.facts
        for state, condition in states.items():
            join(after, handle(state, op), condition)
            if reporter.notes:
                self._take_notes(summary, condition)
        return after

    def _run_mop(self, word: Instruction, states: States, summary: Summary) -> States:
        after: States = {}
        for state, condition in states.items():
            self.machine.reporter.facts = summary.facts
            if not self.machine.focus.thorough:
                join(after, self.machine.pass_over(state, word), condition)
                self._take_notes(summary, condition)
                continue
            state = self.machine.macros.allow_bubbles(state)
            expansion = self._expansion(word, state)
            self._take_notes(summary, condition)
            for left, where in self._apply(expansion, {state: condition}, summary).items():
                join(after, left, where)
        return after

    def _take_notes(self, summary: Summary, condition: Condition) -> None:
        for note in self.machine.reporter.notes:
            summary.note(note, condition)
        self.machine.reporter.notes.clear()

    def _follow(self, call: Deferred, states: States, summary: Summary) -> States:
        focus = self.machine.focus
        after: States = {}
        followed = states
        if not focus.thorough and focus.functions.isdisjoint(call.functions):
            followed = {state: where for state, where in states.items() if state.pending or state.recorder}
            for state in (each for each in states if each not in followed):
                join(after, State(setup=state.setup), states[state])
        if followed:
            self._depth += 1
            if self._depth > limits.CALL_DEPTH:
                raise limits.LimitExceededError("nested calls", limits.CALL_DEPTH)
            routine, token = call.resolve()
            summary.facts.add(Resolved(token))
            left = self._call(routine, call.location, followed, summary) if routine else followed
            self._depth -= 1
            if not after:
                return left
            for state, where in left.items():
                join(after, state, where)
        return after

    def _expansion(self, word: Instruction, state: State) -> Op:
        self.machine.setup_uses += 1
        key = (word, state.setup.mop)
        if key not in self._expansions:
            self._expansions[key] = mop.expand(self.machine.arch, word, state.setup.mop)
        if routine := self._expansions[key]:
            return Call(routine)
        self.machine.reporter.notes.append(Missing("mop"))
        return Opaque("unresolved-mop", "the configuration of the MOP that follows is out of sight", word.location)

    def _repeat(self, call: Call, states: States, summary: Summary) -> States:
        for _ in range(call.times):
            self._count_steps(len(states))
            after = self._call(call.routine, call.location, states, summary)
            if after == states:
                break
            states = after
        return states

    def _call(self, routine: Routine, location: Location | None, states: States, summary: Summary) -> States:
        after: States = {}
        for state, condition in states.items():
            callee = self._prepared_summary(routine, state)
            summary.absorb(callee, condition, location)
            self.machine.setup_uses += callee.setup is not None
            for left, where in callee.exits.items():
                left = self.machine.after_call(left, location) if location else left
                join(after, left, condition if where is TRUE else condition & where)
        return after


def _goes_through_selector(finding: Finding) -> bool:
    return finding.reason_code == "unresolved-operand" and finding.delay_class != "none"
