"""Group the calls that failed and the calls that were repeated, the most frequent first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection
from posixpath import join, normpath

from jouet.wind.digest.calls import Call, Calls, span, telling_line
from jouet.wind.digest.record import PROMPT, Failure, Repeat

OFTEN = 3
SHORTEST_COMMAND = 24
LONG_COMMAND = 80


def rereads(calls: Calls) -> list[Repeat]:
    reads = defaultdict(list)
    unchanged: set[str] = set()
    needless = set()
    # A path is shown as it was written: tidying it could spoil what gives a secret away.
    written: dict[str, str] = {}
    for call in calls.all:
        if not (call.worked and call.files):
            continue
        for name, edited in dict.fromkeys(call.files):
            whole = join(call.use.cwd, name)
            path = written.setdefault(normpath(whole), whole)
            if edited:
                unchanged.discard(path)
                continue
            reads[path].append(call)
            if path in unchanged:
                needless.add(path)
            unchanged.add(path)
    return _ranked(calls, {p: r for p, r in reads.items() if len(r) >= OFTEN or p in needless})


def retyped(calls: Calls) -> list[Repeat]:
    typed = defaultdict(list)
    for call in calls.all:
        if len(text := call.text.strip()) >= SHORTEST_COMMAND:
            typed[text].append(call)
    enough = {t: c for t, c in typed.items() if len(c) >= (2 if len(t) >= LONG_COMMAND else OFTEN)}
    return _ranked(calls, enough)


def _ranked(calls: Calls, groups: dict[str, list[Call]]) -> list[Repeat]:
    quote = calls.privacy.quote
    found = [Repeat(span(group), quote(what, PROMPT), len(group)) for what, group in groups.items()]
    return sorted(found, key=lambda repeat: -repeat.count)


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
        error=quote(telling_line(output, shell=bool(first.text)), PROMPT),
    )
