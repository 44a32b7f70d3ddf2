"""Audits one compute kernel on one architecture, from its entry point and once for each thread."""

import gc
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis import conditions
from hazard_audit.analysis.cases import FindBuild
from hazard_audit.analysis.findings import Finding, Location
from hazard_audit.analysis.kernels.accesses import Accesses, callee_of
from hazard_audit.analysis.kernels.needs import Needs
from hazard_audit.analysis.kernels.outline import Node, Outlines, Step, take_apart
from hazard_audit.analysis.kernels.paths import Branching
from hazard_audit.analysis.kernels.pruning import blurred
from hazard_audit.analysis.kernels.state_rules import StateRules
from hazard_audit.analysis.kernels.timing import KernelTiming, Timing
from hazard_audit.analysis.kernels.unknowns import Assignment, Elimination
from hazard_audit.analysis.limits import LimitExceededError
from hazard_audit.analysis.reporter import undecided
from hazard_audit.analysis.stream import Block, Call, Deferred, Opaque, Routine
from hazard_audit.analysis.terms import Atom
from hazard_audit.audit.kernels.memory import Allowance
from hazard_audit.audit.kernels.selection import ENTRY, own_files
from hazard_audit.audit.kernels.unfollowed import Unfollowed
from hazard_audit.audit.units import Settings, Unit, UnitResult
from hazard_audit.audit.unjudged import file_problems, site_problems
from hazard_audit.common.errors import UserError
from hazard_audit.common.stack import on_deep_stack
from hazard_audit.isa.arch import Arch
from hazard_audit.source.evaluate.kernels.program import KernelProgram
from hazard_audit.source.evaluate.program import Instance, lost_sites, with_callees
from hazard_audit.source.evaluate.spellings import passed_faults
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.memo import Dependencies
from hazard_audit.source.preprocess.switches import THREAD, THREADS, on_thread
from hazard_audit.source.preprocess.tree import SourceTree
from hazard_audit.source.syntax.declarations import Function

_ENTRY_NAMES = ("kernel_main", "math_main", "pack_main", "unpack_main")
_MOST_EXACT_NODES, _NEIGHBOURHOOD = 300, 4


class _Thread:
    """What is known of the library on one thread."""

    def __init__(self, program: KernelProgram, settings: Settings, name: str) -> None:
        arch, remember = program.arch, program.memo.get
        builds = lambda path: partial(program.preprocessor.builds.example, path)  # noqa: E731
        rules = settings.rules[arch]
        self.timing = KernelTiming(
            arch, rules, settings.authority, remember, on_thread(name), program.role_of, builds, layout.is_library
        )
        self.number = THREADS.index(name)
        accesses = Accesses(arch, self.timing.machine.decode, Assignment(THREAD, self.number), remember)
        self.needs, self.keeps_state = Needs(accesses, program.role_of, only_sfpu=name == "pack"), name != "unpack"


class KernelAuditor:
    """Keeps what it has learnt of the library from one kernel to the next."""

    def __init__(self, tree: SourceTree, settings: Settings) -> None:
        self._tree, self._settings = tree, settings
        self._program: KernelProgram | None = None
        self._threads: list[_Thread] = []
        self._allowance = Allowance()

    def _program_for(self, arch: Arch, own: list[str]) -> KernelProgram:
        texts = (self._tree.stored[path] for path in own)
        if self._program and (
            self._program.arch != arch or not self._allowance.make_room(self._program.results, texts)
        ):
            self._program, self._threads = None, []
            gc.collect()
            conditions.sweep()
        if self._program is None:
            self._allowance = Allowance()
            self._program = KernelProgram(self._tree, arch, self._settings.defines)
            self._threads = [_Thread(self._program, self._settings, name) for name in THREADS]
        return self._program

    def forget(self, edited: Collection[str]) -> None:
        """What rests on the edits that the tree has taken in place."""
        if any(map(layout.is_library, edited)):
            self._program = None
        elif self._program:
            self._program.results.forget_files([each for each in self._tree.stored if not layout.is_library(each)])
            self._program.names.forget(edited)

    def audit(self, unit: Unit) -> tuple[UnitResult, Dependencies]:
        """No dependencies are listed: the result is stored under its library and its own files."""
        own = list(own_files(self._tree, unit.path, unit.arch))
        program = self._program_for(unit.arch, own)
        result = UnitResult(is_kernel=True)
        try:
            tidy = partial(self._allowance.tidy, program.results)
            on_deep_stack(partial(_KernelAudit(program, self._threads, unit.path, result, tidy).run, own))
        except UserError as error:
            result = UnitResult(written=result.written, error=str(error).removeprefix(f"{unit.path}: "))
        except LimitExceededError as error:
            result = UnitResult(written=result.written, error=f"its directives take {error}")
        return result, {}


