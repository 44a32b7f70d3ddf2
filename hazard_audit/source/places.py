"""Which variable, or part of one, an expression names or points to."""

from collections.abc import Iterable

from hazard_audit.source import syntax
from hazard_audit.source.entities import binding_of
from hazard_audit.source.frame import Frame
from hazard_audit.source.values import Array, Cell, Place, Pointer, Record, Value, parts_of

Argument = Value | Place


def value_of(frame: Frame, argument: Argument) -> Value:
    return frame.settled(frame.load(argument)) if type(argument) is Place else argument


def place_of(frame: Frame, node: syntax.Node) -> Place | None:
    """None for memory and for constants, and then nothing in the expression has been evaluated."""
    if isinstance(node, syntax.Name):
        bound = binding_of(frame, node)
        return bound if isinstance(bound, Place) else None
    if isinstance(node, syntax.Unary) and node.operator == "*":
        pointer = _pointer(frame, node.operand)
        return pointer.place if pointer else None
    if isinstance(node, syntax.Index):
        pointer = _pointer(frame, node.owner)
        return pointer.moved(frame.settled(frame.evaluate(node.index))).place if pointer else None
    if isinstance(node, syntax.Member):
        owner = place_of(frame, syntax.Unary("*", node.owner) if node.through_pointer else node.owner)
        if owner:
            record, name = frame.load(owner), node.name.parts[-1]
            return owner.part(record.names.index(name) if isinstance(record, Record) and name in record.names else None)
    return None


def _pointer(frame: Frame, node: syntax.Node) -> Pointer | None:
    value: Argument | None
    if isinstance(node, (syntax.Assign, syntax.Binary)):
        start = node.target if isinstance(node, syntax.Assign) else node.left
        is_pointer = isinstance(start, syntax.Name) and _pointer(frame, start)
        value = frame.evaluate(node) if is_pointer else None
    elif place := place_of(frame, node):
        value = frame.load(place)
        if isinstance(value, Array) or (None in place.path and place.cell.type.array):
            return Pointer(place.part(0))
    else:
        value = binding_of(frame, node) if isinstance(node, syntax.Name) else None
    return value if isinstance(value, Pointer) else None


def pointer_to_start(frame: Frame, node: syntax.Node, array: Array) -> Pointer:
    """What the array that the expression gave decays to."""
    place = place_of(frame, node) if isinstance(node, (syntax.Name, syntax.Member)) else None
    return Pointer((place or Place(Cell("", syntax.Type(), array))).part(0))


def forget_arguments(frame: Frame, arguments: Iterable[Argument]) -> None:
    """Whatever was passed by reference, or may have been, has an unknown value from here on."""
    for argument in arguments:
        pointers = [part for part in parts_of(value_of(frame, argument)) if isinstance(part, Pointer)]
        for pointer in pointers:
            frame.forget(pointer.moved(None).place if _is_element(frame, pointer.place) else pointer.place)
        if isinstance(argument, Place) and not pointers:
            frame.forget(argument)


def _is_element(frame: Frame, place: Place) -> bool:
    return bool(place.path) and isinstance(frame.load(Place(place.cell, place.path[:-1])), Array)


def forget_named(frame: Frame, target: syntax.Node) -> None:
    """For a write to something that is no single variable, such as `(a ? b : c)` or what a call returns."""
    if isinstance(target, syntax.Ternary):
        candidates = [target.if_true, target.if_false]
    elif isinstance(target, syntax.Invoke):
        candidates = [target.callee.owner] if isinstance(target.callee, syntax.Member) else list(target.arguments)
    else:
        return
    for node in candidates:
        if place := place_of(frame, node):
            frame.forget(place)
        else:
            forget_named(frame, node)
