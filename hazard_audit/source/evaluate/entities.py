"""The value of a name: a local, a member, a constant, a function, a type, or an unknown of its own."""

from collections.abc import Sequence
from functools import partial

from hazard_audit.analysis import limits
from hazard_audit.analysis.terms import HIGHEST, LOWEST, Term, derive
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.sfpi import CONSTANT_REGISTER
from hazard_audit.source.evaluate.templates import bind_templates, is_same_type, specialisations
from hazard_audit.source.evaluate.typing_rules import (
    BUILT_IN_TYPES,
    STANDARD_TYPES,
    convert,
    resolve_type,
    vector_named,
)
from hazard_audit.source.evaluate.values import (
    Callee,
    Closure,
    Device,
    Place,
    Record,
    TypeName,
    Value,
    Vector,
    choose,
    is_self_contained,
    symbols_in,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import (
    Class,
    Entity,
    Enumeration,
    Enumerator,
    Function,
    TypeAlias,
    Variable,
)

_DEVICES = {
    "dst_reg": Device("dst_reg"),
    "l_reg": Device("l_reg"),
    "instrn_buffer": Device("instrn_buffer"),
    "__instrn_buffer": Device("instrn_buffer"),
    "TENSIX_MOP_CFG_BASE": Device("mop_cfg"),
}
_RECURSIVE_CONSTANTS = 64


def binding_of(frame: Frame, name: nodes.Name) -> Value | Place | None:
    """A local variable, or a field of the object that the method was called on."""
    parts = name.parts
    if name.is_global:
        return None
    if len(parts) > 1:
        return frame.locals.find(f"{parts[-2]}::{parts[-1]}")
    found = frame.locals.find(parts[0])
    if found is None and frame.this:
        owner = frame.load(frame.this)
        if isinstance(owner, Record) and parts[0] in owner.names:
            return frame.this.part(owner.names.index(parts[0]))
    return found


@evaluates(nodes.Name)
def _name(frame: Frame, name: nodes.Name) -> Value:
    bound = binding_of(frame, name)
    if type(bound) is int:
        return bound
    if bound is None:
        value = declared_value(frame, name)
        return undeclared(frame, name) if value is None else value
    value = frame.load(bound) if type(bound) is Place else bound
    if name.template_arguments is not None and isinstance(value, Closure):
        return Closure(value.node, value.scope, value.function, value.this, frame.evaluate_all(name.template_arguments))
    return value


def declared_value(frame: Frame, name: nodes.Name) -> Value | None:
    """For a name that is not local. None if nothing in sight declares it."""
    parts = name.parts
    if (
        name.template_arguments is not None
        or name.scope_arguments is not None
        or name.is_global
        or frame.class_arguments
        or (len(parts) > 1 and frame.locals.find(parts[0]) is not None)
    ):
        return _declared_value(frame, name)
    return frame.program.memo.get((frame.entity, parts), partial(_declared_value, frame, name), _is_same_at_every_use)


def _is_same_at_every_use(value: Value | None) -> bool:
    return type(value) is int or (type(value) is Callee and not value.class_arguments)


def _declared_value(frame: Frame, name: nodes.Name) -> Value | None:
    parts, last = name.parts, name.parts[-1]
    if last in _DEVICES:
        return _DEVICES[last]
    if last.startswith("vConst"):
        return Vector(CONSTANT_REGISTER, is_float="Int" not in last)
    if last in BUILT_IN_TYPES or (last[:1] == "v" and vector_named(last)):
        return TypeName(last)
    found, class_arguments = _look_up(frame, name)
    if isinstance(found, int):
        return found
    if not found:
        return resolve_type(frame, name) if parts[0] == "std" and last in STANDARD_TYPES else None
    if len(found) > 1 and not all(isinstance(each, Function) for each in found):
        builds = frame.program.names.by_build(frame.entity.file.path, found)
        if len(builds) > 1:
            values = ((when, _value_of_declared(frame, name, own, class_arguments)) for when, own in builds)
            return frame.or_unknown(choose((when, frame.or_unknown(value)) for when, value in values))
        found = builds[0][1]
    return _value_of_declared(frame, name, found, class_arguments)


def _value_of_declared(
    frame: Frame, name: nodes.Name, found: tuple[Entity, ...], class_arguments: tuple[Value, ...]
) -> Value | None:
    first = found[0]
    if len(found) == 1 and isinstance(first, Enumerator):
        return _enumerator(frame, first, class_arguments)
    if isinstance(first, Enumerator):
        values = {_enumerator(frame, each, class_arguments) for each in found if isinstance(each, Enumerator)}
        return values.pop() if len(values) == 1 else None
    if not isinstance(first, Variable) and any(isinstance(each, (Class, Enumeration, TypeAlias)) for each in found):
        return resolve_type(frame, name)
    arguments = frame.evaluate_all(name.template_arguments)
    in_template = first.owner and (first.owner.template_parameters or first.owner.specialised_for)
    if in_template and not any(each.is_specialised_member for each in found):
        options = specialisations(frame, [each.owner for each in found if each.owner], class_arguments)
        return frame.or_unknown(
            choose(
                (
                    when,
                    _variable_or_function(
                        frame, name, [each for each in found if each.owner in owners], arguments, bound
                    ),
                )
                for when, owners, bound in options
            )
        )
    if isinstance(first, Variable) and arguments and len(found) > 1:
        versions = specialisations(frame, found, arguments)
        return frame.or_unknown(choose((when, _variable(frame, chosen, bound)) for when, chosen, bound in versions))
    return _variable_or_function(frame, name, found, arguments, class_arguments)


def _variable_or_function(
    frame: Frame, name: nodes.Name, found: Sequence[Entity], arguments: tuple[Value, ...], of_class: tuple[Value, ...]
) -> Value:
    if isinstance(found[0], Variable):
        return _variable(frame, found, arguments + of_class)
    return Callee(name, tuple(each for each in found if isinstance(each, Function)), arguments, of_class)


def declarations_of(frame: Frame, name: nodes.Name) -> tuple[Entity, ...]:
    found = _look_up(frame, name)[0]
    return () if isinstance(found, int) else found


def _look_up(frame: Frame, name: nodes.Name) -> tuple[tuple[Entity, ...] | int, tuple[Value, ...]]:
    """Also gives the arguments of the class template that it is a member of."""
    entity, parts, find = frame.entity, name.parts, frame.program.names.find
    path, scope = entity.file.path, () if name.is_global else entity.scope
    if len(parts) > 1 and isinstance(local := frame.locals.find(parts[0]), TypeName):
        of = local.entity
        return find(of.file.path, scope, (*of.scope, of.name, *parts[1:])) if of else (), local.arguments
    if parts[0] in entity.usings.short_names:
        parts = entity.usings.short_names[parts[0]] + parts[1:]
    found = find(path, scope, (entity.owner.name, *parts)) if entity.owner and entity.owner.bases else ()
    found = find(path, scope, parts) if found == () else found
    if isinstance(found, int) or not found:
        return found, ()
    if len(found) > 1:
        found = _in_opened_namespaces(entity, found)
    if name.scope_arguments is not None or not (owner := found[0].owner):
        return found, frame.evaluate_all(name.scope_arguments)
    if len(parts) > 1 and parts[-2] != owner.name:
        return found, resolve_type(frame, nodes.Name(parts[:-1])).arguments
    if entity.owner and (siblings := tuple(each for each in found if each.owner is entity.owner)):
        return siblings, frame.class_arguments
    return found, ()


def _in_opened_namespaces(user: Entity, found: tuple[Entity, ...]) -> tuple[Entity, ...]:
    """Of equally near declarations in several namespaces, those that a `using` brings in, if it brings in any."""
    around = [namespace for where, namespace in user.file.opened if user.scope[: len(where)] == where]
    for opened in (user.usings.namespaces, around):
        chosen = tuple(each for each in found if any(each.scope[-len(tail) :] == tail for tail in opened))
        if any(not isinstance(each, Function) or each.is_defined for each in chosen):
            return chosen
    return found


def undeclared(frame: Frame, name: nodes.Name) -> Value:
    """Most likely a constant from a generated header, so it is the same everywhere."""
    text = "::".join(name.parts)
    if name.parts[0] in frame.entity.enclosing_parameters:
        return frame.unknown(text)
    arguments = frame.evaluate_all(name.template_arguments) + frame.evaluate_all(name.scope_arguments)
    if not arguments:
        return frame.program.symbol(text, LOWEST, HIGHEST)
    types = [each for each in arguments if isinstance(each, TypeName)]
    if text in ("std::is_same_v", "std::is_same::value") and len(types) == 2:
        return arithmetic.as_boolean(is_same_type(frame, *types))
    numbers = [derive(each.name, []) if isinstance(each, TypeName) and each.name else each for each in arguments]
    known = [each for each in numbers if isinstance(each, (int, Term))]
    return (
        derive(f"{text}<{', '.join(['{}'] * len(known))}>", known)
        if len(known) == len(numbers)
        else frame.unknown(text)
    )


def _variable(frame: Frame, found: Sequence[Entity], arguments: tuple[Value, ...]) -> Value:
    variables = [each for each in found if isinstance(each, Variable)]
    if not variables:
        return frame.unknown()
    first = next((each for each in variables if each.declaration.value), variables[0])
    declaration = first.declaration
    if not declaration.type.const or (first.owner and not declaration.is_static):
        return convert(frame, frame.read_memory(first, first.name), declaration.type)
    if declaration.value is None:
        return frame.program.symbol(first.name, LOWEST, HIGHEST)
    rivals = [
        each
        for each in variables
        if each.declaration.value
        and (each.file, each.owner, each.scope, each.condition)
        != (first.file, first.owner, first.scope, first.condition)
    ]
    usable = all(map(is_self_contained, arguments))
    values = {_constant(frame.program, each, arguments) for each in (first, *rivals)} if usable else {None}
    value = values.pop() if len(values) == 1 else None
    return frame.read_memory((first, arguments), first.name) if value is None else value


def _constant(program: Program, variable: Variable, arguments: tuple[Value, ...]) -> Value | None:
    def compute() -> "Value | None":
        frame = Frame(program, variable, Instance(None))
        frame.class_arguments = arguments
        parameters = variable.template_parameters or (variable.owner.template_parameters if variable.owner else ())
        if len(bind_templates(frame, parameters, arguments)) < sum(not each.is_pack for each in parameters):
            return None
        program.active.append(variable)
        steps, program.steps = program.steps, limits.EVALUATION_STEPS - limits.CONSTANT_STEPS
        forks_left, program.forks_left = program.forks_left, limits.CONSTANT_FORKS
        try:
            frame.evaluate(
                nodes.Declare(variable.name, variable.declaration.type, variable.declaration.value, variable.lines[0])
            )
        except limits.LimitExceededError:
            return None
        finally:
            program.active.pop()
            program.steps, program.forks_left = steps, forks_left
        value = frame.evaluate(nodes.Name((variable.name,)))
        if isinstance(value, Term) and not symbols_in([value]).isdisjoint(frame.symbols):
            varies = arguments or variable.enclosing_parameters
            return None if varies else program.symbol(variable.name, LOWEST, HIGHEST, owner=variable)
        return value

    if program.active.count(variable) > (_RECURSIVE_CONSTANTS if arguments else 0):
        return None
    return program.memo.get(("constant", variable, arguments), compute)


def enumerate_members(frame: Frame, members: Sequence[tuple[str, nodes.Node | None]]) -> list[Value]:
    """Binds each name as it goes, because later members may use earlier ones."""
    values: list[Value] = []
    for name, given in members:
        value = frame.evaluate(given) if given else arithmetic.binary("+", values[-1], 1) if values else 0
        values.append(frame.or_unknown(value))
        frame.locals.names[name] = values[-1]
    return values


def _enumerator(frame: Frame, member: Enumerator, of_class: tuple[Value, ...]) -> Value:
    if not (member.owner and member.enclosing_parameters):
        return enumerator_values(frame.program, member.enumeration)[member.index]
    usable = not member.owner.specialised_for and all(map(is_self_contained, of_class))
    value = enumerator_values(frame.program, member.enumeration, of_class if usable else ())[member.index]
    # An unknown there stands for a parameter, and would pass for the same one in every instantiation.
    return value if isinstance(value, int) else frame.unknown(member.name)


def enumerator_values(program: Program, enumeration: Enumeration, of_class: tuple[Value, ...] = ()) -> list[Value]:
    def compute() -> list[Value]:
        frame = Frame(program, enumeration, Instance(None))
        if enumeration.owner and of_class:
            frame.class_arguments = bind_templates(frame, enumeration.owner.template_parameters, of_class)
        program.active.append(enumeration)
        try:
            return enumerate_members(frame, enumeration.members)
        finally:
            program.active.pop()

    if enumeration in program.active:
        return [program.symbol(name, LOWEST, HIGHEST) for name, _ in enumeration.members] or [0]
    return program.memo.get(("enumeration", enumeration, of_class), compute)
