"""When the passes of a loop stop being followed one by one, and which of them then merge."""

from collections.abc import Hashable

from msgspec import Struct, field

from hazard_audit.analysis.terms import Integer
from hazard_audit.assembly.flow import BasicBlock
from hazard_audit.assembly.state import Merged, State
from hazard_audit.assembly.values import MASK
from hazard_audit.assembly.words import OPCODE_SHIFT

_UNROLLED_STEPS = 3000
# A loop whose count is unknown is followed for a few passes, because the first ones often differ.
_PEELED_PASSES = 2
_SHORT_LOOP_PASSES, _SHORT_LOOP_STEPS = 8, 300
_KINDS = 8


def _opcode(value: Integer | None) -> int:
    if value is None:
        return 0
    opcode = ((value if isinstance(value, int) else value.constant) & MASK) >> OPCODE_SHIFT
    return 0 if opcode == 0xFF else opcode  # a small negative number, or the address of a register


class LoopRun(Struct):
    """One run of a loop, from the moment when it is entered."""

    header: BasicBlock
    steps_on_entry: int
    passes: int = 1
    latest: dict[Hashable, tuple[Merged, int]] = field(default_factory=dict)  # by kind: a copy of the header

    def is_long(self, steps: int, is_open_ended: bool) -> bool:
        spent = steps - self.steps_on_entry
        peeled = _SHORT_LOOP_PASSES if spent < _SHORT_LOOP_STEPS else _PEELED_PASSES
        return spent > _UNROLLED_STEPS or (is_open_ended and self.passes > peeled)

    def kind_of(self, state: State) -> Hashable:
        """Passes stay apart if they hold different opcodes, or differ in a register that the loop does not write."""
        fixed = frozenset(item for item in state.registers.items() if not self.header.written_in_loop >> item[0] & 1)
        opcodes = frozenset((place, opcode) for place in state.places() if (opcode := _opcode(state.get(place))))
        return (fixed, opcodes) if (fixed, opcodes) in self.latest or len(self.latest) < _KINDS else None
