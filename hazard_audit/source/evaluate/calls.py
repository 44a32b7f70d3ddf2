"""Works out what a call expression calls."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate import intrinsics, sfpi
from hazard_audit.source.evaluate.access import cast, class_named, member_of, object_of, part_named
from hazard_audit.source.evaluate.classes import has_assignment, has_constructor, may_run_code, methods, only_templates
from hazard_audit.source.evaluate.conversions import convert
from hazard_audit.source.evaluate.dispatch import either, invoke_overloads
from hazard_audit.source.evaluate.entities import declared_value, local_named
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.invocation import OUT_OF_SIGHT, invoke_closure, invoke_unseen, types_of
from hazard_audit.source.evaluate.objects import arguments_of, construct
from hazard_audit.source.evaluate.operators import apply_operator, returned
from hazard_audit.source.evaluate.overloads import associated_types
from hazard_audit.source.evaluate.places import address_of, as_place, element
from hazard_audit.source.evaluate.unordered import in_any_order
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    Argument,
    Arguments,
    Array,
    Callee,
    Choice,
    Closure,
    Device,
    Place,
    Record,
    TypeName,
    Value,
    Vector,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.lower_expressions import has_effects
from hazard_audit.source.syntax.usings import OPENS_LLTT


@evaluates(nodes.Invoke)
def _invoke(frame: Frame, node: nodes.Invoke) -> Argument:
    callee = node.callee
    if type(callee) is nodes.Member:
        result = _method(frame, callee, object_of(frame, callee), _arguments(frame, node))
    elif type(callee) is not nodes.Name or local_named(frame, callee) is not None:
        result = call_value(frame, frame.locate(callee), _arguments(frame, node))
    else:
        result = _call_by_name(frame, callee, node)
    if not node.is_statement:
        frame.types[node] = frame.result_type
    return returned(frame, result, node.line) if type(result) is Record else result


def _arguments(frame: Frame, node: nodes.Invoke) -> Arguments:
    written = node.arguments
    if node.effects:
        each_one = in_any_order(frame, node, written, lambda each: arguments_of(frame, [each], node.line))
        values, sources = (
            [value for each in each_one for value in each.values],
            [source for each in each_one for source in each.written],
        )
        arguments = Arguments(values, node.line, sources)
    else:
        arguments = arguments_of(frame, written, node.line)
    arguments.may_defer, frame.result_type = node.is_statement, ANY_TYPE
    return arguments


def _call_by_name(frame: Frame, name: nodes.Name, node: nodes.Invoke) -> Argument:
    last = name.parts[-1]
    if last == "__builtin_constant_p":
        return intrinsics.is_constant_to_the_compiler(frame, node)
    if frame.program.kernels and (supplied := frame.program.kernels.call(frame, name, node)) is not None:
        return supplied
    if last == "static_cast" and name.template_arguments:  # the grammar takes one in a template's arguments for a call
        return call_value(frame, frame.evaluate(name.template_arguments[0]), _arguments(frame, node))
    if _may_be_a_macro(frame, name, node):
        drops = frame.perhaps()
        unused = partial(invoke_unseen, frame, last, Arguments([], node.line))
        return either(frame, [(drops, unused), (~drops, lambda: invoke_unseen(frame, last, _arguments(frame, node)))])
    arguments = _arguments(frame, node)
    if (override := intrinsics.OVERRIDES.get(name.parts)) and intrinsics.is_as_modelled(frame, name):
        result = override(_use(frame, name, arguments))
        if last == "__assembly":
            _forget_outputs(frame, arguments)
        return result
    target = None if last.startswith("__builtin") else declared_value(frame, name)
    if (override := intrinsics.OVERRIDES.get(("lltt", last))) and _is_from_lltt(frame, target):
        return override(_use(frame, name, arguments))
    is_open = (
        (name.is_imported or (len(name.parts) == 1 and not name.is_global))
        and not name.is_bracketed
        and arguments.values
    )
    if is_open and (target is None or (type(target) is Callee and not target.owners)):
        types = _types_that_bring_functions(frame, last, target, arguments)
        known_ones = target.overloads if target else ()
        if any(map(_is_open, types)) and frame.program.additions.is_overloaded_for_types(last, known_ones):
            return invoke_unseen(frame, last, arguments, why="depends on a type")
        target = _with_associated(frame, name, target, types)
    if target is None:
        known = intrinsics.library_call(_use(frame, name, arguments), name.parts)
        if known is not None:
            return known
        return invoke_unseen(frame, last, arguments)
    if type(target) is Callee or (
        type(target) is Choice and all(type(each) is Callee and each.name == last for _, each in target.options)
    ):
        if frame.program.names.has_garbled_overload(frame.entity.file.path, last):
            return invoke_unseen(frame, last, arguments, frame.this, "has a declaration that does not parse")
        return invoke_overloads(frame, target, arguments, frame.this, is_qualified=len(name.parts) > 1)
    return call_value(frame, target, arguments)


def _may_be_a_macro(frame: Frame, name: nodes.Name, node: nodes.Invoke) -> bool:
    """One that is out of sight, which need not evaluate its arguments."""
    last = name.parts[-1]
    if len(name.parts) > 1 or not (last.isupper() or last == "assert"):
        return False
    does_something = any(type(each) is nodes.Word or has_effects(each) for each in node.arguments)
    return does_something and declared_value(frame, name) is None


def _is_from_lltt(frame: Frame, target: Argument | None) -> bool:
    """For a name that a `using` or an alias may have brought in. The compiler's header is seldom in sight."""
    if target is None:
        return frame.program.names.is_written("lltt", OPENS_LLTT.pattern)
    return type(target) is Callee and all(each.scope == ("lltt",) for each in target.overloads)


