"""Rules on configuration words, general-purpose registers and Dst."""

from msgspec.structs import replace

from hazard_audit.analysis.decode import Decoded, overlap
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN
from hazard_audit.analysis.gprs import aligned_four, gprs_filled, gprs_read
from hazard_audit.analysis.shadow import Family, Pending, Ruling, ruling_if
from hazard_audit.analysis.terms import add, equal
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.config_words import STATE_ID_ADDRESS, Users, seed_address, users_of
from hazard_audit.isa.units import DST_WRITERS, STILL_ADDRESS_MODES, Unit

_DST_LOADS = ("SFPLOAD", "SFPLOADMACRO")
_COUNTER_WRITERS = ("SETRWC", "INCRWC", "SETC16")
_CONFIGURED_UNITS = (Unit.UNPACK, Unit.PACK, Unit.FPU, Unit.SFPU)
_HIGH_SHIFTMASK = "CFGSHIFTMASK_BUT_ALIAS_BIT_8_OF_CFG_REG_ADDR_WITH_LSB_OF_OPCODE"
_MAY_BE = "unresolved-resource"


def _acts_as(follower: Decoded) -> tuple[set[str], bool]:
    """The users of configuration, as `config_words` names them, that it may be, and whether it surely is them all."""
    mnemonic = follower.mnemonic
    if mnemonic == "UNPACR":
        unpacker = follower.instruction.field(23, 1)
        return ({f"unpacker{unpacker}"}, True) if isinstance(unpacker, int) else ({"unpacker0", "unpacker1"}, False)
    if follower.unit is Unit.UNPACK:
        return (set() if mnemonic == "UNPACR_NOP" else {"unpacker0", "unpacker1"}), False
    if follower.unit is Unit.PACK:
        return (set() if mnemonic == "PACR_SETREG" else {"packer"}), mnemonic == "PACR"
    if follower.unit is Unit.FPU:
        return (set() if mnemonic in (*_COUNTER_WRITERS, "CLEARDVALID") else {"fpu"}), mnemonic in DST_WRITERS
    if mnemonic in (*_DST_LOADS, "SFPSTORE") and follower.forms:
        formats = {form.mod for form in follower.forms}
        return {"sfpu-memory", *(["sfpu-default-format"] if 0 in formats else [])}, len(formats) == 1
    return {"mover"} if follower.unit is Unit.MOVER else set(), False


def _addresses_written(arch: Arch, producer: Decoded) -> list[int | None]:
    word = producer.instruction
    if producer.mnemonic == "WRCFG":
        addresses = aligned_four(word.field(0, 15), word.field(15, 1))
    elif producer.mnemonic == "STREAMWRCFG":
        addresses = [word.field(0, 11)]
    elif arch == "qsr":
        # The opcode's lowest bit is the address's ninth.
        addresses = [add(word.field(16, 8), word.word >> 16 & 0x100)]
    else:
        addresses = [word.field(0, 8)]
    return [each if isinstance(each, int) else None for each in addresses]


class ConfigWrite(Family):
    """WRCFG, CFGSHIFTMASK and STREAMWRCFG."""

    arches = ("wh", "bh", "qsr")
    producers = frozenset({"WRCFG", "CFGSHIFTMASK", _HIGH_SHIFTMASK, "STREAMWRCFG"})
    consumers = _CONFIGURED_UNITS
    drained_by = Unit.CONFIG

    def _words(self, producer: Decoded) -> list[Users]:
        return [users_of(self.arch, address) for address in _addresses_written(self.arch, producer)]

    def _is_slow_for_unpackers(self, word: Users) -> bool:
        unpacks = any(user.startswith("unpacker") for user in word.certain | word.possible)
        return self.arch == "wh" and unpacks and word.name.startswith(("THCON", "a configuration"))

    def rule_for(self, producer: Decoded) -> str | None:
        words = self._words(producer)
        if not any(word.certain or word.possible for word in words):
            return None
        if producer.mnemonic != "WRCFG":
            return "CFG-STREAM" if producer.mnemonic == "STREAMWRCFG" else "CFG-SHIFTMASK"
        if self.arch == "qsr":
            return None
        return "CFG-WRCFG-UNPACK" if any(map(self._is_slow_for_unpackers, words)) else "CFG-WRCFG"

    def window_of(self, producer: Decoded) -> int | None:
        return {"CFG-STREAM": None, "CFG-WRCFG-UNPACK": 2}.get(self.rule_for(producer) or "", 1)

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        users, sure = _acts_as(follower)
        rule = self.rule_for(pending.producer) or ""
        if rule == "CFG-WRCFG-UNPACK" and follower.unit is not Unit.UNPACK:
            if pending.age:
                return None
            rule = "CFG-WRCFG"
        used = [word for word in self._words(pending.producer) if users & (word.certain | word.possible)]
        if not used:
            return None
        certain = next((word for word in used if sure and users & word.certain), None)
        return ruling_if(True if certain else None, rule, (certain or used[0]).name, _MAY_BE)


class RandomSeed(Family):
    producers = frozenset({"WRCFG"})
    window = 800

    def rule_for(self, producer: Decoded) -> str | None:
        return "CFG-PRNG" if seed_address(self.arch) in _addresses_written(self.arch, producer) else None

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        draws = {self._draws(follower, form.mod) for form in follower.forms}
        if draws <= {False}:
            return None
        doubt = "undocumented" if self.arch == "wh" else "unresolved-operand"
        return ruling_if((draws == {True} and self.arch == "bh") or None, "CFG-PRNG", "the PRNG", doubt)

    def _draws(self, follower: Decoded, mod: int) -> bool | None:
        if follower.mnemonic == "SFPMOV" and mod & 8:
            return equal(follower.instruction.field(8, 4), 9)
        if follower.mnemonic == "SFP_STOCH_RND":
            return equal(follower.instruction.field(21, 2), 1)
        return follower.mnemonic == "SFPCAST" and mod & 3 == 1


