"""Path conditions, as decision diagrams over intervals of unknown integers.

Equal conditions are the same object, so `is FALSE` decides feasibility, and `n > 1` is known to follow from `n >= 3`.
"""

import bisect
import functools
import math
from collections.abc import Iterable, Sequence

from hazard_audit.analysis import limits
from hazard_audit.analysis.terms import Atom, Integer, Term, bounds, derive, subtract


class Condition:
    """`children[i]` holds where `cuts[i - 1] <= atom < cuts[i]`."""

    __slots__ = ("atom", "children", "cuts", "negation", "symbols")

    def __init__(self, atom: Atom, cuts: tuple[int, ...], children: "tuple[Condition, ...]") -> None:
        self.atom = atom
        self.cuts = cuts
        self.children = children
        self.negation: Condition | None = None
        self.symbols: frozenset[Atom] = atom.symbols.union(*(child.symbols for child in children))

    def __invert__(self) -> "Condition":
        if self.negation is None:
            self.negation = _node(self.atom, self.cuts, [~child for child in self.children])
            self.negation.negation = self
        return self.negation

    def __and__(self, other: "Condition") -> "Condition":
        if self is TRUE or other is FALSE or self is other:
            return other
        if other is TRUE or self is FALSE:
            return self
        return _conjoin(self, other, [0])

    def __or__(self, other: "Condition") -> "Condition":
        return ~(~self & ~other)


TRUE = Condition(Atom("", symbols=frozenset()), (), ())
FALSE = Condition(TRUE.atom, (), ())
TRUE.negation, FALSE.negation = FALSE, TRUE

_nodes: dict[tuple[object, ...], Condition] = {}
_conjunctions: dict[tuple[Condition, Condition], Condition] = {}


def _node(atom: Atom, cuts: Sequence[int], children: Sequence[Condition]) -> Condition:
    kept_cuts, kept = [], [children[0]]
    for cut, child in zip(cuts, children[1:], strict=True):
        if child is not kept[-1]:
            kept_cuts.append(cut)
            kept.append(child)
    if not kept_cuts:
        return kept[0]
    key = (atom, *kept_cuts, *kept)
    if key not in _nodes:
        _nodes[key] = Condition(atom, tuple(kept_cuts), tuple(kept))
    return _nodes[key]


def _conjoin(left: Condition, right: Condition, steps: list[int]) -> Condition:
    if left is TRUE or right is FALSE or left is right:
        return right
    if right is TRUE or left is FALSE:
        return left
    if left.negation is right:
        return FALSE
    if known := _conjunctions.get((left, right)):
        return known
    steps[0] += 1
    if steps[0] > limits.CONDITION_STEPS:
        raise limits.LimitExceededError("steps on one path condition", limits.CONDITION_STEPS)
    if left.atom is right.atom:
        cuts = sorted({*left.cuts, *right.cuts})
        pairs = [(left.children[0], right.children[0])]
        pairs += [(_child_at(left, cut), _child_at(right, cut)) for cut in cuts]
        result = _node(left.atom, cuts, [_conjoin(one, other, steps) for one, other in pairs])
    else:
        top, rest = (left, right) if left.atom.order < right.atom.order else (right, left)
        result = _node(top.atom, top.cuts, [_conjoin(child, rest, steps) for child in top.children])
    _conjunctions[left, right] = result
    return result


def _child_at(node: Condition, value: int) -> Condition:
    return node.children[bisect.bisect_right(node.cuts, value)]


def any_of(conditions: Iterable[Condition]) -> Condition:
    return functools.reduce(Condition.__or__, conditions, FALSE)


def less(left: Integer, right: Integer) -> Condition:
    difference = subtract(left, right)
    low, high = bounds(difference)
    if isinstance(difference, int) or high < 0 or low >= 0:
        return TRUE if high < 0 else FALSE
    if difference.parts[0][1] < 0:
        return ~less(subtract(-1, difference), 0)
    divisor = math.gcd(*(factor for _, factor in difference.parts))
    parts = tuple((atom, factor // divisor) for atom, factor in difference.parts)
    atom = (parts if len(parts) == 1 else derive("{}", [Term(parts)], *bounds(Term(parts))).parts)[0][0]
    cut = -(difference.constant // divisor)
    if atom.values:
        cut = atom.values[bisect.bisect_left(atom.values, cut)]
    return _node(atom, [cut], [TRUE, FALSE])


def same(left: Integer, right: Integer) -> Condition:
    if isinstance(left, int) and isinstance(right, int):
        return TRUE if left == right else FALSE
    return ~less(left, right) & ~less(right, left)


def forget(condition: Condition, symbols: frozenset[Atom]) -> Condition:
    """What the condition still says once these symbols may have any value."""
    done: dict[Condition, Condition] = {}

    def visit(node: Condition) -> Condition:
        if node.symbols.isdisjoint(symbols):
            return node
        if node not in done:
            children = [visit(child) for child in node.children]
            keep = node.atom.symbols.isdisjoint(symbols)
            done[node] = _node(node.atom, node.cuts, children) if keep else any_of(children)
        return done[node]

    return visit(condition)


def witness(condition: Condition) -> tuple[str, ...]:
    """One way to satisfy the condition, with as few tests as possible."""
    done: dict[Condition, tuple[str, ...]] = {TRUE: ()}

    def visit(node: Condition) -> tuple[str, ...]:
        if node not in done:
            ways = (
                (_interval_text(node, index), *visit(child))
                for index, child in enumerate(node.children)
                if child is not FALSE
            )
            done[node] = min(ways, key=len, default=())
        return done[node]

    return visit(condition)


def _interval_text(node: Condition, index: int) -> str:
    atom = node.atom
    low = node.cuts[index - 1] if index else atom.low
    high = node.cuts[index] - 1 if index < len(node.cuts) else atom.high
    if atom.values:
        high = atom.values[bisect.bisect_right(atom.values, high) - 1]
    name = f"({atom.text})" if " " in atom.text and atom.text[0] != "(" else atom.text
    if (atom.low, atom.high) == (0, 1):
        return name if low else f"!{name}"
    if low == high:
        return f"{name} == {low}"
    if low == atom.low:
        return f"{name} <= {high}"
    return f"{name} >= {low}" if high == atom.high else f"{low} <= {name} <= {high}"
