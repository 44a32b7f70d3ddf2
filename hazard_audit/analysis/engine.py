"""Carries machine states through a routine's blocks until nothing changes. Equal states merge."""

import heapq
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis import limits, mop
from hazard_audit.analysis.conditions import FALSE, TRUE, forget, witness
from hazard_audit.analysis.constants import Constants
from hazard_audit.analysis.findings import Finding, Location
from hazard_audit.analysis.latency import Latency
from hazard_audit.analysis.machine import Machine, State
from hazard_audit.analysis.pairing import with_preparations
from hazard_audit.analysis.reporter import Fact, Missing, Stored
from hazard_audit.analysis.stream import (
    Block,
    Call,
    Compiled,
    Forget,
    Handover,
    Instruction,
    MopWrite,
    Op,
    Opaque,
    Routine,
    UnknownField,
)
from hazard_audit.analysis.summary import States, Summary, join
from hazard_audit.analysis.terms import Term, derive, symbols_of
from hazard_audit.isa.arch import Arch
from hazard_audit.rules.table import ArchRules

_NOWHERE = Location("", None, "")


class Outcome(Struct, frozen=True):
    findings: list[Finding]
    facts: set[Fact]


class Analysis:
    """For one architecture. Keeps what it learns of each routine, so it pays to use one for many entry points."""

    def __init__(self, arch: Arch, rules: ArchRules, authority: str = "isa") -> None:
        self.machine = machine = Machine(Latency(arch, rules, compiler_decides=authority == "compiler"))
        self._handlers: dict[type, Callable[[State, Any], State]] = {
            Instruction: machine.push,
            Opaque: machine.lose_sight,
            Compiled: machine.compiled,
            Handover: machine.hand_over,
            MopWrite: machine.configure_mop,
        }
        self._summaries: dict[tuple[Routine, State, bool], Summary] = {}
        self._expansions: dict[tuple[object, ...], Routine | None] = {}
        self._earlier: dict[tuple[Instruction, Forget], Instruction] = {}
        self._steps = 0

    def run(self, routine: Routine) -> Outcome:
        """Judges an entry point. Raises `LimitExceededError` if that is too much work."""
        end = Opaque("no-caller", "nothing is known of what follows: the function has no known caller", _NOWHERE)
        return self._outcome([Call(routine), end], State())

    def run_stored(self, stored: Stored) -> Outcome:
        """Judges a recording or MOP configuration that nothing in sight issues."""
        end = Opaque("never-replayed", "it is stored for later, and what follows it then is out of sight", _NOWHERE)
        return self._outcome([stored.trigger, end], State(setup=stored.setup))

    def _outcome(self, ops: list[Op], state: State) -> Outcome:
        self._steps = 0
        self.machine.reporter.notes.clear()
        summary = self._walk(Routine([Block(ops)]), state)
        findings = []
        for ways in summary.findings.values():
            finding, condition = min(ways.items(), key=lambda way: (len(way[0].call_path), len(witness(way[1]))))
            consumer = None if finding.consumer is _NOWHERE else finding.consumer
            findings.append(replace(finding, conditions=witness(condition), consumer=consumer))
        return Outcome(findings, summary.all_facts())

    def _summary(self, routine: Routine, state: State, prepared: bool = False) -> Summary:
        summary = self._summaries.get((routine, state, prepared))
        if summary is None:
            if not prepared:
                summary = self._walk(routine, state)
            elif (summary := self._summary(routine, state)).missing:
                summary = with_preparations(self._summary, routine, state, summary, routine.preparations)
            self._summaries[routine, state, prepared] = summary
        return summary

    def _walk(self, routine: Routine, entry: State) -> Summary:
        blocks, summary = routine.blocks, Summary()
        reached: dict[int, States] = {0: {entry: TRUE}}
        waiting: dict[int, States] = {0: {entry: TRUE}}
        order = [0]
        while order:
            index = heapq.heappop(order)
            states = waiting.pop(index)
            for op in blocks[index].ops:
                states = self._apply(op, states, summary)
            if index == len(blocks) - 1:
                for state, condition in states.items():
                    join(summary.exits, state, condition)
            for guard, target in blocks[index].edges:
                known = reached.setdefault(target, {})
                for state, condition in states.items():
                    news = condition & guard & ~known.get(state, FALSE)
                    if news is not FALSE:
                        join(known, state, news)
                        if target not in waiting:
                            heapq.heappush(order, target)
                        join(waiting.setdefault(target, {}), state, news)
        return summary

    def _apply(self, op: Op, states: States, summary: Summary) -> States:
        self._steps += len(states)
        if self._steps > limits.ANALYSIS_STEPS:
            raise limits.LimitExceededError("analysis steps", limits.ANALYSIS_STEPS)
        if len(states) > limits.PATHS // 8:
            states = _without_constants(states)
        if isinstance(op, Call):
            return self._repeat(op, states, summary)
        after: States = {}
        reporter = self.machine.reporter
        for state, condition in states.items():
            reporter.facts = summary.facts
            if isinstance(op, Forget):
                join(after, self._aged(state, op), forget(condition, op.symbols))
            elif isinstance(op, Instruction) and op.mnemonic == "MOP":
                state = self.machine.allow_bubbles(state)
                expansion = self._expansion(op, state)
                for note in reporter.notes:
                    summary.note(note, condition)
                reporter.notes.clear()
                for left, where in self._apply(expansion, {state: condition}, summary).items():
                    join(after, left, where)
            else:
                join(after, self._handlers[type(op)](state, op), condition)
                if reporter.notes:
                    for note in reporter.notes:
                        summary.note(note, condition)
                    reporter.notes.clear()
        return after

    def _expansion(self, word: Instruction, state: State) -> Op:
        key = (word, state.setup.mop)
        if key not in self._expansions:
            self._expansions[key] = mop.expand(self.machine.arch, word, state.setup.mop)
        if routine := self._expansions[key]:
            return Call(routine)
        self.machine.reporter.notes.append(Missing("mop"))
        return Opaque("unresolved-mop", "the configuration of the MOP that follows is out of sight", word.location)

    def _repeat(self, call: Call, states: States, summary: Summary) -> States:
        for _ in range(call.times):
            self._steps += len(states)
            after: States = {}
            for state, condition in states.items():
                callee = self._summary(call.routine, state, prepared=bool(call.routine.preparations))
                summary.absorb(callee, condition, call.location)
                for left, where in callee.exits.items():
                    join(after, left, condition & where)
            if after == states:
                break
            if self._steps > limits.ANALYSIS_STEPS:
                raise limits.LimitExceededError("analysis steps", limits.ANALYSIS_STEPS)
            states = after
        return states

    def _aged(self, state: State, change: Forget) -> State:
        """Restates the operands of pending producers in terms of the symbols' new values."""
        pending = tuple(
            replace(each, producer=self.machine.decode(self._earlier_pass(word, change)))
            if (word := each.producer.instruction).unknown
            and not change.symbols.isdisjoint(symbols_of(part.value for part in word.unknown))
            else each
            for each in state.pending
        )
        return state if pending == state.pending else replace(state, pending=tuple(dict.fromkeys(pending)))

    def _earlier_pass(self, word: Instruction, change: Forget) -> Instruction:
        if (word, change) not in self._earlier:
            parts = tuple(
                UnknownField(part.shift, part.width, _earlier_value(part.value, change, word.stale))
                for part in word.unknown
            )
            self._earlier[word, change] = replace(word, unknown=parts, stale=True)
        return self._earlier[word, change]


def _earlier_value(value: Term, change: Forget, already_stale: bool) -> Term:
    changed = [(atom, factor) for atom, factor in value.parts if not atom.symbols.isdisjoint(change.symbols)]
    if not changed:
        return value
    if len(changed) == 1 and changed[0][0] is change.counter and not already_stale:
        return Term(value.parts, value.constant - changed[0][1])
    return derive(f"an earlier value of {value}", [])


def _without_constants(states: States) -> States:
    """Fewer states, at the price of forgetting the constants in LReg0 and LReg7."""
    merged: States = {}
    for state, condition in states.items():
        join(merged, replace(state, known=Constants(predicated=True)), condition)
    if len(merged) > limits.PATHS:
        raise limits.LimitExceededError("distinct paths", limits.PATHS)
    return merged
