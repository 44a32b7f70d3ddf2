"""The values of variables on the current path, and which of them a write to memory may change."""

from collections.abc import Callable, Hashable, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from hazard_audit.analysis.terms import HIGHEST, LOWEST, Atom, Term, term_of
from hazard_audit.source.evaluate.builtin_types import is_out_of_sight
from hazard_audit.source.evaluate.program import Instance
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    ANYWHERE,
    EXPOSED,
    GLOBAL,
    PRIVATE,
    VIEW,
    Array,
    Callee,
    Cell,
    Choice,
    Closure,
    Outside,
    Place,
    Pointer,
    Record,
    Spelled,
    TypeName,
    Value,
    Vector,
    choose,
    parts_of,
    symbols_in,
)
from hazard_audit.source.preprocess import switches

Store = dict[Cell, Value]


class _Memory(Struct):
    read: dict[Hashable, Value] = field(default_factory=dict)
    shared: dict[Cell, None] = field(default_factory=dict)  # the cells that something else may change
    globals: dict[Hashable, Cell] = field(default_factory=dict)  # those of them that have been written or referred to


def is_constant(cell: Cell) -> bool:
    of_type = cell.type
    if not of_type.const or of_type.volatile:
        return False
    if type(cell.initial) is int:
        return True
    classes = (each.layout.type.of for each in parts_of(cell.initial) if type(each) is Record)
    return not any(each and each.may_change_when_const for each in classes)


def _has_a_number(value: Value | None) -> bool:
    return type(value) is int or (type(value) is Record and any(map(_has_a_number, value.items)))


def _may_overlap(reach: int, written: Cell | None, other: Cell) -> bool:
    if max(reach, other.reach) < ANYWHERE and min(reach, other.reach) < GLOBAL:
        return False
    if written is None:
        return True
    if written is other or reach == other.reach == GLOBAL:
        return False
    spans = (written.type.span, other.type.span)
    if spans[0] and spans[1] and len(sizes := {high - low for low, high in filter(None, spans)}) > 1:
        return 255 in sizes  # only a byte may be part of a number of another size
    return True


