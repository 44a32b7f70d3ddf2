"""Builds objects and arrays."""

from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from hazard_audit.analysis.terms import Term, derive
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.builtin_types import (
    FLOATING,
    LOCAL,
    STANDARD_TYPES,
    built_in,
    is_enumeration,
    plain,
    vector_named,
)
from hazard_audit.source.evaluate.candidates import candidates_of
from hazard_audit.source.evaluate.classes import (
    as_class,
    base_path,
    has_constructor,
    has_copy_constructor,
    has_initialising_code,
    has_method_when,
    is_foreign_class,
    is_same_class,
    layout_of,
    may_copy_with_another,
    may_lack,
    may_run_code,
    methods,
)
from hazard_audit.source.evaluate.conversions import (
    REFERRING,
    Construction,
    bind_reference,
    convert,
    copied_unseen,
    referring_to,
    runs_unseen,
)
from hazard_audit.source.evaluate.dispatch import invoke_chosen
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.instances import Members
from hazard_audit.source.evaluate.invocation import invoke_unseen
from hazard_audit.source.evaluate.lifetimes import expire, may_live_on, taken_over
from hazard_audit.source.evaluate.operators import converted
from hazard_audit.source.evaluate.overloads import select
from hazard_audit.source.evaluate.places import as_place
from hazard_audit.source.evaluate.scopes import resolve, resolve_name
from hazard_audit.source.evaluate.templates import bind_class
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    Argument,
    Arguments,
    Array,
    Callee,
    Choice,
    Closure,
    Layout,
    Pack,
    Place,
    Record,
    Spelled,
    Temporary,
    TypeName,
    Value,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import CONVERSION, Class, Function

_DEEPEST_MEMBER = 8
_LONGEST_FILLED = 64
_ARRAYS = ("[]", "array")
_Items = deque[tuple[Argument, nodes.Node | None]]


def arguments_of(frame: Frame, written: Sequence[nodes.Node], line: int, in_order: bool = False) -> Arguments:
    """With packs spread out. A variable is given as its place, in case a reference is bound to it."""
    values: list[Argument] = []
    sources: list[nodes.Node | None] = []
    for node, value in zip(
        written, frame.locate_in_order(written) if in_order else map(frame.locate, written), strict=True
    ):
        values += value.items if type(value) is Pack else (value,)
        sources += [None] * len(value.items) if type(value) is Pack else (node,)
    return Arguments(values, line, sources)


@evaluates(nodes.Braces)
def _braces(frame: Frame, node: nodes.Braces) -> Argument:
    arguments = arguments_of(frame, node.items, node.line, node.is_list)
    labels = node.labels if any(node.labels) else ()
    if node.type:
        return construct(frame, resolve(frame, node.type), arguments, labels, is_list=True)
    arguments.is_list = node.is_list
    return Place(Temporary(ANY_TYPE, Array(tuple(map(frame.value_of, arguments.values)), labels), arguments))


@evaluates(Construction)
def _construction(frame: Frame, node: Construction) -> Argument:
    given, to, line = node.given, node.to, node.line
    value = frame.value_of(given)
    if type(value) is Array:
        listed = given.cell.listed if type(given) is Place and type(given.cell) is Temporary else None
        if not listed and to.name in ("", "auto"):
            return value
        if not listed and type(given) is Place and frame.type_at(given).name and to.of:
            return construct(frame, to, Arguments([given], line, [node.written]))
        if not listed and to.name == "array" and may_run_code(frame, to, has_copy_constructor):
            return copied_unseen(frame, given, "a copy constructor", line)
        return construct(
            frame, to, listed or Arguments(list(value.items), line), value.labels, not listed or listed.is_list
        )
    if type(value) is Record:
        of_type = value.layout.type
        to = of_type if to.name in ("", "auto") else to
        if base_path(frame, of_type, to) is None and (result := converted(frame, given, to, line)) is not None:
            if to.reference and type(result) is Place:
                return bind_reference(frame, result, to, line)
            is_another_object = type(frame.value_of(result)) is Record and not to.of
            return result if is_another_object else convert(frame, result, plain(to), line)
        if not to.of:
            if to.span or not to.is_known:
                runs_unseen(frame, f"a conversion to {to.name}", line)
            return unknown_of(frame, to, "a converted object", frame.vague) if to.span else value
        if (
            type(given) is not Place
            and is_same_class(of_type, to)
            and not isinstance(node.written, (nodes.Name, nodes.Member))
        ):
            return value
    elif type(value) is Term and arithmetic.is_out_of_sight(value):
        # It may well be such an object already.
        return unknown_of(frame, to, "", lambda name, low, high: derive(f"{{}}.{name}", [value], low, high))
    elif type(value) is Choice and any(type(each) is Record for _, each in value.options):
        return unknown_of(frame, to, "an object", frame.vague)
    return construct(frame, to, Arguments([given], line, [node.written]), is_implicit=True)


