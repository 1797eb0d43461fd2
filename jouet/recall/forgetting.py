"""Erase a session from the store, from the store's history and from the cache."""

from __future__ import annotations

import os
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.recall import QUOTED_INSTRUCTIONS, catch_up, forgotten_mark, showing
from jouet.recall import index as indexes
from jouet.recall.asking import Session, View
from jouet.recall.index import Index
from jouet.recall.record import Remembered, key_of
from jouet.recall.store import Store
from jouet.sessions.store import Progress, no_progress
from jouet.snapshots.turns.open_turns import session_file
from jouet.snapshots.turns.record import Turns
from jouet.store.checkout import Checkout


def choose(
    caller: Caller, id: str, *, everywhere: bool, progress: Progress = no_progress
) -> Session:
    """Find the session to forget, even where recall is off or has not read it yet."""
    name, number = showing.parts(id)
    if number is not None:
        raise Usage("only a whole session can be forgotten", hint=f"give its id, {name}")
    with Store.writing(caller, catch_up.PATIENCE_SECONDS) as store:
        catch_up.run(caller, store, progress=progress)
    with closing(Index(indexes.place(caller))) as index:
        return View(caller, index, everywhere, []).named(id)


def forget(caller: Caller, session_id: str, folder: str = "") -> bool:
    """Return whether the personal repository may hold a copy, which the next sync then erases."""
    key, tombstone = key_of(session_id), Remembered(session_id, forgotten=True)
    with Store.writing(caller, catch_up.PATIENCE_SECONDS) as store:
        holders = [id for id, _ in store.holding(key)]
        sent = [id for id in holders if store.flag("synced", id).exists()]
        for id in sent:
            store.raise_flag("erase-there", id)
        for id in holders:
            store.raise_flag("erase-here", id)
            store.collection(id).update(lambda _: {key: tombstone}, "Forget a session")
        store.erase_history()
    _forget_quotations(caller, session_id, folder)
    return bool(sent)


def _forget_quotations(caller: Caller, session_id: str, folder: str) -> None:
    """Erase the words that other features keep. The session's turns can still be undone."""
    files.replace(forgotten_mark(caller, session_id), b"")
    (caller.places.cache / QUOTED_INSTRUCTIONS).unlink(missing_ok=True)
    for kind in ("request", "undone"):
        session_file(caller, session_id, kind).unlink(missing_ok=True)
    places = [caller, *([caller.at(Path(folder))] if os.path.isdir(folder) else [])]
    for there in (each for each in places if each.worktree):
        turns = Turns(Checkout.of(there))
        for turn in turns.all():
            if turn.session == session_id and turn.request:
                changeset = None if turn.gap else turns.changesets.get(turn.id)
                turns.put(replace(turn, request=""), changeset)
