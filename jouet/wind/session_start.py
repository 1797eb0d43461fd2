"""Choose the wind notes that a session starts with."""

from __future__ import annotations

import shlex
from contextlib import suppress

from jouet import ledger
from jouet.base.caller import Caller
from jouet.base.locks import locked
from jouet.wind import session_start_lines
from jouet.wind.session_start_lines import AUTHOR, Line, folder, has_lapsed

LINES_PER_SESSION = 2
PATIENCE_SECONDS = 0.5


def tell(caller: Caller, session: str | None) -> list[str]:
    """The lines for a session that starts here. It is counted once among those who had each."""
    places = caller.places
    here = caller.worktree and ledger.repository_of(caller.worktree)
    waiting = [line for line in _posted(caller) if line.repository in (None, here)]
    if not waiting:
        return []
    listener = ascii(session or caller.clock()).encode()
    with locked(folder(places) / "shown.flock", PATIENCE_SECONDS):
        due = [line for line in waiting if not has_lapsed(places, line.id)][:LINES_PER_SESSION]
        for line in due:
            session_start_lines.mark_shown(places, line.id, listener)
    named = session and session.isprintable() and "`" not in session
    author = f" --author {shlex.quote(session)}" if session and named else ""
    return [line.text.replace(AUTHOR, author) for line in due]


def _posted(caller: Caller) -> list[Line]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return session_start_lines.read(caller.places)
    if not folder(caller.places).exists():
        return []
    from jouet.wind.notebook import Notebook

    Notebook(caller).refresh()
    return session_start_lines.read(caller.places)
