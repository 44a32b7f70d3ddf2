"""Turns rulings into findings, and collects what one step of the machine has to say."""

from collections.abc import Hashable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from hazard_audit.analysis.checks.latency import Latency
from hazard_audit.analysis.checks.macro_schedule import Breach
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import HAZARD, SAFE, UNCERTAIN, Clearance, Cure, Finding, Location, Slot
from hazard_audit.analysis.rows import Pending, Ruling
from hazard_audit.analysis.setup import Setup
from hazard_audit.analysis.stream import Instruction, Opaque
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.catalog import catalog
from hazard_audit.isa.latency import DELAY_CYCLES
from hazard_audit.isa.units import BLOCK_NAMES

_FIXES_FOR_DOUBT = ("no-caller", "unresolved-call", "unresolved-replay", "unresolved-mop", "sfpi-seam")


def undecided(problem: Opaque, arch: Arch) -> Finding:
    """For a site that cannot be judged at all."""
    location, fix = problem.location, catalog()["UNDECIDED"].fix
    finding = Finding("UNDECIDED", arch, UNCERTAIN, "none", location, None, None, None, problem.detail, fix)
    return replace(finding, reason_code=problem.reason_code, provenance=location.provenance)


def _unknown_registers(*pair: Effects) -> tuple[str, ...]:
    """As a condition, so that callers are consulted: one may pass a constant, or a register that causes a stall."""
    registers = (each for side in pair for form in side.forms for each in (*form.reads, *form.writes))
    given = {part.value for side in pair if side.location.provenance != "sfpi" for part in side.instruction.unknown}
    names = sorted({str(each) for each in registers if each in given})
    return (f"for most values of {', '.join(names)}",) if names else ()


def _message(pending: Pending, follower: Effects, ruling: Ruling) -> str:
    first, second, row = pending.producer.mnemonic, follower.mnemonic, pending.row
    if ruling.verdict == SAFE:
        reason = "the hardware stalls" if ruling.why_safe == "interlocked" else "the ISA pages allow the follower"
        return f"the compiler would pad {first} before {second}, but {reason}"
    uses = f"{ruling.verb}s" if ruling.reason_code in (None, "undocumented") else f"may {ruling.verb}"
    if row.window is None:
        return f"no wait between {first} and {second}" + (f", which {uses} {ruling.resource}" * bool(ruling.resource))
    place = "as the next SFPU instruction" if row.pair.counts_sfpu_only else "in the next slot"
    place = f"after {pending.age} slot{'s' * (pending.age > 1)}" if pending.age else place
    if ruling.resource:
        return f"{second} {uses} {ruling.resource} {place}, before {first} has finished with it"
    return f"{second} follows {first} {place}"


class Missing(Struct, frozen=True):
    """The path used a recording or configuration that it had not made."""

    kind: Literal["replay", "mop", "macro"]


class Stored(Struct, frozen=True):
    """Instructions put in the replay buffer or the MOP configuration, with the instruction that would issue them."""

    words: tuple[Instruction, ...]
    setup: Setup
    trigger: Instruction


class Recorded(Struct, frozen=True):
    """A producer was put in the replay buffer or the MOP configuration."""

    location: Location


class Played(Struct, frozen=True):
    """A stored instruction was issued."""

    location: Location


class Resolved(Struct, frozen=True):
    """A deferred call was followed."""

    token: Hashable


Fact = Clearance | Stored | Recorded | Played | Resolved


class Reporter:
    """`notes` hold only on the current path; `facts` are kept whatever the path."""

    def __init__(self, latency: Latency) -> None:
        self._latency = latency
        self.notes: list[Finding | Missing] = []
        self.facts: set[Fact] = set()

    def pair(self, pending: Pending, follower: Effects, ruling: Ruling) -> None:
        producer = pending.producer
        verdict, code = ruling.verdict, ruling.reason_code
        if verdict == HAZARD and pending.doubt:
            verdict, code = UNCERTAIN, pending.doubt
        ruling = replace(ruling, verdict=verdict, reason_code=code)
        row, cure = pending.row, None
        if row.wait and not row.rule.filler:
            cure = Cure(BLOCK_NAMES[follower.unit], row.wait)
        present = None if row.gap is None and row.rule.category != "timing" else pending.age
        self._add(producer, follower, ruling, _message(pending, follower, ruling), present, cure=cure)

    def out_of_sight(self, producer: Effects, rule: str, cause: Opaque, age: int | None = None) -> None:
        ruling = Ruling(UNCERTAIN, rule, "none", reason_code=cause.reason_code)
        self._add(producer, None, ruling, cause.detail, age, seen_at=cause.location)

    def breach(self, breach: Breach, slots: tuple[Slot, ...], needs_bubble: bool) -> None:
        code = "macro-bubble" if needs_bubble else None if breach.certain else breach.doubt
        ruling = Ruling(UNCERTAIN if code else HAZARD, breach.rule, reason_code=code)
        message = f"after a bubble, {breach.detail}" if needs_bubble else breach.detail
        self._add(breach.producer, breach.consumer, ruling, message, None, slots)

    def cleared(
        self,
        producer: Effects,
        follower: Effects | None,
        rule: str,
        why: Literal["interlocked", "independent", "drained", "padded", "scheduled"],
        present: int | None,
    ) -> None:
        required = 0 if why == "interlocked" else catalog()[rule].gap
        delay = self._latency.delay_class(producer)
        self.facts.add(
            Clearance(producer.location, follower.location if follower else None, why, rule, present, required, delay)
        )

    def _add(
        self,
        producer: Effects,
        consumer: Effects | None,
        ruling: Ruling,
        message: str,
        present: int | None,
        slots: tuple[Slot, ...] = (),
        seen_at: Location | None = None,
        cure: Cure | None = None,
    ) -> None:
        rule = catalog()[ruling.rule]
        delay = self._latency.delay_class(producer)
        sides = {producer.location.provenance, (consumer or producer).location.provenance}
        seam = ruling.reason_code == "sfpi-seam" or len(sides) > 1
        fix = f"Add `{cure};` before the {consumer.mnemonic}." if cure and consumer else rule.fix
        if ruling.reason_code in _FIXES_FOR_DOUBT and rule.filler and rule.gap:
            fix = f"Add {rule.gap - (present or 0)} {rule.filler} after the producer, to be safe whatever comes next."
        finding = Finding(
            rule=rule.id,
            category=rule.category,
            arch=self._latency.arch,
            verdict=ruling.verdict,
            basis=ruling.basis,
            producer=producer.location,
            consumer=consumer.location if consumer else seen_at if seen_at != producer.location else None,
            present=present,
            required=rule.gap,
            message=message,
            fix="None needed." if ruling.verdict == SAFE else fix,
            reason_code=ruling.reason_code,
            resource=ruling.resource,
            delay_class=delay,
            latency=max(DELAY_CYCLES.get(delay, 1), (rule.gap or 0) + 1),
            provenance="mixed" if seam else producer.location.provenance,
            filler=rule.filler,
            dispute=rule.dispute,
            slots=slots,
            cure=cure,
            producer_recording=producer.recording,
            consumer_recording=consumer.recording if consumer else None,
        )
        if ruling.verdict == HAZARD and consumer:
            finding = replace(finding, conditions=_unknown_registers(producer, consumer))
        self.notes.append(finding)
