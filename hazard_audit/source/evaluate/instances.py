"""Evaluates the body of a function or a lambda for given arguments."""

from functools import partial

from msgspec import Struct

from hazard_audit.analysis.stream import Forget, Preparation
from hazard_audit.analysis.terms import Term
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.parameters import bind, unknown_argument
from hazard_audit.source.evaluate.places import one_place
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.scopes import members, resolve
from hazard_audit.source.evaluate.templates import bind_class, bind_templates
from hazard_audit.source.evaluate.values import (
    Argument,
    Cell,
    Place,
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


class Signature(Struct, eq=False):
    """A function, with the default arguments that only its declarations give."""

    function: Function
    owner: TypeName | None
    templates: tuple[Parameter, ...]
    parameters: tuple[Parameter, ...]


class Request(Struct, frozen=True):
    """All that one evaluation of a function depends on, besides its caller's variables."""

    templates: tuple[Value, ...]
    values: tuple[Argument, ...]
    types: tuple[TypeName, ...] = ()
    build: frozenset[str] | None = None  # that of the code which instantiates it, for a template
    this: Record | None = None  # the object of a method, in case that only reads it


class Members(nodes.Node):
    """Evaluates the initialisers of a constructor."""

    constructor: Function


def instance_for(program: Program, signature: Signature, request: Request) -> Instance:
    omitted = (*signature.templates[len(request.templates) :], *signature.parameters[len(request.values) :])
    key = ("instance", signature.function, signature.owner, request, *(each.default for each in omitted))
    return program.memo.get(key, partial(evaluate_function, program, signature, request, None, None), _is_worth_keeping)


def _is_worth_keeping(instance: Instance) -> bool:
    return instance.reusable and not instance.open_symbols


def enter_signature(frame: Frame, signature: Signature, templates: tuple[Value, ...]) -> tuple[Value, ...]:
    """Binds the template parameters of the function and of its class."""
    function, owner = signature.function, signature.owner
    if owner:
        bind_class(frame, owner)
        for parameter in owner.of.template_parameters if owner.of and owner.of.bases else ():
            if members(frame, owner, parameter.name, unqualified=True):  # a base's member hides it
                frame.locals.names.pop(parameter.name, None)
        if function.class_pattern:
            bind_templates(frame, function.class_parameters, owner.arguments if owner.bound is None else owner.bound)
    return bind_templates(frame, signature.templates, templates) if signature.templates else ()


def evaluate_function(
    program: Program, signature: Signature, request: Request, this: Place | None, caller: Frame | None
) -> Instance:
    """With a `caller`, the function may change that one's variables."""
    function = signature.function
    program.rests_on(function)
    frame = Frame(program, function, Instance(function), caller)
    if request.this:
        this = Place(Cell("this", request.this.layout.type, request.this), const=b"const" in function.specifiers)
    frame.owner, frame.this = signature.owner, this and frame.refer_to(this)
    frame.build = program.additions.build_of(function.file.path) if request.build is None else request.build
    program.enter(function)
    try:
        frame.first_local = next_serial()
        frame.instantiation = enter_signature(frame, signature, request.templates), request.types
        bind(frame, signature.parameters, request.values, request.types)
        bound = {name: frame.load(each) if type(each) is Place else each for name, each in frame.locals.names.items()}
        if this and signature.owner and function.name == signature.owner.name:
            frame.evaluate(Members(function))
        instance = run_body(frame, function.body, caller, function.return_type)
        instance.changes_this = bool(this and (request.this and (this.cell.reach or this.cell in frame.store)))
        instance.constants = tuple([each for each in bound.items() if type(each[1]) is int])  # type: ignore[misc]
        if instance.routine:
            instance.routine.origin = function
            instance.routine.preparations = partial(_preparations, program, function, bound)
    finally:
        program.active.pop()
    return instance


def run_body(frame: Frame, body: nodes.Node, caller: Frame | None, returns: nodes.Type) -> Instance:
    instance, first_local = frame.instance, frame.first_local
    frame.returns = instance.result_type = resolve(frame, returns)
    frame.evaluate(body)
    frame.end_expression()
    while frame.cleanups:
        frame.cleanups.pop()()
    arrivals = frame.targets["return"].arrivals
    falls_off = frame.here()
    falls_off.value = arrivals[0].value if arrivals else 0
    result = frame.merge([*arrivals, falls_off], first_local)
    if frame.returns.reference:
        result = one_place(frame, result)
    own = frozenset(frame.symbols)
    leaks = bool(own) and not own.isdisjoint(symbols_in([result]))
    if caller:
        frame.end_variables(first_local)
        caller.store = {cell: value for cell, value in frame.store.items() if cell.serial < first_local}
    if leaks and not caller and not frame.flow.emitted and isinstance(result, Term):
        instance.result, instance.is_vague = None, any(each.vague for each in symbols_in([result]))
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
        lists: list[tuple[Value, ...]] = []
        for parameters in (partner.template_parameters, partner.parameters):
            values = []
            for parameter in parameters:
                value = known.get(plain_name(parameter.name))
                given = unknown_argument(scratch, parameter, partner, not lists) if value is None else value
                values.append(scratch.value_of(given))
                (own if value is None else shared).append(values[-1])
            if not lists:
                bind_templates(scratch, parameters, values)
            lists.append(tuple(values))
        signature = Signature(partner, None, partner.template_parameters, partner.parameters)
        if routine := instance_for(program, signature, Request(lists[0], lists[1])).routine:
            ready.append(Preparation(routine, symbols_in(own), symbols_in(shared), rank))
    return tuple(ready)
