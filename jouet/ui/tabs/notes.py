"""Show the code notes and what changed under them, and let the user act on them."""

from __future__ import annotations

from collections import Counter
from functools import partial
from typing import get_args

from jouet.base.caller import Caller
from jouet.notes import archive, editing, index, listing, search, semantic, serving, store
from jouet.notes.code import Code
from jouet.notes.freshness import Status
from jouet.notes.learning.verify import evidence
from jouet.notes.listing import Judged
from jouet.notes.record import Note
from jouet.ui.request import Done, Page, Route, Visit, link

MOST_MATCHES = 200


def matching(caller: Caller, query: str, stored: list[Judged]) -> list[Judged]:
    """Those of `stored` that `query` finds, the best first."""

    def ranked(mirror: index.Index) -> list[str]:
        meaning = semantic.similar(caller, mirror, query, patient=True)
        matches = search.wide(mirror, query, limit=MOST_MATCHES, meaning=meaning)
        return [match.note.id for match in matches]

    by_id = {one.note.id: one for one in stored}
    named = [id for id in by_id if len(query) >= serving.SHORTEST_PREFIX and id.startswith(query)]
    # The index leaves out archived notes, so those are found by their exact words.
    archived = [note.id for note, _ in stored if note.archived and _holds(note, query)]
    ids = named or (*index.using(caller, ranked), *archived)
    return [by_id[id] for id in dict.fromkeys(ids) if id in by_id]


def _holds(note: Note, query: str) -> bool:
    text = f"{note.title} {note.body}".casefold()
    return all(word in text for word in query.casefold().split())


FILTERS = ("all", *get_args(Status), "archived")
PER_PAGE = 50


def show(visit: Visit) -> Page:
    if visit.caller.worktree is None:
        return Page("notes.html", {"stored": 0, "damaged": ()})
    query, status = visit.text("q").strip(), visit.choice("status", FILTERS)
    in_use, damaged = listing.listing(visit.caller)
    stored = in_use + listing.listing(visit.caller, archived=True).notes
    found = matching(visit.caller, query, stored) if query else sorted(stored, key=_urgency)
    chosen = [one for one in found if status in _filters(one)]
    starts = {str(n): at for n, at in enumerate(range(0, len(chosen), PER_PAGE), 1)}
    start = starts.get(visit.text("page"), 0)
    counts = Counter(name for one in found for name in _filters(one))
    context = {
        "stored": len(stored),
        "damaged": damaged,
        "still_there": editing.STILL_THERE,
        "version": partial(editing.as_shown, Code(visit.caller)),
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
    return one.verdict.status in ("fresh", "dated", "invalid"), -one.note.created_at.timestamp()


def _filters(one: Judged) -> tuple[str, ...]:
    return ("archived",) if one.note.archived else ("all", one.verdict.status)


def show_one(visit: Visit) -> Page:
    # The version comes first, so that code which changes meanwhile is refused and not confirmed.
    seen = editing.as_shown(Code(visit.caller), store.get(visit.checkout(), visit.text("id")))
    shown = listing.shown(visit.caller, visit.text("id"))
    diffs = evidence.diffs(visit.checkout(), shown)
    context = {"diffs": diffs, "still_there": editing.STILL_THERE, "version": lambda _: seen}
    return Page("note.html", shown._asdict() | context)


def confirm(visit: Visit) -> Done:
    try:
        [note] = editing.confirm(visit.checkout(), [visit.text("id")], visit.text("seen"))
    except editing.ChangedSinceShown:
        return _changed(visit, "confirmed")
    return Done(f"Confirmed “{note.title}”.", _back(visit))


def archive_note(visit: Visit) -> Done:
    if not _is_as_seen(visit):
        return _changed(visit, "archived")
    [note] = archive.archive(visit.checkout(), [visit.text("id")], "by hand")
    return Done(f"Archived “{note.title}”. It is kept, and no longer served.", _back(visit))


def restore_note(visit: Visit) -> Done:
    if not _is_as_seen(visit):
        return _changed(visit, "restored")
    [note] = archive.restore(visit.checkout(), [visit.text("id")])
    return Done(f"Restored “{note.title}”.", _back(visit))


def _is_as_seen(visit: Visit) -> bool:
    note = store.get(visit.checkout(), visit.text("id"))
    return visit.text("seen") == editing.as_shown(Code(visit.caller), note)


def _changed(visit: Visit, verb: str) -> Done:
    message = f"Nothing was {verb}: the note or its code has changed. This is how it stands now."
    return Done(message, link(f"notes/{visit.text('id')}"), tone="warn")


def _back(visit: Visit) -> str:
    """The list's forms say which part of it was shown."""
    if "status" not in visit.fields:
        return link(f"notes/{visit.text('id')}")
    return link("notes", **{name: visit.text(name) for name in ("q", "status", "page")})


ROUTES = (
    Route("GET", "", show),
    Route("GET", "/{id}", show_one),
    Route("POST", "/{id}/confirm", confirm),
    Route("POST", "/{id}/archive", archive_note),
    Route("POST", "/{id}/restore", restore_note),
)
