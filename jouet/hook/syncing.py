"""Background sync as a session starts and ends. While that is off, this imports nothing more."""

from __future__ import annotations

from jouet.base.settings import SYNC_BACKGROUND
from jouet.hook.invocation import Visit


def start(visit: Visit) -> None:
    if visit.caller.settings[SYNC_BACKGROUND]:
        from jouet.sync import background

        background.start(visit.caller)
