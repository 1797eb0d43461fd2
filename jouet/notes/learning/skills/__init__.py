"""This package keeps a note for each agent skill, and marks it when the skill's code changes."""

from jouet.notes.learning.skills import auditing, cards
from jouet.notes.learning.skills.scanning import scan

__all__ = ["auditing", "cards", "marking", "scan"]
