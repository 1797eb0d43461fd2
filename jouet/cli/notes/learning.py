"""Implement `jouet notes distill`, `mine`, `verify` and `maintain`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer
from typer import Argument, Exit, Option

from jouet.base.errors import Precondition
from jouet.base.settings import WORK_RUNNER
from jouet.base.text import count, printable
from jouet.cli import here, queued_work
from jouet.cli.output import Table, confirm, show, warn
from jouet.notes.learning import maintenance, mining
from jouet.notes.learning.distill import queue_named
from jouet.notes.learning.maintenance.run_state import Done
from jouet.notes.learning.stale_notes import Plan, queue
from jouet.notes.learning.verify.verdicts import CHURN_TIMES

Transcript = Annotated[
    str, Argument(metavar="TRANSCRIPT", help="A transcript's path, or a session's id or its start.")
]


def distill(transcript: Transcript, prompt: queued_work.PromptFlag = False) -> None:
    """Turn one session into notes about this repository, however quiet it was."""
    checkout = here.checkout()
    item = queue_named(checkout, transcript)
    lines = [] if item else ["Nothing in that session is left to distill."]
    queued_work.finish(checkout.caller, [item] if item else [], prompt=prompt, lines=lines)


AT_A_TIME = 20
MOST_AT_A_TIME = 200
SHORT_ID = 10


def mine(
    limit: Annotated[
        int, Option(min=1, max=MOST_AT_A_TIME, metavar="N", help="Take this many changes.")
    ] = AT_A_TIME,
    folders: Annotated[
        list[str] | None, Option("--dir", metavar="D", help="Only changes under this path.")
    ] = None,
    fixes: Annotated[bool, Option("--fixes", help="Only fixes.")] = False,
    git: Annotated[bool, Option("--git", help="Ask GitHub nothing.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List them, and queue nothing.")] = False,
    yes: Annotated[bool, Option("--yes", help="Let the runner spend without asking.")] = False,
    prompt: queued_work.PromptFlag = False,
) -> None:
    """Turn merged pull requests and commits into notes, fixes first."""
    checkout = here.checkout()
    planned, notices = mining.plan(checkout, limit, folders or (), only_fixes=fixes, only_git=git)
    warn(*notices)
    tokens = sum(one.estimated_tokens for one in planned)
    estimate = f"{count(len(planned), 'change')} to mine, about {tokens:,} tokens"
    data = {"changes": list(map(_fields, planned)), "notices": notices, "estimated_tokens": tokens}
    if dry_run or not (planned or prompt):
        table = Table(("change", "fix", "tokens", "title"), list(map(_row, planned)))
        show(data, table, f"{estimate}." if planned else "Nothing to mine.", keep="changes")
    # With the runner on, whatever is queued gets paid for sooner or later.
    needs_a_yes = checkout.caller.settings[WORK_RUNNER] and not yes
    if prompt:
        planned = planned[:1] if needs_a_yes else planned
    else:
        warn(estimate)
        if needs_a_yes and not confirm("Spend them?", yes=False):
            raise Precondition(f"{estimate}; nothing was queued", hint="--yes spends them")
    queued_work.finish(checkout.caller, mining.queue(checkout, planned), prompt=prompt, data=data)


def _fields(one: mining.Planned) -> dict[str, object]:
    return {
        "source": one.change.source,
        "title": one.change.title,
        "fix": one.fix,
        "estimated_tokens": one.estimated_tokens,
    }


def _row(one: mining.Planned) -> tuple[object, ...]:
    change = one.change
    name = change.source.ref if change.pull_id else change.commits[0][:SHORT_ID]
    return name, "fix" * one.fix, one.estimated_tokens, change.title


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
    prompt: queued_work.PromptFlag = False,
) -> None:
    """Have a model check stale notes against the code, the most wanted first."""
    queued_work.check_flags(dry_run=dry_run, prompt=prompt)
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
        queued_work.finish(checkout.caller, plan.items, prompt=prompt, data=data, lines=lines)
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


def maintain(
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would happen, and change nothing.")
    ] = False,
    prompt: queued_work.PromptFlag = False,
) -> None:
    """Verify stale notes, and tidy up the others."""
    checkout = here.checkout()
    report = maintenance.run(checkout, dry_run=dry_run)
    if report.busy:
        raise Precondition("these notes are being maintained already", hint="try again in a moment")
    rows = [(name, line) for name, done in report.steps.items() for line in _lines(done, dry_run)]
    table = Table(("step", "what"), rows, "Nothing to do.")
    data: dict[str, object] = {"dry_run": dry_run, "steps": report.steps}
    if dry_run:
        tokens = sum(item.estimated_tokens for item in report.items)
        total = f"Nothing was changed. A run would ask a model for about {tokens:,} tokens."
        data["estimated_tokens"] = tokens
        show(data, table, total if tokens else "", exit_code=int(bool(report.faults)))
    try:
        queued_work.finish(checkout.caller, report.items, prompt=prompt, data=data, lines=[table])
    except Exit as ended:
        raise Exit(ended.exit_code or int(bool(report.faults))) from None


def _lines(done: Done, dry_run: bool) -> Iterator[str]:
    def did(verb: str) -> str:
        return f"would {verb}" if dry_run else verb.removesuffix("e") + "ed"

    if done.items:
        tokens = sum(item.estimated_tokens for item in done.items)
        yield f"{did('queue')} {count(len(done.items), 'item')}, about {tokens:,} tokens"
    if done.renewed:
        yield f"{did('mark')} {count(len(done.renewed), 'note')} as still in use"
    for note in done.archived:
        yield f"{did('archive')} {note}"
    if done.archived and not dry_run:
        yield f"to undo it, run `jouet notes restore {' '.join(n.id for n in done.archived)}`"
    for note in done.churning:
        yield f"{note} keeps going stale: narrow what it rests on, or archive it"
    for one, other in done.alike:
        yield f"people wrote both {one} and {other}: archive one if they say the same"
    if done.passed_over:
        yield f"passed over: {done.passed_over}"
    if done.fault:
        yield f"failed: {done.fault}"