def construct(
    frame: Frame,
    of_type: TypeName,
    arguments: Arguments,
    labels: Sequence[str | None] = (),
    is_list: bool = False,
    is_implicit: bool = False,
    zeroed: bool = True,
) -> Argument:
    of_type, values, line = plain(of_type), arguments.values, arguments.line
    if frame.program.kernels and (modelled := frame.program.kernels.built(frame, of_type, arguments)) is not None:
        return Place(Temporary(of_type, modelled))
    if of_type.of is None:
        return expire(frame, _without_class(frame, of_type, arguments, zeroed), of_type, line)
    only = values[0] if len(values) == 1 else None
    if type(only) is Place and only.cell.is_temporary and not only.path and is_same_class(only.cell.type, of_type):
        return only
    place = Place(Temporary(of_type, 0))
    _initialise(frame, place, of_type, replace(arguments, is_list=is_list), labels, zeroed, is_implicit)
    return expire(frame, place, of_type, line)


def _set(frame: Frame, place: Place, value: Value) -> None:
    if place.path or place.cell in frame.store or not place.cell.is_temporary:
        frame.write(place, value)
    else:
        place.cell.initial = value


def _initialise(
    frame: Frame,
    place: Place,
    of_type: TypeName,
    arguments: Arguments,
    labels: Sequence[str | None] = (),
    zeroed: bool = True,
    is_implicit: bool = False,
) -> None:
    values, line = arguments.values, arguments.line
    if of_type.of is None or frame.program.active.count(of_type.of) > _DEEPEST_MEMBER:
        made = (
            _without_class(frame, of_type, arguments, zeroed)
            if of_type.of is None
            else unknown_of(frame, of_type, "a part", frame.vague)
        )
        return _set(frame, place, made)
    layout = layout_of(frame, of_type)
    of, source = layout.type.of, frame.value_of(values[0]) if len(values) == 1 and not labels else None
    assert of is not None
    path = base_path(frame, source.layout.type, of_type) if type(source) is Record else None
    if path is not None and _is_copied_by_members(of, from_derived=bool(path)):
        if may_run_code(frame, of_type, has_copy_constructor):
            what = "the copy constructor of a base or a member"
            values = [copied_unseen(frame, values[0], what, line)]
        original = as_class(frame, as_place(values[0]), of_type)
        return _set(
            frame, place, frame.load(original) if original else unknown_of(frame, of_type, "a copy", frame.vague)
        )
    callee = methods(frame, layout.type, of.name) if has_constructor(of) or not layout.is_followed else None
    is_sure = type(callee) is Callee and not may_lack(frame, has_method_when(frame, layout.type, of.name))
    candidates = candidates_of(frame, callee) if is_sure and type(callee) is Callee else []
    is_defaulted = not values and any(each.function.is_defaulted and not each.parameters for each in candidates)
    if (not has_constructor(of) and not callee) or is_defaulted:
        return _aggregate(frame, place, layout, deque(_items(arguments)), labels, zeroed, line)
    _set(frame, place, Record(layout, (frame.unknown("what is not initialised"),) * len(layout.names)))
    candidates = [each for each in candidates if not (is_implicit and b"explicit" in each.specifiers)]
    takes_a_list = (
        arguments.is_list and values and any(b"initializer_list" in each.function.head_text for each in candidates)
    )
    inherits = bool(of.inherited)
    options = [] if takes_a_list else select(frame, candidates, (), arguments, None, must_fit=inherits)
    if options and not (inherits and values and any(worst for _, each in options for _, worst in each.ranks)):
        invoke_chosen(frame, options, arguments, place, is_qualified=True)
    else:
        invoke_unseen(frame, f"the constructor of {of.name}", arguments, place, "is not looked into", is_implicit=True)
    return None


