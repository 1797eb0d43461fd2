"""This package finds the notes that help with a request, or decides that none does.

`tables` stores each note's `terms`. A request becomes a `query`, BM25 proposes a few notes,
`evidence` says what each has in common with it, and the `gate` weighs that. The prompt hook runs
all of this, so it imports nothing heavy and its work is bounded.
"""

from jouet.notes.search.ranking import Match, overlaps, relevant, wide

__all__ = ["Match", "overlaps", "relevant", "wide"]
