"""Opens a shadow for each producer, and moves the open ones on as instructions are issued."""

from functools import cache

from msgspec.structs import replace

from hazard_audit.analysis import backend_settling as backend
from hazard_audit.analysis import sfpu_settling as sfpu
from hazard_audit.analysis.decode import Decoded, Form
from hazard_audit.analysis.findings import SAFE
from hazard_audit.analysis.latency import Latency
from hazard_audit.analysis.reporter import Reporter
from hazard_audit.analysis.shadow import Family, Pending
from hazard_audit.analysis.stream import Opaque
from hazard_audit.isa import units
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.units import Unit

FAMILIES: tuple[type[Family], ...] = (
    sfpu.CapturedSwap,
    sfpu.MacroSequenceWrite,
    sfpu.TemplateWrite,
    sfpu.QuasarStore,
    sfpu.QuasarConfig,
    sfpu.QuasarSwap,
    backend.ConfigWrite,
    backend.RandomSeed,
    backend.StateSwitch,
    backend.GprLoad,
    backend.ConfigRead,
    backend.DstWrite,
    backend.DstReadDoubt,
)
_PADDING = ("SFPNOP", "NOP", "DMANOP")


def waits_for(arch: Arch, stallwait: Decoded, unit: Unit | None) -> bool | None:
    """Whether a STALLWAIT's conditions include the unit being idle; None if they are unknown."""
    condition = units.WAIT_CONDITIONS[arch].get(unit) if unit else None
    if condition is None:
        return False
    word = stallwait.instruction
    if arch == "qsr":
        indices = [word.field(shift, 5) for shift in (0, 5, 10)]
        return True if condition in indices else False if all(isinstance(each, int) for each in indices) else None
    mask = word.field(0, 15)
    return bool((mask or units.DEFAULT_WAIT_MASK[arch]) & condition) if isinstance(mask, int) else None


def block_mask(stallwait: Decoded) -> int | None:
    mask = stallwait.instruction.field(15, 9)
    return mask or units.DEFAULT_BLOCK_MASK if isinstance(mask, int) else None


def is_blocked(follower: Decoded, mask: int) -> bool:
    if follower.mnemonic == "STALLWAIT":
        return bool(mask)
    return mask == units.EVERY_BLOCK_BIT or bool(mask & follower.unit.value)


class Shadows:
    def __init__(self, latency: Latency, reporter: Reporter) -> None:
        self._arch = latency.arch
        self._latency = latency
        self._reporter = reporter
        self._families = [family(self._arch) for family in FAMILIES if self._arch in family.arches]
        self.may_cast = cache(self._may_cast)
        self.harmless: set[Decoded] = set()  # those found to open no shadow
        self._opened: dict[Decoded, tuple[Pending, ...]] = {}

    def _may_cast(self, mnemonic: str, in_recording: bool = False) -> bool:
        """Whether some rule has some form of the instruction as its producer.

        With `in_recording`, set-up instructions do not count: they are judged where they are written.
        """
        families = (each for each in self._families if not (in_recording and each.needs_sfpu_filler))
        if mnemonic == "SFPLOADMACRO" or any(mnemonic in family.producers for family in families):
            return True
        return units.unit_of(mnemonic) is Unit.SFPU and any(
            self._latency.general_rule(Form(mnemonic, mod, (), ())) for mod in range(16)
        )

    def opened_by(self, producer: Decoded, selector: int | None) -> tuple[Pending, ...]:
        opened = self._opened.get(producer)
        if opened is None:
            families = [self._latency, *(each for each in self._families if producer.mnemonic in each.producers)]
            opened = self._opened[producer] = tuple(
                Pending(each, producer) for each in families if each.rule_for(producer)
            )
            if not opened:
                self.harmless.add(producer)
        return opened if selector is None else tuple(replace(each, selector=selector) for each in opened)

    def advance(self, pending: Pending, follower: Decoded, selector: int | None) -> Pending | None:
        """What is left of the shadow once the follower has been issued."""
        family, producer = pending.family, pending.producer
        if producer.location.provenance == follower.location.provenance == "sfpi":
            return None
        if is_blocked(follower, pending.draining):
            return self._clear(pending, follower, drained=True)
        window = family.window_of(producer)
        if pending.held:
            # A STALLWAIT releases what it blocks one cycle late.
            late = window is not None and is_blocked(follower, pending.held) and not family.needs_sfpu_filler
            pending = replace(pending, age=pending.age + late, held=0)
            if window is not None and pending.age >= window and not family.needs_sfpu_filler:
                return self._clear(pending, follower)
        ruling = family.judge(pending, follower, selector)
        if ruling and (ruling.verdict != SAFE or ruling.basis == "compiler"):
            self._reporter.pair(pending, follower, ruling)
        if ruling and ruling.verdict == SAFE and ruling.why_safe == "interlocked":
            self._reporter.cleared(producer, follower, ruling.rule, "interlocked", 0)
            return None
        if ruling and ruling.verdict != SAFE and ruling.ends_shadow:
            return None
        remaining = family.after(pending, follower)
        if remaining is None:
            return self._clear(pending, follower, drained=True)
        if family.needs_sfpu_filler and follower.unit is not Unit.SFPU:
            remaining = replace(remaining, age=1, doubt=remaining.doubt or family.other_filler_doubt)
        elif window is not None:
            remaining = replace(remaining, age=remaining.age + follower.slots)
            if remaining.age >= window:
                return self._clear(remaining, follower)
        return self._after_stallwait(remaining, follower) if follower.mnemonic == "STALLWAIT" else remaining

    def _after_stallwait(self, pending: Pending, stallwait: Decoded) -> Pending | None:
        family = pending.family
        waits = waits_for(self._arch, stallwait, family.drained_by)
        mask = block_mask(stallwait)
        if waits is None or mask is None:
            return replace(pending, doubt="unresolved-operand")
        if waits and all(mask & unit.value for unit in family.consumers):
            return self._clear(pending, stallwait, drained=True)
        return replace(pending, held=mask, draining=mask if waits else 0)

    def _clear(self, pending: Pending, follower: Decoded, drained: bool = False) -> Pending | None:
        rule = pending.family.rule_for(pending.producer) or ""
        if drained:
            self._reporter.cleared(pending.producer, follower, rule, "drained", pending.age)
        else:
            why = "padded" if follower.mnemonic in _PADDING else "independent"
            self._reporter.cleared(pending.producer, follower, rule, why, pending.age)  # type: ignore[arg-type]
        return None

    def doubt(self, producer: Decoded, code: str, detail: str) -> None:
        """Whatever follows it, it cannot be called safe."""
        for pending in self.opened_by(producer, None):
            self.lose_sight(pending, Opaque(code, detail, producer.location))

    def lose_sight(self, pending: Pending, cause: Opaque) -> None:
        if pending.producer.location.provenance != "sfpi" and pending.family.is_exposed(pending):
            rule = pending.family.rule_for(pending.producer) or ""
            self._reporter.out_of_sight(pending.producer, rule, cause, pending.age)
