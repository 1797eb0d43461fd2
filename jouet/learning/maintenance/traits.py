"""What maintenance needs to know of a note before it touches it."""

from __future__ import annotations

from hashlib import sha256

import msgspec

from jouet.notes.record import Note

EDITED = "edited its "
"""How the entry of history for `jouet notes edit` begins."""


def is_plain(note: Note) -> bool:
    """Behaviors and skill cards matter whether or not they are asked for, and are never merged."""
    return note.kind not in ("behavior", "skill")


def by_a_person(note: Note) -> bool:
    """An edit doesn't say who made it, so every edit is taken for a person's."""
    return note.source.type == "human" or any(e.why.startswith(EDITED) for e in note.history)


def wording(*notes: Note) -> str:
    """A fingerprint of these notes' texts, in any order."""
    texts = sorted((note.id, note.title, note.body) for note in notes)
    return sha256(msgspec.json.encode(texts)).hexdigest()[:16]
