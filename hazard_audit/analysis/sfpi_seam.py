"""Where raw instructions meet code that sfpi compiles, in both directions."""

from msgspec.structs import replace

from hazard_audit.analysis.constants import without_registers
from hazard_audit.analysis.effects import lregs_overlap
from hazard_audit.analysis.machine import Machine
from hazard_audit.analysis.rows import Pending
from hazard_audit.analysis.state import State
from hazard_audit.analysis.stream import Compiled, Handover, Instruction, Opaque
from hazard_audit.isa.units import COMPILED


def before_compiled(machine: Machine, state: State, code: Compiled) -> State:
    """The compiler knows nothing of raw producers, and may put a reader of any `l_reg` value first."""
    cause = Opaque("sfpi-seam", "compiled sfpi code follows, and its first instruction is not known", code.location)
    if state.recorder or state.pipeline:
        return machine.lose_sight(state, cause)
    kept = []
    for pending in machine.pairs.after(state.pending, machine.decode(Instruction(COMPILED, 0, code.location))):
        if pending.producer.location.provenance == "sfpi":
            continue
        forms = pending.producer.forms
        only_readers = pending.row is machine.latency and machine.latency.delay_class(pending.producer) == "dynamic"
        if only_readers and all(lregs_overlap(form.writes, code.reads)[0] is False for form in forms):
            kept.append(replace(pending, doubt="sfpi-seam"))
        elif pending.row is machine.latency:
            machine.pairs.lose_sight(pending, cause)
        elif pending.row.window is None:
            kept.append(pending)
        else:
            # Arithmetic neither loads from Dst nor uses a macro.
            kept.append(replace(pending, doubt=pending.doubt or "sfpi-seam"))
    return replace(state, pending=tuple(kept), known=without_registers(state.known))


def after_handover(machine: Machine, state: State, handover: Handover) -> State:
    """Without a scoreboard the compiler pads the write itself."""
    if not machine.latency.compiler.scoreboard or state.recorder:
        return state
    doubt = None if handover.certain else "sfpi-seam"
    pending = Pending(machine.latency, machine.decode(handover.producer), doubt=doubt)
    return replace(state, pending=tuple(dict.fromkeys((*state.pending, pending))))
