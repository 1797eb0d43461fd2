"""Self-winding as a session starts and as a turn ends."""

from __future__ import annotations

from jouet.agents.events import Reply
from jouet.base.settings import SHARE_CONTRIBUTE, WIND
from jouet.hook.invocation import Visit


def notice(visit: Visit) -> None:
    if _is_on(visit):
        from jouet.wind.auto_wind import wind_if_due

        wind_if_due(visit.caller)


def suggest(visit: Visit) -> Reply | None:
    if not _is_on(visit) or visit.event.source == "resume":  # The model still has its lines.
        return None
    from jouet.wind import session_messages

    told = session_messages.tell(visit.caller, visit.event.session)
    if visit.caller.settings[SHARE_CONTRIBUTE] and len(told) < session_messages.LINES_PER_SESSION:
        from jouet.wind.share import suggestion

        told += suggestion.tell(visit.caller)
        suggestion.refresh_if_due(visit.caller)
    return Reply(context="\n".join(told) or None)


def _is_on(visit: Visit) -> bool:
    # A broken settings file may be the one that turns winding off.
    return visit.caller.settings[WIND] and not visit.caller.settings.errors
