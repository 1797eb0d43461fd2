"""Judging a note as a new process would."""

import time

from jouet.notes.code import FINE_TICK, SECOND, Code
from jouet.notes.freshness import judge
from tests.support.notes import caller_in


def verdict_on(repo, note, **options):
    """Such as `fresh`, `fresh -> new.py` or `stale: a.py:f (changed)`."""
    code = Code(caller_in(repo))
    verdict = judge(code, note, **options)
    code.save()
    changes = "".join(f": {change}" for change in verdict.changed)
    return verdict.status + changes + "".join(f" -> {move.path}" for move in verdict.moved)


def settle():
    """Let the files that were just written grow old enough to be known by their times."""
    time.sleep(1.2 * FINE_TICK / SECOND)
