"""C1 to C11: the cube subcore, and the caches."""

from collections.abc import Callable
from dataclasses import replace

from hazard_audit.common.text import percent
from hazard_audit.traces.ascend.analyse.changes import Change
from hazard_audit.traces.ascend.analyse.summary.kernel import VECTOR_SUBCORES, Kernel
from hazard_audit.traces.ascend.analyse.summary.logic import Check, Figure, all_of
from hazard_audit.traces.ascend.analyse.summary.trigger import Step, Trigger, with_evidence
from hazard_audit.traces.findings import Finding, Remedy

FEWER_SPILLS = Remedy(
    "Prefer locals to members, avoid arrays in structs and chains of pointers, read tiling data in place, "
    "and shorten live ranges",
    Change.LESS_SCALAR,
)
_L1_LOAD = "AIC_MTE2_OUT_TO_L1"
_CUBE_OUTPUT = "AIC_FIXPIPE_L0C_TO_OUT"


def _with_cube(kernel: Kernel, pipe: str) -> Figure:
    return kernel.overlap(f"AIC_{pipe}", "AIC_CUBE")


def _cube_and_vector_take_turns(kernel: Kernel) -> Check:
    """Only a real zero counts: a pure cube kernel has null."""
    overlaps = [kernel.overlap("AIC_CUBE", f"{subcore}_VEC") for subcore in VECTOR_SUBCORES]
    known = [overlap for overlap in overlaps if overlap.value is not None]
    if not known and kernel.uses_vector_side.holds is False:
        return Check(False)
    return all_of(overlap <= 0 for overlap in known or overlaps)


def _l1_is_exposed(kernel: Kernel) -> Check:
    is_bound = kernel.is_bound("CUBE") | (kernel.is_bound("MTE2") & kernel.is_dominant("AIC_MTE2").silently())
    return is_bound & (_with_cube(kernel, "MTE2") < kernel.limits.overlap_partial)


def _inefficient_loads(kernel: Kernel) -> Check:
    if kernel.paths:
        is_low = kernel.path_utilisation(_L1_LOAD) < kernel.limits.bandwidth_saturated
        return kernel.is_dominant("AIC_MTE2") & (is_low | kernel.has_slow_transfers(_L1_LOAD))
    scalar = kernel.figure("scalar_instructions.AIC.total_count") / kernel.info("kernel_instructions_executed")
    # Without bandwidth figures, much scalar work hints at many small copies; little of it proves nothing.
    return kernel.is_dominant("AIC_MTE2") & ((scalar > kernel.limits.scalar_inflated) | Check(None, ("bandwidth",)))


def _unless_measured(condition: str) -> Callable[[Kernel, Finding], Finding]:
    return lambda kernel, finding: finding if kernel.paths else replace(finding, condition=condition)


def _poor_tile_order(kernel: Kernel) -> Check:
    limits = kernel.limits
    return (
        kernel.is_dominant("AIC_MTE2")
        & _with_cube(kernel, "MTE2").between(limits.overlap_partial, limits.overlap_effective)
        & (kernel.imbalance <= limits.imbalance)
        & (kernel.utilisation("AIC_CUBE") >= limits.cube_active)
    )


def _exposed_drain(kernel: Kernel) -> Check:
    is_busy = kernel.is_dominant("AIC_FIXP") | (kernel.utilisation("AIC_FIXP") > kernel.limits.drain_busy)
    return is_busy & (_with_cube(kernel, "FIXP") < kernel.limits.overlap_partial)


def _round_trip(kernel: Kernel) -> Check:
    if not kernel.paths:
        return kernel.uses_cube & (kernel.on_vector_side("MTE2") > 0) & _cube_and_vector_take_turns(kernel)
    loads = [kernel.figure(f"bandwidth.{path}.total_gbps") for path in kernel.paths if path.endswith("OUT_TO_UB")]
    if _CUBE_OUTPUT not in kernel.paths or not loads:
        return Check(False)
    volume = sum(loads[1:], loads[0]) / kernel.figure(f"bandwidth.{_CUBE_OUTPUT}.total_gbps")
    similar = kernel.limits.similar_volume
    return volume.between(similar, 1 / similar if similar else float("inf"))


def _cube_spills(kernel: Kernel) -> Check:
    return kernel.uses("AIC") & (kernel.load_store_ratio("AIC") >= kernel.limits.spill_ratio)


def _instruction_refills(kernel: Kernel) -> Check:
    # With no refills, npusim writes null for their ticks.
    if kernel.figure("cache.icache_refill_count") <= 0:
        return Check(False)
    return kernel.figure("cache.icache_refill_ticks") > 0


def _grade_refills(kernel: Kernel, finding: Finding, cache: str) -> Finding:
    """Some misses are unavoidable, so refills matter only when they take a real share of the time."""
    share = (kernel.figure(f"cache.{cache}_refill_ticks") / kernel.info("kernel_total_clocks")).value
    if share is None:
        return replace(finding, severity="minor")
    share /= kernel.traced_cores or 1
    finding = with_evidence(finding, f"refills take {percent(share)} of a traced core's clocks")
    return replace(finding, severity="minor") if share < kernel.limits.refill_share else finding


