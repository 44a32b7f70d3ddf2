"""The types that need no look-up: numbers as on 32-bit RISC-V, sfpi's vectors, and a few of the standard library's."""

import re
from functools import cache

from msgspec.structs import replace

from hazard_audit.source.evaluate.values import ANY_TYPE, TypeName, Vector
from hazard_audit.source.syntax.declarations import Enumeration

_VECTOR = re.compile(r"v(Float|Int|UInt|Bool|S?Mag)\w*")
_SIZED = re.compile(r"(u?)int(?:_least)?(8|16|32|64)_t")
_WORDS = frozenset({"signed", "unsigned", "char", "short", "int", "long"})
_OTHER_NAMES = {
    "uint": "unsigned",
    "size_t": "unsigned",
    "uintptr_t": "unsigned",
    "uint_fast8_t": "unsigned",
    "uint_fast16_t": "unsigned",
    "uint_fast32_t": "unsigned",
    "intptr_t": "int",
    "ptrdiff_t": "int",
    "char8_t": "unsigned char",
    "char16_t": "unsigned short",
    "char32_t": "unsigned long",
    "wchar_t": "int",
    "intmax_t": "long long",
    "uintmax_t": "unsigned long long",
}
LOCAL = "local::"  # before the name of a class that a function declares
FLOATING = ("float", "double")
STANDARD_TYPES = frozenset(
    {
        "true_type",
        "false_type",
        "array",
        "pair",
        "tuple",
        "integral_constant",
        "bool_constant",
        "index_sequence",
        "integer_sequence",
        "make_index_sequence",
        "make_integer_sequence",
    }
)


def span_of(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << (bits - 1)), (1 << (bits - 1)) - 1) if signed else (0, (1 << bits) - 1)


@cache
def built_in(name: str) -> TypeName | None:
    """Under one name for each type, but for `int32_t` and `uint32_t`: toolchains differ on whether those are `long`."""
    words = _OTHER_NAMES.get(name, name).split()
    if sized := _SIZED.fullmatch(name):
        if sized[2] == "32":
            return TypeName(f"{sized[1]}int32_t", span=span_of(32, not sized[1]))
        words = ["unsigned" if sized[1] else "signed", *{"8": ["char"], "16": ["short"], "64": ["long"] * 2}[sized[2]]]
    if words and _WORDS.issuperset(words):
        size = [each for each in words if each in ("char", "short", "long")]
        bits = 8 if "char" in size else 16 if "short" in size else 32 << (len(size) > 1)
        sign = [each for each in words if each == "unsigned" or (each == "signed" and bits == 8)]
        return TypeName(
            " ".join(sign + size) or "int", span=span_of(bits, sign == ["signed"] or not (sign or bits == 8))
        )
    if name == "bool":
        return TypeName(name, span=(0, 1))
    return TypeName(name) if name in (*FLOATING, "void", "auto", "nullptr_t") or vector_named(name) else None


def named(name: str) -> TypeName:
    return built_in(name) or TypeName(name)


@cache
def vector_named(name: str) -> Vector | None:
    return Vector(is_float=name.startswith("vFloat")) if _VECTOR.fullmatch(name) else None


AUTO, BOOL, INT, UNSIGNED = map(named, ("auto", "bool", "int", "unsigned"))
INT_SPAN, UNSIGNED_SPAN = span_of(32, signed=True), span_of(32, signed=False)


@cache
def constant(of_type: TypeName) -> TypeName:
    return replace(of_type, const=True)


def plain(of_type: TypeName) -> TypeName:
    """Without `const`, `volatile` and `&`."""
    if of_type.const or of_type.volatile or of_type.reference:
        return replace(of_type, const=False, volatile=False, reference=0)
    return of_type


def pointer_to(target: TypeName) -> TypeName:
    return TypeName("*", target=target)


def decayed(of_type: TypeName) -> TypeName:
    """The type that a copy has."""
    if of_type.name == "[]" and of_type.target:
        return pointer_to(constant(of_type.target) if of_type.const else of_type.target)
    return plain(of_type)


def is_enumeration(of_type: TypeName) -> bool:
    return type(of_type.entity) is Enumeration or (of_type.name == "enum" and of_type.entity is None)


def is_out_of_sight(of_type: TypeName) -> bool:
    """Whether only its name is known."""
    if not of_type.is_known or of_type.entity or of_type.span or of_type.target:
        return False
    return not (built_in(of_type.name) or of_type.name in STANDARD_TYPES or of_type.name in ("()", "enum"))


def promoted(of_type: TypeName) -> TypeName:
    """What arithmetic on it is done in."""
    span = of_type.span
    if span is None:
        return INT if is_enumeration(of_type) else plain(of_type) if of_type.name in FLOATING else ANY_TYPE
    if span[1] - span[0] < UNSIGNED_SPAN[1]:
        return INT
    return plain(of_type.target if is_enumeration(of_type) and of_type.target else of_type)


def common_type(one: TypeName, other: TypeName) -> TypeName:
    """Of the two operands of arithmetic. One of which nothing is known is taken to be no wider than a word."""
    one, other = promoted(one), promoted(other)
    if one.span and other.span:
        return max(one, other, key=lambda each: (each.span and each.span[1], each.name != "int"))
    for name in reversed(FLOATING):
        if name in (one.name, other.name):
            return named(name)
    known = one if one.span else other
    return known if known.span != INT_SPAN else ANY_TYPE
