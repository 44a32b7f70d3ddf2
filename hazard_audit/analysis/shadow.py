"""A producer's shadow: the slots after it in which some follower would see a stale value."""

from abc import ABC, abstractmethod
from typing import Literal

from msgspec import Struct

from hazard_audit.analysis.decode import Decoded
from hazard_audit.analysis.findings import HAZARD, UNCERTAIN, Basis, Verdict
from hazard_audit.isa.arch import Arch
from hazard_audit.isa.units import Unit


class Ruling(Struct, frozen=True):
    """On one producer and one follower. SAFE with the basis `compiler` is a conflict."""

    verdict: Verdict
    rule: str
    basis: Basis = "isa"
    resource: str | None = None
    reason_code: str | None = None
    why_safe: Literal["interlocked", "independent"] = "independent"
    required: int | None = None  # in place of the rule's gap
    ends_shadow: bool = True


def ruling_if(same: bool | None, rule: str, resource: str | None, doubt: str, basis: Basis = "isa") -> Ruling | None:
    """A hazard if the resource is provably the same, UNCERTAIN for the reason `doubt` if it only may be."""
    if same is False:
        return None
    return Ruling(HAZARD if same else UNCERTAIN, rule, basis, resource, None if same else doubt, ends_shadow=bool(same))


class Pending(Struct, frozen=True, cache_hash=True):
    """A producer whose shadow has not passed yet."""

    family: "Family"
    producer: Decoded
    selector: int | None = None  # the value of LReg7 when it was issued
    age: int = 0  # slots filled since
    draining: int = 0  # block mask of a STALLWAIT that waits for the producer's unit
    held: int = 0  # block mask of a STALLWAIT in the slot just before
    doubt: str | None = None  # a reason code: from here on, a hazard is not certain


class Family(ABC):
    """A group of rules with the same kind of producer."""

    arches: tuple[Arch, ...] = ("wh", "bh")
    producers: frozenset[str] = frozenset()
    window: int | None = 1  # None: only a drain ends the shadow
    consumers: tuple[Unit, ...] = (Unit.SFPU,)
    drained_by: Unit | None = None
    needs_sfpu_filler = False
    other_filler_doubt: str | None = "undocumented"  # None: an instruction of another unit is known not to help

    def __init__(self, arch: Arch) -> None:
        self.arch = arch

    @abstractmethod
    def rule_for(self, producer: Decoded) -> str | None:
        """The rule to name while the follower is unknown, or None if this instruction casts no shadow."""

    @abstractmethod
    def judge(self, pending: Pending, follower: Decoded, selector: int | None) -> Ruling | None:
        """None if the follower is no consumer."""

    def window_of(self, producer: Decoded) -> int | None:
        return self.window

    def is_exposed(self, pending: Pending) -> bool:
        """Whether some follower could make it a hazard."""
        return True

    def after(self, pending: Pending, follower: Decoded) -> Pending | None:
        """What else a follower that is no consumer changes. None if it drains the producer."""
        return pending
