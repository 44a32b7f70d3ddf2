"""What a path is known to have left in LReg0, which SFPCONFIG copies, in LReg7, and in the unpacker's routing."""

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.decode import instruction_of
from hazard_audit.analysis.effects import Effects, lregs_overlap, with_selector
from hazard_audit.analysis.resources import fields_written
from hazard_audit.analysis.setup import Setup, updated
from hazard_audit.isa.operands import CAPTURE_OFF, LANE_CONFIG, MINUS_ONE, changes_lane_enables
from hazard_audit.isa.units import is_among

_FLOATB, _USHORT, _SHORT, _UPPER, _LOWER = 0, 2, 4, 8, 10
_MISC = 8
_MINUS_ONE_BITS, _EVERY_LANE = 0xBF800000, 0x5555
_TO_DST, _CONTEXT_TO_DST = "THCON_SEC0_REG2_Unpack_If_Sel", "THCON_SEC0_REG2_Unpack_if_sel_cntx"


class Constants(Struct, frozen=True, cache_hash=True):
    low: int | None = None
    high: int | None = None
    selector: int | None = None
    predicated: bool = False  # some lanes may be disabled, so a load may not reach them all
    to_dst: frozenset[str] = frozenset()  # the fields that were set to send unpacker 0 to Dst


def after_instruction(known: Constants, effects: Effects) -> Constants:
    forms = effects.forms
    if not forms:
        return _after_backend_write(known, effects) if is_among(effects.mnemonic, "config-write") else known
    if effects.mnemonic == "SFPLOADI" and len(forms) == 1 and forms[0].destination in (0, 7):
        immediate = effects.operand("imm16")
        if isinstance(immediate, int):
            return _load_immediate(known, forms[0].destination == 0, forms[0].mod, immediate)
    if effects.mnemonic == "SFPENCC":
        return replace(known, predicated=False) if known.predicated else known
    if not known.predicated and any(changes_lane_enables(form.mnemonic, form.mod) for form in forms):
        known = replace(known, predicated=True)
    if known.low is None and known.high is None and known.selector is None:
        return known
    if effects.mnemonic == "SFPLOADMACRO" and effects.scheduled is None:
        return without_registers(known)
    forms += tuple(each.form for each in effects.scheduled or ())
    writes = tuple({each for form in forms for each in with_selector(form, known.selector).writes})
    if lregs_overlap(writes, (0,))[0] is not False:
        known = replace(known, low=None, high=None)
    return known if lregs_overlap(writes, (7,))[0] is False else replace(known, selector=None)


def without_registers(known: Constants) -> Constants:
    return replace(known, low=None, high=None, selector=None)


def _after_backend_write(known: Constants, write: Effects) -> Constants:
    to_dst = known.to_dst
    for name, mask in (fields_written(write) or {}).items():
        if name.startswith((_TO_DST, _CONTEXT_TO_DST)):
            data = write.operand("Data") if write.mnemonic.startswith("RMWCIB") else None
            is_set = isinstance(data, int) and data << 8 * int(write.mnemonic[-1]) & mask
            to_dst = to_dst | {name} if is_set else to_dst - {name}
    return known if to_dst == known.to_dst else replace(known, to_dst=to_dst)


def unpacks_to_dst(known: Constants, unpack: Effects) -> bool | None:
    """Only if the path sent it there. An offset that is out of sight is added to the context that it names."""
    if not known.to_dst or unpack.operand("Unpack_block_selection") != 0:
        return False
    if unpack.operand("OvrdThreadId") == 0:
        return _TO_DST in known.to_dst
    if f"{_CONTEXT_TO_DST}{unpack.operand('CfgContextId')}" in known.to_dst:
        return True
    return None if known.to_dst != {_TO_DST} else False


def restores_minus_one(known: Constants, config: Effects) -> bool:
    if config.operand("D") != MINUS_ONE or len(config.forms) > 1:
        return False
    mod = config.forms[0].mod
    if mod & 8 and config.operand("imm16") != _EVERY_LANE:
        return False
    return bool(mod & 1) or (known.high, known.low) == divmod(_MINUS_ONE_BITS, 1 << 16)


def _load_immediate(known: Constants, into_zero: bool, mod: int, immediate: int) -> Constants:
    old_low = known.low if into_zero else known.selector
    halves = {
        _FLOATB: (0, immediate),
        _USHORT: (immediate, 0),
        _SHORT: (immediate, 0xFFFF if immediate >> 15 else 0),
        _UPPER: (old_low, immediate),
        _LOWER: (immediate, known.high),
    }
    low, high = halves.get(mod, (None, None))
    if into_zero:
        return replace(known, low=low, high=high)
    return replace(known, selector=None if low is None or known.predicated else low & 15)


def after_config(setup: Setup, known: Constants, config: Effects) -> Setup:
    targets = config.values_of("D")
    mod = config.forms[0].mod
    value: int | None = None
    # Modifier bit 3 writes only some lanes.
    if len(targets) == len(config.forms) == 1 and not mod & 8:
        immediate = config.operand("imm16")
        if not config.forms[0].reads:
            value = immediate if isinstance(immediate, int) else None
        elif known.low is not None and (known.high is not None or _MISC in targets):
            value = (known.high or 0) << 16 | known.low
    for target in targets:
        if target < 4:
            template = None if value is None else instruction_of(config.arch, value, config.location)
            setup = replace(setup, templates=updated(setup.templates, target, template))
        elif target < _MISC:
            setup = replace(setup, sequences=updated(setup.sequences, target - 4, value))
        elif target == _MISC:
            setup = replace(setup, misc=_combined(setup.misc, value, mod))
        elif target == LANE_CONFIG:
            setup = replace(setup, lane_config=_combined(setup.lane_config or 0, value, mod))
    return setup


def switches_capture(setup: Setup, known: Constants, config: Effects) -> bool | None:
    """Whether it changes DISABLE_BACKDOOR_LOAD. Setting the bit counts, since it is clear by default."""
    changes = []
    for before in (0, CAPTURE_OFF) if setup.lane_config is None else (setup.lane_config,):
        after = after_config(replace(setup, lane_config=before), known, config).lane_config
        if after is None:
            return None
        changes.append(bool((before ^ after) & CAPTURE_OFF))
    return None if changes == [False, True] else changes[0]


def _combined(old: int | None, value: int | None, mod: int) -> int | None:
    if not mod & 6:
        return value
    if old is None or value is None:
        return None
    return {2: old | value, 4: old & value, 6: old ^ value}[mod & 6]
