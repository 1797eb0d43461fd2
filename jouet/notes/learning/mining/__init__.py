"""This package turns merged pull requests and commits into code notes, each only once.

finding chooses changes from history, planning queues them, and asking makes a change's prompt
from evidence and records the reply.
"""

from jouet.notes.learning.mining.find_changes import Plan, Planned, plan, queue
from jouet.notes.learning.mining.work_item import Mining

__all__ = ["KIND", "Plan", "Planned", "plan", "queue"]

KIND = Mining()
