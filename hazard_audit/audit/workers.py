"""Spreads units over the machine's cores. Those of one architecture share much work, so a worker keeps to one."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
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
Costs = Mapping[Unit, int]  # a guess for each
_UNITS_PER_WORKER, _COST_PER_WORKER = 12, 250  # either is worth a process
_MOST_WORKERS = 8
# Past this a worker makes way for a new one. One for kernels stays longer, as it uses most of it again.
_MOST_GROWTH, _MOST_GROWTH_FOR_KERNELS = 250 << 20, 600 << 20
_GOES_ON, _IS_WORN = b"+", b"-"


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _most_workers(jobs: int | None) -> int:
    return jobs or min(_cores(), _MOST_WORKERS)


def _workers_for(units: Costs, jobs: int | None) -> int:
    # What is learnt for files on their own serves their next edit, so that work stays here for longer.
    fewest, cost = (4, 2 * _COST_PER_WORKER) if any(unit.is_alone for unit in units) else (1, _COST_PER_WORKER)
    worth = max(len(units) // _UNITS_PER_WORKER, min(len(units) // fewest, sum(units.values()) // cost))
    return min(_most_workers(jobs), max(worth, 1))


def run_units(
    units: Costs,
    work: Callable[[Unit], _Done],
    sent: type[_Sent],
    jobs: int | None,
    meanwhile: Callable[[], None] | None = None,
    keeps_apart: bool = False,
    more: Callable[[], Costs] = dict,
) -> Iterator[tuple[Unit, _Done | _Sent]]:
    """In any order. What a worker leaves undone when it dies is done here.

    `sent` is the type of what `work` gives in a worker. `more` finds further units while the first are run, and
    `meanwhile` is called if this process would then only wait.
    With `keeps_apart`, even a single job gets a worker, whose memory goes with it.
    """
    needs_workers = _workers_for(units, jobs) > 1 or keeps_apart or (meanwhile and _most_workers(jobs) > 1)
    if not (units and needs_workers and "fork" in multiprocessing.get_all_start_methods()):
        yield from ((unit, work(unit)) for unit in (*units, *more()))
        return
    with closing(_Crew(work, jobs)) as crew:
        crew.add(units)
        crew.add(more())
        if meanwhile:
            meanwhile()
        yield from ((unit, msgspec.msgpack.decode(reply, type=sent)) for unit, reply in crew.replies())
    yield from ((unit, work(unit)) for unit in crew.left)


class _Worker:
    """Serves one architecture. A new process is the cheapest way to let go of what the last one needed."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self.pipe: Connection | None = None
        self._process: BaseProcess | None = None
        self.arch: Arch | None = None

    def take(self, unit: Unit, crew: "list[_Worker]") -> bool:
        """False if the worker cannot be started or has died."""
        try:
            if self.pipe is None or unit.arch != self.arch:
                self.stop()
                context = multiprocessing.get_context("fork")
                self.pipe, theirs = context.Pipe()
                ours = [worker.pipe for worker in crew if worker.pipe]
                process = context.Process(target=_serve, args=(theirs, ours, self._work), daemon=True)
                process.start()
                self._process = process
                theirs.close()
            self.arch = unit.arch
            self.pipe.send(unit)
        except OSError:
            return False
        return True

    def stop(self) -> None:
        if self._process:
            self._process.kill()  # multiprocessing reaps it; waiting for that here would leave a core idle
        if self.pipe:
            self.pipe.close()
        self.pipe = self._process = None


class _Crew:
    def __init__(self, work: Work, jobs: int | None) -> None:
        self._work, self._jobs = work, jobs
        self.left: dict[Unit, int] = {}
        self._queues: dict[Arch, deque[Unit]] = {}
        self._workers: list[_Worker] = []
        self._busy: dict[_Worker, Unit] = {}

    def add(self, units: Costs) -> None:
        self.left |= units
        # The costly ones go first, so that no core is left waiting for one at the end.
        for unit in sorted(units, key=lambda unit: -units[unit].bit_length()):
            self._queues.setdefault(unit.arch, deque()).append(unit)
        while len(self._workers) < _workers_for(self.left, self._jobs):
            self._workers.append(worker := _Worker(self._work))
            self._assign(worker)

    def _share(self, arch: Arch) -> float:
        serving = sum(worker.arch == arch for worker in self._workers)
        return sum(self.left[unit] + 1 for unit in self._queues[arch]) / (1 + serving)

    def _assign(self, worker: _Worker) -> None:
        own = worker.arch and self._queues[worker.arch]
        if (queue := own or self._queues[max(self._queues, key=self._share)]) and worker.take(queue[0], self._workers):
            self._busy[worker] = queue.popleft()

    def replies(self) -> Iterator[tuple[Unit, bytes]]:
        while self._busy:
            ready = wait([worker.pipe for worker in self._busy if worker.pipe])
            for worker, pipe in [(each, each.pipe) for each in self._busy if each.pipe and each.pipe in ready]:
                unit = self._busy.pop(worker)
                try:
                    reply = pipe.recv_bytes()
                except (EOFError, OSError):
                    continue
                if reply.startswith(_IS_WORN):
                    worker.stop()
                self._assign(worker)
                del self.left[unit]
                yield unit, reply[1:]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


def _serve(pipe: Connection, parents_ends: list[Connection], work: Work) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parents_ends:
        end.close()
    at_start = peak_bytes()
    try:
        while True:
            reply = msgspec.msgpack.encode(work(unit := pipe.recv()))
            most = at_start + (_MOST_GROWTH_FOR_KERNELS if unit.is_kernel else _MOST_GROWTH)
            pipe.send_bytes((_IS_WORN if peak_bytes() > most else _GOES_ON) + reply)
    except Exception:
        # The parent is gone, or it will do this unit itself and meet the same error where it can be reported.
        os._exit(0)
