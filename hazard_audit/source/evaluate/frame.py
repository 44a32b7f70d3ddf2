"""The state of evaluating one function: its variables, the condition of the current path, and the blocks so far.

Both arms of a branch are evaluated and then merged, so the work is linear in the code. Which paths are feasible is
left to the analysis, which finds their conditions on the edges.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, same
from hazard_audit.analysis.findings import Location, Provenance
from hazard_audit.analysis.stream import Opaque
from hazard_audit.analysis.terms import Atom, Term, term_of
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.flow import Flow, Frontier, narrowed, united
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    MOST_OPTIONS,
    Argument,
    Array,
    Cell,
    Choice,
    Pack,
    Place,
    Record,
    TypeName,
    Value,
    Vector,
    choose,
    is_self_contained,
)
from hazard_audit.source.evaluate.variables import Store, Variables
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Entity

_NO_FILES: frozenset[str] = frozenset()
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
    """A variable's name is bound to its place; that of a type, a pack or an enumerator straight to its value."""

    outer: "Locals | None" = None
    names: dict[str, Argument] = field(default_factory=dict)

    def as_it_is(self) -> "Locals":
        """Without what is declared from here on."""
        return Locals(None, (self.outer.as_it_is().names if self.outer else {}) | self.names)

    def find(self, name: str) -> Argument | None:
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


