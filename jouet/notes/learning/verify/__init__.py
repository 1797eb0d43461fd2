"""This package has a model check stale notes against their code."""

from jouet.notes.learning.verify import evidence
from jouet.notes.learning.verify.work_item import KIND

__all__ = ["KIND", "evidence"]
