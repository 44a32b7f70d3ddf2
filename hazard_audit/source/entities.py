"""The value of a name: a local, a member, a constant, a function, a type, or an unknown of its own."""

from collections.abc import Sequence

from hazard_audit.analysis.terms import HIGHEST, LOWEST, Term, derive
from hazard_audit.source import arithmetic, syntax
from hazard_audit.source.declarations import Class, Entity, Enumeration, Enumerator, Function, TypeAlias, Variable
from hazard_audit.source.frame import Frame, evaluates
from hazard_audit.source.program import Instance, Program
from hazard_audit.source.sfpi import CONSTANT_REGISTER
from hazard_audit.source.typing_rules import BUILT_IN_TYPES, convert, resolve_type, vector_named
from hazard_audit.source.values import (
    Callee,
    Closure,
    Device,
    Pack,
    Place,
    Record,
    TypeName,
    Value,
    Vector,
    is_self_contained,
    symbols_in,
)

_DEVICES = {
    "dst_reg": Device("dst_reg"),
    "l_reg": Device("l_reg"),
    "instrn_buffer": Device("instrn_buffer"),
    "__instrn_buffer": Device("instrn_buffer"),
    "TENSIX_MOP_CFG_BASE": Device("mop_cfg"),
}
_RECURSIVE_CONSTANTS = 64


def evaluate_all(frame: Frame, nodes: Sequence[syntax.Node] | None) -> tuple[Value, ...]:
    """With packs spread out."""
    values: list[Value] = []
    for node in nodes or ():
        value = frame.evaluate(node)
        values += value.items if isinstance(value, Pack) else (frame.settled(value),)
    return tuple(values)


def binding_of(frame: Frame, name: syntax.Name) -> Value | Place | None:
    """A local variable, or a field of the object that the method was called on."""
    parts = name.parts
    if len(parts) > 1:
        return frame.locals.find("::".join(parts[-2:]))
    found = frame.locals.find(parts[0])
    if found is None and frame.this:
        owner = frame.load(frame.this)
        if isinstance(owner, Record) and parts[0] in owner.names:
            return Place(frame.this.cell, (*frame.this.path, owner.names.index(parts[0])))
    return found


@evaluates(syntax.Name)
def _name(frame: Frame, name: syntax.Name) -> Value:
    bound = binding_of(frame, name)
    if bound is None:
        value = declared_value(frame, name)
        return undeclared(frame, name) if value is None else value
    value = frame.load(bound) if isinstance(bound, Place) else bound
    if name.template_arguments is not None and isinstance(value, Closure):
        return Closure(
            value.node, value.scope, value.function, value.this, evaluate_all(frame, name.template_arguments)
        )
    return value


def declared_value(frame: Frame, name: syntax.Name) -> Value | None:
    """For a name that is not local. None if nothing in sight declares it."""
    parts, last = name.parts, name.parts[-1]
    if last in _DEVICES:
        return _DEVICES[last]
    if last.startswith("vConst"):
        return Vector(CONSTANT_REGISTER, is_float="Int" not in last)
    if last in BUILT_IN_TYPES or (last[:1] == "v" and vector_named(last)):
        return TypeName(last)
    entity = frame.entity
    path, scope = entity.file.path, entity.scope
    if len(parts) > 1 and isinstance(owner := frame.locals.find(parts[0]), TypeName):
        if owner.entity is None:
            return None
        path, parts = owner.entity.file.path, (*owner.entity.scope, owner.entity.name, *parts[1:])
    found = frame.program.names.find(path, scope, parts)
    if isinstance(found, int) or not found:
        return found if isinstance(found, int) else None
    first = found[0]
    if isinstance(first, Enumerator):
        return enumerator_values(frame.program, first.enumeration)[first.index]
    arguments, class_arguments = evaluate_all(frame, name.template_arguments), evaluate_all(frame, name.scope_arguments)
    if isinstance(first, Variable):
        return _variable(frame, found, arguments + class_arguments)
    if any(isinstance(each, (Class, Enumeration, TypeAlias)) for each in found):
        return resolve_type(frame, syntax.Name(parts))
    return Callee(name, tuple(each for each in found if isinstance(each, Function)), arguments, class_arguments)


