"""Decides which functions are run, and whose findings stand.

A function's run is closed if no caller can change what it found, and it leaves nothing pending or stored. Otherwise
every function that refers to it is run too. Running more than that changes no verdict.
"""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from hazard_audit.analysis.findings import HAZARD, NOT_REACHED, SAFE, UNCERTAIN, Bound, Case, Finding, SiteKey
from hazard_audit.audit.footprints import MAKES_SETUP, Footprint, meets
from hazard_audit.audit.graph import Referrers
from hazard_audit.audit.runs import Arguments, Entry, Run, Runner, Way
from hazard_audit.isa.library import is_in_library
from hazard_audit.isa.units import VECTOR_SET
from hazard_audit.source.evaluate.spellings import passed_faults
from hazard_audit.source.names.partners import partners_of
from hazard_audit.source.preprocess import layout
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.syntax.declarations import Function

_WHATEVER_THE_CALLER = ("undocumented", "unknown-instruction", "operand-count", "parse-error", "unknown-rule")


class _Search(NamedTuple):
    is_after: bool
    in_kernels: bool = False  # a kernel's own code plays something that its plain code may have stored
    in_one_call: bool = False  # only within one call of LLK
    is_unpaired: bool = False  # a caller with an init function of its own will do too


def _holds_for_any_caller(finding: Finding) -> bool:
    settled = finding.verdict == HAZARD or finding.reason_code in _WHATEVER_THE_CALLER
    return finding.verdict == SAFE or (settled and not finding.conditions and () in finding.cases)


def _is_about_one_call(finding: Finding) -> bool:
    """The newer rules judge LLK one call at a time, so such a finding stands where LLK is entered."""
    ends = (finding.producer, finding.consumer or finding.producer)
    return finding.category not in ("timing", "encoding") and all(is_in_library(end.path) for end in ends)


def _is_backend_doubt(finding: Finding) -> bool:
    """About a write to Dst, a GPR or the configuration, whose follower is up to the kernel."""
    return (
        finding.verdict == UNCERTAIN and finding.basis == "none" and not finding.producer.instruction.startswith("SFP")
    )


def _is_setup_doubt(finding: Finding) -> bool:
    """About an SFPCONFIG, which waits for the next SFPU instruction, however many library calls away that is."""
    return finding.verdict == UNCERTAIN and finding.basis == "none" and finding.producer.instruction == "SFPCONFIG"


