"""A note as a model is shown it."""

from __future__ import annotations

from jouet.learning import prompts
from jouet.notes.record import Note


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
