"""This package finds the notes that help with a request, or decides that none does.

A request becomes a `query`, and `ranking` decides which notes are good enough to serve. The prompt
hook runs both, so they import nothing heavy and their work is bounded.
"""

from jouet.notes.search.ranking import Match, Reranker, nearest, overlaps, relevant, wide

__all__ = ["Match", "Reranker", "nearest", "overlaps", "relevant", "wide"]
