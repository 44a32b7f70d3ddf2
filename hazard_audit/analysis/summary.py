"""Sets of states, and what running a routine from one state comes to."""

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, VAGUE, Condition, coarsened, forget
from hazard_audit.analysis.constants import Constants
from hazard_audit.analysis.findings import HAZARD, SAFE, UNCERTAIN, Finding, Location
from hazard_audit.analysis.reporter import Conditional, Fact, Missing, Note
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.state import State

States = dict[State, Condition]
_CALL_PATHS_KEPT = 3
# When exactly a pair is undecided, or a conflict, is not worth a larger condition.
_LARGEST = {UNCERTAIN: 24, SAFE: 200}


def join(states: States, state: State, condition: Condition) -> None:
    if condition is not FALSE:
        known = states.get(state)
        states[state] = condition if known is None else known | condition


def thinned(states: States) -> States:
    """Producers do not affect one another, so a state for each is as good as one for each combination of them."""
    kept: States = {}
    forgets = len(states) > limits.PATHS // 4
    for state, condition in states.items():
        if forgets:
            state = replace(state, known=Constants(predicated=True))
        if len(state.pending) > 1 and not state.pipeline:
            for pending in state.pending:
                join(kept, replace(state, pending=(pending,)), condition)
        else:
            join(kept, state, condition)
    if len(kept) > limits.PATHS:
        raise limits.LimitExceededError("distinct paths", limits.PATHS)
    return kept


def _widened(condition: Condition) -> Condition:
    """A small condition that holds wherever this one does."""
    return forget(coarsened(condition), VAGUE.symbols) if condition.size > limits.CONDITION_SIZE else condition


def pair_of(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.verdict, finding.reason_code, finding.producer, finding.consumer


class Summary(Struct, eq=False):
    """Conditions are relative to the routine's entry. `findings` holds, for each pair, a few ways to reach it."""

    exits: States = field(default_factory=dict)
    findings: dict[tuple[object, ...], dict[Finding, Condition]] = field(default_factory=dict)
    missing: dict[Missing, Condition] = field(default_factory=dict)
    facts: set[Fact] = field(default_factory=set)
    callees: list["Summary"] = field(default_factory=list)  # only for their facts
    setup: Setup | None = None  # the one that it was run with; None if it neither used nor changed that

    def under(self, setup: Setup) -> "Summary":
        """For one that holds whatever the setup."""
        return replace(self, exits={replace(state, setup=setup): where for state, where in self.exits.items()})

    def note(self, note: Note, condition: Condition) -> None:
        if isinstance(note, Missing):
            self.missing[note] = _widened(self.missing.get(note, FALSE) | _widened(condition))
        elif isinstance(note, Conditional):
            self.note(note.finding, condition & note.only_if)
        else:
            self._add_way(pair_of(note), note, condition, None)

    def _add_way(self, pair: tuple[object, ...], finding: Finding, condition: Condition, call: Location | None) -> None:
        if condition is FALSE:
            return
        ways = self.findings.setdefault(pair, {})
        if len(ways) >= (_CALL_PATHS_KEPT if finding.verdict == HAZARD else 1):
            finding = next(reversed(ways))
        elif call:
            finding = replace(finding, call_path=(call, *finding.call_path))
        known = ways.get(finding, FALSE)
        if finding.verdict != HAZARD and max(known.size, condition.size) > _LARGEST[finding.verdict]:
            ways[finding] = VAGUE
        elif known is not VAGUE or finding.verdict == HAZARD:
            ways[finding] = known | condition

    def absorb(self, callee: "Summary", condition: Condition = TRUE, call: Location | None = None) -> None:
        """Takes over everything but the exits."""
        if callee.facts or callee.callees:
            self.callees.append(callee)
        for missing, where in callee.missing.items():
            self.note(missing, condition & where)
        for pair, ways in callee.findings.items():
            for finding, where in ways.items():
                if finding.verdict == HAZARD or VAGUE not in self.findings.get(pair, {}).values():
                    self._add_way(pair, finding, condition & where, call)

    def all_facts(self) -> set[Fact]:
        facts: set[Fact] = set()
        seen, todo = {self}, [self]
        while todo:
            summary = todo.pop()
            facts |= summary.facts
            fresh = set(summary.callees) - seen
            seen |= fresh
            todo += fresh
        return facts