class Plan:
    """In a checkout, a hazard in an arm that no call site reaches stands: the next caller would meet it.

    With a `path`, it is the plan of that file beside those of all others. It then stops at a function that they run:
    what that function's callees leave open, it leaves open itself, and its own plan goes on from there.
    """

    def __init__(self, runner: Runner, in_checkout: bool, path: str | None = None) -> None:
        self._path = path
        self._run, self._graph, self._in_checkout = runner.run, runner.graph, in_checkout
        self._footprints, self._program = runner.footprints, runner.program

    def entry(self, function: Function) -> Entry:
        return Entry(function, Way() if self._graph.is_plain(function) else None)

    def is_anothers(self, function: Function) -> bool:
        return self._path not in (None, function.file.path) and self._graph.has_own_run(function)

    def needed(self, seeds: list[Function], within: Container[Function] | None = None) -> list[Entry]:
        """These, and every function whose run can add to what is known of their instructions."""
        order = list(dict.fromkeys(map(self.entry, seeds)))
        seen = set(order)
        passed: dict[tuple[Function, object], Footprint] = {}
        for entry in order:
            unsettled = self.for_callers(entry)
            if self.is_anothers(entry.function):
                further = self._above(entry) if any(each.producer.path == self._path for each in unsettled) else []
            else:
                further = [*(self._above(entry) if unsettled else ()), *self._with_other_end(entry, passed)]
            further = [each for each in further if within is None or each.function in within]
            order += [each for each in dict.fromkeys(further) if each not in seen]
            seen.update(further)
        return order

    def _with_other_end(self, entry: Entry, passed: dict[tuple[Function, object], Footprint]) -> Iterator[Entry]:
        run, function = self._run(entry), entry.function
        is_unpaired = run.is_missing_setup
        searches = (
            (_Search(is_after=True), run.awaits),
            (
                _Search(False, is_unpaired and not layout.is_library(function.file.path), is_unpaired=is_unpaired),
                MAKES_SETUP if run.takes_setup else frozenset(),
            ),
            *((_Search(is_after, in_one_call=True), run.other_ends - {VECTOR_SET}) for is_after in (True, False)),
        )
        for search, wanted in searches:
            yield from self._meeting(function, search, wanted, passed)
        if VECTOR_SET in run.other_ends:
            yield from (each for each in self._holding_vectors(function) if not self.is_anothers(each.function))

    def _meeting(
        self, start: Function, search: "_Search", wanted: Footprint, passed: dict[tuple[Function, object], Footprint]
    ) -> Iterator[Entry]:
        """The nearest functions above that may issue something wanted beside their call."""
        graph, todo = self._graph, [start]
        for function in todo:
            if wanted <= (known := passed.get((function, search), frozenset())):
                continue
            passed[function, search] = known | wanted
            is_public, is_kernels = graph.is_public(function), not layout.is_library(start.file.path)
            for referrer in () if is_public and not search.in_one_call else graph.referrers(function).functions:
                # Plain code may join the two ends of a lasting rule in helpers of its own.
                is_own = search.in_one_call and (is_kernels or referrer.file is start.file)
                if is_public and not is_own:
                    continue
                if search.in_one_call and is_in_library(function.file.path) and not is_in_library(referrer.file.path):
                    continue  # if it has an instruction of its own, it is run for that
                if self._path and graph.has_own_run(referrer):
                    continue
                is_paired = search.is_unpaired and layout.is_library(referrer.file.path)
                if search.in_kernels or is_paired or is_own or not graph.is_plain(referrer):
                    beside = self._footprints.beside(referrer, function, search.is_after)
                    if beside is not None and (meets(beside, wanted) or (search.is_unpaired and partners_of(referrer))):
                        yield self._whole(referrer)
                    elif beside is not None:
                        todo.append(referrer)

    def _whole(self, function: Function) -> Entry:
        return Entry(function, Way(follows_kernel=True) if self._is_kernel(function) else None)

    def _holding_vectors(self, start: Function) -> Iterator[Entry]:
        """The nearest functions above that have sfpi code. Its vectors do not outlive a call through LLK's API."""
        for function in (todo := [start]):
            for referrer in () if self._graph.is_public(function) else self._graph.referrers(function).functions:
                if referrer.uses_sfpi and not self._graph.is_plain(referrer):
                    yield self._whole(referrer)
                elif referrer not in todo and not self._graph.is_plain(referrer):
                    todo.append(referrer)

    def _above(self, entry: Entry) -> list[Entry]:
        """The runs of its referrers that follow their calls of it."""
        function = entry.function
        if self._graph.is_public(function):
            return []
        referrers, way, run = self._graph.referrers(function).functions, entry.way, self._run(entry)
        if all(map(_is_about_one_call, self.for_callers(entry))):
            referrers = {each: None for each in referrers if is_in_library(each.file.path)}
        sites = frozenset(each.producer.site for each in self.for_callers(entry))
        below = way if way and not way.follows_all else Way(inside=frozenset({function, *run.called}))
        in_kernel = Way(sites, below.through | {function}, below.inside, below.follows_kernel)
        is_about_the_return = all(map(_is_backend_doubt, self.for_callers(entry)))
        ways = {True: in_kernel if is_about_the_return else Way(sites, follows_all=True), False: in_kernel}
        is_plain = self._graph.is_plain
        return [Entry(each, ways[layout.is_library(each.file.path)] if is_plain(each) else None) for each in referrers]

    def for_callers(self, entry: Entry) -> list[Finding]:
        """The findings that depend on how it is called."""
        unsettled = [each for each in self._run(entry).findings if not _holds_for_any_caller(each)]
        if not is_in_library(entry.function.file.path):
            unsettled = [each for each in unsettled if not _is_about_one_call(each)]
        if any(map(_is_backend_doubt, unsettled)) and self._is_left_to_kernels(entry.function):
            unsettled = [each for each in unsettled if not _is_backend_doubt(each)]
        if any(map(_is_setup_doubt, unsettled)) and self._is_used_by_a_kernel(entry.function):
            unsettled = [each for each in unsettled if not _is_setup_doubt(each)]
        return unsettled

    def _is_used_by_a_kernel(self, function: Function) -> bool:
        return any(map(self._is_kernel, (function, *self._graph.referrers(function).functions)))

    def _is_left_to_kernels(self, start: Function) -> bool:
        """Whether it may return to a kernel, or to a caller out of sight, with nothing issued on the way."""
        graph = self._graph
        for function in (todo := [start] if self._is_wrapped(start) else []):
            referrers = () if graph.is_public(function) else graph.referrers(function).functions
            if not referrers or self._is_used_by_a_kernel(function):
                return True
            todo += [each for each in referrers if each not in todo and not self._goes_on_after(each, function)]
        return False

    def _goes_on_after(self, referrer: Function, callee: Function) -> bool:
        """Whether each call is followed by another for the same thread, as in `MATH(callee()); MATH(next());`.

        The text is enough to choose between a doubt and the runs that may lift it.
        """
        text = referrer.written
        calls = list(re.finditer(rb"\b(UNPACK|MATH|PACK)\s*\([\s(]*%s\b" % re.escape(callee.name.encode()), text))
        following = (re.match(rb"(?s)(?:(?!\belse\b).)*?\b%s\s*\(" % each[1], text[each.end() :]) for each in calls)
        return bool(calls) and all(following)

    def _is_kernel(self, function: Function) -> bool:
        return not layout.is_library(function.file.path) and self._graph.is_plain(function)

    def _is_wrapped(self, function: Function) -> bool:
        """Whether it is, or is called by, a kernel or the layer that kernels call."""
        if layout.wraps_the_library(function.file.path):
            return True
        around = (function, *self._graph.referrers(function).functions)
        return any(layout.wraps_the_library(each.file.path) or self._graph.is_plain(each) for each in around)

    def standing(self, entry: Entry, only_in: str | None = None) -> Iterator[Finding]:
        """Those of the run's findings that its callers' runs do not replace. `only_in` spares runs for other files."""
        run = self._run(entry)
        unsettled = self.for_callers(entry)
        left = set(unsettled)
        if not is_in_library(entry.function.file.path):
            left.update(filter(_is_about_one_call, run.findings))
        yield from (self._in_modes(each, run) for each in run.findings if each not in left)
        yield from self._passed_faults(entry.function)
        unsettled = [each for each in unsettled if only_in in (None, *(end.path for end in each.ends))]
        if not unsettled:
            return
        callers, is_entry = self._callers(entry)
        is_entry = is_entry or not self._is_reached_from_outside(entry)
        enters_library = not any(is_in_library(each.function.file.path) for each in callers)
        for finding in unsettled:
            if is_entry or (enters_library and _is_about_one_call(finding)):
                yield self._in_modes(finding, run)
            elif (
                self._in_checkout
                and finding.verdict == HAZARD
                and not any(self._reaches(each, finding) for each in callers)
            ):
                yield replace(finding, cases=tuple((*case, NOT_REACHED) for case in finding.cases))

    def _passed_faults(self, function: Function) -> list[Finding]:
        return self._program.memo.get((function, "passed"), lambda: list(passed_faults(self._program, function)))

    def _callers(self, entry: Entry) -> tuple[list[Entry], bool]:
        """Those in sight, and whether there may be others."""
        function = entry.function
        if not (above := self._above(entry)):
            return [], True
        referrers = self._graph.referrers(function)
        callers, has_others = [], not referrers.are_all
        for each in above:
            run, referrer = self._run(each), each.function
            if referrer is not function and function in run.called:
                callers.append(each)
            has_others |= bool(run.cut_short or referrer.faults or referrer.is_excerpted) or _may_hand_on(
                referrer, run, function, referrers
            )
        return callers, has_others or not callers

    def _is_reached_from_outside(self, entry: Entry) -> bool:
        """Not if it is part of a recursion that nothing else enters."""
        order = [entry]
        for each in order:
            callers, is_entry = self._callers(each)
            if (is_entry and each != entry) or any(
                caller.function not in self._run(entry).called for caller in callers
            ):
                return True
            order += [caller for caller in callers if caller not in order]
        return False

    def _reaches(self, caller: Entry, finding: Finding) -> bool:
        run, site = self._run(caller), finding.producer.site
        if finding.category != "timing":
            return any(location.site == site for location in run.issued)
        judged: set[SiteKey] = {each.producer.site for each in run.findings}
        return site in run.recorded or site in judged or any(each.producer.site == site for each in run.clearances)

    def _in_modes(self, finding: Finding, run: Run) -> Finding:
        """A hazard that a callee has for some arguments only is told by those that this run gives it."""
        if finding.verdict != HAZARD:
            return finding
        names = {call.instruction for call in finding.call_path}
        pair = finding.rule, finding.producer, finding.consumer
        modes: set[Case] = set()
        for callee, uses in run.called.items():
            for own in self._run(self.entry(callee)).findings if callee.name in names else ():
                if (own.rule, own.producer, own.consumer, own.verdict) == (*pair, HAZARD):
                    modes.update(filter(None, (_narrowed(case, arguments) for case in own.cases for arguments in uses)))
        cases = {tuple(sorted({*case, *mode})) for case in finding.cases for mode in modes}
        return replace(finding, cases=tuple(sorted(cases))) if cases else finding


