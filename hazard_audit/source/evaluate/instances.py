"""Evaluates the body of a function or a lambda for given arguments."""

from collections.abc import Sequence
from functools import partial

from hazard_audit.analysis.stream import Forget, Preparation
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.classes import converting_class
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.places import Argument, value_of
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.typing_rules import convert
from hazard_audit.source.evaluate.unknowns import unknown_argument
from hazard_audit.source.evaluate.values import (
    Array,
    Cell,
    Pack,
    Place,
    Pointer,
    Record,
    TypeName,
    Value,
    is_self_contained,
    next_serial,
    symbols_in,
)
from hazard_audit.source.names.partners import partners_of, plain_name
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Function
from hazard_audit.source.syntax.nodes import Parameter

ArgumentLists = Sequence[tuple[Sequence[Parameter], tuple[Argument, ...]]]


def instance_for(program: Program, function: Function, lists: ArgumentLists) -> Instance:
    key = ("instance", function, *[values for _, values in lists])
    compute = partial(evaluate_function, program, function, lists, None, None)
    return program.memo.get(key, compute, _is_worth_keeping)


def _is_worth_keeping(instance: Instance) -> bool:
    return instance.reusable and not instance.open_symbols


def evaluate_function(
    program: Program,
    function: Function,
    lists: ArgumentLists,
    this: Place | None,
    caller: Frame | None,
) -> Instance:
    """With a `caller`, the function may change that one's variables."""
    frame = Frame(program, function, Instance(function), dict(caller.store) if caller else None)
    frame.this = this
    if function.owner:
        frame.class_arguments = tuple(value_of(frame, each) for each in lists[0][1])
    if this:
        frame.locals.names["this"] = Pointer(this)
    program.enter(function)
    try:
        first_local = next_serial()
        for parameters, values in lists:
            bind(frame, parameters, values)
        bound = {name: value_of(frame, each) for name, each in frame.locals.names.items()}
        _initialise_members(frame, function)
        instance = run_body(frame, function.body, first_local, caller, function.return_type)
        instance.constants = tuple([each for each in bound.items() if type(each[1]) is int])  # type: ignore[misc]
        if instance.routine:
            instance.routine.preparations = partial(_preparations, program, function, bound)
    finally:
        program.active.pop()
    return instance


def _initialise_members(frame: Frame, constructor: Function) -> None:
    for name, braces in constructor.initialisers.items() if frame.this else ():
        record = frame.load(frame.this) if frame.this else None
        if frame.this and isinstance(record, Record) and name in record.names:
            items = frame.evaluate_all(braces.items)
            place = frame.this.part(record.names.index(name))
            frame.write(place, items[0] if len(items) == 1 else frame.unknown(name) if items else 0)
        else:
            frame.evaluate(nodes.Invoke(nodes.Name((name,)), braces.items, braces.line))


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
        elif _is_built(frame, given, of_type):
            frame.evaluate(nodes.Declare(name, of_type, nodes.Known(given), frame.entity.lines[0]))
        else:
            given = convert(frame, given, of_type)
            frame.locals.names[name] = given if of_type.const else Place(Cell(name, of_type, given))
            frame.constant_types[name] = of_type


def _is_built(frame: Frame, given: Value, of_type: nodes.Type) -> bool:
    """Whether the parameter is a new array or object, not just the given value."""
    if isinstance(given, Record):
        return not given.of or not (of_type.reference or of_type.pointer)
    return isinstance(given, Array) or converting_class(frame, given, of_type) is not None


def run_body(frame: Frame, body: nodes.Node, first_local: int, caller: Frame | None, returns: nodes.Type) -> Instance:
    instance = frame.instance
    frame.evaluate(body)
    while frame.cleanups:
        frame.cleanups.pop()()
    arrivals = frame.targets["return"].arrivals
    falls_off = frame.here()
    falls_off.value = arrivals[0].value if arrivals else 0
    result = frame.merge([*arrivals, falls_off], first_local)
    if returns.name and frame.is_alive and (isinstance(result, Array) or converting_class(frame, result, returns)):
        frame.evaluate(nodes.Declare("", returns, nodes.Known(result), frame.entity.lines[0]))
        result = frame.evaluate(nodes.Name(("",)))
    result = convert(frame, result, returns)
    own = frozenset(frame.symbols)
    leaks = bool(own) and not own.isdisjoint(symbols_in([result]))
    if caller:
        caller.escaped += [cell for cell in frame.escaped if cell.serial < first_local]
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


def _preparations(program: Program, function: Function, bound: dict[str, Value]) -> tuple[Preparation, ...]:
    """The init functions of the same file. A parameter there takes the value of the one with the same name here."""
    known = {plain_name(name): value for name, value in bound.items() if is_self_contained(value)}
    ready = []
    for rank, partner in partners_of(function):
        scratch = Frame(program, partner, Instance(None))
        shared: list[Value] = []
        own: list[Value] = []
        lists = []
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
