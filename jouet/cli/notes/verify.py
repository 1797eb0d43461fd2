"""`jouet notes verify`"""

from __future__ import annotations

from typing import Annotated

import typer

from jouet.cli import here, queued
from jouet.cli.output import Table, show
from jouet.learning.verify import Plan, queue
from jouet.learning.verify.churn import CHURN_TIMES
from jouet.text import count, printable

DEFAULT_LIMIT = 20


def verify(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Verify only these notes.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help=f"At most N notes; without ids, {DEFAULT_LIMIT}."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be verified, and queue nothing.")
    ] = False,
    prompt: queued.PromptFlag = False,
) -> None:
    """Have a model check stale notes against the code, the most wanted first."""
    queued.check_flags(dry_run=dry_run, prompt=prompt)
    checkout = here.checkout()
    most = limit or (None if ids else DEFAULT_LIMIT)
    plan = queue(checkout, ids or (), limit=most, dry_run=dry_run)
    data = {
        "notes": [{"id": note.id, "title": note.title} for note in plan.notes],
        "churning": [{"id": note.id, "title": note.title} for note in plan.churning],
        "skipped": [{"id": note.id, "title": note.title, "why": why} for note, why in plan.skipped],
        "over_limit": len(plan.over_limit),
    }
    rows = [(note.id, note.kind, note.title) for note in plan.notes]
    lines = [Table(("id", "kind", "title"), rows, "No note to verify."), *_passed_over(plan)]
    if not dry_run:
        queued.finish(checkout.caller, plan.items, prompt=prompt, data=data, lines=lines)
    tokens = sum(item.estimated_tokens for item in plan.items)
    would = f"Would verify {count(len(rows), 'note')}, about {tokens:,} tokens." if rows else ""
    show(data | {"estimated_tokens": tokens, "dry_run": True}, *lines, would, keep="notes")


def _passed_over(plan: Plan) -> list[Table | str]:
    lines = [f"Skipped {note.id}: {why}." for note, why in plan.skipped]
    lines += (
        f"{note.id} ({note.title}) is stale again after {CHURN_TIMES} verdicts in a week: "
        f"narrow its deps, archive it, or run `jouet notes verify {note.id}`."
        for note in plan.churning
    )
    if plan.over_limit:
        lines.append(f"{count(len(plan.over_limit), 'stale note')} left over by --limit.")
    return list(map(printable, lines))
