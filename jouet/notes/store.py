"""Read and write the notes in `refs/jouet/notes`. Every write goes through `change`."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

import gitstate
from jouet.base.errors import NotFound
from jouet.notes import COLLECTION, index
from jouet.notes.record import Note, the_one
from jouet.store.checkout import Checkout

Notes = Mapping[str, Note]
Changes = Mapping[str, Note | None]


def new_id() -> str:
    return os.urandom(5).hex()


def collection(checkout: Checkout) -> gitstate.Collection[Note]:
    return checkout.collection(COLLECTION, Note)


def read(checkout: Checkout) -> dict[str, Note]:
    """The notes that can be read. The index names those that can't."""
    return collection(checkout).read().readable()[0]


def get(checkout: Checkout, id_or_prefix: str) -> Note:
    records = collection(checkout).read()
    return records[id_or_prefix if id_or_prefix in records else the_one(id_or_prefix, records)]


def change(checkout: Checkout, changes: Callable[[Notes], Changes], message: str) -> Notes:
    """Store all of `changes(notes)` or none of it. `changes` may run more than once."""
    records = collection(checkout).update(changes, message)
    index.refresh(checkout.caller)
    return records


def change_one(checkout: Checkout, id: str, changed: Callable[[Note], Note], message: str) -> Note:
    """Store what `changed` makes of the note with this whole id, as it is by then."""

    def changes(notes: Notes) -> Changes:
        if id not in notes:
            raise NotFound(f"note {id} has just been removed")
        return {id: changed(notes[id])}

    return change(checkout, changes, message)[id]
