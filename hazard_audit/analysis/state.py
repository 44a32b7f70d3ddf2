"""What one Tensix thread has to remember between two instructions, as far as spacing goes."""

from msgspec import Struct

from hazard_audit.analysis.checks.macro_pipeline import Pipeline
from hazard_audit.analysis.constants import Constants
from hazard_audit.analysis.effects import Effects
from hazard_audit.analysis.findings import Recording
from hazard_audit.analysis.rows import Pending
from hazard_audit.analysis.setup import Setup


class Recorder(Struct, frozen=True, cache_hash=True):
    """A recording in progress. Its `length` is None if unknown: every instruction may or may not be part of it."""

    replay: Effects
    length: int | None
    executes: bool
    recording: Recording
    slots: tuple[Effects | None, ...] = ()
    is_counted: bool = True  # False once it has gone round a loop that is not unrolled

    @classmethod
    def started_by(cls, replay: Effects, length: int | None, executes: bool) -> "Recorder":
        start = replay.operand("start_idx")
        recording = Recording(start if isinstance(start, int) else -1, length or 0, replay.location)
        return cls(replay, length, executes, recording)


class State(Struct, frozen=True, cache_hash=True):
    pending: tuple[Pending, ...] = ()
    setup: Setup = Setup()
    known: Constants = Constants()
    recorder: Recorder | None = None
    pipeline: Pipeline | None = None
    blind_slots: int = 0  # left in the reach of a macro whose configuration is unknown
