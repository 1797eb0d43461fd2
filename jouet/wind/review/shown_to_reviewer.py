"""Keep what a reviewer was shown, so that its reply is checked against just that."""

from __future__ import annotations

from pathlib import Path

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.records import Record
from jouet.wind.note import Note, key_of
from jouet.wind.review.transcript_versions import Version

KEEP_SECONDS = 7 * 86_400


class Shown(Record, frozen=True):
    version: Version
    lines: int


class Sitting(Record, frozen=True):
    sessions: tuple[Shown, ...]
    memories: tuple[str, ...] = ()
    """Their paths, as the prompt wrote them."""
    deferred: tuple[Note, ...] = ()
    """What a daily cap left of the reply that a runner paid for."""

    def find(self, session: str) -> Shown | None:
        """By its id, or by a start that no other id has."""
        begun = [each for each in self.sessions if each.version.session.startswith(session)]
        exact = [each for each in begun if each.version.session == session] or begun
        return exact[0] if len(exact) == 1 else None


def keep(caller: Caller, sitting: Sitting, lease: str | None = None) -> None:
    """Under its lease if it has one, and otherwise beside its sessions' other unanswered ones."""
    for path in _paths(caller, sitting, lease):
        files.replace(path, msgspec.json.encode(sitting))
    drop_old(caller, _folder(caller))


def answered(caller: Caller, sitting: Sitting, lease: str | None = None) -> None:
    for path in _paths(caller, sitting, lease):
        path.unlink(missing_ok=True)


def kept(caller: Caller, lease: str) -> Sitting | None:
    return _read(_folder(caller) / f"{_key(lease)}.json")


def unanswered(caller: Caller, session: str) -> list[Sitting]:
    """Those without a lease. The first showed the least: the oldest version, the fewest others."""

    def extent(sitting: Sitting) -> tuple[int, int]:
        versions = (each.version for each in sitting.sessions)
        return min(v.modified_ns for v in versions if v.session == session), len(sitting.sessions)

    paths = _folder(caller).glob(f"{_key(session)}-*.json")
    return sorted(filter(None, map(_read, paths)), key=extent)


def merged(sittings: list[Sitting]) -> Sitting:
    """All that a reply may cite, if it could answer any of these."""
    shown = sorted((each for one in sittings for each in one.sessions), key=lambda each: each.lines)
    longest = {each.version.session: each for each in shown}
    memories = {memory for one in sittings for memory in one.memories}
    return Sitting(tuple(longest.values()), tuple(memories))


def drop_old(caller: Caller, folder: Path) -> None:
    files.remove_older(folder, caller.clock() - KEEP_SECONDS)


def _read(path: Path) -> Sitting | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Sitting)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _paths(caller: Caller, sitting: Sitting, lease: str | None) -> list[Path]:
    versions = [each.version for each in sitting.sessions]
    which = _key(*(version.snapshot for version in versions))
    names = [_key(lease)] if lease else [f"{_key(each.session)}-{which}" for each in versions]
    return [_folder(caller) / f"{name}.json" for name in names]


def _key(*names: str) -> str:
    return key_of("sitting", *names)


def _folder(caller: Caller) -> Path:
    return caller.places.state / "wind-reviews" / "sittings"
