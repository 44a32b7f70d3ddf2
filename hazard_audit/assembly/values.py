"""32-bit arithmetic on partly known values. Integers are unsigned; a term stands for its value modulo 2**32."""

import operator
from collections.abc import Callable, Iterator, Sequence

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, less, same
from hazard_audit.analysis.terms import Atom, Integer, Term, add, bounds, derive, scale, subtract, term_of

MASK = 0xFFFFFFFF
SIGN = 0x80000000
_MOST_PARTS = 12
_MOST_COMBINATIONS = 16

Cases = Sequence[tuple[Condition, int]]


class Choice(Atom):
    """One of a few constants, each under its own condition."""

    __slots__ = ("cases",)
    cases: Cases


def choose(text: str, cases: Cases) -> Integer:
    conditions: dict[int, Condition] = {}
    for condition, value in cases:
        if condition is not FALSE:
            conditions[value] = conditions.get(value, FALSE) | condition
    if len(conditions) < 2:
        return next(iter(conditions), 0)
    symbols = frozenset[Atom]().union(*(condition.symbols for condition in conditions.values()))
    atom = Choice(text, values=tuple(sorted(conditions)), symbols=symbols)
    atom.cases = [(condition, value) for value, condition in conditions.items()]
    return term_of(atom)


def any_among(text: str, values: set[int]) -> Atom:
    """A new symbol that takes one of the values."""
    atom = Choice(text, values=tuple(sorted(values)))
    atom.cases = [(same(term_of(atom), value), value) for value in sorted(values)]
    return atom


def any_value(text: str) -> Atom:
    return Atom(text, -SIGN, SIGN - 1)


def cases_of(value: Integer) -> Cases | None:
    """The alternatives of a value that the program chose among constants."""
    if isinstance(value, int):
        return [(TRUE, value)]
    if len(value.parts) != 1:
        return None
    atom, factor = value.parts[0]
    if isinstance(atom, Choice):
        return [(condition, (each * factor + value.constant) & MASK) for condition, each in atom.cases]
    if bounds(value) == (-1, 0):  # the mask of a branchless selection
        return [(less(value, 0), MASK), (~less(value, 0), 0)]
    return None


def signed(value: int) -> int:
    return ((value + SIGN) & MASK) - SIGN


def wrap(value: Integer) -> Integer:
    if isinstance(value, int):
        return value & MASK
    parts = tuple((atom, signed(factor)) for atom, factor in value.parts if factor & MASK)
    if len(parts) > _MOST_PARTS:
        return _derived("int32({})", value)
    return Term(parts, signed(value.constant)) if parts else value.constant & MASK


def _derived(template: str, *operands: Integer) -> Term:
    return derive(template, operands, -SIGN, SIGN - 1)


def _ones(highest: int) -> int:
    return (1 << highest.bit_length()) - 1


def _product_bits(atom: Atom, factor: int) -> tuple[int, int]:
    values = atom.values or ((0, 1) if (atom.low, atom.high) == (0, 1) else None)
    if values:
        first, unknown = values[0] * factor & MASK, 0
        for value in values:
            unknown |= (value * factor & MASK) ^ first
        return first & ~unknown, unknown
    reach = _ones(atom.high * factor) if atom.low >= 0 and factor > 0 else MASK
    return 0, reach & MASK & -(factor & -factor)


def known_bits(value: Integer) -> tuple[int, int]:
    """The bits that are certainly set, and those that are unknown."""
    if isinstance(value, int):
        return value & MASK, 0
    known, unknown = value.constant & MASK, 0
    for atom, factor in value.parts:
        part_known, part_unknown = _product_bits(atom, factor)
        least = known + part_known
        unknown = ((least + unknown + part_unknown) ^ least | unknown | part_unknown) & MASK
        known = least & MASK & ~unknown
    low, high = bounds(value)
    if low >> 32 == high >> 32:
        varying = _ones(low ^ high)
        return known & varying | low & MASK & ~varying, unknown & varying
    return known, unknown


