"""As a turn ends, seeing whether the session is worth a review."""

from __future__ import annotations

from jouet.base.settings import WIND, WIND_REVIEW
from jouet.hook.invocation import Visit


def consider(visit: Visit) -> None:
    settings, transcript = visit.caller.settings, visit.event.transcript
    if transcript and settings[WIND_REVIEW] and settings[WIND] and not settings.errors:
        from jouet.wind.review.throttle import look_if_due

        look_if_due(visit.caller, visit.caller.cwd / transcript)
