"""What an expression can evaluate to."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, Union, final

from msgspec import Struct

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, Condition
from hazard_audit.analysis.stream import Instruction, Op
from hazard_audit.analysis.terms import Atom, Integer, Term, symbols_of
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Entity, Function

if TYPE_CHECKING:
    from hazard_audit.source.evaluate.frame import Locals

_serials = itertools.count()


def next_serial() -> int:
    return next(_serials)


class Enumerated(Atom):
    """An unknown of an enum's type. A hazard that none of its `usual` values has is UNCERTAIN."""

    __slots__ = ("usual",)
    usual: tuple[int, ...]


class Choice(Struct, frozen=True, cache_hash=True):
    """One of several values, each under its condition. The conditions exclude one another."""

    options: tuple[tuple[Condition, "Value"], ...]


class Array(Struct, frozen=True, cache_hash=True):
    """Also a list in braces that has no type yet, which may have `labels`."""

    items: tuple["Value", ...]
    labels: tuple[str | None, ...] = ()


class Pack(Struct, frozen=True):
    items: tuple["Argument", ...]


class TypeName(Struct, frozen=True, cache_hash=True):
    """A type that has been looked up. `entity` is None for a built-in type, and for one that is out of sight.

    A pointer is named `*`, an array `[]` and a function `()`. One that is not known has the name of the template
    parameter that it stands for, if any.
    """

    name: str
    entity: Entity | None = None
    is_known: bool = True
    arguments: tuple["Value", ...] = ()  # of a template, or the length of an array
    target: "TypeName | None" = None  # what a pointer leads to, or an array holds
    span: tuple[int, int] | None = None  # of an integer type
    const: bool = False
    volatile: bool = False
    reference: int = 0
    outer: "TypeName | None" = None  # the class that it is declared in
    bound: tuple["Value", ...] | None = None  # once the specialisation is chosen: what its own parameters stand for

    @property
    def of(self) -> Class | None:
        return self.entity if type(self.entity) is Class else None

    @property
    def is_generic(self) -> bool:
        return bool(self.arguments or self.bound) or (self.outer is not None and self.outer.is_generic)


ANY_TYPE = TypeName("", is_known=False)
UNRESOLVED = TypeName("a type that is not worked out", is_known=False)
ANY_LENGTH = TypeName("a pack", is_known=False)  # stands for a whole pack


def hides_a_type(arguments: object) -> bool:
    """Whether they hold a class with a value for an `auto` parameter. Equal ones may then be different classes."""
    if type(arguments) is not TypeName:
        return type(arguments) is tuple and any(map(hides_a_type, arguments))
    if arguments.arguments and arguments.entity and arguments.entity.takes_values_of_any_type:
        return True
    return hides_a_type((arguments.arguments, arguments.target, arguments.outer))


class Layout(Struct, eq=False):
    """The bases of a class, then its fields. If they are not followed, one nameless item tells its objects apart."""

    type: TypeName
    names: tuple[str, ...]
    types: tuple[TypeName, ...]
    bases: int = 0
    is_followed: bool = True
    has_volatile: bool = False


class Record(Struct, frozen=True, cache_hash=True):
    """An object. A member that is a reference holds a place."""

    layout: Layout
    items: tuple["Value", ...]


class Spelled(Struct, frozen=True):
    """A string or a floating-point number. Each `{}` in the text stands for an operand."""

    text: str
    operands: tuple[Integer, ...] = ()


class Vector(Struct, frozen=True):
    """An sfpi value. `register` is set if it came from `l_reg`; `made_by` if a multiply-add has just computed it."""

    register: Integer | None = None
    is_float: bool = False
    made_by: tuple[Op, int] | None = None


class Device(Struct, frozen=True):
    kind: Literal["dst_reg", "l_reg", "instrn_buffer", "mop_cfg", "config", "registers"]
    offset: Integer = 0


# Who else can reach a variable, and so what may change it.
PRIVATE = 0  # only its name and references to it
VIEW = 1  # it stands for one or some of the places `behind` it
EXPOSED = 2  # a local whose address has been taken
GLOBAL = 3
GIVEN = 4  # what a reference parameter of an entry point refers to
ANYWHERE = 5  # what an unknown pointer leads to


class Cell:
    """A variable. Its value is `initial` until the store says otherwise."""

    __slots__ = ("initial", "name", "reach", "serial", "type")
    is_temporary = False

    def __init__(self, name: str, of_type: TypeName, initial: "Value", reach: int = PRIVATE) -> None:
        self.name, self.type, self.initial, self.reach, self.serial = name, of_type, initial, reach, next(_serials)


class Temporary(Cell):
    """An object with no name, until a variable takes it over. A list with no type keeps what is `listed` in it."""

    __slots__ = ("is_temporary", "listed")

    def __init__(self, of_type: TypeName, initial: "Value", listed: "Arguments | None" = None) -> None:
        super().__init__("a temporary", of_type, initial)
        self.is_temporary, self.listed = True, listed


