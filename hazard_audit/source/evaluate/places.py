"""Which variable, or part of one, an expression names or points to."""

from collections.abc import Iterable

from hazard_audit.source.evaluate.entities import binding_of
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.values import Array, Cell, Place, Pointer, Record, Value, parts_of
from hazard_audit.source.syntax import nodes

Argument = Value | Place


def value_of(frame: Frame, argument: Argument) -> Value:
    return frame.settled(frame.load(argument)) if type(argument) is Place else argument


def place_of(frame: Frame, node: nodes.Node) -> Place | None:
    """None for memory and for constants, and then nothing in the expression has been evaluated."""
    if isinstance(node, nodes.Name):
        bound = binding_of(frame, node)
        return bound if isinstance(bound, Place) else None
    if isinstance(node, nodes.Unary) and node.operator == "*":
        pointer = _pointer(frame, node.operand)
        return pointer.place if pointer else None
    if isinstance(node, nodes.Index):
        pointer = _pointer(frame, node.owner)
        return pointer.moved(frame.settled(frame.evaluate(node.index))).place if pointer else None
    if isinstance(node, nodes.Member):
        owner = place_of(frame, nodes.Unary("*", node.owner) if node.through_pointer else node.owner)
        if owner:
            record, name = frame.load(owner), node.name.parts[-1]
            return owner.part(record.names.index(name) if isinstance(record, Record) and name in record.names else None)
    return None


def _pointer(frame: Frame, node: nodes.Node) -> Pointer | None:
    value: Argument | None
    if isinstance(node, (nodes.Assign, nodes.Binary)):
        start = node.target if isinstance(node, nodes.Assign) else node.left
        is_pointer = isinstance(start, nodes.Name) and _pointer(frame, start)
        value = frame.evaluate(node) if is_pointer else None
    elif place := place_of(frame, node):
        value = frame.load(place)
        if isinstance(value, Array) or (None in place.path and place.cell.type.array):
            return Pointer(place.part(0))
    else:
        value = binding_of(frame, node) if isinstance(node, nodes.Name) else None
    return value if isinstance(value, Pointer) else None


def pointer_to_start(frame: Frame, node: nodes.Node, array: Array) -> Pointer:
    """What the array that the expression gave decays to."""
    place = place_of(frame, node) if isinstance(node, (nodes.Name, nodes.Member)) else None
    return Pointer((place or Place(Cell("", nodes.Type(), array))).part(0))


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


def forget_named(frame: Frame, target: nodes.Node) -> None:
    """For a write to something that is no single variable, such as `(a ? b : c)` or what a call returns."""
    if isinstance(target, nodes.Ternary):
        candidates = [target.if_true, target.if_false]
    elif isinstance(target, nodes.Invoke):
        candidates = [target.callee.owner] if isinstance(target.callee, nodes.Member) else list(target.arguments)
    else:
        return
    for node in candidates:
        if place := place_of(frame, node):
            frame.forget(place)
        else:
            forget_named(frame, node)
