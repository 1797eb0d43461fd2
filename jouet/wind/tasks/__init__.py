"""This package drafts mise tasks from the commands that agents keep typing.

history reads the commands, tidying and worth choose among them, drafting makes a task of one, and
proposing keeps it in a note. applying hands it to mise, and receipts remembers that for disuse.
"""

from jouet.wind.tasks.applying import apply, remove
from jouet.wind.tasks.proposing import propose
from jouet.wind.tasks.receipts import Applied, Unused, applied, unused

__all__ = ["Applied", "Unused", "applied", "apply", "propose", "remove", "unused"]
