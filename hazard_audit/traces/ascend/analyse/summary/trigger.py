"""What a trigger is."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import IntEnum

from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.summary.logic import Check
from hazard_audit.traces.ascend.pipes import Pipe
from hazard_audit.traces.findings import Finding, NotChecked, Outcome, Remedy


class Step(IntEnum):
    """The order of work: an earlier problem distorts the figures of the later ones."""

    CORE_COUNT = 0
    IMBALANCE = 1
    ENOUGH_WORK = 2
    VF_SHAPE = 3
    SPILLS = 4
    NEEDLESS_TRANSFERS = 5
    BOUND = 6
    OVERLAP = 7
    BANDWIDTH = 8


def _unchanged(kernel: Kernel, finding: Finding) -> Finding:
    return finding


@dataclass(frozen=True)
class Trigger:
    id: str
    step: Step
    title: str
    test: Callable[[Kernel], Check]
    remedy: Remedy
    condition: str | None = None
    """What must also hold in the kernel's source, which a summary cannot show."""
    refine: Callable[[Kernel, Finding], Finding] = field(default=_unchanged)
    """Grades or rewords the finding."""

    @property
    def side(self) -> Pipe | None:
        """The kind of subcore that it is about. C9 and C10 are about the caches of any."""
        return (
            None if self.id in ("C9", "C10") else {"C": Pipe.CUBE, "A": Pipe.VECTOR, "V": Pipe.VECTOR}.get(self.id[0])
        )

    def evaluate(self, kernel: Kernel) -> Outcome:
        check = self.test(kernel)
        facts = ", ".join(check.facts)
        if check.holds is None:
            return NotChecked(self.id, f"summary.json with {facts}")
        found = Finding(self.id, self.title, facts, self.remedy, condition=self.condition, step=int(self.step))
        return self.refine(kernel, found) if check else None


def with_evidence(finding: Finding, *more: str) -> Finding:
    return replace(finding, evidence="; ".join([finding.evidence, *more]))
