"""Work through many transcripts on every core."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from jouet.base import user_wrappers
from jouet.base.errors import Failed

Item = TypeVar("Item")
Answer = TypeVar("Answer")

FEWEST_FOR_A_POOL = 8
BATCHES_PER_CORE = 32
# These two bound the answers that wait in memory for a caller who is slower than the workers.
LARGEST_BATCH = 16
BATCHES_AHEAD_PER_CORE = 8


def cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def each(work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[Answer]:
    """`map`, in order. `work`, the items and the answers must be ones that pickle takes."""
    workers = min(cores(), len(items))
    if len(items) < FEWEST_FOR_A_POOL or workers == 1:
        yield from map(work, items)
        return
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    others = set(active_children())
    # Forking is quickest, but unsafe with threads or on macOS. Python's own choice from 3.14, a
    # fork server, fails where TMPDIR is too long for its socket.
    forks = sys.platform == "linux" and threading.active_count() == 1
    context = get_context("fork" if forks else "spawn")
    try:
        pool = ProcessPoolExecutor(workers, context, _start_worker, (user_wrappers.current(),))
    except (OSError, NotImplementedError):  # A sandbox may forbid the semaphores of a pool.
        yield from map(work, items)
        return
    size = min(1 + len(items) // (workers * BATCHES_PER_CORE), LARGEST_BATCH)
    try:
        starts = range(0, len(items), size)
        to_submit = (pool.submit(_batch, work, items[at : at + size]) for at in starts)
        batches = deque(islice(to_submit, workers * BATCHES_AHEAD_PER_CORE))
        while batches:
            batches.extend(islice(to_submit, 1))
            yield from batches.popleft().result()
    except BrokenProcessPool:
        raise Failed("a process that was reading transcripts was killed") from None
    finally:
        # Shutting down alone would wait for every batch that is left.
        for worker in set(active_children()) - others:
            worker.terminate()
        pool.shutdown()


def _batch(work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    return [work(item) for item in items]


def _start_worker(wrappers: tuple[user_wrappers.UserWrapper, ...]) -> None:
    user_wrappers.restore(wrappers)
    # Ctrl-C reaches the workers too, and only their parent should speak of it.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
