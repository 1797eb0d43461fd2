"""List the earlier sessions on this branch that the tool Entire knows of.

It is asked afresh, and only to read.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any

from jouet.base import subprocesses
from jouet.base.records import Moment, Record, redacted
from jouet.base.redact import redact
from jouet.base.settings import ENTIRE_TIMEOUT_MS
from jouet.base.text import shorten
from jouet.handoff.record import Checkpoint, Entire, EntireSession
from jouet.store.checkout import Checkout

MAX_SESSIONS = 3
MAX_MESSAGE = 100
ENTIRE_LISTS_AT_MOST = 100
# `entire status` and `entire auth status` exit 0 whatever they find.
ENABLED = r"(?im)^\W*enabled\b"
SIGNED_OUT = r"(?i)not logged in|is no longer valid"


class CheckpointRow(Record, frozen=True):
    date: Moment
    checkpoint_id: str | None = None
    session_id: str | None = None
    session_ids: tuple[str, ...] | None = None
    """All that had a part in it. `session_id` and `agent` name only the latest."""
    agent: str | None = None
    message: str | None = None

    @property
    def sessions(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.session_id, *(self.session_ids or ())))))


class SessionRow(Record, frozen=True):
    session_id: str
    agent: str | None = None
    status: str | None = None
    last_active: Moment | None = None
    files_touched: tuple[str, ...] | None = None


class History:
    """What Entire said, gathered before the handoff that it will be set against is known."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self._seconds = checkout.caller.settings[ENTIRE_TIMEOUT_MS] / 1000
        self._notes: list[str] = []
        self._checkpoints: Sequence[CheckpointRow] = ()
        self._sessions: Sequence[SessionRow] = ()
        self._in_use = self._ask()

    def report(self, since: datetime, but_session: str | None) -> Entire | None:
        if not self._in_use:
            return None
        earlier = [row for row in self._checkpoints if row.sessions != [but_session]]
        by_session: dict[str, list[CheckpointRow]] = defaultdict(list)
        for row in sorted(earlier, key=lambda row: row.date, reverse=True):
            for id in row.sessions:
                by_session[id].append(row)
        known = {row.session_id: row for row in self._sessions}
        sessions = [
            _session(known.get(id, SessionRow(id)), rows)
            for id, rows in by_session.items()
            if id != but_session
        ]
        found = Entire(
            checkpoints=len(earlier),
            since_handoff=sum(row.date > since for row in earlier),
            sessions=tuple(sessions[:MAX_SESSIONS]),
            more_sessions=len(sessions[MAX_SESSIONS:]) or None,
            notes=tuple(sorted(self._notes)),
        )
        return redacted(found)

    def _ask(self) -> bool:
        """False where the repository doesn't use Entire, or the user isn't signed in."""
        if not subprocesses.installed("entire", self._checkout.caller.env):
            return False
        try:
            if not re.search(ENABLED, self._text("status")):
                return False
            with ThreadPoolExecutor() as pool:
                checkpoints = pool.submit(self._rows, "checkpoint", list[CheckpointRow] | None)
                sessions = pool.submit(self._rows, "session", list[SessionRow] | None)
                if re.search(SIGNED_OUT, self._text("auth", "status")):
                    return False
            self._checkpoints, self._sessions = checkpoints.result(), sessions.result()
            if len(self._checkpoints) >= ENTIRE_LISTS_AT_MOST:
                self._notes.append(f"any checkpoints before the last {len(self._checkpoints)}")
        except subprocesses.Refused:
            return False
        except subprocesses.NoAnswer as error:
            self._notes.append(error.message)
        return True

    def _text(self, *args: str) -> str:
        root, env = self._checkout.root, self._checkout.caller.env
        said = subprocesses.ask(("entire", *args), cwd=root, env=env, seconds=self._seconds)
        return said.decode(errors="replace")

    def _rows(self, subject: str, answer: Any) -> Any:
        root, env = self._checkout.root, self._checkout.caller.env
        argv = ("entire", subject, "list", "--json")
        try:
            return (
                subprocesses.ask_json(argv, answer, cwd=root, env=env, seconds=self._seconds) or ()
            )
        except subprocesses.NoAnswer as error:
            self._notes.append(error.message)
            return ()


def _session(session: SessionRow, newest_first: list[CheckpointRow]) -> EntireSession:
    last = newest_first[0]
    message = shorten(redact(last.message or "").strip().partition("\n")[0], MAX_MESSAGE)
    return EntireSession(
        id=session.session_id,
        agent=session.agent or (last.agent if last.session_id == session.session_id else None),
        status=session.status,
        last_active=session.last_active or last.date,
        checkpoints=len(newest_first),
        last_checkpoint=Checkpoint(last.date, last.checkpoint_id, message),
        files=session.files_touched or (),
    )
