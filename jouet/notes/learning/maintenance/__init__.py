"""This package keeps the notes few, true and easy to find.

Nothing here removes a note or loses a text.
"""

from jouet.notes.learning.maintenance.steps import Report, run

__all__ = ["Report", "run"]
