"""`jouet notes maintain`"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from typer import Exit, Option

from jouet.cli import here, queued
from jouet.cli.output import Table, show
from jouet.errors import Precondition
from jouet.learning import maintenance
from jouet.learning.maintenance.rounds import Done
from jouet.text import count


def maintain(
    dry_run: Annotated[
        bool, Option("--dry-run", help="Say what would happen, and change nothing.")
    ] = False,
    prompt: queued.PromptFlag = False,
) -> None:
    """Verify, phrase, merge and archive notes."""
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
        queued.finish(checkout.caller, report.items, prompt=prompt, data=data, lines=[table])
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