def _is_copied_by_members(of: Class, from_derived: bool) -> bool:
    if may_copy_with_another(of):
        return True
    return not has_copy_constructor(of) and not (from_derived and has_constructor(of) and _takes_objects(of))


def _takes_objects(of: Class) -> bool:
    constructors = (each for each in of.members.get(of.name, ()) if isinstance(each, Function))
    firsts = (each.parameters[0].type.name for each in constructors if each.parameters)
    return any(not (name and built_in(name.parts[-1])) for name in firsts)


def _items(arguments: Arguments) -> list[tuple[Argument, nodes.Node | None]]:
    written = [*arguments.written, *[None] * len(arguments.values)]
    return list(zip(arguments.values, written, strict=False))


def _aggregate(
    frame: Frame, place: Place, layout: Layout, items: _Items, labels: Sequence[str | None], zeroed: bool, line: int
) -> None:
    if not layout.is_followed:
        frame.expose(*(each for each, _ in items if type(frame.value_of(each)) is not int and type(each) is not Place))
        if may_run_code(frame, layout.type, has_initialising_code):
            runs_unseen(frame, "the constructor of a base or a member", line)
        items.clear()
        return _set(frame, place, Record(layout, (frame.vague(layout.type.name),)))
    labelled = dict(zip(labels, items, strict=False)) if labels else {}
    parts: list[Value] = [0] * len(layout.names)
    for index, (name, of_type) in enumerate(zip(layout.names, layout.types, strict=True)):
        if labels and name in labelled:
            parts[index] = _part(frame, place, of_type, *labelled[name], line)
        elif items and not labels:
            parts[index] = _next_part(frame, place, of_type, items, line)
        else:
            parts[index] = _default_part(frame, place, layout, parts, index, zeroed, line)
    return _set(frame, place, Record(layout, tuple(parts)))


def _part(
    frame: Frame, whole: Place | None, of_type: TypeName, given: Argument, written: nodes.Node | None, line: int
) -> Value:
    if not of_type.reference:
        return taken_over(frame, convert(frame, given, of_type, line, written), whole)
    place = bind_reference(frame, given, of_type, line, written)
    frame.expose(place)
    may_live_on(frame, place, line)
    return place


def _next_part(frame: Frame, whole: Place | None, of_type: TypeName, items: _Items, line: int) -> Value:
    """An array or an aggregate that is written without braces of its own takes as many items as it needs."""
    value = frame.value_of(items[0][0])
    is_whole = type(value) in (Array, Record) or (
        type(value) is Term and of_type.of and arithmetic.is_out_of_sight(value)
    )
    if type(value) is Record and (
        of_type.name in _ARRAYS or (of_type.of and base_path(frame, value.layout.type, of_type) is None)
    ):
        is_whole = bool(of_type.of and methods(frame, value.layout.type, CONVERSION))
    if not is_whole and not of_type.reference:
        if of_type.name in _ARRAYS and not (type(value) is Spelled and of_type.target and of_type.target.span):
            return _array(frame, of_type, items, True, line)
        if of_type.of and not has_constructor(of_type.of):
            place = Place(Temporary(of_type, 0))
            _aggregate(frame, place, layout_of(frame, of_type), items, (), True, line)
            return frame.load(place)
    return _part(frame, whole, of_type, *items.popleft(), line)


