"""Runs one function as an entry point, in every configuration that makes a difference to it."""

import re

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.engine import Analysis, Outcome
from hazard_audit.analysis.findings import Clearance, Finding, Location
from hazard_audit.analysis.reporter import Played, Stored
from hazard_audit.analysis.stream import Opaque
from hazard_audit.audit.configurations import describe, extended, variants
from hazard_audit.source.declarations import Function
from hazard_audit.source.evaluator import evaluate_entry
from hazard_audit.source.memo import Configuration
from hazard_audit.source.program import Program

FunctionKey = tuple[str, int, str]
_ISSUES = re.compile(rb"\$\d|\blltt\b|\bload_replay_buf\b|__issue_|instrn_buffer|__macro_over_limit|\bTTI?_[A-Z]")


class Entry(Struct, frozen=True):
    """A function, and the first configuration that has it."""

    key: FunctionKey
    configuration: Configuration


class Run(Struct, eq=False):
    versions: list[Function] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    clearances: set[Clearance] = field(default_factory=set)
    issued: set[Location] = field(default_factory=set)
    played: set[Location] = field(default_factory=set)
    stored: dict[Stored, Configuration] = field(default_factory=dict)
    problems: list[Opaque] = field(default_factory=list)
    called: set[FunctionKey] = field(default_factory=set)
    escaped: set[str] = field(default_factory=set)
    cut_short: str | None = None  # the limit that was reached


def issues_directly(function: Function) -> bool:
    return bool(_ISSUES.search(function.text)) or (b"__assembly" in function.text and function.has_tensix_assembly)


class Runner:
    def __init__(self, program: Program, analysis: Analysis) -> None:
        self.program, self.analysis = program, analysis

    def entries(self, path: str) -> dict[Entry, list[Function]]:
        """Each function of the file, with its text in the configurations that show different lines."""

        def collect() -> dict[Entry, list[Function]]:
            first: dict[FunctionKey, Entry] = {}
            entries: dict[Entry, list[Function]] = {}
            for configuration, parsed in variants(self.program, path):
                for function in parsed.functions:
                    entry = first.setdefault(function.key, Entry(function.key, configuration))
                    entries.setdefault(entry, []).append(function)
            return entries

        return self.program.memo.get(("entries", path), collect)

    def roots(self, path: str) -> list[Entry]:
        return [entry for entry, versions in self.entries(path).items() if any(map(issues_directly, versions))]

    def run(self, entry: Entry) -> Run:
        return self.program.memo.get(("run", entry), lambda: self._run(entry))

    def _run(self, entry: Entry) -> Run:
        memo, run, path = self.program.memo, Run(), entry.key[0]
        ignores_errors = None
        todo = [entry.configuration]
        for configuration in todo:
            with memo.under(configuration):
                refuses = self.program.preprocessor.preprocess(path).refuses
                ignores_errors = refuses if ignores_errors is None else ignores_errors
                if refuses and not ignores_errors:
                    continue
                for function in self.program.names.parsed(path).functions:
                    if function.key == entry.key:
                        self._run_version(function, configuration, run)
                alternatives = sorted(memo.keys("alternative", memo.used))
            for wider in (extended(configuration, [setting]) for setting in alternatives):
                if wider not in todo and len(todo) < limits.CONFIGURATIONS:
                    todo.append(wider)
                elif wider not in todo:
                    run.cut_short = str(limits.LimitExceededError("configurations", limits.CONFIGURATIONS))
            if run.cut_short and "configurations" not in run.cut_short:
                break
        return run

    def _run_version(self, function: Function, configuration: Configuration, run: Run) -> None:
        run.versions.append(function)
        try:
            instance = evaluate_entry(self.program, function)
            outcome = self.analysis.run(instance.routine) if instance.routine else Outcome([], set())
        except limits.LimitExceededError as error:
            run.cut_short = str(error)
            return
        except RecursionError:
            run.cut_short = "more nesting than can be followed"
            return
        for each in instance.with_callees():
            run.issued |= each.issued
            run.problems += each.problems
            run.escaped |= each.escaped
            if each.function and each is not instance:
                run.called.add(each.function.key)
        _absorb(run, outcome, configuration)

    def findings(self, entry: Entry) -> list[Finding]:
        """Also judges what the function stores for later, if nothing in its file ever issues that."""

        def collect() -> list[Finding]:
            run = self.run(entry)
            extra = Run()
            for stored, configuration in run.stored.items():
                unplayed = {word.location.site for word in stored.words} - {each.site for each in run.played}
                unplayed = unplayed and unplayed - self._played_in(entry.key[0])
                if unplayed:
                    outcome = self.analysis.run_stored(stored)
                    findings = [each for each in outcome.findings if each.producer.site in unplayed]
                    _absorb(extra, Outcome(findings, outcome.facts), configuration)
            run.clearances |= extra.clearances
            run.issued |= extra.played
            return run.findings + extra.findings

        return self.program.memo.get(("findings", entry), collect)

    def _played_in(self, path: str) -> set[tuple[str, int, int, str, int]]:
        def collect() -> set[tuple[str, int, int, str, int]]:
            return {location.site for entry in self.entries(path) for location in self.run(entry).played}

        return self.program.memo.get(("played", path), collect)


def _absorb(run: Run, outcome: Outcome, configuration: Configuration) -> None:
    run.findings += [replace(finding, configuration=describe(configuration)) for finding in outcome.findings]
    for fact in outcome.facts:
        if isinstance(fact, Clearance):
            run.clearances.add(fact)
        elif isinstance(fact, Played):
            run.played.add(fact.location)
        else:
            run.stored.setdefault(fact, configuration)
