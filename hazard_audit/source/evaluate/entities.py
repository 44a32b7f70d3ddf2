"""The value of a name: a local, a member, a constant, a function, a type, or an unknown of its own."""

from collections.abc import Hashable, Sequence
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, less
from hazard_audit.analysis.terms import HIGHEST, LOWEST, Term, derive, term_of
from hazard_audit.isa.ports import MOP_ADDRESS, PORT
from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.builtin_types import (
    FLOATING,
    INT_SPAN,
    STANDARD_TYPES,
    built_in,
    is_out_of_sight,
    plain,
)
from hazard_audit.source.evaluate.classes import as_callee, lineage, may_run_code, only_templates
from hazard_audit.source.evaluate.frame import Frame, evaluates
from hazard_audit.source.evaluate.places import address_of, field_of, view
from hazard_audit.source.evaluate.program import Instance
from hazard_audit.source.evaluate.scopes import (
    Found,
    IsUnsigned,
    built_in_here,
    depends_on_arguments,
    look_up,
    resolve,
    resolve_name,
    specialisations,
    type_declared_by,
)
from hazard_audit.source.evaluate.sfpi import CONSTANT_REGISTER
from hazard_audit.source.evaluate.templates import bind_class, bind_templates, is_same_type
from hazard_audit.source.evaluate.unknowns import static_place, unknown_of
from hazard_audit.source.evaluate.values import (
    ANY_TYPE,
    UNRESOLVED,
    Argument,
    Callee,
    Choice,
    Closure,
    Device,
    Place,
    TypeName,
    Value,
    Vector,
    choose,
    hides_a_type,
    is_self_contained,
    symbols_in,
)
from hazard_audit.source.names.order import end_of
from hazard_audit.source.preprocess import switches
from hazard_audit.source.preprocess.text_search import names_compared_in_directives
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Enumeration, Enumerator, Function, Variable

_DEVICES: dict[str, Value] = {
    "dst_reg": Device("dst_reg"),
    "l_reg": Device("l_reg"),
    "instrn_buffer": Device("instrn_buffer"),
    "__instrn_buffer": Device("instrn_buffer"),
    "regfile": Device("registers"),
    "pc_buf_base": Device("registers"),
    "INSTRN_BUF_BASE": PORT,
}
_RECURSIVE_CONSTANTS = 64


def local_named(frame: Frame, name: nodes.Name) -> Argument | None:
    parts = name.parts
    if name.is_global:
        return None
    if len(parts) == 1:
        return frame.locals.find(parts[0])
    return frame.locals.find(f"{parts[-2]}::{parts[-1]}") if frame.locals.find(parts[-2]) is not None else None


@evaluates(nodes.Name)
def _name(frame: Frame, name: nodes.Name) -> Argument:
    parts = name.parts
    bound = frame.locals.find(parts[0]) if len(parts) == 1 and not name.is_global else local_named(frame, name)
    if bound is None:
        value = declared_value(frame, name)
        return undeclared(frame, name) if value is None else value
    if name.template_arguments is not None:
        value = frame.value_of(bound)
        if type(value) is Closure:
            return replace(value, template_arguments=frame.evaluate_all(name.template_arguments))
        return resolve_name(frame, name) if type(value) is TypeName else _misread(frame, name)
    return bound


def _misread(frame: Frame, name: nodes.Name) -> Value:
    """The grammar takes `a < b || c > -d` for a template's arguments and a subtraction."""
    detail = f"a comparison with {name.parts[-1]} follows that does not parse"
    frame.lose_sight("parse-error", detail, frame.entity.lines[0], name.parts[-1])
    return frame.vague()


def declared_value(frame: Frame, name: nodes.Name) -> Argument | None:
    """For a name that is not local. None if nothing in sight declares it."""
    if depends_on_arguments(frame, name):
        return _declared_value(frame, name)
    return frame.program.memo.get(
        (frame.entity, name.parts, name.opened), partial(_declared_value, frame, name), _is_same_at_every_use
    )


