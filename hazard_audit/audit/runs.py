"""Runs one function as an entry point, in every configuration that makes a difference to it."""

import re

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import renew_budget
from hazard_audit.analysis.engine import Analysis, Outcome
from hazard_audit.analysis.findings import Clearance, Finding, Location, SiteKey
from hazard_audit.analysis.focus import Focus
from hazard_audit.analysis.reporter import Played, Recorded, Resolved, Stored
from hazard_audit.audit.configurations import describe, extended, variants
from hazard_audit.isa.config_words import STATE_ID_ADDRESS
from hazard_audit.source.evaluate.evaluator import evaluate_entry
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.names.partners import is_outermost, reaching
from hazard_audit.source.preprocess.lexing import SiteMark
from hazard_audit.source.preprocess.macro_lookup import THREAD
from hazard_audit.source.preprocess.memo import Configuration
from hazard_audit.source.preprocess.text_search import AnyOf, has_word
from hazard_audit.source.syntax.declarations import Function, ParsedFile

FunctionKey = tuple[str, int, str]
_ISSUES_UNSEEN = AnyOf(
    rb"__issue_",
    rb"rvtt_ttinsn",
    rb"instrn_buffer",
    rb"l_reg\s*\[[^\]]*\]\s*=",
    rb"__macro_over_limit",
    rb"\bTTI_SFP\w+\b(?!\$)",
    rb"\bTT_SFP\w+\b(?!\$)",
)
_RECORDS = AnyOf(rb"\brecord\b", rb"\bload_replay_buf\b", rb"_REPLAY\$")
_ASSEMBLY = AnyOf(rb"__assembly")
_SITE_WITH_OPERANDS = re.compile(r"\$\d+[^;]*")
_CALLED = re.compile(
    rb"(?<![\w.:$])(?!(?:if|for|while|switch|constexpr|static_\w+|sizeof|__\w+)\b)((?:\w+::)*[A-Za-z_]\w*)\s*(?:<[^;{}]*?>\s*)?\("
)
_PLAYS = AnyOf(rb"\breplay\b", rb"_REPLAY\$", rb"_MOP\$", rb"run\w*\s*\(", rb"replay_insn")


class Entry(Struct, frozen=True):
    """A function, and the first configuration that has it."""

    key: FunctionKey
    configuration: Configuration


class Aim(Struct, frozen=True):
    """What a run is after: these sites, reached through these functions. With no sites, the function's own."""

    sites: frozenset[SiteKey] | None = None
    functions: frozenset[FunctionKey] = frozenset()
    pinned: tuple[tuple[str, int | None], ...] = ()  # switches to leave as they are here
    thorough: bool = False


class Run(Struct, eq=False):
    versions: list[Function] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    origins: dict[Finding, Configuration] = field(default_factory=dict)
    switches: set[str] = field(default_factory=set)  # those that were tried in every setting
    clearances: set[Clearance] = field(default_factory=set)
    issued: set[Location] = field(default_factory=set)
    recorded: set[Location] = field(default_factory=set)
    played: set[Location] = field(default_factory=set)
    stored: dict[Stored, Configuration] = field(default_factory=dict)
    called: set[FunctionKey] = field(default_factory=set)
    escaped: set[str] = field(default_factory=set)
    cut_short: str | None = None  # the limit that was reached


