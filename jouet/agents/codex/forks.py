"""A fork's rollout begins with a copy of its parent's records, and no record marks the seam."""

from __future__ import annotations

from jouet.agents.codex.records import Payload
from jouet.agents.transcript import Header

PAUSE_SECONDS = 1
"""The copy is written at one go, so what comes after a pause is the fork's own."""


class Replay:
    def __init__(self, header: Header) -> None:
        self.id = header.id
        self.latest = header.started
        self.copying = False
        self.begun = False
        """The session has records of its own, so no copy can follow."""

    def holds(self, kind: str, payload: Payload, at: float | None) -> bool:
        """Whether this record, the next in the file, is the parent's."""
        if self.begun:
            return False
        if kind == "session_meta":
            foreign = payload.id != self.id
            self.copying |= foreign or bool(payload.forked_from_id)
            return foreign
        self.begun = not self.copying or self._is_own_turn(payload.turn_id) or self._paused(at)
        return not self.begun

    def _is_own_turn(self, turn: str | None) -> bool:
        started, forked = _time_in(turn or ""), _time_in(self.id)
        return bool(started and forked) and started >= forked

    def _paused(self, at: float | None) -> bool:
        before, self.latest = self.latest, max(self.latest or 0, at or 0)
        return bool(before and at and at - before > PAUSE_SECONDS)


def _time_in(id: str) -> str:
    """A version 7 UUID begins with when it was made, in digits that sort."""
    return id[:13] if id[14:15] == "7" else ""
