"""How long an outdated audit may go on. To stop it ends its worker, and a new one has to start from nothing."""

_LEAST_SECONDS = 5.0
_LEAST_SECONDS_AT_FIRST = 30.0  # for a document's first audit, whose work the later ones reuse


class Patience:
    def __init__(self) -> None:
        self._restart_seconds = 0.0

    def seconds(self, is_first: bool) -> float:
        return max(_LEAST_SECONDS_AT_FIRST if is_first else _LEAST_SECONDS, self._restart_seconds)

    def note_first(self, seconds: float, was_stopped: bool) -> None:
        """One that was stopped gets longer the next time, or steady typing would never let it end."""
        self._restart_seconds = max(self._restart_seconds, seconds * (2 if was_stopped else 1))
