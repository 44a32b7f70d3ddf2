"""Finds an instruction that could take a NOP's place without changing what the code computes."""

import re
from collections.abc import Iterator
from itertools import product

from hazard_audit.analysis.effects import Effects
from hazard_audit.rewrite.issued import Issued
from hazard_audit.rewrite.stretches import Step, Stretch

_FARTHEST = 8
_SIDE_EFFECT = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|\w\s*\(")


def movable(stretch: Stretch, seen: Issued, nop: Step) -> Iterator[Step]:
    """Nearest first, from the straight-line code on either side of the NOP."""
    index = stretch.steps.index(nop)
    earlier, later = (list(_straight_line(stretch, seen, index, direction)) for direction in (-1, 1))
    if not earlier or not later:
        return
    producer, consumer = earlier[0][1], later[0][1]
    for distance in range(1, _FARTHEST):
        for side in (later, earlier):
            if distance < len(side):
                step, effect = side[distance]
                fills = _may_be_adjacent(seen, producer, effect) and _may_be_adjacent(seen, effect, consumer)
                passed = [each for _, effects in side[:distance] for each in effects]
                commutes = all(one.commutes_with(other) for one, other in product(effect, passed))
                beyond = index + (distance + 1) * (1 if side is later else -1)
                if fills and commutes and stretch.is_calm(beyond, beyond):
                    yield step


def _straight_line(stretch: Stretch, seen: Issued, index: int, direction: int) -> Iterator[tuple[Step, set[Effects]]]:
    last = stretch.steps[index]
    for step in (stretch.steps[index + 1 :] if direction > 0 else stretch.steps[:index][::-1])[:_FARTHEST]:
        if not (step and last) or step.statement.is_body or not seen.is_plainly_issued(step.location):
            return
        if step.location.site in seen.recorded:  # a replay may take only some of them
            return
        pair = (last, step) if direction > 0 else (step, last)
        if stretch.between(*pair).strip() or (effect := _effects(stretch, seen, step)) is None:
            return
        yield step, effect
        last = step


def _effects(stretch: Stretch, seen: Issued, step: Step) -> set[Effects] | None:
    """On every path. None if the instruction does, or may do, more than read and write known registers."""
    arguments = stretch.code.bare[step.statement.start : step.statement.end].partition("(")[2]
    effects = seen.decoded[step.location.site]
    return effects if all(each.is_pure for each in effects) and not _SIDE_EFFECT.search(arguments) else None


def _may_be_adjacent(seen: Issued, earlier: set[Effects], later: set[Effects]) -> bool:
    """With no hazard and no stall."""
    return not any(one.feeds(other) or seen.separation(one, other) != 0 for one, other in product(earlier, later))
