"""Carries out a call: picks the callee, passes the arguments, and splices the result into the caller."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import TRUE, same
from hazard_audit.analysis.stream import Call, Deferred, Instruction, Routine
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.builtin_types import UNSIGNED_SPAN, built_in, constant
from hazard_audit.source.evaluate.candidates import Candidate, parameter_types
from hazard_audit.source.evaluate.classes import (
    enclosing_objects,
    has_copy_constructor,
    has_destructor,
    may_run_code,
)
from hazard_audit.source.evaluate.conversions import copy_of_closure, of_any_width
from hazard_audit.source.evaluate.deduction import deduce
from hazard_audit.source.evaluate.frame import Frame, Locals
from hazard_audit.source.evaluate.instances import (
    Request,
    Signature,
    enter_signature,
    evaluate_function,
    instance_for,
    run_body,
)
from hazard_audit.source.evaluate.parameters import bind, unknown_argument
from hazard_audit.source.evaluate.places import in_memory
from hazard_audit.source.evaluate.program import Instance
from hazard_audit.source.evaluate.scopes import resolve
from hazard_audit.source.evaluate.static_types import argument_type, exact
from hazard_audit.source.evaluate.templates import bind_templates
from hazard_audit.source.evaluate.unknowns import unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    GLOBAL,
    UNRESOLVED,
    Argument,
    Arguments,
    Array,
    Callee,
    Cell,
    Choice,
    Closure,
    Place,
    Pointer,
    Record,
    Temporary,
    TypeName,
    Value,
    Vector,
    is_self_contained,
    next_serial,
    parts_of,
)
from hazard_audit.source.evaluate.variables import is_constant
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Parameter

# Recursion on unknown arguments never reaches its base case; a few levels show every pair of neighbours.
_UNKNOWN_RECURSION = 3
_KNOWN_RECURSION = 64
OUT_OF_SIGHT = "is out of sight"
_OPERATOR = re.compile(r"operator\b(?!\()")


def invoke_unseen(
    frame: Frame,
    name: str,
    arguments: Arguments,
    this: Place | None = None,
    why: str = OUT_OF_SIGHT,
    declared: Signature | None = None,
    is_implicit: bool = False,
) -> Argument:
    values, line = [frame.value_of(each) for each in arguments.values], arguments.line
    is_implicit |= bool(_OPERATOR.match(name))
    frame.lose_sight(
        "unresolved-call", f"the call of {name} follows, which {why}", line, name, why != OUT_OF_SIGHT, is_implicit
    )
    if not (isinstance(declared, Candidate) and declared.specialisations):  # those were ruled out before this call
        frame.instance.escaped.add(name)
    hand_over(frame, values, line)
    wanted = parameter_types(frame, declared) if declared else []
    make = None if why == OUT_OF_SIGHT else frame.vague  # code in sight need not give every value
    for index, each in enumerate(arguments.values):
        if type(each) is Place and (
            index >= len(wanted) or (wanted[index].reference and not wanted[index].const) or wanted[index].name == "*"
        ):
            if type(values[index]) in (Array, Record) or index < len(wanted):
                frame.expose(each)
            if type(values[index]) is not Pointer:
                frame.forget(each, make)
    if this:
        frame.forget(this, make)
    frame.memory_may_change()
    frame.result_type = ANY_TYPE
    if any(isinstance(value, Vector) for value in values):
        return Vector()
    if declared:
        with frame.inside(declared.function, declared.owner):
            enter_signature(frame, declared, ())
            result_type = resolve(frame, declared.function.return_type)
        if result_type.is_known and result_type.name != "auto":
            frame.result_type = result_type
    if frame.result_type.reference:
        return in_memory(frame, frame.unknown(f"{name}()"), 0, frame.result_type)
    return unknown_of(frame, frame.result_type, f"{name}()", make)


def hand_over(frame: Frame, values: Sequence[Value], line: int) -> None:
    """To code that is out of sight, which may call what can be called, now or later."""
    for part in (part for value in values for part in parts_of(value)):
        if isinstance(part, Closure):
            frame.expose(part)
            frame.memory_may_change()
            explore_closure(frame, part, line)
            frame.instance.lost_lambdas.discard(part.node)
        elif isinstance(part, Callee):
            frame.instance.escaped.add(part.name)


def explore_closure(frame: Frame, closure: Closure, line: int) -> None:
    """Code out of sight may call it with anything, and follow it with anything."""

    def call() -> Value:
        before, node = frame.flow.emitted, closure.node
        with frame.nested():
            bind_templates(frame, node.template_parameters, ())
            values = [unknown_argument(frame, each, node) for each in node.parameters]
        invoke_closure(frame, closure, Arguments(values, line))
        if frame.flow.emitted > before:
            frame.lose_sight("unresolved-call", "the lambda returns to code that is out of sight", line, "lambda")
        return 0

    called = same(frame.unknown("the lambda is called", 0, 1), 1)
    frame.branch([(called, call), (~called, lambda: 0)], next_serial())


def invoke(
    frame: Frame, candidate: Candidate, templates: tuple[Value, ...], arguments: Arguments, this: Place | None
) -> Argument:
    program, function, line = frame.program, candidate.function, arguments.line
    if not function.is_defined:
        return invoke_unseen(frame, function.name, arguments, this, declared=candidate)
    passed = _passed(frame, candidate.parameters, arguments, partial(parameter_types, frame, candidate, templates))
    if _is_too_deep(frame, function, (*templates, *passed)):
        frame.instance.reusable = False
        frame.lose_sight(
            "limit", f"calls of {function.name} nest deeper than can be followed", line, function.name, in_sight=True
        )
        frame.forget_reachable(*passed, *filter(None, [this]))
        frame.memory_may_change()
        return frame.vague()
    types = types_of(frame, arguments) if candidate.needs_types else ()
    parts = [
        part
        for value in (*templates, *passed, *types, candidate.owner or 0)
        if type(value) is not int and type(value) is not Term
        for part in parts_of(value)
    ]
    request = Request(templates, passed, types, _build_for(frame, candidate, parts))
    is_alone = not any(isinstance(part, (Place, Pointer, Closure)) for part in parts)
    if program.kernels and is_alone and program.kernels.calls.defer(frame, candidate, request, line):
        return 0
    if this and is_alone and candidate.owner and function.name != candidate.owner.name:
        request = replace(request, this=_only_read(frame, this))
    if (
        this
        or not is_alone
        or not arguments.may_defer
        or function.affects_its_caller
        or function.may_default_to_a_function
        or function.may_return_an_object
        or frame.shares_variables
        or any(isinstance(part, (Instruction, Vector)) for part in parts)
    ):
        if is_alone and (request.this or not this) and not function.return_type.reference:
            instance = instance_for(program, candidate, request)
            if not _needs_its_caller(frame, instance):
                return splice(frame, instance, function.name, line)
        instance = evaluate_function(program, candidate, replace(request, this=None), this, frame)
        return splice(frame, instance, function.name, line, shares=True)

    def resolve_call() -> tuple[Routine | None, Instance]:
        instance = instance_for(program, candidate, request)
        return instance.routine, instance

    frame.instance.issuing_calls += 1
    handed_on = [each for part in parts if isinstance(part, Callee) for each in part.overloads]
    frame.flow.emit(
        Deferred(resolve_call, frame.location(line, function.name), frame.entity, frozenset((function, *handed_on)))
    )
    frame.memory_may_change()
    return 0


def _only_read(frame: Frame, this: Place) -> Record | None:
    """The object of a method, if its value is all that the method can tell of it."""
    value = frame.load(this) if not this.cell.reach else None
    if type(value) is not Record or not is_self_contained(value) or len(list(enclosing_objects(frame, this))) > 1:
        return None
    return value


def _needs_its_caller(frame: Frame, instance: Instance) -> bool:
    """Whether it has turned out to reach variables that outlive it."""
    if instance.changes_this or (instance.writes_memory == GLOBAL and frame.shares_variables):
        return True
    return instance.result is not None and not is_self_contained(instance.result)


def types_of(frame: Frame, arguments: Arguments) -> tuple[TypeName, ...]:
    return tuple(argument_type(frame, arguments, index) for index in range(len(arguments.values)))


def _build_for(frame: Frame, candidate: Candidate, parts: list[Value]) -> frozenset[str] | None:
    """A template sees the specialisations, and the overloads for its arguments' types, of the code that uses it."""
    if not (candidate.templates or candidate.needs_types or (candidate.owner and candidate.owner.is_generic)):
        return None
    if any(type(part) is TypeName and part.entity for part in parts):
        return frame.program.additions.with_reach(frame.build, frame.entity.file.path)
    return frame.build


