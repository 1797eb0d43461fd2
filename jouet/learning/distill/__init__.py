"""Turning a session into notes, and into a verdict on each note that it was served.

`queueing` chooses sessions, each as the `stretch` that is new since its receipt. `briefing` makes
the prompt around a condensed `trace`, and `kind` checks the reply and stores it.
"""

from jouet.learning.distill.kind import KIND
from jouet.learning.distill.queueing import catch_up, queue_named, queue_session

__all__ = ["KIND", "catch_up", "queue_named", "queue_session"]
