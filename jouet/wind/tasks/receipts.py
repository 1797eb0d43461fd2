"""The tasks that jouet added, as `refs/jouet/receipts` remembers them."""

from __future__ import annotations

import hashlib
import json
from contextlib import suppress
from typing import Any

import msgspec

from jouet.checkout import Checkout
from jouet.records import Moment, Record
from jouet.wind.note import Note
from jouet.wind.tasks import mise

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
