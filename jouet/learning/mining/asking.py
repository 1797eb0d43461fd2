"""The prompt about one change, and recording the reply to it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import msgspec

import gitstate
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.errors import NotFound
from jouet.learning import items, proposals
from jouet.learning.mining import change as changes
from jouet.learning.mining import evidence
from jouet.learning.mining.change import Change
from jouet.learning.prompts import fill, quoted
from jouet.notes import index
from jouet.notes.code import Code
from jouet.notes.record import Note
from jouet.records import Record
from jouet.work import replies
from jouet.work.queue import Item

TEMPLATE = Path(__file__).with_name("prompt.md")
NOTES_CHARACTERS = 3500
SECTION_CHARACTERS = 14_000  # Each section comes cut to its own, smaller limit.


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    notes: tuple[proposals.Proposed, ...]


class _Shown(Record, frozen=True):
    files: dict[str, str | None]
    """The hash of each."""
    notes: dict[str, str]
    """The body of each, by id."""


class Mining(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout, change = _unmined(caller, item)
        code = Code(checkout.caller)
        try:
            found = evidence.of(checkout.repository, code, change)
        except gitstate.GitFailed as error:
            raise NotFound(f"its commits can't be read: {error}") from error
        related = index.using(
            checkout.caller, lambda notes: proposals.related(notes, found.paths, change.title)
        )
        notes = _that_fit(related)
        shown = _Shown({p: code.hash(p) for p in found.paths}, {n.id: n.body for n in notes})
        items.shown(caller, item, msgspec.json.encode(shown).decode())
        code.save()
        return text(change, found, notes)

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout, change = _unmined(caller, item)
        proposed = replies.read(reply_text, Reply).notes
        shown = msgspec.json.decode(items.recalled(caller, item), type=_Shown)
        if proposed:
            _check_unchanged(checkout, shown, proposed)
        prepared = proposals.prepare(checkout, proposed, change.source, shown.notes)
        saved = proposals.save(checkout, prepared, f"Mine {change.source.ref}")
        changes.receipts_of(checkout).leave(*change.commits)
        changes.forget(caller, item.id)
        return f"{change.title}: {saved}"


def text(change: Change, found: evidence.Evidence, notes: Sequence[Note] = ()) -> str:
    sections = {
        "message": f"{change.title}\n\n{change.description}",
        "discussion": change.discussion,
        "diff": found.diff,
        "deps": found.pointers,
        "today": found.present,
        "notes": "\n\n".join(map(_entry, notes)),
    }
    fenced = {tag: quoted(tag, it or "(none)", SECTION_CHARACTERS) for tag, it in sections.items()}
    rules = proposals.RULES.read_text("utf-8")
    return fill(TEMPLATE, most=proposals.MOST_NOTES, rules=rules, **fenced)


def _unmined(caller: Caller, item: Item) -> tuple[Checkout, Change]:
    checkout = items.checkout_of(caller, item)
    change = changes.kept(caller, item.id)
    if change.is_in(changes.receipts_of(checkout)):
        changes.forget(caller, item.id)
        raise NotFound(f"{change.source.ref} has been mined already")
    return checkout, change


def _that_fit(notes: Sequence[Note]) -> list[Note]:
    """A note is shown whole or not at all, since one that extends it replaces its text."""
    fitting, room = [], NOTES_CHARACTERS
    for note in notes:
        if (size := len(_entry(note))) <= room:
            fitting.append(note)
            room -= size
    return fitting


def _entry(note: Note) -> str:
    deps = ", ".join(dep.pointer for dep in note.deps)
    return f"id {note.id} ({note.kind}): {note.title}\n{note.body}\ndeps: {deps}"


def _check_unchanged(
    checkout: Checkout, shown: _Shown, proposed: Sequence[proposals.Proposed]
) -> None:
    code = Code(checkout.caller)
    extended = {one.extends for one in proposed} & shown.notes.keys()
    notes = index.every_note(checkout.caller) if extended else []
    rewritten = any(note.id in extended and note.body != shown.notes[note.id] for note in notes)
    if rewritten or any(code.hash(path) != hash for path, hash in shown.files.items()):
        raise NotFound("discarded, as what it is about has changed since the prompt")
