"""The tasks that jouet added and that nobody has touched or run since."""

from __future__ import annotations

import re
from datetime import timedelta
from fnmatch import fnmatchcase

from jouet.checkout import Checkout
from jouet.records import Record
from jouet.text import count
from jouet.wind.tasks import history, mise, receipts
from jouet.wind.tasks.receipts import Applied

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
        for task in receipts.applied(checkout)
        if task.applied_at <= start and receipts.is_unchanged(checkout, task)
    ]
    if not old:
        return []
    # The ledger's shapes hide a task's name, so only transcripts can tell.
    past = history.since(checkout, history.Roots(checkout), start.timestamp())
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
