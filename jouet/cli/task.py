"""Implement `jouet task`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from jouet.base.errors import Usage
from jouet.base.text import code, count, printable, some
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn
from jouet.wind import tasks
from jouet.wind.tasks import mise, proposing
from jouet.wind.tasks.proposing import Proposal

app = output.group()

CHOICES: dict[str | None, mise.Choice | None] = {None: None, "local": "local", "shared": "shared"}


@app.callback()
def task() -> None:
    """Draft mise tasks from commands that agents repeat."""


@app.command()
def propose() -> None:
    """Draft tasks from this repository's recent transcripts. It adds none of them."""
    checkout = here.checkout()
    found = tasks.propose(checkout)
    warn(*found.problems)
    read = f"{count(found.sessions, 'session')} of the last {proposing.WINDOW.days} days"
    if not found.proposals:
        show(found, f"No task to propose from {read}.")
    show(
        found,
        *map(_described, found.proposals),
        f"From {read}. Ask the user which to add, and to which file, then run"
        " `jouet task apply ID --file local|shared`. `jouet wind dismiss ID` drops one.",
        "" if mise.installed(checkout) else f"mise is not installed: see {mise.HOW_TO_GET}",
    )


@app.command()
def apply(
    id: Annotated[str, Argument(metavar="ID", help="A task's note, such as t1.")],
    file: Annotated[
        str | None,
        Option(metavar="local|shared", help="mise.local.toml or mise.toml, as the user chooses."),
    ] = None,
    name: Annotated[str | None, Option(help="Instead of the drafted name.")] = None,
) -> None:
    """Add a drafted task through mise."""
    if file not in CHOICES:
        raise Usage(f"--file takes local or shared, not {code(file or '')}")
    checkout = here.checkout()
    try:
        added = tasks.apply(checkout, id, CHOICES[file], name)
    except mise.Missing as missing:
        warn(missing.message, missing.hint or "")
        show(
            {
                "error": {"code": missing.code, "message": missing.message, "hint": missing.hint},
                "task": missing.draft,
            },
            mise.as_toml(missing.draft),
            exit_code=missing.exit_code,
        )
    ignored = checkout.repository.attempt("check-ignore", "--quiet", added.file).returncode == 0
    show(
        added,
        f"Added to {added.file}. Run it with `mise run {added.name}`.",
        f"git doesn't ignore {added.file}: add it to .gitignore to keep it personal."
        if file == "local" and not ignored
        else "",
    )


@app.command("list")
def list_() -> None:
    """List the tasks that jouet added here, and the drafts that wait."""
    checkout = here.checkout()
    added, drafts = tasks.applied(checkout), proposing.waiting(checkout)
    rows: list[tuple[str, ...]] = [
        (one.id, one.state, one.task.name, one.task.run) for one in drafts
    ]
    rows += [("-", "applied", one.name, f"{one.file}, {one.applied_at:%Y-%m-%d}") for one in added]
    nothing = "No tasks yet. `jouet task propose` drafts them."
    show(
        {"drafts": drafts, "applied": added}, Table(("ID", "STATE", "NAME", "TASK"), rows, nothing)
    )


def _described(proposal: Proposal) -> str:
    draft = proposal.task
    runs = f"{count(proposal.count, 'time')} in {count(proposal.sessions, 'session')}"
    return (
        f"## {proposal.id}: ran {runs}\n{mise.as_toml(draft)}\n"
        f"Suggested file: {draft.file}, because {draft.why}.\n"
        f"Last seen: {printable(some(draft.evidence))}\n"
    )
