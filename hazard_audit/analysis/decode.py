"""An instruction word as the rules see it: its unit, and the registers that it reads and writes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.findings import Location, Recording
from hazard_audit.analysis.stream import Instruction
from hazard_audit.analysis.terms import Integer, add, equal, possible_values, scale, unknown
from hazard_audit.isa import operands
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.builtin import builtin_encodings
from hazard_audit.isa.units import DST_WRITERS, Unit, slots_filled, unit_of

SELECTED = unknown("the register that LReg7 names", 0, 15)
_UNDESCRIBED_READ = unknown("any register", 0, 15)
_UNDESCRIBED_WRITE = unknown("any register", 0, 7)
_UNKNOWN_INDEX = unknown("an index register", 4, 7)

_IMMEDIATES = {
    **dict.fromkeys(("SFPADDI", "SFPMULI"), 8),
    **dict.fromkeys(
        ("SFPIADD", "SFPSHFT", "SFPDIVP2", "SFPSETEXP", "SFPSETMAN", "SFPSETSGN", "SFPSETCC", "SFPENCC"), 12
    ),
}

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


class Decoded(Struct, eq=False):
    """`forms` has one entry for each value that the modifier may have, and none unless the SFPU runs the word."""

    instruction: Instruction
    mnemonic: str
    unit: Unit
    slots: int
    forms: tuple[Form, ...] = ()
    template: int | None = None  # the macro template that captures the word in place of running it
    recording: Recording | None = None

    @property
    def location(self) -> Location:
        return self.instruction.location


@cache
def operand_matters(mnemonic: str, shift: int) -> bool:
    """Whether any rule looks at this field. A front end may leave the others zero."""
    only = {"SETC16": 16, "UNPACR": 23, "SETDMAREG": None}
    if mnemonic in only:
        return shift == only[mnemonic]
    if _IMMEDIATES.get(mnemonic) == shift:
        return False
    if mnemonic in DST_WRITERS or mnemonic in ("REPLAY", "MOP", "MOP_CFG", "STALLWAIT"):
        return True
    return unit_of(mnemonic) in (Unit.SFPU, Unit.SCALAR, Unit.CONFIG) and not mnemonic.startswith("RMWCIB")


def representative_format(mod: int) -> int:
    """No rule tells two load or store formats apart if they have the same representative."""
    return {0: 0, 11: 11, 14: 14, 15: 14}.get(mod, 3)


def register_fields(instruction: Instruction) -> dict[str, Integer]:
    layout = operands.LOAD_FIELD_SHIFTS if instruction.mnemonic in operands.LOAD_LAYOUT else operands.FIELD_SHIFTS
    fields = {name: instruction.field(shift, 4) for name, shift in layout.items()}
    if instruction.mnemonic == "SFPLOADMACRO":
        fields["D"] = add(instruction.field(20, 2), scale(instruction.field(0, 1), 4))
    return fields


def forms_of(arch: Arch, mnemonic: str, fields: Mapping[str, Integer], old_value_in: str = "D") -> tuple[Form, ...]:
    """`old_value_in` is the field through which an instruction reads what it calls its destination."""
    sources = {**fields, "D": fields[old_value_in]}
    destination = fields["D"]
    forms = []
    for mod in possible_values(fields["mod"], 16) or range(16):
        roles = operands.roles(arch, mnemonic, mod)
        if roles is None:
            forms.append(Form(mnemonic, mod, (_UNDESCRIBED_READ,), (_UNDESCRIBED_WRITE,), destination))
            continue
        reads = _registers(roles.reads, sources)
        if mnemonic == "SFPCONFIG":
            targets = possible_values(destination, 16) or range(16)
            uses = {operands.config_reads_register(arch, target, mod) for target in targets}
            reads = () if uses == {False} else (0,) if uses == {True} or not mod & 1 else (_UNDESCRIBED_READ,)
        writes = tuple(each for each in _registers(roles.writes, fields) if _is_writable(each))
        spot = operands.blind_spot(mnemonic, mod)
        believed = _registers(spot.believed, sources) if spot else reads
        doubtful = _registers(spot.doubtful, sources) if spot else ()
        forms.append(Form(mnemonic, mod, reads, writes, destination, believed, doubtful))
    return tuple(forms)


def _registers(roles: str, fields: Mapping[str, Integer]) -> Registers:
    return tuple(SELECTED if role == "*" else fields[role] if role in fields else int(role) for role in roles)


def _is_writable(register: Integer) -> bool:
    return not isinstance(register, int) or not operands.FIRST_CONSTANT <= register < operands.STAGING


def decode(arch: Arch, instruction: Instruction, captures: bool = True) -> Decoded:
    mnemonic = instruction.mnemonic
    unit = unit_of(mnemonic)
    if unit is not Unit.SFPU:
        return Decoded(instruction, mnemonic, unit, slots_filled(arch, mnemonic))
    fields = register_fields(instruction)
    destination = fields["D"]
    capturable = captures and mnemonic not in operands.NEVER_CAPTURED
    if capturable and isinstance(destination, int) and destination >= operands.FIRST_TEMPLATE:
        return Decoded(instruction, mnemonic, unit, 1, template=destination - operands.FIRST_TEMPLATE)
    return Decoded(instruction, mnemonic, unit, 1, forms_of(arch, mnemonic, fields))


def under_lane_config(arch: Arch, decoded: Decoded, lane_config: int) -> Decoded:
    """LaneConfig can turn template capture off, and make SFPSWAP move two index registers as well."""
    if decoded.template is not None and lane_config & operands.CAPTURE_OFF:
        decoded = replace(decode(arch, decoded.instruction, captures=False), recording=decoded.recording)
    if decoded.mnemonic == "SFPSWAP" and lane_config & operands.DEST_INDEX:
        return replace(decoded, forms=tuple(map(_with_index_registers, decoded.forms)))
    return decoded


def _with_index_registers(swap: Form) -> Form:
    indices = tuple(4 + each % 4 if isinstance(each, int) else _UNKNOWN_INDEX for each in swap.reads)
    extra = tuple(each for each in indices if each not in swap.reads)
    return replace(swap, reads=swap.reads + extra, writes=swap.writes + extra, doubtful=extra)


@cache
def _mnemonics(arch: Arch) -> dict[int, str]:
    return {encoding.opcode: mnemonic for mnemonic, encoding in builtin_encodings(arch).items()}


def instruction_of(arch: Arch, word: int, location: Location) -> Instruction | None:
    """None if the architecture has no such opcode."""
    mnemonic = _mnemonics(arch).get((word >> 24) & 0xFF)
    return Instruction(mnemonic, word & 0xFFFFFFFF, replace(location, instruction=mnemonic)) if mnemonic else None


def with_selector(form: Form, selector: int | None) -> Form:
    """Puts the known value of LReg7 in place of the register that it names."""
    if selector is None or not form.is_indirect:
        return form
    reads = tuple(selector if each is SELECTED else each for each in form.reads)
    writes = (selector if each is SELECTED else each for each in form.writes)
    return replace(form, reads=reads, writes=tuple(filter(_is_writable, writes)))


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
    answer, register = overlap(written, [each for each in used if _is_writable(each)])
    if register is None:
        return False, None
    if answer is None and all(each in used for each in range(operands.FIRST_CONSTANT)):
        answer = True
    return answer, f"LReg{register}" if isinstance(register, int) else str(register)
