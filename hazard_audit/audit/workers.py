"""Spreads units over the machine's cores. Those of one architecture share much work, so a worker keeps to one."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import TypeVar

import msgspec

from hazard_audit.audit.units import Unit
from hazard_audit.common.memory import peak_bytes
from hazard_audit.isa.arch import Arch

_Done = TypeVar("_Done")
_Sent = TypeVar("_Sent")
Work = Callable[[Unit], object]
_UNITS_PER_WORKER, _COST_PER_WORKER = 12, 250  # either is worth a process
_MOST_WORKERS = 8
# Past this a worker makes way for a new one. One for kernels stays longer, as it uses most of it again.
_MOST_GROWTH, _MOST_GROWTH_FOR_KERNELS = 250 << 20, 600 << 20
_GOES_ON, _IS_WORN = b"+", b"-"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_units(
    units: Mapping[Unit, int],
    work: Callable[[Unit], _Done],
    sent: type[_Sent],
    jobs: int | None,
    meanwhile: Callable[[], None] | None = None,
    keeps_apart: bool = False,
) -> Iterator[tuple[Unit, _Done | _Sent]]:
    """In any order; `units` guesses the cost of each. What a worker leaves undone when it dies is done here.

    `sent` is the type of what `work` gives in a worker. `meanwhile` is called if this process would only wait.
    With `keeps_apart`, even a single job gets a worker, whose memory goes with it.
    """
    # What is learnt for files on their own serves their next edit, so that work stays here for longer.
    fewest, cost = (4, 2 * _COST_PER_WORKER) if any(unit.is_alone for unit in units) else (1, _COST_PER_WORKER)
    worth = max(len(units) // _UNITS_PER_WORKER, min(len(units) // fewest, sum(units.values()) // cost))
    most = jobs or min(_cores(), _MOST_WORKERS)
    count = min(most, max(worth, 1))
    left = dict.fromkeys(units)
    needs_workers = count > 1 or keeps_apart or (meanwhile and most > 1)
    if units and needs_workers and "fork" in multiprocessing.get_all_start_methods():
        for unit, result in _in_parallel(list(units), list(units.values()), work, sent, count, meanwhile):
            del left[unit]
            yield unit, result
    for unit in left:
        yield unit, work(unit)


class _Worker:
    """Serves one architecture. A new process is the cheapest way to let go of what the last one needed."""

    def __init__(self, units: Sequence[Unit], work: Work) -> None:
        self._units, self._work = units, work
        self.queue: deque[int] = deque()
        self.pipe: Connection | None = None
        self._process: BaseProcess | None = None
        self.index = -1

    def take(self, index: int, crew: "list[_Worker]") -> bool:
        """False if the worker cannot be started or has died."""
        try:
            if self.pipe is None or self._units[index].arch != self._units[self.index].arch:
                self.stop()
                context = multiprocessing.get_context("fork")
                self.pipe, theirs = context.Pipe()
                ours = [worker.pipe for worker in crew if worker.pipe]
                process = context.Process(target=_serve, args=(theirs, ours, self._units, self._work), daemon=True)
                process.start()
                self._process = process
                theirs.close()
            self.index = index
            self.pipe.send(index)
        except OSError:
            return False
        return True

    def stop(self) -> None:
        if self._process:
            self._process.kill()  # multiprocessing reaps it; waiting for that here would leave a core idle
        if self.pipe:
            self.pipe.close()
        self.pipe = self._process = None


def _in_parallel(
    units: Sequence[Unit],
    costs: Sequence[int],
    work: Work,
    sent: type[_Sent],
    count: int,
    meanwhile: Callable[[], None] | None,
) -> Iterator[tuple[Unit, _Sent]]:
    queues: dict[Arch, deque[int]] = {unit.arch: deque() for unit in units}
    # The costly ones go first, so that no core is left waiting for one at the end.
    for index in sorted(range(len(units)), key=lambda index: -costs[index].bit_length()):
        queues[units[index].arch].append(index)
    crew = [_Worker(units, work) for _ in range(count)]

    def share(queue: deque[int]) -> float:
        return sum(costs[index] + 1 for index in queue) / (1 + sum(worker.queue is queue for worker in crew))

    def assign(worker: _Worker) -> bool:
        worker.queue = worker.queue or max(queues.values(), key=share)
        return bool(worker.queue) and worker.take(worker.queue.popleft(), crew)

    try:
        busy = [worker for worker in crew if assign(worker)]
        if meanwhile:
            meanwhile()
        while busy:
            ready = wait([worker.pipe for worker in busy if worker.pipe])
            for worker, pipe in [(each, each.pipe) for each in busy if each.pipe and each.pipe in ready]:
                unit = units[worker.index]
                try:
                    reply = pipe.recv_bytes()
                except (EOFError, OSError):
                    busy.remove(worker)
                    continue
                if reply.startswith(_IS_WORN):
                    worker.stop()
                if not assign(worker):
                    busy.remove(worker)
                yield unit, msgspec.msgpack.decode(reply[1:], type=sent)
    finally:
        for worker in crew:
            worker.stop()


def _serve(pipe: Connection, parents_ends: list[Connection], units: Sequence[Unit], work: Work) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parents_ends:
        end.close()
    at_start = peak_bytes()
    try:
        while True:
            reply = msgspec.msgpack.encode(work(unit := units[pipe.recv()]))
            most = at_start + (_MOST_GROWTH_FOR_KERNELS if unit.is_kernel else _MOST_GROWTH)
            pipe.send_bytes((_IS_WORN if peak_bytes() > most else _GOES_ON) + reply)
    except Exception:
        # The parent is gone, or it will do this unit itself and meet the same error where it can be reported.
        os._exit(0)