def _is_same_at_every_use(value: Value | None) -> bool:
    if type(value) is Choice:
        return all(type(each) is Callee for _, each in value.options) and all(
            atom.lasting for atom in symbols_in([value])
        )
    return type(value) is int or type(value) is Callee or type(value) is Device


def _declared_value(frame: Frame, name: nodes.Name) -> Argument | None:
    parts, last = name.parts, name.parts[-1]
    if last == "this" and frame.this:
        return address_of(frame, frame.this)
    if last in _DEVICES and not is_ordinary_variable(frame, name):
        return _DEVICES[last]
    if last in ("TENSIX_MOP_CFG_BASE", "MOP_CFG_BASE"):
        return MOP_ADDRESS[frame.program.arch]
    if frame.program.kernels and (supplied := frame.program.kernels.host.value(frame, name)) is not None:
        return supplied
    if last.startswith("vConst") and not is_ordinary_variable(frame, name):
        return Vector(CONSTANT_REGISTER, is_float="Int" not in last)
    if of_type := built_in_here(frame, name):
        return of_type
    if len(parts) == 1 and frame.owner and frame.owner.name == last:
        return resolve_name(frame, name)
    options = look_up(frame, name)
    if isinstance(options, int):
        return options
    if not options:
        is_type = last in STANDARD_TYPES or last.endswith("_t") or last == "type"
        return resolve_name(frame, name) if parts[0] == "std" and is_type else None
    if len(options) == 1:
        return found_value(frame, name, options[0][1])
    meant = [(when, found_value(frame, name, found)) for when, found in options]
    value = frame.or_unknown(choose((when, frame.vague() if it is None else frame.value_of(it)) for when, it in meant))
    places = [each for _, each in meant if type(each) is Place]
    types = set(map(frame.type_at, places))
    return view(value, types.pop() if len(types) == 1 else UNRESOLVED, *places)


def is_ordinary_variable(frame: Frame, name: nodes.Name) -> bool:
    """It only has the name of one of LLK's devices or sfpi's registers."""
    last, names = name.parts[-1], frame.program.names
    if local_named(frame, name) is not None:
        return True
    if last.isupper() or not (frame.owner or names.declared_near(frame.entity.file.path, last)):
        return False
    options = look_up(frame, name)
    found = (each for _, own in (() if isinstance(options, int) else options) for each in own)
    # The linker may put one that is only declared at the device.
    defined = ((each, owner) for each, owner in found if isinstance(each, Variable) and not each.declaration.is_extern)
    variables = (variable_type(frame, each, owner) for each, owner in defined)
    elements = (each.target if each.name == "[]" and each.target else each for each in variables)
    return any(
        each.span or each.name in FLOATING or (each.of and "sfpi" not in each.of.scope)
        for each in elements
        if not (each.volatile or each.reference)
    )


def found_value(frame: Frame, name: nodes.Name, found: Found) -> Argument | None:
    if not found:
        return None
    first = found[0][0]
    if name.template_arguments and isinstance(first, (Enumerator, Variable)) and not first.is_template:
        return _misread(frame, name)
    if len(found) > 1 and {Enumerator, Variable} <= {type(each) for each, _ in found}:
        return frame.vague(name.parts[-1])
    if isinstance(first, Enumerator):
        values = {_enumerator(frame, each, owner) for each, owner in found if isinstance(each, Enumerator)}
        return values.pop() if len(values) == 1 else frame.vague(name.parts[-1])
    if isinstance(first, Variable):
        return _variable(frame, found, frame.evaluate_all(name.template_arguments))
    is_function = any(isinstance(each, Function) and each.scope[-1:] != (each.name,) for each, _ in found)
    if not is_function and (of_type := type_declared_by(frame, found, name.template_arguments)):
        return of_type
    callee = as_callee(name.parts[-1], found, frame.evaluate_all(name.template_arguments))
    callee = only_templates(callee) if name.template_arguments == () else callee
    added = _leaned_on(frame, callee.overloads) if len(callee.overloads) > 1 and not callee.owners else ()
    return replace(callee, added=added) if added else callee