def _passed(
    frame: Frame, parameters: Sequence[Parameter], arguments: Arguments, resolved: Callable[[], list[TypeName]] | None
) -> tuple[Argument, ...]:
    """Places only where the callee can tell them from their values. `resolved` gives the parameters' types."""
    passed: list[Argument] = []
    for index, given in enumerate(arguments.values):
        if type(given) is int:
            passed.append(given)
            continue
        at = min(index, len(parameters) - 1)
        written, value = parameters[at].type if parameters else nodes.Type(), frame.value_of(given)
        source = arguments.written[index] if index < len(arguments.written) else None
        number = built_in(written.name.parts[-1]) if written.name and not written.extents else None
        if type(value) is Record and frame.program.kernels and frame.program.kernels.is_handle(value):
            pass
        elif type(value) is Record and _has_copying_code(frame, value):
            if type(given) is not Place and isinstance(source, (nodes.Name, nodes.Member, nodes.Index)):
                given = Place(Cell("", constant(value.layout.type), value))
            value = given
        elif type(value) is Closure:
            value = value if written.reference or type(given) is not Place else copy_of_closure(frame, value)
        elif (
            type(given) is Place
            and _may_change(frame, given, value, written)
            and (
                written.reference
                or (type(value) is Record and number)
                or type(value) is Array
                or (written.pointer and frame.type_at(given).name == "[]")
                or (not number and written.name and (resolved is None or _may_refer(resolved()[at])))
            )
        ):
            value = given
        elif source and type(value) in (Term, Choice) and (whole := exact(frame, value, source)) is not value:
            wanted = number or (resolved()[at] if resolved and written.name else ANY_TYPE)
            value = whole if wanted.is_known and wanted.span != UNSIGNED_SPAN else value
        passed.append(value)
    return tuple(passed)


