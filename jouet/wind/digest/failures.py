"""Calls that failed, grouped by shape, the most often failed first."""

from __future__ import annotations

from collections import defaultdict

from jouet.wind.digest import complaints
from jouet.wind.digest.calls import Call, Calls, span
from jouet.wind.digest.model import PROMPT, Failure


def find(calls: Calls) -> list[Failure]:
    attempts = defaultdict(list)
    for call in calls.all:
        if call.failed or call.worked:
            attempts[_likeness(call)].append(call)
    found = [_failure(calls, alike) for alike in attempts.values() if any(c.failed for c in alike)]
    return sorted(found, key=lambda failure: (-failure.failed, failure.worked_later, failure.lines))


def _likeness(call: Call) -> tuple[str, ...]:
    return (call.shell.shape,) if call.shell.commands else (call.use.call.name, call.subject)


def _failure(calls: Calls, alike: list[Call]) -> Failure:
    failed = [call for call in alike if call.failed]
    first, quote = failed[0], calls.privacy.quote
    result = first.use.result
    assert result is not None
    output = calls.privacy.whole(result.output) if result.own_output else ""
    return Failure(
        span(failed),
        command=calls.label(first),
        shape=quote(first.shell.shape, PROMPT) if first.shell.commands else calls.label(first),
        failed=len(failed),
        attempts=len(alike),
        worked_later=not alike[-1].failed,
        exit_code=result.exit_code or None,
        error=quote(complaints.telling_line(output, shell=bool(first.shell.text)), PROMPT),
    )
