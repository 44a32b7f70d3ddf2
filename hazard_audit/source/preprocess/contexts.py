"""Answers a question about a file for every translation unit that holds it.

A header is run on its own first. Only the units that hold a rival definition of a macro that it read are run as well,
and an answer that differs there carries the condition that one of those is being built.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.source.preprocess import layout, switches
from hazard_audit.source.preprocess.declarers import Declarers
from hazard_audit.source.preprocess.directives import Arm
from hazard_audit.source.preprocess.environment import Definition, Environment
from hazard_audit.source.preprocess.macros import NO_MACRO, THREAD_WRAPPERS, parse_definition
from hazard_audit.source.preprocess.switches import Variants, gathered
from hazard_audit.source.preprocess.translation import END, Time, Translation, Visit
from hazard_audit.source.preprocess.tree import FALLBACK

_Answer = TypeVar("_Answer")
_Question = Callable[[Translation, Visit], Variants[_Answer]]


def _either_way(condition: Condition) -> Variants[bool]:
    return gathered([(condition, True), (~condition, False)])


def _in_doubt(answer: Variants[_Answer], possible: Iterable[_Answer], path: str) -> Variants[_Answer]:
    """Too many units could change the answer. A finding that needs another one is UNCERTAIN."""
    for number, other in enumerate(dict.fromkeys(possible), 1):
        differs = switches.may_hold(f"other macros around {path.rpartition('/')[2]} ({number})")
        answer = gathered([*((when & ~differs, value) for when, value in answer), (differs, other)])
    return answer


class Contexts:
    def __init__(self, environment: Environment) -> None:
        self._environment, self._memo, self._includes = environment, environment.memo, environment.includes
        self._translations: dict[str, Translation] = {}

    def translation(self, root: str) -> Translation:
        self._includes.closure(root)
        if root not in self._translations:
            self._translations[root] = Translation(self._environment, root)
        return self._translations[root]

    def taken(self, path: str, arm: Arm) -> Condition:
        return self._when(path, lambda unit, visit: unit.taken(visit, arm))

    def reads(self, path: str, other: str) -> Condition:
        """The builds that hold `other`, of those that hold `path`."""
        return self._when(path, lambda unit, _: any_of(visit.entered for visit in unit.visits(other)))

    def precedes(self, other: str, theirs: int, path: str, own: int) -> Condition:
        """The builds that read a stretch of `other` before one of `path`. Each has so many includes before it."""

        def time_of(visit: Visit, includes: int) -> Time:
            return *visit.time, (-1, *self._environment.outline(visit.path).includes)[includes], END

        def question(unit: Translation, visit: Visit) -> Variants[bool]:
            now = time_of(visit, own)
            return _either_way(any_of(each.entered for each in unit.visits(other) if time_of(each, theirs) < now))

        answers = self._everywhere(path, question, lambda: (True, False))
        is_sure = answers == ((TRUE, True),) and path not in self._includes.closure(other)
        if not is_sure and self._includes.includers(path):
            answers = self._with_includers(path, other, question, answers)
        return any_of(when for when, holds in answers if holds)

    def _with_includers(
        self, path: str, other: str, question: _Question[bool], alone: Variants[bool]
    ) -> Variants[bool]:
        if (answers := self._across(path, {other}, question, alone)) is not None:
            return answers
        is_first = switches.may_hold(f"{other.rpartition('/')[2]} read before {path.rpartition('/')[2]}")
        is_cyclic = path in self._includes.closure(other)
        return _either_way(is_first | any_of(when for when, holds in alone if holds and not is_cyclic))

    def refused(self, path: str) -> Condition:
        return self._when(path, lambda unit, visit: unit.refused(visit._replace(entered=TRUE)))

    def _when(self, path: str, question: Callable[[Translation, Visit], Condition]) -> Condition:
        answers = self._everywhere(path, lambda unit, visit: _either_way(question(unit, visit)), lambda: (True, False))
        return any_of(when for when, holds in answers if holds)

    def macro(self, path: str, name: str, position: int) -> Variants[Definition]:
        """For a use in code."""
        definers = self._environment.definers(name)
        is_own = path in definers
        # With one definition, a build that lacks it does not compile.
        is_single = not is_own and len(definers) < 2 and NO_MACRO not in self._definitions(name)
        if is_single and self._rivals(name, path, position) and (leaned_on := self._leaned_on(path, name)):
            return leaned_on
        variants = self.in_sight(path, name, position)
        if is_own or all(macro for _, macro in variants) or not (leaned_on := self._leaned_on(path, name)):
            return variants
        if any(macro for _, macro in variants) and self._includes.closure(path).issuperset(definers):
            return variants
        missing = any_of(when for when, macro in variants if macro is None)
        return gathered(
            [*(each for each in variants if each[1]), *((missing & when, each) for when, each in leaned_on)]
        )

    def in_sight(self, path: str, name: str, position: int) -> Variants[Definition]:
        return self._everywhere(
            path, lambda unit, visit: unit.macro(name, visit, position), partial(self._definitions, name)
        )

    def _definitions(self, name: str) -> list[Definition]:
        outlines = ((path, self._environment.outline(path)) for path in self._environment.definers(name))
        pieces = (
            outline.pieces[at]
            for path, outline in outlines
            for at in outline.changes.get(name, ())
            if not layout.is_instrumentation(path) or (unit := self.translation(path)).live(unit.start, at) is not FALSE
        )
        return [parse_definition(piece.text) if piece.keyword == "define" else NO_MACRO for piece in pieces]

    def _leaned_on(self, path: str, name: str) -> Variants[Definition]:
        """A header leans on what its includers have included, and the firmware around a kernel is out of sight."""
        folder = path.rpartition("/")[0]
        headers = [
            each
            for each in self._environment.definers(name)
            if layout.is_header(each) and (not layout.is_operation(each) or each.rpartition("/")[0] == folder)
        ]
        headers = self.in_the_program([each for each in headers if self._includes.may_lean_on(path, each)])
        if name in THREAD_WRAPPERS:
            return self._exported(max(headers, key=partial(layout.shared_depth, path), default=FALLBACK), name)
        if not headers or self._memo.get(("declared", name), partial(self._may_be_declared, name)):
            return ()
        offered = {self._exported(each, name) for each in headers} - {((TRUE, None),)}
        return offered.pop() if len(offered) == 1 else ()

    def _exported(self, path: str, name: str) -> Variants[Definition]:
        if path == FALLBACK:
            thread = switches.on_thread(name.lower())
            return (thread, parse_definition(f"{name}(...) __VA_ARGS__")), (~thread, parse_definition(f"{name}(...)"))
        return self._memo.get(("exported", path, name), partial(self.in_sight, path, name, END))

    def in_the_program(self, paths: Iterable[str]) -> list[str]:
        """Those of them that it may hold."""
        return list(filter(self._environment.is_built, paths))

    def _may_be_declared(self, name: str) -> bool:
        """Whether the name could mean something without the macro."""
        tree = self._environment.tree
        self._memo.use("declaration", name)
        paths = filter(self._environment.is_built, tree.mentions(name))
        for path in paths:
            if tree.derived(Declarers).may_declare_anywhere(path, name.encode()) and self.in_the_program([path]):
                self._memo.use("file", path)
                return True
        return False

    def _rivals(self, name: str, path: str, position: int) -> list[str]:
        """The files that could give the macro another definition here than it has when the file is run alone."""
        environment = self._environment
        definers, reach = environment.definers(name), self._includes.closure(path)
        included = [each for each in definers if each in reach]
        if path in included and self._settles(name, path, position, included):
            return []
        if included == [path]:
            return [each for each in definers if each != path or not environment.is_read_once(path)]
        if len(included) == 1 and path not in self._includes.closure(included[0]):
            visits = self.translation(path).visits(included[0], (position,))
            if any_of(visit.entered for visit in visits) is TRUE:
                return [each for each in definers if each != included[0]]
        return definers

    def _settles(self, name: str, path: str, position: int, definers: list[str]) -> bool:
        """Whether the file's own directives decide the macro in every build, after any that it includes."""
        outline, closure = self._environment.outline(path), self._includes.closure
        others = [each for each in definers if each != path]
        includes = self._environment.includes_of(path) if others else []
        after = (
            at
            for at, named in includes
            if at < position and (not named or any(each and not closure(each).isdisjoint(others) for _, each in named))
        )
        own = [at for at in outline.changes.get(name, ()) if at < position]
        if any(outline.pieces[at].keyword == "pragma" for at in own):
            return False
        start = max(after, default=-1)
        return outline.always_takes([outline.arm_at[at] for at in own if at > start])

    def _everywhere(
        self, path: str, question: _Question[_Answer], possible: Callable[[], Iterable[_Answer]]
    ) -> Variants[_Answer]:
        alone = self.translation(path)
        alone.reads = set()
        answer = question(alone, alone.start)
        rivals = {rival for read in tuple(alone.reads) for rival in self._rivals(*read)}
        answers = self._across(path, rivals, question, answer) if rivals else answer
        return _in_doubt(answer, possible(), path) if answers is None else answers

    def _across(
        self, path: str, rivals: set[str], question: _Question[_Answer], answer: Variants[_Answer]
    ) -> Variants[_Answer] | None:
        """With the answers of the units that hold a rival. None if they are too many."""
        roots = self._includes.roots(path)
        differing = roots & frozenset().union(*map(self._includes.roots, rivals)) - {path}
        if self._includes.are_too_many(differing):
            return None
        by_answer: dict[Variants[_Answer], set[str]] = {}
        for root in sorted(differing):
            if there := self._within(root, path, question):
                by_answer.setdefault(there, set()).add(root)
        if by_answer and differing == roots:
            answer = max(by_answer, key=lambda each: len(by_answer[each]))
        options: list[tuple[Condition, _Answer]] = []
        rest = TRUE
        for there, own in by_answer.items():
            if set(there) != set(answer):
                options += [(rest & switches.among(frozenset(own)) & when, value) for when, value in there]
                rest &= ~switches.among(frozenset(own))
        return gathered([*options, *((rest & when, value) for when, value in answer)])

    def _within(self, root: str, path: str, question: _Question[_Answer]) -> Variants[_Answer]:
        """Empty if the unit never reads the file."""
        unit = self.translation(root)
        visits = unit.visits(path)
        options: list[tuple[Condition, _Answer]] = []
        rest = TRUE
        for number, visit in enumerate(visits, 1):
            later = any_of(each.entered for each in visits[number:])
            # Where a build reads the file again, a choice of its own says which reading is meant.
            meant = rest & visit.entered & (~later | switches.is_inclusion(number, path))
            options += [(meant & when, value) for when, value in question(unit, visit)]
            rest &= ~meant
        found = gathered(options)
        if len(found) < 2:
            return tuple((TRUE, value) for _, value in found)
        if len(visits) == 1 and len(plain := question(unit, visits[0])) == len(found):
            return plain
        return gathered([*found, (rest, found[-1][1])]) if rest is not FALSE else found
