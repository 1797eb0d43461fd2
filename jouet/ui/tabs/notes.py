"""The code notes: finding them, seeing what changed under them, and deciding on them."""

from __future__ import annotations

from collections import Counter
from typing import get_args

from jouet.learning.verify import changes
from jouet.notes import browsing, confirming, listing, shelving
from jouet.notes.browsing import MOST_MATCHES
from jouet.notes.freshness import Status
from jouet.notes.listing import Judged
from jouet.ui.visit import Done, Page, Route, Visit, link

FILTERS = ("all", *get_args(Status), "archived")
PER_PAGE = 50


def show(visit: Visit) -> Page:
    if visit.caller.worktree is None:
        return Page("notes.html", {"stored": 0, "damaged": ()})
    query, status = visit.text("q").strip(), visit.choice("status", FILTERS)
    in_use, damaged = listing.listing(visit.caller)
    stored = in_use + listing.listing(visit.caller, archived=True).notes
    found = (
        browsing.matching(visit.caller, query, stored) if query else sorted(stored, key=_urgency)
    )
    chosen = [one for one in found if status in _filters(one)]
    starts = {str(n): at for n, at in enumerate(range(0, len(chosen), PER_PAGE), 1)}
    start = starts.get(visit.text("page"), 0)
    counts = Counter(name for one in found for name in _filters(one))
    context = {
        "stored": len(stored),
        "damaged": damaged,
        "still_there": confirming.STILL_THERE,
        "query": query,
        "status": status,
        "counts": {name: counts[name] for name in FILTERS},
        "notes": chosen[start : start + PER_PAGE],
        "page": start // PER_PAGE + 1,
        "pages": len(starts),
        "cut_at": MOST_MATCHES if query and len(found) >= MOST_MATCHES else None,
    }
    return Page("notes.html", context)


def _urgency(one: Judged) -> tuple[bool, float]:
    """What needs a decision comes first, and then the newest."""
    return one.verdict.status in ("fresh", "invalid"), -one.note.created_at.timestamp()


def _filters(one: Judged) -> tuple[str, ...]:
    return ("archived",) if one.note.archived else ("all", one.verdict.status)


def show_one(visit: Visit) -> Page:
    shown = listing.shown(visit.caller, visit.text("id"))
    diffs = changes.diffs(visit.checkout(), shown)
    context = {"diffs": diffs, "still_there": confirming.STILL_THERE}
    return Page("note.html", shown._asdict() | context)


def confirm(visit: Visit) -> Done:
    [note] = confirming.confirm(visit.checkout(), [visit.text("id")])
    return Done(f"Confirmed “{note.title}”.", _back(visit))


def archive(visit: Visit) -> Done:
    [note] = shelving.archive(visit.checkout(), [visit.text("id")], "by hand")
    return Done(f"Archived “{note.title}”. It is kept, and no longer served.", _back(visit))


def restore(visit: Visit) -> Done:
    [note] = shelving.restore(visit.checkout(), [visit.text("id")])
    return Done(f"Restored “{note.title}”.", _back(visit))


def _back(visit: Visit) -> str:
    """The list's forms say which part of it was shown."""
    if "status" not in visit.fields:
        return link(f"notes/{visit.text('id')}")
    return link("notes", **{name: visit.text(name) for name in ("q", "status", "page")})


ROUTES = (
    Route("GET", "", show),
    Route("GET", "/{id}", show_one),
    Route("POST", "/{id}/confirm", confirm),
    Route("POST", "/{id}/archive", archive),
    Route("POST", "/{id}/restore", restore),
)