def _default_part(
    frame: Frame, place: Place, layout: Layout, parts: list[Value], index: int, zeroed: bool, line: int
) -> Value:
    """`parts` holds those before it, which its initialiser may read and change."""
    of, of_type = layout.type.of, layout.types[index]
    assert of is not None
    variable = of.instance_variables[index - layout.bases] if index >= layout.bases else None
    written = variable.declaration.value if variable else None
    if type(written) is nodes.Number and of_type.span:
        return convert(frame, written.value, of_type, line)
    if written is None and (variable or not may_run_code(frame, of_type, has_initialising_code)):
        return default_value(frame, of_type, layout.names[index], zeroed, line, place)
    _set(frame, place, Record(layout, tuple(parts)))
    frame.program.active.append(of)
    try:
        if variable and written:
            with frame.inside(variable, layout.type, place):
                bind_class(frame, layout.type)
                frame.write(place.part(index), _part(frame, place, of_type, frame.locate(written), written, line))
        else:
            _initialise(frame, place.part(index), of_type, Arguments([], line), (), zeroed)
    finally:
        frame.program.active.pop()
    record = frame.load(place)
    parts[:] = record.items if type(record) is Record and record.layout is layout else [frame.vague() for _ in parts]
    return parts[index]


def default_value(
    frame: Frame, of_type: TypeName, name: str, zeroed: bool, line: int, whole: Place | None = None
) -> Value:
    if of_type.span or of_type.name == "*" or of_type.reference:
        return (
            0
            if zeroed and not of_type.reference
            else unknown_of(frame, replace(of_type, reference=0) if not of_type.reference else ANY_TYPE, name)
        )
    return taken_over(frame, construct(frame, of_type, Arguments([], line), zeroed=zeroed), whole)


@evaluates(Members)
def _members(frame: Frame, node: Members) -> Value:
    place, owner, line = frame.this, frame.owner, node.constructor.lines[0]
    assert place is not None and owner is not None
    layout = layout_of(frame, owner)
    given: dict[object, nodes.Braces] = {}
    for name, listed in node.constructor.initialisers:
        index = layout.names.index(name.parts[0]) if name.parts[0] in layout.names else None
        named = resolve_name(frame, name) if index is None else ANY_TYPE
        if is_same_class(named, owner):
            _initialise(frame, place, owner, replace(arguments_of(frame, listed.items, line), is_list=listed.is_list))
            return 0
        bases = (
            at
            for at, each in enumerate(layout.types[: layout.bases])
            if each.name == named.name and (not each.of or is_same_class(each, named))
        )
        given[next(bases, name.parts) if index is None else index] = listed
    record = frame.load(place)
    is_followed = layout.is_followed and type(record) is Record and record.layout.is_followed
    if not is_followed and may_run_code(
        frame, owner, lambda each: each is not owner.of and has_initialising_code(each)
    ):
        runs_unseen(frame, "the constructor of a base or a member", line)
    for index, of_type in enumerate(layout.types if is_followed else ()):
        braces = given.pop(index, None)
        if braces and index < layout.bases:
            arguments = replace(arguments_of(frame, braces.items, line), is_list=braces.is_list)
            _initialise(frame, place.part(index), of_type, arguments)
        elif braces:
            single = (
                braces.items[0] if len(braces.items) == 1 and (of_type.reference or of_type.name == "*") else braces
            )
            frame.write(place.part(index), _part(frame, place, of_type, frame.locate(single), single, line))
        elif type(record := frame.load(place)) is Record:
            frame.write(
                place.part(index), _default_part(frame, place, record.layout, list(record.items), index, False, line)
            )
        frame.end_expression()
    for braces in given.values():
        frame.expose(*arguments_of(frame, braces.items, line).values)
        if is_followed:
            runs_unseen(frame, "the constructor of a base", line)
    return 0


