"""Archive the notes that were never served or never helped.

What was served is known only to the clone that served it, while an archived note leaves every
clone. So silence counts only where this clone was listening, and a clone renews what it uses.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.settings import LEARN_ARCHIVE_DAYS, NOTES
from jouet.base.text import count
from jouet.notes import store, usage
from jouet.notes.learning import untold_counts
from jouet.notes.learning.maintenance.run_state import (
    DAY,
    Done,
    Named,
    Round,
    by_a_person,
    is_plain,
)
from jouet.notes.record import Archival, Note

MOST_ARCHIVED = 20
MOST_RENEWED = 200
MOST_PARTS = 4
SHORTEST_PART_DAYS = 7
REQUESTS_IN_EACH_PART = 5
RENEWALS_PER_PERIOD = 3  # Enough for one to reach the other clones in time.


def renew(round: Round) -> Done:
    """Move `updated_at` of the notes that were wanted here, which tells the other clones so."""
    caller, now = round.checkout.caller, round.checkout.now()
    seconds = caller.settings[LEARN_ARCHIVE_DAYS] * DAY / RENEWALS_PER_PERIOD
    wanted = {id: min(each.last_at, now) for id, each in usage.demand(caller).items()}
    due = [
        note
        for note in filter(_may_go, round.notes())
        if note.id in wanted and (wanted[note.id] - note.updated_at).total_seconds() > seconds
    ]
    renewed = _change(
        round, due[:MOST_RENEWED], lambda note: replace(note, updated_at=wanted[note.id]), "Renew"
    )
    return Done(renewed=renewed)


def archive(round: Round) -> Done:
    caller, now = round.checkout.caller, round.checkout.now()
    notes = [note for note in round.notes() if note.in_use]
    held = {note.id: round.memory.held.get(note.id, now.timestamp()) for note in notes}
    round.memory.held = held
    if not caller.settings[NOTES]:
        return Done()
    days = caller.settings[LEARN_ARCHIVE_DAYS]
    start = now.timestamp() - days * DAY
    wanted = {id for id, each in usage.demand(caller).items() if each.last_at.timestamp() >= start}
    idle = [
        note
        for note in filter(_may_go, notes)
        if note.id not in wanted and max(held[note.id], _last_sign(note)) < start
    ]
    period = count(days, "day")
    if idle and not _asked_throughout(caller, start, days):
        return Done(passed_over=f"too few notes were asked for in {period} to judge by")
    archival = Archival(now, f"nobody wanted it for {period}")
    archived = _change(
        round,
        idle[:MOST_ARCHIVED],
        lambda note: replace(note, archived=archival, updated_at=now),
        "Archive",
    )
    if not round.dry_run:
        untold_counts.add(caller, "archived as unwanted", len(archived))
    return Done(archived=archived)


def _may_go(note: Note) -> bool:
    return note.in_use and is_plain(note) and not by_a_person(note)


def _last_sign(note: Note) -> float:
    """Of use in any clone: an assessment, a verification, a restoration or a renewal."""
    return max(note.updated_at, note.verified_at).timestamp()


def _asked_throughout(caller: Caller, start: float, days: int) -> bool:
    """Whether the journal covers the period, with requests all through it and some answered."""
    parts = min(max(days // SHORTEST_PART_DAYS, 1), MOST_PARTS)
    requests: Counter[float] = Counter()
    covered = answered = False
    for serving in usage.servings(caller):
        if serving.at < start:
            covered = True
        elif serving.via != "edit" and serving.miss != "not_ready":
            requests[(serving.at - start) * parts // (days * DAY)] += 1
            answered |= bool(serving.served)
    steady = all(requests[part] >= REQUESTS_IN_EACH_PART for part in range(parts))
    return covered and answered and steady


def _change(
    round: Round, notes: Sequence[Note], change: Callable[[Note], Note], verb: str
) -> tuple[Named, ...]:
    """A note that has changed since it was chosen is left as it is."""
    changed = list(notes)

    def changes(stored: store.Notes) -> store.Changes:
        changed[:] = [note for note in notes if stored.get(note.id) == note]
        return {note.id: change(note) for note in changed}

    if notes and not round.dry_run:
        store.change(round.checkout, changes, f"{verb} {count(len(notes), 'note')}")
    return tuple(map(Named.of, changed))
