"""List stored notes or show one in full, with its status in this worktree."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.text import printable
from jouet.notes import index
from jouet.notes.freshness import Status, Verdict, judge
from jouet.notes.index import Index
from jouet.notes.record import Kind, Note


class Judged(NamedTuple):
    note: Note
    verdict: Verdict


class Listing(NamedTuple):
    notes: list[Judged]
    damaged: list[str]


class Shown(NamedTuple):
    note: Note
    verdict: Verdict
    linked: list[Note]


def listing(
    caller: Caller,
    *,
    kind: Kind | None = None,
    status: Status | None = None,
    archived: bool = False,
) -> Listing:
    """The notes in use, or else the archived ones. Oldest first."""

    def work(mirror: Index) -> Listing:
        accepted = (note for note in mirror.notes() if note.archived or not note.proposed)
        notes = (n for n in accepted if bool(n.archived) == archived and kind in (None, n.kind))
        judged = (Judged(note, judge(mirror.code, note)) for note in notes)
        wanted = [one for one in judged if status in (None, one.verdict.status)]
        return Listing(wanted, mirror.damaged())

    return index.using(caller, work)


def shown(caller: Caller, id: str) -> Shown:
    def work(mirror: Index) -> Shown:
        note = mirror.get(id)
        near = {other.id: other for dep in note.deps for other in mirror.resting_on(dep.path)}
        linked = [near[link] for link in note.links if link in near]
        return Shown(note, judge(mirror.code, note), linked)

    return index.using(caller, work)


def render(shown: Shown) -> str:
    """A note may have come from anyone, so nothing in it reaches the terminal as an escape."""
    lines = "\n".join(_lines(*shown)).expandtabs(4).split("\n")
    return "\n".join(map(printable, lines))


def _lines(note: Note, verdict: Verdict, linked: list[Note]) -> Iterator[str]:
    yield f"# {note.title}"
    kind = f"{'proposed ' * note.proposed}{'fixed ' * note.fixed}{note.kind}"
    yield f"{note.id}: {kind}, {verdict.status}, confidence {note.confidence:g}, from {note.source}"
    yield f"Verified {note.verified_at:%Y-%m-%d}" + (
        f" at {note.verified_commit[:12]}" if note.verified_commit else ""
    )
    objection = (verdict.status.capitalize(), verdict.objection)
    for name, state in (("Archived", note.archived), ("Retired", note.retired), objection):
        if state:
            yield f"{name} {state.at:%Y-%m-%d}: {state.why}"
    yield f"\n{note.body}"
    sections = {
        "Answers": note.answers,
        "Rests on": [dep.pointer for dep in note.deps],
        "Changed since": [str(change) for change in verdict.changed],
        "Moved": [f"{move.dep.pointer} to {move.path}" for move in verdict.moved],
        "Linked": [f"{other.id} {other.title}" for other in linked],
        "History": list(_history(note)),
    }
    for heading, items in sections.items():
        if items:
            yield f"\n## {heading}"
            yield from ("- " + item.replace("\n", "\n  ") for item in items)


def _history(note: Note) -> Iterator[str]:
    for number, entry in enumerate(note.history, 1):
        replaced = (("title", entry.title), ("body", entry.body))
        was = "".join(f"\nThe {field} was: {text}" for field, text in replaced if text)
        yield f"{number}. {entry.at:%Y-%m-%d} {entry.why}{was}"
