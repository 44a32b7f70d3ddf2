"""Finds a real build in which a condition holds, and says how it differs from the default one."""

import itertools
import math
from collections.abc import Iterator

from hazard_audit.analysis import limits
from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, cuts_of, forget, same
from hazard_audit.analysis.findings import Build
from hazard_audit.analysis.terms import Atom, term_of
from hazard_audit.source.preprocess import layout, switches
from hazard_audit.source.preprocess.contexts import Contexts
from hazard_audit.source.preprocess.environment import Environment
from hazard_audit.source.preprocess.if_expression import calculate
from hazard_audit.source.preprocess.integers import BINARY
from hazard_audit.source.preprocess.switches import UNDEFINED, WORD, Among, Computed, Formula, Supplied, Switch, Unseen


class Builds:
    def __init__(self, environment: Environment, contexts: Contexts) -> None:
        self._environment, self._contexts = environment, contexts

    def example(self, path: str, condition: Condition) -> tuple[Build, Condition] | None:
        """One that compiles the file, with what is left of the condition in it. None if there is none."""
        if not any(isinstance(atom, Switch) for atom in condition.symbols):
            return Build(), condition
        doubtful = None
        for root, possible in self._by_root(path, condition):
            settings, left, is_certain = _simplest(possible, condition.symbols)
            is_named = any(isinstance(atom, Among) for atom in condition.symbols)
            found = Build((*settings, *[f"built as {root}"] * is_named), is_certain), left
            if is_certain:
                return found
            doubtful = doubtful or found
        return doubtful

    def _by_root(self, path: str, condition: Condition) -> Iterator[tuple[str, Condition]]:
        groups = [atom for atom in condition.symbols if isinstance(atom, Among)]
        is_read = False
        # Such a header is there to be included in any way.
        is_common = self._environment.builds_one_kernel and layout.is_library(path) and not groups
        roots = frozenset() if is_common else self._environment.includes.roots(path)
        is_common = is_common or self._environment.includes.are_too_many(roots)
        if is_common and not groups:
            roots = frozenset()
        for root in sorted(roots, key=lambda each: (each != path, each)):
            possible = condition
            for atom in groups:
                possible &= same(term_of(atom), int(root in atom.roots))
            if is_common or (possible is FALSE and is_read):
                is_read = True
                yield from [(root, possible)] * (possible is not FALSE)
                continue
            present = any_of(visit.entered for visit in self._contexts.translation(root).visits(path))
            is_read |= present is not FALSE
            if (possible := possible & present) is not FALSE:
                possible &= self._environment.memo.get(("compiles", root), lambda: self._compiles(root))  # noqa: B023
            if possible is not FALSE:
                yield root, possible
        if not is_read:
            yield path, condition

    def _compiles(self, root: str) -> Condition:
        unit, refusing = self._contexts.translation(root), self._environment.tree.with_errors
        visits = (
            each for path in sorted(refusing & self._environment.includes.closure(root)) for each in unit.visits(path)
        )
        refused = any_of(map(unit.refused, visits))
        return TRUE if refused is TRUE else ~refused


def _simplest(condition: Condition, tested: frozenset[Atom]) -> tuple[list[str], Condition, bool]:
    """Leaves each switch at its default if it can. Only those that are `tested` are worth naming."""
    cuts: dict[Atom, set[int]] = {atom: own for atom, own in cuts_of(condition).items() if isinstance(atom, Switch)}
    solved = _solved(condition, cuts)
    condition, values = solved or (condition, {})
    for atom in sorted(cuts, key=lambda atom: (not isinstance(atom, Unseen), atom not in tested, atom.order[0])):
        if atom not in values:
            fitting = ((each, condition & same(term_of(atom), each)) for each in _candidates(atom, cuts[atom]))
            values[atom], condition = next(pair for pair in fitting if pair[1] is not FALSE)
    named = (
        _setting(atom, value)
        for atom, value in values.items()
        if value != atom.low and (atom in tested or atom not in cuts) and not isinstance(atom, (Among, Computed))
    )
    is_certain = solved is not None and not any(isinstance(atom, Unseen) and value for atom, value in values.items())
    return sorted(named), forget(condition, frozenset(values)), is_certain


def _candidates(atom: Atom, cuts: set[int]) -> list[int]:
    """The default, and one value from each range that the tests tell apart."""
    edges = sorted({each for cut in cuts for each in (cut, cut - 1)}, key=lambda each: min(abs(each), abs(WORD - each)))
    return [each for each in dict.fromkeys((atom.low, 1, *edges)) if atom.low <= each <= atom.high]


def _solved(condition: Condition, cuts: dict[Atom, set[int]]) -> tuple[Condition, dict[Atom, int]] | None:
    """Values for the macros that tests do arithmetic on, by trial."""
    computed = [atom for atom in cuts if isinstance(atom, Computed)]
    leaves = {leaf for atom in computed for leaf in _leaves(atom.formula)}
    names = sorted(leaf for leaf in leaves if isinstance(leaf, str))
    numbers = {leaf for leaf in leaves if isinstance(leaf, int)}.union(*(cuts[atom] for atom in computed))
    near = {root + step for each in numbers for root in (each, math.isqrt(abs(each))) for step in (-1, 0, 1)}
    tried = [each % WORD for each in sorted({0, 2, 3, 4, *near}, key=abs)]
    atoms = list(map(switches.supplied, names))
    choices = (dict.fromkeys((*_candidates(atom, cuts.get(atom, set())), *tried)) for atom in atoms)
    for trial in itertools.islice(itertools.product(*choices), limits.BUILDS_TRIED):
        values: dict[Atom, int] = dict(zip(atoms, trial, strict=True))
        try:
            values |= {atom: _value(atom.formula, values) for atom in computed}
        except OverflowError:
            continue  # GCC objects to it, so it is no build
        if _allows(condition, values, {}):
            for atom, value in values.items():
                condition &= same(term_of(atom), value)
            return condition, values
    return None


def _allows(condition: Condition, values: dict[Atom, int], seen: dict[Condition, bool]) -> bool:
    if not condition.size:
        return condition is TRUE
    if condition not in seen:
        children = condition.children
        if condition.atom in values:
            children = (children[sum(cut <= values[condition.atom] for cut in condition.cuts)],)
        seen[condition] = any(_allows(child, values, seen) for child in children)
    return seen[condition]


def _leaves(formula: Formula) -> list[int | str]:
    return [*_leaves(formula[1]), *_leaves(formula[2])] if isinstance(formula, tuple) else [formula]


def _value(formula: Formula, values: dict[Atom, int]) -> int:
    if isinstance(formula, tuple):
        symbol, left, right = formula
        operands = _value(left, values), _value(right, values)
        result = calculate(symbol.removesuffix("u"), *operands, symbol.endswith("u"))
        if symbol in ("+", "-", "*") and result != BINARY[symbol](*operands):
            raise OverflowError
        return result
    return _signed(values[switches.supplied(formula)]) if isinstance(formula, str) else formula


def _signed(bits: int) -> int:
    return 0 if bits == UNDEFINED else calculate("+", bits, 0)


def _setting(atom: Atom, value: int) -> str:
    if atom is switches.THREAD:
        return f"TRISC_{switches.THREADS[value].upper()}"
    return f"{atom.text}={_signed(value)}" if isinstance(atom, Supplied) and value != 1 else atom.text
