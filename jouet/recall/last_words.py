"""Give the request, the closing words and the open to-do items of one session, for quoting."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.records import Record
from jouet.recall import is_excluded, is_on
from jouet.recall.condense import Transcripts, condense
from jouet.recall.record import join, key_of
from jouet.recall.store import Store


class LastWords(Record, frozen=True):
    """Every text is redacted, and none is cut to a budget or marked as a record."""

    session_id: str
    harness: str
    turn_id: str
    """The last turn, as `jouet recall --show` takes it."""
    title: str = ""
    request: str = ""
    """The session's first request."""
    last_request: str = ""
    """Empty if there was only one."""
    closing_words: str = ""
    todos: tuple[str, ...] = ()


def last_words(caller: Caller, session_id: str, transcript: Path | None = None) -> LastWords | None:
    """Return None for a session that is unknown or forgotten, or where recall is off.

    This takes no lock, writes nothing and needs no index, so a hook may call it. Given the
    session's `transcript`, it reads that too, since the store may be a turn behind.
    """
    if not is_on(caller):
        return None
    key, session = key_of(session_id), None
    for _, records in Store(caller).holding(key):
        session = join(session, records[key])
    if transcript:
        with suppress(Failed, OSError):  # It is gone, or not yet written.
            if latest := condense(Transcripts(session_id, (transcript,))):
                session = join(session, latest)
    if session is None or not session.turns or is_excluded(caller, session.cwd):
        return None
    requests = [turn.request for turn in session.turns if turn.request] or [""]
    return LastWords(
        session.id,
        session.harness,
        f"{session.id}:{len(session.turns)}",
        session.title,
        requests[0],
        requests[-1] if len(requests) > 1 else "",
        next((turn.answer for turn in reversed(session.turns) if turn.answer), ""),
        session.todos,
    )
