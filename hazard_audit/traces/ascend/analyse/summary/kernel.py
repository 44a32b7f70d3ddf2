"""A summary's figures by meaning: what kind of kernel it is, and which pipe bounds it."""

from dataclasses import dataclass
from functools import cached_property

from hazard_audit.traces.ascend.analyse.summary.logic import Check, Figure, all_of, any_of
from hazard_audit.traces.ascend.model import Summary
from hazard_audit.traces.ascend.thresholds import Thresholds

VECTOR_SUBCORES = ("AIV0", "AIV1")


@dataclass(frozen=True)
class BoundType:
    kind: str | None
    """CUBE, VECTOR, SIMT, MTE2, MTE1, FIXP, SCALAR or MTE3. None if no pipe is the bound, or if that is unknown."""
    text: str
    pipe: str | None = None
    """As the summary names it."""


@dataclass(frozen=True)
class Kernel:
    summary: Summary
    limits: Thresholds

    def figure(self, key: str) -> Figure:
        return Figure(key.partition(".")[2].replace(".", " "), self.summary.values.get(key))

    def info(self, name: str) -> Figure:
        return self.figure(f"kernel_info.{name}")

    def vector(self, name: str) -> Figure:
        return self.figure(f"aiv_vector_instructions.{name}")

    def vf(self, name: str) -> Figure:
        return self.figure(f"simd_vf_metrics.{name}")

    def overlap(self, first: str, second: str) -> Figure:
        return self.figure(f"pipeline_overlap.{first}_vs_{second}")

    def load_store_ratio(self, subcore: str) -> Figure:
        stated, loads, stores, total = (
            self.figure(f"scalar_instructions.{subcore}.{name}")
            for name in ("load_store_ratio", "load_count", "store_count", "total_count")
        )
        return Figure(stated.name, ((loads + stores) / total).value) if stated.value is None else stated

    @cached_property
    def pipes(self) -> list[str]:
        return self.summary.names_under("pipe_utilization")

    def utilisation(self, pipe: str) -> Figure:
        """A pipe that the section leaves out was idle. That is the one case where absent means zero."""
        is_idle = self.pipes and pipe not in self.pipes
        return Figure(f"{pipe} utilisation", 0 if is_idle else self.summary.values.get(f"pipe_utilization.{pipe}.mean"))

    def core_spread(self, pipe: str) -> float | None:
        values = self.summary.per_core.get(pipe) or [
            value
            for end in ("min", "max")
            if (value := self.summary.values.get(f"pipe_utilization.{pipe}.{end}")) is not None
        ]
        return round(max(values) - min(values), 9) if len(values) > 1 else None

    def highest(self, *pipes: str) -> Figure:
        figures = [self.utilisation(pipe) for pipe in pipes]
        return max(figures, key=lambda figure: 2 if figure.value is None else figure.value)

    def on_vector_side(self, pipe: str) -> Figure:
        return self.highest(*(f"{subcore}_{pipe}" for subcore in VECTOR_SUBCORES))

    @cached_property
    def dominant(self) -> str | None:
        if self.summary.dominant or not self.pipes or self.highest(*self.pipes).value is None:
            return self.summary.dominant
        return max(self.pipes, key=lambda pipe: self.utilisation(pipe).value or 0)

    @property
    def dominant_utilisation(self) -> Figure:
        stated = self.figure("top_level_diagnosis.dominant_pipeline_util")
        return self.utilisation(self.dominant) if stated.value is None and self.dominant else stated

    def is_dominant(self, *pipes: str) -> Check:
        if self.dominant is None:
            return Check(None, ("dominant_pipeline",))
        return Check(self.dominant in pipes, (f"{self.dominant} is dominant",))

    def is_high(self, pipe: str) -> Check:
        return self.is_dominant(pipe) | (self.utilisation(pipe) > self.limits.pipe_busy)

    def uses(self, subcore: str) -> Check:
        if self.pipes:
            return Check(any(pipe.startswith(subcore) for pipe in self.pipes))
        is_named = subcore in self.summary.names_under("scalar_instructions") or subcore in (self.dominant or "")
        return Check(True) if is_named else Check(None, ("pipe_utilization",))

    @property
    def traced_cores(self) -> int | None:
        if self.summary.per_core:
            return max(map(len, self.summary.per_core.values())) or None
        return 1 if self.info("ai_core_active").value == 1 else None

    @property
    def imbalance(self) -> Figure:
        stated = self.figure("top_level_diagnosis.imbalance_ratio")
        if stated.value == 1 and self.traced_cores == 1:
            return Figure("imbalance_ratio from more than one traced core", None)
        return stated

    @property
    def uses_cube(self) -> Check:
        return (self.utilisation("AIC_CUBE") > 0).silently()

    @property
    def has_idle_vector_units(self) -> Check:
        return all_of(self.on_vector_side(unit) < self.limits.no_compute for unit in ("SIMD", "SIMT"))

    @property
    def is_copy_only(self) -> Check:
        return (self.has_idle_vector_units & ~self.uses_cube).silently()

    @property
    def is_simt(self) -> Check:
        simd, simt = self.on_vector_side("SIMD"), self.on_vector_side("SIMT")
        return ((simt >= self.limits.no_compute) & (simd < self.limits.no_compute)).silently()

    def compute_pipe(self, subcore: str) -> Figure:
        return self.utilisation("AIC_CUBE") if subcore == "AIC" else self.highest(f"{subcore}_SIMD", f"{subcore}_SIMT")

    def is_well_above_compute(self, pipe: str) -> Check:
        compute = self.compute_pipe(pipe.partition("_")[0])
        return (
            self.utilisation(pipe) > 0
            if compute.value == 0
            else self.utilisation(pipe) / compute >= self.limits.well_above
        )

    @property
    def scalar_crowds_cube(self) -> Check:
        no_spill = self.load_store_ratio("AIC") < self.limits.spill_ratio
        return self.is_high("AIC_SCALAR") & no_spill & (self.utilisation("AIC_CUBE") >= self.limits.cube_active)

    @property
    def has_cube_back_pressure(self) -> Check:
        return self.scalar_crowds_cube & (self.overlap("AIC_SCALAR", "AIC_CUBE") < self.limits.back_pressure_overlap)

    @cached_property
    def bound(self) -> BoundType:
        cube, simd = self.utilisation("AIC_CUBE"), self.on_vector_side("SIMD")
        if cube > self.limits.cube_bound:
            return BoundType("CUBE", f"CUBE bound ({cube})", "AIC_CUBE")
        if simd > self.limits.vector_bound:
            return BoundType("VECTOR", f"VECTOR bound ({simd})", simd.name.split()[0])
        if self.dominant is None:
            return BoundType(None, "bound type unknown")
        kind = self.dominant.partition("_")[2]
        share = Figure(f"{self.dominant} utilisation", self.dominant_utilisation.value)
        if kind == "SCALAR" and self.has_cube_back_pressure:
            return BoundType("CUBE", f"probably CUBE bound, with the scalar pipe held back by it ({cube})", "AIC_CUBE")
        is_bound = kind in ("SCALAR", "MTE3") and self.is_well_above_compute(self.dominant)
        if kind in ("SIMT", "MTE2", "MTE1", "FIXP") or is_bound:
            return BoundType(kind, f"{kind} bound ({share})", self.dominant)
        return BoundType(None, f"{kind} dominant, {'not saturated' if self.pipes else 'bound type unknown'} ({share})")

    def is_bound(self, *kinds: str) -> Check:
        if self.bound.kind is None and (not self.pipes or self.dominant is None):
            return Check(None, ("pipe_utilization",))
        return Check(self.bound.kind in kinds, (f"{self.bound.kind} bound",))

    @cached_property
    def paths(self) -> list[str]:
        return self.summary.names_under("bandwidth")

    def peak_gbps(self, path: str) -> float:
        return self.limits.peak_mte1_gbps if "_MTE1_" in path else self.limits.peak_gbps

    def path_utilisation(self, path: str) -> Figure:
        stated = self.figure(f"bandwidth.{path}.bandwidth_utilization")
        derived = self.figure(f"bandwidth.{path}.total_gbps") / Figure("peak", self.peak_gbps(path))
        return Figure(stated.name, derived.value) if stated.value is None else stated

    def has_slow_transfers(self, path: str) -> Check:
        """The average of a single transfer says nothing."""
        if self.paths and path not in self.paths:
            return Check(False)
        is_slow = self.figure(f"bandwidth.{path}.avg_transaction_gbps") < round(
            self.limits.slow_transfer * self.peak_gbps(path), 9
        )
        return is_slow & (self.figure(f"bandwidth.{path}.transaction_count") > 1).silently()

    @property
    def uses_vector_side(self) -> Check:
        return any_of(self.uses(subcore) for subcore in VECTOR_SUBCORES)
