"""Audits one C++ file on one architecture."""

from collections.abc import Collection

from hazard_audit.analysis import conditions
from hazard_audit.analysis.findings import Clearance, Location
from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.audit.architectures import is_built_for
from hazard_audit.audit.changes import Changes
from hazard_audit.audit.graph import Graph
from hazard_audit.audit.neighbours import Neighbours
from hazard_audit.audit.outlines import fingerprint
from hazard_audit.audit.plan import Plan
from hazard_audit.audit.runs import Entry, Run, Runner
from hazard_audit.audit.units import Settings, Unit, UnitResult
from hazard_audit.audit.unjudged import file_problems, function_problems, stored_problems
from hazard_audit.common import garbage
from hazard_audit.common.errors import UserError
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.isa.arch import Arch
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.evaluate.words import site_location
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Dependencies
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.parsed_file import ParsedFile


class Auditor:
    """Keeps what it has learnt of the tree from one unit to the next."""

    def __init__(self, tree: SourceTree, settings: Settings, issuing: Collection[str]) -> None:
        self._tree, self._settings, self._issuing = tree, settings, issuing
        self._runners: dict[Arch, Runner] = {}
        self._arch: Arch | None = None

    def _runner(self, arch: Arch) -> Runner:
        if arch not in self._runners:
            program = Program(self._tree, arch, self._settings.defines)
            self._runners[arch] = Runner(program, self._settings, Graph(program, self._issuing))
        return self._runners[arch]

    def forget(self, changes: Changes, issuing: Collection[str]) -> None:
        """What rests on the edits that the tree has taken in place."""
        self._issuing = issuing
        for arch, runner in self._runners.items():
            runner.forget(changes.touched(runner.program.memo.dependencies(of_all=True), arch), changes.files)
            runner.graph.mentions.issuing = frozenset(issuing)

    def audit(self, unit: Unit) -> tuple[UnitResult, Dependencies]:
        if self._arch not in (None, unit.arch) and not unit.is_alone:
            self._runners.clear()
            garbage.collect_all()
            conditions.sweep()
        self._arch = unit.arch
        for runner in self._runners.values():
            runner.program.memo.used = 0
        result = UnitResult()
        try:
            on_deep_stack(lambda: self._audit(unit, result))
        except UserError as error:
            result = UnitResult(written=result.written, error=str(error).removeprefix(f"{unit.path}: "))
        except LimitExceededError as error:
            result = UnitResult(written=result.written, error=f"its directives take {error}")
        except RecursionError:
            result = UnitResult(written=result.written, error="nested more deeply than can be followed")
        dependencies: Dependencies = {"file": [unit.path]}
        for arch, runner in self._runners.items():
            for kind, keys in runner.program.memo.dependencies().items():
                dependencies.setdefault(kind, []).extend(keys)
                if arch != unit.arch and kind == "declaration":  # preprocessing makes no other search
                    dependencies["elsewhere"] = []
        functions = frozenset(dependencies.get("function", ()))
        files = (self.parsed(unit.arch, path) for path in dependencies.get("outline", ()))
        dependencies["fingerprints"] = [fingerprint(file, functions) if file else "" for file in files]
        return result, dependencies

    def parsed(self, arch: Arch, path: str) -> ParsedFile | None:
        try:
            return self._runner(arch).program.names.parsed(path)
        except (UserError, LimitExceededError, RecursionError):
            return None

    def _audit(self, unit: Unit, result: UnitResult) -> None:
        marks = self._tree.lexed(unit.path).sites
        result.written = [(mark.line, mark.column, mark.in_macro) for mark in marks if mark.kind != "TT_OP"]
        if len(layout.folder_arches(unit.path) or ()) != 1 and not self._settings.forced:
            result.is_built, result.is_assumed = is_built_for(unit, lambda arch: self._runner(arch).program)
            if not result.is_built:
                return
        runner = self._runner(unit.arch)
        plan = Plan(runner, self._settings.in_checkout, unit.path)
        graph = runner.graph
        # One that issues something itself is run for its own file, if that is audited too.
        heirs = (each for each in graph.heirs(unit.path) if unit.is_alone or not graph.issues(each))
        seeds = [*graph.seeds(unit.path), *heirs, *(graph.macro_users(unit.path) if unit.is_alone else ())]
        entries = needed = plan.needed(seeds)
        if unit.is_alone:
            plan = Plan(runner, self._settings.in_checkout)
            entries = Neighbours(runner, plan, seeds).entries(unit.path)
        runs = {entry: runner.run(entry) for entry in entries if not plan.is_anothers(entry.function)}
        for entry in runs:
            result.findings += plan.standing(entry, unit.path if unit.is_alone else None)
        own = {function: runs[plan.entry(function)] for function in seeds}
        _note_sites(unit.path, own, runs.values(), result)
        clearances = _judge_unplayed(runner, runs, result).union(*(runner.run(entry).clearances for entry in needed))
        result.clearances = [each for each in clearances if _is_written_in(each.producer, unit.path)]
        problems = [each for function, run in own.items() for each in function_problems(runner, function, run)]
        whole = ((entry.function, run) for entry, run in runs.items() if entry.way is None)
        problems += [each for function, run in whole for each in stored_problems(runner, function, run)]
        in_file = file_problems(runner.program, runner.analysis.machine.pairs, unit.path)
        result.problems = list(dict.fromkeys((*in_file, *problems)))
        result.findings = list(dict.fromkeys(result.findings))


def _is_written_in(location: Location, path: str) -> bool:
    return location.path == path or (location.expanded_at is not None and location.expanded_at.path == path)


def _note_sites(path: str, seeds: dict[Function, Run], runs: Collection[Run], result: UnitResult) -> None:
    played = set().union(*(run.played for run in runs))
    # A site in a macro or a bare number is known only through the function that uses it.
    indirect = (each for run in seeds.values() for each in run.issued if each.expanded_at or each.column == 0)
    issued = {*played, *indirect, *(each for run in runs for each in run.issued if each.path == path)}
    reached = {location.site for location in issued}
    marks = ((mark, function) for function in seeds for mark in function.sites if mark.kind != "TT_OP")
    written = dict.fromkeys(site_location(mark, function, function.lines[0]) for mark, function in marks)
    result.played = sorted({location.site for location in played})
    result.issued = sorted(issued, key=lambda location: location.order)
    result.dormant = [location for location in written if location.site not in reached]


def _judge_unplayed(runner: Runner, runs: dict[Entry, Run], result: UnitResult) -> set[Clearance]:
    """What is stored, and played by none of the runs, is judged as if it were played whole."""
    clearances: set[Clearance] = set()
    played = set(result.played)
    stored = {each: entry.function for entry, run in runs.items() for each in run.stored}
    for each, function in stored.items():
        if unplayed := {word.location.site for word in each.words} - played:
            outcome = runner.run_stored(each, function)
            result.if_unplayed += [finding for finding in outcome.findings if finding.producer.site in unplayed]
            clearances.update(clearance for clearance in outcome.clearances if clearance.producer.site in unplayed)
    result.if_unplayed = list(dict.fromkeys(result.if_unplayed))
    return clearances
