"""Choose the sessions that go without notes, so that the effect of notes can be measured.

Hooks import this. `holdout_effect` compares the two groups.
"""

from __future__ import annotations

from typing import Literal
from zlib import crc32

from jouet.base.caller import Caller
from jouet.base.settings import NOTES_HOLDOUT

Group = Literal["served", "withheld"]

ONE_IN = 5


def group_of(caller: Caller, session: str | None) -> Group | None:
    """The session's id decides, so all its prompts and subagents are in one group."""
    if not (session and caller.settings[NOTES_HOLDOUT]):
        return None
    return "served" if crc32(session.encode(errors="replace")) % ONE_IN else "withheld"
