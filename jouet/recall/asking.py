"""Open the index for one question, and limit it to the sessions that the asker may see."""

from __future__ import annotations

import errno
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import msgspec

import gitstate
from jouet.base.caller import Caller
from jouet.base.errors import SANDBOX_HINT, NotFound, Precondition, Usage
from jouet.base.settings import RECALL_EXCLUDE
from jouet.base.text import printable, shorten, some
from jouet.recall import index as indexes
from jouet.recall import is_excluded, repositories, seen
from jouet.recall.index import Index

if TYPE_CHECKING:
    from jouet.sessions.store import Progress

T = TypeVar("T")

FIRST_PATIENCE_SECONDS = 3600
SEEN_PATIENCE_SECONDS = 10
READ_ONLY = (errno.EROFS, errno.EACCES, errno.EPERM)
TURNS = "turns t JOIN sessions s ON s.row = t.session"


class Session(NamedTuple):
    row: int
    id: str
    harness: str
    cwd: str
    title: str
    repository: str


class View:
    """The index as one caller sees it. `where` is a condition on the tables in `TURNS`."""

    def __init__(self, caller: Caller, index: Index, everywhere: bool, warnings: list[str]) -> None:
        self.caller, self.index, self.warnings = caller, index, warnings
        self.where = "NOT s.forgotten"
        self.values: list[object] = []
        self.repositories: list[str] | None = None
        if not everywhere:
            unfiled = index.rows(
                "SELECT repository, cwd, max(start_commit) FROM sessions"
                " WHERE repository GLOB ? AND cwd != '' GROUP BY repository",
                repositories.OF_A_FOLDER + "*",
            )
            self.repositories = repositories.seen_from(caller, unfiled)
            self.narrow(
                "s.repository IN (SELECT value FROM json_each(?))", json.dumps(self.repositories)
            )

    def narrow(self, condition: str, *values: object) -> None:
        self.where += f" AND {condition}"
        self.values += values

    def hide_excluded(self) -> None:
        """What was remembered before a folder was excluded stays in the store, unseen."""
        if self.caller.settings[RECALL_EXCLUDE]:
            folders = self.index.rows("SELECT DISTINCT cwd FROM sessions")
            hidden = [cwd for (cwd,) in folders if is_excluded(self.caller, cwd)]
            self.narrow("s.cwd NOT IN (SELECT value FROM json_each(?))", json.dumps(hidden))

    def turns(self, columns: str, condition: str, *values: object) -> list[Any]:
        query = f"SELECT {columns} FROM {TURNS} WHERE {self.where} AND {condition}"
        return self.index.rows(query, *self.values, *values)

    def session(self, row: int) -> Session:
        query = f"SELECT {', '.join(Session._fields)} FROM sessions WHERE row = ?"
        return Session(*self.index.rows(query, row)[0])

    def named(self, typed: str) -> Session:
        """Find a session by its id, or the start of it."""
        typed = plain(typed)
        if not typed:
            raise Usage("the session's id is empty")
        rows = self.turns("DISTINCT s.id, s.row", "substr(s.id, 1, length(?)) = ?", typed, typed)
        found: dict[str, int] = dict(rows)
        shown = printable(shorten(typed, 80))
        if typed not in found and len(found) > 1:
            raise Usage(f"`{shown}` begins {len(found)} sessions' ids: {some(list(found))}")
        if not found:
            hint = None if self.repositories is None else "`--all` looks in every repository"
            raise NotFound(f"recall has no session whose id begins with `{shown}`", hint=hint)
        return self.session(found.get(typed) or found.popitem()[1])


def plain(text: str) -> str:
    """Return a text that SQLite can take, whatever bytes were typed."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def ask(
    caller: Caller,
    question: Callable[[View], T],
    *,
    everywhere: bool,
    progress: Progress | None = None,
) -> T:
    """Answer from an index that is fresh enough, and from a new one if that proves damaged."""

    def attempt() -> T:
        warnings = _freshen(caller, progress)
        with closing(Index(indexes.place(caller))) as index:
            index.db.execute("BEGIN")  # All that the question sees is then of one version.
            view = View(caller, index, everywhere, warnings)
            view.hide_excluded()
            return question(view)

    try:
        return attempt()
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        if not indexes.is_damage(error):
            raise Precondition(f"can't use {indexes.place(caller)}: {error}") from error
    indexes.place(caller).unlink(missing_ok=True)
    return attempt()


def _freshen(caller: Caller, progress: Progress | None) -> list[str]:
    stamp, were_seen = indexes.caught_up_to(caller), seen.any_waiting(caller)
    if stamp == indexes.store_stamp(caller) and not were_seen:
        return []
    from jouet.base.locks import Busy
    from jouet.recall import catch_up
    from jouet.recall.store import Store
    from jouet.sessions.store import no_progress

    is_first = stamp is None
    patience = FIRST_PATIENCE_SECONDS if is_first else SEEN_PATIENCE_SECONDS * were_seen
    try:
        with Store.writing(caller, patience) as store:
            left_out = catch_up.run(caller, store, only_seen=True, progress=progress or no_progress)
    except Busy:
        if is_first:
            raise
        return ["The latest turns may be missing: they are still being read."]
    except (OSError, gitstate.ReadOnly) as error:
        if isinstance(error, OSError) and error.errno not in READ_ONLY:
            raise
        if is_first:
            message = f"recall has no index yet, and can't write one: {error}"
            raise Precondition(
                message, hint=f"{SANDBOX_HINT}, or use the MCP tool `recall`"
            ) from error
        return ["The latest turns may be missing: recall can't write here."]
    return [f"Left out: {printable(some(left_out, 3))}"] if left_out else []
