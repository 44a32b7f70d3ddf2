"""Runs one function as an entry point: any arguments, in any build."""

from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.engine import Analysis, Outcome
from hazard_audit.analysis.findings import Clearance, Finding, Location, SiteKey
from hazard_audit.analysis.reporter import Played, Recorded, Resolved, Stored
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Deferred
from hazard_audit.audit.footprints import ANYTHING, PLAYS, STORES, Footprint, Footprints, meets
from hazard_audit.audit.graph import Graph
from hazard_audit.source.evaluate.evaluator import evaluate_entry
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.syntax.declarations import Function

Arguments = tuple[tuple[str, int], ...]


class Run(Struct, eq=False):
    findings: list[Finding] = field(default_factory=list)
    clearances: set[Clearance] = field(default_factory=set)
    issued: set[Location] = field(default_factory=set)  # by the function and by those that it calls
    recorded: set[SiteKey] = field(default_factory=set)
    played: set[Location] = field(default_factory=set)
    stored: list[Stored] = field(default_factory=list)
    called: dict[Function, set[Arguments]] = field(default_factory=dict)  # with the arguments that are constant
    escaped: set[str] = field(default_factory=set)
    awaits: Footprint = frozenset()  # what, in a caller, could meet something that it leaves pending or stored
    is_missing_setup: bool = False
    cut_short: str | None = None  # the limit that was reached


class Entry(Struct, frozen=True, cache_hash=True):
    """A function to run. In a compute kernel's plain code, only the calls that lead to `through` are followed."""

    function: Function
    through: frozenset[Function] | None = None


class _OffTheWay(Struct, frozen=True, cache_hash=True):
    through: frozenset[Function]
    is_plain: Callable[[Any], bool]

    def __call__(self, call: Deferred) -> bool:
        return self.through.isdisjoint(call.functions) and self.is_plain(call.caller)


class Runner:
    def __init__(self, program: Program, analysis: Analysis, graph: Graph) -> None:
        self.program, self.analysis, self.graph = program, analysis, graph
        self.footprints = Footprints(program)

    def run(self, entry: Entry) -> Run:
        return self.program.memo.get(("run", entry), partial(self._run, entry.function, entry.through))

    def run_stored(self, stored: Stored, function: Function) -> Outcome:
        builds = partial(self.program.preprocessor.builds.example, function.file.path)
        return self.program.memo.get(("stored", stored), partial(self.analysis.run_stored, stored, builds))

    def _run(self, function: Function, through: frozenset[Function] | None) -> Run:
        passes_over = None if through is None else _OffTheWay(through, self.graph.is_plain_kernel_code)
        renew_budget()
        given = function.condition & function.file.preprocessed.compiles
        builds = partial(self.program.preprocessor.builds.example, function.file.path)
        try:
            entry = evaluate_entry(self.program, function)
            outcome = (
                self.analysis.run(entry.routine, function.name, given, builds, passes_over)
                if entry.routine
                else Outcome()
            )
        except limits.LimitExceededError as error:
            return Run(cut_short=str(error))
        except RecursionError:
            return Run(cut_short="more nesting than can be followed")
        run = Run(outcome.findings, is_missing_setup=outcome.is_missing_setup)
        run.awaits = frozenset().union(*(self._awaited_in(state, function) for state in outcome.exits))
        followed = [entry]
        for fact in outcome.facts:
            if type(fact) is Clearance:
                run.clearances.add(fact)
            elif type(fact) is Played:
                run.played.add(fact.location)
            elif type(fact) is Recorded:
                run.recorded.add(fact.location.site)
            elif type(fact) is Stored:
                run.stored.append(fact)
            elif type(fact) is Resolved and isinstance(fact.token, Instance):
                followed.append(fact.token)
        seen = set(followed)
        for instance in followed:
            run.issued |= instance.issued
            run.escaped |= instance.escaped
            if instance.function and instance is not entry:
                run.called.setdefault(instance.function, set()).add(instance.constants)
            followed += [callee for callee in instance.callees if callee not in seen]
            seen.update(instance.callees)
        return run

    def _awaited_in(self, state: State, function: Function) -> set[str]:
        setup, awaited = state.setup, set[str]()
        if state.recorder or state.pipeline or state.blind_slots or setup.lane_config:
            return {ANYTHING}
        for pending in state.pending:
            awaited |= self.analysis.machine.pairs.reach(pending).consumers
        if replace(setup, tapes=(), mop=Setup().mop, write_bank=0, read_bank=0, lane_config=None) != Setup():
            awaited.add("SFPLOADMACRO")
        # What it was only paired with is left by the function that stores it.
        if setup != Setup() and meets(self.footprints.of(function), frozenset({STORES})):
            awaited.add(PLAYS)
        return awaited
