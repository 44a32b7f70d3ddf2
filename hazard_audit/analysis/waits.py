"""What a STALLWAIT waits for, and what it holds back meanwhile."""

from hazard_audit.analysis.effects import Effects
from hazard_audit.isa import units
from hazard_audit.isa.arch import Arch

_QUASAR_CONDITIONS = ("wait_res_idx_0", "wait_res_idx_1", "wait_res_idx_2")


def packers_used(producer: Effects) -> int:
    """As Wormhole's condition bits. Zero unless it is a PACR that names them."""
    selected = producer.operand("PackSel") if (producer.arch, producer.mnemonic) == ("wh", "PACR") else None
    return (selected or 1) << units.FIRST_PACKER_BIT if isinstance(selected, int) else 0


def waits_for(stallwait: Effects, condition: str, packers: int = 0) -> bool | None:
    """Whether its conditions include the one that `p_stall` names so; None if they are unknown."""
    value = units.WAIT_CONDITIONS[stallwait.arch].get(condition)
    if value is None:
        return False
    if stallwait.arch == "qsr":
        indices = [stallwait.operand(name) for name in _QUASAR_CONDITIONS]
        return True if value in indices else False if all(isinstance(each, int) for each in indices) else None
    mask = stallwait.operand("wait_res")
    if not isinstance(mask, int):
        return None
    mask = mask or units.DEFAULT_WAIT_MASK[stallwait.arch]
    return bool(mask & value) and (condition != "PACK" or not packers & ~mask)


def block_mask(stallwait: Effects) -> int | None:
    mask = stallwait.operand("stall_res")
    return mask or units.DEFAULT_BLOCK_MASK if isinstance(mask, int) else None


def is_blocked(arch: Arch, mnemonic: str, mask: int) -> bool:
    if mnemonic in units.HELD_BY_ANY_WAIT[arch]:
        return bool(mask)
    return (mask == units.EVERY_BLOCK_BIT and mnemonic not in units.EVENTS) or bool(mask & units.block_bits(mnemonic))
