"""Works out what a call expression calls."""

from collections.abc import Sequence
from functools import partial

from hazard_audit.source.evaluate import intrinsics, sfpi
from hazard_audit.source.evaluate.entities import binding_of, declared_value
from hazard_audit.source.evaluate.expressions import element
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.invocation import invoke_closure, invoke_overloads, invoke_unseen
from hazard_audit.source.evaluate.lifetimes import end_temporary
from hazard_audit.source.evaluate.objects import construct, methods_of, object_place
from hazard_audit.source.evaluate.operators import apply_operator, has_operator, operand
from hazard_audit.source.evaluate.overloads import by_argument_types
from hazard_audit.source.evaluate.places import Argument, place_of, value_of
from hazard_audit.source.evaluate.values import (
    Array,
    Callee,
    Choice,
    Closure,
    Device,
    Pack,
    Place,
    Pointer,
    Record,
    TypeName,
    Value,
    Vector,
    next_serial,
)
from hazard_audit.source.syntax import nodes


@evaluates(nodes.Known)
def _known(frame: Frame, node: nodes.Known) -> Value:
    value: Value = node.value
    return value


@evaluates(nodes.Invoke)
def _invoke(frame: Frame, node: nodes.Invoke) -> Value:
    callee = node.callee
    if isinstance(callee, nodes.Member):
        place, arguments = object_place(frame, callee), _arguments(frame, node.arguments)
        result = _method(frame, callee, place, arguments, node.line)
        if isinstance(callee.owner, (nodes.Invoke, nodes.Braces)):
            end_temporary(frame, frame.load(place), node.line)
    elif not isinstance(callee, nodes.Name) or binding_of(frame, callee) is not None:
        target, arguments = frame.evaluate(callee), _arguments(frame, node.arguments)
        if type(target) is Record:
            result = apply_operator(frame, "()", [operand(frame, callee, target), *arguments], node.line)
        else:
            result = call_value(frame, target, arguments, node.line, node.is_statement)
    else:
        arguments = _arguments(frame, node.arguments)
        result = _call_by_name(frame, callee, node, arguments)
    for temporary in (*arguments, result) if node.is_statement else arguments:
        if type(temporary) is Record:
            end_temporary(frame, temporary, node.line)
    return result


def _call_by_name(frame: Frame, callee: nodes.Name, node: nodes.Invoke, arguments: list[Argument]) -> Value:
    line = node.line
    if override := intrinsics.OVERRIDES.get(callee.parts):
        result = override(_use(frame, callee, arguments, line))
        if callee.parts == ("__assembly",):
            _forget_outputs(frame, node)
        return result
    target = None if callee.parts[-1].startswith("__builtin") else declared_value(frame, callee)
    if target is None:
        known = intrinsics.library_call(_use(frame, callee, arguments, line), callee.parts, arguments)
        if known is not None:
            return known
        return invoke_unseen(frame, callee.parts[-1], arguments, line)
    if isinstance(target, Callee) and len(target.overloads) > 1:
        target = by_argument_types(frame, target, node.arguments)
    return call_value(frame, target, arguments, line, node.is_statement)


def _use(frame: Frame, name: nodes.Name, arguments: Sequence[Argument], line: int) -> intrinsics.Use:
    def call(target: Value, values: Sequence[Value]) -> Value:
        return call_value(frame, target, list(values), line)

    values = [value_of(frame, each) for each in arguments]
    return intrinsics.Use(frame, name.parts[-1], frame.evaluate_all(name.template_arguments), values, line, call)


def _forget_outputs(frame: Frame, assembly: nodes.Invoke) -> None:
    outputs = assembly.arguments[1] if len(assembly.arguments) > 1 else None
    for output in outputs.items if isinstance(outputs, nodes.Braces) else ():
        if place := place_of(frame, output):
            frame.forget(place)


def _arguments(frame: Frame, written: Sequence[nodes.Node]) -> list[Argument]:
    """A variable is passed as its place, in case the parameter is a reference."""
    arguments: list[Argument] = []
    for node in written:
        place = place_of(frame, node) if isinstance(node, (nodes.Name, nodes.Member)) else None
        if type(node) is nodes.Index and isinstance(node.index, (nodes.Name, nodes.Number)):
            place = place_of(frame, node)
        if place and None not in place.path:
            arguments.append(place)
        else:
            value = frame.evaluate(node)
            arguments += value.items if type(value) is Pack else (frame.settled(value),)
    return arguments


def call_value(frame: Frame, target: Value, arguments: list[Argument], line: int, may_defer: bool = False) -> Value:
    if isinstance(target, Callee):
        first = target.overloads[0] if target.overloads else None
        own_method = first is not None and first.scope == frame.entity.scope
        return invoke_overloads(frame, target, arguments, frame.this if own_method else None, line, may_defer)
    if isinstance(target, Closure):
        return invoke_closure(frame, target, arguments, line)
    if isinstance(target, TypeName):
        return construct(frame, target, [value_of(frame, each) for each in arguments], (), line)
    if isinstance(target, Choice):
        arms = ((when, partial(call_value, frame, each, arguments, line)) for when, each in target.options)
        return frame.branch(arms, next_serial())
    if isinstance(target, Record):
        return apply_operator(frame, "()", [target, *arguments], line)
    return invoke_unseen(frame, str(target)[:60], arguments, line)


def _method(frame: Frame, member: nodes.Member, place: Place, arguments: list[Argument], line: int) -> Value:
    owner, name = frame.load(place), member.name.parts[-1]
    if member.through_pointer and type(owner) is Record and has_operator(frame, owner, "->"):
        return invoke_unseen(frame, "operator->", [place, *arguments], line, "is not looked into")
    templates = frame.evaluate_all(member.name.template_arguments)
    if isinstance(owner, (Vector, Device)):
        passive = name in ("in_use", "get", "mode")
        return owner if passive else sfpi.compute(frame, [owner, *(value_of(frame, each) for each in arguments)], line)
    if isinstance(owner, Closure):
        return invoke_closure(
            frame, Closure(owner.node, owner.scope, owner.function, owner.this, templates), arguments, line
        )
    if isinstance(owner, Array):
        return _array_method(frame, place, owner, name, [value_of(frame, each) for each in arguments])
    overloads = methods_of(frame, owner.of, name) if isinstance(owner, Record) and owner.of else ()
    overloads = overloads or frame.program.names.methods_named(frame.entity.file.path, name)
    if any(each.is_virtual for each in overloads):
        return invoke_unseen(frame, name, [place, *arguments], line, "is virtual")
    return invoke_overloads(frame, Callee(member.name, overloads, templates), arguments, place, line)


def _array_method(frame: Frame, place: Place, array: Array, name: str, values: Sequence[Value]) -> Value:
    length = len(array.items)
    match name, values:
        case "size", []:
            return length
        case "data" | "begin" | "end", []:
            return Pointer(place.part(length if name == "end" else 0))
        case "front" | "back", []:
            return element(frame, array, 0 if name == "front" else length - 1, 0)
        case "at", [index]:
            return element(frame, array, index, 0)
        case "fill", [value]:
            frame.write(place, Array((value,) * length))
        case _:
            frame.forget(place)
    return frame.unknown()