class _KernelAudit:
    def __init__(
        self, program: KernelProgram, threads: list[_Thread], path: str, result: UnitResult, tidy: Callable[[], None]
    ) -> None:
        self._tidy = tidy
        self._program, self._threads, self._path, self._result = program, threads, path, result
        self._builds: FindBuild = partial(program.preprocessor.builds.example, path)
        self._timings: dict[Timing, None] = {}
        self._instances: dict[Instance, None] = {}

    def run(self, own: list[str]) -> None:
        marks = self._program.tree.lexed(self._path).sites
        self._result.written = [(mark.line, mark.column, mark.in_macro) for mark in marks if mark.kind != "TT_OP"]
        with self._program.building(self._path, own):
            self._run(own)

    def _run(self, own: list[str]) -> None:
        result, entries = self._result, list(self._entries(own))
        if not entries:
            raise UserError("its `kernel_main` does not parse, or is compiled in no configuration")
        cut_short = routine = None
        try:
            conditions.renew_budget()
            routine = self._routine(entries)
            for thread in self._threads:
                self._tidy()
                self._on_thread(thread, routine)
        except LimitExceededError as error:
            cut_short = f"the kernel takes {error}"
        except RecursionError:
            cut_short = "the kernel takes more nesting than can be followed"
        self._collect(is_whole=not cut_short)
        # If the evaluation was cut short, any function of its own may be one that it reaches.
        functions = self._reached() if routine else self._with_sites(own)
        problems = dict.fromkeys(self._problems(_start_of(entries[0]), functions, own, cut_short))
        result.findings += [replace(undecided(each, self._program.arch), kernel=self._path) for each in problems]
        written = dict.fromkeys((*self._program.names.parsed(self._path).functions, *functions))
        result.findings += [
            replace(each, kernel=self._path) for at in written for each in passed_faults(self._program, at)
        ]

    def _entries(self, own: list[str]) -> Iterator[Function]:
        tree = self._program.tree
        for path in own:
            if found := ENTRY.findall(tree.code(path)):
                names = {*_ENTRY_NAMES, *map(bytes.decode, found)}
                yield from (each for each in self._program.names.parsed(path).functions if each.name in names)

    def _routine(self, entries: list[Function]) -> Routine:
        """Each build has one of them."""
        blocks, end = [Block()], len(entries) + 1
        for function in entries:
            self._instances[instance := self._program.entry(function)] = None
            blocks[0].edges.append((function.condition & function.file.preprocessed.compiles, len(blocks)))
            blocks.append(Block([Call(instance.routine)] if instance.routine else [], [(conditions.TRUE, end)]))
        self._note_helpers(routine := Routine([*blocks, Block()]), set())
        return routine

    def _note_helpers(self, routine: Routine, seen: set[Routine]) -> None:
        for op in (op for block in routine.blocks for op in block.ops):
            if type(op) is Deferred:
                if op.use:
                    continue
                conditions.renew_budget()
                if isinstance(instance := op.resolve()[1], Instance):
                    self._instances[instance] = None
            if (callee := callee_of(op)) and callee not in seen:
                seen.add(callee)
                self._note_helpers(callee, seen)

    def _on_thread(self, thread: _Thread, routine: Routine) -> None:
        outlines = Outlines(Assignment(THREAD, thread.number), layout.is_library, self._program.rests_on_the_kernel)
        nodes = outlines.of(routine)
        steps = [node.part for node in nodes if type(node.part) is Step]
        for operation in dict.fromkeys(step.use.operation for step in steps if not step.own):
            self._tidy()
            self._program.steps = 0
            conditions.renew_budget()
            self._timings[thread.timing.within(operation)] = None
        if thread.keeps_state:
            rules = StateRules(self._program.arch, nodes, thread.needs, self._input_of)
            self._result.findings += rules.findings(self._builds)
        own = frozenset().union(*(step.own for step in steps))
        between = None if own else thread.timing.between(nodes)
        timing = between or self._whole(thread, routine, nodes, own)
        self._timings[timing] = None
        take_apart(nodes)
        if not between:
            findings, timing.findings = timing.findings, []
            self._result.findings += filter(None, map(_across_calls, findings))

    def _whole(self, thread: _Thread, routine: Routine, nodes: list[Node], own: frozenset[str]) -> Timing:
        """A large kernel keeps only the conditions around its own instructions."""
        if is_large := len(nodes) > _MOST_EXACT_NODES:
            near = {each for each in nodes if type(each.part) is Step and each.part.own}
            for _ in range(_NEIGHBOURHOOD):
                near |= {other for each in near for other in (*each.before, *(target for _, target in each.edges))}
            tested = Branching(nodes, thread.needs).deciding(near)
            routine = blurred(routine, Elimination(lambda atom: atom is not THREAD and atom not in tested), {})
        return thread.timing.whole(routine, own, self._builds, is_large, self._tidy)

    def _input_of(self, symbol: Atom) -> Hashable:
        return self._program.host.buffer_of.get(symbol, symbol)

    def _collect(self, is_whole: bool) -> None:
        result = self._result
        issued, played = set(_issued_by(self._instances)), set[Location]()
        for timing in self._timings:
            result.findings += [replace(each, in_library=True) for each in timing.findings]
            played |= timing.played
            if timing.issued is None:
                timing.issued = _issued_by(each for each in timing.resolved if isinstance(each, Instance))
            issued |= timing.issued
        own = (each if each.in_library else replace(each, kernel=self._path) for each in result.findings)
        result.findings = list(dict.fromkeys(own))
        result.clearances = list(set().union(*(timing.clearances for timing in self._timings)))
        result.played = sorted({location.site for location in played})
        result.issued = [each for each in issued | played if each.provenance != "sfpi" and each.path[0] != "<"]
        if not is_whole:  # what follows a call of the library has not been judged, so none of its sites is cleared
            result.issued = [each for each in result.issued if _is_own(each.path)]

    def _problems(
        self, entry: Location, functions: list[Function], own: list[str], cut_short: str | None
    ) -> Iterator[Opaque]:
        """What keeps the kernel, or one of its own instructions, from a verdict."""
        if cut_short:
            yield Opaque("limit", cut_short, entry)
        program, pairs = self._program, self._threads[0].timing.machine.pairs
        for function in functions:
            yield from (Opaque(each.reason_code, each.detail, _start_of(function)) for each in function.faults[:1])
        instances = with_callees(self._instances)
        unfollowed = list(filter(Unfollowed(program, own, instances).may_call, self._with_sites(own)))
        lost = lost_sites(instances).union(*(each.sites for each in unfollowed))
        for function in dict.fromkeys((*functions, *unfollowed)):
            yield from site_problems(program, pairs, function, cut_short, lost)
        yield from file_problems(program, pairs, self._path)

    def _reached(self) -> list[Function]:
        functions = dict.fromkeys(each.function for each in with_callees(self._instances))
        return [each for each in functions if each and _is_own(each.file.path)]

    def _with_sites(self, own: list[str]) -> list[Function]:
        files = (self._program.names.parsed(path) for path in own if self._program.tree.lexed(path).sites)
        return [each for file in files for each in file.functions if each.sites]


def _start_of(function: Function) -> Location:
    return Location(*function.key[:2], function.name, function.name, 0)


def _is_own(path: str) -> bool:
    return not layout.is_library(path) and path[0] != "<"


def _across_calls(finding: Finding) -> Finding | None:
    """With both ends in the library, only a timing hazard is the kernel's: the other rules judge one call at a time."""
    if not all(layout.is_library(end.path) for end in finding.ends):
        return finding
    if finding.category != "timing":
        return None
    return replace(finding, in_library=finding.reason_code is not None)


def _issued_by(instances: Iterable[Instance]) -> set[Location]:
    return set().union(*(each.issued for each in with_callees(instances)))
