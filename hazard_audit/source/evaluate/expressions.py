"""Evaluates operators, subscripts, members and casts."""

from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import FALSE, TRUE
from hazard_audit.analysis.terms import HIGHEST, Term
from hazard_audit.source.evaluate import arithmetic, sfpi
from hazard_audit.source.evaluate.builtin_types import is_enumeration, plain, promoted
from hazard_audit.source.evaluate.classes import has_copy_constructor, may_run_code
from hazard_audit.source.evaluate.conversions import (
    as_test,
    convert,
    copied_unseen,
    holds,
    may_be_an_object,
)
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.invocation import invoke_unseen
from hazard_audit.source.evaluate.numbers import operate
from hazard_audit.source.evaluate.operators import apply_operator, converted, has_enumeration
from hazard_audit.source.evaluate.places import address_of, element, pointer_to_start, view
from hazard_audit.source.evaluate.static_types import is_written_as_lvalue, target_of, type_of, wrapped
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.unordered import in_any_order
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    UNRESOLVED,
    Argument,
    Arguments,
    Array,
    Callee,
    Cell,
    Choice,
    Closure,
    Device,
    Place,
    Record,
    Spelled,
    TypeName,
    Value,
    Vector,
    next_serial,
)
from hazard_audit.source.syntax import nodes


@evaluates(nodes.Text)
def _text(frame: Frame, node: nodes.Text) -> Value:
    return Spelled(node.text)


@evaluates(nodes.Known)
def _known(frame: Frame, node: nodes.Known) -> Argument:
    value: Argument = node.value
    return value


@evaluates(nodes.Unknown)
def _unknown(frame: Frame, node: nodes.Unknown) -> Value:
    for part in node.parts:
        frame.evaluate(part)
    return frame.vague()


@evaluates(nodes.Free)
def _free(frame: Frame, node: nodes.Free) -> Value:
    return frame.unknown()


@evaluates(nodes.Broken)
def _broken(frame: Frame, node: nodes.Broken) -> Value:
    frame.lose_sight(
        node.reason_code, node.detail, node.line, "unread code", in_sight=True, is_implicit=node.is_implicit
    )
    if node.is_implicit:
        frame.memory_may_change()
    return frame.vague()


def overloaded(frame: Frame, symbol: str, operands: Arguments, node: nodes.Node) -> Argument | None:
    """For operands of which one is an object. None if each has become a number or a pointer, in `operands`."""
    if (result := apply_operator(frame, symbol, operands, node)) is not None:
        return result
    written = list(operands.written)
    for index, given in enumerate(operands.values):
        if type(frame.value_of(given)) is Record:
            result = converted(frame, given, None, operands.line)
            if result is None or type(frame.value_of(result)) is Record:
                return invoke_unseen(frame, f"operator{symbol}", operands, why="is not looked into")
            operands.values[index], written[index] = result, nodes.Known(result, frame.result_type)
    operands.written = written
    return None


@evaluates(nodes.Unary)
def _unary(frame: Frame, node: nodes.Unary) -> Argument:
    symbol, line, written = node.operator, frame.entity.lines[0], node.operand
    if symbol == "*" and frame.this and type(written) is nodes.Name and written.parts == ("this",):
        return frame.this
    given = frame.locate(written)
    value = frame.load(given) if type(given) is Place else given
    if type(value) is Vector and symbol != "&":
        return sfpi.compute(frame, [value], line)
    if type(value) is Record or (
        symbol in frame.program.additions.enumeration_operators and node not in frame.entity.without_enumerations
    ):
        operands = Arguments([given], line, [written])
        if type(value) is Record and symbol not in "&!":
            if (result := overloaded(frame, symbol, operands, node)) is not None:
                return result
            return _unary(frame, nodes.Unary(symbol, operands.written[0] or written))
        if (type(value) is Record or has_enumeration(frame, node, operands)) and (
            result := apply_operator(frame, symbol, operands, node)
        ) is not None:
            return result
    if symbol == "!":
        return (
            int(not value)
            if type(value) is int
            else arithmetic.as_boolean(~frame.truth(as_test(frame, given, written)))
        )
    if symbol == "&":
        if type(given) is Place:
            return address_of(frame, given)
        return (
            value
            if isinstance(value, (Callee, Closure, Device))
            else address_of(frame, constant_place(frame, value, written))
        )
    if may_be_an_object(frame, value, f"operator{symbol}", line, even_if_named=symbol == "*"):
        return unknown_of(frame, UNRESOLVED, "a result", frame.vague)
    if symbol == "*":
        return value if isinstance(value, (Callee, Closure)) else dereference(frame, given, 0, written)
    if symbol == "+":
        return value
    if type(value) is Spelled:
        return Spelled(f"-{value.text}", value.operands)
    result = frame.or_unknown(arithmetic.binary("-", 0 if symbol == "-" else -1, value))
    span = promoted(type_of(frame, written)).span if type(result) is int else None
    return wrapped(frame, result, span) if span else result


def constant_place(frame: Frame, value: Value, written: nodes.Node) -> Place:
    is_unknown = type(value) is Term and arithmetic.is_out_of_sight(value)
    return Place(Cell("a constant", replace(type_of(frame, written), const=not is_unknown), value))


def dereference(frame: Frame, pointer: Argument, index: Value, written: nodes.Node) -> Argument:
    part = element(frame, pointer, index)
    if part is None:
        part = element(frame, pointer, index, target_of(type_of(frame, written)))
    assert part is not None
    return part


