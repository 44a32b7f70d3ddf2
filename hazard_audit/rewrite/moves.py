"""Finds an instruction that could take a NOP's place without changing what the code computes."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hazard_audit.isa import operands
from hazard_audit.rewrite.stretches import Step, Stretch
from hazard_audit.rewrite.watch import Observed

_FARTHEST = 8
# These touch nothing but the registers that their operands name, and for loads and stores Dst and its counters.
_MOVABLE = frozenset(
    f"SFP{name}"
    for name in "MAD ADD MUL ADDI MULI MUL24 LOAD LOADI STORE MOV ABS NOT AND OR XOR SHFT IADD "  # noqa: SIM905
    "LZ EXEXP EXMAN SETEXP SETMAN SETSGN DIVP2 ARECIP NONLINEAR".split()
)
_SIDE_EFFECT = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|\w\s*\(")
_INDEX_REGISTER_DISTANCE = 4


class _Effect(NamedTuple):
    reads: frozenset[object]
    writes: frozenset[object]

    def commutes_with(self, other: "_Effect") -> bool:
        return self.writes.isdisjoint(other.reads | other.writes) and self.reads.isdisjoint(other.writes)

    def is_read_by(self, other: "_Effect") -> bool:
        return not self.writes.isdisjoint(other.reads)


def movable(stretch: Stretch, seen: Observed, nop: Step) -> Iterator[Step]:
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
                fills = not producer.is_read_by(effect) and not effect.is_read_by(consumer)
                commutes = all(effect.commutes_with(passed) for _, passed in side[:distance])
                beyond = index + (distance + 1) * (1 if side is later else -1)
                if fills and commutes and stretch.is_calm(beyond, beyond):
                    yield step


def _straight_line(stretch: Stretch, seen: Observed, index: int, direction: int) -> Iterator[tuple[Step, _Effect]]:
    last = stretch.steps[index]
    for step in (stretch.steps[index + 1 :] if direction > 0 else stretch.steps[:index][::-1])[:_FARTHEST]:
        if not (step and last) or step.statement.is_body or not seen.is_plainly_issued(step.location):
            return
        if step.location.site in seen.recorded:  # a replay may take only some of them
            return
        pair = (last, step) if direction > 0 else (step, last)
        if stretch.between(*pair).strip() or (effect := _effect(stretch, seen, step)) is None:
            return
        yield step, effect
        last = step


def _effect(stretch: Stretch, seen: Observed, step: Step) -> _Effect | None:
    """None if the instruction does, or may do, more than read and write known registers."""
    arguments = stretch.code.bare[step.statement.start : step.statement.end].partition("(")[2]
    if step.site.instruction not in _MOVABLE or _SIDE_EFFECT.search(arguments):
        return None
    reads: set[object] = set()
    writes: set[object] = set()
    for decoded in seen.decoded[step.location.site]:
        for form in decoded.forms:
            is_special = form.mnemonic == "SFPMOV" and form.mod & 8
            is_known = all(isinstance(register, int) for register in (*form.reads, *form.writes))
            if is_special or not is_known or operands.changes_lane_enables(form.mnemonic, form.mod):
                return None
            reads.update(form.reads)
            writes.update(form.writes)
        if not decoded.forms:
            return None
    if step.site.instruction == "SFPLOAD":
        # Under one lane configuration, a load also writes the Dst index to a second register.
        writes |= {each + _INDEX_REGISTER_DISTANCE for each in writes if isinstance(each, int)}
    if step.site.instruction in ("SFPLOAD", "SFPSTORE"):
        writes.add("Dst")
    return _Effect(frozenset(reads), frozenset(writes))
