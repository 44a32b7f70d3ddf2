"""The kinds of change that a remedy can ask for."""

from enum import Enum


class Change(str, Enum):
    """A change that needs room in UB."""

    DOUBLE_BUFFER = "double_buffering"
    LARGER_TILE = "larger_tile"
