"""This package turns a session into notes, and judges each note that the session was served.

`queueing` chooses the sessions, and `undistilled` the part of each that is new. `prompt` builds the
question around `condense_session`, and `work_item` checks the reply and stores it.
"""

from jouet.notes.learning.distill.queueing import catch_up, queue_named, queue_session
from jouet.notes.learning.distill.work_item import KIND

__all__ = ["KIND", "catch_up", "queue_named", "queue_session"]
