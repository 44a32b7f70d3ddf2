"""What a build chooses, as unknowns of a path condition: its macros, the thread, and the file that is compiled."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TypeVar

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, less, same
from hazard_audit.analysis.terms import HIGHEST, LOWEST, Atom, term_of

_Value = TypeVar("_Value")
Variants = tuple[tuple[Condition, _Value], ...]  # the conditions exclude each other
Formula = int | str | tuple[str, "Formula", "Formula"]  # a number, a macro's name, or an operator with its operands
THREADS = ("math", "pack", "unpack")
UNDEFINED = -1
WORD = 1 << 64


class Switch(Atom):
    lasting = True


class Supplied(Switch):
    """A macro's 64 bits, or UNDEFINED. In that order, `defined X` and `#if X` are one test each."""


class Computed(Switch):
    """Arithmetic on supplied macros."""

    formula: Formula


class Among(Switch):
    """Whether the file that the compiler was given is one of these."""

    roots: frozenset[str]


class Unseen(Switch):
    """Something that no build in sight shows, such as a header that the checkout lacks."""


class Inclusion(Switch):
    """Whether one reading of a file is meant, of several in one translation unit."""


THREAD = Switch("thread", 0, len(THREADS) - 1)


def on_thread(thread: str) -> Condition:
    return same(term_of(THREAD), THREADS.index(thread))


@cache
def supplied(name: str) -> Supplied:
    return Supplied(name, UNDEFINED, WORD - 1)


def is_supplied(name: str) -> Condition:
    return less(UNDEFINED, term_of(supplied(name)))


@cache
def computed(formula: Formula) -> Computed:
    atom = Computed(formula_text(formula), LOWEST, HIGHEST)
    atom.formula = formula
    return atom


def formula_text(formula: Formula) -> str:
    if isinstance(formula, tuple):
        return f"({formula_text(formula[1])} {formula[0]} {formula_text(formula[2])})"
    return str(formula)


@cache
def among(roots: frozenset[str]) -> Condition:
    atom = Among(f"built as {' or '.join(sorted(roots))}", 0, 1)
    atom.roots = roots
    return same(term_of(atom), 1)


@cache
def may_hold(what: str) -> Condition:
    return same(term_of(Unseen(what, 0, 1)), 1)


@cache
def is_in_doubt(what: str) -> Condition:
    """Unlike with `may_hold`, it may also be that no build lacks it."""
    atom = Unseen(what, 0, 1)
    atom.vague = True
    return same(term_of(atom), 1)


@cache
def holds(test: str) -> Condition:
    """For a test that only the compiler, or a macro out of sight, can answer."""
    return same(term_of(Switch(test, 0, 1)), 1)


@cache
def is_inclusion(number: int, path: str) -> Condition:
    return same(term_of(Inclusion(f"inclusion {number} of {path}", 0, 1)), 1)


def depends_on_a_reading(condition: Condition) -> bool:
    """Seen from another file, a build has what each reading of a file declares."""
    return any(type(atom) is Inclusion for atom in condition.symbols)


def for_every_build(options: Variants[_Value]) -> Variants[_Value]:
    """The last one takes the builds that have none, which do not compile."""
    return *options[:-1], (~any_of(when for when, _ in options[:-1]), options[-1][1])


def gathered(options: Iterable[tuple[Condition, _Value]]) -> Variants[_Value]:
    """One variant for each distinct value."""
    by_value: dict[_Value, Condition] = {}
    for condition, value in options:
        if condition is not FALSE:
            by_value[value] = by_value.get(value, FALSE) | condition
    return tuple((condition, value) for value, condition in by_value.items())


class UndecidedError(Exception):
    """The answer depends on which of these holds."""

    def __init__(self, conditions: list[Condition]) -> None:
        self.conditions = conditions


def decided(variants: Variants[_Value], given: Condition) -> _Value:
    """The only variant that is possible."""
    if len(variants) == 1:
        return variants[0][1]
    possible = [variant for variant in variants if variant[0].meets(given)]
    if len(possible) > 1:
        raise UndecidedError([condition for condition, _ in possible])
    return (possible or variants)[0][1]


def in_each_build(
    compute: Callable[[Condition], _Value], given: Condition = TRUE
) -> Iterator[tuple[Condition, _Value]]:
    """Splits `given` until `compute` no longer raises UndecidedError."""
    todo = [given]
    for condition in todo:
        try:
            yield condition, compute(condition)
        except UndecidedError as undecided:
            todo += [condition & each for each in undecided.conditions]
            if len(todo) > 2 * limits.VERSIONS:
                raise limits.LimitExceededError("versions of one statement", limits.VERSIONS) from None
