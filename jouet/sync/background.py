"""Sync in a detached process. A hook imports this, so it loads little until a sync is due."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet.base import detached
from jouet.base.caller import Caller
from jouet.base.locks import locked, take
from jouet.base.settings import SYNC_BACKGROUND, SYNC_EVERY_MINUTES
from jouet.sync import opted_in_dir

MODULE = "jouet.sync.background"
PATIENCE_SECONDS = 600  # For the sync that is running.


class LastFailure(NamedTuple):
    at: float
    message: str


def start(caller: Caller, *, now: bool = False) -> bool:
    """Start a sync if one is due, and return at once. `now` is for a repository that opted in."""
    if now:
        due = opted_in_dir(caller) is not None
    else:
        due = caller.settings[SYNC_BACKGROUND] and _take_turn(caller) and _is_set_up(caller)
    if due:
        detached.start(caller, MODULE)
    return due


def last_failure(caller: Caller) -> LastFailure | None:
    """Of the background syncs from here, unless a sync has gone well since."""
    path = _file(caller, "failure")
    try:
        return LastFailure(path.stat().st_mtime, path.read_text("utf-8", "replace"))
    except FileNotFoundError:
        return None


def forget_failure(caller: Caller) -> None:
    with suppress(OSError):
        _file(caller, "failure").unlink()


def _is_set_up(caller: Caller) -> bool:
    if opted_in_dir(caller):
        return True
    from jouet.sync import personal

    return personal.url(caller) is not None


def _file(caller: Caller, kind: str) -> Path:
    """Each repository that opted in has its own turn. Everywhere else shares that of the rules."""
    common_dir = opted_in_dir(caller)
    return (common_dir / "jouet" if common_dir else caller.places.state) / f"sync.{kind}"


def _take_turn(caller: Caller) -> bool:
    every = caller.settings[SYNC_EVERY_MINUTES] * 60
    return detached.take_turn(caller, _file(caller, "turn"), every)


def _run(caller: Caller) -> None:
    with _file(caller, "waiting").open("a") as waiting:
        if not take(waiting.fileno()):  # The one that waits will carry our changes too.
            return
        with locked(caller.places.state / "sync.flock", PATIENCE_SECONDS):
            waiting.close()
            from jouet.sync import run

            if problems := run.sync(caller, prompts=False).problems:
                _note_failure(caller, "; ".join(problems))


def _note_failure(caller: Caller, message: str) -> None:
    from jouet.base import files, hook_log
    from jouet.base.redact import redact

    hook_log.fault(caller, "jouet", "background-sync", message)
    files.replace(_file(caller, "failure"), redact(message).encode(errors="backslashreplace"))


def _main(caller: Caller) -> None:
    from gitstate import GitStateError
    from jouet.base.errors import Failed, describe

    try:
        _run(caller)
    except (Failed, GitStateError) as error:
        _note_failure(caller, str(error))
    except Exception as error:
        _note_failure(caller, describe(error))


if __name__ == "__main__":
    _main(detached.resume())
