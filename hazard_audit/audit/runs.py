"""Runs one function as an entry point: any arguments, in any build."""

from collections.abc import Collection, Iterable
from functools import partial

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import conditions, limits
from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.engine import Analysis, Outcome
from hazard_audit.analysis.findings import Clearance, Finding, Location, SiteKey
from hazard_audit.analysis.reporter import Played, Recorded, Resolved, Stored
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Deferred
from hazard_audit.audit.footprints import ANYTHING, CAPTURED, MAKES_SETUP, Footprint, Footprints, meets
from hazard_audit.audit.grafting import forget
from hazard_audit.audit.graph import Graph
from hazard_audit.audit.units import Settings
from hazard_audit.common import garbage
from hazard_audit.isa.library import is_in_library
from hazard_audit.source.evaluate.evaluator import evaluate_entry
from hazard_audit.source.evaluate.program import Instance, Program, lost_sites, with_callees
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.lexing import SiteMark
from hazard_audit.source.preprocess.memo import Kind
from hazard_audit.source.syntax.declarations import Function

_MOST_KEPT = 40_000  # conditions and results; past that, evaluations give up their memory
_EDITS_KEPT = 40  # some results about a file's earlier versions linger until then
_OUTLAST_EVALUATIONS = frozenset(
    {
        "preprocessed",
        "exported",
        "declared",
        "compiles",
        "parsed",
        "name",
        "by build",
        "methods",
        "referrers",
        "run",
        "plain",
        "footprint",
        "beside",
    }
)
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
    lost_sites: set[SiteMark] = field(default_factory=set)
    skips_code: bool = False
    awaits: Footprint = frozenset()  # what, in a caller, could meet something that it leaves pending or stored
    other_ends: Footprint = frozenset()  # the same for the rules that hold at any distance
    is_missing_setup: bool = False
    takes_setup: bool = False  # it uses a recording or configuration that a caller may have made
    cut_short: str | None = None  # the limit that was reached


class Way(Struct, frozen=True, cache_hash=True):
    """What a run of plain code is after: its own producers, and these, in the functions that lead there.

    What the library's calls do to one another is left to the audit of the kernel as a whole.
    """

    sites: frozenset[SiteKey] = frozenset()
    through: frozenset[Function] = frozenset()
    inside: frozenset[Function] = frozenset()  # every call that one of these makes is followed
    follows_kernel: bool = False  # and every call of the kernel's own functions, which may play what it has recorded
    follows_all: bool = False

    def watches(self, producer: Location, function: Function) -> bool:
        return (
            producer.site in self.sites or producer.path == function.file.path or not layout.is_library(producer.path)
        )


class _OffTheWay(Struct, frozen=True, cache_hash=True):
    way: Way
    function: Function
    footprints: Footprints
    wanted: Footprint = frozenset()

    def __call__(self, call: Deferred, state: State) -> bool:
        way, callees = self.way, [each for each in call.functions if isinstance(each, Function)]
        if state.recorder or state.pipeline or state.blind_slots or call.caller in way.inside:
            return False
        if not way.through.isdisjoint(callees) or any(
            way.watches(each.producer.location, self.function) for each in state.pending
        ):
            return False
        if self.wanted and (
            any(each.row.lasts for each in state.pending)
            or any(meets(self.footprints.of(each), self.wanted) for each in callees)
        ):
            return False
        if way.follows_kernel and not all(layout.is_library(each.file.path) for each in callees):
            return False
        return state.setup == Setup() or not any(meets(self.footprints.of(each), MAKES_SETUP) for each in callees)


def _ends_in_a_kernel(finding: Finding) -> bool:
    return finding.category != "timing" and not layout.is_library((finding.consumer or finding.producer).path)


class Entry(Struct, frozen=True, cache_hash=True):
    function: Function
    way: Way | None = None


