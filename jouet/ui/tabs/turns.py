"""Show the timeline of agents' turns in this worktree, and what each one changed."""

from __future__ import annotations

from jouet.ui.request import Page, Route, Visit
from jouet.undo.timeline import Timeline

MOST_TURNS = 200


def show(visit: Visit) -> Page:
    if not visit.caller.worktree:
        return Page("turns.html", {"turns": [], "older": 0})
    timeline = Timeline(visit.checkout())
    turns = timeline.here()
    entries = [timeline.entry(turn) for turn in turns[:MOST_TURNS]]
    return Page("turns.html", {"turns": entries, "older": len(turns) - len(entries)})


def show_one(visit: Visit) -> Page:
    timeline = Timeline(visit.checkout())
    turn = timeline.find(visit.text("id"))
    own, others = (
        timeline.diff(turn, {file.path for file in files}) if files else ""
        for files in (turn.files, turn.unexplained)
    )
    return Page("turn.html", {"turn": timeline.entry(turn), "own": own, "others": others})


ROUTES = (Route("GET", "", show), Route("GET", "/{id}", show_one))
