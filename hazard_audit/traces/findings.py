"""What the trace analyzers report: one thing that is wrong, the figures that show it, and what to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Severity = Literal["minor", "normal", "severe"]


@dataclass(frozen=True)
class Remedy:
    text: str = ""
    """An imperative sentence without its full stop. Empty when there is nothing to advise."""
    change: str | None = None
    """The analyzer's name for the change, when it can check that change or work out its gain."""


@dataclass(frozen=True)
class Finding:
    id: str
    """The name of the rule, which does not vary with the input."""
    title: str
    evidence: str
    remedy: Remedy = field(default_factory=Remedy)
    places: Sequence[str] = ()
    """The subcores, tasks or ops that it concerns."""
    condition: str | None = None
    """What must also hold, which the input cannot show."""
    severity: Severity = "normal"
    step: int | None = None
    """Its place in the order of work, from 0, where the rules have one."""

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
