"""Bounds what a worker keeps from one kernel to the next. An audit runs with the garbage collector off."""

import gc
import sys

from hazard_audit.analysis import conditions
from hazard_audit.analysis.summary import Summary
from hazard_audit.source.preprocess.kernel_memo import KernelMemo

# Blocks of memory. A million take about 110 MB, and the largest kernels need three more while they are audited.
_MOST_KEPT, _MOST_KEPT_WITHOUT_WALKS = 3_900_000, 3_400_000
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


def collect_within_a_kernel() -> None:
    """What survives is looked at once more, after the kernel."""
    if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
        gc.collect(0)


class Allowance:
    """For what is learnt of the library from now on."""

    def __init__(self) -> None:
        self._blocks_at_start = sys.getallocatedblocks()

    @property
    def _kept(self) -> int:
        return sys.getallocatedblocks() - self._blocks_at_start

    def make_room(self, results: KernelMemo) -> bool:
        """Between kernels. False if all of the results have to go."""
        new_objects, collections, _ = gc.get_count()
        if new_objects <= _OBJECTS_BETWEEN_COLLECTIONS and not collections:
            return True
        conditions.sweep()
        gc.collect(1)  # what has survived this before is the library's, and is not looked at again
        if self._kept < _MOST_KEPT:
            return True
        # The walks of single routines are most of it, and are seldom needed again.
        results.drop(lambda result: type(result) is Summary)
        conditions.sweep()
        return self._kept < _MOST_KEPT_WITHOUT_WALKS