class StateSwitch(Family):
    arches = ("bh",)
    producers = frozenset({"SETC16"})
    window = 3
    consumers = (*_CONFIGURED_UNITS, Unit.CONFIG)

    def rule_for(self, producer: Decoded) -> str | None:
        word = producer.instruction
        inline = not (word.pushed or word.expanded or producer.recording)
        return "CFG-STATEID" if inline and equal(word.field(16, 8), STATE_ID_ADDRESS) is not False else None

    def after(self, pending: Pending, follower: Decoded) -> Pending | None:
        return pending if self._is_fused(follower) else None

    def _is_fused(self, follower: Decoded) -> bool:
        return not (follower.instruction.pushed or follower.instruction.expanded or follower.recording)

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        configures = follower.unit is Unit.CONFIG and follower.mnemonic != "SETC16"
        if not self._is_fused(follower) or not (configures or _acts_as(follower)[0]):
            return None
        switches = equal(pending.producer.instruction.field(16, 8), STATE_ID_ADDRESS)
        return ruling_if(switches, "CFG-STATEID", "CFG_STATE_ID_StateID", "unresolved-operand")


class GprLoad(Family):
    producers = frozenset({"LOADIND", "LOADREG", "ATINCGET"})
    window: int | None = None
    consumers = (Unit.SCALAR, Unit.CONFIG)
    drained_by = Unit.SCALAR

    def rule_for(self, producer: Decoded) -> str | None:
        return "GPR-LOAD"

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        same, register = overlap(gprs_filled(pending.producer.instruction), gprs_read(follower.instruction))
        return ruling_if(same, self.rule_for(pending.producer) or "", f"GPR {register}", "unresolved-operand")

    def after(self, pending: Pending, follower: Decoded) -> Pending | None:
        if follower.mnemonic != "FLUSHDMA" or self.drained_by is not Unit.SCALAR:
            return pending
        conditions = follower.instruction.field(0, 4)
        if not isinstance(conditions, int):
            return replace(pending, doubt="unresolved-operand")
        return None if conditions == 0 or conditions & 1 else pending


class ConfigRead(GprLoad):
    arches = ("bh",)
    producers = frozenset({"RDCFG"})
    window = 4
    drained_by = Unit.CONFIG

    def rule_for(self, producer: Decoded) -> str | None:
        return "GPR-RDCFG"

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        ruling = super().judge(pending, follower, selector)
        if ruling and ruling.verdict == HAZARD and pending.age:
            return replace(ruling, verdict=UNCERTAIN, reason_code="undocumented")
        return ruling


class DstWrite(Family):
    producers = DST_WRITERS
    window = 3
    drained_by = Unit.FPU

    def rule_for(self, producer: Decoded) -> str | None:
        return "DST-FPU-LOAD"

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.mnemonic not in _DST_LOADS or follower.template is not None:
            return None
        write = pending.producer.instruction
        written, loaded = write.field(0, 11), follower.instruction.field(0, 13)
        if isinstance(written, int) and isinstance(loaded, int):
            # A load takes four rows. A move may write as few as one, the others write at least four.
            same = written >> 2 == loaded >> 2 or (written >> 3 == loaded >> 3 and self._writes_eight(pending.producer))
        else:
            same = bool(equal(written, loaded))
        narrow_mode = self.arch == "wh" or write.mnemonic.endswith("POOL")
        still = (write.field(15, 2) if narrow_mode else write.field(14, 3)) in STILL_ADDRESS_MODES
        return ruling_if((same and still) or None, "DST-FPU-LOAD", f"Dst row {written}", _MAY_BE)

    def _writes_eight(self, producer: Decoded) -> bool:
        if producer.mnemonic in ("MOVA2D", "MOVDBGA2D"):
            return producer.instruction.field(13, 1) == 1
        if producer.mnemonic in ("MOVB2D", "MOVDBGB2D"):
            return producer.instruction.field(12 if self.arch == "wh" else 11, 3) in (2, 3)
        return producer.mnemonic.startswith(("MVMUL", "ELW", "DOTPV"))

    def after(self, pending: Pending, follower: Decoded) -> Pending | None:
        may_move = follower.mnemonic in (*_COUNTER_WRITERS, *_DST_LOADS, "SFPSTORE") or follower.unit is Unit.FPU
        return replace(pending, doubt=_MAY_BE) if may_move and not self._is_still(follower) else pending

    def _is_still(self, follower: Decoded) -> bool:
        if follower.mnemonic in _COUNTER_WRITERS:
            return False
        shift = (14 if follower.unit is Unit.SFPU else 15) - (self.arch != "wh")
        return follower.instruction.field(shift, 2 if self.arch == "wh" else 3) in STILL_ADDRESS_MODES


class DstReadDoubt(Family):
    arches = ("bh",)
    producers = frozenset({"MVMUL"})
    window = 3
    consumers = (Unit.FPU,)
    drained_by = Unit.FPU

    def rule_for(self, producer: Decoded) -> str | None:
        return "DST-READ"

    def is_exposed(self, pending: Pending) -> bool:
        return False

    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        if follower.mnemonic != "MOVD2B":
            return None
        return Ruling(UNCERTAIN, "DST-READ", "comment", "Dst", "undocumented")
