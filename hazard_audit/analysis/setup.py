"""State that outlives a function: the replay buffer, and the MOP and SFPLOADMACRO configuration. None is unknown."""

from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Integer, add, subtract

REPLAY_SLOTS = 32
MOP_WORDS = 9
MOP_MASK_HIGH = MOP_WORDS  # what MOP_CFG sets is kept after the configuration words
_Item = TypeVar("_Item")


class Tape(Struct, frozen=True, cache_hash=True):
    """One recording. A slot is None where something out of sight was recorded."""

    bank: int
    start: Integer
    slots: tuple[Effects | None, ...]
    made_by: Effects | None = None  # the REPLAY, unless the recording's length is not known
    is_borrowed: bool = False  # not made on this path, but by a routine that is taken to have run before
    is_inert: bool = False  # it holds no producer of a timing rule, and changes no setup

    def holds(self, index: int) -> bool:
        return isinstance(self.start, int) and (index - self.start) % REPLAY_SLOTS < len(self.slots)


class Setup(Struct, frozen=True, cache_hash=True):
    tapes: tuple[Tape, ...] = ()  # oldest first
    write_bank: int = 0
    read_bank: int = 0
    mop: tuple[Integer | Instruction | None, ...] = (None,) * (MOP_WORDS + 1)
    templates: tuple[Instruction | None, ...] = (None,) * 4
    sequences: tuple[int | None, ...] = (None,) * 4
    misc: int | None = None
    lane_config: int | None = None
    is_thin: bool = False  # from here on it keeps only the recordings that `thinned` leaves

    def with_tape(self, tape: Tape) -> "Setup":
        kept = tuple(old for old in self.tapes if not _covers(tape, old))
        # Where the order of two makes no difference it is that of their slots, so that equal buffers are equal.
        at = len(kept)
        while at and _lies_before(tape, kept[at - 1]):
            at -= 1
        grown = replace(self, tapes=(*kept[:at], tape, *kept[at:]))
        return grown.thinned() if self.is_thin else grown

    def thinned(self) -> "Setup":
        """Without the inert recordings and what is left of overwritten ones: their slots become unknown.

        A loop that records anew by turns would else tell every history apart.
        """
        kept = tuple(
            old
            for at, old in enumerate(self.tapes)
            if not any(_overlaps(new, old) for new in self.tapes[at + 1 :])
            and not (old.is_inert and isinstance(old.start, int))
        )
        return replace(self, tapes=kept, is_thin=True)

    def play(self, start: Integer, length: int) -> list[Effects | None]:
        newest = self.tapes[-1] if self.tapes else None
        if newest and newest.bank == self.read_bank and isinstance(offset := subtract(start, newest.start), int):
            slots = newest.slots[offset : offset + length] if offset >= 0 else ()
            if len(slots) == length:
                return list(slots)
        return [self._slot(add(start, index)) for index in range(length)]

    def _slot(self, index: Integer) -> Effects | None:
        for tape in reversed(self.tapes):
            if tape.bank == self.read_bank:
                offset = subtract(index, tape.start)
                if not isinstance(offset, int):
                    return None
                if offset % REPLAY_SLOTS < len(tape.slots):
                    return tape.slots[offset % REPLAY_SLOTS]
        return None

    def over(self, earlier: "Setup") -> "Setup":
        """What is known here, completed by what an earlier routine left behind."""
        borrowed = () if self.is_thin else tuple(replace(tape, is_borrowed=True) for tape in earlier.tapes)
        merged = replace(earlier, tapes=borrowed)
        for tape in self.tapes:
            merged = merged.with_tape(tape)
        return replace(
            merged,
            mop=_completed(self.mop, earlier.mop),
            templates=_completed(self.templates, earlier.templates),
            sequences=_completed(self.sequences, earlier.sequences),
            misc=earlier.misc if self.misc is None else self.misc,
            lane_config=self.lane_config,
            is_thin=self.is_thin,
        )


def _overlaps(new: Tape, old: Tape) -> bool:
    """Only where that is certain."""
    if new.bank != old.bank or not (isinstance(new.start, int) and isinstance(old.start, int)):
        return False
    return old.holds(new.start) or new.holds(old.start)


def _lies_before(first: Tape, second: Tape) -> bool:
    if not (isinstance(first.start, int) and isinstance(second.start, int)):
        return False
    return first.start + len(first.slots) <= second.start <= REPLAY_SLOTS - len(second.slots)


def _covers(new: Tape, old: Tape) -> bool:
    offset = subtract(old.start, new.start)
    return new.bank == old.bank and isinstance(offset, int) and 0 <= offset <= len(new.slots) - len(old.slots)


def _completed(values: tuple[_Item | None, ...], earlier: tuple[_Item | None, ...]) -> tuple[_Item | None, ...]:
    return tuple(old if new is None else new for new, old in zip(values, earlier, strict=True))


def updated(values: tuple[_Item, ...], index: int, value: _Item) -> tuple[_Item, ...]:
    return (*values[:index], value, *values[index + 1 :])
