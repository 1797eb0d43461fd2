"""Implement `jouet learn`."""

from __future__ import annotations

from typing import Annotated

from typer import Option

from jouet.base.errors import Precondition
from jouet.base.text import count
from jouet.cli import here, queued_work
from jouet.cli.output import Table, show
from jouet.notes.learning.distill import queueing
from jouet.notes.learning.distill.work_item import Subject

Limit = Annotated[int, Option(min=1, max=queueing.MOST_READ, help="At most so many sessions.")]
DryRun = Annotated[bool, Option("--dry-run", help="List the sessions and their cost, and stop.")]


def learn(
    limit: Limit = queueing.MOST_AT_ONCE,
    dry_run: DryRun = False,
    prompt: queued_work.PromptFlag = False,
) -> None:
    """Turn this repository's past sessions into code notes, the newest first."""
    queued_work.check_flags(dry_run=dry_run, prompt=prompt)
    checkout = here.checkout()
    if not queueing.is_on(checkout.caller):
        hint = "`jouet notes distill TRANSCRIPT` still learns from one session"
        raise Precondition("learn.enabled or learn.sessions is off", hint=hint)
    items = queueing.catch_up(checkout, limit=limit, dry_run=dry_run)
    rows = [(Subject.of(item).session, item.estimated_tokens, item.project) for item in items]
    columns = ("session", "tokens", "worktree")
    data = {"sessions": [dict(zip(columns, row, strict=True)) for row in rows]}
    waits = f"A session waits until it has been idle for {queueing.QUIET_SECONDS // 60} minutes."
    table = Table(columns, rows, f"No session has anything new to learn from. {waits}")
    if dry_run:
        tokens = sum(item.estimated_tokens for item in items)
        total = f"Distilling {count(len(items), 'session')} would take about {tokens:,} tokens."
        show({**data, "estimated_tokens": tokens}, table, total if items else "", keep="sessions")
    queued_work.finish(checkout.caller, items, prompt=prompt, data=data, lines=[table])
