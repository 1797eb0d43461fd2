"""Log when each writing call ran, and tell from that whose a changed file is.

A file's change time says when it last changed. A call explains the change if it was running then,
and either names the file or may write any. The log holds only checksums of paths.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jouet.base.caller import Caller
from jouet.base.files import changed_at
from jouet.base.journal import Journal
from jouet.base.text import checksum

FOLDER = "turns"
SEGMENT_BYTES = 512 << 10
SEGMENTS_KEPT = 16
SECOND = 10**9
CUT_SHORT_SECONDS = 120  # How long a call whose end was never reported is taken to have run.
LOOK_BACK_SECONDS = 600  # For another session's call that began before the turn did.


def file_time(caller: Caller) -> int:
    """Return the time as a file would get it now, which lags behind the system's clock."""
    folder = caller.places.state / FOLDER
    try:
        os.utime(folder)
    except FileNotFoundError:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return os.stat(folder).st_ctime_ns


def began(
    caller: Caller,
    session: str,
    key: str,
    named: Iterable[str],
    roots: Iterable[Path] = (),
    *,
    runs_git: bool = False,
    outlives_call: bool = False,
) -> None:
    """`roots` are the worktrees in which the call may change any file."""
    entry = {
        "session": checksum(session),
        "call": key,
        "named": {checksum(path): changed_at(path) for path in named},
        "roots": [checksum(str(root)) for root in roots],
        "git": runs_git or None,
        "outlives": outlives_call or None,
    }
    _journal(caller).append({"at": file_time(caller), **entry})


def ended(caller: Caller, session: str, key: str) -> None:
    _journal(caller).append({"at": file_time(caller), "session": checksum(session), "ended": key})


def is_waiting(caller: Caller, session: str, since: int) -> bool:
    """Tell whether the session's last call has not ended, as when the person is being asked."""
    ours = checksum(session)
    for entry in _journal(caller).newest_first():
        if entry.get("at", 0) < since:
            break
        if entry.get("session") == ours:
            return "ended" not in entry
    return False


class Call(NamedTuple):
    is_ours: bool
    start: int
    end: int
    named: dict[str, int]
    """The change time that each named file had as the call began, by checksum."""
    writes_any: bool
    runs_git: bool


class Witness:
    """Answers for the calls of one session's turn, beside those of other sessions."""

    def __init__(
        self, caller: Caller, session: str, root: Path, since: int, until: int | None
    ) -> None:
        """`until` is None for a turn that never reported its end."""
        self._root, self._since = root, since
        self._calls: list[Call] = []
        ours, here = checksum(session), checksum(str(root))
        ends: dict[tuple[Any, Any], int] = {}
        for entry in _journal(caller).newest_first():
            at, who = entry.get("at", 0), entry.get("session")
            if at < since - LOOK_BACK_SECONDS * SECOND:
                break
            if "ended" in entry:
                ends[who, entry["ended"]] = at
                continue
            end, is_ours = ends.pop((who, entry.get("call")), None), who == ours
            if is_ours and (at < since or at > (until or at)):
                continue
            writes_any = here in entry.get("roots", ())
            if is_ours and until and (end is None or entry.get("outlives")):
                end = until
            elif end is None:  # Whatever changed after it was cut short may be the person's.
                end, writes_any = at + CUT_SHORT_SECONDS * SECOND, False
            named = entry.get("named", {})
            self._calls.append(Call(is_ours, at, end, named, writes_any, "git" in entry))

    @property
    def ran_git(self) -> bool:
        return any(call.is_ours and call.runs_git for call in self._calls)

    def named(self, path: str) -> bool:
        """Whether one of the session's calls named this path, or a folder above it."""
        names = self._names(path)
        return any(c.is_ours and not c.named.keys().isdisjoint(names) for c in self._calls)

    def explains(self, path: str) -> bool:
        """Whether the session made this file what it is, and nobody else is seen to have helped."""
        names, full = self._names(path), self._root / path
        last = changed_at(str(full))
        if last < self._since:  # It is gone, or came with a folder that was moved.
            if self.named(path):
                return True
            times = (os.lstat(up).st_ctime_ns for up in full.parents if os.path.lexists(up))
            last = next((time for time in times if time >= self._since), 0)
        seen = (call.named.get(names[0], 0) for call in self._calls if call.is_ours)
        moments = {last, *(time for time in seen if time > self._since)}
        return all(self._was_ours(moment, names) for moment in moments)

    def _was_ours(self, moment: int, names: Sequence[str]) -> bool:
        running = [call for call in self._calls if call.start <= moment <= call.end]
        naming = [call for call in running if not call.named.keys().isdisjoint(names)]
        suspects = naming or [call for call in running if call.writes_any]
        return bool(suspects) and all(call.is_ours for call in suspects)

    def _names(self, path: str) -> list[str]:
        return [checksum(str(self._root / each)) for each in (Path(path), *Path(path).parents)]


def _journal(caller: Caller) -> Journal:
    return Journal(caller.places.state / FOLDER / "calls", SEGMENT_BYTES, SEGMENTS_KEPT)
