"""Which code of a class runs without being called by name."""

from collections.abc import Callable, Iterator
from functools import partial

from hazard_audit.analysis.terms import HIGHEST, LOWEST, Term, bounds
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.program import Instance, Program
from hazard_audit.source.evaluate.typing_rules import BUILT_IN_TYPES, class_of, resolve_type
from hazard_audit.source.evaluate.values import Record, Spelled, TypeName, Value, parts_of
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Function


def members_named(of: Class, name: str) -> tuple[Function, ...]:
    """Declared or defined in the class's own file, and not `= default` or `= delete`."""
    named = (each for each in of.file.entities.get(name, ()) if isinstance(each, Function))
    return tuple(each for each in named if each.scope[-1:] == (of.name,) and not each.is_defaulted)


def constructors_of(of: Class) -> tuple[Function, ...]:
    return members_named(of, of.name)


def destructors_of(of: Class) -> tuple[Function, ...]:
    return members_named(of, f"~{of.name}")


def has_copy_constructor(of: Class) -> bool:
    firsts = (each.parameters[0].type for each in constructors_of(of) if each.parameters)
    return any(each.reference and each.name and each.name.parts[-1] == of.name for each in firsts)


def has_initialising_code(of: Class) -> bool:
    return bool(constructors_of(of)) or any(b"(" in (each.tree.text or b"") for each in of.instance_variables)


def converting_class(frame: Frame, value: Value, to: nodes.Type) -> TypeName | None:
    """The type, if the number has to go through a constructor to become one."""
    if to.name is None or to.name.parts[-1] in BUILT_IN_TYPES or to.pointer or to.array:
        return None
    # An unknown without bounds may stand for an object.
    if not (isinstance(value, (int, Spelled)) or (isinstance(value, Term) and bounds(value) != (LOWEST, HIGHEST))):
        return None
    of_type = resolve_type(frame, to.name)
    return of_type if (of := class_of(of_type)) and constructors_of(of) else None


def _bases_of(program: Program, of: Class) -> list[Class]:
    scratch = Frame(program, of, Instance(None))
    return [base for name in of.bases if (base := class_of(resolve_type(scratch, name)))]


def _direct_parts(program: Program, of: Class) -> Iterator[Class]:
    yield from _bases_of(program, of)
    for variable in of.instance_variables:
        declared = variable.declaration.type
        if not (declared.pointer or declared.reference):
            member = class_of(resolve_type(Frame(program, variable, Instance(None)), declared.name))
            yield from [member] if member else ()


def _all_parts(program: Program, of: Class) -> list[Class]:
    found = [of]
    for each in found:
        found += [part for part in dict.fromkeys(_direct_parts(program, each)) if part not in found]
    return found[1:]


def any_part(program: Program, of: Class, test: Callable[[Class], object]) -> bool:
    """Whether it holds for the class of a base or a member, at any depth."""
    return any(map(test, program.memo.get(("parts", of), partial(_all_parts, program, of))))


def any_object(program: Program, value: Value, test: Callable[[Class], object]) -> bool:
    """Whether it holds for the class of an object in the value, or of a part of one."""
    classes = {each.of for each in parts_of(value) if isinstance(each, Record) and each.of}
    return any(test(of) or any_part(program, of, test) for of in classes)
