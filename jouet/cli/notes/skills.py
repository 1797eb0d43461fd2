"""Implement `jouet notes skills`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from jouet.base.errors import Precondition
from jouet.base.text import count, printable
from jouet.cli import here, output, queued_work
from jouet.cli.output import Table, show
from jouet.notes import skills_by_file
from jouet.notes.learning.skills import auditing, past_use, scanning
from jouet.notes.project_files import Project, Unfit

app = output.group()


@app.callback()
def skills() -> None:
    """Keep a card for each skill, and check it against the code."""


@app.command()
def scan(
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="At most N files.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be done, and change nothing.")
    ] = False,
    prompt: queued_work.PromptFlag = False,
) -> None:
    """Have a model write a card for each new or changed SKILL.md."""
    queued_work.check_flags(dry_run=dry_run, prompt=prompt)
    checkout = here.checkout()
    done = scanning.run(checkout, limit=limit, dry_run=dry_run)
    paths = [item.subject["path"] for item in done.items]
    data = {
        "files": paths,
        "archived": [card.id for card in done.archived],
        "restored": [card.id for card in done.restored],
        "over_limit": len(done.over_limit),
    }
    rows = [
        *(("card", path) for path in paths),
        *(("archive", f"{card.id} {card.title}") for card in done.archived),
        *(("restore", f"{card.id} {card.title}") for card in done.restored),
    ]
    left = f"{count(len(done.over_limit), 'file')} left over by --limit." if done.over_limit else ""
    lines = (Table(("step", "of"), rows, "No skill file is new or changed."), left)
    if not dry_run:
        queued_work.finish(checkout.caller, done.items, prompt=prompt, data=data, lines=lines)
    tokens = sum(item.estimated_tokens for item in done.items)
    would = f"Would write {count(len(paths), 'card')}, about {tokens:,} tokens." if paths else ""
    show(data | {"estimated_tokens": tokens, "dry_run": True}, *lines, would, keep="files")


@app.command("list")
def list_() -> None:
    """List the skills in this worktree, with the status of their cards."""
    found = scanning.skills(here.checkout())
    rows = [(one.id, one.status, one.name, one.path, one.why) for one in found]
    table = Table(("id", "status", "name", "path", "why"), rows, "There are no skill files here.")
    show({"skills": found}, table, keep="skills")


@app.command()
def suggest(
    file: Annotated[Path, typer.Argument(help="A file of this repository. It need not exist.")],
) -> None:
    """Show the skills that past sessions used when they changed files like this one."""
    checkout = here.checkout()
    try:
        path = Project.of(checkout).inside(str(checkout.caller.cwd / file))
    except Unfit as problem:
        raise Precondition(str(problem)) from None
    past_use.recount(checkout.caller)
    found = skills_by_file.suggest(checkout.caller, [path])
    rows = [(one.name, one.path, f"{one.sessions} of {one.out_of}") for one in found]
    table = Table(("name", "path", "sessions"), rows, "No skill goes with files like this one.")
    show({"skills": [one._asdict() for one in found]}, table, keep="skills")


@app.command()
def review(
    card: Annotated[str, typer.Argument(metavar="ID", help="A card's id, or its skill's name.")],
) -> None:
    """Say that a broken or stale skill holds, so that its card is served again."""
    note = auditing.review(here.checkout(), card)
    show(
        {"id": note.id, "title": note.title, "status": "fresh"},
        printable(f"Reviewed {note.id}: {note.title}"),
    )
