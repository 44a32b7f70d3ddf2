"""What the analysis reports. These structs are also the `findings` of the JSON report."""

from typing import Literal

from msgspec import Struct

from hazard_audit.isa.arch import Arch
from hazard_audit.isa.catalog import Category

Verdict = Literal["SAFE", "UNCERTAIN", "LATENCY-HAZARD"]
SAFE: Verdict = "SAFE"
UNCERTAIN: Verdict = "UNCERTAIN"
HAZARD: Verdict = "LATENCY-HAZARD"
SEVERITY: dict[Verdict, int] = {SAFE: 0, UNCERTAIN: 1, HAZARD: 2}

Basis = Literal["both", "compiler", "isa", "measured", "comment", "none"]
Provenance = Literal["raw", "sfpi", "mixed", "assembled"]
Why = Literal["interlocked", "independent", "drained", "padded", "scheduled"]
SiteKey = tuple[str, int, int, str, int]


class SourceLine(Struct, frozen=True):
    path: str
    line: int


class Location(Struct, frozen=True, cache_hash=True):
    """Where an instruction is written. In ELF input `line` is None and `offset` counts from the function's start."""

    path: str
    line: int | None
    instruction: str
    function: str = ""
    column: int | None = None  # from 1, in characters
    offset: int | None = None
    provenance: Provenance = "raw"  # `assembled`: the input no longer shows who wrote the instruction
    expanded_at: SourceLine | None = None  # the use of the macro whose body holds the instruction
    source: SourceLine | None = None  # the C++ line behind an assembly instruction

    @property
    def site(self) -> SiteKey:
        """Identifies the site, whichever function a macro was expanded in."""
        if self.offset is None:
            return self.path, self.line or 0, self.column or 0, "", 0
        return self.path, self.line or 0, 0, self.function, self.offset

    @property
    def order(self) -> tuple[SiteKey, str, str, int]:
        """Sorts the uses of one site too, so that no report depends on the order of a set."""
        use = self.expanded_at
        return self.site, self.function, use.path if use else "", use.line if use else 0


class Recording(Struct, frozen=True, cache_hash=True):
    """A stretch of the replay buffer, and the REPLAY that filled it."""

    start: int
    length: int
    location: Location


class Slot(Struct, frozen=True):
    """One cycle of a finding's pipeline picture: what is issued, and what a macro runs on each sub-unit."""

    issued: str
    scheduled: tuple[tuple[str, str], ...] = ()


class Length(Struct, frozen=True, tag="length", tag_field="kind"):
    """A cure: the recording that is the producer should have this length, in place of `written`."""

    length: int
    written: int


class Wait(Struct, frozen=True, tag="wait", tag_field="kind"):
    """A cure: a STALLWAIT directly before the consumer, or before the producer of a finding that has none."""

    block: str  # names in `p_stall`
    conditions: tuple[str, ...]
    joiner: str = " | "  # Quasar takes its conditions as separate arguments

    def __str__(self) -> str:
        conditions = self.joiner.join(f"p_stall::{each}" for each in self.conditions)
        return f"TTI_STALLWAIT(p_stall::{self.block}, {conditions})"


class Build(Struct, frozen=True):
    """How one that meets a finding differs from the default. An uncertain one may not exist."""

    settings: tuple[str, ...] = ()
    is_certain: bool = True


class Bound(Struct, frozen=True, order=True):
    """The range that an unknown lies in."""

    name: str
    low: int
    high: int


Case = tuple[Bound, ...]
NOT_REACHED = Bound("(some call reaches it)", 0, 0)


class Finding(Struct, frozen=True, cache_hash=True):
    """A hazard or an undecided pair. With the verdict SAFE it is a conflict between the compiler and the ISA pages."""

    rule: str
    arch: Arch
    verdict: Verdict
    basis: Basis
    producer: Location
    consumer: Location | None  # None when what follows is out of sight
    present: int | None
    required: int | None  # None when no count of slots is enough
    message: str
    fix: str
    reason_code: str | None = None  # why it is UNCERTAIN: a key of `isa.catalog.REASONS`
    resource: str | None = None
    delay_class: str = "none"
    latency: int = 1
    provenance: Provenance = "raw"
    filler: str | None = None  # the instruction to pad with; None when padding does not help
    dispute: str | None = None
    configuration: tuple[str, ...] = ()  # macros that differ from the default build
    conditions: tuple[str, ...] = ()
    call_path: tuple[Location, ...] = ()  # outermost call first; `instruction` names the callee
    slots: tuple[Slot, ...] = ()
    producer_recording: Recording | None = None  # set when the instruction came through the replay buffer
    consumer_recording: Recording | None = None
    category: Category = "timing"
    cases: tuple[Case, ...] = ((),)  # every way for a hazard to occur; none if they are too many to list
    cure: Wait | Length | None = None  # where padding is not the cure
    kernel: str | None = None  # the compute kernel whose audit found it
    in_library: bool = False  # a kernel reaches it, but cannot mend it

    @property
    def ends(self) -> tuple[Location, ...]:
        """Where sight is lost is no end of a pair."""
        return (self.producer, self.consumer) if self.consumer and self.basis != "none" else (self.producer,)


class Clearance(Struct, frozen=True):
    """Why a producer is safe on one path: the instruction that ended its shadow."""

    producer: Location
    follower: Location | None
    why: Why
    rule: str
    present: int | None
    required: int | None
    delay_class: str