def bit_field(value: Integer, shift: int, width: int) -> Integer:
    """The same bits of one unknown give the same term, wherever they were shifted to."""
    top, unit, span = (1 << width) - 1, 1 << shift, 1 << (shift + width)
    known, unknown = known_bits(value)
    if isinstance(value, int) or not unknown >> shift & top:
        return known >> shift & top
    parts = tuple(part for part in value.parts if part[1] % span)
    constant = value.constant % span
    low, high = bounds(Term(tuple(part for part in parts if part[1] % unit), constant % unit))
    if low < 0 or high >= unit:
        return derive(f"({{}} >> {shift}) & {top:#x}", [Term(parts, constant)], 0, top)
    inside = Term(tuple((atom, factor // unit) for atom, factor in parts if not factor % unit), constant // unit)
    low, high = bounds(inside)
    return inside if low >= 0 and high <= top else derive(f"{{}} & {top:#x}", [inside], 0, top)


def _runs(mask: int) -> Iterator[tuple[int, int]]:
    while mask:
        lowest = mask & -mask
        run = mask & ~(mask + lowest)
        yield lowest.bit_length() - 1, run.bit_count()
        mask ^= run


def masked(value: Integer, mask: int) -> Integer:
    known, unknown = known_bits(value)
    if not unknown & ~mask:
        return wrap(add(value, -(known & ~mask)))
    result: Integer = known & mask
    for shift, width in _runs(unknown & mask):
        result = add(result, scale(bit_field(value, shift, width), 1 << shift))
    return wrap(result)


def _bitwise(kind: str, left: Integer, right: Integer) -> Integer:
    (left_known, left_unknown), (right_known, right_unknown) = known_bits(left), known_bits(right)
    left_zero, right_zero = ~(left_known | left_unknown), ~(right_known | right_unknown)
    if kind == "and":
        from_left, from_right = left_unknown & right_known, right_unknown & left_known
        mixed = left_unknown & right_unknown
    else:
        if not (left_known | left_unknown) & (right_known | right_unknown):
            return wrap(add(left, right))
        from_left, from_right = left_unknown & right_zero, right_unknown & left_zero
        mixed = left_unknown & right_unknown
        if kind == "xor":
            mixed = (left_unknown | right_unknown) & ~from_left & ~from_right
    unknown = from_left | from_right | mixed
    result = add(_CONCRETE[kind](left_known, right_known) & ~unknown, masked(left, from_left))
    result = add(result, masked(right, from_right))
    return wrap(add(result, masked(_derived(f"{{}} {_SIGNS[kind]} {{}}", left, right), mixed)) if mixed else result)


def extend(value: Integer, size: int, keep_sign: bool) -> Integer:
    """What a load of `size` bytes makes of the value."""
    if size == 4:
        return value
    low = masked(value, (1 << 8 * size) - 1)
    return compute("sra", compute("sll", low, 32 - 8 * size), 32 - 8 * size) if keep_sign else low


def _as_number(value: Integer, start: int) -> Integer:
    """The value that is congruent to this one and lies in the 2**32 numbers from `start`."""
    low, high = bounds(value)
    if (low - start) >> 32 == (high - start) >> 32:
        return add(value, -((low - start) & ~MASK))
    return derive("int32({})" if start else "uint32({})", [value], start, start + MASK)


def _within(value: Integer, start: int, count: int) -> Condition:
    if cases := cases_of(value):
        return any_of(condition for condition, each in cases if (each - start) & MASK < count)
    low, high = bounds(value)
    distance = add(value if high - low <= 2 * MASK else _as_number(value, -SIGN), -start)
    low, high = bounds(distance)
    wraps = range(low & ~MASK, high + 1, MASK + 1)
    return any_of(~less(distance, base) & less(distance, base + count) for base in wraps)


def _below(left: Integer, right: Integer, lowest: int) -> Condition:
    if isinstance(right, int):
        return _within(left, lowest, (right - lowest) & MASK)
    if isinstance(left, int):
        return ~_within(right, lowest, ((left - lowest) & MASK) + 1)
    return less(_as_number(left, lowest), _as_number(right, lowest))


def branch_condition(kind: str, left: Integer, right: Integer) -> Condition:
    if kind in ("beq", "bne"):
        holds = _within(wrap(subtract(left, right)), 0, 1)
    else:
        holds = _below(left, right, 0 if kind.endswith("u") else -SIGN)
    return ~holds if kind in ("bne", "bge", "bgeu") else holds


_CONCRETE: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "xnor": lambda a, b: ~(a ^ b),
    "sll": lambda a, b: a << (b & 31),
    "srl": lambda a, b: a >> (b & 31),
    "sra": lambda a, b: signed(a) >> (b & 31),
    "rol": lambda a, b: a << (b & 31) | a >> (-b & 31),
    "ror": lambda a, b: a >> (b & 31) | a << (-b & 31),
    "slt": lambda a, b: int(signed(a) < signed(b)),
    "sltu": lambda a, b: int(a < b),
    "min": lambda a, b: min(a, b, key=signed),
    "max": lambda a, b: max(a, b, key=signed),
    "minu": min,
    "maxu": max,
    "sh1add": lambda a, b: (a << 1) + b,
    "sh2add": lambda a, b: (a << 2) + b,
    "sh3add": lambda a, b: (a << 3) + b,
    "pack": lambda a, b: a & 0xFFFF | b << 16,
    "packh": lambda a, b: a & 0xFF | (b & 0xFF) << 8,
    "divu": lambda a, b: a // b if b else MASK,
    "remu": lambda a, b: a % b if b else a,
    "mulhu": lambda a, b: a * b >> 32,
}
_SIGNS = {"and": "&", "or": "|", "xor": "^"}
OPERATIONS = frozenset(_CONCRETE)


def compute(kind: str, left: Integer, right: Integer) -> Integer:
    """The result of one of `OPERATIONS`."""
    if isinstance(left, int) and isinstance(right, int):
        return _CONCRETE[kind](left, right) & MASK
    if kind == "add" and right == 0:
        return left
    lefts, rights = cases_of(left), cases_of(right)
    if lefts and rights and (min(len(lefts), len(rights)) == 1 or len(lefts) * len(rights) <= _MOST_COMBINATIONS):
        cases = [(one & other, _CONCRETE[kind](a, b) & MASK) for one, a in lefts for other, b in rights]
        return choose(str(left if isinstance(left, Term) else right), cases)
    result = _symbolic(kind, left, right)
    return _derived(f"{kind}({{}}, {{}})", left, right) if result is None else wrap(result)


def _symbolic(kind: str, left: Integer, right: Integer) -> Integer | None:
    match kind:
        case "add":
            return add(left, right)
        case "sub":
            return subtract(left, right)
        case "and" | "or" | "xor":
            return _bitwise(kind, left, right)
        case "andn":
            return _bitwise("and", left, wrap(subtract(MASK, right)))
        case "slt" | "sltu":
            holds = _below(left, right, -SIGN if kind == "slt" else 0)
            return choose(f"{left} < {right}"[:120], [(holds, 1), (~holds, 0)])
        case "sh1add" | "sh2add" | "sh3add":
            return add(scale(left, 1 << int(kind[2])), right)
        case "pack" | "packh":
            width = 16 if kind == "pack" else 8
            return add(masked(left, (1 << width) - 1), scale(masked(right, (1 << width) - 1), 1 << width))
        case "mul" if isinstance(left, int):
            return scale(right, left)
    if not isinstance(right, int):
        return None
    match kind:
        case "mul":
            return scale(left, right)
        case "sll":
            return scale(left, 1 << (right & 31))
        case "srl" | "sra" if kind == "srl" or not sum(known_bits(left)) & SIGN:
            return bit_field(left, right & 31, 32 - (right & 31))
        case "sra":
            return derive(f"{{}} >> {right & 31}", [left], -SIGN >> (right & 31), (SIGN - 1) >> (right & 31))
        case "minu" | "remu" if right:
            return derive(f"{kind}({{}}, {{}})", [left, right], 0, right - (kind == "remu"))
    return None
