"""A summary's bound type, derived metrics and triggers, in the order in which to work on them."""

from collections.abc import Sequence
from dataclasses import dataclass

from hazard_audit.traces.ascend.analyse.summary import cube_triggers, general_triggers, vector_triggers, vf_triggers
from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.summary.metrics import Metric, derive_metrics, special_notes
from hazard_audit.traces.ascend.analyse.summary.trigger import Step
from hazard_audit.traces.ascend.model import Summary
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Finding, NotChecked, Outcome

TRIGGERS = sorted(
    (*general_triggers.TRIGGERS, *vf_triggers.TRIGGERS, *cube_triggers.TRIGGERS, *vector_triggers.TRIGGERS),
    key=lambda trigger: trigger.step,
)


@dataclass(frozen=True)
class Assessment:
    kernel: Kernel
    outcomes: Sequence[Outcome]
    stopped_by: Finding | None
    """Set when there is too little work for the later steps to mean anything."""
    metrics: Sequence[Metric]
    notes: Sequence[str]


def assess(summary: Summary, mhz: float, limits: Thresholds) -> Assessment:
    kernel = Kernel(summary, limits)
    outcomes: list[Outcome] = []
    stopped_by = None
    for trigger in TRIGGERS:
        outcome = trigger.evaluate(kernel)
        outcomes.append(outcome)
        if trigger.step is Step.ENOUGH_WORK and isinstance(outcome, Finding) and outcome.severity != "minor":
            outcomes.append(NotChecked("The triggers after G4", "a run with more work per core"))
            stopped_by = outcome
            break
    return Assessment(kernel, outcomes, stopped_by, derive_metrics(kernel, mhz), list(special_notes(kernel)))
