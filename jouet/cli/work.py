import signal
from importlib import import_module
from itertools import islice
from typing import Annotated

from typer import Option

from jouet.cli import here, output
from jouet.cli.output import Table, show
from jouet.text import count
from jouet.work.listing import Listing, listing

# Each of these modules offers a `KIND`.
KINDS = {"review": "jouet.wind.review"}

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
    from jouet.work.runner import Runner

    caller = here.caller()
    runner = Runner(caller, {name: import_module(path).KIND for name, path in KINDS.items()})
    # The agent has a session of its own, so only unwinding ends it when we are told to stop.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
    outcomes = list(islice(runner.run(), limit))
    left = listing(caller)
    rows = [(one.id, one.kind, one.result, one.summary) for one in outcomes]
    show(
        {"outcomes": outcomes, "left": len(left.items), "spent_today": left.spent_today},
        Table(("id", "kind", "result", "summary"), rows),
        _totals(left),
        exit_code=int(any(one.result in ("failed", "no_answer") for one in outcomes)),
    )


def _totals(found: Listing) -> str:
    queued = f"{count(len(found.items), 'item')} queued, about {found.estimated_tokens:,} tokens."
    spent = f"Spent today: {found.spent_today:,} of {found.daily_tokens:,} tokens."
    return f"{queued if found.items else 'Nothing waits for a model.'} {spent}"
