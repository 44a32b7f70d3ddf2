"""Every limit that the analysis applies, and the user's overrides.

The limits follow the ops-simulator references of Huawei's cannbot-skills. Where those give no number, the
description says "starting value".
"""

import difflib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

from hazard_audit.common.errors import UserError
from hazard_audit.common.files import read_toml

FILE_VERSION = 1
_LARGEST = 1e12


def _limit(value: float, meaning: str) -> float:
    return field(default=value, metadata={"meaning": meaning})


@dataclass(frozen=True)
class Thresholds:
    tier_a_ticks: float = _limit(1, "longest tier A bubble")
    tier_b_ticks: float = _limit(30, "longest tier B bubble")
    tier_c_ticks: float = _limit(500, "longest tier C bubble; longer ones are tier D")
    tier_c_coverage: float = _limit(0.30, "a pipe explains a tier C bubble when busy for more than this share of it")
    tier_d_coverage: float = _limit(0.50, "the same for tier D")
    idle_coverage: float = _limit(0.05, "a pipe that covers at most this share of a bubble counts as idle")
    wait_share: float = _limit(0.10, "a wait explains a bubble if it ends past this share of it (starting value)")
    partner_coverage: float = _limit(0.50, "share of a bubble in which the partner subcore must be busy")
    low_density: float = _limit(0.05, "below this share of idle time, bubbles are not the problem")
    mostly_optimisable: float = _limit(0.50, "from this share of optimisable idle time, the action names a fix")
    bound_busy: float = _limit(0.80, "a pipe that is busy for this share of the launch is the bound")
    least_gain: float = _limit(0.05, "a remedy that cannot save this share of the launch is not given (starting value)")
    short_ticks: float = _limit(3000, "a launch of at most this is mostly latency, too short to tune (starting value)")
    setup_ticks: float = _limit(100, "on hardware, pipes that are busy for at most this only set up (starting value)")

    tile_repeats: float = _limit(3, "fewest repeats that make a loop of tiles")
    periodic_spread: float = _limit(0.05, "periodic: bubble position varies by less than this share of a tile")
    edge_tile_share: float = _limit(0.30, "the first or last tile dominates with more than this share of idle time")
    small_copy_bytes: float = _limit(16384, "a median copy below this is undersized")
    copies_per_tile: float = _limit(20, "more copies per tile than this are undersized")
    jump_share: float = _limit(0.10, "share of jumps that makes scalar code complex (starting value)")
    jump_sites: float = _limit(3, "fewest distinct jumps that make scalar code complex (starting value)")
    bank_conflicts: float = _limit(0.05, "a higher share of UB bank conflicts is pressure")
    thrash_tiles: float = _limit(3, "a cache line that misses in this many tiles is thrashing (starting value)")
    bus_busy: float = _limit(0.50, "bus contention needs MTE2 and MTE3 both busier than this (starting value)")
    bus_slowdown: float = _limit(1.20, "ticks per byte when sharing the bus, against running alone (starting value)")
    tail_idle_ratio: float = _limit(2, "a subcore's final idle time against the others' median (starting value)")
    imbalance: float = _limit(1.3, "largest to smallest core time that is still balanced")
    imbalance_severe: float = _limit(2.0, "a higher ratio is severe")
    imbalance_slight: float = _limit(1.02, "a higher ratio may be an underfilled last round (starting value)")

    overlap_none: float = _limit(0.05, "below this, two pipes do not overlap")
    overlap_partial: float = _limit(0.30, "up to this, overlap is partial")
    overlap_effective: float = _limit(0.60, "up to this, overlap is effective; above, good")

    chip_cores: float = _limit(32, "cores on the chip (Ascend 950)")
    few_cores_share: float = _limit(0.25, "using at most this share of the cores is too few (starting value)")
    core_spread: float = _limit(0.15, "a wider spread of one pipe's utilisation means an outlier core")
    little_work_dominant: float = _limit(0.50, "too little work: the dominant pipe is below this")
    little_work_overlap: float = _limit(0.10, "too little work: every overlap is below this")
    little_work_cube: float = _limit(0.10, "too little work: CUBE is below this")
    no_compute: float = _limit(0.05, "a compute pipe below this utilisation is as good as unused")
    cube_bound: float = _limit(0.80, "CUBE utilisation above this is CUBE bound")
    cube_active: float = _limit(0.40, "from this utilisation, CUBE has real work")
    vector_bound: float = _limit(0.50, "SIMD utilisation above this is VECTOR bound")
    well_above: float = _limit(1.5, "SCALAR or MTE3 against the compute pipe, to be the bound (starting value)")
    low_compute_ratio: float = _limit(0.50, "compute pipe against the dominant one that is low (starting value)")
    pipe_busy: float = _limit(0.50, "a pipe above this utilisation is busy")
    drain_busy: float = _limit(0.20, "FIXP or MTE3 above this utilisation should overlap compute")
    load_headroom: float = _limit(0.70, "a dominant MTE2 below this gains from more rows per iteration")
    back_pressure_overlap: float = _limit(0.20, "scalar/cube overlap below this is back-pressure")
    scalar_overlap_high: float = _limit(0.50, "scalar/compute overlap above this is high")
    spill_ratio: float = _limit(0.30, "from this share of scalar loads and stores, suspect spills")
    scalar_inflated: float = _limit(0.50, "share of all instructions that are AIC scalar ones (starting value)")
    refill_share: float = _limit(0.05, "cache refills below this share of the clocks are minor (starting value)")
    bandwidth_saturated: float = _limit(0.70, "from this share of its peak, a path is at its limit")
    slow_transfer: float = _limit(0.10, "a transfer below this share of the path's peak is very slow (starting value)")
    similar_volume: float = _limit(0.80, "smaller to larger volume that counts as similar (starting value)")
    peak_gbps: float = _limit(196.7, "peak of one path on the Ascend 950")
    peak_mte1_gbps: float = _limit(393.39, "peak of an L1-to-L0 path on the Ascend 950")
    ub_traffic: float = _limit(1.0, "from this many vector loads and stores per operation, UB traffic is excessive")
    load_store_ipc: float = _limit(0.7, "the same, as SIMD_LdStIPC / SIMD_ExecIPC")
    exec_ipc_poor: float = _limit(1.2, "SIMD_ExecIPC below this is poor")
    exec_ipc_moderate: float = _limit(1.5, "up to this it is moderate; above, good")
    vf_scalar_overhead: float = _limit(0.15, "a higher share of auxiliary scalar work in VFs is too much")
    vf_calls_fine: float = _limit(5, "VF calls per core to aim for")
    vf_calls_many: float = _limit(8, "more VF calls per core are too many")
    vf_stall_doubtful: float = _limit(0.10, "from this share of stalls in VFs, the result is inconclusive")
    vf_stall: float = _limit(0.20, "above this share, a VF is latency-bound")
    vf_stall_runs: float = _limit(10, "more runs of stalls per call indicate a serial chain")
    vf_chain_ipc: float = _limit(0.7, "a VF IPC below this supports a serial chain")
    reduction_stores: float = _limit(0.5, "most stores per add in a sum reduction")
    pairwise_length: float = _limit(4, "pairwise adding needs more operations per call than this")
    pairwise_adds: float = _limit(4, "and at least this many adds per in-register sum")

    alignment_bytes: float = _limit(32, "every UB buffer starts on a multiple of this")
    tile_remainder: float = _limit(0.3, "a larger tile must leave a remainder below this share of a tile")


