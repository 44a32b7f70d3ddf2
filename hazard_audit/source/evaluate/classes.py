"""What the objects of a class are made of, and which of its code runs without being called by name."""

from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.source.evaluate.builtin_types import is_out_of_sight, plain
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.scopes import Found, bases_of, lacking, members, resolve, versions
from hazard_audit.source.evaluate.templates import bind_class
from hazard_audit.source.evaluate.values import ANY_TYPE, Callee, Choice, Layout, Place, Record, TypeName, Value, choose
from hazard_audit.source.preprocess.text_search import has_word
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Function, TypeAlias

_MOST_PARTS = 256


def layout_of(frame: Frame, of_type: TypeName) -> Layout:
    of_type = plain(of_type)
    key = ("layout", of_type, frame.build if of_type.is_generic else None)
    return frame.program.memo.get(key, partial(_layout, frame, of_type))


def _layout(frame: Frame, of_type: TypeName) -> Layout:
    (_, version), *others = versions(frame, of_type)
    of = version.of
    if (
        of is None
        or others
        or any(each.condition is not of.condition for each in of.instance_variables)
        or of.has_overlays
        or of.has_virtual_base
    ):
        return Layout(of_type if others else version, ("",), (ANY_TYPE,), is_followed=False)
    bases, fields = bases_of(frame, version), [each.declaration for each in of.instance_variables]
    with frame.inside(of.variables[0] if fields else of, version):
        bind_class(frame, version)
        types = (*bases, *(resolve(frame, each.type) for each in fields))
    names = (*(f"the base {each.name}" for each in bases), *(each.name for each in fields))
    return Layout(version, names, types, len(bases), True, b"volatile" in (of.tree.text or b""))


def field_type(frame: Frame, owner: TypeName, name: str) -> TypeName:
    """For an object whose fields are not followed, or not at hand."""
    options = members(frame, plain(owner), name)
    field, version = options[0][1][0] if len(options) == 1 else (None, None)
    declaration = getattr(field, "declaration", None)
    if field is None or version is None or not hasattr(declaration, "type"):
        return ANY_TYPE
    with frame.inside(field, version):
        bind_class(frame, version)
        return resolve(frame, declaration.type)  # type: ignore[union-attr]


def as_callee(name: str, found: Found, template_arguments: tuple[Value, ...] = ()) -> Callee:
    functions = tuple(each for each, _ in found if isinstance(each, Function))
    owners = tuple(owner for each, owner in found if isinstance(each, Function))
    return Callee(name, functions, template_arguments, owners if any(owners) else ())


def only_templates(callee: Callee) -> Callee:
    """For a call with `<>`."""
    kept = [at for at, each in enumerate(callee.overloads) if each.is_template or each.has_type_parameters]
    overloads, owners = (tuple(listed[at] for at in kept if listed) for listed in (callee.overloads, callee.owners))
    return replace(callee, overloads=overloads, owners=owners)


def methods(frame: Frame, owner: TypeName, name: str, templates: tuple[Value, ...] = ()) -> Callee | Choice | None:
    options = members(frame, plain(owner), name)
    if not any(isinstance(each, Function) for _, found in options for each, _ in found):
        return None
    callee = choose((when, as_callee(name, found, templates)) for when, found in options)
    return callee if isinstance(callee, (Callee, Choice)) else Callee(name, ())


def may_lack(frame: Frame, present: Condition) -> bool:
    """Whether this code is also built without a declaration."""
    return present is not TRUE and (frame.condition & frame.entity.condition).meets(~present)


def has_method_when(frame: Frame, owner: TypeName, name: str) -> Condition:
    """For one that the class has in some build. In the others, the language may stand in for it."""
    return ~lacking(members(frame, plain(owner), name))


def _written(of: Class, name: str) -> list[Function]:
    return [each for each in of.members.get(name, ()) if isinstance(each, Function) and not each.is_defaulted]


def has_constructor(of: Class) -> bool:
    inherits = (base.parts[-1] in of.inherited if type(base) is nodes.Name else bool(of.inherited) for base in of.bases)
    return bool(_written(of, of.name)) or any(inherits)


def has_destructor(of: Class) -> bool:
    return bool(_written(of, f"~{of.name}"))


def has_assignment(of: Class) -> bool:
    return bool(_written(of, "operator="))


def has_copy_constructor(of: Class) -> bool:
    """Or one that may be chosen for a copy."""
    return any(map(_is_copy_constructor, _written(of, of.name))) or may_copy_with_another(of)


def _is_copy_constructor(constructor: Function) -> bool:
    first = constructor.parameters[0].type if constructor.parameters else nodes.Type()
    return bool(first.reference and first.name and first.name.parts[-1] == constructor.name)


