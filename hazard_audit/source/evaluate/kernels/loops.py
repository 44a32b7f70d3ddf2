"""The loops of a kernel, which nest deeply and mostly string library calls together.

The body is evaluated once, for any pass. What the loop's test says goes into `Passes`, not onto the edges, so that the
analysis can leave it out where no branch depends on it.
"""

from msgspec import Struct

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, cuts_of, renew_budget, same
from hazard_audit.analysis.stream import Forget, Passes
from hazard_audit.analysis.terms import Atom, Term, add, scale, subtract
from hazard_audit.source.evaluate.arithmetic import unwrapped
from hazard_audit.source.evaluate.attempts import Attempt
from hazard_audit.source.evaluate.conversions import holds
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.loops import MOST_PASSES, LoopRun
from hazard_audit.source.evaluate.values import Cell, Place, Value, choose, symbols_in
from hazard_audit.source.syntax import nodes

_MOST_TRIES = 6


class _Settles(Struct, frozen=True):
    """A flag: from the second pass on it has this value."""

    value: Value


_Guesses = dict[Cell, int | _Settles | None]  # how each variable changes: by a step, once, or in any way


class Lessons(Struct):
    """What an earlier evaluation of the loop has shown, which spares the tries of the loops inside another."""

    steps: dict[str, int | _Settles | None] = {}  # by the variable's name
    peels: bool = False
    is_silent: bool = False


