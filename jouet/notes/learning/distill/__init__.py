"""This package turns a session into notes, and judges each note that the session was served.

`queueing` chooses sessions, each as the `stretch` that is new since its receipt. `briefing` makes
the prompt around a condensed `trace`, and `kind` checks the reply and stores it.
"""

from jouet.notes.learning.distill.queueing import catch_up, queue_named, queue_session
from jouet.notes.learning.distill.work_item import KIND

__all__ = ["KIND", "catch_up", "queue_named", "queue_session"]
