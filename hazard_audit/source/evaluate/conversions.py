"""Gives a value the type of the variable, the parameter or the result that it initialises."""

from msgspec.structs import replace

from hazard_audit.analysis.conditions import Condition
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Term, derive
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.builtin_types import BOOL, FLOATING, INT_SPAN, UNSIGNED_SPAN, plain, vector_named
from hazard_audit.source.evaluate.classes import as_class
from hazard_audit.source.evaluate.frame import Frame, Locals
from hazard_audit.source.evaluate.places import as_place, device_at, in_memory, pointer_to_start, view
from hazard_audit.source.evaluate.static_types import exact, wrapped
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    UNRESOLVED,
    Argument,
    Array,
    Callee,
    Cell,
    Choice,
    Closure,
    Device,
    Place,
    Pointer,
    Record,
    Spelled,
    Temporary,
    TypeName,
    Value,
    Vector,
)
from hazard_audit.source.evaluate.variables import is_constant
from hazard_audit.source.syntax import nodes

REFERRING = ("std::span", "std::reference_wrapper")


class Construction(nodes.Node):
    """Evaluates to a new object or array, or to what an object's conversion function gives."""

    given: Argument
    to: TypeName
    line: int
    written: nodes.Node | None


def runs_unseen(frame: Frame, what: str, line: int, in_sight: bool = True) -> None:
    frame.lose_sight(
        "unresolved-call", f"{what} follows, which is not looked into", line, what, in_sight, is_implicit=True
    )
    frame.memory_may_change()


def copied_unseen(frame: Frame, original: Argument, what: str, line: int) -> Value:
    """By code that may make something else of it, and change the original."""
    runs_unseen(frame, what, line)
    if type(original) is Place:
        frame.forget(original, frame.vague)
    return frame.scrambled(frame.value_of(original), ANY_TYPE, "a copy", frame.vague)


def referring_to(frame: Frame, name: str, *given: Argument) -> Value:
    """An object that is not followed, any use of which may change these."""
    lists = (each.cell.listed for each in given if type(each) is Place and type(each.cell) is Temporary)
    frame.expose(*given, *(each for listed in lists if listed for each in listed.values))
    return unknown_of(frame, TypeName(name, is_known=False), name, frame.vague)


def may_be_an_object(frame: Frame, value: Value, what: str, line: int, even_if_named: bool = False) -> bool:
    """If so, sight is lost. A type that is out of sight is taken for a number's, unless the use shows otherwise."""
    of_type = frame.program.objects.get(value) if type(value) is Term else None
    if of_type is None or (of_type.is_known and not even_if_named):
        return False
    runs_unseen(frame, f"{what} of {of_type.name}", line, in_sight=not of_type.is_known)
    return True


def holds(frame: Frame, node: nodes.Node) -> Condition:
    """When the expression is true."""
    given = frame.locate(node)
    return frame.truth(given if type(given) is int else as_test(frame, given, node))


def as_test(frame: Frame, given: Argument, node: nodes.Node) -> Value:
    value = frame.load(given) if type(given) is Place else given
    if type(value) is Record:
        return frame.evaluate(Construction(given, BOOL, frame.entity.lines[0], node))
    if type(value) is Term and may_be_an_object(frame, value, "a conversion", frame.entity.lines[0]):
        return frame.vague()
    return exact(frame, value, node)


