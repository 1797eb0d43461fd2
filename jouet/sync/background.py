"""Say whether there is anything to sync in the background, and remember how it last failed."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet.base import files, hook_log
from jouet.base.caller import Caller
from jouet.sync import opted_in_dir


class LastFailure(NamedTuple):
    at: float
    message: str


def is_set_up(caller: Caller) -> bool:
    if opted_in_dir(caller):
        return True
    from jouet.sync import personal_repository

    return personal_repository.url(caller) is not None


def folder(caller: Caller) -> Path:
    """Each repository that opted in syncs by itself. Everywhere else only the rules are synced."""
    common_dir = opted_in_dir(caller)
    return common_dir / "jouet" if common_dir else caller.places.state


def note_failure(caller: Caller, message: str, *, is_fault: bool = True) -> None:
    """Keeping a secret back is no fault of jouet's, so it stays out of the log of faults."""
    from jouet.base.redact import redact

    if is_fault:
        hook_log.fault(caller, "jouet", "background-sync", message)
    files.replace(_failure(caller), redact(message).encode(errors="backslashreplace"))


def last_failure(caller: Caller) -> LastFailure | None:
    """Return that of the background syncs from here, unless a sync has gone well since."""
    path = _failure(caller)
    try:
        return LastFailure(path.stat().st_mtime, path.read_text("utf-8", "replace"))
    except FileNotFoundError:
        return None


def forget_failure(caller: Caller) -> None:
    with suppress(OSError):
        _failure(caller).unlink()


def _failure(caller: Caller) -> Path:
    return folder(caller) / "sync.failure"