class Outside(Cell):
    """Storage that is no variable of the function. `key` tells a global, or is the pointer and index that led here."""

    __slots__ = ("behind", "key")

    def __init__(
        self, name: str, of_type: TypeName, initial: "Value", reach: int, key: Any, behind: "tuple[Place, ...]" = ()
    ) -> None:
        super().__init__(name, of_type, initial, reach)
        self.key, self.behind = key, behind
        if reach == GLOBAL:
            self.serial = -1  # it outlives every scope


@final
class Place(Struct, frozen=True):
    """A variable, or a part of one. An index of None is unknown. `const` is set if it was reached as a constant."""

    cell: Cell
    path: tuple[int | None, ...] = ()
    const: bool = False

    def part(self, index: int | None) -> "Place":
        return Place(self.cell, (*self.path, index), self.const)

    @property
    def whole(self) -> "Place":
        return Place(self.cell, self.path[:-1], self.const)


class Pointer(Struct, frozen=True):
    place: Place

    def moved(self, by: "Value | None") -> "Pointer":
        """Along the array that it points into. By None, to any of its elements."""
        if by == 0:
            return self
        index = self.place.path[-1] if self.place.path else None
        return Pointer(self.place.whole.part(index + by if index is not None and isinstance(by, int) else None))


class Closure(Struct, eq=False):
    """`scope` holds its own copies of what it captures by value."""

    node: nodes.Lambda
    scope: "Locals"
    function: Entity
    this: Place | None
    owner: TypeName | None
    references: dict[tuple[str, Cell], int]
    template_arguments: tuple["Value", ...] = ()
    has_other_types: bool = False  # it is called through a pointer or a wrapper, which converts arguments and result


class Callee(Struct, frozen=True, cache_hash=True):
    """A function's name, with every overload that it may stand for, and for methods the class of each."""

    name: str
    overloads: tuple[Function, ...]
    template_arguments: tuple["Value", ...] = ()
    owners: tuple[TypeName | None, ...] = ()
    added: tuple[Function, ...] = ()  # those that its arguments' types bring in


# A place is a value only as a reference member, and for as long as an expression is passed on unread.
Value = Union[  # noqa: UP007
    int,
    Term,
    Choice,
    Instruction,
    Array,
    Pack,
    Record,
    Spelled,
    TypeName,
    Vector,
    Device,
    Pointer,
    Closure,
    Callee,
    Place,
]
Argument = Value


class Arguments(Struct):
    """Those of one call. Where an argument is `written` in the caller's text, that tells its type."""

    values: list[Argument]
    line: int
    written: Sequence[nodes.Node | None] = ()
    may_defer: bool = False
    through_pointer: bool = False  # whose type has chosen among the overloads
    is_list: bool = False  # they stand in braces


MOST_OPTIONS = 32


def choose(options: Iterable[tuple[Condition, Value]]) -> Value | None:
    """None if there are no options, or too many."""
    merged: dict[Value, Condition] = {}
    work = 0
    for outer, option in options:
        for condition, value in (
            ((outer & inner, each) for inner, each in option.options) if type(option) is Choice else ((outer, option),)
        ):
            if condition is not FALSE:
                merged[value] = merged[value] | condition if value in merged else condition
                work += merged[value].size
                if work > limits.CONDITION_SIZE:
                    return None
    if len(merged) == 1:
        return next(iter(merged))
    return (
        Choice(tuple((condition, value) for value, condition in merged.items()))
        if 1 < len(merged) <= MOST_OPTIONS
        else None
    )


def parts_of(value: Value) -> Iterator[Value]:
    """The value and everything inside it."""
    yield value
    if type(value) is Term:
        return
    if isinstance(value, Choice):
        inner: Iterable[Value] = (option for _, option in value.options)
    elif isinstance(value, (Array, Pack, Record)):
        inner = value.items
    elif isinstance(value, TypeName):
        inner = (*value.arguments, value.outer) if value.outer else value.arguments
    elif isinstance(value, Callee):
        inner = (*value.template_arguments, *filter(None, value.owners))
    elif isinstance(value, Spelled):
        inner = value.operands
    else:
        return
    for each in inner:
        if not isinstance(each, int):
            yield from parts_of(each)


def symbols_in(values: Iterable[Value]) -> frozenset[Atom]:
    symbols: set[Atom] = set()
    for part in (part for value in values if not isinstance(value, int) for part in parts_of(value)):
        if isinstance(part, Term):
            symbols |= symbols_of([part])
        elif isinstance(part, Choice):
            symbols.update(*(condition.symbols for condition, _ in part.options))
        elif isinstance(part, Instruction):
            symbols |= symbols_of(field.value for field in part.unknown)
    return frozenset(symbols)


def is_self_contained(value: Value) -> bool:
    """Whether it gives no access to anyone's variables."""
    if isinstance(value, (int, Term)):
        return True
    if isinstance(value, (Spelled, Instruction, Vector)):
        return True
    if isinstance(value, Choice):
        return all(is_self_contained(option) for _, option in value.options if type(option) is not int)
    return not any(isinstance(part, (Place, Pointer, Closure)) for part in parts_of(value))
