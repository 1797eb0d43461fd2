"""A card for each skill: a note that says when to use it, and that breaks when the code does."""

from jouet.learning.skills import auditing, cards, marking
from jouet.learning.skills.scanning import scan

__all__ = ["auditing", "cards", "marking", "scan"]
