"""One way to satisfy a path condition, in words.

A condition takes `i - n` or `n / 2` for an unknown of its own, so some of its paths contradict themselves. Those are
never shown, and a condition with no other path cannot hold.
"""

import heapq
import itertools
import math
from bisect import bisect_right

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition
from hazard_audit.analysis.terms import Term, bounds
from hazard_audit.analysis.trials import Ranges, is_refuted

_Test = tuple[Condition, int]  # a node, and the child that the path takes
_MOST_STEPS, _MOST_ROUNDS, _MOST_TRIED = 2000, 8, 16
TOO_INVOLVED = "a condition too involved to follow"


def witness(condition: Condition) -> tuple[str, ...] | None:
    """With as few tests as possible. None if the condition cannot hold."""
    fewest: dict[Condition, int] = {TRUE: 0}

    def tests_left(node: Condition) -> int:
        if node not in fewest:
            fewest[node] = 1 + min(tests_left(child) for child in node.children if child is not FALSE)
        return fewest[node]

    serials, tried = itertools.count(), itertools.count()
    paths: list[tuple[int, int, int, Condition, tuple[_Test, ...]]] = [(0, 0, 0, condition, ())]
    for _ in range(_MOST_STEPS):
        if not paths or condition is FALSE:
            return None
        *_, node, tests = heapq.heappop(paths)
        if node is TRUE and (next(tried) >= _MOST_TRIED or not is_refuted(_narrowed(tests) or {})):
            return tuple(_in_words(*test) for test in tests)
        for index, child in enumerate(node.children):
            longer = (*tests, (node, index))
            if child is not FALSE and _narrowed(longer) is not None:
                heapq.heappush(paths, (len(longer) + tests_left(child), -len(longer), next(serials), child, longer))
    return (TOO_INVOLVED,)


def _range(node: Condition, index: int) -> tuple[int, int]:
    atom = node.atom
    low = node.cuts[index - 1] if index else atom.low
    high = node.cuts[index] - 1 if index < len(node.cuts) else atom.high
    return low, atom.values[bisect_right(atom.values, high) - 1] if atom.values else high


def _narrowed(tests: tuple[_Test, ...]) -> Ranges | None:
    """What is left for each unknown by the sums and quotients that it is part of. None if nothing is."""
    ranges = {node.atom: _range(node, index) for node, index in tests}
    sums = [(atom.sum, *ranges[atom]) for atom in ranges if atom.sum]
    for atom, (low, high) in ranges.items():
        match atom.recipe:
            case "{} / {}", (Term() as whole, int(by)) if by > 0 and bounds(whole)[0] >= 0:
                sums.append((whole, low * by - whole.constant, high * by + by - 1 - whole.constant))
    for _ in range(_MOST_ROUNDS if sums else 0):
        before = dict(ranges)
        if not all(_narrow(ranges, *each) for each in sums):
            return None
        if ranges == before:
            break
    return ranges


def _narrow(ranges: Ranges, total: Term, low: int, high: int) -> bool:
    spans = [sorted(factor * end for end in ranges.get(atom, (atom.low, atom.high))) for atom, factor in total.parts]
    least, most = sum(span[0] for span in spans), sum(span[1] for span in spans)
    step = math.gcd(*(factor for (_, factor), span in zip(total.parts, spans, strict=True) if span[0] != span[1]))
    low, high = max(low, least), min(high, most)
    if low > high or (step and (least - low) % step > high - low):
        return False
    for (atom, factor), span in zip(total.parts, spans, strict=True):
        own = max(span[0], low - most + span[1]), min(span[1], high - least + span[0])
        first, last = own if factor > 0 else own[::-1]
        ranges[atom] = -(-first // factor), last // factor
    return all(first <= last for first, last in ranges.values())


def _in_words(node: Condition, index: int) -> str:
    atom, (low, high) = node.atom, _range(node, index)
    name = f"({atom.text})" if " " in atom.text and atom.text[0] != "(" else atom.text
    if (atom.low, atom.high) == (0, 1):
        return name if low else f"!{name}"
    if len(node.cuts) == 2 and node.cuts[1] - node.cuts[0] == 1 and node.children[0] is node.children[2] and index != 1:
        return f"{name} != {node.cuts[0]}"
    if low == high:
        return f"{name} == {low}"
    if low == atom.low:
        return f"{name} <= {high}"
    return f"{name} >= {low}" if high == atom.high else f"{low} <= {name} <= {high}"
