"""Tests of an unknown and of arithmetic on it, against every value that it can have."""

import random

import pytest

from hazard_audit.analysis.conditions import TRUE, less, same
from hazard_audit.analysis.terms import Term, add, derive, scale, unknown
from hazard_audit.analysis.witness import witness
from hazard_audit.source.evaluate.arithmetic import binary, options_of
from hazard_audit.source.preprocess.integers import BINARY


def expression(chance, n, depth):
    """Its symbolic value, and a function that works it out."""
    if not depth:
        return n, lambda value: value
    inner, calculate = expression(chance, n, depth - 1)
    factor, offset = chance.choice([(1, 0), (1, 0), (1, 1), (3, 0), (-1, 40)])
    symbol, constant = chance.choice("&&%%/"), chance.randint(1, 9)
    result = binary(symbol, add(scale(inner, factor), offset), constant)
    if len(options_of(result)) > 1 or type(result) is not Term:
        return inner, calculate
    return result, lambda value: BINARY[symbol](calculate(value) * factor + offset, constant)


@pytest.mark.parametrize("low", [0, -50])
def test_only_what_no_value_meets_has_no_witness(low):
    impossible = refuted = 0
    for seed in range(400):
        chance, n = random.Random(seed), unknown("n", low, 5000)
        condition, values = TRUE, range(low, 5001)
        for _ in range(3):
            term, calculate = expression(chance, n, chance.randint(0, 2))
            number, is_equality = chance.randint(-1, 4), chance.random() < 0.6
            condition &= same(term, number) if is_equality else ~less(term, number)
            values = [
                each for each in values if (calculate(each) == number if is_equality else calculate(each) >= number)
            ]
        if values:
            assert witness(condition) is not None, seed
        elif condition.size:
            impossible, refuted = impossible + 1, refuted + (witness(condition) is None)
    assert refuted > impossible / 2


def test_a_formula_that_doubles_at_each_step_is_not_spelled_out():
    value = unknown("n", 0, 3)
    for _ in range(200):
        value = derive("{} ^ {}", [value, add(value, 1)], 0, 7)
    assert witness(same(value, 1)) is not None
