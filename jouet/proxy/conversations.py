"""Remember what was cleared from each conversation, so that its prefix outlasts a restart.

A conversation is known by the id of its first tool call, so each subagent has its own. A clearing
is tied to the latest tool call at that moment. A fork or a rewind keeps the clearings whose call it
still holds. Only hashes of ids and counts are stored.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec
from msgspec import Struct

from jouet.base import files, proxy_files
from jouet.base.caller import Caller
from jouet.context.clearing.policy import Choices, Cleared

KEPT_SECONDS = 30 * 86400
MOST_SLIPS = 2


class Clearing(Struct):
    calls_then: int
    latest_call: str
    cleared: Cleared
    choices: Choices
    """They are fixed with the clearing, since a change of them would change the prefix."""
    reported: Cleared | None = None
    """How much the API last said that it cleared."""
    slips: int = 0
    """How often that has changed, though the clearing didn't."""


class History:
    """One conversation's clearings. The time of its file is that of its latest model call."""

    def __init__(self, caller: Caller, call_ids: Sequence[str]) -> None:
        self._clock = caller.clock
        self._path = folder(caller) / hashed(call_ids[0])
        self._clearings: list[Clearing] = []
        self.idle_seconds = 0.0
        """It is 0 for a conversation that is new to the proxy, whose cache may well be warm."""
        with suppress(FileNotFoundError, msgspec.DecodeError):
            self.idle_seconds = self._clock() - self._path.stat().st_mtime
            self._clearings = msgspec.json.decode(self._path.read_bytes(), type=list[Clearing])
        self._now = len(call_ids), hashed(call_ids[-1])
        held = (
            one
            for one in reversed(self._clearings)
            if 0 < one.calls_then <= len(call_ids)
            and hashed(call_ids[one.calls_then - 1]) == one.latest_call
        )
        self.latest = next(held, None)

    @property
    def is_unsteady(self) -> bool:
        """The API counts otherwise than the proxy, so each call would miss the cache."""
        return any(one.slips >= MOST_SLIPS for one in self._clearings)

    def add(self, cleared: Cleared, choices: Choices) -> None:
        self.latest = Clearing(*self._now, cleared, choices)
        self._clearings.append(self.latest)
        self._save()

    def touch(self) -> None:
        self._path.parent.mkdir(exist_ok=True)
        self._path.touch()
        os.utime(self._path, (self._clock(), self._clock()))

    def compare(self, reported: Cleared) -> None:
        if self.latest and reported != self.latest.reported:
            self.latest.slips += self.latest.reported is not None
            self.latest.reported = reported
            self._save()

    def _save(self) -> None:
        files.replace(self._path, msgspec.json.encode(self._clearings))


def folder(caller: Caller) -> Path:
    return proxy_files.folder(caller) / "conversations"


def hashed(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def forget_old(caller: Caller) -> None:
    files.remove_older(folder(caller), caller.clock() - KEPT_SECONDS)
