"""Calls that failed, grouped by shape, the most often failed first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection

from jouet.wind.digest import complaints
from jouet.wind.digest.calls import Call, Calls, span
from jouet.wind.digest.model import PROMPT, Failure

# Past this many failed shapes of one program, parsing is quicker than comparing.
MOST_COMPARED = 100
_LITERAL = re.compile(r"(?<![<\w])[A-Za-z][\w-]*|[|&]+")


def find(calls: Calls) -> list[Failure]:
    attempts: dict[tuple[str, ...], list[Call]] = {}
    # Only a line that has the name and the words of a failed shape is worth parsing.
    wanted = defaultdict(set)
    for call in calls.all:
        if call.failed:
            attempts[_likeness(call)] = []
            wanted[call.name].add(
                frozenset(_LITERAL.findall(call.shell.shape if call.text else ""))
            )
    for call in calls.all:
        if call.failed or (call.worked and _has_any(call.text, wanted.get(call.name, ()))):
            attempts.get(_likeness(call), []).append(call)
    found = [_failure(calls, alike) for alike in attempts.values()]
    return sorted(found, key=lambda failure: (-failure.failed, failure.worked_later, failure.lines))


def _has_any(text: str, vocabularies: Collection[frozenset[str]]) -> bool:
    many = len(vocabularies) > MOST_COMPARED
    return many or any(all(map(text.__contains__, words)) for words in vocabularies)


def _likeness(call: Call) -> tuple[str, ...]:
    if call.text and (shell := call.shell).commands:
        return (shell.shape,)
    return call.use.call.name, call.subject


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
        error=quote(complaints.telling_line(output, shell=bool(first.text)), PROMPT),
    )
