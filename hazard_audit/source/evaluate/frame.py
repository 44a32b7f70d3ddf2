"""The state of evaluating one function: its variables, the condition of the current path, and the blocks so far.

Both arms of a branch are evaluated and then merged, so the work is linear in the code. Which paths are feasible is
left to the analysis, which finds their conditions on the edges.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from msgspec import Struct, field

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, same
from hazard_audit.analysis.findings import Location, Provenance
from hazard_audit.analysis.stream import Opaque
from hazard_audit.analysis.terms import HIGHEST, LOWEST, Atom, Term, term_of
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.flow import Flow, Frontier, narrowed, united
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.values import (
    MOST_OPTIONS,
    Array,
    Cell,
    Choice,
    Pack,
    Place,
    Pointer,
    Record,
    Value,
    Vector,
    choose,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Entity

Store = dict[Cell, Value]
# Beyond these sizes a condition costs more than it tells.
_LARGEST_TEST, _LARGEST_PATH = 48, 160
_MOST_SILENT_FORKS = 32
_Node = TypeVar("_Node", bound=nodes.Node)
_EVALUATORS: dict[type, Callable[["Frame", Any], Value]] = {}


def evaluates(kind: type[_Node]) -> Callable[[Callable[["Frame", _Node], Value]], Callable[["Frame", _Node], Value]]:
    def register(evaluator: Callable[["Frame", _Node], Value]) -> Callable[["Frame", _Node], Value]:
        _EVALUATORS[kind] = evaluator
        return evaluator

    return register


class Locals(Struct, eq=False):
    """A name is bound to a place if it may change, and otherwise straight to its value."""

    outer: "Locals | None" = None
    names: dict[str, Value | Place] = field(default_factory=dict)

    def find(self, name: str) -> Value | Place | None:
        scope: Locals | None = self
        while scope is not None:
            if name in scope.names:
                return scope.names[name]
            scope = scope.outer
        return None


class Path(Struct):
    frontier: Frontier
    condition: Condition
    store: Store
    value: Value = 0
    selector: Condition | None = None  # a simpler condition that tells it from the paths it will be merged with


class Target(Struct, eq=False):
    """Where `break`, `continue` or `return` leads, with the paths that have got there."""

    open_cleanups: int
    arrivals: list[Path] = field(default_factory=list)


class Frame:
    def __init__(self, program: Program, entity: Entity, instance: Instance, store: Store | None = None) -> None:
        self.program, self.entity, self.instance = program, entity, instance
        self.flow = Flow()
        self.locals = Locals()
        self.store: Store = {} if store is None else store
        self.condition = TRUE
        self.constant_types: dict[str, nodes.Type] = {}  # of the names that are bound straight to a value
        self.class_arguments: tuple[Value, ...] = ()
        self.this: Place | None = None
        self.symbols: list[Atom] = []
        self.targets: dict[str, Target] = {"return": Target(0)}
        self.cleanups: list[Callable[[], object]] = []
        self.escaped: list[Cell] = []  # variables whose address has been stored in memory
        self.own_steps = self.forks = self.general_loops = 0
        self._paths_overlap = False  # a path's condition has been given up, so it no longer tells it from the others
        self._memory: dict[object, Term] = {}
        self._stand_ins: dict[Condition, Condition] = {}

    def evaluate(self, node: nodes.Node) -> Value:
        return _EVALUATORS[type(node)](self, node)

    def evaluate_all(self, written: Sequence[nodes.Node] | None) -> tuple[Value, ...]:
        """With packs spread out."""
        if not written:
            return ()
        values: list[Value] = []
        for node in written:
            value = self.evaluate(node)
            values += value.items if type(value) is Pack else (self.settled(value),)
        return tuple(values)

    def count_steps(self, steps: int) -> None:
        self.own_steps += steps
        self.program.steps += steps
        if self.program.steps > limits.EVALUATION_STEPS:
            raise limits.LimitExceededError("statements to evaluate", limits.EVALUATION_STEPS)

    def unknown(self, text: str = "a run-time value", low: int = LOWEST, high: int = HIGHEST) -> Term:
        self.symbols.append(Atom(text, low, high))
        return term_of(self.symbols[-1])

    def or_unknown(self, value: Value | None) -> Value:
        if type(value) is Choice and any(condition.size > _LARGEST_TEST for condition, _ in value.options):
            return self.any_of_these([option for _, option in value.options])
        return self.unknown() if value is None else value

    def any_of_these(self, values: list[Value]) -> Value:
        options = dict.fromkeys(option for value in values for _, option in arithmetic.options_of(value))
        numbers = sorted(option for option in options if isinstance(option, int))
        if len(numbers) == len(options):
            return self.one_of(tuple(numbers))
        if len(options) > MOST_OPTIONS or all(isinstance(option, (int, Term)) for option in options):
            return self.unknown()
        index = self.one_of(tuple(range(len(options))))
        return Choice(tuple((same(index, at), option) for at, option in enumerate(options)))

    def read_memory(self, key: object, text: str) -> Term:
        """The same unknown until something may have written to memory."""
        if key not in self._memory:
            self._memory[key] = self.unknown(text)
        return self._memory[key]

    def memory_may_change(self, by_this_function: bool = True) -> None:
        self._memory.clear()
        for cell in self.escaped:
            self.forget(Place(cell))
        self.instance.writes_memory |= by_this_function

    def truth(self, value: Value) -> Condition:
        known = arithmetic.truth(value)
        if known is None and type(value) is Record:
            known = arithmetic.truth(self.evaluate(nodes.Conversion(value)))
        if known is None:
            return same(self.unknown("a run-time condition", 0, 1), 1)
        if known.size <= _LARGEST_TEST:
            return known
        if known not in self._stand_ins:
            self._stand_ins[known] = same(self.one_of((0, 1)), 1)
        return self._stand_ins[known]

    def one_of(self, values: tuple[int, ...]) -> Term:
        """Stands in for a choice whose conditions are too involved."""
        self.symbols.append(Atom("an involved choice", values=values))
        self.symbols[-1].vague = True
        return term_of(self.symbols[-1])

    def settled(self, value: Value) -> Value:
        """Without the options that the current path rules out."""
        if type(value) is not Choice or self.condition is TRUE:
            return value
        possible = [option for option in value.options if option[0] & self.condition is not FALSE]
        left = choose(possible) if len(possible) < len(value.options) else None
        return value if left is None else left

    def location(self, line: int, what: str, provenance: Provenance = "raw") -> Location:
        file = self.entity.file
        return Location(file.path, file.line(line), what, self.entity.name, provenance=provenance)

    def lose_sight(self, reason_code: str, detail: str, line: int, what: str) -> None:
        self.flow.emit(Opaque(reason_code, detail, self.location(line, what)))

    def load(self, place: Place) -> Value:
        value = self.store.get(place.cell, place.cell.initial)
        for index in place.path:
            value = self._part(value, index)
        return value

    def _part(self, value: Value, index: int | None) -> Value:
        if isinstance(value, Choice):
            return self.or_unknown(choose((when, self._part(each, index)) for when, each in value.options))
        if isinstance(value, (Array, Record)) and index is not None and 0 <= index < len(value.items):
            return value.items[index]
        return self.unknown()

    def write(self, place: Place, value: Value) -> None:
        self.store[place.cell] = (
            self._replaced(self.load(Place(place.cell)), place.path, value) if place.path else value
        )

    def _replaced(self, whole: Value, path: tuple[int | None, ...], value: Value) -> Value:
        if not path:
            return value
        index = path[0]
        if not isinstance(whole, (Array, Record)) or index is None or not 0 <= index < len(whole.items):
            return self.scrambled(whole)
        items = (*whole.items[:index], self._replaced(whole.items[index], path[1:], value), *whole.items[index + 1 :])
        return Array(items) if isinstance(whole, Array) else Record(whole.of, whole.names, items)

    def scrambled(self, value: Value, name: str = "a run-time value") -> Value:
        """A value of the same shape, of which nothing else is known."""
        if isinstance(value, Record):
            return Record(value.of, value.names, tuple(map(self.scrambled, value.items, value.names)))
        if isinstance(value, Array):
            return Array(tuple(self.scrambled(item, name) for item in value.items))
        if isinstance(value, Pointer) and value.place.path:
            return value.moved(None)
        return Vector() if isinstance(value, Vector) else self.unknown(name)

    def forget(self, place: Place) -> None:
        self.write(place, self.scrambled(self.load(place), place.cell.name))

    @property
    def is_lost_in_arithmetic(self) -> bool:
        """So many undecided branches with nothing issued: it is building a table that no verdict will rest on."""
        return self.forks > _MOST_SILENT_FORKS and not self.flow.emitted

    @property
    def is_alive(self) -> bool:
        return bool(self.flow.frontier)

    def here(self) -> Path:
        return Path(self.flow.frontier, self.condition, self.store)

    def go_to(self, path: Path, condition: Condition = TRUE) -> None:
        self.condition = path.condition & condition
        if self.condition is FALSE:
            self.flow.frontier = {}
        else:
            self.flow.frontier = (
                path.frontier if self.condition is path.condition else narrowed(path.frontier, condition)
            )
        self.store = dict(path.store)
        if self.condition.size > _LARGEST_PATH:
            self.condition, self._paths_overlap = TRUE, True

    def assume(self, condition: Condition) -> None:
        if condition is not TRUE:
            self.go_to(self.here(), condition)

    def leave_for(self, target: Target, condition: Condition = TRUE, value: Value = 0) -> None:
        """Sends the part of the current path on which the condition holds to the target."""
        start = self.here()
        self.go_to(start, condition)
        if self.is_alive:
            for cleanup in self.cleanups[target.open_cleanups :][::-1]:
                cleanup()
            target.arrivals.append(Path(self.flow.frontier, self.condition, self.store, value))
        self.go_to(start, ~condition)

    def branch(self, arms: Iterable[tuple[Condition, Callable[[], Value]]], first_local: int) -> Value:
        """Evaluates each feasible arm from the current point. Cells from serial `first_local` on end with their arm."""
        start, ends, emitted = self.here(), [], self.flow.emitted
        for condition, run in arms:
            self.go_to(start, condition)
            if self.is_alive:
                value = run()
                ends.append(Path(self.flow.frontier, self.condition, self.store, value, condition))
        value = self.merge(ends, first_local)
        if self.flow.emitted > emitted:
            self.flow.gather()
        return value

    def merge(self, paths: list[Path], first_local: int) -> Value:
        paths = [path for path in paths if path.frontier]
        if len(paths) <= 1:
            self.go_to(paths[0] if paths else Path({}, FALSE, self.store))
            return paths[0].value if paths else 0
        self.forks += 1
        self.program.forks_left -= 1
        if self.program.forks_left < 0:
            raise limits.LimitExceededError("undecided branches in a constant", limits.CONSTANT_FORKS)
        frontier: Frontier = {}
        for path in paths:
            frontier = united(frontier, path.frontier)
        self.store = self._merged_store(paths, first_local)
        self.flow.frontier, self.condition = frontier, any_of([path.condition for path in paths])
        return self._merged(paths, [path.value for path in paths])

    def _merged_store(self, paths: list[Path], first_local: int) -> Store:
        stores = [path.store for path in paths]
        if stores.count(stores[0]) == len(stores):
            return {cell: value for cell, value in stores[0].items() if cell.serial < first_local}
        cells = {cell: None for store in stores for cell in store if cell.serial < first_local}
        return {cell: self._merged(paths, [store.get(cell, cell.initial) for store in stores]) for cell in cells}

    def _merged(self, paths: list[Path], values: list[Value]) -> Value:
        first = values[0]
        if values.count(first) == len(values):
            return first
        if any(isinstance(value, Vector) for value in values):
            bound = [value for value in values if isinstance(value, Vector) and value.register is not None]
            return Vector(self.unknown("a register from l_reg", 0, 7)) if bound else Vector()
        wholes = [value for value in values if isinstance(value, (Array, Record)) and type(value) is type(first)]
        if len(wholes) == len(values) and len({len(whole.items) for whole in wholes}) == 1:
            columns = zip(*(whole.items for whole in wholes), strict=True)
            items = tuple(self._merged(paths, list(column)) for column in columns)
            return Record(first.of, first.names, items) if isinstance(first, Record) else Array(items)
        selectors = [path.selector or path.condition for path in paths]
        if (
            self.is_lost_in_arithmetic
            or (self._paths_overlap and not paths[0].selector)
            or any(each.size > _LARGEST_TEST for each in selectors)
        ):
            return self.any_of_these(values)
        return self.or_unknown(choose(zip(selectors, values, strict=True)))