def _types_that_bring_functions(
    frame: Frame, name: str, found: Callee | None, arguments: Arguments
) -> Sequence[TypeName]:
    """The arguments' types, unless they cannot add to what the name means where it stands."""
    kinds = [type(frame.value_of(each)) for each in arguments.values]
    if found is None:
        return () if Vector in kinds else types_of(frame, arguments)
    is_generic = frame.entity.has_type_parameters or (frame.owner is not None and frame.owner.is_generic)
    if is_generic or Record in kinds or frame.program.names.has_namesakes(frame.entity.file.path, name):
        return types_of(frame, arguments)
    return ()


def _is_open(of_type: Value) -> bool:
    if type(of_type) is not TypeName:
        return False
    return bool(of_type.name and not of_type.is_known) or any(map(_is_open, (of_type.target or 0, *of_type.arguments)))


def _with_associated(frame: Frame, name: nodes.Name, found: Callee | None, types: Sequence[TypeName]) -> Callee | None:
    """Argument-dependent look-up: adds the functions that stand beside the types."""
    last, known = name.parts[-1], found.overloads if found else ()
    associated = associated_types(frame, types) if types else ()
    others = frame.program.additions.beside(associated, last, frame.entity.file.path, frame.build) if associated else ()
    added = tuple(each for each in others if each not in known)
    if not added:
        return found
    return (
        replace(found, added=tuple(dict.fromkeys((*found.added, *added))))
        if found
        else Callee(last, (), frame.evaluate_all(name.template_arguments), (), added)
    )


def _use(frame: Frame, name: nodes.Name, arguments: Arguments) -> intrinsics.Use:
    def call(target: Argument, values: Sequence[Argument]) -> Argument:
        return call_value(frame, target, Arguments(list(values), arguments.line))

    values, templates = list(map(frame.value_of, arguments.values)), frame.evaluate_all(name.template_arguments)
    return intrinsics.Use(frame, name.parts[-1], templates, values, arguments, arguments.line, call)


def _forget_outputs(frame: Frame, arguments: Arguments) -> None:
    outputs = arguments.values[1] if len(arguments.values) > 1 else None
    listed = getattr(outputs.cell, "listed", None) if type(outputs) is Place else None
    frame.forget_reachable(*(each for each in (listed.values if listed else ()) if type(each) is Place))


