"""The little that the evaluator needs to know about types: integer ranges, enums, classes and sfpi vectors."""

import re

from hazard_audit.source.evaluate import arithmetic
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.program import Instance
from hazard_audit.source.evaluate.values import Record, TypeName, Value, Vector
from hazard_audit.source.syntax import nodes
from hazard_audit.source.syntax.declarations import Class, Enumeration, TypeAlias

_VECTOR = re.compile(r"v(Float|Int|UInt|Bool|S?Mag)\w*")
_MOST_ALIASES = 8
STANDARD_TYPES = (
    "true_type",
    "false_type",
    "array",
    "integral_constant",
    "bool_constant",
    "index_sequence",
    "integer_sequence",
    "make_index_sequence",
    "make_integer_sequence",
)


def _range(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) if signed else (0, (1 << bits) - 1)


INTEGER_RANGES = {
    **{
        f"{'u' * (not signed)}int{bits}_t": _range(bits, signed) for bits in (8, 16, 32, 64) for signed in (False, True)
    },
    **dict.fromkeys(("unsigned", "unsigned int", "unsigned long", "uint", "size_t", "uintptr_t"), _range(32, False)),
    **dict.fromkeys(("int", "signed", "signed int", "long"), _range(32, True)),
    "unsigned long long": _range(64, False),
    "long long": _range(64, True),
    "unsigned short": _range(16, False),
    "short": _range(16, True),
    "unsigned char": _range(8, False),
    "char": _range(8, False),
    "bool": (0, 1),
}
BUILT_IN_TYPES = frozenset({*INTEGER_RANGES, "float", "double", "void", "auto"})


def vector_named(name: str) -> Vector | None:
    return Vector(is_float=name.startswith("vFloat")) if _VECTOR.fullmatch(name) else None


def resolve_type(frame: Frame, name: nodes.Name | None) -> TypeName:
    """Through template parameters and aliases."""
    path, scope = frame.entity.file.path, frame.entity.scope
    knows_arguments = True
    for hop in range(_MOST_ALIASES):
        if name is None:
            break
        last = name.parts[-1]
        if last in BUILT_IN_TYPES or vector_named(last):
            return TypeName(last)
        if not hop and len(name.parts) == 1 and isinstance(local := frame.locals.find(last), TypeName):
            return local
        if last == "conditional_t" and knows_arguments:
            test, *types = (*frame.evaluate_all(name.template_arguments), 0)
            chosen = types[not test] if isinstance(test, int) and len(types) > 2 else None
            return chosen if isinstance(chosen, TypeName) else TypeName("", is_known=False)
        entity = frame.program.names.find_type(path, scope, name.parts)
        if not isinstance(entity, TypeAlias):
            wanted = name.template_arguments and (entity or last in STANDARD_TYPES) and knows_arguments
            return TypeName(last, entity, True, frame.evaluate_all(name.template_arguments) if wanted else ())
        if entity.target and entity.target.template_arguments:
            frame, knows_arguments = (
                Frame(frame.program, entity, Instance(None)),
                not entity.template_parameters and not entity.owner,
            )
        name, path, scope = entity.target, entity.file.path, entity.scope
    return TypeName("", is_known=False)


def class_of(of_type: TypeName) -> Class | None:
    return of_type.entity if isinstance(of_type.entity, Class) else None


def enumeration_of(of_type: TypeName) -> Enumeration | None:
    return of_type.entity if isinstance(of_type.entity, Enumeration) else None


def convert(frame: Frame, value: Value, of_type: nodes.Type) -> Value:
    """The value as a variable or parameter of this type holds it."""
    if of_type.name is None or of_type.pointer or of_type.array:
        return value
    return convert_to(frame, value, of_type.name.parts[-1])


def convert_to(frame: Frame, value: Value, name: str) -> Value:
    if type(value) is Record and value.of and name in BUILT_IN_TYPES and name not in ("auto", "void"):
        value = frame.evaluate(nodes.Conversion(value))
    if name == "bool":
        if isinstance(value, int):
            return int(bool(value))
        holds = arithmetic.truth(value)
        return value if holds is None else arithmetic.as_boolean(holds)
    if name in INTEGER_RANGES:
        return arithmetic.wrap(value, *INTEGER_RANGES[name])
    if name[:1] == "v" and (vector := vector_named(name)):
        return Vector(value.register, vector.is_float, value.made_by) if isinstance(value, Vector) else vector
    return value
