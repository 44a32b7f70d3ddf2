"""How the windows of the replay buffer must change when recordings gain or lose padding."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from hazard_audit.analysis.findings import Location, Recording
from hazard_audit.analysis.setup import REPLAY_SLOTS
from hazard_audit.report.wording import place
from hazard_audit.rewrite.pads import Pad
from hazard_audit.rewrite.patch import CannotEditError
from hazard_audit.rewrite.watch import Observed, Play


class Use(NamedTuple):
    """A call that records or replays."""

    path: str
    line: int
    records: bool


class Shift(NamedTuple):
    start: int
    length: int


def use_of(location: Location, records: bool) -> Use:
    return Use(location.path, location.line or 0, records)


def uses(seen: Observed) -> set[Use]:
    recorders = [*(each.location for each in seen.recordings), *seen.unbounded.values()]
    return {use_of(at, True) for at in recorders} | {use_of(play.location, False) for play in seen.plays}


def is_recorded(seen: Observed, pad: Pad) -> bool:
    """Raises `CannotEditError` if it is not known whether a recording holds the pad."""
    if doubt := seen.doubt_about(pad.instruction):
        raise CannotEditError(doubt)
    return any(pad.is_beside(at) for slots in seen.recordings.values() for held in slots.values() for at in held)


def shifts(seen: Observed, pads: Sequence[Pad], boundaries: Collection[int]) -> dict[Use, Shift]:
    """For each use that changes. No recording may grow across one of `boundaries`."""
    layout = _Layout(seen, pads)
    changed = [each for each in seen.recordings if layout.shift(each) != (0, 0)]
    played = {recording for play in seen.plays for recording, _ in play.slots or ()}
    for recording in changed:
        where = f"the recording at {place(recording.location)}"
        if recording.start < 0:
            raise CannotEditError(f"the start of {where} is not a known constant")
        if recording in seen.interrupted:
            raise CannotEditError(f"{where} holds code of unknown length")
        if recording not in played:
            raise CannotEditError(f"no replay of {where} is in sight")
        for boundary in boundaries:
            if layout.end(recording) > boundary >= min(recording.start + recording.length, REPLAY_SLOTS):
                raise CannotEditError(f"{where} would grow past the {boundary} slots that it can use")
    _require_every_replay_known(seen, changed, layout)

    needed: dict[Use, set[Shift]] = {}
    for recording in seen.recordings:
        needed.setdefault(use_of(recording.location, True), set()).add(layout.shift(recording))
    for play in seen.plays:
        if play.slots:
            needed.setdefault(use_of(play.location, False), set()).add(layout.shift_of_play(play))
    for use, options in sorted(needed.items()):
        if len(options) > 1:
            raise CannotEditError(f"{use.path}:{use.line} serves several recordings, which would differ in length")
    return {use: shift for use, (shift,) in needed.items() if shift != (0, 0)}


def _require_every_replay_known(seen: Observed, changed: Sequence[Recording], layout: "_Layout") -> None:
    slots = {slot for recording in changed for slot in range(recording.start, layout.end(recording))}
    resolved = {(play.location, play.window) for play in seen.plays if play.slots}
    doubts = [
        play.location
        for play in seen.plays
        if play.window is None or ((play.location, play.window) not in resolved and not slots.isdisjoint(play.window))
    ]
    if changed and (doubts := doubts + seen.unfollowed):
        raise CannotEditError(f"the replay at {min(map(place, doubts))} may or may not play the same slots")


class _Layout:
    """The buffer after padding. A recording moves up only if one below it would otherwise run into it."""

    def __init__(self, seen: Observed, pads: Sequence[Pad]) -> None:
        self._widths = {each: self._padded_widths(each, slots, pads) for each, slots in seen.recordings.items()}
        self._starts: dict[Recording, int] = {}
        for recording in sorted(seen.recordings, key=lambda each: each.start):
            below = (each for each in self._starts if each.start >= 0 and each.start + each.length <= recording.start)
            self._starts[recording] = max([recording.start, *map(self.end, below)])

    @staticmethod
    def _padded_widths(recording: Recording, slots: dict[int, set[Location]], pads: Sequence[Pad]) -> list[int]:
        widths = []
        for index in range(recording.length):
            counts = {sum(pad.count for pad in pads if pad.is_beside(location)) for location in slots.get(index, ())}
            if len(counts) > 1:
                raise CannotEditError(f"the recording at {place(recording.location)} would grow on some paths only")
            widths.append(1 + sum(counts))
        return widths

    def end(self, recording: Recording) -> int:
        return self._starts[recording] + sum(self._widths[recording])

    def shift(self, recording: Recording) -> Shift:
        return Shift(self._starts[recording] - recording.start, sum(self._widths[recording]) - recording.length)

    def shift_of_play(self, play: Play) -> Shift:
        slots = play.slots or ()
        starts = [self._starts[recording] + sum(self._widths[recording][:index]) for recording, index in slots]
        widths = [self._widths[recording][index] for recording, index in slots]
        moves = [start - recording.start - index for start, (recording, index) in zip(starts, slots, strict=True)]
        if not any(widths) or any(move != moves[0] + sum(widths[:at]) - at for at, move in enumerate(moves)):
            raise CannotEditError(f"the slots of the replay at {place(play.location)} would no longer be one range")
        return Shift(moves[0], sum(widths) - len(widths))
