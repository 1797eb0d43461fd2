"""Show who works in each worktree, its newest handoff, and the wind notes that wait."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from jouet.base.errors import Failed, Precondition
from jouet.base.text import code
from jouet.handoff import pickup, worktrees
from jouet.handoff.record import Handoff, Pickup
from jouet.ui.request import Done, Page, Route, Visit, link
from jouet.wind import decisions, tasks
from jouet.wind.kinds import KINDS
from jouet.wind.notebook import Notebook
from jouet.wind.tasks import mise


class Place(NamedTuple):
    path: str
    handoff: Handoff
    earlier: int
    pickup: Pickup | Failed | None
    """What `jouet pickup` says there, or None if the worktree is not on this machine."""


def show(visit: Visit) -> Page:
    notebook = Notebook(visit.caller, catches_up=False)
    notes = notebook.all(everywhere=visit.everywhere)
    pending = {notebook.id_of(note): note for note in notes if notebook.is_suggested(note)}
    damaged = notebook.damaged()
    found = visit.attempt(partial(_places, visit, damaged)) if visit.caller.worktree else []
    rows = (
        visit.attempt(lambda: worktrees.overview(visit.checkout())) if visit.caller.worktree else []
    )
    context = {"worktrees": rows, "places": found, "pending": pending, "damaged": damaged}
    return Page("overview.html", context)


def _places(visit: Visit, damaged: list[str]) -> list[Place]:
    groups, unreadable = pickup.handoffs(visit.checkout())
    damaged.extend(unreadable)
    places, left = [], {group[0].worktree: group for group in groups}
    for there in worktrees.present(visit.checkout()):
        path = str(there.root)
        report = visit.attempt(partial(pickup.pick_up, there, ask_entire=False, quote=False))
        own = left.pop(path, [])
        if isinstance(report, Pickup):
            own += left.pop(report.handoff.worktree, [])  # It was written before a move.
            places.append(Place(path, report.handoff, max(len(own) - 1, 0), report))
        elif own:
            places.append(Place(path, own[0], len(own) - 1, report))
    places += (Place(path, own[0], len(own) - 1, None) for path, own in left.items())
    return sorted(places, key=lambda place: place.handoff.written_at, reverse=True)


def preview(visit: Visit) -> Page:
    id = visit.text("id")
    note = Notebook(visit.caller, catches_up=False).get(id)
    context = {"id": id, "note": note, "command": KINDS[note.kind].adopter(id, note)}
    if note.task:
        files = {choice: mise.file_for(visit.checkout(), choice) for choice in mise.FILES}
        return Page("wind_note.html", context | {"files": files, "task": mise.as_toml(note.task)})
    return Page("wind_note.html", context)


def adopt(visit: Visit) -> Done:
    id, name, notebook = visit.text("id"), visit.text("name"), Notebook(visit.caller)
    note = notebook.get(id)
    if visit.text("revision") != str(note.revision):
        raise Precondition(f"note {id} has changed since it was shown", hint="look at it again")
    if note.kind == "rule":
        written = decisions.adopt_rule(visit.caller, id, name)
        said = "; ".join([f"Wrote {code(written.path)}, in warn mode", *written.warnings])
        return Done(f"{said}.", link("rules"))
    if note.kind == "task":
        choice = next((each for each in mise.FILES if each == visit.text("file")), None)
        added = tasks.apply(visit.checkout(), id, choice, name)
        return Done(f"Added to {added.file}. Run it with `mise run {added.name}`.", "overview")
    decisions.adopt(notebook, id)
    return Done(f"Adopted {id}.", "overview")


def dismiss(visit: Visit) -> Done:
    decisions.dismiss(Notebook(visit.caller), visit.text("id"))
    return Done(f"Dismissed {visit.text('id')}. It won't be suggested again.", "overview")


ROUTES = (
    Route("GET", "", show),
    Route("GET", "/{id}", preview),
    Route("POST", "/{id}/adopt", adopt, runs_rules=True),
    Route("POST", "/{id}/dismiss", dismiss),
)
