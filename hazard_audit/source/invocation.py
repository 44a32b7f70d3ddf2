"""Evaluates a function or a lambda for given arguments, and splices the result into the caller."""

from collections.abc import Callable, Sequence
from functools import partial

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.stream import Call, Deferred, Forget, Instruction, Preparation, Routine
from hazard_audit.analysis.terms import Term
from hazard_audit.source import arithmetic, syntax
from hazard_audit.source.declarations import Function
from hazard_audit.source.entities import evaluate_all
from hazard_audit.source.frame import Frame, Locals
from hazard_audit.source.overloads import best_overloads, with_defaults
from hazard_audit.source.partners import partners_of, plain_name
from hazard_audit.source.program import Instance, Program
from hazard_audit.source.syntax import Parameter
from hazard_audit.source.typing_rules import convert
from hazard_audit.source.unknowns import unknown_argument
from hazard_audit.source.values import (
    Array,
    Callee,
    Cell,
    Choice,
    Closure,
    Pack,
    Place,
    Pointer,
    Record,
    TypeName,
    Value,
    Vector,
    is_self_contained,
    next_serial,
    parts_of,
    symbols_in,
)

Argument = Value | Place
# Recursion on unknown arguments never reaches its base case; a few levels show every pair of neighbours.
_UNKNOWN_RECURSION = 3
_KNOWN_RECURSION = 64


def value_of(frame: Frame, argument: Argument) -> Value:
    return frame.settled(frame.load(argument)) if isinstance(argument, Place) else argument


def invoke_overloads(
    frame: Frame, callee: Callee, arguments: list[Argument], this: Place | None, line: int, may_defer: bool = False
) -> Value:
    values = [value_of(frame, each) for each in arguments]
    candidates = best_overloads(callee, values)
    arms: list[tuple[Condition, Callable[[], Value]]] = []
    general = TRUE
    for special in (each for each in callee.overloads if each.is_defined and each.specialised_for is not None):
        matches = general & _is_specialised_for(frame, special, callee.template_arguments)
        bare = Callee(callee.name, callee.overloads)
        arms.append((matches, partial(_invoke, frame, special, bare, arguments, this, line)))
        general &= ~matches
    run: Callable[[], Value]
    if len(candidates) == 1:
        run = partial(_invoke, frame, candidates[0], callee, arguments, this, line, may_defer)
    elif candidates:
        run = partial(_invoke_ambiguous, frame, candidates, callee, arguments, this, line)
    else:
        run = partial(invoke_unseen, frame, callee.name.parts[-1], arguments, line)
    return frame.branch([*arms, (general, run)], next_serial()) if arms else run()


def _is_specialised_for(frame: Frame, function: Function, given: Sequence[Value]) -> Condition:
    matches = TRUE
    for wanted, value in zip(
        evaluate_all(Frame(frame.program, function, Instance(None)), function.specialised_for), given, strict=False
    ):
        if isinstance(wanted, TypeName) and isinstance(value, TypeName) and value.is_known:
            matches &= frame.truth(int(wanted.name == value.name))
        else:
            matches &= frame.truth(frame.or_unknown(arithmetic.binary("==", wanted, value)))
    return matches if given else frame.truth(frame.unknown("the argument's type", 0, 1))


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


def forget_arguments(frame: Frame, arguments: Sequence[Argument]) -> None:
    """Whatever was passed by reference, or may have been, has an unknown value from here on."""
    for argument in arguments:
        value = value_of(frame, argument)
        if place := value.place if isinstance(value, Pointer) else argument if isinstance(argument, Place) else None:
            frame.write(place, frame.scrambled(frame.load(place), place.cell.name))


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
    lists = [(class_parameters, callee.class_arguments), (templates, callee.template_arguments), (parameters, passed)]
    if this is not None or not all(is_self_contained(each) for _, given in lists for each in given):
        return _splice(frame, _evaluate(program, function, lists, this, frame), function.name, line)
    parts = [part for value in values if not isinstance(value, (int, Term)) for part in parts_of(value)]
    if not may_defer or function.affects_its_caller or any(isinstance(part, (Instruction, Vector)) for part in parts):
        return _splice(frame, instance_for(program, function, lists), function.name, line)

    def resolve() -> tuple[Routine | None, Instance]:
        instance = instance_for(program, function, lists)
        return instance.routine, instance

    handed_on = (each.key for part in parts if isinstance(part, Callee) for each in part.overloads)
    frame.flow.emit(Deferred(resolve, frame.location(line, function.name), frozenset((function.key, *handed_on))))
    frame.memory_may_change()
    return 0


