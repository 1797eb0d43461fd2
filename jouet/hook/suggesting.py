"""The week's suggestion about the context, as a session starts."""

from __future__ import annotations

from jouet.agents.events import Reply
from jouet.base.settings import CONTEXT_SUGGEST
from jouet.context.weekly import session_start
from jouet.hook.invocation import Visit


def offer(visit: Visit) -> Reply | None:
    settings = visit.caller.settings
    # A broken settings file may be the one that turns suggestions off.
    if settings.errors or not settings[CONTEXT_SUGGEST]:
        return None
    if visit.event.source in ("resume", "compact"):  # The user is in the middle of something.
        return None
    return Reply(context=session_start.tell(visit.caller, visit.agent))