class Frame(Variables):
    def __init__(self, program: Program, entity: Entity, instance: Instance, caller: "Frame | None" = None) -> None:
        """With a caller, it works on that one's variables."""
        super().__init__(instance, caller)
        self.program, self.entity = program, entity
        self.flow = Flow()
        self.locals = Locals()
        self.condition = TRUE
        self.owner: TypeName | None = None  # the class whose code this is
        self.this: Place | None = None
        self.instantiation: object = None  # tells a template's static variables from those of its other instances
        self.build: frozenset[str] = _NO_FILES  # see `Additions.build_of`
        self.returns = self.result_type = ANY_TYPE  # of this function, and of the last call that it made
        self.types: dict[nodes.Node, TypeName] = {}  # of the calls and the overloaded operators that it has evaluated
        self.targets: dict[str, Target] = {"return": Target(0)}
        self.cleanups: list[Callable[[], object]] = []
        self.temporaries: list[Callable[[], object]] = []
        # Where C++ leaves the order of operands open: whether several issue something, and what several change.
        self.unordered: dict[nodes.Node, tuple[bool, list[Cell]]] = {}
        self.constants: set[str] = set()  # the names of its `constexpr` variables
        self.references: dict[tuple[str, Cell], int] = {}  # the number of `&` of each name that has any
        self.is_predicated = False  # within a `v_if`
        self.first_local = self.own_steps = self.forks = self.general_loops = 0
        self._paths_overlap = False  # a path's condition has been given up, so it no longer tells it from the others
        self._stand_ins: dict[Condition, Condition] = {}

    def bind(self, name: str, place: Argument, of_type: TypeName) -> None:
        self.locals.names[name] = place
        if of_type.reference and type(place) is Place:
            is_forwarded = of_type.name == "auto" and not place.cell.is_temporary
            self.references[name, place.cell] = 1 if is_forwarded else of_type.reference

    def evaluate(self, node: nodes.Node) -> Value:
        if type(node) is nodes.Number:
            return node.value
        value = _EVALUATORS[type(node)](self, node)
        return self.load(value) if type(value) is Place else value

    def locate(self, node: nodes.Node) -> Argument:
        """Evaluates it, but gives its place if it has one."""
        return node.value if type(node) is nodes.Number else _EVALUATORS[type(node)](self, node)

    def value_of(self, argument: Argument) -> Value:
        value = self.load(argument) if type(argument) is Place else argument
        return self.settled(value) if type(value) is Choice else value

    def evaluate_all(self, written: Sequence[nodes.Node] | None) -> tuple[Value, ...]:
        """With packs spread out."""
        if not written:
            return ()
        values: list[Value] = []
        for node in written:
            value = self.evaluate(node)
            values += map(self.value_of, value.items) if type(value) is Pack else (self.settled(value),)
        return tuple(values)

    def locate_in_order(self, written: Sequence[nodes.Node]) -> list[Argument]:
        """A variable that a later one changes is given as the value that it had."""
        found: list[Argument] = []
        earlier: dict[int, tuple[Place, Value]] = {}
        for node in written:
            found.append(place := self.locate(node))
            if type(place) is Place and type(place.cell) is Cell:
                earlier[len(found) - 1] = place, self.load(place)
        for index, (place, value) in earlier.items():
            if self.load(place) != value:
                found[index] = value
        return found

    def end_expression(self) -> None:
        while self.temporaries:
            self.temporaries.pop()()

    @contextmanager
    def inside(self, entity: Entity, owner: TypeName | None = None, this: Place | None = None) -> Iterator[None]:
        """Names then mean what they do in that declaration."""
        outer = self.entity, self.locals, self.owner, self.this
        self.entity, self.locals, self.owner, self.this = entity, Locals(), owner, this
        try:
            yield
        finally:
            self.entity, self.locals, self.owner, self.this = outer

    @contextmanager
    def nested(self) -> Iterator[None]:
        outer, self.locals = self.locals, Locals(self.locals)
        try:
            yield
        finally:
            self.locals = outer

    def count_steps(self, steps: int) -> None:
        self.own_steps += steps
        self.program.steps += steps
        if self.program.steps > limits.EVALUATION_STEPS:
            raise limits.LimitExceededError("statements to evaluate", limits.EVALUATION_STEPS)

    def or_unknown(self, value: Value | None) -> Value:
        if type(value) is Choice and any(condition.size > _LARGEST_TEST for condition, _ in value.options):
            return self.any_of_these([option for _, option in value.options])
        return self.unknown() if value is None else value

    def chosen(self, options: list[tuple[Condition, Value]]) -> Value:
        """Arrays and objects stay such, with a choice in each part."""
        conditions, values = [when for when, _ in options], [each for _, each in options]
        whole = _by_parts(values, lambda column: self.chosen(list(zip(conditions, column, strict=True))))
        value = choose(options) if whole is None else whole
        return self.any_of_these(values) if value is None else self.or_unknown(value)

    def any_of_these(self, values: list[Value]) -> Value:
        options = dict.fromkeys(option for value in values for _, option in arithmetic.options_of(value))
        numbers = sorted(option for option in options if isinstance(option, int))
        if len(numbers) == len(options):
            return self.one_of(tuple(numbers))
        if len(options) > MOST_OPTIONS or all(isinstance(option, (int, Term)) for option in options):
            self.expose(*options)
            return self.unknown()
        index = self.one_of(tuple(range(len(options))))
        return Choice(tuple((same(index, at), option) for at, option in enumerate(options)))

    def truth(self, value: Value) -> Condition:
        if type(value) is int:
            return TRUE if value else FALSE
        known = arithmetic.truth(value)
        if known is None:
            return same(self.unknown("a run-time condition", 0, 1), 1)
        if known.size <= _LARGEST_TEST:
            return known
        if known not in self._stand_ins:
            self._stand_ins[known] = self.perhaps()
        return self._stand_ins[known]

    def one_of(self, values: tuple[int, ...]) -> Term:
        """Stands in for a choice whose conditions are too involved."""
        self.symbols.append(Atom("an involved choice", values=values))
        self.symbols[-1].vague = True
        return term_of(self.symbols[-1])

    def perhaps(self) -> Condition:
        """A condition that is not worked out. A hazard that rests on it is UNCERTAIN."""
        return same(self.one_of((0, 1)), 1)

    def settled(self, value: Value) -> Value:
        """Without the options that the current path rules out."""
        if type(value) is not Choice or self.condition is TRUE:
            return value
        possible = [option for option in value.options if option[0].meets(self.condition)]
        left = choose(possible) if len(possible) < len(value.options) else None
        return value if left is None else left

    def location(self, line: int, what: str, provenance: Provenance = "raw") -> Location:
        file = self.entity.file
        return Location(file.path, file.line(line), what, self.entity.name, provenance=provenance)

    def lose_sight(
        self, reason_code: str, detail: str, line: int, what: str, in_sight: bool = False, is_implicit: bool = False
    ) -> None:
        """`in_sight` is for code that is, or may be, in the checkout but is not followed."""
        self.instance.skips_code |= in_sight and is_implicit
        self.flow.emit(
            Opaque(reason_code, detail, self.location(line, what), may_prepare=in_sight, is_implicit=is_implicit)
        )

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
        if (whole := _by_parts(values, lambda column: self._merged(paths, column))) is not None:
            return whole
        selectors = [path.selector or path.condition for path in paths]
        if (
            self.is_lost_in_arithmetic
            or (self._paths_overlap and not paths[0].selector)
            or any(each.size > _LARGEST_TEST for each in selectors)
        ):
            return self.any_of_these(values)
        merged = choose(zip(selectors, values, strict=True))
        return (
            self.any_of_these(values)
            if merged is None and not all(map(is_self_contained, values))
            else self.or_unknown(merged)
        )


def _by_parts(values: Sequence[Value], merge: Callable[[list[Value]], Value]) -> Value | None:
    """One array or object for several of the same shape."""
    first = values[0]
    if not isinstance(first, (Array, Record)):
        return None
    wholes = [each.items for each in values if isinstance(each, (Array, Record)) and type(each) is type(first)]
    if len(wholes) < len(values) or any(len(each) != len(first.items) for each in wholes):
        return None
    if type(first) is Record and any(type(each) is Record and each.layout.type != first.layout.type for each in values):
        return None
    return replace(first, items=tuple(merge(list(column)) for column in zip(*wholes, strict=True)))