def _passed(frame: Frame, parameters: Sequence[Parameter], arguments: Sequence[Argument]) -> tuple[Argument, ...]:
    """Places only where the callee can change them."""
    passed: list[Argument] = []
    for index, argument in enumerate(arguments):
        value = value_of(frame, argument)
        of_type = parameters[min(index, len(parameters) - 1)].type if parameters else syntax.Type()
        shares = of_type.reference or (isinstance(value, Array) and (of_type.array or of_type.pointer))
        changeable = shares and not of_type.const and index < len(parameters) and not parameters[index].is_pack
        passed.append(argument if changeable and not isinstance(value, (Closure, Callee)) else value)
    return tuple(passed)


def _is_too_deep(program: Program, function: Function, values: list[Value], is_conditional: bool) -> bool:
    if len(program.active) >= limits.CALL_DEPTH:
        return True
    depth = program.active.count(function)
    if depth < _UNKNOWN_RECURSION or not any(isinstance(each, (Term, Choice)) for each in values):
        return False
    # A call that no unknown decides on is counting down to a base case of its own.
    return is_conditional or depth >= _KNOWN_RECURSION


def _splice(frame: Frame, instance: Instance, name: str, line: int) -> Value:
    own = frame.instance
    own.callees.append(instance)
    own.reusable &= instance.reusable
    if instance.routine:
        frame.flow.emit(Call(instance.routine, frame.location(line, name)))
    if instance.writes_memory:
        frame.memory_may_change()
    frame.symbols += instance.open_symbols
    return frame.unknown(f"{name}()") if instance.result is None else instance.result


ArgumentLists = Sequence[tuple[Sequence[Parameter], tuple[Argument, ...]]]


def instance_for(program: Program, function: Function, lists: ArgumentLists) -> Instance:
    key = ("instance", function, *(values for _, values in lists))
    compute = partial(_evaluate, program, function, lists, None, None)
    return program.memo.get(key, compute, lambda instance: instance.reusable and not instance.open_symbols)


def _evaluate(
    program: Program,
    function: Function,
    lists: ArgumentLists,
    this: Place | None,
    caller: Frame | None,
) -> Instance:
    """With a `caller`, the function may change that one's variables."""
    program.note_alternatives(function)
    frame = Frame(program, function, Instance(function), dict(caller.store) if caller else None)
    frame.this = this
    if this:
        frame.locals.names["this"] = Pointer(this)
    program.active.append(function)
    try:
        first_local = next_serial()
        for parameters, values in lists:
            bind(frame, parameters, values)
        bound = {name: value_of(frame, each) for name, each in frame.locals.names.items()}
        _initialise_members(frame, function)
        instance = _run(frame, function.body, first_local, caller, function.return_type)
        if instance.routine:
            instance.routine.preparations = partial(_preparations, program, function, bound)
    finally:
        program.active.pop()
    return instance


def _initialise_members(frame: Frame, constructor: Function) -> None:
    for name, braces in constructor.initialisers.items() if frame.this else ():
        record = frame.load(frame.this) if frame.this else None
        if frame.this and isinstance(record, Record) and name in record.names:
            items = evaluate_all(frame, braces.items)
            place = Place(frame.this.cell, (*frame.this.path, record.names.index(name)))
            frame.write(place, items[0] if len(items) == 1 else frame.unknown(name) if items else 0)
        else:
            frame.evaluate(syntax.Invoke(syntax.Name((name,)), braces.items, braces.line))


def bind(frame: Frame, parameters: Sequence[Parameter], values: Sequence[Argument]) -> None:
    for index, parameter in enumerate(parameters):
        name, of_type = parameter.name, parameter.type
        if parameter.is_pack:
            frame.locals.names[name] = Pack(tuple(value_of(frame, each) for each in values[index:]))
            continue
        given = (
            values[index] if index < len(values) else frame.evaluate(parameter.default) if parameter.default else None
        )
        if given is None:
            given = TypeName(name, is_known=False) if parameter.is_type else frame.unknown(name)
        if isinstance(given, Place) or parameter.is_type:
            frame.locals.names[name] = given
        elif isinstance(given, (Array, Record)) and not (isinstance(given, Record) and given.of):
            frame.evaluate(syntax.Declare(name, of_type, syntax.Known(given), frame.entity.lines[0]))
        else:
            given = convert(given, of_type)
            frame.locals.names[name] = given if of_type.const else Place(Cell(name, of_type, given))