def may_copy_with_another(of: Class) -> bool:
    """With a template that takes what is not `const`, or with one that names the class by an alias."""
    for constructor in (each for each in _written(of, of.name) if each.parameters and not _is_copy_constructor(each)):
        first = constructor.parameters[0].type
        name = first.name.parts[-1] if first.name else None
        if name is None or name in (each.name for each in constructor.template_parameters):
            if first.reference and not first.const:
                return True
        elif any(
            type(each) is TypeAlias and has_word(each.tree.text or b"", of.name.encode())
            for each in of.file.entities.get(name, ())
        ):
            return True
    return False


def has_initialising_code(of: Class) -> bool:
    return has_constructor(of) or any(b"(" in (each.tree.text or b"") for each in of.instance_variables)


def _direct_parts(frame: Frame, of_type: TypeName) -> Iterator[TypeName]:
    if of_type.of:
        for _, version in versions(frame, plain(of_type)):
            assert version.of
            yield version
            yield from bases_of(frame, version)
            yield from (field_type(frame, version, each.name) for each in version.of.instance_variables)
    elif of_type.name != "*" and not of_type.entity:
        yield from (each for each in (of_type.target, *of_type.arguments) if type(each) is TypeName)


def _all_parts(frame: Frame, of_type: TypeName) -> list[TypeName]:
    found = [of_type]
    for each in found:
        if len(found) > _MOST_PARTS:
            return [*found, TypeName("a part", is_known=False)]
        found += [
            part for part in dict.fromkeys(_direct_parts(frame, each)) if part not in found and not part.reference
        ]
    return found


def may_run_code(frame: Frame, of_type: TypeName, test: Callable[[Class], bool]) -> bool:
    """Whether the test holds, or cannot be made, for the type or for a base, a member or an element at any depth."""
    if of_type.span or of_type.name in ("*", "auto", ""):
        return False

    def search() -> bool:
        parts = _all_parts(frame, plain(of_type))
        return any(test(each.of) if each.of else not each.is_known and bool(each.name) for each in parts)

    return frame.program.memo.get(("runs", of_type, test, frame.build if of_type.is_generic else None), search)


def is_foreign_class(of_type: TypeName) -> bool:
    """Whether it may be a class, with code that is out of sight. The standard library's issues nothing."""
    return is_out_of_sight(of_type) and "::" not in of_type.name


def is_same_class(one: TypeName, other: TypeName) -> bool:
    """A missing argument is a default."""
    if not (one.entity and other.entity and one.name == other.name and one.entity.scope == other.entity.scope):
        return False
    return all(_is_same_argument(*pair) for pair in zip(one.arguments, other.arguments, strict=False))


def _is_same_argument(one: Value, other: Value) -> bool:
    return one == other or (type(one) is TypeName and type(other) is TypeName and is_same_class(one, other))


def base_path(frame: Frame, derived: TypeName, base: TypeName, depth: int = 0) -> tuple[int, ...] | None:
    if is_same_class(derived, base):
        return ()
    if derived.of is None or depth > _MOST_PARTS // 8 or not (derived.of.bases or derived.of.is_template):
        return None
    (_, version), *others = versions(frame, plain(derived))
    for index, each in enumerate(() if others else bases_of(frame, version)):
        if (path := base_path(frame, each, base, depth + 1)) is not None:
            return (index, *path)
    return None


def lineage(frame: Frame, of_type: TypeName) -> list[TypeName]:
    """The class with all its template arguments, then its bases."""
    found = [of_type]
    for index, each in enumerate(found):
        if each.of and len(found) < _MOST_PARTS:
            found[index] = version = versions(frame, plain(each))[0][1]
            found += bases_of(frame, version)
    return found


def enclosing_objects(frame: Frame, place: Place) -> Iterator[tuple[Place, Record]]:
    """The object there, then each that has the last as a base."""
    record = frame.load(place)
    while type(record) is Record:
        yield place, record
        index = place.path[-1] if place.path else None
        place = place.whole
        record = frame.load(place) if index is not None else 0
        if type(record) is Record and index is not None and index >= record.layout.bases:
            return


def as_class(frame: Frame, place: Place, wanted: TypeName) -> Place | None:
    """The same object as one of a base or a derived class."""
    for each, record in enclosing_objects(frame, place):
        path = base_path(frame, record.layout.type, wanted)
        if path is not None:
            based = Place(each.cell, (*each.path, *path), each.const)
            return based if not path or (record.layout.is_followed and type(frame.load(based)) is Record) else None
    return None
