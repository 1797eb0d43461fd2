"""Keeping checked proposals as notes, within the caps, and closing the review that made them."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec import Struct
from msgspec.structs import replace

from jouet.caller import Caller
from jouet.locks import locked
from jouet.wind import ideas
from jouet.wind.note import Note
from jouet.wind.notebook import DAY, PATIENCE_SECONDS, Notebook
from jouet.wind.review.receipts import Receipts
from jouet.wind.review.sittings import Sitting

PER_REVIEW = 3
PER_PROJECT_A_DAY = 3
A_DAY = 12


class Fate(Struct):
    title: str
    id: str | None = None
    reason: str | None = None


class Outcome(Struct):
    recorded: list[Fate] = []
    ideas: list[Fate] = []
    skipped: list[Fate] = []
    deferred: list[Fate] = []
    done: list[str] = []
    """The sessions that now have a receipt."""
    changed: list[str] = []
    """Those whose transcripts changed during the review, and so are due again."""
    unshown: list[str] = []
    """Those that no unanswered review showed, and so have no receipt."""


def record(caller: Caller, notes: Iterable[Note], sitting: Sitting, outcome: Outcome) -> list[Note]:
    """Returns the notes that a daily cap deferred."""
    notebook, deferred = Notebook(caller, daily_cap=None), list[Note]()
    now = datetime.fromtimestamp(caller.clock(), UTC)
    with locked(caller.places.state / "wind-reviews" / "proposing.flock", PATIENCE_SECONDS):
        for note in notes:
            _place(notebook, replace(note, created=now), sitting, outcome)
            if len(outcome.deferred) > len(deferred):
                deferred.append(note)
    return deferred


def _place(notebook: Notebook, note: Note, sitting: Sitting, outcome: Outcome) -> None:
    earlier = [each for each in notebook.all(everywhere=True) if each.kind == "proposal"]
    today = [each for each in earlier if abs(note.created - each.created) < DAY]
    title = note.noticed
    if twin := next((each for each in earlier if _alike(each, note)), None):
        outcome.skipped.append(Fate(title, reason=f"it repeats {notebook.id_of(twin)}"))
    elif len(outcome.recorded + outcome.ideas + outcome.deferred) >= PER_REVIEW:
        outcome.skipped.append(Fate(title, reason=f"a review makes {PER_REVIEW} at most"))
    elif (idea := note.proposal) and idea.kind == "jouet":
        shown = sitting.find(idea.session)
        text, project = f"{idea.why}\n\n{idea.draft}", shown.version.project if shown else None
        ideas.record(notebook.caller, title=title, text=text, source="review", project=project)
        outcome.ideas.append(Fate(title))
    elif len(today) >= A_DAY:
        outcome.deferred.append(Fate(title, reason=f"a day has room for {A_DAY} in all"))
    elif sum(each.repository == note.repository for each in today) >= PER_PROJECT_A_DAY:
        whose = "for a project" if note.repository else "that are user-wide"
        reason = f"a day has room for {PER_PROJECT_A_DAY} {whose}"
        outcome.deferred.append(Fate(title, reason=reason))
    elif notebook.add([note]):
        outcome.recorded.append(Fate(title, notebook.id_of(note)))
    else:
        outcome.skipped.append(Fate(title, reason=f"it repeats {notebook.id_of(note)}"))


def _alike(earlier: Note, note: Note) -> bool:
    if note.proposal and note.proposal.target:
        return bool(earlier.proposal and earlier.proposal.target == note.proposal.target)
    return (earlier.key, earlier.repository) == (note.key, note.repository)


def close(caller: Caller, sitting: Sitting, outcome: Outcome) -> None:
    receipts, notebook = Receipts(caller), Notebook(caller, daily_cap=None)
    for shown in sitting.sessions:
        if shown.version.is_current(caller):
            receipts.leave(shown.version)
            outcome.done.append(shown.version.session)
        else:
            outcome.changed.append(shown.version.session)
    for note in notebook.all(everywhere=True):
        if note.review in outcome.done + outcome.changed and note.state in ("pending", "lapsed"):
            notebook.decide(notebook.id_of(note), "adopted")