def _run(frame: Frame, body: syntax.Node, first_local: int, caller: Frame | None, returns: syntax.Type) -> Instance:
    instance = frame.instance
    frame.evaluate(body)
    arrivals = frame.targets["return"].arrivals
    falls_off = frame.here()
    falls_off.value = arrivals[0].value if arrivals else 0
    result = frame.merge([*arrivals, falls_off], first_local)
    if isinstance(result, Array) and returns.name and frame.is_alive:
        frame.evaluate(syntax.Declare("", returns, syntax.Known(result), frame.entity.lines[0]))
        result = frame.evaluate(syntax.Name(("",)))
    result = convert(result, returns)
    own = frozenset(frame.symbols)
    leaks = bool(own) and not own.isdisjoint(symbols_in([result]))
    if caller:
        caller.store = {cell: value for cell, value in frame.store.items() if cell.serial < first_local}
    if leaks and not caller and not frame.flow.emitted and isinstance(result, Term):
        instance.result = None
    elif caller or leaks:
        instance.result, instance.open_symbols = result, frame.symbols
    else:
        instance.result = result
        if own and frame.flow.emitted:
            frame.flow.emit(Forget(own))
    instance.routine = frame.flow.finish()
    return instance


def invoke_closure(frame: Frame, closure: Closure, arguments: Sequence[Argument], line: int) -> Value:
    program, node = frame.program, closure.node
    passed = _passed(frame, node.parameters, arguments)
    if len(program.active) >= limits.CALL_DEPTH or (
        program.active.count(node) >= _UNKNOWN_RECURSION and frame.condition is not TRUE
    ):
        frame.lose_sight("limit", "calls of a lambda nest deeper than can be followed", line, "lambda")
        return frame.unknown()
    inner = Frame(program, closure.function, Instance(None), dict(frame.store))
    inner.this, inner.locals = closure.this, Locals(closure.scope)
    program.active.append(node)
    try:
        first_local = next_serial()
        bind(inner, node.template_parameters, closure.template_arguments)
        bind(inner, node.parameters, passed)
        instance = _run(inner, node.body, first_local, frame, syntax.Type())
    finally:
        program.active.pop()
    return _splice(frame, instance, "lambda", line)


def _preparations(program: Program, function: Function, bound: dict[str, Value]) -> tuple[Preparation, ...]:
    """The init functions of the same file. A parameter there takes the value of the one with the same name here."""
    known = {plain_name(name): value for name, value in bound.items() if is_self_contained(value)}
    ready = []
    for rank, partner in partners_of(function):
        scratch = Frame(program, partner, Instance(None))
        shared, own, lists = [], [], []
        for parameters in (partner.template_parameters, partner.parameters):
            values = []
            for parameter in parameters:
                value = known.get(plain_name(parameter.name))
                values.append(unknown_argument(scratch, parameter, partner) if value is None else value)
                (own if value is None else shared).append(values[-1])
            lists.append((parameters, tuple(values)))
        if routine := instance_for(program, partner, lists).routine:
            ready.append(Preparation(routine, symbols_in(own), symbols_in(shared), rank))
    return tuple(ready)


def entry_instance(program: Program, function: Function, this: Value | None) -> Instance:
    """The function with every argument unknown."""
    scratch = Frame(program, function, Instance(None))
    lists = []
    for parameters in (
        function.owner.template_parameters if function.owner else (),
        function.template_parameters,
        function.parameters,
    ):
        fixed = [Parameter(each.name, each.type, None, False, each.is_type) for each in parameters]
        lists.append((fixed, tuple(unknown_argument(scratch, each) for each in fixed)))
    place = None if this is None else Place(Cell("this", syntax.Type(), this))
    instance = _evaluate(program, function, lists, place, None) if place else instance_for(program, function, lists)
    if not isinstance(instance.result, Closure):
        return instance
    _splice(scratch, instance, function.name, function.lines[0])
    explore_closure(scratch, instance.result, function.lines[0])
    scratch.instance.routine = scratch.flow.finish()
    return scratch.instance
