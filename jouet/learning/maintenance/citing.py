"""A note as a model is shown it, and the code that the model may point to in return."""

from __future__ import annotations

from collections.abc import Sequence

from jouet.learning import prompts
from jouet.notes import anchors, pointers
from jouet.notes.draft import Pointer, refusal
from jouet.notes.project import Project, Unfit
from jouet.notes.record import Note
from jouet.symbols import language_of


def shown(note: Note, most_characters: int) -> str:
    lines = [
        f"id: {note.id}",
        f"title: {note.title}",
        *(f"answers: {answer}" for answer in note.answers),
        f"rests on: {', '.join(dep.pointer for dep in note.deps)}",
        "",
        note.body,
    ]
    return prompts.quoted("note", "\n".join(lines), most_characters)


def check_pointers(project: Project, field: str, text: str, known: Sequence[Note] = ()) -> None:
    """Refuse a `path:Symbol` that leads nowhere, unless one of the `known` notes has it too."""
    inherited = {pointer for note in known for pointer in pointers.located(note.body)}
    for path, symbol in pointers.located(text):
        if language_of(path) and (path, symbol) not in inherited:
            try:
                anchors.resolve(project, Pointer(path, symbol))
            except Unfit as problem:
                raise refusal(field, str(problem)) from None
