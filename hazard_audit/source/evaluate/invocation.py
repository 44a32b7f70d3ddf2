"""Carries out a call: picks the callee, passes the arguments, and splices the result into the caller."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.stream import Call, Deferred, Instruction, Routine
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.frame import Frame, Locals
from hazard_audit.source.evaluate.instances import bind, evaluate_function, instance_for, run_body
from hazard_audit.source.evaluate.overloads import best_overloads, with_defaults
from hazard_audit.source.evaluate.places import Argument, forget_arguments, value_of
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.templates import deduce, is_enabled, match_specialisation
from hazard_audit.source.evaluate.unknowns import unknown_argument
from hazard_audit.source.evaluate.values import (
    Array,
    Callee,
    Choice,
    Closure,
    Place,
    Pointer,
    Value,
    Vector,
    is_self_contained,
    next_serial,
    parts_of,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Parameter

# Recursion on unknown arguments never reaches its base case; a few levels show every pair of neighbours.
_UNKNOWN_RECURSION = 3
_KNOWN_RECURSION = 64


def invoke_overloads(
    frame: Frame, callee: Callee, arguments: list[Argument], this: Place | None, line: int, may_defer: bool = False
) -> Value:
    builds = frame.program.names.by_build(frame.entity.file.path, callee.overloads)
    if len(builds) == 1 and len(builds[0][1]) == len(callee.overloads):
        return _invoke_best(frame, callee, arguments, this, line, may_defer)
    arms = (
        (when, partial(_invoke_best, frame, replace(callee, overloads=own), arguments, this, line, may_defer))
        for when, own in builds
    )
    return frame.branch(arms, next_serial())


def _invoke_best(
    frame: Frame, callee: Callee, arguments: list[Argument], this: Place | None, line: int, may_defer: bool
) -> Value:
    values = [value_of(frame, each) for each in arguments]
    candidates = best_overloads(callee, values)
    if len(candidates) == len(callee.overloads) == 1:
        return _invoke(frame, candidates[0], callee, arguments, this, line, may_defer)
    arms: list[tuple[Condition, Callable[[], Value]]] = []
    general = TRUE
    for special in (each for each in callee.overloads if each.is_defined and each.specialised_for is not None):
        matches = general & match_specialisation(frame, special, callee.template_arguments)[0]
        bare = Callee(callee.name, callee.overloads)
        arms.append((matches, partial(_invoke, frame, special, bare, arguments, this, line)))
        general &= ~matches
    constrained = [each for each in candidates if each.constraints] if len(candidates) > 1 else []
    conditions = [is_enabled(frame, each, callee.template_arguments) for each in constrained]
    for function, holds in zip(constrained, conditions, strict=True) if None not in conditions else ():
        arms.append((general & (holds or TRUE), partial(_invoke, frame, function, callee, arguments, this, line)))
        general &= ~(holds or TRUE)
        candidates.remove(function)
    run: Callable[[], Value]
    if len(candidates) == 1:
        run = partial(_invoke, frame, candidates[0], callee, arguments, this, line, may_defer)
    elif candidates:
        run = partial(_invoke_ambiguous, frame, candidates, callee, arguments, this, line)
    elif constrained:
        return frame.branch(arms, next_serial())
    else:
        run = partial(invoke_unseen, frame, callee.name.parts[-1], arguments, line)
    return frame.branch([*arms, (general, run)], next_serial()) if arms else run()


def _invoke_ambiguous(
    frame: Frame, candidates: list[Function], callee: Callee, arguments: list[Argument], this: Place | None, line: int
) -> Value:
    """Fine as long as none of them issues anything of its own."""
    checkpoint, start, callees = frame.flow.checkpoint(), frame.here(), len(frame.instance.callees)
    results, changed = set(), False
    for function in candidates:
        frame.go_to(start)
        results.add(_invoke(frame, function, callee, arguments, this, line))
        changed |= frame.store != start.store
    issues = frame.flow.emitted > checkpoint.emitted
    frame.flow.roll_back(checkpoint)
    frame.go_to(start)
    del frame.instance.callees[callees:]
    if issues:
        return invoke_unseen(frame, callee.name.parts[-1], arguments, line, "has overloads that cannot be told apart")
    if changed:
        forget_arguments(frame, [*arguments, *([this] if this else [])])
    return results.pop() if len(results) == 1 else frame.unknown()


def invoke_unseen(
    frame: Frame, name: str, arguments: Sequence[Argument], line: int, why: str = "is out of sight"
) -> Value:
    values = [value_of(frame, each) for each in arguments]
    frame.lose_sight("unresolved-call", f"the call of {name} follows, which {why}", line, name)
    frame.instance.escaped.add(name)
    for part in (part for value in values for part in parts_of(value)):
        if isinstance(part, Closure):
            explore_closure(frame, part, line)
        elif isinstance(part, Callee):
            frame.instance.escaped.add(part.name.parts[-1])
    forget_arguments(frame, arguments)
    frame.memory_may_change()
    return Vector() if any(isinstance(value, Vector) for value in values) else frame.unknown(f"{name}()")


def explore_closure(frame: Frame, closure: Closure, line: int) -> None:
    """Code out of sight may call it with anything, and follow it with anything."""

    def call() -> Value:
        before = frame.flow.emitted
        invoke_closure(
            frame, closure, [unknown_argument(frame, each, closure.node) for each in closure.node.parameters], line
        )
        if frame.flow.emitted > before:
            frame.lose_sight("unresolved-call", "the lambda returns to code that is out of sight", line, "lambda")
        return 0

    called = frame.truth(frame.unknown("the lambda is called", 0, 1))
    frame.branch([(called, call), (~called, lambda: 0)], next_serial())


def _invoke(
    frame: Frame,
    function: Function,
    callee: Callee,
    arguments: list[Argument],
    this: Place | None,
    line: int,
    may_defer: bool = False,
) -> Value:
    program = frame.program
    templates, parameters = with_defaults(function, callee)
    passed = _passed(frame, parameters, arguments)
    values = [*callee.template_arguments, *(value_of(frame, each) for each in passed)]
    if _is_too_deep(program, function, values, frame.condition is not TRUE):
        frame.instance.reusable = False
        frame.lose_sight("limit", f"calls of {function.name} nest deeper than can be followed", line, function.name)
        return frame.unknown()
    class_parameters = function.owner.template_parameters if function.owner else ()
    deduced = deduce(templates, callee.template_arguments, parameters, values[len(callee.template_arguments) :])
    lists = [(class_parameters, callee.class_arguments), deduced, (parameters, passed)]
    if this is not None or not all(map(is_self_contained, (*callee.class_arguments, *deduced[1], *passed))):
        return splice(frame, evaluate_function(program, function, lists, this, frame), function.name, line)
    parts = [part for value in values if not isinstance(value, (int, Term)) for part in parts_of(value)]
    if (
        not may_defer
        or function.affects_its_caller
        or function.may_default_to_a_function
        or (parts and any(isinstance(part, (Instruction, Vector)) for part in parts))
    ):
        return splice(frame, instance_for(program, function, lists), function.name, line)

    def resolve() -> tuple[Routine | None, Instance]:
        instance = instance_for(program, function, lists)
        return instance.routine, instance

    handed_on = [each for part in parts if isinstance(part, Callee) for each in part.overloads]
    frame.flow.emit(
        Deferred(resolve, frame.location(line, function.name), frame.entity, frozenset((function, *handed_on)))
    )
    frame.memory_may_change()
    return 0


def _passed(frame: Frame, parameters: Sequence[Parameter], arguments: Sequence[Argument]) -> tuple[Argument, ...]:
    """Places only where the callee can change them."""
    passed: list[Argument] = []
    for index, argument in enumerate(arguments):
        value = value_of(frame, argument)
        of_type = parameters[min(index, len(parameters) - 1)].type if parameters else nodes.Type()
        shares = of_type.reference or (isinstance(value, Array) and (of_type.array or of_type.pointer))
        changeable = shares and not of_type.const and index < len(parameters) and not parameters[index].is_pack
        if isinstance(argument, Place) and isinstance(value, Array) and changeable and not of_type.reference:
            argument = Pointer(argument.part(0))
        passed.append(argument if changeable and not isinstance(value, (Closure, Callee)) else value)
    shared = {each.cell for each in passed if type(each) is Place}
    for index, (argument, parameter) in enumerate(zip(arguments, parameters, strict=False)) if shared else ():
        if type(argument) is Place and argument.cell in shared and parameter.type.reference and not parameter.is_pack:
            passed[index] = argument  # a const reference sees what is written through another
    return tuple(passed)


def _is_too_deep(program: Program, function: Function, values: list[Value], is_conditional: bool) -> bool:
    if program.active.count(function) < _UNKNOWN_RECURSION or not any(
        isinstance(each, (Term, Choice)) for each in values
    ):
        return program.runs_away(function)
    # A call that no unknown decides on is counting down to a base case of its own.
    return is_conditional or program.runs_away(function, _KNOWN_RECURSION)


def splice(frame: Frame, instance: Instance, name: str, line: int) -> Value:
    own = frame.instance
    own.callees.append(instance)
    own.reusable &= instance.reusable
    if instance.routine:
        frame.flow.emit(Call(instance.routine, frame.location(line, name)))
    if instance.writes_memory:
        frame.memory_may_change()
    frame.symbols += instance.open_symbols
    return frame.unknown(f"{name}()") if instance.result is None else instance.result


def invoke_closure(frame: Frame, closure: Closure, arguments: Sequence[Argument], line: int) -> Value:
    program, node = frame.program, closure.node
    passed = _passed(frame, node.parameters, arguments)
    if program.runs_away(node) or (program.active.count(node) >= _UNKNOWN_RECURSION and frame.condition is not TRUE):
        frame.lose_sight("limit", "calls of a lambda nest deeper than can be followed", line, "lambda")
        return frame.unknown()
    inner = Frame(program, closure.function, Instance(None), dict(frame.store))
    inner.this, inner.locals = closure.this, Locals(closure.scope)
    if closure.function is frame.entity:
        inner.class_arguments, inner.constant_types = frame.class_arguments, dict(frame.constant_types)
    program.enter(node)
    try:
        first_local = next_serial()
        values = [value_of(frame, each) for each in passed] if node.template_parameters else []
        bind(inner, *deduce(node.template_parameters, closure.template_arguments, node.parameters, values))
        bind(inner, node.parameters, passed)
        instance = run_body(inner, node.body, first_local, frame, nodes.Type())
    finally:
        program.active.pop()
    return splice(frame, instance, "lambda", line)
