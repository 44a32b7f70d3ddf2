"""Whether a hazard occurs in a case that it did not occur in before."""

from collections.abc import Mapping, Sequence
from functools import reduce

from hazard_audit.analysis.conditions import FALSE, TRUE, Condition, any_of, less
from hazard_audit.analysis.findings import NOT_REACHED, Case, Finding
from hazard_audit.analysis.terms import Term, unknown


def is_wider(new: Finding, old: Finding) -> bool:
    """Unknowns are matched by name. If as many names went as came, they were renamed."""
    if not (new.cases and old.cases):
        return False
    before, now = _names(old.cases), _names(new.cases)
    terms = {name: unknown(name) for name in (*before, *now)}
    gone, come = (
        [name for name in one if name not in other and name != NOT_REACHED.name]
        for one, other in ((before, now), (now, before))
    )
    if len(gone) == len(come):
        terms.update({fresh: terms[former] for former, fresh in zip(gone, come, strict=True)})
    return _condition(new.cases, terms) & ~_condition(old.cases, terms) is not FALSE


def _names(cases: Sequence[Case]) -> list[str]:
    return sorted({bound.name for case in cases for bound in case})


def _condition(cases: Sequence[Case], terms: Mapping[str, Term]) -> Condition:
    def within(case: Case) -> Condition:
        lows = [~less(terms[bound.name], bound.low) for bound in case]
        highs = [~less(bound.high, terms[bound.name]) for bound in case]
        return reduce(Condition.__and__, lows + highs, TRUE)

    return any_of(map(within, cases))
