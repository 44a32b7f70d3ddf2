"""G1 to G4: problems of any kind of kernel."""

from dataclasses import replace

from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.summary.logic import Check, all_of
from hazard_audit.traces.ascend.analyse.summary.trigger import Step, Trigger, with_evidence
from hazard_audit.traces.findings import Finding, Remedy


def _few_cores(kernel: Kernel) -> Check:
    few = max(1, kernel.limits.few_cores_share * kernel.limits.chip_cores)
    return (kernel.info("ai_core_active") <= few) & Check(kernel.limits.chip_cores > 1)


def _name_outlier(kernel: Kernel, finding: Finding) -> Finding:
    if kernel.imbalance > kernel.limits.imbalance_severe:
        finding = replace(finding, severity="severe")
    pipe = max(kernel.summary.per_core, key=lambda pipe: kernel.core_spread(pipe) or 0, default=None)
    if pipe is None or not kernel.core_spread(pipe):
        return finding
    values = list(kernel.summary.per_core[pipe])
    least, most = min(values), max(values)
    ends = f"entry {values.index(least)} is least loaded ({least:g}), entry {values.index(most)} most ({most:g})"
    return with_evidence(finding, f"in per_core of {pipe}, {ends}")


def _too_little_work(kernel: Kernel) -> Check:
    limits = kernel.limits
    overlaps = [kernel.figure(f"pipeline_overlap.{name}") for name in kernel.summary.names_under("pipeline_overlap")]
    known = [overlap for overlap in overlaps if overlap.value is not None]
    no_overlap = all_of(overlap < limits.little_work_overlap for overlap in known).silently()
    if not known and not (overlaps and kernel.is_copy_only):
        no_overlap = Check(None, ("pipeline_overlap",))
    cube_is_idle = kernel.uses_cube & (kernel.utilisation("AIC_CUBE") < limits.little_work_cube)
    is_idle = cube_is_idle | (~kernel.uses_cube & kernel.has_idle_vector_units)
    return (kernel.dominant_utilisation < limits.little_work_dominant) & no_overlap & is_idle


def _caution_if_copy_only(kernel: Kernel, finding: Finding) -> Finding:
    caution = "possibly too little work to diagnose, though a copy-only kernel can look the same"
    return replace(finding, title=caution, severity="minor") if kernel.is_copy_only else finding


TRIGGERS = (
    Trigger(
        "G1",
        Step.CORE_COUNT,
        "few of the chip's cores are active",
        _few_cores,
        Remedy(
            "Ask the platform for its core count, and use that in both the launch and the tiling", Change.OTHER_LAUNCH
        ),
        "the other cores were idle, not just left out of the recording",
    ),
    Trigger(
        "G2",
        Step.IMBALANCE,
        "cores finish at different times",
        lambda kernel: kernel.imbalance > kernel.limits.imbalance,
        Remedy("Spread the remainder over the cores; sort uneven items, or hand them out dynamically", Change.BALANCE),
        refine=_name_outlier,
    ),
    Trigger(
        "G3",
        Step.IMBALANCE,
        "the last round may leave cores idle",
        lambda kernel: (
            (kernel.imbalance > kernel.limits.imbalance_slight) & (kernel.imbalance <= kernel.limits.imbalance)
        ),
        Remedy("Split the last round's tiles along N, unless they become too small for the cube", Change.SMALLER_TILE),
        "there are two or more rounds and the last fills under half the cores",
    ),
    Trigger(
        "G4",
        Step.ENOUGH_WORK,
        "too little work to diagnose",
        _too_little_work,
        Remedy("Measure again with a realistic shape, which gives each core several tiles", Change.OTHER_LAUNCH),
        "each core has fewer than 2 tiles",
        _caution_if_copy_only,
    ),
)
