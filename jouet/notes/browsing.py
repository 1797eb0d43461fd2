"""The search of `jouet lookup` for a person who browses, which counts no note as served."""

from __future__ import annotations

from jouet.caller import Caller
from jouet.notes import index, search, semantic, serving
from jouet.notes.listing import Judged
from jouet.notes.record import Note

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