class Runner:
    def __init__(self, program: Program, settings: Settings, graph: Graph) -> None:
        self.program, self.graph = program, graph
        self._new_analysis = partial(
            Analysis, program.arch, settings.rules[program.arch], settings.authority, program.memo.get
        )
        self.analysis = self._new_analysis()
        self._lasting = 0
        self.footprints = Footprints(program, lambda word: self.analysis.machine.decode(word))

    def run(self, entry: Entry) -> Run:
        if self._size() > self._lasting + _MOST_KEPT:
            self._drop_evaluations()
        return self.program.memo.get(("run", entry), partial(self._run, entry.function, entry.way))

    def forget(self, changed: Iterable[tuple[Kind, str]], edited: Collection[str]) -> None:
        forget(self.program, changed, edited)
        self.program.instructions.clear()  # each knows something of the code around it
        self._lasting -= _MOST_KEPT // _EDITS_KEPT

    def _size(self) -> int:
        return conditions.population() + len(self.program.memo)

    def _drop_evaluations(self) -> None:
        self.program.memo.keep_only(_OUTLAST_EVALUATIONS)
        self.program.instructions.clear()
        self.analysis = self._new_analysis()
        garbage.collect_what_is_new()
        conditions.sweep()
        self._lasting = self._size()

    def run_stored(self, stored: Stored, function: Function) -> Outcome:
        builds = partial(self.program.preprocessor.builds.example, function.file.path)
        return self.program.memo.get(("stored", stored), partial(self.analysis.run_stored, stored, builds))

    def _run(self, function: Function, way: Way | None) -> Run:
        renew_budget()
        self.program.rests_on(function)
        is_above = not is_in_library(function.file.path)
        off = _OffTheWay(way, function, self.footprints) if way and not way.follows_all else None
        given = function.condition & function.file.preprocessed.compiles
        builds = partial(self.program.preprocessor.builds.example, function.file.path)
        issued: set[Location] = set()
        try:
            entry = evaluate_entry(self.program, function)
            issued |= entry.issued
            outcome = Outcome()
            if entry.routine:
                judge = partial(self.analysis.run, entry.routine, function.name, given, builds)
                outcome = judge(off, is_above)
                if off and (wanted := self._opposites(outcome)):
                    outcome = judge(replace(off, wanted=wanted), is_above)
        except limits.LimitExceededError as error:
            return Run(issued=issued, cut_short=str(error))
        except RecursionError:
            return Run(issued=issued, cut_short="more nesting than can be followed")
        run = Run(
            [
                each
                for each in outcome.findings
                if way is None or way.watches(each.producer, function) or _ends_in_a_kernel(each)
            ],
            is_missing_setup=outcome.is_missing_setup,
            other_ends=outcome.other_ends,
        )
        if any(state.known.to_dst for state in outcome.exits):
            run.other_ends |= {"UNPACR"}
        run.awaits = frozenset().union(*(self._awaited_in(state) for state in outcome.exits))
        run.takes_setup = outcome.is_missing_setup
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
            elif type(fact) is Resolved:
                run.takes_setup = True
        run.lost_sites = lost_sites(followed := with_callees(followed))
        for instance in followed:
            run.issued |= instance.issued
            run.escaped |= instance.escaped
            run.skips_code |= instance.skips_code
            if instance.function and instance is not entry:
                run.called.setdefault(instance.function, set()).add(instance.constants)
        return run

    def _opposites(self, outcome: Outcome) -> Footprint:
        """What a call that was passed over could issue to make a pair with an instruction outside the library."""
        ends = (each for each in outcome.facts if type(each) is Effects and not layout.is_library(each.location.path))
        return self.analysis.machine.pairs.opposites(ends)

    def _awaited_in(self, state: State) -> set[str]:
        setup, awaited = state.setup, set[str]()
        if state.recorder or state.pipeline or state.blind_slots:
            return {ANYTHING}
        if setup.lane_config:
            awaited |= {"SFPSWAP", "SFPCONFIG", CAPTURED}
        for pending in state.pending:
            awaited |= self.analysis.machine.pairs.reach(pending).consumers
        return awaited
