"""Path conditions, as decision diagrams over intervals of unknown integers.

Equal conditions are the same object, so `is FALSE` decides feasibility, and `n > 1` is known to follow from `n >= 3`.
"""

import functools
import itertools
import math
import weakref
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

from hazard_audit.analysis import limits
from hazard_audit.analysis.terms import Atom, Integer, Term, bounds, derive, subtract, term_of


class Condition:
    """`children[i]` holds where `cuts[i - 1] <= atom < cuts[i]`."""

    __slots__ = ("__weakref__", "_symbols", "atom", "children", "cuts", "negation", "size")

    def __init__(self, atom: Atom, cuts: tuple[int, ...], children: "tuple[Condition, ...]", size: int) -> None:
        self.atom = atom
        self.cuts = cuts
        self.children = children
        self.size = size  # the tests on all of its paths
        self.negation: Condition | None = None
        self._symbols: frozenset[Atom] | None = None

    @property
    def symbols(self) -> frozenset[Atom]:
        if self._symbols is None:
            symbols = self.atom.symbols
            for child in self.children:
                if child.size:
                    below = child.symbols
                    symbols = below if symbols <= below else symbols | below
            self._symbols = symbols
        return self._symbols

    def __invert__(self) -> "Condition":
        if self.negation is None:
            self.negation = _interned(self.atom, self.cuts, tuple([~child for child in self.children]))
            self.negation.negation = self
        return self.negation

    def __and__(self, other: "Condition") -> "Condition":
        if self is TRUE or other is FALSE or self is other:
            return other
        if other is TRUE or self is FALSE:
            return self
        return _combine(self, other, FALSE, _conjunctions)

    def __or__(self, other: "Condition") -> "Condition":
        if self is FALSE or other is TRUE or self is other:
            return other
        if other is FALSE or self is TRUE:
            return self
        return _combine(self, other, TRUE, _disjunctions)

    def meets(self, other: "Condition") -> bool:
        """Whether both can hold. It builds no condition, so it is far quicker than `&`."""
        if not self.size or not other.size:
            return self is not FALSE and other is not FALSE
        return _meet(self, other)


TRUE = Condition(Atom("", symbols=frozenset()), (), (), 0)
FALSE = Condition(TRUE.atom, (), (), 0)
TRUE.negation, FALSE.negation = FALSE, TRUE

_MOST_FLAG_TESTS, _MOST_MODE_TESTS = 16, 48
_Results = dict[tuple[Condition, Condition], Condition]
_Pick = Callable[[Sequence[Condition]], Sequence[Condition]]
_NODES_BETWEEN_SWEEPS = 60_000
_steps, _survivors = [0], [0]
_nodes: dict[tuple[object, ...], Condition] = {}
_conjunctions: _Results = {}
_disjunctions: _Results = {}
_meetings: dict[tuple[Condition, Condition], bool] = {}
_forgotten: dict[tuple[frozenset[Atom], Atom | None], dict[Condition, Condition]] = {}


def population() -> int:
    """How many conditions were in use when they were last counted."""
    return _survivors[0]


def sweep() -> None:
    """Frees the conditions that only this module's tables hold."""
    nodes = list(map(weakref.ref, _nodes.values()))
    for node in _nodes.values():
        node.negation = None
    for table in (_conjunctions, _disjunctions, _meetings, _forgotten, _nodes):
        table.clear()
    less.cache_clear()
    same.cache_clear()
    _nodes.update({(kept.atom, kept.cuts, kept.children): kept for each in nodes if (kept := each())})
    _survivors[0] = len(_nodes)


def renew_budget() -> None:
    """Starts the count towards `limits.CONDITION_STEPS` afresh."""
    _steps[0] = 0
    if len(_nodes) + len(_meetings) > 2 * _survivors[0] + _NODES_BETWEEN_SWEEPS:
        sweep()


def _interned(atom: Atom, cuts: tuple[int, ...], children: tuple[Condition, ...]) -> Condition:
    key = (atom, cuts, children)
    node = _nodes.get(key)
    if node is None:
        size = len(cuts)
        for child in children:
            size += child.size
        node = _nodes[key] = Condition(atom, cuts, children, size)
    return node


