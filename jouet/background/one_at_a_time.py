"""Background work of which any number of hooks may start another."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from jouet.base.locks import locked


@contextmanager
def next_in_line(lock: Path, patience: float) -> Iterator[None]:
    """One runs and one waits. A third gets `Busy`: the one that waits will do its work too."""
    with ExitStack() as turn:
        with locked(lock.with_stem(f"{lock.stem}-next"), 0):
            turn.enter_context(locked(lock, patience))
        yield
