"""Remember the tasks that jouet added, and find those that nobody has used since."""

from __future__ import annotations

import hashlib
import json
import re
from contextlib import suppress
from datetime import timedelta
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from jouet.base.records import Moment, Record
from jouet.base.text import count
from jouet.store.checkout import Checkout
from jouet.wind.note import Note
from jouet.wind.tasks import mise, recent_calls

TYPE = "task"
FINGERPRINT_LENGTH = 12


class Applied(Record, frozen=True):
    name: str
    file: str
    """A name at the top of the worktree."""
    applied_at: Moment
    fingerprint: str
    """Of the task as mise wrote it."""
    shapes: tuple[str, ...] = ()
    """The pattern that it replaces."""


def leave(checkout: Checkout, note: Note, name: str, file: str) -> Applied:
    task = Applied(name, file, checkout.now(), _fingerprint(checkout, file, name), note.shapes)
    receipt = {"type": TYPE, **msgspec.to_builtins(task)}
    checkout.collection("receipts", dict[str, Any]).update(
        lambda _: {f"{TYPE}-{note.key}": receipt}, "Record a task"
    )
    return task


def applied(checkout: Checkout) -> list[Applied]:
    """Those that this worktree still has, oldest first."""
    found = []
    for receipt in checkout.collection("receipts", dict[str, Any]).read().readable()[0].values():
        if receipt.get("type") == TYPE:
            with suppress(msgspec.ValidationError):
                found.append(msgspec.convert(receipt, Applied))
    found.sort(key=lambda task: task.applied_at)
    latest = {(task.file, task.name): task for task in found}
    return [task for task in latest.values() if is_present(checkout, task)]


def is_present(checkout: Checkout, task: Applied) -> bool:
    # A receipt may have come from another clone, so it is not believed about which file to open.
    ours = any(task.file in names for names in mise.FILES.values())
    return ours and task.name in mise.section(checkout, task.file, "tasks")


def is_unchanged(checkout: Checkout, task: Applied) -> bool:
    return _fingerprint(checkout, task.file, task.name) == task.fingerprint


def _fingerprint(checkout: Checkout, file: str, name: str) -> str:
    text = json.dumps(mise.section(checkout, file, "tasks").get(name), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:FINGERPRINT_LENGTH]


UNUSED_AFTER = timedelta(days=21)
NAME_OR_WILDCARD = re.compile(r"[\w:*?-]+")


class Unused(Record, frozen=True):
    task: Applied
    reason: str


def unused(checkout: Checkout) -> list[Unused]:
    """Without sessions to judge by, or with one that can't be read, there are none."""
    start = checkout.now() - UNUSED_AFTER
    old = [
        task
        for task in applied(checkout)
        if task.applied_at <= start and is_unchanged(checkout, task)
    ]
    if not old:
        return []
    # The ledger's shapes hide a task's name, so only transcripts can tell.
    past = recent_calls.since(checkout, recent_calls.Roots(checkout), start.timestamp())
    sessions = len({call.session for call in past.calls})
    if not sessions or past.problems:
        return []
    commands = [call.command for call in past.calls if "mise" in call.command]
    reason = (
        f"unchanged since it was added, and not run in {count(sessions, 'session')}"
        f" over the last {UNUSED_AFTER.days} days"
    )
    return [Unused(task, reason) for task in old if not _is_named(checkout, task, commands)]


def _is_named(checkout: Checkout, task: Applied, commands: list[str]) -> bool:
    """Any mention beside mise, or in another task, counts: a doubt keeps the task."""
    others = [
        str(definition)
        for names in mise.FILES.values()
        for file in names
        for name, definition in mise.section(checkout, file, "tasks").items()
        if name != task.name
    ]
    words = {word for text in commands + others for word in NAME_OR_WILDCARD.findall(text)}
    # mise runs every task that `test:*` fits. A bare star is more likely about files.
    return any(fnmatchcase(task.name, word) for word in words if word.strip("*?"))