def convert(frame: Frame, given: Argument, to: TypeName, line: int, written: nodes.Node | None = None) -> Argument:
    """An object that it builds is given as its temporary place. Anything else is a value."""
    value = frame.load(given) if type(given) is Place else given
    span = to.span
    if type(value) is int and span:
        return (
            value
            if span[0] <= value <= span[1]
            else int(value != 0)
            if to.name == "bool"
            else wrapped(frame, value, span)
        )
    if to.name in REFERRING:
        return referring_to(frame, to.name, given)
    if type(value) is Closure and (to.name == "std::function" or (to.name == "*" and value.node.is_generic)):
        value, given = replace(copy_of_closure(frame, value), has_other_types=True), 0
    if to.of or type(value) is Record or (type(value) is Array and not _decays(frame, given, to)):
        return frame.locate(Construction(given, to, line, written))
    if span:
        return _as_integer(frame, value, to, span, line, written)
    name = to.name
    if name == "*":
        return _as_pointer(frame, given, value, to)
    if name[:1] == "v" and (vector := vector_named(name)):
        return Vector(value.register, vector.is_float, value.made_by) if type(value) is Vector else vector
    if name in FLOATING:
        return _as_floating(frame, exact(frame, value, written) if written else value)
    if name and not to.is_known and frame.program.objects.get(value) is None:  # type: ignore[arg-type]
        runs_unseen(frame, f"a conversion to {name}", line)
        return unknown_of(frame, to, "a converted value", frame.vague)
    if name.startswith("std::") and not isinstance(value, (Closure, Callee)):
        frame.expose(value)
        return frame.vague()
    return copy_of_closure(frame, value) if type(value) is Closure and type(given) is Place else value


def of_any_width(frame: Frame, given: Argument) -> Argument:
    """After a conversion to a type that is not worked out, which may also be a reference."""
    value = frame.value_of(given)
    if type(value) not in (int, Term, Choice) or (type(given) is not Place and arithmetic.is_within(value, 0, 1)):
        return given
    return view(frame.vague("a converted value"), UNRESOLVED, given)


def copy_of_closure(frame: Frame, closure: Closure) -> Closure:
    if not closure.node.is_mutable:
        return closure
    own = {
        name: Place(Cell(name, each.cell.type, frame.load(each)))
        if type(each) is Place and name not in closure.node.shared
        else each
        for name, each in closure.scope.names.items()
    }
    return replace(closure, scope=Locals(closure.scope.outer, own))


def _decays(frame: Frame, array: Argument, to: TypeName) -> bool:
    is_list = type(array) is Place and type(array.cell) is Temporary and array.cell.listed is not None
    return to.name == "*" and not is_list and frame.value_of(array) != Array(())


def _as_integer(
    frame: Frame, value: Value, to: TypeName, span: tuple[int, int], line: int, written: nodes.Node | None
) -> Value:
    if type(value) is Term:
        if may_be_an_object(frame, value, "a conversion", line):
            return frame.vague("a converted value", *span)
    elif type(value) is Instruction:
        if span[1] >= INT_SPAN[1]:
            return value
        value = arithmetic.as_integer(value) or 0
    elif type(value) is Choice:
        if any(type(each) not in (int, Term) for _, each in value.options):
            return frame.chosen([(when, convert(frame, each, to, line, written)) for when, each in value.options])
    elif type(value) is Spelled and to.name != "bool":
        number, whole = arithmetic.literal_value(value), arithmetic.as_integer(value)
        return int(number) if number is not None else derive(f"{to.name}({{}})", [whole or 0], *span)
    elif type(value) is Pointer and to.name != "bool":
        return frame.unknown("an address", 1, UNSIGNED_SPAN[1])
    elif type(value) is Vector or (type(value) is Device and to.name != "bool"):
        return value
    if written and span[1] > UNSIGNED_SPAN[1]:
        value = exact(frame, value, written)
    if arithmetic.is_within(value, *span) and type(value) in (Term, Choice):
        return value
    if span == UNSIGNED_SPAN:
        return _modulo_a_word(frame, value)
    if to.name == "bool" or (span == INT_SPAN and _is_signed_sum(value)):
        value = exact(frame, value, written) if written else value
    if to.name == "bool":
        test = arithmetic.truth(value)
        return frame.unknown("a run-time condition", 0, 1) if test is None else arithmetic.as_boolean(test)
    return value if span == INT_SPAN and _is_signed_sum(value) else wrapped(frame, value, span)


def _modulo_a_word(frame: Frame, value: Value) -> Value:
    """Unknowns stay as they are; see `exact`."""
    if type(value) is not Choice:
        return value
    return frame.chosen([(when, each % (1 << 32) if type(each) is int else each) for when, each in value.options])


