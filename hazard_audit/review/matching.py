"""Pairs earlier findings with today's. Each earlier one accounts for one of today's at most, so a copy is new."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from operator import le

from hazard_audit.review.identity import Identity

_Key = Callable[[Identity], Hashable]
_Holds = Callable[[Identity], bool]
_Condition = Callable[[Identity, Identity], bool]


def match(
    earlier: Sequence[Identity], current: Sequence[Identity], has_now: _Holds, had_then: _Holds | None = None
) -> dict[int, int]:
    """Maps indexes of `current` to indexes of `earlier`.

    The callables say whether the code holds a finding's producer in that place. Where the earlier code is known too,
    a pair is also followed through an edit of its operands.
    """

    def moved(old: Identity, new: Identity) -> bool:
        return not has_now(old) and not (had_then and had_then(new))

    def renumbered(old: Identity, new: Identity) -> bool:
        # While their number is the same, identical producers are told apart by their order.
        return old.occurrence[1] != new.occurrence[1]

    def moved_and_renumbered(old: Identity, new: Identity) -> bool:
        return moved(old, new) and renumbered(old, new)

    def edited(old: Identity, new: Identity) -> bool:
        return moved(old, new) or (old.producer, old.occurrence) == (new.producer, new.occurrence)

    # The surest evidence goes first, so that a looser rule cannot take a finding from its true partner.
    passes: list[tuple[_Key, _Condition | None]] = [
        (lambda one: (one.content, one.path, one.function, one.occurrence, one.consumer_function, one.badness), None),
        (lambda one: (one.content, one.path, one.function, one.occurrence), None),
        (lambda one: (one.content, one.path, one.function, one.surroundings), renumbered),
        (lambda one: (one.content, one.path, one.function), renumbered),
        # The function moved to another file.
        (lambda one: (one.content, one.function, one.occurrence), moved),
        (lambda one: (one.content, one.function, one.surroundings), moved_and_renumbered),
        (lambda one: (one.content, one.function), moved_and_renumbered),
        # The function was renamed, or the code moved to another one.
        (lambda one: (one.content, one.surroundings, one.occurrence), moved),
        (lambda one: (one.content, one.path, one.occurrence), moved),
    ]
    if had_then:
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
