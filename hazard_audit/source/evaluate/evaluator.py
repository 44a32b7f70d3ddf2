"""The way into the evaluator: a function's instruction stream when nothing is known of its caller."""

# Each of these registers the evaluators of its own syntax nodes.
from functools import partial

from hazard_audit.source.evaluate import (
    assignments,  # noqa: F401
    calls,  # noqa: F401
    expressions,  # noqa: F401
    loops,  # noqa: F401
    objects,  # noqa: F401
    packs,  # noqa: F401
    statements,  # noqa: F401
    words,  # noqa: F401
)
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.instances import evaluate_function, instance_for
from hazard_audit.source.evaluate.invocation import explore_closure, splice
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.unknowns import unknown_argument, unknown_object
from hazard_audit.source.evaluate.values import (
    Cell,
    Closure,
    Place,
    Value,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Function
from hazard_audit.source.syntax.nodes import Parameter


def evaluate_entry(program: Program, function: Function) -> Instance:
    """Raises `LimitExceededError` if that is too much work."""
    return program.memo.get(("entry", function), partial(_evaluate_entry, program, function))


def _evaluate_entry(program: Program, function: Function) -> Instance:
    program.steps = 0
    owner = function.owner
    if owner is None and function.scope:
        classes = (each for each in function.file.entities.get(function.scope[-1], ()) if isinstance(each, Class))
        owner = next(classes, None)
    this = unknown_object(Frame(program, function, Instance(None)), owner, "", owner) if owner else None
    return _entry_instance(program, function, this)


def _entry_instance(program: Program, function: Function, this: Value | None) -> Instance:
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
    place = None if this is None else Place(Cell("this", nodes.Type(), this))
    instance = (
        evaluate_function(program, function, lists, place, None) if place else instance_for(program, function, lists)
    )
    if not isinstance(instance.result, Closure):
        return instance
    splice(scratch, instance, function.name, function.lines[0])
    explore_closure(scratch, instance.result, function.lines[0])
    scratch.instance.routine = scratch.flow.finish()
    return scratch.instance