def _node(atom: Atom, cuts: tuple[int, ...], children: Sequence[Condition]) -> Condition:
    """Without the cuts that make no difference."""
    previous = None
    for child in children:
        if child is previous:
            break
        previous = child
    else:
        return _interned(atom, cuts, tuple(children))
    kept_cuts, kept = [], [children[0]]
    for index, cut in enumerate(cuts, 1):
        if children[index] is not kept[-1]:
            kept_cuts.append(cut)
            kept.append(children[index])
    return _interned(atom, tuple(kept_cuts), tuple(kept)) if kept_cuts else kept[0]


def _combine(left: Condition, right: Condition, decisive: Condition, known: _Results) -> Condition:
    """`and` if FALSE is decisive, `or` if TRUE is. The two differ, and neither is constant."""
    if left.negation is right:
        return decisive
    if left.atom is not right.atom and right.atom.order < left.atom.order:
        left, right = right, left
    key = (left, right)
    result = known.get(key)
    if result is not None:
        return result
    _steps[0] += 1
    if _steps[0] > limits.CONDITION_STEPS:
        _steps[0] = 0  # for whatever is done next
        raise limits.LimitExceededError("steps on path conditions", limits.CONDITION_STEPS)
    atom, cuts = left.atom, left.cuts
    if len(cuts) == 1 and (atom is not right.atom or cuts == right.cuts):
        # Most tests have two outcomes, and this is where the time goes.
        low, high = left.children
        below, above = right.children if atom is right.atom else (right, right)
        if not low.size or not below.size:
            low = decisive if low is decisive or below is decisive else below if below.size else low
        elif low is not below:
            low = _combine(low, below, decisive, known)
        if not high.size or not above.size:
            high = decisive if high is decisive or above is decisive else above if above.size else high
        elif high is not above:
            high = _combine(high, above, decisive, known)
        if low is high:
            result = low
        elif (result := _nodes.get(parts := (atom, cuts, (low, high)))) is None:
            result = _nodes[parts] = Condition(atom, cuts, parts[2], 1 + low.size + high.size)
        known[key] = result
        return result
    children = []
    if atom is not right.atom:
        for child in left.children:
            if child.size:
                children.append(right if child is right else _combine(child, right, decisive, known))
            else:
                children.append(child if child is decisive else right)
    else:
        cuts, lefts, rights = (
            (left.cuts, left.children, right.children) if left.cuts == right.cuts else _aligned(left, right)
        )
        for index, one in enumerate(lefts):
            other = rights[index]
            if one is decisive or other is decisive:
                children.append(decisive)
            elif one is other or not one.size:
                children.append(other)
            else:
                children.append(_combine(one, other, decisive, known) if other.size else one)
    result = known[key] = _node(atom, cuts, children)
    return result


def _meet(left: Condition, right: Condition) -> bool:
    """Neither is constant."""
    if left is right or left.negation is right:
        return left is right
    if left.atom is not right.atom and right.atom.order < left.atom.order:
        left, right = right, left
    if (known := _meetings.get(key := (left, right))) is not None:
        return known
    lefts: Sequence[Condition] = left.children
    rights: Sequence[Condition] = right.children
    if left.atom is not right.atom:
        rights = (right,) * len(lefts)
    elif left.cuts != right.cuts:
        _, lefts, rights = _aligned(left, right)
    for index, one in enumerate(lefts):
        other = rights[index]
        if one is not FALSE and other is not FALSE and (one is TRUE or other is TRUE or _meet(one, other)):
            _meetings[key] = True
            return True
    _meetings[key] = False
    return False


def _aligned(left: Condition, right: Condition) -> tuple[tuple[int, ...], Sequence[Condition], Sequence[Condition]]:
    """The cuts of two tests of one atom, and the child of each between them."""
    cuts, of_left, of_right = _alignment(left.cuts, right.cuts)
    return cuts, of_left(left.children), of_right(right.children)