def _is_signed_sum(value: Value) -> bool:
    """That of `int` values cannot overflow in a valid program."""
    if type(value) is Choice:
        return all(_is_signed_sum(each) for _, each in value.options)
    if type(value) is not Term:
        return arithmetic.is_within(value, *INT_SPAN)
    fits = all(INT_SPAN[0] <= atom.low and atom.high <= INT_SPAN[1] for atom, _ in value.parts)
    return fits and INT_SPAN[0] <= value.constant <= INT_SPAN[1]


def _as_floating(frame: Frame, value: Value) -> Value:
    if type(value) is Choice:
        return frame.chosen([(when, _as_floating(frame, each)) for when, each in value.options])
    return (
        Spelled(f"{value}.0")
        if type(value) is int
        else Spelled("float({})", (value,))
        if type(value) is Term
        else value
    )


def _as_pointer(frame: Frame, given: Argument, value: Value, to: TypeName) -> Value:
    if type(value) is int:
        return device_at(frame, value) or value
    if type(value) is Choice:
        return frame.chosen([(when, _as_pointer(frame, each, each, to)) for when, each in value.options])
    if (
        type(given) is Place
        and not is_constant(given.cell)
        and (type(value) is Array or frame.type_at(given).name == "[]")
    ):
        value = pointer_to_start(frame, given)
    if type(value) is not Pointer or to.target is None or to.target.name in ("void", "auto"):
        return value
    place = retyped(frame, frame.current(value.place), to.target)
    return Pointer(place) if place else frame.vague("an address")


def retyped(frame: Frame, place: Place, to: TypeName) -> Place | None:
    """The same storage as a reference or a pointer to that type sees it. None if that is not followed."""
    actual = frame.type_at(place)
    found: Place | None = place
    if to.of and None not in place.path:
        found = as_class(frame, place, to)
    elif actual.name and to.name not in ("auto", ""):
        is_alike = actual.span == to.span and bool(actual.of) == bool(to.of) and to.is_known == actual.is_known
        found = place if is_alike and (actual.name in FLOATING) == (to.name in FLOATING) else None
    return found and (found if found.const == to.const or to.name == "auto" else replace(found, const=to.const))


def bind_reference(frame: Frame, given: Argument, to: TypeName, line: int, written: nodes.Node | None = None) -> Place:
    """To the place itself if it has the type, and otherwise to a temporary that has."""
    if type(given) is Record:
        given = Place(Cell("a temporary", given.layout.type, given))  # whole, even if a base is wanted
    if type(given) is Place and not (type(given.cell) is Temporary and given.cell.listed and not given.path):
        if (place := retyped(frame, given, to)) and not (to.const and _are_other_numbers(frame.type_at(given), to)):
            return frame.refer_to(replace(place, const=True) if to.const else place)
        if frame.type_at(given).name in REFERRING and to.span:
            return in_memory(frame, frame.vague(), 0, to)
        if not to.const and to.reference == 1 and type(frame.load(given)) is not Record:
            return frame.refer_to(reinterpreted(frame, given, to))
    if type(frame.value_of(given)) is Record and to.span:
        value = frame.locate(Construction(given, to, line, written))  # an `operator T&` gives a place
    else:
        value = convert(frame, given, plain(to), line, written)
    if type(value) is Place:
        return replace(frame.refer_to(value), const=to.const)
    return Place(Cell("a temporary", replace(to, reference=0), value))


def _are_other_numbers(one: TypeName, other: TypeName) -> bool:
    return bool(one.span and other.span) and one.name != other.name and "int32_t" not in one.name + other.name


def reinterpreted(frame: Frame, place: Place, to: TypeName) -> Place:
    whole = Place(place.cell) if to.of or not to.is_known else place
    return as_place(view(unknown_of(frame, to, place.cell.name, frame.vague), replace(to, reference=0), whole), to)


def new_variable(frame: Frame, name: str, of_type: TypeName, initial: Argument) -> Place:
    """It takes over the place of an object that was built for it."""
    if type(initial) is not Place:
        return Place(Cell(name, of_type, initial))
    cell = initial.cell
    if type(cell) is not Temporary or not cell.is_temporary or initial.path:
        return Place(Cell(name, of_type, frame.load(initial)))
    cell.name, cell.type, cell.is_temporary = name, of_type, False
    return Place(cell)
