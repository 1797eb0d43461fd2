"""A note as a page for a person to edit: TOML, a line of dashes, and then the body."""

from __future__ import annotations

import shlex
import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from jouet import files
from jouet.checkout import Checkout
from jouet.errors import Failed, Precondition
from jouet.notes import batch, editing
from jouet.notes.draft import Draft
from jouet.notes.record import Note

DIVIDER = "\n---\n"


def page(note: Note) -> str:
    import tomlkit

    header = tomlkit.document()
    header.update(kind=note.kind, title=note.title, confidence=note.confidence)
    for field, items in (("answers", note.answers), ("deps", [dep.pointer for dep in note.deps])):
        array = tomlkit.array()
        array.extend(items)
        header[field] = array.multiline(True)
    return f"{header.as_string().rstrip()}{DIVIDER}{note.body}\n"


def fields(text: str) -> dict[str, Any]:
    """What a page says, or a JSON object with some of a note's fields, or an exported note."""
    if text.lstrip().startswith("{"):
        (_, value), *others = batch.values(text)
        if others:
            raise Precondition("an edit takes one note, and the file has several")
        if "created_at" in value and isinstance(note := batch.note_in(value), Note):
            draft = Draft.of(note)
            return {field: msgspec.to_builtins(getattr(draft, field)) for field in editing.FIELDS}
        return dict(value)
    header, divider, body = text.partition(DIVIDER)
    if not divider:
        raise Precondition("the note is neither JSON nor a page with `---` above its body")
    try:
        return tomllib.loads(header) | {"body": body}
    except (ValueError, RecursionError) as error:
        raise Precondition(f"the lines above `---` are not valid TOML: {error}") from None


def edit_by_hand(checkout: Checkout, note: Note) -> editing.Edited:
    """Open the user's editor. The page is deleted only once what it says is stored."""
    caller = checkout.caller
    folder = caller.places.state / "edits"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(
        dir=folder, prefix=f"{note.id}-", suffix=".md", delete=False
    ) as file:
        file.write(page(note).encode())
    path = Path(file.name)
    editor = caller.env.get("VISUAL") or caller.env.get("EDITOR") or "vi"
    try:
        # As for git, the variable is a shell command, which may have arguments of its own.
        done = subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", path], env=caller.env)
        if done.returncode:
            raise Failed(f"the editor exited with {done.returncode}, so nothing was changed")
        edited = editing.edit(checkout, note, fields(files.read_text(path)))
    except Failed as error:
        again = f"`jouet notes edit {note.id} --file {shlex.quote(str(path))}`"
        hint = f"your text is kept: correct it, then run {again}"
        raise type(error)(error.message, hint=hint) from None
    path.unlink()
    return edited