def _leaned_on(frame: Frame, overloads: tuple[Function, ...]) -> tuple[Function, ...]:
    """Those that this file does not include, and that its includer may declare only after it."""
    homes = {each.file.path for each in overloads if each.is_defined}
    path, names = frame.entity.file.path, frame.program.names
    if len(homes) == 1 and path not in names.in_reach(min(homes)):
        return ()
    place = end_of(frame.entity)
    return tuple(each for each in overloads if frame.program.meanings.precedes(each, place) is FALSE)


def _supplied_value(frame: Frame, name: str) -> Value:
    """A macro that the build defines has the same value in the code as in an `#if`."""
    bits, symbol = term_of(switches.supplied(name)), frame.program.symbol
    is_defined, is_negative = switches.is_supplied(name), ~less(bits, -LOWEST)
    options = [
        (is_defined & ~is_negative, bits),
        (is_negative, symbol(name, LOWEST, -1)),
        (~is_defined, symbol(name, LOWEST, HIGHEST)),
    ]
    return frame.or_unknown(choose(options))


def _is_unresolved_class(frame: Frame, name: nodes.Name) -> bool:
    """It is in sight, but builds differ on it or it does not parse."""
    options = look_up(frame, name)
    return isinstance(options, list) and bool(options) and resolve_name(frame, name) is UNRESOLVED


def undeclared(frame: Frame, name: nodes.Name) -> Argument:
    """Most likely a constant from a generated header, so it is the same everywhere."""
    text = "::".join(name.parts)
    if cell := frame.global_cell(text):
        return Place(cell)
    if text in ("__LINE__", "__COUNTER__"):
        return frame.vague(text, 0, INT_SPAN[1])
    first = frame.locals.find(name.parts[0])
    arguments: tuple[Value, ...] = (first,) if type(first) is TypeName else ()
    each: nodes.Name | None = name
    while each:
        arguments, each = frame.evaluate_all(each.template_arguments) + arguments, each.prefix
    if type(first) is not TypeName and len(name.parts) > 1 and _is_unresolved_class(frame, name.qualifier):
        return frame.vague(text)
    if not arguments:
        is_switch = text in names_compared_in_directives(frame.program.tree.content(frame.entity.file.path))
        return _supplied_value(frame, text) if is_switch else frame.program.symbol(text, LOWEST, HIGHEST)
    if (
        len(name.parts) > 1
        and name.template_arguments is None
        and frame.program.additions.may_be_a_static_variable(name.parts[-1])
    ):
        return frame.vague(text)
    if name.parts[-1] == "value" and len(name.parts) > 1:
        for base in lineage(frame, resolve_name(frame, name.qualifier)):
            if base.name in ("true_type", "false_type") or (base.name.endswith("_constant") and base.arguments):
                return base.arguments[-1] if base.arguments else int(base.name == "true_type")
    types = [each for each in arguments if isinstance(each, TypeName)]
    if text in ("std::is_same_v", "std::is_same::value") and len(types) == 2:
        return arithmetic.as_boolean(is_same_type(frame, *types))
    numbers = [
        derive(each.name, []) if type(each) is TypeName and _is_told_by_name(each) else each for each in arguments
    ]
    known = [each for each in numbers if isinstance(each, (int, Term))]
    # Something in sight decides a trait of a type that is known.
    if len(known) < len(numbers) or (
        types and all(each.is_known for each in types) and not any(map(is_out_of_sight, types))
    ):
        return frame.read_memory((text, arguments), partial(frame.vague, text))
    return derive(f"{text}<{', '.join(['{}'] * len(known))}>", known)


def _is_told_by_name(of_type: TypeName) -> bool:
    return bool(of_type.name) and not (of_type.is_generic or of_type.target) and plain(of_type) is of_type


def variable_type(frame: Frame, variable: Variable, owner: TypeName | None) -> TypeName:
    with frame.inside(variable, owner):
        if owner:
            bind_class(frame, owner)
        bind_templates(frame, variable.template_parameters, ())
        return resolve(frame, variable.declaration.type)


