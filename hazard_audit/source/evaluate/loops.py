"""Evaluates loops: unrolled while their length is known and short, and otherwise once for any pass."""

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, same
from hazard_audit.analysis.stream import Call, Forget
from hazard_audit.analysis.terms import Term, add, scale, subtract
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.entities import binding_of
from hazard_audit.source.evaluate.flow import Flow
from hazard_audit.source.evaluate.frame import Frame, Locals, Store, Target, evaluates
from hazard_audit.source.evaluate.places import place_of
from hazard_audit.source.evaluate.typing_rules import INTEGER_RANGES
from hazard_audit.source.evaluate.values import Array, Cell, Place, Record, Value, next_serial, symbols_in
from hazard_audit.source.syntax import nodes

_ELEMENT = "the element"
_MOST_UNROLLED = 32
_MOST_UNROLLED_SILENTLY = 256
_MOST_UNROLLED_WITH_FORKS = 9
_MOST_UNROLLED_AROUND_LOOPS = 2
# Past this many statements in one function, its loops are no longer unrolled.
_UNROLLING_BUDGET = 20_000


def _is_pure(node: nodes.Node | None) -> bool:
    if isinstance(node, nodes.Binary):
        return _is_pure(node.left) and _is_pure(node.right)
    if isinstance(node, (nodes.Unary, nodes.Cast)):
        return _is_pure(node.operand)
    return isinstance(node, (nodes.Name, nodes.Number)) or (isinstance(node, nodes.Member) and _is_pure(node.owner))


