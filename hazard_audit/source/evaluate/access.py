"""Evaluates subscripts, members and casts."""

from hazard_audit.analysis import limits
from hazard_audit.analysis.terms import Term
from hazard_audit.isa.units import CONFIG_LOAD
from hazard_audit.source.evaluate import core_events, sfpi
from hazard_audit.source.evaluate.builtin_types import LOCAL, plain
from hazard_audit.source.evaluate.classes import as_class, lineage
from hazard_audit.source.evaluate.conversions import (
    convert,
    may_be_an_object,
    reinterpreted,
    retyped,
)
from hazard_audit.source.evaluate.entities import found_value
from hazard_audit.source.evaluate.expressions import dereference, overloaded
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.invocation import invoke_unseen
from hazard_audit.source.evaluate.objects import construct
from hazard_audit.source.evaluate.operators import apply_operator
from hazard_audit.source.evaluate.places import as_place, field_of, view
from hazard_audit.source.evaluate.scopes import members, resolve, resolve_name
from hazard_audit.source.evaluate.static_types import as_declared, type_of, value_type
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    ANYWHERE,
    UNRESOLVED,
    Argument,
    Arguments,
    Array,
    Choice,
    Device,
    Outside,
    Place,
    Pointer,
    Record,
    TypeName,
    Vector,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Variable


@evaluates(nodes.Index)
def _index(frame: Frame, node: nodes.Index) -> Argument:
    if frame.program.kernels and (supplied := frame.program.kernels.host.element(frame, node)) is not None:
        return supplied
    owner, position = frame.locate(node.owner), frame.locate(node.index)
    value, index = frame.value_of(owner), frame.value_of(position)
    if type(value) is Device and value.kind in ("dst_reg", "l_reg"):
        return (
            sfpi.load(frame, node.line) if value.kind == "dst_reg" else Vector(sfpi.bound_register(frame, index), True)
        )
    if type(value) is Record or type(index) is Record:
        operands = Arguments([owner, position], node.line, [node.owner, node.index])
        if (result := overloaded(frame, "[]", operands, node)) is not None:
            return result
        return dereference(
            frame, operands.values[0], frame.value_of(operands.values[1]), operands.written[0] or node.owner
        )
    if isinstance(index, (Array, Pointer)):
        return dereference(frame, position, value, node.index)
    if config := core_events.as_config(frame, value, node.index):
        core_events.note(frame, CONFIG_LOAD, node.line)
        return dereference(frame, config, index, node.owner)
    if may_be_an_object(frame, value, "operator[]", node.line, even_if_named=True):
        return unknown_of(frame, UNRESOLVED, "an element", frame.vague)
    return value if type(value) is Vector else dereference(frame, owner, index, node.owner)


def object_of(frame: Frame, node: nodes.Member) -> Argument:
    """What stands before the `.`, or what that before the `->` leads to."""
    written = node.owner
    if not node.through_pointer:
        return as_declared(frame, frame.locate(written), written)
    if frame.this and type(written) is nodes.Name and written.parts == ("this",):
        return frame.this
    owner, line = frame.locate(written), frame.entity.lines[0]
    for _ in range(limits.NESTING):
        if type(frame.value_of(owner)) is not Record:
            break
        operands = Arguments([owner], line, [written])
        result = apply_operator(frame, "->", operands)
        owner = invoke_unseen(frame, "operator->", operands) if result is None else result
        written = nodes.Known(owner, frame.result_type)
    may_be_an_object(frame, frame.value_of(owner), "operator->", line)
    return dereference(frame, owner, 0, written)


@evaluates(nodes.Member)
def _member(frame: Frame, node: nodes.Member) -> Argument:
    holder = object_of(frame, node)
    if node.is_static and type(frame.value_of(holder)) is not Record:
        return holder  # an `integral_constant` is evaluated as its value
    return member_of(frame, holder, node.name)


def class_named(frame: Frame, record: Record, name: nodes.Name) -> TypeName:
    """Where a member is looked for: in `Base` for `object.Base::member`."""
    if len(name.parts) == 1:
        return record.layout.type
    written = name.qualifier
    inherited = (each for each in lineage(frame, record.layout.type) if (each.name,) == written.parts)
    return (None if written.template_arguments else next(inherited, None)) or plain(resolve_name(frame, written))


def part_named(frame: Frame, holder: Argument, name: nodes.Name) -> Argument:
    """The base of an object that `Base::member` lies in. Another of its bases may have the member too."""
    record = frame.value_of(holder)
    if len(name.parts) == 1 or type(record) is not Record:
        return holder
    return as_class(frame, as_place(holder), class_named(frame, record, name)) or holder


def member_of(frame: Frame, holder: Argument, name: nodes.Name) -> Argument:
    owner, last = frame.value_of(holder), name.parts[-1]
    if type(owner) is Record:
        if len(name.parts) == 1 and last in owner.layout.names:
            return field_of(frame, holder, last, None)
        options = members(frame, class_named(frame, owner, name), last)
        if len(options) != 1:
            return view(frame.vague(last), ANY_TYPE, holder)
        entity, declared_in = options[0][1][0]
        if isinstance(entity, Variable) and not entity.declaration.is_static:
            return field_of(frame, part_named(frame, holder, name), last, declared_in)
        value = found_value(frame, name, options[0][1])
        return frame.unknown(last) if value is None else value
    if type(owner) is int and last == "value":
        return owner
    if type(owner) is Array and last in ("first", "second") and len(owner.items) == 2:
        return holder.part(int(last == "second")) if type(holder) is Place else owner.items[last == "second"]
    if type(owner) is Choice:
        return view(
            frame.chosen([(when, frame.value_of(member_of(frame, each, name))) for when, each in owner.options]),
            ANY_TYPE,
            holder,
        )
    if _may_hold_references(frame, holder):
        return Place(Outside(last, ANY_TYPE, frame.vague(last), ANYWHERE, None))
    return field_of(frame, holder, last, None)


def _may_hold_references(frame: Frame, holder: Argument) -> bool:
    """For an object whose members are not followed."""
    of_type = value_type(frame, holder)
    return of_type.name.startswith(LOCAL) or any(
        type(each) is TypeName and each.reference for each in of_type.arguments
    )


@evaluates(nodes.Cast)
def _cast(frame: Frame, node: nodes.Cast) -> Argument:
    name, written = node.type.name, node.operand
    if (
        name
        and type(written) is nodes.Unary
        and written.operator in "+-*&"
        and not (node.type.pointer or node.type.reference)
        and not name.parts[-1].endswith("_t")
        and type(frame.evaluate(name)) is not TypeName
    ):
        # `(count) - 1` parses as a cast of `-1`.
        product = nodes.Binary(written.operator, name, written.operand, node.line)
        value = frame.locate(product)
        frame.types[node] = type_of(frame, product)
        return value
    return cast(frame, frame.locate(written), resolve(frame, node.type), node.line, written)


def cast(frame: Frame, given: Argument, to: TypeName, line: int, written: nodes.Node | None) -> Argument:
    if to.name == "void":
        core_events.discard_load(frame, line)
        return 0
    if to.reference and type(given) is Place:
        return retyped(frame, given, to) or reinterpreted(frame, given, to)
    if to.of and type(frame.value_of(given)) is not Term:
        return construct(frame, to, Arguments([given], line, [written]))
    return convert(frame, given, plain(to), line, written)
