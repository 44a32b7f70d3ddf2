"""Takes back an evaluation that rested on a wrong guess."""

from hazard_audit.source.evaluate.frame import Frame, Target


class Attempt:
    """From the current point. `others` are targets that the frame does not list."""

    def __init__(self, frame: Frame, *others: Target) -> None:
        self._frame, self._cleanups = frame, len(frame.cleanups)
        self.start, self.checkpoint = frame.here(), frame.flow.checkpoint()
        self.start.store = dict(frame.store)
        self._arrived = {target: len(target.arrivals) for target in (*others, *frame.targets.values())}

    @property
    def is_silent(self) -> bool:
        return self._frame.flow.emitted == self.checkpoint.emitted

    @property
    def has_departures(self) -> bool:
        """Whether a path has left by `return`, `break` or the like, for one of the frame's targets."""
        return any(len(each.arrivals) > self._arrived[each] for each in self._frame.targets.values())

    def undo(self) -> None:
        self._frame.flow.roll_back(self.checkpoint)
        self._frame.go_to(self.start)
        del self._frame.cleanups[self._cleanups :]
        for target, length in self._arrived.items():
            del target.arrivals[length:]