def _may_refer(of_type: TypeName) -> bool:
    return bool(of_type.reference) or of_type.name == UNRESOLVED.name


def _has_copying_code(frame: Frame, record: Record) -> bool:
    return any(may_run_code(frame, record.layout.type, test) for test in (has_copy_constructor, has_destructor))


def _may_change(frame: Frame, place: Place, value: Value, written: nodes.Type) -> bool:
    cell = place.cell
    if type(cell) is Temporary and cell.is_temporary:
        listed = (each for each in (cell.listed.values if cell.listed else ()) if type(each) is Place)
        return any(_may_change(frame, each, frame.load(each), written) for each in listed)
    return not (is_constant(cell) or type(value) is Callee or (type(value) is Vector and written.const))


def _is_too_deep(frame: Frame, function: Function, given: Sequence[Argument]) -> bool:
    program = frame.program
    if program.active.count(function) < _UNKNOWN_RECURSION or not any(
        isinstance(frame.value_of(each), (Term, Choice)) for each in given
    ):
        return program.runs_away(function)
    # A call that no unknown decides on is counting down to a base case of its own.
    return frame.condition is not TRUE or program.runs_away(function, _KNOWN_RECURSION)


def splice(frame: Frame, instance: Instance, name: str, line: int, shares: bool = False) -> Argument:
    """With `shares`, it has been evaluated on this frame's variables."""
    own = frame.instance
    own.callees.append(instance)
    own.reusable &= instance.reusable
    own.issuing_calls += bool(instance.issuing_calls or instance.issued or instance.unknown_words)
    if instance.routine:
        frame.flow.emit(Call(instance.routine, frame.location(line, name)))
    if shares:
        own.writes_memory = max(own.writes_memory, instance.writes_memory)
    elif instance.writes_memory:
        frame.memory_may_change(instance.writes_memory)
    frame.symbols += instance.open_symbols
    frame.result_type = instance.result_type
    if instance.result is None:
        return unknown_of(frame, instance.result_type, f"{name}()", frame.vague if instance.is_vague else None)
    return instance.result


def invoke_closure(frame: Frame, closure: Closure, arguments: Arguments) -> Argument:
    program, node, line = frame.program, closure.node, arguments.line
    if closure.has_other_types:
        arguments = Arguments([of_any_width(frame, each) for each in arguments.values], line)
        return of_any_width(frame, invoke_closure(frame, replace(closure, has_other_types=False), arguments))
    passed = _passed(frame, node.parameters, arguments, None)
    if program.runs_away(node) or (program.active.count(node) >= _UNKNOWN_RECURSION and frame.condition is not TRUE):
        frame.lose_sight("limit", "calls of a lambda nest deeper than can be followed", line, "lambda", in_sight=True)
        frame.expose(closure, *passed)
        frame.memory_may_change()
        return frame.vague()
    templates = deduce(frame, node.template_parameters, node.parameters, None, closure.template_arguments, arguments)
    types = (
        types_of(frame, arguments) if any(each.type.name is None or each.is_pack for each in node.parameters) else ()
    )
    inner = Frame(program, closure.function, Instance(None), frame)
    inner.this, inner.owner, inner.locals, inner.build = closure.this, closure.owner, Locals(closure.scope), frame.build
    inner.references |= closure.references
    program.enter(node)
    try:
        inner.first_local = next_serial()
        bind_templates(inner, node.template_parameters, templates or closure.template_arguments)
        bind(inner, node.parameters, passed, types)
        instance = run_body(inner, node.body, frame, node.returns)
    finally:
        program.active.pop()
    return splice(frame, instance, "lambda", line, shares=True)
