"""Keeping the notes few, true and easy to find. Nothing here removes a note or loses a text."""

from jouet.learning.maintenance.steps import Report, run

__all__ = ["Report", "run"]
