"""What reaches the Tensix coprocessor: inline words, and stores to the instruction buffer and the MOP configuration."""

import re
from typing import TypeVar

from hazard_audit.analysis.conditions import TRUE, Condition, same
from hazard_audit.analysis.findings import Location
from hazard_audit.analysis.stream import Instruction, MopWrite, Opaque
from hazard_audit.analysis.terms import Integer, Term, add, possible_values, term_of, unknown
from hazard_audit.assembly.mnemonics import assemble
from hazard_audit.assembly.program import BUFFER_SYMBOL, Op, Program, is_fixed_address
from hazard_audit.assembly.state import MOST_CASES, points_to_stack
from hazard_audit.assembly.values import MASK, cases_of, known_bits, masked, wrap
from hazard_audit.assembly.words import OPCODE_SHIFT, UNNAMED, UndecodableError, decode_word, encodings_by_opcode
from hazard_audit.isa import units
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.config_words import CONFIG_BASE, state_words
from hazard_audit.isa.ports import MOP_ADDRESS, PORT, QUASAR_PORT

Effect = Instruction | Opaque | MopWrite
Effects = list[tuple[Condition, Effect | None]]
_Site = TypeVar("_Site", Instruction, Opaque)

# From tt-metal's tensix.h and tt_t6_trisc_map.h.
_BUFFER_BYTES: dict[Arch, int] = {"wh": 0x10000, "bh": 0x10000, "qsr": 0x400}
_MOP_WORDS = 9
_MOP_COUNTS = 2  # the words before the instructions
_QUASAR_SECOND_BANK = range(12, 21)
# The limits of int32, and the largest float, infinity and NaN, which share their top byte with SFPU opcodes.
_COMMON_NUMBERS = (0x7FFFFFFF, 0x80000000, 0x80000001, 0x7F7FFFFF, 0x7F800000, 0x7FC00000)
# Reading these words of the PC buffer makes the core wait for the coprocessor, or polls a semaphore.
PC_BUFFER = 0xFFE80000
_WAITS_AT = (4, *range(0x20, 0x40, 4))
_PC_BUFFER_POINTER = re.compile(r"(_ZN\w*?11)?pc_buf_base(E)?")
_BUFFER_POINTER = re.compile(r"(_ZN\w*?13)?instrn_buffer(E)?")


