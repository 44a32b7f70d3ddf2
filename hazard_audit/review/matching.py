"""Pairs earlier findings with today's. Each earlier one accounts for one of today's at most, so a copy is new."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from operator import le

from hazard_audit.review.identity import Identity

_Key = Callable[[Identity], Hashable]
_Condition = Callable[[Identity, Identity], bool]


def match(
    earlier: Sequence[Identity], current: Sequence[Identity], still_has: Callable[[Identity], bool], *, edits: bool
) -> dict[int, int]:
    """Maps indexes of `current` to indexes of `earlier`. With `edits`, a pair's operands may have changed too."""

    def left(old: Identity, new: Identity) -> bool:
        return not still_has(old)

    def renumbered(old: Identity, new: Identity) -> bool:
        # While their number is the same, identical producers are told apart by their order.
        return old.occurrence[1] != new.occurrence[1]

    def renumbered_after_leaving(old: Identity, new: Identity) -> bool:
        return left(old, new) and renumbered(old, new)

    def edited(old: Identity, new: Identity) -> bool:
        return left(old, new) or (old.producer, old.occurrence) == (new.producer, new.occurrence)

    # The surest evidence goes first, so that a looser rule cannot take a finding from its true partner.
    passes: list[tuple[_Key, _Condition | None]] = [
        (lambda one: (one.content, one.path, one.function, one.occurrence, one.consumer_function, one.badness), None),
        (lambda one: (one.content, one.path, one.function, one.occurrence), None),
        (lambda one: (one.content, one.path, one.function, one.surroundings), renumbered),
        (lambda one: (one.content, one.path, one.function), renumbered),
        # The function moved to another file.
        (lambda one: (one.content, one.function, one.occurrence), left),
        (lambda one: (one.content, one.function, one.surroundings), renumbered_after_leaving),
        (lambda one: (one.content, one.function), renumbered_after_leaving),
        # The function was renamed, or the code moved to another one.
        (lambda one: (one.content, one.surroundings, one.occurrence), left),
        (lambda one: (one.content, one.path, one.occurrence), left),
    ]
    if edits:
        passes.append((_without_operands, edited))

    pairs: dict[int, int] = {}
    for key, condition in passes:
        taken = set(pairs.values())
        candidates = defaultdict(list)
        for index, old in enumerate(earlier):
            if index not in taken:
                candidates[key(old)].append(index)
        for index, new in enumerate(current):
            waiting = [] if index in pairs else candidates[key(new)]
            for candidate in waiting:
                old = earlier[candidate]
                if all(map(le, new.badness, old.badness)) and (condition is None or condition(old, new)):
                    pairs[index] = candidate
                    waiting.remove(candidate)
                    break
    return pairs


def _without_operands(one: Identity) -> Hashable:
    mnemonics = (text.partition("(")[0].rpartition("_")[2] for text in (one.producer, one.consumer))
    return one.path, one.function, one.arch, one.rule, one.verdict, one.reason_code, *mnemonics