class Runner:
    def __init__(self, program: Program, analysis: Analysis) -> None:
        self.program, self.analysis = program, analysis

    def issuing_variants(self, path: str) -> tuple[Configuration, ...]:
        """Leaves out those that can hold no producer and show no new line with a site. Kernels have many such."""
        kept: list[Configuration] = []
        seen: set[str] = set()
        lexer, may_cast = self.program.tree.lexer, self.analysis.machine.pairs.may_open
        for configuration, text in variants(self.program, path).items():
            uses = set(_SITE_WITH_OPERANDS.findall(text))
            if (
                not kept
                or not uses <= seen
                or any(may_cast(mark.mnemonic) for mark in lexer.marks_in(text))
                or any(each.search(text.encode(errors="replace")) for each in (_ISSUES_UNSEEN, _RECORDS, _ASSEMBLY))
            ):
                kept.append(configuration)
                seen |= uses
        return tuple(kept)

    def entries(self, path: str, configurations: tuple[Configuration, ...] = ()) -> dict[Entry, list[Function]]:
        """Each function of the file, with its text in these configurations, or all that show different lines."""
        configurations = configurations or tuple(variants(self.program, path))

        def collect() -> dict[Entry, list[Function]]:
            first: dict[FunctionKey, Entry] = {}
            entries: dict[Entry, list[Function]] = {}
            for configuration in configurations:
                with self.program.memo.under(configuration):
                    parsed = self.program.names.parsed(path)
                for function in parsed.functions:
                    entry = first.setdefault(function.key, Entry(function.key, configuration))
                    entries.setdefault(entry, []).append(function)
            return entries

        return self.program.memo.get(("entries", path, configurations), collect)

    def roots(self, entries: dict[Entry, list[Function]]) -> list[Entry]:
        return [entry for entry, versions in entries.items() if any(map(self._needs_a_run, versions))]

    def _needs_a_run(self, function: Function) -> bool:
        """Not if its instructions are no producers, whatever their operands."""
        if _ISSUES_UNSEEN.search(function.text) or (_ASSEMBLY.search(function.text) and function.has_tensix_assembly):
            return True
        may_cast = self.analysis.machine.pairs.may_open
        if any(may_cast(mark.mnemonic) for mark in function.sites) and any(map(self._may_produce, function.lowered)):
            return True
        records = _RECORDS.search(function.body_text)
        return bool(records and self._may_call_producer(function, records.start(), set()))

    def _may_call_producer(self, function: Function, start: int, seen: set[Function]) -> bool:
        for written in sorted(set(_CALLED.findall(function.body_text, start))):
            found = self.program.names.find(function.file.path, function.scope, tuple(written.decode().split("::")))
            for callee in (each for each in found if isinstance(each, Function)) if isinstance(found, tuple) else ():
                if callee not in seen:
                    seen.add(callee)
                    marks = (
                        mark
                        for mark in (callee.lowered if callee.sites else ())
                        if self.analysis.machine.pairs.may_open(mark.mnemonic, in_recording=True)
                    )
                    if any(map(self._may_produce, marks)) or self._may_call_producer(callee, 0, seen):
                        return True
        return False

    def _may_produce(self, mark: SiteMark) -> bool:
        if mark.mnemonic == "SETC16" and (mark.kind != "TTI" or mark.first_operand not in (None, STATE_ID_ADDRESS)):
            return False
        return self.analysis.machine.pairs.may_open(mark.mnemonic)

    def with_replays(self, path: str, runs: list[tuple[Entry, Run]]) -> list[tuple[Entry, Run]]:
        """Adds runs of the functions that may play what these store, and of each recording that none of them plays."""
        recorded = frozenset(location.site for _, run in runs for location in run.recorded)
        if not recorded:
            return runs
        runs = runs + [(entry, self.run(entry, Aim(recorded, thorough=True))) for entry in self.replayers(path)]
        unplayed = recorded - {location.site for _, run in runs for location in run.played}
        for entry, run in list(runs) if unplayed else ():
            alone = Run()
            for stored, configuration in run.stored.items():
                if any(word.location.site in unplayed for word in stored.words):
                    outcome = self.analysis.run_stored(stored)
                    findings = [each for each in outcome.findings if each.producer.site in unplayed]
                    _absorb(alone, replace(outcome, findings=findings), configuration)
            runs.append((entry, alone))
        return runs

    def replayers(self, path: str) -> list[Entry]:
        """The file's outermost functions that play a recording or run a MOP, directly or not."""
        found = []
        for entry, versions in self.entries(path).items():
            if any(is_outermost(function) and function in reaching(function.file, _PLAYS) for function in versions):
                found.append(entry)
        return found

    def run(self, entry: Entry, aim: Aim) -> Run:
        return self.program.memo.get(("run", entry, aim), lambda: self._run(entry, aim))

    def _run(self, entry: Entry, aim: Aim) -> Run:
        memo, run, path = self.program.memo, Run(), entry.key[0]
        ignores_errors = None
        tried: dict[ParsedFile, list[Configuration]] = {}
        tested_elsewhere: set[str] = set()
        pinned = dict(aim.pinned)
        run.switches.update(pinned)
        todo = [extended(entry.configuration, [(name, value) for name, value in aim.pinned if value is not None])]
        for configuration in todo:
            with memo.under(configuration):
                refuses = self.program.preprocessor.preprocess(path).refuses
                ignores_errors = refuses if ignores_errors is None else ignores_errors
                parsed = self.program.names.parsed(path)
                # Several switches often come to the same text. Then only those that other files test tell them apart.
                differences = (set(configuration) ^ set(earlier) for earlier in tried.setdefault(parsed, []))
                is_repeat = any(tested_elsewhere.isdisjoint(name for name, _ in each) for each in differences)
                if is_repeat or (refuses and not ignores_errors):
                    continue
                tried[parsed].append(configuration)
                for function in parsed.functions:
                    if function.key == entry.key:
                        self._run_version(function, aim, configuration, run)
                found = memo.alternatives()
            tested_elsewhere.update(setting[0] for setting, where in found if where != path)
            alternatives = sorted({setting for setting, _ in found if setting[0] not in pinned})
            run.switches.update(name for name, _ in alternatives if name != THREAD)
            for wider in (extended(configuration, [setting]) for setting in alternatives):
                if wider not in todo and len(todo) < limits.CONFIGURATIONS:
                    todo.append(wider)
                elif wider not in todo:
                    run.cut_short = str(limits.LimitExceededError("configurations", limits.CONFIGURATIONS))
            if run.cut_short and "configurations" not in run.cut_short:
                break
        return run

    def _run_version(self, function: Function, aim: Aim, configuration: Configuration, run: Run) -> None:
        run.versions.append(function)
        renew_budget()
        try:
            instance = evaluate_entry(self.program, function)
            own = list(instance.with_callees())
            focus = self._focus(function, own, aim)
            outcome = (
                self.analysis.run(instance.routine, focus, function.name) if instance.routine else Outcome([], set())
            )
        except limits.LimitExceededError as error:
            run.cut_short = str(error)
            return
        except RecursionError:
            run.cut_short = "more nesting than can be followed"
            return
        run.issued.update(*(each.issued for each in own))
        followed = (fact.token for fact in outcome.facts if isinstance(fact, Resolved))
        for each in (
            *own,
            *(each for token in followed if isinstance(token, Instance) for each in token.with_callees()),
        ):
            run.escaped |= each.escaped
            if each.function and each is not instance:
                run.called.add(each.function.key)
        _absorb(run, outcome, configuration)

    def _loads_from_dst(self, path: str) -> bool:
        tree = self.program.tree
        loads = (mark.mnemonic.startswith("SFPLOAD") for mark in tree.lexed(path).sites)
        return any(loads) or has_word(tree.content(path), b"dst_reg")

    def _focus(self, function: Function, own: list[Instance], aim: Aim) -> Focus:
        sites = frozenset(location.site for each in own for location in (*each.issued, *each.unknown_words))
        fpu_words = self._loads_from_dst(function.file.path)
        if aim.sites is not None:
            return Focus(aim.sites, aim.functions, False, fpu_words, aim.thorough)
        return Focus(sites, frozenset(), True, fpu_words, False)


def _absorb(run: Run, outcome: Outcome, configuration: Configuration) -> None:
    findings = [replace(finding, configuration=describe(configuration)) for finding in outcome.findings]
    run.findings += findings
    run.origins.update(dict.fromkeys(findings, configuration))
    for fact in outcome.facts:
        if isinstance(fact, Clearance):
            run.clearances.add(fact)
        elif isinstance(fact, Played):
            run.played.add(fact.location)
        elif isinstance(fact, Recorded):
            run.recorded.add(fact.location)
        elif isinstance(fact, Stored):
            run.stored.setdefault(fact, configuration)
