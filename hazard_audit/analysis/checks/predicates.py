"""What a row can ask of one instruction with `test`, where its operands alone do not say. None means perhaps."""

from collections.abc import Callable, Iterable

from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.resources import config_addresses, config_written
from hazard_audit.analysis.setup import REPLAY_SLOTS
from hazard_audit.analysis.terms import bounds, equal
from hazard_audit.isa import units
from hazard_audit.isa.config_words import seed_address
from hazard_audit.isa.fields import layout
from hazard_audit.isa.operands import FIRST_TEMPLATE, MINUS_ONE, STAGING, ZERO

_RANDOM_REGISTER = 9


def agreed(answers: Iterable[bool | None]) -> bool | None:
    distinct = set(answers) or {False}
    return distinct.pop() if len(distinct) == 1 else None


def _is_inline(effects: Effects) -> bool:
    return not (effects.instruction.pushed or effects.instruction.expanded or effects.recording)


def _names_a_template(effects: Effects) -> bool:
    high = any(form.destination in range(FIRST_TEMPLATE, STAGING) for form in effects.forms)
    return high or effects.template is not None


def _writes_thcon_for_unpackers(writer: Effects) -> bool:
    return any(
        word.name.startswith(("THCON", "a configuration"))
        and any(user.startswith("unpacker") for user in word.certain | word.possible)
        for word in config_written(writer)
    )


def _draws_random(effects: Effects) -> bool | None:
    def draws(mod: int) -> bool | None:
        if effects.mnemonic == "SFPMOV":
            return bool(mod & 8) and equal(effects.operand("C"), _RANDOM_REGISTER)
        return mod & 3 == 1 if effects.mnemonic == "SFPCAST" else equal(effects.operand("rnd_mode"), 1)

    return agreed(draws(form.mod) for form in effects.forms)


def _may_move_counters(effects: Effects) -> bool:
    has_mode = "addr_mode" in layout(effects.arch, effects.mnemonic)
    return not has_mode or effects.operand("addr_mode") not in units.STILL_ADDRESS_MODES


def _clears_all_rows(effects: Effects) -> bool:
    return effects.mnemonic == "ZEROACC" and effects.operand("clear_mode") in units.CLEARS_ALL_ROWS


def _schedules(mnemonic: str) -> Callable[[Effects], bool | None]:
    def schedules(macro: Effects) -> bool | None:
        return None if macro.scheduled is None else any(each.form.mnemonic == mnemonic for each in macro.scheduled)

    return schedules


def _expects_minus_one(effects: Effects) -> bool | None:
    """Where the input no longer shows how an operand was written, the register may be the borrower's own."""
    if effects.mnemonic == units.COMPILED or effects.instruction.names_minus_one:
        return True
    provenance = effects.location.provenance
    if provenance == "sfpi":
        return effects.mnemonic == "SFPMAD" or MINUS_ONE in effects.reads
    return None if provenance == "assembled" and MINUS_ONE in effects.reads else False


def _is_outside_the_buffer(replay: Effects) -> bool:
    return bounds(replay.operand("start_idx"))[0] >= REPLAY_SLOTS or bounds(replay.operand("len"))[0] > REPLAY_SLOTS


def _wraps(replay: Effects) -> bool:
    start, length = replay.operand("start_idx"), replay.operand("len")
    return isinstance(start, int) and isinstance(length, int) and start + (length or REPLAY_SLOTS) > REPLAY_SLOTS


PREDICATES: dict[str, Callable[[Effects], bool | None]] = {
    "captured": lambda effects: effects.template is not None,
    "inline": _is_inline,
    "names-a-template": _names_a_template,
    "switches-capture": lambda effects: effects.switches_capture,
    "writes-thcon-for-unpackers": _writes_thcon_for_unpackers,
    "seeds": lambda writer: seed_address(writer.arch) in config_addresses(writer),
    "draws-random": _draws_random,
    "may-move-counters": _may_move_counters,
    "clears-all-rows": _clears_all_rows,
    "unpacks-to-dst": lambda unpack: unpack.unpacks_to_dst,
    "schedules-a-store": _schedules("SFPSTORE"),
    "schedules-a-swap": _schedules("SFPSWAP"),
    "restores-minus-one": lambda config: config.restores_minus_one,
    "expects-minus-one": _expects_minus_one,
    "rotates-zero": lambda rotate: equal(rotate.operand("C"), ZERO),
    "outside-the-buffer": _is_outside_the_buffer,
    "wraps": _wraps,
}
