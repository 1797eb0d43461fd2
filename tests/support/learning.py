"""Serving the work queue in this process, as a pipe or a subagent would."""

import json

from jouet.background import work_kinds
from jouet.llm import leasing
from tests.support.notes import caller_in


def claim(repo, kind=None):
    """The next item's `Assignment`, which has its prompt, or None."""
    return leasing.assign(caller_in(repo), work_kinds.kinds(), kind)


def answer(repo, assignment, reply):
    return leasing.answer(caller_in(repo), work_kinds.kinds(), json.dumps(reply), assignment.lease)


def answer_next(repo, reply, kind=None):
    """The prompt, and the outcome of replying to it."""
    assignment = claim(repo, kind)
    return assignment.prompt, answer(repo, assignment, reply)