@functools.lru_cache(maxsize=4096)
def _alignment(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[tuple[int, ...], _Pick, _Pick]:
    cuts = tuple(sorted({*left, *right}))
    of_left, of_right = (itemgetter(0, *(bisect_right(own, cut) for cut in cuts)) for own in (left, right))
    return cuts, of_left, of_right


# Holds on paths that are kept only because their true condition was too involved. Its text sorts it last.
VAGUE = _node(Atom("\U0010ffff", 0, 1), (1,), (FALSE, TRUE))


def any_of(conditions: Iterable[Condition]) -> Condition:
    return functools.reduce(Condition.__or__, conditions, FALSE)


@functools.cache
def less(left: Integer, right: Integer) -> Condition:
    difference = subtract(left, right)
    low, high = bounds(difference)
    if isinstance(difference, int) or high < 0 or low >= 0:
        return TRUE if high < 0 else FALSE
    if difference.parts[0][1] < 0:
        return ~less(subtract(-1, difference), 0)
    divisor = math.gcd(*(factor for _, factor in difference.parts))
    parts = tuple((atom, factor // divisor) for atom, factor in difference.parts)
    atom = parts[0][0]
    if len(parts) > 1:
        total = Term(parts)
        atom = derive("{}", [total], *bounds(total)).parts[0][0]
        atom.sum = total
    cut = -(difference.constant // divisor)
    if atom.values:
        cut = atom.values[bisect_left(atom.values, cut)]
    return _interned(atom, (cut,), (TRUE, FALSE))


@functools.cache
def same(left: Integer, right: Integer) -> Condition:
    if isinstance(left, int) and isinstance(right, int):
        return TRUE if left == right else FALSE
    return ~less(left, right) & ~less(right, left)


def forget(condition: Condition, symbols: frozenset[Atom], rising: Atom | None = None) -> Condition:
    """What the condition still says once these symbols may have any value. `rising`, one of them, only goes up."""
    if condition.symbols.isdisjoint(symbols):
        return condition
    return _forget(condition, symbols, rising, _forgotten.setdefault((symbols, rising), {}))


def _forget(
    node: Condition, symbols: frozenset[Atom], rising: Atom | None, done: dict[Condition, Condition]
) -> Condition:
    """It rests on one of the symbols."""
    if (result := done.get(node)) is not None:
        return result
    atom, children = node.atom, []
    for child in node.children:
        is_affected = child.size and not (child._symbols or child.symbols).isdisjoint(symbols)
        children.append(_forget(child, symbols, rising, done) if is_affected else child)
    if atom.symbols.isdisjoint(symbols):
        result = _node(atom, node.cuts, children)
    elif atom is rising:
        reached = list(itertools.accumulate(children, Condition.__or__))
        result = _node(atom, tuple(cut + 1 for cut in node.cuts), reached)
    elif any(symbol.vague for symbol in atom.symbols):
        result = functools.reduce(Condition.__and__, children) | (any_of(children) & VAGUE)
    else:
        result = any_of(children)
    done[node] = result
    return result


def folded(
    condition: Condition,
    merge: Callable[[Condition, list[Condition]], Condition | None],
    done: dict[Condition, Condition],
) -> Condition:
    """`merge` is given each test with its folded outcomes, and says what replaces it, or None to keep it."""
    if not condition.size:
        return condition
    if condition not in done:
        children = [folded(child, merge, done) for child in condition.children]
        done[condition] = merge(condition, children) or _node(condition.atom, condition.cuts, children)
    return done[condition]


def cuts_of(condition: Condition) -> dict[Atom, set[int]]:
    """Where each atom is tested."""
    cuts: dict[Atom, set[int]] = {}
    seen, todo = {TRUE, FALSE}, [condition]
    while todo:
        if (node := todo.pop()) not in seen:
            seen.add(node)
            cuts.setdefault(node.atom, set()).update(node.cuts)
            todo += node.children
    return cuts


def coarsened(condition: Condition) -> Condition:
    """A small, vague stand-in. It keeps the tests of enumerations and flags, which most often decide what is issued."""
    modes = {each for each in condition.symbols if (each.values or each.usual) and not each.vague}
    flags = {each for each in condition.symbols if each.high - each.low <= 1 and not each.vague}
    both = forget(condition, condition.symbols - modes - flags)
    tries = [(modes | flags, _MOST_MODE_TESTS), (modes, _MOST_MODE_TESTS)] if modes else []
    for kept, largest in (*tries, (flags, _MOST_FLAG_TESTS)):
        if (rest := forget(both, both.symbols - kept)).size <= largest:
            return rest & VAGUE
    return VAGUE


def certain_part(condition: Condition) -> Condition:
    """Where it holds whatever was left vague."""
    for atom in condition.symbols:
        if atom.usual and atom in cuts_of(condition):
            condition &= any_of(same(term_of(atom), each) for each in atom.usual)
    return forget(
        forget(condition, frozenset(each for each in condition.symbols if each.vague)) & ~VAGUE, VAGUE.symbols
    )
