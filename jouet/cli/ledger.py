"""Implement `jouet ledger`."""

from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from typer import Option

from jouet.base.errors import Precondition
from jouet.cli import here
from jouet.cli.output import Table, show, warn
from jouet.ledger import Entry, SlowHook, entries, repository_of


def ledger(
    limit: Annotated[
        int, Option("--limit", "-n", min=0, help="How many of the newest; 0 for all.")
    ] = 100,
    session: Annotated[str, Option(metavar="ID", help="Only this session; a prefix will do.")] = "",
    project: Annotated[bool, Option("--project", help="Only this repository.")] = False,
) -> None:
    """Show the shapes of the commands that agents ran, oldest first."""
    caller = here.caller()
    found = entries(caller.places)
    if session:
        found = (e for e in found if isinstance(e, Entry) and (e.session or "").startswith(session))
    if project:
        if caller.worktree is None:
            raise Precondition(f"{caller.cwd} is not in a git repository")
        repository = repository_of(caller.worktree)
        found = (e for e in found if isinstance(e, Entry) and e.repository == repository)
    shown = list(islice(found, limit or None))[::-1]
    more = next(found, None) is not None
    places = {entry.repository for entry in shown if isinstance(entry, Entry)}
    if caller.worktree and places - {repository_of(caller.worktree)}:
        warn("these are of every project on this machine; `--project` shows only this one's")
    columns = ("When", "Agent", "Session", "Exit", "Took", "Shape", "Rules")
    show(
        {"entries": [as_data(entry) for entry in shown], "more": more},
        "Older entries are left out; `--limit 0` shows all." if more else "",
        Table(columns, [as_row(entry) for entry in shown], "The ledger has no such entries."),
    )


def as_data(entry: Entry | SlowHook) -> dict[str, object]:
    fields = entry._asdict() | {"at": datetime.fromtimestamp(entry.at, UTC)}
    if isinstance(entry, SlowHook):
        return {"kind": "slow-hook", **fields}
    parts = {
        "rules": [rule._asdict() for rule in entry.rules],
        "commands": [command._asdict() for command in entry.commands],
    }
    return {"kind": "call", **fields, **parts, "denied": entry.denied}


def as_row(entry: Entry | SlowHook) -> tuple[object, ...]:
    when = f"{datetime.fromtimestamp(entry.at):%m-%d %H:%M:%S}"
    took = None if entry.duration_ms is None else f"{entry.duration_ms / 1000:.1f}s"
    if isinstance(entry, SlowHook):
        over = f"(the {entry.event} hook passed its budget of {entry.budget_ms} ms)"
        return when, entry.agent, None, None, took, over, None
    rules = (f"{rule.name} (overridden)" if rule.overridden else rule.name for rule in entry.rules)
    status = "denied" if entry.denied else entry.exit_code
    shape = entry.shape or f"({entry.tool})"
    return when, entry.agent, (entry.session or "")[:8], status, took, shape, ", ".join(rules)
