"""This package drafts mise tasks from the commands that agents keep typing.

`recent_calls` reads the commands, `repeats` chooses among them, and `proposing` drafts a task in a
note. `applying` hands it to mise, and `receipts` remembers that, to notice when it goes unused.
"""

from jouet.wind.tasks.added_tasks import Applied, Unused, applied, unused
from jouet.wind.tasks.applying import apply, remove
from jouet.wind.tasks.proposing import propose

__all__ = ["Applied", "Unused", "applied", "apply", "propose", "remove", "unused"]