class Variables:
    def __init__(self, instance: Instance, caller: "Variables | None") -> None:
        self.instance = instance
        self.store: Store = dict(caller.store) if caller else {}
        self.symbols: list[Atom] = []
        self._memory: _Memory = caller._memory if caller else _Memory()

    def unknown(self, text: str = "a run-time value", low: int = LOWEST, high: int = HIGHEST) -> Term:
        self.symbols.append(Atom(text, low, high))
        return term_of(self.symbols[-1])

    def vague(self, text: str = "a value that is not followed", low: int = LOWEST, high: int = HIGHEST) -> Term:
        """Not every value may be possible, so a hazard that rests on one is UNCERTAIN."""
        value = self.unknown(text, low, high)
        self.symbols[-1].vague = True
        return value

    def lost(self, text: str, low: int = LOWEST, high: int = HIGHEST) -> Term:
        """For a variable that code in sight has changed. A flag or a byte may well take any value, but no word."""
        return (self.unknown if high - low <= 255 else self.vague)(text, low, high)

    def read_memory(self, key: Hashable, read: Callable[[], Value]) -> Value:
        """The same value until something may have written to memory."""
        known = self._memory.read
        if key not in known:
            known[key] = read()
        return known[key]

    def next_pass(self) -> None:
        self._memory.read.clear()

    def memory_may_change(self, reach: int = ANYWHERE, written: Cell | None = None) -> None:
        self._memory.read.clear()
        for cell in self._memory.shared:
            if _may_overlap(reach, written, cell):
                old = self.store.get(cell, cell.initial)
                is_lost = cell.reach != GLOBAL or _has_a_number(old) or any(each.vague for each in symbols_in([old]))
                self.store[cell] = self.scrambled(old, cell.type, cell.name, self.vague if is_lost else self.unknown)
        if reach > EXPOSED:
            self.instance.writes_memory = max(self.instance.writes_memory, reach)

    @property
    def shares_variables(self) -> bool:
        """Whether something is known that a call would put in doubt, unless it is looked into."""
        return any(cell.reach != GLOBAL or _has_a_number(self.store.get(cell)) for cell in self._memory.shared)

    @property
    def shared_cells(self) -> Iterable[Cell]:
        return self._memory.shared

    def end_variables(self, first_local: int) -> None:
        shared = self._memory.shared
        for cell in [each for each in shared if each.serial >= first_local]:
            del shared[cell]

    def global_cell(self, key: Hashable) -> Cell | None:
        return self._memory.globals.get(key)

    def current(self, place: Place) -> Place:
        """The place of a global may have been worked out earlier, or in another function."""
        cell = place.cell
        if type(cell) is not Outside or cell.reach != GLOBAL:
            return place
        own = self._memory.globals.get(cell.key)
        if own is None:
            value = self.read_memory(cell.key, lambda: self.scrambled(cell.initial, cell.type, cell.name))
            own = Outside(cell.name, cell.type, value, GLOBAL, cell.key)
        return Place(own, place.path, place.const)

    def refer_to(self, place: Place) -> Place:
        """For a reference, which must go on seeing what happens there."""
        if type(place.cell) is not Outside:
            return place
        place = self.current(place)
        cell = place.cell
        assert type(cell) is Outside
        if cell.reach == GLOBAL:
            self._memory.globals[cell.key] = cell
        elif cell.reach == VIEW:
            self.expose(*cell.behind)
            cell.reach = ANYWHERE
        self._memory.shared[cell] = None
        return place

    def expose(self, *values: Value) -> None:
        """From here on, an unknown pointer may lead to the variables and functions that these give access to."""
        for part in (part for value in values for part in parts_of(value)):
            if type(part) is Callee:
                self.instance.escaped.add(part.name)
            if type(part) is Closure:
                self.instance.escaped |= part.node.named
                self.instance.lost_lambdas.add(part.node)
                self.expose(
                    *(each for each in (*map(part.scope.find, part.node.named), part.this) if type(each) is Place)
                )
            cell = part.cell if type(part) is Place else None
            if type(cell) is Outside and cell.reach == VIEW:
                self.expose(*cell.behind)
            elif cell and cell.reach == PRIVATE and not is_constant(cell):
                cell.reach = EXPOSED
                self._memory.shared[cell] = None
                self.expose(self.load(Place(cell)))

    def load(self, place: Place) -> Value:
        cell = place.cell
        value = self.store.get(cell, cell.initial)
        if cell.reach > EXPOSED and (cell.type.volatile or (type(value) is Record and value.layout.has_volatile)):
            return self._volatile(value, place)
        for index in place.path:
            value = self._part(value, index)
        if cell.reach > EXPOSED and type(value) is Term and not cell.type.const and is_out_of_sight(cell.type):
            is_volatile = switches.may_hold(f"a volatile {cell.type.name}")
            return choose([(is_volatile, self.unknown(cell.name)), (~is_volatile, value)]) or value
        return value

    def _volatile(self, value: Value, place: Place) -> Value:
        of_type, is_volatile = place.cell.type, place.cell.type.volatile
        for index in place.path:
            of_type, value = part_type(of_type, value, index), self._part(value, index)
            is_volatile |= of_type.volatile
        return self.scrambled(value, of_type, place.cell.name) if is_volatile else value

    def type_at(self, place: Place) -> TypeName:
        of_type = place.cell.type
        if place.path:
            value, const, volatile = self.store.get(place.cell, place.cell.initial), of_type.const, of_type.volatile
            for index in place.path:
                of_type, value = part_type(of_type, value, index), self._part(value, index)
            if const or volatile:
                of_type = replace(of_type, const=const or of_type.const, volatile=volatile or of_type.volatile)
        return replace(of_type, const=True) if place.const and not of_type.const else of_type

    def _part(self, value: Value, index: int | None) -> Value:
        if isinstance(value, (Array, Record)) and index is not None and 0 <= index < len(value.items):
            return value.items[index]
        options = value.options if isinstance(value, Choice) else ()
        part = choose((when, self._part(each, index)) for when, each in options)
        return self.unknown() if part is None else part

    def write(self, place: Place, value: Value) -> None:
        if place.cell.reach:
            place = self.refer_to(place) if place.cell.reach == GLOBAL else place
            self._note_write(place.cell, value)
        cell = place.cell
        if place.path:
            value = self._replaced(self.store.get(cell, cell.initial), cell.type, place.path, value)
        self.store[cell] = value

    def _note_write(self, cell: Cell, value: Value) -> None:
        if type(value) is not int:
            self.expose(value)
        for each in cell.behind if type(cell) is Outside else ():
            self.forget(each, self.lost)
        if cell.reach != VIEW:
            self.memory_may_change(cell.reach, cell)

    def _replaced(self, whole: Value, of_type: TypeName, path: tuple[int | None, ...], value: Value) -> Value:
        if not path:
            return value
        index = path[0]
        if not isinstance(whole, (Array, Record)) or index is None or not 0 <= index < len(whole.items):
            self.expose(value)
            return self.scrambled(whole, of_type, make=self.lost)
        part = self._replaced(whole.items[index], part_type(of_type, whole, index), path[1:], value)
        return replace(whole, items=(*whole.items[:index], part, *whole.items[index + 1 :]))

    def scrambled(
        self, value: Value, of_type: TypeName, name: str = "a run-time value", make: Callable[..., Term] | None = None
    ) -> Value:
        """A value of the same shape, of which nothing else is known."""
        make = make or self.unknown
        if of_type.span and not of_type.reference:
            return make(name, *of_type.span)
        if isinstance(value, Record):
            make = make if value.layout.is_followed else self.vague
            parts = zip(value.items, value.layout.types, value.layout.names, strict=True)
            return Record(value.layout, tuple(self.scrambled(*each, make) for each in parts))
        if isinstance(value, Array):
            return Array(tuple(self.scrambled(item, of_type.target or ANY_TYPE, name, make) for item in value.items))
        if isinstance(value, Place) or (isinstance(value, Closure) and of_type.name == "()"):
            return value
        self.expose(value)
        if isinstance(value, Spelled) and of_type.name != "*":
            return Spelled("{}", (make(name),))
        return Vector() if isinstance(value, Vector) else make(name)

    def forget(self, place: Place, make: Callable[..., Term] | None = None) -> None:
        if None in place.path:
            place = Place(place.cell, place.path[: place.path.index(None)])
        if not is_constant(place.cell):
            self.write(place, self.scrambled(self.load(place), self.type_at(place), place.cell.name, make))

    def forget_reachable(self, *values: Value) -> None:
        """What these refer or point to has an unknown value from here on."""
        for part in (part for value in values for part in parts_of(value)):
            if type(part) is Pointer:
                is_element = part.place.path and type(self.load(part.place.whole)) is Array
                self.forget(part.place.whole if is_element else part.place)
            elif type(part) is Place:
                self.forget(part)


def part_type(of_type: TypeName, whole: Value, index: int | None) -> TypeName:
    if type(whole) is Record and index is not None and 0 <= index < len(whole.items):
        return whole.layout.types[index]
    if of_type.name in ("pair", "tuple") and index is not None and 0 <= index < len(of_type.arguments):
        return part if type(part := of_type.arguments[index]) is TypeName else ANY_TYPE
    return of_type.target or ANY_TYPE
