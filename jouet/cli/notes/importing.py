"""Implement `jouet notes import`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option, echo

from jouet import agents
from jouet.base.text import count, printable, some
from jouet.cli import here, output
from jouet.notes import importing
from jouet.notes.importing import Document, Plan
from jouet.notes.project_files import Project
from jouet.store.checkout import Checkout
from jouet.wind.memories import listing


def import_notes(
    files: Annotated[
        list[str] | None, Argument(help="Read only these Markdown files of the repository.")
    ] = None,
    memories: Annotated[
        bool, Option("--memories", help="Also your agents' memories of this project.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Store the notes without asking.")] = False,
) -> None:
    """Make notes of what instruction files, rule files and decision records say about the code.

    It needs no model, shows the notes first, and changes no document.
    """
    project = Project.of(here.checkout())
    found = [importing.document(project, file) for file in files or ()]
    found = found or importing.documents(project)
    remembered = list(_memories(project.checkout))
    made = importing.plan(project, found + remembered * memories)
    if remembered and not memories:
        output.warn(f"`--memories` also reads {count(len(remembered), 'memory', 'memories')}")
    if not output.as_json:
        echo("".join(f"{printable(line)}\n" for line in _preview(made)), nl=False)
    changes = len(made.new) + len(made.outdated) + len(made.returned)
    applied = bool(changes) and output.confirm("Make these changes to the notes?", yes=yes)
    if applied:
        importing.apply(project, made)
        text = f"Imported {count(len(made.new), 'note')}. `jouet notes check` finds the stale ones."
    elif changes:
        text = "Nothing was stored. `--yes` stores it."
    elif not made.documents:
        text = "git tracks no instruction file, rule file or decision record here."
        text += " To read one that is untracked, name it: `jouet notes import AGENTS.md`."
    else:
        known = f", of which {count(made.known, 'note')} came earlier" * bool(made.known)
        text = f"Nothing new names code in {count(made.documents, 'document')}{known}."
    data = {
        "notes": made.new,
        "documents": made.documents,
        "known": made.known,
        "archived": [note.id for note in made.outdated],
        "restored": [note.id for note in made.returned],
        "missing": [each._asdict() for each in made.missing],
        "skipped": [each._asdict() for each in made.skipped],
        "applied": applied,
    }
    output.show(data, text, keep="notes")


def _memories(checkout: Checkout) -> Iterator[Document]:
    """Those that hold for every project are left out, since they are not about this code."""
    for name in agents.names():
        for memory in listing.for_projects(checkout.caller, [checkout.root], [name]):
            if memory.project:
                yield Document(f"{name} memory {memory.path.name}", memory.text, (name,))


def _preview(made: Plan) -> Iterator[str]:
    for note in made.new:
        yield f"add {note.id} from {note.source.ref}: {note.title}"
        loaded = f"; not served to {some(note.loaded_by)}" if note.loaded_by else ""
        yield f"    rests on {some([dep.pointer for dep in note.deps])}{loaded}"
    for verb, notes in (("archive", made.outdated), ("restore", made.returned)):
        yield from (f"{verb} {note.id} from {note.source.ref}: {note.title}" for note in notes)
    yield from (f"skip in {each.document}: {each.text}" for each in made.skipped)
    yield from (f"{each.document} names {each.text}, which is not here" for each in made.missing)