def _may_change_when_const(of: Class) -> bool:
    return of.may_change_when_const


def _variable(frame: Frame, found: Found, arguments: tuple[Value, ...]) -> Argument:
    variables = [(each, owner) for each, owner in found if isinstance(each, Variable)]
    first, owner = next(
        (each for each in variables if each[0].declaration.value and each[0].specialised_for is None), variables[0]
    )
    declaration = first.declaration
    if first.owner and not declaration.is_static:
        return field_of(frame, frame.this, first.name, owner) if frame.this else frame.unknown(first.name)
    if first.is_weak:
        return frame.vague(first.name)
    written = declaration.type
    is_number = written.name is None or built_in(written.name.parts[-1]) is not None
    if not (written.is_fixed and is_number):
        of_type = variable_type(frame, first, owner)
        is_fixed = of_type.const and not of_type.volatile and not may_run_code(frame, of_type, _may_change_when_const)
        if of_type.name == "auto" and declaration.value:
            built = _constant(frame, first, owner, arguments)
            of_type = replace(built[1], const=False) if built else TypeName("auto", is_known=False)
        if not (is_fixed or (written.reference and declaration.value)):
            return static_place(frame, first, _identity(first, owner, arguments), first.name, of_type)
    if declaration.value is None:
        # With a definition that may be linked in, not every value is possible.
        is_defined = declaration.is_extern and frame.program.additions.may_be_given_a_value(first)
        make = frame.vague if is_defined else partial(frame.program.symbol, owner=first)
        return unknown_of(frame, variable_type(frame, first, owner), first.name, make)
    if first.template_parameters:
        options = specialisations(frame, first, arguments, owner)
        values = ((when, _value(frame, [(chosen, owner)], bound)) for when, chosen, _, bound in options)
        return frame.or_unknown(choose(values))
    rivals = [
        each
        for each in variables
        if each[0].declaration.value
        and (each[0].file, each[0].scope, each[0].condition) != (first.file, first.scope, first.condition)
    ]
    return _value(frame, [(first, owner), *rivals], ())


def _identity(variable: Variable, owner: TypeName | None, arguments: tuple[Value, ...]) -> Hashable:
    """The same for all its declarations."""
    name, declared = "::".join((*variable.home_of(variable.scope), variable.name)), variable.declaration
    if arguments or (owner and owner.is_generic):
        return name, owner, arguments
    if variable.has_c_linkage and not declared.is_static:
        return variable.name
    is_private = variable.is_in_nameless_namespace or (declared.is_static and not (declared.is_extern or owner))
    return (name, variable.file.path) if is_private else name


def _value(frame: Frame, rivals: list[tuple[Variable, TypeName | None]], arguments: tuple[Value, ...]) -> Argument:
    first, owner = rivals[0]
    constants = (
        [_constant(frame, *each, arguments) for each in rivals] if all(map(is_self_contained, arguments)) else []
    )
    value = constants[0][0] if constants and constants[0] else None
    if value is not None and not all(each and each[0] == value for each in constants):
        numbers = [each[0] for each in constants if each and type(each[0]) is int]
        if len(numbers) == len(constants):
            return frame.or_unknown(_any_of(frame, numbers))
        value = None
    if type(value) is int:
        return value
    is_misread = any(each.file.fault for each, _ in rivals)
    may_be_another = is_misread or first.takes_values_of_any_type or hides_a_type((owner, arguments))
    if may_be_another and (value is None or any(each.vague for each in symbols_in([value]))):
        return unknown_of(frame, variable_type(frame, first, owner), first.name, frame.vague)
    if value is not None:
        return frame.current(value) if type(value) is Place else value
    of_type = variable_type(frame, first, owner)
    return frame.read_memory((first, owner, arguments), partial(unknown_of, frame, of_type, first.name))


def _any_of(frame: Frame, values: Sequence[Value]) -> Value | None:
    """One of them, but a hazard that needs a certain one is a doubt."""
    options, left = [], TRUE
    for value in values[:-1]:
        options.append((left & frame.perhaps(), value))
        left &= ~options[-1][0]
    return choose([*options, (left, values[-1])])


