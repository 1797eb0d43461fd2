"""Search past sessions, show one turn, and say which turn wrote a line or a commit."""

from __future__ import annotations

from jouet.notes import semantic
from jouet.recall import hits, showing
from jouet.ui.request import Page, Route, Visit
from jouet.why import answer

LIMIT = 20
BUDGET_TOKENS = 20_000


def search(visit: Visit) -> Page:
    caller, query, subject = visit.caller, visit.text("q").strip(), visit.text("why").strip()
    everywhere = _everywhere(visit)
    found = why = None
    if subject:
        why = answer.why(caller, subject, everywhere=everywhere)
    elif query:
        asked = hits.Query(query, everywhere, limit=LIMIT)
        found = hits.search(caller, asked, semantic.for_recall(caller))
    context = {"query": query, "subject": subject, "everywhere": everywhere}
    summary = answer.summary(why) if why else ""
    return Page("recall.html", context | {"found": found, "why": why, "summary": summary})


def show_turn(visit: Visit) -> Page:
    everywhere = _everywhere(visit)
    id = visit.text("id")
    shown = showing.show(visit.caller, id, everywhere=everywhere, budget=BUDGET_TOKENS)
    return Page("recalled_turn.html", {"shown": shown, "everywhere": everywhere})


def _everywhere(visit: Visit) -> bool:
    return visit.everywhere or bool(visit.text("all"))


ROUTES = (Route("GET", "", search), Route("GET", "/turn", show_turn))
