"""Where the work stands: each worktree's newest handoff, and the wind notes that wait."""

from __future__ import annotations

from jouet.handoff import store
from jouet.ui.visit import Page, Route, Visit


def show(visit: Visit) -> Page:
    handoffs, damaged = store.newest_first(visit.checkout()) if visit.caller.worktree else ([], [])
    return Page("overview.html", {"handoffs": handoffs, "damaged": damaged})


ROUTES = (Route("GET", "", show),)
