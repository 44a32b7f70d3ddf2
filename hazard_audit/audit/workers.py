"""Spreads units over the machine's cores. Neighbours share most of their work, so each takes a stretch."""

import gc
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait

import msgspec

from hazard_audit.audit.units import Unit, UnitResult

Work = Callable[[Unit], UnitResult]
_UNITS_PER_WORKER = 12
_MOST_WORKERS = 8


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def run_units(units: Sequence[Unit], work: Work, jobs: int | None) -> Iterator[tuple[Unit, UnitResult]]:
    """In any order. What a worker leaves undone when it dies is done here."""
    count = min(jobs or min(_cores(), _MOST_WORKERS), len(units) // _UNITS_PER_WORKER)
    left = dict.fromkeys(units)
    collecting = gc.isenabled()
    gc.disable()  # nearly everything that is allocated is kept; the auditor collects when it drops something
    gc.freeze()
    try:
        if count > 1 and "fork" in multiprocessing.get_all_start_methods():
            for unit, result in _in_parallel(units, work, count):
                del left[unit]
                yield unit, result
        for unit in left:
            yield unit, work(unit)
    finally:
        gc.unfreeze()
        if collecting:
            gc.enable()


def _in_parallel(units: Sequence[Unit], work: Work, count: int) -> Iterator[tuple[Unit, UnitResult]]:
    context = multiprocessing.get_context("fork")
    stretches: dict[Connection, deque[int]] = {}
    processes = []
    try:
        for index in range(count):
            ours, theirs = context.Pipe()
            stretch = range(len(units) * index // count, len(units) * (index + 1) // count)
            # Neighbours work towards each other, so that the one who ends early goes on with related files.
            stretches[ours] = deque(reversed(stretch) if index % 2 else stretch)
            process = context.Process(target=_serve, args=(theirs, list(stretches), units, work), daemon=True)
            try:
                process.start()
            except OSError:
                return
            processes.append(process)
            theirs.close()
        busy = {pipe: first for pipe in stretches if (first := _assign(pipe, stretches)) is not None}
        while busy:
            ready = wait(list(busy))
            for pipe in [each for each in busy if each in ready]:
                index = busy.pop(pipe)
                try:
                    reply = pipe.recv_bytes()
                except (EOFError, OSError):
                    continue
                if (following := _assign(pipe, stretches)) is not None:
                    busy[pipe] = following
                yield units[index], msgspec.msgpack.decode(reply, type=UnitResult)
    finally:
        for process in processes:
            process.kill()
            process.join()
        for pipe in stretches:
            pipe.close()


def _assign(pipe: Connection, stretches: dict[Connection, deque[int]]) -> int | None:
    longest = max(stretches.values(), key=len)
    if not longest:
        return None
    index = stretches[pipe].popleft() if stretches[pipe] else longest.pop()
    try:
        pipe.send(index)
    except OSError:
        return None
    return index


def _serve(pipe: Connection, parents_ends: list[Connection], units: Sequence[Unit], work: Work) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in parents_ends:
        end.close()
    try:
        while True:
            pipe.send_bytes(msgspec.msgpack.encode(work(units[pipe.recv()])))
    except Exception:
        # The parent is gone, or it will do this unit itself and meet the same error where it can be reported.
        os._exit(0)
