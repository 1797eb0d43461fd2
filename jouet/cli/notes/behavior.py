"""Implement `jouet notes behavior`, and `jouet notes touched`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NoReturn

from typer import Argument, Option

from jouet.base import files
from jouet.base.text import count, printable
from jouet.cli import here, output, queued_work
from jouet.cli.output import Table, show, warn
from jouet.notes import adding
from jouet.notes.learning.behaviors import drafting, listing, writing
from jouet.notes.learning.touched import render, touched_notes
from jouet.notes.record import Note

app = output.group()

Id = Annotated[str, Argument(metavar="ID", help="A note's id, or the start of it.")]
Fixed = Annotated[
    bool, Option("--fixed", help="Put it first in `notes touched`, where it fails --strict.")
]


@app.callback()
def behavior() -> None:
    """Write down what the code must do."""


@app.command()
def add(
    file: Annotated[Path, Argument(help="JSON as for `notes add`, without `kind`. - is stdin.")],
    fixed: Fixed = False,
) -> None:
    """Store behaviors: all of them, or none if one is refused."""
    results = writing.add(here.checkout(), adding.text_of(file), fixed=fixed)
    notes = [_summary(note) | {"outcome": outcome} for note, outcome in results]
    rows = [(note.id, outcome, _mutability(note.fixed), note.title) for note, outcome in results]
    table = Table(("id", "outcome", "kind", "title"), rows, "The input holds no behavior.")
    show({"notes": notes}, table, keep="notes")


@app.command()
def promote(id: Id, fixed: Fixed = False) -> None:
    """Make a rule a behavior, or set whether a behavior is fixed."""
    _show_made(writing.promote(here.checkout(), id, fixed=fixed))


@app.command()
def propose(
    docs: Annotated[
        list[str] | None,
        Argument(metavar="[DOC]...", help="Draft from these, not from the design documents."),
    ] = None,
    prompt: queued_work.PromptFlag = False,
) -> None:
    """List drafts and rules worth promoting, and queue new design documents for drafting."""
    checkout = here.checkout()
    plan = drafting.queue(checkout, docs or ())
    found = listing.candidates(checkout.caller)
    lines = [
        *_candidates(found),
        *(f"Skipped {path}: {why}." for path, why in plan.skipped.items()),
    ]
    nothing = "" if plan.items else "Nothing to propose: no draft, fresh rule or new document."
    queued_work.finish(
        checkout.caller,
        plan.items,
        prompt=prompt,
        data={**found._asdict(), "skipped": plan.skipped},
        lines=["\n".join(map(printable, lines)).strip() or nothing],
    )


@app.command()
def accept(id: Id, fixed: Fixed = False) -> None:
    """Make a draft a behavior, unless its document or its code has changed."""
    _show_made(writing.accept(here.checkout(), id, fixed=fixed))


@app.command("list")
def list_behaviors() -> None:
    """List the behaviors, with their status in this worktree."""
    found = listing.behaviors(here.caller())
    rows = [(n.id, _mutability(n.fixed), n.status, n.title, n.objection) for n in found]
    empty = "No behaviors. `jouet notes behavior propose` suggests some."
    show(
        {"notes": found}, Table(("id", "kind", "status", "title", "why"), rows, empty), keep="notes"
    )


@app.command()
def md(
    file: Annotated[Path | None, Option("--output", "-o", help="Write this file instead.")] = None,
) -> None:
    """Print the behaviors as markdown, for people who don't use jouet."""
    found = listing.behaviors(here.caller())
    text = listing.markdown(found)
    if file is None:
        show({"markdown": text}, text)
    files.replace(file, f"{text}\n".encode())
    show({"file": file}, printable(f"Wrote {count(len(found), 'behavior')} to {file}."))


def _mutability(fixed: bool) -> str:
    return "fixed" if fixed else "mutable"


def _summary(note: Note) -> dict[str, object]:
    return {"id": note.id, "kind": note.kind, "title": note.title, "fixed": note.fixed}


def _show_made(note: Note) -> NoReturn:
    said = f"{note.id} is a {_mutability(note.fixed)} behavior: {note.title}"
    show(_summary(note), printable(said))


def _candidates(found: listing.Candidates) -> Iterator[str]:
    if found.drafts:
        yield "## Drafts, for `jouet notes behavior accept ID`"
        for draft in found.drafts:
            yield f"{draft.id}  {draft.title}"
            yield from (f"  {line}" for line in draft.body.expandtabs(4).splitlines())
            yield f"  From {draft.source}. Rests on {', '.join(draft.deps)}."
        yield ""
    if found.rules:
        yield "## Rules, for `jouet notes behavior promote ID`"
        for rule in found.rules:
            uses = f" (acted on in {count(rule.acted_on, 'session')})" if rule.acted_on else ""
            yield f"{rule.id}  {rule.title}{uses}"
        if found.more_rules:
            yield f"{found.more_rules} more: `jouet notes list --kind rule`"
        yield ""


def touched(
    range: Annotated[
        str | None,
        Argument(
            help="A..B, A...B, or a commit to compare with the worktree."
            " By default, all since this branch left the default one."
        ),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if a fixed one is touched.")] = False,
) -> None:
    """List the behaviors and rules that rest on code which a change alters."""
    report = touched_notes(here.checkout(), range)
    warn(*report.damaged)
    failed = strict and any(note.fixed for note in report.notes)
    show(report, render(report), exit_code=int(failed), keep="notes")
