"""Serving the work queue in this process, as a pipe or a subagent would."""

import json

from jouet import workload
from jouet.work import exchange
from tests.support.notes import caller_in


def claim(repo, kind=None):
    """The next item's `Assignment`, which has its prompt, or None."""
    return exchange.assign(caller_in(repo), workload.kinds(), kind)


def answer(repo, assignment, reply):
    return exchange.answer(caller_in(repo), workload.kinds(), json.dumps(reply), assignment.lease)


def answer_next(repo, reply, kind=None):
    """The prompt, and the outcome of replying to it."""
    assignment = claim(repo, kind)
    return assignment.prompt, answer(repo, assignment, reply)
