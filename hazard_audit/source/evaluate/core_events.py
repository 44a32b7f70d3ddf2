"""What the RISC-V core does beside issuing instructions, where a rule orders it against them."""

from functools import partial

from hazard_audit.analysis.stream import Instruction, UnknownField
from hazard_audit.analysis.terms import Term
from hazard_audit.isa import units
from hazard_audit.isa.builtin import builtin_macros
from hazard_audit.isa.config_words import state_words
from hazard_audit.source.evaluate import words
from hazard_audit.source.evaluate.arithmetic import as_integer, options_of
from hazard_audit.source.evaluate.frame import Frame
from hazard_audit.source.evaluate.places import device_at
from hazard_audit.source.evaluate.values import Choice, Device, Value, next_serial
from hazard_audit.source.syntax import nodes

_ADDRESS_BITS = 16


def note(frame: Frame, event: str, line: int) -> Value:
    frame.flow.emit(Instruction(event, 0, frame.location(line, event), pushed=True))
    return 0


def discard_load(frame: Frame, line: int) -> None:
    """The element that has just been looked up is not read, or its value is not used, so the core does not wait."""
    last = frame.flow.last_op()
    if type(last) is Instruction and last.location == frame.location(line, units.CONFIG_LOAD):
        frame.flow.blocks[next(iter(frame.flow.frontier))].ops.pop()


def as_config(frame: Frame, pointer: Value, index: nodes.Node) -> Device | None:
    """A pointer that is not known is taken for the configuration if a field's address is its index."""
    if type(pointer) is int:
        pointer = device_at(frame, pointer) or pointer
    if type(pointer) is Device:
        return pointer if pointer.kind == "config" else None
    is_config = type(pointer) in (Term, Choice) and (_names_a_field(index) or _is_base(pointer))
    return Device("config") if is_config else None


def _is_base(pointer: Value) -> bool:
    return type(pointer) is Term and len(pointer.parts) == 1 and pointer.parts[0][0].text == "TENSIX_CFG_BASE"


def _names_a_field(index: nodes.Node | None) -> bool:
    if isinstance(index, nodes.Binary):
        return _names_a_field(index.left)
    return isinstance(index, nodes.Name) and index.parts[-1].endswith("_ADDR32")


def store_config(frame: Frame, index: Value, line: int) -> Value:
    if isinstance(index, Choice):
        return frame.branch(
            ((when, partial(store_config, frame, each, line)) for when, each in options_of(index)), next_serial()
        )
    address = as_integer(index)
    location = frame.location(line, "CFG_STORE")
    if isinstance(address, int):
        store = Instruction(units.CONFIG_STORE, address % state_words(frame.program.arch), location, pushed=True)
    else:
        unknown = UnknownField(0, _ADDRESS_BITS, address or frame.unknown())
        store = Instruction(units.CONFIG_STORE, 0, location, (unknown,), pushed=True)
    frame.instance.issued.add(location)
    frame.flow.emit(store)
    return 0


def modify_field(frame: Frame, field: tuple[Value, ...], value: Value, line: int) -> Value:
    """`cfg_reg_rmw_tensix<address, shift, mask>(value)`, as instructions that stand at the call."""
    if any(isinstance(each, Choice) for each in field):
        at, choice = next((at, each) for at, each in enumerate(field) if isinstance(each, Choice))
        fields = ((when, (*field[:at], each, *field[at + 1 :])) for when, each in choice.options)
        return frame.branch(
            ((when, partial(modify_field, frame, each, value, line)) for when, each in fields), next_serial()
        )
    address, shift, mask = field if len(field) == 3 else _field_named(frame, str(field[0]) if field else "")
    for byte in range(4):
        bits = mask >> 8 * byte & 0xFF if isinstance(mask, int) else frame.unknown()
        encoding = frame.program.encodings.get(f"RMWCIB{byte}")
        if bits and encoding:
            data = value << shift >> 8 * byte & 0xFF if isinstance(value, int) and isinstance(shift, int) else 0
            operands = [{"Mask": bits, "Data": data}.get(name, address) for name in encoding.parameters]
            word = words.encode(frame, encoding, operands, frame.location(line, "RMWCIB"), pushed=True)
            words.issue(frame, word, line, pushed=True)
    return 0


def _field_named(frame: Frame, name: str) -> tuple[Value, ...]:
    """Without cfg_defines.h, which tt-llk's own repository lacks, `X_RMW` stays a single name."""
    macros, stem = builtin_macros(frame.program.arch), name.removesuffix("_RMW")
    parts = (macros.get(f"{stem}_{part}") for part in ("ADDR32", "SHAMT", "MASK"))
    return tuple(frame.unknown() if each is None else each for each in parts)