def _grade_data_cache(kernel: Kernel, finding: Finding) -> Finding:
    if _cube_spills(kernel):
        return replace(finding, title="the cube subcore's scalar code spills registers")
    return _grade_refills(kernel, finding, "dcache")


def _read_scalar_overlap(kernel: Kernel, finding: Finding) -> Finding:
    overlap = _with_cube(kernel, "SCALAR")
    finding = with_evidence(finding, str(overlap))
    if kernel.has_cube_back_pressure:
        title = "the scalar pipe is probably only waiting for the cube (low confidence)"
        return replace(
            finding, title=title, remedy=Remedy("Treat the kernel as CUBE bound", Change.LESS_COMPUTE), severity="minor"
        )
    if overlap > kernel.limits.scalar_overlap_high:
        return replace(finding, title="scalar work limits the cube subcore (low confidence)")
    return replace(finding, condition="the trace shows scalar stalls; this overlap does not decide it")


TRIGGERS = (
    Trigger(
        "C1",
        Step.OVERLAP,
        "the cube and vector sides take turns",
        lambda kernel: kernel.is_bound("CUBE") & _cube_and_vector_take_turns(kernel),
        Remedy(
            "Stagger the stages, so that the vector side handles one tile while the cube does the next",
            Change.RESCHEDULE,
        ),
    ),
    Trigger(
        "C2",
        Step.OVERLAP,
        "L1-to-L0 copies do not overlap the cube",
        lambda kernel: kernel.is_bound("CUBE", "MTE1") & (_with_cube(kernel, "MTE1") < kernel.limits.overlap_partial),
        Remedy("Double-buffer L0A and L0B, if they have room", Change.MORE_BUFFERS),
    ),
    Trigger(
        "C3",
        Step.OVERLAP,
        "loads into L1 do not overlap the cube",
        _l1_is_exposed,
        Remedy(
            "Double-buffer L1, if it has room; if it already is, change the tile order. "
            "Change one buffer level at a time, each with its own event ids and one wait per set",
            Change.MORE_BUFFERS,
        ),
    ),
    Trigger(
        "C4",
        Step.BANDWIDTH,
        "loads into L1 are inefficient",
        _inefficient_loads,
        Remedy(
            "Load several tiles per copy, load quantisation scales once for all of K, or use the NZ layout",
            Change.BATCH,
        ),
        refine=_unless_measured("the scalar work comes from issuing many small copies"),
    ),
    Trigger(
        "C5",
        Step.OVERLAP,
        "loads stay dominant although they overlap the cube",
        _poor_tile_order,
        Remedy("Walk the tiles in SWAT order: a window over M, zigzag over N", Change.LESS_TRAFFIC),
        "L1 is already double-buffered and each core has 2 or more tiles",
    ),
    Trigger(
        "C6",
        Step.BANDWIDTH,
        "A may be loaded again for each N tile",
        lambda kernel: kernel.is_dominant("AIC_MTE2"),
        Remedy("Keep A in L1, and confirm the gain on hardware", Change.LESS_TRAFFIC),
        "A is reloaded per N tile, fits L1, and baseM / baseN is about 0.3 or more",
    ),
    Trigger(
        "C7",
        Step.OVERLAP,
        "draining L0C does not overlap the cube",
        _exposed_drain,
        Remedy(
            "Widen the N tile (at least 16 for fp16, 32 for int8), "
            "or use UnitFlag so that draining overlaps the multiply",
            Change.BATCH,
        ),
    ),
    Trigger(
        "C8",
        Step.NEEDLESS_TRANSFERS,
        "the cube's output goes through global memory to reach UB",
        _round_trip,
        Remedy("Send L0C straight to UB (Ascend 950), if it fits", Change.LESS_TRAFFIC),
        refine=_unless_measured("the vector side reads only the cube's output"),
    ),
    Trigger(
        "C9",
        Step.SPILLS,
        "the data cache is refilled",
        lambda kernel: (kernel.figure("cache.dcache_refill_count") > 0) | _cube_spills(kernel),
        FEWER_SPILLS,
        refine=_grade_data_cache,
    ),
    Trigger(
        "C10",
        Step.BOUND,
        "the instruction cache is refilled",
        _instruction_refills,
        Remedy("Prefetch instructions, shrink the hot code and move cold paths out of it", Change.LESS_SCALAR),
        "the misses recur; a first touch cannot be avoided",
        lambda kernel, finding: _grade_refills(kernel, finding, "icache"),
    ),
    Trigger(
        "C11",
        Step.BOUND,
        "the cube subcore's scalar pipe is busy",
        lambda kernel: kernel.scalar_crowds_cube,
        Remedy("Move address and tiling arithmetic out of the loop", Change.LESS_SCALAR),
        refine=_read_scalar_overlap,
    ),
)
