"""Having a model check stale notes against the code that they rest on."""

from jouet.learning.verify import evidence
from jouet.learning.verify.kind import KIND
from jouet.learning.verify.queueing import Plan, queue

__all__ = ["KIND", "Plan", "evidence", "queue"]