class _LoopRun:
    def __init__(self, frame: Frame, node: nodes.Loop) -> None:
        self.frame, self.node = frame, node
        self.first_local = next_serial()
        self.end = Target(len(frame.cleanups))

    def test(self) -> bool:
        """Lets the paths on which the condition fails leave. True if the number of passes is still within reach."""
        frame, condition = self.frame, self.node.condition
        frame.memory_may_change(by_this_function=False)
        if condition is None or not frame.is_alive:
            return False
        holds = frame.truth(frame.evaluate(condition))
        decided = frame.condition & ~holds is FALSE
        if not decided:
            frame.leave_for(self.end, ~holds)
        return (decided and not isinstance(condition, nodes.Number)) or self._has_few_values(condition)

    def _has_few_values(self, condition: nodes.Node) -> bool:
        if not (
            isinstance(condition, nodes.Binary) and condition.operator in arithmetic.COMPARISONS and _is_pure(condition)
        ):
            return False
        sides = (self.frame.evaluate(side) for side in (condition.left, condition.right))
        options = [option for side in sides for _, option in arithmetic.options_of(side, _MOST_UNROLLED)]
        return all(isinstance(option, int) for option in options)

    def one_pass(self) -> bool:
        frame, outer = self.frame, self.frame.targets
        next_pass = Target(len(frame.cleanups))
        frame.targets = outer | {"break": self.end, "continue": next_pass}
        frame.count_steps(1)
        frame.evaluate(self.node.body)
        frame.targets = outer
        if next_pass.arrivals:
            frame.merge([*next_pass.arrivals, frame.here()], self.first_local)
        if self.node.step and frame.is_alive:
            frame.evaluate(self.node.step)
        return self.test()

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
        passes = 0
        while frame.is_alive:
            before, forks, general_loops = dict(frame.store), frame.forks, frame.general_loops
            unrolls = self.one_pass() and unrolls
            passes += 1
            changed = self.changes(before)
            most = _MOST_UNROLLED if frame.flow.emitted > emitted else _MOST_UNROLLED_SILENTLY
            if frame.forks > forks:
                most = _MOST_UNROLLED_AROUND_LOOPS if frame.general_loops > general_loops else _MOST_UNROLLED_WITH_FORKS
            if frame.is_alive and not (
                unrolls
                and changed
                and passes < most
                and frame.own_steps < _UNROLLING_BUDGET
                and not frame.is_lost_in_arithmetic
            ):
                self.any_pass(changed, issues=frame.flow.emitted > emitted)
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
        start, checkpoint = frame.here(), frame.flow.checkpoint()
        arrived = {target: len(target.arrivals) for target in (self.end, *frame.targets.values())}
        period = self.node.period
        cycles = [period, 2 * period] if period % 2 else [period]
        while True:
            first_symbol = len(frame.symbols)
            count = frame.unknown("(loop pass)", 0)
            if issues:
                frame.flow.frontier = {index: guard & same(count, 0) for index, guard in frame.flow.frontier.items()}
                head = frame.flow.start_block()
            entered = self._enter(steps, count, period)
            for _ in range(period):
                if frame.is_alive:
                    self.one_pass()
            actual = self.changes(entered) if frame.is_alive else {}
            wrong = [
                cell
                for cell in ({**steps, **actual} if frame.is_alive else ())
                if (step := steps.get(cell, 0)) is not None and actual.get(cell, 0) != step * period
            ]
            if not wrong and (issues or frame.flow.emitted == checkpoint.emitted):
                break
            # A flag that settles, or a register that takes turns, is the same again after a whole cycle.
            may_cycle = issues and wrong and all(isinstance(start.store.get(cell), int) for cell in wrong)
            if may_cycle and cycles:
                steps, period = steps | dict.fromkeys(wrong, 0), cycles.pop(0)
            else:
                steps, period = steps | dict.fromkeys(wrong), self.node.period
            issues = issues or frame.flow.emitted > checkpoint.emitted
            frame.flow.roll_back(checkpoint)
            frame.go_to(start)
            for target, length in arrived.items():
                del target.arrivals[length:]
        if issues:
            frame.flow.emit(Forget(frozenset(frame.symbols[first_symbol:]), count.parts[0][0]))
            frame.flow.frontier = dict.fromkeys(frame.flow.frontier, ~same(count, 0))
            frame.flow.jump(head)
        frame.go_to(frame.here(), FALSE)

    def _enter(self, steps: dict[Cell, int | None], count: Term, period: int) -> Store:
        frame = self.frame
        frame.store = dict(frame.store)
        for cell, step in steps.items():
            value = frame.load(Place(cell))
            if step is not None and isinstance(value, (int, Term)):
                frame.store[cell] = add(value, scale(count, step * period))
            elif (
                cell.type.name
                and not (cell.type.array or cell.type.pointer)
                and cell.type.name.parts[-1] in INTEGER_RANGES
            ):
                frame.store[cell] = frame.unknown(cell.name, *INTEGER_RANGES[cell.type.name.parts[-1]])
            else:
                frame.store[cell] = frame.scrambled(value, cell.name)
        frame.memory_may_change(by_this_function=False)
        if self.node.condition and _is_pure(self.node.condition):
            frame.assume(frame.truth(frame.evaluate(self.node.condition)))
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
        frame.memory_may_change(by_this_function=False)
        frame.evaluate(node.body)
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
        if not (node.counter and isinstance(test, nodes.Binary) and test.operator in ("<", "<=") and _is_pure(test)):
            return None
        if not (isinstance(step, nodes.Assign) and step.operator == "+" and isinstance(step.value, nodes.Number)):
            return None
        is_counter = isinstance(test.left, nodes.Name) and test.left.parts == (node.counter,)
        place = binding_of(frame, nodes.Name((node.counter,)))
        if not is_counter or not isinstance(place, Place) or step.value.value <= 0:
            return None
        first, limit = frame.load(place), frame.settled(frame.evaluate(test.right))
        if not isinstance(first, int) or not isinstance(limit, int):
            return None
        times = -((first - limit - (test.operator == "<=")) // step.value.value)
        return (place, times, first + times * step.value.value) if times > 1 else None


@evaluates(nodes.Loop)
def _loop(frame: Frame, node: nodes.Loop) -> Value:
    run = _LoopRun(frame, node)
    if not run.repeat():
        run.run()
    return 0


@evaluates(nodes.RangeLoop)
def _range_loop(frame: Frame, node: nodes.RangeLoop) -> Value:
    place = place_of(frame, node.values)
    values, variable = frame.load(place) if place else frame.evaluate(node.values), node.variable
    # An empty list is a zero-initialised array, whose length is not known here.
    if not isinstance(values, Array) or not values.items:
        unknown = nodes.Unknown()
        if isinstance(values, Record):
            unknown = nodes.Unknown((nodes.Unary("*", nodes.Known(values)),))
        body = nodes.Compound((replace(variable, value=unknown), node.body))
        return frame.evaluate(nodes.Loop(unknown, None, body, True, None, 1))
    run = _LoopRun(frame, nodes.Loop(None, None, node.body, True, None, 1))
    outer, declare = frame.locals, replace(variable, value=nodes.Name((_ELEMENT,)))
    for index, item in enumerate(values.items):
        if frame.is_alive:
            frame.locals = Locals(outer, {_ELEMENT: place.part(index) if place else item})
            frame.evaluate(declare)
            run.one_pass()
    frame.locals = outer
    frame.merge([*run.end.arrivals, frame.here()], run.first_local)
    return 0
