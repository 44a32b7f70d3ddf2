"""Figures that may be unknown, and three-valued tests on them that remember their evidence."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce

from hazard_audit.common.text import number


@dataclass(frozen=True)
class Check:
    holds: bool | None
    facts: tuple[str, ...] = ()
    """Why it holds or fails; or, if that is unknown, the figures that are missing."""

    def __and__(self, other: "Check") -> "Check":
        for outcome in (False, None, True):
            if deciding := [check for check in (self, other) if check.holds is outcome]:
                break
        return Check(outcome, tuple(dict.fromkeys(fact for check in deciding for fact in check.facts)))

    def __or__(self, other: "Check") -> "Check":
        return self if self else ~(~self & ~other)

    def __invert__(self) -> "Check":
        return Check(None if self.holds is None else not self.holds, self.facts)

    def __bool__(self) -> bool:
        """Known to hold."""
        return self.holds is True

    def silently(self) -> "Check":
        """For a precondition, which is not worth quoting as evidence."""
        return self if self.holds is None else Check(self.holds)


def any_of(checks: Iterable[Check]) -> Check:
    return reduce(operator.or_, checks, Check(False))


def all_of(checks: Iterable[Check]) -> Check:
    return reduce(operator.and_, checks, Check(True))


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None

    def __lt__(self, limit: float) -> Check:
        return self._compare(operator.lt, limit, "under", "at least")

    def __gt__(self, limit: float) -> Check:
        return self._compare(operator.gt, limit, "over", "at most")

    def __ge__(self, limit: float) -> Check:
        return ~(self < limit)

    def __le__(self, limit: float) -> Check:
        return ~(self > limit)

    def between(self, low: float, high: float) -> Check:
        check = (self >= low) & (self <= high)
        return Check(True, (f"{self} ({low:g} to {high:g})",)) if check else check

    def __truediv__(self, other: "Figure") -> "Figure":
        if self.value is None or other.value is None:
            return self if self.value is None else other
        # Rounded so that 0.35 / 0.5 meets a limit of 0.7.
        return Figure(f"{self.name} / {other.name}", round(self.value / other.value, 9) if other.value else None)

    def __add__(self, other: "Figure") -> "Figure":
        if self.value is None or other.value is None:
            return self if self.value is None else other
        return Figure(f"({self.name} + {other.name})", self.value + other.value)

    def __str__(self) -> str:
        return f"{self.name} {number(self.value, 3)}"

    def _compare(self, test: Callable[[float, float], bool], limit: float, if_true: str, if_false: str) -> Check:
        if self.value is None:
            return Check(None, (self.name,))
        holds = test(self.value, limit)
        return Check(holds, (f"{self} ({if_true if holds else if_false} {limit:g})" if limit else str(self),))
