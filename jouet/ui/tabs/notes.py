"""The code notes: finding them, seeing what changed under them, and deciding on them."""

from __future__ import annotations

from collections import Counter
from difflib import unified_diff
from typing import get_args

from jouet.checkout import Checkout
from jouet.learning.verify import evidence, versions
from jouet.notes import confirming, index, listing, search, semantic, serving, shelving
from jouet.notes.code import Code
from jouet.notes.freshness import Status
from jouet.notes.listing import Judged, Shown
from jouet.notes.record import Note
from jouet.redact import redact
from jouet.ui.visit import Done, Page, Route, Visit, link

FILTERS = ("all", *get_args(Status), "archived")
PER_PAGE = 50
MOST_MATCHES = 200


def show(visit: Visit) -> Page:
    if visit.caller.worktree is None:
        return Page("notes.html", {"stored": 0, "damaged": ()})
    query, status = visit.text("q").strip(), visit.choice("status", FILTERS)
    in_use, damaged = listing.listing(visit.caller)
    stored = in_use + listing.listing(visit.caller, archived=True).notes
    found = _matching(visit, query, stored) if query else sorted(stored, key=_urgency)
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


def _matching(visit: Visit, query: str, stored: list[Judged]) -> list[Judged]:
    """The search of `jouet lookup`, which would also count each note as served."""

    def ranked(mirror: index.Index) -> list[str]:
        meaning = semantic.similar(visit.caller, mirror, query, patient=True)
        matches = search.wide(mirror, query, limit=MOST_MATCHES, meaning=meaning)
        return [match.note.id for match in matches]

    by_id = {one.note.id: one for one in stored}
    named = [id for id in by_id if len(query) >= serving.SHORTEST_PREFIX and id.startswith(query)]
    # The index leaves out archived notes, so those are found by their exact words.
    archived = [note.id for note, _ in stored if note.archived and _holds(note, query)]
    ids = named or (*index.using(visit.caller, ranked), *archived)
    return [by_id[id] for id in dict.fromkeys(ids) if id in by_id]


def _holds(note: Note, query: str) -> bool:
    text = f"{note.title} {note.body}".casefold()
    return all(word in text for word in query.casefold().split())


def show_one(visit: Visit) -> Page:
    shown = listing.shown(visit.caller, visit.text("id"))
    context = {"diffs": _diffs(visit.checkout(), shown), "still_there": confirming.STILL_THERE}
    return Page("note.html", shown._asdict() | context)


def _diffs(checkout: Checkout, shown: Shown) -> dict[str, str]:
    """By pointer, for each change whose verified version git still has."""
    tree, note, diffs = Code(checkout.caller), shown.note, {}
    moved = {move.dep: move.path for move in shown.verdict.moved}
    deps = {(moved.get(dep, dep.path), dep.symbol): dep for dep in note.deps}
    for change in shown.verdict.changed:
        dep = deps[change.path, change.symbol]
        old = versions.verified(checkout, tree, dep, note.verified_commit)
        now = tree.text(change.path, change.symbol) or ""
        if old and max(len(old.text), len(now)) <= evidence.MAX_DIFFED_CHARACTERS:
            before, after = (redact(text).splitlines() for text in (old.text, now))
            diffs[change.pointer] = "\n".join(list(unified_diff(before, after, lineterm=""))[2:])
    return diffs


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
