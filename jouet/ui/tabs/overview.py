"""Where the work stands: each worktree's newest handoff, and the wind notes that wait."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import NamedTuple

from jouet.checkout import Checkout
from jouet.errors import Failed, Precondition
from jouet.handoff import store
from jouet.handoff.pickup import pick_up
from jouet.handoff.record import Handoff, Pickup
from jouet.places import Worktree
from jouet.text import code
from jouet.ui.visit import Done, Page, Route, Visit, link
from jouet.wind import decisions, tasks
from jouet.wind.kinds import KINDS
from jouet.wind.notebook import Notebook
from jouet.wind.tasks import mise


class Place(NamedTuple):
    handoffs: list[Handoff]
    """Of one worktree, newest first."""
    pickup: Pickup | Failed | None
    """None if the worktree is not here to compare with."""


def show(visit: Visit) -> Page:
    notebook = Notebook(visit.caller)
    notes = notebook.all(everywhere=visit.everywhere)
    pending = {notebook.id_of(note): note for note in notes if note.state == "pending"}
    damaged = notebook.damaged()
    places = visit.attempt(lambda: _places(visit, damaged)) if visit.caller.worktree else []
    return Page("overview.html", {"places": places, "pending": pending, "damaged": damaged})


def _places(visit: Visit, damaged: list[str]) -> list[Place]:
    handoffs, unreadable = store.newest_first(visit.checkout())
    damaged += unreadable
    by_worktree: dict[str, list[Handoff]] = {}
    for handoff in handoffs:
        by_worktree.setdefault(handoff.worktree, []).append(handoff)
    return [
        Place(own, visit.attempt(partial(_pickup, visit, own[0]))) for own in by_worktree.values()
    ]


def _pickup(visit: Visit, handoff: Handoff) -> Pickup | None:
    """A synced handoff may name any folder, so git runs only in this repository's worktrees."""
    root = Path(handoff.worktree)
    ours, there = visit.caller.worktree, Worktree.around(root)
    if not (ours and there and there.root == root and there.common_dir.samefile(ours.common_dir)):
        return None
    return pick_up(Checkout.of(visit.caller.at(root)), source=handoff.id, ask_entire=False)


def preview(visit: Visit) -> Page:
    id = visit.text("id")
    note = Notebook(visit.caller).get(id)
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
