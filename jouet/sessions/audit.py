"""Where the tokens and time of many sessions went."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from jouet import agents
from jouet.agents.transcript import Tokens
from jouet.agents.wiring import wiring
from jouet.caller import Caller
from jouet.sessions import catalog, costs, counts, parallel
from jouet.sessions.cache import Cache
from jouet.sessions.costs import Category, Pattern
from jouet.sessions.counts import Counts

Progress = Callable[[Iterable[Counts | str], int], Iterable[Counts | str]]


class Audit(Struct):
    sessions: int
    subagents: int
    tokens: Tokens
    seconds: float
    calls: int
    categories: list[Category]
    patterns: list[Pattern]
    unreadable: list[str]
    """Each names a file and says what is wrong with it."""
    lines_passed_over: int


def run(
    caller: Caller,
    *,
    since: float | None = None,
    project: Path | None = None,
    progress: Progress = lambda answers, _: answers,
) -> Audit:
    cache = Cache(caller.places.cache / "audit", Counts)
    answers = _count(_transcripts(caller, since, project), cache, progress)
    if since is None and project is None:
        cache.forget_the_rest()
    cache.save()

    counted = [answer for answer in answers if isinstance(answer, Counts)]
    # The first file to hold a request answers for it: a subagent's own, and a fork's original.
    counted.sort(key=lambda one: (not one.subagent, one.ended))
    seen: set[int] = set()
    entries, used = [], []
    for one in counted:
        if fresh := one.unseen(seen, since or 0):
            entries += fresh
            used.append(one)
    whole = counts.add(entries)
    spent = costs.total(whole.charges)
    return Audit(
        sum(not one.subagent for one in used),
        sum(one.subagent for one in used),
        Tokens(*whole.tokens),
        round(sum(category.seconds for category in spent.categories), 3),
        sum(category.calls for category in spent.categories),
        spent.categories,
        spent.patterns,
        [answer for answer in answers if isinstance(answer, str)],
        sum(one.lines_passed_over for one in used),
    )


def folders(caller: Caller) -> list[Path]:
    """Where transcripts are looked for."""
    theirs = [wiring(name, caller.env).folder for name in agents.NAMES]
    return [*theirs, caller.places.state]


def _transcripts(caller: Caller, since: float | None, project: Path | None) -> list[Path]:
    if project:
        return [
            one.path for one in catalog.find(caller, since=since, project=project, subagents=True)
        ]
    # The catalog would open every file, and leave out those that it can't read.
    paths = sorted(
        (path for reader in agents.readers().values() for path in reader.files(caller.env)), key=str
    )
    return [path for path in paths if since is None or _written_since(path, since)]


def _written_since(path: Path, since: float) -> bool:
    try:
        return path.stat().st_mtime >= since
    except OSError:
        return True  # Reading it will say what is wrong.


def _count(paths: Sequence[Path], cache: Cache[Counts], progress: Progress) -> list[Counts | str]:
    counted: dict[Path, Counts | str | None] = {path: cache.get(path) for path in paths}
    unread = [path for path, kept in counted.items() if kept is None]
    answers = progress(parallel.each(counts.of_file, unread), len(unread))
    for path, answer in zip(unread, answers, strict=True):
        counted[path] = answer
        if isinstance(answer, Counts):
            cache.put(path, answer)
    return [answer for answer in counted.values() if answer]
