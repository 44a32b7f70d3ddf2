"""V1 to V3: the shape of SIMD vector functions on the Ascend 950."""

from collections.abc import Callable

from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.summary.logic import Check, Figure
from hazard_audit.traces.ascend.analyse.summary.trigger import Step, Trigger, with_evidence
from hazard_audit.traces.findings import Finding, Remedy


def _if_any_vf(test: Callable[[Kernel], Check]) -> Callable[[Kernel], Check]:
    def guarded(kernel: Kernel) -> Check:
        if kernel.summary.names_under("simd_vf_metrics"):
            return test(kernel)
        return Check(False) if kernel.on_vector_side("SIMD") <= 0 else Check(None, ("simd_vf_metrics",))

    return guarded


def _count(kernel: Kernel, mnemonic: str) -> Figure:
    """Among the pattern signals, an instruction that is left out did not run."""
    values, section = kernel.summary.values, "simd_vf_metrics.pattern_signals."
    default = 0 if any(key.startswith(section) for key in values) else None
    return Figure(f"rv_{mnemonic}", values.get(f"{section}rv_{mnemonic}", default))


def _small_functions(kernel: Kernel) -> Check:
    overhead = kernel.vf("rvecsu_overhead_ratio") > kernel.limits.vf_scalar_overhead
    return overhead | (kernel.vf("vf_executions_per_core") > kernel.limits.vf_calls_many)


def _is_reduction(kernel: Kernel) -> Check:
    def ran(mnemonic: str) -> Check:
        return _count(kernel, mnemonic) > 0

    is_max = ran("vmax") | ran("vcmax")
    is_element_wise = ran("vmul") & ~ran("vcadd") & ~ran("vcmax")
    stores = _count(kernel, "vst") / _count(kernel, "vadd")
    is_sum = ran("vadd") & (~ran("vmul_s") & ~is_max).silently() & (stores <= kernel.limits.reduction_stores)
    return (is_max | is_sum) & (~is_element_wise).silently()


def _serial_chain(kernel: Kernel) -> Check:
    if _long_sum(kernel):
        return Check(False)  # V3 takes precedence, and the two remedies must not be combined
    return (
        (kernel.vf("vf_stall_ratio") > kernel.limits.vf_stall)
        & (kernel.vf("rvecsu_overhead_ratio") < kernel.limits.vf_scalar_overhead)
        & (kernel.vf("vf_executions_per_core") <= kernel.limits.vf_calls_many)
        & _is_reduction(kernel)
    )


def _add_support(kernel: Kernel, finding: Finding) -> Finding:
    checks = (
        kernel.vf("vf_min_exec_ipc") < kernel.limits.vf_chain_ipc,
        kernel.vector("ub_traffic_ratio") < kernel.limits.ub_traffic,
    )
    return with_evidence(finding, *(f"supported by {check.facts[0]}" for check in checks if check))


def _long_sum(kernel: Kernel) -> Check:
    adds, sums = _count(kernel, "vadd"), _count(kernel, "vcadd")
    is_long = kernel.vf("rvecex_per_vf") > kernel.limits.pairwise_length
    return ((adds > 0) & (sums > 0)).silently() & is_long & (adds / sums >= kernel.limits.pairwise_adds)


TRIGGERS = (
    Trigger(
        "V1",
        Step.VF_SHAPE,
        "the work is cut into many small vector functions",
        _if_any_vf(_small_functions),
        Remedy("Move the outer loops into one vector function, then measure again", Change.LESS_COMPUTE),
    ),
    Trigger(
        "V2",
        Step.VF_SHAPE,
        "a reduction is one serial chain",
        _if_any_vf(_serial_chain),
        Remedy("Use four independent accumulators (two for a short chain), then measure again", Change.LESS_COMPUTE),
        refine=_add_support,
    ),
    Trigger(
        "V3",
        Step.VF_SHAPE,
        "a long sum is added in sequence",
        _if_any_vf(_long_sum),
        Remedy("Add pairwise, which changes the rounding, then measure again", Change.LESS_COMPUTE),
    ),
)
