"""Whether double buffering or a larger tile fits UB, from sizes that only the user knows."""

from dataclasses import dataclass

from hazard_audit.traces.ascend.analyse.changes import IN_UB, Change, in_sentence
from hazard_audit.traces.ascend.thresholds import Thresholds
from hazard_audit.traces.findings import Remedy


@dataclass(frozen=True)
class Sizes:
    """Each field is the command-line option of the same name."""

    ub_bytes: int | None = None
    tile_elements: int | None = None
    element_bytes: int | None = None
    queues: int | None = None
    buffers: int | None = None
    total_elements: int | None = None
    larger_tile: int | None = None


@dataclass(frozen=True)
class Fit:
    fits: bool | None
    """None: not checked, and `detail` names the options to give."""
    detail: str


@dataclass(frozen=True)
class Feasibility:
    fit: dict[Change, Fit]
    buffers: int | None

    def adapt(self, remedy: Remedy) -> Remedy:
        """The remedy with what is known of its fit, or what to do instead when it does not fit."""
        if remedy.change not in IN_UB:
            return remedy
        if remedy.change is Change.DOUBLE_BUFFER and (self.buffers or 1) > 1:
            return Remedy(
                f"With {self.buffers} buffers already, change the schedule: match each EnQue with its DeQue, "
                "and start the next copy before computing",
                Change.RESCHEDULE,
            )
        fit = self.fit[Change(remedy.change)]
        if fit.fits is None:
            return Remedy(f"{remedy.text} (fit in UB not checked)", remedy.change)
        if fit.fits:
            return Remedy(f"{remedy.text} (it fits: {fit.detail})", remedy.change)
        if remedy.change is Change.DOUBLE_BUFFER:
            return Remedy(f"Resize the tile ({fit.detail}), then {in_sentence(remedy.text)}", Change.SMALLER_TILE)
        return Remedy(f"Batch the copies and loop steps as far as UB allows ({fit.detail})", Change.BATCH)


def check_feasibility(sizes: Sizes, limits: Thresholds) -> Feasibility:
    ub, tile, width, queues = sizes.ub_bytes, sizes.tile_elements, sizes.element_bytes, sizes.queues
    if ub is None or tile is None or width is None or queues is None:
        needed = {"--ub-bytes": ub, "--tile-elements": tile, "--element-bytes": width, "--queues": queues}
        missing = Fit(None, ", ".join(option for option, value in needed.items() if value is None))
        return Feasibility(dict.fromkeys(IN_UB, missing), sizes.buffers)

    alignment = int(limits.alignment_bytes)

    def fit(elements: int, buffers: int) -> Fit:
        needed = buffers * elements * width * queues
        claim = f"{buffers} x {queues} buffers of {elements:,} elements take {needed:,} of {ub:,} bytes"
        largest = ub // (buffers * queues) // width
        largest = next((n for n in range(largest, 0, -1)[:alignment] if n * width % alignment == 0), 0)
        if needed > ub:
            return Fit(False, f"{claim}; " + (f"use at most {largest:,} elements" if largest else "use fewer queues"))
        if elements * width % alignment:
            return Fit(False, f"a tile of {elements * width:,} bytes is not a multiple of {alignment}; pad it")
        return Fit(True, claim)

    # Unless the user says otherwise, a larger tile must leave room for a second buffer.
    larger_tile = sizes.larger_tile or 2 * tile
    larger = fit(larger_tile, sizes.buffers or 2)
    if larger.fits:
        larger = _check_remainder(larger, larger_tile, sizes.total_elements, limits)
    return Feasibility({Change.DOUBLE_BUFFER: fit(tile, 2), Change.LARGER_TILE: larger}, sizes.buffers)


def _check_remainder(fit: Fit, tile: int, total: int | None, limits: Thresholds) -> Fit:
    if total is None:
        return Fit(True, f"{fit.detail}; the remainder is not checked without --total-elements")
    if tile > total:
        return Fit(False, f"{tile:,} elements are more than the {total:,} that a core has")
    if total % tile / tile >= limits.tile_remainder:
        return Fit(False, f"tiles of {tile:,} leave a remainder of {total % tile:,}; choose a divisor of {total:,}")
    return fit
