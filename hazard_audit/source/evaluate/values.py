"""What an expression can evaluate to."""

import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, Union, final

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


class Choice(Struct, frozen=True, cache_hash=True):
    """One of several values, each under its condition. The conditions exclude one another."""

    options: tuple[tuple[Condition, "Value"], ...]


class Array(Struct, frozen=True, cache_hash=True):
    items: tuple["Value", ...]


class Pack(Struct, frozen=True):
    items: tuple["Value", ...]


class Record(Struct, frozen=True, cache_hash=True):
    """An object. One whose fields are not followed has a single nameless item, which tells it from other objects."""

    of: Class | None
    names: tuple[str, ...]
    items: tuple["Value", ...]


class Spelled(Struct, frozen=True):
    """A string or a floating-point number."""

    text: str


class TypeName(Struct, frozen=True):
    """`entity` is None for a built-in type, and for one that is out of sight."""

    name: str
    entity: Entity | None = None
    is_known: bool = True
    arguments: tuple["Value", ...] = ()  # of a class template


class Vector(Struct, frozen=True):
    """An sfpi value. `register` is set if it came from `l_reg`; `made_by` if a multiply-add has just computed it."""

    register: Integer | None = None
    is_float: bool = False
    made_by: tuple[Op, int] | None = None


class Device(Struct, frozen=True):
    kind: Literal["dst_reg", "l_reg", "instrn_buffer", "mop_cfg"]


class Cell:
    """A variable. Its value is `initial` until the store says otherwise."""

    __slots__ = ("initial", "name", "serial", "type")

    def __init__(self, name: str, of_type: nodes.Type, initial: "Value") -> None:
        self.name, self.type, self.initial, self.serial = name, of_type, initial, next(_serials)


@final
class Place(Struct, frozen=True):
    """A variable, or a part of one. An index of None is unknown."""

    cell: Cell
    path: tuple[int | None, ...] = ()

    def part(self, index: int | None) -> "Place":
        return Place(self.cell, (*self.path, index))


class Pointer(Struct, frozen=True):
    place: Place

    def moved(self, by: "Value | None") -> "Pointer":
        """Along the array that it points into. By None, to any of its elements."""
        if by == 0 or not self.place.path:
            return self
        *array, index = self.place.path
        return Pointer(
            Place(self.place.cell, (*array, index + by if index is not None and isinstance(by, int) else None))
        )


class Closure(Struct, eq=False):
    node: nodes.Lambda
    scope: "Locals"
    function: Entity
    this: Place | None
    template_arguments: tuple["Value", ...] = ()


class Callee(Struct, frozen=True):
    """A function's name, with every overload that it may stand for."""

    name: nodes.Name
    overloads: tuple[Function, ...]
    template_arguments: tuple["Value", ...] = ()
    class_arguments: tuple["Value", ...] = ()


Value = Union[  # noqa: UP007
    int, Term, Choice, Instruction, Array, Pack, Record, Spelled, TypeName, Vector, Device, Pointer, Closure, Callee
]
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
        inner = value.arguments
    elif isinstance(value, Callee):
        inner = (*value.template_arguments, *value.class_arguments)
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


def is_self_contained(value: Value | Place) -> bool:
    """Whether it gives no access to anyone's variables."""
    if isinstance(value, (int, Term)):
        return True
    if isinstance(value, Choice):
        return all(is_self_contained(option) for _, option in value.options if type(option) is not int)
    return not isinstance(value, Place) and not any(isinstance(part, (Pointer, Closure)) for part in parts_of(value))
