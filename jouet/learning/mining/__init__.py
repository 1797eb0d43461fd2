"""Mining: merged pull requests and commits become code notes, each once among all clones.

finding chooses changes from history, planning queues them, and asking makes a change's prompt
from evidence and records the reply.
"""

from jouet.learning.mining.asking import Mining
from jouet.learning.mining.planning import Plan, Planned, plan, queue

__all__ = ["KIND", "Plan", "Planned", "plan", "queue"]

KIND = Mining()
