"""Bounds what a worker keeps from one kernel to the next. An audit runs with the garbage collector off."""

import gc
import sys
from collections.abc import Iterable

from hazard_audit.analysis import conditions
from hazard_audit.analysis.summary import Summary
from hazard_audit.source.preprocess.kernel_memo import KernelMemo
from hazard_audit.source.syntax.excerpts import LOOP

# Blocks of memory, of which a million take about 110 MB. A kernel with many loops needs over three million itself.
_MOST_KEPT, _MOST_KEPT_BESIDE_MANY_LOOPS = 3_700_000, 1_500_000
_MOST_WITHIN_A_KERNEL = 4_000_000
_MANY_LOOPS = 100
_SHARE_WITHOUT_WALKS = 0.9  # with less room than that left, they would have to be dropped again at once
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


class Allowance:
    """For what is learnt of the library from now on."""

    def __init__(self) -> None:
        self._blocks_at_start = sys.getallocatedblocks()

    @property
    def _kept(self) -> int:
        return sys.getallocatedblocks() - self._blocks_at_start

    def make_room(self, results: KernelMemo, texts: Iterable[bytes]) -> bool:
        """For the kernel that has these files. False if all of the results have to go."""
        is_large = sum(len(LOOP.findall(text)) for text in texts) > _MANY_LOOPS
        most = _MOST_KEPT_BESIDE_MANY_LOOPS if is_large else _MOST_KEPT
        new_objects, collections, _ = gc.get_count()
        if new_objects <= _OBJECTS_BETWEEN_COLLECTIONS and not collections and not is_large:
            return True
        conditions.sweep()
        gc.collect(1)  # what has survived this before is the library's, and is not looked at again
        if self._kept < most:
            return True
        _drop_walks(results)
        return self._kept < _SHARE_WITHOUT_WALKS * most

    def tidy(self, results: KernelMemo) -> None:
        """Within a kernel, while no result is being computed. What survives is looked at again after it."""
        if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
            if self._kept > _MOST_WITHIN_A_KERNEL:
                _drop_walks(results)
            gc.collect(0)


def _drop_walks(results: KernelMemo) -> None:
    """Those of single routines are most of what is kept, and are seldom needed again."""
    results.drop(lambda result: type(result) is Summary)
    conditions.sweep()
