"""Files read again and commands typed again, the most repeated first."""

from __future__ import annotations

from collections import defaultdict
from posixpath import join, normpath

from jouet.wind.digest.calls import Call, Calls, span
from jouet.wind.digest.model import PROMPT, Repeat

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
        folder = call.use.call.cwd or calls.session.header.cwd or ""
        for name, edited in dict.fromkeys(call.files):
            whole = join(folder, name)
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
