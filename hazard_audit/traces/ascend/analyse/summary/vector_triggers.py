"""A1 to A11: the vector subcores."""

from collections.abc import Callable
from dataclasses import replace

from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.summary.cube_triggers import FEWER_SPILLS
from hazard_audit.traces.ascend.analyse.summary.kernel import VECTOR_SUBCORES, Kernel
from hazard_audit.traces.ascend.analyse.summary.logic import Check, Figure, any_of
from hazard_audit.traces.ascend.analyse.summary.trigger import Step, Trigger
from hazard_audit.traces.findings import Remedy


def _on_either_subcore(test: Callable[[Kernel, str], Check]) -> Callable[[Kernel], Check]:
    return lambda kernel: any_of(kernel.uses(aiv) & test(kernel, aiv) for aiv in VECTOR_SUBCORES)


def _overlap(kernel: Kernel, aiv: str, pipe: str, test: Callable[[Figure], Check]) -> Check:
    """Overlap with the vector pipe says nothing about a kernel that only copies."""
    return Check(False) if kernel.is_copy_only else test(kernel.overlap(f"{aiv}_{pipe}", f"{aiv}_VEC"))


def _no_spill(kernel: Kernel, aiv: str) -> Check:
    return kernel.load_store_ratio(aiv) < kernel.limits.spill_ratio


def _ub_round_trips(kernel: Kernel) -> Check:
    # The counts pool SIMD and SIMT instructions, and the remedy exists for SIMD only.
    if kernel.is_simt or kernel.is_copy_only or kernel.uses_vector_side.holds is False:
        return Check(False)
    traffic = kernel.vector("ub_traffic_ratio")
    if traffic.value is None:
        accesses = kernel.vector("RVECLD_count") + kernel.vector("RVECST_count")
        traffic = Figure(traffic.name, (accesses / kernel.vector("RVECEX_count")).value)
    by_rate = kernel.vector("SIMD_LdStIPC") / kernel.vector("SIMD_ExecIPC") >= kernel.limits.load_store_ipc
    return (kernel.vector("RVECEX_count") > 0).silently() & ((traffic >= kernel.limits.ub_traffic) | by_rate)


def _dependent_operations(kernel: Kernel, aiv: str) -> Check:
    return kernel.is_dominant(f"{aiv}_SIMD") & (kernel.vector("SIMD_ExecIPC") < kernel.limits.exec_ipc_poor)


def _serial_loads(kernel: Kernel, aiv: str) -> Check:
    is_serial = _overlap(kernel, aiv, "MTE2", lambda overlap: overlap < kernel.limits.overlap_none)
    return kernel.is_dominant(f"{aiv}_MTE2") & is_serial


def _short_iterations(kernel: Kernel, aiv: str) -> Check:
    limits = kernel.limits
    is_partial = _overlap(kernel, aiv, "MTE2", lambda each: each.between(limits.overlap_none, limits.overlap_effective))
    return kernel.is_dominant(f"{aiv}_MTE2") & (kernel.dominant_utilisation < limits.load_headroom) & is_partial


def _shallow_queues(kernel: Kernel, aiv: str) -> Check:
    is_balanced = kernel.imbalance <= kernel.limits.imbalance
    return kernel.is_dominant(f"{aiv}_MTE2", f"{aiv}_MTE3") & is_balanced & _no_spill(kernel, aiv)


def _exposed_stores(kernel: Kernel, aiv: str) -> Check:
    pipe = f"{aiv}_MTE3"
    is_notable = (kernel.utilisation(pipe) > kernel.limits.drain_busy) & kernel.is_well_above_compute(pipe)
    is_exposed = _overlap(kernel, aiv, "MTE3", lambda overlap: overlap < kernel.limits.overlap_partial)
    return (kernel.is_high(pipe) | is_notable) & is_exposed


def _exposed_scalar_work(kernel: Kernel, aiv: str) -> Check:
    is_exposed = _overlap(kernel, aiv, "SCALAR", lambda overlap: overlap < kernel.limits.overlap_partial)
    return kernel.is_high(f"{aiv}_SCALAR") & _no_spill(kernel, aiv) & is_exposed


