"""What an instruction does, as the rules and the rewriters see it: its unit, its slots and its registers.

`resources.py` adds the GPRs, configuration and Dst rows, and `Pairs.separation` says what two instructions need.
"""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.findings import Location, Recording
from hazard_audit.analysis.stream import Fault, Instruction
from hazard_audit.analysis.terms import Integer, equal, possible_values, unknown
from hazard_audit.isa import operands
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.units import Unit

SELECTED = unknown("the register that LReg7 names", 0, 15)

Registers = tuple[Integer, ...]


class Form(Struct, frozen=True, cache_hash=True):
    """An SFPU instruction under one value of its modifier. `believed` is what a scoreboard takes it to read."""

    mnemonic: str
    mod: int
    reads: Registers
    writes: Registers
    destination: Integer = 0
    believed: Registers = ()
    doubtful: Registers = ()

    @property
    def is_shuffle(self) -> bool:
        return self.mnemonic == "SFPSHFT2" and self.mod in operands.SHUFFLE_MODS

    @property
    def is_indirect(self) -> bool:
        return SELECTED in self.reads or SELECTED in self.writes


class Scheduled(Struct, frozen=True):
    """One instruction that an SFPLOADMACRO schedules."""

    form: Form
    delay: int
    counts_instructions: bool


class Effects(Struct, eq=False):
    """`forms` has one entry for each value that the modifier may have, and none unless the SFPU runs the word.

    A `Decoder` makes one object for each instruction and context, so identity is equality.
    """

    arch: Arch
    instruction: Instruction
    mnemonic: str
    location: Location
    unit: Unit
    slots: int
    forms: tuple[Form, ...] = ()
    template: int | None = None  # the macro template that captures the word in place of running it
    is_contextual: bool = False  # what it does depends on what earlier instructions left behind
    recording: Recording | None = None
    selector: int | None = None  # the value of LReg7, for an indirect form
    switches_capture: bool | None = False
    restores_minus_one: bool = False
    unpacks_to_dst: bool | None = False
    scheduled: tuple[Scheduled, ...] | None = None  # None unless it is a macro whose configuration is known
    faults: tuple[Fault, ...] = ()

    def operand(self, name: str) -> Integer:
        return self.instruction.operand(self.arch, name)

    def values_of(self, name: str) -> Sequence[int]:
        """Those that a four-bit operand may have."""
        return possible_values(self.operand(name), 16) or range(16)

    @property
    def reads(self) -> Registers:
        return tuple({each: None for form in self.forms for each in with_selector(form, self.selector).reads})

    @property
    def writes(self) -> Registers:
        return tuple({each: None for form in self.forms for each in with_selector(form, self.selector).writes})

    @property
    def scheduled_store(self) -> Scheduled | None:
        return next((each for each in self.scheduled or () if each.form.mnemonic == "SFPSTORE"), None)


def is_writable(register: Integer) -> bool:
    return not isinstance(register, int) or not operands.FIRST_CONSTANT <= register < operands.STAGING


def with_selector(form: Form, selector: int | None) -> Form:
    """Puts the known value of LReg7 in place of the register that it names."""
    if selector is None or not form.is_indirect:
        return form
    reads = tuple(selector if each is SELECTED else each for each in form.reads)
    writes = (selector if each is SELECTED else each for each in form.writes)
    return replace(form, reads=reads, writes=tuple(filter(is_writable, writes)))


def overlap(written: Iterable[Integer], used: Sequence[Integer]) -> tuple[bool | None, Integer | None]:
    """Whether the two have a member in common, None if they may, and which one."""
    possible = None
    for one in written:
        for other in used:
            if same := equal(one, other):
                return True, one
            if same is None:
                possible = one
    return (False, None) if possible is None else (None, possible)


def lregs_overlap(written: Registers, used: Registers) -> tuple[bool | None, str | None]:
    """An unknown register that is written is one of LReg0 to LReg7."""
    answer, register = overlap(written, [each for each in used if is_writable(each)])
    if register is None:
        return False, None
    if answer is None and all(each in used for each in range(operands.FIRST_CONSTANT)):
        answer = True
    return answer, f"LReg{register}" if isinstance(register, int) else str(register)
