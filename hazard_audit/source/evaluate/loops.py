"""Evaluates loops: unrolled while their length is known and short, and otherwise once for any pass."""

from typing import Literal

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, same
from hazard_audit.analysis.stream import Call, Forget, LoopMark
from hazard_audit.analysis.terms import Term, add, scale, subtract
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.attempts import Attempt
from hazard_audit.source.evaluate.builtin_types import INT_SPAN
from hazard_audit.source.evaluate.conversions import holds, runs_unseen
from hazard_audit.source.evaluate.flow import Flow
from hazard_audit.source.evaluate.frame import Frame, Locals, Target, evaluates
from hazard_audit.source.evaluate.places import view
from hazard_audit.source.evaluate.static_types import as_declared, target_of, type_of
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    Argument,
    Array,
    Cell,
    Enumerated,
    Place,
    Record,
    Value,
    next_serial,
    symbols_in,
)
from hazard_audit.source.evaluate.variables import Store
from hazard_audit.source.syntax import nodes

_ELEMENT = "the element"
_MOST_UNROLLED = 32
_MOST_UNROLLED_SILENTLY = 256
_MOST_UNROLLED_WITH_FORKS = 9
_MOST_UNROLLED_AROUND_LOOPS = 2
# Past this many statements in one function, its loops are no longer unrolled.
_UNROLLING_BUDGET = 20_000
MOST_PASSES = (1 << 31) - (1 << 16)


def _is_pure(node: nodes.Node | None) -> bool:
    if isinstance(node, nodes.Binary):
        return _is_pure(node.left) and _is_pure(node.right)
    if isinstance(node, (nodes.Unary, nodes.Cast)):
        return _is_pure(node.operand)
    return isinstance(node, (nodes.Name, nodes.Number)) or (isinstance(node, nodes.Member) and _is_pure(node.owner))


def _operands(node: nodes.Node | None) -> list[nodes.Node]:
    if isinstance(node, nodes.Binary):
        return _operands(node.left) + _operands(node.right)
    return _operands(node.operand) if isinstance(node, (nodes.Unary, nodes.Cast)) else [node] if node else []


