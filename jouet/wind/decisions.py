"""Adopt or dismiss a wind note."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.locks import locked
from jouet.wind.kinds import KINDS
from jouet.wind.note import Note, RuleDraft
from jouet.wind.notebook import PATIENCE_SECONDS, Notebook

if TYPE_CHECKING:
    from jouet.rules.authoring import Written

SCRIPT = "draft.lua"


def dismiss(notebook: Notebook, id: str) -> Note:
    note = notebook.get(id)
    if note.state == "adopted":
        hint = "`jouet unwind` proposes retiring what has not helped"
        raise Precondition(f"{id} was adopted, so it is no longer shown", hint=hint)
    if note.state != "dismissed":
        note = notebook.decide(id, "dismissed")
    if note.review:
        from jouet.wind.review import queueing

        queueing.forget(notebook.caller, note.review)
    return note


def adopt(notebook: Notebook, id: str) -> Note:
    """Mark a note as done, unless adopting it is another command's work."""
    note = notebook.get(id)
    if KINDS[note.kind].adopter(id, note) != f"jouet wind adopt {id}":
        raise _adopted_otherwise(id, note)
    return notebook.decide(id, "adopted")


def adopt_rule(caller: Caller, id: str, name: str, *, author: str = "", why: str = "") -> Written:
    """Write a note's draft as the user's rule `name`, in warn mode."""
    # Two sessions may have been shown the same line.
    with locked(caller.places.state / "wind-adopting.flock", PATIENCE_SECONDS):
        return _adopt_rule(caller, id, name, author, why)


def _adopt_rule(caller: Caller, id: str, name: str, author: str, why: str) -> Written:
    from jouet.rules import authoring

    notebook = Notebook(caller)
    note = notebook.get(id)
    if note.kind != "rule":
        raise _adopted_otherwise(id, note)
    _refuse_if_settled(caller, id, note)
    if not note.draft:
        raise Precondition(f"{id} holds no draft of a rule")
    with TemporaryDirectory() as folder:
        if note.draft.lua is not None:
            Path(folder, SCRIPT).write_text(note.draft.lua, "utf-8")
        text, why = _renamed(note.draft, name), why or note.noticed
        written = authoring.create(caller, name, text, beside=Path(folder), author=author, why=why)
    notebook.decide(id, "adopted", adopted_as=name)
    return written


def _refuse_if_settled(caller: Caller, id: str, note: Note) -> None:
    """A note whose rule has been retired or deleted may be adopted again."""
    from jouet.rules import catalog

    by_hand = f"`jouet wind show {id}` prints its draft, which `jouet rule new NAME --file` takes"
    if note.state == "dismissed":
        when = f" on {note.decided:%Y-%m-%d}" if note.decided else ""
        raise Precondition(f"{id} was dismissed{when}", hint=by_hand)
    if note.state == "withdrawn":
        raise Precondition(f"{id} was withdrawn, because its command has worked", hint=by_hand)
    if note.state == "adopted":
        for rule, _ in catalog.everything(caller):
            if rule.source == "user" and rule.name == note.adopted_as:
                hint = f"it is in {rule.path}"
                raise Precondition(f"{id} is already adopted as the rule {rule.name}", hint=hint)


def _adopted_otherwise(id: str, note: Note) -> Usage:
    command = KINDS[note.kind].adopter(id, note)
    return Usage(f"{id} is a {note.kind} note", hint=f"adopt it with `{command}`")


def _renamed(draft: RuleDraft, name: str) -> str:
    """Its author and date are left for the adoption to fill in."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError
    from tomlkit.items import AoT

    try:
        document = tomlkit.parse(draft.toml)
    except TOMLKitError as error:
        raise Precondition(f"the draft of {draft.name} is not valid TOML: {error}") from error
    tables = document.get("rule")
    for table in tables if isinstance(tables, AoT) else ():
        table.pop("author", None)
        table.pop("created", None)
        table["name"] = name
        if draft.lua is not None:
            table["script"] = SCRIPT
    return document.as_string()