@evaluates(nodes.Binary)
def _binary(frame: Frame, node: nodes.Binary) -> Argument:
    symbol = node.operator
    if symbol in ("&&", "||"):
        return _logical(frame, node)
    if node.effects:
        first, second = in_any_order(frame, node, (node.left, node.right), frame.locate)
        left = frame.load(first) if type(first) is Place else first
    else:
        first = frame.locate(node.left)
        left = frame.load(first) if type(first) is Place else first
        second = frame.locate(node.right)
    right = frame.load(second) if type(second) is Place else second
    if (
        type(left) is Record
        or type(right) is Record
        or (symbol in frame.program.additions.enumeration_operators and node not in frame.entity.without_enumerations)
    ):
        operands = Arguments([first, second], node.line, [node.left, node.right])
        if symbol != "," and (type(left) is Record or type(right) is Record):
            if (result := overloaded(frame, symbol, operands, node)) is not None:
                return result
            (left, right), (one, other) = map(frame.value_of, operands.values), operands.written
            inner = nodes.Binary(symbol, one or node.left, other or node.right, node.line)
            frame.types[node] = type_of(frame, inner)
            return operate(frame, left, right, inner)
        if (symbol == "," or has_enumeration(frame, node, operands)) and (
            result := apply_operator(frame, symbol, operands, node)
        ) is not None:
            return result
    if symbol == ",":
        return second
    if type(left) is TypeName and symbol in ("&", "*", "+", "-"):
        return _as_cast(frame, left, second, node)
    if symbol == ".*":
        frame.expose(right)
        return view(frame.vague(), ANY_TYPE, first)
    if type(left) is Array or (symbol == "+" and type(right) is Array):
        left, right = (
            pointer_to_start(frame, given) if type(value) is Array else value
            for given, value in ((first, left), (second, right))
        )
    return operate(frame, left, right, node)


def _as_cast(frame: Frame, to: TypeName, operand: Argument, node: nodes.Binary) -> Argument:
    """`(name) & x` is read as an operation until the name turns out to be a type's."""
    if type(node.right) is nodes.Binary:  # the cast takes only its first operand
        names = (each for each in nodes.walk(node.right) if type(each) is nodes.Name)
        frame.expose(*map(frame.locate, names))
        return frame.vague()
    written = nodes.Unary(node.operator, nodes.Known(operand, type_of(frame, node.right)))
    frame.types[node] = to
    return convert(frame, frame.locate(written), plain(to), node.line, written)


def _logical(frame: Frame, node: nodes.Binary) -> Argument:
    first = frame.locate(node.left)
    left = frame.value_of(first)
    if type(left) is Vector:
        return operate(frame, left, frame.evaluate(node.right), node)
    additions = frame.program.additions
    if (type(left) is Record and additions.defines_operator(f"operator{node.operator}")) or (
        node.operator in additions.enumeration_operators and is_enumeration(type_of(frame, node.left))
    ):
        operands = Arguments([first, frame.locate(node.right)], node.line, [node.left, node.right])
        result = apply_operator(frame, node.operator, operands, node)
        return (
            invoke_unseen(frame, f"operator{node.operator}", operands, why="may be overloaded")
            if result is None
            else result
        )
    test = frame.truth(left if type(left) is int else as_test(frame, first, node.left))
    goes_on, settled = test if node.operator == "&&" else ~test, int(node.operator == "||")

    def right_side() -> Value:
        right = frame.locate(node.right)
        if type(value := frame.value_of(right)) is Vector:
            return value
        return arithmetic.as_boolean(frame.truth(as_test(frame, right, node.right)))

    if goes_on is TRUE or goes_on is FALSE:
        return right_side() if goes_on is TRUE else settled
    return frame.branch([(goes_on, right_side), (~goes_on, lambda: settled)], next_serial())


@evaluates(nodes.Ternary)
def _ternary(frame: Frame, node: nodes.Ternary) -> Argument:
    first = node.if_true or nodes.Known(frame.locate(node.condition), type_of(frame, node.condition))
    test = holds(frame, node.condition if node.if_true else first)
    places: list[Argument] = []

    def arm(written: nodes.Node) -> Value:
        places.append(frame.locate(written))
        return frame.value_of(places[-1])

    if test is TRUE or test is FALSE:
        given = frame.locate(first if test is TRUE else node.if_false)
        value = frame.value_of(given)
    else:
        value = frame.branch([(test, partial(arm, first)), (~test, partial(arm, node.if_false))], next_serial())
        given = (
            view(value, frame.type_at(places[0]), *places)
            if all(type(each) is Place for each in places) and type(places[0]) is Place
            else value
        )
    if (
        type(value) in (int, Choice)
        and not arithmetic.is_within(value, 0, HIGHEST)
        and (span := type_of(frame, node).span)
        and not span[0]
    ):
        return wrapped(frame, value, span)
    if type(value) is Record and type(given) is Place and not (given.cell.is_temporary or is_written_as_lvalue(node)):
        if may_run_code(frame, value.layout.type, has_copy_constructor):
            return copied_unseen(frame, given, "the copy of an arm of `?:`", frame.entity.lines[0])
        return view(value, value.layout.type, given)
    if type(given) is Place and type(value) in (int, Term, Choice):
        one, other = (plain(type_of(frame, each)) for each in (first, node.if_false))
        if is_written_as_lvalue(node) is False or (one.span and other.span and one.span != other.span):
            return value
    return given