def undeclared(frame: Frame, name: syntax.Name) -> Value:
    """Most likely a constant from a generated header, so it is the same everywhere."""
    text = "::".join(name.parts)
    arguments = evaluate_all(frame, name.template_arguments) + evaluate_all(frame, name.scope_arguments)
    if not arguments:
        return frame.program.symbol(text, LOWEST, HIGHEST)
    types = [each for each in arguments if isinstance(each, TypeName)]
    if text in ("std::is_same_v", "std::is_same::value") and len(types) == 2 and all(each.is_known for each in types):
        return int(types[0].name == types[1].name)
    numbers = [derive(each.name, []) if isinstance(each, TypeName) and each.name else each for each in arguments]
    known = [each for each in numbers if isinstance(each, (int, Term))]
    return (
        derive(f"{text}<{', '.join(['{}'] * len(known))}>", known)
        if len(known) == len(numbers)
        else frame.unknown(text)
    )


def _variable(frame: Frame, found: Sequence[Entity], arguments: tuple[Value, ...]) -> Value:
    variables = [each for each in found if isinstance(each, Variable)]
    first = next((each for each in variables if each.declaration.value), variables[0])
    declaration = first.declaration
    if not declaration.type.const or (first.owner and not declaration.is_static):
        return convert(frame.read_memory(first, first.name), declaration.type)
    if declaration.value is None:
        return frame.program.symbol(first.name, LOWEST, HIGHEST)
    rivals = [
        each
        for each in variables
        if each.declaration.value and (each.file is not first.file or each.owner is not first.owner)
    ]
    usable = all(map(is_self_contained, arguments))
    values = {_constant(frame.program, each, arguments) for each in (first, *rivals)} if usable else {None}
    value = values.pop() if len(values) == 1 else None
    return frame.read_memory((first, arguments), first.name) if value is None else value


def _constant(program: Program, variable: Variable, arguments: tuple[Value, ...]) -> Value | None:
    def compute() -> "Value | None":
        program.note_alternatives(variable)
        frame = Frame(program, variable, Instance(None))
        parameters = variable.template_parameters or (variable.owner.template_parameters if variable.owner else ())
        if len(arguments) < len(parameters):
            return None
        frame.locals.names.update(zip((each.name for each in parameters), arguments, strict=False))
        program.active.append(variable)
        try:
            frame.evaluate(
                syntax.Declare(variable.name, variable.declaration.type, variable.declaration.value, variable.lines[0])
            )
        finally:
            program.active.pop()
        value = frame.evaluate(syntax.Name((variable.name,)))
        if isinstance(value, Term) and not symbols_in([value]).isdisjoint(frame.symbols):
            return None if arguments else program.symbol(variable.name, LOWEST, HIGHEST, owner=variable)
        return value

    if program.active.count(variable) > (_RECURSIVE_CONSTANTS if arguments else 0):
        return None
    return program.memo.get(("constant", variable, arguments), compute)


def enumerate_members(frame: Frame, members: Sequence[tuple[str, syntax.Node | None]]) -> list[Value]:
    """Binds each name as it goes, because later members may use earlier ones."""
    values: list[Value] = []
    for name, given in members:
        value = frame.evaluate(given) if given else arithmetic.binary("+", values[-1], 1) if values else 0
        values.append(frame.or_unknown(value))
        frame.locals.names[name] = values[-1]
    return values


def enumerator_values(program: Program, enumeration: Enumeration) -> list[Value]:
    def compute() -> list[Value]:
        program.note_alternatives(enumeration)
        program.active.append(enumeration)
        try:
            return enumerate_members(Frame(program, enumeration, Instance(None)), enumeration.members)
        finally:
            program.active.pop()

    if enumeration in program.active:
        return [program.symbol(name, LOWEST, HIGHEST) for name, _ in enumeration.members] or [0]
    return program.memo.get(("enumeration", enumeration), compute)
