"""Declares variables, and builds arrays and objects."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from hazard_audit.source.evaluate.classes import any_part, constructors_of, converting_class, has_initialising_code
from hazard_audit.source.evaluate.frame import Frame, Locals, evaluates
from hazard_audit.source.evaluate.invocation import invoke_overloads
from hazard_audit.source.evaluate.lifetimes import (
    destroy,
    end_temporary,
    needs_destroying,
    note_construction,
    note_copy,
    runs_unseen,
)
from hazard_audit.source.evaluate.places import forget_named, place_of, pointer_to_start
from hazard_audit.source.evaluate.program import Instance
from hazard_audit.source.evaluate.typing_rules import (
    INTEGER_RANGES,
    STANDARD_TYPES,
    class_of,
    convert,
    convert_to,
    resolve_type,
    vector_named,
)
from hazard_audit.source.evaluate.values import (
    Array,
    Callee,
    Cell,
    Closure,
    Place,
    Pointer,
    Record,
    TypeName,
    Value,
    Vector,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Function

_DEEPEST_MEMBER = 4
_LONGEST_FILLED = 64
_ELIDED = (nodes.Braces, nodes.Invoke)


def methods_of(frame: Frame, of: Class, name: str) -> tuple[Function, ...]:
    found = frame.program.names.find(of.file.path, of.scope, (of.name, name))
    return tuple(each for each in found if isinstance(each, Function)) if isinstance(found, tuple) else ()


def construct(
    frame: Frame, of_type: TypeName, items: Sequence[Value], labels: Sequence[str | None], line: int
) -> Value:
    of = class_of(of_type)
    if of_type.arguments:
        note_construction(frame, Array(of_type.arguments), line)
    if of is None:
        if of_type.name in INTEGER_RANGES or vector_named(of_type.name) or (of_type.entity and len(items) <= 1):
            return convert_to(frame, items[0] if items else 0, of_type.name)
        if of_type.name in STANDARD_TYPES and not of_type.entity:
            return _standard_object(frame, of_type, items, line)
        return items[0] if len(items) == 1 else Array(tuple(items))
    if len(items) == 1 and isinstance(items[0], Record) and items[0].of is of:
        note_copy(frame, items[0], line)
        return items[0]
    constructors = tuple(each for each in of.file.entities[of.name] if isinstance(each, Function))
    if not items and any(each.is_defaulted and not each.parameters for each in constructors):
        return _aggregate(frame, of, {}, line, zeroed=False)
    if constructors_of(of):
        place = Place(Cell(of.name, nodes.Type(), _aggregate(frame, of, {}, line, zeroed=False)))
        invoke_overloads(frame, Callee(nodes.Name((of.name,)), constructors), list(items), place, line)
        return frame.load(place)
    names = [field.name for field in of.fields]
    given = {
        label or name: item for item, label, name in zip(items, [*labels, *[None] * len(items)], names, strict=False)
    }
    return _aggregate(frame, of, given, line, zeroed=not constructors)


def _standard_object(frame: Frame, of_type: TypeName, items: Sequence[Value], line: int) -> Value:
    """An `integral_constant` is its value, and an `index_sequence` an array."""
    name, arguments = of_type.name, of_type.arguments
    last = arguments[-1] if arguments else frame.unknown()
    if name == "array":
        element = arguments[0] if arguments else None
        of_objects = isinstance(element, TypeName) and class_of(element)
        if len(items) == 1 and isinstance(items[0], Array):
            items = items[0].items
        if isinstance(element, TypeName) and of_objects:
            items = [
                construct(frame, element, each.items, (), line) if isinstance(each, Array) else each for each in items
            ]
        return _padded(frame, items, last if arguments else None, lambda: frame.unknown() if of_objects else 0)
    if items:
        return items[0]
    if name.startswith("make_"):
        return Array(tuple(range(last))) if isinstance(last, int) and last <= _LONGEST_FILLED else frame.unknown()
    if name.endswith("_sequence"):
        return Array(tuple(each for each in arguments if not isinstance(each, TypeName)))
    return int(name == "true_type") if name.endswith("_type") else last


def _padded(frame: Frame, items: Sequence[Value], length: Value | None, filler: Callable[[], Value]) -> Value:
    """An array of that length, for which only the first items are given."""
    if not isinstance(length, int):
        return Array(tuple(items)) if items or length is None else frame.unknown()
    if length - len(items) > _LONGEST_FILLED:
        return frame.unknown()
    return Array((*items, *(filler() for _ in range(length - len(items)))))


def _aggregate(frame: Frame, of: Class, given: dict[str, Value], line: int, zeroed: bool) -> Value:
    is_given = of.is_plain and len(given) == len(of.fields)
    if not is_given and any_part(frame.program, of, has_initialising_code):
        runs_unseen(frame, "the constructor of a base or a member", line)
    if not of.is_plain or frame.program.active.count(of) > _DEEPEST_MEMBER:
        return Record(of, ("",), (frame.unknown(of.name),))
    inside = Frame(frame.program, of.variables[0] if of.variables else of, Instance(None))
    frame.program.active.append(of)
    items = []
    try:
        for field in of.fields:
            value = given.get(field.name)
            if value is None and field.value is None:
                value = Array(()) if zeroed and not field.type.array else None
            elif value is None and field.value:
                value = inside.evaluate(field.value)
            items.append(frame.unknown(field.name) if value is None else as_type(inside, value, field.type, field.line))
            inside.locals.names[field.name] = items[-1]
    finally:
        frame.program.active.pop()
    frame.symbols += inside.symbols
    if inside.flow.emitted:
        runs_unseen(frame, "the initialiser of a member", line)
    return Record(of, tuple(field.name for field in of.fields), tuple(items))


def as_type(frame: Frame, value: Value, of_type: nodes.Type, line: int) -> Value:
    """Gives a braced list the type that its place calls for."""
    if isinstance(value, Record) and value.of is None and not of_type.array:
        return construct(
            frame, resolve_type(frame, of_type.name), value.items, [name or None for name in value.names], line
        )
    if wanted := converting_class(frame, value, of_type):
        return construct(frame, wanted, [value], (), line)
    if not isinstance(value, Array) or of_type.pointer:
        return convert(frame, value, of_type)
    if of_type.array:
        element = nodes.Type(of_type.name)
        nested = nodes.Type(of_type.name, array=True, extents=of_type.extents[1:])
        is_object = of_type.name is not None and class_of(resolve_type(frame, of_type.name)) is not None
        items = [
            as_type(
                frame, item, nested if nested.extents or (isinstance(item, Array) and not is_object) else element, line
            )
            for item in value.items
        ]
        if is_object:
            note_construction(frame, resolve_type(frame, of_type.name), line)
        if nested.extents and not all(isinstance(item, Array) for item in value.items):
            return frame.unknown()  # without inner braces
        return _padded(
            frame, items, _length(frame, of_type), lambda: frame.unknown() if is_object or nested.extents else 0
        )
    if of_type.name is None or of_type.name.parts[-1] == "auto":
        return value
    return construct(frame, resolve_type(frame, of_type.name), value.items, (), line)


def _length(frame: Frame, array: nodes.Type) -> Value | None:
    return frame.evaluate(array.extents[0]) if array.extents and array.extents[0] else None


@evaluates(nodes.Braces)
def _braces(frame: Frame, node: nodes.Braces) -> Value:
    items = frame.evaluate_all(node.items)
    if node.type:
        return construct(frame, resolve_type(frame, node.type.name), items, node.labels, node.line)
    return Record(None, tuple(label or "" for label in node.labels), items) if any(node.labels) else Array(items)


@evaluates(nodes.Declare)
def _declare(frame: Frame, node: nodes.Declare) -> Value:
    of_type = node.type
    if of_type.reference and node.value and (place := place_of(frame, node.value)):
        frame.locals.names[node.name] = place
        return 0
    if node.value is None or (node.is_static and not of_type.const):
        value = _uninitialised(frame, node)
    else:
        value = frame.evaluate(node.value)
        if type(value) is Record and not of_type.reference and not isinstance(node.value, _ELIDED):
            note_copy(frame, value, node.line)
        value = as_type(frame, value, of_type, node.line)
        if of_type.reference and not of_type.const:
            forget_named(frame, node.value)
        elif isinstance(value, Array) and _decays(frame, node.value, of_type):
            value = pointer_to_start(frame, node.value, value)
    ends = isinstance(value, (Array, Record)) and not node.is_static and needs_destroying(frame, value)
    if of_type.const and not (ends or isinstance(value, Record)):
        frame.constant_types[node.name] = of_type
        frame.locals.names[node.name] = value
        return 0
    place = frame.locals.names[node.name] = Place(Cell(node.name, of_type, value))
    if ends:
        # A reference may or may not be all that keeps its object alive.
        ending = partial(end_temporary, frame, value) if of_type.reference else partial(destroy, frame, place)
        frame.cleanups.append(partial(ending, node.line))
    return 0


def _decays(frame: Frame, array: nodes.Node, to: nodes.Type) -> bool:
    if to.array or not isinstance(array, (nodes.Name, nodes.Member)):
        return False
    place = place_of(frame, array)
    return to.pointer or (to.name is None and place is not None and place.cell.type.array)


def _uninitialised(frame: Frame, node: nodes.Declare) -> Value:
    if node.type.pointer:
        return frame.unknown(node.name)
    of_type = resolve_type(frame, node.type.name)
    note_construction(frame, of_type if node.is_static else Array(of_type.arguments), node.line)
    if node.is_static:
        return frame.unknown(node.name)
    if node.type.array or of_type.name == "array":
        length = _length(frame, node.type) if node.type.array else (of_type.arguments or (None,))[-1]
        if isinstance(length, int) and not vector_named(of_type.name):
            element = nodes.Type(node.type.name, array=len(node.type.extents) > 1, extents=node.type.extents[1:])
            declared = replace(node, type=element if node.type.array else nodes.Type())
            return _padded(frame, (), length, partial(_uninitialised, frame, declared))
        return vector_named(of_type.name) or frame.unknown(node.name)
    if of := class_of(of_type):
        if constructors_of(of):
            return construct(frame, of_type, (), (), node.line)
        return _aggregate(frame, of, {}, node.line, zeroed=False)
    return vector_named(of_type.name) or frame.unknown(node.name)


@evaluates(nodes.Unpack)
def _unpack(frame: Frame, node: nodes.Unpack) -> Value:
    place = place_of(frame, node.value) if node.by_reference else None
    whole = frame.load(place) if place else frame.evaluate(node.value)
    items = whole.items if isinstance(whole, (Array, Record)) and len(whole.items) == len(node.names) else None
    for index, name in enumerate(node.names):
        value = items[index] if items else Vector() if isinstance(whole, Vector) else frame.unknown(name)
        frame.locals.names[name] = place.part(index) if place and items else Place(Cell(name, nodes.Type(), value))
    return 0


@evaluates(nodes.Lambda)
def _lambda(frame: Frame, node: nodes.Lambda) -> Value:
    scope = Locals(frame.locals)
    visible: dict[str, Value | Place] = {}
    outer: Locals | None = frame.locals
    while outer is not None:
        visible, outer = outer.names | visible, outer.outer
    for name in [each for each in visible if each not in node.shared] if node.copied is None else node.copied:
        if isinstance(place := visible.get(name), Place):
            scope.names[name] = Place(Cell(name, place.cell.type, frame.load(place)))
    outside, frame.locals = frame.locals, scope
    for capture in node.captures:
        frame.evaluate(capture)
    frame.locals = outside
    return Closure(node, scope, frame.entity, frame.this)


def object_place(frame: Frame, node: nodes.Member) -> Place:
    """Where the object of a method call is. A temporary gets a place of its own."""
    if not node.through_pointer and (place := place_of(frame, node.owner)) and None not in place.path:
        return place
    value = frame.evaluate(node.owner)
    return value.place if isinstance(value, Pointer) else Place(Cell("this", nodes.Type(), value))
