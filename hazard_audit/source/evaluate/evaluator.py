"""The way into the evaluator: a function's instruction stream when nothing is known of its caller."""

from functools import partial

from msgspec.structs import replace

# Each of these registers the evaluators of its own syntax nodes.
from hazard_audit.source.evaluate import (
    access,  # noqa: F401
    assignments,  # noqa: F401
    calls,  # noqa: F401
    declarations,  # noqa: F401
    expressions,  # noqa: F401
    loops,  # noqa: F401
    packs,  # noqa: F401
    statements,  # noqa: F401
    words,  # noqa: F401
)
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import Request, Signature, enter_signature, evaluate_function, instance_for
from hazard_audit.source.evaluate.invocation import hand_over, splice
from hazard_audit.source.evaluate.parameters import unknown_argument, unknown_value
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.templates import bind_templates
from hazard_audit.source.evaluate.unknowns import given_place
from hazard_audit.source.evaluate.values import Callee, Closure, TypeName, Value, is_self_contained, parts_of
from hazard_audit.source.syntax.declarations import Class, Entity, Function


def evaluate_entry(program: Program, function: Function) -> Instance:
    """Raises `LimitExceededError` if that is too much work."""
    return program.memo.get(("entry", function), partial(_evaluate_entry, program, function))


def _evaluate_entry(program: Program, function: Function) -> Instance:
    program.steps = 0
    program.memo.use("operators", "")
    scratch = Frame(program, function, Instance(None))
    of = function.friend_of or program.names.class_of(function)
    owner = scratch.owner = _any_instantiation(scratch, of) if of else None
    signature = Signature(function, owner, function.template_parameters, function.parameters)
    enter_signature(scratch, replace(signature, templates=()), ())
    templates = _unknown_templates(scratch, function)
    values = tuple(unknown_argument(scratch, each) for each in function.parameters)
    is_template = function.is_template or (owner is not None and owner.is_generic)
    build = program.additions.build_of(function.file.path, is_whole=False) if is_template else None
    request, this = Request(templates, values, (), build), None
    if owner and not function.friend_of and b"static" not in function.specifiers:
        this = given_place("this", owner, unknown_value(scratch, owner, "", of))
        this = replace(this, const=b"const" in function.specifiers)
    if this or not all(map(is_self_contained, values)):
        instance = evaluate_function(program, signature, request, this, None)
    else:
        instance = instance_for(program, signature, request)
    if not any(isinstance(part, (Closure, Callee)) for part in parts_of(instance.result or 0)):
        return instance
    splice(scratch, instance, function.name, function.lines[0])
    hand_over(scratch, [instance.result or 0], function.lines[0])
    scratch.instance.routine = scratch.flow.finish()
    return scratch.instance


def _unknown_templates(frame: Frame, entity: Entity) -> tuple[Value, ...]:
    values = []
    for parameter in entity.template_parameters:
        values.append(frame.value_of(unknown_argument(frame, parameter, is_template=True)))
        bind_templates(frame, [parameter], values[-1:])
    return tuple(values)


def _any_instantiation(frame: Frame, of: Class) -> TypeName:
    outer = _any_instantiation(frame, of.owner) if of.owner else None
    bound = _unknown_templates(frame, of)
    arguments = bound if of.specialised_for is None else frame.evaluate_all(of.specialised_for)
    return TypeName(of.name, of, True, arguments, outer=outer, bound=bound if of.is_template else None)