class LoopRun:
    def __init__(self, frame: Frame, node: nodes.Loop) -> None:
        self.frame, self.node = frame, node
        self.first_local = next_serial()
        self.end = Target(len(frame.cleanups))
        # Whether it may be evaluated once more. An operator of an object is a call, though it does not look like one.
        self.is_test_pure = _is_pure(node.condition) and not any(
            type(each) is nodes.Name and type(frame.evaluate(each)) is Record for each in _operands(node.condition)
        )

    def mark(self, kind: Literal["pass", "any", "end", "repeated"]) -> None:
        frame, test = self.frame, self.node.condition
        if frame.program.marks_loops and not (type(test) is nodes.Number and test.value == 0):
            frame.flow.note(LoopMark(kind, frame.location(self.node.line or frame.entity.lines[0], "loop")))

    def test(self) -> bool:
        """Lets the paths on which the condition fails leave. True if the number of passes is still within reach."""
        frame, condition = self.frame, self.node.condition
        frame.next_pass()
        if condition is None or not frame.is_alive:
            return False
        emitted = frame.flow.emitted
        goes_on = holds(frame, condition)
        frame.end_expression()
        self.is_test_pure &= frame.flow.emitted == emitted
        decided = frame.condition & ~goes_on is FALSE
        if not decided:
            frame.leave_for(self.end, ~goes_on)
        return (decided and not isinstance(condition, nodes.Number)) or self.has_few_values(condition)

    def has_few_values(self, condition: nodes.Node) -> bool:
        if not (
            isinstance(condition, nodes.Binary) and condition.operator in arithmetic.COMPARISONS and self.is_test_pure
        ):
            return False
        sides = (self.frame.evaluate(side) for side in (condition.left, condition.right))
        options = [option for side in sides for _, option in arithmetic.options_of(side, _MOST_UNROLLED)]
        return all(
            isinstance(each, int) or (type(each) is Term and type(each.parts[0][0]) is Enumerated) for each in options
        )

    def one_pass(self, kind: Literal["pass", "any"] = "pass") -> bool:
        self.mark(kind)
        self.body_and_step()
        return self.test()

    def body_and_step(self) -> None:
        frame, outer = self.frame, self.frame.targets
        next_pass = Target(len(frame.cleanups))
        frame.targets = outer | {"break": self.end, "continue": next_pass}
        frame.count_steps(1)
        frame.evaluate(self.node.body)
        frame.end_expression()
        frame.targets = outer
        if next_pass.arrivals:
            frame.merge([*next_pass.arrivals, frame.here()], self.first_local)
        if self.node.step and frame.is_alive:
            frame.evaluate(self.node.step)
            frame.end_expression()

    def changes(self, before: Store) -> dict[Cell, int | None]:
        """For each variable that has changed since, by how much, if that is a constant."""
        changed: dict[Cell, int | None] = {}
        for cell, value in self.frame.store.items():
            old = before.get(cell, cell.initial)
            if cell.serial < self.first_local and value != old:
                step = subtract(value, old) if isinstance(value, (int, Term)) and isinstance(old, (int, Term)) else None
                changed[cell] = step if isinstance(step, int) else None
        return changed

    def _departures(self) -> int:
        """The paths that have left by `return` or `goto`."""
        return sum(len(target.arrivals) for target in self.frame.targets.values())

    def run(self) -> None:
        frame, node = self.frame, self.node
        start, emitted, departures = frame.here(), frame.flow.emitted, self._departures()
        first_symbol = len(frame.symbols)
        unrolls = self.test() if node.tests_first else True
        passes, is_endless = 0, node.condition is None or type(node.condition) is nodes.Number
        while frame.is_alive:
            before, forks, general_loops = dict(frame.store), frame.forks, frame.general_loops
            unrolls = self.one_pass() and unrolls
            unrolls |= is_endless and not (self.end.arrivals or frame.forks > forks)  # a known `break` may come
            passes += 1
            changed = self.changes(before)
            is_costly = frame.flow.emitted > emitted and not frame.program.marks_loops
            most = _MOST_UNROLLED if is_costly else _MOST_UNROLLED_SILENTLY
            if frame.forks > forks:
                most = _MOST_UNROLLED_AROUND_LOOPS if frame.general_loops > general_loops else _MOST_UNROLLED_WITH_FORKS
            if frame.is_alive and not (
                unrolls
                and changed
                and passes < most
                and frame.own_steps < _UNROLLING_BUDGET
                and not frame.is_lost_in_arithmetic
            ):
                # What a pass has set to a number from something else most likely stays that number.
                settled = [cell for cell, step in changed.items() if step is None and type(frame.store[cell]) is int]
                self.any_pass(changed | dict.fromkeys(settled, 0), issues=frame.flow.emitted > emitted)
        frame.merge(self.end.arrivals, self.first_local)
        if not frame.is_alive or self._departures() > departures:
            return
        frame.condition = start.condition
        if frame.flow.emitted == emitted:
            frame.flow.frontier = start.frontier
        elif spent := frozenset(frame.symbols[first_symbol:]) - symbols_in(frame.store.values()):
            frame.flow.emit(Forget(spent))

    def any_pass(self, steps: dict[Cell, int | None], issues: bool) -> None:
        """The rest of the loop. It is tried again whenever a variable turns out to change in another way."""
        frame = self.frame
        frame.general_loops += 1
        attempt = Attempt(frame, self.end)
        period = self.node.period
        cycles = [period, 2 * period] if period % 2 else [period]
        while True:
            first_symbol = len(frame.symbols)
            count = frame.unknown("(loop pass)", 0, self._most_passes(steps, period))
            if issues:
                frame.flow.frontier = {index: guard & same(count, 0) for index, guard in frame.flow.frontier.items()}
                head = frame.flow.start_block()
            entered = self._enter(steps, count, period)
            for _ in range(period):
                if frame.is_alive:
                    self.one_pass("any")
            actual = self.changes(entered) if frame.is_alive else {}
            wrong = [
                cell
                for cell in ({**steps, **actual} if frame.is_alive else ())
                if (step := steps.get(cell, 0)) is not None and actual.get(cell, 0) != step * period
            ]
            if not wrong and (issues or attempt.is_silent):
                break
            # A flag that settles, or a register that takes turns, is the same again after a whole cycle.
            may_cycle = issues and wrong and all(isinstance(attempt.start.store.get(cell), int) for cell in wrong)
            if may_cycle and cycles:
                steps, period = steps | dict.fromkeys(wrong, 0), cycles.pop(0)
            else:
                steps, period = steps | dict.fromkeys(wrong), self.node.period
            issues = issues or not attempt.is_silent
            attempt.undo()
        if issues:
            frame.flow.emit(Forget(frozenset(frame.symbols[first_symbol:]), count.parts[0][0]))
            frame.flow.frontier = dict.fromkeys(frame.flow.frontier, ~same(count, 0))
            frame.flow.jump(head)
        frame.go_to(frame.here(), FALSE)

    def _most_passes(self, steps: dict[Cell, int | None], period: int) -> int:
        """A counter that rises to a limit stops before it wraps, or else the loop would not end."""
        frame, test, most = self.frame, self.node.condition, MOST_PASSES
        counter = (
            frame.locals.find(test.left.parts[0])
            if type(test) is nodes.Binary and type(test.left) is nodes.Name
            else None
        )
        if (
            type(test) is nodes.Binary
            and type(counter) is Place
            and not counter.path
            and (span := counter.cell.type.span)
        ):
            step, start = steps.get(counter.cell), frame.load(counter)
            is_word = span[1] >= INT_SPAN[1]
            stays_below = (
                self.is_test_pure
                and test.operator == "<"
                and step == 1
                and arithmetic.is_within(frame.evaluate(test.right), *span)
            )
            if (
                step
                and step > 0
                and type(start) is int
                and test.operator in ("<", "<=", "!=")
                and (is_word or stays_below)
            ):
                most = max(min(most, (span[1] - start) // (step * period) - 1), 1)
        return most

    def _enter(self, steps: dict[Cell, int | None], count: Term, period: int) -> Store:
        frame = self.frame
        frame.store = dict(frame.store)
        for cell, step in steps.items():
            value = frame.load(Place(cell))
            if step is not None and isinstance(value, (int, Term)):
                frame.store[cell] = add(value, scale(count, step * period))
            else:
                frame.store[cell] = frame.scrambled(value, cell.type, cell.name)
        frame.next_pass()
        if self.node.condition and self.is_test_pure:
            frame.assume(holds(frame, self.node.condition))
        return dict(frame.store)

    def repeat(self) -> bool:
        """A counted loop whose passes are all alike becomes one call. False if this is no such loop."""
        frame, node = self.frame, self.node
        counted = self._count()
        if counted is None:
            return False
        place, times, final = counted
        outer, start, first_symbol = frame.flow, frame.here(), len(frame.symbols)
        frame.flow, frame.store = Flow(), dict(start.store)
        self.mark("repeated")
        frame.next_pass()
        frame.evaluate(node.body)
        frame.end_expression()
        alike = not self.changes(start.store)
        if frame.flow.emitted and frame.symbols[first_symbol:]:
            frame.flow.emit(Forget(frozenset(frame.symbols[first_symbol:])))
        routine, frame.flow = frame.flow.finish(), outer
        frame.go_to(start)
        if alike:
            frame.write(place, final)
            if routine:
                frame.flow.emit(Call(routine, times=times))
        return alike

    def _count(self) -> tuple[Place, int, int] | None:
        frame, node = self.frame, self.node
        test, step = node.condition, node.step
        if not (node.counter and isinstance(test, nodes.Binary) and test.operator in ("<", "<=") and self.is_test_pure):
            return None
        if not (isinstance(step, nodes.Assign) and step.operator == "+" and isinstance(step.value, nodes.Number)):
            return None
        place = frame.locals.find(node.counter)
        if type(test.left) is not nodes.Name or test.left.parts != (node.counter,):
            return None
        if not isinstance(place, Place) or step.value.value <= 0:
            return None
        first, limit = frame.load(place), frame.settled(frame.evaluate(test.right))
        if not isinstance(first, int) or not isinstance(limit, int):
            return None
        times = -((first - limit - (test.operator == "<=")) // step.value.value)
        final, span = first + times * step.value.value, frame.type_at(place).span or INT_SPAN
        is_plain = final <= span[1] and (first >= 0 or type_of(frame, test.right).span == INT_SPAN)
        is_still = not any(type(each) is nodes.Name and each.parts == test.left.parts for each in _operands(test.right))
        return (place, times, final) if times > 1 and is_plain and is_still and not place.cell.reach else None


@evaluates(nodes.Loop)
def _loop(frame: Frame, node: nodes.Loop) -> Value:
    if frame.program.kernels and frame.program.kernels.run_loop(frame, node):
        return 0
    run = LoopRun(frame, node)
    if not run.repeat():
        run.run()
        run.mark("end")
    return 0


class _AnyElement(nodes.Node):
    of: Argument
    written: nodes.Node


@evaluates(_AnyElement)
def _any_element(frame: Frame, node: _AnyElement) -> Argument:
    of_type = target_of(type_of(frame, node.written))
    return view(unknown_of(frame, of_type, "an element"), of_type, node.of)


@evaluates(nodes.RangeLoop)
def _range_loop(frame: Frame, node: nodes.RangeLoop) -> Value:
    given = as_declared(frame, frame.locate(node.values), node.values)
    variable, line = node.variable, frame.entity.lines[0]
    values, place = frame.value_of(given), given if type(given) is Place else None
    frame.cleanups += frame.temporaries
    frame.temporaries = []
    # An empty list is a zero-initialised array, whose length is not known here.
    if not isinstance(values, Array) or not values.items:
        test: nodes.Node = nodes.Free()
        if type(values) is Record or (type(values) is Term and values in frame.program.objects):
            frame.expose(given)
            runs_unseen(frame, "an iterator", line)
            test = nodes.Unknown(
                (nodes.Broken("unsupported", "an iterator follows, which is not looked into", line, True),)
            )
        body = nodes.Compound((replace(variable, value=_AnyElement(given, node.values)), node.body))
        return frame.evaluate(nodes.Loop(test, None, body, True, None, 1, node.line))
    body = nodes.Compound((replace(variable, value=nodes.Name((_ELEMENT,))), node.body))
    run, outer = LoopRun(frame, nodes.Loop(None, None, body, True, None, 1, node.line)), frame.locals
    for index, item in enumerate(values.items):
        if frame.is_alive:
            frame.locals = Locals(outer, {_ELEMENT: place.part(index) if place else item})
            run.one_pass()
    frame.locals = outer
    frame.merge([*run.end.arrivals, frame.here()], run.first_local)
    run.mark("end")
    return 0
