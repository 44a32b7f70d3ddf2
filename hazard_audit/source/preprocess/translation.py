"""Runs the directives of one translation unit in order, for every build at once.

A question about a macro follows only the includes that lead to its definitions, and tests only the `#if`s on the way.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of
from hazard_audit.source.preprocess import layout, switches
from hazard_audit.source.preprocess.directives import Arm
from hazard_audit.source.preprocess.environment import Definition, Environment
from hazard_audit.source.preprocess.if_expression import Surroundings, when_true
from hazard_audit.source.preprocess.macros import NO_MACRO, TOKEN, parse_definition
from hazard_audit.source.preprocess.switches import Variants, decided, gathered, in_each_build

Time = tuple[int, ...]  # the position in each file from the root down
END = 1 << 60
# Told of each macro that an answer rests on, with the file and position where it is read.
Reads = set[tuple[str, str, int]]
_Stack = tuple[Definition, ...]


class Visit(NamedTuple):
    path: str
    time: Time
    entered: Condition


class Translation:
    def __init__(self, environment: Environment, root: str) -> None:
        self._environment, self._memo = environment, environment.memo
        self.start = Visit(root, (), TRUE)
        self.reads: Reads = set()
        self._reach = environment.includes.closure(root)
        self._known: dict[object, tuple[object, Reads, int]] = {}

    def _remembered(self, key: object, compute: Callable[[], object]) -> object:
        if key not in self._known:
            outer, self.reads, used, self._memo.used = self.reads, set(), self._memo.used, 0
            try:
                self._known[key] = compute(), self.reads, self._memo.used
            finally:
                self.reads, self._memo.used = outer, used | self._memo.used
        value, reads, used = self._known[key]
        self.reads |= reads
        self._memo.used |= used
        return value

    def visits(self, path: str, before: Time = (END,)) -> list[Visit]:
        """Each time that the file is read, and in which builds."""
        if path == self.start.path and self._environment.is_read_once(path):
            return [self.start]
        if path not in self._reach:
            return []
        if len(before) == 1:
            includes = self._environment.outline(self.start.path).includes
            before = (max((at for at in includes if at < before[0]), default=-1) + 1,)
        return self._remembered((path, before), partial(self._walk, path, before))  # type: ignore[return-value]

    def _walk(self, target: str, before: Time) -> list[Visit]:
        environment, found = self._environment, []
        read: dict[str, Condition] = {}  # of the files that are read only once
        budget = limits.INCLUDES

        def enter(path: str, time: Time, entered: Condition) -> None:
            nonlocal budget
            budget -= 1
            if budget < 0 or len(time) > limits.INCLUDE_DEPTH:
                raise limits.LimitExceededError("includes on the way to one file", limits.INCLUDES)
            if environment.is_read_once(path):
                read[path] = read.get(path, FALSE) | entered
            visit = Visit(path, time, entered)
            if path == target:
                found.append(visit)
            unread = entered & ~read.get(target, FALSE)
            for position, fixed in environment.includes_of(path):
                if (*time, position) >= before or unread is FALSE:
                    return
                for when, included in fixed or self._computed_include(visit, position):
                    if included and target in environment.includes.closure(included):
                        fresh = unread & when & ~read.get(included, FALSE)
                        if fresh is not FALSE and (fresh := fresh & self.live(visit, position)) is not FALSE:
                            enter(included, (*time, position), fresh)
                            unread = entered & ~read.get(target, FALSE)

        enter(*self.start)
        return found

    def _computed_include(self, visit: Visit, position: int) -> Variants[str | None]:
        tokens = TOKEN.findall(self._environment.outline(visit.path).pieces[position].text)
        look_up = cache(partial(self.macro, visit=visit, position=position))

        def named(given: Condition) -> Variants[str | None]:
            environment = self._environment
            expanded = environment.expander(lambda name: decided(look_up(name), given)).expand(tokens)
            return environment.one_of(environment.includes.resolve(environment.header_name(expanded), visit.path))

        return gathered((when & also, path) for when, found in in_each_build(named) for also, path in found)

    def live(self, visit: Visit, position: int) -> Condition:
        """When the piece is compiled, if its file is read."""
        arm, condition = self._environment.outline(visit.path).arm_at[position], TRUE
        arms = []
        while arm:
            arms.append(arm)
            arm = arm.outer
        for arm in reversed(arms):
            if condition is not FALSE:
                condition &= self.taken(visit, arm)
        return condition

    def taken(self, visit: Visit, arm: Arm) -> Condition:
        chain = [arm]
        while earlier := chain[-1].previous:
            chain.append(earlier)
        condition = TRUE
        for each in reversed(chain):
            if condition is not FALSE:
                holds: Condition = self._remembered((visit.time, each), partial(self._holds, visit, each))  # type: ignore[assignment]
                condition &= holds if each is arm else ~holds
        return condition

    def _holds(self, visit: Visit, arm: Arm) -> Condition:
        environment = self._environment
        if arm is environment.outline(visit.path).guard and environment.is_guarded(visit.path):
            return TRUE
        has_switches = not layout.is_instrumentation(visit.path) or bool(environment.tree.lexed(visit.path).sites)
        if (fixed := environment.fixed_tests.get((arm.test, arm.gives_default, has_switches))) is not None:
            self._memo.used |= fixed[1]
            return fixed[0]
        look_up = cache(partial(self.macro, visit=visit, position=arm.position))

        def is_open(name: str) -> Condition:
            is_left = any_of(when for when, macro in look_up(name) if macro is None)
            if is_left is FALSE or not has_switches:
                return FALSE
            return is_left & environment.may_supply(name, name == arm.gives_default)

        def is_defined(name: str) -> Condition:
            in_sight = any_of(when for when, macro in look_up(name) if macro and macro.body is not None)
            return in_sight | (is_open(name) & switches.is_supplied(name))

        def test(given: Condition) -> Condition:
            expander = environment.expander(lambda name: decided(look_up(name), given), in_test=True)
            tokens = expander.expand(TOKEN.findall(arm.test))
            holds = when_true(tokens, Surroundings(is_defined, is_open, partial(environment.answer, visit.path)))
            return switches.holds(f"({arm.test})") if holds is None else holds

        condition = any_of(given & holds for given, holds in in_each_build(test))
        if not self.reads and "__has_" not in arm.test:
            environment.fixed_tests[arm.test, arm.gives_default, has_switches] = condition, self._memo.used
        return condition

    def macro(self, name: str, visit: Visit, position: int) -> Variants[Definition]:
        """None where nothing in sight has defined it."""
        environment = self._environment
        definers, initial = environment.definers(name), environment.initial(name)
        if not definers:
            return initial
        self.reads.add((name, visit.path, position))
        stacks: Variants[_Stack] = tuple((when, (macro,)) for when, macro in initial)
        for _, changer, at in sorted(self._changes(name, definers, (*visit.time, position)), key=lambda each: each[0]):
            if (happens := changer.entered & self.live(changer, at)) is not FALSE:
                piece = environment.outline(changer.path).pieces[at]
                changed = [(when & happens, _changed(stack, piece.keyword, piece.text)) for when, stack in stacks]
                stacks = gathered([*changed, *((when & ~happens, stack) for when, stack in stacks)])
                if len(stacks) > limits.VERSIONS**2:
                    raise limits.LimitExceededError("definitions of one macro", limits.VERSIONS**2)
        return gathered((when, stack[-1]) for when, stack in stacks)

    def _changes(self, name: str, definers: list[str], before: Time) -> Iterator[tuple[Time, Visit, int]]:
        for definer in definers:
            for visit in self.visits(definer, before):
                for at in self._environment.outline(definer).changes.get(name, ()):
                    if (time := (*visit.time, at)) < before:
                        yield time, visit, at

    def refused(self, visit: Visit) -> Condition:
        """The builds in which the file stops at an `#error`. One that every build would meet is a misreading."""
        lives = (self.live(visit, at) for at in self._environment.outline(visit.path).errors)
        return visit.entered & any_of(live for live in lives if visit.entered & ~live is not FALSE)


def _changed(stack: _Stack, keyword: str | None, text: str) -> _Stack:
    if keyword == "define":
        return *stack[:-1], parse_definition(text)
    if keyword == "undef":
        return *stack[:-1], NO_MACRO
    return (*stack, stack[-1]) if text.startswith("push") else stack[:-1] or stack
