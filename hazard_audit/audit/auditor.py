"""Audits one C++ file on one architecture."""

import gc
from collections.abc import Iterator

from hazard_audit.analysis import conditions
from hazard_audit.analysis.engine import Analysis
from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.stream import Opaque
from hazard_audit.audit.architectures import is_built_for
from hazard_audit.audit.callers import Climber
from hazard_audit.audit.runs import Aim, Run, Runner
from hazard_audit.audit.units import Dependencies, Settings, Unit, UnitResult
from hazard_audit.common.errors import UserError
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.isa.arch import Arch
from hazard_audit.source.evaluate.program import Program
from hazard_audit.source.evaluate.words import misfit, site_location
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Configuration
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax.declarations import Function, ParsedFile

_MOST_CONDITIONS_KEPT = 40_000
_FREE_OF_CONDITIONS = frozenset(
    {
        "directives",
        "exported",
        "contexts",
        "preprocessed",
        "name",
        "methods",
        "variants",
        "entries",
        "callers",
    }
)


class Auditor:
    """Keeps what it has learnt of the tree from one unit to the next."""

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        self._tree, self._settings = tree, settings
        self._runners: dict[Arch, Runner] = {}
        self._arch: Arch | None = None

    def _runner(self, arch: Arch) -> Runner:
        if arch not in self._runners:
            program = Program(self._tree, arch, self._settings.defines)
            self._runners[arch] = Runner(program, self._analysis(arch, program))
        return self._runners[arch]

    def audit(self, unit: Unit) -> tuple[UnitResult, Dependencies]:
        if self._arch not in (None, unit.arch):
            self._leave_architecture()
        self._arch = unit.arch
        for runner in self._runners.values():
            runner.program.memo.used = 0
        result = UnitResult()
        try:
            on_deep_stack(lambda: self._audit(unit, result))
        except UserError as error:
            result = UnitResult(written=result.written, error=str(error).removeprefix(f"{unit.path}: "))
        except RecursionError:
            result = UnitResult(written=result.written, error="nested more deeply than can be followed")
        dependencies = Dependencies({unit.path}, set(), {layout.ENCODINGS_HEADER})
        for runner in self._runners.values():
            used = runner.program.memo.dependencies()
            dependencies.files.update(used["file"])
            dependencies.names.update(used["name"])
            dependencies.declarations.update(used["declaration"])
            dependencies.headers.update(used["header"])
            dependencies.file_names.update(used["file-name"])
        if conditions.population() > _MOST_CONDITIONS_KEPT:
            self._drop_evaluations()
        return result, dependencies

    def _leave_architecture(self) -> None:
        """Units come one architecture at a time. Only the parsed files that the next may share are kept."""
        self._runners.clear()
        shared = self._tree.shared
        kept = {
            key: each
            for key, each in shared.items()
            if isinstance(each, ParsedFile) and layout.folder_arches(each.path) is None
        }
        shared.clear()
        shared.update(kept)
        self._drop_evaluations()
        gc.collect()

    def _drop_evaluations(self) -> None:
        """They are of use mostly to their own file, and they hold most of the memory."""
        for arch, runner in self._runners.items():
            runner.program.memo.keep_only(_FREE_OF_CONDITIONS)
            runner.program.instructions.clear()
            runner.analysis = self._analysis(arch, runner.program)
        conditions.discard_all()

    def _analysis(self, arch: Arch, program: Program) -> Analysis:
        return Analysis(arch, self._settings.rules[arch], self._settings.authority, program.memo.get)

    def _audit(self, unit: Unit, result: UnitResult) -> None:
        marks = self._tree.lexed(unit.path).sites
        result.written = [(mark.line, mark.column, mark.in_macro) for mark in marks if mark.kind != "TT_OP"]
        if len(layout.folder_arches(unit.path) or ()) != 1 and not self._settings.forced:
            result.is_built, result.is_assumed = is_built_for(unit, lambda arch: self._runner(arch).program)
            if not result.is_built:
                return
        runner = self._runner(unit.arch)
        climber = Climber(runner, self._settings.in_checkout)
        issued: set[Location] = set()
        compiled: dict[Location, None] = {}
        configurations = runner.issuing_variants(unit.path)
        problems = [problem for each in configurations for problem in self._file_problems(runner, unit.path, each)]
        entries = runner.entries(unit.path, configurations)
        roots = [(entry, runner.run(entry, Aim())) for entry in runner.roots(entries)]
        for entry, run in runner.with_replays(unit.path, roots):
            standing = climber.standing(entry, run)
            result.findings += standing.findings
            result.clearances += standing.clearances
            issued |= run.issued | run.played
        runs = dict(roots)
        for entry, versions in entries.items():
            run = runs.get(entry) or Run()
            for function in dict.fromkeys(each for each in (*versions, *run.versions) if each.sites or entry in runs):
                problems += self._function_problems(runner, function, run.cut_short)
                locations = [
                    site_location(mark, function, function.lines[0]) for mark in function.sites if mark.kind != "TT_OP"
                ]
                compiled.update(dict.fromkeys(locations))
                issued.update(() if entry in runs else locations)
        reached = {location.site for location in issued}
        result.issued = sorted(issued, key=lambda location: location.order)
        result.dormant = [location for location in compiled if location.site not in reached]
        result.problems = list(dict.fromkeys(problems))
        result.findings = list(dict.fromkeys(result.findings))
        result.clearances = list(set(result.clearances))

    def _function_problems(self, runner: Runner, function: Function, cut_short: str | None) -> Iterator[Opaque]:
        may_cast = runner.analysis.machine.pairs.may_open
        doubts: list[tuple[str, str]] = [("limit", f"the function takes {cut_short}")] if cut_short else []
        doubts += [(fault.reason_code, fault.detail) for fault in function.faults]
        lowered = set(function.lowered)
        for mark in dict.fromkeys((*function.sites, *function.lowered)):
            location = site_location(mark, function, function.lines[0])
            if mark in lowered and (problem := misfit(runner.program, location, mark.operands or 0)):
                yield problem
            elif mark.kind == "TT_OP" and not (doubts and mark.mnemonic.startswith("SFP")):
                continue
            elif (doubts or mark not in lowered) and may_cast(mark.mnemonic):
                yield Opaque(*(doubts or [("unsupported", "it lies in a construct that is not followed")])[0], location)
        if doubts and doubts[0][0] == "limit" and not function.sites:
            yield Opaque(*doubts[0], Location(function.file.path, function.lines[0], "INSN", function.name, 0))

    def _file_problems(self, runner: Runner, path: str, configuration: Configuration) -> Iterator[Opaque]:
        """With unbalanced braces or directives, no function of the file is sure to be whole."""
        program = runner.program
        with program.memo.under(configuration):
            preprocessed, parsed = program.preprocessor.preprocess(path), program.names.parsed(path)
        inside = {mark: function for function in parsed.functions for mark in function.sites}
        live = self._tree.lexer.marks_in(preprocessed.text)
        stray = [mark for mark in live if mark not in inside and mark.kind != "TT_OP"]
        fault = preprocessed.fault or (
            stray and f"the instruction on line {stray[0].line} is in no function that parses"
        )
        for mark in live if fault else ():
            if mark in stray or (mark.kind != "TT_OP" and runner.analysis.machine.pairs.may_open(mark.mnemonic)):
                name = inside[mark].name if mark in inside else ""
                yield Opaque(
                    "parse-error", str(fault), Location(mark.path, mark.line, mark.mnemonic, name, mark.column)
                )
