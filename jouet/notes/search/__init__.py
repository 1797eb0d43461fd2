"""Finding the notes that help with a request, or deciding that none does."""

from jouet.notes.search.ranking import Match, relevant, wide

__all__ = ["Match", "relevant", "wide"]
