"""Erase a session from the store, from the store's history and from the cache."""

from __future__ import annotations

from contextlib import closing

from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.recall import catch_up, showing
from jouet.recall import index as indexes
from jouet.recall.asking import Session, View
from jouet.recall.index import Index
from jouet.recall.record import Remembered, key_of
from jouet.recall.store import Store
from jouet.sessions.store import Progress, no_progress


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


def forget(caller: Caller, session_id: str) -> bool:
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
    return bool(sent)
