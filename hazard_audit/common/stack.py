"""Room for deep recursion."""

import sys
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
# Enough for the limits on nesting and call depth, and within a default stack.
_RECURSION_LIMIT = 6000


def on_deep_stack(work: Callable[[], _Result]) -> _Result:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    return work()


# CPython 3.11 and later keep frames in 16 kB chunks, and map and unmap one whenever a call crosses into it: a fifth of
# an audit's time. A frame that asks for just over 1 MB gets a chunk of 2 MB, and its callees use the rest.
on_deep_stack.__code__ = on_deep_stack.__code__.replace(co_stacksize=1 << 17)
