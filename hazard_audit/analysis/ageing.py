"""When a loop goes round, the operands of pending producers are restated in terms of the symbols' new values."""

from msgspec.structs import replace

from hazard_audit.analysis.checks.replay import uncounted
from hazard_audit.analysis.decoder import Decoder
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Forget, Instruction, UnknownField
from hazard_audit.analysis.terms import Term, derive, symbols_of


class Ageing:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._earlier: dict[tuple[Instruction, Forget], Instruction] = {}

    def aged(self, state: State, change: Forget) -> State:
        if change.counter:
            state = uncounted(state)
        if not state.pending:
            return state
        pending = tuple(
            replace(each, producer=self._decoder.restated(each.producer, self._earlier_pass(word, change)))
            if (word := each.producer.instruction).unknown
            and not change.symbols.isdisjoint(symbols_of(part.value for part in word.unknown))
            else each
            for each in state.pending
        )
        return state if pending == state.pending else replace(state, pending=tuple(dict.fromkeys(pending)))

    def _earlier_pass(self, word: Instruction, change: Forget) -> Instruction:
        if (word, change) not in self._earlier:
            parts = tuple(
                UnknownField(part.shift, part.width, _earlier_value(part.value, change, word.stale))
                for part in word.unknown
            )
            self._earlier[word, change] = replace(word, unknown=parts, stale=True)
        return self._earlier[word, change]


def _earlier_value(value: Term, change: Forget, already_stale: bool) -> Term:
    changed = [(atom, factor) for atom, factor in value.parts if not atom.symbols.isdisjoint(change.symbols)]
    if not changed:
        return value
    if len(changed) == 1 and changed[0][0] is change.counter and not already_stale:
        return Term(value.parts, value.constant - changed[0][1])
    return derive(f"an earlier value of {value}", [])
