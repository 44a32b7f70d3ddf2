"""Figures derived from a summary, each with how to read it, and notes on kernels that need special care."""

from collections.abc import Iterator
from dataclasses import dataclass

from hazard_audit.common.text import counted
from hazard_audit.traces.ascend.analyse.summary.kernel import Kernel
from hazard_audit.traces.ascend.analyse.summary.logic import Figure
from hazard_audit.traces.ascend.thresholds import Thresholds


@dataclass(frozen=True)
class Metric:
    name: str
    value: float
    reading: str = ""


def derive_metrics(kernel: Kernel, mhz: float) -> list[Metric]:
    """Those whose inputs are known."""
    groups = (_totals(kernel, mhz), _pipes(kernel), _overlaps(kernel), _bandwidth(kernel), _vector(kernel))
    return [Metric(name, value, reading) for group in groups for name, value, reading in group if value is not None]


_Rows = Iterator[tuple[str, float | None, str]]


def _band(figure: Figure, *bands: tuple[float, str], above: str) -> str:
    """The name of the first band whose limit the figure does not pass."""
    return next((name for limit, name in bands if figure <= limit), above)


def _totals(kernel: Kernel, mhz: float) -> _Rows:
    limits, clocks = kernel.limits, kernel.summary.total_clocks
    yield "duration_us", round(clocks / mhz, 6) if clocks else None, "compare with msprof's task duration"
    balance = _band(kernel.imbalance, (limits.imbalance, "balanced"), (limits.imbalance_severe, "mild"), above="severe")
    yield "span_imbalance", kernel.imbalance.value, balance
    if kernel.dominant:
        compute = kernel.compute_pipe(kernel.dominant.partition("_")[0])
        ratio = compute / kernel.dominant_utilisation
        yield "compute_ratio", ratio.value, "other pipes crowd out compute" if ratio < limits.low_compute_ratio else ""


def _pipes(kernel: Kernel) -> _Rows:
    clocks = kernel.summary.total_clocks
    for pipe in kernel.pipes:
        mean, spread = kernel.utilisation(pipe).value, kernel.core_spread(pipe)
        yield f"busy_ticks.{pipe}", round(mean * clocks) if mean is not None and clocks else None, ""
        yield (
            f"core_spread.{pipe}",
            spread,
            "one core is an outlier" if (spread or 0) > kernel.limits.core_spread else "",
        )


def _overlap_band(overlap: Figure, limits: Thresholds) -> str:
    if overlap < limits.overlap_none:
        return "none"
    return _band(overlap, (limits.overlap_partial, "partial"), (limits.overlap_effective, "effective"), above="good")


def _overlaps(kernel: Kernel) -> _Rows:
    for name in kernel.summary.names_under("pipeline_overlap"):
        overlap = kernel.figure(f"pipeline_overlap.{name}")
        reading = _overlap_band(overlap, kernel.limits)
        if kernel.is_copy_only and name.endswith("_VEC"):
            reading = "says nothing in a copy-only kernel"
        yield f"overlap.{name}", overlap.value, reading


def _bandwidth(kernel: Kernel) -> _Rows:
    for path in kernel.paths:
        share = kernel.path_utilisation(path)
        pipe = "_".join(path.replace("FIXPIPE", "FIXP").split("_")[:2])
        reading = "inefficient transfers" if kernel.utilisation(pipe) > kernel.limits.pipe_busy else ""
        is_saturated = share >= kernel.limits.bandwidth_saturated
        yield f"bandwidth_share.{path}", share.value, "at the bandwidth limit" if is_saturated else reading


def _vector(kernel: Kernel) -> _Rows:
    limits = kernel.limits
    ipc, calls, stalls = kernel.vector("SIMD_ExecIPC"), kernel.vf("vf_executions_per_core"), kernel.vf("vf_stall_ratio")
    rate = "poor" if ipc < limits.exec_ipc_poor else _band(ipc, (limits.exec_ipc_moderate, "moderate"), above="good")
    yield "simd_exec_ipc", ipc.value, rate
    count = _band(calls, (limits.vf_calls_fine, "fine"), (limits.vf_calls_many, "inconclusive"), above="too many")
    yield "vf_calls_per_core", calls.value, count
    latency = _band(stalls, (limits.vf_stall, "inconclusive"), above="latency-bound")
    yield "vf_stall_share", stalls.value, "fine" if stalls < limits.vf_stall_doubtful else latency
    runs = _stall_runs(kernel)
    yield "vf_stall_runs_per_call", runs.value, "a serial chain" if runs > limits.vf_stall_runs else ""


def _stall_runs(kernel: Kernel) -> Figure:
    return kernel.vf("vf_stall_event_count") / kernel.vf("vf_total_executions")


def special_notes(kernel: Kernel) -> Iterator[str]:
    limits = kernel.limits
    if kernel.is_copy_only:
        yield (
            f"Copy-only kernel ({kernel.on_vector_side('MTE2')}, {kernel.on_vector_side('MTE3')}): overlaps with "
            "the vector pipe say nothing. Judge a change by total clocks alone; utilisation may rise after a good one."
        )
    if kernel.on_vector_side("SIMT") >= limits.no_compute:
        branches = kernel.vector("SIMT_BranchIPC")
        hint = "" if branches.value is None else f" A low branch rate hints at divergence ({branches})."
        yield f"SIMT kernel: its time is not in the SIMD figures, but the RVEC counts include it.{hint}"
    active, traced = kernel.info("ai_core_active").value, kernel.traced_cores
    if traced and active and (traced < active or active == 1):
        yield (
            f"Possibly partly traced: the figures cover {counted(traced, 'core')}, and ai_core_active is {active:g}. "
            "Imbalance, and gains from sharing between cores, may be understated."
        )
    is_doubtful = kernel.vf("vf_stall_ratio").between(limits.vf_stall_doubtful, limits.vf_stall)
    if is_doubtful & (_stall_runs(kernel) > limits.vf_stall_runs):
        yield "The VF stall ratio is inconclusive, but the many runs of stalls per call point to a serial chain."
