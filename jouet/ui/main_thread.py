"""Work that only the main thread can do, since it alone receives signals."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from queue import SimpleQueue
from typing import Any


class MainThread(Executor):
    def __init__(self) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()

    def submit(self, work: Callable[..., Any], /, *args: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((future, partial(work, *args, **options)))
        return future

    def serve(self) -> None:
        """Do what is submitted, one job at a time, until `stop`."""
        for future, work in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    def stop(self) -> None:
        self._jobs.put(None)
