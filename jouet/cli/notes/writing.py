"""Implement `jouet notes add`, `edit`, `rm`, `archive`, `restore` and `confirm`."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from jouet.base.errors import NotFound, Usage
from jouet.base.text import count, printable, some
from jouet.cli import here, output
from jouet.cli.output import Table, show
from jouet.notes import adding, archive, editing, store

NO_CODE = "no code: a decision, served with its date"


def add(
    file: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]", help="One JSON note, one on each line, or an array. - is stdin."
        ),
    ] = None,
    text: Annotated[str | None, Option(help="A note in a sentence, in place of FILE.")] = None,
) -> None:
    """Store notes: all of them, or none if one is refused.

    A kind is map, howto, rule or behavior. A note rests on the code named in its body or deps.
    A decision (--text, or the kind decision) may name none, and is served with its date.

    \b
    {"kind": "rule", "title": "Totals are rounded once",
     "body": "shop/cart.py:Cart.total rounds the sum. Never round a line.",
     "answers": ["Why is the total a cent off?"]}
    """
    if (file is None) == (text is None):
        raise Usage("give either FILE or --text", hint='try `jouet notes add --text "A sentence."`')
    if file and " " in str(file) and not os.path.exists(file):
        raise NotFound("there is no such file", hint="for a note in a sentence, put --text first")
    checkout = here.checkout()
    entries = adding.read(adding.text_of(file)) if file else adding.of_text(text or "")
    results = adding.add(checkout, entries)
    notes = [
        {"id": n.id, "kind": n.kind, "title": n.title, "deps": n.deps, "outcome": outcome}
        for n, outcome in results
    ]
    rows = [
        (note.id, outcome, note.title, some([dep.pointer for dep in note.deps]) or NO_CODE)
        for note, outcome in results
    ]
    table = Table(("id", "outcome", "title", "rests on"), rows, "The input holds no note.")
    show({"notes": notes}, table, keep="notes")


def edit(
    id: Annotated[str, Argument(help="A note's id, or the start of it.")],
    title: Annotated[str | None, Option(help="The new title.")] = None,
    body: Annotated[str | None, Option(help="The new body, true of the code as it is.")] = None,
    kind: Annotated[str | None, Option(help="map, howto, rule or behavior.")] = None,
    file: Annotated[Path | None, Option(help="JSON with the fields to change. - is stdin.")] = None,
) -> None:
    """Change a note. With no option, open it in $VISUAL or $EDITOR."""
    checkout = here.checkout()
    note = store.get(checkout, id)
    flags = {"title": title, "body": body, "kind": kind}
    given = {field: value for field, value in flags.items() if value is not None}
    if file or given:
        in_file = editing.fields(adding.text_of(file)) if file else {}
        edited = editing.edit(checkout, note, in_file | given)
    elif sys.stdin and sys.stdin.isatty():
        edited = editing.edit_by_hand(checkout, note)
    else:
        raise Usage("an editor needs a terminal", hint="pass --title, --body, --kind or --file")
    output.show(
        {"notes": [edited.note], "edited": edited.fields, "dropped": edited.dropped},
        f"Changed the {', '.join(edited.fields)} of {note.id}." if edited.fields else "No change.",
        *(f"It no longer rests on {printable(pointer)}." for pointer in edited.dropped),
    )


def rm(ids: Annotated[list[str], Argument(help="Ids, or the start of each.")]) -> None:
    """Remove notes. They stay in the collection's history."""
    removed = archive.remove(here.checkout(), ids)
    undo = f"jouet notes restore {' '.join(removed)}"
    show(
        {"notes": [{"id": id} for id in removed], "undo": undo},
        f"Removed {count(len(removed), 'note')}. To undo it, run `{undo}`.",
    )


def archive_notes(
    ids: Annotated[list[str], Argument(help="Ids, or the start of each.")],
    why: Annotated[str, Option(help="The reason, kept with each note.")] = "by hand",
) -> None:
    """Stop serving notes, and keep them."""
    notes = archive.archive(here.checkout(), ids, why)
    undo = f"jouet notes restore {' '.join(note.id for note in notes)}"
    show({"notes": notes}, f"Archived {count(len(notes), 'note')}. To undo it, run `{undo}`.")


def restore(
    ids: Annotated[list[str], Argument(help="Ids, or the start of each.")],
    revision: Annotated[
        int | None,
        Option(metavar="N", help="Bring back the text in this entry of the note's history."),
    ] = None,
) -> None:
    """Bring back archived, retired or removed notes, or a note's earlier text."""
    if revision is None:
        notes = archive.restore(here.checkout(), ids)
    elif len(ids) == 1:
        notes = [archive.restore_text(here.checkout(), ids[0], revision)]
    else:
        raise Usage("--revision takes one note", hint="`jouet notes show ID` numbers its history")
    rows = [(note.id, "in use", note.title) for note in notes]
    show({"notes": notes}, Table(("id", "now", "title"), rows))


def confirm(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Notes that still hold.")],
) -> None:
    """Accept the code that a note rests on as it is now. Earlier versions stay accepted."""
    notes = editing.confirm(here.checkout(), ids)
    show(
        {
            "notes": [
                {"id": n.id, "title": n.title, "status": "fresh" if n.deps else "dated"}
                for n in notes
            ]
        },
        *(printable(f"Confirmed {note.id}: {note.title}") for note in notes),
    )
