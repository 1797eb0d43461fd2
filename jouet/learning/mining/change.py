"""One piece of merged work, and where it is kept while its item waits."""

from __future__ import annotations

from pathlib import Path

from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.errors import NotFound
from jouet.files import remove_older
from jouet.learning.receipts import Receipts
from jouet.notes.record import Source
from jouet.records import Record, redacted
from jouet.work import stored
from jouet.work.queue import UNTOUCHED_SECONDS

NAME = "mine"


class Change(Record, frozen=True):
    """It is known by its commits, which a clone without GitHub sees too."""

    source: Source
    commits: tuple[str, ...]
    """On the default branch, newest first. Only a pull request that was rebased has several."""
    title: str
    base: str | None = None
    """The commit before them. The root has none."""
    description: str = ""
    paths: tuple[str, ...] = ()
    """Without lock files and generated files."""
    by_bot: bool = False
    pull_id: str | None = None
    discussion: str = ""

    def is_in(self, receipts: Receipts) -> bool:
        return any(commit in receipts for commit in self.commits)


def receipts_of(checkout: Checkout) -> Receipts:
    return Receipts(checkout, NAME, shared=True)


def keep(caller: Caller, id: str, change: Change) -> None:
    stored.write(_folder(caller) / id, redacted(change))


def kept(caller: Caller, id: str) -> Change:
    if (change := stored.read(_folder(caller) / id, Change)) is None:
        raise NotFound("its change is no longer kept", hint="run `jouet notes mine` again")
    return change


def forget(caller: Caller, id: str) -> None:
    (_folder(caller) / id).unlink(missing_ok=True)


def forget_expired(caller: Caller) -> None:
    remove_older(_folder(caller), caller.clock() - UNTOUCHED_SECONDS)


def _folder(caller: Caller) -> Path:
    return stored.folder(caller) / "changes"