def load_thresholds(path: Path | None = None, assignments: Iterable[str] = ()) -> Thresholds:
    """The defaults, changed by a TOML file and then by `NAME=VALUE` assignments."""
    limits = Thresholds()
    if path is not None:
        values = read_toml(path)
        if (version := values.pop("version", FILE_VERSION)) != FILE_VERSION:
            raise UserError(f"{path}: threshold file version {version!r}; this release reads version {FILE_VERSION}")
        limits = _override(limits, values, str(path))
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        try:
            limits = _override(limits, {name.strip(): float(text)}, "--set")
        except ValueError:
            raise UserError(f"--set {assignment}: expected NAME=NUMBER, such as tier_c_ticks=400") from None
    if not limits.tier_a_ticks <= limits.tier_b_ticks <= limits.tier_c_ticks:
        raise UserError("thresholds: tier_a_ticks, tier_b_ticks and tier_c_ticks must rise in that order")
    if limits.tile_repeats < 3 or min(limits.alignment_bytes, limits.peak_gbps, limits.peak_mte1_gbps) < 1:
        raise UserError("thresholds: tile_repeats must be at least 3, and alignment_bytes and the peaks at least 1")
    return limits


def _override(limits: Thresholds, values: Mapping[str, object], origin: str) -> Thresholds:
    names = [limit.name for limit in fields(limits)]
    for name, value in values.items():
        if name not in names:
            close = difflib.get_close_matches(name, names, n=1)
            hint = f"did you mean {close[0]}?" if close else "`hazard-audit ascend thresholds` lists them"
            raise UserError(f"{origin}: no threshold is named {name!r}; {hint}")
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= _LARGEST:
            raise UserError(f"{origin}: {name} must be a number from 0 to {_LARGEST:g}, not {value!r}")
        limits = replace(limits, **{name: value if value != math.floor(value) else int(value)})
    return limits


def to_toml(limits: Thresholds) -> str:
    """A file that `load_thresholds` reads back."""
    lines = [f"{each.name} = {getattr(limits, each.name)}  # {each.metadata['meaning']}" for each in fields(limits)]
    return "\n".join([f"version = {FILE_VERSION}", *lines])
