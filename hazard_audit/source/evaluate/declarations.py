"""Declares variables, and makes closures."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.source.evaluate.builtin_types import constant, plain
from hazard_audit.source.evaluate.classes import is_foreign_class
from hazard_audit.source.evaluate.conversions import bind_reference, convert, new_variable, of_any_width, runs_unseen
from hazard_audit.source.evaluate.entities import declared_value, local_named
from hazard_audit.source.evaluate.frame import Frame, Locals, evaluates
from hazard_audit.source.evaluate.lifetimes import destroy, needs_destroying, taken_over
from hazard_audit.source.evaluate.objects import construct
from hazard_audit.source.evaluate.parameters import Initialised, has_auto, with_deduced
from hazard_audit.source.evaluate.places import field_of, view
from hazard_audit.source.evaluate.scopes import resolve
from hazard_audit.source.evaluate.static_types import as_declared, type_of, value_type
from hazard_audit.source.evaluate.unknowns import global_place, static_place, unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    GLOBAL,
    UNRESOLVED,
    Argument,
    Arguments,
    Array,
    Callee,
    Cell,
    Closure,
    Pack,
    Place,
    Record,
    Temporary,
    TypeName,
    Value,
    Vector,
    next_serial,
)
from hazard_audit.source.evaluate.variables import is_constant
from hazard_audit.source.syntax import nodes


@evaluates(nodes.Declare)
def _declare(frame: Frame, node: nodes.Declare) -> Value:
    if node.or_else and _names_a_value(frame, node.type.name):
        return frame.evaluate(node.or_else)
    of_type = resolve(frame, node.type)
    if node.is_static and not node.is_constexpr:
        frame.bind(node.name, _static(frame, node, of_type), of_type)
    else:
        frame.bind(node.name, _variable(frame, node, of_type), of_type)
        if node.is_constexpr:
            frame.constants.add(node.name)
    return 0


@evaluates(nodes.Vexing)
def _vexing(frame: Frame, node: nodes.Vexing) -> Value:
    if type(local_named(frame, node.head) or declared_value(frame, node.head)) is not TypeName:
        return frame.evaluate(node.statement)
    for declaration in node.declared:
        frame.evaluate(declaration)
    return frame.evaluate(nodes.Name((node.declared[-1].name,)))  # for a condition


def _names_a_value(frame: Frame, name: nodes.Name | None) -> bool:
    found = name and (local_named(frame, name) or declared_value(frame, name))
    return found is not None and type(found) is not TypeName


def _variable(frame: Frame, node: nodes.Declare, of_type: TypeName) -> Place:
    written, line = node.value, node.line
    if written is None:
        given = (
            unknown_of(frame, of_type, node.name)
            if of_type.span
            else construct(frame, of_type, Arguments([], line), zeroed=False)
        )
        return _owned(frame, new_variable(frame, node.name, of_type, given), line, is_built=True)
    if of_type.span and not of_type.reference:
        return Place(
            Cell(node.name, of_type, frame.value_of(convert(frame, frame.locate(written), of_type, line, written)))
        )
    if (
        type(written) is nodes.Braces
        and not written.type
        and len(written.items) == 1
        and (of_type.reference or has_auto(of_type))
        and of_type.name != "[]"
    ):
        written = written.items[0]
    given = frame.locate(written)
    given = as_declared(frame, given, written) if of_type.reference else given
    if has_auto(of_type):
        of_type = with_deduced(of_type, _deduced(frame, given, written))
    if of_type.name == UNRESOLVED.name and type(either := of_any_width(frame, given)) is Place and either is not given:
        convert(frame, given, of_type, line, written)
        return frame.refer_to(either)
    if not of_type.reference:
        place = new_variable(frame, node.name, of_type, convert(frame, given, of_type, line, written))
        return _owned(frame, place, line, is_built=type(written) is nodes.Braces)
    place = bind_reference(frame, given, of_type, line, written)
    if type(place.cell) is Temporary and place.cell.is_temporary and not frame.types.get(written, ANY_TYPE).reference:
        place.cell.is_temporary = False
        _owned(frame, Place(place.cell), line)
    return place


def _deduced(frame: Frame, given: Argument, written: nodes.Node) -> TypeName:
    value = frame.value_of(given)
    if type(value) is Vector:
        return ANY_TYPE
    if type(value) is Callee:
        return TypeName("*", target=TypeName("()"))
    of_type = value_type(frame, given) if type(given) is Place or type(value) in (Record, Closure) else ANY_TYPE
    return of_type if of_type.name else type_of(frame, written)


def _owned(frame: Frame, place: Place, line: int, is_built: bool = False) -> Place:
    """It ends with the current scope."""
    of_type = place.cell.type
    if needs_destroying(frame, of_type):
        frame.cleanups.append(partial(destroy, frame, place, of_type, line))
    elif is_built and is_foreign_class(of_type):
        frame.cleanups.append(partial(runs_unseen, frame, f"the destructor of {of_type.name}", line, in_sight=False))
    return place


@evaluates(Initialised)
def _initialised(frame: Frame, node: Initialised) -> Argument:
    value = frame.value_of(node.given)
    if node.type.name == UNRESOLVED.name and (either := of_any_width(frame, node.given)) is not node.given:
        return frame.refer_to(either) if type(either) is Place else Place(Cell(node.name, node.type, either))
    if not node.type.is_known and type(value) is not Record:
        return Place(Cell(node.name, node.type, value))
    return _owned(
        frame, new_variable(frame, node.name, node.type, convert(frame, node.given, node.type, node.line)), node.line
    )


def _static(frame: Frame, node: nodes.Declare, of_type: TypeName) -> Argument:
    """It has been initialised by this call or by an earlier one, perhaps from other arguments."""
    if node.is_extern:
        declared = declared_value(frame, nodes.Name((node.name,)))
        return global_place(frame, node.name, node.name, of_type) if declared is None else declared
    first, built, scopes = frame.flow.checkpoint(), [], len(frame.cleanups)

    def build() -> Value:
        built.append(_variable(frame, node, of_type))
        frame.end_expression()
        del frame.cleanups[scopes:]
        return 0

    start, symbols = replace(frame.here(), store=dict(frame.store)), len(frame.symbols)
    build()
    value, of_type = frame.load(built[0]), frame.type_at(built[0])
    has_effects = frame.flow.emitted > first.emitted or any(
        frame.store.get(cell) != each for cell, each in start.store.items()
    )
    if (
        not has_effects
        and len(frame.symbols) == symbols
        and is_constant(built[0].cell)
        and _is_same_at_every_call(frame, node)
    ):
        return Place(Cell(node.name, of_type, value))
    frame.flow.roll_back(first)
    frame.go_to(start)
    if node.value or has_effects:
        is_first = frame.truth(frame.unknown(f"{node.name} is new", 0, 1))
        frame.branch([(is_first, build), (~is_first, lambda: 0)], next_serial())
    frame.expose(value)
    if node.type.reference:
        frame.expose(built[0])
        return view(unknown_of(frame, of_type, node.name, frame.vague), of_type, built[0])
    return frame.refer_to(
        static_place(
            frame, frame.entity, (node, frame.owner, frame.instantiation), node.name, replace(of_type, const=False)
        )
    )


def _is_same_at_every_call(frame: Frame, node: nodes.Declare) -> bool:
    fixed = (
        {each.name for each in frame.entity.template_parameters} | frame.entity.enclosing_parameters | frame.constants
    )
    names = (each for each in nodes.walk(node.value) if type(each) is nodes.Name and each.parts[0] not in fixed)
    return not any(type(frame.locate(each)) is Place for each in names)


@evaluates(nodes.Unpack)
def _unpack(frame: Frame, node: nodes.Unpack) -> Value:
    written = nodes.Type(reference=2 * node.by_reference)
    place = _variable(frame, nodes.Declare("", written, node.value, frame.entity.lines[0]), resolve(frame, written))
    whole = frame.load(place)
    fields = whole.layout.names[whole.layout.bases :] if type(whole) is Record else ()
    has_getters = type(whole) is Record and whole.layout.type.of and "get" in whole.layout.type.of.members
    if has_getters:
        runs_unseen(frame, "the `get` of a structured binding", frame.entity.lines[0])
    for index, name in enumerate(node.names):
        if len(fields) == len(node.names) and all(fields) and not has_getters:
            part = field_of(frame, place, fields[index], None)
        elif type(whole) is Array and len(whole.items) == len(node.names):
            part = place.part(index)
        else:
            value = Vector() if type(whole) is Vector else frame.unknown(name)
            part = view(value, ANY_TYPE, place) if node.by_reference else value
        frame.locals.names[name] = frame.refer_to(part) if type(part) is Place else Place(Cell(name, ANY_TYPE, part))
    return 0


@evaluates(nodes.Lambda)
def _lambda(frame: Frame, node: nodes.Lambda) -> Value:
    scope, this = Locals(frame.locals.as_it_is()), frame.this
    for name in node.copied if node.copied is not None else node.named.difference(node.shared):
        place = frame.locals.find(name)
        if type(place) is Place and place.cell.reach == GLOBAL and (name, place.cell) not in frame.references:
            continue  # a static variable is not captured
        if type(place) is Place and not is_constant(place.cell):
            scope.names[name] = _copy(frame, name, place, node)
        elif type(place) is Pack:
            scope.names[name] = Pack(
                tuple(_copy(frame, name, each, node) if type(each) is Place else each for each in place.items)
            )
    outside, cleanups = frame.locals, len(frame.cleanups)
    for capture in node.captures:
        scope.names[capture.name] = _variable(frame, capture, resolve(frame, capture.type))
    frame.locals = outside
    if this and node.copies_this:
        this = _copy(frame, "this", this, node)
    if len(frame.cleanups) > cleanups:
        frame.cleanups[cleanups:] = [partial(runs_unseen, frame, "the destructor of a capture", node.line)]
        frame.temporaries.append(frame.cleanups[-1])
    return Closure(node, scope, frame.entity, this, frame.owner, frame.references)


def _copy(frame: Frame, name: str, place: Place, node: nodes.Lambda) -> Place:
    of_type, value = plain(frame.type_at(place)), frame.load(place)
    copy = convert(frame, place, of_type, node.line) if type(value) in (Record, Closure) else value
    is_fixed = not node.is_mutable and of_type.name != "()"
    return _owned(
        frame, Place(Cell(name, constant(of_type) if is_fixed else of_type, taken_over(frame, copy))), node.line
    )
