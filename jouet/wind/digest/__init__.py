"""This package reduces a session to a digest, which is what a reviewer needs of it.

A digest is returned, and never stored.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from jouet.base import redact
from jouet.base.caller import Caller
from jouet.sessions import reading
from jouet.sessions.reading import Session
from jouet.wind.digest import failures, jouet_failures, timeline
from jouet.wind.digest.calls import Calls
from jouet.wind.digest.record import NAME, PROMPT, Digest, Item, Report, Shared, Sighting
from jouet.wind.redacted_quotes import Privacy


def shared(digests: Sequence[Digest]) -> list[Shared]:
    seen: defaultdict[tuple[str, str, str], dict[str, Sighting]] = defaultdict(dict)
    for digest in digests:
        for kind, what, item in _findings(digest):
            # A file's name is relative, and means one file only within one folder.
            where = digest.folder if kind == "reread" else ""
            seen[kind, what, where].setdefault(digest.id, Sighting(item.lines, digest.id))
    found = [Shared(*key[:2], list(each.values())) for key, each in seen.items() if len(each) > 1]
    return sorted(found, key=lambda one: -len(one.seen))


def _findings(digest: Digest) -> Iterator[tuple[str, str, Item]]:
    yield from (("jouet", f"{item.command}: {item.detail}", item) for item in digest.jouet)
    yield from (("corrected", item.after, item) for item in digest.corrections if item.after)
    yield from (("failed", item.shape, item) for item in digest.failures)
    yield from (("slow", item.command, item) for item in digest.long_calls)
    yield from (("reread", item.what, item) for item in digest.rereads)
    yield from (("retyped", item.what, item) for item in digest.retyped)


def report(caller: Caller, transcripts: Iterable[Path]) -> Report:
    digests = [of(caller, reading.read(path)) for path in transcripts]
    return Report(shared(digests), digests)


def of(caller: Caller, session: Session) -> Digest:
    with redact.for_folder(session.header.cwd):
        made = _digest(session, Privacy(caller.places.home, session.header.cwd))
        redact.require_rules()
    return made


def _digest(session: Session, privacy: Privacy) -> Digest:
    header, calls = session.header, Calls(session, privacy)
    categories, patterns = timeline.spending(session)
    return Digest(
        id=privacy.quote(header.id, PROMPT),
        harness=privacy.quote(header.harness, NAME),
        transcript=privacy.local(session.path),
        folder=privacy.quote(header.cwd or "", PROMPT * 2),
        redacted_with=privacy.rules(),
        lines=session.lines,
        passed_over=session.passed_over,
        seconds=timeline.between(header.started, session.ended),
        prompts=len(session.prompts),
        calls=len(session.uses),
        requests=len(session.requests),
        compactions=len(session.compactions),
        tokens=session.tokens,
        cache_split=timeline.cache_split(session),
        jouet=jouet_failures.find(calls),
        corrections=timeline.find(calls),
        failures=failures.find(calls),
        long_calls=timeline.long_calls(calls),
        categories=categories,
        patterns=patterns,
        rereads=failures.rereads(calls),
        retyped=failures.retyped(calls),
        timeline=timeline.phases(calls),
    )