def constant_type(frame: Frame, variable: Variable, owner: TypeName | None) -> TypeName:
    of_type = variable_type(frame, variable, owner)
    if of_type.name != "auto":
        return of_type
    built = _constant(frame, variable, owner, ()) if variable.declaration.value and not variable.is_template else None
    return built[1] if built else ANY_TYPE


def _constant(
    user: Frame, variable: Variable, owner: TypeName | None, arguments: tuple[Value, ...]
) -> tuple[Argument, TypeName] | None:
    program, varies = user.program, bool(arguments or (owner and owner.is_generic))

    def compute() -> tuple[Argument, TypeName] | None:
        frame = Frame(program, variable, Instance(None))
        frame.owner, frame.build = owner, user.build if varies else program.additions.build_of(variable.file.path)
        program.active.append(variable)
        steps, program.steps = program.steps, limits.EVALUATION_STEPS - limits.CONSTANT_STEPS
        forks_left, program.forks_left = program.forks_left, limits.CONSTANT_FORKS
        try:
            if owner:
                bind_class(frame, owner)
            bind_templates(frame, variable.template_parameters, arguments)
            declared = variable.declaration
            frame.evaluate(nodes.Declare("", declared.type, declared.value, declared.line))
        except limits.LimitExceededError:
            return None
        finally:
            program.active.pop()
            program.steps, program.forks_left = steps, forks_left
        place = frame.locals.names[""]
        assert type(place) is Place
        value, of_type = frame.load(place), frame.type_at(place)
        if declared.type.reference and place.cell.reach:
            return place, of_type
        if isinstance(value, Term) and not symbols_in([value]).isdisjoint(frame.symbols):
            make = partial(program.symbol, owner=variable)
            return None if varies else (unknown_of(frame, of_type, variable.name, make), of_type)
        return value, of_type

    if program.active.count(variable) > _RECURSIVE_CONSTANTS * varies:
        return None
    return program.memo.get(("constant", variable, owner, arguments, user.build if varies else None), compute)


def enumerate_members(frame: Frame, members: Sequence[tuple[str, nodes.Node | None]]) -> list[Value]:
    """Binds each name as it goes, because later members may use earlier ones."""
    values: list[Value] = []
    for name, given in members:
        value = frame.evaluate(given) if given else arithmetic.binary("+", values[-1], 1) if values else 0
        values.append(frame.or_unknown(value))
        frame.locals.names[name] = values[-1]
    return values


def _enumerator(frame: Frame, member: Enumerator, owner: TypeName | None) -> Value:
    value = enumerator_values(frame, member.enumeration, owner)[member.index]
    # An unknown there may stand for a parameter, and would pass for the same one in every instantiation.
    return value if isinstance(value, int) or owner or not member.owner else frame.unknown(member.name)


@evaluates(IsUnsigned)
def _is_unsigned(frame: Frame, node: IsUnsigned) -> Value:
    declared = node.enumeration.declaration
    if declared.base or declared.is_scoped or not any(value for _, value in declared.members):
        return 0
    return int(outgrow_int(enumerator_values(frame, node.enumeration, node.owner)))


def outgrow_int(enumerators: list[Value]) -> bool:
    return any(type(each) is int and each > INT_SPAN[1] for each in enumerators)


def enumerator_values(user: Frame, enumeration: Enumeration, owner: TypeName | None) -> list[Value]:
    program, members = user.program, enumeration.declaration.members

    def compute() -> list[Value]:
        frame = Frame(program, enumeration, Instance(None))
        frame.owner = owner
        program.active.append(enumeration)
        try:
            if owner:
                bind_class(frame, owner)
            return enumerate_members(frame, members)
        finally:
            program.active.pop()

    if program.active.count(enumeration) > _RECURSIVE_CONSTANTS * bool(owner and owner.is_generic):
        return [user.vague(name) for name, _ in members] or [0]
    return program.memo.get(("enumeration", enumeration, owner), compute)