def _array(frame: Frame, of_type: TypeName, items: _Items, zeroed: bool, line: int) -> Value:
    element, length = of_type.target or ANY_TYPE, of_type.arguments[0] if of_type.arguments else None
    parts: list[Value] = []
    while items and len(parts) != length:
        left = len(items)
        parts.append(_next_part(frame, None, element, items, line))
        if len(items) == left:
            break
    if length is None or (type(length) is not int and parts and element.span):
        return Array(tuple(parts))
    if type(length) is int and length - len(parts) <= _LONGEST_FILLED and not vector_named(element.name):
        parts += [default_value(frame, element, "an element", zeroed, line) for _ in range(length - len(parts))]
    if len(parts) == length:
        return Array(tuple(parts))
    if may_run_code(frame, element, has_initialising_code):
        runs_unseen(frame, f"the constructor of {element.name}", line)
    frame.expose(*parts)
    return vector_named(element.name) or frame.unknown("an array")


def _without_class(frame: Frame, of_type: TypeName, arguments: Arguments, zeroed: bool) -> Value:
    values, line, name = arguments.values, arguments.line, of_type.name
    if name in _ARRAYS and of_type.target:
        first = values[0] if len(values) == 1 and name == "array" else None
        if type(first) is Place and type(first.cell) is Temporary and first.cell.listed:
            arguments = first.cell.listed
        elif first is not None and type(inner := frame.value_of(first)) is Array:
            arguments = Arguments(list(inner.items), line)
        return _array(frame, of_type, deque(_items(arguments)), zeroed, line)
    if of_type.span or name in ("*", *FLOATING) or is_enumeration(of_type) or vector_named(name):
        if not values and not zeroed:
            return unknown_of(frame, of_type, "what is not initialised")
        given, written = _items(arguments)[0] if values else (0, None)
        return frame.value_of(convert(frame, given, of_type, line, written))
    if (
        is_foreign_class(of_type)
        or (name and not of_type.is_known)
        or may_run_code(frame, of_type, has_initialising_code)
    ):
        frame.expose(*values)
        runs_unseen(frame, f"the constructor of {name}", line, not is_foreign_class(of_type))
    items = tuple(map(frame.value_of, values))
    if name in STANDARD_TYPES:
        return _standard_object(frame, of_type, arguments, items)
    if name in REFERRING or name.startswith(LOCAL):
        return referring_to(frame, name, *values)
    if len(items) == 1 and not name.endswith("initializer_list"):
        return items[0] if not name.startswith("std::") or isinstance(items[0], (Closure, Callee)) else frame.vague()
    return (
        Array(items) if name in ("", "auto") or name.endswith("initializer_list") else unknown_of(frame, of_type, name)
    )


def _standard_object(frame: Frame, of_type: TypeName, given: Arguments, items: tuple[Value, ...]) -> Value:
    """An `integral_constant` is its value, and an `index_sequence`, a pair and a tuple are arrays."""
    name, arguments = of_type.name, of_type.arguments
    last = arguments[-1] if arguments else frame.unknown()
    if name in ("array", "pair", "tuple"):
        types = [each for each in arguments if type(each) is TypeName]
        if any(each.reference for each in types):
            frame.expose(*given.values)
            return frame.vague()
        if len(items) == 1 and len(types) != 1:
            return items[0]
        if len(types) == len(items):
            return Array(
                tuple(
                    _part(frame, None, each, *item, given.line) for each, item in zip(types, _items(given), strict=True)
                )
            )
        return Array(items) if items else frame.unknown()
    if items:
        return items[0]
    if name.startswith("make_"):
        return Array(tuple(range(last))) if isinstance(last, int) and last <= _LONGEST_FILLED else frame.unknown()
    if name.endswith("_sequence"):
        return Array(tuple(each for each in arguments if not isinstance(each, TypeName)))
    return int(name == "true_type") if name.endswith("_type") else last