def _back_pressure(kernel: Kernel, aiv: str) -> Check:
    is_hidden = _overlap(kernel, aiv, "SCALAR", lambda overlap: overlap > kernel.limits.scalar_overlap_high)
    is_busy = kernel.utilisation(f"{aiv}_SIMD") > kernel.limits.vector_bound
    return kernel.is_high(f"{aiv}_SCALAR") & _no_spill(kernel, aiv) & is_hidden & is_busy


def _scalar_algorithm(kernel: Kernel, aiv: str) -> Check:
    if kernel.is_simt or _back_pressure(kernel, aiv):
        return Check(False)
    return kernel.is_dominant(f"{aiv}_SCALAR") & _no_spill(kernel, aiv)


TRIGGERS = (
    Trigger(
        "A1",
        Step.BOUND,
        "intermediate results make round trips through UB",
        _ub_round_trips,
        Remedy(
            "Keep the whole chain in registers (RegAPI); a partial rewrite can be slower. "
            "SIMD_LdStIPC / SIMD_ExecIPC should fall to about 0.2",
            Change.LESS_COMPUTE,
        ),
    ),
    Trigger(
        "A2",
        Step.BOUND,
        "vector operations wait for each other",
        _on_either_subcore(_dependent_operations),
        Remedy("Interleave independent operations; keep a true chain in registers", Change.LESS_COMPUTE),
    ),
    Trigger(
        "A3",
        Step.OVERLAP,
        "loads do not overlap vector work",
        _on_either_subcore(_serial_loads),
        Remedy("Give the input queue two buffers, and each core at least 3 iterations", Change.DOUBLE_BUFFER),
    ),
    Trigger(
        "A4",
        Step.OVERLAP,
        "iterations are too short to keep MTE2 busy",
        _on_either_subcore(_short_iterations),
        Remedy("Handle more rows per iteration, keeping at least 3 iterations per core", Change.LARGER_TILE),
    ),
    Trigger(
        "A5",
        Step.BANDWIDTH,
        "each load into UB is very slow",
        _on_either_subcore(lambda kernel, aiv: kernel.has_slow_transfers(f"{aiv}_MTE2_OUT_TO_UB")),
        Remedy("Copy several rows at once", Change.LARGER_TILE),
    ),
    Trigger(
        "A6",
        Step.OVERLAP,
        "deeper queues may hide the copies' latency",
        _on_either_subcore(_shallow_queues),
        Remedy("Use 4 to 8 buffers per queue", Change.MORE_BUFFERS),
        "there are two buffers already, UB has room, and the copies are not tiny",
    ),
    Trigger(
        "A7",
        Step.OVERLAP,
        "stores do not overlap vector work",
        _on_either_subcore(_exposed_stores),
        Remedy(
            "Double-buffer the output queue; or fuse the consumer, or collect gathered rows into one store",
            Change.DOUBLE_BUFFER,
        ),
    ),
    Trigger(
        "A8",
        Step.SPILLS,
        "the vector subcore's scalar code spills registers",
        _on_either_subcore(lambda kernel, aiv: ~_no_spill(kernel, aiv)),
        FEWER_SPILLS,
    ),
    Trigger(
        "A9",
        Step.BOUND,
        "scalar work does not overlap vector work",
        _on_either_subcore(_exposed_scalar_work),
        Remedy("Handle more rows per iteration", Change.LARGER_TILE),
    ),
    Trigger(
        "A10",
        Step.BOUND,
        "the scalar pipe is probably only waiting for the vector pipe (low confidence)",
        _on_either_subcore(_back_pressure),
        Remedy("Treat the kernel as VECTOR bound", Change.LESS_COMPUTE),
        refine=lambda kernel, finding: replace(finding, severity="minor"),
    ),
    Trigger(
        "A11",
        Step.BOUND,
        "the algorithm itself runs on the scalar pipe",
        _on_either_subcore(_scalar_algorithm),
        Remedy("Rewrite it as SIMT, except for large contiguous rows", Change.LESS_SCALAR),
        "larger iterations did not help, and the code has indexed access or a loop-carried scan",
    ),
)
