"""The way into the evaluator: a function's instruction stream when nothing is known of its caller."""

# Each of these registers the evaluators of its own syntax nodes.
from hazard_audit.source import calls, expressions, loops, objects, statements, words  # noqa: F401
from hazard_audit.source.declarations import Class, Function
from hazard_audit.source.frame import Frame
from hazard_audit.source.invocation import entry_instance
from hazard_audit.source.program import Instance, Program
from hazard_audit.source.unknowns import unknown_object


def evaluate_entry(program: Program, function: Function) -> Instance:
    """Raises `LimitExceededError` if that is too much work."""
    program.steps = 0
    owner = function.owner
    if owner is None and function.scope:
        classes = (each for each in function.file.entities.get(function.scope[-1], ()) if isinstance(each, Class))
        owner = next(classes, None)
    this = unknown_object(Frame(program, function, Instance(None)), owner, "", owner) if owner else None
    return entry_instance(program, function, this)