class Ports:
    """Also gathers every site that it is shown."""

    def __init__(self, program: Program, arch: Arch) -> None:
        self.program = program
        self.arch = arch
        self._instructions: dict[Location, Instruction] = {}
        self._problems: dict[Location, Opaque] = {}
        self._assumed_to_fit: set[int] = set()
        self._effects: dict[tuple[int, Integer, bool], Instruction | Opaque] = {}
        named = program.symbols.get(BUFFER_SYMBOL)
        self._named_buffer = named if isinstance(named, int) else None
        self._buffers = {PORT, self._named_buffer, QUASAR_PORT if arch == "qsr" else None} - {None}
        self.buffer_pointers = {value for name, value in program.symbols.items() if _BUFFER_POINTER.fullmatch(name)}
        self.pc_buffer_pointers = {at for name, at in program.symbols.items() if _PC_BUFFER_POINTER.fullmatch(name)}

    def problem(self, address: int, reason_code: str, detail: str, mnemonic: str = UNNAMED) -> Opaque:
        problem = Opaque(reason_code, detail, self.program.locate(address, mnemonic))
        self._problems.setdefault(problem.location, problem)
        return problem

    def give_up(self, entry: int, addresses: set[int], why: str) -> None:
        self.problem(entry, "limit", why)  # stands for the pushes that were not reached
        for address in addresses:
            if self.program.ops[address].kind == "tensix":
                self.inline(address)
        for (address, _, _), effect in self._effects.items():
            if address in addresses:
                self.problem(address, "limit", why, effect.location.instruction)

    def sites(self) -> tuple[list[Instruction], list[Opaque]]:
        """Inline words that no path reaches are sites too."""
        for address, op in self.program.ops.items():
            if op.kind in ("tensix", "opaque"):
                self.inline(address)
        return _in_order(self._instructions), _in_order(self._problems)

    def warnings(self) -> list[str]:
        count = len(self._assumed_to_fit)
        if not count:
            return []
        return [f"{self.program.path}: {count} pushed word(s) add an unmasked operand, taken to fit its field"]

    def inline(self, address: int) -> Instruction | Opaque:
        op = self.program.ops[address]
        if op.kind == "opaque":
            return self.problem(address, "unsupported", op.text)
        try:
            word, run_time_bits = assemble(op.text, self.arch) if op.text else (op.imm, 0)
        except UndecodableError as error:
            return self.problem(address, error.reason_code, str(error), error.mnemonic)
        if run_time_bits:
            return self.problem(address, "parse-error", "a RISC-V register is not an operand of an inline instruction")
        return self._instruction(address, word, pushed=False)

    def _instruction(self, address: int, value: Integer, pushed: bool) -> Instruction | Opaque:
        key = address, value, pushed
        if key not in self._effects:
            try:
                word = decode_word(value, self.arch)
            except UndecodableError as error:
                self._effects[key] = self.problem(address, error.reason_code, str(error))
            else:
                location = self.program.locate(address, word.mnemonic)
                self._effects[key] = instruction = Instruction(
                    word.mnemonic, word.known, location, word.unknown, pushed
                )
                self._instructions.setdefault(location, instruction)
                if word.assumed_to_fit:
                    self._assumed_to_fit.add(address)
        return self._effects[key]

    def store(self, at: int, target: Integer, value: Integer) -> Effects:
        """The alternatives for the store at `at`. None is ordinary memory."""
        op = self.program.ops[at]
        if op.text:
            return [(TRUE, self._instruction(at, self._as_described(op, value), pushed=True))]
        if targets := cases_of(target):
            return [(where & when, effect) for where, each in targets for when, effect in self._store(at, each, value)]
        assert isinstance(target, Term)
        if self.program.unrelocated and self.program.unrelocated.parts[0] in target.parts and self._may_be_word(value):
            detail = "it may go to the instruction buffer: the address is blank without objdump -r"
            return [(TRUE, self.problem(at, "unresolved-word", detail))]
        if self._is_buffer(target.constant & MASK):
            return [(TRUE, self.problem(at, "unresolved-word", "the offset into the instruction buffer is not known"))]
        if self._mop_index(target.constant & MASK) is not None:
            return [(TRUE, MopWrite(None, value, self.program.locate(at, UNNAMED)))]
        is_pointer = op.kind == "sw" and not (target.constant or is_fixed_address(target) or points_to_stack(target))
        if is_pointer and self._is_sfpu_word(value):
            detail = "an SFPU word is stored through a pointer that may be the instruction buffer"
            return [(TRUE, self.problem(at, "unresolved-word", detail))]
        return [(TRUE, None)]

    def _as_described(self, op: Op, value: Integer) -> Integer:
        """The compiler's comment on a word that it builds says what the arithmetic may not show."""
        try:
            word, run_time_bits = assemble(op.text, self.arch)
        except UndecodableError:
            return value
        hidden = known_bits(value)[1] >> OPCODE_SHIFT
        return wrap(add(word, masked(value, run_time_bits))) if hidden else value

    def _may_be_word(self, value: Integer) -> bool:
        known, unknown_bits = known_bits(value)
        return bool(unknown_bits >> OPCODE_SHIFT) or known >> OPCODE_SHIFT in encodings_by_opcode(self.arch)

    def _is_sfpu_word(self, value: Integer) -> bool:
        known, unknown_bits = known_bits(value)
        encoding = None if unknown_bits >> OPCODE_SHIFT else encodings_by_opcode(self.arch).get(known >> OPCODE_SHIFT)
        return encoding is not None and encoding.mnemonic.startswith("SFP") and known not in _COMMON_NUMBERS

    def is_port(self, value: Integer) -> bool:
        return isinstance(value, int) and (self._is_buffer(value) or self._mop_index(value) is not None)

    def _is_buffer(self, address: int) -> bool:
        return any(start is not None and 0 <= address - start < _BUFFER_BYTES[self.arch] for start in self._buffers)

    def _mop_index(self, address: int) -> int | None:
        index = (address - MOP_ADDRESS[self.arch]) // 4
        return index if 0 <= index < _MOP_WORDS or (self.arch == "qsr" and index in _QUASAR_SECOND_BANK) else None

    def _config_word(self, address: int) -> int | None:
        word = (address - CONFIG_BASE[self.arch]) // 4
        return word % state_words(self.arch) if 0 <= word < 2 * state_words(self.arch) else None

    def load(self, at: int, source: Integer) -> Instruction | None:
        """What a load orders, if anything."""
        addresses = [address for _, address in cases_of(source) or ()]
        if addresses and all(self._config_word(each) is not None for each in addresses):
            return Instruction(units.CONFIG_LOAD, 0, self.program.locate(at, "load"), pushed=True)
        if addresses and all(each - PC_BUFFER in _WAITS_AT for each in addresses):
            return Instruction(units.CORE_SYNC, 0, self.program.locate(at, "load"), pushed=True)
        return None

    def _store(self, at: int, address: int, value: Integer) -> Effects:
        index = self._mop_index(address)
        whole = self.program.ops[at].kind == "sw"
        if self._is_buffer(address) or (index == 0 and self._is_relocated_buffer(at, value)):
            if not whole:
                return [(TRUE, self.problem(at, "unresolved-word", "only part of a word is pushed"))]
            return [(condition, self._instruction(at, word, pushed=True)) for condition, word in _words(value)]
        if (word := self._config_word(address)) is not None:
            store = Instruction(units.CONFIG_STORE, word, self.program.locate(at, "CFG_STORE"), pushed=True)
            self._instructions.setdefault(store.location, store)
            return [(TRUE, store)]
        if index is None:
            return [(TRUE, None)]
        location = self.program.locate(at, UNNAMED)
        if index >= _MOP_WORDS or not whole:
            return [(TRUE, MopWrite(None, value, location))]
        if index < _MOP_COUNTS:
            return [(TRUE, MopWrite(index, value, location))]
        return [(condition, MopWrite(index, self._mop_word(at, word), location)) for condition, word in _words(value)]

    def _mop_word(self, at: int, value: Integer) -> Integer | Instruction:
        if value == 0:  # a word that the template does not use
            return value
        word = self._instruction(at, value, pushed=False)
        return word if isinstance(word, Instruction) else unknown(word.detail)

    def _is_relocated_buffer(self, at: int, value: Integer) -> bool:
        """Quasar's test linker scripts put the buffer where tt-metal has the first MOP word, a small count."""
        if self.arch != "qsr" or self._named_buffer is not None or not self._may_be_word(value):
            return False
        store = self.program.ops[at]
        nearby = (self.program.ops.get(at + 4 * distance) for distance in range(-16, 17))
        return not any(op and (op.kind, op.rs1, op.imm) == ("sw", store.rs1, 4) for op in nearby)


def _in_order(sites: dict[Location, _Site]) -> list[_Site]:
    return [sites[location] for location in sorted(sites, key=lambda each: (each.site, each.instruction))]


def _words(value: Integer) -> list[tuple[Condition, Integer]]:
    """One word for each that the program may have chosen. An operand that is merely unknown stays so."""
    if cases := cases_of(value):
        return list(cases)
    assert isinstance(value, Term)
    atom, factor = value.parts[0]
    # Arithmetic on a flag selects a word too, when more than one bit depends on it.
    selects = known_bits(value)[1] >> OPCODE_SHIFT or (atom.high - atom.low == 1 and factor & (factor - 1))
    choices = possible_values(term_of(atom), MOST_CASES) if selects and len(value.parts) == 1 else None
    if not choices:
        return [(TRUE, value)]
    return [(same(term_of(atom), each), (each * factor + value.constant) & MASK) for each in choices]
