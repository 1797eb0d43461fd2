"""The record of verifications in a note's history, and the notes that have too many."""

from __future__ import annotations

from datetime import datetime, timedelta

from msgspec.structs import replace

from jouet.notes.record import Note, Revision

VERIFIED = "verified: "
"""How the reason begins, in an entry of history that a model's verdict made."""
CONTRADICTED = "contradicted by session "
CHURN_TIMES = 3
CHURN_PERIOD = timedelta(days=7)
PASSES_KEPT = 10
KEEP_THEIR_WORDS = ("behavior", "skill")


def churns(note: Note, now: datetime) -> bool:
    """Its code is being worked on, so another verdict would soon be out of date too."""
    recent = (past for past in note.history if now - past.at < CHURN_PERIOD)
    return sum(past.why.startswith(VERIFIED) for past in recent) >= CHURN_TIMES


def is_contradicted(note: Note) -> bool:
    """Whether its words are a session's correction, which nobody has checked against the code."""
    for past in reversed(note.history):
        if past.why.startswith(VERIFIED):
            break
        if past.why.startswith(CONTRADICTED):
            return note.kind not in KEEP_THEIR_WORDS and past.at >= note.verified_at
    return False


def passed(note: Note, reason: str) -> Note:
    """`note` with one more verdict that left its words alone. Only the last few are kept."""
    history = (*note.history, Revision(note.verified_at, VERIFIED + reason))
    passes = [
        at
        for at, past in enumerate(history)
        if past.why.startswith(VERIFIED) and not (past.title or past.body)
    ]
    oldest = passes[:-PASSES_KEPT]
    return replace(note, history=tuple(past for at, past in enumerate(history) if at not in oldest))
