"""Implement `jouet work`."""

import os
from itertools import islice
from typing import Annotated

from typer import Argument, Option

from jouet.background import work_kinds
from jouet.base import files
from jouet.base.errors import NotFound, Usage
from jouet.base.text import count, printable
from jouet.cli import here, output, queued_work
from jouet.cli.output import Table, show
from jouet.llm.leasing import Listing, listing

app = output.group()


@app.callback()
def work() -> None:
    """List and run the work that needs a model."""


@app.command("list")
def list_items() -> None:
    """Show what waits, about how many tokens it needs, and today's spending."""
    found = listing(here.caller())
    rows = [
        (item.id, item.kind, item.state, item.estimated_tokens, item.project, item.failure)
        for item in found.items
    ]
    columns = ("id", "kind", "state", "tokens", "project", "last failure")
    off = "" if found.runner else "The runner is off; `work.runner` turns it on."
    show(found, Table(columns, rows), _totals(found), off)


@app.command()
def run(
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Try at most N items.")] = None,
) -> None:
    """Have your agent do what waits, within the daily cap on tokens."""
    from jouet.base.own_processes import stop_as_if_interrupted
    from jouet.llm.runner import Runner

    caller = here.caller()
    runner = Runner(caller, work_kinds.kinds())
    stop_as_if_interrupted()
    outcomes = list(islice(runner.run(), limit))
    left = listing(caller)
    show(
        {"outcomes": outcomes, "left": len(left.items), "spent_today": left.spent_today},
        queued_work.table(outcomes),
        _totals(left),
        exit_code=int(any(one.failed for one in outcomes)),
    )


@app.command("next")
def next_item(
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="Only this item, from `jouet work list`.")
    ] = None,
    kind: Annotated[str | None, Option("--kind", metavar="KIND", help="Only this kind.")] = None,
) -> None:
    """Claim the next item for an hour, and print its prompt. Exits 3 if nothing waits."""
    from jouet.llm.queue import Queue

    caller, chosen = here.caller(), None
    if id is not None:
        chosen = [entry.item for entry in Queue(caller).entries() if entry.item.id == id]
        if not chosen:
            raise NotFound(f"no item {printable(id)} is queued", hint="see `jouet work list`")
    queued_work.show_prompt(caller, kind=kind, chosen=chosen)


@app.command()
def answer(
    file: Annotated[str, Argument(help="The reply; - is standard input.")] = "-",
    lease: Annotated[
        str | None, Option("--lease", metavar="LEASE", help="By default, the one in the reply.")
    ] = None,
) -> None:
    """Check and record a model's reply to `jouet work next`."""
    from jouet.llm import leasing

    outcome = leasing.answer(here.caller(), work_kinds.kinds(), _reply(file), lease)
    show(outcome, printable(str(outcome)))


def _reply(file: str) -> str:
    from jouet.llm.replies import MAX_CHARACTERS

    if file == "-" and os.isatty(0):
        raise Usage("give the reply as FILE, or on standard input")
    return files.read_start(files.given(file), MAX_CHARACTERS)


def _totals(found: Listing) -> str:
    queued = f"{count(len(found.items), 'item')} queued, about {found.estimated_tokens:,} tokens."
    spent = f"Spent today: {found.spent_today:,} of {found.daily_tokens:,} tokens."
    return f"{queued if found.items else 'Nothing waits for a model.'} {spent}"
