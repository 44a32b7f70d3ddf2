"""A condition takes `n & 1` and `n` for unrelated unknowns. Trying values shows where tests of the two contradict."""

import itertools
import math
import operator
from collections.abc import Mapping, Sequence

from hazard_audit.analysis.terms import Atom, Integer, Term, bounds

Ranges = dict[Atom, tuple[int, int]]
_OPERATIONS = {
    "{} & {}": operator.and_,
    "{} | {}": operator.or_,
    "{} ^ {}": operator.xor,
    "{} * {}": operator.mul,
    "{} / {}": operator.floordiv,
    "{} % {}": operator.mod,
    "{} << {}": operator.lshift,
    "{} >> {}": operator.rshift,
}
_MOST_TRIALS, _MOST_PARTS = 4096, 12
_PLAIN = range(1 << 31)  # the numbers for which an operation does not depend on their type


class _NotWorkedOutError(Exception):
    pass


def is_refuted(ranges: Ranges) -> bool:
    """Whether every value has been tried, and none meets the ranges."""
    groups: list[tuple[set[Atom], list[Atom]]] = []
    for atom in filter(_is_a_short_formula, ranges):
        leaves, tested = set(_periods(atom)), [atom]
        for group in [each for each in groups if each[0] & leaves]:
            groups.remove(group)
            leaves, tested = leaves | group[0], tested + group[1]
        groups.append((leaves, tested))
    return any(_has_no_solution(tested, ranges) for _, tested in groups)


def _operands(atom: Atom) -> Sequence[Integer]:
    """Empty if it is no arithmetic on other unknowns."""
    return (atom.sum,) if atom.sum else atom.recipe[1] if atom.recipe and atom.recipe[0] in _OPERATIONS else ()


def _is_a_short_formula(atom: Atom) -> bool:
    """A loop can build one that would take for ever to spell out."""
    for each in (parts := [atom]):
        parts += [part for operand in _operands(each) if type(operand) is Term for part, _ in operand.parts]
        if len(parts) > _MOST_PARTS:
            return False
    return len(parts) > 1


def _periods(atom: Atom, modulus: int = 0) -> dict[Atom, int]:
    """For each unknown that it is made of: after how many values its remainder repeats. 0 is never."""
    operands = _operands(atom)
    if not operands:
        return {atom: modulus}
    if atom.recipe and not atom.sum:
        template, constant = atom.recipe[0], operands[1] if isinstance(operands[1], int) else 0
        own = {"{} & {}": 1 << constant.bit_length(), "{} % {}": constant, "{} / {}": constant * modulus}
        repeats = constant > 0 and (template == "{} & {}" or bounds(operands[0])[0] >= 0)
        modulus = own.get(template, 0) if repeats else 0
    return _together([_periods(part, modulus) for each in operands if type(each) is Term for part, _ in each.parts])


def _together(periods: Sequence[Mapping[Atom, int]]) -> dict[Atom, int]:
    return {leaf: math.lcm(*(each.get(leaf, 1) for each in periods)) for own in periods for leaf in own}


def _has_no_solution(tested: Sequence[Atom], ranges: Ranges) -> bool:
    periods = _together(list(map(_periods, tested)))
    choices: list[Sequence[int]] = []
    for leaf, period in periods.items():
        low, high = ranges.get(leaf, (leaf.low, leaf.high))
        count = min(high - low + 1, period or _MOST_TRIALS + 1, _MOST_TRIALS + 1)
        choices.append(
            [each for each in leaf.values if low <= each <= high] if leaf.values else range(low, low + count)
        )
    if math.prod(map(len, choices)) > _MOST_TRIALS:
        return False
    trials = (dict(zip(periods, trial, strict=True)) for trial in itertools.product(*choices))
    try:
        return not any(
            all(ranges[each][0] <= _of(each, values) <= ranges[each][1] for each in tested) for values in trials
        )
    except _NotWorkedOutError:
        return False


def _of(atom: Atom, values: Mapping[Atom, int]) -> int:
    operands = [
        each
        if isinstance(each, int)
        else each.constant + sum(factor * _of(part, values) for part, factor in each.parts)
        for each in _operands(atom)
    ]
    if atom.sum or not (operands and atom.recipe):
        return operands[0] if operands else values[atom]
    operation, (left, right) = _OPERATIONS[atom.recipe[0]], operands
    allowed = range(31) if operation in (operator.lshift, operator.rshift) else _PLAIN
    is_defined = right in allowed and (right > 0 or operation not in (operator.floordiv, operator.mod))
    if is_defined and (left in _PLAIN or operation is operator.and_) and (result := operation(left, right)) in _PLAIN:
        return int(result)
    raise _NotWorkedOutError
