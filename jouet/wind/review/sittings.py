"""What a reviewer was shown, kept so that its reply is held against that and nothing newer."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import msgspec

from jouet import files
from jouet.caller import Caller
from jouet.records import Record
from jouet.wind.note import key_of
from jouet.wind.review.versions import Version

KEEP_SECONDS = 7 * 86_400


class Shown(Record, frozen=True):
    version: Version
    lines: int


class Sitting(Record, frozen=True):
    sessions: tuple[Shown, ...]
    memories: tuple[str, ...] = ()
    """Their paths, as the prompt wrote them."""

    def find(self, session: str) -> Shown | None:
        """By its id, or by a start that no other id has."""
        begun = [each for each in self.sessions if each.version.session.startswith(session)]
        exact = [each for each in begun if each.version.session == session] or begun
        return exact[0] if len(exact) == 1 else None


def keep(caller: Caller, sitting: Sitting, lease: str | None = None) -> None:
    """Under its lease if it has one, so that another look at the session can't stand in for it."""
    for name in [lease] if lease else [each.version.session for each in sitting.sessions]:
        files.replace(_path(caller, name), msgspec.json.encode(sitting))
    drop_old(caller, _path(caller, "").parent)


def kept(caller: Caller, name: str) -> Sitting | None:
    """`name` is a lease or a session's id."""
    try:
        return msgspec.json.decode(_path(caller, name).read_bytes(), type=Sitting)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def drop_old(caller: Caller, folder: Path) -> None:
    for path in folder.glob("*"):
        with suppress(FileNotFoundError):
            if caller.clock() - path.stat().st_mtime > KEEP_SECONDS:
                path.unlink()


def _path(caller: Caller, name: str) -> Path:
    return caller.places.state / "wind-reviews" / "sittings" / f"{key_of('sitting', name)}.json"
