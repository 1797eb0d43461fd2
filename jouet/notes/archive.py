"""Archive, remove and restore notes. Each acts on all of the notes named, or on none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec.structs import replace

from jouet.base.errors import NotFound
from jouet.base.text import count
from jouet.notes import store, validate
from jouet.notes.code import Code
from jouet.notes.draft import check
from jouet.notes.record import Archival, Note, Revision, the_one
from jouet.store.checkout import Checkout


def archive(checkout: Checkout, ids: Sequence[str], why: str) -> list[Note]:
    now = checkout.now()

    def archived(note: Note) -> Note:
        if note.archived:
            return note
        note = replace(note, archived=Archival(now, why), updated_at=now)
        check(note)
        return note

    return _change_each(checkout, [store.get(checkout, id) for id in ids], archived, "Archive")


def remove(checkout: Checkout, ids: Sequence[str]) -> list[str]:
    """Returns the whole ids. No note is read, so a damaged one can be removed too."""
    stored = list(store.collection(checkout).read())
    chosen = list(dict.fromkeys(the_one(id, stored) for id in ids))
    store.change(checkout, lambda _: dict.fromkeys(chosen), f"Remove {count(len(chosen), 'note')}")
    return chosen


def restore(checkout: Checkout, ids: Sequence[str]) -> list[Note]:
    now = checkout.now()
    notes = [_last_known(checkout, id) for id in ids]
    return _change_each(checkout, notes, lambda note: _restored(note, now), "Restore")


def restore_text(checkout: Checkout, id: str, revision: int) -> Note:
    """Bring back the text that an entry of history replaced. The first entry is number 1.

    It counts as an edit, so the text that it replaces is kept in turn.
    """
    now, code = checkout.now(), Code(checkout.caller)

    def reverted(note: Note) -> Note:
        title, body = _text_before(note, revision)
        note = _restored(note, now)
        why = f"edited its text, back to before revision {revision}"
        if body != note.body:
            return validate.rewritten(checkout, code, note, why=why, title=title, body=body)
        if title == note.title:
            return note
        history = (*note.history, Revision(now, why, title=note.title))
        return replace(note, title=title, phrasings=(), history=history, updated_at=now)

    return _change_each(checkout, [_last_known(checkout, id)], reverted, "Restore")[0]


def _restored(note: Note, now: datetime) -> Note:
    states = (("archived", note.archived), ("retired", note.retired))
    undone = [
        Revision(now, f"restored, after being {name}: {state.why}")
        for name, state in states
        if state
    ]
    if not undone:
        return note
    history = (*note.history, *undone)
    return replace(note, archived=None, retired=None, history=history, updated_at=now)


def _text_before(note: Note, revision: int) -> tuple[str, str]:
    """An entry holds only what it replaced, so the rest is as the next to replace it found it."""
    with_text = [n for n, entry in enumerate(note.history, 1) if entry.title or entry.body]
    if revision not in with_text:
        numbers = ", ".join(map(str, with_text))
        hint = f"choose from {numbers}" if numbers else "its text has never changed"
        raise NotFound(f"note {note.id} has no text in a revision {revision}", hint=hint)
    since = note.history[revision - 1 :]
    title = next((entry.title for entry in since if entry.title), note.title)
    return title, next((entry.body for entry in since if entry.body), note.body)


def _change_each(
    checkout: Checkout, notes: list[Note], change: Callable[[Note], Note], verb: str
) -> list[Note]:
    chosen = {note.id: note for note in notes}
    records = store.change(
        checkout,
        lambda stored: {id: change(stored.get(id, note)) for id, note in chosen.items()},
        f"{verb} {count(len(chosen), 'note')}",
    )
    return [records[id] for id in chosen]


def _last_known(checkout: Checkout, typed: str) -> Note:
    """The stored note, or else the last version of a removed one."""
    try:
        return store.get(checkout, typed)
    except NotFound:
        collection = store.collection(checkout)
    found: dict[str, Note] = {}
    for revision in collection.history():
        for id in (id for id in revision.changed if id.startswith(typed)):
            if id not in found and (note := collection.read(revision.commit).get(id)):
                found[id] = note
        if typed in found:
            break
    return found[the_one(typed, found)]
