"""The kinds of change that a remedy can ask for: which pipes each relieves, and which undo each other."""

from enum import Enum

from hazard_audit.traces.ascend.pipes import COMPUTE, DMA, Pipe


class Change(str, Enum):
    DOUBLE_BUFFER = "double_buffering"
    LARGER_TILE = "larger_tile"
    MORE_BUFFERS = "more_buffers"
    """In L1, L0 or the workspace, or more than two: the size of UB does not decide whether they fit."""
    BATCH = "batch"
    """More data per copy or per instruction, likewise."""
    SMALLER_TILE = "smaller_tile"
    RESCHEDULE = "reschedule"
    OVERLAP_COPIES = "overlap_copies"
    STAGGER_COPIES = "stagger_copies"
    LESS_TRAFFIC = "less_traffic"
    LESS_SCALAR = "less_scalar"
    LESS_COMPUTE = "less_compute"
    BALANCE = "balance"
    OTHER_LAUNCH = "other_launch"
    """More cores or more work. The launch that was recorded does not bound the gain."""


IN_UB = (Change.DOUBLE_BUFFER, Change.LARGER_TILE)
BUFFERING = frozenset({Change.DOUBLE_BUFFER, Change.MORE_BUFFERS, Change.OVERLAP_COPIES})
OPPOSITES = (
    (frozenset({Change.LARGER_TILE, Change.BATCH}), frozenset({Change.SMALLER_TILE})),
    (frozenset({Change.OVERLAP_COPIES}), frozenset({Change.STAGGER_COPIES})),
)
RELIEVES: dict[Change, tuple[Pipe, ...]] = {
    Change.LARGER_TILE: (*DMA, Pipe.SCALAR),
    Change.BATCH: (*DMA, Pipe.SCALAR),
    Change.STAGGER_COPIES: DMA,
    Change.LESS_TRAFFIC: DMA,
    Change.LESS_SCALAR: (Pipe.SCALAR,),
    Change.LESS_COMPUTE: COMPUTE,
}
"""The pipes that have less to do afterwards. The other changes only move work in time."""


def in_sentence(remedy: str) -> str:
    return remedy[0].lower() + remedy[1:]