def call_value(frame: Frame, given: Argument, arguments: Arguments) -> Argument:
    target = frame.value_of(given)
    if type(target) is Callee:
        return invoke_overloads(frame, target, replace(arguments, through_pointer=True), frame.this)
    if type(target) is Closure:
        return invoke_closure(frame, target, arguments)
    if type(target) is TypeName:
        if len(arguments.values) == 1:
            result = cast(frame, arguments.values[0], target, arguments.line, next(iter(arguments.written), None))
        else:
            result = construct(frame, target, arguments)
        frame.result_type = target
        return result
    if type(target) is Choice:
        arguments = replace(arguments, may_defer=False)
        return either(frame, [(when, partial(call_value, frame, each, arguments)) for when, each in target.options])
    if type(target) is Record:
        operands = Arguments([given, *arguments.values], arguments.line, [None, *arguments.written])
        called = apply_operator(frame, "()", operands)
        return invoke_unseen(frame, "operator()", operands, why="is not looked into") if called is None else called
    return invoke_unseen(
        frame, str(target)[:60] if type(target) is Term else "a pointer", arguments, why="may lead anywhere"
    )


def _method(frame: Frame, member: nodes.Member, holder: Argument, arguments: Arguments) -> Argument:
    owner, name = frame.value_of(holder), member.name.parts[-1]
    templates = frame.evaluate_all(member.name.template_arguments)
    if isinstance(owner, (Vector, Device)):
        passive = name in ("in_use", "get", "mode")
        if frame.program.kernels and arguments.values:
            frame.program.kernels.host.chose_modifier(frame, name, frame.value_of(arguments.values[0]), arguments.line)
        return (
            owner if passive else sfpi.compute(frame, [owner, *map(frame.value_of, arguments.values)], arguments.line)
        )
    if type(owner) is Closure:
        return invoke_closure(frame, replace(owner, template_arguments=templates), arguments)
    place = as_place(holder)
    if type(owner) is Array:
        return _array_method(frame, place, owner, name, arguments)
    if type(owner) is not Record:
        of_type = frame.program.objects.get(owner) if type(owner) is Term else None
        return invoke_unseen(
            frame, name, arguments, place, "depends on a type" if of_type and not of_type.is_known else OUT_OF_SIGHT
        )
    if callee := methods(frame, class_named(frame, owner, member.name), name, templates):
        callee = only_templates(callee) if member.name.template_arguments == () and type(callee) is Callee else callee
        this = part_named(frame, place, member.name)
        return invoke_overloads(frame, callee, arguments, as_place(this), is_qualified=len(member.name.parts) > 1)
    field = member_of(frame, place, member.name)
    if type(frame.value_of(field)) is Term:
        return invoke_unseen(frame, name, arguments, place)
    return call_value(frame, field, arguments)


def _array_method(frame: Frame, place: Place, array: Array, name: str, arguments: Arguments) -> Argument:
    length = len(array.items)
    match name, arguments.values:
        case "size", []:
            return length
        case "data" | "begin" | "end" | "cbegin" | "cend", []:
            return address_of(frame, place.part(length if name.endswith("end") else 0))
        case "front" | "back", []:
            return place.part(0 if name == "front" else length - 1)
        case "at", [index]:
            return element(frame, place, frame.value_of(index), ANY_TYPE) or 0
        case "fill", [value] if not may_run_code(frame, frame.type_at(place), has_assignment):
            item: Value = frame.value_of(convert(frame, value, frame.type_at(place.part(0)), arguments.line))
            frame.write(place, Array((item,) * length))
        case _:
            if any(may_run_code(frame, frame.type_at(place), each) for each in (has_assignment, has_constructor)):
                return invoke_unseen(frame, name, arguments, place, "is not looked into")
            frame.expose(place, *arguments.values)
            frame.memory_may_change()
    return frame.vague()
