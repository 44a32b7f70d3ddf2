"""Nearly everything that an audit of C++ allocates is kept, or freed by its reference count."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_has_frozen = [False]  # `gc.get_freeze_count` goes through every frozen object


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            if not _has_frozen[0]:
                # Makes it all old, or the first collection would go through every object.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


def collect_what_is_new() -> None:
    """If the collector is off. What survives lasts, so the next collection need not look at it."""
    if not gc.isenabled():
        gc.collect()
        gc.freeze()
        _has_frozen[0] = True


def collect_all() -> None:
    gc.unfreeze()
    _has_frozen[0] = False
    gc.collect()