def _narrowed(case: Case, arguments: Arguments) -> Case:
    """The constant arguments that the case tests, if they meet it."""
    given = dict(arguments)
    tested = [bound for bound in case if bound.name in given]
    if all(bound.low <= given[bound.name] <= bound.high for bound in tested):
        return tuple(Bound(bound.name, given[bound.name], given[bound.name]) for bound in tested)
    return ()


def _may_hand_on(referrer: Function, run: Run, function: Function, referrers: Referrers) -> bool:
    """Whether the function's address may go where the run does not follow it."""
    if not run.escaped.isdisjoint((function.name, *referrers.names)):
        return True
    if function.owner or not function.name.isidentifier():
        # An object may go to a template's argument, or to code that calls it without naming it.
        is_outside = function.owner is None or referrer.owner is not function.owner
        is_generic = referrer.has_type_parameters and bool(run.escaped) and function not in run.called
        return is_outside and (run.skips_code or is_generic)
    text, name = referrer.body_text, function.name.encode()
    if not has_word(text, name):
        is_loaded = any(has_word(text, each.encode()) for each in referrers.variables)
        return (is_loaded or bool(run.escaped)) and function not in run.called
    as_value = rb"&?\s*(?:\w+\s*::\s*)*" + name + rb"\b\s*(?:<[^;(){}]*>\s*)?[,;)}:]"
    if function not in run.called:
        return bool(re.search(rb"[^\w\s]\s*" + as_value + rb"|\breturn\s" + as_value, text))
    return bool(re.search(rb"(?:\breturn\s|(?:[;{}.>)]\s*\w+|\])\s*=)\s*" + as_value, text))
