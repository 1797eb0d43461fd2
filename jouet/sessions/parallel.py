"""Working through transcripts on every core."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from jouet.errors import Failed

Item = TypeVar("Item")
Answer = TypeVar("Answer")

FEWEST_FOR_A_POOL = 8
BATCHES_PER_CORE = 32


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

    try:
        pool = ProcessPoolExecutor(workers, initializer=_end_on_interrupt)
    except (OSError, NotImplementedError):  # A sandbox may forbid the semaphores of a pool.
        yield from map(work, items)
        return
    try:
        yield from pool.map(work, items, chunksize=1 + len(items) // (workers * BATCHES_PER_CORE))
    except BrokenProcessPool:
        raise Failed("a process that was reading transcripts was killed") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _end_on_interrupt() -> None:
    """Ctrl-C reaches the workers too, and only their parent should speak of it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
