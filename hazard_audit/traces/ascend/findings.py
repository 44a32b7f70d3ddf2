"""What the analyses report, besides bubbles."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum


class Change(Enum):
    """A change that needs room in UB."""

    DOUBLE_BUFFER = "double_buffering"
    LARGER_TILE = "larger_tile"


@dataclass(frozen=True)
class Remedy:
    text: str
    """An imperative sentence without its full stop."""
    change: Change | None = None


@dataclass(frozen=True)
class Finding:
    id: str
    """A subtype such as `R_UB_PRESSURE`, or a trigger such as `A3`."""
    title: str
    evidence: str
    remedy: Remedy
    subcores: Sequence[str] = ()
    condition: str | None = None
    """What must also hold, which the input cannot show."""
    severity: str = "normal"
    """`minor`, `normal` or `severe`."""
    step: int | None = None
    """Of a trigger: its place in the order of work, from 0."""

    @property
    def is_firm(self) -> bool:
        return self.condition is None and self.severity != "minor"


@dataclass(frozen=True)
class NotChecked:
    what: str
    supply: str
    """What would let it be checked."""


Outcome = Finding | NotChecked | None
"""None: checked, and nothing is wrong."""