class KernelLoop(LoopRun):
    def __init__(self, frame: Frame, node: nodes.Loop, lessons: Lessons) -> None:
        super().__init__(frame, node)
        self._lessons = lessons
        self._is_first_test = node.tests_first
        self._is_marked = False
        self._hearsay: set[Cell] = set()  # the variables whose guess comes from an earlier evaluation

    def test(self) -> bool:
        frame, arrived, is_first = self.frame, len(self.end.arrivals), self._is_first_test
        self._is_first_test = False
        before = frame.condition
        is_in_reach = super().test()
        if len(self.end.arrivals) > arrived and not self._lessons.is_silent:
            tested = holds(frame, self.node.condition) if self.is_test_pure and self.node.condition else None
            symbols = tested.symbols if tested else frame.condition.symbols - before.symbols
            inside = frame.here()
            frame.go_to(self.end.arrivals.pop())
            frame.flow.note(Passes("none" if is_first else "test", symbols))
            self.end.arrivals.append(frame.here())
            frame.go_to(inside)
            self._is_marked |= is_first
        return is_in_reach

    def evaluate(self) -> None:
        renew_budget()  # a kernel is as large as many functions, and the count of statements bounds it
        if not (self._suits() and self._once()) and not self.repeat():
            self.run()
        if self._is_marked:
            self.frame.flow.note(Passes("end"))

    def _suits(self) -> bool:
        frame, test = self.frame, self.node.condition
        if test is None or type(test) is nodes.Number or not (self.node.tests_first and self.is_test_pure):
            return False
        has_instructions = bool(frame.program.tree.lexed(frame.entity.file.path).sites)
        return not ((self._lessons.is_silent or has_instructions) and self.has_few_values(test))

    def _holds(self) -> Condition:
        assert self.node.condition
        return holds(self.frame, self.node.condition)

    def _once(self) -> bool:
        """False if the loop had better be unrolled. Nothing has then been done."""
        frame, lessons = self.frame, self._lessons
        assert self.node.condition
        if frame.condition & self._holds() is FALSE:
            return True
        attempt, first_symbol = Attempt(frame, self.end), len(frame.symbols)
        is_counted, guesses = self.has_few_values(self.node.condition), self._first_guesses()
        for tries in range(_MOST_TRIES + 1):
            self._may_skip()
            if lessons.peels:
                self._pass()
                self._leave(self._holds())
            is_right = not frame.is_alive or self._any_pass(guesses, gives_up=tries >= _MOST_TRIES // 2)
            is_silent = attempt.is_silent
            if is_right and not (is_silent and is_counted):
                break
            attempt.undo()
            if (is_silent and is_counted) or tries == _MOST_TRIES:
                lessons.is_silent, self._is_marked = is_silent, False
                return False
        # A variable that is not in sight this time may be again the next.
        lessons.steps |= {self._name_of(cell): each for cell, each in guesses.items()}
        frame.merge(self.end.arrivals, self.first_local)
        if frame.is_alive and not attempt.has_departures:
            frame.condition = attempt.start.condition
            if is_silent:
                frame.flow.roll_back(attempt.checkpoint)
                self._is_marked = False
            elif spent := frozenset(frame.symbols[first_symbol:]) - symbols_in(frame.store.values()):
                frame.flow.emit(Forget(spent))
        return True

    def _name_of(self, cell: Cell) -> str:
        """A caller's variable has that of the reference to it."""
        if cell.reach or self.frame.locals.find(cell.name) == Place(cell):
            return cell.name
        names = self.frame.locals.as_it_is().names.items()
        return next((name for name, each in names if type(each) is Place and each.cell is cell), cell.name)

    def _first_guesses(self) -> _Guesses:
        frame = self.frame
        named = ((frame.locals.find(name), step) for name, step in self._lessons.steps.items())
        guesses: _Guesses = {place.cell: step for place, step in named if type(place) is Place}
        guesses |= {cell: None for cell in frame.shared_cells if self._lessons.steps.get(cell.name, 0) is None}
        self._hearsay = {cell for cell, each in guesses.items() if each is not None}
        step = self.node.step
        if not guesses and type(step) is nodes.Assign and type(step.value) is nodes.Number and step.operator == "+":
            place = frame.locate(step.target) if type(step.target) is nodes.Name else None
            guesses = {place.cell: step.value.value} if type(place) is Place else {}
        return guesses

    def _may_skip(self) -> None:
        frame, enters = self.frame, self._holds()
        if frame.condition & ~enters is not FALSE:
            self._is_marked = True
            self._leave(enters, Passes("none", enters.symbols, ~enters))

    def _leave(self, goes_on: Condition, mark: Passes | None = None) -> None:
        """The paths on which the test fails leave. The frame's condition is not told, as it only has to prune."""
        frame, start = self.frame, self.frame.here()
        if goes_on is TRUE or not frame.is_alive:
            return
        for is_leaving in (True, False):
            frame.go_to(start)
            frame.flow.start_block()
            if is_leaving:
                frame.flow.note(mark or Passes("test", goes_on.symbols, ~goes_on))
                # Its variables differ from those of the other ways out, and only this tells them apart.
                frame.condition &= ~goes_on
                self.end.arrivals.append(frame.here())
            else:
                frame.flow.note(Passes("test", goes_on.symbols, goes_on))
        if goes_on is FALSE:
            frame.go_to(frame.here(), FALSE)

    def _pass(self) -> None:
        self.frame.next_pass()
        self.body_and_step()

    def _stepped(self, guesses: _Guesses, passes: int | Term) -> dict[Cell, Value]:
        values = ((cell, step, unwrapped(self.frame.load(Place(cell)))) for cell, step in guesses.items())
        return {
            cell: add(value, scale(passes, step))
            for cell, step, value in values
            if type(step) is int and isinstance(value, (int, Term))
        }

    def _holds_after(self, guesses: _Guesses, passes: int | Term) -> Condition:
        frame, store = self.frame, self.frame.store
        frame.store = store | self._stepped(guesses, passes)
        goes_on, frame.store = self._holds(), store
        return goes_on

    def _any_pass(self, guesses: _Guesses, gives_up: bool) -> bool:
        """Corrects the guesses, and says whether they were right."""
        frame, first_symbol = self.frame, len(self.frame.symbols)
        frame.general_loops += 1
        count = frame.unknown("(loop pass)", 0, MOST_PASSES)
        counter, is_first = count.parts[0][0], same(count, 0)
        has_second, has_next = self._holds_after(guesses, 1), self._holds_after(guesses, add(count, 1))
        frame.flow.note(Passes("test", counter.symbols, is_first))
        head = frame.flow.start_block()
        stepped = self._stepped(guesses, count)
        others = {
            cell: self._at_any_pass(cell, each, is_first) for cell, each in guesses.items() if cell not in stepped
        }
        frame.store = frame.store | stepped | others
        inside, entered = self._holds(), dict(frame.store)
        goes_round = ~is_first
        if counter in inside.symbols and inside.symbols.isdisjoint(frame.symbols[first_symbol + 1 :]):
            goes_round &= has_second
            # A condition takes `i - n` for an unknown of its own, and has to be told how that bears on `n`.
            inside &= has_second & (~is_first | has_next) | ~has_second & is_first & ~has_next
        frame.flow.note(Passes("test", inside.symbols, inside))
        self._pass()
        if not frame.is_alive:
            return True
        own = frozenset(frame.symbols[first_symbol:])
        if self._corrected(guesses, entered, own, gives_up) or self._needs_peeling(head, counter):
            return False
        frame.store.update({cell: unwrapped(frame.load(Place(cell))) for cell in stepped})
        self._leave(self._holds())
        frame.flow.note(Forget(own, counter))
        frame.flow.note(Passes("test", counter.symbols, goes_round))
        frame.flow.jump(head)
        frame.go_to(frame.here(), FALSE)
        return True

    def _at_any_pass(self, cell: Cell, guess: int | _Settles | None, is_first: Condition) -> Value:
        frame = self.frame
        first = frame.load(Place(cell))
        later = guess.value if isinstance(guess, _Settles) else frame.scrambled(first, cell.type, cell.name)
        if isinstance(guess, _Settles) or cell.type.span == (0, 1):
            either = choose([(is_first, first), (~is_first, later)])
            return frame.scrambled(first, cell.type, cell.name) if either is None else either
        return later

    def _corrected(self, guesses: _Guesses, entered: dict[Cell, Value], own: frozenset[Atom], gives_up: bool) -> bool:
        before = dict(guesses)
        for cell in {**guesses, **self.changes(entered)}:
            old, new = unwrapped(entered.get(cell, cell.initial)), unwrapped(self.frame.load(Place(cell)))
            step = subtract(new, old) if isinstance(new, (int, Term)) and isinstance(old, (int, Term)) else None
            guess = guesses.get(cell, 0)
            if guess is None or (new == guess.value if isinstance(guess, _Settles) else step == guess):
                continue
            if cell in self._hearsay:
                self._hearsay.remove(cell)
                del guesses[cell]
                continue
            is_plain = not gives_up and own.isdisjoint(symbols_in([new])) and not isinstance(guess, _Settles)
            if cell not in guesses and type(step) is int and cell.type.span != (0, 1) and not gives_up:
                guesses[cell] = step
            else:
                guesses[cell] = _Settles(new) if is_plain and cell.type.span else None
        return guesses != before

    def _needs_peeling(self, head: int, counter: Atom) -> bool:
        """Nothing tells a condition what `i % 4` is in the first pass, so that one is then evaluated by itself."""
        guards = {guard for block in self.frame.flow.blocks[head:] for guard, _ in block.edges}
        tested = (atom for guard in guards if counter in guard.symbols for atom in cuts_of(guard))
        if self._lessons.peels or not any(
            counter in each.symbols and each is not counter and not each.sum for each in tested
        ):
            return False
        self._lessons.peels = True
        return True
