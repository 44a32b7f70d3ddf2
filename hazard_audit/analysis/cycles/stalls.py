"""When the hardware holds an instruction back for a cycle.

Sources: tt-isa-documentation, SFPSWAP.md and Blackhole's SFPMAD.md at 585749d; blackhole-py's measurements at c903f45.
"""

from itertools import product

from hazard_audit.analysis.effects import SELECTED, Effects, Form, Registers, lregs_overlap
from hazard_audit.isa import operands

FILLERS = ("SFPNOP", "NOP")
_EVERY_REGISTER = tuple(range(operands.FIRST_CONSTANT))


def stalls(earlier: Effects, later: Effects) -> bool | None:
    """For two that are issued one after the other. None if that hangs on an operand that is not known."""
    if earlier.arch == "qsr" or not earlier.forms or not later.mnemonic.startswith("SFP") or later.mnemonic in FILLERS:
        return False
    captured = Form(later.mnemonic, 0, (), ())
    answers = {_stalls(first, second, later) for first, second in product(earlier.forms, later.forms or (captured,))}
    return answers.pop() if len(answers) == 1 else None


def _stalls(first: Form, second: Form, later: Effects) -> bool | None:
    if first.mnemonic == "SFPSWAP":
        return True
    if later.arch != "bh":
        return False
    if first.mnemonic not in operands.MAD_CLASS:
        return first.is_shuffle
    return lregs_overlap(_believed_writes(first), _believed_reads(second, later))[0]


def _believed_writes(form: Form) -> Registers:
    if SELECTED not in form.writes:
        return form.writes
    return (form.destination,) if form.mnemonic == "SFPLUTFP32" else _EVERY_REGISTER


def _believed_reads(form: Form, effects: Effects) -> Registers:
    if not effects.forms:
        return ()
    if form.mnemonic == "SFPLUTFP32":
        return _EVERY_REGISTER[:-1]
    if form.mnemonic == "SFP_STOCH_RND" and not form.mod & 8:
        return (*form.believed, effects.operand("B"))
    return _EVERY_REGISTER if SELECTED in form.believed else form.believed
