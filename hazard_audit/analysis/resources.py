"""What two instructions can share, by the name that a row gives it: LRegs, GPRs, configuration words and Dst rows.

Sources: each instruction's page in tt-isa-documentation, Wormhole at 3930471.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hazard_audit.analysis import conditions
from hazard_audit.analysis.conditions import TRUE, Condition
from hazard_audit.analysis.effects import Effects, lregs_overlap, overlap
from hazard_audit.analysis.terms import Integer, Term, add, derive, equal
from hazard_audit.isa import units
from hazard_audit.isa.config_words import WHOLE_WORD, Users, fields_at, thcon_base, users_of
from hazard_audit.isa.units import Unit

Shared = tuple[bool | None, str | None]  # None if they only may share it, and its name


class Resource(NamedTuple):
    """`shared` takes the writer first. `doubt` is the reason code for a pair that only may share it."""

    written: Callable[[Effects], Sequence[object]]
    read: Callable[[Effects], Sequence[object]]
    shared: Callable[[Effects, Effects], Shared]
    doubt: str
    only_if: Callable[[Effects, Effects], Condition] = lambda earlier, later: TRUE  # for the path to rule out


def aligned_four(index: Integer, wide: Integer | bool = True) -> list[Integer]:
    """The group that a 128-bit access covers. Where the width is unknown, only `index` itself is certain."""
    if wide == 0:
        return [index]
    if isinstance(index, int) and isinstance(wide, int):
        return list(range(index & ~3, (index & ~3) + 4))
    return [index, derive("a neighbour of {}", [index])]


def _is_zero(value: Integer) -> Integer:
    return int(value == 0) if isinstance(value, int) else value


def _whole_register(half: Integer) -> Integer:
    if isinstance(half, int):
        return half >> 1
    if any(factor % 2 for _, factor in half.parts):
        return derive("{} / 2", [half])
    return Term(tuple((atom, factor // 2) for atom, factor in half.parts), half.constant >> 1)


def gprs_read(effects: Effects) -> list[Integer]:
    operand = effects.operand
    match effects.mnemonic:
        case name if name in units.SCALAR_ARITHMETIC:
            first, second, is_constant = operand("OpARegIndex"), operand("OpBRegIndex"), operand("OpBisConst")
            if not isinstance(is_constant, int):
                second = derive("{} unless {}", [second, is_constant])
            return [first] if is_constant == 1 else [first, second]
        case "WRCFG":
            return aligned_four(operand("GprAddress"), operand("wr128b"))
        case "REG2FLOP":
            return aligned_four(operand("RegIndex"), _is_zero(operand("SizeSel")))
        case "LOADIND":
            return [operand("AddrRegIndex"), _whole_register(operand("OffsetIndex"))]
        case "STOREIND":
            wide = _is_zero(add(operand("SizeSel"), operand("RegSizeSel")))
            data = aligned_four(operand("DataRegIndex"), wide)
            return [operand("AddrRegIndex"), _whole_register(operand("OffsetIndex")), *data]
        case "ATSWAP":
            return [operand("AddrRegIndex"), *aligned_four(operand("DataRegIndex"))]
        case "ATINCGET":
            return [operand("AddrRegIndex"), operand("DataRegIndex")]
        case "ATINCGETPTR" | "ATCAS":
            return [operand("AddrRegIndex")]
        case "STOREREG":
            return [operand("TdmaDataRegIndex")]
    return []


def gprs_written(effects: Effects) -> list[Integer]:
    operand = effects.operand
    match effects.mnemonic:
        case name if name in units.SCALAR_ARITHMETIC:
            return [operand("ResultRegIndex")]
        case "SETDMAREG":
            wide = operand("SetSignalsMode") == 1 and operand("Payload_SigSelSize") in (2, 3)
            return aligned_four(_whole_register(operand("RegIndex16b")), wide)
        case "LOADIND":
            return aligned_four(operand("DataRegIndex"), _is_zero(operand("SizeSel")))
        case "LOADREG":
            return [operand("TdmaDataRegIndex")]
        case "RDCFG":
            return [operand("GprAddress")]
        case "ATINCGET":
            return [operand("DataRegIndex")]
    return []


def _shared_gpr(writer: Effects, reader: Effects) -> Shared:
    same, register = overlap(gprs_written(writer), gprs_read(reader))
    return same, f"GPR {register}"


def config_addresses(writer: Effects) -> list[int | None]:
    """None stands for one that is not known."""
    operand = writer.operand
    if writer.mnemonic == "WRCFG":
        addresses = aligned_four(operand("CfgReg"), operand("wr128b"))
    elif writer.mnemonic == "REG2FLOP":
        first = add(operand("FlopIndex"), thcon_base(writer.arch))
        addresses = aligned_four(first, _is_zero(operand("SizeSel")))
    elif writer.arch == "qsr" and writer.mnemonic != units.CONFIG_STORE:
        # The opcode's lowest bit is the address's ninth.
        addresses = [add(operand("CfgReg"), writer.instruction.word >> 16 & 0x100)]
    else:
        addresses = [operand("CfgReg")]
    return [each if isinstance(each, int) else None for each in addresses]


def config_written(writer: Effects) -> list[Users]:
    words = (users_of(writer.arch, address) for address in config_addresses(writer))
    return [word for word in words if word.certain or word.possible]


def fields_written(writer: Effects) -> dict[str, int] | None:
    """Their masks by name, or None if the address is not known."""
    is_own = writer.mnemonic == "SETC16"
    bits = WHOLE_WORD
    if writer.mnemonic.startswith("RMWCIB"):
        mask = writer.operand("Mask")
        bits = (mask if isinstance(mask, int) else 0xFF) << 8 * int(writer.mnemonic[len("RMWCIB")])
    fields: dict[str, int] = {}
    for address in [writer.operand("setc16_reg")] if is_own else config_addresses(writer):
        if not isinstance(address, int):
            return None
        fields |= fields_at(writer.arch, address, bits, is_own)
    return fields


def _acts_as(reader: Effects) -> tuple[tuple[str, ...], bool]:
    """The users of configuration, as `config_words` names them, that it may be, and whether it surely is them all."""
    if reader.mnemonic == "UNPACR" and isinstance(unpacker := reader.operand("Unpack_block_selection"), int):
        return (f"unpacker{unpacker}",), True
    if reader.unit is Unit.UNPACK:
        return ("unpacker0", "unpacker1"), False
    if reader.unit is Unit.PACK:
        return ("packer",), reader.mnemonic == "PACR"
    if reader.unit is Unit.FPU:
        return ("fpu",), reader.mnemonic in units.DST_WRITERS
    if reader.forms:
        formats = {form.mod for form in reader.forms}
        return ("sfpu-memory", *(["sfpu-default-format"] if 0 in formats else [])), len(formats) == 1
    return ("mover",) if reader.unit is Unit.MOVER else (), False


def _shared_config(writer: Effects, reader: Effects) -> Shared:
    users, sure = _acts_as(reader)
    used = [word for word in config_written(writer) if not (word.certain | word.possible).isdisjoint(users)]
    if certain := next((word for word in used if sure and not word.certain.isdisjoint(users)), None):
        return True, certain.name
    return (None, used[0].name) if used else (False, None)


def _dst_address(effects: Effects) -> list[Integer]:
    return [] if effects.arch == "qsr" and effects.operand("in_srcs") == 1 else [effects.operand("dst")]


def _takes_eight_rows(access: Effects) -> bool:
    if access.mnemonic.endswith("2D"):
        return access.operand("instr_mod") in ((2, 3, 6, 7) if access.mnemonic.endswith("A2D") else (2, 3))
    return access.mnemonic.startswith(("MVMUL", "ELW", "DOTPV"))


def _shared_rows(writer: Effects, reader: Effects) -> Shared:
    """Counters are added to both addresses, so different ones prove nothing."""
    if reader.mnemonic == "ZEROACC" and reader.operand("clear_mode") in units.CLEARS_ALL_ROWS:
        return True, "Dst"
    if reader.mnemonic in ("ZEROACC", "UNPACR"):
        return None, "Dst"
    written, read = writer.operand("dst"), reader.operand("dst")
    if isinstance(written, int) and isinstance(read, int):
        # A load takes four rows. A move may write as few as one, the others write at least four.
        shift = 3 if _takes_eight_rows(writer) or _takes_eight_rows(reader) else 2
        same = written >> shift == read >> shift
    else:
        same = bool(equal(written, read))
    return (same and writer.operand("addr_mode") in units.STILL_ADDRESS_MODES) or None, f"Dst row {written}"


def _shared_address(store: Effects, load: Effects) -> Shared:
    address = store.operand("dst")
    same = equal(address, load.operand("dst"))
    return None if same and store.operand("addr_mode") != units.QUASAR_STILL_MODE else same, f"Dst address {address}"


def _same_address(store: Effects, load: Effects) -> Condition:
    return conditions.same(store.operand("dst"), load.operand("dst"))


RESOURCES = {
    "lreg": Resource(
        lambda effects: effects.writes,
        lambda effects: effects.reads,
        lambda writer, reader: lregs_overlap(writer.writes, reader.reads),
        "unresolved-operand",
    ),
    "gpr": Resource(gprs_written, gprs_read, _shared_gpr, "unresolved-operand"),
    "config": Resource(config_written, lambda reader: _acts_as(reader)[0], _shared_config, "unresolved-resource"),
    "dst-rows": Resource(lambda _: ["Dst"], lambda _: ["Dst"], _shared_rows, "unresolved-resource"),
    "dst-address": Resource(_dst_address, _dst_address, _shared_address, "unresolved-resource", _same_address),
}
