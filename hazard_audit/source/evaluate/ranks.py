"""How well an argument fits a parameter, as far as their types are known."""

from hazard_audit.analysis.conditions import FALSE, TRUE
from hazard_audit.source.evaluate.builtin_types import (
    FLOATING,
    STANDARD_TYPES,
    decayed,
    is_enumeration,
    is_out_of_sight,
    plain,
    promoted,
    vector_named,
)
from hazard_audit.source.evaluate.classes import base_path, has_constructor, lineage
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.scopes import members
from hazard_audit.source.evaluate.static_types import type_of
from hazard_audit.source.evaluate.templates import (
    is_same_type,
)
from hazard_audit.source.evaluate.values import (
    Arguments,
    Callee,
    Closure,
    Place,
    Spelled,
    TypeName,
    Value,
    Vector,
)
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import CONVERSION, Enumeration

# How an argument gets to a parameter, best first. Each step to a base adds one to `_CONVERTED`.
EXACT, _PROMOTED, _CONVERTED, BY_THE_USER, AS_ELLIPSIS, NEVER = 0, 1, 2, 100, 101, 102
Rank = tuple[int, int]  # at best and at worst
_ANY_RANK: Rank = (EXACT, NEVER)
_CONSTANTS = ("true_type", "false_type")


def is_lvalue(frame: Frame, arguments: Arguments, index: int) -> bool | None:
    given = arguments.values[index]
    written = arguments.written[index] if index < len(arguments.written) else None
    if type(given) is not Place:
        is_named = isinstance(written, (nodes.Name, nodes.Member, nodes.Index, nodes.Ternary))
        return None if written is None or is_named or type(given) is Spelled else False
    if type(written) is nodes.Invoke and type(written.callee) is nodes.Name and written.callee.parts[0] == "std":
        return False if written.callee.parts[-1] == "move" else None
    if isinstance(written, (nodes.Invoke, nodes.Cast)) and not given.cell.is_temporary:
        return type_of(frame, written).reference == 1
    return not given.cell.is_temporary


def binding_of(to: TypeName, actual: TypeName, is_named: bool | None) -> int | None:
    """For a reference: higher if it fits less closely, and None if that is not known."""
    if (actual.const and not to.const and (to.reference < 2 or actual.of)) or (to.reference == 2 and is_named):
        return NEVER
    if to.reference == 1 and is_named is False:
        return 2 if to.const else NEVER
    return None if is_named is None and to.reference else int(to.const and not actual.const)


def rank_of(frame: Frame, value: Value, actual: TypeName, to: TypeName) -> Rank:
    if vector := vector_named(to.name):
        if type(value) is not Vector:
            return BY_THE_USER, NEVER
        if vector_named(actual.name):
            return (EXACT, EXACT) if actual.name == to.name else (_CONVERTED, NEVER)
        return (EXACT, BY_THE_USER) if vector.is_float == value.is_float else (_PROMOTED, NEVER)
    is_number = to.span is not None or to.name in FLOATING
    if type(value) is Vector:
        return (NEVER, NEVER) if is_number or is_enumeration(to) else _ANY_RANK
    if to.name in _CONSTANTS and type(value) is int and not actual.span:
        return (EXACT, EXACT) if value == (to.name == "true_type") else (NEVER, NEVER)
    if isinstance(value, (Closure, Callee)) and is_number and to.name != "bool":
        return NEVER, NEVER
    is_array_reference = to.reference and to.name == "[]"
    actual, wanted = (plain(each) if is_array_reference else decayed(each) for each in (actual, to))
    if not (actual.is_known and wanted.is_known):
        return (_CONVERTED, NEVER) if type(value) is Spelled and wanted.span else _ANY_RANK
    alike = is_same_type(frame, actual, wanted)
    if alike is TRUE:
        return EXACT, EXACT
    best, worst = _conversion(frame, value, actual, wanted)
    if to.reference == 1 and not to.const and not actual.of:
        best = worst = NEVER
    return (best if alike is FALSE else EXACT), worst


def _conversion(frame: Frame, value: Value, actual: TypeName, to: TypeName) -> Rank:
    """Between two types that differ."""
    if is_out_of_sight(actual) or is_out_of_sight(to) or "()" in (actual.name, to.name):
        return _ANY_RANK
    if actual.of and (path := base_path(frame, actual, to)) is not None:
        return (_CONVERTED + len(path),) * 2 if path else (EXACT, EXACT)
    if (to.of and (has_constructor(to.of) or to.of.is_template)) or (actual.of and members(frame, actual, CONVERSION)):
        return BY_THE_USER, NEVER
    if actual.of and any(not each.of for each in lineage(frame, actual)):
        return _CONVERTED, NEVER
    if actual.name in STANDARD_TYPES or to.name in STANDARD_TYPES:
        return _CONVERTED, NEVER
    is_scoped = isinstance(actual.entity, Enumeration) and actual.entity.declaration.is_scoped
    if actual.of or to.of or is_enumeration(to) or is_scoped:
        return (EXACT if actual.name == "enum" else NEVER), NEVER
    if to.name == "*" and to.target:
        return _pointer_conversion(frame, value, actual, to.target)
    if actual.name in ("*", "nullptr_t"):
        return (BY_THE_USER - 1,) * 2 if to.name == "bool" and actual.name == "*" else (NEVER, NEVER)
    if actual.name == "enum":
        return _PROMOTED, NEVER
    if (actual.name, to.name) == FLOATING or (
        is_enumeration(actual) and actual.target and actual.target.name == to.name
    ):
        return _PROMOTED, _PROMOTED
    wider = promoted(actual)
    if wider.name == actual.name or wider.span != to.span:
        return _CONVERTED, _CONVERTED
    return (_PROMOTED, _PROMOTED) if wider.name == to.name and not actual.target else (_PROMOTED, _CONVERTED)


def _pointer_conversion(frame: Frame, value: Value, actual: TypeName, target: TypeName) -> Rank:
    source = actual.target
    if actual.name != "*" or source is None:
        return (_CONVERTED, _CONVERTED if actual.name == "nullptr_t" else NEVER) if value == 0 else (NEVER, NEVER)
    if source.const > target.const or source.volatile > target.volatile:
        return NEVER, NEVER
    if target.name == "void" and source.name != "void":
        return BY_THE_USER - 2, BY_THE_USER - 2
    alike = is_same_type(frame, plain(source), plain(target))
    if alike is not FALSE:
        return _PROMOTED, _PROMOTED if alike is TRUE else NEVER
    path = base_path(frame, source, target)
    return (
        (_CONVERTED, NEVER) if path is None and source.of else (NEVER if path is None else _CONVERTED + len(path),) * 2
    )
