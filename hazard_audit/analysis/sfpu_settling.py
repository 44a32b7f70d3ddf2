"""Rules on what follows SFPCONFIG, a captured SFPSWAP, and Quasar's stores and swaps."""

from hazard_audit.analysis.decode import Decoded, lregs_overlap
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN
from hazard_audit.analysis.shadow import Family, Pending, Ruling, ruling_if
from hazard_audit.analysis.terms import equal, possible_values
from hazard_audit.isa.units import Unit

LANE_CONFIG = 15
_QUASAR_STILL_MODE = 7


def config_targets(config: Decoded) -> set[int]:
    return set(possible_values(config.instruction.field(4, 4), 16) or range(16))


class CapturedSwap(Family):
    arches = ("wh",)
    producers = frozenset({"SFPSWAP"})
    needs_sfpu_filler = True
    other_filler_doubt = None

    def rule_for(self, producer: Decoded) -> str | None:
        return None if producer.template is None else "WH-SWAP-TEMPLATE"

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        same_if_repeated = follower.mnemonic in ("SFPNOP", "SFPLOADI") or follower.template is not None
        return Ruling(HAZARD, "WH-SWAP-TEMPLATE") if follower.unit is Unit.SFPU and not same_if_repeated else None


class SfpuConfigWrite(Family):
    producers = frozenset({"SFPCONFIG"})
    needs_sfpu_filler = True
    drained_by = Unit.SFPU


class MacroSequenceWrite(SfpuConfigWrite):
    _TARGETS = frozenset(range(4, 9))

    def rule_for(self, producer: Decoded) -> str | None:
        return "SFPCFG-SEQ" if config_targets(producer) & self._TARGETS else None

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.mnemonic != "SFPLOADMACRO":
            return None
        certain = config_targets(pending.producer) <= self._TARGETS
        return ruling_if(certain or None, "SFPCFG-SEQ", "the macro configuration", "unresolved-operand")


class TemplateWrite(SfpuConfigWrite):
    """A macro that runs the template in the next cycle is found by `macro_schedule`."""

    def rule_for(self, producer: Decoded) -> str | None:
        return "SFPCFG-TEMPLATE-CAPTURE" if min(config_targets(producer)) < 4 else None

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.template is None:
            return None
        certain = max(config_targets(pending.producer)) < 4
        return ruling_if(certain or None, "SFPCFG-TEMPLATE-CAPTURE", "the macro templates", "unresolved-operand")


class CaptureSwitch(SfpuConfigWrite):
    """Only the machine knows whether the bit changes: it adds this shadow itself, with a doubt if it cannot tell."""

    def rule_for(self, producer: Decoded) -> str | None:
        return "SFPCFG-BACKDOOR"

    def is_exposed(self, pending: Pending) -> bool:
        return pending.doubt != "unresolved-operand"

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        high = follower.mnemonic != "SFPCONFIG" and any(form.destination in range(12, 16) for form in follower.forms)
        if high or follower.template is not None:
            return Ruling(HAZARD, "SFPCFG-BACKDOOR", resource="DISABLE_BACKDOOR_LOAD")
        return None


class QuasarStore(Family):
    arches = ("qsr",)
    producers = frozenset({"SFPSTORE"})

    def rule_for(self, producer: Decoded) -> str | None:
        to_dst = producer.instruction.field(10, 1) != 1
        return "QSR-STORE-LOAD" if to_dst and producer.template is None else None

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.mnemonic not in ("SFPLOAD", "SFPLOADMACRO") or follower.template is not None:
            return None
        store, load = pending.producer.instruction, follower.instruction
        if load.field(10, 1) == 1:
            return None
        address = store.field(0, 11)
        same = equal(address, load.field(0, 11))
        if same and store.field(13, 3) != _QUASAR_STILL_MODE:
            same = None
        return ruling_if(same, "QSR-STORE-LOAD", f"Dst address {address}", "unresolved-resource")


class QuasarConfig(Family):
    arches = ("qsr",)
    producers = frozenset({"SFPCONFIG"})

    def rule_for(self, producer: Decoded) -> str | None:
        return "QSR-CONFIG"

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.unit is not Unit.SFPU or follower.mnemonic == "SFPNOP":
            return None
        return Ruling(UNCERTAIN, "QSR-CONFIG", "comment", reason_code="undocumented")


class QuasarSwap(Family):
    arches = ("qsr",)
    producers = frozenset({"SFPSWAP"})

    def rule_for(self, producer: Decoded) -> str | None:
        return "QSR-SWAP-STORE" if producer.forms else None

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.mnemonic != "SFPSTORE" or not follower.forms:
            return None
        same, register = lregs_overlap(pending.producer.forms[0].writes, follower.forms[0].reads)
        return None if same is False else Ruling(UNCERTAIN, "QSR-SWAP-STORE", "comment", register, "undocumented")
